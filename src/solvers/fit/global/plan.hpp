#pragma once

#include <list>
#include <mutex>
#include <optional>

#include "inlace/fit_batch.hpp"
#include "runtime/ranks/group.hpp"
#include "solvers/fit/problem.hpp"

namespace inlace::fitting::global {

/// The kernels and scratch memory of a batch with shared parameters. Threads may share one.
class Plan {
 public:
  /// The model must outlive it, and the options are checked.
  Plan(const Model& model, FitOptions options);
  ~Plan();

  /// Fills in the results of this rank's data sets, and gives Fits::shared. `data` are checked and
  /// have a start, and both bounds or none. `compute` has a precision and no communicator.
  Fit run(const BatchResults& results, const BatchData& data, ranks::Share sets, Options compute);

 private:
  struct Kernels;

  const Model& model_;
  FitOptions options_;
  FreeParameters free_;
  std::mutex mutex_;
  std::list<Kernels> kernels_;
};

}  // namespace inlace::fitting::global
