#pragma once

// A squared distance is |a|² + |b|² - 2 a·b, at half the work, and a·b is what matrix units
// compute. But that cancels where two points are close and far from the centre, and matrix units
// round otherwise. So the product is only an estimate, which says itself when it is too poor.

#include <functional>
#include <optional>

#include "codegen/job.hpp"
#include "codegen/wide/enclosure.hpp"
#include "codegen/wide/term_factors.hpp"
#include "ir/features.hpp"

namespace inlace::codegen {

struct Estimate {
  /// A sum over features of one factor for the row and one for the column.
  ir::NodeId product;
  math::Real value;
  /// It holds what direct evaluation gives, in any order.
  Enclosure enclosure;
  /// Unless this holds, the value's usual error is within three times that of direct evaluation. It
  /// is told by how much an exponent moves with the value, or nothing if that varies by column.
  std::function<math::Bool(std::optional<math::Real> gain)> is_poor;
  bool is_distance;
};

/// It works in the current recording.
class Estimator {
 public:
  /// Gives a load of a function of the feature index that is computed once per run.
  using Tabulate = std::function<math::Real(math::Real value, std::int64_t length)>;

  /// With `only_proposes`, estimates pick the pairs to evaluate directly, and enter no result.
  Estimator(Precision precision, Multiplier multiplier, bool only_proposes, Tabulate tabulate)
      : precision_(precision),
        multiplier_(multiplier),
        only_proposes_(only_proposes),
        tabulate_(std::move(tabulate)) {}

  /// Nothing if it is no distance or product, or would gain nothing.
  std::optional<Estimate> estimate(const ir::FeatureReduction& sum) const;

 private:
  struct Operand;

  std::optional<Estimate> of_distance(const TermFactors& factors, std::int64_t length) const;
  std::optional<Estimate> of_product(const TermFactors& factors, std::int64_t length) const;
  Operand operand(math::Real value, std::int64_t length) const;
  double error_bound(std::int64_t length) const;
  bool takes_halves() const {
    return multiplier_ == Multiplier::halves || multiplier_ == Multiplier::split_halves;
  }

  Precision precision_;
  Multiplier multiplier_;
  bool only_proposes_;
  Tabulate tabulate_;
};

}  // namespace inlace::codegen
