// Choosing among overloads, and inlining the chosen one.

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "frontend/builtins.hpp"
#include "frontend/c/evaluator.hpp"

namespace inlace::frontend::c {
namespace {

/// What passing an argument costs, in the order that C++ prefers. Unlike there, double to float is
/// nearly free, as both are the one real.
constexpr int being_a_template = 1;
constexpr int promotion = 2;
constexpr int double_to_float = 3;
constexpr int conversion = 100;

std::optional<int> cost_of_passing(const Value& argument, const Type* from, const Type* to) {
  if (from == to) return 0;
  if (interchangeable(from, to)) return to == types::real(4) ? double_to_float : promotion;
  if (promoted(from) == to) return promotion;
  const bool converts = from == types::list() || (from->is_number() && to->is_number()) ||
                        (from->is_pointer() && to == types::boolean()) ||
                        (to->is_pointer() && argument.is_zero());
  return converts ? std::optional(conversion) : std::nullopt;
}

/// Settles the template parameter in `name`, if it has one that was not given, by an argument.
void deduce(const TypeName* name, const Type* type, std::size_t given, Values& slots) {
  while (name->element != nullptr && (type->is_pointer() || type->is_array())) {
    name = name->element;
    type = type->element;
  }
  if (name->kind != TypeName::Kind::parameter || name->slot < given || type->cells.empty()) return;
  const Type*& deduced = slots[name->slot].type;
  if (deduced == nullptr) deduced = type;
  if (deduced != type && deduced->is_number() && type->is_number()) {
    deduced = common_type(deduced, type);
  }
}

}  // namespace

bool stands_for_builtin(const Function& function) {
  const auto is_real = [](const Variable& parameter) {
    return parameter.type->fixed != nullptr && parameter.type->fixed->is_real();
  };
  return is_standard_function(function.name) && std::ranges::all_of(function.parameters, is_real);
}

Value Evaluator::call(const Expression& expression) {
  const std::string_view name = expression.text;
  const Values arguments = evaluate_operands(expression);
  Values template_arguments;
  if (expression.template_arguments != nullptr) {
    template_arguments = evaluate_operands(*expression.template_arguments);
  }
  const Program& program = *frame_->program;
  const Lookup lookup = completed(*expression.lookup, name, program);
  // A struct brings along the functions of its namespace, and no others can take it.
  const auto is_record = [](const Value& argument) {
    const Type* type = argument.type;
    return (type->is_pointer() || type->is_array() ? type->element : type)->is_record();
  };
  std::optional<Value> result =
      call_defined(program, name, lookup, arguments, template_arguments, name);
  if (!result && std::ranges::any_of(arguments, is_record)) {
    result = call_defined(program, name, {}, arguments, template_arguments, name);
  }
  if (!result && lookup.sees_builtins) {
    result = call_builtin(expression, arguments, template_arguments);
  }
  if (!result) fail_call(name, arguments);
  return *std::move(result);
}

void Evaluator::fail_call(std::string_view name, const Values& arguments) {
  if (!frame_->program->functions.contains(name) && !is_builtin(name)) {
    fail_unknown("function", name);
  }
  std::vector<std::string_view> types;
  for (const Value& argument : arguments) types.emplace_back(argument.type->name);
  throw Mistake(name, fmt::format("no function '{}' takes ({})", name, fmt::join(types, ", ")));
}

std::optional<Value> Evaluator::call_defined(const Program& program, std::string_view name,
                                             const Lookup& lookup, const Values& arguments,
                                             const Values& template_arguments,
                                             std::string_view where) {
  std::optional<Candidate> best = best_overload(program, name, lookup, where, [&](Frame& frame) {
    return cost_of_call(frame, arguments, template_arguments);
  });
  if (!best) return {};
  // A file's max(int, int) stands beside the built-in one for reals.
  const std::vector<Variable>& parameters = best->frame.function->parameters;
  for (std::size_t k = 0; k < arguments.size() && &program != &library() && lookup.sees_builtins;
       ++k) {
    const Type* type = parameters[k].type->fixed;
    const bool truncates = arguments[k].type->is_real() && type != nullptr && type->is_whole();
    if (truncates && is_standard_function(name)) return {};
  }
  return run(best->frame, arguments, where);
}

std::optional<Evaluator::Candidate> Evaluator::best_overload(
    const Program& program, std::string_view name, const Lookup& lookup, std::string_view where,
    const std::function<std::optional<int>(Frame&)>& cost_in) {
  // An overload that cannot be understood might be the one that C++ would choose.
  std::optional<Mistake> doubt;
  if (const Mistake* mistake = lookup.find(program.spoiled, name)) doubt = *mistake;
  std::optional<Candidate> best;
  bool is_tied = false;
  const auto overloads = program.functions.find(name);
  for (std::size_t k = 0; overloads != program.functions.end() && k < overloads->second.size();
       ++k) {
    const Function& function = overloads->second[k];
    machine_.charge(1 + function.slots / 8, where);
    if (!lookup.admits(function.scope)) continue;
    Frame frame{.program = &program, .function = &function, .slots = Values(function.slots)};
    std::optional<int> cost;
    try {
      const InFrame inside(*this, frame);
      cost = cost_in(frame);
    } catch (const Mistake& mistake) {
      if (!is_standard_function(name)) doubt = mistake;
    }
    if (!cost) continue;
    const bool rivals_builtin = !lookup.scopes.empty() && lookup.sees_builtins &&
                                function.scope != global_scope && stands_for_builtin(function);
    if (rivals_builtin || (best && best->frame.function->scope != function.scope)) {
      throw Mistake(where, ambiguity_message(name));
    }
    if (!function.template_parameters.empty()) *cost += being_a_template;
    if (best && *cost > best->cost) continue;
    is_tied = best && *cost == best->cost;
    best = {std::move(frame), *cost};
  }
  const bool is_plain_choice =
      best && best->cost < conversion && best->frame.function->template_parameters.empty();
  if (doubt && !is_plain_choice) throw Mistake(*doubt);
  if (is_tied) throw Mistake(where, fmt::format("two definitions of '{}' fit equally well", name));
  return best;
}

std::optional<int> Evaluator::cost_of_call(Frame& frame, const Values& arguments,
                                           const Values& template_arguments) {
  const Function& function = *frame.function;
  const std::vector<Variable>& parameters = function.parameters;
  const std::size_t given = template_arguments.size();
  if (given > function.template_parameters.size() || arguments.size() > parameters.size())
    return {};
  for (std::size_t k = arguments.size(); k < parameters.size(); ++k) {
    if (parameters[k].initialiser == nullptr) return {};
  }

  const auto settle = [&](const Variable& parameter, const Value& argument) {
    if ((parameter.type == nullptr) != (argument.cells.empty() && !argument.place)) return false;
    frame.slots[parameter.slot] = parameter.type == nullptr
                                      ? argument
                                      : convert(argument, resolve(*parameter.type), parameter.name);
    return true;
  };
  for (std::size_t k = 0; k < given; ++k) {
    if (!settle(function.template_parameters[k], template_arguments[k])) return {};
  }
  for (std::size_t k = 0; k < arguments.size(); ++k) {
    const Type* type = parameters[k].is_reference ? arguments[k].type : decayed(arguments[k].type);
    deduce(parameters[k].type, type, given, frame.slots);
  }
  for (const Variable& parameter : function.template_parameters) {
    if (frame.slots[parameter.slot].type != nullptr) continue;
    if (parameter.initialiser == nullptr || !settle(parameter, evaluate(*parameter.initialiser)))
      return {};
  }

  int total = 0;
  for (std::size_t k = 0; k < arguments.size(); ++k) {
    const Variable& parameter = parameters[k];
    const Value& argument = arguments[k];
    const Type* to = parameter_type(parameter, argument.type);
    const Type* from = to->is_array() ? argument.type : decayed(argument.type);
    const bool writes_back = parameter.is_reference && !parameter.type->is_const;
    if (writes_back && !(argument.place && interchangeable(argument.type, to))) return {};
    const std::optional<int> cost = cost_of_passing(argument, from, to);
    if (!cost) return {};
    total += *cost;
  }
  return total;
}

const Type* Evaluator::decayed(const Type* type) {
  return type->is_array() ? pointer_to(type->element) : type;
}

const Type* Evaluator::parameter_type(const Variable& parameter, const Type* argument) {
  const TypeName& name = *parameter.type;
  if (name.kind == TypeName::Kind::automatic) {
    return with_cells(parameter.is_reference ? argument : decayed(argument), parameter.name);
  }
  if (name.kind == TypeName::Kind::array && !parameter.is_reference) {
    return pointer_to(with_cells(resolve(*name.element), parameter.name));
  }
  return with_cells(resolve(name), parameter.name);
}

Value Evaluator::run(Frame& frame, const Values& arguments, std::string_view where) {
  const Function& function = *frame.function;
  if (function.mistake) throw Mistake(*function.mistake);
  for (const Frame* active = frame_; active != nullptr; active = active->caller) {
    if (active->function != &function) continue;
    throw Mistake(where, fmt::format("'{}' calls itself, and recursion is not supported; write a "
                                     "loop",
                                     function.name));
  }
  const Nesting nesting = enter(where);
  const InFrame inside(*this, frame);
  const std::size_t mark = machine_.mark();
  const PathId path = machine_.flow.path;
  if (function.result->kind != TypeName::Kind::automatic) {
    const Type* type = resolve(*function.result);
    frame.result = {type, machine_.blank(*type, true)};
    if (open_probes_ > 0) return frame.result;
    if (type != types::nothing()) frame.result = in_memory(frame.result, function.name);
  }
  bind(function.parameters, arguments, where);

  execute(*function.body);
  if (machine_.flow.is_live && frame.result.place) {
    // After `if (x > 0) return a; else if (x <= 0) return b;` only a NaN gets here.
    machine_.fault_if(true);
    machine_.require(!frame.returns.empty(), function.closing_brace, [&] {
      return fmt::format("'{}' reaches its end without returning a value", function.name);
    });
  }
  machine_.join(frame.returns);
  if (!machine_.flow.is_live) throw Mistake(where, "this call never returns");
  machine_.flow.path = path;
  Value result = frame.result.type == nullptr ? Value{types::nothing()} : read(frame.result, where);
  machine_.release(mark);
  return result;
}

void Evaluator::bind(std::span<const Variable> parameters, const Values& arguments,
                     std::string_view where) {
  for (std::size_t k = 0; k < parameters.size(); ++k) {
    const Variable& parameter = parameters[k];
    const Value argument = k < arguments.size() ? arguments[k] : evaluate(*parameter.initialiser);
    const Type* type = parameter_type(parameter, argument.type);
    frame_->slots[parameter.slot] = parameter.is_reference
                                        ? referred_to(argument, type, where)
                                        : in_memory(convert(argument, type, where), parameter.name);
  }
}

}  // namespace inlace::frontend::c
