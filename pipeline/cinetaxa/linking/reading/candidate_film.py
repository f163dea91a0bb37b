"""A source's film as a candidate, and how its years, genres and other titles are parsed."""

import re
from dataclasses import dataclass, field
from functools import cached_property, lru_cache

from cinetaxa.datasets import YEAR
from cinetaxa.linking.reading.genres import genres_in
from cinetaxa.linking.reading.iri_rules import as_name
from cinetaxa.linking.reading.titles import NormalisedTitle, split_qualifier, title_parts

_YEAR = re.compile(rf"(?<!\d)({YEAR})(?![\ds])")
_YEAR_CATEGORY = re.compile(r"(\d{4})(s?) (?:[\w'()-]+ ){0,4}(?:films|anime|television specials|OVAs)")
_DEFINITION = re.compile(r" (?:is|was) (?:an?|the) |, an? (?=\d{4} )")
# What follows these words is about people, the plot or another work, whose years are not the film's.
_DESCRIPTION_END = re.compile(
    r"\b(?:film|movie|documentary|directed|written|starring|based|about|set"
    r"|(?:remake|sequel|prequel|follow-up|spin-off|adaptation|version|parody) (?:of|to))\b"
)
_DATED_TITLE = re.compile(rf"[(;,] ?{_YEAR.pattern}\)")
_RELEASE = re.compile(
    r"(?<!re-)\b(?:released|premiered|aired|(?:made|produced|came out) in|(?:film|movie) (?:from|of)(?= \d))"
    rf"\b(?:[^.]|(?<=\b[A-Z])\.){{0,60}}?{_YEAR.pattern}"
)
_OTHER_NAMES = re.compile(
    r"[();]|,? (?:or|and) (?=[A-Z])|,? ?\b(?:also |originally |sometimes |later )?"
    r"(?:known|released|titled|retitled|marketed|stylized|styled|called|re-released)\b.{0,40}?\bas\b"
    r"|,? ?\b(?:also|originally|alternatively) (?:titled|called)\b"
    r"|,? ?\b(?:a\.k\.a\.|aka|lit\.|transl\.|translit\.)"
    r"|,? ?\b(?:[A-Z][a-z]+(?: title)?|[Oo]riginal title|romanized|pinyin|title):"
)
_OPENING_LENGTH = 600


@dataclass(eq=False)
class CandidateFilm:
    """A film in the source that a catalogue film may be linked to. Its facts are added as they are fetched.

    Attributes:
        labels: Its own titles, with any qualifier.
        aliases: Other names, such as those of its redirects.
        ids: By scheme; a page may carry several.
        dates: The years of its release dates and of categories such as `1995 films`.
        decades: The first years of those that its categories name, as `1950s Western films` does.
    """

    iri: str
    labels: list[str] = field(default_factory=list)
    aliases: list[str] = field(default_factory=list)
    ids: dict[str, set[str]] = field(default_factory=dict)
    dates: set[int] = field(default_factory=set)
    decades: set[int] = field(default_factory=set)
    genres: set[str] = field(default_factory=set)
    abstract_year: int | None = None
    abstract_titles: list[NormalisedTitle] = field(default_factory=list)

    @cached_property
    def titles(self) -> list[NormalisedTitle]:
        """The labels without their qualifiers."""
        return [NormalisedTitle.of(split_qualifier(label)[0]) for label in self.labels]

    @cached_property
    def other_titles(self) -> list[NormalisedTitle]:
        """The aliases without their qualifiers."""
        return [NormalisedTitle.of(split_qualifier(alias)[0]) for alias in self.aliases]

    @cached_property
    def title_parts(self) -> list[tuple[str, NormalisedTitle]]:
        """The shorter forms of the titles."""
        return title_parts(self.titles)

    @cached_property
    def qualifier(self) -> str:
        """The part of its label in brackets, such as `1995 film`."""
        return split_qualifier(self.labels[0])[1] if self.labels else ""

    @property
    def has_same_year_namesake(self) -> bool:
        """Whether its label, as in `Heat (1995 American film)`, shows that a namesake came out that year."""
        return re.fullmatch(r"\d{4} (?!TV)[A-Z].* film", self.qualifier) is not None

    @cached_property
    def years(self) -> set[int]:
        """Every year in which the source says that the film came out."""
        years = self.dates.union(map(int, _YEAR.findall(self.qualifier)))
        return years | {self.abstract_year} if self.abstract_year else years

    def year_gap(self, year: int | None) -> int | None:
        """The distance from a year to the nearest of its own; None if either is unknown."""
        return min((abs(year - own) for own in self.years), default=None) if year else None

    def add_label(self, label: str) -> None:
        """Add one of its own titles."""
        if label not in self.labels:
            self.labels.append(label)
            self._forget("titles", "title_parts", "qualifier", "years")

    def add_alias(self, alias: str) -> None:
        """Add another name, unless it has it already."""
        if alias not in self.labels and alias not in self.aliases:
            self.aliases.append(alias)
            self._forget("other_titles")

    def _forget(self, *cached: str) -> None:
        """Drop these cached properties, which a new fact has outdated."""
        for name in cached:
            vars(self).pop(name, None)

    def read_date(self, text: str) -> None:
        """Add the year of a date in any notation."""
        self.dates.update(map(int, _YEAR.findall(text)[:1]))
        self._forget("years")

    def read_genre(self, text: str) -> None:
        """Add the genres, and any year or decade, in a genre's name or a category's IRI."""
        year, is_decade, genres = _category(text)
        self.genres |= genres
        if year:
            (self.decades if is_decade else self.dates).add(year)
            self._forget("years")

    def read_description(self, text: str) -> None:
        """Add the year and genres in a one-line description: `1995 crime film by Michael Mann`."""
        kind = _DESCRIPTION_END.split(text[:_OPENING_LENGTH].partition(" by ")[0], 1)[0]
        self.genres |= genres_in(kind)
        if year := _YEAR.search(kind) or _DATED_TITLE.search(text):
            self.abstract_year = int(year[1])
            self._forget("years")

    def read_abstract(self, text: str) -> None:
        """Add the facts in an abstract's opening: `Title (other titles) is a 1995 crime film`."""
        opening = text[:_OPENING_LENGTH]
        if not (verb := _DEFINITION.search(opening)):
            return
        subject, rest = opening[: verb.start()], opening[verb.end() :]
        kind = _DESCRIPTION_END.split(rest, 1)[0][:120]
        self.genres |= genres_in(kind)
        if year := _YEAR.search(kind) or _DATED_TITLE.search(subject) or _RELEASE.search(rest):
            self.abstract_year = int(year[1])
            self._forget("years")
        titles = (name.strip(" ,\"“”'") for name in _OTHER_NAMES.split(subject))
        self.abstract_titles = [NormalisedTitle.of(name) for name in titles if len(name) > 2]


@lru_cache(maxsize=1 << 16)
def _category(text: str) -> tuple[int | None, bool, frozenset[str]]:
    """The year in a category's name, whether it stands for a decade, and the genres that it names."""
    name = as_name(text).removeprefix("Category:")
    dated = _YEAR_CATEGORY.fullmatch(name)
    # "Films set in…" and "Films about…" name subjects, not genres.
    genres = genres_in("" if name.startswith("Film") else name)
    return (int(dated[1]), bool(dated[2]), genres) if dated else (None, False, genres)
