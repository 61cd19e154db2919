#pragma once

// The integral of a function that cannot be traced, by the adaptive method of integrate().

#include <cstddef>
#include <functional>
#include <span>

#include "inlace/dynamic_integration.hpp"

namespace inlace {

/// A function of one variable, of which only the values are known.
struct HostIntegrand {
  /// As the atol of a component that is only carried along. It leaves out a tail that converges by
  /// oscillating, where its own integral may not.
  static constexpr double any_error = 1e300;

  /// It is called on the caller's thread, and never on a limit or a point. It may give NaN at
  /// places that only probe an end.
  std::function<void(double x, std::span<double> values)> function;
  std::size_t components = 1;
  /// A finite range starts as so many regions of 20 nodes. A narrower feature may go unseen.
  int first_regions = 16;
};

/// In f64, whatever the options' `compute` and `method` say. Throws InputError for bad options, and
/// what the function throws.
Integration integrate_on_host(const HostIntegrand& integrand, double low, double high,
                              IntegrationOptions options);

}  // namespace inlace
