import shutil
from pathlib import Path

import pytest

from cinetaxa.errors import InputError
from cinetaxa.taxonomy import bundled_recipes, default_recipe, in_link_order, load_recipe
from tests.taxonomy.graphs import CATEGORY, DBPEDIA

MUSIC = Path(__file__).with_name("music")
VALID = 'roots = ["urn:x:root"]\n[queries]\nchildren = "dbpedia/children.rq"\n'


def written(folder, text, encoding="utf-8"):
    (folder / "mine.toml").write_bytes(text.encode(encoding))
    return folder / "mine.toml"


@pytest.mark.parametrize("name", ["dbpedia", "freebase", "wikidata"])
def test_bundled_recipes(name):
    recipe = load_recipe(name)
    assert name in bundled_recipes()
    assert (recipe.name, recipe.link_queries.parts[-2:]) == (name, (name, "link"))
    assert recipe.max_concepts >= 500_000
    assert {"children", "attributes"} <= set(recipe.read_queries())


def test_the_digest_follows_settings_and_queries_but_not_the_folder(tmp_path):
    copy = shutil.copytree(MUSIC, tmp_path / "copy")
    recipe = load_recipe(copy / "genres.toml")
    before = recipe.digest
    assert before == load_recipe(MUSIC / "genres.toml").digest == recipe.with_options().digest
    assert before != recipe.with_options(max_depth=2).digest
    assert before != recipe.with_options(exclusions=False).digest
    (copy / "subgenres.rq").write_text("# edited\n" + (MUSIC / "subgenres.rq").read_text())
    assert before != recipe.digest


def test_extends_merges_tables_key_by_key(tmp_path):
    recipe = load_recipe(
        written(tmp_path, 'extends = "dbpedia"\r\n[gates]\r\nmin_link_coverage = 0.8\r\n', "utf-8-sig")
    )
    assert (recipe.name, recipe.gates.min_link_coverage, recipe.gates.max_link_loss) == ("mine", 0.8, 0.1)
    assert (recipe.queries, recipe.exclusions) == (DBPEDIA.queries, DBPEDIA.exclusions)


def test_extends_inherits_the_iri_rules_but_not_the_place_among_recipes(tmp_path):
    mine = load_recipe(written(tmp_path, 'extends = "dbpedia"'))
    assert (mine.link.prefix, mine.link.spellings) == ("dbr", DBPEDIA.link.spellings)
    assert default_recipe() == "dbpedia" and not mine.default
    ordered = in_link_order([mine, *map(load_recipe, ["wikidata", "freebase", "dbpedia"])])
    assert [recipe.name for recipe in ordered] == ["dbpedia", "freebase", "wikidata", "mine"]
    moved = load_recipe(written(tmp_path, 'extends = "dbpedia"\nlink.namespace = "http://example.org/"'))
    assert (moved.link.prefix, moved.link.spellings, moved.link_queries) == (None, (), DBPEDIA.link_queries)


@pytest.mark.parametrize("text", ['name = "dbpedia"\n' + VALID, 'extends = "dbpedia"\nlink.order = 0'])
def test_a_bundled_name_or_an_order_gives_a_recipe_its_place(tmp_path, text):
    mine = load_recipe(written(tmp_path, text))
    assert in_link_order([load_recipe("freebase"), mine])[0] is mine


def test_the_topic_does_not_follow_a_root_elsewhere():
    assert DBPEDIA.with_options(roots=[CATEGORY + "Films_by_genre"]).topic == DBPEDIA.topic
    assert DBPEDIA.with_options(roots=[CATEGORY + "India"]).topic is None


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("roots = [\nmax_depth", "not valid TOML.*line 2"),
        ("depth = 3\n" + VALID, "depth: unknown setting"),
        ("max_depth = 0\n" + VALID, "max_depth"),
        ("max_depth = true\n" + VALID, "max_depth"),
        ('name = "../up"\n' + VALID, "name"),
        ('extends = "imdb"\n' + VALID, "extends: give one of dbpedia"),
        (VALID.replace("urn:x:root", "Film"), "not a full IRI"),
        (VALID.replace('roots = ["urn:x:root"]', ""), "give `roots`"),
        (VALID.replace("dbpedia/", "lost/"), "lost/children.rq is neither beside"),
        (VALID.replace('"dbpedia/children.rq"', '"dbpedia"'), "queries.children"),
        (VALID + '[link]\nqueries = "dbpedia/children.rq"', "link.queries"),
        (VALID + '[exclusions]\nbranches = ["("]', "not a regular expression"),
        (VALID + "[[repair.rules]]\npattern = '(a)'\nparents = ['\\2']", "does not fit the pattern"),
        (VALID + "[gates]\nmax_concept_loss = 10", "gates.max_concept_loss"),
        (VALID + '[link]\nprefix = "ex"', "needs a `namespace`"),
        (VALID + '[link]\nprefix = "item"\nnamespace = "urn:x:"', "reserved"),
        (VALID + '[link]\nthrough = "imdb"', "link.through: give one of dbpedia"),
        (VALID + "[[link.spellings]]\npattern = '(a)'\niri = '\\2'", "does not fit the pattern"),
        ("a = " + "[" * 5000, "nested too deeply"),
    ],
    ids=lambda value: value[:20],
)
def test_a_faulty_recipe_is_named_with_its_fault(tmp_path, text, message):
    with pytest.raises(InputError, match=f"mine.toml: .*{message}"):
        load_recipe(written(tmp_path, text))


def test_a_missing_or_unreadable_recipe(tmp_path):
    with pytest.raises(InputError, match="dbpedia, freebase, skos, wikidata"):
        load_recipe("dbpeida")


def test_a_query_must_suit_its_role(tmp_path):
    recipe = load_recipe(written(tmp_path, VALID.replace("children.rq", "parents.rq")))
    with pytest.raises(InputError, match=r"parents.rq: a children query must .*VALUES \?parent"):
        recipe.read_queries()
