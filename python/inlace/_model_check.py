"""Compares the model that curve_fit has traced at one point with the function on all of xdata."""

import contextlib
import math
import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from ._errors import InputError, TraceError
from ._fit import Fit, Fitter
from ._fit_problem import beside, reals_on_host
from ._program import Function
from ._spellings import in_64_bits

_EXAMINED_POINTS = 5


class ModelCheck:
    """`arrange` turns rows of predictors, one for each point, into the function's argument."""

    def __init__(
        self, function: Function, rows: Any, arrange: Callable[[Any], Any], fitter: Fitter
    ) -> None:
        self._function, self._arrange, self._fitter = function, arrange, fitter
        self._rows = reals_on_host(rows)

    def run(self, lower: Any, upper: Any) -> Fit:
        """The fit. Each comparison costs as much as several iterations, so the one near the start
        is made only where the result could hide a difference: a parameter of 0 hides its term."""
        try:
            result = self._fitter.run()
        except InputError:
            self._near_start(lower, upper)
            raise
        pairs = zip(result.params.tolist(), result.sd.tolist())
        if not (result.converged and all(abs(value) > 1e-3 * sd for value, sd in pairs)):
            self._near_start(lower, upper)
        self._compare(result.params, is_result=True)
        return result

    def _near_start(self, lower: Any, upper: Any) -> None:
        start = np.array(self._fitter.start)
        above, below = (np.clip(beside(start, side), lower, upper) for side in (1, -1))
        self._compare(np.where(above == start, below, above), is_result=False)

    def _compare(self, params: Any, is_result: bool) -> None:
        with np.errstate(all="ignore"):
            try:
                whole = self._values(self._rows, params)
            except (TypeError, ValueError):
                return  # It takes one point at a time, as with `if x > 0`, or only traced values.
            if whole.size not in (1, len(self._rows)):
                raise TraceError(
                    f"the model gives {whole.size} values for {len(self._rows)} points"
                )
            traced = self._fitter.fitted_values(params.tolist())
            gaps = traced - whole
            if gaps.dot(gaps) < 1e-24 * traced.dot(traced) / len(traced) < math.inf:
                return

            whole = np.broadcast_to(whole, traced.shape)
            finite = whole[np.isfinite(whole)]
            size, spread = (abs(finite).max(), np.ptp(finite)) if finite.size else (0, 0)
            gaps, tolerance = _gaps(traced, whole), 1e-6 * spread + 1e-12 * size
            # Rounding may open a gap of any size, but not between two evaluations by NumPy.
            suspects = np.flatnonzero(gaps > tolerance)
            for k in suspects[np.argsort(-gaps[suspects])[:_EXAMINED_POINTS]]:
                alone = self._values(self._rows[k : k + 1], params)
                if (_gaps(alone, whole[k]) > tolerance).any():
                    raise TraceError(
                        f"the model's value at point {k} depends on the others or on its place "
                        "among them, as through x.mean(), len(x), x[0] or x[:50]"
                    )
        if (
            is_result
            and self._fitter.model.target.precision == "f64"
            and np.mean(gaps > 1e-3 * size) > 0.1
        ):
            k = np.argmax(gaps)
            raise TraceError(
                f"at point {k} the model gives {whole[k]:.9g} on arrays and {traced[k]:.9g} when "
                "inlace traces it"
            )

    def _values(self, rows: Any, params: Any) -> Any:
        x = self._arrange(rows).copy()
        try:
            with in_64_bits():
                values = self._function(x, *params)
        except (TypeError, AttributeError) as error:
            if isinstance(error, TraceError):
                raise
            # The functions of PyTorch and CuPy take only their own arrays.
            for library in filter(None, map(sys.modules.get, ("torch", "cupy"))):
                with contextlib.suppress(TypeError, AttributeError):
                    x, own = (library.asarray(a.copy()) for a in (self._arrange(rows), params))
                    return reals_on_host(self._function(x, *own)).ravel()
            raise
        return reals_on_host(values).ravel()


def _gaps(a: Any, b: Any) -> Any:
    is_same = (a == b) | (np.isnan(a) & np.isnan(b))
    return np.where(is_same, 0, np.nan_to_num(abs(a - b), nan=math.inf, posinf=math.inf))
