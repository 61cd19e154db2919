"""Sharing jobs among the ranks of an mpi4py communicator."""

import functools
from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar

from . import _loaded, _native
from ._errors import InputError

_P = ParamSpec("_P")
_T = TypeVar("_T")

# By identity, since a Comm has no hash. Holding it keeps its identity from being reused.
_known: dict[int, tuple[Any, _native.Communicator]] = {}


def communicator_of(comm: Any) -> _native.Communicator:
    """The first call for a `comm` is collective."""
    if id(comm) not in _known:
        _known[id(comm)] = comm, _connect(comm)
    return _known[id(comm)][1]


def _connect(comm: Any) -> _native.Communicator:
    if not hasattr(comm, "Allgatherv") or not comm:
        raise InputError(f"comm is an mpi4py communicator such as MPI.COMM_WORLD, and not {comm!r}")
    from mpi4py import MPI

    _require_mpi()
    if comm.Is_inter():
        raise InputError("an intercommunicator cannot share a job; join its groups with Merge()")

    def all_gather(memory: memoryview, counts: list[int], offsets: list[int]) -> None:
        _require_mpi()
        comm.Allgatherv(MPI.IN_PLACE, [memory, counts, offsets, MPI.BYTE])

    return _native.Communicator(comm.Get_rank(), comm.Get_size(), _rank_on_host(comm), all_gather)


def _require_mpi() -> None:
    """Raises unless MPI may be called now, and from this thread."""
    from mpi4py import MPI

    if not MPI.Is_initialized() or MPI.Is_finalized():
        raise InputError("comm can be used only between MPI.Init() and MPI.Finalize()")
    if not MPI.Is_thread_main() and MPI.Query_thread() < MPI.THREAD_SERIALIZED:
        raise InputError(
            "at this thread level only the thread that started MPI can share a job; "
            "set mpi4py.rc.thread_level to 'multiple'"
        )


def _rank_on_host(comm: Any) -> int:
    from mpi4py import MPI

    world_rank = MPI.COMM_WORLD.Get_rank()
    if MPI.Comm.Compare(comm, MPI.COMM_WORLD) == MPI.UNEQUAL:
        # Processes outside `comm` take devices too, but are not here to be asked.
        return _native.launched_rank_on_host(world_rank)
    host = comm.Split_type(MPI.COMM_TYPE_SHARED, key=world_rank)
    rank: int = host.Get_rank()
    host.Free()
    return rank


def is_compiling() -> bool:
    """Whether torch.compile follows this code, in place of Python."""
    torch = _loaded.torch
    return torch is not None and bool(torch.compiler.is_dynamo_compiling())


def may_be_compiled() -> bool:
    """Also after a graph break, when Python runs some frames and torch.compile takes up the next."""
    return is_compiling() or _loaded.has_compiled


def together(options: Any, work: Callable[..., _T], *arguments: Any) -> _T:
    """Lets an exception on one rank reach all."""
    if (comm := options.get("comm")) is None:
        return work(*arguments)
    return communicator_of(comm).together(functools.partial(work, *arguments))


def collective(function: Callable[_P, _T]) -> Callable[_P, _T]:
    """together() for a function that takes Options as keywords or a
    method of an object that keeps them as `_options`."""
    is_method = "." in function.__qualname__

    @functools.wraps(function)
    def on_all_ranks(*arguments: _P.args, **keywords: _P.kwargs) -> _T:
        if is_compiling():
            # torch.compile would put its own NumPy in the place of the one that we trace with.
            untouched: Callable[_P, _T] = _loaded.torch.compiler.disable(on_all_ranks)
            return untouched(*arguments, **keywords)
        options: Any = getattr(arguments[0], "_options") if is_method else keywords  # noqa: B009
        if "comm" not in options:
            return function(*arguments, **keywords)
        return together(options, functools.partial(function, *arguments, **keywords))

    return on_all_ranks
