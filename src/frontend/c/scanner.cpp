#include "frontend/c/scanner.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <string>

#include "frontend/c/files.hpp"
#include "frontend/lexer.hpp"
#include "frontend/message.hpp"

namespace inlace::frontend::c {
namespace {

/// Text that is pasted from a web page is often indented with these.
constexpr std::string_view no_break_space = "\u00A0";

std::size_t past(std::string_view rest, std::string_view closing, std::size_t from) {
  const std::size_t found = rest.find(closing, from);
  if (found == std::string_view::npos) throw Mistake(rest.substr(0, 2), "this is never closed");
  return found + closing.size();
}

/// The length of the space, comment or escaped line end that `rest` starts with, or 0.
std::size_t gap_length(std::string_view rest) {
  if (std::string_view(" \t\f\v").find(rest.front()) != std::string_view::npos) return 1;
  if (rest.starts_with(no_break_space)) return no_break_space.size();
  if (rest.starts_with("/*")) return past(rest, "*/", 2);
  if (rest.starts_with("//")) {
    std::size_t end = 2;
    while (end < rest.size() && (rest[end] != '\n' || rest[end - 1] == '\\')) ++end;
    return end;
  }
  if (!rest.starts_with('\\')) return 0;
  const std::size_t next = rest.find_first_not_of(" \t", 1);
  return next != std::string_view::npos && rest[next] == '\n' ? next + 1 : 0;
}

/// Like C's preprocessor, this takes all that may belong to a number and leaves judging to later.
std::size_t number_length(std::string_view rest) {
  std::size_t end = 1;
  for (; end < rest.size(); ++end) {
    const char c = rest[end];
    const bool signs_exponent =
        (c == '+' || c == '-') && std::string_view("eEpP").find(rest[end - 1]) != std::string::npos;
    const bool separates = c == '\'' && end + 1 < rest.size() && continues_name(rest[end + 1]);
    if (!continues_name(c) && c != '.' && !signs_exponent && !separates) break;
  }
  return end;
}

std::size_t quoted_length(std::string_view rest) {
  std::size_t end = 1;
  while (end < rest.size() && rest[end] != rest.front() && rest[end] != '\n') {
    end += rest[end] == '\\' ? 2 : 1;
  }
  return end < rest.size() && rest[end] == '\n' ? end : end + 1;
}

Token first_token(std::string_view rest) {
  using enum Token::Kind;
  if (starts_number(rest)) return {rest.substr(0, number_length(rest)), number};
  if (rest.starts_with("R\"")) {
    const std::size_t body = past(rest, "(", 2);
    const std::string closing = fmt::format("){}\"", rest.substr(2, body - 3));
    return {rest.substr(0, past(rest, closing, body)), quoted};
  }
  if (starts_name(rest.front())) return {run_of(rest, continues_name), name};
  if (rest.front() == '"' || rest.front() == '\'') {
    return {rest.substr(0, quoted_length(rest)), quoted};
  }
  for (const std::string_view text :
       {"<<=", ">>=", "...", "<<", ">>", "<=", ">=", "==", "!=", "&&", "||", "++",
        "--",  "+=",  "-=",  "*=", "/=", "%=", "&=", "|=", "^=", "->", "::", "##"}) {
    if (rest.starts_with(text)) return {rest.substr(0, text.size()), symbol};
  }
  return {run_of(rest, continues_character), symbol};
}

}  // namespace

Tokens scan(std::string_view text) {
  Tokens tokens;
  bool starts_line = true;
  while (!text.empty()) {
    std::size_t length = gap_length(text);
    if (text.front() == '\n') {
      starts_line = true;
      length = 1;
    } else if (length == 0) {
      tokens.push_back(first_token(text));
      tokens.back().starts_line = starts_line;
      starts_line = false;
      length = tokens.back().text.size();
    }
    text.remove_prefix(length);
  }
  return tokens;
}

std::size_t past_closing(std::span<const Token> tokens, std::size_t opening) {
  const std::string_view open = tokens[opening].text;
  const std::string_view close = open == "(" ? ")" : open == "[" ? "]" : "}";
  int depth = 0;
  for (std::size_t k = opening; k < tokens.size(); ++k) {
    if (tokens[k].text == open) ++depth;
    if (tokens[k].text == close && --depth == 0) return k + 1;
  }
  throw Mistake(open, fmt::format("this '{}' is never closed", open));
}

std::optional<std::size_t> past_angles(std::span<const Token> tokens, std::size_t opening) {
  // Looking further from every '<' of a long expression would take quadratic time.
  constexpr std::size_t most_tokens = 2000;
  int depth = 0;
  for (std::size_t k = opening; k < std::min(tokens.size(), opening + most_tokens);
       k = past_group(tokens, k)) {
    const std::string_view text = tokens[k].text;
    if (is_one_of(text, {";", ")", "]", "}"})) break;
    if (text == "<") ++depth;
    if (text == ">" && --depth == 0) return k + 1;
  }
  return {};
}

std::size_t past_group(std::span<const Token> tokens, std::size_t k) {
  return is_one_of(tokens[k].text, {"(", "[", "{"}) ? past_closing(tokens, k) : k + 1;
}

std::string_view text_at(std::span<const Token> tokens, std::size_t k) {
  return k < tokens.size() ? tokens[k].text : std::string_view();
}

bool is_one_of(std::string_view text, std::initializer_list<std::string_view> choices) {
  return std::find(choices.begin(), choices.end(), text) != choices.end();
}

}  // namespace inlace::frontend::c
