// An enum, from its keyword on.

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "frontend/c/parser.hpp"

namespace inlace::frontend::c {

const TypeName* Parser::enumeration() {
  const Nesting nesting = nest();
  const std::string_view keyword = take().text;
  const bool is_scoped = accept("class") || accept("struct");
  const Token* tag = peek().is_name() ? &take() : nullptr;
  const Meaning* known = tag != nullptr ? meaning_of(*tag) : nullptr;
  const TypeName* type = known != nullptr ? known->type : nullptr;
  if (type != nullptr && !is_one_of(peek().text, {":", "{", ";"})) return type;

  const bool is_fixed = peek().text == ":";
  const TypeName* holder = accept(":") ? base_type() : fixed(types::integer(), keyword);
  Type* made = nullptr;
  if (holder->fixed == nullptr) {
    type = holder;
  } else if (announced_enums_.erase(type) == 0) {
    if (!holder->fixed->is_whole()) throw Mistake(holder->text, "an enum needs an integer type");
    made = &program_.enum_types.emplace_back(
        enum_type(tag != nullptr ? tag->text : keyword, holder->fixed, is_scoped));
    type = fixed(made, keyword);
  }
  if (tag != nullptr) declare_type(tag->text, type);
  if (!accept("{")) {
    announced_enums_.insert(type);
    return type;
  }
  const Type* widest = enumerators(type);
  if (made != nullptr && !is_fixed) *made = enum_type(made->name, widest, is_scoped);
  return type;
}

/// From after the '{'. Returns the type that holds those which are given as plain numbers.
const Type* Parser::enumerators(const TypeName* type) {
  const Type* widest = types::integer();
  const TypeName* counter = fixed(types::integer(8), type->text);
  const Expression* last_given = literal(type->text, types::integer(), {});
  for (std::uint64_t since = 0; !accept("}"); ++since) {
    const std::string_view name = expect_name().text;
    if (accept("=")) {
      const Expression* given = assignment();
      if (given->kind == Expression::Kind::literal && !std::in_range<int>(given->literal.bits)) {
        const bool is_long = widest->bytes == 8 || !std::in_range<unsigned>(given->literal.bits);
        widest = types::integer(is_long ? 8 : 4, true);
      }
      last_given = add(Expression::Kind::construct, name, {given}, counter);
      since = 0;
    }
    const Expression* step = literal(name, types::integer(), {since});
    const Expression* value = add({Expression::Kind::chain, name, {last_given, step}, {"+"}});
    if (is_in_class() && here_.record->constants.contains(name)) {
      here_.record->spoiled.emplace(name,
                                    Mistake(name, fmt::format("'{}' is defined twice", name)));
    }
    Variable enumerator{.name = name, .type = type, .is_static = true, .initialiser = value};
    if (here_.is_in_function) {
      declare_local(here_.enumerators.emplace_back(enumerator));
    } else {
      add_variable(enumerator);
    }
    if (peek().text != "}") expect(",");
  }
  return widest;
}

}  // namespace inlace::frontend::c
