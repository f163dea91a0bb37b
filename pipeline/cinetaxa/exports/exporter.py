"""The `export` function: checks the options, collects the loaders' notes, and writes the formats."""

import logging
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from types import ModuleType
from typing import Any

from cinetaxa import evaluation, progress
from cinetaxa.errors import InputError
from cinetaxa.exports import card
from cinetaxa.exports.contents import ExportContents, LoaderNote, Provenance
from cinetaxa.exports.formats import elliot, kgat, parquet, pykeen, rdf, recbole, sssom
from cinetaxa.exports.output_folder import MANIFEST, MANIFEST_FORMAT, OutputFolder, checksums
from cinetaxa.features import Corpus
from cinetaxa.files import write_text
from cinetaxa.parallel import map_blocks
from cinetaxa.storage import digest_file
from cinetaxa.tags import HIERARCHY_INFLUENCE
from cinetaxa.text import counted, one_line

log = logging.getLogger(__name__)

FORMATS: Mapping[str, ModuleType] = {
    "recbole": recbole,
    "elliot": elliot,
    "kgat": kgat,
    "pykeen": pykeen,
    "parquet": parquet,
    "rdf": rdf,
    "sssom": sssom,
}
"""The module of each format, by its name."""

_WITH_RATINGS = {name for name, module in FORMATS.items() if module.HOLDS_RATINGS}
_CARD = "README.md"


@dataclass(frozen=True, repr=False)
class Export:
    """The result of an export or of a dry run.

    Attributes:
        path: Its folder; None if nothing was written.
        card: What `manifest.json` holds. A plan has no `files`.
    """

    path: Path | None
    card: Mapping[str, Any]

    def __repr__(self) -> str:
        return (
            f"<Export {self.card['name']}: {', '.join(self.card['formats'])}; {self.path or 'not written'}>"
        )

    def __str__(self) -> str:
        return "\n".join(map(one_line, self._lines()))

    def _lines(self) -> Iterator[str]:
        counts = self.card["counts"]
        sizes = ", ".join(counted(counts[f"{noun}s"], noun) for noun in ("film", "user", "rating", "triple"))
        yield f"{self.card['name']}: {sizes}"
        if self.card["split"]:
            yield card.split_text(self.card["split"])
        for name, format_notes in self.card["formats"].items():
            lost = (
                counted(format_notes["lost_ratings"], "rating")
                if format_notes["lost_ratings"]
                else "no rating"
            )
            yield f"{name}: loses {lost}" if name in _WITH_RATINGS else f"{name}:"
            yield from (f"  {note}" for note in format_notes["notes"])


def _parse_formats(formats: str | Iterable[str]) -> set[str]:
    given = [formats] if isinstance(formats, str) else formats
    names = {name.strip().lower() for listed in given for name in listed.split(",")}
    if unknown := sorted((names or {""}) - {"all", *FORMATS}):
        raise InputError(f"There is no format {unknown[0]!r}. Choose from {', '.join(FORMATS)}, or all.")
    return names


def _dataset_name(name: str | None, edition: str) -> str:
    """The dataset's name: the given one if it is safe in file names, or one made from the edition."""
    if name is None:
        # Not the bare edition: RecBole has datasets of its own by those names.
        return re.sub(r"^[^A-Za-z]+|[^A-Za-z0-9._-]", "", f"{edition[:80]}-cinetaxa")
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9._-]{0,99}", name) or name.endswith("."):
        raise InputError(
            f"The name {name!r} goes into file names: start with a letter, and use at most 100 ASCII "
            "letters, digits, dots, hyphens and underscores."
        )
    return name


def _collect_notes(
    contents: ExportContents, asked: set[str]
) -> tuple[dict[str, list[LoaderNote]], list[str]]:
    """The loader notes of each format to be written, and a warning for each that `all` must leave out."""
    notes, absent = {}, []
    for name in (name for name in FORMATS if name in asked or "all" in asked):
        try:
            notes[name] = list(FORMATS[name].notes(contents))
        except InputError as cause:
            if name in asked:
                raise InputError(f"Cannot export {name}: {cause}") from None
            absent.append(f"The format {name} is left out: {cause}")
    return notes, absent


def _check_kept_formats(
    formats: list[str], earlier: Mapping[str, Any], now: Mapping[str, Any], output: str
) -> None:
    """Refuse to rebuild the folder's other formats with options that differ from their own."""
    held = f"{output} also holds {', '.join(formats)}"
    for key, value in now["options"].items():
        if earlier["options"].get(key) != value:
            raise InputError(
                f"{held}, made with another {key.replace('_', ' ')}. Repeat the options in its README.md, "
                "name those formats too to replace them, or choose another folder."
            )
    log.info("%s, to be rebuilt so that all its formats agree.", held)


def _write_format(shared: tuple[ExportContents, Path], name: str) -> dict[str, str]:
    """Write one format's subfolder, and return its files' checksums."""
    contents, folder = shared
    FORMATS[name].write(contents, folder / name)
    return {f"{name}/{file}": sha for file, sha in checksums(folder / name).items()}


def _write(contents: ExportContents, description: Mapping[str, Any], folder: Path) -> dict[str, Any]:
    """Write the id maps, the formats and the card into an empty folder, and return the manifest."""
    contents.ids.write(folder / "ids", users=not _WITH_RATINGS.isdisjoint(description["formats"]))
    files = checksums(folder)
    # RDF takes longest and is written by Python, so it goes first, beside the formats that Arrow writes.
    names = sorted(description["formats"], key=lambda name: name != "rdf")
    with progress.task("Exporting", len(names)) as advance:
        for written in map_blocks(_write_format, (contents, folder), names):
            files |= written
            advance(1)
    manifest = {**description, "files": dict(sorted(files.items()))}
    write_text(folder / _CARD, card.to_markdown(manifest))
    manifest["files"][_CARD] = digest_file(folder / _CARD)
    MANIFEST_FORMAT.write(folder / MANIFEST, manifest)
    return manifest


def export(
    corpus: Corpus,
    provenance: Mapping[str, Provenance],
    output: str | PathLike[str] | None,
    formats: str | Iterable[str] = "all",
    *,
    split: str | None = None,
    fold: int = 0,
    name: str | None = None,
    hierarchy_influence: float | None = None,
    sequence_length: int | None = None,
    min_attribute_films: int = 0,
    dry_run: bool = False,
    warnings: Sequence[str] = (),
) -> Export:
    """Write a folder with one subfolder a format, the id maps and a dataset card.

    Args:
        provenance: Where each of the corpus's graphs came from.
        output: A new or empty folder, or an earlier export, whose formats are then rebuilt as well.
        formats: Names in `FORMATS`, or `all`: every one that the data can take.
        split: A protocol of `evaluation.split`, to be frozen with its `fold`.
        name: The dataset's name in file names and configurations.
        hierarchy_influence: The share of a weight that passes to each next ancestor; the paper's by default.
        sequence_length: The longest history in the files for RecBole's sequential models; 0 for no files.
        min_attribute_films: Leave out the direct attributes in `curated` that fewer films have.
        dry_run: Check and plan, but write nothing. `output` may then be None.
        warnings: Further warnings for the top of the card.
    """
    asked = _parse_formats(formats)
    name = _dataset_name(name, corpus.dataset.edition)
    influence = HIERARCHY_INFLUENCE if hierarchy_influence is None else float(hierarchy_influence)
    if not 0 <= influence <= 1:
        raise InputError(f"The hierarchy influence is {influence}; it must lie between 0 and 1.")
    if not 0 <= (sequence_length or 0) <= recbole.MAX_SEQUENCE_LENGTH:
        raise InputError(f"The sequence length must lie between 0 and {recbole.MAX_SEQUENCE_LENGTH:,}.")
    if fold and split is None:
        raise InputError("A fold belongs to a split: name the protocol with --split.")
    if output is None and not dry_run:
        raise InputError("Name a folder with --output, or ask what would happen with --dry-run.")
    folder = None if output is None else OutputFolder.check(Path(output))
    earlier = folder.earlier if folder and "all" not in asked else None
    kept = [key for key in FORMATS if earlier and key in earlier["formats"] and key not in asked]
    frozen = None if split is None else evaluation.split(corpus, split, fold=fold)
    contents = ExportContents(
        name,
        corpus,
        {key: provenance[key] for key in sorted(corpus.graphs)},
        frozen,
        influence,
        sequence_length,
        min_attribute_films,
    )
    notes, absent = _collect_notes(contents, {*asked, *kept})
    plan = Export(None, card.describe(contents, notes, [*warnings, *absent]))

    if earlier and kept:
        _check_kept_formats(kept, earlier, plan.card, str(output))
    for warning in plan.card["warnings"]:
        log.warning("%s", one_line(warning))
    if dry_run or folder is None:
        return plan
    log.info("%s", plan)
    with folder.replacing() as draft:
        return Export(folder.path, _write(contents, plan.card, draft))
