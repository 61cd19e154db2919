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


def along_each_axis(axes, values, point, orders):
    """A derivative of the product of SciPy's splines. An axis is its points and its end condition."""
    for (points, ends), x, order in zip(axes, point, orders):
        if ends == "periodic":
            values = np.concatenate([values, values[:1]])
        values = CubicSpline(points, values, bc_type=ends)(x, order)
    return values


UNEVEN = np.array([0, 0.01, 0.3, 0.35, 1.2, 2])
AXES = {
    "even": (Grid.linear(7, 0, 2), np.linspace(0, 2, 7), "natural"),
    "short": (Grid.linear(2, 0, 2), [0, 2], "natural"),
    "uneven": (UNEVEN, UNEVEN, "natural"),
    "periodic": (Grid.periodic(5, 0.5, 1), np.linspace(0.5, 1.5, 6), "periodic"),
}


@pytest.mark.parametrize("kinds", ["uneven periodic", "short even uneven"])
def test_splines_of_several_axes_and_their_slopes(kinds, rng, any_device):
    grids, axes = zip(*[(AXES[kind][0], AXES[kind][1:]) for kind in kinds.split()])
    values = rng.normal(size=[len(points) - (ends == "periodic") for points, ends in axes])
    table = Interpolator(grids, values, spline=True)
    points = rng.uniform(0, 2, (60, len(axes)))
    points[:2] = [[0.001], [1.999]]
    expected = [
        [along_each_axis(axes, values, point, orders) for point in points]
        for orders in np.eye(len(axes) + 1, len(axes), -1, int)
    ]
    assert_allclose(table(*points.T), expected[0], 0, 1e-12)

    def value_and_slopes(x):
        def slope(axis):
            return inlace.math.derivative(lambda v: table(*x[:axis], v, *x[axis + 1 :]), x[axis])

        return np.stack([table(*x), *map(slope, range(len(axes)))])

    assert_allclose(inlace.map(value_and_slopes, points, device=any_device).T, expected, 0, 1e-10)


def test_a_bicubic_spline_at_its_points_beyond_them_and_under_an_integral(rng):
    grid, values = Grid.logarithmic(6, 0, 1, 2), rng.normal(size=(6, 6))
    table = Interpolator([grid, UNEVEN], values, spline=True)
    assert_allclose(table(grid.points[:, None], UNEVEN), values, 0, 1e-13)
    assert_allclose(table([-1, 5, np.nan], np.inf), [values[0, -1], values[-1, -1], np.nan])
    assert np.isnan(Interpolator([grid, UNEVEN], values, spline=True, outside="nan")(0.5, 2.1))

    table = Interpolator([UNEVEN, Grid.linear(6, 0, 1)], values, spline=True)
    inner = CubicSpline(UNEVEN, values, bc_type="natural").integrate(0, 2)
    volume = CubicSpline(np.linspace(0, 1, 6), inner, bc_type="natural").integrate(0, 1)
    assert_allclose(inlace.nquad(table, [(0, 2), (0, 1)])[0], volume, 1e-7)


def test_a_grid_of_any_points():
    grid = Grid(np.array([0, 1, 3]))
    assert grid.points.tolist() == [0, 1, 3]
    assert Interpolator([grid], [0, 10, 20])(2.0) == 15
    with pytest.raises(InputError):
        Grid([1, 0])


def test_a_table_of_two_axes():
    table = Interpolator([[0, 1], Grid.periodic(2, 0, 2)], [[0, 1], [10, 11]])
    assert inlace.map(lambda v: table(v, 2.5), [[0.5, 9]]).tolist() == [[5.5, 10.5]]
    with pytest.raises(InputError, match="shape"):
        table.assign([1, 2, 3, 4])
