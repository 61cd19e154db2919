#include <fcntl.h>
#include <unistd.h>

#include <cmath>
#include <numbers>

#include "cli/program_fixture.hpp"
#include "io/molecule_files.hpp"

namespace inlace {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

constexpr double coulomb = 332.0636;
/// A few roundings of an energy near 100.
constexpr double rounding = 1e-12;

class GbisCommand : public ProgramFixture {
 protected:
  GbisCommand() {
    folder.write("ion.pqr", "ATOM 1 NA NA 1 1.0 2.0 3.0 1.0 2.0\n");
    folder.write("two.pqr",
                 "ATOM 1 N LIG 1 0.0 0.0 0.0 0.5 1.5\nATOM 2 O LIG 1 1.0 2.0 2.0 -1.0 1.5\n");
    folder.write("two.psf", samples::psf(atoms));
  }

  double energy(const std::string& arguments) const {
    return json("gbis " + arguments).at("energy");
  }

  const std::vector<samples::Atom> atoms{{0.5, 14.007}, {-1, 15.999}};
  const std::vector<samples::Coordinates> frames{
      {0, 0, 0, 1, 2, 2}, {0, 0, 0, 40, 0, 0}, {50, 0, 0, 51.5, 0, 0}};
};

TEST_F(GbisCommand, GivesBornsEnergyOfAnIon) {
  const std::string options =
      " --model hct --radii file --solvent-dielectric 40 --solute-dielectric 2";
  const double born = -coulomb / 2 * (1.0 / 2 - 1.0 / 40) / 1.91;
  const auto result = json("gbis ion.pqr" + options);
  EXPECT_NEAR(result.at("energy"), born, rounding);
  EXPECT_NEAR(result.at("born_radii").at(0), 1.91, rounding);
  EXPECT_EQ(result.at("forces"), nlohmann::json::parse("[[0,0,0]]"));
  EXPECT_EQ(result.at("warnings").size(), 0);
  EXPECT_NEAR(energy("ion.pqr --precision f32" + options), born, 1e-5 * -born);

  const double ace = 4 * std::numbers::pi * 0.0054 * 3.4 * 3.4 * std::pow(2 / 1.91, 6);
  const auto with_surface = json("gbis ion.pqr --surface-term" + options);
  EXPECT_NEAR(with_surface.at("polar_energy"), born, rounding);
  EXPECT_NEAR(with_surface.at("surface_energy"), ace, rounding);
  EXPECT_NEAR(with_surface.at("energy"), born + ace, rounding);
  EXPECT_NEAR(
      json("gbis ion.pqr --surface ace --surface-tension 0.0108" + options).at("surface_energy"),
      2 * ace, rounding);
}

TEST_F(GbisCommand, AlwaysPrintsItsConventions) {
  const auto conventions = AllOf(
      ContainsRegex("model +namd\nradii +element\ncutoff +16 "), ContainsRegex("alpha_cutoff +15 "),
      ContainsRegex("kappa +0.14656"), ContainsRegex("temperature +300 K"),
      ContainsRegex("solvent_dielectric +78.5"), ContainsRegex("coulomb_constant +332.0636"),
      ContainsRegex("device +cpu .*precision +f64"));
  EXPECT_THAT(output("gbis ion.pqr --quiet"),
              AllOf(conventions, ContainsRegex("\nenergy +-75.[0-9]+ kcal/mol\n$")));
  EXPECT_THAT(run("gbis ion.pqr --quiet --json").err, conventions);

  const auto used = json(
                        "gbis ion.pqr --cutoff inf --alpha-cutoff 12 --ion-concentration 0.1 "
                        "--temperature 310 --precision f32")
                        .at("conventions");
  EXPECT_EQ(used.at("cutoff"), nullptr);
  EXPECT_EQ(used.at("switching"), false);
  EXPECT_EQ(used.at("alpha_cutoff"), 12);
  EXPECT_EQ(used.at("precision"), "f32");
  EXPECT_DOUBLE_EQ(used.at("kappa"), 50.29216 * std::sqrt(0.1 / (78.5 * 310)));
}

TEST_F(GbisCommand, TurnsSwitchingOff) {
  EXPECT_NEAR(energy("two.pqr --no-switching"), energy("two.pqr --cutoff inf"), rounding);
  EXPECT_LT(energy("two.pqr"), energy("two.pqr --no-switching") - 1);
}

TEST_F(GbisCommand, GivesOneEnergyFromEveryFormat) {
  folder.write("two.pdb", samples::pdb(frames[0]));
  folder.write("end.coor", samples::namd_coor(frames[0]));
  folder.write("two.prmtop", samples::prmtop(atoms));
  folder.write("two.inpcrd", samples::inpcrd(frames[0]));
  const double expected = energy("two.pqr");
  for (const char* files : {"two.psf", "two.psf end.coor", "two.prmtop"}) {
    EXPECT_NEAR(energy(files), expected, rounding) << files;
  }
}

TEST_F(GbisCommand, GivesAmbersModelsTheRadiiOfAPrmtop) {
  folder.write("two.inpcrd", samples::inpcrd(frames[0]));
  folder.write("two.prmtop", samples::prmtop(atoms));
  for (const std::string model : {"namd", "obc2", "obc1", "hct"}) {
    const std::string radii = model == "namd" ? "element" : "file";
    const auto result = json("gbis two.prmtop --model " + model);
    EXPECT_EQ(result.at("conventions").at("radii"), radii);
    EXPECT_EQ(result.at("energy"),
              energy(fmt::format("two.prmtop --model {} --radii {}", model, radii)));
  }

  folder.write("two.prmtop", samples::prmtop({{0.5, 14.007, 0, 0}, {-1, 15.999, 0, 0}}));
  const auto without_radii = json("gbis two.prmtop --model obc2");
  EXPECT_EQ(without_radii.at("conventions").at("radii"), "element");
  EXPECT_NEAR(without_radii.at("energy"), energy("two.pqr --model obc2"), rounding);

  folder.write("two.prmtop", samples::prmtop({atoms[0], {-1, 15.999, 0, 0}}));
  expect_refusal("gbis two.prmtop --model obc2 --json",
                 "atom 2 (counting from 1) has no radius in its prmtop");
  EXPECT_NEAR(energy("two.prmtop"), energy("two.pqr"), rounding);
}

TEST_F(GbisCommand, UnwrapsEachFrameOrNamesTheBrokenOne) {
  folder.write("two.psf", samples::psf(atoms, {{0, 1}}));
  const std::vector<samples::Coordinates> wrapped{frames[0], {0, 0, 0, -29, 2, 32}};
  folder.write("run.dcd",
               samples::Dcd{.has_unit_cell = true, .cell = {30, 0, 30, 0, 0, 30}}(wrapped));
  const auto clean = testing::DoubleNear(energy("two.pqr"), rounding);
  const std::vector<double> energies = json("gbis two.psf --trajectory run.dcd").at("energies");
  EXPECT_THAT(energies, ElementsAre(clean, clean));
  folder.write("run.dcd", samples::Dcd{}(wrapped));
  const Outcome broken = run("gbis two.psf --trajectory run.dcd --json");
  EXPECT_EQ(broken.status, 2);
  EXPECT_THAT(broken.err, HasSubstr("frame 1 (counting from 0): atoms 1 and 2 are bonded"));
  const std::vector<double> kept = nlohmann::json::parse(broken.out).at("energies");
  EXPECT_THAT(kept, ElementsAre(clean));
}

TEST_F(GbisCommand, WritesRadiiAndForces) {
  const auto result = json("gbis two.pqr -o out.csv");
  EXPECT_THAT(read("out.csv"), StartsWith("radius,fx,fy,fz\n"));
  EXPECT_EQ(json("map out.csv radius").at("values"), result.at("born_radii"));
  EXPECT_THAT(values("map out.csv fx"), ElementsAre(result["forces"][0][0].get<double>(),
                                                    result["forces"][1][0].get<double>()));
  EXPECT_NEAR(result["forces"][0][1], -2 * result["forces"][1][0].get<double>(), rounding);
}

TEST_F(GbisCommand, WarnsOnStandardErrorAndInJson) {
  folder.write("odd.pqr", "ATOM 1 X CEN 1 0.0 0.0 0.0 1.0 0.0\n");
  const Outcome outcome = run("gbis odd.pqr --radii file --solute-dielectric 200 --json");
  EXPECT_THAT(outcome.err,
              AllOf(HasSubstr("warning: odd.pqr, 1 of 1 atoms"), HasSubstr("raised to 0.8"),
                    HasSubstr("unknown element"), HasSubstr("energy is positive")));
  EXPECT_EQ(nlohmann::json::parse(outcome.out).at("warnings").size(), 3);

  folder.write("buried.pqr",
               "ATOM 1 S1 LIG 1 0.0 0.0 0.0 1.0 2.5\nATOM 2 S2 LIG 1 0.5 0.0 0.0 0.0 10.0\n");
  EXPECT_THAT(run("gbis buried.pqr --radii file").err,
              HasSubstr("1 of the Born radii reached the cap of 30"));
}

TEST_F(GbisCommand, GivesEachFrameTheEnergyThatItHasAlone) {
  folder.write("run.dcd", samples::Dcd{.has_unit_cell = true}(frames));
  const std::vector<double> energies =
      json("gbis two.psf --trajectory run.dcd --surface-term -o out.csv").at("energies");
  ASSERT_EQ(energies.size(), frames.size());
  for (std::size_t k = 0; k < frames.size(); ++k) {
    folder.write("two.pdb", samples::pdb(frames[k]));
    EXPECT_NEAR(energies[k], energy("two.psf --surface-term"), rounding) << k;
  }
  const std::string table =
      fmt::format("frame,energy\n0,{}\n1,{}\n2,{}\n", energies[0], energies[1], energies[2]);
  EXPECT_EQ(read("out.csv"), table);
  const Outcome outcome = run("gbis two.psf --trajectory run.dcd --surface-term");
  EXPECT_EQ(outcome.out, table);
  EXPECT_THAT(outcome.err,
              AllOf(HasSubstr("kappa"), Not(HasSubstr("\r")), Not(HasSubstr("warning"))));
}

TEST_F(GbisCommand, ShowsProgressOnATerminal) {
  folder.write("run.dcd", samples::Dcd{}(std::vector(768, frames[0])));
  const int terminal = posix_openpt(O_RDWR | O_NOCTTY | O_NONBLOCK);
  if (terminal < 0 || unlockpt(terminal) != 0) GTEST_SKIP() << "no pseudo-terminal";
  EXPECT_EQ(run(fmt::format("gbis two.psf --trajectory run.dcd 2>{}", ptsname(terminal))).status,
            0);
  std::string shown(4096, '\0');
  EXPECT_GT(::read(terminal, shown.data(), shown.size()), 0);
  close(terminal);
  EXPECT_THAT(shown, HasSubstr("[##########                    ] 256 of 768 frames"));
}

TEST_F(GbisCommand, SaysWhenATrajectoryIsCutShort) {
  const std::string bytes = samples::Dcd{.announced_frames = 4}(frames);
  folder.write("short.dcd", bytes);
  EXPECT_THAT(run("gbis two.psf --trajectory short.dcd").err,
              HasSubstr("has 3 frames, but its header announces 4"));
  folder.write("cut.dcd", bytes.substr(0, bytes.size() - 1));
  const auto result = json("gbis two.psf --trajectory cut.dcd");
  EXPECT_EQ(result.at("energies").size(), 2);
  EXPECT_THAT(result.at("warnings").dump(),
              HasSubstr("the last frame, 2 (counting from 0), is truncated"));
  folder.write("none.dcd", bytes.substr(0, bytes.size() - 100));
  expect_refusal("gbis two.psf --trajectory none.dcd", "no frames but a truncated one");
}

TEST_F(GbisCommand, RefusesBadInput) {
  folder.write("run.dcd", samples::Dcd{}(frames));
  expect_refusal("gbis", "FILE is required");
  expect_refusal("gbis ion.pqr --model gbn", "gbn");
  expect_refusal("gbis ion.pqr --model obc2 --cutoff 12", "only the namd model has cutoffs");
  expect_refusal("gbis ion.pqr --temperature warm", "--temperature: 'warm' is not a number");
  expect_refusal("gbis ion.pqr --ion-concentration -1", "not negative");
  expect_refusal("gbis ion.pqr -o out.txt", "out.txt");
  expect_refusal("gbis two.psf", "has no coordinates");
  expect_refusal("gbis two.psf ion.pqr", "two.psf has 2 atoms, but ion.pqr has 1");
  expect_refusal("gbis two.psf run.dcd", "write --trajectory run.dcd");
  expect_refusal("gbis ion.pqr --trajectory run.dcd",
                 "the topology has 1 atoms, but run.dcd has 2");
}

}  // namespace
}  // namespace inlace
