#include "solvers/interpolation/spline.hpp"

#include <algorithm>

namespace inlace::interpolation {
namespace {

/// The pull of a spline's end falls by 2 - sqrt(3) per interval, so after these it is below 1e-18.
constexpr std::size_t forgetting_intervals = 32;

/// The second derivatives at the points, by Thomas's elimination. They are zero at both ends.
std::vector<double> natural_curvatures(std::span<const double> steps, std::span<const double> y) {
  std::vector<double> curvatures(y.size());
  std::vector<double> upper(y.size());
  for (std::size_t j = 1; j < steps.size(); ++j) {
    const double bend = (y[j + 1] - y[j]) / steps[j] - (y[j] - y[j - 1]) / steps[j - 1];
    const double pivot = 2 * (steps[j - 1] + steps[j]) - steps[j - 1] * upper[j - 1];
    upper[j] = steps[j] / pivot;
    curvatures[j] = (6 * bend - steps[j - 1] * curvatures[j - 1]) / pivot;
  }
  for (std::size_t j = steps.size(); j-- > 1;) curvatures[j] -= upper[j] * curvatures[j + 1];
  return curvatures;
}

/// The knot that is `ahead` of the start of an interval, as a fraction along that interval. Beyond
/// an uneven axis its ends repeat.
template <class T>
T knot_of(const Grid::Data& grid, Index<T> interval, std::int64_t ahead) {
  if (grid.spacing != Grid::Data::Spacing::uneven || ahead == 0 || ahead == 1) {
    return static_cast<double>(ahead);
  }
  const auto last = static_cast<std::int64_t>(grid.intervals());
  const Index<T> wanted = interval + ahead;
  const Index<T> knot =
      ahead < 0 ? math::select(wanted < 0, 0, wanted) : math::select(wanted > last, last, wanted);
  const T start = read(grid.knots, interval);
  return (read(grid.knots, knot) - start) / (read(grid.knots, interval + 1) - start);
}

/// A B-spline's coefficient is the blossom, at its inner knots, of any cubic under it (Ramshaw
/// 1987).
std::vector<double> b_spline_line(const Grid::Data& grid, std::span<const double> values) {
  const std::vector<double> cubics = spline_coefficients(grid, values);
  const auto intervals = static_cast<std::int64_t>(grid.intervals());
  std::vector<double> coefficients;
  for (std::int64_t middle = -1; middle <= intervals + 1; ++middle) {
    const std::int64_t interval = std::clamp<std::int64_t>(middle, 0, intervals - 1);
    const auto knot = [&](std::int64_t k) { return knot_of<double>(grid, interval, k - interval); };
    const double u = knot(middle - 1);
    const double v = knot(middle);
    const double w = knot(middle + 1);
    const double* const a = &cubics[cubic_terms * interval];
    coefficients.push_back(a[0] + (a[1] * (u + v + w) + a[2] * (u * v + u * w + v * w)) / 3 +
                           a[3] * u * v * w);
  }
  return coefficients;
}

}  // namespace

std::vector<double> spline_coefficients(const Grid::Data& grid, std::span<const double> values) {
  // A periodic spline is the middle of a natural one through the repeated values.
  const std::size_t margin = grid.wraps() ? forgetting_intervals : 0;
  std::vector<double> steps(grid.intervals() + 2 * margin, 1.0);
  std::vector<double> y(steps.size() + 1);
  for (std::size_t j = 0; j < y.size(); ++j) {
    y[j] = values[(j + margin * (values.size() - 1)) % values.size()];
  }
  if (grid.spacing == Grid::Data::Spacing::uneven) {
    // Relative to the whole, so that no unit of x can overflow a curvature.
    const double length = grid.end - grid.points.front();
    for (std::size_t j = 0; j < steps.size(); ++j) {
      steps[j] = (grid.points[j + 1] - grid.points[j]) / length;
    }
  }

  const std::vector<double> curvatures = natural_curvatures(steps, y);
  std::vector<double> coefficients;
  coefficients.reserve(cubic_terms * grid.intervals());
  for (std::size_t j = margin; j < margin + grid.intervals(); ++j) {
    const double left = curvatures[j] * steps[j] * steps[j] / 6;
    const double right = curvatures[j + 1] * steps[j] * steps[j] / 6;
    coefficients.insert(coefficients.end(),
                        {y[j], y[j + 1] - y[j] - 2 * left - right, 3 * left, right - left});
  }
  return coefficients;
}

std::vector<double> b_spline_coefficients(std::span<const Grid> grids,
                                          std::span<const double> values) {
  std::vector<double> table(values.begin(), values.end());
  // Each round converts the first axis and makes it the last.
  for (const Grid& grid : grids) {
    const std::size_t lines = table.size() / grid.size();
    std::vector<double> converted;
    converted.reserve(lines * b_spline_count(grid.data()));
    std::vector<double> line(grid.size());
    for (std::size_t k = 0; k < lines; ++k) {
      for (std::size_t j = 0; j < line.size(); ++j) line[j] = table[j * lines + k];
      std::ranges::copy(b_spline_line(grid.data(), line), std::back_inserter(converted));
    }
    table = std::move(converted);
  }
  return table;
}

/// By the recurrence of Cox and de Boor, a degree at a time.
template <class T>
std::array<T, cubic_terms> b_splines_at(const Grid::Data& grid, const Place<T>& place) {
  std::array<T, cubic_terms> splines{T(1)};
  for (std::int64_t degree = 1; degree < std::ssize(splines); ++degree) {
    T rising = -0.0;
    for (std::int64_t k = 0; k < degree; ++k) {
      const T left = knot_of<T>(grid, place.interval, k + 1 - degree);
      const T right = knot_of<T>(grid, place.interval, k + 1);
      const T share = splines[k] * (1 / (right - left));
      splines[k] = rising + share * (right - place.fraction);
      rising = share * (place.fraction - left);
    }
    splines[degree] = rising;
  }
  return splines;
}

template std::array<double, cubic_terms> b_splines_at(const Grid::Data&, const Place<double>&);
template std::array<math::Real, cubic_terms> b_splines_at(const Grid::Data&,
                                                          const Place<math::Real>&);

}  // namespace inlace::interpolation
