"""Reading TV guides in the XMLTV format."""

import logging
import re
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import NoReturn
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

_FIELDS = frozenset(["title", "sub-title", "desc", "category", "keyword", "date", "display-name"])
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


class _GuideReader:
    """Collects a guide's channels and programmes from Expat's events.

    Expat opens nothing that the file refers to.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self.channels: dict[str, str] = {}
        self.showings: list[Programme] = []
        self.untitled: list[int] = []
        """The lines of programmes without a title, which feeds use to fill gaps."""
        self.untimed: list[tuple[int, str]] = []
        """The line and the start of each programme whose start is no time."""
        self._open: list[str] = []
        self._attributes: dict[str, str] = {}
        self._fields: dict[str, list[str]] = {}
        self._text: list[str] = []
        self._field_depth = self._line = 0
        self.parser = parser = expat.ParserCreate()
        parser.buffer_text = True
        parser.StartElementHandler, parser.EndElementHandler = self._start, self._end
        parser.CharacterDataHandler = self._characters
        parser.ExternalEntityRefHandler = lambda *_: self._refuse("entities in other files are not read.")

    def _refuse(self, cause: str) -> NoReturn:
        raise InputError.at(self.path, self.parser.CurrentLineNumber, cause)

    def _start(self, name: str, attributes: dict[str, str]) -> None:
        self._open.append(name)
        depth = len(self._open)
        if depth == 1 and name != "tv":
            self._refuse(f"an XMLTV guide starts with <tv>, not with {quote_cell(f'<{name}>')}.")
        elif depth == 2:
            self._attributes, self._fields, self._line = attributes, {}, self.parser.CurrentLineNumber
        elif (depth == 3 and name in _FIELDS) or (depth == 4 and name in _CREDITS):
            self._field_depth = self._field_depth or depth
        elif depth > MAX_DEPTH:
            self._refuse(f"elements are nested deeper than the limit of {MAX_DEPTH}.")

    def _characters(self, text: str) -> None:
        # An actor's element may hold the addresses of pictures, which are no part of the name.
        if self._field_depth and self._open[-1] not in ("image", "url"):
            self._text.append(text)

    def _end(self, name: str) -> None:
        if len(self._open) == self._field_depth:
            if text := " ".join("".join(self._text).split()):
                self._fields.setdefault("people" if name in _CREDITS else name, []).append(text)
            self._field_depth, self._text = 0, []
        elif len(self._open) == 2 and name == "channel" and "display-name" in self._fields:
            self.channels.setdefault(self._attributes.get("id", ""), self._fields["display-name"][0])
        elif len(self._open) == 2 and name == "programme" and "title" not in self._fields:
            self.untitled.append(self._line)
        elif len(self._open) == 2 and name == "programme":
            written = self._attributes.get("start", "")
            if start := parse_time(written):
                self.showings.append(self._showing(start))
            else:
                self.untimed.append((self._line, written))
        self._open.pop()

    def _showing(self, start: datetime) -> Programme:
        def each(*names: str) -> tuple[str, ...]:
            return tuple(dict.fromkeys(text for name in names for text in self._fields.get(name, ())))

        year = re.match(r"[0-9]{4}|", "".join(each("date")))
        return Programme(
            title=each("title")[0],
            channel=self._attributes.get("channel", ""),
            start=start,
            episode="".join(each("sub-title")[:1]),
            description="\n".join(each("desc")),
            categories=each("category", "keyword"),
            people=each("people"),
            year=year[0] if year else "",
            other_titles=each("title")[1:],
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
    reader = _GuideReader(path := Path(path))
    try:
        reader.parser.Parse(mended(guide_text(_content(path), path), path), True)
    except expat.ExpatError as error:
        cause = f"{expat.ErrorString(error.code)} at column {error.offset + 1}"
        raise InputError.at(path, error.lineno, f"{cause}. Is the file whole, well-formed XML?") from None
    if reader.untimed:
        line, written = reader.untimed[0]
        cause = f"the start {quote_cell(written)} is not a time like 20160523193000 +0100"
        if len(reader.untimed) > len(reader.showings):
            raise InputError.at(path, line, f"{cause}.")
        log.warning(f"{path}, line {line}: {cause}; left out {counted(len(reader.untimed), 'programme')}.")
    if reader.untitled:
        left_out = counted(len(reader.untitled), "programme")
        log.warning(f"{path}: left out {left_out} without a title, the first on line {reader.untitled[0]}.")
    programmes = dict.fromkeys(
        replace(showing, channel=reader.channels.get(showing.channel, showing.channel))
        for showing in reader.showings
    )
    if twice := len(reader.showings) - len(programmes):
        log.info(f"{path}: {twice:,} of the {len(reader.showings):,} listings only copied another.")
    return sorted(programmes, key=lambda programme: (programme.start, programme.channel, programme.title))
