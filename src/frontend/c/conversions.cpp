// How a value of one type becomes one of another, by assignment, by a cast or from braces.

#include <fmt/core.h>

#include <utility>

#include "frontend/c/evaluator.hpp"

namespace inlace::frontend::c {

using math::Bool;

/// The cells of a place, or for an array a pointer to it.
Value Evaluator::read(Value value, std::string_view where) {
  if (value.type->is_array()) {
    const Address start = *in_memory(value, where).place;
    return {pointer_to(value.type->element), {start.as_pointer()}, {}, {}, value.is_const};
  }
  if (value.place) value.cells = machine_.load(*value.place, *value.type, where);
  // A struct may be copied while some of its fields are unset.
  if (value.type->is_number() || value.type->is_pointer()) {
    const Bool is_set(std::exchange(value.cells.front().is_set, Bool(true)));
    machine_.require(is_set, where, [&] {
      return fmt::format("'{}' is read before it is given a value",
                         value.place ? machine_.name_of(value.place->object) : where);
    });
  }
  value.place.reset();
  value.origin.reset();
  return value;
}

Value Evaluator::operand(Value value, std::string_view where) {
  return value.type->is_class() ? value : read(std::move(value), where);
}

Value Evaluator::in_memory(Value value, std::string_view where) {
  if (value.place) return value;
  return {value.type, {}, machine_.allocate(value.cells, where), {}, value.is_const};
}

Value Evaluator::convert(Value value, const Type* type, std::string_view where,
                         bool may_be_explicit) {
  if (value.type == types::list()) {
    const bool is_braced_object =
        type->is_number() && value.items.size() == 1 && value.items[0].type->is_class();
    return is_braced_object ? convert(value.items[0], type, where, may_be_explicit)
                            : from_list(value.items, type, where);
  }
  if (!offset_of_base(value.type, type)) {
    if (auto converter = conversion_of(value, type, may_be_explicit, where)) {
      return convert(run(converter->frame, {}, where), type, where);
    }
    if (has_constructors(type)) return constructed(type, {value}, where, may_be_explicit);
  } else if (type->is_class()) {
    const std::size_t offset = *offset_of_base(value.type, type);
    return {type, read(field_of(value, {{}, type, offset}), where).cells};
  }
  if (type == types::boolean()) return Value::of({type, truth(std::move(value), where)});
  value = read(std::move(value), where);
  if (interchangeable(value.type, type)) return {type, std::move(value.cells)};
  if (value.type->is_number() && type->is_number()) {
    return Value::of(converted(value.number(), type));
  }
  if (value.type->is_number() && type->is_vector()) {
    if (is_opencl() && value.type == types::boolean() && !value.is_int_to_c)
      value = unary("-", value);
    const Cell cell = convert(value, type->element, where).cells.front();
    return {type, std::vector(type->count, cell)};
  }
  if (type->is_pointer() && value.is_zero()) return {type, machine_.blank(*type, true)};
  if (type->is_pointer() && value.type->is_pointer()) return cast_pointer(value, type, where);
  throw Mistake(where, fmt::format("{} cannot become {}", value.type->name, type->name));
}

/// Memory holds numbers and not bytes, so no cast may change what a pointer reads.
Value Evaluator::cast_pointer(const Value& pointer, const Type* type, std::string_view where) {
  const Cell& cell = pointer.cells.front();
  const Type* from = pointer.type->element;
  const Type* to = type->element;
  const auto moved = [&](const Cell& start, math::Int count, std::size_t stride) -> Value {
    return {type, {Address::in(start).plus(count, stride).as_pointer()}};
  };
  const auto is_raw = [](const Type* element) {
    return element == types::nothing() || (element->is_whole() && element->bytes == 1);
  };
  const auto scalar_of = [](const Type* element) {
    while (element->is_array() || element->is_vector()) element = element->element;
    return element;
  };
  if (cell.object == no_object) return {type, {cell}};
  if (const auto offset = offset_of_base(from, to)) return moved(cell, 1, *offset);
  if (const auto offset = offset_of_base(to, from)) return moved(cell, -1, *offset);
  const Machine::Erased* erased = machine_.erased_in(cell.object);
  const auto is_padded = [](const Type* element) {
    while (element->is_array()) element = element->element;
    return element->is_padded_vector();
  };
  const bool is_one =
      (pointer.points_to_one && !is_padded(to)) || machine_.cells_in(cell.object) == 3;
  if ((is_padded(from) || is_padded(to)) && !is_one) {
    throw Mistake(where, "OpenCL leaves a gap after a vector of 3, so this pointer cannot be cast");
  }
  if (erased == nullptr && scalar_of(from) == scalar_of(to)) return {type, {cell}};
  if (erased == nullptr && is_raw(to) && surely(truth(pointer, where))) {
    return {type, {machine_.erase({cell, from})}};
  }
  if (erased != nullptr && is_raw(to) && !interchangeable(erased->element, to))
    return {type, {cell}};
  if (erased != nullptr) from = erased->element;
  if (erased == nullptr || !interchangeable(scalar_of(from), scalar_of(to)) ||
      !from->has_known_size || from->bytes == 0) {
    throw Mistake(where, fmt::format("{}* cannot become {}", from->name, type->name));
  }
  const Cell original = erased->pointer;
  const math::Int bytes(cell.value);
  const auto size = static_cast<std::int64_t>(scalar_of(from)->bytes);
  machine_.require(bytes / size * size == bytes, where,
                   [] { return "this points into the middle of an element"; });
  return moved(original, bytes / size, scalar_of(from)->cells.size());
}

/// What a reference of that type binds to.
Value Evaluator::referred_to(Value value, const Type* type, bool is_const, std::string_view where) {
  if (value.origin) value = value.at_origin();
  const std::optional<std::size_t> offset = offset_of_base(value.type, type);
  if (offset && type->is_class()) value = in_memory(std::move(value), where);
  const bool is_converted = is_const && type->is_number() && value.type != type;
  if (value.place && offset && !is_converted) return {type, {}, value.place->plus(*offset, 1)};
  return in_memory(convert(std::move(value), type, where), where);
}

Value Evaluator::from_list(const Values& items, const Type* type, std::string_view where) {
  const Nesting nesting = enter(where);
  Value value{type};
  std::span<const Value> rest = items;
  const bool copies = items.size() == 1 && items[0].designator.empty() &&
                      offset_of_base(items[0].type, type).has_value();
  if (has_constructors(type) && !copies) return constructed(type, items, where);
  if (type->is_array() || (type->is_record() && !copies)) {
    fill_parts(type, rest, value.cells, where);
  } else {
    fill(type, rest, value.cells, where);
  }
  if (!rest.empty() && !rest.front().designator.empty()) {
    throw Mistake(rest.front().designator,
                  fmt::format("name the fields of {} in their order", type->name));
  }
  if (!rest.empty()) throw Mistake(where, fmt::format("too many values for {}", type->name));
  return value;
}

/// Takes one value of that type off `items`, which may leave out its braces. Without any it is
/// zero.
void Evaluator::fill(const Type* type, std::span<const Value>& items, std::vector<Cell>& cells,
                     std::string_view where) {
  const Nesting nesting = enter(where);
  const bool splats =
      is_opencl() && type->is_vector() && !items.empty() && items.front().type->is_number();
  if (!items.empty() && !splats && (type->is_array() || type->is_record()) &&
      items.front().type != types::list() && !offset_of_base(items.front().type, type) &&
      !has_constructors(type) && items.front().designator.empty()) {
    return fill_parts(type, items, cells, where);
  }
  machine_.charge(type->cells.size(), where);
  const std::vector<Cell> part = items.empty() ? default_value(type, true, where).cells
                                               : convert(items.front(), type, where).cells;
  cells.insert(cells.end(), part.begin(), part.end());
  if (!items.empty()) items = items.subspan(1);
}

bool Evaluator::is_next(std::span<const Value> items, const Type::Field& field) {
  return !items.empty() &&
         (items.front().designator.empty() || items.front().designator == field.name);
}

void Evaluator::fill_parts(const Type* type, std::span<const Value>& items,
                           std::vector<Cell>& cells, std::string_view where) {
  if (type->is_class() && !type->is_plain) {
    const Value whole = aggregate(type, items, true, where);
    cells.insert(cells.end(), whole.cells.begin(), whole.cells.end());
    return;
  }
  for (const Type::Field& field : type->fields) {
    std::span<const Value> none;
    fill(field.type, is_next(items, field) ? items : none, cells, where);
  }
  if (!type->is_array()) return;
  for (std::size_t k = 0; k < type->count; ++k) fill(type->element, items, cells, where);
}

Value Evaluator::construct(const Type* type, Values operands, std::string_view where) {
  if (type == types::nothing()) return {type};
  if (operands.size() == 1) return convert(std::move(operands.front()), type, where, true);
  if (!type->is_vector() || operands.empty()) return from_list(operands, type, where);
  return from_elements(type, operands, where);
}

/// A vector of the numbers and of the elements of the vectors among `operands`.
Value Evaluator::from_elements(const Type* type, const Values& operands, std::string_view where) {
  Values elements;
  for (const Value& operand : operands) {
    const Value part = read(operand, where);
    if (!part.type->is_vector()) elements.push_back(part);
    for (std::size_t k = 0; part.type->is_vector() && k < part.type->count; ++k) {
      elements.push_back({part.type->element, {part.cells[k]}});
    }
  }
  if (elements.size() < type->count) {
    throw Mistake(where, fmt::format("too few values for {}", type->name));
  }
  return from_list(elements, type, where);
}

Number Evaluator::number(Value value, std::string_view where) {
  if (auto converter = conversion_of(value, nullptr, false, where)) {
    value = run(converter->frame, {}, where);
  }
  if (!value.type->is_number()) {
    throw Mistake(where, fmt::format("a number is needed here, not {}", value.type->name));
  }
  return read(std::move(value), where).number();
}

Bool Evaluator::truth(Value value, std::string_view where) {
  if (value.type->is_function()) return true;
  if (auto converter = conversion_of(value, types::boolean(), true, where)) {
    value = run(converter->frame, {}, where);
  }
  if (!value.type->is_pointer() && !value.type->is_array()) {
    return Bool(converted(number(std::move(value), where), types::boolean()).value);
  }
  Bool points = false;
  for (const auto& target : machine_.targets_of(read(std::move(value), where).cells[0].object)) {
    points = points || target.when;
  }
  return points;
}

}  // namespace inlace::frontend::c
