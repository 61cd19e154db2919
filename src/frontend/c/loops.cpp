// A loop is unrolled on trial. If its condition turns out to be known only at run time, or it grows
// long, the trial is discarded and it becomes a loop of the graph.

#include <algorithm>
#include <utility>

#include "frontend/c/evaluator.hpp"
#include "frontend/c/limits.hpp"
#include "inlace/math/loop.hpp"

namespace inlace::frontend::c {
namespace {

using math::Bool;
using math::Int;
using math::detail::State;

/// Past one of these a loop is not unrolled, unless it may still be walking through an array: there
/// a run-time index costs a select per element.
constexpr std::size_t unrolled_turns = 256;
constexpr std::size_t unrolled_operations = 20'000;
/// For a loop that reads a table, where a run-time index costs one load.
constexpr std::size_t unrolled_operations_with_table = 500;
/// For a loop that may stop early, such as Newton's with a `break`.
constexpr std::size_t unrolled_turns_with_exit = 4;
/// For a loop that computes only constants, which unrolling keeps known.
constexpr std::size_t unrolled_steps = most_steps / work_divisor / 10;

}  // namespace

/// The graph's loop carries the cells that a turn changes. Which those are shows only in tracing a
/// turn, and carrying more makes fewer conditions known, so it is traced until no more turn up.
class Evaluator::GraphLoop {
 public:
  GraphLoop(Evaluator& evaluator, const Statement& loop, Bool enters)
      : evaluator_(evaluator), machine_(evaluator.machine_), loop_(loop), enters_(enters) {}

  void run() {
    const Nesting open(evaluator_.open_graph_loops_);
    const auto trace_turn = [this](const State& state) { return step(state); };
    State last;
    do {
      evaluator_.discard(entry_);
      carried_ = changed_;
      last = math::detail::loop(state_of(machine_.is_taken(entry_.flow) && enters_, false),
                                trace_turn);
    } while (changed_ != carried_);

    adopt(last);
    const Cell turns = machine_.flow.cells[Machine::turns_cell];
    machine_.fault_unless(Int(turns.value) <= most_turns);
    if (evaluator_.open_graph_loops_ == 1) {
      machine_.flow.cells.set(Machine::turns_cell, {Int(0), turns.is_set});
    }
    if (!can_return_) return;
    const bool always_returns = surely(enters_) && !can_finish_;
    evaluator_.frame_->returns.push_back(machine_.split(!Bool(last[1]) && Bool(!always_returns)));
  }

 private:
  /// For each cell: if it is a pointer that moves between variables, those.
  using Carried = std::map<std::size_t, std::set<ObjectId>>;

  State step(const State& state) {
    adopt(state);
    const Cell turns{Int(machine_.flow.cells[Machine::turns_cell].value) + 1, Bool(true)};
    machine_.flow.cells.set(Machine::turns_cell, turns);
    machine_.flow.path = machine_.paths.extend(Paths::root, Bool(state[0]));

    Frame& frame = *evaluator_.frame_;
    std::vector<Flow> outer_returns = std::exchange(frame.returns, {});
    const Bool repeats = evaluator_.turn(loop_);
    can_return_ = !frame.returns.empty();
    const bool always_repeats = surely(repeats) || repeats.node == enters_.node;
    machine_.require(can_return_ || !frame.breaks.empty() || !always_repeats, loop_.text,
                     [] { return "this loop never ends"; });
    if (Flow finished = machine_.split(repeats); finished.is_live) {
      frame.breaks.push_back(std::move(finished));
    }
    can_finish_ = !frame.breaks.empty();

    const Bool goes_on = machine_.is_taken(machine_.flow);
    Bool returned = false;
    for (const Flow& flow : frame.returns) returned = returned || machine_.is_taken(flow);
    machine_.join(frame.breaks);
    machine_.join(frame.returns);
    frame.returns = std::move(outer_returns);
    note_changes();
    return state_of(goes_on && Int(machine_.flow.cells[Machine::turns_cell].value) <= most_turns,
                    returned);
  }

  void note_changes() {
    const Cells& before = entry_.flow.cells;
    for (const std::size_t k : before.differences(machine_.flow.cells, machine_.top())) {
      std::set<ObjectId>& objects = changed_[k];
      const ObjectId now = machine_.flow.cells[k].object;
      if (now == before[k].object) continue;
      for (const ObjectId object : {before[k].object, now}) {
        for (const auto& target : machine_.targets_of(object)) objects.insert(target.object);
      }
    }
    machine_.charge(changed_.size(), loop_.text);
  }

  State state_of(Bool goes_on, Bool returned) const {
    State state{goes_on, returned};
    for (const auto& [k, objects] : carried_) {
      const Cell& cell = machine_.flow.cells[k];
      state.push_back(cell.value);
      if (!surely(Bool(entry_.flow.cells[k].is_set))) state.push_back(cell.is_set);
      for (const ObjectId object : objects) {
        state.push_back(Bool(false));
        for (const auto& target : machine_.targets_of(cell.object)) {
          if (target.object == object) state.back() = target.when;
        }
      }
    }
    return state;
  }

  /// The reverse of state_of().
  void adopt(const State& state) {
    machine_.flow = entry_.flow;
    auto field = state.begin() + 2;
    for (const auto& [k, objects] : carried_) {
      Cell cell = machine_.flow.cells[k];
      cell.value = *field++;
      if (!surely(Bool(cell.is_set))) cell.is_set = *field++;
      std::vector<Machine::Target> targets;
      for (const ObjectId object : objects) targets.push_back({object, Bool(*field++)});
      if (!targets.empty()) cell.object = machine_.one_of(std::move(targets));
      machine_.flow.cells.set(k, cell);
    }
  }

  Evaluator& evaluator_;
  Machine& machine_;
  const Statement& loop_;
  Bool enters_;
  Attempt entry_ = evaluator_.begin_attempt();
  Carried carried_;
  Carried changed_{{Machine::turns_cell, {}}};
  bool can_return_ = false;
  bool can_finish_ = false;
};

void Evaluator::loop(const Statement& loop) {
  if (open_loops_ == 0) long_loops_.clear();
  const Nesting open(open_loops_);
  std::vector<Flow> outer_breaks = std::exchange(frame_->breaks, {});
  std::vector<Flow> outer_continues = std::exchange(frame_->continues, {});
  const Machine::Reach outer_reach = std::exchange(machine_.reach, {});

  const Expression* condition = loop.expressions[0];
  const bool tests_first = loop.kind == Statement::Kind::while_loop && condition != nullptr;
  const Bool enters = tests_first ? test(*condition) : Bool(true);
  if (!surely_not(enters) && (long_loops_.contains(&loop) || !unroll(loop, enters))) {
    GraphLoop(*this, loop, enters).run();
  }

  machine_.reach.array = std::max(machine_.reach.array, outer_reach.array);
  machine_.reach.has_table |= outer_reach.has_table;
  frame_->breaks = std::move(outer_breaks);
  frame_->continues = std::move(outer_continues);
}

/// Returns false, with nothing changed, if it is better not to.
bool Evaluator::unroll(const Statement& loop, Bool goes_on) {
  const Attempt attempt = begin_attempt();
  const std::size_t steps_before = machine_.steps();
  const auto may_have_left = [&] {
    return !frame_->breaks.empty() || frame_->returns.size() > attempt.returns;
  };
  for (std::size_t turns = 0; surely(goes_on); ++turns) {
    const std::size_t operations = operations_ - attempt.operations;
    const std::size_t most_operations =
        machine_.reach.has_table ? unrolled_operations_with_table : unrolled_operations;
    const bool is_long = (may_have_left() && turns > unrolled_turns_with_exit) ||
                         (operations > 0 && turns > unrolled_turns) ||
                         (operations > most_operations && turns > 1) ||
                         (machine_.steps() - steps_before > unrolled_steps && turns > 1);
    if (is_long && turns > machine_.reach.array) {
      long_loops_.insert(&loop);
      break;
    }
    const bool was_defined = !machine_.undefined;
    goes_on = turn(loop);
    // A search may well have ended before it runs off its array.
    if (was_defined && machine_.undefined && turns > 0 && may_have_left() && surely(goes_on)) break;
  }
  if (surely_not(goes_on)) {
    machine_.join(frame_->breaks);
    return true;
  }
  discard(attempt);
  frame_->breaks.clear();
  return false;
}

/// The body, the step and the condition, which it returns.
Bool Evaluator::turn(const Statement& loop) {
  execute(*loop.bodies[0]);
  machine_.join(frame_->continues);
  if (!machine_.flow.is_live) return false;
  if (loop.expressions[1] != nullptr) perform(*loop.expressions[1]);
  return loop.expressions[0] == nullptr ? Bool(true) : test(*loop.expressions[0]);
}

}  // namespace inlace::frontend::c
