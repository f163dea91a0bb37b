"""One SSSOM mapping set for each source."""

from collections.abc import Iterator
from pathlib import Path
from urllib.parse import quote

from cinetaxa.errors import InputError
from cinetaxa.exports.bundle import Bundle, Note
from cinetaxa.files import write_text
from cinetaxa.linking import write_links
from cinetaxa.text import counted
from cinetaxa.tsv import to_tsv


def notes(bundle: Bundle) -> Iterator[Note]:
    if not bundle.origins:
        raise InputError("the films are linked to no source.")
    for name, origin in bundle.origins.items():
        if unlinked := len(origin.linking.unlinked):
            yield Note(
                f"The {name} set has no row for {counted(unlinked, 'unlinked film')}, listed beside it."
            )


def write(bundle: Bundle, folder: Path) -> None:
    dataset = bundle.dataset
    for name, origin in bundle.origins.items():
        stem = quote(name, safe="")
        write_links(
            origin.linking, dataset.items, name, folder / f"{stem}.sssom.tsv", edition=dataset.edition
        )
        write_text(folder / f"{stem}.unlinked.tsv", to_tsv(origin.linking.unlinked))
