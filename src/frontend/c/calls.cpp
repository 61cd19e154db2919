// What a call reaches, and inlining it.

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "frontend/builtins.hpp"
#include "frontend/c/evaluator.hpp"
#include "frontend/c/scanner.hpp"

namespace inlace::frontend::c {
namespace {

bool is_record(const Value& argument) {
  const Type* type = argument.type;
  return (type->is_pointer() || type->is_array() ? type->element : type)->is_record();
}

bool has_own_type(const Value& argument) { return is_record(argument) || argument.type->is_enum(); }

}  // namespace

Values Evaluator::template_arguments_of(const Expression& use) {
  const Suspension probes(open_probes_);
  return use.template_arguments == nullptr ? Values() : evaluate_operands(*use.template_arguments);
}

Value Evaluator::function_value(Callee callee) {
  machine_.count(4);
  const Type* type = &made_types_.emplace_back(Type{.kind = Type::Kind::function,
                                                    .name = "function",
                                                    .cells = {ir::Type::boolean},
                                                    .has_known_size = false});
  callees_.emplace(type, std::move(callee));
  return {type, machine_.blank(*type, true)};
}

/// Functions may come in any order, but as in C++ a later one does not change what a call means.
std::optional<Evaluator::Candidate> Evaluator::best_at(const Expression& use,
                                                       const Overloads& overloads,
                                                       const Values& arguments,
                                                       const Values& template_arguments) {
  const std::string_view name = use.text;
  const bool has_own_types = std::ranges::any_of(arguments, has_own_type);
  const bool is_in_template = frame_->may_be_template();
  std::optional<Candidate> best;
  if (overloads.functions != nullptr && overloads.spoiled == nullptr &&
      (!has_own_types || !is_in_template)) {
    Overloads earlier = overloads;
    earlier.declared_before = use.functions_seen;
    best = best_for(earlier, arguments, template_arguments, name);
  }
  if (!best) best = best_for(overloads, arguments, template_arguments, name);
  if (has_own_types && (!best || best->cost >= costs::conversion)) {
    auto found = best_by_arguments(name, arguments, template_arguments, name);
    if (found && (!best || is_in_template || found->frame.function->order < use.functions_seen))
      keep_better(best, std::move(found));
  }
  return best;
}

/// A file's max(int, int), exp(Dual) or template stands beside the built-in function for reals.
bool Evaluator::yields_to_builtin(const Expression& use, const Candidate& own,
                                  const Values& arguments) {
  if (std::ranges::any_of(arguments, is_record) || !is_builtin(use.text)) return false;
  if (own.cost >= costs::user_conversion) return true;
  if (own.frame.program == &library() || !is_standard_function(use.text) || arguments.empty())
    return false;
  const Function& function = *own.frame.function;
  const Type* first = arguments.front().type;
  // C has no overloads, and beside nvcc's there are only those of <cmath> for double.
  const Dialect dialect = own.frame.program->dialect;
  const bool is_in_cmath =
      first == types::real() &&
      !is_one_of(use.text, {"min", "max", "abs", "rsqrt", "select", "normcdf"});
  bool fits_exactly =
      use.template_arguments == nullptr &&
      (dialect == Dialect::cuda ? first->is_real()
                                : dialect == Dialect::cpp_with_cmath && is_in_cmath);
  bool narrows = false;
  for (std::size_t k = 0; k < arguments.size(); ++k) {
    const Type* given = arguments[k].type;
    const Type* taken = function.parameters[k].type->fixed;
    if (given->is_real() && taken != nullptr && taken->is_whole()) return true;
    fits_exactly &= given == first;
    narrows |= taken != nullptr && taken->bytes < given->bytes;
  }
  return fits_exactly && (narrows || function.is_template());
}

Value Evaluator::call(const Expression& use, const Values& arguments,
                      const Values& template_arguments) {
  const std::string_view name = use.text;
  const Program& program = *frame_->program;
  Overloads overloads = overloads_in(program, name, completed(*use.lookup, name, program));
  overloads.needs_template = use.template_arguments != nullptr;
  const Lookup& lookup = overloads.lookup;
  if (lookup.find(program.globals, name) != nullptr) return invoke(global(use), arguments, name);

  std::optional<Candidate> best = best_at(use, overloads, arguments, template_arguments);
  if (lookup.sees_builtins && (!best || yields_to_builtin(use, *best, arguments))) {
    if (auto result = call_builtin(use, arguments, template_arguments)) return *std::move(result);
  }
  if (best) return run(best->frame, arguments, name);
  if (overloads.functions == nullptr && !is_builtin(name)) {
    // As in std::conj(1.0), and std::polar, whose arguments do not lead there.
    const bool is_standard = use.lookup->is_standard() || name == "polar" || name == "make_pair";
    if (!is_standard || !standard_classes().functions.contains(name))
      fail_unknown("function", name);
    best =
        best_for(overloads_in(standard_classes(), name, {}), arguments, template_arguments, name);
    if (best) return run(best->frame, arguments, name);
  }
  fail_call(name, name, arguments);
}

Value Evaluator::invoke(const Value& value, const Values& arguments, std::string_view where) {
  std::optional<Callee> call_operator;
  if (auto members = members_named(value, "operator()")) call_operator = {*std::move(members)};
  if (!call_operator && !value.type->is_function()) {
    throw Mistake(where,
                  fmt::format("this is a variable of type {}, not a function", value.type->name));
  }
  const Callee& callee = call_operator ? *call_operator : callees_.at(value.type);
  if (callee.callback != nullptr) {
    std::vector<math::Real> reals;
    for (const Value& argument : arguments)
      reals.emplace_back(convert(argument, types::real(), where).number().value);
    ++operations_;
    try {
      return Value::of({types::real(), (*callee.callback)(reals)});
    } catch (const InputError& error) {
      throw Mistake(where, error.what());
    }
  }
  if (callee.free_name != nullptr) {
    Frame home{callee.overloads.program};
    const InFrame inside(*this, home);
    return call(*callee.free_name, arguments, callee.template_arguments);
  }
  auto best = best_for(callee.overloads, arguments, callee.template_arguments, where);
  if (!best) fail_call(callee.overloads.name, where, arguments);
  return run(best->frame, arguments, where);
}

void Evaluator::fail_call(std::string_view name, std::string_view where, const Values& arguments) {
  std::vector<std::string_view> types;
  for (const Value& argument : arguments) types.emplace_back(argument.type->name);
  throw Mistake(where, fmt::format("no function '{}' takes ({})", name, fmt::join(types, ", ")));
}

Value Evaluator::run(Frame& frame, const Values& arguments, std::string_view where) {
  if (!frame.program->is_built_in) return inline_call(frame, arguments, where);
  // Nobody has seen its text, so its mistakes are shown at the call.
  const bool was_defined = !machine_.undefined;
  try {
    Value result = inline_call(frame, arguments, where);
    if (was_defined && machine_.undefined) machine_.undefined->where = where;
    return result;
  } catch (const Mistake& mistake) {
    throw Mistake(where, mistake.what());
  }
}

Value Evaluator::inline_call(Frame& frame, const Values& arguments, std::string_view where) {
  const Function& function = *frame.function;
  if (function.mistake) throw Mistake(*function.mistake);
  const Nesting nesting = enter(where);
  const InFrame inside(*this, frame);
  const std::size_t mark = machine_.mark();
  frame.path = machine_.flow.path;
  bind(arguments, where);
  const Type* type = nullptr;
  if (function.result->base().kind != TypeName::Kind::automatic) {
    type = function.returns_reference ? pointer_to(qualified(*function.result).type)
                                      : resolve(*function.result);
  }

  Value result;
  if (type != nullptr && open_probes_ > 0) {
    result = {type, machine_.blank(*type, true)};
  } else {
    // The type of an `auto` result may depend on values.
    const Suspension probes(open_probes_);
    refuse_recursion(where);
    run_body(type);
    if (!machine_.flow.is_live) throw Mistake(where, "this call never returns");
    result = frame.result.type == nullptr ? Value{types::nothing()} : read(frame.result, where);
  }
  result.is_const = (function.returns_reference || result.type->is_pointer()) &&
                    (result.is_const || qualifiers_of(*function.result).is_const);
  // A reference may lead to a temporary among the arguments, which is the caller's to release.
  if (function.returns_reference) return pointed_to(result, where);
  machine_.release(mark);
  return result;
}

void Evaluator::bind(const Values& arguments, std::string_view where) {
  const Function& function = *frame_->function;
  const auto note = [&](const Value& value) {
    const bool is_number = value.type->is_number() && !value.cells.empty();
    frame_->signature.emplace_back(value.type,
                                   is_number ? known(value.cells[0].value) : std::nullopt);
  };
  for (const Variable& parameter : function.template_parameters)
    note(frame_->slots[parameter.slot]);
  for (std::size_t k = 0; k < function.parameters.size(); ++k) {
    const Variable& parameter = function.parameters[k];
    const Value argument = k < arguments.size() ? arguments[k] : evaluate(*parameter.initialiser);
    const Type* type = parameter_type(parameter, argument.type);
    Value bound = parameter.is_reference
                      ? referred_to(argument, type, parameter.type->is_const, where)
                      : convert(argument, type, where);
    note(bound);
    bound = in_memory(std::move(bound), parameter.name);
    const Value declared = qualifiers_of(*parameter.type);
    const bool is_automatic = parameter.type->base().kind == TypeName::Kind::automatic;
    bound.is_const =
        declared.is_const || (is_automatic && passed_type(parameter, argument).is_const);
    bound.is_reference = parameter.is_reference || declared.is_reference;
    frame_->slots[parameter.slot] = std::move(bound);
  }
}

void Evaluator::refuse_recursion(std::string_view where) {
  for (const Frame* active = frame_->caller; active != nullptr; active = active->caller) {
    if (active->function == frame_->function && active->owner == frame_->owner &&
        active->closure == frame_->closure && active->signature == frame_->signature) {
      throw Mistake(where, fmt::format("'{}' calls itself, and the depth of a recursion must be "
                                       "known before the run; write a loop",
                                       frame_->function->name));
    }
  }
}

/// Without a `result`, the first return tells its type. If that return is not certain to be taken,
/// the result needs a place that outlives the body, which therefore runs again.
void Evaluator::run_body(const Type* result) {
  Frame& frame = *frame_;
  const Function& function = *frame.function;
  std::optional<Attempt> attempt;
  frame.is_deducing = result == nullptr;
  if (frame.is_deducing) {
    attempt = begin_attempt();
  } else {
    frame.result = {result, machine_.blank(*result, true)};
    if (result != types::nothing()) frame.result = in_memory(frame.result, function.name);
  }
  if (frame.is_constructing) {
    std::span<const Value> none;
    initialise_fields(none, function.is_default, function.name);
  }
  execute(*function.body);
  if (frame.is_deducing && frame.result.type != nullptr &&
      frame.result.cells.size() < frame.result.type->cells.size()) {
    discard(*attempt);
    return run_body(frame.result.type);
  }
  if (machine_.flow.is_live && frame.result.place) {
    // After `if (x > 0) return a; else if (x <= 0) return b;` only a NaN gets here.
    machine_.fault_if(true);
    machine_.require(!frame.returns.empty(), function.closing_brace, [&] {
      return fmt::format("'{}' reaches its end without returning a value", function.name);
    });
  }
  machine_.join(frame.returns);
  machine_.flow.path = frame.path;
}

}  // namespace inlace::frontend::c
