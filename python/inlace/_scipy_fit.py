"""scipy.optimize.curve_fit."""

import math
from typing import Any

import numpy as np

from . import _native
from ._arrays import Array
from ._check import may_run_on_host
from ._devices import Options
from ._errors import InputError, OptimizeWarning, TraceError, warn
from ._fit import Fit, FitStatus
from ._fit_problem import (
    holds_tensors,
    limits_of,
    parameter_names,
    per_parameter,
    reals_on_host,
    shape_of,
)
from ._host_fit import HostFitter
from ._libraries import NUMPY, library_of
from ._program import Function
from ._ranks import collective
from ._spellings import in_64_bits
from ._state import without_keeping
from ._traced_fit import TracedFitter, is_frame, points_of

Fitter = TracedFitter | HostFitter

_NOT_NEEDED = ("x_scale", "epsfcn", "diff_step", "col_deriv")
"""Convergence does not depend on units, and derivatives are exact."""

_CURVATURES: dict[str, Function] = {
    "soft_l1": lambda z: (1 + z) ** -1.5,
    "huber": lambda z: z <= 1,
    "cauchy": lambda z: (1 - z) / (1 + z) ** 2,
    "arctan": lambda z: (1 - 3 * z**2) / (1 + z**2) ** 2,
}
"""rho' + 2 z rho'' of each loss rho, where z is the square of a scaled residual."""


class _TooFewPoints(InputError, TypeError):
    """A loop over SciPy's fits catches it as a TypeError."""


def _fit_options(keywords: dict[str, Any]) -> Any:
    options: dict[str, Any] = {}
    for name, value in keywords.items():
        if name in Options.__optional_keys__:
            options[name] = value
        elif value is None or name in _NOT_NEEDED or (name == "verbose" and not value):
            continue
        elif name in ("maxfev", "max_nfev"):
            options |= {"max_iterations": int(value)} if value else {}
        elif name in ("ftol", "xtol", "gtol"):
            tightest = options.get("tolerance", _native.FitOptions().tolerance)
            options["tolerance"] = min(value or tightest, tightest)
        elif name == "loss" and (callable(value) or value in ("linear", *_CURVATURES)):
            options["loss"] = "squares" if value == "linear" else value
        elif name == "f_scale":
            options["loss_scale"] = value
        else:
            raise InputError(f"inlace.curve_fit cannot honour {name}={value!r}")
    return options


def _simplest(sigma: Any, count: int) -> Any:
    """A covariance matrix stays one only if the errors are correlated."""
    if len(shape := shape_of(sigma)) < 2:
        return sigma[0] if shape == (1,) else sigma
    matrix = reals_on_host(sigma)
    if matrix.shape != (count, count):
        raise InputError(f"sigma has shape {matrix.shape}, and ydata has {count} points")
    if not np.allclose(matrix, matrix.T, 0, 1e-6 * abs(matrix).max(), equal_nan=False):
        raise InputError("sigma is a matrix, and is not finite and symmetric")
    is_diagonal = np.count_nonzero(matrix) == np.count_nonzero(matrix.diagonal())
    return np.sqrt(matrix.diagonal()) if is_diagonal else matrix


def _without_nan(xdata: Any, ydata: Any, sigma: Any) -> tuple[Any, Any, Any]:
    points, y = points_of(xdata, len(ydata)), reals_on_host(ydata)
    rows = reals_on_host(points.table())
    kept = ~(np.isnan(rows).any(1) | np.isnan(y))
    if np.ndim(sigma):
        sigma = reals_on_host(sigma)[np.ix_(*[kept] * np.ndim(sigma))]
    return xdata[kept] if is_frame(xdata) else points.arranged(rows[kept]), y[kept], sigma


def _feasible(lower: float, upper: float) -> float:
    """SciPy's default start."""
    if math.isfinite(lower):
        return (lower + upper) / 2 if math.isfinite(upper) else lower + 1
    return upper - 1 if math.isfinite(upper) else 1


def _is_array(x: Any) -> bool:
    return isinstance(x, (list, tuple)) or hasattr(x, "__array__") or library_of(x) is not NUMPY


def _whole_model(f: Function, xdata: Any) -> Function:
    """Of an array of parameters. As in SciPy, xdata may be any object."""
    if isinstance(xdata, (list, tuple, np.ndarray)):
        xdata = reals_on_host(xdata if holds_tensors(xdata) else Array(xdata).data)
        if not np.isfinite(xdata).all():
            place = np.argwhere(~np.isfinite(xdata))[0].tolist()
            raise InputError(f"xdata{place} is {xdata[tuple(place)]}")

    def model(params: Any) -> Any:
        with in_64_bits():
            values = f(xdata.copy() if isinstance(xdata, np.ndarray) else xdata, *params)
        if library_of(values) is NUMPY and np.iscomplexobj(values):
            raise InputError("the model gives complex numbers: join their real and imaginary parts")
        return reals_on_host(values)

    return model


def _is_not_finite(error: Exception) -> bool:
    """At the start. It may be only an exact derivative, or a gap of a special function."""
    return isinstance(error, InputError) and error.fit_status == FitStatus.not_finite_at_start.value


def _fit(
    f: Function, x: Any, y: Any, sigma: Any, start: Any, limits: Any, options: Any
) -> tuple[Fitter, Fit, str]:
    """Also why it ran on the host, if it did."""
    refusal = None
    if len(shape_of(sigma)) == 2:
        reason = "correlated errors mix the points"
    elif callable(options.get("loss")):
        reason = "the loss is a function"
    elif not shape_of(y) or not _is_array(x):
        reason = "xdata or ydata is no array"
    else:
        try:
            traced = TracedFitter(f, x, y, sigma, limits)
            return traced, without_keeping(f, lambda: traced.run(start, options), traced.seal), ""
        except Exception as error:
            if not (may_run_on_host(error) or _is_not_finite(error)):
                raise
            how = "as compiled," if _is_not_finite(error) else "the model does not trace:"
            refusal, reason = error, f"{how} {error}"
    y, sigma = (a if a is None else reals_on_host(Array(a).data) for a in (y, sigma))
    names = parameter_names(f, len(start), 0)
    try:
        fitter = HostFitter(_whole_model(f, x), y, sigma, names, start, limits)
        return fitter, fitter.run(start, options), reason
    except (ValueError, ArithmeticError) as error:
        # It takes only traced values, or is not finite here either. The first error says more.
        if refusal and (isinstance(error, TraceError) or _is_not_finite(refusal)):
            raise refusal from None
        raise


def _pivoted_factors(jacobian: Any, residuals: Any) -> dict[str, Any]:
    """MINPACK's, of a QR factorisation that takes the longest remaining column first."""
    rest, order = np.asarray(np.linalg.qr(jacobian, "r")), list[int]()
    for _ in range(rest.shape[1]):
        lengths = np.linalg.norm(rest, axis=0)
        lengths[order] = -1
        order.append(int(lengths.argmax()))
        unit = rest[:, order[-1]] / (lengths[order[-1]] or 1)
        rest = rest - np.outer(unit, unit @ rest)
    q, r = np.linalg.qr(jacobian[:, order])
    fjac = np.pad(r.T, ((0, 0), (0, len(residuals) - len(r))))
    return {"fjac": fjac, "ipvt": np.array(order), "qtf": residuals @ q}


def _covariance(fitter: Fitter, result: Fit, options: Any) -> Any:
    is_absolute = options["absolute_sigma"]
    is_determined = "undetermined" not in result.states and result.status != FitStatus.singular
    if is_determined and (result.dof > 0 or is_absolute):
        if (loss := options.get("loss", "squares")) == "squares":
            return result.covariance
        # SciPy weights a point by the curvature of the loss, and fit() by its slope.
        z = (fitter.residuals(result.params) / options.get("loss_scale", 1)) ** 2
        curvature = loss(z)[1] + 2 * z * loss(z)[2] if callable(loss) else _CURVATURES[loss](z)
        weights = np.sqrt(np.maximum(curvature, np.finfo(float).eps))
        jacobian = weights[:, None] * fitter.jacobian(result.params)
        lengths = np.linalg.norm(jacobian, axis=0)
        root = np.linalg.pinv(jacobian / lengths) / lengths[:, None]
        return root @ root.T * (1 if is_absolute else result.rss / result.dof)
    warn("Covariance of the parameters could not be estimated", OptimizeWarning)
    return np.full_like(result.covariance, np.inf)


@collective
def curve_fit(
    f: Function,
    xdata: Any,
    ydata: Any,
    p0: Any = None,
    sigma: Any = None,
    absolute_sigma: bool = False,
    check_finite: bool | None = None,
    bounds: Any = (-math.inf, math.inf),
    method: str | None = None,
    jac: Any = None,
    *,
    full_output: bool = False,
    nan_policy: str | None = None,
    **kwargs: Any,
) -> tuple[Any, ...]:
    """As scipy.optimize.curve_fit: (popt, pcov), in NumPy arrays, or RuntimeError.

    Every `method` is the same trust region, `jac` is never called, and data are always checked. A
    model that traces has exact derivatives. Any other is called on the host, with differences, and
    the infodict's "on_host" says why. It also takes `device`, `precision`, `fast` and `comm`.

    >>> curve_fit(lambda x, a, b: a * x + b, [0, 1, 2, 3], [1, 3, 5, 7.5])[0]
    array([2.15, 0.9 ])
    """
    if method not in (None, "lm", "trf", "dogbox"):
        raise InputError(f"method is 'lm', 'trf' or 'dogbox', and not {method!r}")
    if nan_policy not in (None, "raise", "omit"):
        raise InputError(f"nan_policy is None, 'raise' or 'omit', and not {nan_policy!r}")
    if (shape := shape_of(ydata)) == (0,):
        raise InputError("ydata is empty")
    if len(shape) > 1:
        raise InputError(f"ydata has shape {tuple(shape)}, and must have one axis: use ravel()")
    sigma = _simplest(sigma, math.prod(shape))
    if nan_policy == "omit":
        xdata, ydata, sigma = _without_nan(xdata, ydata, sigma)
    options = _fit_options(kwargs) | {"absolute_sigma": bool(absolute_sigma)}
    p0 = None if p0 is None else reals_on_host(p0).ravel()
    count = len(parameter_names(f, None, 0)) if p0 is None else p0.size
    limits = [per_parameter(limit, count, "a bound") for limit in limits_of(bounds)]
    start = list(map(_feasible, *limits)) if p0 is None else p0
    if method == "lm" and np.isfinite(limits).any():
        raise InputError("method 'lm' takes no bounds: leave the method out")

    try:
        fitter, result, reason = _fit(f, xdata, ydata, sigma, start, limits, options)
    except InputError as error:
        if error.fit_status == FitStatus.too_few_points.value:
            raise _TooFewPoints(*error.args) from None
        raise
    if not result.converged and result.status != FitStatus.singular:
        raise RuntimeError(f"Optimal parameters not found: {_native.describe(result.status)}")
    if not result.converged and result.rank == 0 and np.array_equal(result.params, start):
        raise RuntimeError(
            "Optimal parameters not found: no parameter changes the model near the start, so give "
            "a p0 that is closer to the data"
        )
    spread = result
    if "at_lower_bound" in result.states or "at_upper_bound" in result.states:
        # SciPy's covariance knows nothing of bounds.
        spread = fitter.run(result.params, options | {"max_iterations": 0}, is_bounded=False)
    covariance = _covariance(fitter, spread, options)
    if not full_output:
        return result.params, covariance
    facts = {"nfev": result.iterations, "fvec": fitter.residuals(result.params), "on_host": reason}
    if method in (None, "lm") and not np.isfinite(limits).any():
        facts |= _pivoted_factors(fitter.jacobian(result.params), facts["fvec"])
    return result.params, covariance, facts, _native.describe(result.status), 1
