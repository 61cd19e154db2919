#include "runtime/runner.hpp"

#include <algorithm>
#include <cstring>

#include "codegen/choice.hpp"
#include "codegen/source.hpp"
#include "device/program_cache.hpp"
#include "inlace/interrupt.hpp"

namespace inlace::runtime {

using backend::Slot;
using codegen::Scratch;

/// Well inside what every driver takes, also where it counts threads in 32 bits.
constexpr std::int64_t most_groups_at_once = 1 << 18;

Runner::Runner(codegen::Job job, backend::Backend& backend, const Tuning& tuning)
    : backend_(backend),
      tuning_(tuning),
      stages_(codegen::stage(std::move(job), backend.target())),
      interpreter_(stages_.job.graph, stages_.constants, stages_.constant_precision) {
  if (backend.target().has_work_groups) pacer_.emplace(backend, stages_.job.arithmetic.precision);
  if (stages_.job.has_shortlist())
    shortlists_.emplace(stages_.job.fold->shortlist, backend, tuning);
  if (stages_.job.prelude)
    prelude_ = std::make_unique<Runner>(*stages_.job.prelude, backend, tuning);
}

const void* Runner::run_prelude(const codegen::Extent& extent, std::span<const void* const> arrays,
                                std::span<const ir::Value> scalars, std::int64_t first_problem) {
  const auto [element, width] = stages_.job.prelude->arrays.back();
  std::vector<const void*> all(arrays.begin(), arrays.end());
  all.push_back(prelude_results_.reserve(
      backend_, (first_problem + extent.problems) * width * dynamic::bytes_of(element)));
  // It samples the columns.
  if (extent.columns > 0) prelude_->run({1, 0, extent.problems}, all, scalars, {}, first_problem);
  return all.back();
}

void Runner::run(const codegen::Extent& extent, std::span<const void* const> arrays,
                 std::span<const ir::Value> scalars, const spatial::Neighbors& neighbors,
                 std::int64_t first_problem) {
  if (extent.rows == 0 || extent.problems == 0) return;
  prepare(extent);
  if (launch_.shape.has_aligned_records) suit_alignment(arrays);
  interpreter_.run([&](const ir::Node& scalar, std::int64_t) { return scalars[scalar.payload]; });
  if (stages_.constant_arrays) upload_constants();
  for (codegen::Layout* layout :
       {&launch_.layout, &launch_.merge, &launch_.staging, &launch_.features}) {
    const std::optional<std::size_t>& first_record = stages_.job.first_record;
    layout->first_record = first_record ? scalars[*first_record].integer() : 0;
    layout->first_problem = first_problem;
  }

  if (stages_.job.fold && neighbors.slots > 0) {
    const std::int64_t tiles =
        codegen::ceil_div(extent.rows, codegen::neighbor_tile) + neighbors.slots;
    partials_.reserve(backend_, tiles * codegen::neighbor_tile * stages_.job.fold->state.size() *
                                    codegen::field_bytes);
  }

  arguments_.resize(codegen::fixed_arguments);
  set_scratch(Scratch::partials, shortlists_ ? shortlists_->memory() : partials_.get());
  set_scratch(Scratch::column_table, column_table_.get());
  set_scratch(Scratch::list_starts, extent.pattern ? tasks_.get() : neighbors.starts);
  set_scratch(Scratch::list_entries, extent.pattern ? ranges_.get() : neighbors.entries);
  for (const std::uint32_t array : stages_.used_arrays) {
    const bool is_preludes = prelude_ && array + 1 == stages_.first_table;
    arguments_.push_back(Slot::of(is_preludes ? run_prelude(extent, arrays, scalars, first_problem)
                                  : array < stages_.first_table ? arrays[array]
                                                                : own_array(array)));
  }
  if (!stages_.constant_arrays) {
    for (std::size_t k = 0; k < stages_.constants.size(); ++k) arguments_.push_back(constant(k));
  }

  if (shortlists_ && pacer_) return launch_shortlists(neighbors.density);
  const auto groups_of = [&](const codegen::Layout& layout) {
    return layout.problem_groups * extent.problems;
  };
  if (kernels_->staging != nullptr) {
    launch(kernels_->staging, launch_.staging, groups_of(launch_.staging));
  }
  const bool is_idle = !stages_.job.fold && stages_.job.results.empty();
  const std::int64_t groups = is_idle ? 0 : groups_of(launch_.layout);
  if (pacer_) {
    pacer_->begin_run(groups * launch_.layout.rounds, launch_.shape.group_size,
                      launch_.group_cost * neighbors.density);
  }
  for (codegen::Layout layout = launch_.layout; layout.round < layout.rounds; ++layout.round) {
    launch_paced(layout, groups);
  }
  const auto follow_with = [&](void* kernel, const codegen::Layout& layout,
                               backend::Buffer& tasks) {
    if (extent.pattern) set_scratch(Scratch::list_starts, tasks.get());
    launch(kernel, layout, groups_of(layout));
  };
  if (launch_.merges) follow_with(kernels_->merge, launch_.merge, merge_tasks_);
  if (kernels_->features != nullptr)
    follow_with(kernels_->features, launch_.features, feature_tasks_);
}

void Runner::suit_alignment(std::span<const void* const> arrays) {
  codegen::Shape shape = launch_.shape;
  shape.has_aligned_records = std::ranges::none_of(stages_.used_arrays, [&](std::uint32_t array) {
    return array < arrays.size() && codegen::has_wide_loads(stages_.job.arrays[array].width) &&
           std::bit_cast<std::uintptr_t>(arrays[array]) % 16 != 0;
  });
  kernels_ = &kernels_for(shape);
}

void Runner::launch_paced(codegen::Layout layout, std::int64_t groups) {
  while (layout.first_group < groups) {
    const std::int64_t rest = groups - layout.first_group;
    const std::int64_t end = layout.first_group + (pacer_ ? pacer_->take(rest) : rest);
    launch(kernels_->main, layout, end);
    layout.first_group = end;
  }
}

void Runner::launch_shortlists(double density) {
  using enum Shortlists::Kernel;
  const auto queue = [&](auto kernel, const codegen::Layout& layout, std::int64_t problems) {
    const std::int64_t groups = layout.problem_groups * problems;
    if (kernel == staging) return launch(kernels_->staging, layout, groups);
    if (kernel != main)
      return launch(kernel == sift ? kernels_->sift : kernels_->clear, layout, groups);
    const double share = static_cast<double>(layout.split_columns) / launch_.layout.split_columns;
    pacer_->begin_run(groups, launch_.shape.group_size, launch_.group_cost * share * density);
    launch_paced(layout, groups);
  };
  shortlists_->run(launch_, queue);
}

void Runner::set_scratch(Scratch which, const void* memory) {
  arguments_[codegen::layout_fields.size() + static_cast<std::size_t>(which)] = Slot::of(memory);
}

const void* Runner::own_array(std::uint32_t array) {
  const std::size_t k = array - stages_.first_table;
  if (k >= tables_.size()) return constant_buffers_.at(k - tables_.size()).get();
  TableCopy& copy = tables_[k];
  ir::SampledTable::Contents contents = stages_.job.graph.tables()[k]->contents();
  if (contents != copy.contents) {
    copy.memory.assign(backend_, stages_.job.arithmetic.precision, *contents);
    copy.contents = std::move(contents);
  }
  return copy.memory.get();
}

void Runner::prepare(const codegen::Extent& extent) {
  if (kernels_ != nullptr && extent == extent_) return;
  kernels_ = nullptr;
  extent_ = extent;
  launch_ = codegen::choose_launch(stages_, backend_.target(), tuning_, extent);
  if (shortlists_) {
    shortlists_->arrange(launch_, extent);
  } else {
    partials_.reserve(backend_,
                      launch_.layout.problem_words * extent.problems * codegen::field_bytes);
  }
  if (extent.pattern) upload_pattern(*extent.pattern);
  if (stages_.job.is_listed()) {
    const std::size_t values =
        stages_.column_values.size() + (stages_.job.is_mirrored ? stages_.row_values.size() : 0);
    // A GPU pads a column to 16 bytes.
    const std::size_t column_bytes = codegen::round_up(values * codegen::field_bytes + 1, 16);
    column_table_.reserve(backend_,
                          codegen::round_up(extent.columns, codegen::neighbor_tile) * column_bytes);
  }
  column_table_.reserve(backend_,
                        launch_.layout.table_words * extent.problems * codegen::field_bytes);
  kernels_ = &kernels_for(launch_.shape);
}

void Runner::upload_pattern(const codegen::Pattern& pattern) {
  // An upload waits for the device, which may still be busy.
  fill_range_table(pattern, range_words_);
  tasks_.assign(backend_, task_table(pattern, launch_.layout.group_rows));
  ranges_.assign(backend_, range_words_);
  if (launch_.merges) merge_tasks_.assign(backend_, task_table(pattern, launch_.merge.group_rows));
  if (stages_.job.wide_results.empty()) return;
  feature_tasks_.assign(backend_, task_table(pattern, launch_.features.group_rows));
}

const Runner::Kernels& Runner::kernels_for(const codegen::Shape& shape) {
  const auto found = std::ranges::find(compiled_, shape, &Kernels::shape);
  if (found != compiled_.end()) return *found;

  const backend::Target& target = backend_.target();
  const auto write = target.has_work_groups ? codegen::gpu_source : codegen::cpu_source;
  const auto program = backend::program_for(backend_, write(stages_, shape, target));
  backend_.will_need(program);
  const bool has_table = stages_.job.is_listed() || stages_.job.tiling;
  const bool sifts = shortlists_ && target.has_work_groups;
  void* main = program->kernel(std::string(codegen::kernel_name(shape.skeleton)));
  program->give_local_memory(main, shape.local_bytes);
  return compiled_.emplace_back(Kernels{
      shape, program, main,
      stages_.job.fold && !stages_.job.tally && shape.can_merge ? program->kernel("merge_splits")
                                                                : nullptr,
      has_table ? program->kernel("stage_columns") : nullptr,
      stages_.job.wide_results.empty() ? nullptr : program->kernel("store_features"),
      sifts ? program->kernel("clear_lists") : nullptr,
      sifts ? program->kernel("sift_lists") : nullptr});
}

Slot Runner::constant(std::size_t k) const {
  const ir::NodeId id = stages_.constants[k];
  const ir::Value value = interpreter_[id];
  return stages_.bytes_of(id) == sizeof(float) ? Slot::of(static_cast<float>(value.real()))
                                               : Slot{value.bits};
}

void Runner::upload_constants() {
  const std::size_t first = stages_.job.arrays.size() - constant_buffers_.size();
  for (std::size_t buffer = 0; buffer < constant_buffers_.size(); ++buffer) {
    const std::size_t bytes = dynamic::bytes_of(stages_.job.arrays[first + buffer].element);
    constant_bytes_.resize(stages_.constants.size() * bytes);
    for (std::size_t k = 0; k < stages_.constants.size(); ++k) {
      const Slot slot = constant(k);
      std::memcpy(&constant_bytes_[k * bytes], &slot.bits, bytes);
    }
    backend_.upload(constant_buffers_[buffer].reserve(backend_, constant_bytes_.size()),
                    constant_bytes_.data(), constant_bytes_.size());
  }
}

void Runner::launch(void* kernel, codegen::Layout layout, std::int64_t end_group) {
  const bool is_on_host = !backend_.target().has_work_groups;
  while (layout.first_group < end_group) {
    for (std::size_t k = 0; k < codegen::layout_fields.size(); ++k) {
      arguments_[k] = Slot::of(layout.*codegen::layout_fields[k].second);
    }
    const std::int64_t rest = end_group - layout.first_group;
    const std::int64_t count = is_on_host ? rest : std::min(rest, most_groups_at_once);
    InterruptCheck::poll();
    backend_.launch(kernel, count, launch_.shape.group_size, arguments_);
    layout.first_group += count;
  }
}

}  // namespace inlace::runtime
