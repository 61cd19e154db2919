"""Least squares: one fit to any number of points, and batches of small fits."""

import functools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Unpack

import numpy as np

from . import _native
from ._arguments import ROW, precision_of
from ._arrays import Array
from ._devices import Options
from ._errors import InputError, OptimizeWarning, warn
from ._fit_problem import (
    FitOptions,
    Model,
    Problem,
    holds_tensors,
    in_order,
    limits_of,
    parameter_names,
    per_parameter,
    predictors_of,
    reals_on_host,
)
from ._libraries import to_host
from ._program import REAL, Function
from ._ranks import collective
from ._records import Record
from ._tape import Tape
from ._traced import Traced
from ._tracing import program_of

MOST_PLANS = 16
_STATES = ("free", "fixed", "at_lower_bound", "at_upper_bound", "undetermined")

FitStatus = _native.FitStatus


@dataclass(frozen=True, repr=False)
class Fit:
    """One fit, on the host. `fit["tau"]` is the parameter of that name."""

    names: tuple[str, ...]
    params: Any
    sd: Any
    """0 for a fixed parameter, NaN for one on a bound and inf for an undetermined one."""
    states: tuple[str, ...]
    """"free", "fixed", "at_lower_bound", "at_upper_bound" or "undetermined"."""
    covariance: Any
    rss: float
    """The minimised sum, which is chi-square under the default loss."""
    points: int
    rank: int
    dof: int
    condition: float
    iterations: int
    status: FitStatus

    @property
    def converged(self) -> bool:
        return self.status == FitStatus.converged

    def __getitem__(self, name: str) -> float:
        return float(dict(zip(self.names, self.params))[name])

    def __repr__(self) -> str:
        quality = f"rss {self.rss:.6g}, {self.dof} degrees of freedom"
        lines = [f"Fit: {self.status.name} after {self.iterations} iterations, {quality}"]
        for name, value, sd, state in zip(self.names, self.params, self.sd, self.states):
            error = f"± {sd:.3g}" if state == "free" else state.replace("_", " ")
            lines.append(f"  {name:{max(map(len, self.names))}} {value:16.9g}  {error}")
        return "\n".join(lines)


def fit_of(names: tuple[str, ...], fields: tuple[Any, ...]) -> Fit:
    """From the native module's fields."""
    params, sd, states, covariance, *statistics = fields
    matrix = np.array(covariance).reshape(len(names), -1)
    named = tuple([_STATES[k] for k in states])
    return Fit(names, np.array(params), np.array(sd), named, matrix, *statistics)


class Fitter(NamedTuple):
    """A model and its data, with a plan for them."""

    model: Model
    plan: _native.FitPlan
    start: tuple[float, ...]
    data: _native.FitData
    owner: Any
    """Of the memory that `data` points into."""

    def run(self) -> Fit:
        return fit_of(self.model.names, self.plan.run(self.data, self.start))

    def fitted_values(self, params: Sequence[float]) -> Any:
        """Read-only."""
        return np.frombuffer(self.plan.fitted_values(self.data, params))

    def design_matrix(self, params: Sequence[float]) -> Any:
        matrix = np.frombuffer(self.plan.design_matrix(self.data, params))
        return matrix.reshape(-1, len(self.model.names)).copy()


def fitter_for(
    problem: Problem,
    function: Function,
    start: Any,
    bounds: Any,
    options: FitOptions,
    count: int | None = None,
) -> Fitter:
    constants = len(problem.constants.slots)
    if start is not None:
        start = reals_on_host(in_order(start, function, constants))
        count = start.size
    names = parameter_names(function, count, constants)
    start = () if start is None else per_parameter(start, len(names), "the start")
    limits = () if bounds is None else limits_of(bounds)
    pairs = tuple(zip(*[per_parameter(limit, len(names), "a bound") for limit in limits]))

    place = problem.place()
    model = problem.trace(function, names, start or [0.0] * len(names), place, options, "f64")
    data = problem.data(place)
    kinds = (*[array.element for array in problem.points], *problem.records)
    is_large = place.leaves_large_copies(model.target)
    kept = [] if is_large else _room_for(model, pairs, kinds, bool(start))
    if not kept:
        native = model.native_options()
        native.start = start
        for lower, upper in pairs:
            native.bound(lower, upper)
        kept.append(_native.FitPlan(model.replay, names, data, native))
    return Fitter(model, kept[0], start, data, problem)


@functools.lru_cache(MOST_PLANS)
def _room_for(*key: Any) -> list[_native.FitPlan]:
    """Holds the plan for a key once there is one. The data that make it are no part of the key."""
    return []


def _warned(result: Fit) -> Fit:
    if not result.converged:
        message = f"the fit has not converged: {_native.describe(result.status)}"
        warn(message, OptimizeWarning)
    return result


@collective
def fit(
    model: Function,
    x: Any,
    y: Any,
    sigma: Any = None,
    *,
    start: Any = None,
    bounds: Any = None,
    args: Sequence[Any] = (),
    **options: Unpack[FitOptions],
) -> Fit:
    """Fits `model(x, *parameters, *args)` to y, with exact derivatives.

    The model receives one point at a time. x has y's shape, or a last axis of predictors besides,
    or is a tuple of such arrays. `start` is a list, or a dict by name; a model that is linear in
    its parameters needs none. `bounds` is (lower, upper). It computes in f64 unless
    `precision` says otherwise, and warns unless it converges.

    >>> fit(lambda t, a, tau: a * np.exp(-t / tau), [0, 1, 2], [4, 2, 1], start=[1, 1]).params
    array([4.        , 1.44269504])
    """
    return _warned(
        fitter_for(Problem(x, y, sigma, args, False), model, start, bounds, options).run()
    )


def _linear_fitter(basis: Function, problem: Problem, options: Any) -> Fitter:
    tape = Tape(1)
    row = program_of(tape, lambda x: tape.lift(basis(x)), [Traced(tape, 0, REAL, problem.x_shape)])
    terms = math.prod(row.outputs[0].shape)

    def model(x: Any, *parameters: Any) -> Any:
        row = x.tape.lift(basis(x)) if type(x) is Traced else np.array(basis(x))
        return row.ravel() @ np.stack(parameters)

    return fitter_for(problem, model, None, None, options, terms)


@collective
def linear_fit(
    basis: Function, x: Any, y: Any, sigma: Any = None, **options: Unpack[FitOptions]
) -> Fit:
    """Fits the sum of parameter k times `basis(x)[k]` to y, without storing a design matrix.

    >>> linear_fit(lambda x: [1, x], [0, 1, 2], [1, 3, 5]).params
    array([1., 2.])
    """
    return _warned(_linear_fitter(basis, Problem(x, y, sigma, (), False), options).run())


@collective
def design_matrix(basis: Function, x: Any, sigma: Any = None, **options: Unpack[Options]) -> Any:
    """A row `basis(x[i]) / sigma[i]` for each point, in float64."""
    first = Array(predictors_of(x)[0])
    zeros = np.zeros(first.shape[:1], "f")  # The matrix does not depend on y.
    problem = Problem(x, zeros, sigma, (), False)
    matrix, place = _linear_fitter(basis, problem, options).design_matrix(()), problem.place()
    return place.library.from_host(matrix, place)


@dataclass(frozen=True, repr=False)
class Fits(Record):
    """A record per fit in each array. The numbers of a fit that could not start are NaN."""

    names: tuple[str, ...]
    params: Any
    sd: Any
    rss: Any
    status: Any
    """The values of FitStatus."""
    iterations: Any
    points: Any
    rank: Any
    shared: Fit | None = None
    """Of a global fit: the shared parameters, with the rss, dof and status of the whole."""

    @property
    def converged(self) -> Any:
        return self.status == FitStatus.converged.value

    def __getitem__(self, name: str) -> Any:
        return self.params[:, {each: k for k, each in enumerate(self.names)}[name]]

    def __repr__(self) -> str:
        return f"{super().__repr__()}  # {int(self.converged.sum())} of {len(self.rss)} converged"


@functools.lru_cache(MOST_PLANS)
def _batch_plan(model: Model) -> _native.BatchPlan:
    return _native.BatchPlan(model.replay, model.names, model.native_options())


@collective
def fit_batch(
    model: Function,
    x: Any,
    y: Any,
    sigma: Any = None,
    *,
    start: Any,
    bounds: Any = None,
    offsets: Any = None,
    args: Sequence[Any] = (),
    **options: Unpack[FitOptions],
) -> Fits:
    """Fits `model(x, *parameters, *args)` to each y[k] in one kernel, and singly where that fails.

    x and sigma are as for fit(), for one fit or for all. `start` and each bound have a last axis
    of parameters, and may have a first of fits. With `offsets`, fit k has the points from
    offsets[k] up to offsets[k + 1] instead. A bad fit fails alone: look at `converged`.

    The parameters in `shared` have one value for all, and `sd` is then that of the joint problem.

    >>> t, y = [0, 1, 2], [[4, 2, 1], [12, 6, 3]]
    >>> fit_batch(lambda t, a, tau: a * np.exp(-t / tau), t, y, start=[1, 1], shared=["tau"]).params
    array([[ 4.        ,  1.44269504],
           [12.        ,  1.44269504]])
    """
    problem = Problem(x, y, sigma, args, offsets is None)
    start = in_order(start, model, len(problem.constants.slots))
    per_fit = [Array(reals_on_host(start) if holds_tensors(start) else start)]
    count = per_fit[0].shape[-1] if per_fit[0].shape else 1
    for limit in () if bounds is None else limits_of(bounds):
        per_fit.append(Array(np.full(count, float(limit)) if np.ndim(limit) == 0 else limit))
    ends = None if offsets is None else _checked_offsets(offsets)
    fits = problem.y.shape[0] if ends is None else len(ends) - 1
    for array in per_fit:
        if array.shape not in ((count,), (fits, count)):
            shapes = f"{(count,)} or {(fits, count)}, and not {array.shape}"
            raise InputError(f"the start and each bound have shape {shapes}")

    place = problem.place(*per_fit)
    names = parameter_names(model, count, len(problem.constants.slots))
    precision = precision_of([(ROW, array.element, ()) for array in problem.points])
    if len(options.get("shared", ())):
        precision = "f64"
    traced = problem.trace(model, names, per_fit[0].data, place, options, precision)
    real = traced.target.precision
    # A list arrives as float64, which not every device reads. A huge bound becomes infinite.
    with np.errstate(over="ignore"):
        per_fit = [Array(x.data, real) if x.gpu is None else x for x in per_fit]
    kinds = (((fits, count), real), ((fits, count), real), ((fits,), real), ((fits, 4), "i32"))
    results, holders = zip(*[place.empty(*kind) for kind in kinds])
    data = problem.data(place)
    is_large = place.leaves_large_copies(traced.target)
    joint = (_batch_plan.__wrapped__ if is_large else _batch_plan)(traced).run(
        data,
        math.prod(problem.y.shape[1:]) if ends is None else 0,
        None if ends is None else _native.read_from(ends, None),
        [place.read(array) for array in per_fit],
        holders,
    )
    place.settle()
    params, sd, rss, reports = (place.library.finished(result, place) for result in results)
    status, iterations, points, rank = (reports[:, k] for k in range(4))
    shared = None if joint is None else _warned(fit_of(traced.shared_names(), joint))
    return Fits(names, params, sd, rss, status, iterations, points, rank, shared)


def _checked_offsets(offsets: Any) -> Any:
    ends = to_host(offsets)
    if ends.ndim != 1 or ends.size == 0 or ends.dtype.kind not in "iu":
        raise InputError("offsets is a list of integers, one more than there are fits")
    return np.ascontiguousarray(ends, np.int64)
