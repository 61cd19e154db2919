#include "inlace/momentum.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

#include "runtime/trace.hpp"
#include "solvers/quadrature/frequencies.hpp"

namespace inlace {
namespace {

using dynamic::Values;
using math::Real;
using std::numbers::pi;

dynamic::Limit fixed_limit(double value) {
  return [value](auto /*earlier*/, auto /*arguments*/) { return Real(value); };
}

Real number_at(std::span<const Values> arguments, std::size_t position) {
  return runtime::as_real(arguments[position].front());
}

/// The area of the unit sphere in d dimensions.
double sphere_area(int d) { return 2 * std::pow(pi, d / 2.0) / std::tgamma(d / 2.0); }

}  // namespace

dynamic::Quadrature dynamic::momentum_quadrature(const MomentumSpace& space, int angles,
                                                 bool is_thermal, Integrand kernel) {
  const int d = space.dimensions - (is_thermal ? 1 : 0);
  if (d < 1 || angles < 0 || angles >= d) {
    throw InputError(fmt::format("{} angles need at least {} dimensions{}, and there are {}",
                                 angles, angles + 1 + (is_thermal ? 1 : 0),
                                 is_thermal ? " with the frequency" : "", space.dimensions));
  }
  if (space.x_extent <= 0 || !std::isfinite(space.x_extent)) {
    throw InputError(fmt::format("x_extent must be positive and finite, not {}", space.x_extent));
  }
  const auto cutoff = [reach = std::sqrt(space.x_extent)](auto /*earlier*/, auto arguments) {
    if (arguments.empty()) throw InputError("a momentum integral's first argument is the scale k");
    return reach * number_at(arguments, 0);
  };
  Quadrature quadrature{.axes = {{Rule::legendre(space.radial_order), fixed_limit(0), cutoff}}};

  const bool has_azimuth = angles > 1 && angles == d - 1;
  for (int cosine = 1; cosine <= angles - (has_azimuth ? 1 : 0); ++cosine) {
    const double exponent = (d - 2 - cosine) / 2.0;
    quadrature.axes.push_back(
        {Rule::jacobi(space.angular_order, exponent, exponent), fixed_limit(-1), fixed_limit(1)});
  }
  if (has_azimuth) {
    quadrature.axes.push_back(
        {Rule::periodic(space.angular_order), fixed_limit(0), fixed_limit(2 * pi)});
  }
  if (is_thermal) quadrature.axes.push_back(product_rule::frequency_axis(space));

  const double factor = (has_azimuth ? 1 : sphere_area(d - angles)) / std::pow(2 * pi, d);
  quadrature.integrand = [=, kernel = std::move(kernel)](auto variables, auto arguments) {
    std::vector<Values> results = kernel(variables, arguments);
    const Real measure = factor * pow(variables[0], d - 1);
    for (Values& values : results) {
      for (math::Traced& value : values) value = measure * runtime::as_real(value);
    }
    return results;
  };
  return quadrature;
}

void detail::move_scales(dynamic::Quadrature& quadrature,
                         const std::vector<std::size_t>& positions) {
  const auto picked = [positions]<class T>(std::span<const T> arguments) {
    std::vector<T> scales;
    scales.reserve(positions.size());
    for (const std::size_t position : positions) scales.push_back(arguments[position]);
    return scales;
  };
  for (dynamic::Axis& axis : quadrature.axes) {
    axis.high = [picked, high = axis.high](auto earlier, auto arguments) {
      return high(earlier, picked(arguments));
    };
    if (!axis.choose_rule) continue;
    axis.choose_rule = [picked, choose = axis.choose_rule](auto arguments) {
      return choose(picked(arguments));
    };
  }
}

FlowKernel::FlowKernel(const Source& source, std::string_view name)
    : name_(name), kernel_(source[name_ + "::kernel"]), constant_(source[name_ + "::constant"]) {}

std::vector<std::size_t> FlowKernel::scales(int angles, bool is_thermal, std::size_t inputs) const {
  const std::vector<std::string> all = kernel_.parameters();
  const std::vector<std::string> names = constant_.parameters();
  if (names.size() != inputs) {
    throw InputError(fmt::format("{} takes {} inputs ({}), and is given {}", name_, names.size(),
                                 fmt::join(names, ", "), inputs));
  }
  const std::size_t variables = all.size() - std::min(all.size(), inputs);
  if (std::cmp_not_equal(variables, 1 + angles + (is_thermal ? 1 : 0))) {
    throw InputError(fmt::format(
        "{} has the variables ({}), and the integral is over |q|, {} angle{} and {} frequency",
        name_, fmt::join(std::span(all).first(variables), ", "), angles, angles == 1 ? "" : "s",
        is_thermal ? "a" : "no"));
  }
  std::vector<std::size_t> positions;
  for (const std::string_view scale : {"k", "T"}) {
    if (scale == "T" && !is_thermal) break;
    const auto found = std::find(all.begin() + variables, all.end(), scale);
    if (found == all.end())
      throw InputError(fmt::format("{}::kernel has no input that is named {}", name_, scale));
    positions.push_back(found - all.begin() - variables);
  }
  return positions;
}

double x_extent_of(const std::function<double(double)>& regulator,
                   const std::function<double(double)>& dot, double tolerance) {
  const Rule rule = Rule::legendre(256);
  const auto flow = [&](double low, double high) {
    double sum = 0;
    for (std::size_t j = 0; j < rule.size(); ++j) {
      const double x = std::lerp(low, high, rule.nodes()[j]);
      sum += rule.weights()[j] * x * dot(x) / (x + regulator(x));
    }
    return (high - low) * sum;
  };
  constexpr int most_steps = 100;
  for (int step = 0; step < most_steps; ++step) {
    const double extent = std::pow(1.15, step);
    const double negligible = tolerance * std::abs(flow(0, extent));
    if (std::abs(flow(extent, 2 * extent)) < negligible &&
        std::abs(flow(2 * extent, 10 * extent)) < negligible) {
      return extent;
    }
  }
  throw InputError(fmt::format(
      "the regulator's flow is not finite, or does not fall to {} of its total", tolerance));
}

}  // namespace inlace
