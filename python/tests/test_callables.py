"""Helper functions in C, and tables, called from traced functions."""

import inlace
import numpy as np
import pytest
from inlace import Grid, InputError, Interpolator, Source
from numpy.testing import assert_allclose
from scipy.interpolate import CubicSpline

HELPERS = """
__device__ float power(float x, int n) {
  float y = 1;
  for (int k = 0; k < n; ++k) y *= x;
  return y;
}
__device__ void poly(float x, float* out, int n) {
  for (int k = 0; k < n; ++k) out[k] = power(x, k);
}
__device__ void both(float x, float* low, float* high) { *low = x - 1; *high = x + 1; }
"""


def test_a_source(tmp_path):
    (tmp_path / "helpers.cu").write_text(HELPERS)
    source, x = Source.read(tmp_path / "helpers.cu"), np.array([0.0, 1, 2, 3])
    assert inlace.map(source["power"], x, [1, 2, 3, 0]).tolist() == [0, 1, 8, 1]
    assert inlace.map(lambda v: source["both"].results(v, count=2), [5]).tolist() == [[4, 6]]
    fitted = inlace.linear_fit(lambda v: source["poly"].basis(v, 3), x, 1 + 2 * x**2)
    assert_allclose(fitted.params, [1, 0, 2], atol=1e-13)
    slope = inlace.curve_fit(lambda v, a: a * source["power"](v, 2), x, 2 * x**2)[0]
    assert_allclose(slope, [2], 1e-13)

    with pytest.raises(InputError, match="2 results"):
        inlace.map(lambda v: source["both"].results(v, count=3), x)
    with pytest.raises(InputError, match="poly"):
        source["polly"]


def test_a_table_changes_under_a_plan():
    grid, x = Grid.linear(5, 0, 2), np.array([0.1, 1.3])
    table = Interpolator([grid], np.zeros(5), spline=True)
    plan = inlace.map_plan(table, x)
    for values in (np.sin(grid.points), np.exp(grid.points)):
        table.assign(values)
        expected = CubicSpline(grid.points, values, bc_type="natural")(x)
        assert_allclose([plan(x), table(x)], [expected] * 2, 1e-13)


def test_a_table_of_two_axes():
    table = Interpolator([[0, 1], Grid.periodic(2, 0, 2)], [[0, 1], [10, 11]])
    assert inlace.map(lambda v: table(v, 2.5), [[0.5, 9]]).tolist() == [[5.5, 10.5]]
    with pytest.raises(InputError, match="shape"):
        table.assign([1, 2, 3, 4])
