"""A model of SciPy's, which takes all of xdata, as a traced one that takes a point."""

import functools
import math
from typing import Any

import numpy as np

from ._arrays import Array
from ._errors import TraceError
from ._fit import Fit, Fitter
from ._fit_problem import Problem, holds_tensors, reals_on_host
from ._model_check import ModelCheck
from ._program import FLOATS, Function, Shape
from ._seals import Seal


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


class TracedFitter:
    """It has the methods of a HostFitter."""

    def __init__(self, f: Function, xdata: Any, y: Any, sigma: Any, limits: Any) -> None:
        self._f = _taking_frames(f, list(xdata.columns)) if is_frame(xdata) else f
        self.seal = Seal(self._f)
        self._points, self._limits = points_of(xdata, len(y)), limits
        self._rows = self._points.table()
        self._problem = Problem(self._rows, y, sigma, (), False)
        self._problem.x_shape = self._points.shape_for(1)

    def run(self, start: Any, options: Any, is_bounded: bool = True) -> Fit:
        if not is_bounded:
            return Fitter(self._problem, self._f, start, None, options).run()
        limits = self._limits if any(map(math.isfinite, sum(self._limits, ()))) else None
        self._fitter = Fitter(self._problem, self._f, start, limits, options)
        if self.seal.is_elementwise:
            return self._fitter.run()
        check = ModelCheck(self._f, self._rows, self._points.arranged, self._fitter)
        return check.run(*self._limits)

    def residuals(self, params: Any) -> Any:
        y, sigma = self._problem.y, self._problem.sigma
        differences = self._fitter.fitted_values(params.tolist()) - reals_on_host(y.data)
        return differences if sigma is None else differences / reals_on_host(sigma.data)

    def jacobian(self, params: Any) -> Any:
        return self._fitter.design_matrix(params.tolist())
