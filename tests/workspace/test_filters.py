"""The usual filters of an experiment, as options of `run`."""

from collections import Counter

from cinetaxa.workspace import Workspace


def test_the_k_core_holds_among_the_linked_films(cli, world):
    for item in "012":
        del world.subjects[item]
    outcome = cli(*world.write().run("--linked-only", "--k-core", 6))
    workspace = Workspace()
    films, ratings = set(workspace.dataset.items["item"]), workspace.dataset.ratings
    assert (
        min(Counter(ratings["user"]).values()) >= 6 <= min(Counter(ratings["item"])[film] for film in films)
    )
    assert films == set(workspace.linking().links["item"]) == set(workspace.curated.items)
    assert not films & set("012") and workspace.linking().unlinked.empty
    assert "linked films only: " in outcome.out and "6-core: " in outcome.out
    assert "(unchanged)" in cli("update").out


def test_rare_attributes_and_entities_leave_the_corpus(cli, world):
    cli(*world.run())
    whole = Workspace().corpus.graphs["dbpedia"]
    cli(*world.run("--min-attribute-films", 6))
    corpus = Workspace().corpus
    common = {concept for concept, films in Counter(whole.attributes["concept"]).items() if films >= 6}
    assert set(corpus.graphs["dbpedia"].attributes["concept"]) == common != set(whole.attributes["concept"])
    [step] = corpus.dataset.preprocessing
    assert (step.before["attributes"], step.after["attributes"]) == (10, len(common))
