#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "frontend/c/literals.hpp"
#include "frontend/c/parser.hpp"
#include "frontend/expression.hpp"

namespace inlace::frontend::c {
namespace {

constexpr int shift_precedence = 8;

/// How tightly an operator holds its operands, or 0 for any other token.
int binding_of(const Token& token) {
  static const std::unordered_map<std::string_view, int> levels{{"||", 1},
                                                                {"&&", 2},
                                                                {"|", 3},
                                                                {"^", 4},
                                                                {"&", 5},
                                                                {"==", 6},
                                                                {"!=", 6},
                                                                {"<", 7},
                                                                {"<=", 7},
                                                                {">", 7},
                                                                {">=", 7},
                                                                {"<<", shift_precedence},
                                                                {">>", shift_precedence},
                                                                {"+", 9},
                                                                {"-", 9},
                                                                {"*", 10},
                                                                {"/", 10},
                                                                {"%", 10}};
  const auto found = levels.find(token.text);
  return found == levels.end() ? 0 : found->second;
}

}  // namespace

const Expression* Parser::expression() {
  const Expression* first = assignment();
  if (peek().text != ",") return first;
  Expression sequence{Expression::Kind::chain, peek().text, {first}};
  while (peek().text == ",") {
    sequence.operators.push_back(take().text);
    sequence.operands.push_back(assignment());
  }
  return add(std::move(sequence));
}

const Expression* Parser::assignment() {
  const Nesting nesting = nest();
  const std::string_view first = peek().text;
  if (accept("{")) return add(Expression::Kind::list, first, arguments("}"));
  const Expression* left = chain(0);
  const std::string_view symbol = peek().text;
  if (accept("?")) {
    const Expression* if_true = expression();
    expect(":");
    return add(Expression::Kind::conditional, symbol, {left, if_true, assignment()});
  }
  // Comparisons have been taken by now.
  if (peek().kind != Token::Kind::symbol || !symbol.ends_with('=')) return left;
  take();
  count_use_through(left, 1);
  return add(Expression::Kind::assignment, symbol, {left, assignment()});
}

/// Takes operands for as long as they are joined more tightly than `outer`.
const Expression* Parser::chain(int outer) {
  const Expression* first = unary();
  const auto is_split_shift = [&] {
    return peek().text == ">" && peek(1).text == ">" && peek().text.end() == peek(1).text.begin();
  };
  const auto next_binding = [&] {
    if (peek().text == ">" && here_.is_in_angles) return 0;
    return is_split_shift() ? shift_precedence : binding_of(peek());
  };
  if (next_binding() <= outer) return first;
  Expression& joined = program_.expressions.emplace_back(Expression{Expression::Kind::chain});
  joined.text = peek().text;
  joined.operands = {first};
  while (next_binding() > outer) {
    const bool is_shift = is_split_shift();
    Token symbol = take();
    if (is_shift) symbol.text = {symbol.text.begin(), take().text.end()};
    if (symbol.text == "*" && peek().text == "*" && peek().text.begin() == symbol.text.end() &&
        peek(1).kind == Token::Kind::number) {
      throw Mistake(symbol.text, "C has no **; write pow(a, b)");
    }
    joined.operators.push_back(symbol.text);
    joined.operands.push_back(chain(binding_of(symbol)));
  }
  return &joined;
}

const Expression* Parser::unary() {
  const std::string_view text = peek().text;
  if (text == "(" && starts_lone_type(1)) return cast();
  if (!is_one_of(text, {"-", "+", "!", "~", "*", "&", "++", "--", "sizeof"})) return postfix();
  const Nesting nesting = nest();
  take();
  if (text != "sizeof") {
    const Expression* applied = add(Expression::Kind::prefix, text, {unary()});
    if (text == "*") count_use_through(applied, -1);
    if (is_one_of(text, {"&", "++", "--"})) count_use_through(applied->operands[0], 1);
    return applied;
  }
  if (peek().text != "(" || !starts_lone_type(1))
    return add(Expression::Kind::size_of, text, {unary()});
  take();
  const Expression* type = type_operand();
  expect(")");
  return add(Expression::Kind::size_of, text, {type});
}

const Expression* Parser::cast() {
  const Nesting nesting = nest();
  const std::string_view opening = take().text;
  const TypeName* type = abstract_type(true);
  expect(")");
  if (type->is_reference) return add(Expression::Kind::reference_cast, opening, {unary()}, type);
  // OpenCL's (float2)(a, b) has no comma operator in it.
  if (type->fixed != nullptr && type->fixed->is_vector() && accept("(")) {
    std::vector<const Expression*> elements = arguments(")");
    // Unlike a cast, it takes true for 1.
    if (elements.size() == 1 && program_.is_opencl()) {
      elements = {
          add(Expression::Kind::prefix, program_.files.add_made_up("+", opening), elements)};
    }
    return add(Expression::Kind::construct, opening, std::move(elements), type);
  }
  const Expression* operand = peek().text == "{" ? assignment() : unary();
  return add(Expression::Kind::construct, opening, {operand}, type);
}

const Expression* Parser::named_cast() {
  const std::string_view keyword = take().text;
  expect("<");
  const Variable target = declarator(specifiers(), false);
  expect(">");
  return add(target.is_reference ? Expression::Kind::reference_cast : Expression::Kind::construct,
             keyword, {parenthesised()}, target.type);
}

const Expression* Parser::postfix() {
  const Expression* operand = primary();
  for (int applied = 0; is_one_of(peek().text, {"[", "(", ".", "->", "++", "--"}); ++applied) {
    const std::string_view symbol = take().text;
    if (applied == deepest_nesting) throw Mistake(symbol, nesting_message());
    if (symbol == "[") {
      operand = add(Expression::Kind::index, symbol, {operand, expression()});
      expect("]");
      count_use_through(operand, -1);
    } else if (symbol == "(") {
      std::vector<const Expression*> operands = arguments(")");
      operands.insert(operands.begin(), operand);
      operand = add(Expression::Kind::invoke, operand->text, std::move(operands));
    } else if (symbol == "." || symbol == "->") {
      if (symbol == "->") operand = add(Expression::Kind::prefix, symbol, {operand});
      operand = member(operand);
    } else {
      count_use_through(operand, 1);
      operand = add(Expression::Kind::postfix, symbol, {operand});
    }
  }
  return operand;
}

/// From after the '.', '->' or '::'.
const Expression* Parser::member(const Expression* owner) {
  const bool is_promised = accept("template");
  Function named;
  const bool is_operator = peek().text == "operator";
  Expression member{
      Expression::Kind::member, is_operator ? function_name(named) : expect_name().text, {owner}};
  if (is_promised || starts_template_arguments(member.text)) {
    member.template_arguments = template_arguments();
  }
  return add(std::move(member));
}

void Parser::count_use_through(const Expression* expression, int change) {
  // An assignment to p[j][k] or p[k].x concerns p too.
  while (change > 0 &&
         (expression->kind == Expression::Kind::index ||
          expression->kind == Expression::Kind::member) &&
         expression->operands[0]->kind != Expression::Kind::local) {
    expression = expression->operands[0];
  }
  const bool reaches = expression->kind == Expression::Kind::index ||
                       (expression->kind == Expression::Kind::prefix && expression->text == "*");
  if (!reaches || expression->operands[0]->kind != Expression::Kind::local) return;
  meanings_.at(expression->operands[0]->text).back().other_uses += change;
}

const Expression* Parser::primary() {
  const Token& token = peek();
  if (token.kind == Token::Kind::number) {
    const Literal number = read_literal(take().text);
    return literal(token.text, number.type, number.value);
  }
  if (token.text.size() == 3 && token.text.starts_with('\'') && token.text.ends_with('\'')) {
    return literal(take().text, types::integer(1),
                   ir::Value::of(std::int64_t{static_cast<signed char>(token.text[1])}));
  }
  if (token.text.size() == 4 && token.text.starts_with("'\\") && token.text.ends_with('\'')) {
    const std::size_t k = std::string_view(R"(0abtnvfr\'"?)").find(token.text[2]);
    if (k == std::string_view::npos) throw Mistake(token.text, "this escape is not supported");
    return literal(take().text, types::integer(1),
                   ir::Value::of(std::int64_t{"\0\a\b\t\n\v\f\r\\'\"?"[k]}));
  }
  if (token.text == "(") return parenthesised();
  if (accept("true") || accept("false")) {
    return literal(token.text, types::boolean(), ir::Value::of(token.text == "true"));
  }
  if (is_one_of(token.text, {"static_cast", "reinterpret_cast", "const_cast"})) return named_cast();
  if (is_one_of(token.text, {"new", "dynamic_cast", "operator"})) {
    throw Mistake(token.text, fmt::format("'{}' is not supported here", token.text));
  }
  if (accept("this")) return add(Expression::Kind::self, token.text);
  if (token.text == "[") return lambda();
  if (!token.is_name()) fail_expecting("a number, a name or '('");
  if (!starts_type()) return named();
  // The built-in type shares its name with the real part of a complex number.
  if (token.text == "real" && peek(1).text == "(" &&
      meaning_of(token) == &meanings_.at("real").front()) {
    return named();
  }
  const TypeName* type = base_type();
  if (accept("::")) return member(add(Expression::Kind::type, token.text, {}, type));
  if (peek().text == "{") return add(Expression::Kind::construct, token.text, {assignment()}, type);
  expect("(");
  return add(Expression::Kind::construct, token.text, arguments(")"), type);
}

const Expression* Parser::named() {
  const Token& name = take();
  const Meaning* meaning = meaning_of(name);
  if (meaning != nullptr && meaning->type == nullptr && !meaning->is_member)
    return local(name, *meaning);
  const bool is_member = meaning != nullptr && meaning->is_member;
  Expression named{is_member ? Expression::Kind::own_member : Expression::Kind::global, name.text};
  named.lookup = &program_.lookups.emplace_back(look_up(name));
  named.functions_seen = functions_seen_;
  if (starts_template_arguments(name.text)) named.template_arguments = template_arguments();
  if (!is_member && accept("(")) {
    named.kind = Expression::Kind::call;
    named.operands = arguments(")");
  }
  return add(std::move(named));
}

const Expression* Parser::local(const Token& name, const Meaning& meaning) {
  if (meaning.is_jumped_over) {
    throw Mistake(name.text, "this is declared under another label; declare it before the switch");
  }
  const Expression* use =
      add({.kind = Expression::Kind::local, .text = name.text, .slot = meaning.slot});
  for (Record* closure : here_.copying) {
    const bool is_new = std::ranges::count(closure->fields, use->slot, &Variable::slot) == 0;
    if (use->slot < closure->outer_slots && is_new) {
      closure->fields.push_back({.name = name.text, .initialiser = use, .slot = use->slot});
    }
  }
  Meaning& counted = meanings_.at(name.text).back();
  counted.is_used = true;
  ++counted.other_uses;
  return use;
}

bool Parser::starts_template_arguments(std::string_view name) const {
  if (peek().text != "<") return false;
  if (!program_.function_templates.contains(name)) return starts_type(1) && peek(2).text == ">";
  // A field or a variable may have the name of some template.
  const std::optional<std::size_t> end = past_angles(tokens_, position_);
  return end && (*end == tokens_.size() || tokens_[*end].kind == Token::Kind::symbol);
}

const Expression* Parser::type_operand() {
  const std::string_view text = peek().text;
  return add(Expression::Kind::type, text, {}, abstract_type(true));
}

const Expression* Parser::template_argument() {
  if (starts_lone_type()) return type_operand();
  const bool was_in_angles = std::exchange(here_.is_in_angles, true);
  const Expression* value = assignment();
  here_.is_in_angles = was_in_angles;
  return value;
}

const Expression* Parser::template_arguments() {
  const Nesting nesting = nest();
  const std::string_view opening = expect("<").text;
  std::vector<const Expression*> list;
  while (!accept(">")) {
    if (!list.empty() && !accept(",")) fail_expecting("',' or '>'");
    list.push_back(template_argument());
  }
  return add(Expression::Kind::list, opening, std::move(list));
}

const Expression* Parser::literal(std::string_view text, const Type* type, ir::Value value) {
  const TypeName* name = meanings_.at(type->name).front().type;
  return add({.kind = Expression::Kind::literal, .text = text, .type = name, .literal = value});
}

/// From after the opening bracket.
std::vector<const Expression*> Parser::arguments(std::string_view closing) {
  const bool was_in_angles = std::exchange(here_.is_in_angles, false);
  std::vector<const Expression*> list;
  while (!accept(closing)) {
    if (closing == "}" && accept(".")) {
      const std::string_view field = expect_name().text;
      if (peek().text != "{") expect("=");
      list.push_back(add(Expression::Kind::designated, field, {assignment()}));
    } else {
      list.push_back(assignment());
    }
    if (peek().text != closing && !accept(",")) fail_expecting(fmt::format("',' or '{}'", closing));
  }
  here_.is_in_angles = was_in_angles;
  return list;
}

const Expression* Parser::add(Expression::Kind kind, std::string_view text,
                              std::vector<const Expression*> operands, const TypeName* type) {
  return add({.kind = kind, .text = text, .operands = std::move(operands), .type = type});
}

const Expression* Parser::add(Expression expression) {
  return &program_.expressions.emplace_back(std::move(expression));
}

}  // namespace inlace::frontend::c
