"""Calls under torch.compile.

Dynamo, its front end, follows Python code and guards all that it reads. It shows nobody the closure
of a lambda that was made on the way, so it has to follow the user's function itself, on a tensor
for each record. Under torch.utils.checkpoint the function becomes a graph of its own, which a
torch.fx.Interpreter runs when the back end runs the outer graph. Its first node takes that graph
from the interpreter. It is then traced like any function, and the call goes on as it does outside.

Where Dynamo cannot follow, it breaks the graph, and the call runs between two graphs.
"""

import inspect
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from torch.utils.checkpoint import checkpoint

from . import _loaded, _plain
from ._arguments import LOOKUP, PARAMETER, Group, Indices
from ._devices import Options
from ._domain import Domain
from ._errors import InternalError
from ._fx import Subgraph
from ._job import Rule
from ._lookup import Table
from ._operation import PLANS
from ._program import FLOATS, Function
from ._ranks import together
from ._tape import is_making_graph

torch = _loaded.torch
_loaded.has_compiled = True

_TENSORS = (torch.Tensor, torch.SymFloat)
_DEEPEST_INTERPRETER = 2
"""In frames above the function of a node."""

Given = Sequence[tuple[str | None, Any, bool]]
"""For each argument the role of its group, its value, and whether that is a length of indices()."""


@torch.compiler.disable  # type: ignore[untyped-decorator]
def outside(function: Callable[..., Any], *arguments: Any, **keywords: Any) -> Any:
    """Dynamo would put its own NumPy in the place of the one that we trace with."""
    return function(*arguments, **keywords)


def call(
    function: Function,
    given: Sequence[Any],
    bare_role: str,
    batch: int,
    rule: Rule,
    options: Options,
    domain: Domain,
) -> Any:
    result = None
    # After a break within a loop, Dynamo runs the whole frame as it is, and not its two halves.
    for flat in _for_graph(given, options) if torch.compiler.is_dynamo_compiling() else ():
        records = _records(flat, bare_role, batch)
        likes = checkpoint(_on_records(function, flat), records, use_reentrant=False)
        result = _finish(likes, records, flat, bare_role, batch, rule, options, domain)
    if result is None:
        return outside(
            together, options, _plain.run, function, given, bare_role, batch, rule, options, domain
        )
    return result


def call_plan(plan: Any, given: Sequence[Any], out: Any) -> Any:
    if torch.compiler.is_dynamo_compiling() and out is None and plan._is_for_graphs:
        for flat in _for_graph(given, {}):
            return _run_plan(plan._token, flat, plan._domain if plan._is_unread else None)
    return outside(together, plan._options, plan._run, given, out)


def _for_graph(given: Sequence[Any], options: Options) -> list[Given]:
    """The arguments in a form that a node takes, if the call is to be one."""
    if "comm" in options:
        return []
    flat = []
    for source in given:
        role, arrays = (source.role, source.arrays) if type(source) is Group else (None, (source,))
        flat += [(role, x.length, True) if type(x) is Indices else (role, x, False) for x in arrays]
    tensors = [x for _, x, _ in flat if isinstance(x, torch.Tensor)]
    has_complex = any(x.is_complex() for x in tensors) or any(
        type(x) is complex for _, x, _ in flat
    )
    return [flat] if tensors and not has_complex else []


def _grouped(flat: Given) -> list[Any]:
    values = [Indices(x) if is_length else x for _, x, is_length in flat]
    return [
        _as_argument(x) if role is None else Group(role, (x,))
        for (role, *_), x in zip(flat, values)
    ]


def _as_argument(x: Any) -> Any:
    """An operator takes no symbolic real, and would be compiled anew for each value."""
    return torch.ones((), dtype=torch.float64, device="cpu") * x if type(x) is torch.SymFloat else x


def _on_records(function: Function, flat: Given) -> Function:
    def on_records(records: list[Any]) -> Any:
        received = zip(flat, _enter(records))
        return _leave(function(*[_Table(x) if given[0] == LOOKUP else x for given, x in received]))

    return on_records


class _Table:
    """A lookup, to Dynamo. A tensor would want the value of its index."""

    def __init__(self, table: Any) -> None:
        self._table, self.length = table, _length(table)

    def __getitem__(self, key: Any) -> Any:
        return _look_up(self._table, key)


@torch.compiler.allow_in_graph  # type: ignore[untyped-decorator]
def _length(table: Any) -> Any:
    return table.length if type(table) is Table else table.new_ones((), dtype=torch.int64)


@torch.compiler.allow_in_graph  # type: ignore[untyped-decorator]
def _look_up(table: Any, key: Any) -> Any:
    if type(table) is Table:
        return table[key]
    first, *rest = key if isinstance(key, tuple) else (key,)
    return table.new_ones(_like(first).shape + table[(0, *rest)].shape)


@torch.compiler.allow_in_graph  # type: ignore[untyped-decorator]
def _records(flat: Given, bare_role: str, batch: int) -> list[Any]:
    """They are on the host, like the arrays of NumPy that the function may have."""
    dtypes = {**dict.fromkeys((*FLOATS, "f64"), torch.float64), "bool": torch.bool}
    return [
        torch.ones(
            (1,) * (role == LOOKUP) + shape, dtype=dtypes.get(element, torch.int64), device="cpu"
        )
        for role, element, shape in _plain.take(_grouped(flat), bare_role, int(batch), Rule()).slots
    ]


@torch.compiler.allow_in_graph  # type: ignore[untyped-decorator]
def _enter(records: list[Any]) -> list[Any]:
    """Leaves the graph that it is a node of with the first record."""
    frame = inspect.currentframe()
    for _ in range(_DEEPEST_INTERPRETER):
        if frame is None or (frame := frame.f_back) is None:
            break
        if isinstance(interpreter := frame.f_locals.get("self"), torch.fx.Interpreter):
            records[0].inlace_graph = interpreter, dict(interpreter.env)
            break
    return [x.clone() for x in records]


@torch.compiler.allow_in_graph  # type: ignore[untyped-decorator]
def _leave(returned: Any) -> Any:
    """Tensors with the shapes and kinds of what the function has returned."""
    return tuple(map(_like, returned)) if isinstance(returned, tuple) else _like(returned)


def _like(x: Any) -> Any:
    if isinstance(x, (list, tuple)):
        return torch.stack([_like(element) for element in x])
    return torch.zeros_like(_as_argument(x) if isinstance(x, _TENSORS) else torch.tensor(_fixed(x)))


def _only_infers_shapes() -> bool:
    """As Dynamo does with each node that it adds."""
    made = torch.func.debug_unwrap(torch.empty(0))
    return type(made).__name__ == "FakeTensor" and not is_making_graph()


@torch.compiler.allow_in_graph  # type: ignore[untyped-decorator]
def _finish(
    likes: Any,
    records: Sequence[Any],
    flat: Given,
    bare_role: str,
    batch: int,
    rule: Rule,
    options: Options,
    domain: Domain,
) -> Any:
    given = _grouped(flat)
    function: Function
    if (graph := vars(records[0]).pop("inlace_graph", None)) is not None:
        function = subgraph = Subgraph(graph[0], graph[1], _enter, _leave, len(records))
        for x in map(_as_argument, subgraph.captured):
            is_array = isinstance(x, torch.Tensor)
            given.append(Group(PARAMETER, (x[(None,) * batch],)) if is_array else x)
    elif _only_infers_shapes():
        zeros = tuple(map(_zeros, likes)) if isinstance(likes, tuple) else _zeros(likes)
        function = lambda *_: zeros
    else:
        raise InternalError(
            f"PyTorch {torch.__version__} has not shown inlace the function: make a Plan outside "
            "torch.compile, and call that"
        )
    return _plain.run(function, given, bare_role, int(batch), _fixed(rule), options, _fixed(domain))


def _zeros(tensor: Any) -> Any:
    return np.zeros(tuple(map(int, tensor.shape)), _dtype_like(tensor))


def _dtype_like(tensor: Any) -> type:
    if tensor.is_floating_point() or tensor.is_complex():
        return complex if tensor.is_complex() else float
    return bool if tensor.dtype is torch.bool else int


def _fixed(x: Any) -> Any:
    """With the present values of its symbolic numbers, which the compiler then guards."""
    if isinstance(x, (tuple, list)):
        return getattr(type(x), "_make", tuple)(map(_fixed, x))
    return float(x) if type(x) is torch.SymFloat else int(x) if type(x) is torch.SymInt else x


@torch.compiler.allow_in_graph  # type: ignore[untyped-decorator]
def _run_plan(token: str, flat: Given, domain: Domain | None) -> Any:
    plan = PLANS[token]
    return (plan if domain is None else plan._over(_fixed(domain)))._run(_grouped(flat), None)
