"""map, reduce and pairs."""

from __future__ import annotations

import math
import operator
from collections.abc import Sequence
from typing import Any, Unpack

from ._arguments import COLUMN, PARAMETER, ROW, Arguments, first_in_groups
from ._complex import split
from ._devices import Options
from ._domain import EVERY_PAIR, Domain, OverDomain
from ._entries import Entries, entries
from ._errors import InputError
from ._fold import traced_fold
from ._job import Cutoff, Rule
from ._libraries import LARGEST_EXACT, library_of, to_host
from ._plain import NO_PAIRS, Smallest, run, take
from ._plan import Plan, describe, name_of
from ._program import Function
from ._radii import Radii, find_radii, with_radii, without_last
from ._ranks import collective, may_be_compiled, together

_REDUCERS = (
    "sum",
    "min",
    "max",
    "argmin",
    "argmax",
    "logsumexp",
    "k_smallest",
    "histogram",
    "fold",
)
_MAP = Rule()


def _call(
    function: Function,
    given: Sequence[Any],
    bare_role: str,
    batch: int,
    rule: Rule,
    options: Options,
    domain: Domain,
) -> Any:
    if may_be_compiled():
        from . import _compile

        return _compile.call(function, given, bare_role, batch, rule, options, domain)
    return together(options, run, function, given, bare_role, batch, rule, options, domain)


def map(function: Function, *arguments: Any, **options: Unpack[Options]) -> Any:
    """`function(a[i], b[i], ..., numbers...)` for each i along the first axis of the arrays.

    The function returns a number, a small array, or a tuple of those for several results. Results
    are of the arguments' library and on their device.

    >>> map(lambda t, tau: np.exp(-t / tau), [0.0, 1.0], 2.0)
    array([1.        , 0.60653066])
    """
    return _call(function, arguments, ROW, 0, _MAP, options, EVERY_PAIR)


@collective
def map_plan(function: Function, *arguments: Any, **options: Unpack[Options]) -> Plan:
    """Keeps a map as a Plan. The arguments only show their kinds."""
    parts, places = split(arguments, 0)
    return Plan(function, Arguments(parts, ROW), places, ROW, _MAP, options)


def reduce(
    function: Function, *arguments: Any, batch: int = 0, **options: Unpack[Options]
) -> Reduction:
    """Reduces `function(a[j], b[j], ..., numbers...)` over j, as a method of the result says.

    >>> float(reduce(lambda x, y: x * y, [1, 2], [3, 4]).sum())
    11.0
    """
    return Reduction(function, arguments, batch, options)


def pairs(function: Function, *arguments: Any, batch: int = 0, **options: Unpack[Options]) -> Pairs:
    """For each row i, reduces `function` over the columns j, as a method of the result says.

    The function receives record i of each array in rows(), record j of each in cols(), and any
    other number or small array whole, all in the order given. With `batch=n` the first n axes of
    every array number independent problems, and broadcast.

    >>> pairs(lambda xi, xj: abs(xi - xj), rows([0.0, 5.0]), cols([1.0, 4.5])).argmin()
    array([0, 1])
    """
    return Pairs(function, arguments, batch, options)


def _reducing(
    rule: Rule,
    reducer: str,
    k: int = 0,
    gradient_by: int | Sequence[int] = (),
    edges: Any = (),
    merge: Function | None = None,
    start: Any = None,
    finish: Function | None = None,
) -> Rule:
    if reducer not in _REDUCERS:
        raise InputError(f"there is no reducer {reducer!r}; there are {', '.join(_REDUCERS)}")
    if reducer == "k_smallest" and operator.index(k) < 1:
        raise InputError(f"k is {k}, and must be at least 1")
    if reducer == "histogram" and len(edges := _numbers(edges, "the edges")) < 2:
        raise InputError("a histogram needs the edges of its bins, such as np.linspace(0, 1, 11)")
    fold = None
    if reducer == "fold":
        if merge is None:
            raise InputError("a fold needs merge and start")
        fold = _outside_graphs(traced_fold, merge, start, finish)
    by = tuple(gradient_by) if isinstance(gradient_by, Sequence) else (gradient_by,)
    # PyTorch 2.11 cannot put what _replace() gives into a graph.
    return Rule(reducer, k, rule.skip_self, rule.cutoff, by, edges, fold, rule.tolerance)


def _outside_graphs(function: Function, *arguments: Any) -> Any:
    if may_be_compiled():
        from . import _compile

        return _compile.outside(function, *arguments)
    return function(*arguments)


def _numbers(given: Any, name: str) -> tuple[float, ...]:
    """That become part of a job. torch.compile can follow a plain sequence of them."""
    if type(given) not in (tuple, list) or not all(type(x) in (float, int) for x in given):
        given = _outside_graphs(_listed, given, name)
    if any(type(x) is int and abs(x) > LARGEST_EXACT for x in given):
        raise InputError(f"{name} would be rounded, being beyond 2^53: subtract an offset first")
    return tuple(float(x) for x in given)


def _row_by_row(box: Any) -> Any:
    """A square list of lists as one list, which keeps it in a graph of torch.compile."""
    plain = (tuple, list)
    if type(box) in plain and all(type(row) in plain and len(row) == len(box) for row in box):
        return [x for row in box for x in row]
    return box


def _listed(array: Any, name: str) -> Any:
    if getattr(array, "requires_grad", False):
        raise InputError(f"there is no gradient by {name}: detach it")
    if library_of(array).is_traced(array):
        raise InputError(f"under a transform, give {name} as a list or an array of NumPy")
    return to_host(array).ravel().tolist()


class Reduction:
    """A function with its arguments, waiting to be told how to reduce. Elements reduce separately.

    A tie goes to the lowest index. A NaN is passed on, and ranks before every number.
    """

    _BARE_ROLE = COLUMN
    _rule, _domain = _MAP, EVERY_PAIR
    _radii: Radii = ()

    def __init__(
        self, function: Function, given: Sequence[Any], batch: int, options: Options
    ) -> None:
        self._function, self._given, self._batch, self._options = (function, given, batch, options)

    def _arguments(self) -> Arguments:
        """Taken anew each time, since a converted array would not follow its source."""
        return take(split(self._given, self._batch)[0], self._BARE_ROLE, self._batch, self._rule)

    def _run(self, reducer: str, **settings: Any) -> Any:
        rule = _reducing(self._rule, reducer, **settings)
        return _call(
            self._function,
            self._given,
            self._BARE_ROLE,
            self._batch,
            rule,
            self._options,
            self._domain,
        )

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
        """The k least values and their indices, for k up to 1,024, padded with index -1."""
        smallest: Smallest = self._run("k_smallest", k=k)
        return smallest

    def histogram(self, edges: Any) -> Any:
        """The counts of the values between ascending edges, as np.histogram, of all rows together.

        A function that returns (value, weight) gives the sums of the weights.
        """
        return self._run("histogram", edges=edges)

    def fold(self, merge: Function, start: Any, finish: Function | None = None) -> Any:
        """Reduces with `merge(a, b)`, which joins two states in any order and grouping.

        The function returns the state of one value, in the form of `start`: a number, an array or
        a tuple of those. `start` must change nothing in a merge. `finish(state)` makes the result.

        >>> int(reduce(lambda k: k + 1, indices(5)).fold(np.multiply, 1))
        120
        """
        return self._run("fold", merge=merge, start=start, finish=finish)

    @collective
    def plan(self, reducer: str, **settings: Any) -> Plan:
        """Keeps the job as a Plan. `reducer` is the name of a method, such as "sum", and the
        keywords are that method's, or `gradient_by`."""
        rule = _reducing(self._rule, reducer, **settings)
        return Plan(
            self._function,
            self._arguments(),
            split(self._given, self._batch)[1],
            self._BARE_ROLE,
            rule,
            self._options,
            self._domain,
            self._radii,
        )

    def __repr__(self) -> str:
        call = f"{name_of(self._function)}({describe(self._arguments().slots)})"
        return f"<inlace.{type(self).__name__} of {call}: call .sum(), .min() or the like>"


class Pairs(Reduction, OverDomain):
    """A Reduction for each row."""

    _BARE_ROLE = PARAMETER
    _STATE = ("_function", "_given", "_batch", "_options", "_rule", "_radii")

    def _with(self, **changes: Any) -> Pairs:
        changed = self._copy()
        changed._rule = self._rule._replace(**changes)
        return changed

    def skip_self(self) -> Pairs:
        """Leaves out the pairs with i == j, for a set of points that meets itself."""
        return self._with(skip_self=True)

    def cutoff(
        self,
        radius: float = math.inf,
        *,
        rows: Any = None,
        cols: Any = None,
        box: Any = (),
        skin: float | None = None,
    ) -> Pairs:
        """Keeps only the pairs closer than `radius`, at a cost that grows with their number.

        The positions are the first array in rows() and the first in cols(). In place of `radius`,
        `rows` and `cols` take a radius per point; with both, a pair counts within either. `box` is
        a periodic box, as its sides or as a matrix with a cell vector per row, with inf for an open
        axis: the function receives the column's nearest image. The list of neighbours is kept until
        a point has moved by half of `skin`.
        """
        has_axes = isinstance(radius, (list, tuple)) or getattr(radius, "ndim", 0) > 0
        if has_axes and len(radius) > 1:  # type: ignore[arg-type]
            raise InputError("for a radius per point, write cutoff(rows=h) or cutoff(cols=h)")
        cell = together(self._options, _numbers, _row_by_row(box), "the box")
        first = first_in_groups(self._given)
        if ROW not in first or COLUMN not in first:
            raise InputError(NO_PAIRS)
        by_row, of_rows = find_radii(self._given, ROW, rows, self._batch)
        by_column, of_columns = find_radii(
            with_radii(self._given, of_rows), COLUMN, cols, self._batch
        )
        cutoff = Cutoff(float(radius), cell, skin, first[ROW], first[COLUMN], by_row, by_column)
        changed, added = self._with(cutoff=cutoff), of_rows + of_columns
        changed._function = without_last(self._function, len(added))
        changed._given, changed._radii = with_radii(self._given, added), self._radii + added
        return changed

    def entries(self) -> Entries:
        """The pairs that count and the function's value for each, as a CSR matrix.

        >>> pairs(np.subtract, rows([0.0, 5.0]), cols([1.0, 4.5, 6.0])).cutoff(2).entries()
        Entries(offsets=array([0, 1, 3]), indices=array([0, 1, 2]), values=array([-1. ,  0.5, -1. ]))
        """
        job = self._function, self._given, self._batch, self._rule, self._options, self._domain
        found: Entries = _outside_graphs(together, self._options, entries, *job)
        return found

    def tolerance(self, eps: float) -> Pairs:
        """Lets a sum interpolate between distant points, which takes linear time.

        The 2-norm of each result's error over all rows is at most `eps` of its own. The positions
        are the first array in rows() and the first in cols(), with 1 to 3 coordinates. What cannot
        be interpolated is summed directly, and `Plan.approximation` tells which it was.
        """
        if eps is None or isinstance(eps, str):
            raise InputError(f"a tolerance is a number, as in tolerance(1e-4), and not {eps!r}")
        return self._with(tolerance=float(eps))

    def with_gradient(self, by: int | Sequence[int] = 0, reducer: str = "sum") -> tuple[Any, ...]:
        """The reduction, then its gradient by each row array among the function's parameters `by`.

        Both come from one pass. The reducer is "sum", "min", "max" or "logsumexp".
        """
        results: tuple[Any, ...] = self._run(reducer, gradient_by=by)
        return results
