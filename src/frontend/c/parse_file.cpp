// Cuts a file into declarations by its brackets alone, so that the parser's failure in one, such as
// a kernel or host code, leaves the others usable.

#include <fmt/core.h>

#include <algorithm>

#include "frontend/c/compiler.hpp"
#include "frontend/c/decoration.hpp"
#include "frontend/c/evaluator.hpp"
#include "frontend/c/parser.hpp"
#include "frontend/c/preprocessor.hpp"
#include "frontend/expression.hpp"

namespace inlace::frontend::c {
namespace {

using TokenSpan = std::span<const Token>;

/// The position after `template <...>`, or `k` if that does not stand there.
std::size_t past_template_head(TokenSpan tokens, std::size_t k) {
  return text_at(tokens, k) == "template" ? past_angles(tokens, k + 1).value_or(k) : k;
}

bool is_kernel(TokenSpan tokens) {
  for (std::size_t k = 0; k < tokens.size() && tokens[k].text != "("; ++k) {
    if (is_one_of(tokens[k].text, {"__global__", "__kernel"})) return true;
    if (tokens[k].text == "kernel" && text_at(tokens, k + 1) == "void") return true;
  }
  return false;
}

void read_declaration(TokenSpan tokens, Scope scope, Parser& parser, Program& program) {
  try {
    if (is_kernel(tokens)) {
      throw Mistake(tokens.front().text, "this is a kernel; only helper functions can be called");
    }
    // What follows the last token is no part of the declaration.
    for (const Token& token : tokens.first(tokens.size() - 1)) {
      if (token.is_doubtful()) throw Mistake(token.doubt, std::string(token.doubt));
    }
    parser.parse_declaration(tokens, scope);
  } catch (const Mistake& mistake) {
    for (const std::string& name : apparent_names(tokens)) {
      const auto token = std::ranges::find(tokens, name, &Token::text);
      const std::string_view qualifier = token == tokens.end() ? "" : token->qualifier;
      parser.spoil(program.files.add_made_up(name, mistake.where),
                   program.namespaces.named(qualifier, scope), mistake);
    }
  }
}

/// `name` is like the b of `namespace a::b`.
Scope open_namespace(const Token& name, Scope scope, Namespaces& namespaces) {
  for (const Token& part : scan(name.qualifier)) {
    if (part.is_name()) scope = namespaces.open(scope, part.text);
  }
  return namespaces.open(scope, name.text);
}

}  // namespace

/// It ends with a semicolon, or with braces that follow a list of parameters.
std::size_t declaration_length(TokenSpan tokens) {
  bool has_parameters = false;
  bool has_initialisers = false;
  bool is_in_value = false;
  for (std::size_t k = past_template_head(tokens, 0); k < tokens.size();
       k = past_group(tokens, k)) {
    const std::string_view text = tokens[k].text;
    const std::string_view before = k > 0 ? tokens[k - 1].text : "";
    if (is_one_of(text, {")", "]", "}"})) {
      throw Mistake(text, fmt::format("this '{}' closes nothing", text));
    }
    if (text == ";") return k + 1;
    has_parameters |= text == "(" && !is_one_of(before, {"decltype", "sizeof"});
    has_initialisers |= text == ":" && has_parameters;
    is_in_value |= text == "=" && before != "operator";
    const bool is_body =
        has_parameters && (!has_initialisers || is_one_of(before, {")", "}", "..."}));
    if (text == "{" && is_body && !is_in_value) return past_closing(tokens, k);
  }
  return tokens.size();
}

std::vector<std::string> apparent_names(TokenSpan tokens) {
  std::vector<std::string> names;
  bool is_in_value = false;
  for (std::size_t k = past_template_head(tokens, 0); k < tokens.size();
       k = past_group(tokens, k)) {
    const std::string_view text = tokens[k].text;
    const std::string_view next = text_at(tokens, k + 1);
    if (text == "operator") {
      return {fmt::format("operator{}{}", next, next == "(" ? ")" : next == "[" ? "]" : "")};
    }
    if (text == "=" || text == ",") is_in_value = text == "=";
    if (k > 0 && tokens[k - 1].text == "::" && is_one_of(next, {"(", "="})) return {};  // a member
    const bool follows_name = k > 0 && tokens[k - 1].is_name();
    if (!tokens[k].is_name() || (is_in_value && !follows_name)) continue;
    if (is_one_of(text, {"const", "int", "float", "double", "void", "decltype"})) continue;
    const bool is_class = follows_name && is_one_of(tokens[k - 1].text, {"struct", "class"});
    const bool is_specialised =
        next == "<" && follows_name &&
        (is_class || text_at(tokens, past_angles(tokens, k + 1).value_or(k)) == "(");
    if (is_one_of(next, {"(", "[", "{", "=", ",", ";", ":"}) || is_specialised) {
      names.emplace_back(text);
      // What follows are its bases, or the members that it initialises.
      if (is_class || next == "(") break;
    }
  }
  return names;
}

const Expression& parse_name(std::string_view text, const Program& program, Program& scratch) {
  scratch.namespaces = program.namespaces;
  scratch.enums = program.enums;
  scratch.dialect = program.dialect;
  Parser parser(scratch);
  parser.import(standard_classes());
  parser.import(program);
  return parser.parse_expression(without_decoration(scan(text), scratch), text);
}

void parse(std::span<const std::string_view> texts, Program& program, const Program* library,
           std::string_view definitions) {
  const Compiler compiler = compiler_of(texts, program.files);
  program.dialect = compiler.dialect;
  const std::string directives = compiler.macros + std::string(definitions);
  const Tokens tokens = without_decoration(preprocess(texts, directives, program.files), program);
  Parser parser(program);
  if (library != nullptr) parser.import(*library);
  struct Block {
    std::string_view brace;
    Scope scope = global_scope;
  };
  std::vector<Block> open{{}};
  for (TokenSpan rest = tokens; !rest.empty();) {
    std::size_t length = 1;
    const bool is_inline = rest.front().text == "inline" && text_at(rest, 1) == "namespace";
    if (is_inline) rest = rest.subspan(1);
    const std::string_view first = rest.front().text;
    const Scope outer = open.back().scope;
    if (open.size() > deepest_nesting) throw Mistake(first, nesting_message());
    if (first == "extern" && text_at(rest, 1).starts_with('"')) {
      length = text_at(rest, 2) == "{" ? 3 : 2;
      if (length == 3) open.push_back({rest[2].text, outer});
    } else if (first == "namespace" && (text_at(rest, 1) == "{" || text_at(rest, 2) == "{")) {
      length = rest[1].text == "{" ? 2 : 3;
      const Scope inner = length == 3 ? open_namespace(rest[1], outer, program.namespaces) : outer;
      if (is_inline) program.namespaces.add_directive(outer, inner);
      open.push_back({rest[length - 1].text, inner});
    } else if (first == "}" && open.size() > 1) {
      open.pop_back();
    } else {
      length = declaration_length(rest);
      read_declaration(rest.first(length), outer, parser, program);
    }
    rest = rest.subspan(length);
  }
  if (open.size() > 1) throw Mistake(open.back().brace, "this '{' is never closed");
}

}  // namespace inlace::frontend::c
