#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "frontend/c/cells.hpp"
#include "frontend/c/files.hpp"
#include "frontend/c/paths.hpp"
#include "frontend/c/tables.hpp"
#include "frontend/c/types.hpp"

namespace inlace::frontend::c {

/// One way through a function: when it is taken, and what the variables then hold.
struct Flow {
  Cells cells;
  PathId path = Paths::root;
  bool is_live = false;
};

struct Address {
  ObjectId object;
  math::Int offset;  ///< in cells
  /// The offset is `phase` plus a multiple of `step`, which spares a run-time index into a matrix
  /// from considering every element.
  std::int64_t phase = 0;
  std::int64_t step = 0;

  static Address in(const Cell& pointer);
  Address plus(math::Int index, std::size_t stride) const;
  Cell as_pointer() const { return {offset, math::Bool(true), object}; }
};

/// The memory of a C function that runs on traced values. A condition that is known only at run
/// time splits the flow; both parts run, and where they meet again each variable that differs
/// becomes a select.
///
/// What C leaves undefined is a Mistake if it is certain, and otherwise a fault at run time.
class Machine {
 public:
  struct Target {
    ObjectId object;
    math::Bool when;
  };

  /// Cells that belong to no variable.
  static constexpr std::size_t fault_cell = 0;
  static constexpr std::size_t turns_cell = 1;

  explicit Machine(Tables& tables);

  /// The cells of a value of that type, all zero or all unset.
  std::vector<Cell> blank(const Type& type, bool is_set);
  /// A new variable, which lives until release().
  Address allocate(std::span<const Cell> cells, std::string_view name);
  /// The same, but it lives for ever and cannot be written.
  Address allocate_constant(std::vector<Cell> cells, std::string_view name);
  std::size_t mark() const { return stack_.size(); }
  void release(std::size_t mark);
  /// The number of cells in use.
  std::size_t top() const { return top_; }

  std::vector<Cell> load(const Address& from, const Type& type, std::string_view where);
  void store(const Address& to, const Type& type, std::span<const Cell> cells,
             std::string_view where);
  bool is_constant(ObjectId object) const { return !objects_[object].constants.empty(); }
  std::size_t cells_in(ObjectId object) const { return objects_[object].size; }
  std::string_view name_of(ObjectId object) const { return objects_[object].name; }

  /// What a cast to char* or void* remembers. Such a pointer can only be moved and cast back, and
  /// its offset is in bytes.
  struct Erased {
    Cell pointer;
    const Type* element;
  };
  Cell erase(const Erased& erased);
  const Erased* erased_in(ObjectId object) const;

  /// The living variables that a pointer may point into, and the reverse.
  std::vector<Target> targets_of(ObjectId object) const;
  ObjectId one_of(std::vector<Target> targets);

  Flow copy_of_flow();
  /// The flow goes on where `condition` holds. Returns the rest of it.
  Flow split(math::Bool condition);
  /// Ends the flow, to be joined again later.
  Flow suspend();
  void join(Flow other);
  /// Joins all of them, and empties the list.
  void join(std::vector<Flow>& others);
  Cell choose(math::Bool condition, const Cell& a, const Cell& b);
  math::Bool is_taken(const Flow& some) const;

  /// `message` is asked for only if the condition is sure to fail.
  template <class Message>
  void require(math::Bool condition, std::string_view where, Message message) {
    if (!fault_unless(condition) && !undefined) undefined.emplace(where, message());
  }
  /// Returns false, and does nothing, if the condition is sure to fail.
  bool fault_unless(math::Bool condition);
  /// Makes the results NaN where the flow gets here and the condition holds.
  void fault_if(math::Bool condition);

  /// Counts work, and throws a Mistake when there has been too much. Whatever takes time or memory
  /// in proportion to a size must be counted, or a short text could repeat it a million times.
  void charge(std::size_t steps, std::string_view where);
  /// The same, but it leaves the throwing to the next charge().
  void count(std::size_t steps) { steps_ += steps; }
  std::size_t steps() const { return steps_; }

  Flow flow;
  Paths paths;
  /// The first certain case of undefined behaviour. It is kept rather than thrown, because a loop
  /// may yet discard the attempt in which it came up.
  std::optional<Mistake> undefined;
  /// What has been indexed since this was last reset.
  struct Reach {
    std::size_t array = 0;  ///< the size of the largest one that is no table
    bool has_table = false;
  } reach;

 private:
  struct Object {
    std::string_view name;
    std::size_t start = 0;
    std::size_t size = 0;
    bool is_alive = false;
    std::vector<Cell> constants;
    std::vector<Target> targets;  ///< if it is a choice among variables
    /// Whether it is constant, and a run-time index is better served by a load than by selects.
    bool is_table = false;
    std::optional<Erased> erased;
  };
  /// Where an address may lead.
  struct Spot {
    ObjectId object;
    std::size_t offset;
    math::Bool when;
  };

  std::vector<Spot> spots_of(const Address& address, const Type& type, std::string_view where);
  std::optional<std::vector<Cell>> load_from_tables(const Address& from, const Type& type,
                                                    std::string_view where);
  const Cell& cell_at(ObjectId object, std::size_t offset) const;
  ObjectId add(Object object);

  Tables& shared_tables_;
  /// For the arrays that one pointer may lead to, their contents one after the other.
  std::map<std::vector<ObjectId>, Tables::Table> tables_;
  std::vector<Object> objects_{1};
  std::vector<ObjectId> stack_;
  std::size_t top_ = 2;
  std::size_t steps_ = 0;
};

}  // namespace inlace::frontend::c
