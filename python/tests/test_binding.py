"""Binding energies of examples/data/complex: ACE ARG NME, acetate, two ions and two waters.

data/wrapped.* are its first frames, which cpptraj has wrapped atom by atom into a truncated
octahedron.
"""

import os
import struct
import warnings
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from inlace import InputError, gbis
from numpy.testing import assert_allclose, assert_array_equal

pytestmark = pytest.mark.filterwarnings("ignore:.*frames are too few")

EXAMPLES = Path(__file__).parents[2] / "examples" / "data"
WRAPPED = Path(__file__).with_name("data") / "wrapped"
PRMTOP, DCD = EXAMPLES / "complex.prmtop", EXAMPLES / "complex.dcd"
ATOMS, RECEPTOR, LIGAND = 51, np.arange(36), np.arange(36, 43)
TERMS = ("coulomb", "vdw", "polar", "surface", "total")

# MMPBSA.py of AmberTools 26 with netcdf=1, on the first three frames. It rounds each of the three
# energies behind a term to 1e-4.
AMBER = {"solvent_dielectric": 78.3, "coulomb_constant": 332.0522, "rgbmax": 25}
COULOMB, VDW = [-123.7554, -116.4486, -114.3351], [0.6749, -2.2550, -1.5096]
POLAR = {
    ("obc2", 0): [112.8506, 109.0891, 106.9073],
    ("obc1", 0.15): [113.8363, 110.0562, 107.7010],
    ("hct", 0): [111.8971, 108.5298, 105.9387],
}


def read_frames():
    """Each axis of a frame is a record between two markers."""
    words = np.frombuffer(DCD.read_bytes()[-40 * 3 * (ATOMS + 2) * 4 :], np.float32)
    return words.reshape(40, 3, -1)[:, :, 1:-1].transpose(0, 2, 1).astype(float)


@pytest.fixture(scope="module")
def positions():
    return read_frames()


@pytest.fixture(scope="module")
def expected():
    return binding(DCD)


@pytest.fixture
def chemfiles():
    try:
        binding(WRAPPED.with_suffix(".nc"))
    except InputError as error:
        is_required = "chemfiles" in os.environ.get("INLACE_TEST_REQUIRE", "")
        if is_required or "needs the library chemfiles" not in str(error):
            raise
        pytest.skip("chemfiles is missing")


def binding(trajectory, topology=PRMTOP, **keywords):
    return gbis.binding(topology, trajectory, **{"ligand": "ACT", "device": "cpu", **keywords})


def assert_same(found, expected, frames=slice(None), atol=1e-9):
    for term in TERMS:
        assert_allclose(getattr(found, term), getattr(expected, term)[frames], 0, atol)


def edited(tmp_path, old, new):
    text = PRMTOP.read_text()
    assert old in text
    (tmp_path / "edited.prmtop").write_text(text.replace(old, new, 1))
    return tmp_path / "edited.prmtop"


@pytest.mark.parametrize(("model", "salt"), POLAR)
def test_each_term_is_ambers(model, salt):
    found = binding(DCD, frames=slice(3), model=model, ion_concentration=salt, **AMBER)
    assert_allclose(found.coulomb, COULOMB, 0, 2e-4)
    assert_allclose(found.vdw, VDW, 0, 2e-4)
    # Amber rounds the constant in kappa.
    assert_allclose(found.polar, POLAR[model, salt], 0, 1e-3 if salt else 2e-4)
    assert found.stripped == {"Na+": 1, "Cl-": 1, "WAT": 2}


def test_residues_have_ambers_shares():
    """Of its idecomp=1, which runs sander and prints three decimals."""
    found = binding(DCD, frames=slice(3), **{**AMBER, "solvent_dielectric": 80})
    residues = found.residues
    assert_allclose(residues.mean.vdw, [-0.028, -0.030, -0.4563, -0.515], 0, 1e-3)
    assert_allclose(residues.mean.coulomb, [0.4453, -57.5593, -1.976, -59.09], 0, 1e-3)
    assert_allclose(residues.mean.polar, [-0.4217, 50.069, 1.544, 58.4547], 0, 1e-3)
    assert_allclose(residues.mean.total.sum(), found.total.mean(), 1e-12)
    assert residues.names[residues.is_ligand].tolist() == ["ACT"]
    assert residues.numbers.tolist() == [1, 2, 3, 4]


@pytest.mark.parametrize(
    "settings", [{"model": "obc2"}, {"model": "namd", "cutoff": 7, "alpha_cutoff": 9}]
)
def test_solvation_is_that_of_three_molecules(positions, settings, tmp_path):
    """The ligand has the ion after it too, and the receptor a water beyond a stripped one."""
    x = positions[0]
    numbers = [f"{value:12.7f}" for value in x.ravel()]
    lines = ["".join(numbers[k : k + 6]) for k in range(0, len(numbers), 6)]
    (tmp_path / "x.rst7").write_text("\n".join(["", str(ATOMS), *lines, ""]))
    whole = gbis.load(PRMTOP, tmp_path / "x.rst7")

    def energy(atoms):
        part = replace(whole, **{name: array[atoms] for name, array in vars(whole).items()})
        return gbis.evaluate(part, surface_term=True, device="cpu", **settings).energy

    receptor, ligand = np.r_[RECEPTOR, 48:51], np.r_[LIGAND, 43]
    both, *apart = map(energy, (np.r_[receptor, ligand], receptor, ligand))
    found = binding(tmp_path / "x.rst7", ligand="ACT,Na+", keep="8", **settings)
    assert_allclose(found.polar, both.polar - sum(each.polar for each in apart), 1e-10)
    assert_allclose(found.surface, both.surface - sum(each.surface for each in apart), 1e-10)
    r = np.linalg.norm(whole.positions[receptor, None] - whole.positions[ligand], axis=2)
    switch = np.maximum(0, 1 - (r / settings.get("cutoff", np.inf)) ** 2) ** 2
    coulomb = 332.0636 * whole.charges[receptor] @ (switch / r) @ whole.charges[ligand]
    assert_allclose(found.coulomb, coulomb, 1e-10)
    assert found.residues.numbers.tolist() == [1, 2, 3, 4, 5, 8]
    assert np.isnan(found.standard_error.total)

    frames = gbis.energies(PRMTOP, positions, surface_term=True, device="cpu", **settings)
    plan = gbis.Plan(whole, surface_term=True, device="cpu", **settings)
    assert_allclose(frames.total, [plan.evaluate(x).energy.total for x in positions], 1e-12)


@pytest.mark.parametrize(("precision", "atol"), [("f64", 1e-9), ("f32", 1e-3)])
def test_every_device_agrees(any_device, expected, precision, atol):
    assert_same(binding(DCD, device=any_device, precision=precision), expected, atol=atol)


def test_many_batches_keep_their_order(positions, expected, rng):
    order, done = rng.integers(40, size=601), []
    assert_same(binding(positions[order], progress=done.append), expected, order)
    assert done == [201, 402, 601]
    some = binding(DCD, frames=slice(3, 30, 4))
    assert_same(some, expected, slice(3, 30, 4))
    assert_array_equal(some.frames, range(3, 30, 4))


def test_errors_allow_for_correlation(positions, rng):
    """Frames are drawn anew with a chance of 1 in 8, so 15 are worth one that is independent."""
    count = 16384
    drawn = rng.integers(40, size=count)
    for order, inefficiency in [
        (drawn[:2048], 1),
        (drawn[np.cumsum(rng.random(count) < 1 / 8)], 15),
    ]:
        found = binding(positions[order])
        deviation = found.total.std(ddof=1)
        assert_allclose(found.standard_deviation.total, deviation, 1e-9)
        # With 64 blocks or more, an error is known to 9%.
        assert_allclose(
            found.standard_error.total, deviation * (inefficiency / len(order)) ** 0.5, 0.25
        )
    with pytest.warns(UserWarning, match="frames are too few"):
        binding(positions.repeat(8, axis=0)[:64])


def test_an_array_is_made_whole_by_its_cell(positions, expected):
    assert_same(binding(positions % 30, cell=[30, 30, 30]), expected)
    with pytest.raises(InputError, match="frame 0 .* are bonded, but"):
        binding(positions % 30)


@pytest.mark.parametrize(
    ("suffix", "frames", "atol"),
    # The coordinates are floats, or in XTC rounded to 0.01 Å.
    [(".nc", 3, 1e-3), (".trr", 3, 1e-3), (".xtc", 3, 0.5), (".ncrst", 1, 1e-3)],
)
def test_formats(chemfiles, expected, suffix, frames, atol, tmp_path):
    path = tmp_path / "any_name.crd"
    path.write_bytes(WRAPPED.with_suffix(suffix).read_bytes())
    assert_same(binding(path), expected, slice(frames), atol)


def test_the_cells_of_cpptraj_in_a_dcd(expected, tmp_path):
    data = WRAPPED.with_suffix(".dcd").read_bytes()
    assert_same(binding(WRAPPED.with_suffix(".dcd")), expected, slice(3), 1e-3)
    # Older versions have cosines, in NAMD's order, and call themselves CHARMM 35.
    cell = data[data.index(struct.pack("i", 48), 92) + 4 :][:48]
    side, cosine = struct.unpack("6d", cell)[0], -1 / 3
    old = data.replace(cell, struct.pack("6d", side, cosine, side, cosine, cosine, side))
    (tmp_path / "old.dcd").write_bytes(old[:84] + struct.pack("i", 35) + old[88:])
    assert_same(binding(tmp_path / "old.dcd"), expected, slice(3), 1e-3)


OCTAHEDRON = 30 * np.linalg.cholesky((4 * np.eye(3) - 1) / 3)  # with its first edge along x
# The same cell as CHARMM's symmetric matrix, and the turn that takes the one to the other.
LEFT, _, RIGHT = np.linalg.svd(OCTAHEDRON)
TURN = (LEFT @ RIGHT).T
SHAPE, DIAGONAL = OCTAHEDRON @ TURN, np.diag(np.diag(OCTAHEDRON))


def shape_dcd(folder, frames, matrix, title=b"Cpptraj"):
    def record(data):
        return struct.pack("i", len(data)) + data + struct.pack("i", len(data))

    parts = [b"CORD" + struct.pack("20i", len(frames), *[0] * 9, 1, *[0] * 8, 35)]
    parts += [struct.pack("i", 1) + title.ljust(80), struct.pack("i", len(frames[0]))]
    for x in frames:
        parts += [matrix[np.tril_indices(3)].tobytes(), *(a.tobytes() for a in np.float32(x).T)]
    (folder / "shape.dcd").write_bytes(b"".join(map(record, parts)))
    return folder / "shape.dcd"


def with_ligand_moved(positions, edge):
    return positions + np.isin(np.arange(positions.shape[1]), LIGAND)[:, None] * edge


@pytest.mark.parametrize("turn", [np.eye(3), TURN], ids=["along x", "as in CHARMM"])
def test_bonds_tell_how_a_shape_matrix_of_cpptraj_lies(positions, expected, turn, tmp_path):
    fractions = (positions[:3] - positions[:3, 10:11]) @ np.linalg.inv(OCTAHEDRON)
    wrapped = fractions % 1 @ OCTAHEDRON @ turn
    assert_same(binding(shape_dcd(tmp_path, wrapped, SHAPE)), expected, slice(3), 1e-3)
    with pytest.raises(InputError, match="frame 0 .* stays broken however"):
        binding(shape_dcd(tmp_path, wrapped, 1.3 * SHAPE))


def test_a_cell_in_doubt_is_an_error_only_if_it_is_needed(positions, expected, tmp_path):
    moved = with_ligand_moved(positions[:3], OCTAHEDRON[2])
    for matrix, cause in [(SHAPE, "neither bonds nor solvent"), (DIAGONAL, "this rectangular one")]:
        assert_same(binding(shape_dcd(tmp_path, positions[:3], matrix)), expected, slice(3), 1e-3)
        with pytest.raises(InputError, match=f"frame 0 .* in doubt: .*{cause}"):
            binding(shape_dcd(tmp_path, moved, matrix))
    charmm = shape_dcd(tmp_path, moved @ TURN, SHAPE, b"* CHARMM")
    assert_same(binding(charmm), expected, slice(3), 1e-3)


def test_solvent_tells_a_cell_that_is_in_doubt(rng, tmp_path):
    fractions = (np.indices((12, 12, 12)).reshape(3, -1).T + rng.uniform(0, 0.2, (1728, 3))) / 12
    line = "ATOM {0:6} O HOH {0:5} {1:8.3f} {2:8.3f} {3:8.3f} 0.1 1.5\n".format

    def energy(cell, matrix):
        x = fractions @ cell
        (tmp_path / "m.pqr").write_text("".join(line(k + 1, *p) for k, p in enumerate(x)))
        wrapped = x + (np.arange(1728) == 5)[:, None] * 3 * cell[2]
        path = shape_dcd(tmp_path, [wrapped], matrix)
        found = gbis.energies(tmp_path / "m.pqr", path, device="cpu")
        plain = gbis.energies(tmp_path / "m.pqr", wrapped[None], cell=cell, device="cpu")
        return found.total, plain.total

    for cell, matrix in [
        (OCTAHEDRON, SHAPE),
        (SHAPE, SHAPE),
        (OCTAHEDRON, DIAGONAL),
        (DIAGONAL, DIAGONAL),
    ]:
        assert_allclose(*energy(cell, matrix), 1e-6)
    with pytest.raises(InputError, match="no solvent shows"):
        energy(DIAGONAL + np.diag([7, 5], -1), DIAGONAL)


def test_a_trajectory_that_is_stripped_already(positions, expected):
    assert_same(binding(positions[:, :43]), expected)


def test_trajectories_in_text_are_not_taken_in_silence(positions, expected, tmp_path):
    atom = "ATOM      1  C   RES     1    {:8.3f}{:8.3f}{:8.3f}\n".format
    models = ["MODEL\n" + "".join(atom(*x) for x in frame) + "ENDMDL\n" for frame in positions[:2]]
    (tmp_path / "two.pdb").write_text("".join(models))
    with pytest.warns(UserWarning, match="only the first model of .*two.pdb"):
        assert_same(binding(tmp_path / "two.pdb"), expected, slice(1), 0.05)
    for name in ("run.crd", "run.mdcrd"):
        (tmp_path / name).write_text("title\n" + "  12.823" * 10 + "\n")
        with pytest.raises(InputError, match="cpptraj"):
            binding(tmp_path / name)


def test_a_netcdf_restart_is_a_structure(chemfiles, positions):
    x = gbis.load(PRMTOP, WRAPPED.with_suffix(".ncrst")).positions[RECEPTOR]
    assert_allclose(x - x[0], positions[0, RECEPTOR] - positions[0, 0], 0, 1e-4)
    with pytest.raises(InputError, match="is a trajectory, and not one structure"):
        gbis.load(PRMTOP, WRAPPED.with_suffix(".nc"))


def test_a_long_netcdf_file(chemfiles, tmp_path):
    data = WRAPPED.with_suffix(".nc").read_bytes()
    start = len(data) - 3 * (12 * ATOMS + 52)
    path = tmp_path / "long.nc"
    path.write_bytes(data[:4] + struct.pack(">i", 10500) + data[8:start] + data[start:] * 3500)
    total = gbis.energies(PRMTOP, path, model="obc2", device="cpu").total
    assert_array_equal(total, np.tile(total[:3], 3500))


@pytest.mark.parametrize("suffix", [".nc", ".trr", ".xtc"])
def test_a_file_that_is_cut_anywhere_keeps_its_whole_frames(chemfiles, suffix, tmp_path):
    whole, path = WRAPPED.with_suffix(suffix), tmp_path / "cut"
    data, expected = whole.read_bytes(), binding(whole)
    last = len(data) - data.rindex(data[:8]) if suffix != ".nc" else 12 * ATOMS + 52
    for missing in (1, last // 2, last - 50, last - 2):
        path.write_bytes(data[:-missing])
        with pytest.warns(UserWarning, match="the last frame, 2 .* is truncated"):
            assert_same(binding(path), expected, slice(2))
    for kept in (40, 200):
        path.write_bytes(data[:kept])
        with pytest.raises(InputError, match="no frames but a truncated one|damaged"):
            binding(path)


@pytest.mark.parametrize(("suffix", "step"), [(".nc", 6), (".trr", 16), (".xtc", 4)])
def test_damage_is_an_error_and_never_a_crash(chemfiles, suffix, step, tmp_path):
    whole, path = WRAPPED.with_suffix(suffix), tmp_path / "damaged"
    data, expected = whole.read_bytes(), binding(whole)
    is_netcdf = suffix == ".nc"
    first = 4 if is_netcdf else data.rindex(data[:8])
    errors = []
    for place in range(first, min(first + 700, len(data)), step):
        path.write_bytes(data[:place] + bytes([data[place] ^ 0x7F]) + data[place + 1 :])
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            try:
                found = binding(path)
            except InputError as error:
                assert is_netcdf and str(path) in str(error)
                errors.append(str(error))
                continue
        if is_netcdf:
            continue
        assert_array_equal(found.total[:2], expected.total[:2])
        if found.error:
            assert f"{path}, frame " in found.error
            errors.append(found.error)
    assert any("damaged" in error for error in errors)
    if suffix == ".xtc":
        # With no bits for small differences, chemfiles 0.10.4 crashes.
        path.write_bytes(data[: first + 87] + b"\0" + data[first + 88 :])
        with pytest.warns(UserWarning, match="frame 2 .* the file is damaged"):
            assert_same(binding(path), expected, slice(2))
    # No decoder is left, alive or not.
    children = "".join(task.read_text() for task in Path("/proc/self/task").glob("*/children"))
    assert not any("decoder" in Path(f"/proc/{id}/comm").read_text() for id in children.split())


def test_reading_ahead_changes_nothing(chemfiles, tmp_path):
    whole, path = WRAPPED.with_suffix(".xtc"), tmp_path / "long.xtc"
    data, expected = whole.read_bytes(), binding(whole)
    crashing = data.rindex(data[:8]) + 87
    path.write_bytes(data * 20 + data[:crashing] + b"\0" + data[crashing + 1 :] + data * 20)
    # Frame 62 is decoded on a guess, and is not wanted.
    for frames in (slice(0, 62), slice(31, 32), slice(1, None, 7)):
        found = binding(path, frames=frames)
        assert found.error is None
        assert_same(found, expected, np.arange(123)[frames] % 3)
    with pytest.warns(UserWarning, match="frame 62 .* the file is damaged"):
        assert_same(binding(path), expected, np.arange(62) % 3)


def test_frames_of_velocities_are_passed_over(chemfiles, tmp_path):
    data = WRAPPED.with_suffix(".trr").read_bytes()
    second = len(data) // 3 + 52
    sizes = struct.pack(">2i", 0, 12 * ATOMS)
    (tmp_path / "a.trr").write_bytes(data[:second] + sizes + data[second + 8 :])
    assert_same(binding(tmp_path / "a.trr"), binding(WRAPPED.with_suffix(".trr")), [0, 2])


def test_results_end_at_a_bad_frame(chemfiles, positions, expected, tmp_path):
    broken = np.tile(positions, (10, 1, 1))
    broken[333, 40, 1] = np.nan
    with pytest.warns(UserWarning, match="frame 333 .* atom 41: y is nan"):
        found = binding(broken)
    assert_same(found, expected, np.arange(333) % 40)
    assert "frame 333" in found.error

    data = WRAPPED.with_suffix(".xtc").read_bytes()
    two_atoms = struct.pack(">3i10fi6f", 1995, 2, 0, *[0] * 10, 2, *range(6))
    for more, message in [
        (two_atoms * 2, "frame 3 .* has 2"),
        (b"text" * 50, "frame 3 .* damaged"),
    ]:
        (tmp_path / "joined.xtc").write_bytes(data + more)
        with pytest.warns(UserWarning, match=message):
            assert len(binding(tmp_path / "joined.xtc").total) == 3


@pytest.mark.parametrize("factor", [0.1, 0])
@pytest.mark.parametrize("atoms", [slice(None), LIGAND])
def test_a_frame_in_nm_or_a_blank_one_ends_the_results(positions, expected, factor, atoms):
    frames = positions[:4].copy()
    frames[2, atoms] *= factor
    with pytest.warns(UserWarning, match="frame 2 .* on top of each other"):
        assert_same(binding(frames), expected, slice(2))
    with pytest.raises(InputError, match="must be in Å"):
        gbis.energies(PRMTOP, frames[2], device="cpu")


def test_a_ligand_that_is_away_is_reported(positions):
    frames = positions[:4].copy()
    frames[3, LIGAND] += [30, 0, 0]
    with pytest.warns(UserWarning, match="does not touch .* in 1 of 2 frames, first in frame 3"):
        binding(frames, ligand=[4], frames=slice(1, None, 2))


def test_changed_charges_are_not_passed_over():
    with pytest.raises(InputError, match="charges differ"):
        binding(DCD, SimpleNamespace(filename=PRMTOP, atoms=SimpleNamespace(charges=np.ones(51))))


def test_mdanalysis(expected):
    universe = pytest.importorskip("MDAnalysis").Universe(PRMTOP, WRAPPED.with_suffix(".trr"))
    assert_same(binding(None, universe), expected, slice(3), 1e-3)
    assert_same(binding(universe.atoms), expected, slice(3), 1e-3)
    assert_same(binding(universe.trajectory[::2]), expected, [0, 2], 1e-3)


def test_mdtraj(chemfiles, expected):
    mdtraj = pytest.importorskip("mdtraj")
    frames = mdtraj.load(WRAPPED.with_suffix(".trr"), top=PRMTOP)
    assert_same(binding(frames), expected, slice(3), 1e-3)
    xtc = WRAPPED.with_suffix(".xtc")
    assert_same(binding(mdtraj.load(xtc, top=PRMTOP)), binding(xtc), atol=1e-3)


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        (
            {"ligand": "2-3"},
            "bonded to the receptor: atom 7 of ARG 2 has a bond to atom 5 of ACE 1",
        ),
        ({"ligand": " "}, "selection of the ligand is empty"),
        ({"ligand": "act"}, "'act' in the ligand selects nothing.* rarest names are ACE, ACT"),
        ({"ligand": "4,9"}, "'9' in the ligand selects nothing.* from 1 to 8"),
        ({"ligand": "0"}, "from 1 to 8"),
        ({"ligand": "1-4"}, "leaves no receptor"),
        ({"strip": "NME"}, "a residue to strip is bonded"),
        ({"strip": "4"}, "ACT 4 is both"),
        ({"frames": slice(40, None)}, "has 40 frames, and so no frame 40"),
        ({"frames": slice(-3, None)}, "without negative numbers"),
        ({"rgbmax": 3}, "rgbmax must be at least"),
    ],
)
def test_refusals(keywords, message):
    with pytest.raises(InputError, match=message):
        binding(DCD, **keywords)


def test_files_that_do_not_fit(positions, tmp_path):
    with pytest.raises(InputError, match="has 51 atoms, but .*glycine.dcd has 10"):
        binding(EXAMPLES / "glycine.dcd")
    with pytest.raises(InputError, match="has 45. If stripped alike, it would have 43"):
        binding(positions[:, :45])
    with pytest.raises(InputError, match="has no Lennard-Jones parameters"):
        binding(DCD, edited(tmp_path, "LENNARD_JONES_ACOEF", "SOMETHING_ELSE"))
    with pytest.warns(UserWarning, match=r"ions that count as part of the receptor: MG \(1 in all"):
        assert "MG" in binding(DCD, edited(tmp_path, "ACT Na+", "ACT MG ")).residues.names
    with pytest.raises(TypeError, match="saltcon"):
        binding(DCD, saltcon=0.1)
