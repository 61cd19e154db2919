// A function from its name on, and the matching of a definition with its declaration.

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "frontend/c/parser.hpp"

namespace inlace::frontend::c {
namespace {

/// Whether two declarations spell a type alike, sizes and template arguments apart.
bool spelled_alike(const TypeName* a, const TypeName* b) {
  const auto points = [](const TypeName* type) {
    return type->kind == TypeName::Kind::pointer || type->kind == TypeName::Kind::array;
  };
  for (; points(a) && points(b); b = b->element) a = a->element;
  if (a->kind == TypeName::Kind::member || b->kind == TypeName::Kind::member) {
    return a->text == b->text;
  }
  return a->kind == b->kind && a->fixed == b->fixed && a->slot == b->slot && a->record == b->record;
}

/// Takes the default arguments from the declaration that `definition` belongs to, and returns it.
Function* complete_from(std::deque<Function>& declared, Function& definition) {
  const auto found = std::ranges::find_if(declared, [&](const Function& declaration) {
    return declaration.body == nullptr && declaration.scope == definition.scope &&
           declaration.is_const == definition.is_const &&
           declaration.template_parameters.size() == definition.template_parameters.size() &&
           std::ranges::equal(declaration.parameters, definition.parameters, spelled_alike,
                              &Variable::type, &Variable::type);
  });
  if (found == declared.end()) return nullptr;
  const auto take_defaults = [](const std::vector<Variable>& from, std::vector<Variable>& to) {
    for (std::size_t k = 0; k < to.size(); ++k) {
      if (to[k].initialiser == nullptr) to[k].initialiser = from[k].initialiser;
    }
  };
  take_defaults(found->parameters, definition.parameters);
  take_defaults(found->template_parameters, definition.template_parameters);
  definition.is_explicit = found->is_explicit;
  definition.order = found->order;
  return &*found;
}

}  // namespace

/// Gives the name under which it is kept.
std::string_view Parser::function_name(Function& function) {
  const bool destroys = accept("~");
  function.name = expect_name().text;
  if (function.name != "operator") {
    if (function.result != nullptr) return function.name;
    function.result = fixed(types::nothing(), function.name);
    return destroys ? destructors : constructors;
  }
  if (peek().is_name()) {
    const Variable target = indirections(specifiers());
    if (target.type == nullptr) fail_expecting("a type");
    function.result = target.type;
    function.returns_reference = target.is_reference;
    return conversions;
  }
  std::string symbol(take().text);
  if (is_one_of(symbol, {"(", "["}) || (symbol == ">" && peek().text == ">")) symbol += take().text;
  function.name = program_.files.add_made_up("operator" + symbol, function.name);
  return function.name;
}

/// From the '(' to the body.
void Parser::parameters(Function& function) {
  if (accept("(")) {
    if (peek().text == "void" && peek(1).text == ")") take();
    while (!accept(")")) {
      if (!function.parameters.empty() && !accept(",")) fail_expecting("',' or ')'");
      Variable& parameter = function.parameters.emplace_back(declarator(specifiers(), false));
      if (accept("=")) parameter.initialiser = assignment();
      declare_local(parameter);
    }
  }
  while (is_qualifier(0) || is_one_of(peek().text, {"noexcept", "final", "mutable"})) {
    const std::string_view word = take().text;
    if (is_one_of(word, {"const", "mutable"})) function.is_const = word == "const";
    if (word == "noexcept" && peek().text == "(") position_ = past_closing(tokens_, position_);
  }
  if (!accept("->")) return;
  const Variable result = indirections(specifiers());
  function.result = result.type;
  function.returns_reference = result.is_reference;
}

void Parser::member_initialisers(Function& function) {
  do {
    Variable& part = function.member_initialisers.emplace_back(Variable{peek().text});
    const auto& fields = here_.record->fields;
    if (std::ranges::count(fields, part.name, &Variable::name) > 0 || !starts_type()) {
      expect_name();
    } else {
      part.type = base_type();
    }
    if (accept("(")) {
      part.initialiser = add(Expression::Kind::construct, part.name, arguments(")"));
    } else {
      if (peek().text != "{") fail_expecting("'(' or '{'");
      part.initialiser = add(Expression::Kind::construct, part.name, {assignment()});
    }
  } while (accept(","));
}

bool Parser::function_body(Function& function) {
  const std::string_view end = peek().text;
  function.functions_seen = functions_seen_;
  if (end == ";" || (end == "=" && peek(1).text == "delete")) {
    function.mistake.emplace(
        function.name,
        fmt::format(fmt::runtime(end == ";" ? "'{}' is declared, but no definition of it was read; "
                                              "give the file that has one as a source too"
                                            : "'{}' is deleted"),
                    function.name));
    function.slots = here_.slots;
    return end != ";";
  }
  if (!is_one_of(end, {"{", ":", "="})) fail_expecting("'{'");
  try {
    if (function.is_variable) {
      const Statement* value = add({Statement::Kind::give_back, expect("=").text, {assignment()}});
      function.body = add({.kind = Statement::Kind::block, .text = end, .bodies = {value}});
    } else if (accept("=")) {
      function.body = add({Statement::Kind::block, expect("default").text});
    } else {
      if (here_.record != nullptr && accept(":")) member_initialisers(function);
      function.body = block();
    }
    function.closing_brace = tokens_[position_ - 1].text;
    for (Variable& parameter : function.parameters) {
      const Meaning& counted = meanings_.at(parameter.name).back();
      parameter.is_only_read = counted.is_used && counted.other_uses == 0;
    }
  } catch (const Mistake& mistake) {
    function.mistake = mistake;
  }
  function.slots = here_.slots;
  return true;
}

void Parser::function_rest(Function function, std::string_view name, const Specifiers& base,
                           bool is_outside_class) {
  if (function.result == nullptr) throw Mistake(function.name, "this function needs a type");
  Record* owner = here_.record;
  const Excursion inside(*this);
  here_.is_in_function = true;
  if (owner == nullptr) program_.namespaces.add_name(here_.scope, name, here_.scope);
  if (!function.template_parameters.empty()) program_.function_templates.insert(name);
  if (function.specialises != nullptr && peek().text == "<") {
    function.specialises = template_arguments();
  }
  function.is_explicit = base.is_explicit;
  function.order = functions_seen_++;
  function.is_variable = peek().text == "=";
  if (!function.is_variable && peek().text != "(") fail_expecting("'('");
  parameters(function);
  // The copying that a compiler would write is what happens without one.
  const bool is_default = peek().text == "=" && peek(1).text == "default";
  if (is_default && name != constructors && name != destructors && name != "operator=") {
    throw Mistake(peek(1).text, "this cannot be left to the compiler here");
  }
  if (is_default && !is_outside_class) {
    function.is_default = true;
    if (!function.parameters.empty()) return;
  }
  const bool is_defined = function_body(function);

  const std::string key(name);
  if (owner == nullptr || base.is_friend) {
    if (!is_defined) return prototypes_[key].push_back(std::move(function));
    complete_from(prototypes_[key], function);
    return (owner != nullptr ? owner->friends : program_.functions)[key].push_back(
        std::move(function));
  }
  std::deque<Function>& overloads = owner->functions[key];
  if (!is_outside_class || function.specialises != nullptr) {
    return overloads.push_back(std::move(function));
  }
  Function* declaration = complete_from(overloads, function);
  if (declaration != nullptr) {
    *declaration = std::move(function);
  } else {
    owner->spoiled.emplace(key, Mistake(function.name, "the class declares no such member"));
  }
}

}  // namespace inlace::frontend::c
