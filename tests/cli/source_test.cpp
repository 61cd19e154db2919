#include "cli/program_fixture.hpp"

namespace inlace {
namespace {

class ProgramWithSource : public ProgramFixture {
 protected:
  ProgramWithSource() {
    folder.write("p.csv", "x\n1\n2\n4\n");
    folder.write("a.cuh", "#define TWO 2\n__device__ float sq(float x) { return x * x; }\n");
    folder.write("b.cl",
                 "float f(float x) { if (x < TWO) return 1 / 2; return TWO * sq(x); }\n"
                 "float bad(float x) {\n  return x ^ 2;\n}\n"
                 "__kernel void all(__global float* p) { p[get_global_id(0)] = 0; }\n");
  }

  const std::string sources = " --source a.cuh --source b.cl";
};

TEST_F(ProgramWithSource, CallsItInEveryFormula) {
  EXPECT_EQ(values("map p.csv 'f(x) + a' --set 'a=sq(3)'" + sources),
            (std::vector<double>{9, 17, 41}));
  EXPECT_EQ(json("reduce p.csv --source a.cuh 'sq(x)'").at("value"), 21);
  const nlohmann::json pairs = json("pairs p.csv 'f(x_i - x_j)' --grad x" + sources);
  EXPECT_EQ(pairs.at("values"), nlohmann::json({0, 0, 26}));
  EXPECT_EQ(pairs.at("gradient").at(2).at(0), 20);
  EXPECT_EQ(output("emit 'sq(x)'" + sources), output("emit 'x*x'"));
}

TEST_F(ProgramWithSource, TakesFoldersAndMacros) {
  folder.write("c.cu", "#include <a.cuh>\nfloat g(float x) { return SCALE * sq(x); }\n");
  EXPECT_EQ(json("reduce p.csv 'g(x)' --source c.cu --include . --define SCALE=TWO").at("value"),
            42);
}

TEST_F(ProgramWithSource, NamesTheMistake) {
  expect_refusal("map p.csv 'bad(x)'" + sources, "b.cl, line 3, column 12: in C, ^ is not a power");
  expect_refusal("map p.csv 'all(x)'" + sources, "this is a kernel");
  expect_refusal("map p.csv 'sqq(x)'" + sources, "did you mean 'sq'?");
  expect_refusal("map p.csv 'f(x)' --source none.cu", "cannot read none.cu");
}

}  // namespace
}  // namespace inlace
