"""Generalized Born implicit solvent: Born radii, solvation energy, forces and binding energies.

Units are Å, e, kcal/mol, mol/L and K. docs/gbis.md states the models.
"""

import os
from dataclasses import dataclass, field
from typing import Any, Literal, Unpack

import numpy as np

from . import _frameworks, _native
from ._arrays import Array, Place
from ._binding import Binding, Energies, Residues, Terms, binding, energies
from ._devices import Options, Target, choose_target
from ._errors import InputError, warn
from ._job import copy_of
from ._libraries import to_host
from ._program import FLOATS
from ._ranks import collective
from ._records import Record
from ._solvent import has_own_radii, settings_of

__all__ = [
    "Binding",
    "Energies",
    "Energy",
    "Molecule",
    "Plan",
    "Residues",
    "Result",
    "Terms",
    "binding",
    "energies",
    "evaluate",
    "load",
]

Path = str | os.PathLike[str]


@dataclass(frozen=True, repr=False)
class Molecule(Record):
    """One entry per atom in each array.

    load() keeps a prmtop's own radii and screening factors in the first two columns of `amber`.
    Amber's models take those, unless `radii` or `screening` has been changed since.

    gbn2 and lcpo need `types`, whose four columns are the atomic number, 1 in a nucleic acid, the
    bonding (0 for sp3, 1 for sp2, 2 for a carboxylate's oxygen), and the number of bonded atoms other
    than hydrogens, or -1 if that is unknown.
    """

    positions: Any
    charges: Any
    radii: Any
    screening: Any
    amber: Any = field(default=None, repr=False)
    types: Any = field(default=None, repr=False)


@dataclass(frozen=True, repr=False)
class Energy(Record):
    """`polar` leaves out the Coulomb energy in vacuum. `surface` is 0 without a surface."""

    total: float
    polar: float
    surface: float


@dataclass(frozen=True, repr=False)
class Result(Record):
    """The arrays are of the positions' library, and on their device."""

    energy: Energy
    born_radii: Any
    forces: Any


def load(
    path: Path, coordinates: Path = "", *, radii: Literal["element", "file"] | None = None
) -> Molecule:
    """Reads a PQR, PSF or prmtop file, and warns of atoms that can change the energy a lot.

    `coordinates` is a PDB, .coor, inpcrd, rst7 or PQR file: by default a PQR file itself, or else
    the file that has the topology's stem. A molecule that was wrapped into a periodic cell is made
    whole. Radii come from NAMD's table, or from the file: by default, Amber's models take a
    prmtop's own.
    """
    *arrays, messages = _native.load_molecule(
        os.fspath(path), os.fspath(coordinates), has_own_radii(radii)
    )
    for message in messages:
        warn(message, UserWarning)
    positions = np.frombuffer(arrays[1]).reshape(-1, 3).copy()
    atoms = np.frombuffer(arrays[0]).reshape(len(positions), -1)
    charges, sizes, screening = atoms[:, :3].T.copy()
    amber = None if np.isnan(atoms[0, 3]) else atoms[:, 3:7].copy()
    return Molecule(positions, charges, sizes, screening, amber, atoms[:, 7:].astype(int))


def _four_columns(array: Any, name: str, atoms: int) -> Any:
    """They are NaN for None."""
    rows = np.full((atoms, 4), np.nan) if array is None else to_host(array)
    if rows.shape != (atoms, 4):
        raise InputError(
            f"{name} has shape {rows.shape}, but there are {atoms} atoms: select "
            "its rows as you did the other arrays', or set it to None"
        )
    return rows.T


def evaluate(molecule: Molecule, **settings: Any) -> Result:
    """The energy, Born radii and forces of a molecule. The keywords are those of Plan."""
    return Plan(molecule, **settings).evaluate(molecule.positions)


class Plan:
    """A molecule on a device, with its kernels and memory, for any number of positions.

    Call evaluate(), or set_positions() and then the three phases in order. The positions decide the
    device, the stream, the precision and the kind of the results. A setting that is None takes the
    model's default, and inf turns a cutoff off. One thread at a time may use a plan.
    """

    def __init__(
        self,
        molecule: Molecule,
        *,
        model: Literal["namd", "obc2", "obc1", "hct", "gbn2"] = "namd",
        cutoff: float | None = None,
        alpha_cutoff: float | None = None,
        ion_concentration: float | None = None,
        temperature: float | None = None,
        solvent_dielectric: float | None = None,
        solute_dielectric: float | None = None,
        switching: bool = True,
        surface_term: bool = False,
        skin: float | None = None,
        coulomb_constant: float | None = None,
        rgbmax: float | None = None,
        surface: Literal["none", "ace", "lcpo"] = "none",
        surface_tension: float | None = None,
        **options: Unpack[Options],
    ) -> None:
        given = locals()
        names = given.keys() - {"self", "molecule", "model", "options"}
        self._settings = settings_of(model, {name: given[name] for name in names})
        self.conventions: dict[str, float] = self._settings.conventions()
        """Every number that the calculation uses, for comparison with another program."""

        columns = [to_host(x) for x in (molecule.charges, molecule.radii, molecule.screening)]
        if len({x.shape for x in columns}) > 1 or columns[0].ndim != 1:
            shapes = [x.shape for x in columns]
            raise InputError(f"charges, radii and screening need one entry per atom: {shapes}")
        types = molecule.types if model == "gbn2" or surface == "lcpo" else None
        columns.extend(_four_columns(molecule.amber, "amber", len(columns[0])))
        columns.extend(_four_columns(types, "types", len(columns[0])))
        self._atoms = np.ascontiguousarray(np.stack(columns, 1), float)
        if warning := self._settings.warning_about(self._atoms):
            warn(warning, UserWarning)
        self._options = options
        self._state: tuple[Target, Any, Array] | None = None

    def evaluate(self, positions: Any) -> Result:
        """Sets the positions and runs the three phases."""
        self.set_positions(positions)
        born_radii = self.compute_born_radii()
        self._resume()[0].compute_energy(None)
        forces = self.compute_forces()
        return Result(self._energy(), born_radii, forces)

    @collective
    def set_positions(self, positions: Any) -> None:
        """Takes an array of shape (atoms, 3), and discards the results of the phases."""
        old, self._state = self._state, None
        array = self._checked(positions, "positions", 3)
        place = Place([array])
        target = choose_target(
            self._options, place.device, "f32" if array.element in FLOATS else "f64"
        )
        if old is not None and old[0] == target:
            plan = old[1]
        else:
            kind = _native.GbisPlan32 if target.precision == "f32" else _native.GbisPlan64
            plan = kind(self._atoms, self._settings, target.native())
        # Positions on the host are centred in double before they are rounded.
        data, element = (
            (array.data, target.precision) if place.device else (to_host(array.data), "f64")
        )
        plan.set_positions(place.read(Array(data, element)))
        place.settle()
        self._state = target, plan, array

    def compute_born_radii(self) -> Any:
        """Phase 1: the Born radii."""
        self._resume()[0].compute_born_radii()
        return self._copy("born_radii")

    def compute_energy(self, born_radii: Any = None) -> Energy:
        """Phase 2, from the radii of phase 1 or from the caller's."""
        self._phase("compute_energy", born_radii, "born_radii")
        return self._energy()

    def compute_forces(self, energy_derivatives: Any = None) -> Any:
        """Phase 3: the forces, from the dE/da of phase 2 or from the caller's."""
        self._phase("compute_forces", energy_derivatives, "energy_derivatives")
        return self._copy("forces", 3)

    def energy_derivatives(self) -> Any:
        """After phase 2: dE/da, for each Born radius a."""
        return self._copy("energy_derivatives")

    def direct_forces(self) -> Any:
        """After phase 2: the forces if the Born radii were constants."""
        return self._copy("direct_forces", 3)

    def capped_atoms(self) -> int:
        """After phase 1: how many Born radii were set to the model's cap."""
        return int(self._resume()[0].capped_atoms())

    def __repr__(self) -> str:
        return f"<inlace.gbis.Plan: {self._settings.model.name}, {len(self._atoms)} atoms>"

    def _checked(self, source: Any, name: str, *record: int) -> Array:
        array = Array(source)
        _frameworks.refuse([array], "Generalized Born, which gives its forces itself,")
        if array.shape != (len(self._atoms), *record):
            raise InputError(f"{name} has shape {array.shape}, not {(len(self._atoms), *record)}")
        return array

    def _resume(self) -> tuple[Any, Target, Place]:
        if self._state is None:
            raise InputError("the plan has no positions: call set_positions() first")
        target, plan, positions = self._state
        place = Place([positions])
        if place.device not in (None, target.device):
            raise InputError("the stream has changed since set_positions(): call it again")
        return plan, target, place

    @collective
    def _phase(self, phase: str, given: Any, name: str) -> None:
        plan, target, place = self._resume()
        if given is None:
            return getattr(plan, phase)(None)  # type: ignore[no-any-return]
        data = self._checked(given, name).data
        getattr(plan, phase)(
            place.read(Array(data if place.device else to_host(data), target.precision))
        )
        place.settle()

    def _energy(self) -> Energy:
        polar, surface = self._resume()[0].energy()
        return Energy(polar + surface, polar, surface)

    def _copy(self, name: str, *record: int) -> Any:
        plan, target, place = self._resume()
        return copy_of(getattr(plan, name)(), (len(self._atoms), *record), target, place)
