#pragma once

// A command describes its options as plain data, so that only parser.cpp compiles CLI11.

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace inlace::cli {

struct Option {
  /// As on the command line, such as "--set NAME=VALUE", "--fast" or "FILE".
  std::string spelling;
  /// A bool makes a flag and a vector an option that can be repeated. A plain string shows its
  /// default, or is required if it has none.
  std::variant<bool*, std::string*, std::optional<std::string>*, std::optional<std::int64_t>*,
               std::vector<std::string>*>
      target;
  std::string help;
  std::vector<std::string> choices;
  /// Whether it names a file to write. Under mpirun only the first rank receives such an option.
  bool is_output = false;
};

using OptionList = std::vector<Option>;

struct Usage {
  std::string name;
  std::string operands;  ///< for the usage line
  std::string summary;
  std::vector<std::string> examples;
  std::vector<OptionList> options;
};

/// A command returns one of the first two, and main() turns exceptions into the others.
enum class ExitStatus { done = 0, not_converged = 1, bad_input = 2, failure = 3 };

class Command {
 public:
  virtual ~Command() = default;

  /// The options point at members, which are filled in before run().
  virtual Usage usage() = 0;
  virtual ExitStatus run() const = 0;
};

// One per file in commands/. main.cpp lists them.
std::unique_ptr<Command> devices_command();
std::unique_ptr<Command> map_command();
std::unique_ptr<Command> reduce_command();
std::unique_ptr<Command> pairs_command();
std::unique_ptr<Command> integrate_command();
std::unique_ptr<Command> fit_command();
std::unique_ptr<Command> gbis_command();
std::unique_ptr<Command> binding_command();
std::unique_ptr<Command> emit_command();

}  // namespace inlace::cli
