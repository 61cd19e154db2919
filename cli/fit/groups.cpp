#include "fit/groups.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <unordered_map>
#include <utility>

#include "inlace/fit_batch.hpp"
#include "inlace/text.hpp"

namespace inlace::cli {
namespace {

template <class Label>
void gather_groups(const std::vector<Label>& cells, Groups& groups) {
  std::vector<Label> labels;
  std::unordered_map<Label, std::size_t> numbers;
  std::vector<std::size_t> group_of_row;
  groups.offsets = {0};
  for (const Label& cell : cells) {
    const auto [entry, is_new] = numbers.try_emplace(cell, labels.size());
    if (is_new) labels.push_back(cell);
    groups.offsets.resize(labels.size() + 1);
    ++groups.offsets[entry->second + 1];
    group_of_row.push_back(entry->second);
  }
  std::partial_sum(groups.offsets.begin(), groups.offsets.end(), groups.offsets.begin());
  std::vector<std::int64_t> next = groups.offsets;
  groups.order.resize(cells.size());
  for (std::size_t row = 0; row < cells.size(); ++row)
    groups.order[next[group_of_row[row]]++] = row;
  groups.labels = std::move(labels);
}

/// 1.1 and 1.10 are two sections but one dose, and 01 and 1 may be two samples. Only 7 and 7.0
/// surely agree.
void require_one_spelling(const io::Table& table, const std::string& column) {
  const auto plain = [](std::string_view text) {
    const std::size_t last = text.find_last_not_of('0');
    const bool is_whole =
        last != std::string_view::npos && (text[last] == '.' || text[last] == ',');
    return is_whole ? text.substr(0, last) : text;
  };
  const std::vector<double>& values = table.column(column);
  std::unordered_map<double, std::string_view> spellings;
  for (std::size_t row = 0; row < table.labels().size(); ++row) {
    const std::string_view label = table.labels()[row];
    const std::string_view first = spellings.try_emplace(values[row], label).first->second;
    if (plain(first) == plain(label)) continue;
    throw InputError(fmt::format(
        "{}, column '{}': {} and {} are one number but two labels. Write them alike for one group, "
        "or put a letter before one of them for two",
        table.source(), column, io::excerpt(first), io::excerpt(label)));
  }
}

Fit unstarted(const Model& model, FitStatus status) {
  const std::vector<double> unknown(model.parameters, NAN);
  return {.params = unknown, .sd = unknown, .rss = NAN, .status = status};
}

template <class Real>
GroupFits fit_in_batch(const Model& model, const BatchData& data, FitOptions options) {
  for (std::size_t k = 0; k < model.parameters; ++k) {
    const auto [lower, upper] = options.bounds[k];
    if (std::isnan(options.start[k])) options.start[k] = std::clamp(0.0, lower, upper);
  }
  const Fits<Real> batch = BatchPlan(model, options).run<Real>(data);
  const auto width = static_cast<std::ptrdiff_t>(model.parameters);
  auto params = batch.params.begin();
  auto sd = batch.sd.begin();
  std::vector<Fit> fits;
  for (std::size_t k = 0; k < batch.reports.size(); ++k, params += width, sd += width) {
    const FitReport& report = batch.reports[k];
    if (std::isnan(batch.rss[k])) {
      fits.push_back(unstarted(model, report.status));
      continue;
    }
    fits.push_back(
        {.params = {params, params + width},
         .sd = {sd, sd + width},
         .is_covariance_absolute = options.absolute_sigma || options.loss == Loss::poisson,
         .rss = batch.rss[k],
         .points = static_cast<std::size_t>(report.points),
         .rank = static_cast<std::size_t>(report.rank),
         .dof = static_cast<std::size_t>(report.points - report.rank),
         .iterations = report.iterations,
         .status = report.status});
  }
  if (!batch.shared) return {std::move(fits)};
  SharedFit shared{.fit = *batch.shared};
  for (std::size_t k = 0; k < model.parameters; ++k) {
    if (options.shared[k]) shared.names.push_back(model.name(k));
  }
  return {std::move(fits), {}, std::move(shared)};
}

/// A linear model needs no start, but counts need one at which it is positive. Each group then
/// starts from the fit to all of them.
FitOptions with_pooled_start(FitOptions options, const FitPlan& plan, const FitData& data) {
  const auto is_open = [](double start) { return std::isnan(start); };
  if (options.loss == Loss::poisson && std::ranges::any_of(options.start, is_open)) {
    options.start = plan(data).params;
  }
  return options;
}

Fit fit_singly(const FitPlan& plan, FitData data, const Groups& groups, std::size_t group) {
  const auto narrow = [&](dynamic::ArrayRef& array) {
    array = dynamic::slice(array, groups.offsets[group], groups.offsets[group + 1]);
  };
  std::ranges::for_each(data.x, narrow);
  narrow(data.y);
  if (data.sigma) narrow(*data.sigma);
  Fit fit = plan(data);
  // As in a batch, since a table of many fits has no other way to flag it.
  if (std::ranges::count(fit.states, ParameterState::undetermined) > 0) {
    fit.status = FitStatus::singular;
  }
  fit.states.clear();
  fit.covariance.clear();
  return fit;
}

}  // namespace

Groups::Groups(const io::Table& table, std::string name) : column(std::move(name)) {
  // Longer serial numbers differ in digits that a double does not have.
  const auto is_exact = [](double value) { return std::abs(value) < 0x1p53; };
  const bool has_text = !table.labels().empty();
  if (has_text &&
      !(table.is_readable(column) && std::ranges::all_of(table.column(column), is_exact))) {
    gather_groups(table.labels(), *this);
    return;
  }
  const std::vector<double>& values = table.column(column);
  const auto missing = std::ranges::find_if(values, [](double value) { return std::isnan(value); });
  if (missing != values.end()) {
    throw InputError(fmt::format("{} is NaN in row {} (counting from 0), which is thus in no group",
                                 column, missing - values.begin()));
  }
  require_one_spelling(table, column);
  if (std::ranges::all_of(values, [&](double x) { return is_exact(x) && x == std::trunc(x); })) {
    gather_groups(std::vector<std::int64_t>(values.begin(), values.end()), *this);
  } else {
    gather_groups(values, *this);
  }
}

std::string Groups::label(std::size_t group) const {
  return std::visit([&](const auto& all) { return fmt::format("{}", all[group]); }, labels);
}

GroupFits fit_groups(const FitPlan& plan, const Model& model, const FitData& data,
                     const FitOptions& options, const Groups& groups) {
  if (groups.size() == 0) throw InputError("the table has no rows");
  // A batch gives a whole fit to one thread.
  constexpr std::size_t most_batched_points = 2048;
  const bool is_small = model.parameters <= most_batch_parameters &&
                        groups.order.size() <= most_batched_points * groups.size();
  // Singly, a linear fit is one pass, has the more precise sums, and finds its own start.
  constexpr std::size_t most_single_linear_fits = 1000;
  const bool is_better_singly = plan.is_linear() && (groups.size() <= most_single_linear_fits ||
                                                     options.loss != Loss::squares);

  const bool is_global = std::ranges::count(options.shared, true) > 0;
  const bool is_batched = is_global || (is_small && !is_better_singly);
  const bool is_float = options.compute.precision == Precision::f32;
  const BatchData batch{.points = data, .offsets = groups.offsets};
  GroupFits result{std::vector<Fit>(groups.size())};
  if (is_batched) {
    result = (is_float ? fit_in_batch<float>
                       : fit_in_batch<double>)(model, batch,
                                               is_global ? with_pooled_start(options, plan, data)
                                                         : options);
  }
  for (std::size_t k = 0; k < groups.size(); ++k) {
    Fit& fit = result.fits[k];
    // Only a single fit can say which row has kept a group from starting.
    const bool is_named = result.refusals.size() < most_named_groups;
    if (is_batched && !(is_named && std::isnan(fit.rss))) continue;
    // Alone, a group of a global fit has more parameters, and may fail for that.
    if (is_global && fit.status != FitStatus::bad_data) continue;
    try {
      Fit single = fit_singly(plan, data, groups, k);
      if (!is_global) fit = std::move(single);
    } catch (const FitError& error) {
      // All groups have the same start.
      if (error.status() == FitStatus::start_outside_bounds) throw;
      if (is_global && error.status() != fit.status) continue;
      fit = unstarted(model, error.status());
      if (is_named) result.refusals[k] = error.what();
    }
  }
  return result;
}

}  // namespace inlace::cli
