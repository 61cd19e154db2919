"""A model of SciPy's, which takes all of xdata, as a traced one that takes a point."""

import functools
import math
from typing import Any

import numpy as np

from . import _native
from ._arrays import Array
from ._errors import TraceError
from ._fit import MOST_PLANS, Fit, FitStatus, Fitter, fitter_for
from ._fit_problem import Model, Problem, holds_tensors, reals_on_host
from ._gaps import blame_gaps, refuse_hidden_gaps
from ._model_check import ModelCheck
from ._program import FLOATS, Function, Shape
from ._routine import MOST_ON_HOST
from ._seals import Seal
from ._special import POLYNOMIALS

_DOUBLE = np.dtype(float)


class Points:
    """SciPy passes xdata whole. Its last or its first axes are points, the rest predictors."""

    def __init__(self, xdata: Any, count: int) -> None:
        x = Array(reals_on_host(xdata) if holds_tensors(xdata) else xdata)
        # The model is also called on it, and must not compute in 16 bits.
        self.x = (Array(x.data, "f32") if x.element in FLOATS else x).data
        shape = tuple(self.x.shape)
        for cut in (*range(len(shape)), *range(-1, -len(shape), -1)):
            self.is_last = cut >= 0
            points, record = (
                (shape[cut:], shape[:cut]) if self.is_last else (shape[:cut], shape[cut:])
            )
            if math.prod(points) == count:
                self.count, self._record, self._axes = count, record, len(points)
                return
        raise TraceError(f"xdata has shape {shape}, and no axes of ydata's {count} points")

    def shape_for(self, count: int) -> Shape:
        points = (count, *[1] * (self._axes - 1))
        return self._record + points if self.is_last else points + self._record

    def table(self) -> Any:
        """A row of predictors for each point."""
        width = math.prod(self._record)
        return (
            self.x.reshape(width, self.count).T
            if self.is_last
            else self.x.reshape(self.count, width)
        )

    def arranged(self, rows: Any) -> Any:
        """Undoes table(), for all of its rows or for some."""
        shape = tuple(self.x.shape) if len(rows) == self.count else self.shape_for(len(rows))
        return (rows.T if self.is_last else rows).reshape(shape)


class _Frame:
    """Stands for a DataFrame, which cannot hold traced values, as far as picking columns goes."""

    def __init__(self, names: list[Any], columns: Any) -> None:
        self._columns = dict(zip(names, columns))
        self.values = self.iloc = columns.T

    def __getitem__(self, name: Any) -> Any:
        return self._columns[name]

    def __getattr__(self, name: str) -> Any:
        if name not in self._columns:
            raise AttributeError(f"xdata has no column {name!r}; a model can also use its .values")
        return self._columns[name]

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        return np.asarray(self.values, dtype)

    def __matmul__(self, other: Any) -> Any:
        return self.values @ other


def _taking_frames(f: Function, names: list[Any]) -> Function:
    return functools.wraps(f)(lambda x, *params: f(_Frame(names, x), *params))


def points_of(xdata: Any, count: int) -> Points:
    return Points(np.asarray(xdata).T if is_frame(xdata) else xdata, count)


def is_frame(xdata: Any) -> bool:
    return hasattr(xdata, "iloc") and xdata.ndim == 2


def _is_plain(x: Any) -> bool:
    """Whether it is read as it is, and so short that taking arguments is a part of the time."""
    return (
        type(x) is np.ndarray
        and x.dtype is _DOUBLE
        and x.ndim == 1
        and 0 < len(x) <= MOST_ON_HOST
        and x.flags.c_contiguous
        and x.flags.aligned
    )


@functools.lru_cache(MOST_PLANS)
def _room_for(*form: Any) -> list[tuple[Model, _native.FitPlan]]:
    """Holds what a call of this form has found out, once there has been one."""
    return []


class TracedFitter:
    """It has the methods of a HostFitter."""

    def __init__(self, f: Function, xdata: Any, y: Any, sigma: Any, limits: Any) -> None:
        self._f = _taking_frames(f, list(xdata.columns)) if is_frame(xdata) else f
        self.seal = Seal(self._f)
        self._x, self._y, self._sigma, self._limits = xdata, y, sigma, limits

    def run(self, start: Any, options: Any, is_bounded: bool = True) -> Fit:
        if not is_bounded:
            return self._prepared(start, None, options)[0].run()
        kept = self._room(options)
        if kept:
            self._fitter = self._like(*kept[0], start)
            return self._vetted(self._fitter.run())
        limits = self._limits if any(map(math.isfinite, sum(self._limits, ()))) else None
        self._fitter, points = self._prepared(start, limits, options)
        refuse_hidden_gaps(self._fitter.model.program, 2)
        if not self.seal.is_elementwise:
            check = ModelCheck(self._f, points.table(), points.arranged, self._fitter)
            return self._vetted(check.run(*self._limits))
        # Another thread may have assigned to a global meanwhile.
        if kept is not None and Seal(self._f).parts == self.seal.parts:
            kept.append((self._fitter.model, self._fitter.plan))
        return self._vetted(self._fitter.run())

    def _prepared(self, start: Any, limits: Any, options: Any) -> tuple[Fitter, Points]:
        points = points_of(self._x, len(self._y))
        problem = Problem(points.table(), self._y, self._sigma, (), False)
        problem.x_shape = points.shape_for(1)
        return fitter_for(problem, self._f, start, limits, options), points

    def _room(self, options: Any) -> list[tuple[Model, _native.FitPlan]] | None:
        """For the usual call, which would otherwise spend half of its time on its arguments."""
        x, y, sigma = self._x, self._y, self._sigma
        if not (
            self.seal.is_elementwise
            and _is_plain(x)
            and _is_plain(y)
            and len(x) == len(y)
            and (sigma is None or (_is_plain(sigma) and len(sigma) == len(y)))
            and options.keys().isdisjoint(("comm", "precision"))
        ):
            return None
        device = options.get("device") or _native.preferred_device(False)
        return _room_for(self.seal.parts, sigma is None, *self._limits, device, *options.items())

    def _like(self, model: Model, plan: _native.FitPlan, start: Any) -> Fitter:
        x, y = _native.read_from(self._x, None), _native.read_from(self._y, None)
        sigma = None if self._sigma is None else _native.read_from(self._sigma, None)
        data = _native.FitData([(x, 1)], y, sigma, [], [])
        return Fitter(model, plan, tuple(reals_on_host(start).tolist()), data, (x, y, sigma))

    def _vetted(self, result: Fit) -> Fit:
        """A step into a gap only fails, and so the way to the minimum may be barred."""
        program = self._fitter.model.program
        if result.status == FitStatus.singular:  # A whole degree has no slope.
            blame_gaps(program, "the compiled fit is singular", (*POLYNOMIALS, "lpmv"))
        elif not result.converged:
            blame_gaps(program, "the compiled fit has not converged")
        return result

    def residuals(self, params: Any) -> Any:
        y, sigma = (
            a if a is None else reals_on_host(Array(a).data) for a in (self._y, self._sigma)
        )
        differences = self._fitter.fitted_values(params.tolist()) - y
        return differences if sigma is None else differences / sigma

    def jacobian(self, params: Any) -> Any:
        return self._fitter.design_matrix(params.tolist())
