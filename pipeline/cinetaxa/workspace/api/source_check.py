"""A quick check that a source answers a recipe's queries as the pipeline needs."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal, NamedTuple

import pandas as pd

from cinetaxa import linking, sparql, taxonomy
from cinetaxa.errors import CheckError, InputError, SourceError
from cinetaxa.workspace.pipeline.sources import RecipeSource

TIME_LIMIT = 110
"""Seconds for all addresses together."""

# Between them, these need a name with an accent, a qualifier, an id, and a search for a misspelt title.
_FILMS = {
    "Toy Story (1995)": "tt0114709",
    "Alien (1979)": "",
    "Blade Runner (1982)": "",
    "Godfather, The (1972)": "",
    "Amélie (2001)": "",
    "Terminator 2: Judgement Dayy (1991)": "",
}
_SHORT_PAGE = 10


class CheckStep(NamedTuple):
    """One step of the check. It has `failed` on a wrong answer, and is `unanswered` without one."""

    address: str
    step: str
    outcome: Literal["ok", "failed", "unanswered"]
    seconds: float
    detail: str


def check_source(
    recipe: str | Path | None = None, sources: Sequence[str | Path] = (), *, offline: bool = False
) -> list[CheckStep]:
    """Put a few of each kind of query to a source, or to each of the recipe's endpoints, within two minutes.

    Nothing is read from a cache or kept, so `offline` leaves every endpoint unanswered.
    """
    loaded = taxonomy.load_recipe(recipe or taxonomy.default_recipe())
    targets = [list(map(str, sources))] if sources else [[url] for url in loaded.endpoints] or [[]]
    findings, end = [], time.time() + TIME_LIMIT
    for done, locations in enumerate(targets):
        deadline = time.time() + (end - time.time()) / (len(targets) - done)
        with TemporaryDirectory() as cache:
            source = RecipeSource(loaded, locations, sparql.Access(Path(cache), offline, deadline=deadline))
            source.check()
            with source.open() as opened:
                findings += _Steps(source, opened).run()
    return findings


@dataclass
class _Steps:
    """The steps on one source. Each returns what it found, or raises."""

    source: RecipeSource
    opened: sparql.Source

    def run(self) -> list[CheckStep]:
        steps: list[Callable[[], str]] = [self.hierarchy]
        if self.source.recipe.link_queries:
            steps += [self.links, self.attributes, self.facts]
        findings = []
        for step in (*steps, self.licence):
            started = time.monotonic()
            outcome: Literal["ok", "failed", "unanswered"] = "ok"
            try:
                detail = step()
            except (CheckError, InputError, SourceError) as error:
                outcome, detail = "unanswered" if isinstance(error, SourceError) else "failed", str(error)
            seconds = round(time.monotonic() - started, 1)
            findings.append(
                CheckStep(", ".join(self.opened.locations), step.__name__, outcome, seconds, detail)
            )
            if outcome == "unanswered" or (outcome == "failed" and step == self.links):
                break
        return findings

    def hierarchy(self) -> str:
        recipe = self.source.recipe
        queries = recipe.read_queries()
        role, asked = ("children", recipe.roots) if recipe.roots else ("seeds", None)
        if not (rows := self.opened.select(queries[role], asked)):
            raise CheckError(f"The {role} query gives no rows. Check the address and its default graph.")
        # The same rows in a few short pages show that the server sorts and filters as paging needs.
        access = self.source.access
        access = replace(access, cache=access.cache / "paged", page_rows=max(_SHORT_PAGE, len(rows) // 3))
        if not self.source.files:
            with replace(self.source, access=access).open() as paged:
                if paged.select(queries[role], asked) != rows:
                    raise CheckError(f"The {role} query gives other rows in short pages.")
        return f"{len(rows):,} rows at the top"

    def links(self) -> str:
        items = pd.DataFrame({"item": list(_FILMS), "title": list(_FILMS), "imdb": list(_FILMS.values())})
        found = linking.link(items, self.source.recipe, self.opened)
        self._links, missing = found.links, "; ".join(found.unlinked["title"])
        detail = f"{len(found.links)} of {len(items)} well-known films" + (missing and f", but not {missing}")
        if 2 * len(found.links) < len(items):
            raise CheckError(f"Only {detail}.")
        return detail

    def attributes(self) -> str:
        query = self.source.recipe.read_queries().get("attributes")
        if not query or not (rows := self.opened.select(query, self._links["iri"])):
            raise CheckError("The linked films have no attributes.")
        return f"{len(rows):,} on the linked films"

    def facts(self) -> str:
        recipe = self.source.recipe
        people, abstracts, facts = linking.read_film_facts(recipe, self.opened, self._links)
        found = {*people["role"], *abstracts["kind"], *facts["relation"]}
        missing = [kind for kind in ("abstract", *recipe.people, *recipe.facts) if kind not in found]
        return f"has {', '.join(sorted(found)) or 'none'}; lacks {', '.join(missing) or 'none'}"

    def licence(self) -> str:
        return self.source.recipe.licence_of(self.opened) or "not stated"
