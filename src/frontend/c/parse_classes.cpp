// Classes and lambdas. Like a file, a class is cut into declarations first, so that a member which
// cannot be read spoils only itself.

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "frontend/c/parser.hpp"

namespace inlace::frontend::c {
namespace {

/// Bases that repeat could otherwise double them at every level.
constexpr std::size_t most_names_in_scope = 100'000;

/// Whether it may depend on a template's parameters. So may one that is too large to search.
bool is_dependent(const TypeName* type) {
  constexpr int most_nodes = 1000;
  std::vector<const TypeName*> types{type};
  std::vector<const Expression*> expressions;
  for (int seen = 0; seen < most_nodes; ++seen) {
    if (!expressions.empty()) {
      const Expression* expression = expressions.back();
      expressions.pop_back();
      if (expression->kind == Expression::Kind::local) return true;
      if (expression->type != nullptr) types.push_back(expression->type);
      expressions.insert(expressions.end(), expression->operands.begin(),
                         expression->operands.end());
      continue;
    }
    if (types.empty()) return false;
    const TypeName& name = *types.back();
    types.pop_back();
    const bool lies_in_template =
        name.record != nullptr && name.operand == nullptr && name.record->slots > 0;
    if (name.kind == TypeName::Kind::parameter || lies_in_template) return true;
    if (name.element != nullptr) types.push_back(name.element);
    if (name.operand != nullptr) expressions.push_back(name.operand);
  }
  return true;
}

std::string spelling_of(std::span<const Token> tokens) {
  std::string text;
  for (const Token& token : tokens) text += fmt::format("{} ", token.text);
  return text;
}

/// Whether it is like the `A<T, N>` of `template <class T, int N> void A<T, N>::f()`.
bool names_primary(const TypeName& type) {
  if (type.operand == nullptr) return true;
  const auto slot_of = [](const Expression* argument) -> std::optional<std::size_t> {
    if (argument->kind == Expression::Kind::local) return argument->slot;
    const bool is_parameter = argument->kind == Expression::Kind::type &&
                              argument->type->kind == TypeName::Kind::parameter;
    return is_parameter ? std::optional(argument->type->slot) : std::nullopt;
  };
  return std::ranges::equal(
      type.operand->operands, type.record->template_parameters, {}, slot_of,
      [](const Variable& parameter) { return std::optional(parameter.slot); });
}

/// The name under which the function of this declaration is kept, or empty if it declares none.
std::string declared_function(std::span<const Token> tokens, std::string_view owner) {
  if (is_one_of(tokens.front().text, {"typedef", "using", "static_assert"})) return {};
  for (std::size_t k = 0; k < tokens.size(); k = past_group(tokens, k)) {
    const std::string_view text = tokens[k].text;
    if (text == "<") k = past_angles(tokens, k).value_or(k + 1) - 1;
    if (is_one_of(text, {"=", "{"})) break;
    if (text == "~") return std::string(destructors);
    if (text == "operator") {
      const bool converts = k + 1 < tokens.size() && tokens[k + 1].is_name();
      return converts ? std::string(conversions) : apparent_names(tokens.subspan(k)).front();
    }
    if (tokens[k].is_name() && text != "decltype" && text_at(tokens, k + 1) == "(") {
      if (text_at(tokens, k + 2) == "*") break;
      return std::string(text == owner ? constructors : text);
    }
  }
  return {};
}

}  // namespace

Record& Parser::new_record(std::string_view name) {
  return program_.records.emplace_back(
      Record{name, &program_, here_.scope, here_.record, here_.slots, here_.slots});
}

/// The class of this name that has been announced here, or else a new one.
Record& Parser::declare_record(const Token& name) {
  const Meaning* meaning = meaning_of(name);
  Record* earlier =
      meaning != nullptr && meaning->type != nullptr ? meaning->type->record : nullptr;
  if (earlier != nullptr && earlier->program == &program_ && earlier->scope == here_.scope &&
      earlier->outer == here_.record && !here_.is_in_function &&
      (!earlier->is_defined || peek().text == ";")) {
    return *earlier;
  }
  Record& record = new_record(name.text);
  const TypeName* type =
      add({.kind = TypeName::Kind::record, .text = name.text, .record = &record});
  declare_type(name.text, type);
  if (here_.record == nullptr && !here_.is_in_function) tags_[name.text] = type;
  return record;
}

/// From the word `struct` or `class` on.
const TypeName* Parser::record() {
  const Nesting nesting = nest();
  const std::string_view keyword = take().text;
  const bool has_tag = peek().is_name();
  if (has_tag && !is_one_of(peek(1).text, {"{", ":", ";", "final"})) {
    const Meaning* meaning = meaning_of(peek());
    if (meaning != nullptr && meaning->type != nullptr) return named_type();
    if (tags_.contains(peek().text)) return tags_.at(take().text);
  }
  Record& record = has_tag ? declare_record(take()) : new_record(keyword);
  if (is_one_of(peek().text, {"{", ":", "final"})) class_body(record);
  return add({.kind = TypeName::Kind::record, .text = record.name, .record = &record});
}

/// From the word `template` on. `keyword` is the position of `struct` or `class`.
void Parser::class_template(std::size_t keyword) {
  const Nesting nesting = nest();
  const Token& name = tokens_[keyword + 1];
  const bool specialises = tokens_[keyword + 2].text == "<";
  const std::size_t head = std::exchange(position_, keyword + 2);
  Record& record = specialises ? new_record(name.text) : declare_record(name);
  position_ = head;

  const Excursion inside(*this);
  std::vector<Variable> parameters;
  template_parameters(parameters);
  if (record.is_defined) return;
  for (std::size_t k = 0; k < std::min(parameters.size(), record.template_parameters.size()); ++k) {
    const Expression* announced = record.template_parameters[k].initialiser;
    if (announced != nullptr) parameters[k].initialiser = announced;
  }
  record.template_parameters = std::move(parameters);
  record.slots = here_.slots;
  take();
  if (specialises) {
    const std::size_t first = position_;
    const TypeName* pattern = named_type();
    record.spelling = spelling_of(tokens_.subspan(first, position_ - first));
    if (pattern->operand == nullptr || pattern->record == nullptr ||
        pattern->record->program != &program_ || pattern->record->outer != record.outer) {
      throw Mistake(name.text, "only a template of this source can be specialised");
    }
    record.primary = pattern->record;
    Expression arguments = *pattern->operand;
    const std::vector<Variable>& all = record.primary->template_parameters;
    for (std::size_t k = arguments.operands.size(); k < all.size(); ++k) {
      const TypeName holder{.kind = TypeName::Kind::type_of, .operand = all[k].initialiser};
      if (holder.operand == nullptr || is_dependent(&holder)) {
        throw Mistake(name.text, "give this specialisation all the arguments of its template");
      }
      arguments.operands.push_back(all[k].initialiser);
    }
    record.specialises = add(std::move(arguments));
    record.primary->specialisations.push_back(&record);
  } else {
    take();
  }
  if (peek().text != ";") class_body(record);
  expect(";");
}

void Parser::class_body(Record& record) {
  const Excursion inside(*this);
  here_ = {.scope = here_.scope, .record = &record, .slots = record.slots};
  accept("final");
  for (bool has_base = accept(":"); has_base; has_base = accept(",")) {
    if (is_one_of(peek().text, {"public", "protected", "private"})) take();
    record.bases.push_back(base_type());
  }
  if (peek().text != "{") fail_expecting("'{'");
  const std::span<const Token> all = tokens_;
  const std::size_t end = past_closing(all, position_);
  record.has_own_layout = std::ranges::any_of(all.first(end), &Token::changes_layout);
  declare_members(record);

  // Functions may use what is declared after them, so they come last.
  std::vector<std::span<const Token>> functions;
  std::vector<std::span<const Token>> others;
  for (auto rest = all.subspan(position_ + 1, end - position_ - 2); !rest.empty();) {
    const bool is_label =
        is_one_of(rest.front().text, {"public", "protected", "private"}) && text_at(rest, 1) == ":";
    const std::span<const Token> member = rest.first(is_label ? 2 : declaration_length(rest));
    rest = rest.subspan(member.size());
    const bool is_friend = std::ranges::count(member, "friend", &Token::text) > 0;
    const std::string name = declared_function(member, record.name);
    if (is_label || (is_friend && name.empty())) continue;
    (name.empty() ? others : functions).push_back(member);
    // A class within this one may use a constant that comes after it.
    const auto equals = std::ranges::find(member, "=", &Token::text);
    if (name.empty() && is_one_of(member.front().text, {"static", "constexpr"}) &&
        equals != member.end() && equals[-1].is_name()) {
      declare(equals[-1].text, {.is_member = true});
    }
    if (name.empty() || is_friend) continue;
    const std::string_view kept = record.functions.try_emplace(name).first->first;
    declare(kept, {.is_member = true});
    if (member.front().text == "template") program_.function_templates.insert(kept);
  }
  for (const auto member : others) member_declaration(member, false);
  for (const auto member : functions) member_declaration(member, true);
  record.is_defined = true;
  start(all, all.back().text);
  position_ = end;
}

void Parser::member_declaration(std::span<const Token> tokens, bool is_function) {
  Record& record = *here_.record;
  start(tokens, tokens.back().text);
  try {
    declaration();
  } catch (const Mistake& mistake) {
    here_.is_in_angles = false;
    const std::string_view first = tokens.front().text;
    std::vector<std::string> names = apparent_names(tokens);
    if (is_function) names = {declared_function(tokens, record.name)};
    if (first == "using" && tokens.size() > 2 &&
        std::ranges::count(tokens, "=", &Token::text) == 0) {
      const std::string_view inherited = tokens.end()[-2].text;
      names = {std::string(record.functions.contains(inherited) ? inherited : constructors)};
    }
    for (const std::string& name : names) {
      declare(record.spoiled.emplace(name, mistake).first->first, {.is_member = true});
    }
    const bool may_be_field =
        !is_function && !is_one_of(first, {"using", "typedef", "template", "static"});
    if (may_be_field) record.unread_field = mistake;
    // Which function a call reaches would depend on the object.
    if (std::ranges::count(tokens, "virtual", &Token::text) > 0) record.flaw = mistake;
  }
}

/// Brings the members of a class and of its bases into scope. A base is `seen_through` its name.
void Parser::declare_members(Record& record, const TypeName* seen_through) {
  const Nesting nesting = nest();
  for (const TypeName* base : record.bases) {
    // C++ does not look into a base that depends on a template's parameters.
    const bool may_depend = seen_through == nullptr && is_dependent(base);
    const TypeName* named = base;
    while (named->record != nullptr && named->record->aliased != nullptr)
      named = named->record->aliased;
    if (named->record != nullptr && named->record->is_defined && named->record != &record &&
        !may_depend) {
      declare_members(*named->record, seen_through != nullptr ? seen_through : base);
    }
  }
  if (declared_.size() > most_names_in_scope)
    throw Mistake(record.name, "this has too many members");
  const Meaning member{.is_member = true};
  for (const Variable& field : record.fields) declare(field.name, member);
  for (const auto& entry : record.functions) declare(entry.first, member);
  for (const auto& entry : record.constants)
    declare(entry.first, {.is_member = true, .is_static = true});
  for (const auto& entry : record.spoiled) declare(entry.first, member);
  for (const auto& [name, type] : record.types) {
    declare(name,
            {seen_through == nullptr
                 ? type
                 : add({.kind = TypeName::Kind::member, .text = name, .element = seen_through})});
  }
  if (seen_through != nullptr) return;
  declare(record.name,
          {add({.kind = TypeName::Kind::record, .text = record.name, .record = &record})});
}

/// Whether a constructor, a destructor or a conversion is named next.
bool Parser::starts_special_member() const {
  std::string_view owner = here_.record != nullptr ? here_.record->name : "";
  for (std::size_t k = position_; k < tokens_.size();) {
    const std::string_view text = tokens_[k].text;
    if (text == "~" || text == "operator") return !owner.empty();
    if (text == owner && text_at(tokens_, k + 1) == "(") return true;
    k = text_at(tokens_, k + 1) == "<" ? past_angles(tokens_, k + 1).value_or(k) : k + 1;
    if (text_at(tokens_, k++) != "::") break;
    owner = text;
  }
  return false;
}

/// Takes the `A<T>::B::` before the name of a member that is defined outside its class.
Record* Parser::enter_owner() {
  do {
    const Token& name = peek();
    const std::size_t first = position_;
    const TypeName* type = named_type();
    const std::string spelling = spelling_of(tokens_.subspan(first, position_ - first));
    Record* owner = type->record;
    expect("::");
    if (owner == nullptr || owner->program != &program_) {
      throw Mistake(name.text, "this is no class of this source");
    }
    const auto special = std::ranges::find(owner->specialisations, spelling, &Record::spelling);
    if (special != owner->specialisations.end()) {
      owner = *special;
    } else if (!names_primary(*type)) {
      const Mistake mistake(name.text, "one member of a template cannot be specialised alone");
      const std::string member = declared_function(tokens_.subspan(position_), owner->name);
      owner->spoiled.emplace(member.empty() ? peek().text : member, mistake);
      throw Mistake(mistake);
    }
    if (!owner->is_defined || here_.slots < owner->slots) {
      throw Mistake(name.text, "this is no class of this source");
    }
    here_.record = owner;
    here_.scope = owner->scope;
    declare_members(*owner);
  } while (starts_type() && is_one_of(peek(1).text, {"::", "<"}));
  return here_.record;
}

const Expression* Parser::lambda() {
  const Nesting nesting = nest();
  Function function{.name = take().text, .scope = here_.scope};
  function.result = add({TypeName::Kind::automatic, function.name});
  const Excursion inside(*this);
  Record& closure = new_record("lambda");
  closure.is_defined = closure.is_lambda = true;
  captures(closure);
  here_.is_in_function = true;
  here_.is_in_angles = false;
  here_.open_loops = here_.open_switches = 0;
  function.is_const = true;
  parameters(function);
  if (peek().text != "{") fail_expecting("'{'");
  const std::size_t end = past_closing(tokens_, position_);
  function_body(function);
  position_ = end;
  const std::string_view where = function.name;
  closure.functions["operator()"].push_back(std::move(function));
  return add(Expression::Kind::lambda, where, {},
             add({.kind = TypeName::Kind::record, .text = where, .record = &closure}));
}

/// From after the '['. What is taken by reference needs nothing: the lambda sees the same slots.
void Parser::captures(Record& closure) {
  bool copies = true;
  while (!accept("]")) {
    const bool is_reference = accept("&");
    if (peek().text == "*") throw Mistake(peek().text, "capturing *this is not supported");
    if (!peek().is_name()) {
      copies = !is_reference;
      if (copies) expect("=");
    } else if (!accept("this")) {
      Variable capture{.name = peek().text, .is_reference = is_reference};
      const bool is_new = peek(1).text == "=";
      if (is_new) position_ += 2;
      capture.initialiser = assignment();
      capture.slot = capture.initialiser->slot;
      if (is_new) {
        capture.type = add({TypeName::Kind::automatic, capture.name});
        declare_local(capture);
      } else if (capture.initialiser->kind != Expression::Kind::local) {
        throw Mistake(capture.name, "only a local variable can be captured");
      }
      closure.fields.push_back(capture);
    }
    if (peek().text != "]") expect(",");
  }
  closure.slots = here_.slots;
  if (copies) here_.copying.push_back(&closure);
}

}  // namespace inlace::frontend::c
