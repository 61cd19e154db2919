#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "frontend/c/parser.hpp"

namespace inlace::frontend::c {

const Statement* Parser::statement() {
  const Nesting nesting = nest();
  const std::string_view word = peek().text;
  if (word == "{") return block();
  if (word == "if") return choice();
  if (word == "for") return for_loop();
  if (word == "while" || word == "do") return while_loop();
  if (word == "switch") return dispatch();
  if (is_one_of(word, {"break", "continue", "return"})) return jump();
  if (is_one_of(word, {"goto", "asm", "__asm__", "try", "throw", "delete"})) {
    throw Mistake(word, fmt::format("'{}' is not supported", word));
  }
  if (word == "else") throw Mistake(word, "this has no 'if' before it");
  if (word == "case" || word == "default") {
    throw Mistake(word, "a label must stand directly in the braces of its switch");
  }
  if (accept("static_assert") && peek().text == "(") position_ = past_closing(tokens_, position_);
  return simple_statement();
}

/// The body of an `if` or a loop has a scope of its own even without braces.
const Statement* Parser::scoped_statement() {
  if (peek().text == "{") {
    const Nesting nesting = nest();
    return block();
  }
  const std::size_t declared = declared_.size();
  const Statement* body = statement();
  forget_since(declared);
  return add({.kind = Statement::Kind::block, .text = body->text, .bodies = {body}});
}

const Statement* Parser::block() {
  Statement block{Statement::Kind::block, expect("{").text};
  const std::size_t declared = declared_.size();
  while (!accept("}")) block.bodies.push_back(statement());
  forget_since(declared);
  return add(std::move(block));
}

/// A declaration, an expression or nothing, with its semicolon.
const Statement* Parser::simple_statement() {
  Statement simple{Statement::Kind::declaration, peek().text};
  if (accept(";") || alias()) return add(std::move(simple));
  const bool starts_unknown_type = peek().is_name() && peek(1).is_name() &&
                                   meaning_of(peek()) == nullptr && peek().text != "sizeof";
  if (starts_lone_type() || starts_unknown_type) {
    const Specifiers base = specifiers();
    simple.variables = std::exchange(here_.enumerators, {});
    if (accept(";")) return add(std::move(simple));
    const Variable first = indirections(base);
    std::ranges::copy(
        peek().text == "[" ? structured_binding(first) : variables(base, declarator(first, true)),
        std::back_inserter(simple.variables));
  } else {
    simple.kind = Statement::Kind::expression;
    simple.expressions = {expression()};
    expect(";");
  }
  return add(std::move(simple));
}

/// Whether the next `if` has a declaration in its parentheses.
bool Parser::choice_declares() const {
  return starts_lone_type(peek(1).text == "constexpr" ? 3 : 2);
}

const Statement* Parser::choice() {
  if (!choice_declares()) return choice_after(nullptr);
  const std::size_t declared = declared_.size();
  Statement block{Statement::Kind::block, take().text};
  accept("constexpr");
  expect("(");
  Statement first{Statement::Kind::declaration, peek().text};
  Variable& variable = first.variables.emplace_back(declarator(specifiers(), true));
  declare_local(variable);
  if (peek().text != "{") expect("=");
  variable.initialiser = assignment();
  const Expression* condition =
      accept(";")
          ? expression()
          : add({.kind = Expression::Kind::local, .text = variable.name, .slot = variable.slot});
  expect(")");
  block.bodies = {add(std::move(first)), choice_after(condition)};
  forget_since(declared);
  return add(std::move(block));
}

/// From the word `if` on, or from after a `condition` that has been read.
const Statement* Parser::choice_after(const Expression* condition) {
  Statement choice{Statement::Kind::choice, peek().text};
  while (condition != nullptr || (peek().text == "if" && !choice_declares())) {
    if (condition == nullptr) {
      take();
      accept("constexpr");
      condition = parenthesised();
    }
    choice.expressions.push_back(std::exchange(condition, nullptr));
    choice.bodies.push_back(scoped_statement());
    if (!accept("else")) return add(std::move(choice));
  }
  choice.bodies.push_back(scoped_statement());
  return add(std::move(choice));
}

const Statement* Parser::for_loop() {
  Statement loop{Statement::Kind::while_loop, take().text, {nullptr, nullptr}};
  const std::size_t declared = declared_.size();
  expect("(");
  std::size_t end = position_;
  while (end < tokens_.size() && !is_one_of(tokens_[end].text, {";", ":", "="})) ++end;
  if (text_at(tokens_, end) == ":") return range_loop(std::move(loop));
  const Statement* first = simple_statement();
  if (peek().text != ";") loop.expressions[0] = expression();
  expect(";");
  if (peek().text != ")") loop.expressions[1] = expression();
  expect(")");
  const Nesting inside(here_.open_loops);
  loop.bodies = {scoped_statement()};
  forget_since(declared);
  return add({.kind = Statement::Kind::block, .text = loop.text, .bodies = {first, add(loop)}});
}

/// From after the '(', as a loop over a pointer into the range.
const Statement* Parser::range_loop(Statement loop) {
  using enum Expression::Kind;
  const std::size_t declared = declared_.size();
  Variable item = indirections(specifiers());
  std::vector<std::string_view> parts;
  if (item.type != nullptr && peek().text == "[") {
    parts = bound_names(item);
  } else {
    item = declarator(item, true);
  }
  const std::string_view colon = expect(":").text;
  Statement start{Statement::Kind::declaration, colon};
  const auto hidden = [&](const Expression* value, bool is_reference) {
    Variable& variable = start.variables.emplace_back(
        Variable{colon, add({TypeName::Kind::automatic, colon}), is_reference, false, value});
    declare_local(variable);
    return add({.kind = Expression::Kind::local, .text = colon, .slot = variable.slot});
  };
  const Expression* given = expression();
  const bool is_listed = given->kind == list && !given->operands.empty();
  const Expression* range = hidden(given, !is_listed);
  if (is_listed) {
    const TypeName* element =
        add({.kind = TypeName::Kind::type_of, .text = colon, .operand = given->operands[0]});
    start.variables.back().type =
        add({.kind = TypeName::Kind::array, .text = colon, .element = element});
  }
  expect(")");
  const auto bound = [&](std::size_t which) {
    return hidden(add({.kind = end_of_range, .text = colon, .operands = {range}, .slot = which}),
                  false);
  };
  const Expression* place = bound(0);
  const auto symbol = [&](const char* text) { return program_.files.add_made_up(text, colon); };
  loop.expressions = {add({Expression::Kind::chain, colon, {place, bound(1)}, {symbol("!=")}}),
                      add(prefix, symbol("++"), {place})};
  item.initialiser = add(prefix, symbol("*"), {place});
  const Nesting inside(here_.open_loops);
  const Statement* fetch = add(
      {.kind = Statement::Kind::declaration, .text = colon, .variables = with_parts(item, parts)});
  loop.bodies = {
      add({.kind = Statement::Kind::block, .text = colon, .bodies = {fetch, scoped_statement()}})};
  forget_since(declared);
  return add(
      {.kind = Statement::Kind::block, .text = loop.text, .bodies = {add(start), add(loop)}});
}

const Statement* Parser::while_loop() {
  Statement loop{Statement::Kind::while_loop, take().text, {nullptr, nullptr}};
  const Nesting inside(here_.open_loops);
  if (loop.text == "while") loop.expressions[0] = parenthesised();
  loop.bodies = {scoped_statement()};
  if (loop.text == "do") {
    loop.kind = Statement::Kind::do_loop;
    expect("while");
    loop.expressions[0] = parenthesised();
    expect(";");
  }
  return add(std::move(loop));
}

const Statement* Parser::dispatch() {
  Statement dispatch{Statement::Kind::dispatch, take().text};
  dispatch.expressions = {parenthesised()};
  expect("{");
  const Nesting inside(here_.open_switches);
  const std::size_t declared = declared_.size();
  while (!accept("}")) {
    Statement label{Statement::Kind::label, peek().text};
    if (accept("case")) {
      label.expressions = {chain(0)};
    } else if (!accept("default")) {
      fail_expecting("'case' or 'default'");
    }
    expect(":");
    const std::size_t first_here = declared_.size();
    while (!is_one_of(peek().text, {"case", "default", "}"})) label.bodies.push_back(statement());
    for (std::size_t k = first_here; k < declared_.size(); ++k) {
      meanings_[declared_[k]].back().is_jumped_over = true;
    }
    dispatch.bodies.push_back(add(std::move(label)));
  }
  forget_since(declared);
  return add(std::move(dispatch));
}

const Statement* Parser::jump() {
  Statement jump{Statement::Kind::give_back, take().text};
  if (jump.text == "break") {
    jump.kind = Statement::Kind::leave;
    if (here_.open_loops + here_.open_switches == 0)
      throw Mistake(jump.text, "this is in no loop or switch");
  } else if (jump.text == "continue") {
    jump.kind = Statement::Kind::next_turn;
    if (here_.open_loops == 0) throw Mistake(jump.text, "this is in no loop");
  } else if (peek().text != ";") {
    jump.expressions = {expression()};
  }
  expect(";");
  return add(std::move(jump));
}

const Expression* Parser::parenthesised() {
  expect("(");
  const bool was_in_angles = std::exchange(here_.is_in_angles, false);
  const Expression* inner = expression();
  here_.is_in_angles = was_in_angles;
  expect(")");
  return inner;
}

const Statement* Parser::add(Statement statement) {
  return &program_.statements.emplace_back(std::move(statement));
}

}  // namespace inlace::frontend::c
