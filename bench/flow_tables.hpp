#pragma once

#include <algorithm>
#include <vector>

#include "flows.hpp"
#include "inlace/interpolator.hpp"

namespace inlace::flows {

inline Grid momentum_grid(std::size_t points = grid_points) {
  return Grid::logarithmic(points, grid_first, grid_last, grid_bias);
}

inline Interpolator table_of(double (*dressing)(double)) {
  const Grid grid = momentum_grid();
  std::vector<double> values(grid.size());
  std::ranges::transform(grid.points(), values.begin(), dressing);
  return Interpolator::spline(grid, values);
}

}  // namespace inlace::flows
