"""The stages of the pipeline. Each is answered from its artefact unless one of its inputs changed."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cinetaxa import datasets, features, linking, recommenders, tags, taxonomy
from cinetaxa.errors import InputError
from cinetaxa.files import write_text
from cinetaxa.storage import digest, digest_file, digest_table
from cinetaxa.workspace.pipeline.sources import RecipeSource
from cinetaxa.workspace.store.artefacts import Artefact, Metadata
from cinetaxa.workspace.store.store import Store

if TYPE_CHECKING:
    from collections.abc import Callable

    from cinetaxa.datasets import Dataset
    from cinetaxa.features import Corpus
    from cinetaxa.sparql import Source

    Data = str | Path | Dataset

SKIPPED = "skipped.tsv"
"""In a dataset's artefact: the rows that were left out, and why."""


def _digest_links(folder: Path) -> str:
    return digest([digest_file(file) for file in sorted(folder.glob("link*"))])


@dataclass(frozen=True)
class Stages:
    """One method for each stage. Each stores its result, and puts nothing in service."""

    store: Store

    def _read(self, data: Data, *, offline: bool, ratings: bool) -> tuple[object, Callable[[], Dataset]]:
        if not isinstance(data, str | Path):
            frames = map(digest_table, (data.items, data.ratings, data.taggings))
            return [data.edition, data.scale.low, data.scale.high, *frames], lambda: data
        files = datasets.data_files(data, downloads=self.store.downloads, offline=offline)
        # The folder's name counts, since it can tell editions with the same layout apart.
        hashes = {f"{file.resolve().parent.name}/{file.name}": digest_file(file) for file in files}
        return hashes, lambda: datasets.load_dataset(
            data, downloads=self.store.downloads, offline=offline, ratings=ratings
        )

    def dataset(self, data: Data, more_tags: Data | None, *, offline: bool, ratings: bool = True) -> Artefact:
        """Read the films, their ratings and their tags."""
        hashes, load = self._read(data, offline=offline, ratings=ratings)
        inputs = {"data": hashes, "ratings": ratings}
        if more_tags is not None:
            tag_hashes, load_tags = self._read(more_tags, offline=offline, ratings=False)
            inputs |= {"tags": tag_hashes}

        def build(folder: Path) -> Metadata:
            dataset = load() if more_tags is None else tags.join_tags(load(), load_tags())
            dataset.save(folder)
            if len(dataset.skipped):
                from cinetaxa.tsv import to_tsv

                write_text(folder / SKIPPED, to_tsv(dataset.skipped))
            return {
                "edition": dataset.edition,
                "catalogue": digest_table(dataset.items),
                "films": len(dataset.items),
                "users": len(dataset.ratings["user"].cat.categories),
                "ratings": len(dataset.ratings),
                "taggings": len(dataset.taggings),
                "skipped": len(dataset.skipped),
            }

        return self.store.artefacts.get("datasets", inputs, build)

    def links(
        self,
        dataset: Artefact,
        source: RecipeSource,
        opened: Source,
        overrides: Path | None,
        earlier: Sequence[Path],
    ) -> Artefact:
        """Link the films. The owl:sameAs of the links in the `earlier` folders count as evidence."""
        recipe = source.recipe
        if recipe.link_queries is None:
            raise InputError(
                f"The recipe {recipe.name} has no [link] table, so films cannot be linked to it."
            )
        inputs = {
            "catalogue": dataset.metadata["catalogue"],
            "name": recipe.name,
            "linker": linking.linker_inputs(recipe),
            "source": source.fingerprint,
            "overrides": overrides and digest_file(overrides),
            "earlier": [_digest_links(folder) for folder in earlier],
        }

        def build(folder: Path) -> Metadata:
            known: dict[str, dict[str, float]] = {}
            for links in earlier:
                for item, iris in linking.Linking.open(links).same_as.items():
                    known.setdefault(item, {}).update(iris)
            items = datasets.Dataset.open(dataset.folder).items
            linking.link(items, recipe, opened, overrides=overrides, known=known).save(folder)
            return source.provenance(opened) | {"content": _digest_links(folder)}

        stale = partial(source.is_stale, opened)
        return self.store.artefacts.get(f"links-{recipe.name}", inputs, build, stale=stale)

    def walk(self, source: RecipeSource, opened: Source) -> Artefact:
        """Walk a whole taxonomy into a snapshot."""

        def make() -> Metadata:
            walked = taxonomy.extract(source.recipe, opened)
            result = source.provenance(opened)
            return result | {"snapshot": self.store.snapshots.add(walked, result["origin"]).id}

        return self._snapshot("walk", source, opened, {}, make)

    def graph(self, dataset: Artefact, source: RecipeSource, opened: Source, links: Artefact) -> Artefact:
        """Put the linked films' facts, and the part of the taxonomy that they use, into a snapshot."""

        def make() -> Metadata:
            import pandas as pd

            found = linking.Linking.open(links.folder)
            pruned, concepts = taxonomy.film_taxonomy(source.recipe, opened, found.links["iri"].tolist())
            pairs = zip(found.links["item"], found.links["iri"], strict=True)
            rows = [(item, concept) for item, iri in pairs for concept in concepts.get(iri, ())]
            attributes = pd.DataFrame(rows, columns=["item", "concept"], dtype="str")
            people, abstracts = linking.film_facts(source.recipe, opened, found.links)
            graph = features.FilmGraph(pruned, found.links, attributes, people, abstracts)
            result = source.provenance(opened, links.metadata)
            films = datasets.Dataset.open(dataset.folder).items, graph, found
            return result | {"snapshot": self.store.snapshots.add(pruned, result["origin"], films).id}

        inputs = {
            "links": [links.key, links.metadata["content"], links.metadata["expires"]],
        }
        return self._snapshot("graph", source, opened, inputs, make)

    def _snapshot(
        self, kind: str, source: RecipeSource, opened: Source, inputs: Metadata, make: Callable[[], Metadata]
    ) -> Artefact:
        def stale(result: Metadata) -> bool:
            return source.is_stale(opened, result) or bool(self.store.snapshots[result["snapshot"]].damaged)

        return self.store.artefacts.get(
            f"{kind}-{source.recipe.name}",
            {**inputs, "recipe": source.recipe.digest, "source": source.fingerprint},
            lambda _folder: make(),
            stale=stale,
        )

    def corpus(self, dataset: Dataset, snapshots: Mapping[str, str]) -> Corpus:
        """A dataset with the film graphs in these snapshots."""
        return features.Corpus(
            dataset, {name: self.store.snapshots[key].graph(dataset.items) for name, key in snapshots.items()}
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
        }

        def build(folder: Path) -> None:
            corpus = self.corpus(datasets.Dataset.open(dataset.folder), snapshots)
            recommenders.fit(name, corpus, **settings).save(folder)

        return self.store.artefacts.get(f"model-{name}", inputs, build)
