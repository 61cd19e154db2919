// What the names of types and of global variables stand for.

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "frontend/builtins.hpp"
#include "frontend/c/evaluator.hpp"
#include "frontend/c/limits.hpp"
#include "frontend/c/scanner.hpp"
#include "inlace/text.hpp"

namespace inlace::frontend::c {
namespace {

void check_size(std::size_t count, std::size_t cells_each, std::string_view where) {
  if (count > most_cells_in_a_variable / cells_each) {
    throw Mistake(where,
                  fmt::format("a variable can hold at most {} numbers", most_cells_in_a_variable));
  }
}

bool has_auto(const TypeName& name) {
  const TypeName* base = &name;
  while (base->kind == TypeName::Kind::pointer) base = base->element;
  return base->kind == TypeName::Kind::automatic;
}

std::vector<std::string> known_names(const Program& program) {
  std::vector<std::string> names;
  for (const Program* defining : {&program, &library()}) {
    for (const auto& entry : defining->functions) names.push_back(entry.first);
    for (const auto& entry : defining->globals) names.push_back(entry.first);
  }
  for (const std::string& name : functions_to_suggest()) names.push_back(name);
  return names;
}

}  // namespace

Lookup completed(const Lookup& lookup, std::string_view name, const Program& program) {
  if (!lookup.scopes.empty()) return lookup;
  if (is_builtin(name) || library().globals.contains(name)) return {{global_scope}};
  return program.namespaces.find_from(lookup.from, name);
}

const Type* with_cells(const Type* type, std::string_view where) {
  if (type->cells.empty()) throw Mistake(where, fmt::format("{} cannot be used here", type->name));
  return type;
}

Nesting Evaluator::enter(std::string_view where) {
  machine_.charge(1, where);
  if (depth_ >= deepest_evaluation) {
    throw Mistake(where, fmt::format("calls, statements and expressions are nested more than {} "
                                     "levels deep",
                                     deepest_evaluation));
  }
  return Nesting(depth_);
}

Evaluator::Attempt Evaluator::begin_attempt() {
  return {machine_.copy_of_flow(), machine_.undefined, operations_, frame_->returns.size()};
}

void Evaluator::discard(const Attempt& attempt) {
  machine_.flow = attempt.flow;
  machine_.undefined = attempt.undefined;
  operations_ = attempt.operations;
  frame_->returns.resize(attempt.returns);
}

const Type* Evaluator::resolve(const TypeName& name) {
  if (name.kind == TypeName::Kind::fixed) return name.fixed;
  const Nesting nesting = enter(name.text);
  switch (name.kind) {
    case TypeName::Kind::parameter:
      if (const Type* type = frame_->slots[name.slot].type) return type;
      throw Mistake(name.text, fmt::format("'{}' is used before it stands for a type", name.text));
    case TypeName::Kind::pointer:
      return pointer_to(with_cells(resolve(*name.element), name.text));
    case TypeName::Kind::array: {
      if (name.size == nullptr) throw Mistake(name.text, "this array needs a size");
      const Type* element = resolve(*name.element);
      return array_of(element, known_whole(*name.size, "the size of an array"), name.text);
    }
    case TypeName::Kind::record:
      return record_type(name);
    case TypeName::Kind::automatic:
      throw Mistake(name.text, "'auto' cannot be used here");
    default:
      fail_unknown("type", name.text);
  }
}

const Type* Evaluator::counted(const Type& made) {
  machine_.count(made.name.size() + made.cells.size());
  return &made;
}

const Type* Evaluator::record_type(const TypeName& name) {
  if (records_.contains(name.fields)) return &records_.at(name.fields);
  Type record{Type::Kind::record, std::string(name.text)};
  for (const Variable& field : *name.fields) {
    machine_.charge(record.fields.size(), field.name);
    record.add_field(field.name, with_cells(resolve(*field.type), field.name));
    check_size(record.cells.size(), 1, field.name);
  }
  return counted(records_.emplace(name.fields, std::move(record)).first->second);
}

const Type* Evaluator::pointer_to(const Type* element) {
  if (pointers_.contains(element)) return &pointers_.at(element);
  return counted(pointers_.emplace(element, pointer_type(element)).first->second);
}

const Type* Evaluator::array_of(const Type* element, std::int64_t count, std::string_view where) {
  if (count < 1) throw Mistake(where, fmt::format("an array cannot have {} elements", count));
  check_size(count, with_cells(element, where)->cells.size(), where);
  const std::pair<const Type*, std::size_t> key(element, count);
  if (arrays_.contains(key)) return &arrays_.at(key);
  return counted(arrays_.emplace(key, array_type(element, count)).first->second);
}

std::int64_t Evaluator::known_whole(const Expression& expression, std::string_view what) {
  const Number found = number(evaluate(expression), expression.text);
  if (!found.type->is_whole() || !known(found.value)) {
    throw Mistake(expression.text,
                  fmt::format("{} must be an integer that is known before the run", what));
  }
  return *known(found.value);
}

Value Evaluator::global(const Expression& use) {
  const std::string_view name = use.text;
  const Lookup lookup = completed(*use.lookup, name, *frame_->program);
  if (const Mistake* mistake = lookup.find(frame_->program->spoiled, name)) throw Mistake(*mistake);
  for (const Program* program : {frame_->program, &library()}) {
    const bool is_own = program == frame_->program;
    if (!is_own && !lookup.sees_builtins) break;
    const Variable* variable = (is_own ? lookup : Lookup()).find(program->globals, name);
    if (variable == nullptr) continue;
    if (std::ranges::count_if(program->globals.find(name)->second,
                              [&](const auto& entry) { return lookup.admits(entry.first); }) > 1) {
      throw Mistake(name, ambiguity_message(name));
    }
    if (constants_.contains(variable)) return constants_.at(variable);
    // Its value is kept, so it must not depend on where it is first asked for.
    Frame frame{program};
    const InFrame inside(*this, frame);
    const Attempt attempt = begin_attempt();
    const int probes = std::exchange(open_probes_, 0);
    machine_.flow.path = Paths::root;
    machine_.undefined.reset();
    const std::size_t mark = machine_.mark();
    Value value = constant(*variable);
    if (machine_.undefined) throw Mistake(*machine_.undefined);
    machine_.release(mark);
    discard(attempt);
    open_probes_ = probes;
    return value;
  }
  fail_unknown("name", name);
}

Value Evaluator::initial_value(const Variable& variable) {
  const TypeName& name = *variable.type;
  if (variable.initialiser == nullptr) {
    const Type* type = with_cells(resolve(name), variable.name);
    return {type, machine_.blank(*type, false)};
  }
  Value value = evaluate(*variable.initialiser);
  if (has_auto(name)) {
    with_cells(value.type, variable.name);
    return variable.is_reference ? value : read(std::move(value), variable.name);
  }
  if (name.kind == TypeName::Kind::array && name.size == nullptr && value.type == types::list()) {
    const Type* element = with_cells(resolve(*name.element), variable.name);
    std::vector<Cell> cells;
    std::int64_t count = 0;
    for (std::span<const Value> items = value.items; !items.empty(); ++count) {
      fill(element, items, cells, variable.name);
    }
    return {array_of(element, count, name.text), std::move(cells)};
  }
  const Type* type = with_cells(resolve(name), variable.name);
  return variable.is_reference ? referred_to(std::move(value), type, variable.name)
                               : convert(std::move(value), type, variable.name);
}

/// A variable that C would keep between calls.
Value Evaluator::constant(const Variable& variable) {
  if (variable.initialiser == nullptr) {
    throw Mistake(variable.name,
                  fmt::format("'{}' has no initialiser, and what a host program copies there is "
                              "not known; give it one, or make it a parameter",
                              variable.name));
  }
  Value value = initial_value(variable);
  if (value.place) return value;
  const Function* function = frame_->function;
  if (function != nullptr) {
    const auto earlier = constants_.find(&variable);
    const bool has_earlier = earlier != constants_.end();
    if (has_earlier && earlier->second.cells == value.cells)
      return {value.type, {}, earlier->second.place};
    const auto is_known = [](const Cell& cell) { return known(cell.value).has_value(); };
    if ((has_earlier && function->template_parameters.empty()) ||
        !std::ranges::all_of(value.cells, is_known)) {
      throw Mistake(variable.name, "a static variable cannot depend on the arguments");
    }
  }
  const Address place = machine_.allocate_constant(value.cells, variable.name);
  constants_[&variable] = {value.type, function != nullptr ? value.cells : std::vector<Cell>(),
                           place};
  return {value.type, {}, place};
}

void Evaluator::fail_unknown(std::string_view kind, std::string_view name) {
  const Program& program = *frame_->program;
  if (const auto spoiled = program.spoiled.find(name); spoiled != program.spoiled.end()) {
    throw Mistake(spoiled->second.begin()->second);
  }
  if (is_one_of(name, {"threadIdx", "blockIdx", "blockDim", "gridDim", "get_global_id",
                       "get_local_id", "__syncthreads", "barrier", "atomicAdd"})) {
    throw Mistake(name, "a helper function sees only its arguments, not threads or their memory");
  }
  if (kind == "name" && program.functions.contains(name)) {
    throw Mistake(name, "a function can only be called, not passed or kept");
  }
  std::optional<std::string> nearest;
  if (kind != "type") {
    const std::vector<std::string> names = known_names(program);
    // Choosing among overloads may swallow the mistake, and come here again.
    machine_.count(names.size());
    nearest = nearest_name(name, names);
  }
  throw Mistake(
      name, fmt::format("unknown {} '{}'; {}", kind, name,
                        nearest ? fmt::format("did you mean '{}'?", *nearest)
                                : "if a header that was not read has it, it must be defined here"));
}

}  // namespace inlace::frontend::c
