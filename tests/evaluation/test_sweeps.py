import signal
import subprocess
import sys
from collections import Counter
from dataclasses import replace
from pathlib import Path

import networkx as nx
import pandas as pd
import pytest

from cinetaxa.datasets import Scale
from cinetaxa.errors import InputError
from cinetaxa.evaluation import evaluate, sweep
from cinetaxa.evaluation.cache import MetricsCache, digest_corpus
from cinetaxa.evaluation.variants import GraphVariant
from cinetaxa.features import attribute_weights
from cinetaxa.recommenders import histories
from cinetaxa.recommenders.taxonomy_knn import TaxonomyKnn
from tests.recommenders.corpora import random_corpus
from tests.recommenders.test_parallel import loopback_cluster

CORPUS = random_corpus(users=60)
GRID = {"neighbours": [2, 30, 8], "time_decay": [0, 0.5], "rank_by": ["sum", "prediction"]}


@pytest.fixture
def fits(monkeypatch):
    """The settings of every fit of taxonomy-knn."""
    seen, learn = [], TaxonomyKnn.learn
    monkeypatch.setattr(
        TaxonomyKnn, "learn", lambda corpus, given: seen.append(given) or learn(corpus, given)
    )
    return seen


def test_a_sweep_shares_splits_and_fits_and_equals_fresh_evaluations(fits, monkeypatch):
    datasets, learn = [], TaxonomyKnn.learn
    monkeypatch.setattr(
        TaxonomyKnn, "learn", lambda corpus, given: datasets.append(corpus.dataset) or learn(corpus, given)
    )
    found = sweep(CORPUS, "taxonomy-knn", GRID)
    assert [(fit.neighbours, fit.time_decay) for fit in fits] == [(30, 0), (30, 0.5)]
    assert datasets[0] is datasets[1]
    for label, rows in found.evaluation.table.groupby("model"):
        alone = evaluate(CORPUS, label, validation=True, rmse=False).table
        pd.testing.assert_frame_equal(rows.reset_index(drop=True), alone)
    assert found.table["value"].nunique() == 12
    assert found.table["value"].is_monotonic_decreasing
    best = evaluate(CORPUS, "taxonomy-knn", settings=found.best, validation=True)
    assert best.of("ndcg")["value"].item() == found.table["value"].max()


def test_the_best_rmse_is_the_lowest():
    table = sweep(CORPUS, "item-knn", {"neighbours": [1, 4, 50]}, metric="rmse").table
    assert table["value"].is_monotonic_increasing
    assert table["value"].is_unique


def test_a_killed_sweep_goes_on_where_it_was(tmp_path, fits):
    script = f"""
import os, signal
from cinetaxa.evaluation import sweep
from cinetaxa.evaluation.cache import MetricsCache
from tests.recommenders.corpora import random_corpus

def put(self, *result, done=[], put=MetricsCache.put):
    if len(done) == 7:
        os.kill(os.getpid(), signal.SIGKILL)
    done.append(put(self, *result))

MetricsCache.put = put
sweep(random_corpus(users=60), "taxonomy-knn", {GRID!r}, cache={str(tmp_path)!r})
"""
    killed = subprocess.run([sys.executable, "-c", script], cwd=Path(__file__).parents[2], check=False)
    assert (killed.returncode, len(list(tmp_path.iterdir()))) == (-signal.SIGKILL, 7)
    resumed = sweep(CORPUS, "taxonomy-knn", GRID, cache=tmp_path)
    assert [fit.time_decay for fit in fits] == [0.5]
    assert resumed.table.equals(sweep(CORPUS, "taxonomy-knn", GRID).table)


def test_only_the_same_result_is_reused(tmp_path, fits):
    def fitted(corpus=CORPUS, neighbours=(5,), **options):
        fits.clear()
        sweep(corpus, "taxonomy-knn", {"neighbours": neighbours}, cache=tmp_path, **options)
        return len(fits)

    assert (fitted(), fitted(), fitted(neighbours=["5"]), fitted(metric="f1")) == (1, 0, 0, 0)
    assert fitted(neighbours=[5, 6]) == fitted(settings={"time_decay": 0.33}) == 1
    assert fitted(n=3) == fitted(relevant=5) == fitted(metric="rmse") == fitted(protocol="cold-items") == 1
    assert fitted(random_corpus(1, users=60)) == 1
    assert (fitted(protocol="user-folds", folds=2), fitted(protocol="user-folds")) == (2, 3)
    for file in tmp_path.iterdir():
        file.write_bytes(file.read_bytes()[:200])
    assert (fitted(), fitted()) == (1, 0)


def test_the_corpus_hash_notices_a_change_anywhere():
    def each_cell_changed(owner, names):
        for name in names:
            for column, values in getattr(owner, name).items():
                table = getattr(owner, name).copy()
                others = values[values != values[0]].tolist()
                table.loc[0, column] = others[0] if others else values[0] * 2 or "x"
                yield replace(owner, **{name: table})

    graph = CORPUS.graphs["dbpedia"]
    datasets = [*each_cell_changed(CORPUS.dataset, ["items", "ratings", "taggings"])]
    datasets.append(replace(CORPUS.dataset, scale=Scale(0, 5)))
    graphs = [*each_cell_changed(graph, ["links", "attributes", "people", "abstracts"])]
    graphs.append(GraphVariant("shuffled").applied(CORPUS).graphs["dbpedia"])
    corpora = [CORPUS, *(replace(CORPUS, dataset=dataset) for dataset in datasets)]
    corpora += [replace(CORPUS, graphs={**CORPUS.graphs, "dbpedia": graph}) for graph in graphs]
    assert len(set(map(digest_corpus, corpora))) == len(corpora)
    assert digest_corpus(CORPUS) == digest_corpus(random_corpus(users=60))


def test_a_cluster_gives_the_same_results_though_a_worker_is_killed_midway(tmp_path, monkeypatch, fits):
    options = {"grid": GRID | {"time_decay": [0, 0.2, 0.5]}, "protocol": "user-folds"}
    expected = sweep(CORPUS, "taxonomy-knn", **options).evaluation.table
    fits.clear()
    with loopback_cluster(2, tmp_path) as (address, workers):
        # These share one fit, which is made here and scored there.
        one_fit = {"grid": {"neighbours": GRID["neighbours"]}}
        monkeypatch.setattr(histories, "BLOCK_ROWS", 16)
        pd.testing.assert_frame_equal(
            sweep(CORPUS, "item-knn", **one_fit, dask=address).table,
            sweep(CORPUS, "item-knn", **one_fit).table,
        )
        put = MetricsCache.put
        monkeypatch.setattr(MetricsCache, "put", lambda *result: workers[0].kill() or put(*result))
        found = sweep(CORPUS, "taxonomy-knn", **options, dask=address).evaluation.table
        assert (workers[0].wait(10), workers[1].poll()) == (-signal.SIGKILL, None)
    assert not fits
    pd.testing.assert_frame_equal(found, expected, check_exact=True)


@pytest.mark.parametrize(
    ("grid", "options", "message"),
    [
        ({}, {}, "Name a setting"),
        ({"neighbours": []}, {}, "list of values"),
        ({"neighbours": 5}, {}, "list of values"),
        ({"neighbors": [5]}, {}, "unknown setting"),
        ({"time_decay": [0.5, 2]}, {}, "time_decay"),
        ({"neighbours": [5]}, {"settings": {"neighbours": 3}}, "both fixed and varied"),
        ({"neighbours": range(1, 10**9)}, {}, "limit is 10,000"),
        ({"neighbours": [5]}, {"metric": "auc"}, "no metric 'auc'"),
    ],
)
def test_a_bad_grid_is_refused_before_any_fit(grid, options, message, fits):
    with pytest.raises(InputError, match=message):
        sweep(CORPUS, "taxonomy-knn", grid, **options)
    assert not fits


def weights(kind, influence):
    changed = replace(CORPUS, graphs=GraphVariant(kind).applied(CORPUS).graphs)
    return attribute_weights(changed, hierarchy_influence=influence).weights.toarray()


def test_flat_is_the_hierarchy_without_influence_and_none_shares_nothing():
    assert (weights("flat", 0.6) == weights("hierarchy", 0)).all()
    assert set((weights("none", 0.6) > 0).sum(axis=0)) == {1}


def test_a_shuffled_hierarchy_keeps_the_shape_and_loses_the_meaning():
    corpus = random_corpus(items=400, concepts=120, taxonomies=["dbpedia"])
    graph = corpus.graphs["dbpedia"]
    real, (one, again, two) = (
        graph.taxonomy,
        (GraphVariant("shuffled", seed=s).applied(corpus).graphs["dbpedia"] for s in (0, 0, 1)),
    )
    assert one.taxonomy == again.taxonomy != two.taxonomy
    assert one.attributes.equals(graph.attributes)
    assert nx.vf2pp_is_isomorphic(real.to_networkx(), one.taxonomy.to_networkx())
    assert dict(one.taxonomy.depths) == dict(real.depths)
    moved = Counter(real.parents[concept] != above for concept, above in one.taxonomy.parents.items())
    assert moved[True] > 3 * moved[False]
