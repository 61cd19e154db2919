"""Sums with a tolerance, against the direct sum over all rows."""

import os

import numpy as np
import pytest
from inlace import InputError, cols, indices, lookup, pairs, rows
from tolerance_cases import FUNCTIONS, Case, is_large_gpu

SIZE = 9000
EVERYTHING = "INLACE_TEST_EVERYTHING" in os.environ
SLOW = "too slow; INLACE_TEST_EVERYTHING=1 runs it"


def softened(x, y, q):
    return q / np.sqrt(((x - y) ** 2).sum() + 1e-4)


def error(found, exact):
    return np.linalg.norm(found - exact) / np.linalg.norm(exact)


def check(job, given, tolerance=1e-4):
    plan = job.tolerance(tolerance).plan("sum")
    assert 0 < error(plan(*given), job.sum()) <= tolerance
    return plan.approximation


def scale_for(device):
    """Under the emulator, EMULATED_CUDA_MULTIPROCESSORS=1 lets these sizes interpolate."""
    return 20 if is_large_gpu(device) else 1


@pytest.fixture
def cloud(rng):
    return rng.random((SIZE, 2)), rng.standard_normal(SIZE)


@pytest.mark.parametrize(
    "case",
    [
        Case("coulomb", "sphere", 3, 24_000, 3e-3, np.float32),
        Case("two results", "clusters", 2, 16_000, 1e-7, row_points="uniform"),
    ],
    ids=lambda case: case.function,
)
def test_every_device_keeps_the_tolerance(device, case):
    if device != "cpu" and not EVERYTHING:
        pytest.skip(SLOW)
    miss, report = case._replace(size=scale_for(device) * case.size).run(device)
    assert 0 < miss <= 1 and report.work < 0.7 and report.reason == ""
    assert 0.5 < report.error / (miss * case.tolerance) < 2


@pytest.mark.skipif(not EVERYTHING, reason=SLOW)
@pytest.mark.parametrize("seed", range(40))
def test_seeded_cases_keep_their_tolerance(device, seed):
    assert Case.drawn(seed, scale_for(device)).run(device)[0] <= 1


@pytest.mark.parametrize(
    "function", FUNCTIONS if EVERYTHING else ["stokeslet", "sinkhorn", "thin plate", "wendland"]
)
def test_each_function_keeps_the_tolerance_on_a_line(function):
    miss, report = Case(function, "uniform", 1, 6000, 1e-5, length=0.3).run("cpu")
    assert miss <= 1
    never = "one line", "table", "spiked table", "not separable"
    too_rough = "chirp", "far pole", "image"
    assert report.order > 0 or function in never + too_rough


@pytest.mark.parametrize(
    "case",
    [
        # A few pairs in the corners, a shell that holds ten, and rows on the tail of a Gaussian.
        Case("far jump", "uniform", 2, SIZE, 1e-3),
        Case("thin shell", "uniform", 2, SIZE, 1e-3),
        Case("gaussian", "uniform", 2, SIZE, 1e-4, row_points="uniform", shift=1.2, length=0.05),
        Case("spiked table", "uniform", 2, SIZE, 1e-3),
        Case("one line", "lattice", 2, SIZE, 1e-3, weights="sparse"),
        Case("gaussian", "outliers", 2, SIZE, 1e-4, np.float32, "heavy-tailed", "heavy-tailed"),
        Case("coulomb", "offset", 2, SIZE, 1e-4, np.float32),
    ],
    ids=lambda case: f"{case.function}-{case.points}",
)
def test_what_few_rows_see_is_not_missed(case):
    assert case.run("cpu")[0] <= 1


def test_a_few_close_rows_on_the_steep_side_of_a_box_are_checked(rng):
    """Their own box is too small to show an error, and their sums are not large."""
    x = np.concatenate([rng.random(2**16 - 64), 3 + 1e-5 * rng.random(64)])
    y = np.concatenate([rng.random(3072), 3.5 + 0.8 * rng.random(1024)])
    q = np.where(y < 1, 1, 1e5 * (y > 4))
    given = rows(x), cols(y, q)
    job = pairs(lambda a, b, w: w * np.exp(-9 * (a - b) ** 2), *given, device="cpu")
    assert check(job, given, 1e-3).attempts > 1


@pytest.mark.parametrize(
    "dtype, gap, u, v",
    [
        (np.float32, 10.3, (0, 0), (-31, 82)),
        (np.float64, 27.4, (0, 0), (-54, 700)),
        (np.float32, 0.5, (-31, -105), (0, 80)),
    ],
    ids=["kernel-f32", "kernel-f64", "factor"],
)
def test_a_part_of_a_product_may_underflow_for_a_few_rows(rng, dtype, gap, u, v):
    """u and v are the potentials of most points, and of the 64 on each side that lie apart."""

    def side(size, place, potentials):
        is_apart = np.arange(size) < 64
        x = np.where(is_apart, place + 0.01 * rng.random(size), rng.random(size))
        return x.astype(dtype), np.where(is_apart, potentials[1], potentials[0]).astype(dtype)

    given = rows(*side(2**15, 30, u)), cols(*side(2048, 30 + gap, v))
    job = pairs(lambda a, f, b, g: np.exp(f + g - (a - b) ** 2), *given, device="cpu")
    plan = job.tolerance(1e-3).plan("sum")
    np.testing.assert_array_equal(plan(*given), job.sum())
    assert "range" in plan.approximation.reason


def test_a_jump_at_a_distance_of_the_lattice_is_rounded_as_in_the_direct_sum():
    x = (np.arange(10_000) * 0.1).astype(np.float32)
    given = rows(x), cols(x)
    job = pairs(lambda a, b: np.where((a - b) ** 2 < 19.3**2, 1.0, 0.0), *given, device="cpu")
    plan = job.tolerance(1e-5).plan("sum")
    assert error(plan(*given), job.sum()) <= 1e-5 and plan.approximation.order > 0


def test_a_thin_shell_of_nan_is_a_jump(rng):
    x = rng.random(2**14)
    x[:2] = 0.2, 0.8

    def term(a, b):
        return np.where(np.isnan(np.sqrt(abs(abs(a - b) - 0.6) - 1e-13)), 1e5, 1.0)

    job = pairs(term, rows(x), cols(x), device="cpu")
    exact = job.sum()
    assert exact[0] > 1e5 and error(job.tolerance(1e-4).sum(), exact) <= 1e-4


@pytest.mark.parametrize("shift", [0, 2])
def test_weights_of_zero_do_not_slow_the_next_call(cloud, shift):
    x, q = cloud
    given = rows(x + shift), cols(x, q)
    job = pairs(softened, *given, device="cpu")
    plan = job.tolerance(1e-4).plan("sum")
    assert not plan(given[0], cols(x, 0 * q)).any()
    order = plan.approximation.order
    assert error(plan(*given), job.sum()) <= 1e-4
    assert 0 < plan.approximation.order <= order + 1 and plan.approximation.work < 0.3


def test_many_weights_at_once(cloud, rng):
    given = rows(cloud[0]), cols(cloud[0], rng.standard_normal((SIZE, 24)))
    assert check(pairs(softened, *given, device="cpu"), given, 1e-3).order > 0


def test_a_miss_raises_the_order(cloud):
    x, q = cloud
    given = rows(x + 1.1), cols(x, q)
    report = check(
        pairs(lambda a, b, w: w * ((a - b) ** 2).sum() ** -8, *given, device="cpu"), given
    )
    assert report.attempts > 1 and report.order > 0


def test_a_plan_keeps_its_tree_until_a_point_moves(cloud, rng):
    x, q = cloud
    job = pairs(softened, rows(x), cols(x, q), device="cpu")
    plan = job.tolerance(1e-5).plan("sum")
    first = plan(rows(x), cols(x, q))
    assert not plan.approximation.kept_tree
    np.testing.assert_array_equal(plan(rows(x.copy()), cols(x.copy(), q)), first)
    for moves in (False, True):
        q[:] = rng.random(SIZE)
        x[17] += moves
        assert error(plan(rows(x), cols(x, q)), job.sum()) <= 1e-5
        assert plan.approximation.kept_tree != moves


def test_a_jump_that_moves_is_found_again(cloud):
    x, q = cloud
    within = lambda a, b, w, r: np.where(((a - b) ** 2).sum() > r[0] ** 2, w, 0.0)
    plan = pairs(within, rows(x), cols(x, q), np.ones(1), device="cpu").tolerance(1e-3).plan("sum")
    for radius in (2.0, 1.38):
        given = rows(x), cols(x, q), np.array([radius])
        exact = pairs(within, *given, device="cpu").sum()
        np.testing.assert_allclose(plan(*given), exact, atol=1e-6)
    assert exact.any() and plan.approximation.order > 0


def test_groups_exclusions_indices_and_batches(cloud, rng):
    x, q = cloud
    x, q = np.concatenate([x[:30] / 2, x, x[::-1] / 3]), np.concatenate([q[:30], q, q])
    given = (rows(x, indices(len(x))), cols(x, q, indices(len(x))), lookup(np.arange(3.0)))

    def term(a, i, b, w, j, table):
        return (1 + i / SIZE) * softened(a, b, w) * table[j % 3]

    excluded = rng.integers(0, len(x), (300, 2))
    job = pairs(term, *given, device="cpu").skip_self().exclude(excluded)
    report = check(job.groups([0, 30, 30 + SIZE, len(x)]), given, 1e-6)
    assert report.order > 0 and "few pairs" in report.reason

    # Row i leaves out column i, though the two trees give them other places.
    y, q = x[None, -SIZE:, 0], q[None, :SIZE]
    given = rows(y + [[0], [0.1]]), cols(y, q), np.array([[1e-4], [1e-3]])
    job = pairs(lambda a, b, w, s: w / (s[0] + (a - b) ** 2), *given, batch=1, device="cpu")
    assert check(job.skip_self(), given, 1e-6).reason == ""


def test_what_cannot_be_interpolated_is_the_direct_sum(cloud):
    x, q = cloud
    spoiled, line = x.copy(), np.float32(x[:, :1])
    spoiled[5] = np.inf
    for reason, function, given, tolerance in [
        ("few pairs", softened, (rows(x[:100]), cols(x, q)), 1e-3),
        ("positions of 1 to 3", softened, (rows(np.tile(x, 2)), cols(np.tile(x, 2), q)), 1e-3),
        ("u(row)", lambda a, b, w: np.sin(w * (a @ b)), (rows(x[:9]), cols(x, q)), 1e-3),
        ("whole", lambda a, b: a[0] < b[0], (rows(x), cols(x)), 1e-3),
        ("position is not finite", softened, (rows(x), cols(spoiled, q)), 1e-3),
        ("factor", softened, (rows(x), cols(x, spoiled[:, 0])), 1e-3),
        ("no order", softened, (rows(x), cols(x, q)), 1e-17),
        ("precision", softened, (rows(line), cols(line, np.float32(q))), 1e-8),
    ]:
        job = pairs(function, *given, device="cpu")
        plan = job.tolerance(tolerance).plan("sum")
        np.testing.assert_array_equal(plan(*given), job.sum())
        assert plan.approximation.order == 0 and reason in plan.approximation.reason


def test_equal_points_give_the_infinities_of_the_direct_sum(cloud):
    x, q = cloud
    x[8] = x[4000]
    job = pairs(lambda a, b, w: w / np.linalg.norm(a - b), rows(x), cols(x, q), device="cpu")
    found, exact = job.skip_self().tolerance(1e-4).sum(), job.skip_self().sum()
    np.testing.assert_array_equal(found[[8, 4000]], exact[[8, 4000]])
    assert 0 < error(np.delete(found, [8, 4000]), np.delete(exact, [8, 4000])) <= 1e-4


def test_with_gradient(cloud):
    job = pairs(softened, rows(cloud[0]), cols(*cloud), device="cpu")
    for found, exact in zip(job.tolerance(1e-5).with_gradient(0), job.with_gradient(0)):
        assert 0 < error(found, exact) <= 1e-5


def loss(narrowed, x, y, q, width):
    gaussian = lambda a, b, w, s: w * np.exp(-((a - b) ** 2).sum() / s**2)
    return (narrowed(pairs(gaussian, rows(x), cols(y, q), width, device="cpu")).sum() ** 2).sum()


def check_gradients(gradients):
    for found, exact in zip(gradients(lambda job: job.tolerance(1e-4)), gradients(lambda job: job)):
        # Each job has the tolerance, and the seed of the second is the result of the first.
        assert 0 < error(np.asarray(found), np.asarray(exact)) <= 2e-4


def test_gradients_in_torch(torch, cloud):
    inputs = [torch.tensor(a, requires_grad=True) for a in (cloud[0] / 2, *cloud, 0.3)]
    check_gradients(lambda narrowed: torch.autograd.grad(loss(narrowed, *inputs), inputs))


def test_gradients_in_jax(jax, cloud):
    inputs = jax.device_put([cloud[0] / 2, *cloud, np.array(0.3)], jax.devices("cpu")[0])
    gradients = jax.jit(jax.grad(loss, (1, 2, 3)), static_argnums=0)
    check_gradients(lambda narrowed: gradients(narrowed, *inputs))


def cancelling(narrowed, x, q, seeds):
    """The function is odd. So with seeds near the weights, the parts of the gradient by x cancel."""
    odd = pairs(lambda a, b, w: (a - b)[0] * softened(a, b, w), rows(x), cols(x, q), device="cpu")
    return (narrowed(odd).sum() * seeds).sum()


@pytest.mark.parametrize("excluded", [[], [(0, 1), (1, 0)], [(0, 1)]])
def test_a_gradient_by_rows_and_columns_together_keeps_the_tolerance(torch, cloud, rng, excluded):
    x, q = (torch.tensor(a, requires_grad=True) for a in cloud)
    seeds = torch.tensor(cloud[1] + 1e-3 * rng.normal(size=len(q)))

    def gradients(narrowed):
        total = cancelling(lambda job: narrowed(job.exclude(excluded)), x, q, seeds)
        return [slope.numpy() for slope in torch.autograd.grad(total, (x, q))]

    by_x, by_q = map(error, gradients(lambda job: job.tolerance(1e-3)), gradients(lambda job: job))
    assert by_x <= 1e-3 and 0 < by_q <= 1e-3
    # One job cannot visit a pair in one direction alone.
    assert (by_x == 0) == (len(excluded) == 1)


def test_such_a_gradient_in_jax_and_its_own(jax, cloud, rng):
    seeds = cloud[1] + 1e-2 * rng.normal(size=len(cloud[1]))
    inputs = jax.device_put([*cloud, seeds], jax.devices("cpu")[0])

    direction = rng.normal(size=cloud[0].shape)

    def slope_along(narrowed, x, q, seeds):
        slope = jax.grad(cancelling, 1)(narrowed, x, q, seeds)
        return (slope * direction).sum(), slope

    both = jax.jit(jax.grad(slope_along, 1, has_aux=True), static_argnums=0)
    found, exact = (both(lambda job: job.tolerance(1e-2), *inputs), both(lambda job: job, *inputs))
    for a, b in zip(found, exact):
        assert 0 < error(np.asarray(a), np.asarray(b)) <= 1e-2


def test_errors(cloud):
    job = pairs(softened, rows(cloud[0]), cols(*cloud))
    for tolerance in (0, -1e-3, 1, np.nan):
        with pytest.raises(InputError, match="must be between 0 and 1"):
            job.tolerance(tolerance).sum()
    with pytest.raises(InputError, match="is for a sum"):
        job.tolerance(1e-3).logsumexp()
    with pytest.raises(InputError, match="has not run yet"):
        job.tolerance(1e-3).plan("sum").approximation  # noqa: B018
