// Bad days: damaged caches and files, full disks, kills, forks, weak devices and runaway input.

#include <fcntl.h>
#include <unistd.h>

#include <csignal>

#include "cli/program_fixture.hpp"
#include "inlace/array.hpp"
#include "inlace/formula.hpp"
#include "inlace/map.hpp"
#include "support/every_device.hpp"

namespace inlace {
namespace {

using testing::HasSubstr;
using testing::Not;
using testing::ThrowsMessage;

class Faults : public ProgramFixture {
 protected:
  Faults() {
    folder.write("t.csv", "x,y\n1,6\n2,4\n3,5\n");
    prelude = "export INLACE_CACHE_DIR=cache; ulimit -c 0;";
  }

  std::vector<std::filesystem::path> files_in(const std::string& name) const {
    return {std::filesystem::directory_iterator(folder.path() / name), {}};
  }

  /// Lets no file grow past a few hundred bytes: a message fits, and no kernel or result does.
  void limit_files() {
    std::string rows = "x\n";
    for (int k = 0; k < 5000; ++k) rows += "0.125\n";
    folder.write("long.csv", rows);
    std::filesystem::create_directory(folder.path() / "out");
    folder.write("out/o.csv", "older");
    prelude += "ulimit -f 1;";
  }

  void use_modest_gpu() {
    prelude += fmt::format("export CUDA_VISIBLE_DEVICES= LD_LIBRARY_PATH='{}':$LD_LIBRARY_PATH;",
                           beside("modest-gpu"));
  }

  const std::string doubled = "value\n2\n4\n6\n";
};

TEST_F(Faults, ADamagedCacheEntryIsCompiledAgain) {
  output("map t.csv 2*x");
  const std::filesystem::path entry = files_in("cache").at(0);
  const std::string whole = read(entry);
  std::filesystem::remove(entry);
  output("map t.csv 3*x");
  const std::string foreign = read(files_in("cache").at(0));
  for (const std::string& damaged : {whole.substr(0, whole.size() / 2), foreign}) {
    folder.write(entry.string(), damaged);
    EXPECT_EQ(output("map t.csv 2*x"), doubled);
    EXPECT_EQ(read(entry), whole);
  }
}

TEST_F(Faults, EightProcessesShareACache) {
  prelude += fmt::format(
      "for k in 1 2 3 4 5 6 7 8; do '{}' map t.csv 2*x --device cpu >$k 2>>log & done; wait;",
      beside("inlace"));
  EXPECT_EQ(output("map t.csv 2*x"), doubled);
  for (int k = 1; k <= 8; ++k) EXPECT_EQ(read(std::to_string(k)), doubled);
  EXPECT_THAT(read("log"), Not(HasSubstr("warning")));
  EXPECT_EQ(files_in("cache").size(), 1);
}

TEST_F(Faults, AFullDiskCostsTheCacheAWarningAndSparesAnOlderResult) {
  limit_files();
  prelude += "trap '' XFSZ;";
  const Outcome small = run("map t.csv 2*x");
  EXPECT_EQ(small.out, doubled);
  EXPECT_THAT(small.err, HasSubstr("cannot write to the kernel cache"));
  EXPECT_THAT(files_in("cache"), testing::IsEmpty());

  const Outcome large = run("map long.csv 2*x -o out/o.csv");
  EXPECT_EQ(large.status, 3);
  EXPECT_THAT(large.err, HasSubstr("cannot write out/o.csv"));
  EXPECT_EQ(read("out/o.csv"), "older");
  EXPECT_EQ(files_in("out").size(), 1);
}

TEST_F(Faults, AKillDuringOutputLeavesNoTrace) {
  const std::string unlimited = prelude;
  limit_files();
  const std::string limited = std::exchange(prelude, unlimited);
  output("map long.csv 2*x");  // so that the next run writes nothing to the cache
  prelude = limited + "exec 2>/dev/null;";
  // The write that passes the limit kills the process.
  EXPECT_THAT(run("map long.csv 2*x -o out/o.csv").status, testing::AnyOf(-1, 128 + SIGXFSZ));
  EXPECT_EQ(read("out/o.csv"), "older");

  const int unnamed = open(folder.path().c_str(), O_TMPFILE | O_WRONLY, 0600);
  if (unnamed < 0) GTEST_SKIP() << "this file system has no unnamed files";
  close(unnamed);
  EXPECT_EQ(files_in("out").size(), 1);
}

TEST_F(Faults, AGpuWithoutDoubleIsPassedOverOrSaysSo) {
  use_modest_gpu();
  EXPECT_THAT(output("devices"), HasSubstr("modest (f32 only)"));
  const Outcome unnamed = run("map t.csv 2*x", "");
  EXPECT_EQ(unnamed.out, doubled);
  EXPECT_THAT(unnamed.err, HasSubstr(" on cpu "));

  folder.write("ion.pqr", "ATOM 1 NA NA 1 0.0 0.0 0.0 1.0 2.0\n");
  for (const std::string job : {"map t.csv x", "pairs t.csv r --cutoff 2", "fit t.csv a*x --y y",
                                "fit t.csv a*x --y y --by x", "integrate x --over x=0:1",
                                "integrate x --over x=0:1 --rule x=legendre:4", "gbis ion.pqr"}) {
    const Outcome outcome = run(job, "opencl");
    EXPECT_EQ(outcome.status, 2) << job;
    EXPECT_THAT(outcome.err, HasSubstr("has no double precision; use f32")) << job;
  }
}

TEST_F(Faults, ABatchInF32AsksForNoDouble) {
  use_modest_gpu();
  const Outcome outcome =
      run("fit t.csv 'exp(a*x)' --y y --by x --start a=1 --bounds a=0:2 --precision f32", "opencl");
  EXPECT_THAT(outcome.err, HasSubstr("on opencl:0 (modest), f32"));
}

TEST_F(Faults, AFullDeviceIsAFailureThatSaysSo) {
  use_modest_gpu();
  prelude += "export MODEST_GPU_IS_FULL=1;";
  const Outcome outcome = run("map t.csv 2*x --precision f32 -o o.csv", "opencl");
  EXPECT_EQ(outcome.status, 3);
  EXPECT_THAT(outcome.err, HasSubstr("(modest) is out of memory"));
  EXPECT_FALSE(exists(folder.path() / "o.csv"));
}

TEST_F(Faults, ACutoffRunsWhereGroupsAreSmallerThanATile) {
  use_modest_gpu();
  const Outcome outcome = run("pairs t.csv r --cutoff 2 --precision f32 --device opencl");
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.err, HasSubstr("pairs on opencl:0 (modest)"));
}

TEST_F(Faults, ANumberBeyondTheRangeOfFloatIsNotLostSilently) {
  for (const std::string formula : {"x*2e39/1e39", "x*2e-25*1e-25*1e25*1e25"}) {
    const Outcome outcome = run("map t.csv " + formula + " --precision f32");
    EXPECT_EQ(outcome.out, doubled);
    EXPECT_THAT(outcome.err, Not(HasSubstr("warning")));
  }
  folder.write("tiny.csv", "m\n1e-50\n");
  EXPECT_EQ(run("map tiny.csv 'log10(m)' --precision f32").out, "value\n-50\n");
  const std::string emit = " --name f --args x --target cuda --precision f32";
  expect_refusal("emit x*1e39" + emit, "1e+39 in the function is beyond the range of f32");
  EXPECT_EQ(run("emit 'x < 1e300 ? x + 1e-300 : 1e300'" + emit).status, 0);
  expect_refusal("map t.csv a*x --set a=1e-50 --precision f32", "too small for f32");
}

TEST_F(Faults, ALabelStaysTextAndANegativeNumberStaysANumber) {
  folder.write("g.csv", "=g,x,y\n=1+1,1,2\n-2.5,1,2\n-2+3,1,2\n\"@a,\"\"b\",1,2\n<b>&,1,2\n");
  run("fit g.csv a*x --y y --by _g -o o.csv --plot o.svg");
  for (const char* cell : {"\n'=1+1,", "\n-2.5,", "\n'-2+3,", "\n\"'@a,\"\"b\",", "\n<b>&,"}) {
    EXPECT_THAT(read("o.csv"), HasSubstr(cell));
  }
  EXPECT_THAT(read("o.csv"), Not(testing::StartsWith("=")));
  EXPECT_THAT(read("o.svg"), testing::AllOf(HasSubstr("&#60;b&#62;&#38;"), Not(HasSubstr("<b>"))));
}

TEST_F(Faults, ARowOfMeansIsNotTakenForData) {
  folder.write("m.csv", "run;x\r\na;1,5\r\nb;2,5\r\n;\r\nAverage;2\r\n");
  expect_refusal("reduce m.csv x", "line 5: the last row is labelled 'Average'");
}

TEST_F(Faults, APqrRecordWithANumberTooManyIsRefused) {
  for (const auto& [text, line] : {
           std::pair("ATOM 1 K K 1 0.5 0.5 0.5 1 2\nATOM 2 K K 2 5 1.5 0.5 1 2 9\n", 2),
           std::pair("ATOM 1 K K 1 5 1.5 0.5 1 2 9\nATOM 2 K K 2 0.5 0.5 0.5 1 2\n", 1),
           std::pair("ATOM 1 K K 1 0 0 0 1 2\nATOM 2 K K 8 5 0 0 1 2 9\n", 2),
       }) {
    folder.write("m.pqr", text);
    expect_refusal("reduce m.pqr x", fmt::format("line {}: this record has a number too", line));
  }
  folder.write("m.pqr", "ATOM 1 N ALA 1 99 1.0 0.0 0.0 1 2\nATOM 2 O HOH 500 2.0 0.0 0.0 1 2\n");
  EXPECT_EQ(output("reduce m.pqr x"), "value\n3\n");
}

TEST_F(Faults, APqrFileThatIsCutInsideItsLastRadiusIsRefused) {
  const std::string start =
      "ATOM 1 N ALA 1 1.000 2.000 3.000 -0.5000 1.5000\nATOM 2 C ALA 1 4.000 5.000 6.000 0.5000 ";
  for (const char* cut : {"1", "1.", "1.8", "1.875"}) {
    folder.write("m.pqr", start + cut);
    expect_refusal("reduce m.pqr radius", "line 2: the file seems to be cut short");
  }
  for (const char* whole : {"1.8750", "1.875\n"}) {
    folder.write("m.pqr", start + whole);
    EXPECT_EQ(output("reduce m.pqr radius"), "value\n3.375\n");
  }
}

TEST(Runaway, FormulaIsRefused) {
  const std::string longest = "x" + std::string(4'000'000 - 1, ' ');
  EXPECT_EQ(Formula(longest).names().size(), 1);
  EXPECT_THAT([&] { return Formula(longest + " "); },
              ThrowsMessage<InputError>(HasSubstr("the limit is 4000000")));
}

TEST(Runaway, TraceIsStopped) {
  const auto unrolled = [](math::Real x) {
    for (int k = 0; k < 10'000'000; ++k) x = math::sin(x);
    return x;
  };
  EXPECT_THAT([&] { map(Options{.device = "cpu"}, unrolled, std::vector{1.0}); },
              ThrowsMessage<InputError>(HasSubstr("past 8000000 operations")));
}

class AfterFork : public EveryDevice {};
INLACE_ON_EVERY_DEVICE(AfterFork);

TEST_P(AfterFork, TheCpuWorksAndADriverNamesSpawn) {
  const std::vector<double> ones(1 << 20, 1);
  const auto twice = [](math::Real x) { return 2 * x; };
  const Array inherited(device(), ones);
  ASSERT_EQ(map(Options{.device = "cpu"}, twice, ones).back(), 2);  // which starts its threads

  const pid_t child = fork();
  if (child == 0) {
    alarm(60);
    const auto is_twice = [](double x) { return x == 2; };
    if (!std::ranges::all_of(map(Options{.device = "cpu"}, twice, ones), is_twice)) _exit(1);
    try {
      _exit(inherited.to_host() == ones && GetParam() == "cpu" ? 0 : 2);
    } catch (const DeviceError& error) {
      _exit(testing::Value(error.what(), HasSubstr("spawn")) && GetParam() != "cpu" ? 0 : 3);
    }
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
  EXPECT_EQ(inherited.to_host(), ones);
}

}  // namespace
}  // namespace inlace
