#pragma once

// Product rules for programs that learn their axes and arguments only at run time. quadrature.hpp
// and momentum.hpp are thin layers over this one.

#include <cstddef>
#include <functional>
#include <span>
#include <vector>

#include "inlace/dynamic.hpp"
#include "inlace/rule.hpp"

namespace inlace::dynamic {

/// Receives the variables of integration and the Values of each argument. Returns Values for each
/// result; a complex number is two reals.
using Integrand = std::function<std::vector<Values>(std::span<const math::Real> variables,
                                                    std::span<const Values> arguments)>;

/// Receives the variables of the earlier axes and the Values of each argument.
using Limit = std::function<math::Real(std::span<const math::Real> earlier,
                                       std::span<const Values> arguments)>;

struct Axis {
  Rule rule;
  Limit low;
  Limit high;
  /// If set, it picks the rule for each run, and `rule` is only a typical one with the same
  /// extra_power(). Another rule compiles nothing. The plan keeps this function.
  std::function<Rule(std::span<const Argument>)> choose_rule;
};

/// `result[i] = constant + the weighted sum of the integrand over the product of the axes`, where
/// row arguments give record i. Without row arguments there is one row.
///
/// The plan's results come in blocks, each shaped like what the integrand returns: the value; the
/// derivative by each of `derivatives_by`; at order 2 the second derivatives by (0, 0), (0, 1), ...
/// (1, 1), ...; and with `estimates_error` all of those again, as errors.
struct Quadrature {
  Integrand integrand;
  std::vector<Axis> axes;
  /// Optional. It has the integrand's shape, and is added once.
  Function constant;
  /// Positions of arguments that are one real each. The limits vary with them too.
  std::vector<std::size_t> derivatives_by;
  int derivative_order = 1;
  /// The error is the distance from the sum under each axis's Rule::coarser().
  bool estimates_error = false;

  /// How often a run evaluates the integrand for each row.
  std::size_t evaluations() const;
};

/// Traces the functions once. Arguments are rows, numbers or lookups. Throws InputError.
Plan quadrature_plan(const Quadrature& quadrature, std::span<const Argument> arguments,
                     const Options& options);

/// The measure d^dq / (2 pi)^d up to |q| = k sqrt(x_extent), and its rule.
struct MomentumSpace {
  /// With the time direction, if there is a temperature.
  int dimensions = 4;
  double x_extent = 1;
  std::size_t radial_order = 32;
  std::size_t angular_order = 8;
  /// At a temperature: whether the kernel is even in the frequency, which halves the work.
  bool is_even = false;
  /// At a temperature: Rule::matsubara()'s order. With 0, each run chooses it from k / T.
  std::size_t matsubara_order = 0;
};

/// Argument 0 is the scale k, and if `is_thermal`, argument 1 is the temperature. The kernel's
/// variables are |q|, the angles, and if `is_thermal` the frequency. Throws InputError.
Quadrature momentum_quadrature(const MomentumSpace& space, int angles, bool is_thermal,
                               Integrand kernel);

}  // namespace inlace::dynamic
