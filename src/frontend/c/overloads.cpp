// Choosing among the functions of one name.

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "frontend/builtins.hpp"
#include "frontend/c/evaluator.hpp"
#include "frontend/c/scanner.hpp"

namespace inlace::frontend::c {
namespace {

int cost_among_numbers(const Type* from, const Type* to) {
  if (to->is_enum() || from->is_scoped) return costs::conversion_of_c;
  if (to == from->underlying) return costs::promotion - costs::each_base;
  if (to == promoted(from)) return costs::promotion;
  if (from->is_enum() || !interchangeable(from, to)) return costs::conversion;
  return to == types::real() ? costs::promotion : costs::double_to_float;
}

int cost_of_reaching_base(const Type* type, const Type* base) {
  for (const Type::Field& field : type->fields) {
    if (field.is_base && offset_of_base(field.type, base))
      return costs::each_base + cost_of_reaching_base(field.type, base);
  }
  return costs::conversion;
}

}  // namespace

bool stands_for_builtin(const Function& function) {
  const auto is_real = [](const Variable& parameter) {
    return parameter.type->fixed != nullptr && parameter.type->fixed->is_real();
  };
  return is_standard_function(function.name) && std::ranges::all_of(function.parameters, is_real);
}

Evaluator::Overloads Evaluator::overloads_in(const Program& program, std::string_view name,
                                             Lookup lookup) {
  const auto found = program.functions.find(name);
  return {&program, name, found == program.functions.end() ? nullptr : &found->second,
          lookup.find(program.spoiled, name), std::move(lookup)};
}

std::optional<Evaluator::Candidate> Evaluator::best_overload(const Overloads& overloads,
                                                             std::string_view where,
                                                             const CostIn& cost_in) {
  const Nesting nesting = enter(where);
  const std::string_view name = overloads.name;
  const Lookup& lookup = overloads.lookup;
  // An overload that cannot be understood might be the one that C++ would choose.
  std::optional<Mistake> doubt;
  if (overloads.spoiled != nullptr) doubt = *overloads.spoiled;
  std::optional<Candidate> best;
  std::optional<Scope> tied_with;
  for (std::size_t k = 0; overloads.functions != nullptr && k < overloads.functions->size(); ++k) {
    const Function& function = (*overloads.functions)[k];
    machine_.charge(1 + function.slots / 8, where);
    if (!lookup.admits(function.scope) || function.specialises != nullptr) continue;
    if (overloads.skips_explicit && function.is_explicit) continue;
    if (overloads.needs_template && !function.is_template()) continue;
    if (function.order >= overloads.declared_before) continue;
    Frame frame = overloads.owner != nullptr ? frame_in(overloads.owner, overloads.self)
                                             : Frame{overloads.program};
    frame.function = &function;
    frame.slots.resize(std::max(function.slots, frame.slots.size()));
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
    // Without a lookup to go by, which of two namespaces is meant would be a guess.
    const bool is_guess =
        lookup.scopes.empty() && best && best->frame.function->scope != function.scope &&
        std::max(*cost, best->cost) < costs::user_conversion && !name.starts_with("operator");
    if (rivals_builtin || is_guess) throw Mistake(where, ambiguity_message(name));
    if (!function.template_parameters.empty()) *cost += costs::being_a_template;
    if (overloads.self.place && function.is_const != overloads.self.is_const)
      *cost += costs::being_less_special;
    if (overloads.owner != nullptr && !overloads.owner->record->is_lambda)
      frame.self.is_const = function.is_const;
    if (best && *cost > best->cost) continue;
    tied_with =
        best && *cost == best->cost ? std::optional(best->frame.function->scope) : std::nullopt;
    best = {std::move(frame), *cost};
  }
  const bool is_plain_choice =
      best && best->cost < costs::conversion && best->frame.function->template_parameters.empty();
  if (doubt && !is_plain_choice) throw Mistake(*doubt);
  if (!tied_with) return best;
  if (*tied_with != best->frame.function->scope) throw Mistake(where, ambiguity_message(name));
  throw Mistake(
      where, fmt::format("two definitions of '{}' fit equally well", best->frame.function->name));
}

std::optional<Evaluator::Candidate> Evaluator::best_for(const Overloads& overloads,
                                                        const Values& arguments,
                                                        const Values& template_arguments,
                                                        std::string_view where) {
  std::optional<Candidate> best = best_overload(overloads, where, [&](Frame& /*frame*/) {
    return cost_of_call(arguments, template_arguments);
  });
  if (best) specialise(best->frame, overloads, arguments);
  return best;
}

void Evaluator::keep_better(std::optional<Candidate>& best, std::optional<Candidate> other) {
  if (other && (!best || other->cost < best->cost)) best = std::move(other);
}

// A class brings along the functions of its namespace, and no others can take it.
std::optional<Evaluator::Candidate> Evaluator::best_by_arguments(std::string_view name,
                                                                 const Values& arguments,
                                                                 const Values& template_arguments,
                                                                 std::string_view where) {
  std::vector<const Program*> programs{frame_->program};
  std::vector<const Type*> classes;
  for (const Value& argument : arguments) {
    const Type* type = argument.type;
    classes.push_back(type->is_pointer() || type->is_array() ? type->element : type);
  }
  std::optional<Candidate> best;
  for (std::size_t k = 0; k < classes.size(); ++k) {
    const Type* type = classes[k];
    machine_.charge(1, where);
    if (!type->is_class() || std::count(classes.begin(), classes.begin() + k, type) > 0) continue;
    const Record& record = *type->record;
    if (std::ranges::count(programs, record.program) == 0) programs.push_back(record.program);
    for (const Type::Field& field : type->fields) {
      if (field.is_base) classes.push_back(field.type);
    }
    const auto friends = record.friends.find(name);
    if (friends == record.friends.end()) continue;
    keep_better(best, best_for({record.program, name, &friends->second, nullptr, {}, type},
                               arguments, template_arguments, where));
  }
  for (const Program* program : programs) {
    keep_better(best,
                best_for(overloads_in(*program, name, {}), arguments, template_arguments, where));
  }
  return best;
}

// Only a function that takes one of the enums as it is can beat the built-in operator.
std::optional<Evaluator::Candidate> Evaluator::best_for_enums(std::string_view name,
                                                              const Values& operands,
                                                              std::string_view where) {
  Overloads overloads = overloads_in(*frame_->program, name, {});
  if (overloads.functions == nullptr) return {};
  overloads.spoiled = nullptr;
  const Function* caller = frame_->function;
  if (!frame_->may_be_template() && (caller != nullptr || frame_->constant != nullptr)) {
    overloads.declared_before =
        caller != nullptr ? caller->functions_seen : frame_->constant->functions_seen;
  }
  const std::set<Scope> seen =
      frame_->program->namespaces.find_from(caller != nullptr ? caller->scope : global_scope, name)
          .scopes;
  auto best = best_overload(overloads, where, [&](Frame& frame) -> std::optional<int> {
    const Function& function = *frame.function;
    for (std::size_t k = 0; k < operands.size() && k < function.parameters.size(); ++k) {
      const Type* type = operands[k].type;
      const TypeName& wanted = *function.parameters[k].type;
      if (!type->is_enum()) continue;
      if (wanted.fixed == type) return cost_of_call(operands, {});
      if (!wanted.is_open() || (!seen.contains(function.scope) && function.scope != type->scope))
        continue;
      // A signature that cannot be followed is there to rule most types out, as by enable_if.
      try {
        const std::optional<int> cost = cost_of_call(operands, {});
        if (cost) qualifiers_of(*function.result);
        return cost;
      } catch (const Mistake&) {
        if (type->is_scoped && !is_one_of(name, {"operator==", "operator!="})) throw;
      }
    }
    return {};
  });
  if (!best || best->cost >= costs::user_conversion) return {};
  specialise(best->frame, overloads, operands);
  return best;
}

/// In the function's frame, whose template parameters it settles.
std::optional<int> Evaluator::cost_of_call(const Values& arguments,
                                           const Values& template_arguments) {
  const Function& function = *frame_->function;
  const std::vector<Variable>& parameters = function.parameters;
  const std::vector<Variable>& open = function.template_parameters;
  const std::size_t given = template_arguments.size();
  if (given > open.size() || arguments.size() > parameters.size()) return {};
  for (std::size_t k = arguments.size(); k < parameters.size(); ++k) {
    if (parameters[k].initialiser == nullptr) return {};
  }
  for (std::size_t k = 0; k < given; ++k) {
    if (!settle(open[k], template_arguments[k])) return {};
  }
  for (std::size_t k = 0; k < arguments.size() && given < open.size(); ++k) {
    deduce(parameters[k].type, passed_type(parameters[k], arguments[k]), open[given].slot);
  }
  if (!settle_defaults(open)) return {};

  int total = 0;
  for (std::size_t k = 0; k < arguments.size(); ++k) {
    const Variable& parameter = parameters[k];
    const TypeName& name = *parameter.type;
    const Value& argument = arguments[k];
    const bool writes_back =
        parameter.is_reference && !name.is_const && !parameter.binds_temporaries;
    if (writes_back && !argument.place) return {};
    const Type* to = parameter_type(parameter, argument.type);
    if (writes_back && !offset_of_base(argument.type, to)) return {};
    const std::optional<int> cost = cost_of_passing(argument, to);
    if (!cost) return {};
    total += *cost;
    const bool takes_anything =
        name.kind == TypeName::Kind::automatic ||
        (name.kind == TypeName::Kind::parameter && !open.empty() && name.slot >= open.front().slot);
    if (takes_anything) total += 2 * costs::being_less_special;
    const bool is_indirect = parameter.is_reference || to->is_pointer();
    const bool is_misbound = parameter.binds_temporaries
                                 ? argument.place.has_value()
                                 : is_indirect && name.base().is_const != argument.is_const;
    if (is_misbound) total += costs::being_less_special;
  }
  return total;
}

std::optional<int> Evaluator::cost_of_passing(const Value& argument, const Type* to) {
  const Type* from = to->is_array() ? argument.type : decayed(argument.type);
  if (from == to) return 0;
  if (from->is_number() && to->is_number()) {
    const int cost = cost_among_numbers(from, to);
    return cost == costs::conversion_of_c && open_conversions_ > 0 ? std::nullopt
                                                                   : std::optional(cost);
  }
  if (interchangeable(from, to)) return costs::promotion;
  if (from == types::list() || (to->is_pointer() && argument.is_zero())) return costs::conversion;
  if (offset_of_base(from, to)) return cost_of_reaching_base(from, to);
  if (from->is_pointer() && to == types::boolean())
    return costs::conversion + 2 * costs::losing_the_type;
  if (from->is_pointer() && to->is_pointer()) {
    if (to->element == types::nothing()) return costs::conversion + costs::losing_the_type;
    if (offset_of_base(from->element, to->element))
      return cost_of_reaching_base(from->element, to->element);
  }
  return converts_by_user(argument, to) ? std::optional(costs::user_conversion) : std::nullopt;
}

const Type* Evaluator::decayed(const Type* type) {
  return type->is_array() ? pointer_to(type->element) : type;
}

/// What a template's parameters are deduced from.
Value Evaluator::passed_type(const Variable& parameter, const Value& argument) {
  const Type* type = parameter.is_reference ? argument.type : decayed(argument.type);
  const bool is_place = parameter.is_reference && argument.place;
  return {.type = type,
          .is_const = argument.is_const && (is_place || type->is_pointer()),
          .is_reference = is_place && parameter.binds_temporaries && !parameter.type->is_const};
}

const Type* Evaluator::parameter_type(const Variable& parameter, const Type* argument) {
  const TypeName& name = *parameter.type;
  if (name.base().kind == TypeName::Kind::automatic) {
    return with_cells(parameter.is_reference ? argument : decayed(argument), parameter.name);
  }
  if (name.kind == TypeName::Kind::array && !parameter.is_reference) {
    return pointer_to(with_cells(resolve(*name.element), parameter.name));
  }
  return with_cells(parameter.is_reference ? qualified(name).type : resolve(name), parameter.name);
}

}  // namespace inlace::frontend::c
