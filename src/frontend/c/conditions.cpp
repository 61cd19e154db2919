#include "frontend/c/conditions.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <string>
#include <vector>

#include "frontend/c/compiler.hpp"
#include "frontend/c/evaluator.hpp"
#include "frontend/c/parser.hpp"
#include "frontend/expression.hpp"
#include "ir/recording.hpp"

namespace inlace::frontend::c {
namespace {

using Condition = std::span<const Token>;

bool is_true(Condition tokens, std::string_view directive) {
  Program scratch;
  const Expression& condition = Parser(scratch).parse_expression(tokens, directive);
  ir::Graph graph;
  const ir::Recording recording(graph);
  return Evaluator(scratch).holds(condition);
}

/// The parts between the `symbol`s that stand outside parentheses.
std::vector<Condition> parts_of(Condition tokens, std::string_view symbol) {
  std::vector<Condition> parts;
  std::size_t start = 0;
  for (std::size_t k = 0; k < tokens.size(); ++k) {
    if (tokens[k].text == "(") k = past_closing(tokens, k) - 1;
    if (tokens[k].text != symbol) continue;
    parts.push_back(tokens.subspan(start, k - start));
    start = k + 1;
  }
  parts.push_back(tokens.subspan(start));
  return parts;
}

/// One certain operand may settle an || or an &&, whatever the others are.
Verdict weigh(Condition tokens, std::string_view directive, int depth = 0) {
  const auto doubtful = std::ranges::find_if(tokens, &Token::is_doubtful);
  if (doubtful == tokens.end()) return {is_true(tokens, directive)};
  if (depth > deepest_nesting) throw Mistake(directive, nesting_message());
  for (const std::string_view symbol : {"||", "&&"}) {
    const std::vector<Condition> parts = parts_of(tokens, symbol);
    if (parts.size() == 1 || parts_of(tokens, "?").size() > 1) continue;
    const bool settling = symbol == "||";
    Verdict whole{!settling};
    for (const Condition part : parts) {
      const Verdict verdict = weigh(part, directive, depth + 1);
      if (verdict.holds == settling && verdict.doubt.empty()) return verdict;
      if (verdict.holds == settling) whole.holds = settling;
      if (whole.doubt.empty()) whole.doubt = verdict.doubt;
    }
    return whole;
  }
  const std::size_t open = tokens.front().text == "!" ? 1 : 0;
  if (open < tokens.size() && tokens[open].text == "(" &&
      past_closing(tokens, open) == tokens.size()) {
    const Verdict inner =
        weigh(tokens.subspan(open + 1, tokens.size() - open - 2), directive, depth + 1);
    return {inner.holds != (open == 1), inner.doubt};
  }
  try {
    return {is_true(tokens, directive), doubtful->doubt};
  } catch (const Mistake&) {
    // As in VERSION_AT_LEAST(1, 2), which makes sense only with its header.
    return {false, doubtful->doubt};
  }
}

/// M_PI, INT_MAX and their kin, which are macros to a compiler.
bool is_library_macro(std::string_view name) { return library().globals.contains(name); }

}  // namespace

const Token& name_after(std::string_view word, std::span<const Token> rest) {
  if (rest.empty() || !rest.front().is_name()) throw Mistake(word, "a name must follow this");
  return rest.front();
}

std::string_view header_name(std::span<const Token> rest, Files& files) {
  std::string name;
  for (const Token& token : rest) name += token.text;
  std::erase_if(name, [](char c) { return c == '"' || c == '<' || c == '>'; });
  return files.add_made_up(name, rest.empty() ? std::string_view() : rest.front().text);
}

void Conditions::miss(std::string_view header) {
  if (missing_header_.empty()) missing_header_ = header;
}

Verdict Conditions::decide(std::string_view directive, std::span<const Token> rest) {
  if (directive == "else") return {true};
  if (directive.ends_with("def")) {
    const Token answer = is_defined(name_after(directive, rest));
    return {(answer.text == "1L") != directive.ends_with("ndef"), answer.doubt};
  }
  if (rest.empty()) throw Mistake(directive, "this needs a condition");
  return weigh(without_names(macros_.expand(without_questions(rest))), directive);
}

Doubt Conditions::doubt_about(const Token& name) {
  if (macros_.knows(name.text)) return macros_.doubt_about(name.text);
  // Those of other systems, such as _WIN32, are not for a program's header to define.
  const bool is_reserved = name.text.starts_with('_');
  std::string cause;
  if (is_up_to_compiler(name.text)) {
    cause = "the compiler may define it";
  } else if (!missing_header_.empty() && !is_reserved) {
    cause =
        fmt::format("'{}' may define it but was not read. Read that header as a source file too",
                    missing_header_);
  } else {
    return {};
  }
  return files_.add_made_up(
      fmt::format("the code in use depends on the macro {0}, and {1}; or #define or #undef {0} "
                  "before this line",
                  name.text, cause),
      name.text);
}

Token Conditions::is_defined(const Token& name) {
  const bool is_built_in = is_library_macro(name.text) || name.text == "__has_include";
  if (is_built_in && !macros_.knows(name.text)) return truth(true, name);
  return truth(macros_.has(name.text), name, doubt_about(name));
}

/// Answers `defined` and `__has_include`. Other questions, such as __has_builtin(...), get a no,
/// for which their askers have a fallback.
Tokens Conditions::without_questions(std::span<const Token> line) {
  Tokens tokens;
  for (std::size_t k = 0; k < line.size(); ++k) {
    const Token& word = line[k];
    const bool has_parentheses = k + 1 < line.size() && line[k + 1].text == "(";
    if (word.text != "defined" && !(word.text.starts_with("__has_") && has_parentheses)) {
      tokens.push_back(word);
      continue;
    }
    const std::size_t end = has_parentheses ? past_closing(line, k + 1) : k + 2;
    const auto asked = has_parentheses ? line.subspan(k + 2, end - k - 3) : line.subspan(k + 1);
    if (word.text == "defined") {
      tokens.push_back(is_defined(name_after(word.text, asked)));
    } else {
      const std::string_view header = header_name(asked, files_);
      const bool is_there = word.text == "__has_include" &&
                            (is_system_header(header) || files_.header(header, word.text));
      tokens.push_back(truth(is_there, word));
    }
    k = end - 1;
  }
  return tokens;
}

/// A name that is no macro counts as 0, and every number has 64 bits.
Tokens Conditions::without_names(Tokens line) {
  for (Token& token : line) {
    if (token.kind == Token::Kind::number && token.text.find_first_of("lL") == std::string::npos) {
      token.text = files_.add_made_up(fmt::format("{}L", token.text), token.text);
    } else if (is_one_of(token.text, {"true", "false"})) {
      token = truth(token.text == "true", token, token.doubt);
    } else if (token.is_name() && !is_library_macro(token.text)) {
      token = truth(false, token, token.is_doubtful() ? token.doubt : doubt_about(token));
    }
  }
  return line;
}

Token Conditions::truth(bool value, const Token& origin, Doubt doubt) {
  return {.text = files_.add_made_up(value ? "1L" : "0L", origin.text),
          .kind = Token::Kind::number,
          .doubt = doubt};
}

}  // namespace inlace::frontend::c
