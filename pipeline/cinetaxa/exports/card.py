"""The dataset card: a description of an export, as JSON for programs and Markdown for people."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from cinetaxa import __version__
from cinetaxa.curation import CURATED
from cinetaxa.datasets import CITATION, EDITIONS
from cinetaxa.evaluation import FOLDED, departures
from cinetaxa.exports.contents import ExportContents, LoaderNote
from cinetaxa.exports.id_maps import TYPE
from cinetaxa.exports.licences import editions_in, redistribution_warnings
from cinetaxa.exports.output_folder import MANIFEST_FORMAT
from cinetaxa.tables import typeset
from cinetaxa.text import markdown

_WEIGHTS_CITATION = (
    "The attribute weights are equations 1 and 2 of Harasic, Ahrendt, Todor and Paschke. Towards "
    "Time-Aware Semantic enriched Recommender Systems for movies. CEUR-WS Vol-1417."
)
_UNKNOWN_LICENCE = "Not known to cinetaxa: the terms of whoever made the data apply"


def _counts(contents: ExportContents) -> dict[str, int]:
    dataset, ids = contents.dataset, contents.ids
    typed = ids.triples["relation"].isin(ids.relations.index[ids.relations["iri"] == TYPE])
    return {
        "films": len(dataset.items),
        "rated_films": int((contents.ratings_per_film > 0).sum()),
        "films_without_facts": int(typed.sum()),
        "users": len(dataset.ratings["user"].cat.categories),
        "ratings": len(dataset.ratings),
        "taggings": len(dataset.taggings),
        "skipped_rows": len(dataset.skipped),
        "entities": len(ids.entities),
        "relations": len(ids.relations),
        "triples": len(ids.triples),
    }


def _split(contents: ExportContents) -> dict[str, Any] | None:
    if contents.split is None:
        return None
    sizes = {part: int(rows.sum()) for part, rows in contents.parts.items()}
    notes = departures(contents.dataset, contents.split.protocol)
    if contents.split.candidates is not None:
        notes.append("This protocol ranks only the held-out films; a loader left to itself ranks others.")
    if contents.split.named is not None:
        notes.append("The three films that each newcomer names are in train.")
    return {
        "protocol": contents.split.protocol,
        "fold": contents.split.fold,
        "ratings": sizes,
        "notes": notes,
    }


def _source(contents: ExportContents, name: str) -> dict[str, Any]:
    graph, provenance = contents.graphs[name], contents.provenance[name]
    return {
        "licence": graph.taxonomy.licence or _UNKNOWN_LICENCE,
        "linked_films": len(graph.links),
        "films_sharing_a_page": int(graph.links["iri"].duplicated(keep=False).sum()),
        "people": len(graph.people),
        "facts": len(graph.facts),
        "concepts": len(graph.taxonomy.parents),
        "edges": graph.taxonomy.edge_count,
        "inferred_edges": len(graph.taxonomy.inferred),
        "cut_edges": len(graph.taxonomy.cut),
        "stopped": graph.taxonomy.stopped,
        "snapshot": provenance.snapshot,
        "recipe": provenance.recipe,
        "queries": dict(provenance.queries),
        "endpoints": list(provenance.endpoints),
        "files": [{"name": file, "sha256": sha} for file, sha in provenance.files],
    }


def _curated(contents: ExportContents) -> dict[str, Any] | None:
    if (curated := contents.corpus.curated) is None:
        return None
    taxonomy = contents.graphs[CURATED].taxonomy
    return {
        "concepts": len(taxonomy.parents),
        "edges": taxonomy.edge_count,
        "mappings": len(curated.mappings()),
        "licences": list(curated.licences),
    }


def describe(
    contents: ExportContents, notes: Mapping[str, Sequence[LoaderNote]], warnings: Sequence[str]
) -> dict[str, Any]:
    """The dataset card as JSON values, without the checksums of the export's own files."""
    dataset = contents.dataset
    editions = editions_in(dataset)
    own = {} if dataset.edition in EDITIONS else {dataset.edition: _UNKNOWN_LICENCE}
    incomplete = [
        f"The {name} taxonomy is incomplete: {graph.taxonomy.stopped}"
        for name, graph in sorted(contents.corpus.graphs.items())
        if graph.taxonomy.stopped
    ]
    return {
        MANIFEST_FORMAT.stamp: MANIFEST_FORMAT.version,
        "name": contents.name,
        "version": __version__,
        "options": {
            "name": contents.name,
            "split": contents.split.protocol if contents.split else None,
            "fold": contents.split.fold if contents.split else 0,
            "hierarchy_influence": contents.hierarchy_influence,
            "sequence_length": contents.sequence_length,
        },
        "warnings": [*redistribution_warnings(dataset), *incomplete, *warnings],
        "counts": _counts(contents),
        "preprocessing": [
            {"name": step.name, "before": dict(step.before), "after": dict(step.after)}
            for step in dataset.preprocessing
        ],
        "split": _split(contents),
        "formats": {
            name: {
                "lost_ratings": sum(note.lost for note in format_notes),
                "notes": [note.text for note in format_notes],
            }
            for name, format_notes in notes.items()
        },
        "data": {
            "edition": dataset.edition,
            "scale": [float(dataset.scale.low), float(dataset.scale.high)],
            "licences": own | {edition.name: edition.licence for edition in editions},
            "files": [{"name": name, "sha256": sha} for name, sha in sorted(dataset.checksums.items())],
        },
        "sources": {name: _source(contents, name) for name in contents.provenance},
        "curated": _curated(contents),
        "citations": [
            *([CITATION] if editions else []),
            _WEIGHTS_CITATION,
            f"Built with cinetaxa {__version__}.",
        ],
    }


def split_text(split: Mapping[str, Any]) -> str:
    """The card's split as one sentence, followed by any notes on it."""
    sizes = ", ".join(f"{count:,} {part}" for part, count in split["ratings"].items())
    fold = f", fold {split['fold']}" if split["protocol"] in FOLDED else ""
    return " ".join([f"Split {split['protocol']}{fold}: {sizes}.", *split["notes"]])


def _cell(value: object) -> str:
    """A Markdown table cell. Hashes, file names and addresses go in code spans, so they can be copied."""
    text = f"{value:,}" if isinstance(value, int) else str(value)
    return f"`{text}`" if re.fullmatch(r"[\w-]*[./][\w./:%-]+|[0-9a-f]{16,}", text) else markdown(text)


def _table(header: Sequence[str], rows: Iterable[Iterable[object]]) -> list[str]:
    """The lines of a Markdown table, after a blank one."""
    cells = (list(map(_cell, row)) for row in rows)
    return ["", *typeset(list(map(markdown, header)), cells, [False] * len(header), "md").splitlines()]


def _heading(key: str) -> str:
    return key.replace("_", " ").capitalize()


def _preprocessing_table(steps: Sequence[Mapping[str, Any]]) -> list[str]:
    keys = list(dict.fromkeys(key for step in steps for key in step["after"]))

    def change(step: Mapping[str, Any], key: str) -> str:
        return f"{step['before'][key]:,} → {step['after'][key]:,}" if key in step["after"] else ""

    rows = ([step["name"], *(change(step, key) for key in keys)] for step in steps)
    return _table(["Step", *map(_heading, keys)], rows)


def _markdown_lines(card: Mapping[str, Any]) -> Iterator[str]:
    data, sources = card["data"], card["sources"]
    yield f"# {markdown(card['name'])}"
    for warning in card["warnings"]:
        yield f"\n> **Warning.** {markdown(warning)}"
    low, high = data["scale"]
    yield (
        f"\nThe films of the {markdown(data['edition'])} data, with a knowledge graph. Ratings run from "
        f"{low:g} to {high:g}. All formats number users, films, entities and relations alike: `ids/` has "
        "their labels and original ids. `manifest.json` has this card's facts as JSON."
    )
    yield "\n## Counts"
    yield from _table(["What", "Count"], ((_heading(key), count) for key, count in card["counts"].items()))
    yield f"\n{split_text(card['split']) if card['split'] else 'No split is frozen.'}"
    yield f"The hierarchy influence is {card['options']['hierarchy_influence']:g}."
    if card["preprocessing"]:
        yield "\n## Preprocessing\n\nEach step, in order, with the counts before and after it."
        yield from _preprocessing_table(card["preprocessing"])
    yield "\n## What each loader drops"
    for name, format_notes in card["formats"].items():
        yield f"\n### {name}\n"
        yield from (f"- {markdown(note)}" for note in format_notes["notes"] or ["Nothing."])
    if sources:
        yield "\n## Sources"
        keys = "linked_films films_sharing_a_page people facts concepts edges inferred_edges cut_edges"
        rows = [
            [_heading(key), *(source[key] for source in sources.values())]
            for key in [*keys.split(), "snapshot", "recipe"]
        ]
        rows.append(["Endpoints", *(", ".join(source["endpoints"]) or "none" for source in sources.values())])
        yield from _table(["", *sources], rows)
        yield "\nInferred edges come from concepts' names, not from the source. Cut edges closed cycles."
    if curated := card["curated"]:
        yield (
            "\nThe taxonomy `curated` is made from the catalogue and any sources, whose terms it keeps. "
            "It has {concepts:,} concepts, {edges:,} edges and {mappings:,} mappings.".format_map(curated)
        )
    yield "\n## Licences"
    licences = [*data["licences"].items(), *((name, source["licence"]) for name, source in sources.items())]
    yield from _table(["Part", "Terms"], licences)
    yield "\nEach part keeps its terms, of which this is a summary. The sources' own texts are binding."
    yield "\n## Citation\n"
    yield from (f"- {citation}" for citation in card["citations"])
    yield "\n## Checksums"
    inputs = [(data["edition"], data), *sources.items()]
    read = [(name, file["name"], file["sha256"]) for name, part in inputs for file in part["files"]]
    if read:
        yield from _table(["Input", "File", "SHA-256"], read)
    yield from _table(["Exported file", "SHA-256"], card["files"].items())


def to_markdown(card: Mapping[str, Any]) -> str:
    """The dataset card as Markdown. It must already have the checksums in `files`."""
    return "\n".join([*_markdown_lines(card), ""])
