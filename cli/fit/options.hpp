#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "inlace/fit.hpp"
#include "inputs/arguments.hpp"
#include "job/options.hpp"

namespace inlace::cli {

/// A model with what it reads. Its constants are all those of --set.
struct BoundModel {
  Model model;
  /// Columns, or for a basis a formula of columns.
  Names predictors;
  /// The text that a plot shows.
  std::string title;
  std::optional<Formula> formula;
};

/// What is fitted.
struct ModelOptions {
  std::optional<std::string> formula;
  std::optional<std::string> basis;
  std::optional<std::int64_t> terms;
  std::optional<std::string> x;

  OptionList describe();
  /// Throws InputError, as does everything below.
  BoundModel bind(const CodeOptions& code, const Constants& constants,
                  const io::Table& table) const;
};

/// How it is fitted.
struct SolverOptions {
  std::vector<std::string> starts;
  std::vector<std::string> bounds;
  std::vector<std::string> fixed;
  std::vector<std::string> shared;
  std::string loss = "squares";
  std::optional<std::string> loss_scale;
  std::string zero_sigma = "error";
  bool absolute_sigma = false;
  std::optional<std::string> rank_cutoff;
  std::optional<std::string> tolerance;
  std::optional<std::int64_t> max_iterations;

  OptionList describe();
  /// A parameter without a start gets NaN.
  FitOptions for_parameters(const Names& names, const Constants& constants) const;
};

/// For a nonlinear model: names the first parameter that has no start, which may be a typo.
void require_starts(const BoundModel& bound, const FitOptions& options, const io::Table& table);

}  // namespace inlace::cli
