#include "gbis_fixture.hpp"

namespace inlace::gbis {
namespace {

TEST(Conventions, OfNamdAreItsDefaults) {
  const Conventions used = conventions({});
  EXPECT_EQ(used.cutoff, 16);
  EXPECT_EQ(used.alpha_cutoff, 15);
  EXPECT_DOUBLE_EQ(used.descreening_reach, 13.272);
  EXPECT_TRUE(used.switching);
  EXPECT_NEAR(used.kappa, 0.146561, 1e-6);
  EXPECT_EQ(used.radius_cap, 30);
}

TEST(Conventions, OfTheOtherModelsHaveNoCutoffsOrSalt) {
  for (const Model model : {Model::obc2, Model::obc1, Model::hct}) {
    const Conventions used = conventions({.model = model, .cutoff = off});
    EXPECT_EQ(used.cutoff, off);
    EXPECT_EQ(used.descreening_reach, off);
    EXPECT_FALSE(used.switching);
    EXPECT_EQ(used.kappa, 0);
    EXPECT_EQ(used.temperature, 298.15);
  }
}

TEST(Conventions, NameTheSettingThatMakesNoSense) {
  const std::pair<Settings, std::string> faults[] = {
      {{.cutoff = 0}, "the cutoff must be above 0"},
      {{.cutoff = std::nan("")}, "the cutoff must be above 0"},
      {{.alpha_cutoff = 1.728}, "the alpha cutoff must be above 1.728"},
      {{.model = Model::obc2, .cutoff = 16}, "only the namd model has cutoffs"},
      {{.model = Model::hct, .alpha_cutoff = 15}, "only the namd model has cutoffs"},
      {{.ion_concentration = -0.1}, "ion concentration"},
      {{.temperature = 0}, "temperature"},
      {{.solvent_dielectric = 0}, "solvent dielectric"},
      {{.solute_dielectric = std::nan("")}, "solute dielectric"},
      {{.skin = -1}, "skin"},
  };
  for (const auto& fault : faults) {
    expect_refusal([&] { conventions(fault.first); }, fault.second);
  }
}

}  // namespace
}  // namespace inlace::gbis
