#pragma once

#include <optional>
#include <vector>

#include "codegen/job.hpp"
#include "inlace/math/traced.hpp"

namespace inlace::codegen {

/// The largest factor of an OuterTerm, with room to round it up. A product with an infinity or a
/// NaN would reach pairs that do not count, so a pair with a larger factor is evaluated directly.
constexpr double largest_factor(Precision precision) {
  return precision == Precision::f32 ? 1e38 : 1e308;
}

struct OuterTerms {
  std::vector<OuterTerm> terms;
  /// Whether the row or the column has a factor that is too large. The terms have zero for it.
  math::Bool is_too_large;
};

/// A job's wide results as a few matrix products, if all of them are. Some take a wider type than
/// the job's: a sum of differences cancels as a difference of sums, and a sum may leave the range
/// of floats before the row's factor brings it back. It works in a recording of the job's graph.
std::optional<OuterTerms> outer_terms(const Job& job, bool has_wider_type);

}  // namespace inlace::codegen
