#include "frontend/c/types.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <deque>

namespace inlace::frontend::c {
namespace {

Type scalar_type(Type::Kind kind, std::string name, std::size_t bytes, bool is_unsigned = false) {
  ir::Type cell = ir::Type::integer;
  if (kind == Type::Kind::real) cell = ir::Type::real;
  if (kind == Type::Kind::boolean) cell = ir::Type::boolean;
  return {kind, std::move(name), bytes, bytes, is_unsigned, {cell}};
}

Type vector_type(const Type* element, std::size_t count, bool is_opencl) {
  Type vector{.kind = Type::Kind::record,
              .name = element->name + std::to_string(count),
              .element = element,
              .count = count};
  for (std::size_t k = 0; k < count; ++k) vector.add_field({{&"xyzw"[k], 1}, element});
  constexpr std::size_t widest_load_of_cuda = 16;
  if (is_opencl) {
    vector.alignment = vector.bytes = std::bit_ceil(vector.bytes);
  } else if (count != 3) {
    vector.alignment = std::min(vector.bytes, widest_load_of_cuda);
  }
  return vector;
}

TypesByName types_by_name(std::deque<Type>& vectors, bool is_opencl) {
  using namespace types;
  TypesByName all{{"void", nothing()},       {"bool", boolean()},         {"_Bool", boolean()},
                  {"float", real(4)},        {"double", real()},          {"real", real()},
                  {"ptrdiff_t", integer(8)}, {"size_t", integer(8, true)}};
  for (const std::size_t bytes : {1, 2, 4, 8}) {
    for (const bool is_unsigned : {false, true}) {
      const Type* type = integer(bytes, is_unsigned);
      all[type->name] = all[fmt::format("{}int{}_t", is_unsigned ? "u" : "", 8 * bytes)] = type;
    }
  }
  for (const Type* type : {real(16), long_long(false), long_long(true)}) all[type->name] = type;
  all["int8_t"] = signed_char();
  for (const Type* element : {real(4), real(), integer(), integer(4, true)}) {
    for (const std::size_t count : {2, 3, 4}) {
      const Type& vector = vectors.emplace_back(vector_type(element, count, is_opencl));
      all[vector.name] = &vector;
    }
  }
  return all;
}

}  // namespace

void Type::add_field(Field field) {
  const Type* type = field.type;
  const auto round_up = [](std::size_t size, std::size_t unit) {
    return (size + unit - 1) / unit * unit;
  };
  std::size_t end = 0;
  field.offset = cells.size();
  fields.push_back(field);
  is_plain &= type->is_plain;
  has_known_size &= type->has_known_size && !field.is_base;
  for (const Field& each : fields) end = round_up(end, each.type->alignment) + each.type->bytes;
  alignment = std::max(alignment, type->alignment);
  bytes = round_up(end, alignment);
  cells.insert(cells.end(), type->cells.begin(), type->cells.end());
}

Type enum_type(std::string_view name, const Type* underlying, bool is_scoped, Scope scope) {
  Type type = scalar_type(Type::Kind::integer, std::string(name), underlying->bytes,
                          underlying->is_unsigned);
  type.underlying = underlying;
  type.is_scoped = is_scoped;
  type.scope = scope;
  return type;
}

Type pointer_type(const Type* element) {
  Type pointer = scalar_type(Type::Kind::pointer, element->name + "*", 8);
  pointer.element = element;
  return pointer;
}

Type array_type(const Type* element, std::size_t count) {
  Type array{.kind = Type::Kind::array,
             .name = element->name,
             .bytes = element->bytes * count,
             .alignment = element->alignment,
             .element = element,
             .count = count,
             .is_plain = element->is_plain,
             .has_known_size = element->has_known_size};
  array.name.insert(std::min(array.name.find('['), array.name.size()), fmt::format("[{}]", count));
  for (std::size_t k = 0; k < count; ++k) {
    array.cells.insert(array.cells.end(), element->cells.begin(), element->cells.end());
  }
  return array;
}

bool interchangeable(const Type* a, const Type* b) {
  if (a == b || (a->is_real() && b->is_real())) return true;
  if (a->kind == Type::Kind::integer && b->kind == a->kind)
    return a->bytes == b->bytes && a->is_unsigned == b->is_unsigned;
  return a->kind == b->kind && a->record == b->record && a->count == b->count &&
         a->element != nullptr && b->element != nullptr && interchangeable(a->element, b->element);
}

std::optional<std::size_t> offset_of_base(const Type* type, const Type* base) {
  if (interchangeable(type, base)) return 0;
  for (const Type::Field& field : type->fields) {
    if (!field.is_base) break;
    if (const auto inside = offset_of_base(field.type, base)) return field.offset + *inside;
  }
  return {};
}

const TypesByName& builtin_types(bool is_opencl) {
  static std::deque<Type> vectors;
  static const std::array both{types_by_name(vectors, false), types_by_name(vectors, true)};
  return both[is_opencl ? 1 : 0];
}

const Type* types::nothing() {
  static const Type type{Type::Kind::nothing, "void"};
  return &type;
}

const Type* types::list() {
  static const Type type{Type::Kind::list, "{...}"};
  return &type;
}

const Type* types::boolean() {
  static const Type type = scalar_type(Type::Kind::boolean, "bool", 1);
  return &type;
}

const Type* types::integer(std::size_t bytes, bool is_unsigned) {
  static const auto all = [] {
    std::vector<Type> list;
    std::size_t size = 1;
    for (const std::string name : {"char", "short", "int", "long"}) {
      list.push_back(scalar_type(Type::Kind::integer, name, size));
      list.push_back(scalar_type(Type::Kind::integer, "u" + name, size, true));
      size *= 2;
    }
    return list;
  }();
  return &all[2 * std::countr_zero(bytes) + (is_unsigned ? 1 : 0)];
}

const Type* types::real(std::size_t bytes) {
  static const std::array all{scalar_type(Type::Kind::real, "float", 4),
                              scalar_type(Type::Kind::real, "double", 8),
                              scalar_type(Type::Kind::real, "long double", 16)};
  return &all[bytes / 8];
}

const Type* types::long_long(bool is_unsigned) {
  static const std::array both{scalar_type(Type::Kind::integer, "long long", 8),
                               scalar_type(Type::Kind::integer, "unsigned long long", 8, true)};
  return &both[is_unsigned ? 1 : 0];
}

const Type* types::signed_char() {
  static const Type type = scalar_type(Type::Kind::integer, "signed char", 1);
  return &type;
}

}  // namespace inlace::frontend::c
