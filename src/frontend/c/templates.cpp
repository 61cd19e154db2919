// The parameters of a template are slots of the current frame. These fill them.

#include <algorithm>
#include <utility>

#include "frontend/c/evaluator.hpp"

namespace inlace::frontend::c {
namespace {

/// Whether a specialisation's pattern, which came out as `wanted`, is that type.
bool spells(const TypeName& pattern, const Value& wanted, const Value& type) {
  // `const T` would come out as a reference or a pointer too, but is not for those.
  const bool wants_const = pattern.is_const && !pattern.is_reference;
  if (wants_const && (type.is_reference || type.type->is_pointer())) return false;
  return wanted.type == type.type && wanted.is_const == type.is_const &&
         wanted.is_reference == type.is_reference;
}

}  // namespace

/// Returns false if the one is a type and the other a number.
bool Evaluator::settle(const Variable& parameter, const Value& argument) {
  if ((parameter.type == nullptr) != argument.is_type()) return false;
  Value& slot = frame_->slots[parameter.slot];
  if (parameter.type == nullptr) {
    slot = argument.only_type();
    return true;
  }
  const bool is_automatic = parameter.type->kind == TypeName::Kind::automatic;
  slot = convert(argument, is_automatic ? argument.type : resolve(*parameter.type), parameter.name);
  if (!std::ranges::all_of(slot.cells,
                           [](const Cell& cell) { return known(cell.value).has_value(); })) {
    throw Mistake(parameter.name, "the argument of a template must be known before the run");
  }
  return true;
}

/// Returns whether all of them then have an argument.
bool Evaluator::settle_defaults(std::span<const Variable> parameters) {
  return std::ranges::all_of(parameters, [&](const Variable& parameter) {
    const Value deduced = frame_->slots[parameter.slot];
    if (deduced.type != nullptr) return settle(parameter, deduced);
    return parameter.initialiser != nullptr && settle(parameter, evaluate(*parameter.initialiser));
  });
}

/// Matches a type as written with an actual one. Slots before `first_open` are settled already.
void Evaluator::deduce(const TypeName* name, Value actual, std::size_t first_open) {
  const Nesting nesting = enter(name->text);
  const Type*& type = actual.type;
  actual.is_reference &= !name->is_reference;
  const auto is_indirect = [](const TypeName* x) {
    return x->kind == TypeName::Kind::pointer || x->kind == TypeName::Kind::array;
  };
  for (; is_indirect(name) && (type->is_pointer() || type->is_array()); name = name->element) {
    if (name->operand != nullptr && type->is_array()) {
      deduce_argument(*name->operand, Value::of({types::integer(8), math::Int(type->count)}),
                      first_open);
    }
    type = type->element;
  }
  if (name->kind == TypeName::Kind::record && name->operand != nullptr && type->is_class()) {
    const Record* record = type->record;
    if (name->record != record && name->record != record->primary) {
      for (const Type::Field& field : type->fields) {
        if (field.is_base) deduce(name, {field.type}, first_open);
      }
      return;
    }
    const Values& arguments = instances_.at(type).arguments;
    for (std::size_t k = 0; k < std::min(name->operand->operands.size(), arguments.size()); ++k) {
      deduce_argument(*name->operand->operands[k], arguments[k], first_open);
    }
  }
  if (name->kind != TypeName::Kind::parameter || name->slot < first_open || type == types::list())
    return;
  actual.is_const &= !name->is_const || type->is_pointer();
  Value& deduced = frame_->slots[name->slot];
  if (deduced.type == nullptr) deduced = actual.only_type();
  if (deduced.type != type && deduced.type->is_number() && type->is_number()) {
    deduced.type = common_type(deduced.type, type);
  }
}

void Evaluator::deduce_argument(const Expression& pattern, const Value& argument,
                                std::size_t first_open) {
  if (pattern.kind == Expression::Kind::type && argument.is_type()) {
    deduce(pattern.type, argument, first_open);
  } else if (pattern.kind == Expression::Kind::local && pattern.slot >= first_open &&
             frame_->slots[pattern.slot].type == nullptr) {
    frame_->slots[pattern.slot] = argument;
  }
}

/// Whether the list of a specialisation spells the first of these.
bool Evaluator::are_same_arguments(const Expression& patterns, std::span<const Value> arguments) {
  const Values wanted = evaluate_operands(patterns);
  if (wanted.size() > arguments.size()) return false;
  for (std::size_t k = 0; k < wanted.size(); ++k) {
    const Value& argument = arguments[k];
    if (wanted[k].is_type() != argument.is_type()) return false;
    const bool is_same =
        argument.is_type()
            ? spells(*patterns.operands[k]->type, wanted[k], argument)
            : convert(wanted[k], argument.type, patterns.text).cells == argument.cells;
    if (!is_same) return false;
  }
  return true;
}

/// Replaces a chosen function template by its `template <>` for these arguments, if it has one.
void Evaluator::specialise(Frame& frame, const Overloads& overloads, const Values& arguments) {
  const Function& primary = *frame.function;
  if (primary.template_parameters.empty()) return;
  const auto types_in = [&](Frame& some) {
    const InFrame inside(*this, some);
    std::vector<const Type*> types;
    types.reserve(some.function->parameters.size());
    for (const Variable& parameter : some.function->parameters) {
      types.push_back(parameter_type(parameter, types.size() < arguments.size()
                                                    ? arguments[types.size()].type
                                                    : types::real()));
    }
    return types;
  };
  for (const Function& function : *overloads.functions) {
    if (function.specialises == nullptr || function.scope != primary.scope) continue;
    Frame special = frame;
    special.function = &function;
    special.slots.resize(std::max(function.slots, special.slots.size()));
    if (types_in(special) != types_in(frame)) continue;
    const auto settled =
        std::span(frame.slots)
            .subspan(primary.template_parameters.front().slot, primary.template_parameters.size());
    bool is_meant = false;
    {
      const InFrame inside(*this, special);
      is_meant = are_same_arguments(*function.specialises, settled);
    }
    if (!is_meant) continue;
    frame = std::move(special);
    return;
  }
}

}  // namespace inlace::frontend::c
