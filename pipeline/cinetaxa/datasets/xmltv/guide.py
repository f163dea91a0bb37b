"""Reading TV guides in the XMLTV format."""

import logging
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import NoReturn
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from cinetaxa.datasets.reading.row_locator import quote_cell
from cinetaxa.datasets.reading.unpacking import open_bytes, read_whole, unpacked
from cinetaxa.datasets.xmltv.mending import guide_text, mended
from cinetaxa.datasets.xmltv.times import parse_time
from cinetaxa.errors import InputError
from cinetaxa.text import counted

log = logging.getLogger(__name__)

MAX_DEPTH = 100
"""The limit on the nesting of elements. The format itself needs five."""

_BLOCK = 1 << 20
_CREDITS = frozenset(["director", "actor", "writer", "composer", "presenter"])


@dataclass(frozen=True)
class Programme:
    """One showing of a programme in a TV guide.

    `start` keeps the guide's own offset from UTC, and `channel` is the channel's display name.
    `title` is the first title, and `other_titles` the rest, such as the original one.
    """

    title: str
    channel: str
    start: datetime
    episode: str = ""
    description: str = ""
    categories: tuple[str, ...] = ()
    people: tuple[str, ...] = ()
    year: str = ""
    other_titles: tuple[str, ...] = ()


def _parse(text: str, path: Path) -> Iterator[tuple[int, Element]]:
    """The channels and programmes of a guide, each with its line. Nothing that it refers to is opened."""
    parser, builder = expat.ParserCreate(), TreeBuilder()
    open_lines: list[int] = []
    finished: list[tuple[int, Element]] = []

    def refuse(cause: str) -> NoReturn:
        raise InputError.at(path, parser.CurrentLineNumber, cause)

    def start(name: str, attributes: dict[str, str]) -> None:
        if not open_lines and name != "tv":
            refuse(f"an XMLTV guide starts with <tv>, not with {quote_cell(f'<{name}>')}.")
        if len(open_lines) == MAX_DEPTH:
            refuse(f"elements are nested deeper than the limit of {MAX_DEPTH}.")
        open_lines.append(parser.CurrentLineNumber)
        builder.start(name, attributes)

    def end(name: str) -> None:
        line, element = open_lines.pop(), builder.end(name)
        if name in ("image", "url"):  # the addresses in an actor's element are no part of the name
            element.text = ""
        if len(open_lines) == 1:
            finished.append((line, element))

    parser.StartElementHandler, parser.EndElementHandler = start, end
    parser.CharacterDataHandler = builder.data
    parser.ExternalEntityRefHandler = lambda *_: refuse("entities in other files are not read.")
    try:
        for at in range(0, len(text) + 1, _BLOCK):
            parser.Parse(text[at : at + _BLOCK], at + _BLOCK > len(text))
            for line, element in finished:
                yield line, element
                element.clear()
            finished.clear()
    except expat.ExpatError as error:
        cause = f"{expat.ErrorString(error.code)} at column {error.offset + 1}"
        raise InputError.at(path, error.lineno, f"{cause}. Is the file whole, well-formed XML?") from None


def _texts(elements: Iterable[Element]) -> tuple[str, ...]:
    """The distinct texts of some elements, each on one line."""
    texts = (" ".join("".join(element.itertext()).split()) for element in elements)
    return tuple(dict.fromkeys(filter(None, texts)))


def _programme(element: Element, titles: tuple[str, ...], start: datetime) -> Programme:
    year = re.match("[0-9]{4}", "".join(_texts(element.findall("date"))))
    return Programme(
        title=titles[0],
        channel=element.get("channel", ""),
        start=start,
        episode="".join(_texts(element.findall("sub-title"))[:1]),
        description="\n".join(_texts(element.findall("desc"))),
        categories=_texts(element.findall("category") + element.findall("keyword")),
        people=_texts(
            one for credits in element.findall("credits") for one in credits if one.tag in _CREDITS
        ),
        year=year[0] if year else "",
        other_titles=titles[1:],
    )


def _content(path: Path) -> bytes:
    with open_bytes(path) as stream:
        return unpacked(read_whole(stream, path), path)


def is_guide(path: Path) -> bool:
    """Whether a file is meant as XMLTV, by its name or by its first character once it is unpacked."""
    if re.search(r"\.xml(tv)?(\.(gz|xz|bz2|zst|zip))?$", path.name.lower()):
        return True
    # A pipe can be read only once.
    return path.is_file() and _content(path)[:1024].lstrip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n").startswith(b"<")


def read_guide(path: str | Path) -> list[Programme]:
    """Read the programmes of an XMLTV file, which may be packed: earliest first, and each once."""
    path = Path(path)
    channels: dict[str, str] = {}
    showings, untitled, untimed = [], [], []
    for line, element in _parse(mended(guide_text(_content(path), path), path), path):
        if element.tag == "channel" and (names := _texts(element.findall("display-name"))):
            channels.setdefault(element.get("id", ""), names[0])
        elif element.tag == "programme":
            if not (titles := _texts(element.findall("title"))):  # feeds fill gaps with these
                untitled.append(line)
            elif start := parse_time(element.get("start", "")):
                showings.append(_programme(element, titles, start))
            else:
                untimed.append((line, element.get("start", "")))
    if untimed:
        line, written = untimed[0]
        cause = f"the start {quote_cell(written)} is not a time like 20160523193000 +0100"
        if len(untimed) > len(showings):
            raise InputError.at(path, line, f"{cause}.")
        log.warning(f"{path}, line {line}: {cause}; left out {counted(len(untimed), 'programme')}.")
    if untitled:
        left_out = counted(len(untitled), "programme")
        log.warning(f"{path}: left out {left_out} without a title, the first on line {untitled[0]}.")
    programmes = dict.fromkeys(
        replace(showing, channel=channels.get(showing.channel, showing.channel)) for showing in showings
    )
    if twice := len(showings) - len(programmes):
        log.info(f"{path}: {twice:,} of the {len(showings):,} listings only copied another.")
    return sorted(programmes, key=lambda programme: (programme.start, programme.channel, programme.title))
