"""`curate` with a memory. It is half the work of a run on the world, and most runs give it the same input."""

from dataclasses import fields, is_dataclass

import pandas as pd

from cinetaxa.curation import curate

_results = {}


def content(value):
    if isinstance(value, pd.DataFrame):
        return value.to_numpy().tolist()
    return [content(getattr(value, field.name)) for field in fields(value)] if is_dataclass(value) else value


def curate_once(dataset, graphs, **options):
    inputs = dataset.edition, dataset.items, dataset.taggings, *graphs, *graphs.values()
    key = repr([*map(content, inputs), {name: content(value) for name, value in options.items()}])
    if key not in _results:
        _results[key] = curate(dataset, graphs, **options)
    return _results[key]
