"""The bundled queries on a real server."""

import pytest

from cinetaxa.sparql import Access, open_source
from cinetaxa.taxonomy import film_taxonomy, load_recipe
from tests.sparql.virtuoso import virtuoso  # noqa: F401
from tests.taxonomy.test_walk import FREEBASE, WIKIDATA

# More genres than the server's row cap, each under the one before it in tens.
GRAPHS = {
    "freebase": FREEBASE
    + "".join(
        f':g{n} :type.object.type :film.film_genre ; :type.object.name "Géne {n}"@en ; '
        f":media_common.media_genre.parent_genre :g{n // 10} . <urn:film> :film.film.genre :g{n} .\n"
        for n in range(130)
    ),
    "wikidata": WIKIDATA
    + "".join(
        f':Q{n} p:P31 :Q201658 ; rdfs:label "Géne {n}"@{"en" if n % 2 else "mul"}, "autre"@fr ; '
        f"p:P279 :Q{n // 10} . <urn:film> p:P136 :Q{n} .\n"
        for n in range(130)
    ),
}


@pytest.mark.parametrize("name", GRAPHS)
def test_a_server_and_a_file_give_the_same_genres(virtuoso, tmp_path, name):  # noqa: F811
    file = tmp_path / "genres.ttl"
    file.write_text(GRAPHS[name], encoding="utf-8")
    results = []
    for location in (virtuoso.load(file), str(file)):
        with open_source([location], Access(tmp_path / "cache")) as source:
            results.append(film_taxonomy(load_recipe(name), source, ["urn:film"]))
    assert results[0] == results[1]
    taxonomy, _ = results[0]
    assert (len(taxonomy.labels), taxonomy.height) == (131, 4)
    assert taxonomy.find("gene 128").endswith("128")
