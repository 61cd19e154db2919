"""The array libraries: how each lends its memory, names its stream and makes a result.

None but NumPy is imported here: an array of one shows that the caller has imported it.
"""

import functools
import math
import sys
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _native
from ._errors import InputError, TraceError
from ._native import Memory
from ._program import Shape
from ._tape import has_tangent
from ._traced import Traced

if TYPE_CHECKING:
    from ._arrays import Place

DTYPE_NAMES = {"f32": "float32", "f64": "float64", "i32": "int32", "i64": "int64", "bool": "int32"}
"""How each element is stored."""

# DLPack's numbers for CUDA's two default streams, which the driver takes too.
LEGACY_STREAM = 1
PER_THREAD_STREAM = 2


@functools.cache
def element_for(dtype: Any) -> str:
    """The narrowest element that holds every value of a dtype, of any library."""
    name = getattr(dtype, "name", None) or str(dtype).removeprefix("torch.")
    if name in ("float32", "float16", "bfloat16"):
        return "f32"
    if name in ("int32", "int16", "int8", "uint16", "uint8"):
        return "i32"
    if name in ("int64", "uint32"):
        return "i64"
    if name in ("float64", "float128", "uint64", "object"):
        return "f64"
    if name == "bool":
        return "bool"
    advice = ": pass its two parts, and write re + 1j * im" if name.startswith("complex") else ""
    raise InputError(f"an array of {name} cannot be an argument{advice}")


class NumPy:
    """Also takes whatever NumPy can convert, such as lists and pandas columns."""

    is_mutable = True

    def adopt(self, source: Any) -> Any:
        """The source as an array of this library."""
        if type(source) is np.ndarray:
            return source
        if np.ma.is_masked(source):
            raise InputError("the mask of an array would be ignored: use filled() or compressed()")
        if source is None:
            raise InputError("an argument is None")
        if type(source) is Traced:
            raise TraceError("a job cannot start on traced values, from inside another")
        return np.asarray(source)

    def stored(self, array: Any, element: str) -> Any:
        """The array itself if it is contiguous and holds that element, and otherwise a copy."""
        dtype = _NUMPY_DTYPES[element]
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
        return array

    def empty(self, shape: Shape, element: str, place: "Place") -> tuple[Any, Memory]:
        """A new array and its memory. finished() makes it fit to return."""
        array = np.empty(shape, _NUMPY_DTYPES[element])
        return array, _native.write_to(array, None)

    def has_derivative(self, array: Any) -> bool:
        """Whether taking only its value would lose something."""
        return False

    def mark_changed(self, array: Any) -> None:
        """Tells the library that we write to the caller's array."""

    def finished(self, array: Any, place: "Place") -> Any:
        return array if array.ndim else array[()]

    def as_complex(self, parts: Any) -> Any:
        """Of a new array whose last axis holds real and imaginary parts."""
        return parts.view(f"c{2 * parts.itemsize}")[..., 0][()]

    def from_host(self, array: Any, place: "Place") -> Any:
        return array

    def to_host(self, array: Any) -> Any:
        return array


_NUMPY_DTYPES = {element: np.dtype(name) for element, name in DTYPE_NAMES.items()}


class PyTorch(NumPy):
    def __init__(self) -> None:
        self.torch = sys.modules["torch"]
        self.forward_ad = self.torch.autograd.forward_ad
        self.dtypes = {element: getattr(self.torch, name) for element, name in DTYPE_NAMES.items()}

    def adopt(self, source: Any) -> Any:
        if not (source.is_cpu or source.is_cuda) or source.layout is not self.torch.strided:
            raise InputError(f"a {source.layout} tensor on {source.device} cannot be an argument")
        return source

    def stored(self, array: Any, element: str) -> Any:
        if array.dtype is not self.dtypes[element]:
            array = array.to(self.dtypes[element])
        return (array.resolve_neg() if array.is_neg() else array).contiguous()

    def form_of(self, source: Any) -> Any:
        if (
            self.forward_ad._current_level >= 0
            or (source.requires_grad and self.torch.is_grad_enabled())
            or source.layout is not self.torch.strided
            or source.is_neg()
        ):
            return None
        return source.dtype, source.shape, source.device, source.is_contiguous()

    def mark_changed(self, array: Any) -> None:
        # Autograd may have saved it, and notices only operations in place.
        array.view(-1)[:0].zero_()

    def has_derivative(self, array: Any) -> bool:
        return array.requires_grad or has_tangent(array)

    def gpu(self, array: Any) -> int | None:
        return int(array.get_device()) if array.is_cuda else None

    def stream(self, gpu: int) -> int:
        # What Triton calls too: torch.cuda.current_stream() takes longer than a small kernel.
        return int(self.torch._C._cuda_getCurrentRawStream(gpu))

    def lend(self, array: Any, stream: int | None) -> Any:
        if stream is None:
            return self.torch.to_dlpack(array)
        return array.detach().__dlpack__(stream=stream)

    def empty(self, shape: Shape, element: str, place: "Place") -> tuple[Any, Memory]:
        array = place.like.new_empty(shape, dtype=self.dtypes[element])
        return array, _native.write_to(self.torch.to_dlpack(array), place.device)

    def finished(self, array: Any, place: "Place") -> Any:
        return array

    def as_complex(self, parts: Any) -> Any:
        return self.torch.view_as_complex(parts)

    def from_host(self, array: Any, place: "Place") -> Any:
        return self.torch.tensor(array, device=place.like.device)

    def to_host(self, array: Any) -> Any:
        return array.detach().cpu().numpy()


class CuPy(NumPy):
    def __init__(self) -> None:
        self.cupy = sys.modules["cupy"]

    def adopt(self, source: Any) -> Any:
        return source

    def stored(self, array: Any, element: str) -> Any:
        if array.dtype == _NUMPY_DTYPES[element] and array.flags.c_contiguous:
            return array
        with array.device:
            return array.astype(_NUMPY_DTYPES[element], order="C")

    def form_of(self, source: Any) -> Any:
        return type(source), source.dtype, source.shape, source.device.id, source.flags.c_contiguous

    def gpu(self, array: Any) -> int | None:
        return int(array.device.id)

    def stream(self, gpu: int) -> int:
        return int(self.cupy.cuda.get_current_stream(gpu).ptr)

    def lend(self, array: Any, stream: int | None) -> Any:
        return array.__dlpack__(stream=stream or -1)

    def empty(self, shape: Shape, element: str, place: "Place") -> tuple[Any, Memory]:
        with place.like.device:
            array = self.cupy.empty(shape, _NUMPY_DTYPES[element])
        return array, _native.write_to(self.lend(array, None), place.device)

    def finished(self, array: Any, place: "Place") -> Any:
        return array

    def from_host(self, array: Any, place: "Place") -> Any:
        with place.like.device:
            return self.cupy.asarray(array)

    def to_host(self, array: Any) -> Any:
        return array.get()


class Jax(NumPy):
    """It has no current stream and its arrays are immutable: we own the results, and wait."""

    is_mutable = False

    def __init__(self) -> None:
        self.jax = sys.modules["jax"]

    def adopt(self, source: Any) -> Any:
        if isinstance(source, self.jax.core.Tracer):
            raise InputError("inlace cannot be called under jax.jit, jax.grad or jax.vmap")
        return source

    def stored(self, array: Any, element: str) -> Any:
        return array.astype(DTYPE_NAMES[element]) if array.dtype != DTYPE_NAMES[element] else array

    def gpu(self, array: Any) -> int | None:
        kind, number = array.__dlpack_device__()
        return None if kind == 1 else int(number)

    def lend(self, array: Any, stream: int | None) -> Any:
        return array.__dlpack__(stream=None if self.gpu(array) is None else stream or LEGACY_STREAM)

    def empty(self, shape: Shape, element: str, place: "Place") -> tuple[Any, Memory]:
        memory = _native.allocate(_native.Element[element], math.prod(shape), place.device)
        return memory.offer(shape, place.gpu), memory

    def finished(self, array: Any, place: "Place") -> Any:
        return self.jax.numpy.from_dlpack(array)

    def from_host(self, array: Any, place: "Place") -> Any:
        return self.jax.device_put(array, place.like.sharding)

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
        LIBRARY_OF_TYPE[type(source)] = found
    return found


def to_host(source: Any) -> Any:
    """A NumPy array of anything."""
    library = library_of(source)
    return library.to_host(library.adopt(source))
