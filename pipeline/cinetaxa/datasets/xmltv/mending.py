"""Turning a guide's bytes into well-formed XML, where grabbers paste in text from web pages as it is."""

import html
import logging
import re
import unicodedata
from html.entities import html5
from pathlib import Path

from cinetaxa.errors import InputError
from cinetaxa.text import counted, decode

log = logging.getLogger(__name__)

_DECLARED = re.compile(rb"""\s*<\?xml[^>]*encoding=["']([\w-]+)""")
# Grabbers declare these by habit, whichever of them they write.
_USUAL = re.compile(rb"(?i)utf-?(8|16)|iso-?8859-1|latin-?1|windows-1252|(us-)?ascii")
_DECLARATION = re.compile(r"^(\s*)<\?xml[^>]*>")
_CONTROL = "\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff"
_SUSPECT = re.compile(
    r"<!\[CDATA\[.*?(?:\]\]>|\Z)|<!--.*?(?:-->|\Z)"  # in which anything may stand
    r"|&(?!(?:amp|lt|gt|quot|apos);)(?:#[0-9]{1,7};|#[xX][0-9a-fA-F]{1,6};|[A-Za-z]\w{0,31};)?"
    r"|<(?![A-Za-z_/!?])|</?(?i:br|hr|p|li|img)(?: [^<>\n]*)?/?>",
    re.DOTALL,
)


def guide_text(content: bytes, path: Path) -> str:
    """A guide's text. Unlike a table, it may declare any encoding."""
    declared = _DECLARED.match(content)
    if not declared or _USUAL.fullmatch(declared[1]):
        return decode(content, path)
    try:
        return content.decode(declared[1].decode())
    except (LookupError, ValueError) as error:
        raise InputError.at(path, 1, f"{error}. Save the guide as UTF-8, and declare that.") from None


def mended(text: str, path: Path) -> str:
    """A guide with raw `&` and `<`, HTML's entities and breaks, and control characters made text.

    Every line keeps its number. Faults of structure stay, so that a guide that broke off is still refused.
    """
    own = set(re.findall(r"<!ENTITY\s+(\w+)", text))
    places: list[int] = []

    def mend(found: re.Match[str]) -> str:
        mark = found[0]
        if mark.startswith("<!") or mark[1:-1] in own:
            return mark
        if mark.startswith("&#"):
            return html.escape(re.sub(f"[{_CONTROL}\r\n]", " ", html.unescape(mark)))
        places.append(found.start())
        return " " if mark.endswith(">") else html.escape(html5.get(mark[1:], mark).replace("\n", " "))

    text = unicodedata.normalize("NFC", _DECLARATION.sub(r"\1", text))
    text, controls = re.subn(f"[{_CONTROL}]", " ", text)
    whole = _SUSPECT.sub(mend, text)
    if places:
        line = text.count("\n", 0, places[0]) + 1
        marks = counted(len(places), "mark")
        log.warning(
            f"{path}: read {marks} that XML forbids, such as a raw &, as text; the first on line {line}."
        )
    if controls:
        log.warning(f"{path}: left out {counted(controls, 'control character')}.")
    return whole
