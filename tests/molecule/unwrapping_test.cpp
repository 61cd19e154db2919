#include <cmath>
#include <random>

#include "inlace/molecule.hpp"
#include "io/io_fixture.hpp"
#include "io/molecule/unwrapper.hpp"
#include "io/molecule_files.hpp"
#include "io/structures/dcd.hpp"

namespace inlace::molecule {
namespace {

/// Two chains side by side, each longer than half the cell, a ligand 6 Å from the end of one, and
/// an ion.
class Unwrapping : public testing::Test {
 protected:
  Unwrapping() {
    add_chain(20, {0, 0, 0});
    add_chain(20, {0, 0, 3.5});
    add_chain(3, {29.75, 0, 0});
    add_chain(1, {5, 9, 0});
  }

  void add_chain(int length, Point start) {
    for (int k = 0; k < length; ++k) {
      const int index = static_cast<int>(atoms.size());
      if (k > 0) bonds.push_back({index, index - 1});
      residues_ += k % 4 == 0 ? 1 : 0;
      atoms.push_back({.charge = 0.1,
                       .mass = 12.011,
                       .name = fmt::format("C{}", k % 4),
                       .residue_number = residues_});
      clean.insert(clean.end(), {start[0] + 1.25 * k, start[1] + k % 2 * 0.75, start[2]});
    }
  }

  /// Each atom in some image of its own.
  samples::Coordinates scattered(const io::UnitCell& cell) {
    samples::Coordinates x = clean;
    for (std::size_t k = 0; k < x.size(); k += 3) {
      for (const Point& edge : cell) {
        const int image = static_cast<int>(random_() % 5) - 2;
        for (std::size_t axis = 0; axis < 3; ++axis) x[k + axis] += image * edge[axis];
      }
    }
    return x;
  }

  /// Two roundings to a PDB file's three decimals.
  void expect_clean(const io::Positions& x, const std::string& what) const {
    ASSERT_EQ(3 * x.size(), clean.size());
    for (std::size_t k = 0; k < clean.size(); ++k) {
      ASSERT_NEAR(x[k / 3][k % 3] - x[0][k % 3], clean[k], 1.1e-3) << what << ", atom " << k / 3;
    }
  }

  Molecule load_with(const char* name, const std::string& bytes, bool has_bonds = true) const {
    const auto psf =
        folder.write("m.psf", samples::psf(atoms, has_bonds ? bonds : samples::Bonds{}));
    return load(psf, {folder.write(name, bytes)});
  }

  static std::string cryst1(double length, double angle = 90, const char* group = "P 1") {
    return fmt::format("CRYST1{0:9.3f}{0:9.3f}{0:9.3f}{1:7.2f}{1:7.2f}  90.00 {2:11}   1\n", length,
                       angle, group);
  }

  const io::UnitCell cube{{{44, 0, 0}, {0, 44, 0}, {0, 0, 44}}};
  /// The angles are 60, 60 and 90 degrees.
  const io::UnitCell dodecahedron{{{44, 0, 0}, {0, 44, 0}, {22, 22, 22 * std::sqrt(2)}}};
  std::vector<samples::Atom> atoms;
  samples::Bonds bonds;
  samples::Coordinates clean;
  ScratchFolder folder;

 private:
  int residues_ = 0;
  std::mt19937 random_{1};
};

TEST_F(Unwrapping, TakesTheCellOfEachFormat) {
  for (const auto& [cell, angle] : {std::pair{cube, 90.0}, {dodecahedron, 60.0}}) {
    for (const bool has_bonds : {true, false}) {
      const samples::Coordinates x = scattered(cell);
      folder.write("m.xsc", fmt::format("# NAMD\n#$LABELS step\n500 44 0 0 0 44 0 {} {} {} 0 0 0\n",
                                        cell[2][0], cell[2][1], cell[2][2]));
      const samples::Coordinates box{44, 44, 44, angle, angle, 90};
      for (const auto& [name, bytes] : {std::pair{"m.pdb", cryst1(44, angle) + samples::pdb(x)},
                                        {"m.pqr", cryst1(44, angle) + samples::pqr(atoms, x)},
                                        {"m.rst7", samples::inpcrd(x) + samples::inpcrd_block(box)},
                                        {"m.coor", samples::namd_coor(x)}}) {
        expect_clean(load_with(name, bytes, has_bonds).positions, name);
      }
      expect_clean(
          load(folder.write("own.pqr", cryst1(44, angle) + samples::pqr(atoms, x))).positions,
          "a PQR alone");
    }
  }
}

TEST_F(Unwrapping, TakesEachKindOfCellInADcd) {
  const io::UnitCell octahedron{{{45, -9, -8}, {-9, 46, -7}, {-8, -7, 47}}};
  const Topology topology = load_topology(folder.write("m.psf", samples::psf(atoms, bonds)));
  for (auto [cell, form] : std::vector<std::pair<io::UnitCell, samples::Dcd>>{
           {cube, {.cell = {44, 0, 44, 0, 0, 44}, .version = 36}},
           {dodecahedron, {.cell = {44, 0, 44, 0.5, 0.5, 44}}},
           {dodecahedron, {.is_swapped = true, .cell = {44, 90, 44, 60, 60, 44}}},
           {octahedron, {.cell = {45, -9, 46, -8, -7, 47}, .version = 36}}}) {
    form.has_unit_cell = true;
    io::DcdReader reader(folder.write("m.dcd", form({scattered(cell), scattered(cell)})));
    for (int k = 0; k < 2; ++k) {
      const io::Frame& frame = *reader.next();
      expect_clean(Unwrapper(topology).whole(frame, reader.source()), reader.source());
    }
  }
}

TEST_F(Unwrapping, LeavesWholeMoleculesAlone) {
  for (const std::string& cell : {cryst1(44), cryst1(1), cryst1(0), std::string("CRYST1\n"),
                                  cryst1(12, 90, "P 21 21 21"), cryst1(12, 90, "P 1 21 1")}) {
    for (const bool has_bonds : {true, false}) {
      const Molecule molecule = load_with("m.pdb", cell + samples::pdb(clean), has_bonds);
      for (std::size_t k = 0; k < clean.size(); ++k) {
        ASSERT_EQ(molecule.positions[k / 3][k % 3], clean[k]) << cell;
      }
    }
  }
}

TEST_F(Unwrapping, RefusesAMoleculeThatStaysBroken) {
  const samples::Coordinates x = scattered(cube);
  const auto refusal = [&](const char* name, const std::string& bytes, bool has_bonds) {
    return message_of([&] { load_with(name, bytes, has_bonds); });
  };
  EXPECT_THAT(refusal("m.pdb", samples::pdb(x), true), testing::HasSubstr("are bonded, but"));
  EXPECT_THAT(refusal("m.coor", samples::namd_coor(x), true), testing::HasSubstr("the .xsc"));
  EXPECT_THAT(refusal("m.pdb", cryst1(60) + samples::pdb(x), true),
              testing::HasSubstr("even after unwrapping"));
  clean[0] += 44;
  EXPECT_THAT(refusal("m.pdb", samples::pdb(clean), false),
              testing::HasSubstr("atoms 1 and 2 are in one residue"));
}

TEST_F(Unwrapping, RefusesACellThatPutsMoleculesOnEachOther) {
  add_chain(3, {0, 44, 0});
  EXPECT_THAT(message_of([&] { load_with("m.pdb", cryst1(44) + samples::pdb(clean)); }),
              testing::HasSubstr("overlaps a periodic image"));
}

}  // namespace
}  // namespace inlace::molecule
