#pragma once

#include <functional>
#include <span>

#include "solvers/fit/trust_region.hpp"

namespace inlace::fitting {

/// Sees the misfit after each pass with exact derivatives, infinite if there is none. It may throw.
using Progress = std::function<void(double misfit)>;

/// All of a Fit but its status and iterations. `misfit` is the root of its rss.
Fit summarize(const Problem& problem, const Iterate& best, const Factor& factor, double misfit);

/// The whole fit, to checked data on the device and from a checked start, which may be empty. The
/// data may be one rank's share of `whole`, which is what errors speak of.
Fit solve(const Problem& problem, Linearizers& linearizers, const FitData& data,
          const FitData& whole, std::span<const double> start, const Progress& progress = {});

}  // namespace inlace::fitting
