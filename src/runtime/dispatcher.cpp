#include "runtime/dispatcher.hpp"

#include <algorithm>
#include <functional>

#include "codegen/choice.hpp"

namespace inlace::runtime {
namespace {

using codegen::Pattern;
using codegen::SharedPattern;
using codegen::Span;
using Walk = Variant::Walk;

/// One launch has one shape and splits all its bands alike, so a few huge ones get their own.
std::array<SharedPattern, 2> by_width(const SharedPattern& pattern) {
  double columns = 0;
  for (const Pattern::Band& band : pattern->bands()) columns += static_cast<double>(band.columns);
  const double usual = std::max(2048.0, 8 * columns / static_cast<double>(pattern->bands().size()));
  const auto is_wide = [&](const Pattern::Band& band) {
    return static_cast<double>(band.columns) > usual;
  };
  if (std::ranges::none_of(pattern->bands(), is_wide)) return {pattern};
  return {std::make_shared<Pattern>(pattern->filtered(std::not_fn(is_wide))),
          std::make_shared<Pattern>(pattern->filtered(is_wide))};
}

}  // namespace

Dispatcher::Dispatcher(codegen::Job job, std::size_t arguments, const Geometry* geometry,
                       bool is_sum, const Engine::Setting& setting)
    : geometry_(geometry),
      is_sum_(is_sum),
      may_repeat_(!job.tally),
      backend_(setting.backend),
      tuning_(setting.tuning),
      variants_(std::move(job), arguments,
                geometry != nullptr ? geometry->scalars() : std::vector<double>(), backend_,
                tuning_) {}

void Dispatcher::run(const Engine::Run& run) {
  variant_ = variants_.begin(run);
  if (has_reach() && !backend_.defers_launches()) check_lengths(run);
  const codegen::Extent& extent = run.extent;
  const SharedPattern pattern = run.pattern();
  if (pattern) {
    // Thousands of small clouds are not worth looking at one by one.
    const bool has_large = may_list() && is_worth_a_list(pattern->rows(), pattern->widest());
    return has_large ? run_with_lists(run, pattern) : run_bands(pattern, {0, extent.problems});
  }
  if (!may_list() || extent.columns == 0) return run_rectangle(extent);
  const Cloud whole{0, {0, extent.rows}, {0, extent.columns}};
  if (extent.problems == 1 && (has_reach() || is_worth_a_list(extent.rows, extent.columns))) {
    if (!run_listed(run, whole, 0)) run_rectangle(extent);
  } else if (is_worth_a_list(extent.rows, extent.columns)) {
    run_with_lists(run, codegen::rectangle_of(whole.rows, whole.columns));
  } else {
    run_rectangle(extent);
  }
}

bool Dispatcher::is_free() const {
  using enum Tuning::Skeleton;
  return tuning_.skeleton != by_rows && tuning_.skeleton != by_columns;
}

Variant Dispatcher::with_tiles(const Variant& variant, std::int64_t rows) {
  const bool is_forced = tuning_.skeleton != Tuning::Skeleton::automatic;
  return is_forced ? variant : variants_.with_tiles(variant, rows);
}

bool Dispatcher::has_reach() const { return geometry_ != nullptr && geometry_->has_reach(); }

dynamic::Element Dispatcher::position_element() const {
  return variants_.type_of(geometry_->row_coordinates()[0].argument).element;
}

bool Dispatcher::may_list() const {
  return (has_reach() || nearest_ != nullptr) && is_free() && !backend_.defers_launches();
}

bool Dispatcher::is_worth_a_list(std::int64_t rows, std::int64_t columns) const {
  if (rows == 0 || columns == 0) return false;
  const bool is_forced = tuning_.skeleton == Tuning::Skeleton::by_neighbors;
  if (!has_reach()) return (is_forced || nearest_->pays(rows, columns)) && nearest_->applies();
  // Among several clouds. Building a list takes about as long as testing this many pairs.
  const double fewest_pairs = backend_.target().is_gpu ? 0x1p30 : 0x1p21;
  return is_forced || static_cast<double>(rows) * static_cast<double>(columns) >= fewest_pairs;
}

void Dispatcher::check_lengths(const Engine::Run& run) {
  // The list of a lone cloud finds a bad position on its way, and spares a GPU the wait.
  const bool lists_all = may_list() && !run.domain.cuts && run.extent.problems == 1 &&
                         geometry_->row_coordinates().size() <= 3;
  if (lists_all && !geometry_->has_radii()) return;
  if (!check_) check_ = spatial::LengthCheck::make(backend_, position_element());
  if (!lists_all) check_positions(*geometry_, run, *check_);
  check_radii(*geometry_, run, *check_);
}

void Dispatcher::run_with_lists(const Engine::Run& run, const SharedPattern& pattern) {
  const auto is_small = [&](const Pattern::Band& band) {
    return band.ranges.size() != 1 || !is_worth_a_list(band.rows.size(), band.columns);
  };
  if (std::ranges::all_of(pattern->bands(), is_small)) {
    return run_bands(pattern, {0, run.extent.problems});
  }
  const Pattern large = pattern->filtered(std::not_fn(is_small));
  run_bands(std::make_shared<Pattern>(pattern->filtered(is_small)), {0, run.extent.problems});
  std::size_t number = 0;
  for (const Pattern::Band& band : large.bands()) {
    for (std::int64_t problem = 0; problem < run.extent.problems; ++problem) {
      const Cloud cloud{problem, band.rows, large.ranges(band).front()};
      if (run_listed(run, cloud, number++)) continue;
      run_bands(codegen::rectangle_of(cloud.rows, cloud.columns), {problem, problem + 1});
    }
  }
}

void Dispatcher::run_rectangle(const codegen::Extent& extent) {
  const Variant variant = with_tiles(variant_, extent.rows);
  Runner* runner = variant.is_tiled ? nullptr : both_ends(variant, extent);
  (runner != nullptr ? *runner : variants_.runner(variant))
      .run(extent, variants_.arrays(), variants_.scalars());
}

void Dispatcher::run_bands(const SharedPattern& pattern, Span problems) {
  if (pattern->bands().empty()) return;
  if (pattern != pattern_) {
    by_width_ = by_width(pattern);
    pattern_ = pattern;
  }
  for (const Walk walk : {Walk::wide_bands, Walk::narrow_bands}) {
    const SharedPattern& bands = by_width_[walk == Walk::wide_bands ? 1 : 0];
    if (!bands) continue;
    Variant variant = variant_;
    variant.walk = walk;
    variant = with_tiles(variant, bands->rows() / std::ssize(bands->bands()));
    variants_.runner(variant).run({bands->rows(), bands->widest(), problems.size(), bands},
                                  variants_.arrays(), variants_.scalars(), {}, problems.first);
  }
}

bool Dispatcher::run_listed(const Engine::Run& run, const Cloud& cloud, std::size_t number) {
  if (!has_reach()) return nearest_->run(run, cloud, number);
  spatial::Reach reach = cloud.reach_of(run, *geometry_);
  Variant listed = variant_;
  listed.walk = Walk::list;
  reach.prefers_shared =
      backend_.target().has_work_groups &&
      codegen::prefers_shared_list(variants_.runner(listed).stages(), backend_.target());
  bool has_list = false;
  const spatial::ListStore::Request request{backend_, position_element(), geometry_->lattice(),
                                            geometry_->skin(), number};
  run.domain.lists.with_list(request, [&](spatial::NeighborList& list) {
    list.use(reach, cloud.points_of(run, geometry_->row_coordinates()),
             cloud.points_of(run, geometry_->column_coordinates()), may_repeat_,
             [&](const spatial::Neighbors* neighbors) {
               has_list = neighbors != nullptr;
               if (has_list) walk(list, reach, *neighbors, cloud);
             });
  });
  return has_list;
}

void Dispatcher::walk(spatial::NeighborList& list, const spatial::Reach& reach,
                      const spatial::Neighbors& neighbors, const Cloud& cloud) {
  variants_.take_orders(neighbors);
  Variant variant = variant_;
  variant.walk = Walk::list;
  const codegen::Extent extent{.rows = cloud.rows.size(),
                               .columns = cloud.columns.size(),
                               .has_shared_list = neighbors.is_shared};
  const bool may_halve =
      backend_.target().uses_host_memory && neighbors.row_order == neighbors.column_order;
  Runner* runner = may_halve ? both_ends(variant, extent) : nullptr;
  const bool is_forced = tuning_.skeleton == Tuning::Skeleton::symmetric;
  const spatial::Neighbors* half = runner != nullptr ? list.halved(reach, is_forced) : nullptr;
  (half != nullptr ? *runner : variants_.runner(variant))
      .run(extent, variants_.arrays(), variants_.scalars(), half != nullptr ? *half : neighbors,
           cloud.problem);
}

Runner* Dispatcher::both_ends(Variant variant, const codegen::Extent& extent) {
  if (!is_free() || !is_sum_ || extent.rows != extent.columns) return nullptr;
  const backend::Target& target = backend_.target();
  const bool is_forced = tuning_.skeleton == Tuning::Skeleton::symmetric;
  if (!is_forced && !codegen::symmetry_may_pay(target, extent)) return nullptr;

  const Variant one_end = variant;
  variant.twins = variants_.twins(variant);
  Runner& runner = variants_.runner(variant);
  const bool is_taken =
      codegen::symmetry_fits(runner.stages(), target) &&
      (is_forced || codegen::symmetry_pays(variants_.runner(one_end).stages(), runner.stages()));
  return is_taken ? &runner : nullptr;
}

}  // namespace inlace::runtime
