#include <cmath>

#include "program_fixture.hpp"

namespace inlace {
namespace {

class FitCommand : public ProgramFixture {
 protected:
  void SetUp() override {
    folder.write("line.csv", "x,y,s\n0,1,2\n1,3,2\n2,2,2\n3,6,2\n");
    // y = 8 / 2^t in one well and 9 / 3^t in the other, and two wells that cannot be fitted.
    folder.write("wells.csv",
                 "well,t,y\n=A<1>,0,8\nB,0,9\nshort,0,1\nB,2,1\n=A<1>,1,4\nbad,0,1\n=A<1>,3,1\n"
                 "bad,1,nan\nB,1,3\n=A<1>,2,2\nbad,2,1\n");
  }

  static void expect_near(const nlohmann::json& actual, double expected) {
    EXPECT_NEAR(actual.get<double>(), expected, 1e-9);
  }
};

TEST_F(FitCommand, GivesParametersWithErrors) {
  const auto fit = json("fit line.csv 'a + b*x' --y y --sigma s -o out.csv");
  expect_near(fit["parameters"]["a"], 0.9);
  expect_near(fit["sd"]["b"], std::sqrt(0.42));
  expect_near(fit["rss"], 1.05);
  expect_near(fit["covariance"][0][1], -0.63);
  EXPECT_EQ(fit["converged"], true);
  EXPECT_EQ(fit["rank"], 2);
  EXPECT_THAT(read("out.csv"),
              testing::MatchesRegex("parameter,value,sd\na,0.[89].*\nb,1.[34].*\n"));
  expect_near(json("fit line.csv 'a + b*x' --y y --sigma s --absolute-sigma")["sd"]["b"],
              std::sqrt(0.8));
  EXPECT_THAT(output("fit line.csv 'a + b*x' --y y"),
              testing::ContainsRegex("\nb +1.4 +0.64807\n.*errors +scaled"));
}

TEST_F(FitCommand, TakesFormulasConstantsAndBases) {
  expect_near(json("fit line.csv 'a + k*b*x' --y 'y*k' --set k=2")["parameters"]["b"], 1.4);
  expect_near(json("fit line.csv level --y y")["parameters"]["level"], 3);
  expect_near(json("fit line.csv --basis legendre --terms 2 --x x/2 --y y")["parameters"]["b1"],
              2.8);
  expect_near(json("fit line.csv 'a + b*x' --y y --fix a=0")["parameters"]["b"], 25.0 / 14);
  const auto bounded = json("fit line.csv 'a + b*x' --y y --bounds b=-inf:1,a=0:");
  expect_near(bounded["parameters"]["a"], 1.5);
  EXPECT_EQ(bounded["states"]["b"], "at upper bound");
  EXPECT_TRUE(bounded["sd"]["b"].is_null());
}

TEST_F(FitCommand, TakesABasisAndHelpersFromASource) {
  folder.write("helpers.cu", R"(
    __device__ void poly(float x, float *out, int n) {
      out[0] = 1.0f;
      for (int i = 1; i < n; i++) out[i] = out[i - 1] * 2 * x;
    }
    __device__ float ramp(float x, float slope) { return slope * x; })");
  const auto fit = json("fit line.csv --basis poly --terms 2 --x x --y y --source helpers.cu");
  expect_near(fit["parameters"]["b1"], 0.7);
  expect_near(json("fit line.csv 'a + ramp(x, b)' --y y --source helpers.cu")["parameters"]["b"],
              1.4);
}

TEST_F(FitCommand, SaysWhatIsNotToBeTrusted) {
  const Outcome cut =
      run("fit line.csv 'a*exp(b*x)' --y y --start a=9,b=-1 --max-iterations 1 --json");
  EXPECT_EQ(cut.status, 1);
  EXPECT_EQ(nlohmann::json::parse(cut.out)["converged"], false);
  EXPECT_THAT(cut.err, testing::HasSubstr("iteration limit"));
  EXPECT_THAT(run("fit line.csv 'a + b*x + c*s' --y y").err, testing::HasSubstr("determine a, c;"));
}

TEST_F(FitCommand, ABadGroupFailsAlone) {
  // The first runs as a batch, and the second one by one.
  for (const char* model : {"'a/b^t' --y y --start a=5,b=2.5", "'a - b*t' --y 'log2(y)'"}) {
    const Outcome outcome = run(fmt::format("fit wells.csv {} --by well --json -o out.csv", model));
    EXPECT_EQ(outcome.status, 1);
    const auto fits = nlohmann::json::parse(outcome.out)["fits"];
    ASSERT_EQ(fits.size(), 4);
    const bool is_linear = !std::string_view(model).ends_with("2.5");
    EXPECT_EQ(fits[0]["group"], "=A<1>");
    expect_near(fits[0]["parameters"]["b"], is_linear ? 1 : 2);
    expect_near(fits[1]["parameters"]["b"], is_linear ? std::log2(3) : 3);
    EXPECT_EQ(fits[1]["converged"], true);
    EXPECT_EQ(fits[3]["dof"], 0);
    EXPECT_THAT(outcome.err, testing::HasSubstr("well short: there are fewer points"));
    EXPECT_THAT(outcome.err, testing::HasSubstr("rows of well bad: y is NaN in row 1 "));
    EXPECT_THAT(read("out.csv"),
                testing::StartsWith("well,a,a_sd,b,b_sd,rss,dof,converged\n'=A<1>,"));
  }
  folder.write("runs.csv", "run,y\n7,1\n-2,5\n7.0,3\n");
  const auto fits = json("fit runs.csv mean --y y --by run")["fits"];
  EXPECT_EQ(fits[1]["group"], -2);
  expect_near(fits[0]["parameters"]["mean"], 2);
}

TEST_F(FitCommand, GroupsShareParameters) {
  // By hand: the slope is Sxy / Sxx = (3 + 0.5) / (2 + 0.5), pooled over the groups.
  folder.write("lines.csv", "run,x,y\nA,0,1\nA,1,3\nA,2,4\nB,0,7\nB,1,8\nC,5,2\nD,1,nan\n");
  const std::string command = "fit lines.csv 'a + b*x' --y y --by run --shared b";
  const Outcome outcome = run(command + " --json");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, testing::HasSubstr("run D: "));
  const auto result = nlohmann::json::parse(outcome.out);
  const double variance = (14.0 / 3 + 0.5 - 3.5 * 1.4) / 2;
  EXPECT_EQ(result["shared"]["dof"], 2);
  expect_near(result["shared"]["parameters"]["b"], 1.4);
  expect_near(result["shared"]["sd"]["b"], std::sqrt(variance / 2.5));
  expect_near(result["fits"][2]["parameters"]["a"], -5);
  expect_near(result["fits"][2]["sd"]["a"], std::sqrt(variance * (1 + 25 / 2.5)));
  EXPECT_THAT(run(command + " -o out.csv").out, testing::HasSubstr("\nb                   1.4 "));
  expect_refusal("fit lines.csv 'a + b*x' --y y --shared b", "needs the groups of --by");
  expect_refusal("fit lines.csv 'a + b*x' --y y --by run --shared c", "'c' is not a parameter");
}

TEST_F(FitCommand, GroupsBeyondTheRangeOfABatchAreFittedSingly) {
  folder.write("far.csv", "run,u,t,y\n1,1e200,1,8\n1,1e200,2,2\n2,1e-200,1,8\n2,1e-200,2,2\n");
  const auto fits = json("fit far.csv 'u*a/b^t' --y 'u*y' --start a=30,b=3 --by run")["fits"];
  expect_near(fits[0]["parameters"]["b"], 4);
  expect_near(fits[1]["parameters"]["b"], 4);
}

TEST_F(FitCommand, TakesHeadingsAsTheFileHasThem) {
  folder.write("lab.csv", "Well no.,Time (s),y,y-1\nA,0,0,1\nA,1,0,3\n");
  const auto fits =
      json("fit lab.csv --basis poly --terms 2 --x 'Time (s)' --y y-1 --by 'Well no.'")["fits"];
  EXPECT_EQ(fits[0]["group"], "A");
  expect_near(fits[0]["parameters"]["b1"], 2);
}

TEST_F(FitCommand, PlotsEachPointAndKeepsTextAsText) {
  output("fit line.csv 'a + b*x*(x < 9 && x > -1)' --y y --sigma s --plot fit.svg");
  const std::string plot = read("fit.svg");
  EXPECT_THAT(plot, testing::HasSubstr("(x &#60; 9 &#38;&#38; x &#62; -1)"));
  std::size_t markers = 0;
  for (auto at = plot.find("h.01"); at != std::string::npos; at = plot.find("h.01", at + 1))
    ++markers;
  EXPECT_EQ(markers, 8) << "four of data and four of residuals";
  run("fit wells.csv 'a + b*t' --y y --by well --plot wells.svg");
  EXPECT_THAT(read("wells.svg"), testing::HasSubstr(">=A&#60;1&#62;</text>"));
}

TEST_F(FitCommand, RefusesBadInput) {
  expect_refusal("fit line.csv 'a + b*xx' --y y --start a=1,b=1", "--start xx=1");
  expect_refusal("fit line.csv 'a*x' --y y --start c=1", "'c' is not a parameter");
  expect_refusal("fit line.csv 'a*x' --y y --bounds a=1", "expected NAME=LO:HI");
  expect_refusal("fit line.csv 'a*x' --y y --fix a", "the value is missing");
  expect_refusal("fit line.csv 'x^p' --y y --start p=3 --bounds p=0:2",
                 "start of p, 3, is outside");
  expect_refusal("fit wells.csv 'a/b^t' --y y --start a=5,b=3 --bounds b=0:2 --by well",
                 "start of b, 3, is outside");
  expect_refusal("fit line.csv 'a*x' --y y --loss-scale 2", "needs a robust loss");
  expect_refusal("fit line.csv 'a*x' --y y --sigma x", "sigma is 0 in row 0 ");
  expect_refusal("fit wells.csv 'a*y' --y t", "y is NaN in row 7 ");
  expect_refusal("fit line.csv 'x*s' --y y", "no parameter to fit");
  expect_refusal("fit line.csv --basis poly --x x --y y", "--terms");
  expect_refusal("fit line.csv --basis spline --terms 2 --x x --y y", "chebyshev, legendre, poly");
  expect_refusal("fit line.csv 'a*x' --y y --by well", "no column 'well'");
  expect_refusal("fit line.csv 'a*x' --y y --plot fit.png", "must end in .svg");
}

}  // namespace
}  // namespace inlace
