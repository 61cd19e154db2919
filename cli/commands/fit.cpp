#include <fmt/core.h>

#include <chrono>
#include <utility>

#include "command_line/command.hpp"
#include "fit/names.hpp"
#include "fit/plot.hpp"
#include "fit/table_ranges.hpp"

namespace inlace::cli {
namespace {

class FitCommand : public Command {
 public:
  Usage usage() override {
    const OptionList data{
        {"FILE", &file_, "A table: text, .npy or .pqr"},
        {"--y Y", &y_, "What is observed: a column or a formula of columns"},
        {"--sigma COL", &sigma_, "Its standard deviation, likewise; inf drops a row"},
        {"--by COL", &by_, "One fit for each value of this column, which may be text"},
        {"--plot FILE", &plot_, "Draw the data, the model and the residuals as .svg", {}, true}};
    return {.name = "fit",
            .operands = "FILE [FORMULA]",
            .summary = "Fit a formula or a basis to a table by least squares",
            .examples =
                {"inlace fit decay.csv 'a*exp(-t/tau)' --y counts --start a=100,tau=1",
                 "inlace fit wells.csv 'a*dose/(b + dose)' --y signal --start a=5,b=1 --by well",
                 "inlace fit decay.csv --basis poly --terms 4 --x t --y counts --plot fit.svg"},
            .options = {data, model_.describe(), solver_.describe(), job_.describe()}};
  }

  ExitStatus run() const override {
    if (!solver_.shared.empty() && !by_) throw InputError("--shared needs the groups of --by COL");
    const Constants constants = job_.code.constants();
    const Device device = job_.open_device();
    const io::Table table = read_fit_table(file_, sigma_ ? Names{y_, *sigma_} : Names{y_}, by_,
                                           model_, solver_, job_.code);
    const BoundModel bound = model_.bind(job_.code, constants, table);
    FitOptions options = solver_.for_parameters(bound.model.names, constants);
    options.compute = job_.on(device);

    FitResults results{bound.model.names};
    if (by_) results.groups.emplace(table, table.respelled(*by_));
    const std::optional<Groups>& groups = results.groups;
    if (plot_) check_plot(*plot_, groups ? groups->size() : 1);
    const FitPoints points({bound.predictors, y_, sigma_}, table,
                           groups ? groups->order : std::span<const std::size_t>(), job_.code);

    const auto start = std::chrono::steady_clock::now();
    const FitPlan plan(bound.model, points.data(), options);
    if (!plan.is_linear()) require_starts(bound, options, table);
    if (groups) {
      auto [fits, refusals, shared] =
          fit_groups(plan, bound.model, points.data(), options, *groups);
      results.fits = std::move(fits);
      results.refusals = std::move(refusals);
      results.shared = std::move(shared);
    } else {
      results.fits = {plan(points.data())};
    }
    require_in_range(job_.code.tables, bound.model, points, options, results);
    const auto elapsed = std::chrono::steady_clock::now() - start;

    report_fits(results, job_, device.info());
    if (plot_) plot_fits(*plot_, bound, points, options, results);
    job_.print_timing(fmt::format("fit of {} rows", table.rows()), device.info(), elapsed);
    return results.converged() ? ExitStatus::done : ExitStatus::not_converged;
  }

 private:
  std::string file_;
  std::string y_;
  std::optional<std::string> sigma_;
  std::optional<std::string> by_;
  std::optional<std::string> plot_;
  ModelOptions model_;
  SolverOptions solver_;
  JobOptions job_;
};

}  // namespace

std::unique_ptr<Command> fit_command() { return std::make_unique<FitCommand>(); }

}  // namespace inlace::cli
