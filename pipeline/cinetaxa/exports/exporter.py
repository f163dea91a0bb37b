"""Plans an export, says what its loaders will drop, and writes it."""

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
from cinetaxa.exports import card, elliot, kgat, parquet, rdf, recbole, sssom
from cinetaxa.exports.bundle import Bundle, Note, Provenance
from cinetaxa.exports.folders import MANIFEST, Destination, checksums
from cinetaxa.features import Corpus
from cinetaxa.files import to_json, write_text
from cinetaxa.storage import digest_file
from cinetaxa.tags import HIERARCHY_INFLUENCE
from cinetaxa.text import counted, one_line

log = logging.getLogger(__name__)

# Each has `notes(bundle)`, which raises InputError if the data cannot take the format, and `write`.
_WRITERS: Mapping[str, ModuleType] = {
    "recbole": recbole,
    "elliot": elliot,
    "kgat": kgat,
    "parquet": parquet,
    "rdf": rdf,
    "sssom": sssom,
}
FORMATS = tuple(_WRITERS)
_WITH_RATINGS = {"recbole", "elliot", "kgat", "parquet"}
_CARD = "README.md"


@dataclass(frozen=True, repr=False)
class Export:
    """An export, or the plan of one.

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
        for name, said in self.card["formats"].items():
            lost = counted(said["lost_ratings"], "rating") if said["lost_ratings"] else "no rating"
            yield f"{name}: loses {lost}" if name in _WITH_RATINGS else f"{name}:"
            yield from (f"  {note}" for note in said["notes"])


def _asked(formats: str | Iterable[str]) -> set[str]:
    given = [formats] if isinstance(formats, str) else formats
    names = {name.strip().lower() for listed in given for name in listed.split(",")}
    if unknown := sorted(names - {"all", *FORMATS}) or ([] if names else [""]):
        raise InputError(f"There is no format {unknown[0]!r}. Choose from {', '.join(FORMATS)}, or all.")
    return names


def _name(name: str | None, edition: str) -> str:
    if name is None:
        # Not the bare edition: RecBole has datasets of its own by those names.
        return re.sub(r"^[^A-Za-z]+|[^A-Za-z0-9._-]", "", f"{edition[:80]}-cinetaxa")
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9._-]{0,99}", name) or name.endswith("."):
        raise InputError(
            f"The name {name!r} goes into file names: start with a letter, and use at most 100 ASCII "
            "letters, digits, dots, hyphens and underscores."
        )
    return name


def _plan(bundle: Bundle, asked: set[str]) -> tuple[dict[str, list[Note]], list[str]]:
    """The notes of each format that will be written, and why any other of `all` will not."""
    notes, absent = {}, []
    for name in (name for name in FORMATS if name in asked or "all" in asked):
        try:
            notes[name] = list(_WRITERS[name].notes(bundle))
        except InputError as cause:
            if name in asked:
                raise InputError(f"Cannot export {name}: {cause}") from None
            absent.append(f"The format {name} is left out: {cause}")
    return notes, absent


def _carry(formats: list[str], earlier: Mapping[str, Any], now: Mapping[str, Any], output: str) -> None:
    """Formats that were not asked for are kept in step with the data, but never given other options."""
    held = f"{output} also holds {', '.join(formats)}"
    for key, value in now["options"].items():
        if earlier["options"].get(key) != value:
            raise InputError(
                f"{held}, made with another {key.replace('_', ' ')}. Repeat the options in its README.md, "
                "name those formats too to replace them, or choose another folder."
            )
    log.info("%s, to be rebuilt so that all its formats agree.", held)


def _write(bundle: Bundle, facts: Mapping[str, Any], folder: Path) -> dict[str, Any]:
    bundle.ids.write(folder / "ids", users=not _WITH_RATINGS.isdisjoint(facts["formats"]))
    with progress.task("Exporting", len(facts["formats"])) as advance:
        for name in facts["formats"]:
            _WRITERS[name].write(bundle, folder / name)
            advance(1)
    manifest = {**facts, "files": checksums(folder)}
    write_text(folder / _CARD, card.to_markdown(manifest))
    manifest["files"][_CARD] = digest_file(folder / _CARD)
    write_text(folder / MANIFEST, to_json(manifest))
    return manifest


def export(
    corpus: Corpus,
    origins: Mapping[str, Provenance],
    output: str | PathLike[str] | None,
    formats: str | Iterable[str] = "all",
    *,
    split: str | None = None,
    fold: int = 0,
    name: str | None = None,
    hierarchy_influence: float | None = None,
    dry_run: bool = False,
    warnings: Sequence[str] = (),
) -> Export:
    """Write a folder with one subfolder a format, the id maps and a dataset card.

    Args:
        origins: Where each of the corpus's graphs came from.
        output: A new or empty folder, or an earlier export, whose formats are then rebuilt as well.
        formats: Names in `FORMATS`, or `all`: every one that the data can take.
        split: A protocol of `evaluation.split`, to be frozen with its `fold`.
        name: Of the dataset, in file names and configurations.
        hierarchy_influence: The share of a weight that passes to each next ancestor; the paper's by default.
        dry_run: Check and plan, but write nothing. `output` may then be None.
        warnings: More to say at the top of the card.
    """
    asked = _asked(formats)
    name = _name(name, corpus.dataset.edition)
    influence = HIERARCHY_INFLUENCE if hierarchy_influence is None else float(hierarchy_influence)
    if not 0 <= influence <= 1:
        raise InputError(f"The hierarchy influence is {influence}; it must lie between 0 and 1.")
    if fold and split is None:
        raise InputError("A fold belongs to a split: name the protocol with --split.")
    if output is None and not dry_run:
        raise InputError("Name a folder with --output, or ask what would happen with --dry-run.")
    destination = None if output is None else Destination.claim(Path(output))
    earlier = destination.earlier if destination and "all" not in asked else None
    carried = [key for key in FORMATS if earlier and key in earlier["formats"] and key not in asked]
    frozen = None if split is None else evaluation.split(corpus, split, fold=fold)
    bundle = Bundle(name, corpus, {key: origins[key] for key in sorted(corpus.graphs)}, frozen, influence)
    notes, absent = _plan(bundle, {*asked, *carried})
    plan = Export(None, card.facts(bundle, notes, [*warnings, *absent]))

    if earlier and carried:
        _carry(carried, earlier, plan.card, str(output))
    for warning in plan.card["warnings"]:
        log.warning("%s", one_line(warning))
    if dry_run or destination is None:
        return plan
    log.info("%s", plan)
    with destination.replaced() as folder:
        return Export(destination.path, _write(bundle, plan.card, folder))
