#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "solvers/fit/linearization.hpp"

namespace inlace::fitting {

/// The linear least-squares problem in some of the free parameters, while the others are held: the
/// triangular factor of their unit columns, and its SVD. Vectors have an entry per free parameter.
class Factor {
 public:
  /// `at` must outlive it. `epsilon` is that of the precision of the pass.
  Factor(const Linearization& at, std::vector<std::size_t> moving, double rank_cutoff,
         double epsilon);

  /// The shortest of the steps that minimise the residual.
  const std::vector<double>& full_step() const { return full_step_; }
  /// The shares of the squared residual that the full step removes and leaves.
  double gain() const { return gain_; }
  double remainder() const { return remainder_; }

  /// The best step whose length, with each entry times its `metric`, is about `radius`.
  std::vector<double> damped_step(std::span<const double> metric, double radius) const;

  std::size_t rank() const { return rank_; }
  double condition() const { return singular_values_.empty() ? 1 : largest() / smallest(); }
  const std::vector<std::size_t>& moving() const { return moving_; }
  /// These two take positions in moving(). The inverse is that of the matrix of cosines.
  bool is_undetermined(std::size_t i) const;
  double pseudo_inverse(std::size_t i, std::size_t j) const;
  /// The unit vectors along which nothing is determined, one after the other, over moving().
  std::span<const double> null_space() const {
    return std::span(right_vectors_).subspan(rank_ * moving_.size());
  }

 private:
  void eliminate(double epsilon);
  void solve();
  double largest() const { return singular_values_.front(); }
  double smallest() const { return singular_values_.back(); }

  const Linearization& at_;
  std::vector<std::size_t> moving_;
  double rank_cutoff_;

  /// [R | z] row by row, with R'R = J'J and R'z = J'r. Its columns keep their order, so R is
  /// triangular only up to the pivoting.
  std::vector<std::vector<Wide>> rows_;
  std::vector<double> singular_values_;
  /// One after the other.
  std::vector<double> right_vectors_;
  std::size_t rank_ = 0;
  std::vector<double> full_step_;
  double gain_ = 0;
  double remainder_ = 0;
};

}  // namespace inlace::fitting
