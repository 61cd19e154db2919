#pragma once

#include <fmt/core.h>
#include <gmock/gmock.h>
#include <sys/wait.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "support/scratch_folder.hpp"

namespace inlace {

/// Runs the real program in a scratch folder. Arguments are written as for the shell.
class ProgramFixture : public testing::Test {
 protected:
  struct Outcome {
    int status;
    std::string out;
    std::string err;
  };

  /// A file beside this test, so that the two can be copied to another machine.
  static std::string beside(const std::string& name) {
    return std::filesystem::read_symlink("/proc/self/exe").replace_filename(name);
  }

  Outcome run(const std::string& arguments, const std::string& device = "cpu") const {
    const int status = std::system(
        fmt::format("cd '{}' || exit; {}\nINLACE_DEVICE={} '{}' >stdout 2>stderr {}",
                    folder.path().string(), prelude, device, beside("inlace"), arguments)
            .c_str());
    return {WIFEXITED(status) ? WEXITSTATUS(status) : -1, read("stdout"), read("stderr")};
  }

  /// The standard output of a run that must succeed.
  std::string output(const std::string& arguments) const {
    const Outcome outcome = run(arguments);
    EXPECT_EQ(outcome.status, 0) << arguments << "\n" << outcome.err;
    return outcome.out;
  }

  nlohmann::json json(const std::string& arguments) const {
    return nlohmann::json::parse(output(arguments + " --device cpu --json"));
  }

  std::vector<double> values(const std::string& arguments) const {
    return json(arguments).at("values");
  }

  void expect_refusal(const std::string& arguments, const std::string& message) const {
    const Outcome outcome = run(arguments);
    EXPECT_EQ(outcome.status, 2) << arguments;
    EXPECT_EQ(outcome.out, "") << arguments;
    EXPECT_THAT(outcome.err, testing::HasSubstr(message)) << arguments;
  }

  std::string read(const std::string& name) const {
    std::ifstream stream(folder.path() / name, std::ios::binary);
    return {std::istreambuf_iterator<char>(stream), {}};
  }

  ScratchFolder folder;
  /// Shell commands that come before each run.
  std::string prelude;
};

}  // namespace inlace
