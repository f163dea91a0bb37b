"""Tells the demo's sample from a user's own data, wherever either was put."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from cinetaxa.datasets import Dataset

SIMULATED = "The films are real; the ratings and tags are simulated."

# Known in advance, so that no export or report has to simulate the sample's users again.
_RATINGS_SHA256 = "a8f7e329456d47ad55f48318e171a18bd58d4b2d05fdae74c75ec0ff1632660a"


def is_sample(dataset: Dataset) -> bool:
    """Whether the ratings are the sample's, unedited."""
    return _RATINGS_SHA256 in dataset.checksums.values()
