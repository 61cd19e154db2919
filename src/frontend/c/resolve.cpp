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

void check_size(std::size_t count, std::size_t cells_each, std::string_view where) {
  if (count > most_cells_in_a_variable / cells_each) {
    throw Mistake(where,
                  fmt::format("a variable can hold at most {} numbers", most_cells_in_a_variable));
  }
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
  // A size or a template's argument needs the values of calls.
  const Suspension probes(open_probes_);
  switch (name.kind) {
    case TypeName::Kind::parameter:
      if (const Type* type = frame_->slots[name.slot].type) return type;
      throw Mistake(name.text, fmt::format("'{}' is used before it stands for a type", name.text));
    case TypeName::Kind::pointer:
      return pointer_to(resolve(*name.element));
    case TypeName::Kind::array: {
      if (name.operand == nullptr) throw Mistake(name.text, "this array needs a size");
      const Type* element = resolve(*name.element);
      return array_of(element, known_whole(*name.operand, "the size of an array"), name.text);
    }
    case TypeName::Kind::record:
      return record_type(name);
    case TypeName::Kind::member:
      return member_type(name);
    case TypeName::Kind::type_of:
      return type_of(*name.operand);
    case TypeName::Kind::automatic:
      throw Mistake(name.text, "'auto' or a pointer to a function cannot be used here");
    default:
      fail_unknown("type", name.text);
  }
}

const Type* Evaluator::counted(const Type& made) {
  machine_.count(made.name.size() + made.cells.size());
  return &made;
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
    return lasting(*variable, {program});
  }
  const Variable* number =
      lookup.is_standard() ? lookup.find(standard_classes().globals, name) : nullptr;
  if (number != nullptr) return lasting(*number, {&standard_classes()});
  for (const Program* program : {frame_->program, &standard_classes()}) {
    const bool is_own = program == frame_->program;
    Overloads overloads = overloads_in(*program, name, is_own ? lookup : Lookup());
    const bool is_there = overloads.functions != nullptr;
    if (is_there && overloads.functions->front().is_variable) {
      auto best = best_for(overloads, {}, template_arguments_of(use), name);
      if (!best) throw Mistake(name, "these arguments do not fit the template");
      return run(best->frame, {}, name);
    }
    if (is_own && (is_there || is_builtin(name))) {
      return function_value({std::move(overloads), template_arguments_of(use), &use});
    }
  }
  fail_unknown("name", name);
}

/// A constant of a namespace, or of the class that `frame` is in.
Value Evaluator::lasting(const Variable& variable, Frame frame) {
  const auto kept = constants_.find({&variable, frame.owner});
  if (kept != constants_.end()) return kept->second;
  const Nesting nesting = enter(variable.name);
  // Its value is kept, so it must not depend on where it is first asked for.
  const InFrame inside(*this, frame);
  const Attempt attempt = begin_attempt();
  const Suspension probes(open_probes_);
  const Suspension weighing(open_conversions_);
  machine_.flow.path = Paths::root;
  machine_.undefined.reset();
  const std::size_t mark = machine_.mark();
  Value value = constant(variable);
  if (machine_.undefined) throw Mistake(*machine_.undefined);
  machine_.release(mark);
  discard(attempt);
  return value;
}

Value Evaluator::initial_value(const Variable& variable) {
  const TypeName& name = *variable.type;
  if (variable.initialiser == nullptr) {
    return default_value(with_cells(resolve(name), variable.name), false, variable.name);
  }
  const bool is_automatic = name.base().kind == TypeName::Kind::automatic;
  const bool is_direct =
      variable.initialiser->type == &name && variable.initialiser->operands.size() == 1;
  const Expression& given = (is_automatic || variable.is_reference) && is_direct
                                ? *variable.initialiser->operands[0]
                                : *variable.initialiser;
  Value value = variable.is_reference ? lvalue(given) : evaluate(given);
  if (variable.is_reference && value.type == types::list() && value.items.size() == 1 &&
      value.items[0].place) {
    value = Value(value.items[0]);
  }
  if (is_automatic) {
    with_cells(value.type, variable.name);
    if (variable.is_reference) return value;
    if (variable.is_taken_apart && value.type->is_array() && value.place) {
      return {value.type, machine_.load(*value.place, *value.type, variable.name)};
    }
    value = read(std::move(value), variable.name);
    value.is_const &= value.type->is_pointer();
    return value;
  }
  if (name.kind == TypeName::Kind::array && name.operand == nullptr &&
      value.type == types::list()) {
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
                               : convert(std::move(value), type, variable.name, variable.is_braced);
}

/// A variable that C would keep between calls.
Value Evaluator::constant(const Variable& variable) {
  const auto is_empty_class = [](const Type* type) {
    return type->is_class() && type->fields.empty();
  };
  if (variable.initialiser == nullptr && !is_empty_class(resolve(*variable.type))) {
    throw Mistake(variable.name,
                  fmt::format("'{}' has no initialiser, and what a host program copies there is "
                              "not known; give it one, or make it a parameter",
                              variable.name));
  }
  Value value = initial_value(variable);
  if (value.place) return value;
  const Function* function = frame_->function;
  const std::pair key(&variable, frame_->owner);
  const bool is_const = variable.type->base().is_const;
  if (function != nullptr) {
    const auto earlier = constants_.find(key);
    const bool has_earlier = earlier != constants_.end();
    if (has_earlier && earlier->second.cells == value.cells)
      return {value.type, {}, earlier->second.place, {}, is_const};
    const auto is_known = [](const Cell& cell) { return known(cell.value).has_value(); };
    if ((has_earlier && function->template_parameters.empty()) ||
        !std::ranges::all_of(value.cells, is_known)) {
      throw Mistake(variable.name, "a static variable cannot depend on the arguments");
    }
  }
  const Address place = machine_.allocate_constant(value.cells, variable.name);
  constants_[key] = {
      value.type, function != nullptr ? value.cells : std::vector<Cell>(), place, {}, is_const};
  return {value.type, {}, place, {}, is_const};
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
