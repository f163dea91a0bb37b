"""Taggings as RDF in MUTO, the Modular Unified Tagging Ontology (http://purl.org/muto/core)."""

from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path

from cinetaxa.features import Corpus
from cinetaxa.linking import item_iri
from cinetaxa.rdf import MUTO, OWL, RDF, RDFS, SIOC, XSD, iri_term, literal_term, prefixes, urn, write_rdf
from cinetaxa.tags.folding import Folding
from cinetaxa.tags.vocabulary import Vocabulary

# Looking a term up in a namespace builds a new object, which is too slow to do for each tagging.
_TYPE, _TAG, _HAS_TAG, _LABEL, _CREATED, _DATE_TIME = map(
    str, (RDF.type, MUTO.Tag, MUTO.hasTag, MUTO.tagLabel, MUTO.tagCreated, XSD.dateTime)
)


def _meanings(corpus: Corpus, folding: Folding) -> dict[str, list[str]]:
    """The IRIs of the concepts that each tag matches, by the tag as it was written."""
    tags = corpus.dataset.taggings["tag"]
    vocabulary = Vocabulary([tags], corpus, folding)
    concepts = vocabulary.matches.groupby("tag")["concept"].agg(list).to_dict()
    columns = dict(zip(tags.tolist(), vocabulary.codes[0].tolist(), strict=True))
    return {tag: concepts.get(vocabulary.names[column], []) for tag, column in columns.items()}


def tagging_triples(corpus: Corpus, folding: Folding = Folding.CONCEPTS) -> Iterator[str]:
    """The taggings as N-Triples, in a fixed order. A MUTO tagging holds one user's tags on one item."""
    dataset = corpus.dataset
    taggings = dataset.taggings.sort_values(["user", "item", "tag", "timestamp"])
    taggings = taggings.drop_duplicates(["user", "item", "tag"])
    items = {item: iri_term(item_iri(dataset.edition, item)) for item in taggings["item"].unique()}
    for item, title in dataset.items[["item", "title"]].itertuples(index=False):
        if item in items:
            yield f"{items[item]} <{RDFS.label}> {literal_term(title)} .\n"
    for name in sorted(corpus.graphs):
        for item, iri in corpus.graphs[name].links[["item", "iri"]].itertuples(index=False):
            if item in items:
                yield f"{items[item]} <{OWL.sameAs}> {iri_term(iri)} .\n"

    meanings = _meanings(corpus, folding)
    last_user = last_item = None
    columns = (taggings[name].tolist() for name in ("user", "item", "tag", "timestamp"))
    for user, item, label, timestamp in zip(*columns, strict=True):
        if user != last_user:
            account = iri_term(urn(dataset.edition, "user", user))
            yield f"{account} <{_TYPE}> <{SIOC.UserAccount}> .\n"
        if (user, item) != (last_user, last_item):
            tagging = iri_term(urn(dataset.edition, "tagging", user, item))
            yield (
                f"{tagging} <{_TYPE}> <{MUTO.Tagging}> .\n"
                f"{tagging} <{MUTO.hasCreator}> {account} .\n"
                f"{tagging} <{MUTO.taggedResource}> {items[item]} .\n"
            )
        last_user, last_item = user, item
        tag = iri_term(urn(dataset.edition, "tagging", user, item, label))
        yield (
            f"{tagging} <{_HAS_TAG}> {tag} .\n"
            f"{tag} <{_TYPE}> <{_TAG}> .\n"
            f"{tag} <{_LABEL}> {literal_term(label)} .\n"
        )
        if timestamp:
            created = datetime.fromtimestamp(timestamp, UTC).isoformat()
            yield f"{tag} <{_CREATED}> {literal_term(created, datatype=_DATE_TIME)} .\n"
        for concept in meanings[label]:
            yield f"{tag} <{MUTO.autoMeaning}> {iri_term(concept)} .\n"


def write_taggings(corpus: Corpus, path: str | Path, folding: Folding = Folding.CONCEPTS) -> None:
    """Write the taggings in the syntax that the file's extension names."""
    write_rdf(tagging_triples(corpus, folding), path, prefixes("muto", "sioc", "rdfs", "owl", "xsd"))
