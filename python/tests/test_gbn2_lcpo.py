"""GBn2 and the LCPO surface: against sander, a plain sum, and steps in the energy."""

import itertools
from dataclasses import replace

import numpy as np
import pytest
from inlace import InputError, gbis
from numpy.testing import assert_allclose, assert_array_equal
from test_binding import DCD, EXAMPLES, PRMTOP, binding, edited, read_frames

pytestmark = pytest.mark.filterwarnings("ignore:.*frames are too few", "ignore:LCPO has no")

BOTH = {"model": "gbn2", "surface": "lcpo", "coulomb_constant": 18.2223**2}

# sander of AmberTools 26 with igb=8, gbsa=1 and rgbmax=999, on the first frame without its ions and
# water: EGB, ESURF, and the forces on atoms 4, 14 and 37 less those in vacuum. "elements" has sulphur
# and phosphorus for CG and CZ, and "nucleic" also calls the arginine DA5.
SANDER = {
    "plain": (-52.905034, 2.50663168),
    "elements": (-55.311742, 2.58056963),
    "nucleic": (-47.774934, 2.58056963),
}
FORCES = {
    "plain": [3.853, -11.04058, 1.93405, 0.23494, -0.5975, 0.24152, -0.12897, 0.47143, 0.16209],
    "elements": [
        3.96402,
        -11.04504,
        1.91905,
        0.40305,
        -2.41677,
        -0.22863,
        -0.13315,
        0.46837,
        0.16099,
    ],
    "nucleic": [4.21373, -9.67831, 0.91859, 0.18582, -1.14453, 0.48088, -0.26687, 0.88438, 0.30789],
}

METHYL = 0.77887, -0.28063, -1.2968e-3, 3.9328e-4
PLANAR = 0.070344, -0.019015, -2.2009e-5, 1.6875e-5
CARBOXYLATE = 0.88857, -0.33421, -1.8683e-3, 4.9372e-4


def solute(kind, tmp_path):
    topology = edited(tmp_path, "ACE ARG", "ACE DA5") if kind == "nucleic" else PRMTOP
    x = read_frames()[0]
    lines = ["".join(f"{value:12.7f}" for value in x[k : k + 2].ravel()) for k in range(0, 51, 2)]
    (tmp_path / "x.rst7").write_text("\n".join(["", "51", *lines, ""]))
    whole = replace(gbis.load(topology, tmp_path / "x.rst7"), positions=x)
    if kind != "plain":
        whole.types[[13, 21], 0] = 16, 15
    return replace(whole, **{name: array[:43] for name, array in vars(whole).items()})


def cluster(positions, types):
    ones = np.ones(len(positions))
    return gbis.Molecule(positions, 0 * ones, 1.7 * ones, ones, types=np.array(types))


@pytest.mark.parametrize("precision", ["f64", "f32"])
def test_energies_and_forces_are_sanders(any_device, precision, tmp_path):
    for kind, (polar, surface) in SANDER.items():
        found = gbis.evaluate(
            solute(kind, tmp_path), device=any_device, precision=precision, **BOTH
        )
        assert_allclose([found.energy.polar, found.energy.surface], [polar, surface], 1e-5)
        # sander's table has the neck of nitrogen and carbon 2e-4 Å from its peak.
        assert_allclose(found.forces[[4, 14, 37]].ravel(), FORCES[kind], 0, 2e-4)


@pytest.mark.parametrize("kind", SANDER)
def test_forces_are_the_slope_of_the_energy(kind, tmp_path, rng):
    molecule = solute(kind, tmp_path)
    plan = gbis.Plan(molecule, device="cpu", surface_tension=0.5, **BOTH)
    forces = plan.evaluate(molecule.positions).forces
    for step in 1e-6 * rng.normal(size=(3, 43, 3)):
        after, before = (plan.evaluate(molecule.positions + s).energy.total for s in (step, -step))
        assert_allclose((before - after) / 2, np.sum(forces * step), 1e-6)


def test_binding_is_sanders_three_energies(any_device):
    found = binding(DCD, frames=slice(3), rgbmax=25, device=any_device, **BOTH)
    assert_allclose(found.polar, [111.25948402, 108.86895529, 106.14656524], 1e-5)
    assert_allclose(found.surface, [-0.6804619, -0.67438057, -0.68195178], 1e-7)


def test_a_residues_part_is_the_area_that_its_atoms_lose(tmp_path):
    molecule, found = solute("plain", tmp_path), binding(DCD, frames=slice(1), **BOTH)
    kinds = {(6, 0, 1): METHYL, (6, 1, 3): PLANAR, (8, 2, 1): CARBOXYLATE}
    heavy = np.flatnonzero(molecule.types[:, 0] > 1)
    radii = {6: 3.1, 7: 3.05, 8: 3.0}
    x, sizes = molecule.positions[heavy], np.array([radii[z] for z in molecule.types[heavy, 0]])
    weights = [kinds[z, bonding, count] for z, _, bonding, count in molecule.types[heavy[-4:]]]
    lost = sums_of(x, sizes)[-4:] - sums_of(x[-4:], sizes[-4:])
    assert_allclose(found.residues.mean.surface[-1], 0.005 * np.sum(lost * weights), 1e-10)


def sums_of(x, radii):
    """For each sphere, what its four weights multiply."""
    r = np.linalg.norm(x[:, None] - x, axis=2) + np.diag(np.full(len(x), 1e3))
    a, b = radii[:, None], radii
    near = r < a + b
    buried = near * np.pi * a * (2 * a - r - (a * a - b * b) / r)
    shared = near * (near @ buried.T)
    return np.c_[4 * np.pi * radii**2, buried.sum(1), shared.sum(1), (buried * shared).sum(1)]


def test_a_dense_cluster_has_the_plain_sum_until_an_atom_has_too_many_neighbours(any_device, rng):
    x = np.array(list(itertools.product(range(7), repeat=3))) * 2.1 + rng.uniform(0, 0.3, (343, 3))
    plan = gbis.Plan(
        cluster(x, [[6, 0, 0, 1]] * 343), model="obc2", surface="lcpo", device=any_device
    )
    expected = np.sum(sums_of(x, np.full(343, 3.1)) * METHYL)
    assert_allclose(plan.evaluate(x).energy.surface, 0.005 * expected, 1e-11)
    overlaps = np.sum(np.linalg.norm(0.7 * (x[:, None] - x), axis=2) < 6.2, axis=1) - 1
    with pytest.raises(InputError, match=f"atom {np.argmax(overlaps >= 128) + 1} .* 128 or more"):
        plan.evaluate(0.7 * x)
    x[200] = x[40]
    with pytest.raises(InputError, match="atoms 41 and 201 .* same position"):
        plan.evaluate(x)


def test_a_frame_without_an_area_is_named():
    frames = read_frames()[:3]
    frames[2, 36:43] = frames[2, 36:43] - frames[2, 36] + frames[2, 13]
    with pytest.raises(InputError, match="frame 2 .* atoms 14 and 37 .* same position"):
        binding(frames, **BOTH, frames=slice(2, 3))
    with pytest.warns(UserWarning, match="frame 2 .* same position"):
        assert len(binding(frames, **BOTH).surface) == 2


def test_frames_have_the_energies_of_single_structures(tmp_path):
    bonds = "9 !NBOND\n1 2 1 3 1 4 1 5\n5 6 5 7 5 8 8 9\n8 10\n"
    psf = tmp_path / "glycine.psf"
    psf.write_text((EXAMPLES / "glycine.psf").read_text() + "\n" + bonds)
    glycine = gbis.load(psf, EXAMPLES / "glycine.pdb")
    frames = glycine.positions * np.linspace(1, 1.2, 3)[:, None, None]
    found = gbis.energies(psf, frames, device="cpu", **BOTH)
    plan = gbis.Plan(glycine, device="cpu", **BOTH)
    assert_allclose(found.total, [plan.evaluate(x).energy.total for x in frames], 1e-12)
    # An ammonium, a methylene and a carboxylate, told by their bonds alone.
    heavy = glycine.types[glycine.types[:, 0] > 1]
    assert_array_equal(
        heavy, [[7, 0, 0, 1], [6, 0, 0, 2], [6, 0, 1, 3], [8, 0, 2, 1], [8, 0, 2, 1]]
    )


def test_hydrogens_alone_have_no_area():
    molecule = cluster(np.eye(3), [[1, 0, 0, 0]] * 3)
    assert gbis.evaluate(molecule, device="cpu", **BOTH).energy.surface == 0


def test_what_lacks_parameters_is_refused_or_reported():
    pqr = gbis.load(EXAMPLES / "glycine.pqr")
    with pytest.raises(InputError, match="element and bonds, which atom 1 "):
        gbis.Plan(pqr, surface="lcpo")
    with pytest.raises(InputError, match="atom 1 .* no type"):
        gbis.evaluate(replace(pqr, types=None), model="gbn2")
    with pytest.raises(InputError, match="radius of 2.5 Å, and gbn2"):
        gbis.evaluate(replace(pqr, radii=0 * pqr.radii + 2.5), model="gbn2")
    with pytest.raises(InputError, match="needs a surface"):
        gbis.Plan(pqr, surface_tension=0.005)
    with pytest.warns(UserWarning, match="1 of 3 atoms.* atom 2, with the atomic number 35"):
        gbis.Plan(cluster(np.eye(3), [[6, 0, 0, 1], [35, 0, 0, 1], [1, 0, 0, 1]]), surface="lcpo")
