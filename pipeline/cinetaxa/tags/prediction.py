"""Predicted tags for the films of a catalogue."""

import logging
import math
from collections.abc import Iterable

import numpy as np
import pandas as pd

from cinetaxa.columns import is_in
from cinetaxa.errors import InputError
from cinetaxa.features import Corpus
from cinetaxa.tags.clouds import top_tags
from cinetaxa.tags.descriptions import film_descriptions
from cinetaxa.tags.folding import Folding
from cinetaxa.tags.predictor import TagPredictor
from cinetaxa.text import counted

log = logging.getLogger(__name__)

# Tagged films that are asked for lose their tags, but never more than this share of them at once.
_MAX_HIDDEN_SHARE = 0.25


def predict_tags(
    corpus: Corpus, items: Iterable[object] | None = None, *, n: int = 5, folding: Folding = Folding.CONCEPTS
) -> pd.DataFrame:
    """Predict the `n` likeliest tags of films, by default the untagged ones, as `item tag weight`.

    A film's own tags never feed its prediction: it is made by a predictor that has not seen them.
    """
    if n < 1:
        raise InputError(f"Cannot list {n} tags; ask for at least 1.")
    taggings = corpus.dataset.taggings
    if taggings.empty:
        raise InputError(
            "The data has no tags to learn from. Join another edition's with `cinetaxa run DATA --tags DATA`."
        )
    described = film_descriptions(corpus)
    tagged = is_in(described.index, taggings["item"])
    if items is None:
        asked = np.flatnonzero(~tagged)
    else:
        ids = pd.Index(list(dict.fromkeys(map(str, items))), dtype="str")
        asked = described.index.get_indexer(ids)
        if len(unknown := ids[asked < 0]):
            raise InputError(f"The catalogue has no film with the id {', '.join(map(repr, unknown[:5]))}.")

    hidden = np.sort(asked[tagged[asked]])
    if len(hidden) == tagged.sum() == 1:
        raise InputError("The only tagged film is among those asked for, so there is nothing to learn from.")
    rounds = min(len(hidden), math.ceil(len(hidden) / (_MAX_HIDDEN_SHARE * tagged.sum()))) or 1
    groups = [hidden[start::rounds] for start in range(rounds)]
    groups[0] = np.append(groups[0], asked[~tagged[asked]])
    if len(hidden):
        log.info(f"The tags of {counted(len(hidden), 'film')} were hidden from their own predictions.")

    tables = []
    for group in groups:
        films = described.iloc[group]
        predictor = TagPredictor(described, taggings[~is_in(taggings["item"], films.index)], folding)
        found = top_tags(predictor.predict(films, n, fill=True))
        names = pd.array(predictor.names, dtype="str")
        tables.append(found.assign(row=group[found["row"]], tag=names[found["tag"].to_numpy()]))
    table = pd.concat(tables)
    table = table.iloc[np.argsort(pd.Index(asked).get_indexer(table["row"]), kind="stable")]
    return pd.DataFrame(
        {
            "item": described.index[table["row"]],
            "tag": table["tag"].array,
            "weight": table["weight"].to_numpy(),
        }
    )
