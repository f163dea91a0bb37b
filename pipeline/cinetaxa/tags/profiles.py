"""The personalized and collaborative clouds that users' tag profiles are made of."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import csr_array

from cinetaxa.features import scale_rows, sparse_matrix, unit_rows
from cinetaxa.tags.clouds import applications, collaborative_clouds
from cinetaxa.tags.vocabulary import Vocabulary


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
    """Build the clouds of these users and items. `vocabulary.codes[0]` must be those of the taggings."""
    # Taggings of other items still count towards how often a user applies a tag.
    all_items = items.append(pd.Index(taggings["item"].unique())).unique()
    applied = applications(taggings, all_items, vocabulary.codes[0])
    applied["uses"] = applied.groupby(["user", "tag"])["item"].transform("size")
    applied = applied[applied["item"] < len(items)]
    everyones = vocabulary.with_ancestors(collaborative_clouds(applied, (len(items), len(vocabulary))))

    positions = users.get_indexer(applied["user"])
    own = applied[positions >= 0]
    pairs, rows = np.unique(
        positions[positions >= 0] * len(items) + own["item"].to_numpy(), return_inverse=True
    )
    personal = sparse_matrix(
        rows, own["tag"].to_numpy(), (len(pairs), len(vocabulary)), own["uses"].to_numpy()
    )
    collaborative = mix_clouds(everyones, vocabulary.attribute_clouds(items), attribute_share)
    return ProfileClouds(collaborative, vocabulary.with_ancestors(personal), pairs)


def mix_clouds(tags: csr_array, attributes: csr_array, attribute_share: float) -> csr_array:
    """The weighted mean of items' tag clouds and attribute clouds. An item with only one kind keeps it."""
    tagged, described = np.diff(tags.indptr) > 0, np.diff(attributes.indptr) > 0
    share = np.where(tagged & described, attribute_share, described)
    return scale_rows(unit_rows(tags), 1 - share) + scale_rows(attributes, share)
