"""Settings of the hybrid model."""

from pydantic import Field

from cinetaxa.settings import Names, Settings


class HybridSettings(Settings):
    """Settings of `hybrid`. None of them needs tuning to a dataset.

    Attributes:
        taxonomies: Whose attributes describe the films; all by default, and `none` for no attributes.
        hierarchy_influence: β, the share of an attribute's weight that passes to each next ancestor.
        dimensions: The length of the embeddings.
        core_size: Upper limit on the head items, the most rated films, which get embeddings of their own.
        effort: Multiplies the number of training steps.
    """

    taxonomies: Names | None = None
    hierarchy_influence: float = Field(0.6, ge=0, le=1)
    dimensions: int = Field(64, ge=1, le=512)
    core_size: int = Field(8000, ge=1, le=50_000)
    effort: float = Field(1.0, gt=0, le=100)
    seed: int = Field(0, ge=0)
