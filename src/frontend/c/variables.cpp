// What variables start with, and what the names of those outside functions stand for.

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "frontend/builtins.hpp"
#include "frontend/c/evaluator.hpp"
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
  frame.constant = &variable;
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
  const bool is_reference = variable.is_reference || qualifiers_of(name).is_reference;
  const Expression& given = (is_automatic || is_reference) && is_direct
                                ? *variable.initialiser->operands[0]
                                : *variable.initialiser;
  Value value = is_reference ? lvalue(given) : evaluate(given);
  if (is_reference && value.type == types::list() && value.items.size() == 1 &&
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
  const Type* type = with_cells(qualified(name).type, variable.name);
  if (is_reference) return referred_to(std::move(value), type, name.is_const, variable.name);
  if (variable.is_enumerator &&
      known(converted(value.number(), type).value) != known(value.number().value)) {
    throw Mistake(variable.name, "this is too large for its enum; write its value as a number");
  }
  return convert(std::move(value), type, variable.name, variable.is_braced);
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
  const bool is_const = qualifiers_of(*variable.type).is_const;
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
