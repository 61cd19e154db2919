#include "runtime/executor.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "device/recorder.hpp"
#include "inlace/detail/records.hpp"
#include "inlace/error.hpp"
#include "runtime/ranks/fingerprint.hpp"
#include "runtime/stand_ins.hpp"

namespace inlace::runtime {
namespace {

using dynamic::Argument;
using dynamic::ArrayRef;
using Axis = Part::Axis;

const Tuning& checked(const Tuning& tuning) {
  const auto is_among = [](int value, std::initializer_list<int> allowed) {
    return std::ranges::find(allowed, value) != allowed.end();
  };
  if (!is_among(tuning.unroll, {0, 1, 2, 4, 8}) || tuning.splits < 0 ||
      !is_among(tuning.vector_bits, {0, 128, 256, 512})) {
    throw InputError(
        "in Tuning, unroll is 1, 2, 4 or 8, splits is positive, and vector_bits is 128, 256 or "
        "512");
  }
  return tuning;
}

void list_arrays(std::span<const Argument> arguments, std::span<const ArrayRef> results,
                 std::vector<ArrayRef>& arrays) {
  arrays.clear();
  for (const Argument& argument : arguments) {
    if (argument.role != dynamic::Role::number) arrays.push_back(argument.array);
  }
  arrays.insert(arrays.end(), results.begin(), results.end());
}

bool fits(backend::Room demand, backend::Room room) {
  return demand.total <= room.total && demand.largest <= room.largest;
}

std::array<ranks::Share, 2> halves_of(std::size_t count) {
  return {{{0, count - count / 2}, {count - count / 2, count}}};
}

std::vector<dynamic::Element> elements_of(std::span<const ArrayRef> arrays) {
  std::vector<dynamic::Element> elements;
  for (const ArrayRef& array : arrays) elements.push_back(array.element);
  return elements;
}

}  // namespace

Executor::Executor(const Options& options, const Signature& signature,
                   const MakeEngine& make_engine)
    : options_(options),
      device_(options.device.value()),
      signature_(signature),
      engine_(make_engine(setting_for(device_.backend()))),
      staging_(device_) {}

Engine::Setting Executor::setting_for(backend::Backend& backend) const {
  return {{options_.precision.value(), options_.fast},
          backend,
          checked(options_.tuning),
          options_.communicator.group()};
}

std::size_t Executor::records_for(const Extents& extents) const {
  return extents.problems() * (engine_->reduces_rows() ? 1 : extents.rows);
}

void Executor::run(const Call& call) {
  if (options_.precision == Precision::f64 && !device_.info().has_double) {
    throw InputError(fmt::format("{} ({}) has no double precision; use f32", device_.info().id,
                                 device_.info().name));
  }
  ranks::Group* group = options_.communicator.group();
  if (group == nullptr && device_.backend().target().uses_host_memory) return run_here(call);
  list_arrays(call.arguments, call.results, arrays_);
  room_ = {};
  if (options_.tuning.staged_bytes != 0) {
    room_.total = options_.tuning.staged_bytes;
  } else if (!staging_.holds(arrays_)) {
    room_ = staging_.make_room();
  } else if (group == nullptr) {
    return run_here(call);
  }
  if (group == nullptr && fits(demand_of(call.arguments, call.results), room_))
    return run_here(call);

  domain_ = &call.domain;
  if (group != nullptr) {
    group->agree(fmt::format("{}{}{}the precision {}\n", ranks::fingerprint_of(call.arguments),
                             engine_->fingerprint(), ranks::fingerprint_of(call.domain),
                             options_.precision == Precision::f32 ? "f32" : "f64"));
    if (engine_->offer_to_share(call.extents.for_kernels(), call.domain)) return run_here(call);
  }
  const Part whole = whole_of(call);
  group != nullptr ? share(*group, whole) : run_in_chunks(whole);
  for (ranks::SharedArray& result : std::span(shared_).last(call.results.size())) result.close();
}

/// Results go to the host, where ranks gather them and the states of columns are merged.
Part Executor::whole_of(const Call& call) {
  shared_.resize(call.arguments.size() + call.results.size());
  auto shared = shared_.begin();
  std::vector<Argument> arguments(call.arguments.begin(), call.arguments.end());
  for (Argument& argument : arguments) {
    ranks::SharedArray& own = *shared++;
    if (argument.role == dynamic::Role::number) continue;
    if (argument.role == dynamic::Role::lookup && argument.batch.empty()) continue;
    argument.array = own.read(argument.array, {0, argument.array.length});
  }
  std::vector<ArrayRef> results;
  results.reserve(call.results.size());
  for (std::size_t k = 0; k < call.results.size(); ++k) {
    results.push_back(
        shared++->open(detail::with_width(call.results[k], engine_->results()[k].width)));
  }
  return {std::move(arguments), std::move(results), call.extents};
}

void Executor::share(ranks::Group& group, const Part& part) {
  // Fewer rows cannot be dealt out evenly, and their states are cheap to merge on the host.
  constexpr std::size_t few_rows = 64;
  const auto& [rows, columns, batch] = part.extents;
  if (records_for(part.extents) == 0) return;
  const bool is_wide = rows < std::min(std::max(few_rows, group.size()), columns);
  if (!batch.empty() && batch.front() < group.size()) {
    for (std::size_t k = 0; k < batch.front(); ++k) {
      share(group, part.cut(Axis::problems, {k, k + 1}));
    }
  } else if (batch.empty() && (is_wide || engine_->reduces_rows())) {
    const Axis axis = is_wide ? Axis::columns : Axis::rows;
    Engine::States own;
    fold_in_chunks(part.cut(axis, group.share_of(part.size(axis))), own);
    Engine::States all(group.size() * own.size());
    std::ranges::copy(own, &all[group.rank() * own.size()]);
    group.gather(std::as_writable_bytes(std::span(all)), group.size());
    engine_->finish(all, part.results);
  } else {
    const Axis axis = batch.empty() ? Axis::rows : Axis::problems;
    run_in_chunks(part.cut(axis, group.share_of(part.size(axis))));
    for (const ArrayRef& result : part.results) {
      auto* const bytes = static_cast<std::byte*>(const_cast<void*>(result.data));
      group.gather({bytes, bytes_of(result)}, part.size(axis));
    }
  }
}

backend::Room Executor::demand_of(std::span<const Argument> arguments,
                                  std::span<const ArrayRef> results) const {
  std::vector<ArrayRef> arrays;
  list_arrays(arguments, results, arrays);
  backend::Room demand = staging_.demand_of(arrays);
  using enum dynamic::Role;
  if (!device_.backend().target().has_matrix_units ||
      std::ranges::count(arguments, column, &Argument::role) == 0) {
    return demand;
  }
  // Matrix units take a packed copy of wide records, and columns may have one for each product.
  const std::size_t real_bytes = options_.precision == Precision::f32 ? 4 : 8;
  for (const Argument& argument : arguments) {
    const ArrayRef& array = argument.array;
    if ((argument.role != row && argument.role != column) || !codegen::has_wide_loads(array.width))
      continue;
    const std::size_t staged =
        staging_.demand_of({&array, 1}).total / dynamic::bytes_of(array.element);
    demand.total += staged * (real_bytes + (argument.role == column ? sizeof(double) : 0));
  }
  return demand;
}

bool Executor::has_to_be_cut(const Part& part) const {
  if (fits(demand_of(part), room_)) return false;
  // Lookups cannot be cut. If they alone are too large, staging says so.
  return !part.extents.batch.empty() ||
         fits(demand_of(part.cut(Axis::rows, {}).cut(Axis::columns, {})), room_);
}

void Executor::run_in_chunks(const Part& part) {
  if (!has_to_be_cut(part)) return run_here(call_of(part));
  const Axis axis = part.extents.batch.empty() ? Axis::rows : Axis::problems;
  if (axis == Axis::rows) {
    // Rows are cut until they leave half the room to the columns.
    const Part no_columns = part.cut(Axis::columns, {});
    const std::size_t lookups = demand_of(no_columns.cut(Axis::rows, {})).total;
    const backend::Room half{lookups + (room_.total - lookups) / 2, room_.largest};
    if (part.extents.rows <= 1 || engine_->reduces_rows() || fits(demand_of(no_columns), half)) {
      if (part.extents.columns == 0 && !engine_->reduces_rows()) return run_here(call_of(part));
      Engine::States states;
      fold_in_chunks(part, states);
      return engine_->finish(states, part.results);
    }
  }
  for (const ranks::Share own : halves_of(part.size(axis))) run_in_chunks(part.cut(axis, own));
}

void Executor::fold_in_chunks(const Part& part, Engine::States& states) {
  const Part no_columns = part.cut(Axis::columns, {});
  const bool cuts_rows = engine_->reduces_rows() &&
                         demand_of(no_columns).total > demand_of(part.cut(Axis::rows, {})).total;
  const Axis axis = cuts_rows ? Axis::rows : Axis::columns;
  const bool may_help = part.size(axis) > 1 && has_to_be_cut(part) &&
                        (engine_->reduces_rows() || fits(demand_of(no_columns), room_));
  if (!may_help) return run_here(call_of(part), &states);
  for (const ranks::Share own : halves_of(part.size(axis))) {
    fold_in_chunks(part.cut(axis, own), states);
  }
}

Call Executor::call_of(const Part& part) const {
  return {part.arguments, part.results, part.extents, *domain_, part.origin};
}

void Executor::run_here(const Call& call, Engine::States* states) {
  if (records_for(call.extents) == 0) return;
  if (device_.info().has_double) return queue(call, states);
  const StandIns floats(StandIns::For::doubles, call.arguments, call.results);
  queue({floats.arguments(), floats.results(), call.extents, call.domain, call.origin}, states);
  if (states == nullptr) floats.copy_back();
}

void Executor::queue(const Call& call, Engine::States* states) {
  if (!std::ranges::equal(call.results, result_elements_, {}, &ArrayRef::element)) {
    result_elements_.clear();
    engine_->read_as(call.arguments);
    engine_->store_as(elements_of(call.results));
    result_elements_ = elements_of(call.results);
  }
  memory_.clear();
  staging_.begin();
  for (const Argument& argument : call.arguments) {
    const bool is_array = argument.role != dynamic::Role::number;
    memory_.push_back(is_array ? staging_.read(argument.array).data : nullptr);
  }
  for (const ArrayRef& result : call.results.first(states == nullptr ? call.results.size() : 0)) {
    memory_.push_back(staging_.write(result).data);
  }
  states == nullptr ? engine_->run(run_of(call)) : engine_->fold(run_of(call), *states);
  staging_.end();
}

Engine::Run Executor::run_of(const Call& call) {
  scalars_.clear();
  for (const Argument& argument : call.arguments) {
    scalars_.push_back(signature_.scalar_of(argument, scalars_.size()));
  }
  return {call.extents.for_kernels(),
          call.extents.batch,
          call.arguments,
          memory_,
          scalars_,
          call.origin,
          call.domain};
}

Sequence Executor::prepare(const Call& call, backend::Backend& helper) {
  const auto require = [](bool holds, std::string_view what) {
    if (holds) return;
    throw InputError(fmt::format("to be prepared or captured in a graph, a job must {}", what));
  };
  require(options_.communicator.group() == nullptr, "not be shared among ranks");
  list_arrays(call.arguments, call.results, arrays_);
  for (const ArrayRef& array : arrays_) {
    require(!staging_.needs_copy(array), "have all its arrays and results on the device");
    require(
        device_.info().has_double || array.element != dynamic::Element::f64 || bytes_of(array) == 0,
        "hold no double on a device without double precision");
  }
  memory_.clear();
  const auto take = [&](const ArrayRef& array) {
    memory_.push_back(bytes_of(array) > 0 ? array.data : nullptr);
  };
  for (const Argument& argument : call.arguments) {
    take(argument.role == dynamic::Role::number ? ArrayRef{} : argument.array);
  }
  std::ranges::for_each(call.results, take);
  if (records_for(call.extents) == 0) return {};

  // An engine of its own, whose tables and scratch memory no later run touches.
  const auto recorder = std::make_shared<backend::Recorder>(helper);
  const std::unique_ptr<Engine> engine = engine_->remade_for(setting_for(*recorder));
  engine->read_as(call.arguments);
  engine->store_as(elements_of(call.results));
  engine->run(run_of(call));
  return {device_, recorder};
}

}  // namespace inlace::runtime
