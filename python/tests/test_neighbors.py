"""Oblique boxes, radii per point, entries() and nearest neighbours, against all pairs in NumPy."""

import itertools

import inlace
import numpy as np
import pytest
import scipy.sparse
import scipy.spatial
from inlace import cols, pairs, rows
from numpy.testing import assert_allclose, assert_array_equal


def squared(xi, xj):
    return ((xi - xj) ** 2).sum()


def distances(x, y, box=None):
    offsets = x[:, None] - y
    if box is None:
        return np.linalg.norm(offsets, axis=-1)
    offsets -= np.rint(offsets @ np.linalg.inv(box)) @ box
    shifts = np.array(list(itertools.product(range(-2, 3), repeat=len(box)))) @ box
    return np.linalg.norm(offsets[:, :, None] + shifts, axis=-1).min(-1)


@pytest.mark.parametrize("dimensions", [2, 3])
def test_any_cell_gives_the_nearest_image(rng, dimensions):
    x, y = (rng.normal(size=(size, dimensions)) * 3 for size in (20, 70))
    for _ in range(12):
        box = np.eye(dimensions) + rng.uniform(-0.45, 0.45, (dimensions, dimensions))
        # The same lattice, from vectors that are far from the shortest.
        skewed = np.triu(rng.integers(-3, 4, box.shape), 1) @ box + box
        exact, job = distances(x, y, box), pairs(squared, rows(x), cols(y), device="cpu")
        assert_allclose(job.cutoff(box=skewed).sum(), (exact**2).sum(1), rtol=1e-11)
        near = job.cutoff(0.2, box=skewed).sum()
        assert_allclose(near, (exact**2 * (exact < 0.2)).sum(1), atol=1e-12)


@pytest.mark.parametrize("box", [0.7, np.array([[7, 0, 0], [2, 7, 0], [1, 3, 7]]) * 0.1])
def test_a_pair_at_the_cutoff_counts_from_both_ends_or_neither(box):
    x = np.indices((7, 7, 7)).reshape(3, -1).T * 0.1
    job = pairs(lambda xi, xj: xi - xj, rows(x), cols(x), device="cpu").cutoff(0.3, box=box)
    offsets, indices, values = job.entries()
    for component in values.T:
        matrix = scipy.sparse.csr_array((component, indices, offsets))
        assert (matrix + matrix.T).count_nonzero() == 0
    assert_allclose(job.sum().sum(0), 0, atol=1e-12)


def test_radii_need_not_be_arguments_of_the_function(rng, device):
    x, y = rng.random((300, 2)), rng.random((200, 2))
    g, h = rng.random(300) / 8, (rng.random(200) / 8).astype(np.float32)
    exact, job = distances(x, y), pairs(squared, rows(x), cols(y), device=device)
    counts = (exact < g[:, None]) | (exact < h)
    assert_allclose(job.cutoff(rows=g, cols=h).sum(), (exact**2 * counts).sum(1))
    assert_allclose(
        job.cutoff(rows=g, cols=h).plan("sum")(rows(x), cols(y)), (exact**2 * counts).sum(1)
    )
    with pytest.raises(inlace.InputError, match="cutoff\\(r\\)"):
        job.cutoff(rows=0.1)
    with pytest.raises(inlace.InputError, match="cutoff\\(rows=h\\)"):
        job.cutoff(g.tolist())


def test_a_plan_takes_new_radii_and_a_batch_has_its_own(rng):
    x, h = rng.random((2, 1500, 3)), rng.random((2, 1500)) / 5
    plan = pairs(lambda xi, hi, xj: 1, rows(x, h), cols(x), batch=1).cutoff(rows=h).plan("sum")
    for radii in (h, h[::-1] * 1.5):
        exact = [(distances(a, a) < r[:, None]).sum(1) for a, r in zip(x, radii)]
        assert_array_equal(plan(rows(x, radii), cols(x)), exact)


def test_a_plan_takes_new_radii_for_the_other_side_too(rng):
    x, h = rng.random((200, 3)), rng.random(200) / 4
    plan = pairs(lambda xi, hi, xj: 1, rows(x, h), cols(x)).cutoff(rows=h, cols=h).plan("sum")
    exact = distances(x, x) < np.maximum.outer(h, h) / 2
    assert_array_equal(plan(rows(x, h / 2), cols(x)), exact.sum(1))
    with pytest.raises(inlace.InputError, match="was made for"):
        plan(rows(x))


@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_a_position_that_no_tree_holds_must_be_finite_too(rng, device, bad):
    x, y = rng.random((2, 10, 4))
    y[7, 3] = bad

    def near(x, y, batch=0):
        return pairs(lambda xi, xj: 1, rows(x), cols(y), batch=batch, device=device).cutoff(0.5)

    groups = near(x[:, 1:], y[:, 1:]).groups([0, 4, 10])
    for run in (near(x, y).sum, groups.sum, groups.entries):
        with pytest.raises(inlace.InputError, match="column 7 .* not finite"):
            run()
    with pytest.raises(inlace.InputError, match="row 2 .* not finite"):
        near(y[:, 3].reshape(2, 5), x[:, 0].reshape(2, 5), batch=1).sum()


@pytest.mark.parametrize("reducer", ["min", "max"])
def test_the_gradient_of_an_extreme_among_many_points(torch, rng, reducer):
    x, y = (torch.tensor(rng.random((size, 1500, 2)), requires_grad=True) for size in (2, 1))
    job = pairs(squared, rows(x), cols(y), batch=1, device="cpu").cutoff(0.1, box=[1, 1])
    values, seeds = getattr(job, reducer)(), torch.tensor(rng.random((2, 1500)))
    apart = x - y[0][getattr(job, "arg" + reducer)()]
    expected = ((apart - apart.detach().round()) ** 2).sum(-1)
    found, plain = (torch.autograd.grad(each, (x, y), seeds) for each in (values, expected))
    torch.testing.assert_close(found, plain, rtol=1e-12, atol=1e-14)


def test_gradients_under_radii_in_an_oblique_box(torch, rng):
    box = np.array([[1.0, 0.0], [0.4, 1.0]])
    x, y, h = (torch.tensor(rng.random(shape), requires_grad=True) for shape in ((9, 2), (7, 2), 9))

    def job(x, y, h):
        reach = h / 2
        kernel = lambda xi, hi, yj: np.exp(-squared(xi, yj) / hi)
        return pairs(kernel, rows(x, h), cols(y)).cutoff(rows=reach, box=box)

    assert torch.autograd.gradcheck(lambda *a: job(*a).sum(), (x, y, h))
    assert torch.autograd.gradcheck(lambda *a: job(*a).entries().values, (x, y, h))
    assert_allclose(job(x, y, h).entries().values.sum().item(), job(x, y, h).sum().sum().item())


def test_entries_are_a_csr_matrix(rng, device):
    x, y = rng.random((700, 3)), rng.random((900, 3))
    exact = distances(x, y)
    offsets, indices, values = pairs(squared, rows(x), cols(y), device=device).cutoff(0.2).entries()
    matrix = scipy.sparse.csr_array((values, indices, offsets), exact.shape)
    assert matrix.has_canonical_format
    assert matrix.nnz == (exact < 0.2).sum()
    assert_allclose(matrix.toarray(), exact**2 * (exact < 0.2))


def test_entries_without_a_cutoff_or_without_pairs():
    x = np.arange(4.0)
    job = pairs(lambda a, b, j: (a < b, j), rows(x), cols(x, inlace.indices(4)))
    offsets, indices, (is_less, j) = job.groups([0, 1, 4]).skip_self().exclude([(3, 1)]).entries()
    assert_array_equal(offsets, [0, 0, 2, 4, 5])
    assert_array_equal(indices, [2, 3, 1, 3, 2])
    assert_array_equal(j, indices)
    assert is_less.tolist() == [True, True, False, True, False]
    for y in (x + 10, x[:0]):
        offsets, indices, values = pairs(np.subtract, rows(x), cols(y)).cutoff(1).entries()
        assert (offsets.tolist(), indices.shape, values.shape) == ([0] * 5, (0,), (0,))


@pytest.mark.parametrize(
    "distance",
    [lambda a, b: np.linalg.norm(a - b), lambda a, b: np.sqrt(np.dot(b - a, b - a))],
)
def test_nearest_neighbours_of_many_points(rng, distance):
    x = rng.normal(size=(2, 100_000, 2))
    values, indices = pairs(distance, rows(x), cols(x[:1]), batch=1, device="cpu").k_smallest(3)
    exact = scipy.spatial.KDTree(x[0]).query(x, 3)
    assert_allclose(values, exact[0], rtol=1e-14)
    assert_array_equal(indices, exact[1])


def test_radii_of_another_length_are_named():
    x = np.zeros((10, 3))
    with pytest.raises(inlace.InputError, match="7 radii for 10 columns"):
        inlace.pairs(lambda a, b: 1, inlace.rows(x), inlace.cols(x)).cutoff(cols=np.ones(7))
