#pragma once

// Options that several commands share. Each group's describe() points at its own members.

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "command_line/command.hpp"
#include "inlace/dynamic.hpp"
#include "inlace/formula.hpp"
#include "inlace/source.hpp"
#include "inputs/constants.hpp"
#include "inputs/table_function.hpp"

namespace inlace::cli {

/// How a formula becomes code.
struct CodeOptions {
  std::string precision_name = "f64";
  bool fast = false;
  std::vector<std::string> settings;
  std::vector<std::string> table_files;
  /// Each file is read once, by functions().
  mutable std::vector<TableFunction> tables;
  std::vector<std::string> source_files;
  std::vector<std::string> include_folders;
  std::vector<std::string> macros;
  /// Kept, because a file may be a pipe.
  mutable std::optional<Source> read_source;

  OptionList describe();
  Precision precision() const { return precision_name == "f32" ? Precision::f32 : Precision::f64; }

  /// The files of --source. Throws InputError, also if there are none. So may the next three.
  const Source& source() const;
  /// What a formula may call.
  std::vector<NamedFunction> functions() const;
  /// Every formula that a command is given goes through here.
  Formula formula(std::string text) const { return {functions(), std::move(text)}; }
  Constants constants() const;
};

/// Where a job runs and where its results go.
struct JobOptions {
  CodeOptions code;
  std::optional<std::string> device;
  std::optional<std::string> output;
  bool json = false;
  bool quiet = false;

  OptionList describe();
  /// Also checks the output path, so that neither fails after a long run.
  Device open_device() const;
  /// For the library. Under mpirun they share the job among the ranks.
  Options on(const Device& opened) const;
  /// Unless quiet. `what` is like "map of 10 rows".
  void print_timing(std::string_view what, const DeviceInfo& used,
                    std::chrono::duration<double, std::milli> elapsed) const;
};

struct ReducerOptions {
  std::string name = "sum";
  std::optional<std::int64_t> k;

  OptionList describe();
  /// A definition that has only the reducer. Throws InputError if -k does not go with it.
  dynamic::Definition definition() const;
  bool gives_index() const { return name == "argmin" || name == "argmax"; }
  /// The heading of the one column that every reducer but kmin gives.
  std::string heading() const { return gives_index() ? "index" : "value"; }
};

}  // namespace inlace::cli
