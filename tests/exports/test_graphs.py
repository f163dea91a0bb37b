"""Facts, the curated taxonomy and filters, on the demo's sample."""

from dataclasses import replace

import pandas as pd
import pytest
from rdflib import RDFS, SKOS, Graph, URIRef

from cinetaxa import Workspace
from cinetaxa.datasets import preprocess
from cinetaxa.exports import Provenance, export
from cinetaxa.features import Corpus
from cinetaxa.linking import item_iri
from tests.exports.loaders import contents


@pytest.fixture(scope="module")
def whole(sample, tmp_path_factory):
    return sample.export(tmp_path_factory.mktemp("whole"), name="sample")


def table(done, name):
    return pd.read_parquet(done.path / "parquet" / f"{name}.parquet")


def test_every_fact_is_a_typed_triple_with_a_label(sample, whole):
    entities, relations = table(whole, "entities"), table(whole, "relations")["iri"]
    triples = {
        (entities["iri"][head], relations[relation], entities["label"][tail], entities["kind"][tail])
        for head, relation, tail in table(whole, "triples")[["head", "relation", "tail"]].to_numpy()
    }
    titles, kinds = sample.dataset.items.set_index("item")["title"], set()
    for graph in sample.corpus.graphs.values():
        pages = dict(graph.links[["iri", "item"]].to_numpy())
        for item, relation, value, label in graph.facts[["item", "relation", "value", "label"]].to_numpy():
            tail = (titles[pages[value]], "item") if value in pages else (label, relation)
            assert (
                item_iri(sample.dataset.edition, item),
                f"urn:cinetaxa:terms#{relation}",
                *tail,
            ) in triples
            kinds.add(tail[1])
        assert set(graph.people["label"]) <= set(entities["label"][entities["kind"] == "person"])
    assert {"studio", "item"} <= kinds
    studio = entities[entities["kind"] == "studio"].iloc[0]
    assert (
        f":studio\tstudio:{studio['entity']}:{studio['label']}\n"
        in (whole.path / "pykeen/triples.tsv").read_text()
    )
    assert f"#studio><{studio['iri']}>" in (whole.path / "elliot/features.tsv").read_text()
    assert (
        str(Graph().parse(whole.path / "rdf/sample.ttl").value(URIRef(studio["iri"]), RDFS.label))
        == studio["label"]
    )


def test_curated_is_a_taxonomy_with_its_mappings_and_other_labels(sample, whole):
    curated, rdf = sample.curated, Graph().parse(whole.path / "rdf/sample.ttl")
    mappings = curated.mappings()[["concept", "relation", "iri"]].to_numpy()
    assert len(mappings) == len(table(whole, "mappings")) == whole.card["curated"]["mappings"] > 0
    assert all((URIRef(a), SKOS[how.removeprefix("skos:")], URIRef(b)) in rdf for a, how, b in mappings)
    synonyms = {(iri, name) for iri, names in curated.synonyms.items() for name in names}
    assert {(str(iri), str(name)) for iri, name in rdf.subject_objects(SKOS.altLabel)} == synonyms != set()
    attributes = table(whole, "attributes").query("taxonomy == 'curated' and direct")
    assert len(attributes) == len(curated.attributes)


def test_filtered_films_are_in_no_file_and_the_card_has_each_step(sample, tmp_path):
    films = sample.dataset.items
    gone = films[films["title"].str.startswith("Blade Runner (")].iloc[0]
    dataset = preprocess(sample.dataset, min_rating=3, films=set(films["item"]) - {gone["item"]}, k_core=5)
    graphs = sample.corpus.graphs
    provenance = {name: Provenance(sample.linking(name), "0", "0") for name in graphs}
    done = export(Corpus(dataset, graphs, sample.curated), provenance, tmp_path / "out")
    for name, content in contents(done.path).items():
        assert gone["title"].encode() not in content, name
        assert f"{item_iri(dataset.edition, gone['item'])}>".encode() not in content, name
    assert table(done, "items")["original"].tolist() == dataset.items["item"].tolist()
    assert table(done, "triples")[["head", "tail"]].min().min() == table(done, "links")["item"].min() == 0
    steps = done.card["preprocessing"]
    assert (len(steps), steps[0]["before"], steps[-1]["after"]) == (3, sample.dataset.counts, dataset.counts)
    assert (
        f"{steps[0]['before']['ratings']:,} → {steps[0]['after']['ratings']:,}"
        in (done.path / "README.md").read_text()
    )


def test_after_a_filter_a_film_is_based_on_books_and_on_the_catalogues_films_only(sample, tmp_path):
    graph, pages = sample.corpus.graphs["dbpedia"], "http://dbpedia.org/resource/"
    dataset = preprocess(sample.dataset, films=graph.links["item"][:-1])
    outside = ["Solaris_(novel)", "Yojimbo_(1961_film)", "Nikita_(film)", "Sanjuro"]
    facts = pd.DataFrame({"value": [*(pages + name for name in outside), f"{pages}Alien_(film)"]})
    facts = facts.assign(item=graph.links["item"][0], relation="based-on", label="")
    facts = pd.concat([facts, facts[3:4].assign(relation="sequel")])
    corpus = Corpus(dataset, {"dbpedia": replace(graph, facts=facts)})
    done = export(corpus, {"dbpedia": Provenance(sample.linking("dbpedia"), "0", "0")}, tmp_path, "parquet")
    [relation] = table(done, "relations").query("label == 'based-on'")["relation"]
    tails = table(done, "triples").query("relation == @relation", local_dict={"relation": relation})["tail"]
    assert set(table(done, "entities")["label"][tails]) == {"Alien (1979)", "Solaris (novel)"}


def test_a_run_exports_no_filtered_sequel_and_no_rare_concept(sample, whole, tmp_path):
    sequels = sample.corpus.graphs["dbpedia"].facts.query("relation == 'sequel'")
    pages = sample.linking("dbpedia").links.set_index("iri")["item"]
    gone = sequels["value"][sequels["value"].isin(pages.index)].iloc[0]
    dataset, folder = sample.dataset, sample.path.parent
    unrated = dataset.subset(ratings=dataset.ratings["item"] != pages[gone])
    workspace = Workspace(tmp_path / "workspace")
    workspace.run(unrated, dbpedia=folder / "dbpedia", model="popular", k_core=1)
    done = workspace.export(tmp_path / "core")
    assert not [name for name, content in contents(done.path).items() if gone.encode() in content]
    assert "sequel" in set(table(done, "relations")["label"])

    workspace.run(dataset, dbpedia=folder / "dbpedia", model="popular", min_attribute_films=8, force=True)
    direct = table(workspace.export(tmp_path / "common", "parquet"), "attributes").query("direct")
    assert direct.groupby("entity").size().min() >= 8 and "curated" in set(direct["taxonomy"])
