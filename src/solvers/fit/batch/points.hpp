#pragma once

// The loops over the points of one fit of a batch.

#include <vector>

#include "solvers/fit/batch/iteration.hpp"
#include "solvers/fit/batch/state.hpp"
#include "solvers/fit/loss.hpp"

namespace inlace::fitting::batch {

/// What a pass over the points finds.
struct Sums {
  Linearisation linear;
  math::Real objective;
  /// Of the squares of the weighted model, which sets the size of its rounding errors.
  math::Real signal;

  Fields fields() { return with({&objective, &signal}, {&linear.sums.entries()}); }
};

Sums choose(math::Bool condition, const Sums& if_true, const Sums& if_false);
math::Real total(const Reals& terms);

struct Census {
  math::Bool is_valid;
  math::Int used;
  /// The squares of tiny data underflow, and then any start looks like a perfect fit.
  math::Bool is_in_range;
};

class Points {
 public:
  explicit Points(const Problem& problem);

  /// As FreeParameters::all().
  const std::vector<std::size_t>& free() const { return free_; }
  Sums nothing() const;
  Census census() const;
  /// At these values of the free parameters.
  Sums sums_at(const Reals& parameters) const;
  math::Real objective_at(const Reals& parameters) const;

 private:
  /// The slopes by the free parameters and then the value, at point k with predictors x.
  using Evaluate = std::function<Reals(const Reals& x, math::Int k, const Reals& carried)>;

  Weighting weighting(const Point& point) const;
  Reals evaluate_model(const Reals& x, math::Int k, const Reals& free, bool mends) const;
  Sums pass_over(math::Int count, const Sums& start, const Reals& carried,
                 const Evaluate& evaluate) const;

  const Problem& problem_;
  const FitOptions& options_;
  std::vector<std::size_t> free_;
  /// A sum of squares below this has lost digits to underflow.
  double smallest_square_;
};

}  // namespace inlace::fitting::batch
