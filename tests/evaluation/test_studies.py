from dataclasses import replace
from xml.etree import ElementTree

import pytest

from cinetaxa.errors import InputError
from cinetaxa.evaluation import (
    ablation,
    evaluate,
    evaluation_svg,
    paper_study,
    paper_svgs,
    paper_text,
    sweep,
    sweep_svg,
)
from tests.recommenders.corpora import random_corpus

CORPUS = random_corpus(users=60)


def texts(svg):
    return [element.text for element in ElementTree.fromstring(svg).iter("{http://www.w3.org/2000/svg}text")]


def f1(model, ranked, **options):
    rows = evaluate(CORPUS, model, protocol="user-folds", n=5, folds=1, **options).of("f1")
    return rows.set_index("ranked").loc[ranked, "value"]


def test_the_papers_figures_tune_on_validation_data_and_compare_on_test_data():
    study = paper_study(CORPUS, taxonomies=["freebase"], folds=1)
    curves = study.curves.set_index(["ranked", "approach", "setting", "at"])["value"].sort_index()
    model = "taxonomy-knn:taxonomies=freebase,neighbours=120,time_decay=0.7,hierarchy_influence=0.6"
    assert curves["all", "freebase taxonomy", "time_decay", 0.3] == f1(
        f"{model},time_decay=0.3,rank_by=sum", "all", validation=True
    )
    comparison = study.comparison.set_index(["ranked", "chosen", "approach"])["value"]
    assert comparison["held-out", "paper", "freebase taxonomy"] == f1(
        f"{model},rank_by=prediction,neighbourhood=per-item", "held-out"
    )
    own = curves["all", "freebase taxonomy"]
    best = {setting: own[setting].idxmax() for setting in ("time_decay", "hierarchy_influence")}
    best["taxonomies"] = "freebase"
    grid = {"neighbours": [10, 20, 40, 80, 120, 200, 400]}
    options = {"protocol": "user-folds", "folds": 1, "n": 5, "metric": "f1"}
    best |= sweep(CORPUS, "taxonomy-knn", grid, settings=best, **options).best
    assert comparison["all", "tuned", "freebase taxonomy"] == f1("taxonomy-knn", "all", settings=best)

    figures = paper_svgs(study)
    assert len(figures) == 4
    assert all("freebase taxonomy" in texts(svg) for svg in figures.values())
    assert f"{comparison['all', 'tuned', 'item-knn']:.3f}" in texts(figures["paper-4-comparison.svg"])
    assert f"{comparison['all', 'tuned', 'item-knn']:.4f}" in paper_text(study)


def test_the_ablation_tests_each_variant_against_the_hierarchy():
    found = ablation(CORPUS, taxonomies=["dbpedia"], settings={"hierarchy_influence": 0.6}, shuffles=2)
    values = found.of("ndcg").set_index("model")["value"]
    assert list(values.index) == ["no attributes", "flat", "hierarchy", "shuffled 1", "shuffled 2"]
    assert values.is_unique
    assert found.about["baseline"] == "hierarchy"
    for label, influence in ("flat", 0), ("hierarchy", 0.6):
        alone = evaluate(CORPUS, f"taxonomy-knn:taxonomies=dbpedia,hierarchy_influence={influence}")
        assert values[label] == alone.of("ndcg")["value"].item()


@pytest.mark.parametrize("study", [ablation, paper_study])
def test_studies_need_the_taxonomy(study):
    with pytest.raises(InputError, match="Link the films"):
        study(replace(CORPUS, graphs={}))
    with pytest.raises(InputError, match="linked: dbpedia, freebase"):
        study(CORPUS, taxonomies=["wikidata"])


def test_labels_stay_text_and_plots_are_reproducible():
    label = "<script>$\\frac$ & \x07x</script>"
    found = evaluate(CORPUS, {label: "popular", "item-knn": "item-knn"})
    svg = evaluation_svg(found, "coverage")
    assert "<script>$\\frac$ & x</script>" in texts(svg)
    assert svg == evaluation_svg(found, "coverage")


@pytest.mark.parametrize(
    ("grid", "text"),
    [
        ({"neighbours": [1, 100], "rank_by": ["sum", "prediction"]}, "rank_by=prediction"),
        ({"rank_by": ["sum", "prediction"]}, "prediction"),
        ({"rank_by": ["sum"], "neighbours": range(1, 9)}, "rank_by=sum, neighbours=8"),
    ],
)
def test_any_grid_can_be_drawn(grid, text):
    assert text in texts(sweep_svg(sweep(CORPUS, "item-knn", grid)))
