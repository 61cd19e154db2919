#pragma once

// What the parser makes of a file. Nodes lie in the Program and chains are flat, so only real
// nesting costs stack.

#include <algorithm>
#include <cstddef>
#include <deque>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "frontend/c/compiler.hpp"
#include "frontend/c/files.hpp"
#include "frontend/c/namespaces.hpp"
#include "frontend/c/tables.hpp"
#include "frontend/c/types.hpp"

namespace inlace::frontend::c {

struct Expression;
struct Program;

template <class T>
using ByName = std::map<std::string, T, std::less<>>;

/// A type as written. It becomes a Type in a call, where sizes and template arguments are known.
struct TypeName {
  enum class Kind {
    fixed,
    automatic,
    parameter,
    pointer,
    array,
    record,
    member,   ///< element::text
    type_of,  ///< decltype(operand)
    unknown,
  };

  Kind kind;
  std::string_view text;
  bool is_const = false;
  const Type* fixed = nullptr;
  std::size_t slot = 0;  ///< of a template's parameter
  const TypeName* element = nullptr;
  /// The size of an array, null in a[]; or the list of a template's arguments, null inside it.
  const Expression* operand = nullptr;
  Record* record = nullptr;
  /// Only as a template's argument. Elsewhere the Variable says so.
  bool is_reference = false;

  /// Whether it is `auto` or a template's parameter.
  bool is_open() const { return kind == Kind::automatic || kind == Kind::parameter; }
  /// What is left without pointers and arrays.
  const TypeName& base() const {
    const TypeName* type = this;
    while (type->kind == Kind::pointer || type->kind == Kind::array) type = type->element;
    return *type;
  }
};

struct Expression {
  enum class Kind {
    literal,
    local,
    global,
    own_member,  ///< a plain name of a member of the class around it
    self,        ///< this
    lambda,
    type,        ///< as a template's argument, in sizeof, or before ::
    list,        ///< {a, b}
    construct,   ///< a cast, or a value built from the operands
    designated,  ///< .text = operand, in a list
    reference_cast,
    call,    ///< of a function by its name
    invoke,  ///< of whatever the first operand gives
    prefix,
    postfix,
    chain,  ///< operands with an operator between each two, worked from the left
    assignment,
    conditional,
    index,
    member,
    part,          ///< field or element `slot`, for a structured binding
    end_of_range,  ///< for a range-based for; `slot` is 0 for its beginning
    size_of,
  };

  Kind kind;
  std::string_view text;  ///< the number, name or operator
  std::vector<const Expression*> operands;
  std::vector<std::string_view> operators;
  const TypeName* type = nullptr;
  ir::Value literal;
  std::size_t slot = 0;                            ///< of a local, in its function's frame
  const Expression* template_arguments = nullptr;  ///< a list
  const Lookup* lookup = nullptr;                  ///< of a global or a call
  std::size_t functions_seen = 0;                  ///< before such a one
};

struct Variable {
  std::string_view name;           ///< of an unnamed parameter, an empty view at its place
  const TypeName* type = nullptr;  ///< null for a template's type parameter
  bool is_reference = false;
  bool is_static = false;
  const Expression* initialiser = nullptr;
  std::size_t slot = 0;
  bool binds_temporaries = false;  ///< as && does
  /// Of a pointer parameter: whether its function plainly does no more than read through it.
  bool is_only_read = false;
  bool is_braced = false;       ///< as in `T a{b}`, where a conversion may be explicit
  bool is_taken_apart = false;  ///< by a structured binding, which copies even an array
  bool is_enumerator = false;
  std::size_t functions_seen = 0;  ///< before a constant
};

struct Statement {
  enum class Kind {
    block,
    expression,
    declaration,
    choice,  ///< if and else if: a body per expression, and one more for a last else
    while_loop,
    do_loop,
    dispatch,   ///< switch: each body is a label
    label,      ///< case, or default without an expression, with the statements up to the next
    leave,      ///< break
    next_turn,  ///< continue
    give_back,  ///< return
  };

  Kind kind;
  std::string_view text;
  /// Of a loop: the condition and the step, either of which may be null.
  std::vector<const Expression*> expressions;
  std::vector<const Statement*> bodies;
  std::vector<Variable> variables;
};

struct Function {
  std::string_view name;
  Scope scope = global_scope;
  const TypeName* result = nullptr;
  std::vector<Variable> template_parameters;
  std::vector<Variable> parameters;
  std::size_t slots = 0;
  const Statement* body = nullptr;
  std::string_view closing_brace;
  std::optional<Mistake> mistake;  ///< why there is no body
  std::size_t order = 0;           ///< of its first declaration, among the functions
  std::size_t functions_seen = 0;  ///< before its body

  bool returns_reference = false;
  bool is_const = false;
  bool is_explicit = false;
  bool is_default = false;  ///< = default
  /// A variable template is a function that naming it calls.
  bool is_variable = false;
  /// For `template <>`: the list after its name, which may be empty.
  const Expression* specialises = nullptr;
  /// Of a constructor. Each has a list, and a type if it names one.
  std::vector<Variable> member_initialisers;

  bool is_template() const {
    return !template_parameters.empty() || std::ranges::any_of(parameters, [](const Variable& x) {
      return x.type->base().kind == TypeName::Kind::automatic;
    });
  }
};

/// The names under which a Record keeps the functions that have none of their own.
inline constexpr std::string_view constructors = "(constructor)";
inline constexpr std::string_view destructors = "(destructor)";
inline constexpr std::string_view conversions = "(conversion)";

/// A class, a lambda or an alias template. Its members' frames begin with its own slots, and those
/// with the slots of the function or the template around it.
struct Record {
  std::string_view name;
  const Program* program;
  Scope scope;
  Record* outer;  ///< the nearest class around it
  std::size_t outer_slots;
  std::size_t slots;
  std::vector<Variable> template_parameters;
  bool is_defined = false;
  bool has_own_layout = false;  ///< by an attribute
  bool is_lambda = false;       ///< then its fields are what it copies, each with its slot
  const TypeName* aliased = nullptr;

  std::vector<Record*> specialisations;
  std::optional<Mistake> unread_specialisation;
  Record* primary = nullptr;
  const Expression* specialises = nullptr;
  std::string spelling;  ///< of a specialisation's name and arguments

  std::vector<const TypeName*> bases;
  std::vector<Variable> fields;
  ByName<std::deque<Function>> functions;
  ByName<std::deque<Function>> friends;
  ByName<Variable> constants;
  ByName<const TypeName*> types;
  ByName<Mistake> spoiled;
  /// Why a field may be missing from `fields`.
  std::optional<Mistake> unread_field;
  /// Why it can have no objects.
  std::optional<Mistake> flaw;
};

struct Program {
  template <class T>
  using ByNameAndScope = ByName<std::map<Scope, T>>;

  /// Nobody has seen the text of such a one.
  bool is_built_in = false;
  Dialect dialect = Dialect::cpp;
  Files files;
  Namespaces namespaces;
  ByName<std::deque<Function>> functions;
  ByNameAndScope<Variable> globals;
  ByNameAndScope<const TypeName*> types;
  /// Names whose declarations could not be read, or that name a kernel. Using one is the mistake.
  ByNameAndScope<Mistake> spoiled;
  /// After the one a '<' opens arguments, and the other names a type after '::'.
  std::set<std::string_view> function_templates;
  std::set<std::string_view> member_types;
  /// Whether each is an `enum class`.
  std::map<std::string_view, bool> enums;
  mutable Tables tables;

  std::deque<Lookup> lookups;
  std::deque<TypeName> type_names;
  std::deque<Record> records;
  std::deque<Type> enum_types;
  std::deque<Expression> expressions;
  std::deque<Statement> statements;

  bool is_opencl() const { return dialect == Dialect::opencl; }
  bool is_c() const { return dialect == Dialect::c || is_opencl(); }
};

}  // namespace inlace::frontend::c
