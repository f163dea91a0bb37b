"""Looking up the tag cloud of one film or one user."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.sparse import csr_array, load_npz, save_npz

from cinetaxa.columns import is_in
from cinetaxa.errors import InputError
from cinetaxa.features import Corpus, unit_rows
from cinetaxa.files import write_text
from cinetaxa.tags.clouds import applications, collaborative_clouds, top_tags
from cinetaxa.tags.folding import Folding
from cinetaxa.tags.profiles import mix_clouds
from cinetaxa.tags.ranking import Viewer
from cinetaxa.tags.vocabulary import Vocabulary
from cinetaxa.text import counted

_NAMES, _CODES, _ATTRIBUTES = "names.json", "codes.npy", "attributes.npz"


@dataclass(frozen=True)
class Cloud:
    """One tag cloud: tags with their weights, heaviest first. `source` says what it was made from."""

    title: str
    source: str
    weights: dict[str, float]

    def to_frame(self) -> pd.DataFrame:
        """The cloud as a table of `tag` and `weight`."""
        return pd.DataFrame(self.weights.items(), columns=["tag", "weight"])


class Clouds:
    """The tag clouds of a corpus's films and users. Attributes stand in where there are no tags."""

    def __init__(
        self, corpus: Corpus, folding: Folding = Folding.SPELLING, *, saved: Path | None = None
    ) -> None:
        """`saved` is a folder that `save` filled for this corpus. With it, only the dataset is read."""
        self._corpus, self._items = corpus, pd.Index(corpus.dataset.items["item"])
        self._make_attributes: Callable[[], csr_array]
        if saved:
            self._names, self._codes = json.loads((saved / _NAMES).read_bytes()), np.load(saved / _CODES)
            self._make_attributes = partial(load_npz, saved / _ATTRIBUTES)
        else:
            vocabulary = Vocabulary([corpus.dataset.taggings["tag"]], corpus, folding)
            self._names, self._codes = vocabulary.names, vocabulary.codes[0]
            self._make_attributes = partial(vocabulary.attribute_clouds, self._items)
        self._taggings = corpus.dataset.taggings

    def _counts(self, chosen: np.ndarray | slice) -> csr_array:
        """Films × tags: how many users applied each tag to each film, among the chosen taggings."""
        applied = applications(self._taggings[chosen], self._items, self._codes[chosen])
        return collaborative_clouds(applied, (len(self._items), len(self._names)))

    @cached_property
    def _attributes(self) -> csr_array:
        return self._make_attributes()

    def save(self, folder: Path) -> None:
        """Store the folded tags and the attribute clouds, which are slow to make."""
        write_text(folder / _NAMES, json.dumps(self._names))
        np.save(folder / _CODES, self._codes)
        save_npz(folder / _ATTRIBUTES, self._attributes, compressed=False)

    def _cloud(self, title: str, source: str, row: csr_array, n: int | None) -> Cloud:
        found = top_tags(row, n)
        names = [self._names[tag] for tag in found["tag"]]
        return Cloud(title, source, dict(zip(names, found["weight"].tolist(), strict=True)))

    def film(self, item: str | int, n: int | None = 40, *, attributes: bool = False) -> Cloud:
        """A film's cloud: counts of everyone's tags, or its attributes if untagged or on request."""
        if str(item) not in self._items:
            raise InputError(f"The catalogue has no film with the id {item}.")
        row = self._items.get_loc(str(item))
        title = self._corpus.dataset.items["title"].iloc[row]
        counts = self._counts(is_in(self._taggings["item"], [str(item)]))[[row]]
        if counts.nnz and not attributes:
            return self._cloud(title, "everyone's tags", counts, n)
        return self._cloud(title, "its attributes and their ancestors", self._attributes[[row]], n)

    def user(self, user: str | int, n: int | None = 40, *, attributes: bool = False) -> Cloud:
        """A user's cloud: counts of their own tags, or else the mean cloud of the films that they liked."""
        title = f"User {user}"
        own = self._counts(is_in(self._taggings["user"], [str(user)]))
        if own.nnz and not attributes:
            return self._cloud(title, "their own tags", csr_array(own.sum(axis=0)[None]), n)
        history = Viewer.of(user, self._corpus).history
        films = self._items.get_indexer(history)
        clouds = self._attributes[films]
        if not attributes:
            clouds = mix_clouds(self._counts(is_in(self._taggings["item"], history))[films], clouds, 0)
        source = f"the {'attributes' if attributes else 'clouds'} of their {counted(len(films), 'film')}"
        return self._cloud(title, source, csr_array(unit_rows(clouds).mean(axis=0)[None]), n)

    def to_frame(self) -> pd.DataFrame:
        """All films' clouds as a table: `item tag weight source`. `source` is `tags` or `attributes`."""
        tables = [
            top_tags(clouds).assign(source=source)
            for source, clouds in (("tags", self._counts(slice(None))), ("attributes", self._attributes))
        ]
        table = pd.concat(tables).sort_values("row", kind="stable", ignore_index=True)
        names = pd.array(self._names, dtype="str")
        table.insert(0, "item", self._items[table.pop("row")])
        return table.assign(tag=names[table["tag"].to_numpy()])
