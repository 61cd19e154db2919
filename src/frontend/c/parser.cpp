// The parser's place among the tokens, and the names in scope.

#include "frontend/c/parser.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <set>

#include "frontend/expression.hpp"
#include "io/text.hpp"

namespace inlace::frontend::c {

Parser::Parser(Program& program) : program_(program) {
  for (const auto& [name, type] : builtin_types(program.is_opencl()))
    declare_type(name, fixed(type, name));
}

void Parser::import(const Program& other) {
  for (const auto& [name, by_scope] : other.types) {
    for (const auto& [scope, type] : by_scope) {
      here_.scope = scope;
      if (!other.is_built_in || scope == standard_scope) declare_type(name, type);
    }
  }
  here_.scope = global_scope;
  program_.function_templates.merge(std::set(other.function_templates));
  program_.member_types.merge(std::set(other.member_types));
}

const Expression& Parser::parse_expression(std::span<const Token> tokens, std::string_view before) {
  start(tokens, tokens.empty() ? before : tokens.back().text);
  const Expression* condition = expression();
  if (peek().kind != Token::Kind::end) fail_expecting("an operator");
  return *condition;
}

void Parser::spoil(std::string_view name, Scope scope, const Mistake& mistake) {
  here_.scope = scope;
  program_.spoiled[std::string(name)].emplace(scope, mistake);
  if (const Meaning* meaning = meaning_of({name, Token::Kind::name})) {
    // Templates that were read earlier may use it too.
    Record* record = meaning->type != nullptr ? meaning->type->record : nullptr;
    if (record != nullptr && record->program == &program_ && record->scope == scope &&
        record->slots > 0) {
      record->unread_specialisation = mistake;
    }
    declare_type(name, add({TypeName::Kind::unknown, name}));
  }
  program_.namespaces.add_name(scope, name, scope);
}

void Parser::start(std::span<const Token> tokens, std::string_view last) {
  tokens_ = tokens;
  position_ = 0;
  end_.text = last.substr(last.size());
}

const Token& Parser::peek(std::size_t ahead) const {
  return position_ + ahead < tokens_.size() ? tokens_[position_ + ahead] : end_;
}

const Token& Parser::take() {
  const Token& token = peek();
  if (position_ < tokens_.size()) ++position_;
  return token;
}

bool Parser::accept(std::string_view text) {
  if (peek().text != text) return false;
  take();
  return true;
}

const Token& Parser::expect(std::string_view text) {
  if (peek().text != text) fail_expecting(fmt::format("'{}'", text));
  return take();
}

const Token& Parser::expect_name() {
  if (!peek().is_name()) fail_expecting("a name");
  return take();
}

void Parser::fail_expecting(std::string_view expected) const {
  const Token& token = peek();
  if (token.kind == Token::Kind::end) {
    throw Mistake(token.text, fmt::format("expected {}, found the end", expected));
  }
  std::string_view advice;
  if (static_cast<unsigned char>(token.text.front()) >= 0x80) advice = "; that is not ASCII";
  if (token.kind == Token::Kind::quoted) advice = "; there are no strings";
  if (token.text == "::")
    advice = "; what stands before it is not known, and other libraries are not read";
  throw Mistake(token.text,
                fmt::format("expected {}, found {}{}", expected, io::excerpt(token.text), advice));
}

Nesting Parser::nest() {
  if (depth_ >= deepest_nesting) throw Mistake(peek().text, nesting_message());
  return Nesting(depth_);
}

Lookup Parser::look_up(const Token& name) const {
  const Namespaces& namespaces = program_.namespaces;
  if (!name.qualifier.empty()) {
    return namespaces.find_in(namespaces.named(name.qualifier, here_.scope), name.text);
  }
  const auto used_for = [&](std::string_view key) {
    std::set<Scope> scopes;
    if (!meanings_.contains(key)) return scopes;
    for (const Meaning& meaning : meanings_.at(key)) {
      if (meaning.used != nullptr) scopes.merge(std::set(meaning.used->scopes));
    }
    return scopes;
  };
  const std::set<Scope> scopes = used_for(name.text);
  if (scopes.empty())
    return namespaces.find_from(here_.scope, name.text, used_for(used_namespaces));
  return {scopes, scopes.contains(standard_scope) || scopes.contains(global_scope), here_.scope};
}

const Parser::Meaning* Parser::meaning_of(const Token& token) const {
  const auto found = token.is_name() ? meanings_.find(token.text) : meanings_.end();
  if (found == meanings_.end() || found->second.empty()) return nullptr;
  const Meaning& innermost = found->second.back();
  if (!innermost.scope && innermost.used == nullptr && token.qualifier.empty()) return &innermost;
  if (program_.enums.contains(token.last_qualifier())) {
    const auto enumerator = std::find_if(found->second.rbegin(), found->second.rend(),
                                         std::mem_fn(&Meaning::is_static));
    if (enumerator != found->second.rend()) return &*enumerator;
  }
  const Lookup lookup = look_up(token);
  const auto latest = [&](auto admits) {
    const auto meaning =
        std::find_if(found->second.rbegin(), found->second.rend(),
                     [&](const Meaning& each) { return each.scope && admits(*each.scope); });
    return meaning == found->second.rend() ? nullptr : &*meaning;
  };
  const Meaning* meaning = latest([&](Scope scope) { return lookup.scopes.contains(scope); });
  const bool takes_any = lookup.scopes.empty() || lookup.is_standard();
  return meaning == nullptr && takes_any ? latest([](Scope) { return true; }) : meaning;
}

void Parser::declare(std::string_view name, Meaning meaning) {
  meanings_[name].push_back(meaning);
  declared_.push_back(name);
}

void Parser::declare_type(std::string_view name, const TypeName* type) {
  if (is_in_class()) {
    here_.record->types[std::string(name)] = type;
    program_.member_types.insert(name);
  }
  if (here_.record != nullptr || here_.is_in_function) return declare(name, {type});
  program_.namespaces.add_name(here_.scope, name, here_.scope);
  program_.types[std::string(name)][here_.scope] = type;
  // The local meanings stay at the end, where they are forgotten.
  std::vector<Meaning>& all = meanings_[name];
  auto place = all.end();
  while (place != all.begin() && !place[-1].scope) --place;
  all.insert(place, {.type = type, .scope = here_.scope});
}

void Parser::declare_local(Variable& variable) {
  variable.slot = here_.slots++;
  declare(variable.name, {.slot = variable.slot, .is_static = variable.is_static});
}

void Parser::forget_since(std::size_t declared) {
  for (; declared_.size() > declared; declared_.pop_back()) meanings_[declared_.back()].pop_back();
}

}  // namespace inlace::frontend::c
