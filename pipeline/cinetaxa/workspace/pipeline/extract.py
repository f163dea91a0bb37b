"""`extract`: walks one whole taxonomy into a snapshot, and puts that through the gate."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from cinetaxa import rdf, taxonomy
from cinetaxa.workspace.history import History
from cinetaxa.workspace.locations import storable
from cinetaxa.workspace.pipeline.job import start_job
from cinetaxa.workspace.pipeline.sources import RecipeSource
from cinetaxa.workspace.pipeline.stages import Stages
from cinetaxa.workspace.pipeline.summary import Extraction


def extract(
    stages: Stages, source: RecipeSource, options: Mapping[str, Any], output: Path | None, *, force: bool
) -> Extraction:
    """Walk a whole taxonomy. `output` is written after the gate and before the commit."""
    store = stages.store
    source.check()
    if output:
        rdf.output_syntax(output)
    with start_job(store, "extract", force=force) as job:
        with job.asking(source) as answers:
            walk = stages.walk(source, answers)
        # The origin has the locations as they were typed. The guard on outputs must find them from anywhere.
        origin = {**walk.metadata["origin"], "places": list(map(storable, source.locations))}
        job.propose(source.recipe, source.options(options), {**walk.metadata, "origin": origin})
        verdict = job.pass_gate()
        [event] = verdict.events
        if output:
            taxonomy.copy_skos(store.snapshots[event.snapshot].checked(), output)
        job.commit(verdict, remade=[source.name] if walk.built else [])
    return Extraction(event.name, event.snapshot, History(store).describe(event), verdict.results)
