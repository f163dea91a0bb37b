"""Small seeded corpora in which users have tastes that the graph and the tags reflect."""

from dataclasses import replace

import numpy as np
import pandas as pd

from cinetaxa.datasets import Dataset, Scale
from cinetaxa.features import Corpus, FilmGraph
from cinetaxa.taxonomy import Taxonomy

GENRES = ["Comedy", "Drama", "Horror", "Western"]
WORDS = [
    ["funny", "satire", "witty"],
    ["sad", "family", "slow"],
    ["scary", "ghost", "gore"],
    ["horse", "desert", "duel"],
]
FIVE_STARS = Scale(1, 5)


def text_frame(rows, columns):
    return pd.DataFrame(list(rows), columns=columns).astype("str")


def dataset_of(ratings, n_items, *, taggings=(), scale=FIVE_STARS):
    """Films "1" to `n_items`. Rows are (user, item, rating or tag, timestamp), with whole-number ids."""
    ids = [str(item) for item in range(1, n_items + 1)]
    years = [1950 + item % 50 for item in range(n_items)]
    items = pd.DataFrame(
        {
            "item": ids,
            "title": [f"Film {item} ({year})" for item, year in zip(ids, years, strict=True)],
            "year": pd.array(years, "Int64"),
            "genres": [GENRES[item % 4] for item in range(n_items)],
            "imdb": "",
            "tmdb": "",
            "description": "",
        }
    )
    rated = pd.DataFrame(list(ratings), columns=["user", "item", "rating", "timestamp"])
    rated = rated.astype({"user": int, "item": int, "rating": np.float32, "timestamp": np.int64})
    rated = rated.sort_values(["user", "timestamp", "item"], ignore_index=True)
    for column, known in ("user", rated["user"].unique().astype(str)), ("item", ids):
        rated[column] = pd.Categorical(rated[column].astype(str), pd.Index(known, dtype="str"))
    tagged = text_frame(taggings, ["user", "item", "tag", "timestamp"]).astype({"timestamp": np.int64})
    return Dataset("custom", items, rated, tagged, scale)


def graph_of(name, parents, attributes, *, people=(), abstracts=()):
    """`parents` maps concepts to their parents, root first; `attributes` maps films to concepts."""

    def iri(concept):
        return f"http://example.org/{name}/{concept.replace(' ', '_')}"

    taxonomy = Taxonomy(
        name,
        (iri(next(iter(parents))),),
        dict(sorted((iri(child), tuple(sorted(map(iri, above)))) for child, above in parents.items())),
        {iri(concept): concept for concept in parents},
    )
    links = text_frame(((item, iri(f"film/{item}")) for item in attributes), ["item", "iri"])
    carried = ((item, iri(concept)) for item, concepts in attributes.items() for concept in sorted(concepts))
    return FilmGraph(
        taxonomy,
        links.assign(confidence=1.0),
        text_frame(carried, ["item", "concept"]),
        text_frame(people, ["item", "role", "person"]),
        text_frame(abstracts, ["item", "text"]),
    )


def random_graph(rng, name, n_items, n_concepts):
    """Several parents a concept, one orphan, films that carry a concept and its ancestor, unlinked films."""
    parents = {"Film": []} | {genre: ["Film"] for genre in GENRES}
    for number in range(n_concepts):
        others = rng.choice(list(parents), rng.integers(0, 3)).tolist()
        parents[f"Topic {number}"] = {GENRES[number % 4], *others}
    parents["Orphan"] = []
    linked = [item for item in range(1, n_items + 1) if item % 7]
    attributes, people, abstracts = {}, [], []
    for item in linked:
        taste = (item - 1) % 4
        typical = [GENRES[taste], *(f"Topic {number}" for number in range(taste, n_concepts, 4))]
        attributes[item] = {*rng.choice(typical, 2).tolist(), *rng.choice(list(parents)[1:], 2).tolist()}
        people.append((item, "director", f"http://example.org/person/{taste + 4 * rng.integers(3)}"))
        abstracts.append(
            (item, f"A {GENRES[taste].lower()} film, {' and '.join(rng.choice(WORDS[taste], 2))}.")
        )
    return graph_of(name, parents, attributes, people=people, abstracts=abstracts)


def random_corpus(
    seed=0, *, users=40, items=60, concepts=16, taxonomies=("dbpedia", "freebase"), timestamps=True, tags=True
):
    """Every seventh film is unlinked, the last two are unrated, and the last user liked nothing."""
    rng = np.random.default_rng(seed)
    kinds = np.arange(items - 2) % 4
    ratings, taggings = [], []
    for user in range(1, users + 1):
        appeal = np.where(kinds == user % 4, 5.0, 1.0) / np.sqrt(np.arange(items - 2) + 5)
        count = rng.integers(3, max(min(items // 2, 40), 4))
        for film in rng.choice(items - 2, count, replace=False, p=appeal / appeal.sum()):
            stars = rng.integers(3, 6) if kinds[film] == user % 4 else rng.integers(1, 5)
            time = 1_000_000_000 + 3600 * rng.integers(2 * count) if timestamps else 0
            ratings.append((user, film + 1, min(stars, 2) if user == users else stars, time))
            if tags and rng.random() < 0.5:
                taggings += [(user, film + 1, tag, time) for tag in rng.choice(WORDS[kinds[film]], 2, False)]
    graphs = {name: random_graph(rng, name, items, concepts) for name in taxonomies}
    return Corpus(dataset_of(ratings, items, taggings=taggings), graphs)


def without(corpus, *, films=(), users=()):
    """The corpus as if these films and users had never existed."""
    films, users, dataset = list(map(str, films)), list(map(str, users)), corpus.dataset

    def rest(table):
        gone = table["item"].isin(films) | ("user" in table and table["user"].isin(users))
        return table[~gone].reset_index(drop=True)

    ratings = rest(dataset.ratings)
    ratings["user"] = ratings["user"].cat.remove_unused_categories()
    ratings["item"] = ratings["item"].cat.set_categories(pd.Index(rest(dataset.items)["item"].array))
    graphs = {
        name: replace(
            graph, **{key: rest(table) for key, table in vars(graph).items() if hasattr(table, "columns")}
        )
        for name, graph in corpus.graphs.items()
    }
    return Corpus(
        replace(dataset, items=rest(dataset.items), ratings=ratings, taggings=rest(dataset.taggings)), graphs
    )
