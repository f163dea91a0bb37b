"""`slice` of a 1 GB gzip dump, of which 490,000 lines are kept, against `zcat` piped to `grep -F`."""

import gzip
import random
import shlex
from collections.abc import Iterator
from pathlib import Path

from benchmarks.speed.harness import CINETAXA, Command, Peer, Row
from cinetaxa.dumps.plan import plan_slice
from cinetaxa.files import atomic_file
from cinetaxa.taxonomy import load_recipe

TEXT_BYTES = 10**9
NS = "http://rdf.freebase.com/ns/"
LANGUAGES = ["en", "de", "fr", "es", "it", "ru", "ja"]
TYPES = ["music.recording", "music.release_track", "people.person", "book.book", "location.location"]


def _topic(number: int, chance: random.Random, words: list[str]) -> str:
    """About as many names, types and other facts as a topic has in Freebase. One in 200 is a film."""
    kind = "film.film_genre" if number < 500 else "film.film" if number % 200 == 0 else chance.choice(TYPES)
    name = " ".join(chance.choices(words, k=3))
    facts = [(f"{NS}type.object.name", f'"{name}"@{tag}') for tag in LANGUAGES[: chance.choice([1, 1, 1, 4])]]
    for type_ in kind, "common.topic":
        facts.append((f"{NS}type.object.type", f"<{NS}{type_}>"))
        facts.append(("http://www.w3.org/1999/02/22-rdf-syntax-ns#type", f"<{NS}{type_}>"))
    facts.append(("http://www.w3.org/2000/01/rdf-schema#label", f'"{name}"@en'))
    facts.append((f"{NS}common.topic.description", f'"{" ".join(chance.choices(words, k=20))}"@en'))
    for _ in range(4):
        facts.append((f"{NS}type.object.key", f'"/authority/id/{chance.getrandbits(48):x}"'))
        facts.append((f"{NS}{kind}.related", f"<{NS}m.0{chance.getrandbits(28):x}>"))
    facts.append((f"{NS}{kind}.length", f"{chance.random() * 300:.1f}"))
    if kind == "film.film":
        facts.append((f"{NS}film.film.initial_release_date", f'"{chance.randrange(1920, 2015)}"'))
        facts += [(f"{NS}film.film.genre", f"<{NS}m.0{chance.randrange(500):x}>") for _ in range(3)]
    elif kind == "film.film_genre" and number:
        facts.append((f"{NS}media_common.media_genre.parent_genre", f"<{NS}m.0{chance.randrange(number):x}>"))
    return "".join(f"<{NS}m.0{number:x}>\t<{predicate}>\t{value}\t.\n" for predicate, value in facts)


def write_dump(path: Path, size: int, films: Path) -> None:
    """Made-up topics, with the lines of real `films` spread among them."""
    real = gzip.decompress(films.read_bytes()).splitlines(keepends=True)
    share = len(real) * 1_000_000 // size + 1
    chance = random.Random(0)
    words = ["".join(chance.choices("etaoinshrdlucmfw", k=chance.randint(3, 9))) for _ in range(5000)]
    with atomic_file(path) as partial, gzip.open(partial, "wb", compresslevel=6) as stream:
        number = 0
        while size > 0:
            size -= stream.write("".join(_topic(number + n, chance, words) for n in range(500)).encode())
            size -= stream.write(b"".join(real[-share:]))
            del real[-share:]
            number += 500
        stream.write(b"".join(real))


def rows(data: Path, scratch: Path) -> Iterator[Row]:
    dump = scratch / "freebase-with-films.gz"
    if not dump.exists():
        write_dump(dump, TEXT_BYTES, data / "freebase" / "films.nt.gz")
    # grep gets the same predicates, and does less: it keeps every name and type, and checks no line.
    patterns = [word for name in plan_slice(load_recipe("freebase")).predicates for word in ("-e", name)]
    pipe = f"{shlex.join(['zcat', str(dump)])} | LC_ALL=C {shlex.join(['grep', '-F', *patterns])} | wc -c"
    yield Row(
        "`slice` of a 1 GB gzip dump",
        Command([*CINETAXA, "slice", dump, "--for", "freebase", "--output", scratch / "slice.nt.gz"]),
        [Peer("`zcat` piped to `grep -F`", Command(["sh", "-c", pipe]), 2)],
    )
