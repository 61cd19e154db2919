#include "program_fixture.hpp"

namespace inlace {
namespace {

class TableOption : public ProgramFixture {
 protected:
  void SetUp() override {
    folder.write("up.csv", "p,z\n0,0\n1,1\n3,0\n");
    folder.write("down.csv", "p,z\n3,0\n1,1\n0,0\n");
    folder.write("x.csv", "x\n0.5\n2\n7\n");
  }
};

// Solved by hand: the second derivative is 0, -3/2 and 0 at the three points.
TEST_F(TableOption, IsANaturalSplineInEveryCommand) {
  using testing::DoubleEq;
  EXPECT_THAT(values("map x.csv 'Z(x) + 2*W(x)' --table Z=up.csv --table W=down.csv"),
              testing::Pointwise(DoubleEq(), {3 * 0.59375, 3 * 0.875, 0.0}));
  EXPECT_DOUBLE_EQ(json("reduce x.csv a --set 'a=Z(2)' --table Z=up.csv").at("value"), 3 * 0.875);
  EXPECT_THAT(values("pairs x.csv 'Z(x_j)' --table Z=up.csv"),
              testing::Pointwise(DoubleEq(), {0.875, 0.59375, 0.875 + 0.59375}));

  folder.write("data.csv", "x,y\n0.25,1.1875\n0.5,2\n1,1.75\n");
  const auto fit = json("fit data.csv 'a*Z(b*x)' --y y --start a=1,b=1.8 --table Z=up.csv");
  EXPECT_NEAR(fit.at("parameters").at("a"), 2, 1e-9);
  EXPECT_NEAR(fit.at("parameters").at("b"), 2, 1e-9);
}

TEST_F(TableOption, NamesWhatIsWrong) {
  folder.write("repeat.csv", "p,z\n0,0\n1,1\n1,2\n");
  folder.write("nan.csv", "p,z\n0,0\n1,nan\n");
  expect_refusal("map x.csv 'Z(x)' --table up.csv", "expected NAME=FILE");
  expect_refusal("map x.csv 'Z(x)' --table Z=x.csv", "--table Z=x.csv: a table needs two columns");
  expect_refusal("map x.csv 'Z(x)' --table Z=repeat.csv", "in data row 3 it is 1 after 1");
  expect_refusal("map x.csv 'Z(x)' --table Z=nan.csv", "data row 2 is not finite");
  folder.write("large.csv", "p,z\n0,0\n1,-1e39\n");
  expect_refusal("map x.csv 'Z(x)' --table Z=large.csv --precision f32", "row 2 is too large");
  EXPECT_EQ(values("map x.csv 'Z(x)' --table Z=large.csv").back(), -1e39);
  expect_refusal("map x.csv 'Z(x)' --table Z=absent.csv", "absent.csv");
  expect_refusal("emit 'Z(x)' --name f --args x --target cuda --table Z=up.csv", "reads a table");
}

}  // namespace
}  // namespace inlace
