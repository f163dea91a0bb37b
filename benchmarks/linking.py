"""The linker's accuracy, calibration and audit on the real data: `python -m benchmarks.linking [DATA]`.

Ids are hidden from the linker throughout. Exits with 1 if a target is missed.
"""

import argparse
import gzip
import hashlib
import random
import re
import tempfile
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from cinetaxa.datasets import load_dataset
from cinetaxa.linking import IriRules, Linking, audit, link
from cinetaxa.linking.reading.queries import LinkQueries
from cinetaxa.rdf import name_of
from cinetaxa.sparql import Access, Query, Source, open_source
from cinetaxa.taxonomy import load_recipe

Reference = dict[str, set[str]]
NAMESAKES = {"Roman Holiday (1953)", "Hud (1963)", "Meet the Parents (2000)"}
BINS = [0.02, 0.1, 0.5, 0.75, 0.9, 0.98, 0.995, 1]


class Without:
    """A source from which some pages are gone, with the redirects that led to them."""

    def __init__(self, source: Source, pages: Iterable[str] = ()) -> None:
        self.source, self.pages, self.locations = source, set(pages), source.locations

    def select(self, query: Query, iris: Iterable[str] | None = None) -> list:
        return [row for row in self.source.select(query, iris) if self.pages.isdisjoint(row)]


def in_development(item: str) -> bool:
    """The half of the films whose errors were read while the rules were written."""
    return hashlib.sha256(item.encode()).digest()[0] % 2 == 0


def scores(linking: Linking, reference: Reference) -> tuple[float, float]:
    """Recall and precision over the films that the reference has."""
    found = dict(zip(linking.links["item"], linking.links["iri"], strict=True))
    right = sum(found.get(item) in pages for item, pages in reference.items())
    return right / len(reference), right / len(found.keys() & reference.keys())


def ml_1m_reference(data: Path) -> Reference:
    lines = (data / "links" / "ml-1m-dbpedia.reference.tsv").read_text("utf-8").splitlines()
    rules, rows = IriRules(), (line.split("\t") for line in lines)
    return {row[0]: {rules.canonical(row[2])} for row in rows}


def objects(file: Path, predicate: str) -> dict[str, str]:
    """Each subject's object under the predicate that ends so, read from an N-Triples file as text."""
    text = gzip.decompress(file.read_bytes()).decode()
    return dict(re.findall(rf'^<(\S+)> <\S+{predicate}> [<"]([^>"]+)', text, re.MULTILINE))


def wikidata_reference(data: Path) -> Reference:
    """ML-1M's items in Wikidata, if they have a title there: by the IMDb ids of the reference's pages."""
    folder, numbers = data / "wikidata-2019", objects(data / "dbpedia" / "imdb-ids.nt.gz", "imdbId")
    titled, items = objects(folder / "titles-derived.nt.gz", "#label"), defaultdict(set)
    for item, imdb in objects(folder / "films.nt.gz", "P345").items():
        if item in titled:
            items[imdb.removeprefix("tt")].add(item)
    pages = {film: numbers.get(page) for film, (page,) in ml_1m_reference(data).items()}
    return {film: items[number] for film, number in pages.items() if number in items}


class SecondPages:
    """Tells from the source, not from the linker's rules, whether two pages are about one film."""

    def __init__(self, queries: LinkQueries, pages: set[str]) -> None:
        self.imdb = {row["film"]: row["imdb"] for row in queries.rows("pages", pages) if "imdb" in row}
        self.openings = {row["film"]: row["text"][:200] for row in queries.rows("abstracts", pages)}
        self.years = defaultdict(set)
        for iri, category in queries.pairs("genres", pages):
            self.years[iri].update(re.findall(r":(\d{4})_films$", category))

    def __call__(self, first: str, second: str) -> bool:
        for facts in self.imdb, self.openings:
            if first in facts and second in facts:
                return facts[first] == facts[second]
        (one, tag), (other, other_tag) = self._spelling(first), self._spelling(second)
        both_dated = self.years[first] and self.years[second]
        same_time = not both_dated or bool(self.years[first] & self.years[second])
        return one == other and same_time and (tag == other_tag or "" in (tag, other_tag))

    @staticmethod
    def _spelling(iri: str) -> tuple[str, str]:
        name, _, tag = iri.partition("/resource/")[2].lower().partition("_(")
        name = unicodedata.normalize("NFKD", re.sub(r"%(25)?\w\w", "", name.replace("&", "and")))
        return re.sub("[^a-z0-9]", "", name), tag.removesuffix("film)")


def verdicts(linking: Linking, reference: Reference) -> pd.DataFrame:
    """Each referenced film's best candidate, linked or not, with its confidence."""
    unlinked = linking.unlinked.rename(columns={"candidate": "iri"})
    rows = pd.concat([linking.links, unlinked[unlinked["iri"] != ""]])
    return rows[rows["item"].isin(reference)][["item", "iri", "confidence"]]


class Benchmark:
    def __init__(self, data: Path, dbpedia: Source, freebase: Source) -> None:
        self.data, self.dbpedia, self.freebase = data, dbpedia, freebase
        self.recipe = load_recipe("dbpedia")
        self.queries = LinkQueries(self.recipe, dbpedia)
        self.missed = False
        self.reference = ml_1m_reference(data)

    def items(self, edition: str) -> pd.DataFrame:
        return load_dataset(self.data / edition, downloads=self.data, ratings=False).items

    def link(self, items: pd.DataFrame, without: Iterable[str] = ()) -> Linking:
        return link(items.assign(imdb="", tmdb=""), self.recipe, Without(self.dbpedia, without))

    def row(self, what: str, measured: str, target: str = "", met: bool = True) -> None:
        self.missed |= not met
        print(f"| {what} | {measured} | {target}{'' if met else ', missed'} |", flush=True)

    def accuracy(self, what: str, linking: Linking, reference: Reference, *least: float) -> None:
        recall, precision = scores(linking, reference)
        met = not least or (recall >= least[0] and precision >= least[1])
        measured = f"recall {recall:.4f}, precision {precision:.4f}"
        self.row(f"{what} ({len(reference):,} films)", measured, ", ".join(map(str, least)), met)

    def by_imdb(self, items: pd.DataFrame) -> Reference:
        pages = defaultdict(set)
        for iri, number in objects(self.data / "dbpedia" / "imdb-ids.nt.gz", "imdbId").items():
            pages[f"tt{number}"].add(iri)
        return {item: pages[imdb] for item, imdb in items[["item", "imdb"]].to_numpy() if imdb in pages}

    def by_page_name(self) -> Reference:
        """Freebase's topics that have the exact name and a year of the reference's DBpedia page.

        The catalogue's titles and the linker's rules play no part. Ties are left out.
        """
        freebase = LinkQueries(load_recipe("freebase"), self.freebase)
        pages = set().union(*self.reference.values())
        named = defaultdict(set)
        for topic, name in freebase.pairs("films"):
            named[name.casefold()].add(topic)
        namesakes = {page: named[re.sub(r" \([^()]*\)$", "", name_of(page)).casefold()] for page in pages}
        rows = freebase.rows("pages", set().union(*namesakes.values()))
        dates = {row["film"]: row["date"][:4] for row in rows if "date" in row}
        years = SecondPages(self.queries, pages).years
        fitting = {
            item: {topic for topic in namesakes[page] if dates.get(topic) in years[page]}
            for item, (page,) in self.reference.items()
        }
        return {item: topics for item, topics in fitting.items() if len(topics) == 1}

    def editions(self) -> None:
        ml_1m, small = self.items("ml-1m"), self.items("ml-latest-small")
        by_imdb = self.by_imdb(small)
        for name, items, reference, least in (
            ("ML-1M", ml_1m, self.reference, (0.985, 0.997)),
            ("ml-latest-small", small, by_imdb, (0.988, 0.993)),
        ):
            linking = self.link(items)
            self.accuracy(f"{name} to DBpedia", linking, reference, *least)
            held_out = {item: pages for item, pages in reference.items() if not in_development(item)}
            self.accuracy("… its held-out half", linking, held_out)
            self.row("… films linked", f"{len(linking.links):,} of {len(items):,}")
        # ML-10M shares its ids with the later editions. ML-100K shares only titles, with ML-1M.
        ml_10m, ml_100k = self.items("ml-10m-tags"), self.items("ml-100k")
        shared = ml_10m.merge(small, on=["item", "year"])["item"]
        self.accuracy("ML-10M to DBpedia", self.link(ml_10m), {i: by_imdb[i] for i in shared if i in by_imdb})
        pairs = ml_100k.merge(ml_1m, on="title")[["item_x", "item_y"]].to_numpy()
        reference = {ours: self.reference[theirs] for ours, theirs in pairs if theirs in self.reference}
        self.accuracy("ML-100K to DBpedia", self.link(ml_100k), reference)
        linking = link(ml_1m, load_recipe("freebase"), self.freebase)
        self.accuracy("ML-1M to Freebase, by DBpedia's names", linking, self.by_page_name(), 0.97, 0.995)
        count = len(linking.links)
        self.row("ML-1M films linked to Freebase", f"{count:,}", "3,500", count >= 3500)
        with open_source([self.data / "wikidata-2019"], Access(self.data)) as wikidata:
            linking = link(ml_1m, load_recipe("wikidata"), wikidata)
        self.accuracy("ML-1M to Wikidata", linking, wikidata_reference(self.data), 0.98, 0.995)

    def absent_pages(self) -> pd.DataFrame:
        """Removes every reference page once, 500 at a time. Returns the first draw's verdicts."""
        items, films = self.items("ml-1m"), sorted(self.reference)
        random.Random(0).shuffle(films)
        draws = [films[start : start + 500] for start in range(0, len(films), 500)]
        runs = [self.link(items, (page for i in draw for page in self.reference[i])) for draw in draws]
        judged = [verdicts(run, self.reference) for run in runs]
        pages = set().union(*self.reference.values(), *(rows["iri"] for rows in judged))
        same = SecondPages(self.queries, pages)

        def right(item: str, iri: str) -> bool:
            return any(iri == page or same(iri, page) for page in self.reference[item])

        linked = [run.links[run.links["item"].isin(d)] for run, d in zip(runs, draws, strict=True)]
        wrong = [sum(not right(*pair) for pair in rows[["item", "iri"]].to_numpy()) for rows in linked]
        self.row("Page removed for 500 films: linked to another film", str(wrong[0]), "5", wrong[0] <= 5)
        others = sum(map(len, linked)) - sum(wrong)
        measured = f"{sum(wrong)} ({sum(wrong) / len(films):.2%}), by draw {wrong}; {others} to a second page"
        self.row(f"… for each of the {len(films):,} in turn", measured, "1%", sum(wrong) <= len(films) / 100)
        return judged[0].assign(right=[right(*pair) for pair in judged[0][["item", "iri"]].to_numpy()])

    def audit(self) -> None:
        mapping = self.data / "links" / "MappingMovielens2DBpedia-1.2.tsv"
        findings = audit(mapping, self.recipe, self.dbpedia, self.items("ml-1m")).findings
        years = findings[findings["problem"] == "wrong year"]
        alarms = sum(iri in self.reference.get(item, ()) for item, iri in years[["item", "iri"]].to_numpy())
        measured = f"{len(years)}, of which the reference upholds {alarms}"
        self.row("Audit: wrong-year links", measured, "85", len(years) - alarms >= 85)
        named = years[years["title"].isin(NAMESAKES)]
        fixed = sum(fix in self.reference[item] for item, fix in named[["item", "fix"]].to_numpy())
        self.row("… Roman Holiday, Hud and Meet the Parents fixed", str(fixed), "3", fixed == 3)

    def reliability(self, ml_1m: pd.DataFrame) -> None:
        """Over ML-1M and ml-latest-small, each with about one page in seven removed."""
        small = self.items("ml-latest-small")
        reference = self.by_imdb(small)
        draw = random.Random(0).sample(sorted(reference), len(reference) // 7)
        rows = verdicts(self.link(small, (page for item in draw for page in reference[item])), reference)
        same = SecondPages(self.queries, set().union(*reference.values(), rows["iri"]))
        pairs = rows[["item", "iri"]].to_numpy()
        rows["right"] = [any(iri == page or same(iri, page) for page in reference[i]) for i, iri in pairs]
        rows = pd.concat([ml_1m, rows])
        print("\n| Confidence | Candidates | Mean confidence | Share right |\n|---|---|---|---|")
        for span, group in rows.groupby(pd.cut(rows["confidence"], BINS, include_lowest=True), observed=True):
            means = f"{group['confidence'].mean():.3f} | {group['right'].mean():.3f}"
            print(f"| {max(span.left, BINS[0]):g} to {span.right:g} | {len(group):,} | {means} |")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", type=Path, default=Path("../shared/data"))
    data = parser.parse_args().data
    with (
        tempfile.TemporaryDirectory() as cache,
        open_source([data / "dbpedia"], Access(Path(cache))) as dbpedia,
        open_source([data / "freebase"], Access(Path(cache))) as freebase,
    ):
        benchmark = Benchmark(data, dbpedia, freebase)
        print("| Check | Measured | Target |\n|---|---|---|")
        benchmark.editions()
        judged = benchmark.absent_pages()
        benchmark.audit()
        benchmark.reliability(judged)
    return benchmark.missed


if __name__ == "__main__":
    raise SystemExit(main())
