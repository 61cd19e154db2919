#pragma once

// The linear algebra of one fit of a batch, as traced formulas that live in a thread's registers.

#include <vector>

#include "inlace/math.hpp"

namespace inlace::fitting::batch {

using Reals = std::vector<math::Real>;
using Bools = std::vector<math::Bool>;

/// The upper triangle of a matrix with one more column than rows, which is the right-hand side.
class Triangle {
 public:
  explicit Triangle(std::size_t rows) : rows_(rows), entries_(rows * (rows + 3) / 2) {}

  std::size_t rows() const { return rows_; }
  Reals& entries() { return entries_; }
  math::Real& operator()(std::size_t i, std::size_t k) { return entries_[place(i, k)]; }
  math::Real operator()(std::size_t i, std::size_t k) const { return entries_[place(i, k)]; }

 private:
  std::size_t place(std::size_t i, std::size_t k) const { return i * (2 * rows_ + 1 - i) / 2 + k; }

  std::size_t rows_;
  Reals entries_;
};

/// J'J = U'DU, where U has a unit diagonal, and J'r = U'Dz. The triangle holds D on its diagonal, U
/// above it and z beside it. A column that is left out has a pivot, and a row, of zeros.
struct Factor : Triangle {
  using Triangle::Triangle;

  /// Rotates in one more row of [J | r] (Gentleman 1973, J. Inst. Maths Applics 12, 329).
  void rotate_in(Reals row, math::Real weight);

  /// Zero for a column that is left out.
  math::Real inverse_pivot(std::size_t i) const;
  Reals step() const;
  /// How the best values of the first `count` parameters move with parameter k, a later one.
  Reals response(std::size_t count, std::size_t k) const;
  /// By how much that step lowers the sum of squares of the linearised model.
  math::Real gain() const;
  /// The diagonal of the inverse of J'J. It is infinite for a column that is dependent, and for
  /// those that it depends on. `squares` are the squared lengths of the columns.
  Reals variances(const Reals& squares, const Bools& is_dependent) const;
};

/// Gathers the rows of [J | r]. In f64 they are rotated into a factor, which keeps the condition of
/// J. In f32, which is chosen for speed, their products are summed, which squares it.
struct Linearisation {
  Linearisation(std::size_t parameters, bool rotates) : sums(parameters), rotates(rotates) {}

  void add(const Reals& row);
  /// Of J. Only for summed products.
  void scale_columns(const Reals& factors);

  /// Of J'J, and J'r.
  Reals diagonal() const;
  Reals descent() const;

  /// Of J'J + diag(damping), if there is any, without the columns that are held, and without those
  /// whose pivot is no more than `cutoff` times their squared length.
  Factor factor(const Bools& is_held, const Reals& damping, math::Real cutoff) const;

  Factor sums;
  bool rotates;
};

}  // namespace inlace::fitting::batch
