// An enum, from its keyword on.

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "frontend/c/evaluator.hpp"
#include "frontend/c/parser.hpp"
#include "ir/recording.hpp"

namespace inlace::frontend::c {
namespace {

struct Extent {
  bool is_negative = false;
  bool exceeds_int = false;
  bool needs_64_bits = false;

  const Type* holder() const {
    const bool is_long = needs_64_bits || (exceeds_int && is_negative);
    return types::integer(is_long ? 8 : 4, exceeds_int && !is_negative);
  }
};

/// Of a value that needs nothing of the program, as `1u << 31` or `UINT_MAX`. Any other is checked
/// when it is used.
Extent extent_of(const Expression& given, std::span<const Token> tokens) {
  const auto is_foreign = [](const Token& token) {
    return token.text == "[" || (token.is_name() && !library().globals.contains(token.text));
  };
  if (std::ranges::any_of(tokens, is_foreign)) return {};
  const Program nothing;
  ir::Graph graph;
  const ir::Recording recording(graph);
  try {
    const auto [value, is_unsigned] = Evaluator(nothing).whole_constant(given);
    const bool is_negative = value < 0 && !is_unsigned;
    const bool fits_32_bits =
        is_negative ? std::in_range<int>(value) : std::in_range<unsigned>(value);
    return {is_negative, !fits_32_bits || !std::in_range<int>(value), !fits_32_bits};
  } catch (const Mistake&) {
    return {};
  }
}

}  // namespace

const TypeName* Parser::enumeration() {
  const Nesting nesting = nest();
  // A struct of C is no scope.
  std::optional<Excursion> outside;
  if (program_.is_c() && is_in_class()) {
    outside.emplace(*this);
    here_.record = nullptr;
  }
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
        enum_type(tag != nullptr ? tag->text : keyword, holder->fixed, is_scoped, here_.scope));
    type = fixed(made, keyword);
  }
  if (tag != nullptr) declare_type(tag->text, type);
  if (!accept("{")) {
    announced_enums_.insert(type);
    return type;
  }
  const Type* widest = enumerators(type);
  if (made != nullptr && !is_fixed) *made = enum_type(made->name, widest, is_scoped, here_.scope);
  return type;
}

/// From after the '{'. Returns the type that holds them, as far as can be told yet.
const Type* Parser::enumerators(const TypeName* type) {
  Extent all, last;
  const TypeName* counter = fixed(types::integer(8), type->text);
  const Expression* last_given = literal(type->text, types::integer(), {});
  for (std::uint64_t since = 0; !accept("}"); ++since) {
    const std::string_view name = expect_name().text;
    if (accept("=")) {
      const std::size_t first = position_;
      const Expression* given = assignment();
      const auto spelling = tokens_.subspan(first, position_ - first);
      const bool is_own =
          std::ranges::any_of(spelling, [&](const Token& x) { return meaning_of(x) != nullptr; });
      last = is_own ? Extent() : extent_of(*given, spelling);
      all = {all.is_negative || last.is_negative, all.exceeds_int || last.exceeds_int,
             all.needs_64_bits || last.needs_64_bits};
      last_given = add(Expression::Kind::construct, name, {given}, counter);
      since = 0;
    }
    const Expression* step = literal(name, types::integer(), {since});
    const Expression* value = add({Expression::Kind::chain, name, {last_given, step}, {"+"}});
    if (is_in_class() && here_.record->constants.contains(name)) {
      here_.record->spoiled.emplace(name,
                                    Mistake(name, fmt::format("'{}' is defined twice", name)));
    }
    const bool is_int = program_.is_c() && !last.exceeds_int;
    Variable enumerator{.name = name,
                        .type = is_int ? fixed(types::integer(), name) : type,
                        .is_static = true,
                        .initialiser = value,
                        .is_enumerator = true};
    if (here_.is_in_function) {
      declare_local(here_.enumerators.emplace_back(enumerator));
    } else {
      add_variable(enumerator);
    }
    if (peek().text != "}") expect(",");
  }
  return all.holder();
}

}  // namespace inlace::frontend::c
