#include "runtime/far/field.hpp"

#include <algorithm>
#include <cmath>
#include <deque>
#include <limits>

#include "runtime/far/proxies.hpp"
#include "runtime/far/sample.hpp"
#include "runtime/far/sorted_cloud.hpp"
#include "runtime/far/traversal.hpp"
#include "runtime/far/tuning.hpp"

namespace inlace::far {
namespace {

constexpr std::size_t checked_rows = 256;
/// They only give the size of the results.
constexpr std::size_t pilot_rows = 32;
constexpr int most_attempts = 6;
/// The share of the tolerance for what the bounds let go unseen: as planned, and at most.
constexpr double planned_oversight = 0.03;
constexpr double most_oversight = 0.2;

/// Of the rows, and of the columns. They may be the same.
using BothCells = std::array<std::shared_ptr<const Cells>, 2>;

/// The blocks of one cloud at one accuracy.
struct Layout {
  Accuracy accuracy;
  BothCells cells;
  Interactions interactions;
};

/// How the results of one attempt compare with the tolerance.
struct Finding {
  /// The largest among the results, as a share of its norm.
  double error = 0;
  /// The same for the most that it may be, and for what the bounds let go unseen.
  double highest_error = 0;
  double oversight = 0;
  /// And for what may have been lost to underflow.
  double underflow = 0;
  /// For each result.
  std::vector<double> norms;
};

/// Where the two are the same infinity, or both NaN, nothing is wrong.
double distance_between(double a, double b) {
  return a == b || (!std::isfinite(a) && !std::isfinite(b)) ? 0 : std::abs(a - b);
}

double share_of(double part, double whole) { return part == 0 ? 0 : part / whole; }

template <class Real>
class FieldOf final : public Field {
 public:
  FieldOf(const Form& form, const codegen::Job& direct, const runtime::Engine::Setting& setting,
          double tolerance)
      : form_(form),
        backend_(setting.backend),
        tolerance_(tolerance),
        steps_(backend_),
        jobs_(form, direct, setting, tolerance),
        sorted_(form, direct, backend_, steps_, jobs_),
        proxies_{{{backend_, steps_}, {backend_, steps_}}} {
    std::vector<int> table(form.job.results.size() + 1);
    for (const Form::Potential& potential : form.potentials) ++table[potential.number + 1];
    std::partial_sum(table.begin(), table.end(), table.begin());
    for (const Form::Potential& each : form.potentials) table.push_back(each.row_factor);
    potential_table_.assign(backend_, table);
  }

  Approximation sum(const runtime::Engine::Run& run, const Cloud& cloud,
                    bool may_decline) override {
    while (kept_.size() <= cloud.number)
      kept_.push_back({{{{backend_, steps_}, {backend_, steps_}}}});
    Kept& kept = kept_[cloud.number];
    report_ = {.work = 0, .kept_tree = take(kept, run, cloud)};
    report_.reason = approximate(kept);
    if (!report_.reason.empty()) {
      kept.layout.reset();
      report_.order = 0;
      report_.error = 0;
      report_.work += 1;
      if (may_decline) return report_;
      sorted_.sum(codegen::rectangle_of(sorted_.share(), {0, sorted_.sizes()[1]}), kept.excluded,
                  false);
    }
    sorted_.store();
    return report_;
  }

  void forget_from(std::size_t number) override {
    if (kept_.size() > number) backend_.synchronize();
    while (kept_.size() > number) kept_.pop_back();
  }

 private:
  using Steps = FarSteps<Real>;

  /// What serves a cloud again as long as its points stay where they are.
  struct Kept {
    /// Of the columns, and of the rows unless they are the same points.
    std::array<PointSet<Real>, 2> points;
    bool is_one_set = false;
    /// False while the rest may not fit the points.
    bool is_whole = false;
    std::array<std::int64_t, 2> origins{};
    typename SortedCloud<Real>::Exclusions given_exclusions;
    typename SortedCloud<Real>::Exclusions excluded;
    std::vector<double> constants;
    /// The last that passed.
    std::optional<Layout> layout;

    PointSet<Real>& of(std::size_t side) { return points[is_one_set ? 1 : side]; }
  };

  /// Returns whether the trees are those of the last run.
  bool take(Kept& kept, const runtime::Engine::Run& run, const Cloud& cloud) {
    const std::array axes{sorted_.axes_of(run, cloud, 0), sorted_.axes_of(run, cloud, 1)};
    const std::array sizes{cloud.rows.size(), cloud.columns.size()};
    bool is_same = std::exchange(kept.is_whole, false);
    is_same &= !kept.points[1].update(axes[1], sizes[1]);
    const bool is_one_set =
        (axes[0] == axes[1] && sizes[0] == sizes[1]) || kept.points[1].holds(axes[0], sizes[0]);
    is_same &= std::exchange(kept.is_one_set, is_one_set) == is_one_set;
    if (!is_one_set) is_same &= !kept.points[0].update(axes[0], sizes[0]);
    sorted_.take(run, cloud, {kept.of(0).order(), kept.of(1).order()});

    if (!is_same || kept.origins != sorted_.inputs().origins ||
        kept.given_exclusions != run.domain.exclusions) {
      kept.layout.reset();
      kept.origins = sorted_.inputs().origins;
      kept.given_exclusions = run.domain.exclusions;
      kept.excluded = sorted_.find_excluded();
    }
    if (std::vector<double> constants = find_constants(); constants != kept.constants) {
      kept.layout.reset();
      kept.constants = std::move(constants);
    }
    kept.is_whole = true;
    return is_same;
  }

  std::vector<double> find_constants() {
    const std::int64_t count = std::ssize(jobs_.constants());
    if (count == 0) return {};
    jobs_.find_constants(sorted_.inputs(), numbers_.reserve(backend_, count * sizeof(Real)));
    return read_numbers(count);
  }

  /// Leaves results that have passed the check, or says why not.
  std::string approximate(Kept& kept) {
    if (kept.of(0).boxes().empty() || kept.of(1).boxes().empty()) return "a position is not finite";
    if (!measure_factors()) return "a factor of a row or a column is not finite";
    std::optional<Layout> layout = std::exchange(kept.layout, std::nullopt);
    std::optional<Accuracy> accuracy =
        layout ? layout->accuracy : first_accuracy_for(tolerance_, form_.dimensions());
    std::vector<double> norms = layout ? std::vector<double>() : guess_norms(kept);
    bool is_fast = jobs_.may_hurry();
    double spent = 0;
    double last_error = HUGE_VAL;
    while (accuracy && report_.attempts < most_attempts) {
      // One set that meets itself is summed directly from both ends at once.
      const double affordable = (kept.is_one_set ? 0.5 : 0.7) * all_pairs() - spent / 2;
      const bool is_kept = layout.has_value();
      const BothCells cells = is_kept ? layout->cells : cells_of(kept, *accuracy);
      // A GPU does this while the host pairs the cells.
      ascend(kept, cells);
      if (!is_kept) layout = lay_out(kept, *accuracy, cells, norms, affordable);
      if (!layout) {
        return report_.attempts == 0 ? "too few pairs are far apart and smooth"
                                     : "the tolerance takes more work than the direct sum";
      }
      evaluate(kept, *layout, is_fast);
      const Finding found = check(kept, layout->interactions);
      spent += layout->interactions.cost;
      ++report_.attempts;
      report_.order = accuracy->order;
      report_.error = found.error;
      const double worst = found.highest_error + found.oversight + found.underflow;
      if (worst <= tolerance_ * (1 - worst)) {
        kept.layout = std::move(layout);
        return {};
      }
      layout.reset();
      // What other weights could do without, such as all of it for zeros, says nothing of the
      // order.
      if (is_kept && found.oversight > most_oversight * tolerance_) {
        norms = guess_norms(kept);
        continue;
      }
      if (found.underflow > most_oversight * tolerance_) {
        return "the factors of rows and columns span too much of this precision's range";
      }
      if (!std::isfinite(worst)) return "the far field is not finite, or not known to be zero";
      norms = found.norms;
      if (found.oversight > most_oversight * tolerance_ && found.highest_error < tolerance_ / 2) {
        continue;
      }
      // A higher order does nothing about rounding.
      if (found.error > last_error / 1.5 && !std::exchange(is_fast, false)) break;
      last_error = found.error;
      const double miss = std::max(found.highest_error / tolerance_, 1.0);
      accuracy = accuracy_for(accuracy->usual_error() / (2 * miss), form_.dimensions());
    }
    return "a higher order no longer lowers the error, as for a rough function or at the end of "
           "the precision";
  }

  double all_pairs() const {
    return static_cast<double>(sorted_.share().size()) * static_cast<double>(sorted_.sizes()[1]);
  }

  std::vector<double> read_numbers(std::int64_t count) const {
    const std::vector<Real> numbers = read<Real>(backend_, numbers_.get(), count);
    return {numbers.begin(), numbers.end()};
  }

  Norms measure(void* values, std::size_t channels, Span records) {
    const std::int64_t count = ceil_div(records.size(), Steps::CHUNK_RECORDS) * channels;
    steps_.clear();
    auto& in = steps_.in;
    steps_.reserve(in.numbers, numbers_, count);
    in.values = static_cast<Real*>(values);
    in.channels = static_cast<std::int64_t>(channels);
    in.first = records.first;
    in.end = records.end;
    steps_.run(Steps::MEASURE, count);
    return {records.size(), channels, read_numbers(count)};
  }

  /// Finds `gains_` and `factor_gains_`, and returns whether they are finite.
  bool measure_factors() {
    std::array<std::vector<double>, 2> sizes;
    for (std::size_t side = 0; side < 2; ++side) {
      const std::int64_t records = sorted_.sizes()[side];
      const std::size_t count = form_.factors[side].size();
      void* factors = factors_[side].reserve(backend_, records * count * sizeof(Real));
      jobs_.find_factors(side, sorted_.inputs(), records, factors);
      const Norms norms = measure(factors, count, side == 0 ? sorted_.share() : Span{0, records});
      for (std::size_t k = 0; k < count; ++k) {
        sizes[side].push_back(side == 0 ? norms.of_all(k) : norms.bound_on_sum(k));
        if (!std::isfinite(sizes[side].back())) return false;
      }
    }
    gains_.assign(form_.results.size(), std::vector<double>(form_.kernels.size()));
    factor_gains_.assign(form_.results.size(), 0);
    for (const Form::Potential& potential : form_.potentials) {
      const double of_rows = sizes[0][potential.row_factor];
      for (const auto [kernel, factor] : potential.terms) {
        gains_[potential.result][kernel] += of_rows * sizes[1][factor];
        factor_gains_[potential.result] += std::sqrt(sorted_.share().size()) * sizes[1][factor] +
                                           of_rows * static_cast<double>(sorted_.sizes()[1]);
      }
    }
    return true;
  }

  std::vector<std::vector<Real>> sum_rows(const Kept& kept, std::span<const int> places) {
    report_.work += share_of(std::ssize(places), sorted_.share().size());
    return sorted_.sum_rows(places, kept.excluded);
  }

  /// From the median of a few rows, which is low if anything.
  std::vector<double> guess_norms(const Kept& kept) {
    const Span share = sorted_.share();
    std::vector<int> places(pilot_rows);
    for (std::size_t k = 0; k < pilot_rows; ++k) {
      places[k] = share.first + (2 * k + 1) * share.size() / (2 * pilot_rows);
    }
    std::vector<double> norms;
    for (const std::vector<Real>& result : sum_rows(kept, places)) {
      std::vector<double> sizes(pilot_rows);
      for (std::size_t k = 0; k < result.size(); ++k) {
        double& size = sizes[k * pilot_rows / result.size()];
        if (std::isfinite(result[k])) size = std::hypot(size, result[k]);
      }
      std::erase(sizes, 0);
      std::ranges::sort(sizes);
      norms.push_back(sizes.empty() ? 0 : sizes[sizes.size() / 2] * std::sqrt(share.size()));
    }
    return norms;
  }

  /// For each kernel, how much of it may go unseen in every pair at once.
  std::vector<double> limits_for(std::span<const double> norms) const {
    std::vector<double> limits(form_.kernels.size(), std::numeric_limits<double>::max());
    for (std::size_t n = 0; n < norms.size(); ++n) {
      const auto used = std::ranges::count_if(gains_[n], [](double gain) { return gain > 0; });
      for (std::size_t k = 0; k < limits.size(); ++k) {
        if (gains_[n][k] == 0) continue;
        limits[k] = std::min(limits[k], planned_oversight * tolerance_ * norms[n] / gains_[n][k] /
                                            static_cast<double>(used));
      }
    }
    return limits;
  }

  BothCells cells_of(Kept& kept, Accuracy accuracy) const {
    const auto of = [&](std::size_t side, Span places) {
      return std::make_shared<const Cells>(
          kept.of(side).tree(), kept.of(side).boxes(), places, accuracy.order,
          leaf_size_for(accuracy, form_.dimensions(), jobs_.proxy_cost(), backend_.target()),
          std::numeric_limits<Real>::epsilon());
    };
    const Span all{0, sorted_.sizes()[1]};
    const auto columns = of(1, all);
    return {kept.is_one_set && sorted_.share() == all ? columns : of(0, sorted_.share()), columns};
  }

  std::optional<Layout> lay_out(const Kept& kept, Accuracy accuracy, const BothCells& cells,
                                std::span<const double> norms, double most_cost) const {
    const auto& [rows, columns] = cells;
    const Smoothness smoothness(form_, jobs_.constants(), kept.constants, limits_for(norms),
                                std::numeric_limits<Real>::epsilon());
    std::optional<Interactions> interactions =
        Traversal{.rows = *rows,
                  .columns = *columns,
                  .rate = accuracy.rate,
                  .smoothness = smoothness,
                  .excluded = kept.excluded.get(),
                  .proxy_cost = jobs_.proxy_cost(),
                  .bound_cost = bound_cost_on(backend_.target()),
                  .most_cost = most_cost}
            .run();
    if (!interactions) return {};
    return Layout{accuracy, cells, std::move(*interactions)};
  }

  void ascend(Kept& kept, const BothCells& cells) {
    auto& [rows, columns] = proxies_;
    rows.lay_out(kept.of(0), *cells[0], form_.dimensions(), form_.potentials.size());
    columns.lay_out(kept.of(1), *cells[1], form_.dimensions(), form_.factors[1].size());
    jobs_.find_factors(1, sorted_.inputs(), sorted_.sizes()[1], columns.values());
    columns.ascend();
  }

  void evaluate(const Kept& kept, const Layout& layout, bool& is_fast) {
    auto& [rows, columns] = proxies_;
    // The near field has the shorter table, and keeps a GPU busy while the host writes the other.
    sorted_.sum(layout.interactions.near, kept.excluded, is_fast);
    jobs_.sum_proxies(sorted_.inputs(), {layout.cells[0]->records(), layout.cells[1]->records()},
                      *domain_of(layout.interactions.far, nullptr),
                      {rows.positions(), columns.positions(), columns.values(), columns.tails(),
                       rows.values(), rows.tails()});
    rows.descend(layout.accuracy.usual_error());
    report_.work += layout.interactions.evaluations / all_pairs();
    // Only the exact functions can tell that a sum is not finite.
    while (!combine(layout) && std::exchange(is_fast, false)) {
      sorted_.sum(layout.interactions.near, kept.excluded, is_fast);
    }
  }

  /// Gives the results and their marks. Returns whether the near field is finite.
  bool combine(const Layout& layout) {
    auto& in = proxies_[0].enter();
    in.mark_count = Steps::MARK_COUNT * std::ssize(form_.results);
    steps_.reserve(in.marks, marks_, sorted_.sizes()[0] * in.mark_count);
    in.factors = static_cast<const Real*>(factors_[0].get());
    in.factor_count = std::ssize(form_.factors[0]);
    in.table = static_cast<const int*>(potential_table_.get());
    in.parts = std::ssize(form_.job.results) + 1;
    steps_.watch([&] {
      for (; in.component < std::ssize(form_.results); ++in.component, in.offset += in.width) {
        in.array = sorted_.result(in.component);
        in.width = static_cast<std::int64_t>(form_.results[in.component].width);
        steps_.run(Steps::COMBINE, std::ssize(layout.cells[0]->tasks) * Steps::TASK_RECORDS);
      }
    });
    return !steps_.is_alarmed();
  }

  /// The places of the rows to check, and the chance of each in one draw.
  std::pair<std::vector<int>, std::vector<double>> draw(const Norms& marks) {
    const Draws draws(marks, checked_rows);
    steps_.clear();
    auto& in = steps_.in;
    in.numbers = static_cast<Real*>(
        numbers_.assign(backend_, std::vector<Real>(draws.numbers.begin(), draws.numbers.end())));
    in.table = static_cast<const int*>(drawn_chunks_.assign(backend_, draws.chunks));
    steps_.reserve(in.order, drawn_rows_, checked_rows);
    in.marks = static_cast<Real*>(marks_.get());
    in.mark_count = static_cast<std::int64_t>(marks.channels);
    in.first = sorted_.share().first;
    in.end = sorted_.share().end;
    steps_.run(Steps::PICK, checked_rows);
    std::vector<double> chances = read_numbers(std::ssize(draws.numbers));
    chances.erase(chances.begin(), chances.end() - checked_rows);
    for (double& chance : chances) chance /= draws.total_weight;
    return {read<int>(backend_, in.order, checked_rows), chances};
  }

  /// The function may be in range where one of u, K and v is not, as exp(f + g - r²) is. A part
  /// that has underflowed leaves no mark on its rows, so this bounds the loss, as a share of
  /// `norm`.
  double underflow_in(std::size_t result, double norm, double largest_kernel) const {
    constexpr double least = std::numeric_limits<Real>::min();
    const double loss = least * std::reduce(gains_[result].begin(), gains_[result].end()) +
                        least * (1 + largest_kernel) * factor_gains_[result];
    // With factors of ordinary size, a result of zeros is one of the direct sum too.
    return norm == 0 && loss < std::sqrt(least) ? 0 : loss / norm;
  }

  Finding check(const Kept& kept, const Interactions& interactions) {
    const Norms marks =
        measure(marks_.get(), Steps::MARK_COUNT * form_.results.size(), sorted_.share());
    if (!std::ranges::all_of(marks.of_chunks, [](double norm) { return std::isfinite(norm); })) {
      return {NAN, NAN};
    }
    const auto [places, chances] = draw(marks);
    const std::vector<std::vector<Real>> exact = sum_rows(kept, places);
    const std::vector<std::vector<Real>> found = sorted_.read_rows(checked_rows);
    report_.checked_rows += checked_rows;

    Finding finding;
    for (std::size_t n = 0; n < form_.results.size(); ++n) {
      std::vector<double> errors(checked_rows);
      for (std::size_t k = 0; k < exact[n].size(); ++k) {
        double& error = errors[k / form_.results[n].width];
        error = std::hypot(error, distance_between(exact[n][k], found[n][k]));
      }
      const Estimate estimate(errors, chances);
      if (std::isnan(estimate.highest)) return {NAN, NAN};
      const double norm = finding.norms.emplace_back(marks.of_all(n * Steps::MARK_COUNT));
      const double oversight = std::inner_product(gains_[n].begin(), gains_[n].end(),
                                                  interactions.overlooked.begin(), 0.0);
      finding.error = std::max(finding.error, share_of(estimate.likely, norm));
      finding.highest_error = std::max(finding.highest_error, share_of(estimate.highest, norm));
      finding.oversight = std::max(finding.oversight, share_of(oversight, norm));
      finding.underflow = std::max(finding.underflow, underflow_in(n, norm, interactions.largest));
    }
    return finding;
  }

  const Form& form_;
  backend::Backend& backend_;
  double tolerance_;
  spatial::Stepper<Steps> steps_;
  Jobs jobs_;
  SortedCloud<Real> sorted_;
  /// Of the rows, and of the columns.
  std::array<Proxies<Real>, 2> proxies_;
  std::array<backend::Buffer, 2> factors_;
  backend::Buffer potential_table_;
  backend::Buffer marks_;
  backend::Buffer numbers_;
  backend::Buffer drawn_chunks_;
  backend::Buffer drawn_rows_;
  std::deque<Kept> kept_;

  // Of the present cloud.
  Approximation report_;
  /// For each result and kernel: the most that an error of 1 in every pair does to the 2-norm.
  std::vector<std::vector<double>> gains_;
  /// For each result: the same for an error of 1 in every factor, under kernels of 1.
  std::vector<double> factor_gains_;
};

}  // namespace

std::unique_ptr<Field> Field::make(const Form& form, const codegen::Job& direct,
                                   const runtime::Engine::Setting& setting, double tolerance) {
  if (setting.arithmetic.precision == Precision::f32) {
    return std::make_unique<FieldOf<float>>(form, direct, setting, tolerance);
  }
  return std::make_unique<FieldOf<double>>(form, direct, setting, tolerance);
}

}  // namespace inlace::far
