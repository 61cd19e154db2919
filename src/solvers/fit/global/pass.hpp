#pragma once

// The Jacobian of a global fit is an arrow: a block for each data set's local parameters, and a few
// full columns. Eliminating the blocks leaves a problem in the shared parameters alone.

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "inlace/fit_batch.hpp"
#include "solvers/fit/linearization.hpp"

namespace inlace::fitting::global {

/// What one data set says of the shared parameters: views of a record that batch::solve() writes.
struct Block {
  Block(std::span<const double> record, const FreeParameters& free);
  static std::size_t width(const FreeParameters& free);

  /// A smaller difference in its objective may be rounding, or is within the tolerance.
  double margin;
  /// The squared lengths of the weighted model, and of each shared column of the Jacobian.
  double signal;
  std::span<const double> squares;
  /// The rows of its batch::Factor that belong to the shared parameters, each from its diagonal on.
  std::span<const double> rows;
  /// For each shared parameter, the slope by it of each local one's best value.
  std::span<const double> responses;
};

/// This rank's data sets, each fitted while the shared parameters are held. Their `sd` are absolute
/// and take those as known.
struct Pass {
  Pass(std::size_t sets, const Model& model, const FreeParameters& parameters)
      : fits(sets, model.parameters), records(sets * Block::width(parameters)), free(&parameters) {}

  std::size_t size() const { return fits.rss.size(); }
  Block block(std::size_t set) const;
  bool has_started(std::size_t set) const { return !std::isnan(fits.rss[set]); }

  Fits<double> fits;
  std::vector<double> records;
  const FreeParameters* free;
};

/// The problem that is left over the `members` of all ranks, or nothing if one has not started.
/// Its lengths are those of the whole columns, so that a column that the local parameters explain
/// has no cosine with itself. Its `points` are less one for each local parameter that they
/// determine.
std::optional<Linearization> reduced(const Pass& pass, const std::vector<bool>& members,
                                     const Communicator& communicator);

/// The sums over all ranks.
std::vector<double> totals(const std::vector<double>& own, const Communicator& communicator);

}  // namespace inlace::fitting::global
