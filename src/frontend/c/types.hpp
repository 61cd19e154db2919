#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "frontend/c/namespaces.hpp"
#include "ir/graph.hpp"

namespace inlace::frontend::c {

struct Record;
struct Variable;

/// Each type exists once, so types are compared by address.
struct Type {
  /// `list` is the type of {a, b} until it meets the type that it initialises. Each
  /// function that is passed around has a type of its own.
  enum class Kind { nothing, boolean, integer, real, pointer, array, record, list, function };
  struct Field {
    std::string_view name;
    const Type* type;
    std::size_t offset;  ///< in cells
    const Variable* declared = nullptr;
    bool is_base = false;
    bool is_const = false;
  };

  Kind kind;
  std::string name;
  /// float and double are both the graph's real. Their sizes only serve sizeof and overloads.
  std::size_t bytes = 0;
  std::size_t alignment = 1;
  bool is_unsigned = false;
  /// What a value consists of: one entry per cell of memory.
  std::vector<ir::Type> cells;
  const Type* element = nullptr;  ///< of a pointer, an array, a vector or a class of std
  std::size_t count = 0;          ///< of an array or a vector
  std::vector<Field> fields;
  const Record* record = nullptr;  ///< of a class
  /// Whether its values can be made without running a constructor or an initialiser.
  bool is_plain = true;
  bool has_known_size = true;
  /// Of an enum, which is an integer but for overloads: the type that holds its values.
  const Type* underlying = nullptr;
  bool is_scoped = false;
  Scope scope = global_scope;  ///< of an enum

  bool is_whole() const { return kind == Kind::boolean || kind == Kind::integer; }
  bool is_real() const { return kind == Kind::real; }
  bool is_number() const { return is_whole() || is_real(); }
  bool is_enum() const { return underlying != nullptr; }
  bool is_pointer() const { return kind == Kind::pointer; }
  bool is_array() const { return kind == Kind::array; }
  bool is_record() const { return kind == Kind::record; }
  bool is_class() const { return record != nullptr; }
  bool is_function() const { return kind == Kind::function; }
  /// Such as float3: a record with elementwise arithmetic.
  bool is_vector() const { return is_record() && !is_class(); }
  /// As OpenCL's float3, which has the size of a float4.
  bool is_padded_vector() const { return is_vector() && bytes > count * element->bytes; }
  int bits() const { return static_cast<int>(8 * bytes); }

  void add_field(Field field);
};

Type enum_type(std::string_view name, const Type* underlying, bool is_scoped, Scope scope);
Type pointer_type(const Type* element);
Type array_type(const Type* element, std::size_t count);

/// Whether the two differ at most as float and double do, or long and long long.
bool interchangeable(const Type* a, const Type* b);

/// Where the cells of `base` start in a value of `type`, if it is that or is derived from it.
std::optional<std::size_t> offset_of_base(const Type* type, const Type* base);

using TypesByName = std::map<std::string, const Type*, std::less<>>;
/// By every name of one word, such as "double", "uint", "size_t" and "float3".
const TypesByName& builtin_types(bool is_opencl);

namespace types {
const Type* nothing();
const Type* list();
const Type* boolean();
const Type* integer(std::size_t bytes = 4, bool is_unsigned = false);
const Type* real(std::size_t bytes = 8);
/// These hold what `long` and `char` do, but overloads and specialisations tell them apart.
const Type* long_long(bool is_unsigned);
const Type* signed_char();
}  // namespace types

}  // namespace inlace::frontend::c
