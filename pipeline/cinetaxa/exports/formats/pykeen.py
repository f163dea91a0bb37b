"""The PyKEEN format: the knowledge graph as labelled triples."""

from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from cinetaxa.exports.contents import ExportContents, LoaderNote
from cinetaxa.files import to_json, write_text
from cinetaxa.rdf import prefixes
from cinetaxa.text import one_line

HOLDS_RATINGS = False

_PREFIXES = prefixes("cinetaxa", "dct", "rdf", "schema", "skos")


def notes(contents: ExportContents) -> Iterator[LoaderNote]:
    """What the triples leave out."""
    yield LoaderNote("It holds the graph alone: no ratings, tags or weights.")


def _entity_labels(entities: pd.DataFrame) -> list[str]:
    """Labels such as `item:0:Toy Story (1995)`.

    PyKEEN takes equal labels for one entity, so each has its id. The kind in front keeps a title from being
    read as a quoted cell or a formula.
    """
    rows = entities[["kind", "label"]].to_numpy().tolist()
    return [one_line(f"{kind}:{number}:{label}").rstrip() for number, (kind, label) in enumerate(rows)]


def _curie(iri: str) -> str:
    short = (
        f"{prefix}:{iri.removeprefix(space)}" for prefix, space in _PREFIXES.items() if iri.startswith(space)
    )
    return next(short, iri)


def write(contents: ExportContents, folder: Path) -> None:
    """Write the triples, and the maps that give PyKEEN the ids of the other formats."""
    ids = contents.ids
    entities, relations = _entity_labels(ids.entities), list(map(_curie, ids.relations["iri"]))
    triples = zip(*(ids.triples[column].tolist() for column in ("head", "relation", "tail")), strict=True)
    write_text(
        folder / "triples.tsv",
        "".join(f"{entities[h]}\t{relations[r]}\t{entities[t]}\n" for h, r, t in triples),
    )
    for name, labels in ("entity_to_id", entities), ("relation_to_id", relations):
        write_text(folder / f"{name}.json", to_json({label: number for number, label in enumerate(labels)}))
