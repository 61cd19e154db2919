#pragma once

// Integration to a tolerance, for programs that learn their variables and arguments only at run
// time. integrate.hpp is a thin layer over this one, and docs/integrate.md describes both.

#include <cstddef>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "inlace/dynamic_quadrature.hpp"

namespace inlace {

enum class IntegrationMethod {
  automatic,  ///< adaptive, or in several dimensions vegas wherever that is ahead
  adaptive,   ///< Gauss rules on regions that are split or given more nodes; up to 12 dimensions
  qmc,        ///< a randomly shifted lattice
  vegas,      ///< the same under a map that is trained to follow the integrand
};

/// "auto", "adaptive", "qmc" or "vegas".
std::string_view name_of(IntegrationMethod method);

enum class IntegrationStatus {
  converged,
  not_finite,    ///< the integrand is NaN or infinite at `location`
  divergent,     ///< the integral does not settle towards `location`
  rounding,      ///< the precision does not allow the tolerance
  budget_spent,  ///< max_evaluations or max_regions was reached
  cancelled,
};

/// One number for all components of an integrand, or one for each.
struct Tolerance {
  Tolerance() = default;
  Tolerance(double all) : values{all} {}
  Tolerance(std::initializer_list<double> each) : values(each) {}
  Tolerance(std::vector<double> each) : values(std::move(each)) {}

  std::vector<double> values;
};

/// Where VEGAS puts its samples. Each axis has the edges of equally likely bins, rising from 0 to 1
/// across its range.
struct VegasMap {
  std::vector<std::vector<double>> edges;
};

struct IntegrationProgress {
  std::size_t finished = 0;
  std::size_t integrals = 0;
  std::uint64_t evaluations = 0;
};

struct IntegrationOptions {
  /// A component has converged once its error is within rtol |value| or atol, or if it is zero to
  /// rounding. By default rtol is 1e-8, or 1e-4 in f32, and atol is 0.
  Tolerance rtol;
  Tolerance atol;
  IntegrationMethod method = IntegrationMethod::automatic;
  /// Both count for each integral of a batch.
  std::uint64_t max_evaluations = 500'000'000;
  std::size_t max_regions = 200'000;
  /// The same seed on the same device gives the same bits.
  std::uint64_t seed = 0;
  /// For each variable, places where the integrand jumps or peaks. Only those hidden in loops and
  /// lookups need to be given. They do not apply to a variable whose limits depend on another.
  std::vector<std::vector<double>> points;
  /// From an earlier result, to sample by without training.
  VegasMap map;
  /// Called on the caller's thread between launches. Returning false cancels what is unfinished.
  std::function<bool(const IntegrationProgress&)> progress;
  /// Read when a plan is made.
  Options compute;
};

/// The outcome of one integral. Unless it has converged, the value is the best that was found.
struct Integration {
  /// Of the first component.
  double value = 0;
  double error = 0;
  /// Whether every component has.
  bool converged = false;
  IntegrationStatus status = IntegrationStatus::cancelled;
  /// The one that gave the value.
  IntegrationMethod method = IntegrationMethod::adaptive;
  std::uint64_t evaluations = 0;
  /// Of all components in order. A complex number is two.
  std::vector<double> values;
  std::vector<double> errors;
  /// After a failure, the variables at the place to blame, if there is one.
  std::vector<double> location;
  /// If `method` is vegas.
  VegasMap map;

  /// The status and the location in words. Without names, the variables are x1, x2...
  std::string reason(std::span<const std::string> names = {}) const;
};

namespace dynamic {

struct Range {
  Limit low;
  Limit high;
};

/// The outermost range comes first. A limit may be infinite unless it depends on a variable.
struct IntegralDefinition {
  Integrand integrand;
  std::vector<Range> ranges;
};

/// An integral with its kernels. It keeps the definition's functions, and traces them again when it
/// first needs another kernel, so they must go on computing the same. Threads may share a plan, and
/// take turns.
class IntegrationPlan {
 public:
  /// Arguments are rows, numbers or lookups, and only show their kinds. Throws InputError.
  IntegrationPlan(IntegralDefinition definition, std::span<const Argument> arguments,
                  const Options& options);

  const Device& device() const;
  Precision precision() const;
  /// What the integrand returns.
  std::span<const ResultShape> results() const;

  /// One integral per row, or one if there are no row arguments. It waits for the device. Throws
  /// InputError for bad arguments or options; failing to converge is only a status.
  std::vector<Integration> run(std::span<const Argument> arguments,
                               const IntegrationOptions& options) const;

 private:
  class State;
  std::shared_ptr<State> state_;
};

}  // namespace dynamic

}  // namespace inlace
