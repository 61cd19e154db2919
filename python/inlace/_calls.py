"""map, reduce and pairs, and their plans."""

from __future__ import annotations

import functools
import math
import operator
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Unpack

from . import _autograd
from ._arguments import COLUMN, NUMBER, PARAMETER, ROW, Arguments, Slot
from ._arrays import Place, to_host
from ._devices import Options, choose_target
from ._errors import InputError
from ._job import Cutoff, Job, Rule, cached_job
from ._ranks import collective

Function = Callable[..., Any]

_REDUCERS = ("sum", "min", "max", "argmin", "argmax", "logsumexp", "k_smallest")
_MAP = Rule()


class Smallest(NamedTuple):
    """The k smallest values of each row in ascending order, and the columns that they come from."""

    values: Any
    indices: Any


def _finish(job: Job, arguments: Arguments, options: Options, out: Any = None) -> Any:
    if out is None:
        results = _autograd.run(job, arguments, options)
        if job.has_complex:
            results = job.combined(results)
    else:
        holders = out if isinstance(out, tuple) else (out,)
        if len(holders) != len(job.results):
            raise InputError(f"there are {len(job.results)} results, and out has {len(holders)}")
        _autograd.refuse(arguments.arrays, "a call with out=")
        results = job.run(arguments, options, holders)
    if job.rule.reducer == "k_smallest":
        return Smallest(*results)
    return tuple(results) if job.program.returns_tuple or job.rule.gradient_by else results[0]


@collective
def map(function: Function, *arguments: Any, **options: Unpack[Options]) -> Any:
    """`function(a[i], b[i], ..., numbers...)` for each i along the first axis of the arrays.

    The function returns a number, a small array, or a tuple of those for several results. Results
    are of the arguments' library and on their device.

    >>> map(lambda t, tau: np.exp(-t / tau), [0.0, 1.0], 2.0)
    array([1.        , 0.60653066])
    """
    given = Arguments(arguments, ROW)
    return _finish(cached_job(given.trace(function), tuple(given.slots), _MAP), given, options)


@collective
def map_plan(function: Function, *arguments: Any, **options: Unpack[Options]) -> Plan:
    """Keeps a map as a Plan. The arguments only show their kinds."""
    return Plan(function, Arguments(arguments, ROW), ROW, _MAP, options)


@collective
def reduce(
    function: Function, *arguments: Any, batch: int = 0, **options: Unpack[Options]
) -> Reduction:
    """Reduces `function(a[j], b[j], ..., numbers...)` over j, as a method of the result says.

    >>> float(reduce(lambda x, y: x * y, [1, 2], [3, 4]).sum())
    11.0
    """
    return Reduction(function, Arguments(arguments, COLUMN, _checked(batch)), options)


@collective
def pairs(function: Function, *arguments: Any, batch: int = 0, **options: Unpack[Options]) -> Pairs:
    """For each row i, reduces `function` over the columns j, as a method of the result says.

    The function receives record i of each array in rows(), record j of each in cols(), and any
    other number or small array whole, all in the order given. With `batch=n` the first n axes of
    every array number independent problems, and broadcast.

    >>> pairs(lambda xi, xj: abs(xi - xj), rows([0.0, 5.0]), cols([1.0, 4.5])).argmin()
    array([0, 1])
    """
    given = Arguments(arguments, PARAMETER, batch and _checked(batch))
    if ROW not in given.groups or COLUMN not in given.groups:
        raise InputError("pairs needs rows and columns, as in pairs(f, rows(x), cols(y))")
    return Pairs(function, given, options)


def _checked(batch: int) -> int:
    if operator.index(batch) < 0:
        raise InputError(f"batch counts axes, and cannot be {batch}")
    return batch


@functools.lru_cache(64)
def _reducing(rule: Rule, reducer: str, k: int, gradient_by: tuple[int, ...]) -> Rule:
    if reducer not in _REDUCERS:
        raise InputError(f"there is no reducer {reducer!r}; there are {', '.join(_REDUCERS)}")
    if reducer == "k_smallest" and operator.index(k) < 1:
        raise InputError(f"k is {k}, and must be at least 1")
    return rule._replace(reducer=reducer, k=k, gradient_by=gradient_by)


class Reduction:
    """A function with its arguments, waiting to be told how to reduce. Elements reduce separately.

    A tie goes to the lowest index. A NaN is passed on, and ranks before every number.
    """

    _BARE_ROLE = COLUMN

    def __init__(
        self, function: Function, arguments: Arguments, options: Options, rule: Rule = _MAP
    ) -> None:
        self._function, self._arguments, self._options = function, arguments, options
        self._rule = rule

    @collective
    def _run(self, reducer: str, k: int = 0, gradient_by: tuple[int, ...] = ()) -> Any:
        given, rule = self._arguments, _reducing(self._rule, reducer, k, gradient_by)
        job = cached_job(given.trace(self._function), tuple(given.slots), rule)
        return _finish(job, given, self._options)

    def sum(self) -> Any:
        """The sum, whose rounding error does not grow with the number of terms."""
        return self._run("sum")

    def min(self) -> Any:
        """The least value, or inf of none."""
        return self._run("min")

    def max(self) -> Any:
        """The greatest value, or -inf of none."""
        return self._run("max")

    def argmin(self) -> Any:
        """The index of the least value, or -1 of none."""
        return self._run("argmin")

    def argmax(self) -> Any:
        """The index of the greatest value, or -1 of none."""
        return self._run("argmax")

    def logsumexp(self) -> Any:
        """log(sum(exp(f))), without overflow."""
        return self._run("logsumexp")

    def k_smallest(self, k: int) -> Smallest:
        """The k least values and their indices, for k up to 128, padded with inf and -1."""
        smallest: Smallest = self._run("k_smallest", k)
        return smallest

    @collective
    def plan(self, reducer: str, *, k: int = 0, gradient_by: int | Sequence[int] = ()) -> Plan:
        """Keeps the job as a Plan. `reducer` is the name of a method, such as "sum"."""
        rule = _reducing(self._rule, reducer, k, _positions(gradient_by))
        return Plan(self._function, self._arguments, self._BARE_ROLE, rule, self._options)

    def __repr__(self) -> str:
        call = f"{_name_of(self._function)}({_describe(self._arguments.slots)})"
        return f"<inlace.{type(self).__name__} of {call}: call .sum(), .min() or the like>"


class Pairs(Reduction):
    """A Reduction for each row."""

    _BARE_ROLE = PARAMETER

    def skip_self(self) -> Pairs:
        """Leaves out the pairs with i == j, for a set of points that meets itself."""
        rule = Rule(skip_self=True, cutoff=self._rule.cutoff)
        return Pairs(self._function, self._arguments, self._options, rule)

    @collective
    def cutoff(
        self, radius: float = math.inf, *, box: Any = (), skin: float | None = None
    ) -> Pairs:
        """Keeps only the pairs closer than `radius`, at a cost that grows with their number.

        The positions are the first array in rows() and the first in cols(). `box` has the sides of
        a periodic box, with inf for an open axis: the function receives the column's nearest image.
        The list of neighbours is kept until a point has moved by half of `skin`.
        """
        if getattr(box, "requires_grad", False):
            raise InputError("there is no gradient by the box: detach it")
        first = self._arguments.groups
        sides = tuple(to_host(box).astype(float).ravel().tolist())
        cutoff = Cutoff(float(radius), sides, skin, first[ROW], first[COLUMN])
        _match_positions(self._arguments, cutoff)
        rule = self._rule._replace(cutoff=cutoff)
        return Pairs(self._function, self._arguments, self._options, rule)

    def with_gradient(self, by: int | Sequence[int] = 0, reducer: str = "sum") -> tuple[Any, ...]:
        """The reduction, then its gradient by each row array among the function's parameters `by`.

        Both come from one pass. The reducer is "sum", "min", "max" or "logsumexp".
        """
        results: tuple[Any, ...] = self._run(reducer, 0, _positions(by))
        return results


def _positions(by: int | Sequence[int]) -> tuple[int, ...]:
    return tuple(by) if isinstance(by, Sequence) else (by,)


def _match_positions(arguments: Arguments, cutoff: Cutoff) -> None:
    """A search for neighbours needs both sets in one type of real."""
    both = (cutoff.row_position, cutoff.column_position)
    if any(arguments.slots[k][1] != "f32" for k in both):
        for k in both:
            arguments.convert(k, "f64")


class Plan:
    """A job kept with its kernels and scratch memory, and none of its data.

    The function was traced when the plan was made, so whatever it captures is fixed. Call the plan
    with arguments of the same kinds; numbers and lengths are free to change. `out=` takes the
    array, or the tuple of arrays, to write to. Threads may share a plan.
    """

    def __init__(
        self, function: Function, arguments: Arguments, bare_role: str, rule: Rule, options: Options
    ) -> None:
        self._name, self._bare_role, self._batch = _name_of(function), bare_role, arguments.batch
        self._slots, self._options = list(arguments.slots), options
        self._job = job = Job(arguments.trace(function), tuple(arguments.slots), rule)
        job.keeps_copies = True
        job.plan(choose_target(options, Place(arguments.arrays).device, job.precision))

    @collective
    def __call__(self, *arguments: Any, out: Any = None) -> Any:
        given = Arguments(arguments, self._bare_role, self._batch)
        if given.slots != self._slots:
            self._adapt(given)
        return _finish(self._job, given, self._options, out)

    def _adapt(self, given: Arguments) -> None:
        """Converts what loses nothing by it."""
        for k, (slot, (role, element, shape)) in enumerate(zip(given.slots, self._slots)):
            if slot[::2] == (role, shape) and element == "f64" and slot[1] != "position":
                given.convert(k, element)
                given.slots[k] = (role, element, shape)
        if given.slots != self._slots:
            raise InputError(
                f"the plan was made for ({_describe(self._slots)}), and was given "
                f"({_describe(given.slots)})"
            )

    def __repr__(self) -> str:
        reducer = self._job.rule.reducer.replace("none", "map")
        return f"<inlace.Plan: {reducer} of {self._name}({_describe(self._slots)})>"


def _name_of(function: Function) -> str:
    return getattr(function, "__name__", type(function).__name__)


def _describe(slots: Sequence[Slot]) -> str:
    return ", ".join(
        f"{'' if role == NUMBER else role + ' '}{element}{list(shape) or ''}"
        for role, element, shape in slots
    )
