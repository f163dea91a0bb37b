"""Film titles as catalogues write them: their parts, a key to compare them by, and a forgiving look-up."""

import html
import re
import unicodedata
from typing import TYPE_CHECKING, NamedTuple

from cinetaxa.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

LONGEST_TITLE = 1000
"""Characters. Longer text is no title, and only its start is compared."""

_ARTICLES = "the a an la le les l' il i el los las lo gli der die das de den det het een ein eine en ett"
_ARTICLES += " un une una uno o os as um uma az to ta"
_MOVED = re.compile(
    rf"(.+?), ?({_ARTICLES.replace(' ', '|')})(?=$|: | - | ?\(|, or\b)", re.IGNORECASE | re.DOTALL
)
# Copies that were made to fit a CSV file have a space in place of each comma, or nothing.
_LOST_COMMA = re.compile(
    rf"(?<=[^\s,])(?:  (?=(?:{_ARTICLES.title().replace(' ', '|')})(?:$|[:)]| \())| (?=The(?:$|\)| \()))"
)
_YEAR = r"(18[7-9]\d|19\d\d|20\d\d)"
_DATED = re.compile(rf"[(\[] ?{_YEAR}(?: ?[-–—/] ?(?:\d{{2,4}})?|/[IVX]+)? ?[)\]]+")
_BARE_YEAR = re.compile(rf"(.+?)(?:,| -| –)? {_YEAR}")
_MEDIUM = re.compile(r"(?i)v|tv|vg|[ivx]{1,3}|video|film|movie|mini|tv[ -](movie|film|series)|re-?release")
_ALSO_KNOWN = re.compile(r"(?i)(?:^|,? )(?:a\.k\.a\.?:? ?|aka:? |also known as )")

_LETTERS = str.maketrans(
    {"ø": "o", "æ": "ae", "œ": "oe", "ł": "l", "đ": "d", "ð": "d", "þ": "th", "ı": "i"}
    | {"&": " and ", "+": " and "}
    | dict.fromkeys("'’‘`ʻʼ")
)
_ACCENTS = re.compile("[\u0300-\u036f]")
_RAISED = re.compile("([²³¹¼-¾⅐-⅞])")
_WORD = re.compile(r"[^\W_]+")
_ASCII_WORDS = bytes(code if chr(code).isalnum() else 32 for code in range(256))
_ELIDED = ("l'", "l’")
# Only words that are nothing but articles: "Die Hard" and "I, Robot" keep their first word.
_LEADING = frozenset(["the", "a", "an", "la", "le", "les", "il", "el", "los", "las", "der", "das"])
_COUNTERS = frozenset(["part", "pt", "vol", "volume", "episode", "chapter", "no", "number"])
_NUMERALS = (
    "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen"
    " seventeen eighteen nineteen twenty",
    "1 ii iii iv v vi vii viii ix x xi xii xiii xiv xv xvi xvii xviii xix xx",
)
_ORDINALS = "first:1st second:2nd third:3rd fourth:4th fifth:5th sixth:6th seventh:7th thirteenth:13th"
_ROUND = "thirty:30 forty:40 fifty:50 sixty:60 seventy:70 eighty:80 ninety:90"
_SHORT = "doctor:dr mister:mr saint:st versus:vs brothers:bros n:and et:and und:and"
_SPELLINGS = {word: str(n) for row in _NUMERALS for n, word in enumerate(row.split(), 1)} | {
    pair.partition(":")[0]: pair.partition(":")[2] for pair in f"{_ORDINALS} {_ROUND} {_SHORT}".split()
}
_GLUED = re.compile(r"[0-9](?<=[A-Za-z].)")
_LARGE = frozenset(["hundred", "thousand", *map(str, range(20, 100, 10))])
_COMPOUND = re.compile(r"\b(?:(?:\d\d? )?(?:hundred|thousand)(?: and \d\d?)?|[2-9]0 \d)\b")


class Title(NamedTuple):
    """`main` and `alternatives` have their articles back in front."""

    main: str
    alternatives: tuple[str, ...]
    year: int | None


def parse_title(text: str) -> Title:
    """Split a title as MovieLens and people write it.

    >>> parse_title("City of Lost Children, The (Cité des enfants perdus, La) (1995)")
    Title(main='The City of Lost Children', alternatives=('La Cité des enfants perdus',), year=1995)
    """
    text = html.unescape(text[:LONGEST_TITLE])
    text = " ".join((_LOST_COMMA.sub(", ", text) if "  " in text or " The" in text else text).split())
    year = None
    if dates := [date for date in _DATED.finditer(text) if date.start()]:
        year = int(dates[-1][1])
        text = f"{text[: dates[-1].start()].rstrip()} {text[dates[-1].end() :].lstrip()}".rstrip()
    names: list[str] = []
    while start := _last_bracket(text):
        inside = text[start + 1 : -1].strip()
        if not _MEDIUM.fullmatch(inside):
            names[:0] = _ALSO_KNOWN.split(inside)
        text = text[:start].rstrip()
    restored = [_restore_article(name) for name in [*_ALSO_KNOWN.split(text), *names] if name] or [text]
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
    if "," not in name or not (moved := _MOVED.match(name)):
        return name
    article = moved[2]
    return f"{article}{'' if article.endswith(chr(39)) else ' '}{moved[1]}{name[moved.end() :]}"


def trailing_year(text: str) -> Title | None:
    """The reading of `Heat 1995` or `Heat, 1995` as a title and a year. `Death Race 2000` has one too."""
    found = _BARE_YEAR.fullmatch(text[:LONGEST_TITLE].strip())
    return parse_title(found[1])._replace(year=int(found[2])) if found else None


def title_words(text: str) -> list[str]:
    """The words in lower case, without accents and punctuation."""
    text = text[:LONGEST_TITLE]
    if "&" in text:
        text = html.unescape(text)
    if text.isascii():  # nearly all titles, and several times as fast
        plain = text.lower().replace("&", " and ").replace("+", " and ")
        return plain.encode().translate(_ASCII_WORDS, b"'`").decode().split()
    plain = unicodedata.normalize("NFKD", _RAISED.sub(r" \1", text).replace("´", "'")).casefold()
    return _WORD.findall(_ACCENTS.sub("", plain).translate(_LETTERS))


def title_key(text: str) -> str:
    """What spellings of one title have in common: no case, accents, punctuation or leading article.

    >>> title_key("The Godfather: Part II"), title_key("Godfather 2")
    ('godfather 2', 'godfather 2')
    """
    words = title_words(text[2:] if text[:2].lower() in _ELIDED else text)
    if len(words) > 1 and words[0] in _LEADING:
        del words[0]
    if _GLUED.search(text):
        words = _GLUED.sub(r" \g<0>", " ".join(words)).split()
    words = [_SPELLINGS.get(word, word) for word in words]
    if not _LARGE.isdisjoint(words):
        words = _COMPOUND.sub(_compound, " ".join(words)).split()
    if not _COUNTERS.isdisjoint(words):
        for position in range(len(words) - 2, 0, -1):
            if words[position] in _COUNTERS and (words[position + 1].isdigit() or words[position + 1] == "i"):
                words[position : position + 2] = [words[position + 1].replace("i", "1")]
    return " ".join(words) or text[:LONGEST_TITLE].strip()


def _compound(number: re.Match[str]) -> str:
    """The value of a number in words, such as `1 hundred and 1`."""
    total = 0
    for word in number[0].split():
        if word in ("hundred", "thousand"):
            total = (total or 1) * (100 if word == "hundred" else 1000)
        elif word != "and":
            total += int(word)
    return str(total)


def find_item(items: "pd.DataFrame", text: str) -> str:
    """The id of the film that `text` names: by title, with or without its year, or by id.

    Case, accents, articles, other titles and small slips are forgiven. If several films fit, or none does,
    the InputError lists the closest.
    """
    from cinetaxa.datasets.title_search import search

    fits, close = search(items, text)
    if len(fits) == 1:
        return str(items["item"].iloc[fits[0]])
    shown = items.iloc[(fits or close)[:8]]
    listing = "; ".join(f"{row.title!r} (id {row.item})" for row in shown.itertuples())
    if fits:
        raise InputError(f"{text!r} fits {len(fits)} films: {listing}. Add the year, or give the id.")
    raise InputError(f"No film is called {text!r}." + (f" The closest: {listing}." if close else ""))
