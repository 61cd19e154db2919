#include "inlace/momentum.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>

#include "jobs/trace.hpp"
#include "quadrature/gauss.hpp"

namespace inlace {
namespace {

using dynamic::Values;
using math::Real;
using std::numbers::pi;

/// Beyond this k / T, the thermal corrections to a mode of energy k are below exp(-30).
constexpr double coldest_ratio = 30;
constexpr std::size_t cold_order = 64;

dynamic::Limit fixed_limit(double value) {
  return [value](auto /*earlier*/, auto /*arguments*/) { return Real(value); };
}

Real number_at(std::span<const Values> arguments, std::size_t position) {
  return jobs::as_real(arguments[position].front());
}

/// The area of the unit sphere in d dimensions.
double sphere_area(int d) { return 2 * std::pow(pi, d / 2.0) / std::tgamma(d / 2.0); }

/// The integral over all frequencies, with w = k tan(theta), for limits 2 pi k / coldest_ratio
/// apart.
product_rule::WeightedNodes cold_nodes(std::size_t order, bool is_even) {
  constexpr double scale = coldest_ratio / (2 * pi);
  const Rule angles = Rule::legendre(order);
  std::vector<double> nodes;
  std::vector<double> weights;
  for (std::size_t j = 0; j < angles.size(); ++j) {
    const double tangent = std::tan(pi / 2 * angles.nodes()[j]);
    nodes.push_back(scale * tangent);
    if (!is_even) nodes.push_back(-scale * tangent);
    weights.resize(nodes.size(),
                   scale * (1 + tangent * tangent) * angles.weights()[j] / (is_even ? 2 : 4));
  }
  return {nodes, weights};
}

Rule cold_rule(bool is_even) {
  const auto [nodes, weights] = cold_nodes(cold_order, is_even);
  const auto [fewer_nodes, fewer_weights] = cold_nodes(cold_order / 2, is_even);
  return {nodes, weights, Rule(fewer_nodes, fewer_weights)};
}

/// Picks a run's rule for the frequency from k and T, and keeps those that it has made.
class FrequencyRules {
 public:
  explicit FrequencyRules(const MomentumSpace& space) : space_(space) {}

  Rule operator()(std::span<const dynamic::Argument> arguments) {
    const auto number = [&](std::size_t position) {
      const dynamic::Argument& argument = arguments[position];
      if (argument.role != dynamic::Role::number) {
        throw InputError("at a temperature, k and T are numbers that the whole batch shares");
      }
      return std::visit([](auto value) { return static_cast<double>(value); }, argument.number);
    };
    const std::size_t order = order_for(number(0), number(1));
    auto found = made_.find(order);
    if (found == made_.end()) {
      const bool is_even = space_.is_even;
      found =
          made_.emplace(order, order == 0 ? cold_rule(is_even) : Rule::matsubara(order, is_even))
              .first;
    }
    return found->second;
  }

 private:
  /// Zero for the integral.
  std::size_t order_for(double k, double temperature) const {
    if (k <= 0 || temperature < 0 || !std::isfinite(k + temperature)) {
      throw InputError(
          fmt::format("k must be positive and the temperature not negative, but they are {} and {}",
                      k, temperature));
    }
    if (temperature > 0 && space_.matsubara_order != 0) return space_.matsubara_order;
    if (k > coldest_ratio * temperature) return 0;
    // Monien's rule reaches frequencies that grow like the square of its order.
    constexpr double reach = 400;
    const auto order = 5 + static_cast<std::size_t>(std::sqrt(4 * reach * k / temperature) / pi);
    return std::max<std::size_t>(order + order % 2, 8);
  }

  MomentumSpace space_;
  std::map<std::size_t, Rule> made_;
};

dynamic::Axis frequency_axis(const MomentumSpace& space) {
  // The two spacings agree where the rules change over, so rounding cannot mismatch them.
  const auto spacing = [is_automatic = space.matsubara_order == 0](auto /*earlier*/,
                                                                   auto arguments) {
    const Real temperature = number_at(arguments, 1);
    const Real coldest = number_at(arguments, 0) / coldest_ratio;
    return 2 * pi * select(temperature > (is_automatic ? coldest : 0), temperature, coldest);
  };
  const std::size_t typical = space.matsubara_order != 0 ? space.matsubara_order : 32;
  return {Rule::matsubara(typical, space.is_even), fixed_limit(0), spacing, FrequencyRules(space)};
}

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
  if (is_thermal) quadrature.axes.push_back(frequency_axis(space));

  const double factor = (has_azimuth ? 1 : sphere_area(d - angles)) / std::pow(2 * pi, d);
  quadrature.integrand = [=, kernel = std::move(kernel)](auto variables, auto arguments) {
    std::vector<Values> results = kernel(variables, arguments);
    const Real measure = factor * pow(variables[0], d - 1);
    for (Values& values : results) {
      for (math::Traced& value : values) value = measure * jobs::as_real(value);
    }
    return results;
  };
  return quadrature;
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
