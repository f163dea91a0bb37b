"""Taggings as RDF in MUTO, the Modular Unified Tagging Ontology (http://purl.org/muto/core)."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path

import numpy as np

from cinetaxa.features import Corpus
from cinetaxa.files import atomic_file
from cinetaxa.linking import item_iri
from cinetaxa.rdf import RDF, iri_term, literal_term, prefixes, urn, write_rdf
from cinetaxa.tags.concepts import TagConcepts

_PREFIXES = prefixes("rdfs", "xsd", "owl", "muto", "sioc")


def tagging_triples(corpus: Corpus, concepts: TagConcepts | None = None) -> Iterator[str]:
    """The taggings as N-Triples, in a fixed order. A MUTO tagging holds one user's tags on one item.

    Given the corpus's `concepts`, only its dataset is read.
    """
    return _statements(corpus, concepts, turtle=False)


def write_taggings(corpus: Corpus, path: str | Path, concepts: TagConcepts | None = None) -> None:
    """Write the taggings in the syntax that the file's extension names."""
    if Path(path).suffix != ".ttl":
        write_rdf(tagging_triples(corpus, concepts), path, _PREFIXES)
        return
    # The usual syntax is written directly, since converting N-Triples takes longer than all else.
    with atomic_file(Path(path)) as partial, partial.open("w", encoding="utf-8", newline="") as stream:
        stream.writelines(f"@prefix {prefix}: <{iri}> .\n" for prefix, iri in _PREFIXES.items())
        stream.writelines(_statements(corpus, concepts, turtle=True))


def _statements(corpus: Corpus, concepts: TagConcepts | None, *, turtle: bool) -> Iterator[str]:
    """The taggings' statements. Turtle abbreviates the vocabulary, and does not repeat a subject."""

    @cache
    def term(name: str) -> str:
        """A term, given as Turtle writes it, in the syntax that is being written."""
        if turtle:
            return name
        prefix, _, local = name.partition(":")
        return f"<{RDF.type}>" if name == "a" else f"<{_PREFIXES[prefix]}{local}>"

    def about(subject: str, properties: list[str]) -> str:
        separator = " ;\n\t" if turtle else f" .\n{subject} "
        return f"{subject} {separator.join(properties)} .\n"

    dataset, concepts = corpus.dataset, concepts or TagConcepts.of(corpus)
    taggings = dataset.taggings.sort_values(["user", "item", "tag", "timestamp"])
    taggings = taggings.drop_duplicates(["user", "item", "tag"])
    items = {item: iri_term(item_iri(dataset.edition, item)) for item in taggings["item"].unique().tolist()}
    for item, title in dataset.items[["item", "title"]].to_numpy().tolist():
        if item in items:
            yield f"{items[item]} {term('rdfs:label')} {literal_term(title)} .\n"
    for item, iri in concepts.pages:
        yield f"{items[item]} {term('owl:sameAs')} {iri_term(iri)} .\n"

    stem = urn(dataset.edition, "tagging")
    segment = cache(lambda name: urn(name).removeprefix(urn()))
    literal, concept_term = cache(literal_term), cache(iri_term)
    seconds = taggings["timestamp"].to_numpy()
    times = np.where(seconds != 0, np.datetime_as_string(seconds.astype("datetime64[s]")), "").tolist()
    last_user = last_item = None
    columns = (taggings[name].tolist() for name in ("user", "item", "tag"))
    for user, item, label, time in zip(*columns, times, strict=True):
        if user != last_user:
            account = iri_term(urn(dataset.edition, "user", user))
            yield f"{account} {term('a')} {term('sioc:UserAccount')} .\n"
        opening = []
        if (user, item) != (last_user, last_item):
            tagging = stem + segment(user) + segment(item)
            opening = [
                f"{term('a')} {term('muto:Tagging')}",
                f"{term('muto:hasCreator')} {account}",
                f"{term('muto:taggedResource')} {items[item]}",
            ]
        last_user, last_item = user, item
        tag = f"<{tagging}{segment(label)}>"
        properties = [f"{term('a')} {term('muto:Tag')}", f"{term('muto:tagLabel')} {literal(label)}"]
        if time:
            properties.append(f'{term("muto:tagCreated")} "{time}+00:00"^^{term("xsd:dateTime")}')
        for concept in concepts.meanings.get(label, ()):
            properties.append(f"{term('muto:autoMeaning')} {concept_term(concept)}")
        yield about(f"<{tagging}>", [*opening, f"{term('muto:hasTag')} {tag}"]) + about(tag, properties)
