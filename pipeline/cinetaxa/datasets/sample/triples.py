"""The sample's facts as N-Triples, in the vocabularies of DBpedia and Freebase."""

import re
from collections import defaultdict
from itertools import pairwise

from rdflib import Namespace

from cinetaxa.datasets.sample.facts import COUNTRIES, SampleFacts, plain_name
from cinetaxa.datasets.titles.keys import title_words
from cinetaxa.rdf import DCTERMS, RDF, RDFS, SKOS, XSD, literal_term

_DBR = Namespace("http://dbpedia.org/resource/")
_DBO = Namespace("http://dbpedia.org/ontology/")
_FREEBASE = Namespace("http://rdf.freebase.com/ns/")
_FREEBASE_RELATIONS = {"studio": "film.film.production_companies", "series": "film.film.film_series"}
_TYPE, _LABEL, _SUBJECT, _BROADER = (
    term.n3() for term in (RDF.type, RDFS.label, DCTERMS.subject, SKOS.broader)
)


def _line(*terms: str) -> str:
    return " ".join(terms) + " .\n"


def _english(text: str) -> str:
    return literal_term(text, language="en")


def _dbr(page: str) -> str:
    name = re.sub('["%?]', lambda found: f"%{ord(found[0]):02X}", page.replace(" ", "_"))
    return _DBR[name].n3()


def _dbc(category: str) -> str:
    return _dbr(f"Category:{category}")


def _dbo(name: str) -> str:
    return _DBO[name].n3()


def _freebase(name: str) -> str:
    return _FREEBASE[name].n3()


def _topic(kind: str, name: str) -> str:
    """A Freebase-shaped IRI. It has no machine id, so that nobody takes it for a real one."""
    return _freebase(f"sample.{kind}.{'_'.join(title_words(name))}")


def dbpedia(facts: SampleFacts) -> dict[str, list[str]]:
    """The DBpedia-shaped source, as lines of N-Triples by file name."""
    files: dict[str, list[str]] = defaultdict(list)
    edges = [(name, parent) for name, category in facts.categories.items() for parent in category.parents]
    for film in facts.films:
        if not film.page:
            continue
        page = _dbr(film.page)
        directors = " and ".join(map(plain_name, film.directors))
        abstract = f"{plain_name(film.page)} is a {film.year} film by {directors}. {film.description}"
        files["films"] += [_line(page, _TYPE, _dbo("Film")), _line(page, _LABEL, _english(film.page))]
        files["subjects"] += [
            _line(page, _SUBJECT, _dbc(name)) for name in (*film.themes, *film.index_categories)
        ]
        files["people"] += [_line(page, _dbo("director"), _dbr(name)) for name in film.directors]
        files["abstracts"].append(_line(page, _dbo("abstract"), _english(abstract)))
        files["facts"] += [_line(page, _dbo("country"), _dbr(COUNTRIES[code][1])) for code in film.countries]
        if film.imdb:
            files["imdb-ids"].append(_line(page, _dbo("imdbId"), literal_term(film.imdb)))
        edges += [
            *film.index_categories.items(),
            (film.index_categories[f"{film.year} films"], "Films by year"),
        ]
    files["categories"] = [_line(_dbc(name), _BROADER, _dbc(parent)) for name, parent in edges]
    files["categories"] += [_line(_dbc(name), _LABEL, _english(name)) for edge in edges for name in edge]
    for (relation, value), names in facts.relations.items():
        pages = list(map(_dbr, names))
        if relation == "studio":
            files["facts"] += [_line(page, _dbo("productionCompany"), _dbr(value)) for page in pages]
        elif relation == "series":
            files["facts"] += [
                _line(page, _dbo("subsequentWork"), sequel) for page, sequel in pairwise(pages)
            ]
    for name, target in facts.redirects.items():
        files["redirects"].append(_line(_dbr(name), _dbo("wikiPageRedirects"), _dbr(target)))
        files["redirects"].append(_line(_dbr(name), _LABEL, _english(name)))
    return files


def freebase(facts: SampleFacts) -> dict[str, list[str]]:
    """The Freebase-shaped source, as lines of N-Triples by file name."""
    files: dict[str, list[str]] = defaultdict(list)
    is_a, named = _freebase("type.object.type"), _freebase("type.object.name")
    for number, (name, genre) in enumerate(facts.genres.items()):
        topic = _topic("genre", name)
        files["genres"] += [
            _line(topic, is_a, _freebase("film.film_genre")),
            _line(topic, named, _english(name)),
        ]
        for parent in (_topic("genre", parent) for parent in genre.parents):
            # Freebase's two directions are not mirrors, so each edge is stated in just one of them.
            upward = _line(topic, _freebase("media_common.media_genre.parent_genre"), parent)
            downward = _line(parent, _freebase("media_common.media_genre.child_genres"), topic)
            files["genres"].append(upward if number % 2 else downward)
    for film in facts.films:
        if not film.page:
            continue
        topic = _topic("film", f"{plain_name(film.page)} {film.year}")
        aliases = [alias for alias, target in facts.redirects.items() if target == film.page]
        files["films"] += [
            _line(topic, is_a, _freebase("film.film")),
            _line(topic, named, _english(plain_name(film.page))),
            _line(
                topic,
                _freebase("film.film.initial_release_date"),
                literal_term(str(film.year), datatype=XSD.gYear),
            ),
            *(
                _line(topic, _freebase("common.topic.alias"), _english(plain_name(alias)))
                for alias in aliases
            ),
        ]
        files["films"] += [
            _line(topic, _freebase("film.film.genre"), _topic("genre", name))
            for name, genre in facts.genres.items()
            if not set(genre.categories).isdisjoint(film.themes)
        ]
        for relation, value in (fact for fact, pages in facts.relations.items() if film.page in pages):
            node = _topic(relation, value)
            files["facts"].append(_line(node, named, _english(value)))
            if relation == "award":  # Freebase puts a node for the occasion between a film and its award
                honour = _topic("honor", f"{value} {film.page}")
                files["facts"].append(_line(topic, _freebase("award.award_winning_work.awards_won"), honour))
                files["facts"].append(_line(honour, _freebase("award.award_honor.award"), node))
            else:
                files["facts"].append(_line(topic, _freebase(_FREEBASE_RELATIONS[relation]), node))
    return files
