"""A global fit beside SciPy's least_squares with an exact sparse Jacobian."""

from functools import partial
from typing import Any

import numpy as np
from contest import Contest, trial
from report import Setting
from rows import Goal
from scipy_calls import decay

SETS, POINTS = 100_000, 100
START = (1.0, 1.0, 0.0)


def decays(device: str, setting: Setting) -> Contest:
    """Each has its own height. What is compared is the rate, the floor, and then the heights."""
    optimize, sparse = setting.module("scipy.optimize"), setting.module("scipy.sparse")
    random, t = np.random.default_rng(1), np.linspace(0, 5, POINTS)
    y = decay(t, random.uniform(1, 5, (SETS, 1)), 0.7, 0.3)
    y += random.normal(0, 0.05, y.shape)
    columns = np.empty((SETS, POINTS, 3), np.int32)
    columns[..., :2], columns[..., 2] = (0, 1), 2 + np.arange(SETS)[:, None]
    rows = np.arange(0, columns.size + 1, 3, dtype=np.int32)

    def residuals(params: Any) -> Any:
        return (decay(t, params[2:, None], *params[:2]) - y).ravel()

    def jacobian(params: Any) -> Any:
        slopes, fall = np.ones(columns.shape), np.exp(-params[0] * t)
        slopes[..., 0], slopes[..., 2] = -params[2:, None] * (t * fall), fall
        return sparse.csr_matrix((slopes.ravel(), columns.ravel(), rows), (y.size, len(params)))

    def theirs() -> Any:
        start = np.r_[START[1:], np.full(SETS, START[0])]
        return optimize.least_squares(residuals, start, jacobian, x_scale="jac").x

    def ours(**options: Any) -> Any:
        fits = setting.package().fit_batch(decay, t, y, start=START, shared=[1, 2], **options)
        return np.r_[fits.shared.params, fits["height"]]

    title = f"{SETS:,} data sets of {POINTS} points with two shared parameters, f64"
    return Contest(title, device, ours, {"SciPy": theirs}, minimum(t, y), 1e-6, tries_fast=False)


def minimum(t: Any, y: Any) -> Any:
    """The rate and the floor, by Gauss-Newton steps with the heights projected out by hand."""
    shared = np.array(START[1:])
    for _ in range(12):
        fall = np.exp(-shared[0] * t)
        heights = (y - shared[1]) @ fall / (fall @ fall)
        across = partial(np.dot, np.eye(POINTS) - np.outer(fall, fall) / (fall @ fall))
        shapes = np.array([across(-t * fall), across(np.ones(POINTS))])
        sizes = np.array([heights, np.ones(SETS)])
        gradient = np.sum((sizes @ (y - shared[1])) * shapes, axis=1)
        shared += np.linalg.solve((sizes @ sizes.T) * (shapes @ shapes.T), gradient)
    return shared


TRIALS = [trial(decays, "cpu", Goal(30, 200))]
