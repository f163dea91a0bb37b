"""The licences of the MovieLens editions in an export."""

from collections.abc import Iterator

from cinetaxa.datasets import EDITIONS, Dataset, Edition


def editions_in(dataset: Dataset) -> list[Edition]:
    """The MovieLens editions in a dataset: its own, and any whose tags were joined to it.

    A joined tagger's id starts with the name of their edition.
    """
    taggers = dataset.taggings["user"].unique().tolist()
    joined = sorted({user.partition(":")[0] for user in taggers if ":" in user})
    return [EDITIONS[name] for name in dict.fromkeys([dataset.edition, *joined]) if name in EDITIONS]


def redistribution_warnings(dataset: Dataset) -> Iterator[str]:
    """A warning for each edition that may not be passed on."""
    for edition in editions_in(dataset):
        if not edition.redistributable:
            yield (
                f"{edition.name} may not be redistributed without separate permission from GroupLens. "
                "Do not publish this export: share the command that builds it."
            )
