import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from analysis.stats.correlation import METHODS


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.filterwarnings("ignore")
@settings(max_examples=40)
@given(seed=st.integers(0, 10**6), n=st.integers(4, 40), levels=st.sampled_from([2, 3, 7, 1000]))
def test_weights_equal_scipy_on_repeated_rows(method, seed, n, levels):
    rng = np.random.default_rng(seed)
    x, y = rng.integers(levels, size=(n, 2)).astype(float), rng.integers(9, size=(n, 2)) / 3
    weights = rng.integers(4, size=(n, 3))
    weights[:2] += 1
    kernel, reference = METHODS[method]

    found = kernel(x, y)(weights.astype(float))

    for (i, j, resample), value in np.ndenumerate(found):
        rows = np.repeat(np.arange(n), weights[:, resample])
        assert value == pytest.approx(reference(x[rows, i], y[rows, j]).statistic, abs=1e-10, nan_ok=True)


@pytest.mark.parametrize(("unit", "offset"), [(1e-200, 0), (1e200, 0), (1, 1e9)])
def test_pearson_does_not_depend_on_the_unit(unit, offset):
    x, y = np.random.default_rng(0).normal(size=(2, 50, 1))
    found = METHODS["pearson"][0](x * unit + offset, y)(np.ones((50, 1)))
    assert found.item() == pytest.approx(np.corrcoef(x.T, y.T)[0, 1], abs=1e-6)
