"""Simulated users, whose tastes follow the sample's categories and drift in time."""

from collections.abc import Iterator, Mapping, Sequence
from random import Random

from cinetaxa.datasets.sample.facts import SampleFacts, SampleFilm

EventRow = tuple[int, int, float | str, int]

_USERS = 300
_SEED = 1982
_START, _DAY = 1_420_070_400, 86_400
# User 1, whom the demo and the docs follow, has moved from crime to science fiction.
_FIRST_USER = ("Crime films", "Science fiction films", "Cyberpunk films")


class _Audience:
    """Simulates users' tastes, ratings and tags.

    It draws only through `Random.random`, the one sequence that Python keeps the same across versions.
    """

    def __init__(self, facts: SampleFacts) -> None:
        self.facts = facts
        self.draw = Random(_SEED).random
        self.categories_of = {film.item: facts.categories_of(film) for film in facts.films}
        self.members: Mapping[str, Sequence[SampleFilm]] = {
            name: [film for film in facts.films if name in self.categories_of[film.item]]
            for name, category in facts.categories.items()
            if category.tags
        }
        self.tastes = [name for name, films in self.members.items() if 9 <= len(films) <= 60]

    def random_index(self, size: int) -> int:
        return int(self.draw() * size)

    def tastes_of(self, user: int) -> tuple[str, str, str]:
        """An early taste, a late one, and a theme within the late one that is the favourite."""
        if user == 1:
            return _FIRST_USER
        early, late = (self.tastes[self.random_index(len(self.tastes))] for _ in range(2))
        themes = self.members[late][self.random_index(len(self.members[late]))].themes
        return early, late, themes[0]

    def pick_unseen(self, films: Sequence[SampleFilm], seen: set[int]) -> SampleFilm | None:
        pool = [film for film in films if film.item not in seen for _ in range(2 if film.famous else 1)]
        return pool[self.random_index(len(pool))] if pool else None

    def history(self, user: int) -> Iterator[tuple[SampleFilm, float, int]]:
        """Each film that a user rates, with the rating and the time."""
        early, late, favourite = tastes = self.tastes_of(user)
        length = 24 if user == 1 else 15 + int(45 * self.draw() * self.draw())
        time = _START + self.random_index(1500 * _DAY)
        seen: set[int] = set()
        for step in range(length):
            drifted = step / length + 0.3 * self.draw() > 0.5
            taste = (favourite if self.draw() < 0.3 else late) if drifted else early
            curious = self.draw() < 0.2
            film = self.pick_unseen(self.facts.films if curious else self.members[taste], seen)
            if film is None:
                continue
            seen.add(film.item)
            fit = [name in self.categories_of[film.item] for name in tastes]
            score = (
                2.0 + 1.9 * any(fit) + 0.6 * fit[2] + 0.3 * film.famous + 1.2 * (self.draw() - self.draw())
            )
            time += 600 + self.random_index(30 * _DAY)
            yield film, min(5.0, max(0.5, round(2 * score) / 2)), time

    def tags(self, film: SampleFilm) -> list[str]:
        """A few words for a film, mostly from its own themes and sometimes from those above."""
        words = [
            tag
            for name in (*film.themes, *film.themes, *self.categories_of[film.item])
            for tag in self.facts.categories[name].tags
        ]
        return list(
            dict.fromkeys(words[self.random_index(len(words))] for _ in range(2 + self.random_index(3)))
        )


def simulate(facts: SampleFacts) -> tuple[list[EventRow], list[EventRow]]:
    """Ratings and taggings, as rows of user, film, rating or tag, and time. Every third user tags."""
    audience = _Audience(facts)
    ratings: list[EventRow] = []
    taggings: list[EventRow] = []
    for user in range(1, _USERS + 1):
        for film, rating, time in audience.history(user):
            ratings.append((user, film.item, rating, time))
            if user % 3 == 1 and rating >= 3.5 and audience.draw() < 0.6:
                taggings += [(user, film.item, tag, time + 60) for tag in audience.tags(film)]
    return sorted(ratings), sorted(taggings)
