"""How well `curated` finds MovieLens's 18 genres when they are hidden, and how large its genre facet is.

Each genre is asked for by its everyday name, as `cinetaxa taxonomy films NAME` would. The last part prints
the genres, and a seeded sample of mappings, for a reader to judge.

    python benchmarks/curated.py [DATA] [--by-genre] [--sample SEED]
"""

import argparse
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from cinetaxa import Workspace
from cinetaxa.datasets import load_dataset

_SAME = "action adventure animation comedy crime documentary drama fantasy horror musical mystery romance"
GENRES = {name: name.title() for name in f"{_SAME} thriller war western".split()}
GENRES |= {"children's": "Children", "film noir": "Film-Noir", "science fiction": "Sci-Fi"}
"""Each everyday name, and how the genre's name starts in every edition."""


def all_sources(data: Path) -> dict[str, Path]:
    return {"dbpedia": data / "dbpedia", "freebase": data / "freebase", "wikidata": data / "wikidata-2019"}


def flat_dbpedia(data: Path) -> dict[str, list[Path]]:
    """DBpedia without the stand-in hierarchy, which leaves nearly every film category an orphan."""
    return {"dbpedia": [file for file in sorted((data / "dbpedia").iterdir()) if "standin" not in file.name]}


def run_without_genres(data: Path, edition: str, sources: Mapping, folder: Path) -> Workspace:
    """A run that sees neither the edition's genres nor its tags."""
    dataset = load_dataset(data / edition, downloads=folder)
    items = dataset.items.assign(genres=dataset.items["genres"].str[:0])
    workspace = Workspace(folder)
    workspace.run(replace(dataset, items=items, taggings=dataset.taggings[:0]), model="popular", **sources)
    return workspace


def genre_scores(workspace: Workspace, edition: Path) -> pd.DataFrame:
    """Precision, recall and F1 over every film of the catalogue, by genre and pooled as `all`."""
    items = load_dataset(edition, downloads=workspace.path).items
    counts = {}
    for name, label in GENRES.items():
        wanted = set(items["item"][items["genres"].str.contains(label)])
        found = set(workspace.taxonomies.films(name)["item"])
        counts[name] = {"wanted": len(wanted), "found": len(found), "right": len(wanted & found)}
    table = pd.DataFrame(counts).T
    table.loc["all"] = table.sum()
    return table.eval("precision = right / found\nrecall = right / wanted\nf1 = 2 * right / (wanted + found)")


def print_shape(edition: str, workspace: Workspace, seed: int | None) -> None:
    concepts = workspace.taxonomies.table("concepts", "curated")
    genres = concepts[concepts["facet"] == "genre"]
    tops, twice = (genres["depth"] == 1).sum(), concepts["label"].str.lower().duplicated().sum()
    print(f"{edition}: {len(concepts):,} concepts in {concepts['facet'].nunique()} facets", end="; ")
    print(f"{len(genres)} in the genre facet, {tops} at its top; {twice} labels twice")
    if seed is not None:
        print(workspace.taxonomies.show("curated", under="Genre", depth=None, limit=None))
        names = workspace.curated.matches[["source", "iri", "name"]].drop_duplicates()
        sample = workspace.taxonomies.table("mappings").merge(names).sample(100, random_state=seed)
        print(sample[["label", "relation", "name", "source", "confidence"]].to_string(index=False))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", nargs="?", type=Path, default=Path("../shared/data"))
    parser.add_argument("--by-genre", action="store_true", help="print each genre's scores")
    parser.add_argument("--sample", type=int, metavar="SEED", help="print the genres and 100 mappings")
    options = parser.parse_args()
    data = options.data
    for edition, sources in ("ml-latest-small", all_sources(data)), ("ml-1m", flat_dbpedia(data)):
        with TemporaryDirectory() as folder:
            scores = genre_scores(run_without_genres(data, edition, sources, Path(folder)), data / edition)
        print(f"{edition} with {', '.join(sources)}, genres hidden")
        print((scores if options.by_genre else scores.tail(1)).round(3).to_string(), end="\n\n")
    for edition in "ml-100k", "ml-1m", "ml-latest-small":
        with TemporaryDirectory() as folder:
            workspace = Workspace(folder)
            workspace.run(data / edition, model="popular", **all_sources(data))
            print_shape(edition, workspace, options.sample)


if __name__ == "__main__":
    main()
