"""Fits against exact data, NumPy's least squares and SciPy's curve_fit."""

import inlace
import numpy as np
import pandas as pd
import pytest
from inlace import FitStatus, InputError, OptimizeWarning, TraceError
from numpy.testing import assert_allclose
from scipy import interpolate, optimize

T = np.linspace(0, 4, 30)
NOISE = 0.03 * np.random.default_rng(2).normal(size=T.size)
Y = 3 * np.exp(-T / 1.5) + NOISE
SIGMA = np.linspace(0.02, 0.06, T.size)


def decay(t, a, tau):
    return a * np.exp(-t / tau)


def test_exact_data_give_the_parameters_back():
    result = inlace.fit(decay, T, decay(T, 3, 1.5), start={"tau": 1, "a": 1})
    assert result.converged
    assert_allclose([result["a"], result["tau"]], [3, 1.5], 1e-10)
    again = inlace.fit(decay, T, decay(T, 2, 0.5), start=[5, 0.5], fixed=["tau"])
    assert_allclose(again.params, [2, 0.5], 1e-10)
    assert repr(again).splitlines()[2].split() == ["tau", "0.5", "fixed"]


def test_a_kept_plan_takes_the_new_start_and_constants():
    def model(t, a, tau, floor, gains):
        return decay(t, a, tau) * gains[1] + floor

    for tau, floor in ((1.5, 0.25), (0.7, 2.0)):
        args = (floor, np.array([9, tau]))
        result = inlace.fit(model, T, model(T, 3, tau, *args), start=[1, tau], fixed=[1], args=args)
        assert_allclose(result.params, [3, tau], 1e-10)


def test_a_batch_under_a_bicubic_spline_equals_scipy(rng):
    knots = np.linspace(-5, 5, 15)
    values = np.exp(-(knots[:, None] ** 2 + (knots + knots[:, None] / 3) ** 2) / 4)
    psf, (y, x) = inlace.Interpolator([knots, knots], values, spline=True), np.indices((7, 7)) - 3

    def spot(pixel, height, y0, x0):
        return height * psf(pixel[0] - y0, pixel[1] - x0)

    def residuals(params, image):
        rows = interpolate.CubicSpline(knots, values, bc_type="natural")(y[:, 0] - params[1])
        shape = interpolate.CubicSpline(knots, rows, 1, "natural")(x[0] - params[2])
        return (params[0] * shape - image).ravel()

    images = spot((y, x), 50, *rng.uniform(-1, 1, (2, 5, 1, 1))) + rng.normal(size=(5, 7, 7))
    fits = inlace.fit_batch(spot, (y, x), images, start=[30, 0, 0], absolute_sigma=True)
    assert fits.converged.all()
    for params, sd, image in zip(fits.params, fits.sd, images):
        best = optimize.least_squares(residuals, [30, 0, 0], "3-point", ftol=None, args=[image])
        assert_allclose(params, best.x, 0, 1e-6)
        assert_allclose(sd, np.sqrt(np.diag(np.linalg.inv(best.jac.T @ best.jac))), 1e-6)


def test_a_linear_fit_of_two_predictors(rng):
    u, v, y = rng.random((3, T.size))

    def basis(x):
        return [1, x[0], np.sin(x[1])]

    matrix = np.column_stack([np.ones_like(u), u, np.sin(v)]) / SIGMA[:, None]
    assert_allclose(inlace.design_matrix(basis, (u, v), SIGMA), matrix, 1e-14)
    result = inlace.linear_fit(basis, np.column_stack([u, v]), y, SIGMA, absolute_sigma=True)
    assert_allclose(result.params, np.linalg.lstsq(matrix, y / SIGMA, rcond=None)[0], 1e-10)
    assert_allclose(result.covariance, np.linalg.inv(matrix.T @ matrix), 1e-10)


def test_a_fit_that_gives_up_warns():
    with pytest.warns(OptimizeWarning, match="not converged"):
        result = inlace.fit(decay, T, Y, start=[50, 50], max_iterations=1)
    assert result.status == FitStatus.iteration_limit


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"x": T[1:]}, r"x has shape \(29,\)"),
        ({"y": np.where(T == 4, np.nan, Y)}, "29"),
        ({"start": {"a": 1, "t": 1}}, "the parameters are"),
        ({"bounds": (2, 5)}, "outside"),
        ({"bounds": ([0, 0, 0], 5)}, "2 parameters"),
        ({"fixed": [False, True]}, "positions or names"),
        ({"loss": "l1"}, "'huber'"),
        ({"model": lambda t, a, tau: a * T}, "among the predictors"),
    ],
)
def test_bad_fits(changes, message):
    with pytest.raises(InputError, match=message):
        inlace.fit(**{"model": decay, "x": T, "y": Y, "start": [1, 1]} | changes)


@pytest.mark.parametrize("home", ["numpy", "cpu", "cuda"])
def test_a_batch_in_which_one_fit_fails(home, request):
    truth = np.array([[3, 1.5], [1, 1], [2, 0.5]])
    y = decay(T, *truth.T[..., None])
    y[1, 4] = np.nan
    if home != "numpy":
        request.getfixturevalue("cuda" if home == "cuda" else "torch")
        y = request.getfixturevalue("torch").tensor(y, device=home)
    fits = inlace.fit_batch(decay, T, y, start=[1, 1], bounds=(0, np.inf))
    assert type(fits.params) is type(y)
    assert fits.converged.tolist() == [True, False, True]
    assert FitStatus(int(fits.status[1])) == FitStatus.bad_data
    assert_allclose(fits["tau"].tolist(), [1.5, np.nan, 0.5], 1e-9)
    assert repr(fits).endswith("2 of 3 converged")
    assert_allclose(inlace.fit(decay, T, y[2], start=[1, 1]).params, truth[2], 1e-9)


def test_a_ragged_batch():
    y = np.where(T < T[10], decay(T, 3, 1.5), decay(T, 1, 2))
    fits = inlace.fit_batch(decay, T, y, start=[[1, 1], [2, 1]], offsets=[0, 10, 30])
    assert_allclose(fits.params, [[3, 1.5], [1, 2]], 1e-9)
    assert fits.points.tolist() == [10, 20]


GRID = np.array(np.meshgrid(np.arange(5.0), np.arange(6.0)))


def bump(xy, height, width):
    x, y = xy
    return (height * np.exp(-(x**2 + y**2) / width)).ravel()


@pytest.mark.parametrize(
    ("model", "x", "y", "keywords"),
    [
        (decay, T.tolist(), pd.Series(Y), {}),
        (decay, T, Y, {"p0": (2, 2), "sigma": SIGMA, "absolute_sigma": True, "maxfev": 10_000}),
        (decay, T, Y, {"sigma": SIGMA, "method": "trf", "bounds": optimize.Bounds(0, [9, 9])}),
        (decay, T, Y, {"bounds": (0, [2.5, np.inf])}),
        (decay, T, Y, {"p0": [[2, 2]], "sigma": np.diag(SIGMA**2), "epsfcn": 1e-14}),
        (lambda d, a, tau: decay(d["t"], a, tau) * d.u, pd.DataFrame({"u": 1, "t": T}), Y, {}),
        (lambda d, a, b: d @ np.array([a, b]), pd.DataFrame({"u": 1, "t": T}), Y, {}),
        (decay, np.where(T == 0, np.nan, T), Y, {"sigma": SIGMA, "nan_policy": "omit"}),
        (lambda t, *p: np.polyval(p, np.asarray(t)), T, Y, {"p0": np.ones(3)}),
        (lambda x, a, b: a * x[0] + b * x[1, :], (T, np.cos(T)), Y, {}),
        (lambda x, a, b: x @ [a, b] + x[:, 0], np.column_stack([T, np.cos(T)]), Y, {}),
        (bump, GRID, bump(GRID, 2, 9) + NOISE, {}),
    ],
)
def test_curve_fit_agrees_with_scipy(model, x, y, keywords):
    if "nan_policy" in keywords:
        pytest.importorskip("scipy", minversion="1.11")
    expected = optimize.curve_fit(model, x, y, **keywords, ftol=1e-14, xtol=1e-14)
    # SciPy differentiates by differences, which limits its digits.
    for found, wanted, rtol in zip(
        inlace.curve_fit(model, x, y, **keywords), expected, (1e-6, 1e-4)
    ):
        assert found.shape == wanted.shape
        assert_allclose(found, wanted, rtol)


def test_curve_fit_with_a_robust_loss_and_full_output():
    y, keywords = (np.where(T == 4, 9, Y), {"method": "trf", "loss": "soft_l1", "f_scale": 0.1})
    params, _, facts, message, flag = inlace.curve_fit(decay, T, y, full_output=True, **keywords)
    assert_allclose(params, optimize.curve_fit(decay, T, y, ftol=1e-14, **keywords)[0], 1e-5)
    assert_allclose(facts["fvec"], decay(T, *params) - y, atol=1e-14)
    assert (type(message), flag) == (str, 1)


@pytest.mark.parametrize("loss", ["soft_l1", "huber", "cauchy", "arctan"])
def test_curve_fit_gives_scipys_covariance_under_a_robust_loss(loss):
    keywords = {"p0": [3, 1.5], "sigma": SIGMA, "method": "trf", "loss": loss, "f_scale": 0.9}
    expected = optimize.curve_fit(decay, T, Y, ftol=1e-14, xtol=1e-14, **keywords)[1]
    assert_allclose(inlace.curve_fit(decay, T, Y, **keywords)[1], expected, 1e-4)


def test_curve_fit_fails_as_scipy_does():
    with pytest.raises(RuntimeError, match="Optimal parameters not found"):
        inlace.curve_fit(decay, T, Y, p0=[50, 50], maxfev=1)
    with pytest.raises(RuntimeError, match="closer to the data"):
        inlace.curve_fit(lambda t, a, c: a * np.exp(-((t - c) ** 2)), T + 500, Y)
    with pytest.warns(OptimizeWarning, match="Covariance"):
        (a, b), covariance = inlace.curve_fit(lambda t, a, b: a * b * t, T, 3 * T + NOISE)
    assert_allclose(a * b, 3 + NOISE @ T / (T @ T), 1e-9)
    assert np.isinf(covariance).all()
    with pytest.warns(OptimizeWarning, match="Covariance"):
        assert np.isinf(inlace.curve_fit(lambda t, a, b: a * t + b, T[:2], Y[:2])[1]).all()


@pytest.mark.parametrize(
    "keywords",
    [
        {"sigma": np.eye(T.size) - 0.1},
        {"sigma": np.tri(T.size)},
        {"verbose": 2},
        {"method": "newton"},
    ],
)
def test_curve_fit_refuses_what_it_cannot_honour(keywords):
    with pytest.raises(InputError):
        inlace.curve_fit(decay, T, Y, **keywords)


def test_every_fit_is_compared_with_numpy():
    def model(t, a):
        return a * t + ("traced" in repr(a))

    for call in (
        lambda: inlace.fit(model, T, Y),
        lambda: inlace.fit_batch(model, T, [Y], start=[[1]]),
        lambda: inlace.linear_fit(lambda t: [1, t + ("traced" in repr(t))], T, Y),
    ):
        with pytest.raises(TraceError, match="with NumPy"):
            call()


def test_a_model_reads_a_lookup_among_its_constants():
    def model(k, a, scale, table):
        return a * scale * table[k.astype(int)]

    args = (2, inlace.lookup([1.0, 4, 9]))
    assert_allclose(inlace.fit(model, [2, 0, 1], [54, 6, 24], args=args).params, [3], 1e-12)


@pytest.mark.parametrize("precision", ["f32", "f64"])
def test_curve_fit_takes_a_model_that_rounds_badly(precision):
    def model(t, a, b):
        return a * ((1 + 1e-5 * t * 3) - 1) / 3e-5 + b * np.floor(t / 0.4)

    found = inlace.curve_fit(model, T + 0.01, model(T + 0.01, 2, 1), precision=precision)[0]
    assert_allclose(found, [2, 1], 0.02)  # Float keeps two digits of the first term.


def test_every_fit_refuses_random_draws(rng):
    def model(t, a):
        return a * t + rng.random()

    for call in (
        lambda: inlace.fit(model, T, Y),
        lambda: inlace.fit_batch(model, T, [Y], start=[1]),
        lambda: inlace.linear_fit(lambda t: [1, t + rng.random()], T, Y),
    ):
        with pytest.raises(TraceError, match="from call to call"):
            call()


@pytest.mark.parametrize("dtype", ["bfloat16", "float16"])
def test_fits_take_tensors_of_half_precision(torch, dtype):
    t, y, sigma, start = (
        torch.tensor(each, dtype=getattr(torch, dtype)) for each in (T, Y, SIGMA, [2, 2])
    )
    expected = inlace.curve_fit(decay, *(each.double().numpy() for each in (t, y, start, sigma)))[0]
    for found in (
        inlace.curve_fit(decay, t, y, start, sigma, bounds=(0 * start, 9), full_output=True)[0],
        inlace.curve_fit(decay, t, y, list(start), sigma, nan_policy="omit")[0],
        inlace.curve_fit(lambda x, a, b: a * torch.exp(-x[0] / b), (t, t), y, start, sigma)[0],
        inlace.fit(decay, t, y, sigma, start=start).params,
        inlace.fit_batch(decay, t, y[None], sigma, start=start).params[0],
    ):
        assert_allclose(found, expected, 1e-5)  # The batch computes in float.


@pytest.mark.parametrize("halvings", [10, 18, 32, 45])
@pytest.mark.parametrize("noise", [0, 1])
def test_curve_fit_through_a_bisection(halvings, noise):
    def model(t, a, b):
        root = 0 * a
        for step in 4 / 2.0 ** np.arange(halvings):
            root = np.where((root + step) ** 2 < a, root + step, root)
        return root * t + b

    y = np.sqrt(3) * T + 1 + noise * NOISE
    slope, offset = np.polyfit(T, y, 1)
    stair = 2 * slope * 8 / 2**halvings  # So many values of `a` give one root.
    assert_allclose(inlace.curve_fit(model, T, y)[0], [slope**2, offset], 1e-5, stair)


def decays(t, *p):
    return sum(a * np.exp(-k * t) for a, k in zip(p[::2], p[1::2]))


def bells(t, *p):
    return sum(a * np.exp(-(((t - c) / w) ** 2)) for a, c, w in zip(p[::3], p[1::3], p[2::3]))


@pytest.mark.parametrize(
    ("model", "truth", "start"),
    [
        (decays, [5, 2, 1, 0.3], [1] * 4),
        (decays, [5, 6, 2, 1.5, 1, 0.2], [1] * 6),
        (bells, [2, 1, 0.5, 1, 2.8, 0.7], [1, 2, 1] * 2),
        (bells, [2, 0.8, 0.4, 1, 2, 0.5, 1.5, 3.2, 0.4], [1, 2, 1] * 3),
        (lambda t, a, b: np.maximum(a * (t - 1), 0) + b, [0.5, 1], [0, 0]),
        (lambda t, a, b: np.maximum(a * t, b), [0.5, 1], [0, 0]),
        (lambda t, a, b: abs(a * t) + b, [0.5, 1], [0, 0]),
        (lambda t, a, b: np.clip(a * t, 0, 1) + b, [0.5, 1], [0, 0]),
        (lambda t, a, b: np.clip(a, 0, 1) * t + b, [0.5, 1], [1, 1]),
        (lambda t, a, b: a * np.sin(b * t), [-2, 0.6], [0, 0]),
        (lambda t, a, b: np.cos(np.sqrt(a) * t) + b, [0.3, 1], [0, 0]),
    ],
)
def test_curve_fit_leaves_saddles_and_kinks(model, truth, start):
    y = model(T, *truth)
    assert_allclose(model(T, *inlace.curve_fit(model, T, y, start)[0]), y, atol=1e-9)
    batch = inlace.fit_batch(model, T, [y], start=start) if len(start) <= 4 else None
    assert batch is None or (batch.converged[0] and batch.rss[0] < 1e-18)


def test_the_second_try_has_the_constants_and_each_fits_own_points():
    def model(t, a, tau, floor, gains):
        return decay(t, a, tau) * gains[1] + floor

    gains, t = np.array([9.0, 2]), np.concatenate([T, T[:25], T[::2]])
    y = model(t, np.repeat([50, 60, 70], [30, 25, 15]), 0.5, 10, gains)
    keywords = {"start": [1, 100, 1], "offsets": [0, 30, 55, 70], "args": [gains]}
    assert not inlace.fit_batch(model, t, y, retry=False, **keywords).converged.any()
    assert_allclose(inlace.fit_batch(model, t, y, **keywords)["a"], [50, 60, 70], 1e-8)
