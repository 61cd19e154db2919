"""Functions that need not be traced again, since their code shows all that they depend on.

Such a function computes with its arguments, with numbers, and with functions that are known to be
pure or are of its own kind. It assigns only to its own variables. Its seal lists its code and the
present value of every name that it reads, so equal seals mean equal traces. Whatever is not
recognised here, such as an instruction of a later Python, leaves a function without a seal.
"""

import dis
import math
import sys
from collections.abc import Callable, Hashable, Sequence
from types import CodeType, FunctionType, ModuleType
from typing import Any, TypeVar

import numpy as np

T = TypeVar("T")

_DEEPEST, _LONGEST_TUPLE = 6, 64
_MOST_KEPT = 256

_TAKE_APART = ("BINARY_SUBSCR", "GET_ITER", "LIST_EXTEND", "UNPACK_SEQUENCE")
_INERT = frozenset((
    *_TAKE_APART, "BINARY_OP", "BUILD_LIST", "BUILD_TUPLE", "CALL", "COMPARE_OP", "COPY",
    "COPY_FREE_VARS", "END_FOR", "EXTENDED_ARG", "FOR_ITER", "LOAD_CLOSURE", "LOAD_CONST",
    "LOAD_SMALL_INT", "MAKE_CELL", "MAKE_FUNCTION", "NOP", "NOT_TAKEN", "POP_ITER", "POP_TOP",
    "PRECALL", "PUSH_NULL", "RESUME", "RETURN_CONST", "RETURN_VALUE", "SET_FUNCTION_ATTRIBUTE",
    "SWAP", "TO_BOOL",
))  # fmt: skip
_INERT_FAMILIES = ("JUMP_", "LOAD_FAST", "POP_JUMP_", "STORE_FAST", "UNARY_")

_ATOMS = frozenset((int, bool, str, type(None)))
_UFUNCS = [x for x in vars(np).values() if type(x) is np.ufunc]
# `Any` and the types are what the annotations of an inner function read.
_ELEMENTWISE = {
    id(x): x
    for x in (Any, float, int, abs, pow, np.clip, np.sinc, np.where, *_UFUNCS)
    if not getattr(x, "signature", None)
}
_OF_MATH = [x for name, x in vars(math).items() if callable(x) and name[0] != "_"]
_PURE = _ELEMENTWISE | {id(x): x for x in (max, min, range, sum, *_OF_MATH)}
_UNKNOWN: Any = object()


class _Code:
    """What a function's instructions do, and those of the functions that it defines."""

    def __init__(self, code: CodeType) -> None:
        self._code = code
        self.reads: list[tuple[int | str, tuple[str, ...]]] = []
        """A place in the closure or the name of a global, and the attributes that are taken."""
        self.is_elementwise = True
        self.is_inert = self._scan(code, set(code.co_freevars))
        self.reads = list(dict.fromkeys(self.reads))

    def _scan(self, code: CodeType, outer: set[str]) -> bool:
        """`outer` are the names that lead to the closure of the outermost function."""
        follows_read = False
        for step in dis.get_instructions(code):
            name, is_outer = step.opname, "DEREF" in step.opname and step.argval in outer
            if name in ("LOAD_ATTR", "LOAD_METHOD") and follows_read and not step.is_jump_target:
                origin, attributes = self.reads.pop()
                self.reads.append((origin, (*attributes, step.argval)))
                continue
            follows_read = name == "LOAD_GLOBAL" or (name == "LOAD_DEREF" and is_outer)
            is_own = name in ("LOAD_DEREF", "STORE_DEREF") and not is_outer
            if follows_read:
                origin = self._code.co_freevars.index(step.argval) if is_outer else step.argval
                self.reads.append((origin, ()))
            elif not (is_own or name in _INERT or name.startswith(_INERT_FAMILIES)):
                return False
            if name in _TAKE_APART or (name == "BINARY_OP" and step.argrepr[0] in "[@"):
                self.is_elementwise = False
        inner = [x for x in code.co_consts if type(x) is CodeType]
        return all(self._scan(x, outer.intersection(x.co_freevars)) for x in inner)


_codes: dict[int, _Code] = {}
"""By the id of the code, whose hash takes long."""
_kept: dict[Hashable, Any] = {}


class Seal:
    """Of functions, numbers and tuples of those. Its `parts` are None unless all have one."""

    __slots__ = ("is_elementwise", "parts", "sources")

    def __init__(self, *sources: Any) -> None:
        parts: list[Any] = []
        self.sources, self.is_elementwise = sources, True
        """Whether it is certain that no element of an array meets another."""
        self.parts = tuple(parts) if self._describe(sources, parts, _DEEPEST) else None
        self.is_elementwise &= self.parts is not None

    def recalled(self, key: Hashable, make: Callable[[], T]) -> T:
        """What `make` has given for this key under an equal seal. It depends on nothing else."""
        if self.parts is None:
            return make()
        found: T = _kept.get((self.parts, key), _UNKNOWN)
        if found is _UNKNOWN:
            found = make()
            if len(_kept) >= _MOST_KEPT:
                _kept.clear()
            # Another thread may have assigned to a global meanwhile.
            if Seal(*self.sources).parts == self.parts:
                _kept[self.parts, key] = found
        return found

    def _describe(self, values: Sequence[Any], parts: list[Any], depth: int) -> bool:
        if not depth or len(values) > _LONGEST_TUPLE:
            return False
        parts.append(len(values))
        for x in values:
            kind = type(x)
            if kind is FunctionType:
                if not self._describe_function(x, parts, depth):
                    return False
            elif kind in _ATOMS:
                parts += kind, x
            elif kind is float:
                parts += kind, x.hex()  # 0.0 equals -0.0, and NaN nothing.
            elif id(x) in _PURE:
                parts += None, x
                self.is_elementwise &= id(x) in _ELEMENTWISE
            elif kind is np.ufunc and _is_special(x):
                parts += None, x
            elif issubclass(kind, np.number) and kind.__module__ == "numpy":
                parts += kind, x.dtype.str, x.tobytes()
            elif kind is not tuple or not self._describe(x, parts, depth - 1):
                return False
        return True

    def _describe_function(self, function: Any, parts: list[Any], depth: int) -> bool:
        names = function.__globals__
        if (code := _codes.get(id(compiled := function.__code__))) is None:
            if len(_codes) >= 4 * _MOST_KEPT:
                _codes.clear()
            code = _codes[id(compiled)] = _Code(compiled)
        if not code.is_inert or function.__kwdefaults__ or type(names) is not dict:
            return False
        values = [function.__defaults__]
        for origin, attributes in code.reads:
            if type(origin) is int:
                try:
                    x = function.__closure__[origin].cell_contents
                except ValueError:
                    return False
            elif (x := names.get(origin, _UNKNOWN)) is _UNKNOWN:
                x = function.__builtins__.get(origin, _UNKNOWN)
            for name in attributes:
                x = x.__dict__.get(name, _UNKNOWN) if type(x) is ModuleType else _UNKNOWN
            values.append(x)
        parts.append(code)
        self.is_elementwise &= code.is_elementwise
        return self._describe(values, parts, depth - 1)


def _is_special(ufunc: Any) -> bool:
    """np.frompyfunc() makes ufuncs of anything."""
    special: Any = sys.modules.get("scipy.special")
    return not ufunc.signature and getattr(special, ufunc.__name__, None) is ufunc
