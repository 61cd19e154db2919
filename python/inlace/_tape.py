"""The record of what one call of a function computes, and how plain values enter it."""

from __future__ import annotations

import abc
import inspect
import sys
import weakref
from collections.abc import Iterator, Sequence
from types import FrameType
from typing import Any, NoReturn

import numpy as np

from ._errors import TraceError
from ._hidden_nan import reaching_a_test
from ._lookup import Table
from ._paths import Numbering, Paths, Results
from ._program import (
    BOOL,
    COMPLEX,
    DTYPES,
    INT,
    REAL,
    Function,
    Instruction,
    Kind,
    Reference,
    Shape,
)
from ._rebinding import Callers, is_of_user, note_caller, package_of
from ._spellings import is_tracer
from ._traced import FUNCTIONS, NoValue, Traced, broadcast

LARGEST_ARRAY = 1 << 16
"""An array in a function is unrolled, so a far larger one is surely data, and a mistake."""


_NO_INTEGER = -(1 << 63)
"""What NumPy makes of a NaN."""


class Tape:
    """The instructions that one call of a function records."""

    __slots__ = (
        "booleans",
        "callers",
        "captured",
        "doubts",
        "failure",
        "first",
        "has_doubts",
        "has_host",
        "instructions",
        "is_open",
        "lacks_stand_ins",
        "numpy_has_objects",
        "objects",
        "overwritten",
        "paths",
        "refusals",
        "suspects",
    )

    def __init__(
        self, arguments: int, captured: list[Any] | None = None, has_host: bool = False
    ) -> None:
        self.first = arguments
        self.has_host = has_host
        """Whether the function is called on the host if the result is NaN."""
        self.doubts: list[Traced] = []
        """Of this path. Where one of them is not finite, the results are NaN."""
        self.suspects: list[Traced] = []
        """Of this path. Their NaN is not Python's, so it is a doubt if a comparison may hide it."""
        self.has_doubts = False
        self.booleans: list[weakref.ref[Traced]] = []
        """Those that are Python's."""
        self.captured = captured
        """If it is a list, it takes the arrays of JAX without values that the function captures."""
        self.instructions: list[Instruction] = []
        self.is_open = True
        self.objects: list[Traced] = []
        """What NumPy has put into arrays of objects."""
        self.numpy_has_objects = False
        """Whether a function of its own has made one. It may ask for the dtype, as nan_to_num."""
        self.lacks_stand_ins = False
        self.callers: Callers = {}
        self.paths: Paths | None = None
        self.refusals: list[TraceError] = []
        self.failure: TraceError | None = None
        """It stands even if the function catches it."""
        self.overwritten: list[tuple[Traced, Reference, Kind]] = []
        """Each array that was written to, with what it held before."""

    def record(self, instruction: Instruction, kind: Kind, shape: Shape) -> Traced:
        if not self.is_open:
            raise TraceError(_KEPT)
        instructions = self.instructions
        instructions.append(instruction)
        return Traced(self, self.first + len(instructions) - 1, kind, shape)

    def call(self, function: Function, arguments: Sequence[Any]) -> Results:
        """Along one path. Each call finds the arguments as they were at first."""
        while self.overwritten:
            array, value, kind = self.overwritten.pop()
            array.value, array.kind, array.window = value, kind, None
        self.doubts, self.suspects, self.booleans = [], [], []
        try:
            returned = function(*arguments)
        finally:
            if self.failure:
                raise self.failure
        self.suspects = reaching_a_test(self.suspects, self.instructions, self.first)
        for x in self.suspects:
            self.doubt(FUNCTIONS["where"](FUNCTIONS["isnan"](x), x, 0.0))
        if type(returned) is Traced:
            return self._result(returned)
        if any(x is None for x in (returned if isinstance(returned, tuple) else [returned])):
            raise NoValue(_GOT_NONE)
        if isinstance(returned, tuple):
            return tuple(map(self._result, returned))
        return self._result(returned)

    def doubt(self, x: Traced) -> None:
        self.doubts.append(x.reshape(()) if x.shape else x.copy())
        self.has_doubts = True

    def suspect(self, x: Traced) -> None:
        self.suspects.append(x.copy())
        self.has_doubts = True

    def _result(self, returned: Any) -> Traced:
        x = self.lift(returned).copy()
        if x.kind == BOOL and self.suspects:
            raise TraceError(
                "the function compares a power that may be complex, and a boolean result has no "
                "NaN to show that: write math.sqrt or math.pow, or a complex base"
            )
        if x.kind == BOOL or not self.doubts:
            return x
        # Unlike a select, a product with 0 leaves the bounds of an integrand as they are.
        zero = 0.0 * sum(self.doubts[1:], self.doubts[0])
        return FUNCTIONS["where"](zero == 0, x, _NO_INTEGER) if x.kind == INT else x - zero

    def frames(self, frame: FrameType | None) -> Iterator[FrameType]:
        """From this one outward, to that of the function."""
        while frame and frame.f_code is not Tape.call.__code__:
            yield frame
            frame = frame.f_back

    def refusal(self, message: str) -> TraceError:
        """Of something that plain numbers can do."""
        self.refusals.append(TraceError(message))
        return self.refusals[-1]

    def fail(self, message: str) -> NoReturn:
        self.failure = TraceError(message)
        raise self.failure

    def ask_for_stand_ins(self) -> None:
        self.lacks_stand_ins = True
        for frame in self.frames(inspect.currentframe()):
            note_caller(self.callers, frame)

    def note_object(self, x: Traced) -> None:
        """NumPy is about to put it into an array of objects."""
        self.objects.append(x)
        self.ask_for_stand_ins()
        for frame in self.frames(inspect.currentframe()):
            if (package := package_of(frame.f_globals.get("__name__"))) != "inlace":
                self.numpy_has_objects |= package == "numpy"
                break

    def note_question(self, frame: FrameType, plain: type) -> bool:
        """That code has asked for the type of a traced value. True if it asks for the user."""
        kind = object
        if frame.f_code.co_name == "__instancecheck__" and frame.f_back:
            kind, frame = frame.f_locals.get("cls", object), frame.f_back
        module = frame.f_globals.get("__name__")
        if not (is_of_user(module) or module == "functools" or frame.f_code.co_name == "isscalar"):
            return False
        if isinstance(kind, abc.ABCMeta) and issubclass(Traced, kind) > issubclass(plain, kind):
            self.fail(f"every traced value is {kind.__name__} to isinstance: ask for np.ndim(x)")
        return True

    def decide(self, x: Traced) -> np.ndarray[Any, Any]:
        """Whether each element is true on the present path."""
        if not self.is_open:
            raise TraceError(_KEPT)
        # Their rules for NaN and for booleans are not those of numbers.
        if self.objects:
            self.ask_for_stand_ins()
            self.fail(
                "NumPy compares traced values that it holds as objects: write np.stack([a, b]) for "
                "an array of them. If a library does this, write out its formula"
            )
        self.paths = self.paths or Paths(Numbering(self.first, self.instructions))
        return self.paths.decide(x.converted(BOOL))

    def lift(self, x: Any) -> Traced:
        """A number, an array or a nested list as a traced value of this tape."""
        if type(x) is Traced:
            if x.tape is not self:
                raise TraceError(_KEPT)
            return x.copy() if x.origin else x
        if isinstance(x, float):
            return Traced(self, x.hex(), REAL, ())
        if isinstance(x, int):
            if not -(1 << 63) <= x < 1 << 63:
                return self.lift(float(x))
            kind = BOOL if isinstance(x, bool) else INT
            return self.record(("literal", kind, x), kind, ())
        if isinstance(x, (list, tuple)) and x:
            return self.stack(x)
        if x is None:
            raise TraceError(_GOT_NONE)
        return self._lift_array(x)

    def stack(self, elements: Sequence[Any]) -> Traced:
        parts = [self.lift(element) for element in elements]
        if any(part.shape != parts[0].shape for part in parts):
            raise TraceError(f"cannot make one array of shapes {[part.shape for part in parts]}")
        return self.join(parts).shaped((len(parts), *parts[0].shape))

    def join(self, parts: Sequence[Traced]) -> Traced:
        """All the elements, in one vector."""
        kind = max(part.kind for part in parts)
        values = [part.converted(kind).value for part in parts]
        return self.record(("join", *values), kind, (sum(part.size for part in parts),))

    def _capture(self, tracer: Any) -> Traced:
        if self.captured is None:
            raise TraceError(
                "the function captures an array that JAX traces: pass it as an argument"
            )
        if not any(x is tracer for x in self.captured):
            self.captured.append(tracer)
        position = next(k for k, x in enumerate(self.captured) if x is tracer)
        kind = {"b": BOOL, "i": INT, "u": INT}.get(tracer.dtype.kind, REAL)
        return Traced(self, -1 - position, kind, tracer.shape)

    def _lift_array(self, x: Any) -> Traced:
        if isinstance(x, Table):
            raise TraceError("a lookup is read by index, as in table[k]")
        if is_tracer(x):
            return self._capture(x)
        if hasattr(x, "requires_grad") and (x.requires_grad or has_tangent(x) or is_making_graph()):
            raise TraceError(
                "the function captures a tensor that requires a gradient or is being traced, which "
                "would become a constant: pass it as an argument, as in pairs(f, rows(x), cols(y), sigma)"
            )
        try:
            array = np.asanyarray(x.tolist() if hasattr(x, "__cuda_array_interface__") else x)
        except RuntimeError as error:
            raise TraceError(
                "the function captures an array whose values cannot be read here, as under "
                "torch.func: pass it as an argument"
            ) from error
        if array.size > LARGEST_ARRAY:
            raise TraceError(
                f"the function captures an array of {array.size} elements, which would be compiled "
                "into the kernel: pass it as an argument"
            )
        if array.dtype == object and (array.ndim > 0 or type(array.item()) is Traced):
            return self.lift(array.tolist())
        if array.dtype.kind == "c":
            return broadcast("complex", (self.lift(array.real), self.lift(array.imag)), COMPLEX)
        if array.dtype.kind not in "biuf" or np.ma.is_masked(array):
            raise TraceError(f"expected a number or an array of numbers, and got {x!r}")
        if array.ndim == 0:
            return self.lift(float(array) if array.dtype.kind == "f" else array.item())
        kind = {"b": BOOL, "f": REAL}.get(array.dtype.kind, INT)
        if array.dtype == np.uint64 and (array >= 1 << 63).any():
            kind = REAL
        content = array.astype(DTYPES[kind]).tobytes()
        return self.record(("constant", kind, content), kind, array.shape)


_GOT_NONE = "expected a number or an array of numbers, and got None"
_KEPT = (
    "a traced value was kept from another call: it is valid only during the call of the function "
    "that received or computed it. Jobs do not nest: write an integral of integrals with nquad"
)


def has_tangent(tensor: Any) -> bool:
    """Under PyTorch's forward mode."""
    return sys.modules["torch"].autograd.forward_ad.unpack_dual(tensor).tangent is not None


def is_making_graph() -> bool:
    """Whether PyTorch's make_fx records, as it does for torch.compile."""
    module = sys.modules.get("torch.fx.experimental.proxy_tensor")
    return module is not None and module.get_proxy_mode() is not None
