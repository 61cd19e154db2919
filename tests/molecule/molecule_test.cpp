#include "inlace/molecule.hpp"

#include "io/io_fixture.hpp"
#include "io/molecule_files.hpp"

namespace inlace::molecule {
namespace {

using testing::_;
using testing::DoubleNear;
using testing::ElementsAre;
using testing::FieldsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using Kind = Warning::Kind;

auto is_warning(Kind kind, const std::vector<std::size_t>& atoms, const char* words) {
  return FieldsAre(kind, atoms, HasSubstr(words));
}

class Loading : public testing::Test {
 protected:
  std::filesystem::path write_pqr(const std::vector<std::string>& names, double radius = 1.25) {
    std::string text;
    for (const std::string& name : names)
      text += fmt::format("ATOM 1 {} 1 1.0 2.0 3.0 0.5 {}\n", name, radius);
    return folder.write("m.pqr", text);
  }

  ScratchFolder folder;
};

TEST_F(Loading, TellsTheElementOfAPqrAtomFromItsNames) {
  struct Expected {
    const char* names;
    double radius;
    double screening;
  };
  for (const auto& [names, radius, screening] : std::vector<Expected>{
           {"CA ALA", 1.7, 0.72},   {"CA CA", 1.88, 0.8},    {"Ca2+ CA", 1.88, 0.8},
           {"CAL CAL", 1.88, 0.8},  {"HG SER", 1.2, 0.85},   {"HG HG", 1.55, 0.8},
           {"1HD1 LEU", 1.2, 0.85}, {"CD PRO", 1.7, 0.72},   {"CD CD", 1.58, 0.8},
           {"NA HEM", 1.55, 0.79},  {"Na+ Na+", 2.27, 0.86}, {"SOD SOD", 2.27, 0.86},
           {"LI LI", 1.82, 0.72},   {"LIT LIT", 1.82, 0.72}, {"POT POT", 2.75, 0.8},
           {"K1 LIG", 2.75, 0.8},   {"CLA CLA", 1.7, 0.8},   {"cl1 LIG", 1.7, 0.8},
           {"BR1 LIG", 1.85, 0.8},  {"FE HEM", 1.63, 0.8},   {"ZN ZN2", 1.39, 0.8},
           {"MG ATP", 1.73, 0.86},  {"MN1 LIG", 1.63, 0.8},  {"SE MSE", 1.9, 0.8},
           {"CO CO", 1.63, 0.8},    {"NI NI", 1.63, 0.8},    {"CU CU", 1.4, 0.8},
           {"OXT GLY", 1.5, 0.85},  {"F1 LIG", 1.5, 0.88},   {"P DA", 1.85, 0.86},
           {"SG CYS", 1.8, 0.96},   {"I2 LIG", 1.98, 0.8}}) {
    const Topology topology = load_topology(write_pqr({names}));
    EXPECT_THAT(topology.atoms, ElementsAre(FieldsAre(0.5, radius, screening))) << names;
    EXPECT_THAT(topology.warnings, IsEmpty()) << names;
  }
}

TEST_F(Loading, KeepsAnAtomOfUnknownElementAndWarns) {
  const Topology topology = load_topology(write_pqr({"N ALA", "X CEN", "12 LIG"}));
  EXPECT_THAT(topology.atoms, ElementsAre(_, FieldsAre(0.5, 1.5, 0.8), FieldsAre(0.5, 1.5, 0.8)));
  EXPECT_THAT(topology.warnings, ElementsAre(is_warning(Kind::unknown_element, {1, 2},
                                                        "2 of 3 atoms (the first is atom 2)")));
}

TEST_F(Loading, RaisesRadiiFromAFileToTheFloor) {
  const Topology at_floor = load_topology(write_pqr({"N ALA"}, 0.8), Radii::file);
  EXPECT_THAT(at_floor.atoms, ElementsAre(FieldsAre(0.5, 0.8, 0.79)));
  EXPECT_THAT(at_floor.warnings, IsEmpty());

  const Topology below = load_topology(write_pqr({"H ALA", "X CEN"}, 0), Radii::file);
  EXPECT_THAT(below.atoms, ElementsAre(FieldsAre(0.5, 0.8, 0.85), FieldsAre(0.5, 0.8, 0.8)));
  EXPECT_THAT(below.warnings, ElementsAre(is_warning(Kind::raised_radius, {0, 1}, "raised to 0.8"),
                                          is_warning(Kind::unknown_element, {1}, "unknown")));
}

TEST_F(Loading, PutsAMassOnABoundInTheBinAbove) {
  const auto path = folder.write(
      "m.psf", samples::psf({{1, 12.4999}, {2, 12.5}, {3, 13.01}, {4, 222.61}, {5, 0}}));
  const Topology topology = load_topology(path);
  EXPECT_THAT(topology.atoms, ElementsAre(FieldsAre(1, 1.7, 0.72), FieldsAre(2, 1.7, 0.79),
                                          FieldsAre(3, 1.55, 0.79), FieldsAre(4, 1.5, 0.8),
                                          FieldsAre(5, 1.2, 0.85)));
  EXPECT_THAT(topology.warnings, ElementsAre(is_warning(Kind::unknown_element, {3, 4}, "m.psf")));
}

TEST_F(Loading, WarnsOfRepartitionedMassesOnlyWhereTheyChooseRadii) {
  const auto path = folder.write(
      "m.prmtop",
      samples::prmtop(
          {{-0.5, 1.008, 1.3, 0.6}, {0, 3.024}, {0, 1.5}, {0, 4.0026}, {0, 4}, {0, 6.94}}));
  EXPECT_THAT(load_topology(path).warnings,
              ElementsAre(is_warning(Kind::repartitioned_mass, {1, 2, 4}, "repartitioned")));
  const Topology from_file = load_topology(path, Radii::file);
  EXPECT_THAT(from_file.warnings, IsEmpty());
  // The format keeps nine digits.
  EXPECT_THAT(from_file.atoms.front(), FieldsAre(DoubleNear(-0.5, 1e-9), 1.3, 0.6));
}

TEST_F(Loading, RefusesRadiiThatAFileDoesNotHave) {
  const auto psf = folder.write("m.psf", samples::psf({{1, 12}}));
  const auto prmtop =
      folder.write("m.parm7", samples::edited(samples::prmtop({{1, 12}}), "RADII", "OTHER"));
  EXPECT_THAT(message_of([&] { load_topology(psf, Radii::file); }), HasSubstr("has no radii"));
  EXPECT_THAT(message_of([&] { load_topology(prmtop, Radii::file); }), HasSubstr("lacks RADII"));
}

TEST_F(Loading, FindsCoordinatesBesideTheTopology) {
  const auto psf = folder.write("m.PSF", samples::psf({{1, 12}}));
  EXPECT_THAT(message_of([&] { load(psf); }), HasSubstr("ends in .pdb or .coor"));
  const auto coor = folder.write("m.coor", samples::namd_coor({4, 5, 6}));
  EXPECT_EQ(load(psf).coordinates, coor);
  folder.write("m.pdb", samples::pdb({7, 8, 9}));
  EXPECT_THAT(load(psf).positions.at(0).elements, ElementsAre(7, 8, 9));
  EXPECT_THAT(load(psf, {.coordinates = coor}).positions.at(0).elements, ElementsAre(4, 5, 6));

  folder.write("m.rst7", samples::inpcrd({-1, -2, -3}));
  EXPECT_THAT(load(folder.write("m.prmtop", samples::prmtop({{1, 12}}))).positions.at(0).elements,
              ElementsAre(-1, -2, -3));
  EXPECT_THAT(load(write_pqr({"N ALA"})).positions.at(0).elements, ElementsAre(1, 2, 3));
}

TEST_F(Loading, RefusesFilesThatDoNotMakeAMolecule) {
  const auto psf = folder.write("m.psf", samples::psf({{1, 12}, {0, 12}}));
  const auto pdb = folder.write("m.pdb", samples::pdb({7, 8, 9}));
  EXPECT_EQ(message_of([&] { load(psf); }),
            psf.string() + " has 2 atoms, but " + pdb.string() + " has 1");
  EXPECT_THAT(message_of([&] { load(pdb, {psf}); }), HasSubstr("cannot take charges from"));
  EXPECT_THAT(message_of([&] { load(psf, {psf}); }), HasSubstr("cannot take coordinates from"));
  EXPECT_THAT(message_of([&] { load(write_pqr({})); }), HasSubstr("has no atoms"));
}

}  // namespace
}  // namespace inlace::molecule
