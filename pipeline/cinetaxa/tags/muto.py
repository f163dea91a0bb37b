"""Taggings as RDF in MUTO, the Modular Unified Tagging Ontology (http://purl.org/muto/core)."""

from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from urllib.parse import quote

from cinetaxa.features import Corpus
from cinetaxa.linking import item_iri
from cinetaxa.rdf import iri_term, literal_term, write_rdf
from cinetaxa.tags.folding import Folding
from cinetaxa.tags.vocabulary import Vocabulary

_MUTO = "http://purl.org/muto/core#"
_SIOC = "http://rdfs.org/sioc/ns#"
_RDFS = "http://www.w3.org/2000/01/rdf-schema#"
_OWL = "http://www.w3.org/2002/07/owl#"
_XSD = "http://www.w3.org/2001/XMLSchema#"
_TYPE = "<http://www.w3.org/1999/02/22-rdf-syntax-ns#type>"
_PREFIXES = {"muto": _MUTO, "sioc": _SIOC, "rdfs": _RDFS, "owl": _OWL, "xsd": _XSD}


def _meanings(corpus: Corpus, folding: Folding) -> dict[str, list[str]]:
    """The concepts that each tag, as it was written, names."""
    tags = corpus.dataset.taggings["tag"]
    vocabulary = Vocabulary([tags], corpus, folding)
    concepts = vocabulary.matches.groupby("tag")["concept"].agg(list).to_dict()
    columns = dict(zip(tags.tolist(), vocabulary.codes[0].tolist(), strict=True))
    return {tag: concepts.get(vocabulary.names[column], []) for tag, column in columns.items()}


def tagging_triples(corpus: Corpus, folding: Folding = Folding.CONCEPTS) -> Iterator[str]:
    """N-Triples in a fixed order. In MUTO a tagging is one user's on one item, and owns its tags."""
    dataset = corpus.dataset
    base = f"urn:cinetaxa:{quote(dataset.edition, safe='')}"
    taggings = dataset.taggings.sort_values(["user", "item", "tag", "timestamp"])
    taggings = taggings.drop_duplicates(["user", "item", "tag"])
    items = {item: f"<{item_iri(dataset.edition, item)}>" for item in taggings["item"].unique()}
    for item, title in dataset.items[["item", "title"]].itertuples(index=False):
        if item in items:
            yield f"{items[item]} <{_RDFS}label> {literal_term(title)} .\n"
    for name in sorted(corpus.graphs):
        for item, iri in corpus.graphs[name].links[["item", "iri"]].itertuples(index=False):
            if item in items:
                yield f"{items[item]} <{_OWL}sameAs> {iri_term(iri)} .\n"

    meanings = _meanings(corpus, folding)
    last_user = last_item = None
    columns = (taggings[name].tolist() for name in ("user", "item", "tag", "timestamp"))
    for user, item, label, timestamp in zip(*columns, strict=True):
        if user != last_user:
            account = f"<{base}:user:{quote(user, safe='')}>"
            yield f"{account} {_TYPE} <{_SIOC}UserAccount> .\n"
        if (user, item) != (last_user, last_item):
            tagging = f"{base}:tagging:{quote(user, safe='')}:{quote(item, safe='')}"
            yield (
                f"<{tagging}> {_TYPE} <{_MUTO}Tagging> .\n"
                f"<{tagging}> <{_MUTO}hasCreator> {account} .\n"
                f"<{tagging}> <{_MUTO}taggedResource> {items[item]} .\n"
            )
        last_user, last_item = user, item
        tag = f"<{tagging}:{quote(label, safe='')}>"
        yield (
            f"<{tagging}> <{_MUTO}hasTag> {tag} .\n"
            f"{tag} {_TYPE} <{_MUTO}Tag> .\n"
            f"{tag} <{_MUTO}tagLabel> {literal_term(label)} .\n"
        )
        if timestamp:
            created = datetime.fromtimestamp(timestamp, UTC).isoformat()
            yield f'{tag} <{_MUTO}tagCreated> "{created}"^^<{_XSD}dateTime> .\n'
        for concept in meanings[label]:
            yield f"{tag} <{_MUTO}autoMeaning> {iri_term(concept)} .\n"


def write_taggings(corpus: Corpus, path: str | Path, folding: Folding = Folding.CONCEPTS) -> None:
    """Write the taggings in the syntax that the file's extension names."""
    write_rdf(tagging_triples(corpus, folding), Path(path), _PREFIXES)
