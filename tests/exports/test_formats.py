"""What is particular to each format."""

import json
import math
import re
from urllib.parse import unquote

import networkx as nx
import pandas as pd
import pytest
import yaml

from cinetaxa import evaluation
from cinetaxa.linking import item_iri
from tests.exports import awkward, loaders
from tests.exports.loaders import id_map, originals
from tests.workspace.world import category

SUBJECT = "http://purl.org/dc/terms/subject"
BROADER = "http://www.w3.org/2004/02/skos/core#broader"
OURS = "urn:cinetaxa:terms#"


def film(item):
    return item_iri("custom", item)


def table(export, name):
    return pd.read_parquet(export.path / "parquet" / f"{name}.parquet")


@pytest.fixture(scope="module")
def graph(workspace):
    return workspace.corpus.graphs["dbpedia"]


@pytest.fixture(scope="module")
def facts(workspace, graph):
    genres = [f"urn:cinetaxa:custom:genre:{genre}" for genre in ("Drama", "Film%20Noir")]
    bare = {*awkward.BARE, awkward.UNRATED}
    described = set(workspace.dataset.items["item"]) - bare
    curated = workspace.curated
    bare -= set(curated.attributes["item"])
    return {
        *((film(item), SUBJECT, concept) for item, concept in curated.attributes.to_numpy()),
        *((child, BROADER, parent) for child, parent in curated.taxonomy.to_networkx().edges),
        *((film(item), SUBJECT, concept) for item, concept in graph.attributes.to_numpy()),
        *((child, BROADER, parent) for child, parent in graph.taxonomy.to_networkx().edges),
        *((film(item), "https://schema.org/genre", genre) for item in described for genre in genres),
        *(
            (film(item), "http://www.w3.org/1999/02/22-rdf-syntax-ns#type", "https://schema.org/Movie")
            for item in bare
        ),
        *(
            (film(item), OURS + role, awkward.DIRECTOR)
            for item in (awkward.TWIN, awkward.ORIGINAL)
            for role in ("director", "writer")
        ),
    }


def test_the_fixture_is_as_awkward_as_it_claims(workspace, graph):
    pages = dict(graph.links[["item", "iri"]].to_numpy())
    assert pages[awkward.TWIN] == pages[awkward.ORIGINAL]
    assert pages.keys() == {*awkward.LINKED, awkward.TWIN} > set(graph.attributes["item"])
    assert set(workspace.dataset.ratings["item"]) == set(workspace.dataset.items["item"]) - {awkward.UNRATED}
    assert graph.taxonomy.cut


@pytest.mark.parametrize("name", ["recbole", "kgat", "parquet", "pykeen"])
def test_the_graph_is_the_corpus_in_one_id_space(exported, facts, name):
    export = exported()
    rows = {
        "recbole": lambda: loaders.recbole_tables(export.path)[0]["kg"].astype(int).to_numpy(),
        "kgat": lambda: loaders.kgat_graph(export.path / "kgat"),
        "parquet": lambda: table(export, "triples")[["head", "relation", "tail"]].to_numpy(),
        "pykeen": lambda: loaders.pykeen(export.path),
    }[name]()
    entities, relations = (id_map(export.path, kind)["iri"].tolist() for kind in ("entities", "relations"))
    assert sorted((entities[h], relations[r], entities[t]) for h, r, t in rows) == sorted(facts)
    assert set(rows[:, [0, 2]].flat) == set(range(len(entities)))
    films = id_map(export.path, "items")["iri"].tolist()
    assert entities[: len(films)] == films


def test_id_maps_are_exact_and_no_cell_is_a_formula(workspace, exported):
    export = exported()
    users = [*workspace.dataset.ratings["user"].cat.categories, "only tags"]
    for name, ids in ("users", users), ("items", workspace.dataset.items["item"].tolist()):
        assert originals(export.path, name) == table(export, name)["original"].tolist() == ids
    assert table(export, "items")["title"].tolist() == workspace.dataset.items["title"].tolist()
    assert '=SUM(A1) <b>"x"' in " ".join(id_map(export.path, "entities")["label"])
    for file in [*export.path.rglob("*.tsv"), *export.path.rglob("*.item")]:
        assert not re.search(r'(^|\t)"?[=+@]', file.read_text("utf-8"), re.MULTILINE), file


def test_ratings_and_times_survive(workspace, exported):
    export, ours = exported(), workspace.dataset.ratings[["rating", "timestamp"]].to_numpy().tolist()
    copies = loaders.recbole_tables(export.path)[1]["all"], loaders.elliot_tables(export.path)["all"]
    for theirs in *copies, table(export, "ratings"):
        assert theirs[["rating", "timestamp"]].to_numpy().tolist() == ours


def test_recbole_reads_titles_that_look_missing_or_quoted(exported):
    export = exported()
    films = loaders.recbole_tables(export.path)[0]["item"].set_axis(originals(export.path, "items"))
    titles = films["movie_title"].str.split()
    assert [titles[item] for item in ("none", "untitled", "quote")] == [
        ["None"],
        ["N/A"],
        ['"Unclosed', "quote"],
    ]
    assert films.loc["NA", ["release_year", "class"]].tolist() == ["1990", "Drama Film_Noir"]


def test_elliots_features_are_the_facts_and_the_ancestors(workspace, exported, graph, facts):
    export = exported()
    films = id_map(export.path, "items")["iri"].tolist()
    hierarchy = nx.compose(graph.taxonomy.to_networkx(), workspace.curated.taxonomy.to_networkx())
    wanted = {fact for fact in facts if fact[1] != BROADER}
    for item, concepts in pd.concat([graph.attributes, workspace.curated.attributes]).groupby("item")[
        "concept"
    ]:
        above = set().union(*(nx.descendants(hierarchy, concept) for concept in concepts)) - set(concepts)
        wanted |= {(film(item), OURS + "ancestor", concept) for concept in above}
    read = loaders.elliot_features(export.path, range(len(films)))
    assert {(films[item], *chain) for item, chains in read.items() for chain in chains} == wanted


def test_what_elliots_default_threshold_would_drop_is_said(workspace, exported):
    export = exported()
    kept = loaders.elliot(export.path, threshold=10)["all"]
    lost = len(workspace.dataset.ratings) - len(kept)
    assert lost > 0
    assert f"{lost} ratings on {len(awkward.BARE)} films" in str(export)


def test_kgat_gets_the_temporal_split_when_none_is_frozen(exported):
    for name in "train.txt", "test.txt":
        assert len({(exported(split).path / "kgat" / name).read_bytes() for split in (None, "temporal")}) == 1
    assert "alone gets the temporal split" in str(exported())


@pytest.mark.parametrize("split", [None, "cold-items", "global-time"])
def test_kgats_arguments_keep_each_batch_within_what_it_is_drawn_from(exported, split):
    folders = [file.parent for file in (exported(split).path / "kgat").rglob("train.txt")]
    assert len(folders) == (2 if split else 1)
    for folder in folders:
        train, triples = loaders.kgat_lists(folder / "train.txt"), loaders.kgat_graph(folder)
        users = len({user for user, _ in train})
        heads = users + len(set(triples[:, [0, 2]].flat))
        words = (folder / "kgat.args").read_text().split() + (
            folder / "kgat-pytorch.args"
        ).read_text().split()
        given = {key: json.loads(value) for key, value in zip(words[::2], words[1::2], strict=True)}
        assert 1 < given["--batch_size"] <= given["--cf_batch_size"] == users
        assert 0 < len(triples) // (len(train) // given["--batch_size"]) <= heads == given["--kg_batch_size"]
        assert given["--use_pretrain"] == 0
        assert max(given["--Ks"]) <= max(item for _, item in train)
    assert (exported(split).path / "kgat/kgat-pytorch.args").read_text().strip() in str(exported(split))


@pytest.mark.parametrize("split", evaluation.PROTOCOLS)
def test_a_sequence_holds_the_last_films_that_the_protocol_lets_a_model_know(workspace, tmp_path, split):
    export = workspace.export(tmp_path / "out", ["recbole", "parquet"], split=split, sequence_length=4)
    ratings, lost = table(export, "ratings"), 0
    for part, found in loaders.recbole_tables(export.path, "-sequential")[1].items():
        wanted = []
        for row in ratings[ratings["part"] == part].itertuples():
            known = ratings[: row.Index if part == "train" else None]
            known = known[known["part"].isin(["train", "validation"] if part == "test" else ["train"])]
            if history := known["item"][known["user"] == row.user].astype(str).tolist()[-4:]:
                wanted.append([str(row.user), " ".join(history), str(row.item)])
            lost += not history and part != "train"
        assert found.to_numpy().tolist() == wanted
    assert (f"lose {lost} held-out" in str(export)) == (lost > 0)


def test_context_aware_models_get_labels_from_relevance_and_others_keep_the_ratings(exported):
    plain, context = (
        yaml.safe_load((exported().path / f"recbole/mine{kind}.yaml").read_bytes())
        for kind in ("", "-context")
    )
    assert context == plain | {"threshold": {"rating": 4}} != plain


def test_kgats_lists_split_at_white_space(exported):
    folder = exported().path
    for name, kind in ("user", "users"), ("item", "items"), ("entity", "entities"), ("relation", "relations"):
        header, *rows = map(str.split, (folder / "kgat" / f"{name}_list.txt").read_text("utf-8").splitlines())
        assert [(len(row), int(row[1])) for row in rows] == [(len(header), n) for n in range(len(rows))]
        known = (
            originals(folder, kind) if name in ("user", "item") else map(unquote, id_map(folder, kind)["iri"])
        )
        assert [unquote(row[0]) for row in rows] == [id_ for id_ in known if id_ != "only tags"]


def test_parquets_weights_follow_the_equations(workspace, graph, tmp_path):
    export = workspace.export(tmp_path / "out", "parquet", hierarchy_influence=0.5)
    rows = table(export, "attributes")
    rows = rows[
        (rows["item"] == originals(export.path, "items").index("111")) & (rows["taxonomy"] == "dbpedia")
    ]
    concepts = table(export, "entities")["iri"].to_numpy()[rows["entity"]]
    carriers = graph.attributes["concept"].value_counts()
    basalt, dune = (
        math.log(len(workspace.dataset.items) / carriers[category(name)]) / 4
        for name in ("Basalt_films", "Dune_films")
    )
    assert dict(zip(concepts, zip(rows["weight"], rows["direct"], strict=True), strict=True)) == {
        category("Basalt_films"): (pytest.approx(basalt), True),
        category("Dune_films"): (pytest.approx(dune), True),
        category("Comedy_films"): (pytest.approx((basalt + dune) / 2), False),
        category("Film"): (pytest.approx((basalt + dune) / 4), False),
    }


@pytest.mark.parametrize("split", [None, *evaluation.PROTOCOLS])
def test_clouds_hold_the_training_tags_and_nothing_held_out(workspace, exported, split):
    export = exported(split)
    users, items = originals(export.path, "users"), originals(export.path, "items")
    parts = loaders.parquet(export.path)
    held = {(users[u], items[i]) for part in ("validation", "test") for u, i in parts.get(part, ())}
    taggings = workspace.dataset.taggings[["user", "item", "tag"]].to_numpy()
    cold = {item for _, item in held} if split == "cold-items" else ()
    new = {user for user, _ in held} if split == "newcomers" else ()
    wanted = {
        (user, item, tag)
        for user, item, tag in taggings
        if (user, item) not in held and item not in cold and user not in new
    }
    assert (len(wanted) < len(taggings)) == bool(split) == ("leave out" in str(export))

    written = table(export, "taggings")[["user", "item", "tag"]].to_numpy()
    assert {(users[user], items[item], tag) for user, item, tag in written} == wanted
    clouds = table(export, "clouds")
    people = clouds.loc[clouds["source"] == "tags", ["item", "tag", "weight"]].to_numpy()
    assert {(items[item], tag, n) for item, tag, n in people} == {(item, tag, 1) for _, item, tag in wanted}
    own = table(export, "user_clouds")[["user", "tag"]].to_numpy()
    assert {(users[user], tag) for user, tag in own} == {(user, tag) for user, _, tag in wanted}
    assert (clouds["source"] == "attributes").any()
    assert table(export, "attributes").equals(table(exported(), "attributes"))


def test_sssom_py_reads_every_link(exported, graph):
    from sssom.parsers import parse_sssom_table

    folder = exported().path / "sssom"
    read = parse_sssom_table(folder / "dbpedia.sssom.tsv")
    pairs = read.df[["subject_id", "object_id"]].map(read.converter.expand).to_numpy()
    assert sorted(map(tuple, pairs)) == sorted(
        (film(i), iri) for i, iri in graph.links[["item", "iri"]].to_numpy()
    )
    unlinked = pd.read_csv(folder / "dbpedia.unlinked.tsv", sep="\t")["item"]
    assert set(unlinked) == {*awkward.BARE, awkward.UNRATED, "genre only"}
