"""Generalized Born over a trajectory. inlace.gbis gives these names."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, Literal, TypeVar

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._devices import Options, choose_target
from ._errors import InputError, warn
from ._frames import range_of, source_of, topology_file
from ._ranks import collective
from ._records import Record
from ._solvent import has_own_radii, settings_of

Value = TypeVar("Value")
Numbers = NDArray[np.float64]
Selection = str | int | Sequence[str | int]


@dataclass(frozen=True, repr=False)
class Energies(Record):
    """One entry per frame. `frames` has their numbers, from 0.

    `error` says why a later frame could not be used, if the results end before the trajectory.
    """

    frames: NDArray[np.int64]
    total: Numbers
    polar: Numbers
    surface: Numbers
    error: str | None = field(repr=False)


@dataclass(frozen=True, repr=False)
class Terms(Record, Generic[Value]):
    """Complex minus receptor minus ligand, in kcal/mol."""

    total: Value
    coulomb: Value
    vdw: Value
    polar: Value
    surface: Value


@dataclass(frozen=True, repr=False)
class Residues(Record):
    """One entry per residue of the complex. `numbers` count the topology's residues from 1."""

    numbers: NDArray[np.int64]
    names: NDArray[np.str_]
    is_ligand: NDArray[np.bool_]
    mean: Terms[Numbers]
    standard_error: Terms[Numbers]


@dataclass(frozen=True, repr=False)
class Binding(Terms[Numbers]):
    """Each term has one entry per frame. `frames` and `error` are as in Energies.

    The standard errors allow for correlation between frames. `stripped` counts residues by name.
    """

    frames: NDArray[np.int64]
    mean: Terms[float]
    standard_error: Terms[float]
    standard_deviation: Terms[float] = field(repr=False)
    residues: Residues = field(repr=False)
    stripped: dict[str, int]
    conventions: dict[str, float] = field(repr=False)
    error: str | None = field(repr=False)


@collective
def energies(
    topology: str | os.PathLike[str] | Any,
    trajectory: Any = None,
    *,
    cell: Any = None,
    frames: slice | None = None,
    model: str = "namd",
    radii: Literal["element", "file"] | None = None,
    progress: Callable[[int], object] | None = None,
    **settings: Any,
) -> Energies:
    """The solvation energy of each frame. The arguments are as for binding()."""
    options = _take_options(settings)
    report, values = _native.frame_energies(
        topology_file(topology),
        has_own_radii(radii),
        source_of(trajectory, topology, cell),
        range_of(frames),
        settings_of(model, settings),
        options,
        progress or (lambda _: None),
    )
    polar, surface = np.frombuffer(values).reshape(-1, 2).T.copy()
    return Energies(_reported(*report), polar + surface, polar, surface, report[2])


@collective
def binding(
    topology: str | os.PathLike[str] | Any,
    trajectory: Any = None,
    *,
    ligand: Selection,
    strip: Selection = "",
    keep: Selection = "",
    cell: Any = None,
    frames: slice | None = None,
    model: str = "obc2",
    surface: Literal["none", "ace", "lcpo"] = "ace",
    radii: Literal["element", "file"] | None = None,
    progress: Callable[[int], object] | None = None,
    **settings: Any,
) -> Binding:
    """The MM/GBSA binding energy of a ligand in each frame, with means and each residue's part.

    `topology` is a prmtop, or an MDAnalysis Universe that was read from one. `trajectory` is a
    file, an array of shape (frames, atoms, 3) in Å with any periodic `cell`, or an object of
    MDAnalysis or MDTraj; by default the Universe's own, or the structure beside the topology.

    `ligand` is residue names or numbers from 1, as in "TMP" or "1-40,163", or a list of them.
    Water, counter-ions and the residues in `strip` are left out, except those in `keep`. `progress`
    is told how many frames are done. The other keywords are those of Plan.

    A trajectory that is cut short or has a bad frame gives a warning, and the results up to there.
    """
    if "surface_term" in settings:
        raise InputError("the nonpolar term of binding() is surface='none', 'ace' or 'lcpo'")
    options = _take_options(settings)
    used = settings_of(model, {**settings, "surface": surface})
    report, terms, averages, is_reliable, (places, names, sides), stripped = _native.frame_binding(
        topology_file(topology),
        has_own_radii(radii),
        source_of(trajectory, topology, cell),
        range_of(frames),
        used,
        options,
        progress or (lambda _: None),
        (_selection(ligand), _selection(strip), _selection(keep)),
    )
    numbers = _reported(*report)
    if len(numbers) > 1 and not is_reliable:
        warn(
            f"{len(numbers)} frames are too few to tell how long they stay correlated, so the "
            "standard errors may be too small",
            UserWarning,
        )
    # By statistic, then term, then the whole and each residue.
    statistics = np.frombuffer(averages).reshape(-1, 5, 3).T.copy()
    mean, standard_error, deviation = (Terms(*each[:, 0].tolist()) for each in statistics)
    of_residues = (Terms(*each[:, 1:]) for each in statistics[:2])
    total, coulomb, vdw, polar, nonpolar = np.frombuffer(terms).reshape(-1, 5).T.copy()
    return Binding(
        total,
        coulomb,
        vdw,
        polar,
        nonpolar,
        numbers,
        mean,
        standard_error,
        deviation,
        Residues(np.array(places) + 1, np.array(names), np.array(sides, bool), *of_residues),
        dict(stripped),
        used.conventions(),
        report[2],
    )


def _selection(given: Selection) -> str:
    return ",".join(map(str, given)) if isinstance(given, (list, tuple, range)) else str(given)


def _take_options(keywords: dict[str, Any]) -> _native.Options:
    options: Any = {name: keywords.pop(name) for name in Options.__optional_keys__ & set(keywords)}
    return choose_target(options, None, "f64").native()


def _reported(frames: bytes, warnings: list[str], error: str | None) -> NDArray[np.int64]:
    for message in warnings:
        warn(message, UserWarning)
    if error:
        warn(f"{error}. The results are those of the frames before it", UserWarning)
    return np.frombuffer(frames, np.int64).copy()
