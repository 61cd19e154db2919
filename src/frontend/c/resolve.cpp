// What the names of types stand for.

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "frontend/c/evaluator.hpp"
#include "frontend/c/limits.hpp"

namespace inlace::frontend::c {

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

/// For a place that would hold a copy, were the type a reference.
const Type* Evaluator::resolve(const TypeName& name) {
  if (name.kind == TypeName::Kind::fixed) return name.fixed;
  const Value named = qualified(name);
  if (named.is_reference && !named.is_const) {
    throw Mistake(name.text,
                  "this type is a reference; write & after it, or std::decay_t around it");
  }
  return named.type;
}

/// With the `const` and the `&`, which a Type does not hold.
Value Evaluator::qualified(const TypeName& name) {
  Value named = spelled(name);
  named.is_const |= name.is_const && !named.is_reference && !named.type->is_pointer();
  named.is_reference |= name.is_reference;
  return named;
}

Value Evaluator::spelled(const TypeName& name) {
  if (name.kind == TypeName::Kind::fixed) return {name.fixed};
  const Nesting nesting = enter(name.text);
  // A size or a template's argument needs the values of calls.
  const Suspension probes(open_probes_);
  switch (name.kind) {
    case TypeName::Kind::parameter:
      if (frame_->slots[name.slot].type != nullptr) return frame_->slots[name.slot].only_type();
      throw Mistake(name.text, fmt::format("'{}' is used before it stands for a type", name.text));
    case TypeName::Kind::pointer: {
      const Value element = qualified(*name.element);
      return {.type = pointer_to(element.type), .is_const = element.is_const};
    }
    case TypeName::Kind::array: {
      if (name.operand == nullptr) throw Mistake(name.text, "this array needs a size");
      const Value element = qualified(*name.element);
      const std::int64_t count = known_whole(*name.operand, "the size of an array");
      return {.type = array_of(element.type, count, name.text), .is_const = element.is_const};
    }
    case TypeName::Kind::record:
      return record_type(name);
    case TypeName::Kind::member:
      return member_type(name);
    case TypeName::Kind::type_of:
      return declared_type(*name.operand);
    case TypeName::Kind::automatic:
      throw Mistake(name.text, "'auto' or a pointer to a function cannot be used here");
    default:
      fail_unknown("type", name.text);
  }
}

/// What decltype gives: for a name the type of its declaration, and else a reference to any place.
Value Evaluator::declared_type(const Expression& operand) {
  using Kind = Expression::Kind;
  Value value = probe(operand);
  if (operand.kind == Kind::member || operand.kind == Kind::own_member) {
    const Type* owner =
        operand.kind == Kind::member ? type_of(*operand.operands[0]) : frame_->owner;
    const Type* holder = owner->is_class() ? holder_of(owner, operand.text) : owner;
    if (holder == nullptr) return value.only_type();
    const auto field = std::ranges::find(holder->fields, operand.text, &Type::Field::name);
    if (field == holder->fields.end()) return value.only_type();
    value.is_const = field->is_const;
    value.is_reference = field->declared != nullptr && field->declared->is_reference;
  } else if (operand.kind != Kind::local && operand.kind != Kind::global) {
    value.is_reference = value.place.has_value();
    value.is_const &= value.is_reference || value.type->is_pointer();
  }
  return value.only_type();
}

/// Those of a declaration's type, which may be `auto` or lack a size.
Value Evaluator::qualifiers_of(const TypeName& name) {
  const TypeName& base = name.base();
  const bool may_hide_some =
      base.kind != TypeName::Kind::automatic &&
      (base.kind != TypeName::Kind::record || base.record->aliased != nullptr);
  return may_hide_some ? qualified(base) : Value{.is_const = base.is_const};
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

const Type* Evaluator::vector_of(const Type* element, std::size_t count) const {
  return builtin_types(is_opencl()).at(fmt::format("{}{}", element->name, count));
}

std::int64_t Evaluator::known_whole(const Expression& expression, std::string_view what) {
  const Number found = number(evaluate(expression), expression.text);
  if (!found.type->is_whole() || !known(found.value)) {
    throw Mistake(expression.text,
                  fmt::format("{} must be an integer that is known before the run", what));
  }
  return *known(found.value);
}

}  // namespace inlace::frontend::c
