"""`link`: the linking stage alone. Its result is kept for review, and nothing enters service."""

from __future__ import annotations

import logging
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from cinetaxa import datasets, linking, taxonomy
from cinetaxa.bundled import bundled_recipes
from cinetaxa.workspace.locations import absolute, storable
from cinetaxa.workspace.pipeline.sources import RecipeSource
from cinetaxa.workspace.pipeline.stages import Stages
from cinetaxa.workspace.pipeline.summary import unread_note
from cinetaxa.workspace.store.artefacts import Artefact
from cinetaxa.workspace.store.store import Store

if TYPE_CHECKING:
    from cinetaxa.linking import Linking
    from cinetaxa.taxonomy import Recipe
    from cinetaxa.workspace.pipeline.stages import Data

log = logging.getLogger(__name__)


def link(
    stages: Stages,
    data: Data,
    to: str | Path | None,
    source: RecipeSource,
    overrides: str | Path | None,
    output: Path | None,
) -> Linking:
    """Link a catalogue to one source. The arguments are those of `Workspace.link`."""
    store = stages.store
    source.check()
    with store.locked():
        fixed = store.overrides_to_apply(overrides)
        stages.preload([source])
        dataset = stages.dataset(data, None, offline=source.access.offline, ratings=False)
        stages.preload([source], dataset)
        if note := unread_note(dataset.metadata):
            log.info(note)
        with source.open() as answers:
            links = stages.links(
                dataset, source, answers, fixed, _earlier_links(store, dataset, source.recipe)
            )
            found = linking.Linking.open(links.folder)
            if found.links.empty:  # as from a server that is still loading
                answers.discard_answers()
        if not links.built:
            for endpoint in links.metadata["origin"]["source"]["endpoints"]:
                url, since = endpoint["url"], endpoint["oldest_answer"]
                log.info(f"{url}: used answers cached since {since}; --refresh asks again.")
        latest = {
            "data": absolute(data) if isinstance(data, str | Path) else "",
            "recipe": absolute(to) if to and str(to).lower() not in bundled_recipes() else "",
            "sources": "\n".join(map(storable, source.given)),
            "dataset": dataset.key,
            "links": links.key,
        }
        others = {name: keys for name, keys in store.state.links.items() if name != source.name}
        store.commit(replace(store.state, links=others | {source.name: latest}))
        if output:
            items = datasets.Dataset.open(dataset.folder).items
            linking.write_links(found, items, source.name, output, edition=dataset.metadata["edition"])
    log.info(
        f"Linked {len(found.links):,} of {dataset.metadata['films']:,} films to {source.name}. "
        "`cinetaxa links review` lists the doubtful and the missing."
    )
    return found


def _earlier_links(store: Store, dataset: Artefact, recipe: Recipe) -> list[Path]:
    """The folders of this catalogue's latest links to the sources that are linked before `recipe`."""
    linked = {*store.state.links, *store.state.graphs}.intersection(bundled_recipes()) - {recipe.name}
    order = [each.name for each in taxonomy.in_link_order([*map(taxonomy.load_recipe, linked), recipe])]
    found = (_latest_links(store, dataset, name) for name in order[: order.index(recipe.name)])
    return [folder for folder in found if folder]


def _latest_links(store: Store, dataset: Artefact, name: str) -> Path | None:
    keys = store.state.links.get(name)
    if keys and (links := store.artefacts.find(f"links-{name}", keys["links"])):
        linked = store.artefacts.find("datasets", keys["dataset"])
        return (
            links.folder if linked and linked.metadata["catalogue"] == dataset.metadata["catalogue"] else None
        )
    if name not in store.state.graphs:
        return None
    snapshot = store.snapshots[store.state.graphs[name].snapshot]
    whole = snapshot.describes(datasets.Dataset.open(dataset.folder).items)
    return snapshot.checked() / "links" if whole else None
