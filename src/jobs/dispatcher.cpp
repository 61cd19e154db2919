#include "jobs/dispatcher.hpp"

#include <cmath>

#include "kernels/choice.hpp"

namespace inlace::jobs {

using kernels::Runner;
using Skeleton = Tuning::Skeleton;

Dispatcher::Dispatcher(kernels::Job job, const Geometry* geometry, bool is_sum,
                       backend::Backend& backend, const Tuning& tuning)
    : job_(std::move(job)),
      geometry_(geometry),
      has_radius_(geometry != nullptr && std::isfinite(geometry->cutoff().radius)),
      is_sum_(is_sum),
      backend_(backend),
      tuning_(tuning) {}

void Dispatcher::run(std::int64_t rows, std::int64_t columns, std::span<const void* const> arrays,
                     std::span<const graph::Value> scalars, kernels::Origin origin) {
  const Call call{rows, columns, arrays, scalars, origin};
  if (has_radius_ && is_free() && columns > 0) {
    use_list(call);
  } else {
    run_unlisted(call);
  }
}

bool Dispatcher::is_free() const {
  return tuning_.skeleton != Skeleton::by_rows && tuning_.skeleton != Skeleton::by_columns;
}

void Dispatcher::run_unlisted(const Call& call) {
  const bool may_mirror = is_free() && is_sum_ && call.rows == call.columns;
  Runner* runner = may_mirror ? both_ends(call.rows, call.arrays) : nullptr;
  (runner != nullptr ? *runner : every_pair())
      .run(call.rows, call.columns, call.arrays, call.scalars);
}

void Dispatcher::run_listed(const Call& call, const kernels::Neighbors& neighbors) {
  if (!listed_) listed_.emplace(kernels::listed(job_), backend_, tuning_);
  arrays_and_orders_.assign(call.arrays.begin(), call.arrays.end());
  arrays_and_orders_.push_back(neighbors.row_order);
  arrays_and_orders_.push_back(neighbors.column_order);
  listed_->run(call.rows, call.columns, arrays_and_orders_, call.scalars, neighbors);
}

Runner& Dispatcher::every_pair() {
  return every_pair_ ? *every_pair_ : every_pair_.emplace(job_, backend_, tuning_);
}

void Dispatcher::use_list(const Call& call) {
  const auto points = [&](std::span<const Geometry::Coordinate> coordinates, std::int64_t size,
                          std::int64_t first) {
    kernels::Points found{.size = size, .first = first};
    for (std::size_t k = 0; k < std::min(coordinates.size(), found.axes.size()); ++k) {
      const auto [argument, component] = coordinates[k];
      found.axes[k] = {call.arrays[argument], static_cast<std::int64_t>(component),
                       static_cast<std::int64_t>(job_.arrays[argument].width)};
    }
    return found;
  };
  if (list_ == nullptr) {
    const dynamic::Element element = job_.arrays[geometry_->row_coordinates()[0].argument].element;
    list_ = kernels::NeighborList::make(backend_, element, geometry_->cutoff());
  }
  list_->use(points(geometry_->row_coordinates(), call.rows, call.origin.row),
             points(geometry_->column_coordinates(), call.columns, call.origin.column),
             [this, &call](const kernels::Neighbors* neighbors) {
               neighbors != nullptr ? run_listed(call, *neighbors) : run_unlisted(call);
             });
}

Runner* Dispatcher::both_ends(std::int64_t size, std::span<const void* const> arrays) {
  const backend::Target& target = backend_.target();
  const bool is_forced = tuning_.skeleton == Skeleton::symmetric;
  if (!is_forced && !kernels::symmetry_may_pay(target, size)) return nullptr;

  twins_.clear();
  for (std::size_t k = 0; k < arrays.size(); ++k) {
    std::uint32_t twin = 0;
    while (arrays[twin] != arrays[k] || job_.arrays[twin] != job_.arrays[k]) ++twin;
    twins_.push_back(twin);
  }
  auto found = mirrored_.find(twins_);
  if (found == mirrored_.end()) {
    found = mirrored_.try_emplace(twins_, kernels::mirrored(job_, twins_), backend_, tuning_).first;
  }
  const kernels::Stages& stages = found->second.stages();
  const bool is_taken = kernels::symmetry_fits(stages, target) &&
                        (is_forced || kernels::symmetry_pays(every_pair().stages(), stages));
  return is_taken ? &found->second : nullptr;
}

}  // namespace inlace::jobs
