"""What takes the place of functions that have no hook for traced values.

NumPy has none for np.sum([a, b]) or np.array([a, b]). It makes an array of objects, whose rules
are not those of numbers: a sum of booleans is their `or`, and nothing is complex. `math`, JAX and
CuPy refuse a traced value outright. So a function that meets one of these is traced again, as a
copy whose names lead to stand-ins. A stand-in passes on whatever holds no traced value.
"""

from __future__ import annotations

import cmath
import math
from types import BuiltinFunctionType, FunctionType, ModuleType
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _distributions, _python_math
from ._program import Function
from ._rebinding import package_of
from ._spellings import CONVERSIONS, is_foreign, name_of_foreign
from ._traced import FUNCTIONS, call_named, lifted, name_in_numpy, tape_of

if TYPE_CHECKING:
    from ._tape import Tape

_CONVERSIONS = (np.array, np.asarray, np.asanyarray)
_MAKERS = (np.zeros, np.ones, np.empty, np.full, np.eye, np.zeros_like, np.ones_like, np.empty_like)


def stand_in_for(x: Any, arrays_on: Tape | None = None) -> Any:
    """None if it needs none. With a tape, new arrays are traced ones, which can be written to."""
    if type(x) is BuiltinFunctionType and (found := _python_math.stand_in_for(x)):
        return found
    is_maker = arrays_on is not None and any(x is each for each in _MAKERS)
    if is_maker or x is math or x is cmath or _is_numpys(x) or is_foreign(x) or _is_scipys(x):
        return _StandIn(x, arrays_on)
    return _distributions.stand_in_for(x)


def _is_scipys(x: Any) -> bool:
    """Some of its special functions are no ufuncs, and begin by making arrays."""
    if type(x) is ModuleType:
        return x.__name__ in ("scipy", "scipy.special", "scipy.stats")
    is_special = type(x) is FunctionType and str(x.__module__).startswith("scipy.special.")
    return is_special and x.__name__.startswith(("spherical_", "polygamma"))


def _is_numpys(x: Any) -> bool:
    if type(x) is ModuleType:
        return package_of(x.__name__) == "numpy"
    is_dispatched = type(x) is type(np.sum) and package_of(x.__module__) == "numpy"
    return is_dispatched or type(x) is np.ufunc or any(x is each for each in _CONVERSIONS)


def with_lists(function: Function) -> Function:
    """One of NumPy's functions, which then takes lists of traced values too."""
    return _StandIn(function, None)


class _StandIn:
    """For a module, or a function of NumPy, SciPy, JAX or CuPy."""

    def __init__(self, original: Any, arrays_on: Tape | None) -> None:
        self._original, self._arrays_on = original, arrays_on

    def __getattr__(self, name: str) -> Any:
        found = getattr(self._original, name)
        return stand_in_for(found, self._arrays_on) or found

    def __call__(self, /, *arguments: Any, **options: Any) -> Any:
        function = self._original
        if (foreign := name_of_foreign(function)) is not None:
            return _call_foreign(function, foreign, arguments, options)
        if _is_scipys(function) and tape_of([*arguments, *options.values()]):
            return call_named(function.__name__, function.__name__, arguments, options)
        if tape_of(arguments):
            if function in _CONVERSIONS:
                return _array(*arguments, **{"copy": function is np.array, **options})
            if function is np.full:
                return lifted(arguments[1])[0].broadcast_to(arguments[0]).copy()
            if type(function) is np.ufunc and len(arguments) == function.nin + 1:
                arguments, options["out"] = arguments[:-1], arguments[-1]
            if (name := name_in_numpy(function)) in FUNCTIONS:
                return call_named(name, f"np.{name}", arguments, options)
        elif self._arrays_on and function in (*_MAKERS, np.array):
            # What np.empty holds differs from call to call.
            certain: dict[Any, Function] = {np.empty: np.zeros, np.empty_like: np.zeros_like}
            return self._arrays_on.lift(certain.get(function, function)(*arguments, **options))
        return function(*arguments, **options)


def _call_foreign(function: Function, name: str, arguments: Any, options: dict[str, Any]) -> Any:
    if not tape_of([*arguments, *options.values()]):
        # The library itself might compute a constant in float32, or on a GPU.
        is_plain = all(isinstance(x, (int, float)) for x in arguments)
        return (getattr(np, name, function) if is_plain else function)(*arguments, **options)
    if name in CONVERSIONS:
        return _array(*arguments, **{"copy": True, **options})
    return call_named(name, name, arguments, options)


def _array(elements: Any, dtype: Any = None, *, copy: bool | None) -> Any:
    (array,) = lifted(elements)
    return array.astype(array.dtype if dtype is None else dtype, copy=bool(copy))
