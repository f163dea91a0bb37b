"""The sentence that states an evaluation's result."""

import pytest

from cinetaxa.evaluation import Evaluation
from cinetaxa.report.results import evaluation_section


def section(values, p=0.01, metric="ndcg", served="mine", settings=None, unmeasured=()):
    rows = [
        {"ranked": "all", "model": model, "metric": metric, "value": value, "users": 1200}
        | ({} if model == "base" else {"p": p})
        for model, value in values.items()
    ]
    about = {
        "protocol": "temporal",
        "n": 10,
        "relevant": 4,
        "notes": [],
        "metrics": [metric],
        "baseline": "base",
    }
    models = {model: {"model": model, "settings": {}} for model in [*values, *unmeasured]}
    result = Evaluation.from_dict({**about, "models": models, "results": rows})
    return evaluation_section(result, "", {"model": served, "settings": settings or {}})


@pytest.mark.parametrize(
    ("options", "values", "ending"),
    [
        (
            {},
            {"mine": 0.3, "base": 0.2},
            "On nDCG@10 over 1,200 users, mine (in service) is the best of 2 models. It scores 0.300 against "
            "0.200 for the baseline, base, and this lead is more than chance explains (p = 0.010).",
        ),
        (
            {"p": 1e-9},
            {"mine": 0.1, "base": 0.2},
            "base is the best of 2 models, with 0.200. The model mine (in service) scores 0.100 against "
            "0.200 for the baseline, base, and this shortfall is more than chance explains (p < 0.001).",
        ),
        ({"metric": "rmse"}, {"mine": 0.8, "base": 0.9}, "lead is more than chance explains (p = 0.010)."),
        ({"p": 0.2}, {"mine": 0.3, "base": 0.2}, "this lead may be chance (p = 0.200)."),
        (
            {"p": 1.0},
            {"mine": 0.2, "base": 0.2},
            "users, each of the 2 models scores 0.200.",
        ),
        (
            {"p": 0.2},
            {"mine": 0.3, "rival": 0.3, "base": 0.2},
            "mine (in service) and rival are the best of 3 models, with 0.300. The model mine (in service) "
            "scores 0.300 against 0.200 for the baseline, base, and this lead may be chance (p = 0.200).",
        ),
        ({"p": None, "metric": "coverage"}, {"mine": 0.3, "base": 0.2}, "0.200 for the baseline, base."),
        (
            {"p": 0.2},
            {"mine": 0.3, "rival": 0.4, "base": 0.2},
            "rival is the best of 3 models, with 0.400. The model mine (in service) scores 0.300 against "
            "0.200 for the baseline, base, and this lead may be chance (p = 0.200).",
        ),
        ({"served": "base"}, {"base": 0.2}, "On nDCG@10 over 1,200 users, base (in service) scores 0.200."),
    ],
)
def test_the_sentence_claims_only_what_was_measured(options, values, ending):
    assert section(values, **options)["plots"][0]["sentence"].endswith(ending)


def test_it_says_so_if_the_model_in_service_gives_no_figure_for_the_metric():
    sentence = section({"base": 0.9}, metric="rmse", unmeasured=["mine"])["plots"][0]["sentence"]
    assert sentence.endswith("base scores 0.900. The model in service has no RMSE.")


def test_the_same_model_with_other_settings_is_not_the_one_in_service():
    found = section({"mine": 0.3, "base": 0.2}, settings={"neighbours": 5})
    assert found["served"] is None and found["namesake"] and "in service" not in found["plots"][0]["sentence"]
