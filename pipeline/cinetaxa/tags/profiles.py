"""The personalized and collaborative clouds that users' tag profiles are made of."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import csr_array, diags_array, hstack, sparray

from cinetaxa.features import Corpus, scale_rows, sparse_matrix, unit_rows
from cinetaxa.tags.clouds import applications, collaborative_clouds, era_clouds
from cinetaxa.tags.usage import personal_tags
from cinetaxa.tags.vocabulary import Vocabulary

_ERA_WEIGHT = 0.5


@dataclass(frozen=True, eq=False)
class ProfileClouds:
    """The clouds of some items and users. A user's profile is the non-empty ones of their history.

    Attributes:
        collaborative: Items × tags: everyone's tags, mixed with the item's attributes.
        personalized: A row for each pair of a user and an item that they tagged: their own tags, each
            weighted by how often they applied it anywhere.
        pairs: For each personalized row, `user position * number of items + item position`, ascending.
    """

    collaborative: csr_array
    personalized: csr_array
    pairs: NDArray[np.int64]


def profile_clouds(
    taggings: pd.DataFrame, vocabulary: Vocabulary, users: pd.Index, items: pd.Index, attribute_share: float
) -> ProfileClouds:
    """The paper's clouds of these users and items. `vocabulary.codes[0]` must be those of the taggings."""
    # Taggings of other items still count towards how often a user applies a tag.
    all_items = items.append(pd.Index(taggings["item"].unique())).unique()
    counted = _counted(applications(taggings, all_items, vocabulary.codes[0]), vocabulary, users, len(items))
    mixed = mix_clouds(counted.collaborative, vocabulary.attribute_clouds(items), attribute_share)
    return replace(counted, collaborative=mixed)


def rarity_clouds(
    corpus: Corpus, vocabulary: Vocabulary, users: pd.Index, attribute_share: float
) -> ProfileClouds:
    """The clouds of a corpus's films and of these users, weighted by rarity and without personal tags.

    After the vocabulary's columns come those of `era_clouds`.
    """
    films = corpus.dataset.items
    applied = applications(corpus.dataset.taggings, pd.Index(films["item"]), vocabulary.codes[0])
    stated, eras = vocabulary.stated_clouds(corpus), era_clouds(films)
    applied = applied[~personal_tags(applied, stated == 1)[applied["tag"].to_numpy()]]
    counted = _counted(applied, vocabulary, users, len(films))
    tags = counted.collaborative.sqrt()
    rarity = _rarity(tags + stated)
    mixed = unit_rows(mix_clouds(tags @ rarity, unit_rows(stated @ rarity), attribute_share))
    # A year alone is no cloud: it would make a film that nothing is known of the nearest to all of its age.
    eras = scale_rows(unit_rows(eras @ _rarity(eras)), _ERA_WEIGHT * (np.diff(mixed.indptr) > 0))
    own = counted.personalized.sqrt() @ rarity
    own.resize(own.shape[0], len(vocabulary) + eras.shape[1])
    return ProfileClouds(hstack([mixed, eras], format="csr"), own, counted.pairs)


def _rarity(clouds: csr_array) -> sparray:
    """A diagonal matrix of each column's inverse document frequency."""
    return diags_array(np.log((clouds.shape[0] + 1) / clouds.count_nonzero(axis=0).clip(min=1)))


def _counted(applied: pd.DataFrame, vocabulary: Vocabulary, users: pd.Index, n_items: int) -> ProfileClouds:
    """Clouds of counts, with the tags' ancestors, for the first `n_items` items."""
    applied = applied.assign(uses=applied.groupby(["user", "tag"])["item"].transform("size"))
    applied = applied[applied["item"] < n_items]
    positions = users.get_indexer(applied["user"])
    own = applied[positions >= 0]
    pairs, rows = np.unique(positions[positions >= 0] * n_items + own["item"].to_numpy(), return_inverse=True)
    personal = sparse_matrix(
        rows, own["tag"].to_numpy(), (len(pairs), len(vocabulary)), own["uses"].to_numpy()
    )
    everyones = collaborative_clouds(applied, (n_items, len(vocabulary)))
    return ProfileClouds(vocabulary.with_ancestors(everyones), vocabulary.with_ancestors(personal), pairs)


def mix_clouds(tags: csr_array, attributes: csr_array, attribute_share: float) -> csr_array:
    """The weighted mean of items' tag clouds and attribute clouds. An item with only one kind keeps it."""
    tagged, described = np.diff(tags.indptr) > 0, np.diff(attributes.indptr) > 0
    share = np.where(tagged & described, attribute_share, described)
    return scale_rows(unit_rows(tags), 1 - share) + scale_rows(attributes, share)
