"""Write a function once. inlace inlines it into tuned kernels on CUDA, OpenCL and the CPU.

>>> x = np.array([[0.0, 0.0], [3.0, 4.0]])
>>> pairs(lambda xi, xj: 1 / np.linalg.norm(xi - xj), rows(x), cols(x)).skip_self().sum()
array([0.2, 0.2])
"""

from . import _elementwise, _native, _vectors, gbis  # noqa: F401 (two only define functions)
from . import math as math
from ._arguments import cols, indices, lookup, rows
from ._callables import FlowKernel, Grid, Interpolator, Source, SourceFunction
from ._calls import Pairs, Reduction, map_plan, pairs, reduce
from ._calls import map as map
from ._devices import DeviceInfo, Options, devices
from ._entries import Entries
from ._errors import (
    DeviceError,
    Error,
    InputError,
    IntegrationWarning,
    InternalError,
    OptimizeWarning,
    TraceError,
)
from ._fit import Fit, Fits, FitStatus, design_matrix, fit, fit_batch, linear_fit
from ._fit_problem import FitOptions
from ._integrate import Integral, integrate
from ._plain import Smallest
from ._plan import Approximation, Plan
from ._quadrature import momentum_integral, quadrature
from ._scipy_fit import curve_fit
from ._scipy_integrate import dblquad, nquad, quad, tplquad
from ._traced import Traced

__version__: str = _native.version

# Without map and math, which `import *` would hide.
__all__ = [
    "Approximation",
    "DeviceError",
    "DeviceInfo",
    "Entries",
    "Error",
    "Fit",
    "FitOptions",
    "FitStatus",
    "Fits",
    "FlowKernel",
    "Grid",
    "InputError",
    "Integral",
    "IntegrationWarning",
    "InternalError",
    "Interpolator",
    "OptimizeWarning",
    "Options",
    "Pairs",
    "Plan",
    "Reduction",
    "Smallest",
    "Source",
    "SourceFunction",
    "TraceError",
    "Traced",
    "cols",
    "curve_fit",
    "dblquad",
    "design_matrix",
    "devices",
    "fit",
    "fit_batch",
    "gbis",
    "indices",
    "integrate",
    "linear_fit",
    "lookup",
    "map_plan",
    "momentum_integral",
    "nquad",
    "pairs",
    "quad",
    "quadrature",
    "reduce",
    "rows",
    "tplquad",
]
