import numpy as np
from hypothesis import given, strategies as st
from numpy.testing import assert_allclose
from scipy.sparse import csr_array
from sklearn.preprocessing import normalize

from cinetaxa.features import scale_rows, unit_rows


@given(st.integers(0, 999), st.sampled_from([0, 0.2, 1]))
def test_rows_are_scaled_as_in_a_dense_matrix(seed, density):
    rng = np.random.default_rng(seed)
    dense, factors = rng.random((6, 4)) * (rng.random((6, 4)) < density), rng.integers(0, 3, 6)
    matrix = csr_array(dense)
    scaled = scale_rows(matrix, factors)
    assert_allclose(scaled.toarray(), dense * factors[:, None])
    assert scaled.data.all()
    assert_allclose(unit_rows(matrix).toarray(), normalize(dense))
    assert_allclose(matrix.toarray(), dense)
