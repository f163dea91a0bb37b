"""Taggings as RDF in MUTO, the Modular Unified Tagging Ontology (http://purl.org/muto/core)."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path

import numpy as np

from cinetaxa.features import Corpus
from cinetaxa.linking import item_iri
from cinetaxa.rdf import MUTO, OWL, RDF, RDFS, SIOC, XSD, iri_term, literal_term, prefixes, urn, write_rdf
from cinetaxa.tags.concepts import TagConcepts
from cinetaxa.tags.folding import Folding

# Looking a term up in a namespace builds a new object, which is too slow to do for each tagging.
_TYPE, _NAME, _SAME_AS, _DATE_TIME = map(str, (RDF.type, RDFS.label, OWL.sameAs, XSD.dateTime))
_TAGGING, _CREATOR, _RESOURCE = map(str, (MUTO.Tagging, MUTO.hasCreator, MUTO.taggedResource))
_TAG, _HAS_TAG, _LABEL, _CREATED, _MEANING = map(
    str, (MUTO.Tag, MUTO.hasTag, MUTO.tagLabel, MUTO.tagCreated, MUTO.autoMeaning)
)


def tagging_triples(
    corpus: Corpus, folding: Folding = Folding.CONCEPTS, *, concepts: TagConcepts | None = None
) -> Iterator[str]:
    """The taggings as N-Triples, in a fixed order. A MUTO tagging holds one user's tags on one item.

    Given the corpus's `concepts`, only its dataset is read.
    """
    dataset, concepts = corpus.dataset, concepts or TagConcepts.of(corpus, folding)
    taggings = dataset.taggings.sort_values(["user", "item", "tag", "timestamp"])
    taggings = taggings.drop_duplicates(["user", "item", "tag"])
    items = {item: iri_term(item_iri(dataset.edition, item)) for item in taggings["item"].unique().tolist()}
    for item, title in dataset.items[["item", "title"]].to_numpy().tolist():
        if item in items:
            yield f"{items[item]} <{_NAME}> {literal_term(title)} .\n"
    for item, iri in concepts.pages:
        yield f"{items[item]} <{_SAME_AS}> {iri_term(iri)} .\n"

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
            yield f"{account} <{_TYPE}> <{SIOC.UserAccount}> .\n"
        if (user, item) != (last_user, last_item):
            tagging = stem + segment(user) + segment(item)
            yield (
                f"<{tagging}> <{_TYPE}> <{_TAGGING}> .\n"
                f"<{tagging}> <{_CREATOR}> {account} .\n"
                f"<{tagging}> <{_RESOURCE}> {items[item]} .\n"
            )
        last_user, last_item = user, item
        tag = f"<{tagging}{segment(label)}>"
        yield (
            f"<{tagging}> <{_HAS_TAG}> {tag} .\n"
            f"{tag} <{_TYPE}> <{_TAG}> .\n"
            f"{tag} <{_LABEL}> {literal(label)} .\n"
        )
        if time:
            yield f'{tag} <{_CREATED}> "{time}+00:00"^^<{_DATE_TIME}> .\n'
        for concept in concepts.meanings.get(label, ()):
            yield f"{tag} <{_MEANING}> {concept_term(concept)} .\n"


def write_taggings(
    corpus: Corpus,
    path: str | Path,
    folding: Folding = Folding.CONCEPTS,
    *,
    concepts: TagConcepts | None = None,
) -> None:
    """Write the taggings in the syntax that the file's extension names."""
    triples = tagging_triples(corpus, folding, concepts=concepts)
    write_rdf(triples, path, prefixes("muto", "sioc", "rdfs", "owl", "xsd"))
