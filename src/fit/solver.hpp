#pragma once

#include <span>

#include "fit/linearization.hpp"

namespace inlace::fitting {

/// The whole fit, to checked data on the device and from a checked start, which may be empty.
Fit solve(const Problem& problem, Linearizer& linearizer, const FitData& data,
          std::span<const double> start);

}  // namespace inlace::fitting
