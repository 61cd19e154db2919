#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "fit/groups.hpp"
#include "inputs/arguments.hpp"
#include "job/options.hpp"
#include "output/summary.hpp"

namespace inlace::cli {

/// One fit, or one for each group.
struct FitResults {
  Names names;
  std::optional<Groups> groups;
  std::vector<Fit> fits;
  /// As in GroupFits.
  std::map<std::size_t, std::string> refusals;
  std::optional<SharedFit> shared;

  std::size_t failures() const;
  bool converged() const { return failures() == 0 && (!shared || shared->fit.converged()); }
};

std::string_view name_of(ParameterState state);

/// What there is to tell of a fit besides its parameters.
NamedValues statistics_of(const Fit& fit);

/// Prints or writes them as the options ask, and warns of whatever should not be trusted.
void report_fits(const FitResults& results, const JobOptions& options, const DeviceInfo& device);

}  // namespace inlace::cli
