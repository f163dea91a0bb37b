"""Small sources with cycles, orphans and names that are not ASCII, and catalogues of their films."""

import random

import pandas as pd

from cinetaxa.linking import link, read_film_facts
from cinetaxa.taxonomy import extract, film_taxonomy

R, O = "http://dbpedia.org/resource/", "http://dbpedia.org/ontology/"  # noqa: E741
BROADER = "<http://www.w3.org/2004/02/skos/core#broader>"
LABEL = "<http://www.w3.org/2000/01/rdf-schema#label>"
TYPE = "<http://www.w3.org/1999/02/22-rdf-syntax-ns#type>"
SUBJECT = "<http://purl.org/dc/terms/subject>"
DATE = "<http://www.w3.org/2001/XMLSchema#date>"
FB, WD, WDT = (
    "http://rdf.freebase.com/ns/",
    "http://www.wikidata.org/entity/",
    "http://www.wikidata.org/prop/direct/",
)
WORDS = ["Amber", "Été", "Ōsaka", "Жанр", "日本", "😀", "O'Brien_&_(co)", "1990–99", "%22Zed%22"]


def dbpedia(concepts=260, films=130):
    """N-Triples, and the catalogue."""
    draw = random.Random(0)
    names = ["Film", *(f"{WORDS[n % 9]}_{n}_films" for n in range(1, concepts))]
    iris = [f"<{R}Category:{name}>" for name in names]
    triples = []
    for n in range(1, concepts):
        parents = [0 if n < concepts // 2 else draw.randrange(n), draw.randrange(concepts)]
        triples += [(iris[n], BROADER, iris[parent]) for parent in parents]
        if n % 5:
            label = names[n].replace("_", " ")
            triples += [(iris[n], LABEL, f'"{label}"@en'), (iris[n], LABEL, f'"{label} (de)"@de')]
    items = []
    for n in range(films):
        title, year = f"{WORDS[n % 5]} Story {n + 100}", 1950 + n % 60
        film = f"<{R}{title.replace(' ', '_')}>"
        triples += [
            (film, TYPE, f"<{O}Film>"),
            (film, LABEL, f'"{title}"@en'),
            (film, f"<{O}releaseDate>", f'"{year}-03-04"^^{DATE}'),
            (
                film,
                f"<{O}abstract>",
                f'"{title} is a {year} \\"drama\\" film — {"très long. " * (n * 5)}"@en',
            ),
            (film, f"<{O}director>", f"<{R}Réalisateur_{n % 7}>"),
            (f"<{R}Réalisateur_{n % 7}>", f"<{O}birthPlace>", f"<{R}Ōsaka>"),
            (film, "<http://dbpedia.org/property/language>", '"Français"@en'),
            (film, f"<{O}imdbId>", f'"{n + 1:07}"'),
            (film, "<http://www.w3.org/2002/07/owl#sameAs>", f"<http://www.wikidata.org/entity/Q{n + 1}>"),
            (f"<{R}Alias_é_{n}>", f"<{O}wikiPageRedirects>", film),
            (film, SUBJECT, f"<{R}Category:Orphan_é_{n % 3}>"),
            *((film, SUBJECT, concept) for concept in draw.sample(iris[1:], 3)),
        ]
        items.append((str(n), title, year))
    catalogue = pd.DataFrame(items, columns=["item", "title", "year"])
    return "".join(f"{s} {p} {o} .\n" for s, p, o in triples), catalogue


def freebase(genres=110, films=110):
    """In the dump's tab syntax."""
    triples, items = [], []
    for n in range(genres):
        triples += [(f"m.g{n}", "type.object.type", f"<{FB}film.film_genre>")]
        triples += [(f"m.g{n}", "type.object.name", f'"Genre é {n}"@{tag}') for tag in ("en", "fr")]
        relation = "child_genres" if n % 2 else "parent_genre"
        triples += [(f"m.g{n}", f"media_common.media_genre.{relation}", f"<{FB}m.g{n * 7 % genres}>")]
    for n in range(films):
        title, year = f"{WORDS[n % 5]} Story {n + 100}", 1950 + n % 60
        triples += [
            (f"m.f{n}", "type.object.type", f"<{FB}film.film>"),
            (f"m.f{n}", "type.object.name", f'"{title}"@en'),
            (f"m.f{n}", "film.film.initial_release_date", f'"{year}"^^{DATE.replace("date", "gYear")}'),
            (f"m.f{n}", "film.film.genre", f"<{FB}m.g{n % genres}>"),
            (f"m.g{n * 3 % genres}", "film.film_genre.films_in_this_genre", f"<{FB}m.f{n}>"),
            (f"m.f{n}", "film.film.directed_by", f"<{FB}m.p{n % 7}>"),
        ]
        items.append((str(n), title, year))
    catalogue = pd.DataFrame(items, columns=["item", "title", "year"])
    return "".join(f"<{FB}{s}>\t<{FB}{p}>\t{o}\t.\n" for s, p, o in triples), catalogue


def wikidata(genres=110, films=110):
    """Every other genre has only a `mul` label."""
    triples, items = [], []
    for n in range(1, genres):
        triples += [(n, f"<{WDT}P31>", f"<{WD}Q201658>"), (n, f"<{WDT}P279>", f"<{WD}Q{n // 3 + 1}>")]
        triples += [(n, LABEL, f'"tous {n}"@mul')] + [(n, LABEL, f'"genre é {n}"@en')] * (n % 2)
    for n in range(1000, 1000 + films):
        triples += [(n, f"<{WDT}P345>", f'"tt{n:07}"'), (n, f"<{WDT}P136>", f"<{WD}Q{n % (genres - 1) + 1}>")]
        triples += [(n, LABEL, f'"Été {n}"@mul'), (n, f"<{WDT}P57>", f"<{WD}Q{n + 9000}>")]
        items.append((str(n), f"Été {n}", f"{n:07}"))
    catalogue = pd.DataFrame(items, columns=["item", "title", "imdb"])
    return "".join(f"<{WD}Q{s}> {p} {o} .\n" for s, p, o in triples), catalogue


def products(recipe, source, items, folder):
    """All that the pipeline takes from a source, as the bytes of its files by name."""
    linking = link(items, recipe, source)
    pruned, concepts = film_taxonomy(recipe, source, linking.links["iri"].tolist())
    for name, product in {"whole": extract(recipe, source), "pruned": pruned, "links": linking}.items():
        (folder / name).mkdir(parents=True)
        product.save(folder / name)
    files = {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}
    tables = read_film_facts(recipe, source, linking.links)._asdict()
    facts = {name: table.values.tolist() for name, table in tables.items()}
    return files | facts | {"concepts": concepts, "linked": len(linking.links)}
