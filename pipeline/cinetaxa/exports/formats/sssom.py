"""The SSSOM format: one mapping set of film links for each source."""

from collections.abc import Iterator
from pathlib import Path
from urllib.parse import quote

from cinetaxa.errors import InputError
from cinetaxa.exports.contents import ExportContents, LoaderNote
from cinetaxa.files import write_text
from cinetaxa.linking import write_links
from cinetaxa.text import counted
from cinetaxa.tsv import to_tsv

HOLDS_RATINGS = False


def notes(contents: ExportContents) -> Iterator[LoaderNote]:
    """How many films each mapping set lacks."""
    if not contents.provenance:
        raise InputError("the films are linked to no source.")
    for name, linking in contents.linkings.items():
        if unlinked := len(linking.unlinked):
            yield LoaderNote(
                f"The {name} set has no row for {counted(unlinked, 'unlinked film')}, listed beside it."
            )


def write(contents: ExportContents, folder: Path) -> None:
    """Write each source's mapping set, and its unlinked films beside it."""
    dataset = contents.dataset
    for name, linking in contents.linkings.items():
        stem = quote(name, safe="")
        write_links(linking, dataset.items, name, folder / f"{stem}.sssom.tsv", edition=dataset.edition)
        write_text(folder / f"{stem}.unlinked.tsv", to_tsv(linking.unlinked))
