"""Splitting a catalogue's title into its main title, alternative titles and year."""

import html
import re
from datetime import date
from functools import lru_cache
from typing import NamedTuple

LONGEST_TITLE = 1000
"""The number of characters of a title that are parsed and compared. The rest is ignored."""
YEAR = "(?:18[7-9]|19[0-9]|20[0-9])[0-9]"
"""A pattern for a year in which a film may have come out."""

_ARTICLES = "the a an la le les l' il i el los las lo gli der die das de den det het een ein eine en ett"
_ARTICLES += " un une una uno o os as um uma az to ta"
_TRAILING_ARTICLE = re.compile(
    rf"(.+?), ?({_ARTICLES.replace(' ', '|')})(?=$|: | - | ?\(|, or\b)", re.IGNORECASE | re.DOTALL
)
# Copies that were made to fit a CSV file have a space in place of each comma, or nothing.
_LOST_COMMA = re.compile(
    rf"(?<=[^\s,])(?:  (?=(?:{_ARTICLES.title().replace(' ', '|')})(?:$|[:)]| \())| (?=The(?:$|\)| \()))"
)
_BRACKETED_YEAR = re.compile(rf"[(\[] ?({YEAR})(?: ?[-–—/] ?(?:\d{{2,4}})?|/[IVX]+)? ?[)\]]+")
_BARE_YEAR = re.compile(rf"(.+?)(?:,| -| –)? ({YEAR})")
_MEDIUM = r"v|tv|vg|[ivx]{1,3}|video|film|movie|mini|tv[ -](movie|film|series)|re-?release"
_COUNTRY = (
    r"(?-i:U\.? ?S\.?(A\.?)?|U\.? ?K\.?|GB|AUS?|NZ|CA|DE|FR|ES|NL|BE|BR|MX|JP|KR|SE|DK|NO|PL|IN|ZA)"
    "|united (states|kingdom)|australia|new zealand|canada|ireland|germany|france|spain|italy|netherlands"
    "|belgium|sweden|denmark|norway|finland|poland|russia|turkey|india|china|hong kong|taiwan|japan"
    "|(south )?korea|thailand|philippines|indonesia|brazil|mexico|argentina|colombia|south africa"
    "|austria|switzerland|portugal|iceland|israel|chile|egypt|nigeria|singapore|malaysia|england|scotland"
    "|american|british|australian|canadian|french|german|spanish|italian|japanese|korean|chinese"
)
_EDITION = (
    r"(the )?(director['’]?s|final|extended|theatrical|special|ultimate|unrated|collector['’]?s"
    r"|\w+ anniversary) (cut|edition|version)|extended|unrated|uncut|remastered|restored|imax|[23]d|4k|hd|dvd"
    r"|om[de]?u|ov|vf|vost(fr)?|dubbed|subtitled|(english|hindi|tamil|telugu|malayalam|kannada)( version)?"
)
# What a bracket may say about a title without being another title.
_REMARK = re.compile(f"{_MEDIUM}|{_COUNTRY}|{_EDITION}", re.IGNORECASE)
_EDITION_SUBTITLE = re.compile(rf"(?i)(.+?)(?::| [-–—]) (?:{_EDITION})")
# A number after one of these belongs to the title, as in "Class of 1984".
_BEFORE_A_NUMBER = re.compile(
    r"(?i)\b(?:of|in|to|the|from|since|until|after|before|and|year|anno|no\.?|[0-9]+ ?[-–])$"
)
_ALSO_KNOWN_AS = re.compile(r"(?i)(?:^|,? )(?:a\.k\.a\.?:? ?|aka:? |also known as )")


class Title(NamedTuple):
    """A parsed film title. `main` and `alternatives` have their articles moved back to the front."""

    main: str
    alternatives: tuple[str, ...]
    year: int | None


@lru_cache(maxsize=1 << 17)  # a search with a slip goes through a catalogue twice
def parse_title(text: str) -> Title:
    """Split a title as MovieLens and people write it.

    >>> parse_title("City of Lost Children, The (Cité des enfants perdus, La) (1995)")
    Title(main='The City of Lost Children', alternatives=('La Cité des enfants perdus',), year=1995)
    """
    text = html.unescape(text[:LONGEST_TITLE])
    text = " ".join((_LOST_COMMA.sub(", ", text) if "  " in text or " The" in text else text).split())
    year = None
    if dates := [found for found in _BRACKETED_YEAR.finditer(text) if found.start()]:
        year = int(dates[-1][1])
        text = f"{text[: dates[-1].start()].rstrip()} {text[dates[-1].end() :].lstrip()}".rstrip()
    names: list[str] = []
    while start := _last_bracket(text):
        inside = text[start + 1 : -1].strip()
        if not _REMARK.fullmatch(inside):
            names[:0] = _ALSO_KNOWN_AS.split(inside)
        text = text[:start].rstrip()
    restored = [_restore_article(name) for name in [*_ALSO_KNOWN_AS.split(text), *names] if name] or [text]
    if edition := _EDITION_SUBTITLE.fullmatch(restored[0]):  # it may be a title: "Urban Legends: Final Cut"
        restored.append(edition[1])
    return Title(restored[0], tuple(dict.fromkeys(restored[1:])), year)


def _last_bracket(text: str) -> int:
    """Where the bracket that ends the text opens; 0 if there is none, or nothing comes before it."""
    if not text.endswith((")", "]")):
        return 0
    depth = 0
    for position in range(len(text) - 1, 0, -1):
        depth += (text[position] in ")]") - (text[position] in "([")
        if not depth:
            return position
    return 0


def _restore_article(name: str) -> str:
    if "," not in name or not (moved := _TRAILING_ARTICLE.match(name)):
        return name
    article = moved[2]
    space = "" if article.endswith("'") else " "
    return f"{article}{space}{moved[1]}{name[moved.end() :]}"


def trailing_year(text: str) -> Title | None:
    """Parse `Heat 1995` or `Heat, 1995` as a title and a year; None if the text ends otherwise.

    A number that lies in the future, as in `Blade Runner 2049`, or that ends a phrase, as in `Class of 1984`,
    is no year. Any other is only one possible reading: `Death Race 2000` has it too.
    """
    text = text[:LONGEST_TITLE].strip()
    found = _BARE_YEAR.fullmatch(text)
    if not found or int(found[2]) > date.today().year + 3 or _BEFORE_A_NUMBER.search(text[:-5]):
        return None
    return parse_title(found[1])._replace(year=int(found[2]))
