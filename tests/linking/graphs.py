"""Small sources in each vocabulary, and a short way to link a catalogue to them."""

import json
from contextlib import contextmanager

import pandas as pd

from cinetaxa.linking import link
from cinetaxa.sparql import Access, open_source
from cinetaxa.taxonomy import load_recipe

DBR = "http://dbpedia.org/resource/"
DBO = "http://dbpedia.org/ontology/"
FB = "http://rdf.freebase.com/ns/"
WD = "http://www.wikidata.org/entity/"
WDT = "http://www.wikidata.org/prop/direct/"
TYPE = "http://www.w3.org/1999/02/22-rdf-syntax-ns#type"
LABEL = "http://www.w3.org/2000/01/rdf-schema#label"
SAME_AS = "http://www.w3.org/2002/07/owl#sameAs"
SUBJECT = "http://purl.org/dc/terms/subject"


def fact(subject, predicate, value, suffix=""):
    term = f"<{value}>" if value.startswith("http://") else json.dumps(value, ensure_ascii=False) + suffix
    return f"<{subject}> <{predicate}> {term} .\n"


def film(name, year=None, *categories, label=None, abstract=None, imdb=None, same_as=None, date=None):
    iri = DBR + name
    text = fact(iri, TYPE, DBO + "Film") + fact(iri, LABEL, label or name.replace("_", " "), "@en")
    for category in [*categories, *([f"{year}_films"] if year else [])]:
        text += fact(iri, SUBJECT, f"{DBR}Category:{category}")
    optional = [(DBO + "abstract", abstract, "@en"), (DBO + "imdbId", imdb, ""), (SAME_AS, same_as, "")]
    optional.append((DBO + "releaseDate", date, "^^<http://www.w3.org/2001/XMLSchema#date>"))
    return text + "".join(fact(iri, *parts) for parts in optional if parts[1])


def redirect(name, target):
    return fact(DBR + name, DBO + "wikiPageRedirects", DBR + target)


def topic(mid, name, year, genre=None):
    text = fact(FB + mid, FB + "type.object.type", FB + "film.film")
    text += fact(FB + mid, FB + "type.object.name", name, "@en")
    text += fact(FB + mid, FB + "film.film.initial_release_date", str(year))
    if genre:
        text += fact(FB + mid, FB + "film.film.genre", FB + genre.lower())
        text += fact(FB + genre.lower(), FB + "type.object.name", genre, "@en")
    return text


def catalogue(*films):
    """Films are titles or dicts of columns. Their ids count from 1."""
    rows = [{"title": each} if isinstance(each, str) else each for each in films]
    return pd.DataFrame([{"item": str(number)} | row for number, row in enumerate(rows, 1)])


@contextmanager
def source_of(folder, graph):
    (folder / "graph.nt").write_text(graph, encoding="utf-8")
    with open_source([folder / "graph.nt"], Access(folder / "cache")) as source:
        yield source


def linked(folder, graph, *films, to="dbpedia", **options):
    with source_of(folder, graph) as source:
        return link(catalogue(*films), load_recipe(to), source, **options)


def names(linking):
    """The local name of each linked item's page."""
    pairs = zip(linking.links["item"], linking.links["iri"], strict=True)
    return {item: iri.removeprefix(DBR).removeprefix(FB).removeprefix(WD) for item, iri in pairs}
