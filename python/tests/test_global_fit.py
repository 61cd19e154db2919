"""Batches with shared parameters, against SciPy's least_squares on the joint problem."""

import inlace
import numpy as np
import pytest
from inlace import FitStatus, InputError, OptimizeWarning
from numpy.testing import assert_allclose, assert_array_equal
from scipy import optimize

START = [1.0, 1.0, 0.0]


def decay(t, height, tau, floor):
    return height * np.exp(-t / tau) + floor


class Curves:
    """Of unequal length, each with its own height."""

    def __init__(self, rng, lengths=(30, 9, 17, 2, 41, 12, 25, 8, 33)):
        self.offsets = np.cumsum([0, *lengths])
        self.owner = np.repeat(np.arange(len(lengths)), lengths)
        self.t = rng.uniform(0, 5, self.owner.size)
        self.sigma = rng.uniform(0.02, 0.06, self.owner.size)
        heights = rng.uniform(1, 5, len(lengths))[self.owner]
        self.y = decay(self.t, heights, 1.5, 0.3) + rng.normal(0, self.sigma)

    def fit(self, model=decay, start=START, **options):
        data = (self.t, self.y, self.sigma)
        return inlace.fit_batch(model, *data, offsets=self.offsets, start=start, **options)

    def joint(self, shared, model=decay, start=START, bounds=(-np.inf, np.inf), **options):
        """SciPy's parameters and absolute errors, a row per set, and its result."""
        shape = (len(self.offsets) - 1, len(start))
        places = np.arange(np.prod(shape)).reshape(shape)
        places[:, shared] = places[0, shared]
        _, first, places = np.unique(places, return_index=True, return_inverse=True)
        places = places.reshape(shape)
        start, *bounds = (np.broadcast_to(each, shape).ravel()[first] for each in (start, *bounds))

        def residuals(params):
            return (model(self.t, *params[places[self.owner]].T) - self.y) / self.sigma

        tight = {"ftol": None, "xtol": 1e-15, "gtol": None}
        best = optimize.least_squares(residuals, start, "cs", bounds, **tight, **options)
        free = best.active_mask == 0
        sd = np.full(len(start), np.nan)
        sd[free] = np.sqrt(np.diag(np.linalg.inv(best.jac[:, free].T @ best.jac[:, free])))
        return best.x[places], sd[places], best


def test_parameters_and_errors_are_those_of_the_joint_problem(rng, any_device):
    curves = Curves(rng)
    params, sd, best = curves.joint([1, 2])
    fits = curves.fit(shared=["tau", 2], device=any_device)
    dof = curves.y.size - best.x.size
    assert fits.converged.all()
    assert_allclose(fits.params, params, 1e-8)
    assert_allclose(fits.sd, sd * np.sqrt(2 * best.cost / dof), 1e-7)
    assert_allclose(fits.rss, np.bincount(curves.owner, best.fun**2), 1e-6)

    whole = fits.shared
    assert (whole.names, whole.converged, whole.dof) == (("tau", "floor"), True, dof)
    assert (whole.points, whole.rank, whole["tau"]) == (curves.y.size, best.x.size, fits["tau"][3])
    assert_allclose(whole.rss, 2 * best.cost, 1e-12)
    covariance = np.linalg.inv(best.jac.T @ best.jac)[1:3, 1:3] * whole.rss / dof
    assert_allclose(whole.covariance, covariance, 1e-7)


@pytest.mark.parametrize("shared", [[1], [0], [0, 1, 2]])
def test_any_parameters_may_be_shared(rng, shared):
    curves = Curves(rng, (30, 19, 17, 41))
    params, sd, _ = curves.joint(shared)
    fits = curves.fit(shared=shared, absolute_sigma=True)
    assert fits.converged.all()
    assert_allclose(fits.params, params, 1e-6)
    assert_allclose(fits.sd, sd, 1e-6)


@pytest.mark.parametrize("upper", [[3, np.inf, np.inf], [np.inf, 1.4, np.inf]])
def test_bounds_hold_local_and_shared_parameters(rng, upper):
    curves = Curves(rng)
    params, sd, _ = curves.joint([1, 2], bounds=(-np.inf, upper), method="dogbox")
    fits = curves.fit(shared=[1, 2], bounds=(-np.inf, upper), absolute_sigma=True)
    assert fits.converged.all()
    assert np.isnan(sd).any()
    assert_allclose(fits.params, params, 1e-7)
    assert_allclose(fits.sd, sd, 1e-6)


def test_a_robust_loss(rng):
    curves = Curves(rng, (30, 19, 17, 41))
    curves.y[::11] += 1
    params, _, best = curves.joint([1, 2], loss="soft_l1")
    fits = curves.fit(shared=[1, 2], loss="soft_l1")
    assert_allclose(fits.params, params, 1e-6)
    assert_allclose(fits.shared.rss, 2 * best.cost, 1e-11)


def test_counts_give_errors_that_match_their_scatter(rng):
    t, heights = np.linspace(0, 5, 20), rng.uniform(50, 100, 2000)
    counts = rng.poisson(decay(t, heights[:, None], 1.5, 3)).astype("f")
    fits = inlace.fit_batch(decay, t, counts, start=[40, 1, 1], shared=[1, 2], loss="poisson")
    assert fits.converged.all()
    assert fits.params.dtype == np.float64
    assert np.all(abs(fits.shared.params - [1.5, 3]) < 4 * fits.shared.sd)
    # The scatter of 2000 is known to 1.6%.
    assert_allclose(np.std((fits["height"] - heights) / fits.sd[:, 0]), 1, 0.06)


def test_millions_of_points_end_where_a_few_do(rng):
    t = np.linspace(0, 5, 64)
    y = decay(t, rng.uniform(1, 5, (8, 1)), 1.5, 0.3) + rng.normal(0, 0.05, (8, len(t)))
    options = {"start": START, "shared": [2], "absolute_sigma": True}
    few, many = (inlace.fit_batch(decay, t, np.tile(y, (n, 1)), **options) for n in (1, 4096))
    assert many.converged.all()
    assert_allclose(many.params[-8:], few.params, 1e-8)
    assert_allclose(many.shared.sd * 64, few.shared.sd, 1e-8)


def test_a_shared_parameter_that_local_ones_all_but_explain(rng):
    def cubic(x, a, b, c, d):
        return a + x * (b + x * (c + x * d))

    x = np.linspace(1000, 1005, 64)
    y = cubic(x, 1, 1, 1, 1e-3) + rng.normal(0, 0.01, (8, len(x)))
    fits = inlace.fit_batch(cubic, x, y, start=[0, 0, 0, 0], shared=["d"])
    assert fits.shared.converged
    # On equal x it is the mean of the separate ones, and a shift of x does not change those.
    expected = np.polyfit(x - x.mean(), y.T, 3)[0].mean()
    assert abs(fits.shared["d"] - expected) < 1e-3 * fits.shared.sd[0]


def test_a_bad_data_set_is_left_out(rng):
    curves = Curves(rng, (30, 19, 0, 17, 41))
    curves.sigma[30:49] = np.inf
    without = curves.fit(shared=[1, 2])
    curves.sigma[30:49], curves.y[35] = 1, np.nan
    fits = curves.fit(shared=[1, 2])
    statuses = [FitStatus(status).name for status in fits.status]
    assert statuses == ["converged", "bad_data", "too_few_points", "converged", "converged"]
    assert np.isnan(fits.params[1:3]).all()
    assert fits.shared.points == 88
    assert_array_equal(fits.params, without.params)

    curves.y[:] = np.nan
    with pytest.warns(OptimizeWarning, match="not valid"):
        assert np.isnan(curves.fit(shared=[1, 2]).shared.params).all()


def test_a_shared_parameter_that_local_ones_explain_is_undetermined(rng):
    def scaled(t, height, gain, tau, floor):
        return decay(t, gain * height, tau, floor)

    curves = Curves(rng, (30, 19, 17))
    with pytest.warns(OptimizeWarning, match="do not determine"):
        fits = curves.fit(scaled, [1, 2, 1, 0], shared=["gain", "tau"], absolute_sigma=True)
    assert (fits.status == FitStatus.singular.value).all()
    assert np.isinf(fits.sd[:, :2]).all()
    assert_allclose(fits.sd[:, 2:], curves.joint([1])[1][:, 1:], 1e-6)


def test_data_sets_that_stray_under_a_poor_start_come_back(rng):
    def peak(x, height, width, centre):
        return height * np.exp(-(((x - centre) / width) ** 2) / 2)

    x, truth = np.linspace(-5, 5, 60), rng.uniform([2, 0.5, 1], [5, 1.5, 1], (300, 3))
    y = peak(x, *truth.T[:, :, None]) + rng.normal(0, 0.05, (len(truth), len(x)))
    near, far = (inlace.fit_batch(peak, x, y, start=s, shared=[2]) for s in (truth, [1, 1, -2]))
    assert far.converged.all()
    assert_allclose(abs(far.params), near.params, 1e-7)


def test_starts_limits_and_refusals(rng):
    curves = Curves(rng, (30, 19, 17))
    apart = curves.fit()
    assert apart.shared is None
    assert curves.fit(shared=[2], fixed=[2]).shared is None
    resumed = curves.fit(start=apart.params, shared=[1, 2])
    assert_allclose(resumed.params, curves.fit(shared=[1, 2]).params, 1e-8)
    with pytest.warns(OptimizeWarning, match="iteration limit"):
        assert not curves.fit(shared=[1, 2], max_iterations=1).converged.any()
    with pytest.raises(InputError, match="shared takes positions or names"):
        curves.fit(shared=["rate"])
    with pytest.raises(InputError, match="the start of tau, 1, is outside its bounds"):
        curves.fit(shared=[1, 2], bounds=([0, 2, -1], 9))
