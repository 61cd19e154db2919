"""Records of many features, whose distances and products are computed a tile at a time.

No tile divides the sizes, and a width of 100 is enough for estimates on every device.
"""

import inlace
import numpy as np
import pytest
from inlace import InputError, cols, pairs, rows
from numpy.testing import assert_allclose, assert_array_equal

ROWS, COLUMNS, WIDTH = 141, 437, 100


def squared_distance(a, b):
    return ((a - b) ** 2).sum()


def gaussian(a, b, weight):
    return np.exp(-squared_distance(a, b)) * weight


def differences(x, y):
    return x.astype(float)[:, None] - y.astype(float)


def distances(x, y):
    return (differences(x, y) ** 2).sum(-1)


def points(rng, width=WIDTH, dtype=np.float32):
    both = (rng.normal(size=(ROWS + COLUMNS, width)) / width**0.5).astype(dtype)
    return both[:ROWS], both[ROWS:]


def with_outlier(points, rng):
    points[ROWS + 3] *= 1e9
    return points


# Each takes points about 1 apart. The number is the length at which the result's points interact.
DATA = {
    "uniform": (lambda p, rng: p, 1),
    "far from the origin": (lambda p, rng: p + 1000, 1),
    "tight clusters": (lambda p, rng: p + 300 * p[rng.integers(7, size=len(p))], 1),
    "duplicates": (lambda p, rng: p[rng.integers(40, size=len(p))] + 3, 0.01),
    "unlike scales": (lambda p, rng: p * np.logspace(-6, 6, p.shape[1]), 1e5),
    "one outlier": (with_outlier, 1),
    "beyond f16": (lambda p, rng: p * 1e9, 1e9),
    "below f16": (lambda p, rng: p * 1e-9, 1e-9),
    "ties": (lambda p, rng: rng.integers(2, size=p.shape), 7),
}


@pytest.fixture(params=DATA)
def data(request, rng):
    change, length = DATA[request.param]
    both = change(np.concatenate(points(rng, dtype=float)), rng).astype(np.float32)
    return both[:ROWS], both[ROWS:], length


def assert_as_good_as_direct(got, terms_of, x, y):
    """`terms_of` gives the matrix of terms, in the precision of its arguments."""
    terms = terms_of(x.astype(float), y.astype(float))
    exact, magnitude = terms.sum(1), abs(terms).sum(1) + np.finfo(np.float32).tiny
    direct_error = np.max(abs(terms_of(x, y).sum(1, dtype=float) - exact) / magnitude)
    assert np.max(abs(got - exact) / magnitude) <= max(2e-6, 4 * direct_error)


def test_a_sum_over_distances_is_as_accurate_as_direct_evaluation(device, data, rng):
    x, y, length = data
    weights, rate = rng.normal(size=COLUMNS).astype(np.float32), np.float32(length**-2.0)

    def laplace(a, b, weight, rate):
        return np.exp(-np.sqrt(rate * squared_distance(a, b))) * weight

    def terms_of(x, y):
        return np.exp(-np.sqrt(rate * ((x[:, None] - y) ** 2).sum(-1))) * weights

    got = pairs(laplace, rows(x), cols(y, weights), rate, device=device).sum()
    assert got.dtype == np.float32
    assert_as_good_as_direct(got, terms_of, x, y)


def test_a_sum_over_products_is_as_accurate_as_direct_evaluation(any_device, data):
    x, y, _ = data
    got = pairs(lambda a, b: abs(a @ b), rows(x), cols(y), device=any_device).sum()
    assert_as_good_as_direct(got, lambda x, y: abs((x[:, None] * y).sum(-1)), x, y)


@pytest.mark.parametrize("gap", [0, 1000], ids=["products", "direct"])
def test_roundings_do_not_pile_up_over_the_features_of_images(any_device, gap, rng):
    """Equal terms round the same way. Between two far clusters, tiles are evaluated directly."""
    both = (rng.random((140, 784)) < 0.2) * np.float32(0.9)
    both[::2, 0] += gap
    x, y = both[:10], both[10:]
    job = pairs(
        lambda a, b: np.exp(-squared_distance(a, b) / 64), rows(x), cols(y), device=any_device
    )
    assert_allclose(job.sum(), np.exp(-distances(x, y) / 64).sum(1), 2e-6)


def test_neighbours_are_those_of_direct_evaluation(device, data):
    x, y, _ = data
    every_pair = np.repeat(x, COLUMNS, 0), np.tile(y, (ROWS, 1))
    direct = inlace.map(squared_distance, *every_pair, device=device).reshape(ROWS, COLUMNS)
    assert_allclose(direct, distances(x, y), 2e-6)

    values, indices = pairs(squared_distance, rows(x), cols(y), device=device).k_smallest(5)
    assert_array_equal(indices, np.argsort(direct, 1, kind="stable")[:, :5])
    assert_array_equal(values, np.sort(direct, 1)[:, :5])


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_duplicates_are_exactly_zero_apart(any_device, dtype, rng):
    y = points(rng, dtype=dtype)[1] + 5
    x = y[rng.integers(COLUMNS, size=ROWS)]
    is_same = pairs(lambda a, b: squared_distance(a, b) == 0, rows(x), cols(y), device=any_device)
    assert_array_equal(is_same.sum(), 1)


@pytest.mark.parametrize("bad", [np.nan, np.inf, -np.inf, 3e38])
@pytest.mark.parametrize("side", [0, 1])
def test_a_value_that_is_not_finite_reaches_its_own_pairs_alone(any_device, bad, side, rng):
    x, y = both = points(rng)
    both[side][[0, 77], [0, 99]] = bad
    weights = rng.random(COLUMNS, np.float32)
    got = pairs(gaussian, rows(x), cols(y, weights), device=any_device).sum()
    assert_allclose(got, np.exp(-distances(x, y)) @ weights, 2e-6)


def cosine(a, b):
    return (a * b).sum(-1) / (np.linalg.norm(a, axis=-1) * np.linalg.norm(b, axis=-1))


def by_hand(a, b):
    total = 0
    for k in range(50):
        total = total + (a[..., k] - b[..., k]) * (a[..., k] - b[..., k])
    return 1 / total


LENGTHS = np.linspace(0.5, 2, 50, dtype=np.float32)
# They serve one pair and, by broadcasting, all.
FUNCTIONS = {
    "lengths": lambda a, b: np.exp(-(((a - b) / LENGTHS) ** 2).sum(-1)),
    "cosine": lambda a, b: np.exp(cosine(a, b)),
    "several terms": lambda a, b: (1 + (a * b).sum(-1)) ** 2 / np.linalg.norm(a - b, axis=-1),
    "manhattan": lambda a, b: abs(a - b).sum(-1),
    "chebyshev": lambda a, b: abs(a - b).max(-1),
    "by hand": by_hand,
}


@pytest.mark.parametrize("name", FUNCTIONS)
def test_functions_as_users_write_them(any_device, name, rng):
    x, y = points(rng, 50)
    function = FUNCTIONS[name]
    got = pairs(function, rows(x), cols(y), device=any_device).sum()
    assert_as_good_as_direct(got, lambda x, y: function(x[:, None], y), x, y)


@pytest.mark.parametrize(("dtype", "error"), [(np.float32, 2e-6), (np.float64, 1e-14)])
def test_a_vector_of_weights_in_ragged_groups(any_device, dtype, error, rng):
    x, y = points(rng, 300, dtype)
    weights = rng.random((COLUMNS, 70), dtype)
    cuts = [0, 7, 7, 100, ROWS], [0, 200, 210, 300, COLUMNS]
    row_group, column_group = (np.repeat(range(4), np.diff(cut)) for cut in cuts)
    kernel = np.exp(-distances(x, y)) * (row_group[:, None] == column_group)
    job = pairs(gaussian, rows(x), cols(y, weights), device=any_device)
    assert_allclose(job.groups(*cuts).sum(), kernel @ weights, error)


def test_a_gradient_is_as_wide_as_the_record(device, rng):
    x, y = (side + 100 for side in points(rng))
    weights = rng.random(COLUMNS, np.float32)
    terms = np.exp(-distances(x, y)) * weights
    slopes = -2 * terms[..., None] * differences(x, y)
    value, gradient = pairs(gaussian, rows(x), cols(y, weights), device=device).with_gradient(0)
    assert_allclose(value, terms.sum(1), 2e-6)
    assert np.all(abs(gradient - slopes.sum(1)) <= 2e-6 * abs(slopes).sum(1))


def assert_gradient_is_accurate(device, x, y, weights, rate):
    terms = np.exp(-np.float32(rate) * distances(x, y)) * weights
    slopes = -2 * np.float32(rate) * terms[..., None] * differences(x, y)
    direct_terms = np.exp(-np.float32(rate) * ((x[:, None] - y) ** 2).sum(-1)) * weights
    direct = -2 * np.float32(rate) * direct_terms[..., None] * (x[:, None] - y)
    magnitude = abs(slopes).sum(1) + 1e-30
    direct_error = np.max(abs(direct.sum(1, dtype=float) - slopes.sum(1)) / magnitude)

    def kernel(a, b, weight, rate):
        return np.exp(-rate * squared_distance(a, b)) * weight

    job = pairs(kernel, rows(x), cols(y, weights), np.float32(rate), device=device)
    error = np.max(abs(job.with_gradient(0)[1] - slopes.sum(1)) / magnitude)
    assert error <= max(2e-6, 4 * direct_error)


def test_each_feature_of_a_gradient_keeps_its_digits(any_device, data, rng):
    """Few columns matter to a row, so the differences in some features are far below the values."""
    x, y, length = (side[..., :50].copy() if np.ndim(side) else side for side in data)
    x[:, 7] = y[:, 7] = 0.37 * length
    y[:20] = x[:20]
    weights = rng.normal(size=COLUMNS).astype(np.float32)
    assert_gradient_is_accurate(any_device, x, y, weights, 20 / length**2)


@pytest.mark.parametrize("width", [3, 16, 64])
@pytest.mark.parametrize("bad", [np.nan, np.inf, 3e38])
def test_a_weight_that_is_not_finite_reaches_the_pairs_that_count(any_device, width, bad, rng):
    x = points(rng, width)[0]
    weights = rng.random((ROWS, 50), np.float32) * np.float32(10.0 ** rng.integers(-20, 20, 50))
    weights[70, 9] = bad
    terms = np.exp(-distances(x, x))[..., None] * weights
    terms[range(ROWS), range(ROWS)] = 0
    job = pairs(gaussian, rows(x), cols(x, weights), device=any_device)
    assert_allclose(job.skip_self().sum(), terms.sum(1), 2e-6)


def test_an_infinite_term_reaches_its_own_row_alone(any_device, rng):
    x, y = points(rng, 64)
    scales, weights = (np.ones(ROWS, np.float32), rng.random((COLUMNS, 50), np.float32) + 1)
    scales[5] = np.inf
    job = pairs(
        lambda a, s, b, v: s * (2 + a @ b) * v, rows(x, scales), cols(y, weights), device=any_device
    )
    assert_allclose(job.sum(), scales[:, None] * ((2 + x.astype(float) @ y.T) @ weights), 2e-6)


# Each gives a record for a pair. The last three are no matrix product.
WIDE_RESULTS = {
    "cosine's slope": lambda a, b, k: k * b - k * k * a,
    "two differences": lambda a, b, k: k * (b - a) / LENGTHS + (a + b) / k,
    "under a condition": lambda a, b, k: np.where(k > 0.2, k * b, -k * a),
    "a square": lambda a, b, k: k * (a - b) ** 2,
    "a condition by feature": lambda a, b, k: np.where(a > b, k, 0),
    "a difference with weights": lambda a, b, k: k * (a - b) * b,
}


@pytest.mark.parametrize("name", WIDE_RESULTS)
def test_wide_results_as_users_write_them(any_device, name, rng):
    x, y = points(rng, 50)
    y[:130] = x[:130] + 0.01
    y[300:] = x[5] - 0.01 * y[300:]

    def function(a, b):
        return WIDE_RESULTS[name](a, b, np.exp(-((a - b) ** 2).sum(-1, keepdims=True)))

    terms = function(x[:, None].astype(float), y.astype(float))
    got = pairs(function, rows(x), cols(y), device=any_device).sum()
    assert np.all(abs(got - terms.sum(1)) <= 2e-6 * abs(terms).sum(1))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(("width", "k"), [(16, 1), (50, 32), (300, 7), (128, 100)])
def test_a_search_among_columns_that_come_ever_closer(any_device, width, k, dtype, rng):
    x = rng.integers(4, size=(ROWS, width)).astype(dtype)
    y = rng.integers(4, size=(1500, width)).astype(dtype)
    y = y[np.argsort(-distances(x[:1], y)[0])]
    exact = (x**2).sum(1)[:, None] - 2 * x @ y.T + (y**2).sum(1)
    job = pairs(squared_distance, rows(x), cols(y), device=any_device)
    assert_array_equal(job.k_smallest(k).indices, np.argsort(exact, 1, kind="stable")[:, :k])


def test_a_search_among_records_of_very_different_lengths(any_device, rng):
    x, y = (rng.normal(size=(n, 150)) * np.exp(3 * rng.normal(size=(n, 1))) for n in (64, 4000))
    job = pairs(
        squared_distance,
        rows(np.tile(x, (80, 1)) if any_device == "cuda" else x),
        cols(y),
        device=any_device,
    )
    assert_array_equal(job.argmin()[:64], [((a - y) ** 2).sum(1).argmin() for a in x])


@pytest.mark.parametrize("exponent", [6, 20, 50])
@pytest.mark.parametrize("kind", ["product", "distance"])
def test_an_exponential_does_not_magnify_a_bias(any_device, kind, exponent, rng):
    """The records lie around one direction and its opposite, so their products have like signs."""
    x, y = (0.8 * side + 0.125 for side in points(rng, 64))
    y[::2] *= -1
    rate = np.float32(exponent if kind == "product" else -exponent / 1.3)

    def kernel(a, b, rate):
        return np.exp(rate * (a * b if kind == "product" else (a - b) ** 2).sum(-1))

    got = pairs(kernel, rows(x), cols(y), rate, device=any_device).sum()
    assert_as_good_as_direct(got, lambda x, y: kernel(x[:, None], y, rate), x, y)


def test_a_factor_near_the_smallest_normal_float_keeps_its_digits(any_device, rng):
    x, y = (side[:3] for side in points(rng, 64))
    weights, scale = rng.random((3, 64), np.float32) * np.float32(1e6), np.float32(3e-38)
    job = pairs(
        lambda a, b, v, s: np.maximum(s * (2 + a @ b), s) * v,
        rows(np.tile(x, (3, 1))),
        cols(y, weights),
        scale,
        device=any_device,
    )
    assert_allclose(job.sum()[:3], float(scale) * (2 + x.astype(float) @ y.T) @ weights, 2e-6)


def test_factors_of_a_row_and_a_column_that_cancel_stay_in_range(any_device, rng):
    x, y = points(rng, 64)
    for size, shift in [(1e28, 25), (1e-16, -70)]:
        units, weights = (np.full((len(side), 64), size, np.float32) for side in (x, y))
        job = pairs(
            lambda a, unit, b, v, scale: scale * (2 + a @ b) * (v / unit),
            rows(x, units),
            cols(y, weights),
            np.float32(np.exp(shift)),
            device=any_device,
        )
        want = np.exp(shift) * (2 + x.astype(float) @ y.T).sum(1)
        assert_allclose(job.sum()[:, 0], want, 2e-6)


def test_a_search_for_the_largest_of_several_terms(any_device, rng):
    x, y = (rng.integers(-3, 4, size=(n, 64)).astype(np.float32) for n in (ROWS, COLUMNS))

    def scores(a, b):
        return (a * b).sum(-1), np.sqrt(((a - b) ** 2).sum(-1)) - abs(a - b).max(-1)

    found = pairs(scores, rows(x), cols(y), device=any_device).argmax()
    assert_array_equal(found, np.argmax(scores(x[:, None], y), -1))


def test_cuda_records_at_any_address(cuda, torch, rng):
    x, y = points(rng, 64)
    for offset in (0, 1, 2, 0):
        room = torch.zeros(x.size + offset, device="cuda")
        moved = room[offset:].view(x.shape).copy_(torch.from_numpy(x))
        got = pairs(squared_distance, rows(moved), cols(torch.from_numpy(y).cuda())).sum()
        assert_allclose(got.cpu(), distances(x, y).sum(1), 2e-6)


def test_reducers_and_domains(any_device, rng):
    x = points(rng)[1][:435]
    exact = distances(x, x)
    job = pairs(squared_distance, rows(x), cols(x), device=any_device)
    np.fill_diagonal(exact, np.inf)
    nearest = exact.argmin(1)
    assert_array_equal(job.skip_self().argmin(), nearest)
    assert_array_equal(
        job.skip_self().exclude(list(enumerate(nearest))).argmin(), exact.argsort(1)[:, 1]
    )

    clouds = x.reshape(3, 145, WIDTH)
    scores = pairs(lambda a, b: 9 * a @ b, rows(clouds), cols(clouds), batch=1, device=any_device)
    products = clouds.astype(float) @ clouds.swapaxes(1, 2)
    assert_allclose(scores.logsumexp(), np.log(np.exp(9 * products).sum(-1)), 2e-6)
    spreads = pairs(squared_distance, rows(clouds), cols(clouds), batch=1, device=any_device).sum()
    assert_allclose(spreads, [distances(cloud, cloud).sum(1) for cloud in clouds], 2e-6)


def test_a_histogram_counts_pairs_on_the_edges_of_its_bins(any_device, rng):
    x, y = (rng.integers(2, size=(n, WIDTH)).astype(np.float32) + 0.25 for n in (ROWS, COLUMNS))
    edges = np.arange(30.0, 70)
    counts = pairs(squared_distance, rows(x), cols(y), device=any_device).histogram(edges)
    assert_array_equal(counts, np.histogram(distances(x, y), edges)[0])


def test_a_map_of_whole_records_works_in_place(any_device, rng):
    x = points(rng)[0]
    want = x / np.linalg.norm(x, axis=1, keepdims=True)
    plan = inlace.map_plan(lambda a: a / np.linalg.norm(a), x, device=any_device)
    assert_allclose(plan(x), want, 1e-6)
    assert_allclose(plan(x, out=x), want, 1e-6)


def test_the_widest_record(rng):
    x = rng.random((7, 65536), np.float32)
    job = pairs(squared_distance, rows(x), cols(x), device="cpu")
    assert_allclose(job.sum(), distances(x, x).sum(1), 2e-6)


def test_a_wide_record_whose_features_are_all_treated_differently_is_refused():
    with pytest.raises(InputError, match="uses 5000 features of argument 1 one by one"):
        inlace.map(lambda a: np.cumsum(a).prod(), np.ones((2, 5000)), device="cpu")


def test_pytorch_has_the_gradients_by_every_argument(torch, rng):
    arrays = (*points(rng, dtype=float), rng.random((COLUMNS, 40)), np.linspace(0.5, 2, WIDTH))
    x, y, v, lengths = inputs = [torch.tensor(array, requires_grad=True) for array in arrays]

    def kernel(a, b, value, lengths):
        return torch.exp(-(((a - b) / lengths) ** 2).sum()) * value

    ours = pairs(kernel, rows(x), cols(y, v), lengths, device="cpu").sum()
    dense = torch.exp(-(((x[:, None] - y) / lengths) ** 2).sum(-1)) @ v
    gradients = (torch.autograd.grad(result.sin().sum(), inputs) for result in (ours, dense))
    for got, want in zip(*gradients, strict=True):
        assert_allclose(got, want, atol=1e-12 * float(want.abs().max()))
