"""The sample's facts as N-Triples, in the vocabularies of DBpedia and Freebase."""

import json
import re
from collections import defaultdict

from cinetaxa.datasets.sample.facts import Facts, plain_name
from cinetaxa.datasets.titles import title_words

_TYPE = "<http://www.w3.org/1999/02/22-rdf-syntax-ns#type>"
_LABEL = "<http://www.w3.org/2000/01/rdf-schema#label>"
_SUBJECT = "<http://purl.org/dc/terms/subject>"
_BROADER = "<http://www.w3.org/2004/02/skos/core#broader>"
_YEAR = "<http://www.w3.org/2001/XMLSchema#gYear>"


def _line(*terms: str) -> str:
    return " ".join(terms) + " .\n"


def _english(text: str) -> str:
    return json.dumps(text, ensure_ascii=False) + "@en"


def _dbr(page: str) -> str:
    name = re.sub('["%?]', lambda found: f"%{ord(found[0]):02X}", page.replace(" ", "_"))
    return f"<http://dbpedia.org/resource/{name}>"


def _dbc(category: str) -> str:
    return _dbr(f"Category:{category}")


def _dbo(name: str) -> str:
    return f"<http://dbpedia.org/ontology/{name}>"


def _ns(name: str) -> str:
    return f"<http://rdf.freebase.com/ns/{name}>"


def _topic(kind: str, name: str) -> str:
    """Never a machine id, so that nobody takes it for one of Freebase's."""
    return _ns(f"sample.{kind}.{'_'.join(title_words(name))}")


def dbpedia(facts: Facts) -> dict[str, list[str]]:
    """Lines by file name."""
    files: dict[str, list[str]] = defaultdict(list)
    edges = [(name, parent) for name, category in facts.categories.items() for parent in category.parents]
    for film in facts.films:
        if not film.page:
            continue
        page = _dbr(film.page)
        directors = " and ".join(map(plain_name, film.directors))
        abstract = f"{plain_name(film.page)} is a {film.year} film by {directors}. {film.description}"
        files["films"] += [_line(page, _TYPE, _dbo("Film")), _line(page, _LABEL, _english(film.page))]
        files["subjects"] += [_line(page, _SUBJECT, _dbc(name)) for name in (*film.themes, *film.filing)]
        files["people"] += [_line(page, _dbo("director"), _dbr(name)) for name in film.directors]
        files["abstracts"].append(_line(page, _dbo("abstract"), _english(abstract)))
        if film.imdb:
            files["imdb-ids"].append(_line(page, _dbo("imdbId"), f'"{film.imdb}"'))
        edges += [*film.filing.items(), (film.filing[f"{film.year} films"], "Films by year")]
    files["categories"] = [_line(_dbc(name), _BROADER, _dbc(parent)) for name, parent in edges]
    files["categories"] += [_line(_dbc(name), _LABEL, _english(name)) for edge in edges for name in edge]
    for name, target in facts.redirects.items():
        files["redirects"].append(_line(_dbr(name), _dbo("wikiPageRedirects"), _dbr(target)))
        files["redirects"].append(_line(_dbr(name), _LABEL, _english(name)))
    return files


def freebase(facts: Facts) -> dict[str, list[str]]:
    """Lines by file name."""
    files: dict[str, list[str]] = defaultdict(list)
    is_a, named = _ns("type.object.type"), _ns("type.object.name")
    for number, (name, genre) in enumerate(facts.genres.items()):
        topic = _topic("genre", name)
        files["genres"] += [_line(topic, is_a, _ns("film.film_genre")), _line(topic, named, _english(name))]
        for parent in (_topic("genre", parent) for parent in genre.parents):
            # Freebase's two directions are not mirrors, so each edge is stated in just one of them.
            upward = _line(topic, _ns("media_common.media_genre.parent_genre"), parent)
            downward = _line(parent, _ns("media_common.media_genre.child_genres"), topic)
            files["genres"].append(upward if number % 2 else downward)
    for film in facts.films:
        if not film.page:
            continue
        topic = _topic("film", f"{plain_name(film.page)} {film.year}")
        aliases = [alias for alias, target in facts.redirects.items() if target == film.page]
        files["films"] += [
            _line(topic, is_a, _ns("film.film")),
            _line(topic, named, _english(plain_name(film.page))),
            _line(topic, _ns("film.film.initial_release_date"), f'"{film.year}"^^{_YEAR}'),
            *(_line(topic, _ns("common.topic.alias"), _english(plain_name(alias))) for alias in aliases),
        ]
        files["films"] += [
            _line(topic, _ns("film.film.genre"), _topic("genre", name))
            for name, genre in facts.genres.items()
            if not set(genre.categories).isdisjoint(film.themes)
        ]
    return files
