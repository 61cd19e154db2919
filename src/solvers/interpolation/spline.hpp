#pragma once

#include <array>
#include <span>
#include <vector>

#include "solvers/interpolation/grid.hpp"

namespace inlace::interpolation {

inline constexpr std::size_t cubic_terms = 4;

/// For each interval, the spline as a cubic in the fraction along it, the constant term first.
std::vector<double> spline_coefficients(const Grid::Data& grid, std::span<const double> values);

// With several axes a polynomial for each cell would take 16 or 64 numbers, and overflow the
// caches. B-splines take about one, and a cell reads those of its neighbours.

/// Along this axis. Interval j has the four from j on.
inline std::size_t b_spline_count(const Grid::Data& grid) {
  return grid.intervals() + cubic_terms - 1;
}

/// Of the product of the axes' splines. The last axis varies fastest, here as in `values`.
std::vector<double> b_spline_coefficients(std::span<const Grid> grids,
                                          std::span<const double> values);

/// The values at a place of the four B-splines of its interval.
template <class T>
std::array<T, cubic_terms> b_splines_at(const Grid::Data& grid, const Place<T>& place);

}  // namespace inlace::interpolation
