"""The stages of the pipeline. Each is answered from its artefact unless one of its inputs changed."""

from __future__ import annotations

import hashlib
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cinetaxa import datasets, features, linking, recommenders, sparql, tags, taxonomy
from cinetaxa.bundled import QUERIES
from cinetaxa.datasets import data_files
from cinetaxa.errors import InputError
from cinetaxa.files import write_text
from cinetaxa.sparql import is_endpoint, rdf_files, without_login
from cinetaxa.storage import digest, digest_file
from cinetaxa.workspace.artefacts import Artefact, Artefacts, Facts, code_digest
from cinetaxa.workspace.snapshots import Snapshots

if TYPE_CHECKING:
    from collections.abc import Callable
    from contextlib import AbstractContextManager

    import pandas as pd

    from cinetaxa.datasets import Dataset
    from cinetaxa.features import Corpus
    from cinetaxa.sparql import Access, Source
    from cinetaxa.taxonomy import Recipe

    Data = str | Path | Dataset

SKIPPED = "skipped.tsv"
"""In a dataset's artefact: the rows that were left out, and why."""


def _digest_frame(frame: pd.DataFrame) -> str:
    from pandas.util import hash_pandas_object

    return hashlib.sha256(hash_pandas_object(frame, index=False).to_numpy().tobytes()).hexdigest()


def _digest_links(folder: Path) -> str:
    return digest([digest_file(file) for file in sorted(folder.glob("link*"))])


@dataclass(frozen=True)
class Subject:
    """A recipe, and the source that it is asked of: the given locations, or its own endpoint."""

    recipe: Recipe
    given: Sequence[str]
    access: Access

    @cached_property
    def locations(self) -> list[str]:
        if not self.given and not self.recipe.endpoint:
            raise InputError(
                f"The recipe {self.recipe.name} has no endpoint of its own; name a source for it."
            )
        return list(self.given) or [str(self.recipe.endpoint)]

    @property
    def default_graphs(self) -> dict[str, str]:
        """A recipe's graph name holds for its own endpoint, if it has one. Elsewhere it matches nothing."""
        graph, home = self.recipe.default_graph, self.recipe.endpoint
        return {url: graph for url in self.locations if graph and home in (None, url)}

    @property
    def files(self) -> list[Path]:
        return [file for location in self.locations for file in rdf_files(location)]

    @cached_property
    def fingerprint(self) -> list[str]:
        """A hash for each file and each address. A URL's parameters may hold a secret."""
        files = list(map(digest_file, self.files))
        urls = filter(is_endpoint, self.locations)
        return sorted(files + [digest([without_login(url), self.default_graphs.get(url)]) for url in urls])

    def check(self) -> None:
        """Fail now if a file is missing."""
        for location in self.locations:
            rdf_files(location)

    def open(self) -> AbstractContextManager[Source]:
        return sparql.open_source(self.locations, self.access, default_graph=self.default_graphs)

    def is_stale(self, source: Source, facts: Facts) -> bool:
        """Whether an artefact rests on answers that have expired, or are not the ones in the cache."""
        if facts["expires"] is None:
            return False
        expired = facts["expires"] <= time.time() and not self.access.offline
        return expired or facts["generations"] != source.generations

    def facts(self, source: Source, earlier: Facts | None = None) -> dict[str, Any]:
        """Where a stage's answers came from, joined with those of the stage that it builds on."""
        expiries = [when for when in (source.expires, earlier and earlier["expires"]) if when]
        queries = {**(earlier["origin"]["queries"] if earlier else {}), **source.queries}
        origin = {"source": source.describe(), "licence": self.recipe.licence, "recipe": self.recipe.digest}
        return {
            "expires": min(expiries, default=None),
            "generations": source.generations,
            "origin": origin | {"queries": dict(sorted(queries.items()))},
        }


@dataclass(frozen=True)
class Stages:
    """Runs single stages. It puts nothing in service."""

    artefacts: Artefacts
    snapshots: Snapshots
    downloads: Path

    def _read(self, data: Data, *, offline: bool, ratings: bool) -> tuple[object, Callable[[], Dataset]]:
        if not isinstance(data, str | Path):
            frames = map(_digest_frame, (data.items, data.ratings, data.taggings))
            return [data.edition, data.scale.low, data.scale.high, *frames], lambda: data
        files = data_files(data, downloads=self.downloads, offline=offline)
        # The folder's name counts, since it can tell editions with the same layout apart.
        hashes = {f"{file.resolve().parent.name}/{file.name}": digest_file(file) for file in files}
        return hashes, lambda: datasets.load_dataset(
            data, downloads=self.downloads, offline=offline, ratings=ratings
        )

    def dataset(self, data: Data, more_tags: Data | None, *, offline: bool, ratings: bool = True) -> Artefact:
        """Read the films, their ratings and their tags."""
        marks, load = self._read(data, offline=offline, ratings=ratings)
        inputs = {"data": marks, "ratings": ratings, "code": code_digest("datasets")}
        if more_tags is not None:
            tag_marks, load_tags = self._read(more_tags, offline=offline, ratings=False)
            inputs |= {"tags": tag_marks, "code": code_digest("datasets", "tags")}

        def build(folder: Path) -> Facts:
            dataset = load() if more_tags is None else tags.join_tags(load(), load_tags())
            dataset.save(folder)
            if len(dataset.skipped):
                from cinetaxa.tsv import to_tsv

                write_text(folder / SKIPPED, to_tsv(dataset.skipped))
            return {
                "edition": dataset.edition,
                "catalogue": _digest_frame(dataset.items),
                "films": len(dataset.items),
                "users": len(dataset.ratings["user"].cat.categories),
                "ratings": len(dataset.ratings),
                "taggings": len(dataset.taggings),
                "skipped": len(dataset.skipped),
            }

        return self.artefacts.get("datasets", inputs, build)

    def links(
        self,
        dataset: Artefact,
        subject: Subject,
        source: Source,
        overrides: Path | None,
        earlier: Sequence[Path],
    ) -> Artefact:
        """Link the films. The owl:sameAs of the links in the `earlier` folders count as evidence."""
        recipe = subject.recipe
        if recipe.link_queries is None:
            raise InputError(
                f"The recipe {recipe.name} has no [link] table, so films cannot be linked to it."
            )
        # A source that is reached through DBpedia's owl:sameAs is also asked DBpedia's queries.
        queries = sorted(recipe.link_queries.glob("*.rq")) + sorted(QUERIES.glob("dbpedia/link/*.rq"))
        inputs = {
            "catalogue": dataset.facts["catalogue"],
            "name": recipe.name,
            "queries": [digest_file(file) for file in queries],
            "source": subject.fingerprint,
            "overrides": overrides and digest_file(overrides),
            "earlier": [_digest_links(folder) for folder in earlier],
            "code": code_digest("sparql", "datasets", "linking"),
        }

        def build(folder: Path) -> Facts:
            known: dict[str, dict[str, float]] = {}
            for links in earlier:
                for item, iris in linking.Linking.open(links).same_as.items():
                    known.setdefault(item, {}).update(iris)
            items = datasets.Dataset.open(dataset.folder).items
            linking.link(items, recipe, source, overrides=overrides, known=known).save(folder)
            return subject.facts(source) | {"content": _digest_links(folder)}

        stale = partial(subject.is_stale, source)
        return self.artefacts.get(f"links-{recipe.name}", inputs, build, stale=stale)

    def walk(self, subject: Subject, source: Source) -> Artefact:
        """Walk a whole taxonomy into a snapshot."""

        def make() -> Facts:
            walked = taxonomy.extract(subject.recipe, source)
            facts = subject.facts(source)
            return facts | {"snapshot": self.snapshots.add(walked, facts["origin"]).id}

        return self._snapshot("walk", subject, source, {"code": code_digest("sparql", "taxonomy")}, make)

    def graph(self, dataset: Artefact, subject: Subject, source: Source, links: Artefact) -> Artefact:
        """Put the linked films' facts, and the part of the taxonomy that they use, into a snapshot."""

        def make() -> Facts:
            import pandas as pd

            found = linking.Linking.open(links.folder)
            pruned, concepts = taxonomy.film_taxonomy(subject.recipe, source, found.links["iri"].tolist())
            pairs = zip(found.links["item"], found.links["iri"], strict=True)
            rows = [(item, concept) for item, iri in pairs for concept in concepts.get(iri, ())]
            attributes = pd.DataFrame(rows, columns=["item", "concept"], dtype="str")
            people, abstracts = linking.film_facts(subject.recipe, source, found.links)
            graph = features.FilmGraph(pruned, found.links, attributes, people, abstracts)
            facts = subject.facts(source, links.facts)
            films = datasets.Dataset.open(dataset.folder).items, graph, found
            return facts | {"snapshot": self.snapshots.add(pruned, facts["origin"], films).id}

        inputs = {
            "links": [links.key, links.facts["content"], links.facts["expires"]],
            "code": code_digest("sparql", "taxonomy", "linking"),
        }
        return self._snapshot("graph", subject, source, inputs, make)

    def _snapshot(
        self, kind: str, subject: Subject, source: Source, inputs: Facts, make: Callable[[], Facts]
    ) -> Artefact:
        def stale(facts: Facts) -> bool:
            return subject.is_stale(source, facts) or bool(self.snapshots[facts["snapshot"]].damaged)

        return self.artefacts.get(
            f"{kind}-{subject.recipe.name}",
            {**inputs, "recipe": subject.recipe.digest, "source": subject.fingerprint},
            lambda _folder: make(),
            stale=stale,
        )

    def corpus(self, dataset: Dataset, snapshots: Mapping[str, str]) -> Corpus:
        """A dataset with the film graphs in these snapshots."""
        return features.Corpus(
            dataset, {name: self.snapshots[key].graph(dataset.items) for name, key in snapshots.items()}
        )

    def model(
        self, name: str, settings: Mapping[str, Any], dataset: Artefact, snapshots: Mapping[str, str]
    ) -> Artefact:
        """Build the features and fit a model."""
        if name not in recommenders.MODELS:
            recommenders.model_class(name)  # raises the error that lists the models
        inputs = {
            "dataset": dataset.key,
            "snapshots": dict(snapshots),
            # As text, so that 120 from a project file and "120" from the command line are one setting.
            "settings": {key: str(value) for key, value in settings.items()},
            "code": code_digest("features", "tags", "recommenders"),
        }

        def build(folder: Path) -> None:
            corpus = self.corpus(datasets.Dataset.open(dataset.folder), snapshots)
            recommenders.fit(name, corpus, **settings).save(folder)

        return self.artefacts.get(f"model-{name}", inputs, build)
