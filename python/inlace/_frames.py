"""A trajectory in the forms that Python has it: a file, an array, or MDAnalysis's or MDTraj's."""

import os
import sys
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._errors import InputError
from ._libraries import to_host

ANGSTROMS_PER_NM = 10.0

Frame = tuple[NDArray[np.float64], list[list[float]] | None]
"""Positions, and the edges of the cell, in Å."""
Source = str | tuple[int, Callable[[int], Frame]]


def topology_file(topology: Any) -> tuple[str, list[float] | None]:
    """An MDAnalysis Universe stands for the file that it was made from, if that has its charges."""
    path = getattr(topology, "filename", topology)
    if not isinstance(path, (str, os.PathLike)):
        raise InputError(
            "the topology is the name of a file that has the charges, or a Universe that was read "
            f"from one, and not a {type(topology).__name__}"
        )
    charges = getattr(getattr(topology, "atoms", None), "charges", None)
    return str(os.fspath(path)), None if charges is None else charges.tolist()


def source_of(trajectory: Any, topology: Any, cell: Any) -> Source:
    """Nothing is read or copied here, so a trajectory may be larger than the memory."""
    if trajectory is None:
        trajectory = topology if hasattr(topology, "trajectory") else ""
    libraries = {kind.__module__.partition(".")[0] for kind in type(trajectory).__mro__}
    is_file = isinstance(trajectory, (str, os.PathLike))
    if not is_file and not libraries & {"MDAnalysis", "mdtraj"}:
        return _of_array(trajectory, cell, 1.0)
    if cell is not None:
        raise InputError("cell goes with an array of positions; this trajectory has its own")
    if is_file:
        return str(os.fspath(trajectory))
    if "mdtraj" in libraries:
        return _of_array(trajectory.xyz, trajectory.unitcell_vectors, ANGSTROMS_PER_NM)
    return _of_mdanalysis(trajectory)


def range_of(frames: slice | None) -> tuple[int, int, int]:
    """The start, stop and step."""
    given = slice(None) if frames is None else frames
    if not isinstance(given, slice) or any(
        x is not None and x < 0 for x in (given.start, given.stop, given.step)
    ):
        raise InputError(f"frames is a slice without negative numbers, and not {frames!r}")
    return (
        given.start or 0,
        sys.maxsize if given.stop is None else given.stop,
        1 if given.step is None else given.step,
    )


def _frame(positions: Any, cell: Any, unit: float = 1.0) -> Frame:
    edges = None if cell is None else (unit * np.asarray(cell, float)).tolist()
    return np.multiply(to_host(positions), unit, dtype=float, order="C"), edges


def _of_array(positions: Any, cell: Any, unit: float) -> Source:
    if not hasattr(positions, "shape"):
        positions = np.asarray(positions)
    shape = tuple(positions.shape)
    if len(shape) not in (2, 3) or shape[-1] != 3:
        raise InputError(
            "a trajectory is a file, an object of MDAnalysis or MDTraj, or an array of shape "
            f"(frames, atoms, 3), but this has shape {shape}"
        )
    frames = positions if len(shape) == 3 else [positions]
    cells = [None] * len(frames) if cell is None else _cells(to_host(cell), len(frames))
    return len(frames), lambda k: _frame(frames[k], cells[k], unit)


def _cells(cell: NDArray[Any], frames: int) -> Any:
    if cell.shape not in ((3,), (3, 3), (frames, 3, 3)):
        raise InputError(
            "cell is three sides, three edges as rows, or those for each frame, so its shape is "
            f"(3,), (3, 3) or {(frames, 3, 3)}, and not {cell.shape}"
        )
    return np.broadcast_to(np.diag(cell) if cell.ndim == 1 else cell, (frames, 3, 3))


def _of_mdanalysis(given: Any) -> Source:
    """A Universe, an AtomGroup, a reader, or a slice of a reader."""
    has_atoms = hasattr(given, "universe")
    steps = given.universe.trajectory if has_atoms else given

    def frame_at(index: int) -> Frame:
        step = steps[index]
        return _frame((given.atoms if has_atoms else step).positions, step.triclinic_dimensions)

    return len(steps), frame_at
