"""The array libraries: how each lends its memory, names its stream and makes a result.

None but NumPy is imported here: an array of one shows that the caller has imported it.
"""

import contextlib
import functools
import math
import sys
from collections.abc import Iterator
from typing import Any, NoReturn, Protocol

import numpy as np

from . import _native
from ._errors import InputError, TraceError
from ._native import Memory
from ._program import FLOATS, Shape
from ._spellings import in_64_bits
from ._tape import has_tangent, is_making_graph
from ._traced import Traced

DTYPE_NAMES = {
    "f16": "float16",
    "bf16": "bfloat16",
    "f32": "float32",
    "f64": "float64",
    "i32": "int32",
    "i64": "int64",
    "bool": "int32",
}
"""How each element is stored."""

# DLPack's numbers for CUDA's two default streams, which the driver takes too.
LEGACY_STREAM = 1
PER_THREAD_STREAM = 2

_TRACING_TENSORS = ("FakeTensor", "FunctionalTensor")
"""The classes that torch.compile traces with."""

_DLPACK_CPU = 1
_DLPACK_CUDA = 2


LARGEST_EXACT = 1 << 53
"""Up to here a float64 holds every whole number."""

_REMEDIES = {
    "complex": " here: pass its two parts, and write re + 1j * im",
    "datetime": ": pass the time since an origin in a unit, as in (t - t[0]) / np.timedelta64(1, 's')",
    "timedelta": ": divide it by a unit, as in t / np.timedelta64(1, 's')",
    "q": ": pass its dequantize()",
}


def name_of_dtype(dtype: Any) -> str:
    return getattr(dtype, "name", None) or str(dtype).removeprefix("torch.")


@functools.cache
def element_for(dtype: Any) -> str:
    """The narrowest element that holds every value of a dtype, but for the upper half of uint64."""
    name = name_of_dtype(dtype)
    if name in ("float16", "bfloat16"):
        return "f16" if name == "float16" else "bf16"
    if name == "float32" or name.startswith("float8"):
        return "f32"
    if name in ("int32", "int16", "int8", "uint16", "uint8"):
        return "i32"
    if name in ("int64", "uint32", "uint64"):
        return "i64"
    if name in ("float64", "float128", "object"):
        return "f64"
    if name == "bool":
        return "bool"
    remedy = next((text for start, text in _REMEDIES.items() if name.startswith(start)), "")
    raise InputError(f"an array of {name} cannot be an argument{remedy}")


@functools.cache
def _numpy_dtype(element: str) -> Any:
    """NumPy knows bfloat16 once ml_dtypes has been imported, as it has for any array of it."""
    return np.dtype(DTYPE_NAMES[element])


def _refuse_device(device: str) -> NoReturn:
    raise InputError(
        f"an array on {device} cannot be an argument: inlace reads those on the host and on CUDA "
        "devices, so copy it to the host"
    )


def refuse_traced(what: str) -> NoReturn:
    raise InputError(
        f"{what} needs the values of its arrays, and so cannot be under jax.jit, jax.grad, "
        "jax.vmap, torch.func or make_fx: do it outside, and pass its result in"
    )


def _refuse_rounded_columns(table: Any) -> None:
    """pandas makes reals of whole numbers that stand beside reals or a missing value."""
    frame = table.to_frame() if table.ndim == 1 else table
    for name, column in frame.select_dtypes("integer").items():
        if (column.abs() > LARGEST_EXACT).any():
            raise InputError(
                f"column {name!r} has whole numbers beyond 2^53, which would be rounded: pass it "
                "on its own and without missing values, or convert it with astype(float)"
            )


class Destination(Protocol):
    """Where a result goes: beside the array `like`, on that GPU if it has one."""

    like: Any
    gpu: int | None
    device: _native.Device | None


class NumPy:
    """Also takes whatever NumPy can convert, such as lists and pandas columns."""

    is_mutable = True
    operations = ""
    """The module that makes a job an operation of the library."""

    def adopt(self, source: Any) -> Any:
        """The source as an array of this library."""
        if type(source) is np.ndarray and not source.dtype.hasobject:
            return source
        if np.ma.is_masked(source):
            raise InputError("the mask of an array would be ignored: use filled() or compressed()")
        if source is None:
            raise InputError("an argument is None")
        if type(source) is Traced:
            raise TraceError("a job cannot start on traced values, from inside another")
        if hasattr(source, "toarray"):
            raise InputError("a sparse matrix cannot be an argument: pass its toarray()")
        array = np.asarray(source)
        if array.dtype == object and all(isinstance(x, (int, np.integer)) for x in array.flat):
            with contextlib.suppress(OverflowError):
                return array.astype(np.int64)
        if array.dtype.kind in "fO" and hasattr(source, "isna") and hasattr(source, "iloc"):
            _refuse_rounded_columns(source)
        return array

    def stored(self, array: Any, element: str) -> Any:
        """The array itself if it is contiguous and holds that element, and otherwise a copy."""
        dtype = _numpy_dtype(element)
        flags = array.flags
        if array.dtype is dtype and flags.c_contiguous and flags.aligned:
            return array
        try:
            return np.require(array, dtype, ["C", "A"])
        except (TypeError, ValueError) as error:
            raise InputError(f"an argument is not an array of numbers: {error}") from error

    def form_of(self, source: Any) -> Any:
        """All that adopt(), stored() and gpu() look at, or None if it needs more than those."""
        if type(source) is not np.ndarray:
            return None
        return source.dtype, source.shape, source.flags.num

    def gpu(self, array: Any) -> int | None:
        """The number of the CUDA device that holds the array."""
        return None

    def stream(self, gpu: int) -> int:
        """The stream on which the library would now queue work."""
        return 0

    def lend(self, array: Any, stream: int | None) -> Any:
        """What the native module reads, ordered before work on `stream` if that is not our own."""
        # NumPy exports no bfloat16, which it counts as "V", so the bits stand for it.
        return array.view(np.uint16) if array.dtype.kind == "V" else array

    def empty(self, shape: Shape, element: str, place: Destination) -> tuple[Any, Memory]:
        """A new array and its memory. finished() makes it fit to return."""
        array = np.empty(shape, _numpy_dtype(element))
        return array, _native.write_to(array, None)

    def span(self, array: Any) -> tuple[int, int]:
        """The least and the greatest of an array of integers that is not empty."""
        return int(array.min()), int(array.max())

    def is_recorded(self, array: Any) -> bool:
        """Whether taking only its value would lose a derivative."""
        return False

    def is_traced(self, array: Any) -> bool:
        """Whether it only stands for values, or what is computed of it goes into a graph."""
        return False

    def is_watched(self, array: Any) -> bool:
        """The quick part of is_traced(): all but whether torch.func is at work."""
        return False

    def mark_changed(self, array: Any) -> None:
        """Tells the library that we write to the caller's array."""

    def finished(self, array: Any, place: Destination) -> Any:
        return array if array.ndim else array[()]

    def as_complex(self, parts: Any) -> Any:
        """Of a new array whose last axis holds real and imaginary parts."""
        return parts.view(f"c{2 * parts.itemsize}")[..., 0][()]

    def as_parts(self, array: Any) -> Any:
        """The reverse, without a copy if the array is contiguous."""
        return array[..., None].view(array.real.dtype)

    def from_host(self, array: Any, place: Destination) -> Any:
        return array

    def is_capturing(self) -> bool:
        """Whether its current stream goes into a CUDA graph, so that nothing can be read back."""
        return False

    def to_host(self, array: Any) -> Any:
        return array


class PyTorch(NumPy):
    operations = "._torch"

    def __init__(self) -> None:
        self.torch = sys.modules["torch"]
        self.plain_types = (self.torch.Tensor, self.torch.nn.Parameter)
        self.dtypes = {element: getattr(self.torch, name) for element, name in DTYPE_NAMES.items()}
        self.streams: dict[tuple[int, int], int] = {}

    def adopt(self, source: Any) -> Any:
        torch = self.torch
        if torch.jit.is_tracing() or torch.compiler.is_exporting():
            raise InputError(
                "a job cannot be saved by torch.jit.trace or torch.export: call it outside, and "
                "pass its result in"
            )
        if (
            type(source) not in self.plain_types
            and type(source).__name__ not in _TRACING_TENSORS
            and (
                not isinstance(source, torch.Tensor)
                or type(source).__torch_dispatch__ is not torch.Tensor.__torch_dispatch__
            )
        ):
            raise InputError(
                f"a {type(source).__name__} has no memory that inlace can read: pass a plain tensor"
            )
        if source.is_nested or source.layout is not torch.strided:
            raise InputError("a sparse or nested tensor cannot be an argument: make it dense first")
        if source.is_meta:
            raise InputError("a meta tensor has no values: pass one on the host or a CUDA device")
        if not source.is_cpu and (not source.is_cuda or torch.version.hip):
            _refuse_device("a ROCm device" if source.is_cuda else str(source.device))
        return source

    def is_recorded(self, array: Any) -> bool:
        return (array.requires_grad and self.torch.is_grad_enabled()) or has_tangent(array)

    def is_traced(self, array: Any) -> bool:
        if self.is_watched(array):
            return True
        # torch.func wraps whatever is made while it is at work.
        made = array.new_empty(0)
        return self.torch.func.debug_unwrap(made) is not made

    def is_watched(self, array: Any) -> bool:
        """A tracer would see that a result is allocated, and not that a kernel fills it."""
        torch = self.torch
        return bool(
            type(array).__name__ in _TRACING_TENSORS
            or torch.jit.is_tracing()
            or (torch.overrides.has_torch_function_unary(array) and is_making_graph())
        )

    def stored(self, array: Any, element: str) -> Any:
        if array.dtype is not self.dtypes[element]:
            array = array.to(self.dtypes[element])
        return (array.resolve_neg() if array.is_neg() else array).contiguous()

    def form_of(self, source: Any) -> Any:
        try:
            if (
                type(source) not in self.plain_types
                or source.is_neg()
                or not source.data_ptr()
                or self.is_recorded(source)
            ):
                return None
            return source.dtype, source.shape, source.device, source.is_contiguous()
        except RuntimeError:  # It has no memory, or no shape.
            return None

    def mark_changed(self, array: Any) -> None:
        # Autograd may have saved it, and notices only operations in place.
        array.view(-1)[:0].zero_()

    def gpu(self, array: Any) -> int | None:
        return int(array.get_device()) if array.is_cuda else None

    def stream(self, gpu: int) -> int:
        # torch.cuda.current_stream() takes longer than a small kernel.
        key = gpu, self.torch.accelerator.current_stream(gpu).stream_id
        if (stream := self.streams.get(key)) is None:
            stream = self.streams[key] = int(self.torch.cuda.current_stream(gpu).cuda_stream)
        return stream

    def lend(self, array: Any, stream: int | None) -> Any:
        try:
            if not array.data_ptr():  # Autograd has zeros without memory.
                array = self.torch.zeros(array.shape, dtype=array.dtype, device=array.device)
        except RuntimeError:
            raise InputError(
                "inlace cannot read a tensor that vectorize=True or is_grads_batched has batched: "
                "use torch.func.jacrev or torch.func.vmap"
            ) from None
        if stream is None:
            return self.torch.to_dlpack(array)
        with self.torch.cuda.device(array.device):  # It exports from the current device only.
            return array.detach().__dlpack__(stream=stream)

    def empty(self, shape: Shape, element: str, place: Destination) -> tuple[Any, Memory]:
        array = place.like.new_empty(shape, dtype=self.dtypes[element])
        return array, _native.write_to(self.torch.to_dlpack(array), place.device)

    def finished(self, array: Any, place: Destination) -> Any:
        return array

    def as_complex(self, parts: Any) -> Any:
        return self.torch.view_as_complex(parts)

    def as_parts(self, array: Any) -> Any:
        return self.torch.view_as_real(array.resolve_conj())

    def from_host(self, array: Any, place: Destination) -> Any:
        return self.torch.tensor(array, device=place.like.device)

    def is_capturing(self) -> bool:
        return bool(self.torch.cuda.is_current_stream_capturing())

    def to_host(self, array: Any) -> Any:
        if array.is_cuda and self.is_capturing():
            raise InputError(
                "a CUDA graph cannot read a tensor on the host's behalf: give "
                "offsets, blocks and exclusions on the host"
            )
        return (array.float() if element_for(array.dtype) in FLOATS else array).numpy(force=True)


class CuPy(NumPy):
    def __init__(self) -> None:
        self.cupy = sys.modules["cupy"]

    def adopt(self, source: Any) -> Any:
        if self.cupy.cuda.runtime.is_hip:
            _refuse_device("a ROCm device")
        return source

    def stored(self, array: Any, element: str) -> Any:
        if array.dtype == _numpy_dtype(element) and array.flags.c_contiguous:
            return array
        with array.device:
            return array.astype(_numpy_dtype(element), order="C")

    def form_of(self, source: Any) -> Any:
        return (
            type(source),
            source.dtype,
            source.shape,
            source.device.id,
            source.flags.c_contiguous,
        )

    def gpu(self, array: Any) -> int | None:
        return int(array.device.id)

    def stream(self, gpu: int) -> int:
        return int(self.cupy.cuda.get_current_stream(gpu).ptr)

    def lend(self, array: Any, stream: int | None) -> Any:
        if stream is None:
            return array.__dlpack__(stream=-1)
        with array.device:  # It orders `stream` after the current device's.
            return array.__dlpack__(stream=stream)

    def span(self, array: Any) -> tuple[int, int]:
        with array.device:
            return super().span(array)

    def empty(self, shape: Shape, element: str, place: Destination) -> tuple[Any, Memory]:
        with place.like.device:
            array = self.cupy.empty(shape, _numpy_dtype(element))
        return array, _native.write_to(self.lend(array, None), place.device)

    def finished(self, array: Any, place: Destination) -> Any:
        return array

    def from_host(self, array: Any, place: Destination) -> Any:
        with place.like.device:
            return self.cupy.asarray(array)

    def is_capturing(self) -> bool:
        return bool(self.cupy.cuda.get_current_stream().is_capturing())

    def to_host(self, array: Any) -> Any:
        return array.get()


class Jax(NumPy):
    """It has no current stream and its arrays are immutable: we own the results, and wait."""

    is_mutable = False
    operations = "._jax"

    def __init__(self) -> None:
        self.jax = sys.modules["jax"]

    @contextlib.contextmanager
    def _exactly(self) -> Iterator[None]:
        """By default JAX cuts every array to 32 bits, and under jax.jit defers every operation."""
        with in_64_bits(), self.jax.ensure_compile_time_eval():
            yield

    def _usual(self, array: Any) -> Any:
        """In JAX's 32-bit mode, integers as int32 if all fit."""
        if self.jax.config.jax_enable_x64 or array.dtype != np.int64:
            return array
        with self._exactly():
            narrow = array.astype(np.int32)
            return narrow if (narrow == array).all() else array

    def adopt(self, source: Any) -> Any:
        if self.is_traced(source):
            return source
        if not isinstance(source, self.jax.Array) or len(source.devices()) > 1:
            raise InputError("a JAX array must be dense and on one device to be an argument")
        return source

    def is_traced(self, array: Any) -> bool:
        return isinstance(array, self.jax.core.Tracer)

    def stored(self, array: Any, element: str) -> Any:
        if array.dtype == DTYPE_NAMES[element]:
            return array
        if self.is_traced(array):
            return array.astype(self.jax.dtypes.canonicalize_dtype(DTYPE_NAMES[element]))
        with self._exactly():
            return array.astype(DTYPE_NAMES[element])

    def gpu(self, array: Any) -> int | None:
        if self.is_traced(array):
            return None
        kind, number = array.__dlpack_device__()
        if kind not in (_DLPACK_CPU, _DLPACK_CUDA):
            _refuse_device(str(array.device))
        return None if kind == _DLPACK_CPU else int(number)

    def span(self, array: Any) -> tuple[int, int]:
        with self._exactly():
            return super().span(array)

    def lend(self, array: Any, stream: int | None) -> Any:
        return array.__dlpack__(stream=None if self.gpu(array) is None else stream or LEGACY_STREAM)

    def empty(self, shape: Shape, element: str, place: Destination) -> tuple[Any, Memory]:
        memory = _native.allocate(_native.Element[element], math.prod(shape), place.device)
        return memory.offer(shape, place.gpu), memory

    def finished(self, array: Any, place: Destination) -> Any:
        with self._exactly():
            array = self.jax.numpy.from_dlpack(array)
        return self._usual(array)

    def as_complex(self, parts: Any) -> Any:
        with contextlib.nullcontext() if self.is_traced(parts) else self._exactly():
            return self.jax.lax.complex(parts[..., 0], parts[..., 1])

    def as_parts(self, array: Any) -> Any:
        with contextlib.nullcontext() if self.is_traced(array) else self._exactly():
            return self.jax.numpy.stack([array.real, array.imag], -1)

    def from_host(self, array: Any, place: Destination) -> Any:
        with self._exactly():
            array = self.jax.device_put(array, place.like.sharding)
        return self._usual(array)

    def to_host(self, array: Any) -> Any:
        return np.asarray(array)


NUMPY = NumPy()
_LIBRARIES = {"torch": PyTorch, "cupy": CuPy, "jax": Jax, "jaxlib": Jax}
_the_one = functools.cache(lambda library: library())
LIBRARY_OF_TYPE: dict[type, NumPy] = {}


def library_of(source: Any) -> NumPy:
    if (found := LIBRARY_OF_TYPE.get(type(source))) is None:
        packages = [base.__module__.partition(".")[0] for base in type(source).__mro__]
        found = next((_the_one(_LIBRARIES[x]) for x in packages if x in _LIBRARIES), NUMPY)
        if isinstance(source, (list, tuple)):  # PyTorch has its own, such as torch.Size.
            found = NUMPY
        LIBRARY_OF_TYPE[type(source)] = found
    return found


def to_host(source: Any) -> Any:
    """A NumPy array of anything."""
    library = library_of(source)
    if library.is_traced(array := library.adopt(source)):
        refuse_traced("this call")
    return library.to_host(array)
