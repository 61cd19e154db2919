#include "solvers/integrate/goal.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <functional>

#include "inlace/error.hpp"

namespace inlace::integration {
namespace {

std::vector<double> per_component(const Tolerance& tolerance, std::string_view name,
                                  double by_default, std::size_t components) {
  std::vector<double> each = tolerance.values;
  if (each.size() <= 1) each.resize(components, each.empty() ? by_default : each.front());
  if (each.size() != components) {
    throw InputError(fmt::format("{} has {} numbers, and the integrand has {} component{}", name,
                                 each.size(), components, components == 1 ? "" : "s"));
  }
  for (const double number : each) {
    if (number < 0 || !std::isfinite(number)) {
      throw InputError(fmt::format("{} must be finite and not negative, and is {}", name, number));
    }
  }
  return each;
}

void check_map(const IntegrationOptions& options, std::size_t dimensions) {
  const std::vector<std::vector<double>>& edges = options.map.edges;
  if (edges.empty()) return;
  if (options.method == IntegrationMethod::adaptive || options.method == IntegrationMethod::qmc) {
    throw InputError(
        fmt::format("a map is for vegas, and the method is {}", name_of(options.method)));
  }
  if (edges.size() != dimensions) {
    throw InputError(
        fmt::format("the map has {} axes, and the integral has {}", edges.size(), dimensions));
  }
  for (const std::vector<double>& axis : edges) {
    const auto fails_to_rise = [](double a, double b) { return !(a < b); };
    if (axis.empty() || axis.front() != 0 || axis.back() != 1 ||
        std::ranges::adjacent_find(axis, fails_to_rise) != axis.end()) {
      throw InputError("the edges of each of a map's axes must rise from 0 to 1");
    }
  }
}

}  // namespace

Goal::Goal(const IntegrationOptions& options, std::size_t dimensions, std::size_t components,
           Precision precision)
    : options(options),
      precision(precision),
      epsilon(epsilon_of(precision)),
      rtol_(per_component(options.rtol, "rtol", default_rtol(precision), components)),
      atol_(per_component(options.atol, "atol", 0, components)) {
  if (options.method == IntegrationMethod::adaptive && dimensions > most_cubature_dimensions) {
    throw InputError(
        fmt::format("adaptive cubature ends at {} dimensions; for {}, use qmc or vegas",
                    most_cubature_dimensions, dimensions));
  }
  if (options.points.size() > dimensions) {
    throw InputError(fmt::format("there are points for {} variables, and the integral has {}",
                                 options.points.size(), dimensions));
  }
  check_map(options, dimensions);
}

double Goal::tolerance(std::size_t component, const Estimate& estimate) const {
  const double size = std::abs(estimate.value);
  // Float has so few digits that a wider allowance would swallow integrals that it can resolve.
  const double rounding = (precision == Precision::f32 ? 32 : 256) * epsilon * estimate.mass;
  return std::max({atol_[component], rtol_[component] * size, size <= rounding ? rounding : 0});
}

std::vector<double> Goal::tolerances(std::span<const Estimate> estimates) const {
  std::vector<double> each(estimates.size());
  for (std::size_t k = 0; k < each.size(); ++k) each[k] = tolerance(k, estimates[k]);
  return each;
}

double Goal::excess(std::span<const Estimate> estimates) const {
  double worst = 0;
  for (std::size_t k = 0; k < estimates.size(); ++k) {
    const double error = estimates[k].error;
    if (!std::isfinite(estimates[k].value) || !std::isfinite(error) || error < 0) return infinity;
    if (error > 0) worst = std::max(worst, error / tolerance(k, estimates[k]));
  }
  return worst;
}

}  // namespace inlace::integration
