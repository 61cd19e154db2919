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

/// A prmtop keeps nine digits of a charge.
auto is_atom(double charge, double radius, double screening) {
  return FieldsAre(DoubleNear(charge, 1e-9), radius, screening, _, _);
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

TEST_F(Loading, KeepsAnAtomOfUnknownElementAndWarns) {
  const Topology topology = load_topology(write_pqr({"N ALA", "X CEN", "12 LIG"}));
  EXPECT_THAT(topology.atoms, ElementsAre(_, is_atom(0.5, 1.5, 0.8), is_atom(0.5, 1.5, 0.8)));
  EXPECT_THAT(topology.warnings, ElementsAre(is_warning(Kind::unknown_element, {1, 2},
                                                        "2 of 3 atoms (the first is atom 2)")));
}

TEST_F(Loading, RaisesRadiiFromAFileToTheFloor) {
  const Topology at_floor = load_topology(write_pqr({"N ALA"}, 0.8), Radii::file);
  EXPECT_THAT(at_floor.atoms, ElementsAre(is_atom(0.5, 0.8, 0.79)));
  EXPECT_THAT(at_floor.warnings, IsEmpty());

  const Topology below = load_topology(write_pqr({"H ALA", "X CEN"}, 0), Radii::file);
  EXPECT_THAT(below.atoms, ElementsAre(is_atom(0.5, 0.8, 0.85), is_atom(0.5, 0.8, 0.8)));
  EXPECT_THAT(below.warnings, ElementsAre(is_warning(Kind::raised_radius, {0, 1}, "raised to 0.8"),
                                          is_warning(Kind::unknown_element, {1}, "unknown")));
}

TEST_F(Loading, KeepsAPrmtopsRadiiForAmbersModels) {
  const auto path = folder.write("m.prmtop", samples::prmtop({{-0.5, 1.008, 1.3, 0.6}}));
  const auto energy = [&](const std::vector<gbis::Atom>& atoms, gbis::Model model) {
    gbis::Plan<double> plan(atoms, {.model = model, .ion_concentration = 0}, {.device = "cpu"});
    plan.evaluate(std::vector<math::Vec<double, 3>>(1));
    return plan.energy().polar;
  };
  const auto is_borns_for = [](double radius) {
    return DoubleNear(-332.0636 / 8 * (1 - 1 / 78.5) / (radius - 0.09), 1e-7);
  };
  std::vector<gbis::Atom> atoms = load_topology(path).atoms;
  EXPECT_THAT(energy(atoms, gbis::Model::obc2), is_borns_for(1.3));
  EXPECT_THAT(energy(atoms, gbis::Model::namd), is_borns_for(1.2));
  EXPECT_THAT(energy(load_topology(path, Radii::element).atoms, gbis::Model::obc2),
              is_borns_for(1.2));
  EXPECT_THAT(load_topology(path, Radii::file).atoms, ElementsAre(is_atom(-0.5, 1.3, 0.6)));
  atoms[0].radius = 2;
  EXPECT_THAT(energy(atoms, gbis::Model::obc2), is_borns_for(2));

  atoms = load_topology(folder.write("site.prmtop", samples::prmtop({{-0.5, 0, 1.1}}))).atoms;
  EXPECT_THAT(energy(atoms, gbis::Model::obc2), is_borns_for(1.1));
  EXPECT_THAT(message_of([&] { energy(atoms, gbis::Model::namd); }), HasSubstr("has no element"));
}

TEST_F(Loading, RefusesATopologyWithoutCharges) {
  for (const auto& path : {folder.write("m.psf", samples::psf({{0, 12}})),
                           folder.write("m.prmtop", samples::prmtop({{0, 12}}))}) {
    EXPECT_THAT(message_of([&] { load_topology(path); }), HasSubstr("every charge in"));
  }
}

TEST_F(Loading, RefusesAnAtomThatOccursTwice) {
  for (const char* second : {"CA AALA", "CA BALA"}) {
    EXPECT_THAT(message_of([&] {
                  load_topology(write_pqr({"CA AALA", "N ALA", second}));
                }),
                HasSubstr("atoms 1 and 3 are both CA"));
  }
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
