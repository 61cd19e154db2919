#pragma once

// A global fit by variable projection (Golub and Pereyra 1973): the solver of a single fit moves
// the shared parameters, and for each of its steps every data set fits its own again. So each set
// has its own damping, and a hard one does not shorten the steps of the rest.

#include <functional>
#include <span>
#include <vector>

#include "solvers/fit/global/pass.hpp"

namespace inlace::fitting::global {

/// This rank's data sets. A start has all the parameters of each set.
struct DataSets {
  const FreeParameters& free;
  /// The caller's.
  std::vector<double> starts;
  /// Takes a few iterations.
  std::function<void(std::span<const double> starts, double tolerance, Pass& pass)> resume;
  /// As a batch in which the shared parameters are fixed. Empty if no others are free.
  std::function<Fits<double>(std::span<const double> starts)> fit_apart;
  /// Whether a data set has no false minima while the shared parameters are held.
  bool is_convex = false;
};

/// In `problem` the shared parameters alone are free, and they begin at `start`.
Fits<double> solve(Problem& problem, const DataSets& sets, const std::vector<double>& start);

}  // namespace inlace::fitting::global
