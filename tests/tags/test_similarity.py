import numpy as np
import pytest
from hypothesis import given, strategies as st
from scipy.sparse import csr_array

from cinetaxa.tags import similarity
from cinetaxa.tags.similarity import StandardisedClouds, nearest_clouds, profile_scores, score_terms


def literal_similarity(one, other, size):
    one, other = (np.pad(cloud, (0, size - len(cloud))) for cloud in (one, other))
    return 0.5 if np.ptp(one) == 0 or np.ptp(other) == 0 else (np.corrcoef(one, other)[0, 1] + 1) / 2


def literal_score(candidate, profile, size, k):
    nearest = sorted(literal_similarity(candidate, cloud, size) for cloud in profile)[-k:]
    return sum(value**2 for value in nearest) / sum(nearest) if sum(nearest) > 1e-9 else 0


@given(st.integers(0, 10**6), st.integers(1, 6), st.integers(0, 50), st.integers(1, 25))
def test_scores_are_the_papers_formulas(seed, tags, unused, k):
    rng = np.random.default_rng(seed)
    dense = rng.integers(0, 4, (14, tags)) * (rng.random((14, tags)) < 0.6) * 1.0
    dense[0], dense[1] = 0, 2
    profiles = [rng.integers(0, 14, length) for length in (0, 1, 3, 9, rng.integers(10, 70))]
    size = tags + unused
    clouds = StandardisedClouds.of(csr_array(dense), size)
    expected = [[literal_score(cloud, dense[rows], size, k) for cloud in dense[:4]] for rows in profiles]

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(similarity, "MAX_SIMILARITIES", 40)
        starts = np.cumsum([0, *map(len, profiles)])
        together = profile_scores(clouds, np.concatenate(profiles), starts, clouds[:4], k)
        alone = [score_terms(nearest_clouds(clouds[rows], clouds[:4], k)[1]).sum(axis=0) for rows in profiles]
    np.testing.assert_allclose(together, expected, atol=1e-6)
    np.testing.assert_allclose(alone, expected, atol=1e-6)


@given(st.integers(0, 10**6), st.integers(1, 200), st.integers(1, 40))
def test_a_long_profile_is_scored_by_its_k_nearest_clouds(seed, rows, k):
    clouds = StandardisedClouds.of(csr_array(np.random.default_rng(seed).random((rows + 20, 4))), 4)
    nearest = np.sort(clouds[:rows].similarities(clouds[rows:]), axis=0)[-k:]
    [found] = profile_scores(clouds, np.arange(rows), np.array([0, rows]), clouds[rows:], k)
    np.testing.assert_allclose(found, (nearest**2).sum(axis=0) / nearest.sum(axis=0), atol=1e-6)


def test_the_scale_of_weights_does_not_matter():
    clouds = StandardisedClouds.of(csr_array([[1e200, 2e200, 0], [1e-200, 2e-200, 0]]), 10)
    np.testing.assert_allclose(clouds.similarities(clouds), 1)
