"""Traced values: what a function receives while inlace records what it computes."""

from __future__ import annotations

import math
import sys
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np

from ._errors import TraceError
from ._program import (
    BOOL,
    COMPLEX,
    DTYPES,
    EXACT,
    INT,
    NUMPYS,
    PYTHONS,
    REAL,
    WHOLE,
    Kind,
    Origin,
    Reference,
    Shape,
)
from ._views import Window, store, window_of

if TYPE_CHECKING:
    from ._tape import Tape

FUNCTIONS: dict[str, Callable[..., Any]] = {}
"""NumPy's functions on traced values, by name. _elementwise.py and _vectors.py define() them."""
OF_COMPLEX: dict[str, Callable[..., Any]] = {}
"""What takes the place of an operation of the graph if its operands are complex."""
OF_PYTHON: dict[str, Callable[..., Traced]] = {}
"""The operators and methods of numbers that are Python's, under the names of NumPy's functions."""
_PLAIN_ORIGINS = {bool: EXACT, int: EXACT, float: PYTHONS, complex: PYTHONS}


class NoValue(TraceError):
    """What gives NaN on one path of several, and is an error otherwise."""


def tape_of(values: Sequence[Any]) -> Tape | None:
    """The tape of the first traced value among them, looking into lists and arrays of objects."""
    for x in values:
        if type(x) is Traced:
            return x.tape
        if isinstance(x, np.ndarray) and x.dtype == object:
            x = x.ravel().tolist()
        if isinstance(x, (list, tuple)) and (tape := tape_of(x)):
            return tape
    return None


def origin_of(x: Any) -> Origin:
    return x.origin if type(x) is Traced else _PLAIN_ORIGINS.get(type(x), NUMPYS)


def for_numpy(values: Sequence[Any]) -> list[Any]:
    """NumPy's functions begin by making Python's numbers their own."""
    return [x.copy() if type(x) is Traced and x.origin else x for x in values]


def lifted(*values: Any) -> list[Traced]:
    tape = tape_of(values)
    if tape is None:
        raise TraceError("this works only on traced values, inside a function that inlace traces")
    return [tape.lift(x) for x in values]


def apply(name: str, operands: Sequence[Any], least: Kind, result: Kind | None = None) -> Traced:
    """An elementwise operation of the graph, on operands of one kind that is at least `least`."""
    values = lifted(*operands)
    kind = max(least, *[x.kind for x in values])
    values = [x.converted(kind) for x in values]
    if kind == COMPLEX and name in OF_COMPLEX:
        found: Traced = OF_COMPLEX[name](*values)
        return found
    return broadcast(name, values, kind if result is None else result)


def broadcast(name: str, operands: Sequence[Traced], kind: Kind) -> Traced:
    shapes = {x.shape for x in operands} - {()}
    if len(shapes) > 1:
        shape = np.broadcast_shapes(*shapes)
        operands = [x.rearranged(np.broadcast_to, shape) if x.shape else x for x in operands]
    else:
        shape = shapes.pop() if shapes else ()
    return operands[0].tape.record((name, *[x.value for x in operands]), kind, shape)


_TAKE_LISTS = ("stack", "concatenate", "cat", "hstack", "vstack", "column_stack", "select")
"""Their first argument is a list of arrays, and not one array."""


def name_in_numpy(function: Any) -> str:
    """With the submodule, where that has another function of the same name."""
    name: str = function.__name__
    module = getattr(function, "__module__", "")
    if "polynomial." in module:
        return f"polynomial.{name}"
    if module.endswith("scimath") or "scimath_" in module:  # Its sqrt(-1) is 1j.
        return f"emath.{name}"
    return f"linalg.{name}" if "linalg" in module and f"linalg.{name}" in FUNCTIONS else name


def call_named(name: str, spelling: str, arguments: Sequence[Any], options: dict[str, Any]) -> Any:
    """One of FUNCTIONS, which the user has called as `spelling`."""
    tape = tape_of([*arguments, *options.values()])
    if name not in FUNCTIONS:
        message = (
            f"{spelling} does not work on traced values: write it with arithmetic, np.where and "
            "the functions in inlace.math"
        )
        raise tape.refusal(message) if tape else TraceError(message)
    may_be_list = arguments and type(arguments[0]) is not Traced and name not in _TAKE_LISTS
    if may_be_list and tape:
        arguments = [tape.lift(arguments[0]), *arguments[1:]]
    if name not in ("real", "imag"):  # These two only read the attribute.
        arguments, options = (
            for_numpy(arguments),
            dict(zip(options, for_numpy([*options.values()]))),
        )
    out = options.pop("out", None)
    try:
        result = FUNCTIONS[name](*arguments, **options)
    except TraceError:
        raise
    except TypeError as error:
        raise TraceError(f"{spelling} does not trace with these arguments: {error}") from None
    return result if out is None else store(result, out[0] if type(out) is tuple else out)


def _operator(name: str, is_reflected: bool = False) -> Callable[[Traced, Any], Traced]:
    def method(self: Traced, other: Any) -> Traced:
        may_be_pythons = self.origin or (is_reflected and type(other) is complex)
        function = OF_PYTHON[name] if may_be_pythons and name in OF_PYTHON else FUNCTIONS[name]
        result: Traced = function(*((other, self) if is_reflected else (self, other)))
        return result

    return method


def _unary(name: str) -> Callable[[Traced], Traced]:
    def method(self: Traced) -> Traced:
        result: Traced = (OF_PYTHON if self.origin else FUNCTIONS)[name](self)
        return result

    return method


_COMMON_LITERALS = {k / 2: (k / 2).hex() for k in range(-20, 21) if k}
"""Formatting one takes longer than the rest of an operation. Zero has two spellings."""


def _arithmetic(
    name: str, operation: str, is_reflected: bool = False
) -> Callable[[Traced, Any], Traced]:
    """_operator() with a short cut for plain reals, which are most of what a call costs."""
    general = _operator(name, is_reflected)

    def method(self: Traced, other: Any) -> Traced:
        tape, shape, origin = self.tape, self.shape, self.origin
        if self.kind != REAL or not tape.is_open:
            return general(self, other)
        if origin:
            may_be_root = operation == "pow" and (is_reflected or type(other) is not int)
            if origin >= WHOLE or may_be_root:
                return general(self, other)
            origin = min(origin, origin_of(other))
        if type(other) is Traced and other.kind == REAL and other.tape is tape:
            if shape and other.shape and shape != other.shape:
                return general(self, other)
            value, shape = other.value, shape or other.shape
        elif isinstance(other, (float, int)):
            value = _COMMON_LITERALS.get(other) or float(other).hex()
        else:
            return general(self, other)
        steps = tape.instructions
        steps.append(
            (operation, value, self.value) if is_reflected else (operation, self.value, value)
        )
        return Traced(tape, tape.first + len(steps) - 1, REAL, shape, origin)

    return method


def _in_place(operator: Callable[[Traced, Any], Traced]) -> Callable[[Traced, Any], Traced]:
    """As in NumPy, an array changes under all its names, and a number is replaced under one."""

    def method(self: Traced, other: Any) -> Traced:
        result = operator(self, other)
        return store(result, self) if (self.shape or self.window) and not self.origin else result

    return method


def refusal(message: str) -> Callable[..., NoReturn]:
    def method(*_: Any) -> NoReturn:
        raise TraceError(message)

    return method


def _conversion(message: str) -> Callable[[Traced], NoReturn]:
    def method(self: Traced) -> NoReturn:
        self.tape.ask_for_stand_ins()
        raise self.tape.refusal(message)

    return method


class Traced:
    """Stands for a number or a small array while inlace records a function.

    It takes Python's operators, indexing, and NumPy's functions, also as methods. It has no value:
    its truth is that of the path being traced, and a library that needs a float gets TraceError.
    """

    __slots__ = ("__weakref__", "kind", "origin", "shape", "tape", "value", "window")

    def __init__(
        self, tape: Tape, value: Reference, kind: Kind, shape: Shape, origin: Origin = NUMPYS
    ) -> None:
        self.tape = tape
        self.value = value
        self.kind = kind
        self.shape = shape
        self.origin = origin
        self.window: Window | None = None

    def copy(self) -> Traced:
        """It is NumPy's."""
        return Traced(self.tape, self.value, self.kind, self.shape)

    def __deepcopy__(self, memo: Any) -> Traced:
        return self.__copy__()

    def converted(self, kind: Kind) -> Traced:
        if self.origin:
            return self.copy().converted(kind)
        if kind == self.kind:
            return self
        if self.kind == COMPLEX:
            raise TraceError("a complex number cannot stand here: take np.real(z) or abs(z)")
        if kind == COMPLEX:
            return broadcast("complex", (self.converted(REAL), self.tape.lift(0.0)), COMPLEX)
        if kind == BOOL:
            return self != 0
        if self.kind == BOOL:
            one, zero = map(self.tape.lift, (1, 0) if kind == INT else (1.0, 0.0))
            return broadcast("select", (self, one, zero), kind)
        return broadcast("to_real" if kind == REAL else "to_integer", (self,), kind)

    def shaped(self, shape: Shape) -> Traced:
        """A copy of the elements. The instruction shows that the program is not elementwise."""
        return self.tape.record(("join", self.value), self.kind, shape)

    def rearranged(self, move: Callable[..., Any], *arguments: Any, **options: Any) -> Traced:
        """What `move`, which picks and reorders the elements of an array, makes of this one."""
        window = window_of(self)
        return window.moved(move(window.places, *arguments, **options))

    def _part(self, name: str) -> Traced:
        if not (self.shape or self.window):
            return broadcast(name, (self,), REAL)
        window = window_of(self)
        return window.moved(window.places, name)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def dtype(self) -> np.dtype[Any]:
        """float64 stands for either precision, which is settled per call."""
        return np.dtype(DTYPES[self.kind])

    @property
    def T(self) -> Traced:
        return self.rearranged(np.transpose)

    @property
    def real(self) -> Traced:
        if self.origin:
            return OF_PYTHON["real"](self)
        return self._part("real") if self.kind == COMPLEX else self

    @property
    def imag(self) -> Traced:
        if self.origin:
            return OF_PYTHON["imag"](self)
        return self._part("imag") if self.kind == COMPLEX else self.zeros_like()

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        """isinstance() asks for it before it says no. The user is told what it stands for."""
        plain: type = np.ndarray if self.shape else DTYPES[self.kind]
        if self.origin >= PYTHONS:
            is_whole = self.origin >= WHOLE and self.kind != BOOL
            plain = int if is_whole else (bool, int, float, complex)[self.kind]
        return plain if self.tape.note_question(sys._getframe(1), plain) else Traced

    def __repr__(self) -> str:
        return f"<traced {('bool', 'int', 'real', 'complex')[self.kind]}{list(self.shape) or ''}>"

    def __len__(self) -> int:
        if not self.shape:
            raise TraceError(f"a traced number has no length or elements: {ONE_RECORD}")
        return self.shape[0]

    def __iter__(self) -> Iterator[Traced]:
        return (self[k] for k in range(len(self)))

    def __getitem__(self, key: Any) -> Traced:
        if type(key) is int and len(self.shape) == 1 and 0 <= key < self.shape[0]:
            return self.tape.record(("gather", self.value, (key,)), self.kind, ())
        try:
            return self.rearranged(np.ndarray.__getitem__, self._decided(key))
        except IndexError as error:
            raise IndexError(f"{error}; {ONE_RECORD}") from None

    def __setitem__(self, key: Any, value: Any) -> None:
        new = self.tape.lift(value)
        is_mask = type(key) is Traced and (key.kind, key.shape) == (BOOL, self.shape)
        if is_mask and not new.shape:
            key, new = ..., FUNCTIONS["where"](key, new.converted(self.kind), self)
        if self.shape or self.window:
            window_of(self).write(self._decided(key), new, self.kind)
        elif not is_mask:
            raise TraceError(f"a traced number has no elements to assign to: {ONE_RECORD}")
        elif key is ... or key:
            self.tape.overwritten.append((self, self.value, self.kind))
            self.value = new.reshape(()).converted(self.kind).value

    def _decided(self, key: Any) -> Any:
        """An index with plain masks for traced ones, since those decide on the result's shape."""
        if type(key) is tuple:
            return tuple(map(self._decided, key))
        if not tape_of((key,)):
            return key
        mask = self.tape.lift(key)
        return self.tape.decide(mask) if mask.kind == BOOL else mask.__index__()

    if TYPE_CHECKING:  # define() adds the methods, since this would slow every attribute down.

        def __getattr__(self, name: str) -> Callable[..., Any]: ...

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray[Any, Any]:
        self.tape.note_object(self)
        if dtype is not None and dtype != object:
            raise TraceError("a traced value cannot become an array of numbers: leave out dtype=")
        elements = np.empty(self.shape, object)
        for place in np.ndindex(self.shape):
            elements[place] = self[place] if place else self
        return elements

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *operands: Any, **options: Any) -> Any:
        name = ufunc.__name__
        if method != "__call__":
            name = f"{name}.{method}"
        elif not options and name in FUNCTIONS:
            return FUNCTIONS[name](*for_numpy(operands))
        return call_named(name, name, operands, options)

    def __array_function__(self, function: Any, types: Any, arguments: Any, options: Any) -> Any:
        # fsolve and leastsq would go on, and fail within MINPACK, which prints the error.
        if str(sys._getframe(1).f_globals.get("__name__")).startswith("scipy.optimize."):
            raise self.tape.refusal("scipy.optimize needs values, and a traced value has none yet")
        name = name_in_numpy(function)
        return call_named(name, f"np.{name}", arguments, dict(options))

    @classmethod
    def __torch_function__(
        cls, function: Any, types: Any, arguments: Any = (), options: Any = None
    ) -> Any:
        name = function.__name__.removeprefix("special_").replace("linalg_", "linalg.")
        if name.startswith("__"):
            return NotImplemented
        if name in ("min", "max") and (len(arguments) > 1 or options):
            raise TraceError(
                f"torch.{name} traces with one argument: write torch.{name}imum or torch.a{name}"
            )
        given = {key: value for key, value in (options or {}).items() if value is not None}
        spelling = f"torch.{name}"
        known = next((x for x in (spelling, name) if x in FUNCTIONS), name.removeprefix("linalg."))
        return call_named(known, spelling, arguments, given)

    __add__, __radd__ = _arithmetic("add", "add"), _arithmetic("add", "add", True)
    __sub__, __rsub__ = _arithmetic("subtract", "sub"), _arithmetic("subtract", "sub", True)
    __mul__, __rmul__ = _arithmetic("multiply", "mul"), _arithmetic("multiply", "mul", True)
    __truediv__, __rtruediv__ = _arithmetic("divide", "div"), _arithmetic("divide", "div", True)
    __pow__, __rpow__ = _arithmetic("power", "pow"), _arithmetic("power", "pow", True)
    __floordiv__, __rfloordiv__ = _operator("floor_divide"), _operator("floor_divide", True)
    __mod__, __rmod__ = _operator("remainder"), _operator("remainder", True)
    __matmul__, __rmatmul__ = _operator("matmul"), _operator("matmul", True)
    __and__ = __rand__ = _operator("bitwise_and")
    __or__ = __ror__ = _operator("bitwise_or")
    __xor__ = __rxor__ = _operator("bitwise_xor")
    __iadd__, __isub__, __imul__ = _in_place(__add__), _in_place(__sub__), _in_place(__mul__)
    __itruediv__, __ifloordiv__ = _in_place(__truediv__), _in_place(__floordiv__)
    __imod__, __ipow__, __imatmul__ = _in_place(__mod__), _in_place(__pow__), _in_place(__matmul__)
    __iand__, __ior__, __ixor__ = _in_place(__and__), _in_place(__or__), _in_place(__xor__)
    __lt__, __gt__ = _operator("less"), _operator("greater")
    __le__, __ge__ = _operator("less_equal"), _operator("greater_equal")
    __eq__: Callable[[Traced, Any], Traced] = _operator("equal")  # type: ignore[assignment]
    __ne__: Callable[[Traced, Any], Traced] = _operator("not_equal")  # type: ignore[assignment]
    __pos__, __abs__, __invert__ = _unary("positive"), _unary("absolute"), _unary("invert")
    __copy__, conjugate = _unary("copy"), _unary("conjugate")

    def __neg__(self) -> Traced:
        if self.origin:
            return OF_PYTHON["negative"](self)
        x = self if self.kind != BOOL else self.converted(INT)
        return x.tape.record(("neg", x.value), x.kind, x.shape)

    def __bool__(self) -> bool:
        if self.size != 1:
            raise TraceError(
                f"the truth of a traced array of shape {self.shape} is ambiguous: write x.any() or "
                "x.all()"
            )
        return bool(self.tape.decide(self))

    def __round__(self, decimals: int | None = None) -> Any:
        return OF_PYTHON["round"](self, decimals)

    def __floor__(self) -> Any:
        return OF_PYTHON["floor"](self)

    def __ceil__(self) -> Any:
        return OF_PYTHON["ceil"](self)

    def __trunc__(self) -> Any:
        return OF_PYTHON["trunc"](self)

    __float__ = __complex__ = __int__ = _conversion(
        "a traced value has no value yet, and this call needs one, or stores it in an array from "
        "outside the function: write it with NumPy's functions, and np.stack([a, b]) for an array"
    )
    __index__ = _conversion(
        "a traced value can be neither an index nor the bound of a range: pass the array as "
        "inlace.lookup(array), write np.where for a mask, or capture the number in the function"
    )


def define(functions: dict[str, Callable[..., Any]]) -> None:
    """Makes them work under their names in NumPy, SciPy and PyTorch, and as methods."""
    FUNCTIONS.update(functions)
    for name, function in functions.items():
        # PyTorch's method where() takes its operands in another order.
        if name.isidentifier() and not hasattr(Traced, name) and name != "where":
            setattr(Traced, name, function)


ONE_RECORD = "the function receives one record at a time, not the whole array"
