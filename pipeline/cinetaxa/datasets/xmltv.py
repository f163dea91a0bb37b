"""Reading TV guides in the XMLTV format."""

import gzip
import logging
import re
import zlib
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime, timedelta, timezone
from html.entities import html5
from pathlib import Path
from typing import NoReturn
from xml.parsers import expat

from cinetaxa.datasets.reading.lines import open_bytes
from cinetaxa.datasets.reading.row_locator import quote_cell
from cinetaxa.errors import InputError
from cinetaxa.text import counted

log = logging.getLogger(__name__)

MAX_DEPTH = 100
"""The limit on the nesting of elements. The format itself needs five."""

_TIME = re.compile(r"(\d{4}(?:\d\d){0,5}) *(?:([+-])(\d\d)(?::?([0-5]\d))?(?: +[A-Z]+)?|([A-Z]+))?")
# Hours east of UTC. Names that mean different things in different places, such as IST, are refused.
_ZONES = {"Z": 0, "UT": 0, "UTC": 0, "GMT": 0, "WET": 0, "BST": 1, "WEST": 1, "CET": 1, "MET": 1, "MEZ": 1}
_ZONES |= {"CEST": 2, "MEST": 2, "MESZ": 2, "EET": 2, "EEST": 3, "EST": -5, "EDT": -4, "PST": -8, "PDT": -7}
_ZONES |= {"MDT": -6, "AKST": -9, "AKDT": -8, "HST": -10, "MSK": 3, "SAST": 2, "HKT": 8, "JST": 9, "KST": 9}
_ZONES |= {"AWST": 8, "AEST": 10, "AEDT": 11, "NZST": 12, "NZDT": 13}
_FIELDS = frozenset(["title", "sub-title", "desc", "category", "keyword", "date", "display-name"])
_CREDITS = frozenset(["director", "actor", "writer", "composer", "presenter"])


@dataclass(frozen=True)
class Programme:
    """One showing of a programme in a TV guide.

    `start` keeps the guide's own offset from UTC, and `channel` is the channel's display name.
    """

    title: str
    channel: str
    start: datetime
    episode: str = ""
    description: str = ""
    categories: tuple[str, ...] = ()
    people: tuple[str, ...] = ()
    year: str = ""


def _parse_time(text: str) -> datetime | None:
    """Parse an XMLTV time: `YYYYMMDDhhmmss` or a beginning of it, then a zone. No zone means UTC."""
    if found := _TIME.fullmatch(text.strip().upper()):
        digits, sign, hours, minutes, zone = found.groups("")
        digits += "00000101000000"[len(digits) :]
        with suppress(ValueError, KeyError):
            ahead = 60 * int(hours or _ZONES[zone or "UTC"]) + int(minutes or 0)
            east = -ahead if sign == "-" else ahead
            return datetime.fromisoformat(f"{digits[:8]}T{digits[8:]}").replace(
                tzinfo=timezone(timedelta(minutes=east))
            )
    return None


class _GuideReader:
    """Collects a guide's channels and programmes from Expat's events.

    Expat decodes as the file declares, and opens nothing that the file refers to.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self.channels: dict[str, str] = {}
        self.showings: list[Programme] = []
        self.untitled: list[int] = []
        """The lines of programmes without a title, which feeds use to fill gaps."""
        self._open: list[str] = []
        self._attributes: dict[str, str] = {}
        self._fields: dict[str, list[str]] = {}
        self._text: list[str] = []
        self._field_depth = self._line = 0
        self.parser = parser = expat.ParserCreate()
        parser.buffer_text = True
        parser.StartElementHandler, parser.EndElementHandler = self._start, self._end
        parser.CharacterDataHandler, parser.SkippedEntityHandler = self._characters, self._entity
        parser.ExternalEntityRefHandler = lambda *_: self._refuse("entities in other files are not read.")

    def _refuse(self, cause: str, line: int | None = None) -> NoReturn:
        raise InputError.at(self.path, line or self.parser.CurrentLineNumber, cause)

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

    def _entity(self, name: str, is_parameter: bool) -> None:
        if not is_parameter:
            self._characters(html5.get(f"{name};") or self._refuse(f"the entity &{name}; is not defined."))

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
            self.showings.append(self._showing())
        self._open.pop()

    def _showing(self) -> Programme:
        def each(*names: str) -> tuple[str, ...]:
            return tuple(dict.fromkeys(text for name in names for text in self._fields.get(name, ())))

        written = self._attributes.get("start", "")
        if (start := _parse_time(written)) is None:
            self._refuse(
                f"the start {quote_cell(written)} is not a time like 20160523193000 +0100.", self._line
            )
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
        )


def is_guide(path: Path) -> bool:
    """Whether a file is meant as XMLTV, by its name or by its first character."""
    if path.name.lower().removesuffix(".gz").endswith((".xml", ".xmltv")):
        return True
    if not path.is_file():  # a pipe can be read only once
        return False
    with open_bytes(path) as stream:
        return stream.read(64).lstrip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n").startswith(b"<")


def read_guide(path: str | Path) -> list[Programme]:
    """Read the programmes of an XMLTV file, which may be gzipped: earliest first, and each once."""
    reader = _GuideReader(path := Path(path))
    with open_bytes(path) as stream:
        try:
            reader.parser.ParseFile(gzip.GzipFile(fileobj=stream) if path.suffix.lower() == ".gz" else stream)
        except expat.ExpatError as error:
            cause = f"{expat.ErrorString(error.code)} at column {error.offset + 1}"
            advice = "Is the file whole, well-formed XML, and in the encoding that it declares?"
            raise InputError.at(path, error.lineno, f"{cause}. {advice}") from None
        except (LookupError, ValueError) as error:
            raise InputError.at(path, 1, f"{error}. Save the guide as UTF-8, and declare that.") from None
        except (EOFError, gzip.BadGzipFile, zlib.error) as error:
            raise InputError(f"{path} is a damaged gzip file: {error}") from None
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
