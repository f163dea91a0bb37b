"""Simulated users, whose tastes follow the sample's categories and drift in time."""

from collections.abc import Iterator, Mapping, Sequence
from random import Random

from cinetaxa.datasets.sample.facts import Facts, Film

Row = tuple[int, int, float | str, int]

_USERS = 300
_SEED = 1982
_START, _DAY = 1_420_070_400, 86_400
# User 1, whom the demo and the docs follow, has moved from crime to science fiction.
_FIRST_USER = ("Crime films", "Science fiction films", "Cyberpunk films")


class _Audience:
    """Draws only through `Random.random`, the one sequence that Python keeps the same across versions."""

    def __init__(self, facts: Facts) -> None:
        self.facts = facts
        self.draw = Random(_SEED).random
        self.above = {film.item: facts.above(film) for film in facts.films}
        self.members: Mapping[str, Sequence[Film]] = {
            name: [film for film in facts.films if name in self.above[film.item]]
            for name, category in facts.categories.items()
            if category.tags
        }
        self.tastes = [name for name, films in self.members.items() if 9 <= len(films) <= 60]

    def one_of(self, size: int) -> int:
        return int(self.draw() * size)

    def tastes_of(self, user: int) -> tuple[str, str, str]:
        """An early taste, a late one, and a theme within the late one that is the favourite."""
        if user == 1:
            return _FIRST_USER
        early, late = (self.tastes[self.one_of(len(self.tastes))] for _ in range(2))
        themes = self.members[late][self.one_of(len(self.members[late]))].themes
        return early, late, themes[0]

    def unseen(self, films: Sequence[Film], seen: set[int]) -> Film | None:
        pool = [film for film in films if film.item not in seen for _ in range(2 if film.famous else 1)]
        return pool[self.one_of(len(pool))] if pool else None

    def history(self, user: int) -> Iterator[tuple[Film, float, int]]:
        """Each film that a user rates, with the rating and the time."""
        early, late, favourite = tastes = self.tastes_of(user)
        length = 24 if user == 1 else 15 + int(45 * self.draw() * self.draw())
        time = _START + self.one_of(1500 * _DAY)
        seen: set[int] = set()
        for step in range(length):
            drifted = step / length + 0.3 * self.draw() > 0.5
            taste = (favourite if self.draw() < 0.3 else late) if drifted else early
            curious = self.draw() < 0.2
            film = self.unseen(self.facts.films if curious else self.members[taste], seen)
            if film is None:
                continue
            seen.add(film.item)
            fit = [name in self.above[film.item] for name in tastes]
            mood = 2.0 + 1.9 * any(fit) + 0.6 * fit[2] + 0.3 * film.famous + 1.2 * (self.draw() - self.draw())
            time += 600 + self.one_of(30 * _DAY)
            yield film, min(5.0, max(0.5, round(2 * mood) / 2)), time

    def tags(self, film: Film) -> list[str]:
        """A few words for a film, mostly from its own themes and sometimes from those above."""
        words = [
            tag
            for name in (*film.themes, *film.themes, *self.above[film.item])
            for tag in self.facts.categories[name].tags
        ]
        return list(dict.fromkeys(words[self.one_of(len(words))] for _ in range(2 + self.one_of(3))))


def simulate(facts: Facts) -> tuple[list[Row], list[Row]]:
    """Ratings and taggings, as rows of user, film, rating or tag, and time. Every third user tags."""
    audience = _Audience(facts)
    ratings: list[Row] = []
    taggings: list[Row] = []
    for user in range(1, _USERS + 1):
        for film, rating, time in audience.history(user):
            ratings.append((user, film.item, rating, time))
            if user % 3 == 1 and rating >= 3.5 and audience.draw() < 0.6:
                taggings += [(user, film.item, tag, time + 60) for tag in audience.tags(film)]
    return sorted(ratings), sorted(taggings)
