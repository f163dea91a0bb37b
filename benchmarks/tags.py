"""Tag prediction, what each folding step does, and the tags-* models.

python -m benchmarks.tags [DATA] [--validation] [--only prediction|folding|models|knowledge]

Tag protocol: ML-10M's tags in lower case, on the films of the reference links; only tags that at least
3 users applied to at least 5 of those films count. Films whose id is divisible by 5 lose all their tags,
and those with at least 5 tags that count are tested. With --validation those films are left out
altogether, and the films whose id leaves 1 take their place.
"""

import argparse
import tempfile
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from cinetaxa.evaluation import evaluate, split
from cinetaxa.features import Corpus
from cinetaxa.recommenders import fit, ndcg, top_k
from cinetaxa.tags import Folding, Vocabulary, predict_tags
from cinetaxa.workspace import Workspace

MODELS = ["tags-personalized", "tags-collaborative", "tags-combined", "tags-combined:preset=paper", "popular"]
Corpora = Callable[..., Corpus]


def with_taggings(corpus: Corpus, keep: pd.Series) -> Corpus:
    return replace(corpus, dataset=replace(corpus.dataset, taggings=corpus.dataset.taggings[keep]))


def prediction(corpora: Corpora, data: Path, validation: bool) -> pd.DataFrame:
    corpus = corpora("ml-10m-tags")
    reference = pd.read_csv(data / "links/ml-1m-dbpedia.reference.tsv", sep="\t", header=None, dtype=str)[0]
    if validation:
        corpus = with_taggings(corpus, corpus.dataset.taggings["item"].astype(int) % 5 != 0)
    taggings = corpus.dataset.taggings.assign(tag=lambda table: table["tag"].str.casefold())
    listed, hidden = taggings["item"].isin(reference), taggings["item"].astype(int) % 5 == int(validation)
    use = taggings[listed].groupby("tag").nunique()
    counts = listed & taggings["tag"].isin(use.index[(use["user"] >= 3) & (use["item"] >= 5)])
    truth = taggings[counts & hidden].groupby("item")["tag"].agg(set)
    truth = truth[truth.map(len) >= 5]

    def row(method: str, predicted: pd.DataFrame) -> dict:
        hits = pd.Series(
            [
                len(truth[item] & set(tags.str.casefold())) / 5
                for item, tags in predicted.groupby("item")["tag"]
            ]
        )
        return {"method": method, "films": len(hits), "P@5": hits.sum() / len(truth), "error": hits.sem()}

    popular = taggings[counts & ~hidden].groupby("tag")["item"].nunique().nlargest(5).index
    rows = [row("popular tags", truth.index.to_frame(index=False).merge(popular.to_series(), how="cross"))]
    training, everything = with_taggings(corpus, listed & ~hidden), with_taggings(corpus, ~hidden)
    runs = {f"folding: {step.name.lower()}": (training, step) for step in Folding if step >= Folding.CASE}
    runs |= {
        "no graph: titles, years and genres": (replace(training, graphs={}), Folding.SPELLING),
        "DBpedia alone": (replace(training, graphs={"dbpedia": corpus.graphs["dbpedia"]}), Folding.SPELLING),
        "unlisted films train too: spelling": (everything, Folding.SPELLING),
        "unlisted films train too: concepts": (everything, Folding.CONCEPTS),
    }
    for method, (known, step) in runs.items():
        rows.append(row(method, predict_tags(known, truth.index, folding=step)))
    return pd.DataFrame(rows)


def scores(corpus: Corpus, models: list[str], protocol: str, validation: bool) -> pd.Series:
    evaluation = evaluate(corpus, models, protocol=protocol, validation=validation)
    return evaluation.of("ndcg").set_index("model")["value"]


def folding(corpora: Corpora, data: Path, validation: bool) -> pd.DataFrame:
    """Attributes fill in only for untagged films here, so that the tags decide."""
    tagged, rated = corpora("ml-10m-tags"), corpora("ml-100k", tags=data / "ml-10m-tags")
    models = [
        f"tags-collaborative:preset=paper,attribute_share=0,folding={step.name.lower()}" for step in Folding
    ]
    values = scores(rated, models, "temporal", validation)
    rows = []
    for step in Folding:
        vocabulary = Vocabulary([tagged.dataset.taggings["tag"]], tagged, step)
        names = pd.Series(vocabulary.names).iloc[vocabulary.codes[0]]
        films = tagged.dataset.taggings["item"].groupby(names.to_numpy()).transform("nunique")
        rows.append(
            {
                "step": step.name.lower(),
                "tags": names.nunique(),
                "taggings on no other film": (films == 1).mean(),
                "taggings that name a concept": names.isin(vocabulary.matches["tag"]).mean(),
                "nDCG@10 on ML-100K": values.iloc[step],
            }
        )
    return pd.DataFrame(rows)


def _ml_1m(data: Path) -> dict[str, Path]:
    return {"wikidata": data / "wikidata-2019", "tags": data / "ml-10m-tags"}


def models(corpora: Corpora, data: Path, validation: bool) -> pd.DataFrame:
    editions = {
        "ml-latest-small": corpora("ml-latest-small", wikidata=data / "wikidata-2019"),
        "ML-1M": corpora("ml-1m", **_ml_1m(data)),
    }
    columns = {
        f"{edition} {protocol}": scores(corpus, MODELS, protocol, validation)
        for edition, corpus in editions.items()
        for protocol in ("temporal", "cold-items")
    }
    return pd.DataFrame(columns).reset_index()


def knowledge(corpora: Corpora, data: Path, validation: bool) -> pd.DataFrame:
    """Whether `tags-combined` ranks unrated films by how much the sources know of them."""
    corpus = corpora("ml-latest-small", wikidata=data / "wikidata-2019")
    divided = split(corpus, "cold-items").validation() if validation else split(corpus, "cold-items")
    train, cold = divided.train, np.flatnonzero(divided.candidates)
    items = corpus.dataset.items["item"].iloc[cold]
    liked = divided.held_out[divided.held_out["rating"] >= 4]
    users = train.dataset.ratings["user"].cat.categories
    relevant = pd.crosstab(liked["user"].astype(str), liked["item"].astype(str))
    relevant = relevant.reindex(index=users, columns=items, fill_value=0).to_numpy() > 0
    stated = pd.concat(graph.attributes["item"] for graph in corpus.graphs.values())
    known = stated.value_counts().reindex(items, fill_value=0).to_numpy()
    in_1m = items.isin(corpora("ml-1m", **_ml_1m(data)).dataset.items["item"]).to_numpy()

    def row(ranking: str, found: np.ndarray) -> dict:
        lists = top_k(found, 10)[0]
        value = np.nanmean(ndcg(np.take_along_axis(relevant, lists, axis=1), relevant.sum(axis=1)))
        return {
            "ranking": ranking,
            "nDCG@10": value,
            "attributes": known[lists].mean(),
            "in ML-1M": in_1m[lists].mean(),
        }

    def scored(*sources: str) -> np.ndarray:
        model = fit("tags-combined", Corpus(train.dataset, {name: train.graphs[name] for name in sources}))
        return model.score(model.histories)[:, cold]

    def among_equals(found: np.ndarray) -> np.ndarray:
        """Each score's quantile among the films with about as many attributes, in ML-1M or not."""
        strata = 2 * pd.qcut(known, 10, labels=False, duplicates="drop") + in_1m
        noise = np.random.default_rng(0).random(found.shape)
        quantiles = np.empty(found.shape)
        for stratum in np.unique(strata):
            ranks = (found + 1e-9 * noise)[:, strata == stratum].argsort(axis=1).argsort(axis=1)
            quantiles[:, strata == stratum] = (ranks + noise[:, strata == stratum]) / ranks.shape[1]
        return quantiles

    whole, counts = scored(*corpus.graphs), np.tile(known.astype(float), (len(users), 1))
    wanted = relevant.sum(axis=0)
    return pd.DataFrame(
        [
            row("three sources", whole),
            row("three sources, among equally known films", among_equals(whole)),
            row("without DBpedia", scored("freebase", "wikidata")),
            row("no source", scored()),
            row("number of attributes", counts),
            row("number of attributes, among equally known films", among_equals(counts)),
            {"ranking": "(all candidates)", "attributes": known.mean(), "in ML-1M": in_1m.mean()},
            {
                "ranking": "(the films that users liked)",
                "attributes": np.average(known, weights=wanted),
                "in ML-1M": np.average(in_1m, weights=wanted),
            },
        ]
    )


def main() -> None:
    parts = {part.__name__: part for part in (prediction, folding, models, knowledge)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", nargs="?", type=Path, default=Path("../shared/data"))
    parser.add_argument("--validation", action="store_true", help="measure inside the training data")
    parser.add_argument("--only", choices=parts)
    parser.add_argument("--workspaces", type=Path, help="keep the workspaces in this folder between runs")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:

        def corpora(edition: str, **options: Path) -> Corpus:
            workspace = Workspace((arguments.workspaces or Path(scratch)) / edition)
            sources = {name: arguments.data / name for name in ("dbpedia", "freebase")}
            workspace.run(arguments.data / edition, model="popular", **sources, **options)
            return workspace.corpus

        for name in [arguments.only] if arguments.only else parts:
            table = parts[name](corpora, arguments.data, arguments.validation)
            print(f"\n{name}\n{table.to_string(index=False, float_format='{:.4f}'.format)}", flush=True)


if __name__ == "__main__":
    main()
