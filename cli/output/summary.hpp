#pragma once

#include <cstddef>
#include <cstdio>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

namespace inlace::cli {

/// One named thing that a command tells, both as a line of text and as a member of its JSON.
struct NamedValue {
  std::string key;
  std::variant<double, std::size_t, bool, std::string> value;
  std::string note;  ///< for the text only, such as the unit
};

using NamedValues = std::vector<NamedValue>;

void print_named_values(std::FILE* stream, std::span<const NamedValue> entries);

/// What a solver tells beside its columns of results.
struct Summary {
  NamedValues results;
  NamedValues conventions;
  std::vector<std::string> warnings;
  /// The bad input at which the results end. The command fails once it has given them.
  std::optional<std::string> error;

  /// Prints it on standard error at once, since a long run may follow, and keeps it.
  void warn(std::string message);
};

}  // namespace inlace::cli
