"""What a source is asked for: the likely names of films, and patterns for the titles that resemble them."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from functools import cache
from itertools import accumulate, groupby
from urllib.parse import quote

from cinetaxa.linking.reading.catalogue import CatalogueFilm
from cinetaxa.linking.reading.iri_rules import percent_codes
from cinetaxa.rdf import literal_term
from cinetaxa.sparql import LiteralTerm
from cinetaxa.taxonomy import LinkSettings
from cinetaxa.text import fold_accents

_FIELD = re.compile(r"\{(\w+)\}")
_SMALL_WORD = re.compile(r"(?<=\w )(?:A|An|And|As|At|By|For|From|In|Into|Of|On|Or|The|To|With)(?= \w)")
_ACCENT = re.compile("[\u0300-\u036f]")
_WORD_START = re.compile(r"(?<= )[^\W\dA-Z]")
_LONGEST_NAME = 255
"""Wikipedia's limit for a page's name."""
_RESPELLINGS = (
    (" and ", " & "),
    (" & ", " and "),
    (": Part", ", Part"),
    (" 1/2", "½"),
    (" 2", " II"),
    (" 3", " III"),
)
_DIGIT_NAMES = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")
_DIGITS = {ord(str(digit)): f" {name} " for digit, name in enumerate(_DIGIT_NAMES)}
_ARTICLES = ("the", "a", "an", "la", "le", "les", "il", "el", "der", "das")
_PUNCTUATION = "[ -/:-@]*"
_OFTEN_ACCENTED = re.compile("[aeiouycn]")
_OR_ACCENTED = r"(\g<0>|[^ -~]+)"
_YEARS_AROUND = 2
_ALL_YEARS = range(1888, 2051)
MAX_SIZE = 13_000
"""The largest `_size` of one search. Virtuoso refuses much more, and Oxigraph then matches nothing."""
SELECTIVE_SIZE = 3000
"""The size up to which years share a search where each can be asked cheaply. More brings unwanted titles."""

_End = tuple[bool, str]
"""One end of a title: whether it is the start, and a pattern for it."""


def lookup_terms(
    templates: Iterable[str], rows: Collection[dict[str, str]], settings: LinkSettings
) -> set[str]:
    """The IRIs and literals that a query's `# values:` lines make of each row that has their fields."""
    escapes = percent_codes(settings.escaped or "")

    @cache
    def in_iri(text: str) -> str:
        name = (text[0].upper() + text[1:]).replace(" ", "_")
        # Without a rule in the recipe, it is the one of Wikipedia's addresses.
        return name.translate(escapes) if escapes else quote(name, safe=";@$!*(),/:")

    @cache
    def in_literal(text: str) -> str:
        return literal_term(text)[1:-1]

    terms: set[str] = set()
    for template in templates:
        is_iri, fields = template.startswith("<"), _FIELD.findall(template)
        spell, form = (in_iri, template[1:-1]) if is_iri else (in_literal, template)
        form, needed = _FIELD.sub("{}", form), set(fields)
        texts = (form.format(*[spell(row[name]) for name in fields]) for row in rows if needed <= row.keys())
        terms.update(texts if is_iri else map(LiteralTerm, texts))
    return terms


def likely_names(films: Iterable[CatalogueFilm]) -> list[dict[str, str]]:
    """The likely spellings of each film's titles, each with its year."""
    return [
        {"title": text} | ({"year": str(film.likely_year)} if film.likely_year else {})
        for film in films
        for title in (*film.titles, *(part for kind, part in film.title_parts if kind != "tail"))
        if len(title.text) <= _LONGEST_NAME and title.text.isprintable() and "\\" not in title.text
        for text in _spellings(title.text)
        if text
    ]


def _spellings(title: str) -> set[str]:
    """A title as written, and as Wikipedia may write it: in title case, without accents, and so on."""
    usual = _SMALL_WORD.sub(
        lambda word: word[0].lower(), _WORD_START.sub(lambda first: first[0].upper(), title)
    )
    plain = usual if usual.isascii() else _ACCENT.sub("", unicodedata.normalize("NFD", usual))
    return {title, usual, plain, *(usual.replace(old, new) for old, new in _RESPELLINGS)}


def _title_ends(text: str) -> set[_End]:
    """Patterns for a title's two ends, each with whether it is the start.

    A slip, a subtitle or a credit leaves one of the two as it is. They are in ASCII, on which engines agree.
    """
    words = re.findall("[a-z0-9]+", fold_accents(re.sub("^[Ll]['’]", "", text[:_LONGEST_NAME])).lower())
    if len(words) > 1 and words[0] in _ARTICLES:
        del words[0]
    letters = [
        letter + _PUNCTUATION * (at == len(word)) for word in words for at, letter in enumerate(word, 1)
    ]
    length = max(4, min(6, len(letters) // 2))
    ends = {(True, "".join(letters[:length])), (False, "".join(letters[-length:]))}
    if len(letters) < length:
        ends = {(False, f" {''.join(letters)}")}
    if not text.isascii():
        ends = {(is_start, _OFTEN_ACCENTED.sub(_OR_ACCENTED, end)) for is_start, end in ends}
    if len(letters) < 2 * length:  # the ends overlap, so one accent could change both
        ends.add((True, _OFTEN_ACCENTED.sub(_OR_ACCENTED, "".join(letters)) + "( |$)"))
    return {(is_start, end.removesuffix(_PUNCTUATION)) for is_start, end in ends} if letters else set()


def _any_of(patterns: Iterable[str]) -> str:
    """An alternation of sorted patterns. Grouped by first letter, it is several times as fast."""
    groups = groupby(patterns, key=lambda pattern: pattern[0].strip("("))
    options = [f"{first}({'|'.join(each[len(first) :] for each in group)})" for first, group in groups]
    return f"({'|'.join(options) or '$a'})"  # "$a" matches nothing


def _pattern(ends: Collection[_End]) -> str:
    """The regular expression for lower-case labels with one of these ends, but for articles and brackets."""
    starts, stops = (_any_of(end for is_start, end in ends if is_start is side) for side in (True, False))
    return f"^(({'|'.join(_ARTICLES)}) |l')?{_PUNCTUATION}{starts}|{stops}{_PUNCTUATION}( [(]|$)"


def _size(ends: Iterable[_End]) -> int:
    """About the size of these patterns once compiled, where a class of non-ASCII characters is large."""
    return sum(len(end) + 10 * end.count("[^") for _, end in ends)


def _film_ends(film: CatalogueFilm) -> set[_End]:
    titles = [*film.titles, *(part for _, part in film.title_parts)]
    texts = {title.text for title in titles}
    # A number may be written in digits or in words.
    texts.update(title.key for title in titles if title.numbers)
    texts.update(title.text.translate(_DIGITS) for title in film.titles if title.text.isdigit())
    return set().union(*map(_title_ends, texts))


def searches(films: Iterable[CatalogueFilm], shared_size: int) -> Iterator[tuple[list[int], str]]:
    """The searches for titles like these films': each is some years and a regular expression.

    Each year is searched for the films of about that time. Years share a search of up to `shared_size`.
    """
    wanted: dict[int, set[_End]] = defaultdict(set)
    for film in films:
        ends = _film_ends(film)
        around = range(film.year - _YEARS_AROUND, film.year + _YEARS_AROUND + 1) if film.year else _ALL_YEARS
        for year in around:
            wanted[year] |= ends
    sizes = {year: _size(ends) for year, ends in wanted.items()}
    if crowded := sorted(year for year in wanted if sizes[year] > 2 * MAX_SIZE):
        yield crowded, "^"  # so much is sought in these years that all their titles are the cheaper answer
    groups: list[tuple[list[int], set[_End]]] = []
    for year in sorted(wanted.keys() - crowded):
        if not groups or _size(groups[-1][1] | wanted[year]) > max(shared_size, 1.5 * sizes[year]):
            groups.append(([], set()))
        groups[-1][0].append(year)
        groups[-1][1].update(wanted[year])
    most = min(MAX_SIZE, 2 * shared_size)
    for years, ends in groups:
        ordered = sorted(ends)
        totals = accumulate(_size([end]) for end in ordered)
        for _, part in groupby(zip(ordered, totals, strict=True), key=lambda pair: pair[1] // most):
            yield years, _pattern([end for end, _ in part])
