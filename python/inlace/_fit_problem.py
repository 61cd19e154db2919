"""What a single fit and a batch have in common: the model, the data and the options."""

import functools
import inspect
import math
from collections.abc import Mapping, Sequence
from types import FunctionType
from typing import Any, Literal, NamedTuple

import numpy as np

from . import _frameworks, _native
from ._arguments import PARAMETER, Arguments, Slot, native_kinds, nodes_for, receive
from ._arrays import Array, Place
from ._check import check_model
from ._devices import Options, Target, choose_target
from ._errors import InputError, TraceError
from ._libraries import NUMPY, library_of, to_host
from ._program import FLOATS, REAL, Function, Nodes, Program, Shape
from ._records import member
from ._samples import few_records
from ._seals import Seal
from ._tape import Tape
from ._traced import Traced
from ._tracing import program_of


class FitOptions(Options, total=False):
    """The keywords of fit() and fit_batch(). docs/fit.md has the conventions."""

    fixed: Sequence[int | str]
    """The positions or names of the parameters that stay at their start."""
    shared: Sequence[int | str]
    """Those that have one value for all the data sets of a batch."""
    loss: Literal["squares", "poisson", "huber", "soft_l1", "cauchy", "arctan"]
    loss_scale: float
    """Where a robust loss departs from squares, in sigmas."""
    zero_sigma: Literal["error", "skip", "one"]
    absolute_sigma: bool
    """Believes the sigmas, instead of scaling the covariance by rss / dof."""
    rank_cutoff: float
    tolerance: float
    max_iterations: int
    retry: bool
    """Whether a fit that fails in a batch's kernel gets a second try on the host. It does by default."""


_OWN_OPTIONS = FitOptions.__optional_keys__ - Options.__optional_keys__
_NUMBERS = frozenset((float, int, np.float64))
_MOST_LISTED = 500
"""A longer list than a fit has parameters is data, and takes long to search."""


def _positional(model: Function) -> tuple[Sequence[str], bool]:
    """The names of its positional parameters, and whether it takes any number besides."""
    # inspect.signature() takes as long as a small fit.
    if type(model) is FunctionType and not vars(model):
        code = model.__code__
        return code.co_varnames[: code.co_argcount], bool(code.co_flags & inspect.CO_VARARGS)
    try:
        parameters = list(inspect.signature(model).parameters.values())
    except ValueError:
        parameters = []
    names = [p.name for p in parameters if p.kind in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD)]
    return names, any(p.kind == p.VAR_POSITIONAL for p in parameters)


def parameter_names(model: Function, count: int | None, constants: int) -> tuple[str, ...]:
    """From the model's signature as far as it goes, and without a `count` so is their number."""
    names, takes_more = _positional(model)
    if count is None:
        count = len(names) - 1 - constants
        if count < 1 or takes_more:
            raise InputError("the model's signature does not show its parameters: give a start")
    named = tuple(names[1 : count + 1])
    return named + tuple([f"b{k}" for k in range(len(named), count)])


def in_order(values: Any, model: Function, constants: int) -> Any:
    """Turns a mapping from the parameters' names into a list, and leaves anything else."""
    if type(values) is np.ndarray or not isinstance(values, Mapping):
        return values
    names = parameter_names(model, None, constants)
    if set(names) != set(values):
        raise InputError(f"the start has {list(values)}, and the parameters are {list(names)}")
    return [values[name] for name in names]


def limits_of(bounds: Any) -> tuple[Any, Any]:
    """Of a pair (lower, upper), or of a scipy.optimize.Bounds."""
    limits = (bounds.lb, bounds.ub) if hasattr(bounds, "lb") else tuple(bounds)
    if len(limits) != 2:
        raise InputError("bounds is a pair (lower, upper), each a number or one per parameter")
    return limits[0], limits[1]


def holds_tensors(values: Any) -> bool:
    """Whether it is a list of another library's arrays, of which NumPy may lack the dtype."""
    return isinstance(values, (list, tuple)) and any(
        library_of(each) is not NUMPY for each in values[:_MOST_LISTED]
    )


def _are_numbers(values: Any) -> bool:
    return type(values) in (list, tuple) and _NUMBERS.issuperset(map(type, values))


def shape_of(values: Any) -> Shape:
    """np.shape() takes as long as an iteration to learn that None has none."""
    shape: Shape = () if values is None else getattr(values, "shape", None) or np.shape(values)
    return shape


def reals_on_host(values: Any) -> Any:
    """In float64, from any library and dtype. It may share their memory."""
    if type(values) is np.ndarray and values.dtype.kind == "f":
        return np.asarray(values, float)
    if _are_numbers(values):
        return np.array(values, float)
    if holds_tensors(values):
        return np.array([reals_on_host(each) for each in values])
    is_foreign = library_of(values) is not NUMPY
    return np.asarray(to_host(Array(values).data if is_foreign else values), float)


def per_parameter(values: Any, count: int, what: str) -> tuple[float, ...]:
    if type(values) is float:
        return (values,) * count
    array = reals_on_host(values)
    if array.shape not in ((), (1,), (count,)):
        raise InputError(f"there are {count} parameters, and {what} has shape {array.shape}")
    return tuple(array.tolist()) if array.shape == (count,) else (array.item(),) * count


def predictors_of(x: Any) -> tuple[Any, ...]:
    """A tuple of numbers is one predictor, and a tuple of arrays is several."""
    return x if isinstance(x, tuple) and x and np.ndim(x[0]) else (x,)


class Model(NamedTuple):
    """A traced model and its options: all that a plan depends on but the kinds of the data."""

    program: Program
    names: tuple[str, ...]
    constants: tuple[Slot, ...]
    options: tuple[tuple[str, Any], ...]
    target: Target

    def replay(self, received: list[Nodes]) -> list[Nodes]:
        return self.program.replay([*received[:2], *nodes_for(self.constants, received[2:])])

    def shared_names(self) -> tuple[str, ...]:
        """Of the shared parameters that are not fixed."""
        options, none = dict(self.options), [False] * len(self.names)
        flags = zip(self.names, options.get("shared", none), options.get("fixed", none))
        return tuple(name for name, is_shared, is_fixed in flags if is_shared and not is_fixed)

    def native_options(self) -> _native.FitOptions:
        native = native_options(dict(self.options))
        native.compute = self.target.native()
        return native


def native_options(options: Mapping[str, Any]) -> _native.FitOptions:
    """Of those that only fits have."""
    native = _native.FitOptions()
    for name in _OWN_OPTIONS & options.keys():
        value = options[name]
        if name in ("loss", "zero_sigma"):
            value = member(_native.Loss if name == "loss" else _native.ZeroSigma, name, value)
        setattr(native, name, value)
    return native


class Problem:
    """The arrays of one call. Each predictor has a record for each point of y, or of one fit."""

    def __init__(self, x: Any, y: Any, sigma: Any, args: Sequence[Any], is_batch: bool) -> None:
        self.y = Array(y)
        if len(self.y.shape) <= is_batch:
            raise InputError(f"y has shape {self.y.shape}, and lacks an axis of points")
        shapes = [self.y.shape, self.y.shape[1:]][: 1 + is_batch]
        self.x = [Array(each) for each in predictors_of(x)]
        self.records = [_record_of(each.shape, shapes) for each in self.x]
        if sigma is not None and np.ndim(sigma) == 0:
            sigma = np.full(shapes[-1], float(sigma), "f" if self.y.element in FLOATS else "d")
        self.sigma = None if sigma is None else Array(sigma)
        if self.sigma and self.sigma.shape not in shapes:
            raise InputError(f"sigma has shape {self.sigma.shape}, and y has {self.y.shape}")

        self.width = sum(map(math.prod, self.records))
        self.x_shape = (self.width,) if predictors_of(x) is x else self.records[0]
        self.constants = Arguments(args, PARAMETER)
        self.points = [self.y, *self.x, *([self.sigma] if self.sigma else [])]

    def place(self, *others: Array) -> Place:
        arrays = [*self.points, *self.constants.arrays, *others]
        _frameworks.refuse(arrays, "a fit")
        return Place(arrays)

    def trace(
        self,
        function: Function,
        names: tuple[str, ...],
        start: Any,
        place: Place,
        options: Mapping[str, Any],
        precision: str,
    ) -> Model:
        slots = tuple(self.constants.slots)

        def checked() -> Program:
            retrace = functools.partial(self._program, function, len(names))
            program = retrace()
            check_model(
                function, program, retrace, self.constants, lambda: self._samples(Array(start))
            )
            return program

        # Without points nothing is checked.
        key = ("model", len(names), self.x_shape, slots, 0 in self.y.shape)
        program = Seal(function).recalled(key, checked)
        own: dict[str, Any] = {}
        others: Any = {}
        for name, value in options.items():
            is_mask = name in ("fixed", "shared")
            (own if name in _OWN_OPTIONS else others)[name] = (
                _mask(name, value, names) if is_mask else value
            )
        target = choose_target(others, place.device, precision)
        return Model(program, names, slots, tuple(sorted(own.items())), target)

    def _samples(self, start: Array) -> list[tuple[Any, Any]]:
        """Not at the start itself, where a zero or two equal parameters can hide a difference."""
        if any(0 in array.shape for array in (start, *self.x)):
            return []
        columns = [few_records(x, len(x.shape) - len(r)) for x, r in zip(self.x, self.records)]
        starts = np.array(few_records(start, max(len(start.shape) - 1, 0)), float)
        starts = np.nan_to_num(starts).reshape(len(starts), -1)
        return [
            (np.hstack(records).astype(float).reshape(self.x_shape)[()], beside(params, 0.1**run))
            for run, (*records, params) in enumerate(zip(*columns, starts))
        ]

    def _program(self, function: Function, parameters: int) -> Program:
        tape = Tape(2 + len(self.constants.slots))

        def value(*arguments: Any) -> Traced | None:
            if (returned := function(*arguments)) is None:
                return None
            result = tape.lift(returned)
            if result.size != 1:
                raise TraceError(
                    f"the model gave shape {result.shape} for one point: it receives one at a "
                    "time, so an array with an entry per point belongs among the predictors"
                )
            return result.converted(REAL)

        x, values = (Traced(tape, 0, REAL, self.x_shape), Traced(tape, 1, REAL, (parameters,)))
        return program_of(tape, value, [x, *values, *receive(tape, self.constants.slots, 2)])

    def data(self, place: Place) -> _native.FitData:
        widths = map(math.prod, self.records)
        self._memory = (  # FitData only points into it.
            list(zip(map(place.read, self.x), widths)),
            place.read(self.y),
            place.read(self.sigma) if self.sigma else None,
            native_kinds(self.constants.slots),
            self.constants.read(place),
        )
        return _native.FitData(*self._memory)


def beside(params: Any, distance: float = 1) -> Any:
    """Parameters that differ from these, and from each other, by about a hundredth of `distance`."""
    shares = distance * (0.01 + 0.01 / np.arange(1, len(params) + 1))
    return params + np.where(params == 0, 1, params) * shares


def _record_of(shape: Shape, points: Sequence[Shape]) -> Shape:
    if shape in points:
        return ()
    if shape[:-1] in points:
        return shape[-1:]
    raise InputError(
        f"x has shape {shape} and y has {points[0]}: give several predictors as a tuple of arrays, "
        "or along a last axis"
    )


def _mask(option: str, given: Sequence[int | str], names: tuple[str, ...]) -> tuple[bool, ...]:
    chosen = [given] if isinstance(given, str) else list(given)
    for each in chosen:
        if isinstance(each, (bool, np.bool_)) or each not in (*names, *range(len(names))):
            raise InputError(
                f"{option} takes positions or names of {list(names)}, and not {each!r}"
            )
    return tuple(k in chosen or name in chosen for k, name in enumerate(names))
