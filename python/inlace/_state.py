"""What a function keeps between calls, such as a cache or the last solution of an equation.

Traced values in it would break the calls on the host, and the user's own afterwards.
"""

import functools
from collections.abc import Callable, Iterable
from types import FunctionType, MethodType, SimpleNamespace
from typing import Any, TypeVar

from ._closures import cells_of
from ._errors import TraceError
from ._program import Function
from ._rebinding import LONGEST_CONTAINER, is_of_user
from ._seals import Seal
from ._traced import tape_of

T = TypeVar("T")

_DEEPEST, _MOST_PER_LEVEL = 8, 1000
_PLAIN = frozenset((int, float, bool, str, type(None), object))
_ABSENT = object()


def without_keeping(function: Function, attempt: Callable[[], T], seal: Seal) -> T:
    """Makes an attempt that traces the function. If that leaves traced values in its state, the
    state is put back and the attempt is refused. A function with a seal has no state."""
    if seal.parts is not None:
        return attempt()
    state = _State(function)
    try:
        result = attempt()
    finally:
        if has_kept := state.holds_traced():
            state.restore()
    if has_kept:
        raise TraceError("it keeps values from one call for the next")
    return result


def _has_traced(x: Any, depth: int = 3) -> bool:
    if not isinstance(x, (dict, list, tuple)):
        return tape_of([x]) is not None
    items = x.values() if isinstance(x, dict) else x
    is_searched = depth > 0 and len(x) <= LONGEST_CONTAINER
    return is_searched and any(_has_traced(item, depth - 1) for item in items)


def _identities(x: Any) -> list[int]:
    return list(map(id, x.values() if isinstance(x, dict) else x))


class _State:
    """Shallow copies of the variables, attributes, lists and dicts that a function leads to."""

    def __init__(self, function: Function) -> None:
        self._seen: dict[int, Any] = {}
        self._containers: list[tuple[Any, Any]] = []
        self._globals: list[tuple[dict[str, Any], str, Any]] = []
        self._cells: list[tuple[Any, Any]] = []
        level = [function]
        for _ in range(_DEEPEST):
            level = [y for x in level if id(x) not in self._seen for y in self._note(x)]
            level = [x for x in level if type(x) not in _PLAIN][:_MOST_PER_LEVEL]
            if not level:
                break

    def _note(self, x: Any) -> Iterable[Any]:
        """Gives what it leads to."""
        self._seen[id(x)] = x
        kind = type(x)
        if issubclass(kind, (dict, list, tuple)):
            if len(x) > LONGEST_CONTAINER:
                return ()
            saved = dict(x) if isinstance(x, dict) else list(x)
            if not isinstance(x, tuple):
                self._containers.append((x, saved))
            return saved.values() if isinstance(saved, dict) else saved
        if kind is MethodType:
            return x.__self__, x.__func__
        if kind is functools.partial:
            return x.func, x.args, x.keywords
        if kind is FunctionType and is_of_user(x.__module__):
            cells = [(cell, cell.cell_contents) for cell in cells_of(x)]
            names = x.__globals__
            named = [(names, name, names.get(name, _ABSENT)) for name in x.__code__.co_names]
            self._cells += cells
            self._globals += named
            return *[each[-1] for each in (*cells, *named)], x.__defaults__, vars(x)
        if kind is not SimpleNamespace and not is_of_user(kind.__module__):
            return ()
        members = [member for base in kind.__mro__[:-1] for member in vars(base).values()]
        return getattr(x, "__dict__", None), *members

    def holds_traced(self) -> bool:
        values = [names.get(name) for names, name, _ in self._globals]
        values += [cell.cell_contents for cell, _ in self._cells]
        for container, _ in self._containers:
            values += container.values() if isinstance(container, dict) else container
        return any(
            map(
                _has_traced,
                (x for x in values if type(x) not in _PLAIN and id(x) not in self._seen),
            )
        )

    def restore(self) -> None:
        for names, name, value in self._globals:
            if value is _ABSENT:
                names.pop(name, None)
            else:
                names[name] = value
        for cell, value in self._cells:
            cell.cell_contents = value
        for container, saved in self._containers:
            if _identities(container) != _identities(saved):
                container.clear()
                (container.update if isinstance(container, dict) else container.extend)(saved)
