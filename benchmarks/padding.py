"""Made-up films and redirects that bring the DBpedia extract to the size of the live source."""

import gzip
import random
import re
from pathlib import Path

from cinetaxa.datasets import title_key

FILMS, REDIRECTS = 180_000, 1_000_000
DBR, DBO = "http://dbpedia.org/resource/", "http://dbpedia.org/ontology/"
TYPE, LABEL = "http://www.w3.org/1999/02/22-rdf-syntax-ns#type", "http://www.w3.org/2000/01/rdf-schema#label"
SUBJECT = "http://purl.org/dc/terms/subject"


def write_padding(extract: Path, output: Path) -> Path:
    """Titles are drawn from the real titles' words, so a search by word finds as many as it would live."""
    real = re.findall(
        r'<(\S+)> \S+ "(.+)"@en', gzip.decompress((extract / "films.nt.gz").read_bytes()).decode()
    )
    titles = [label.partition(" (")[0] for _, label in real]
    words = [word for title in titles for word in title.split() if word.isalpha()]
    pages, taken, draw = [iri for iri, _ in real], set(map(title_key, titles)), random.Random(0)
    with output.open("w", encoding="utf-8") as stream:
        while len(pages) < FILMS:
            title = " ".join(draw.choices(words, k=draw.randint(3, 5)))
            if (key := title_key(title)) not in taken:
                taken.add(key)
                pages.append(page := DBR + title.replace(" ", "_"))
                stream.write(f'<{page}> <{TYPE}> <{DBO}Film> .\n<{page}> <{LABEL}> "{title}"@en .\n')
                stream.write(f"<{page}> <{SUBJECT}> <{DBR}Category:{draw.randint(1915, 2022)}_films> .\n")
        for number in range(REDIRECTS):
            alias = f"{DBR}{'_'.join(draw.choices(words, k=3))}_{number}"
            stream.write(f"<{alias}> <{DBO}wikiPageRedirects> <{pages[number % FILMS]}> .\n")
    return output
