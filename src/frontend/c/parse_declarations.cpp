#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "frontend/c/parser.hpp"

namespace inlace::frontend::c {

void Parser::parse_declaration(std::span<const Token> tokens, Scope scope) {
  here_ = {scope};
  start(tokens, tokens.back().text);
  declaration();
}

/// One of a file or of a class.
void Parser::declaration() {
  if (is_one_of(peek().text, {";", "static_assert"}) || alias()) return;
  const bool is_template = peek().text == "template";
  const bool only_instantiates =
      is_template ? peek(1).text != "<" : peek().text == "extern" && peek(1).text == "template";
  if (only_instantiates) return;
  if (!is_template) return functions_or_variables({});

  const std::size_t keyword = past_angles(tokens_, position_ + 1).value_or(position_);
  if (text_at(tokens_, keyword) == "using") return alias_template();
  if (is_one_of(text_at(tokens_, keyword), {"struct", "class"}) &&
      is_one_of(text_at(tokens_, keyword + 2), {"{", ":", ";", "<", "final"})) {
    return class_template(keyword);
  }
  const Excursion inside(*this);
  Function function;
  while (peek().text == "template") {
    if (peek(2).text == ">") function.specialises = add(Expression::Kind::list, peek(2).text);
    template_parameters(function.template_parameters);
  }
  functions_or_variables(std::move(function));
}

void Parser::functions_or_variables(Function function) {
  const Specifiers base = specifiers();
  if (base.type != nullptr && accept(";")) {
    if (is_in_class() && base.type->text == "struct")
      throw Mistake(base.type->text, "this member needs a name");
    return;
  }
  Variable first = indirections(base);
  std::optional<Excursion> elsewhere;
  const bool has_owner = starts_type() && is_one_of(peek(1).text, {"::", "<"});
  if (has_owner || !peek().qualifier.empty()) elsewhere.emplace(*this);
  if (has_owner) {
    const std::size_t slots = enter_owner()->slots;
    std::erase_if(function.template_parameters, [&](const Variable& x) { return x.slot < slots; });
  } else {
    // As in `float fast::exp(float x) {...}`, whose body stands in that namespace.
    here_.scope = program_.namespaces.named(peek().qualifier, here_.scope);
  }
  function.scope = here_.scope;
  function.result = first.type;
  function.returns_reference = first.is_reference;

  // Numbers in the parentheses are the arguments of a constructor.
  const bool has_parameters = peek(1).text == "(" && (peek(2).is_name() || peek(2).text == ")");
  const bool is_template = !function.template_parameters.empty() || function.specialises != nullptr;
  if (!base.is_typedef && (base.type == nullptr || peek().text == "operator" ||
                           (peek().is_name() && (has_parameters || is_template)))) {
    const std::string_view name = function_name(function);
    return function_rest(std::move(function), name, base, has_owner);
  }
  if (base.type == nullptr || is_template) fail_expecting("a name");
  first.is_static |= has_owner;
  for (const Variable& variable : variables(base, declarator(first, true))) add_variable(variable);
}

/// From the word `template` on.
void Parser::template_parameters(std::vector<Variable>& parameters) {
  take();
  expect("<");
  if (accept(">")) return;
  do {
    const bool is_type = is_one_of(peek().text, {"typename", "class"}) && peek(2).text != "::";
    if (peek(1).text == "..." || peek().text == "template") {
      throw Mistake(peek().text, "packs and templates as parameters are not supported");
    }
    if (is_type) {
      const std::string_view word = take().text;
      Variable& parameter =
          parameters.emplace_back(Variable{peek().is_name() ? take().text : word.substr(0, 0)});
      parameter.slot = here_.slots++;
      declare(parameter.name, {add({.kind = TypeName::Kind::parameter,
                                    .text = parameter.name,
                                    .slot = parameter.slot})});
    } else {
      declare_local(parameters.emplace_back(declarator(specifiers(), false)));
    }
    if (accept("=")) parameters.back().initialiser = template_argument();
  } while (accept(","));
  expect(">");
}

void Parser::alias_template() {
  Record& record = new_record({});
  {
    const Excursion inside(*this);
    template_parameters(record.template_parameters);
    record.slots = here_.slots;
    expect("using");
    record.name = expect_name().text;
    expect("=");
    record.aliased = abstract_type();
    expect(";");
  }
  declare_type(record.name,
               add({.kind = TypeName::Kind::record, .text = record.name, .record = &record}));
}

/// Takes what starts with `using` or `namespace`, if that comes next.
bool Parser::alias() {
  if (accept("namespace")) {
    const std::string_view name = expect_name().text;
    expect("=");
    program_.namespaces.add_alias(here_.scope, name, namespace_named(expect_name()));
  } else if (!accept("using")) {
    return false;
  } else if (accept("namespace")) {
    use_namespace(expect_name());
  } else if (const Token& name = expect_name(); accept("=")) {
    declare_type(name.text, abstract_type());
  } else if (is_in_class() && peek().text != ";") {
    // As in `using Base<T>::f`, which the search among the bases finds.
    position_ = tokens_.size() - 2;
    const Token& member = expect_name();
    const Meaning* meaning = meaning_of(member);
    if (here_.record->functions.contains(member.text) ||
        (meaning != nullptr && meaning->type != nullptr)) {
      throw Mistake(member.text, "inheriting constructors or overloads is not supported");
    }
    declare(member.text, {.is_member = true});
  } else if (peek().text != "::") {
    use_name(name);
    while (accept(",")) use_name(expect_name());
  }
  expect(";");
  return true;
}

Scope Parser::namespace_named(const Token& name) const {
  return program_.namespaces.named(fmt::format("{}{}::", name.qualifier, name.text), here_.scope);
}

void Parser::use_namespace(const Token& name) {
  const Scope used = namespace_named(name);
  if (!here_.is_in_function) return program_.namespaces.add_directive(here_.scope, used);
  declare(used_namespaces, {.used = &program_.lookups.emplace_back(Lookup{{used}})});
}

void Parser::use_name(const Token& name) {
  const Lookup& lookup = program_.lookups.emplace_back(look_up(name));
  if (here_.is_in_function) return declare(name.text, {.used = &lookup});
  for (const Scope origin : lookup.scopes)
    program_.namespaces.add_name(here_.scope, name.text, origin);
}

/// From after the first declarator to the semicolon. A typedef declares its names and gives none.
std::vector<Variable> Parser::variables(const Specifiers& base, Variable first) {
  std::vector<Variable> list;
  for (Variable variable = first;; variable = declarator(base, true)) {
    if (base.is_typedef) {
      if (variable.is_reference) throw Mistake(variable.name, "a reference cannot go here");
      Record* record = variable.type->record;
      if (record != nullptr && is_one_of(record->name, {"struct", "class"}))
        record->name = variable.name;
      declare_type(variable.name, variable.type);
    } else {
      if (here_.is_in_function) declare_local(variable);
      if (is_in_class()) declare(variable.name, {.is_member = true});
      variable.is_braced = peek().text == "{";
      if (variable.is_braced || accept("=")) {
        variable.initialiser = assignment();
      } else if (accept("(")) {
        variable.initialiser =
            add(Expression::Kind::construct, variable.name, arguments(")"), variable.type);
      } else if (base.is_constexpr && variable.type->record != nullptr && !is_in_class()) {
        // Unlike a __constant__ object, it cannot be filled by the host.
        variable.initialiser = add(Expression::Kind::list, variable.name);
      }
      list.push_back(variable);
    }
    if (!accept(",")) break;
  }
  expect(";");
  return list;
}

/// Takes the `[a, b]` of a structured binding.
std::vector<std::string_view> Parser::bound_names(Variable& whole) {
  whole.name = take().text;
  whole.is_taken_apart = true;
  std::vector<std::string_view> names;
  do {
    names.push_back(expect_name().text);
  } while (accept(","));
  expect("]");
  return names;
}

/// From the '[' of `auto [a, b] = whole;` on.
std::vector<Variable> Parser::structured_binding(Variable whole) {
  const std::vector<std::string_view> names = bound_names(whole);
  expect("=");
  whole.initialiser = assignment();
  expect(";");
  return with_parts(whole, names);
}

/// Declares a variable, and these names for its parts.
std::vector<Variable> Parser::with_parts(Variable whole, std::span<const std::string_view> names) {
  declare_local(whole);
  const Expression* all =
      add({.kind = Expression::Kind::local, .text = whole.name, .slot = whole.slot});
  std::vector<Variable> list{whole};
  for (const std::string_view name : names) {
    const Expression* part = add(
        {.kind = Expression::Kind::part, .text = name, .operands = {all}, .slot = list.size() - 1});
    declare_local(list.emplace_back(
        Variable{.name = name, .type = whole.type, .is_reference = true, .initialiser = part}));
  }
  return list;
}

/// To the class or the namespace that the parser is in.
void Parser::add_variable(Variable variable) {
  variable.functions_seen = functions_seen_;
  if (is_in_class()) {
    declare(variable.name, {.is_member = true, .is_static = variable.is_static});
    if (!variable.is_static) return here_.record->fields.push_back(variable);
    const auto [place, is_new] = here_.record->constants.emplace(variable.name, variable);
    if (variable.initialiser != nullptr) place->second = variable;
    return;
  }
  program_.namespaces.add_name(here_.scope, variable.name, here_.scope);
  const auto [place, is_new] =
      program_.globals[std::string(variable.name)].emplace(here_.scope, variable);
  if (is_new || variable.initialiser == nullptr) return;
  if (place->second.initialiser != nullptr) {
    spoil(variable.name, here_.scope,
          {variable.name, fmt::format("'{}' is defined twice", variable.name)});
  }
  place->second = variable;
}

}  // namespace inlace::frontend::c
