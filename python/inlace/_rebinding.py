"""Copies of a function, and of the helpers that it reaches, in which names lead to stand-ins.

The originals stay as they are, so other threads and later calls see nothing of it. Only code that
has asked for stand-ins is copied, and what leads to that.
"""

import builtins
import functools
import sys
from collections.abc import Callable
from types import CellType, CodeType, FrameType, FunctionType, MethodType, ModuleType
from typing import Any

from ._spellings import PACKAGES, is_jitted

Namespace = dict[str, Any]
Callers = dict[CodeType, Namespace]
"""The code that was running when a stand-in was missed, with its globals."""

_LIBRARIES = frozenset(("inlace", "numpy", "scipy", "pandas", "torch", *PACKAGES))
LONGEST_CONTAINER = 256
"""A longer one is data."""
_DEEPEST = 8
_READ_DIRECTLY = ("__name__", "__package__", "__spec__")
"""The interpreter looks these up without asking __missing__."""


def package_of(module: str | None) -> str:
    return (module or "").partition(".")[0]


def is_of_library(module: str | None) -> bool:
    return package_of(module) in _LIBRARIES


@functools.lru_cache(256)
def is_of_user(module: str | None) -> bool:
    return not is_of_library(module) and package_of(module) not in sys.stdlib_module_names


def note_caller(callers: Callers, frame: FrameType) -> None:
    names = frame.f_globals
    if not is_of_library(names.get("__name__")):
        callers[frame.f_code] = names.original if type(names) is _Globals else names


def is_copy(frame: FrameType) -> bool:
    return type(frame.f_globals) is _Globals


class _Globals(dict[str, Any]):
    """It holds only what the copy assigns."""

    def __init__(self, original: Namespace, rebind: Callable[[Any], Any], own: Namespace) -> None:
        super().__init__({name: original.get(name) for name in _READ_DIRECTLY}, __builtins__=own)
        self.original, self._rebind = original, rebind

    def __missing__(self, name: str) -> Any:
        return self._rebind(self.original[name])

    def write_back(self) -> None:
        assigned = self.keys() - {"__builtins__", *_READ_DIRECTLY}
        self.original.update({name: self[name] for name in assigned})


class Rebinding:
    """Calling it gives the copy of an object, or the object itself if nothing in it changes."""

    def __init__(
        self, callers: Callers, stand_in: Callable[[Any], Any], own_builtins: Namespace
    ) -> None:
        """`stand_in` gives None for what needs none."""
        self._codes, self._stand_in, self._depth = set(callers), stand_in, 0
        # The original is kept too, so that nothing else gets its id.
        self._copies: dict[int, tuple[Any, Any]] = {}
        own = {**vars(builtins), **own_builtins}
        own["__import__"] = lambda *arguments: self(builtins.__import__(*arguments))
        self._globals = {id(names): _Globals(names, self, own) for names in callers.values()}

    def close(self) -> None:
        for names in self._globals.values():
            names.write_back()

    def __call__(self, x: Any) -> Any:
        if id(x) not in self._copies and self._depth < _DEEPEST:
            self._copies[id(x)] = x, x  # It may contain itself.
            self._depth += 1
            stand_in = self._stand_in(x)
            self._copies[id(x)] = x, self._copy(x) if stand_in is None else stand_in
            self._depth -= 1
        return self._copies.get(id(x), (x, x))[1]

    def _copy(self, x: Any) -> Any:
        kind = type(x)
        if kind is FunctionType:
            return self._function(x)
        if is_jitted(x):
            return self(x.__wrapped__)
        if kind is MethodType:
            return MethodType(self(x.__func__), self(x.__self__))
        if kind is functools.partial:
            return kind(self(x.func), *self(x.args), **self(x.keywords))
        if kind is dict:
            return {key: self(item) for key, item in x.items()} if self._changes(x.values()) else x
        if kind in (list, tuple):
            return kind(map(self, x)) if self._changes(x) else x
        return _proxy(x, self) if self._leads_to_a_caller(x) else x

    def _changes(self, items: Any) -> bool:
        return len(items) <= LONGEST_CONTAINER and any(self(x) is not x for x in list(items))

    def _leads_to_a_caller(self, x: Any) -> bool:
        if type(x) is ModuleType:
            modules = (f"{names['__name__']}." for names in self._globals.values())
            return any(module.startswith(f"{x.__name__}.") for module in modules)
        kind = x if isinstance(x, type) else type(x)
        if is_of_library(kind.__module__) or kind.__module__ == "builtins":
            return False
        members = (member for base in kind.__mro__ for member in vars(base).values())
        functions = (m.__func__ if type(m) in (staticmethod, classmethod) else m for m in members)
        if any(type(f) is FunctionType and f.__code__ in self._codes for f in functions):
            return True
        return kind is not x and self._changes(getattr(x, "__dict__", {}).values())

    def _function(self, f: FunctionType) -> FunctionType:
        names = self._globals.get(id(f.__globals__))
        is_ours = package_of(f.__module__) == "inlace"
        if names is None and (not f.__closure__ or (is_of_library(f.__module__) and not is_ours)):
            return f
        cells = dict(zip(f.__code__.co_freevars, f.__closure__ or ()))
        recursive = CellType()
        for name, cell in cells.items():
            try:
                content = cell.cell_contents
            except ValueError:  # It is not assigned to yet.
                continue
            if content is f:
                cells[name] = recursive
            elif name != "__class__" and self(content) is not content:
                cells[name] = CellType(self(content))
        names_of_copy = f.__globals__ if names is None else names
        closure = tuple(cells.values())
        copy = FunctionType(f.__code__, names_of_copy, f.__name__, self(f.__defaults__), closure)
        copy.__kwdefaults__, copy.__dict__ = self(f.__kwdefaults__), f.__dict__
        recursive.cell_contents = copy
        return copy


def _proxy(original: Any, rebind: Rebinding) -> Any:
    """For a module, a class or an instance. Its state stays in the original."""

    def call(_: Any, /, *arguments: Any, **options: Any) -> Any:
        if isinstance(original, type):
            return rebind(original(*arguments, **options))
        return rebind(original.__call__)(*arguments, **options)

    def get(_: Any, name: str) -> Any:
        return type(original) if name == "__class__" else rebind(getattr(original, name))

    methods: Namespace = {
        "__call__": call,
        "__getattribute__": get,
        "__setattr__": lambda _, name, value: setattr(original, name, value),
        "__getitem__": lambda _, key: rebind(original[key]),
        "__iter__": lambda _: map(rebind, original),
        "__len__": lambda _: len(original),
        "__bool__": lambda _: bool(original),
        "__eq__": lambda self, other: other is self or original == other,
        "__hash__": lambda _: hash(original),
        "__instancecheck__": lambda _, x: isinstance(x, original),
    }
    return type(type(original).__name__, (), methods)()
