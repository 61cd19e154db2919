#include <fmt/core.h>

#include <set>

#include "frontend/c/parser.hpp"
#include "frontend/expression.hpp"

namespace inlace::frontend::c {
namespace {

bool is_type_word(std::string_view text) {
  return is_one_of(text, {"signed", "unsigned", "char", "short", "int", "long", "float", "double"});
}

}  // namespace

bool Parser::is_qualifier(std::size_t ahead) const {
  static const std::set<std::string_view> reserved{"const",
                                                   "constexpr",
                                                   "volatile",
                                                   "consteval",
                                                   "static",
                                                   "typedef",
                                                   "extern",
                                                   "inline",
                                                   "register",
                                                   "restrict",
                                                   "__restrict",
                                                   "__restrict__",
                                                   "__inline",
                                                   "__inline__",
                                                   "__forceinline",
                                                   "__forceinline__",
                                                   "__noinline__",
                                                   "__device__",
                                                   "__host__",
                                                   "__constant__",
                                                   "__constant",
                                                   "__global",
                                                   "__local",
                                                   "__private",
                                                   "__generic",
                                                   "KOKKOS_FUNCTION",
                                                   "KOKKOS_INLINE_FUNCTION",
                                                   "KOKKOS_FORCEINLINE_FUNCTION"};
  const Token& token = peek(ahead);
  if (!token.is_name()) return false;
  // These are ordinary names in CUDA or in C.
  return reserved.contains(token.text) ||
         (is_one_of(token.text,
                    {"global", "local", "constant", "private", "mutable", "explicit", "friend"}) &&
          peek(ahead + 1).is_name());
}

bool Parser::starts_type(std::size_t ahead) const {
  const Token& token = peek(ahead);
  if (!token.is_name()) return false;
  if (const Meaning* meaning = meaning_of(token)) {
    // The standard library's `array` and `pair` are also common names for other things.
    const bool is_standard = meaning->scope == standard_scope && token.qualifier.empty();
    return meaning->type != nullptr && (!is_standard || peek(ahead + 1).text == "<");
  }
  return is_qualifier(ahead) || is_type_word(token.text) ||
         is_one_of(token.text,
                   {"auto", "struct", "class", "union", "enum", "typename", "decltype"});
}

bool Parser::starts_lone_type(std::size_t ahead) const {
  if (!starts_type(ahead)) return false;
  const bool is_promised = peek(ahead).text == "typename";
  std::size_t k = position_ + ahead + (is_promised ? 2 : 1);
  if (peek(ahead).text == "decltype" && text_at(tokens_, k) == "(") k = past_closing(tokens_, k);
  if (text_at(tokens_, k) == "<") k = past_angles(tokens_, k).value_or(k);
  while (text_at(tokens_, k) == "::" &&
         (is_promised || program_.member_types.contains(text_at(tokens_, k + 1)))) {
    k += 2;
  }
  if (text_at(tokens_, k) == "(") {
    // As in `float (*rows)[3]`.
    return is_one_of(text_at(tokens_, k + 1), {"*", "&"}) && text_at(tokens_, k + 3) == ")" &&
           is_one_of(text_at(tokens_, k + 4), {"[", "("});
  }
  return !is_one_of(text_at(tokens_, k), {"::", "{"}) ||
         is_one_of(peek(ahead).text, {"struct", "class", "enum"});
}

/// A constructor and its kin have no type.
Parser::Specifiers Parser::specifiers() {
  Specifiers found;
  bool is_const = false;
  while (found.type == nullptr || is_qualifier(0)) {
    if (!is_qualifier(0)) {
      if (!here_.is_in_function && starts_special_member()) return found;
      found.type = base_type();
      continue;
    }
    const std::string_view word = take().text;
    is_const |= is_one_of(word, {"const", "constexpr", "constant", "__constant", "__constant__"});
    found.is_static |= word == "static" || word == "extern";
    found.is_typedef |= word == "typedef";
    found.is_explicit |= word == "explicit";
    found.is_constexpr |= word == "constexpr";
    found.is_friend |= word == "friend";
  }
  if (is_const) {
    TypeName constant = *found.type;
    constant.is_const = true;
    found.type = add(constant);
  }
  return found;
}

const TypeName* Parser::base_type() {
  const Token& token = peek();
  if (is_type_word(token.text)) return worded_type();
  if (token.text == "struct" || token.text == "class") return record();
  if (token.text == "enum") return enumeration();
  if (is_one_of(token.text, {"union", "virtual", "requires", "__shared__"})) {
    throw Mistake(token.text, fmt::format("'{}' is not supported", token.text));
  }
  const bool is_promised = accept("typename");
  const TypeName* type = peek().text == "decltype" ? type_of_expression() : named_type();
  for (int depth = 0; peek().text == "::" && depth < deepest_nesting &&
                      (is_promised || type->kind == TypeName::Kind::unknown ||
                       program_.member_types.contains(peek(1).text));
       ++depth) {
    take();
    type = add({.kind = TypeName::Kind::member, .text = expect_name().text, .element = type});
  }
  return type;
}

const TypeName* Parser::named_type() {
  if (!peek().is_name()) fail_expecting("a type");
  const Token& token = take();
  if (token.text == "auto") return add({TypeName::Kind::automatic, token.text});
  const auto skip_arguments = [&] {
    if (peek().text == "<") position_ = past_angles(tokens_, position_).value_or(position_);
  };
  const Meaning* meaning = meaning_of(token);
  if (meaning != nullptr && meaning->type != nullptr) {
    TypeName type = *meaning->type;
    // An alias of `auto` stands for a template that is passed in from outside.
    if (type.kind == TypeName::Kind::automatic || type.kind == TypeName::Kind::unknown)
      skip_arguments();
    if (type.record == nullptr || type.operand != nullptr) return meaning->type;
    Record* primary = type.record->primary != nullptr ? type.record->primary : type.record;
    if (primary->template_parameters.empty()) return meaning->type;
    if (peek().text != "<") {
      for (const Record* open = here_.record; open != nullptr; open = open->outer) {
        if (open == type.record) return meaning->type;
      }
      throw Mistake(token.text, "this template needs its arguments, in <>");
    }
    type.text = token.text;
    type.record = primary;
    type.operand = template_arguments();
    return add(type);
  }
  if (starts_type()) {
    throw Mistake(
        token.text,
        fmt::format("unknown word '{}'; if a header that was not read has it, #define it here",
                    token.text));
  }
  skip_arguments();
  return add({TypeName::Kind::unknown, token.text});
}

/// Such as `unsigned long long int`.
const TypeName* Parser::worded_type() {
  const std::string_view first = peek().text;
  std::multiset<std::string_view> words;
  while (is_type_word(peek().text)) words.insert(take().text);
  if (words.contains("float")) return fixed(types::real(4), first);
  if (words.contains("double")) return fixed(types::real(words.contains("long") ? 16 : 8), first);
  if (words.count("long") > 1) return fixed(types::long_long(words.contains("unsigned")), first);
  if (words.contains("signed") && words.contains("char")) return fixed(types::signed_char(), first);
  std::size_t bytes = 4;
  if (words.contains("char")) bytes = 1;
  if (words.contains("short")) bytes = 2;
  if (words.contains("long")) bytes = 8;
  return fixed(types::integer(bytes, words.contains("unsigned")), first);
}

const TypeName* Parser::type_of_expression() {
  const Nesting nesting = nest();
  const std::string_view keyword = take().text;
  const bool is_in_parentheses = peek(1).text == "(" && past_closing(tokens_, position_ + 1) + 1 ==
                                                            past_closing(tokens_, position_);
  if (peek(1).text == "auto" || is_in_parentheses) {
    throw Mistake(keyword,
                  "decltype(auto) and decltype((x)) are not supported; write auto or auto&");
  }
  return add({.kind = TypeName::Kind::type_of, .text = keyword, .operand = parenthesised()});
}

Variable Parser::indirections(const Specifiers& base) {
  Variable variable{.type = base.type, .is_static = base.is_static};
  if (base.type == nullptr) return variable;
  for (int stars = 0; peek().text == "*"; ++stars) {
    if (stars == deepest_nesting) throw Mistake(peek().text, nesting_message());
    variable.type =
        add({.kind = TypeName::Kind::pointer, .text = take().text, .element = variable.type});
    while (is_qualifier(0)) take();
  }
  variable.binds_temporaries = peek().text == "&&";
  variable.is_reference = accept("&") || accept("&&");
  while (is_qualifier(0)) take();
  return variable;
}

Variable Parser::declarator(Variable variable, bool needs_name) {
  if (variable.type == nullptr) fail_expecting("a type");
  // As in `float (&a)[3]` and `float (*rows)[3]`.
  const bool is_grouped = peek().text == "(" && is_one_of(peek(1).text, {"&", "*"});
  if (is_grouped) take();
  const bool points_to_array = is_grouped && accept("*");
  variable.is_reference |= is_grouped && accept("&");
  while (is_qualifier(0)) take();
  variable.name = needs_name || peek().is_name() ? expect_name().text : peek().text.substr(0, 0);
  if (is_grouped) expect(")");
  if (peek().text == "(" && (is_grouped || (!needs_name && !variable.name.empty()))) {
    // Which function it points to is known while tracing, and is part of the value's type.
    position_ = past_closing(tokens_, position_);
    return {variable.name, add({TypeName::Kind::automatic, variable.name}), false,
            variable.is_static};
  }
  variable.type = array_suffixes(variable.type);
  if (points_to_array) {
    variable.type =
        add({.kind = TypeName::Kind::pointer, .text = variable.name, .element = variable.type});
  }
  return variable;
}

const TypeName* Parser::array_suffixes(const TypeName* element) {
  if (peek().text != "[") return element;
  const Nesting nesting = nest();
  TypeName array{.kind = TypeName::Kind::array, .text = take().text, .is_const = element->is_const};
  if (peek().text != "]") array.operand = expression();
  expect("]");
  array.element = array_suffixes(element);
  return add(array);
}

const TypeName* Parser::abstract_type(bool may_be_reference) {
  const Variable variable = declarator(specifiers(), false);
  if (!variable.name.empty()) throw Mistake(variable.name, "a name cannot go here");
  if (!variable.is_reference) return variable.type;
  if (!may_be_reference || variable.binds_temporaries)
    throw Mistake(variable.name, "a reference cannot go here");
  TypeName reference = *variable.type;
  reference.is_reference = true;
  return add(reference);
}

const TypeName* Parser::add(const TypeName& type) {
  return &program_.type_names.emplace_back(type);
}

const TypeName* Parser::fixed(const Type* type, std::string_view text) {
  return add({.kind = TypeName::Kind::fixed, .text = text, .fixed = type});
}

}  // namespace inlace::frontend::c
