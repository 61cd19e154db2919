#include "frontend/c/machine.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <numeric>
#include <utility>

#include "frontend/c/limits.hpp"
#include "frontend/c/numbers.hpp"
#include "inlace/math/functions.hpp"
#include "ir/recording.hpp"

namespace inlace::frontend::c {

using math::Bool;
using math::Int;

namespace {

/// Up to this size, selects are cheaper than a load.
constexpr std::size_t most_selected_cells = 8;

/// A table holds reals, which may be floats.
std::optional<double> as_entry_of_table(const Cell& cell) {
  constexpr std::int64_t largest_exact = 1 << 24;
  const std::optional<std::int64_t> bits = known(cell.value);
  if (!bits || cell.object != no_object || !surely(Bool(cell.is_set))) return {};
  if (kind_of(cell.value) == ir::Type::real) return std::bit_cast<double>(*bits);
  if (*bits < -largest_exact || *bits > largest_exact) return {};
  return static_cast<double>(*bits);
}

}  // namespace

Address Address::in(const Cell& pointer) {
  const std::optional<std::int64_t> offset = known(pointer.value);
  return {pointer.object, Int(pointer.value), offset.value_or(0), offset ? 0 : 1};
}

Address Address::plus(Int index, std::size_t stride) const {
  const Int distance = stride == 1 ? index : index * stride;
  const Int sum = known(offset) == 0 ? distance : offset + distance;
  if (const auto moved = known(phase + distance)) return {object, sum, *moved, step};
  return {object, sum, phase, std::gcd(step, static_cast<std::int64_t>(stride))};
}

std::vector<Cell> Machine::blank(const Type& type, bool is_set) {
  count(type.cells.size() / 4);
  std::vector<Cell> cells;
  cells.reserve(type.cells.size());
  for (const ir::Type kind : type.cells) cells.push_back({zero_of(kind), Bool(is_set)});
  return cells;
}

Machine::Machine(Tables& tables) : shared_tables_(tables) {
  flow.is_live = true;
  flow.cells.set(fault_cell, {Bool(false), Bool(true)});
  flow.cells.set(turns_cell, {Int(0), Bool(true)});
}

Address Machine::allocate(std::span<const Cell> cells, std::string_view name) {
  charge(cells.size(), name);
  stack_.push_back(add({name, top_, cells.size(), true}));
  for (const Cell& cell : cells) flow.cells.set(top_++, cell);
  return {stack_.back(), 0};
}

Address Machine::allocate_constant(std::vector<Cell> cells, std::string_view name) {
  charge(cells.size(), name);
  const bool is_table =
      cells.size() > most_selected_cells && std::ranges::all_of(cells, [](const Cell& cell) {
        return as_entry_of_table(cell).has_value();
      });
  return {add({name, 0, cells.size(), true, std::move(cells), {}, is_table}), 0};
}

Cell Machine::erase(const Erased& erased) {
  const ObjectId object =
      add({.name = name_of(erased.pointer.object), .is_alive = true, .erased = erased});
  return {Int(0), Bool(true), object};
}

const Machine::Erased* Machine::erased_in(ObjectId object) const {
  return objects_[object].erased ? &*objects_[object].erased : nullptr;
}

void Machine::release(std::size_t mark) {
  for (; stack_.size() > mark; stack_.pop_back()) {
    objects_[stack_.back()].is_alive = false;
    top_ = objects_[stack_.back()].start;
  }
}

std::vector<Cell> Machine::load(const Address& from, const Type& type, std::string_view where) {
  if (auto cells = load_from_tables(from, type, where)) return *std::move(cells);
  const std::vector<Spot> spots = spots_of(from, type, where);
  if (spots.empty()) return blank(type, true);
  std::vector<Cell> cells(type.cells.size());
  for (const Spot& spot : spots) {
    for (std::size_t k = 0; k < cells.size(); ++k) {
      const Cell& cell = cell_at(spot.object, spot.offset + k);
      cells[k] = &spot == &spots.front() ? cell : choose(spot.when, cell, cells[k]);
    }
  }
  return cells;
}

/// One load per cell, if the offset is known only at run time and leads into tables alone.
std::optional<std::vector<Cell>> Machine::load_from_tables(const Address& from, const Type& type,
                                                           std::string_view where) {
  if (from.step == 0) return {};
  const std::vector<Target> targets = targets_of(from.object);
  const auto is_table = [&](const Target& target) { return objects_[target.object].is_table; };
  if (targets.empty() || !std::ranges::all_of(targets, is_table)) return {};
  reach.has_table = true;

  const auto width = static_cast<std::int64_t>(type.cells.size());
  std::vector<ObjectId> objects;
  Bool points = false;
  Int start = 0;
  Int last = -1;
  std::int64_t total = 0;
  for (const Target& target : targets) {
    const auto size = static_cast<std::int64_t>(objects_[target.object].size);
    if (size < width) return {};
    points = points || target.when;
    start = objects.empty() ? Int(0) : select(target.when, Int(total), start);
    last = objects.empty() ? Int(size - width) : select(target.when, Int(size - width), last);
    objects.push_back(target.object);
    total += size;
  }
  Tables::Table& table = tables_[objects];
  if (!table) {
    charge(total / 4, where);
    std::vector<double> values;
    for (const ObjectId object : objects) {
      for (const Cell& cell : objects_[object].constants)
        values.push_back(*as_entry_of_table(cell));
    }
    table = shared_tables_.of(std::move(values));
  }

  charge(width + targets.size(), where);
  const Bool is_inside = points && from.offset >= 0 && from.offset <= last;
  require(is_inside, where, [] { return "this lies outside its array"; });
  const Int first = select(is_inside, start + from.offset, Int(0));
  std::vector<Cell> cells;
  for (std::int64_t k = 0; k < width; ++k) {
    const ir::NodeId place = ir::node_of(k == 0 ? first : first + k);
    const math::Real entry = ir::real(ir::Recording::current().graph().read(table, place, 0));
    math::Traced value = entry;
    if (type.cells[k] == ir::Type::integer) value = Int(entry);
    if (type.cells[k] == ir::Type::boolean) value = entry != 0;
    cells.push_back({value, Bool(true)});
  }
  return cells;
}

void Machine::store(const Address& to, const Type& type, std::span<const Cell> cells,
                    std::string_view where) {
  const std::vector<Spot> spots = spots_of(to, type, where);
  for (const Spot& spot : spots) {
    if (is_constant(spot.object)) {
      throw Mistake(where,
                    fmt::format("'{}' is const, static or outside any function, so it can only be "
                                "read: nothing lasts from one call to the next",
                                name_of(spot.object)));
    }
    const std::size_t start = objects_[spot.object].start + spot.offset;
    for (std::size_t k = 0; k < cells.size(); ++k) {
      flow.cells.set(start + k, choose(spot.when, cells[k], flow.cells[start + k]));
    }
  }
}

std::vector<Machine::Spot> Machine::spots_of(const Address& address, const Type& type,
                                             std::string_view where) {
  const auto width = static_cast<std::int64_t>(type.cells.size());
  if (width == 0) throw Mistake(where, fmt::format("{} cannot be used here", type.name));
  const std::vector<Target> targets = targets_of(address.object);
  std::vector<Spot> spots;
  Bool is_inside = false;
  for (const Target& target : targets) {
    if (objects_[target.object].erased) {
      throw Mistake(where, fmt::format("the bytes of '{}' cannot be read or written; cast the "
                                       "pointer back to its type",
                                       name_of(target.object)));
    }
    const std::size_t size = objects_[target.object].size;
    const std::int64_t last = static_cast<std::int64_t>(size) - width;
    const auto consider = [&](std::int64_t offset, Bool when) {
      charge(width, where);
      // An offset that is known only at run time may seem to lead into the middle of a struct.
      for (std::int64_t k = 0; k < width; ++k) {
        if (kind_of(cell_at(target.object, offset + k).value) != type.cells[k]) return;
      }
      spots.push_back({target.object, static_cast<std::size_t>(offset), when});
    };
    if (objects_[target.object].is_table) {
      reach.has_table = true;
    } else if (last > 0) {
      reach.array = std::max(reach.array, size);
    }
    if (address.step == 0) {
      if (address.phase < 0 || address.phase > last) continue;
      consider(address.phase, target.when);
      is_inside = is_inside || target.when;
      continue;
    }
    const std::int64_t step = address.step;
    for (std::int64_t k = (address.phase % step + step) % step; k <= last; k += step) {
      consider(k, target.when && address.offset == k);
    }
    is_inside = is_inside || (target.when && address.offset >= 0 && address.offset <= last);
  }
  require(is_inside, where, [&]() -> std::string {
    if (targets.empty()) return "this pointer is null, or what it points to is gone";
    const Object& object = objects_[targets.front().object];
    return fmt::format("element {} is outside '{}', which has {}", address.phase / width,
                       object.name, object.size / width);
  });
  return spots;
}

const Cell& Machine::cell_at(ObjectId object, std::size_t offset) const {
  const Object& found = objects_[object];
  return found.constants.empty() ? flow.cells[found.start + offset] : found.constants[offset];
}

std::vector<Machine::Target> Machine::targets_of(ObjectId object) const {
  if (objects_[object].is_alive) return {{object, true}};
  std::vector<Target> targets = objects_[object].targets;
  std::erase_if(targets, [&](const Target& target) { return !objects_[target.object].is_alive; });
  return targets;
}

ObjectId Machine::one_of(std::vector<Target> targets) {
  if (targets.empty()) return no_object;
  if (targets.size() == 1 && surely(targets.front().when)) return targets.front().object;
  count(targets.size() * targets.size());
  const std::string_view name = name_of(targets.front().object);
  return add({.name = name, .targets = std::move(targets)});
}

ObjectId Machine::add(Object object) {
  objects_.push_back(std::move(object));
  return static_cast<ObjectId>(objects_.size() - 1);
}

Flow Machine::copy_of_flow() {
  count(flow.cells.pages() / 16);
  return flow;
}

Flow Machine::split(Bool condition) {
  if (!flow.is_live || surely(condition)) return {};
  if (surely_not(condition)) return suspend();
  count(4);
  Flow rest = copy_of_flow();
  rest.path = paths.extend(flow.path, !condition);
  flow.path = paths.extend(flow.path, condition);
  return rest;
}

Flow Machine::suspend() { return std::exchange(flow, {}); }

void Machine::join(Flow other) {
  if (!other.is_live) return;
  if (!flow.is_live) {
    flow = std::move(other);
    return;
  }
  const auto [path, took_other] = paths.join(other.path, flow.path);
  flow.path = path;
  for (const std::size_t k : flow.cells.differences(other.cells, top_)) {
    count(1);
    flow.cells.set(k, choose(took_other, other.cells[k], flow.cells[k]));
  }
}

void Machine::join(std::vector<Flow>& others) {
  // The last to leave parted last, so this order retraces the tree of paths.
  for (; !others.empty(); others.pop_back()) join(std::move(others.back()));
}

Cell Machine::choose(Bool condition, const Cell& a, const Cell& b) {
  if (surely(condition)) return a;
  if (surely_not(condition)) return b;
  const math::Traced is_set = c::choose(condition, a.is_set, b.is_set);
  if (surely_not(Bool(a.is_set))) return {b.value, is_set, b.object};
  if (surely_not(Bool(b.is_set))) return {a.value, is_set, a.object};
  Cell chosen{c::choose(condition, a.value, b.value), is_set, a.object};
  if (a.object == b.object) return chosen;

  std::vector<Target> targets = targets_of(a.object);
  for (Target& target : targets) target.when = condition && target.when;
  for (const Target& other : targets_of(b.object)) {
    auto same = std::find_if(targets.begin(), targets.end(),
                             [&](const Target& target) { return target.object == other.object; });
    if (same == targets.end()) same = targets.insert(same, {other.object, false});
    same->when = same->when || (!condition && other.when);
  }
  chosen.object = one_of(std::move(targets));
  return chosen;
}

Bool Machine::is_taken(const Flow& some) const {
  return some.is_live ? paths.condition(some.path) : Bool(false);
}

bool Machine::fault_unless(Bool condition) {
  if (known(condition)) return surely(condition);
  fault_if(!condition);
  return true;
}

void Machine::fault_if(Bool condition) {
  flow.cells.set(fault_cell, {Bool(flow.cells[fault_cell].value) || condition, Bool(true)});
}

void Machine::charge(std::size_t steps, std::string_view where) {
  count(steps);
  if (steps_ > most_steps / work_divisor) {
    throw Mistake(where, fmt::format("inlining and unrolling take more than {} steps", most_steps));
  }
}

}  // namespace inlace::frontend::c
