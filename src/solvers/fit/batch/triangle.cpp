#include "solvers/fit/batch/triangle.hpp"

namespace inlace::fitting::batch {

using math::Bool;
using math::Real;

namespace {

/// A column takes part in a dependence if it makes up a thousandth of it.
constexpr double smallest_squared_share = 1e-6;

Factor eliminate(const Triangle& products, const Bools& is_held, const Reals& damping,
                 Real cutoff) {
  const std::size_t n = products.rows();
  Triangle rest = products;
  Factor factor(n);
  for (std::size_t i = 0; i < n; ++i) {
    const Real pivot = damping.empty() ? rest(i, i) : rest(i, i) + damping[i];
    const Bool is_kept = !is_held[i] && pivot > cutoff * products(i, i);
    factor(i, i) = select(is_kept, pivot, 0.0);
    const Real inverse = factor.inverse_pivot(i);
    for (std::size_t k = i + 1; k <= n; ++k) factor(i, k) = rest(i, k) * inverse;
    for (std::size_t j = i + 1; j < n; ++j) {
      for (std::size_t k = j; k <= n; ++k) rest(j, k) -= factor(i, j) * rest(i, k);
    }
  }
  return factor;
}

/// The row of a column that is left out still says something of the later columns, so it is rotated
/// into theirs.
Factor reduce_factor(Factor factor, const Reals& squares, const Bools& is_held,
                     const Reals& damping, Real cutoff) {
  const std::size_t n = factor.rows();
  for (std::size_t i = 0; i < damping.size(); ++i) {
    Reals row(n + 1 - i);
    row.front() = 1;
    factor.rotate_in(row, damping[i]);
  }
  for (std::size_t i = 0; i < n; ++i) {
    const Bool is_left_out = is_held[i] || factor(i, i) <= cutoff * squares[i];
    Reals row;
    for (std::size_t k = i + 1; k <= n; ++k) row.push_back(factor(i, k));
    factor.rotate_in(row, select(is_left_out, factor(i, i), 0.0));
    for (std::size_t k = i; k <= n; ++k) factor(i, k) = select(is_left_out, 0.0, factor(i, k));
  }
  return factor;
}

}  // namespace

/// A short row starts with zeros.
void Factor::rotate_in(Reals row, Real weight) {
  Factor& self = *this;
  const std::size_t first = rows() + 1 - row.size();
  row.insert(row.begin(), first, 0.0);
  for (std::size_t i = first; i < rows(); ++i) {
    const Real weighted = weight * row[i];
    const Real pivot = self(i, i) + weighted * row[i];
    // Below the normal range a pivot has no reciprocal. A NaN must get through.
    const Bool is_empty = pivot < 0x1p-1020;
    const Real inverse = 1 / pivot;
    const Real keep = select(is_empty, 1.0, self(i, i) * inverse);
    const Real take = select(is_empty, 0.0, weighted * inverse);
    self(i, i) = select(is_empty, 0.0, pivot);
    weight *= keep;
    for (std::size_t k = i + 1; k <= rows(); ++k) {
      const Real entry = self(i, k);
      self(i, k) = fma(keep, entry, take * row[k]);
      row[k] -= row[i] * entry;
    }
  }
}

Real Factor::inverse_pivot(std::size_t i) const {
  return select((*this)(i, i) > 0, 1 / (*this)(i, i), 0.0);
}

Reals Factor::step() const {
  Reals step(rows());
  for (std::size_t i = rows(); i-- > 0;) {
    step[i] = (*this)(i, rows());
    for (std::size_t k = i + 1; k < rows(); ++k) step[i] -= (*this)(i, k) * step[k];
  }
  return step;
}

Reals Factor::response(std::size_t count, std::size_t k) const {
  Reals moves(count);
  for (std::size_t i = count; i-- > 0;) {
    moves[i] = -(*this)(i, k);
    for (std::size_t j = i + 1; j < count; ++j) moves[i] -= (*this)(i, j) * moves[j];
  }
  return moves;
}

Real Factor::gain() const {
  Real gain = 0;
  for (std::size_t i = 0; i < rows(); ++i) {
    gain += (*this)(i, i) * (*this)(i, rows()) * (*this)(i, rows());
  }
  return gain;
}

Reals Factor::variances(const Reals& squares, const Bools& is_dependent) const {
  Reals variances(rows());
  for (std::size_t k = 0; k < rows(); ++k) {
    const Real inverse = inverse_pivot(k);
    // Column k of the inverse of U.
    Reals column = response(k, k);
    column.emplace_back(1);
    for (std::size_t i = k + 1; i-- > 0;) {
      const Bool takes_part =
          Bool(i == k) || square(column[i]) * squares[i] > smallest_squared_share * squares[k];
      variances[i] += select(is_dependent[k] && takes_part, HUGE_VAL, square(column[i]) * inverse);
    }
  }
  return variances;
}

void Linearisation::add(const Reals& row) {
  if (rotates) return sums.rotate_in(row, 1);
  for (std::size_t i = 0; i < sums.rows(); ++i) {
    for (std::size_t k = i; k <= sums.rows(); ++k) sums(i, k) += row[i] * row[k];
  }
}

void Linearisation::scale_columns(const Reals& factors) {
  for (std::size_t i = 0; i < sums.rows(); ++i) {
    for (std::size_t k = i; k <= sums.rows(); ++k) {
      sums(i, k) = sums(i, k) * factors[i] * (k < sums.rows() ? factors[k] : 1);
    }
  }
}

Reals Linearisation::diagonal() const {
  Reals squares;
  for (std::size_t k = 0; k < sums.rows(); ++k) {
    squares.push_back(sums(k, k));
    for (std::size_t i = 0; rotates && i < k; ++i) {
      squares[k] += sums(i, i) * sums(i, k) * sums(i, k);
    }
  }
  return squares;
}

Reals Linearisation::descent() const {
  const std::size_t n = sums.rows();
  Reals descent;
  for (std::size_t k = 0; k < n; ++k) {
    descent.push_back(rotates ? sums(k, k) * sums(k, n) : sums(k, n));
    for (std::size_t i = 0; rotates && i < k; ++i)
      descent[k] += sums(i, i) * sums(i, k) * sums(i, n);
  }
  return descent;
}

Factor Linearisation::factor(const Bools& is_held, const Reals& damping, Real cutoff) const {
  return rotates ? reduce_factor(sums, diagonal(), is_held, damping, cutoff)
                 : eliminate(sums, is_held, damping, cutoff);
}

}  // namespace inlace::fitting::batch
