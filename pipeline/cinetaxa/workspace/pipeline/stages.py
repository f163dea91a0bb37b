"""The stages of the pipeline. Each is answered from its artefact unless one of its inputs changed."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cinetaxa import curation, datasets, features, linking, recommenders, tags, taxonomy
from cinetaxa.curation import CURATED
from cinetaxa.errors import InputError
from cinetaxa.storage import digest, digest_file, digest_table
from cinetaxa.tables import write_table
from cinetaxa.workspace.pipeline.rare_attributes import without_rare_attributes
from cinetaxa.workspace.pipeline.sources import RecipeSource
from cinetaxa.workspace.store.artefacts import Artefact, Metadata
from cinetaxa.workspace.store.state import DATA_COUNTS, Deployment
from cinetaxa.workspace.store.store import Store

if TYPE_CHECKING:
    import pandas as pd

    from cinetaxa.datasets import Dataset
    from cinetaxa.features import Corpus
    from cinetaxa.linking import FilmGraph, Linking
    from cinetaxa.sparql import Source
    from cinetaxa.taxonomy import Recipe, Taxonomy
    from cinetaxa.workspace.project import Project

    Data = str | Path | Dataset

SKIPPED = "skipped.tsv"
"""In a dataset's artefact: the rows that were left out, and why."""


def data_fields(dataset: Artefact, read: Artefact) -> dict[str, Any]:
    """The fields of a `Deployment` that describe its dataset, and what was `read` before any filter."""
    keys = "content", *DATA_COUNTS
    served, whole = (
        {"dataset": each.key, "data": {key: each.metadata[key] for key in keys}} for each in (dataset, read)
    )
    return served | {"unfiltered": {} if whole == served else whole}


def _save(dataset: Dataset, folder: Path) -> Metadata:
    dataset.save(folder)
    if len(dataset.skipped):
        write_table(dataset.skipped, folder / SKIPPED)
    return {
        "edition": dataset.edition,
        "content": digest(list(map(digest_file, sorted(folder.iterdir()))))[:20],
        "catalogue": digest_table(dataset.items),
        "tags": digest_table(dataset.taggings),
        **dataset.counts,
        "skipped": len(dataset.skipped),
        "unread": {name: list(columns) for name, columns in dataset.unread.items()},
        "filters": list(map(asdict, dataset.preprocessing)),
    }


def links_digest(folder: Path) -> str:
    """A hash of the links that are saved in a folder."""
    return digest([digest_file(file) for file in sorted(folder.glob("link*"))])


def same_as(earlier: Iterable[Linking]) -> dict[str, dict[str, float]]:
    """For each film, the IRIs that earlier sources call the same as its link, with their confidence."""
    known: dict[str, dict[str, float]] = {}
    for links in earlier:
        for item, iris in links.same_as.items():
            known.setdefault(item, {}).update(iris)
    return known


def read_film_graph(
    recipe: Recipe,
    source: Source,
    links: pd.DataFrame,
    hierarchy: Taxonomy,
    concepts: Mapping[str, Sequence[str]],
) -> FilmGraph:
    """Ask for the linked films' facts, and join them with their `concepts`, which are given by IRI."""
    import pandas as pd

    pairs = zip(links["item"].tolist(), links["iri"].tolist(), strict=True)
    rows = [(item, concept) for item, iri in pairs for concept in concepts.get(iri, ())]
    attributes = pd.DataFrame(rows, columns=["item", "concept"], dtype="str")
    return linking.FilmGraph(hierarchy, links, attributes, *linking.read_film_facts(recipe, source, links))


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
            return _save(load() if more_tags is None else tags.join_tags(load(), load_tags()), folder)

        return self.store.artefacts.get("datasets", inputs, build)

    def filtered(self, dataset: Artefact, project: Project) -> Artefact:
        """Apply the project's rating threshold and k-core, if it has any."""
        return self._preprocessed(dataset, None, min_rating=project.min_rating, k_core=project.k_core)

    def linked_only(self, dataset: Artefact, project: Project, snapshots: Iterable[str]) -> Artefact:
        """If the project asks for it, keep only the films that one of the snapshots links."""
        if not project.linked_only:
            return dataset
        films = sorted({film for key in snapshots for film in self.store.snapshots[key].iris})
        return self._preprocessed(dataset, films, k_core=project.k_core)

    def _preprocessed(self, dataset: Artefact, films: Sequence[str] | None, **filters: Any) -> Artefact:
        if films is None and all(value is None for value in filters.values()):
            return dataset

        def build(folder: Path) -> Metadata:
            return _save(
                datasets.preprocess(datasets.Dataset.open(dataset.folder), films=films, **filters), folder
            )

        inputs = {"dataset": dataset.metadata["content"], "films": digest(films), **filters}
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
            "source": source.fingerprint(opened),
            "overrides": overrides and digest_file(overrides),
            "earlier": [links_digest(folder) for folder in earlier],
        }

        def build(folder: Path) -> Metadata:
            known = same_as(map(linking.Linking.open, earlier))
            items = datasets.Dataset.open(dataset.folder).items
            linking.link(items, recipe, opened, overrides=overrides, known=known).save(folder)
            return source.provenance(opened) | {"content": links_digest(folder)}

        stale = partial(source.is_stale, opened)
        return self.store.artefacts.get(f"links-{recipe.name}", inputs, build, stale=stale)

    def preload(self, sources: Iterable[RecipeSource], dataset: Artefact | None = None) -> None:
        """Start loading, in the background, the sources that are sure to be asked.

        Before the data is read, that is all of them in an empty workspace. Once there is a `dataset`, it is
        those to which its catalogue has never been linked.
        """
        state = self.store.state
        for source in sources:
            if dataset is None:
                needed = not state.current and not state.links
            else:
                inputs = {"catalogue": dataset.metadata["catalogue"]}
                needed = not any(self.store.artefacts.find_by_any_code(f"links-{source.name}", inputs))
            if needed:
                source.preload.start()

    def overrides_record(
        self, file: Path | None, sources: Sequence[RecipeSource], dataset: Artefact
    ) -> dict[str, Any]:
        """`Deployment.overrides`, by which the gate and `update` know the films whose overrides changed."""
        if file is None:
            return {}
        key = digest([digest_file(file), [source.name for source in sources], dataset.metadata["catalogue"]])
        if (current := self.store.state.current) and current.overrides.get("file") == key:
            return dict(current.overrides)
        items = datasets.Dataset.open(dataset.folder).items
        found = [linking.overridden_items(file, source.recipe, items) for source in sources]
        films = sorted(set().union(*found))
        return {
            "file": key,
            "films": {film: digest([each[film] for each in found if film in each])[:8] for film in films},
        }

    def walk(self, source: RecipeSource, opened: Source) -> Artefact:
        """Walk a whole taxonomy into a snapshot."""

        def make() -> Metadata:
            walked = taxonomy.extract(source.recipe, opened)
            result = source.provenance(opened, licence=walked.licence)
            return result | {"snapshot": self.store.snapshots.add(walked, result["origin"]).id}

        return self._snapshot("walk", source, opened, {}, make)

    def graph(self, dataset: Artefact, source: RecipeSource, opened: Source, links: Artefact) -> Artefact:
        """Put the linked films' facts, and the part of the taxonomy that they use, into a snapshot."""

        def make() -> Metadata:
            found = linking.Linking.open(links.folder)
            pruned, concepts = taxonomy.film_taxonomy(source.recipe, opened, found.links["iri"].tolist())
            graph = read_film_graph(source.recipe, opened, found.links, pruned, concepts)
            result = source.provenance(opened, links.metadata, licence=pruned.licence)
            films = datasets.Dataset.open(dataset.folder).items, graph, found
            return result | {"snapshot": self.store.snapshots.add(pruned, result["origin"], films).id}

        inputs = {"links": [links.key, links.metadata["content"], links.metadata["expires"]]}
        return self._snapshot("graph", source, opened, inputs, make)

    def _snapshot(
        self, kind: str, source: RecipeSource, opened: Source, inputs: Metadata, make: Callable[[], Metadata]
    ) -> Artefact:
        def stale(result: Metadata) -> bool:
            return source.is_stale(opened, result) or bool(self.store.snapshots[result["snapshot"]].damaged)

        return self.store.artefacts.get(
            f"{kind}-{source.recipe.name}",
            {**inputs, "recipe": source.recipe.digest, "source": source.fingerprint(opened)},
            lambda _folder: make(),
            stale=stale,
        )

    def curated(self, deployment: Deployment, *, extending: bool = False) -> Artefact:
        """Curate a deployment's sources into a snapshot or, when `extending`, add to the one in service."""
        snapshots, current = self.store.snapshots, self.store.state.current
        last = snapshots[current.curated] if current and current.curated else None
        last = None if last is None or last.damaged else last
        dataset = self.store.artefact("datasets", deployment.dataset)
        base = deployment.inputs.get("base_iri")

        def build(_folder: Path) -> Metadata:
            films = datasets.Dataset.open(dataset.folder)
            graphs = self._graphs(deployment, films)
            if extending and last:
                made = curation.extend(last.curated, films, graphs)
            else:
                previous = last.curated if last else None
                made = curation.curate(films, graphs, base=base or curation.DEFAULT_BASE, previous=previous)
            return {"snapshot": snapshots.add_curated(made).id}

        inputs = {
            "data": [dataset.metadata.get(key, dataset.key) for key in ("edition", "catalogue", "tags")],
            "snapshots": list(deployment.snapshots.items()),
            "rules": [curation.curation_inputs(), base],
            "extends": last.id if extending and last else None,
        }
        return self.store.artefacts.get(
            CURATED, inputs, build, stale=lambda result: bool(snapshots[result["snapshot"]].damaged)
        )

    def _graphs(self, deployment: Deployment, dataset: Dataset) -> dict[str, FilmGraph]:
        return {
            name: self.store.snapshots[key].graph(dataset.items) for name, key in deployment.snapshots.items()
        }

    def corpus(self, deployment: Deployment, dataset: Dataset) -> Corpus:
        """A deployment's `dataset` with its film graphs."""
        corpus = features.Corpus(dataset, self._graphs(deployment, dataset))
        least = deployment.inputs.get("min_attribute_films")
        return without_rare_attributes(corpus, least) if least else corpus

    def model(self, deployment: Deployment) -> Artefact:
        """Fit a deployment's model or, for an update, fold the data into the last run's."""
        name = str(deployment.model)
        if name not in recommenders.MODELS:
            recommenders.model_class(name)  # raises the error that lists the models

        def build(folder: Path) -> None:
            corpus = self.corpus(deployment, self.store.dataset(deployment.dataset))
            run = self.store.state.base_of(deployment)
            # Another model than the run's has no weights to keep, and neither has one whose data is lost.
            extends = deployment.base and _model_of(run) == _model_of(deployment)
            if extends and (earlier := self.store.dataset_if_stored(run.dataset)):
                fitted = recommenders.model_class(name).open(self.model(run).folder, earlier).fold_in(corpus)
            else:
                fitted = recommenders.fit(name, corpus, **deployment.settings)
            fitted.save(folder)

        return self.store.artefacts.get(
            f"model-{name}", _model_inputs(deployment) | {"base": deployment.base}, build
        )

    def models_by_any_code(self, deployment: Deployment) -> Iterator[Artefact]:
        """The stored models of a deployment, whichever release fitted them."""
        return self.store.artefacts.find_by_any_code(f"model-{deployment.model}", _model_inputs(deployment))


def _model_of(deployment: Deployment) -> tuple[str | None, dict[str, str]]:
    # As text, so that 120 from a project file and "120" from the command line are one setting.
    return deployment.model, {key: str(value) for key, value in deployment.settings.items()}


def _model_inputs(deployment: Deployment) -> dict[str, Any]:
    least = deployment.inputs.get("min_attribute_films")
    return ({"min_attribute_films": least} if least else {}) | {
        "dataset": deployment.data["content"],
        "snapshots": dict(deployment.snapshots),
        "settings": _model_of(deployment)[1],
    }
