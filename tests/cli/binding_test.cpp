// What the command adds. python/tests/test_binding.py holds the energies to Amber's.

#include <numeric>

#include "cli/program_fixture.hpp"

namespace inlace {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::StartsWith;

class BindingCommand : public ProgramFixture {
 protected:
  BindingCommand() {
    for (const std::string name : {"complex.prmtop", "complex.dcd"}) {
      std::filesystem::copy(INLACE_EXAMPLE_DATA "/" + name, folder.path());
    }
  }

  const std::string acetate = "binding complex.prmtop --ligand ACT --trajectory complex.dcd";
};

TEST_F(BindingCommand, GivesEachTermOfEachFrame) {
  const auto result =
      json(acetate +
           " --solvent-dielectric 78.3 -o frames.csv --per-residue residues.csv --plot terms.svg");
  EXPECT_EQ(result.at("frames"), 40);
  // MMPBSA.py's, whose Coulomb constant is lower by 3.4e-5.
  EXPECT_NEAR(result.at("coulomb").at(2), -114.3351, 0.005);
  EXPECT_NEAR(result.at("vdw").at(2), -1.5096, 2e-4);
  EXPECT_NEAR(result.at("polar").at(2), 106.9073, 0.005);
  const std::vector<double> totals = result.at("total");
  const double mean = result.at("mean").at("total");
  EXPECT_NEAR(mean, std::reduce(totals.begin(), totals.end()) / 40, 1e-12);
  EXPECT_EQ(values("map frames.csv total"), totals);
  EXPECT_NEAR(json("reduce residues.csv coulomb+vdw+polar+surface").at("value"), mean, 1e-12);
  EXPECT_THAT(read("residues.csv"),
              AllOf(StartsWith("part,name,residue,total,"), HasSubstr("\nligand,ACT,4,")));
  EXPECT_THAT(read("terms.svg"), HasSubstr(fmt::format("Binding of ACT: {:.2f} ", mean)));
  EXPECT_EQ(json(acetate + " --surface none").at("mean").at("surface"), 0);

  // sander's, with igb=8 and gbsa=1.
  const auto other = json(acetate + " --frames :1 --model gbn2 --surface lcpo --rgbmax 25");
  EXPECT_NEAR(other.at("polar").at(0), 111.2595, 0.005);
  EXPECT_NEAR(other.at("surface").at(0), -0.6804619, 1e-7);
}

TEST_F(BindingCommand, SaysWhatItHasSelected) {
  EXPECT_THAT(
      output("binding complex.prmtop complex.dcd --ligand :4 --keep 7 --frames 10::3"),
      AllOf(ContainsRegex("ligand +ACT 4; 7 atoms, charge -1\n"),
            ContainsRegex("receptor +4 residues; 39 atoms, charge 1\n"),
            ContainsRegex("stripped +1 Na\\+, 1 Cl-, 1 WAT\n"), ContainsRegex("frames +10\n")));
}

TEST_F(BindingCommand, KeepsTheFramesBeforeAFault) {
  const std::vector<double> totals = json(acetate).at("total");
  std::string bytes = read("complex.dcd");
  folder.write("complex.dcd", bytes.substr(0, bytes.size() - 9));
  const auto cut = json(acetate);
  const std::vector<double> kept = cut.at("total");
  EXPECT_EQ(kept, std::vector(totals.begin(), totals.end() - 1));
  EXPECT_THAT(cut.at("warnings").dump(), HasSubstr("39 (counting from 0), is truncated"));

  bytes.back() = 1;
  folder.write("complex.dcd", bytes);
  const Outcome damaged = run(acetate + " -o frames.csv");
  EXPECT_EQ(damaged.status, 2);
  EXPECT_THAT(damaged.err, HasSubstr("frame 39 (counting from 0): the file is damaged"));
  EXPECT_EQ(values("map frames.csv total"), kept);
}

TEST_F(BindingCommand, RefusesBadInputBeforeItComputes) {
  expect_refusal("binding complex.prmtop complex.dcd", "--ligand is required");
  expect_refusal("binding complex.prmtop --ligand ACT", "has no coordinates");
  expect_refusal("binding complex.prmtop complex.dcd --ligand ARG", "bonded to the receptor");
  expect_refusal("binding complex.prmtop absent.nc --ligand ACT", "cannot read absent.nc");
  expect_refusal(acetate + " complex.dcd", "both trajectories");
  for (const std::string frames : {"7", "1:2:3:4", "a:", "-1:"}) {
    expect_refusal(acetate + " --frames=" + frames, "is not like 100:");
  }
  expect_refusal(acetate + " --frames ::0", "step");
  expect_refusal(acetate + " -o all.csv --per-residue ./all.csv", "two results would go to");
  expect_refusal(acetate + " --plot terms.png", ".svg");
  expect_refusal(acetate + " --per-residue none/residues.csv", "none/residues.csv");
  folder.write("run.nc", std::string("CDF\x02\0\0\0\0", 8));
  prelude = "export INLACE_CHEMFILES=./absent.so";
  expect_refusal("binding complex.prmtop run.nc --ligand ACT", "needs the library chemfiles");
}

}  // namespace
}  // namespace inlace
