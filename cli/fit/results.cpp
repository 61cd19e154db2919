#include "fit/results.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <nlohmann/json.hpp>

#include "output/json.hpp"

namespace inlace::cli {
namespace {

struct FitTable {
  std::vector<io::TextColumn> texts;
  std::vector<io::OutputColumn> numbers;
};

FitTable row_per_parameter(const FitResults& results) {
  const Fit& fit = results.fits.front();
  return {{{"parameter", results.names}}, {{"value", fit.params}, {"sd", fit.sd}}};
}

FitTable row_per_group(const FitResults& results, const Groups& groups) {
  FitTable table;
  std::visit(
      [&]<class Label>(const std::vector<Label>& labels) {
        if constexpr (std::is_same_v<Label, std::string>) {
          table.texts.push_back({groups.column, labels});
        } else {
          table.numbers.push_back({groups.column, labels});
        }
      },
      groups.labels);
  const auto add = [&](std::string name, const std::function<double(const Fit&)>& field) {
    std::vector<double> values(results.fits.size());
    std::ranges::transform(results.fits, values.begin(), field);
    table.numbers.push_back({std::move(name), std::move(values)});
  };
  for (std::size_t k = 0; k < results.names.size(); ++k) {
    add(results.names[k], [k](const Fit& fit) { return fit.params[k]; });
    add(results.names[k] + "_sd", [k](const Fit& fit) { return fit.sd[k]; });
  }
  add("rss", &Fit::rss);
  add("dof", &Fit::dof);
  add("converged", &Fit::converged);
  return table;
}

void print_parameters(const Fit& fit, const Names& names) {
  std::size_t width = 20;
  for (const std::string& name : names) width = std::max(width, name.size() + 1);
  fmt::print("{:<{}}{:<20}{}\n", "parameter", width, "value", "standard error");
  for (std::size_t k = 0; k < names.size(); ++k) {
    const bool is_free = fit.states[k] == ParameterState::free;
    fmt::print("{:<{}}{:<20.11g}{}\n", names[k], width, fit.params[k],
               is_free ? fmt::format("{:.5g}", fit.sd[k]) : std::string(name_of(fit.states[k])));
  }
  fmt::print("\n");
  print_named_values(stdout, statistics_of(fit));
}

void warn_of_fit(const Fit& fit, const Names& names) {
  if (!fit.converged()) fmt::print(stderr, "warning: not converged: {}\n", describe(fit.status));
  Names undetermined;
  for (std::size_t k = 0; k < names.size(); ++k) {
    if (fit.states[k] == ParameterState::undetermined) undetermined.push_back(names[k]);
  }
  if (!undetermined.empty()) {
    fmt::print(stderr, "warning: the data do not determine {}; other values fit as well\n",
               fmt::join(undetermined, ", "));
  }
  if (fit.dof == 0 && !fit.is_covariance_absolute) {
    fmt::print(stderr, "warning: no degree of freedom is left to estimate errors from\n");
  }
}

void warn_of_groups(const FitResults& results, const Groups& groups) {
  std::size_t named = 0;
  for (std::size_t k = 0; k < groups.size() && named < most_named_groups; ++k) {
    if (results.fits[k].converged()) continue;
    const auto refusal = results.refusals.find(k);
    const bool is_refused = refusal != results.refusals.end();
    fmt::print(stderr, "warning: {}{} {}: {}\n", is_refused ? "among the rows of " : "",
               groups.column, groups.label(k),
               is_refused ? refusal->second : describe(results.fits[k].status));
    ++named;
  }
  if (named == 0) return;
  fmt::print(stderr, "warning: {} of {} fits did not converge\n", results.failures(),
             groups.size());
}

void add_fit(Json& object, const Fit& fit, const Names& names) {
  for (std::size_t k = 0; k < names.size(); ++k) {
    object["parameters"][names[k]] = fit.params[k];
    object["sd"][names[k]] = fit.sd[k];
    if (!fit.states.empty()) object["states"][names[k]] = std::string(name_of(fit.states[k]));
  }
  add_named_values(object, statistics_of(fit));
  object["converged"] = fit.converged();
  for (auto row = fit.covariance.begin(); row != fit.covariance.end(); row += std::ssize(names)) {
    object["covariance"].push_back(std::vector(row, row + std::ssize(names)));
  }
}

void print_as_json(const FitResults& results, const DeviceInfo& device, Precision precision) {
  auto object = json_heading(device, precision);
  if (!results.groups) {
    add_fit(object, results.fits.front(), results.names);
    return print_object(object);
  }
  object["converged"] = results.converged();
  if (results.shared) add_fit(object["shared"], results.shared->fit, results.shared->names);
  auto& list = object["fits"] = Json::array();
  for (std::size_t k = 0; k < results.fits.size(); ++k) {
    auto& fit = list.emplace_back();
    std::visit([&](const auto& labels) { fit["group"] = labels[k]; }, results.groups->labels);
    add_fit(fit, results.fits[k], results.names);
  }
  print_object(object);
}

}  // namespace

std::size_t FitResults::failures() const {
  return std::ranges::count(fits, false, &Fit::converged);
}

std::string_view name_of(ParameterState state) {
  constexpr std::array names{"free", "fixed", "at lower bound", "at upper bound", "undetermined"};
  return names.at(static_cast<std::size_t>(state));
}

NamedValues statistics_of(const Fit& fit) {
  NamedValues entries{{"status", std::string(describe(fit.status))},
                      {"rss", fit.rss},
                      {"points", fit.points},
                      {"rank", fit.rank},
                      {"dof", fit.dof},
                      {"iterations", static_cast<std::size_t>(fit.iterations),
                       fit.is_linear ? "(linear model)" : ""}};
  if (!fit.covariance.empty()) entries.push_back({"condition", fit.condition});
  entries.push_back(fit.is_covariance_absolute
                        ? NamedValue{"errors", std::string("absolute"), "(not scaled by rss/dof)"}
                        : NamedValue{"errors", std::string("scaled"), "(variances times rss/dof)"});
  return entries;
}

void report_fits(const FitResults& results, const JobOptions& options, const DeviceInfo& device) {
  const std::optional<Groups>& groups = results.groups;
  const FitTable table = groups ? row_per_group(results, *groups) : row_per_parameter(results);
  if (options.output) io::write_table(*options.output, table.numbers, table.texts);
  if (options.json) {
    print_as_json(results, device, options.code.precision());
  } else if (!groups) {
    print_parameters(results.fits.front(), results.names);
  } else if (!options.output) {
    io::write_csv(stdout, table.numbers, table.texts);
  } else if (results.shared) {
    print_parameters(results.shared->fit, results.shared->names);
  }
  if (results.shared && !std::isnan(results.shared->fit.rss))
    warn_of_fit(results.shared->fit, results.shared->names);
  groups ? warn_of_groups(results, *groups) : warn_of_fit(results.fits.front(), results.names);
}

}  // namespace inlace::cli
