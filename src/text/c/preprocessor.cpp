#include "text/c/preprocessor.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "graph/recording.hpp"
#include "text/c/evaluator.hpp"
#include "text/c/macros.hpp"
#include "text/c/parser.hpp"

namespace inlace::text::c {
namespace {

using Line = std::span<const Token>;

class Preprocessor {
 public:
  explicit Preprocessor(Files& files) : files_(files), macros_(files) {
    // Without these, files often hide their helpers or stop with #error.
    macros_.define(scan("__CUDACC__ 1"));
    macros_.define(scan("cl_khr_fp64 1"));
    // Nothing is printed, but the arguments may have effects.
    macros_.define(scan("printf(format, ...) __VA_ARGS__"));
  }

  void read(std::string_view text) {
    const Tokens tokens = scan(text);
    for (auto start = tokens.begin(); start != tokens.end();) {
      const auto end =
          std::find_if(start + 1, tokens.end(), [](const Token& t) { return t.starts_line; });
      if (start->text != "#") {
        if (is_taken()) unexpanded_.insert(unexpanded_.end(), start, end);
      } else if (end - start > 1) {
        obey(start[1].text, {start + 2, end});
      }
      start = end;
    }
    if (!groups_.empty()) throw Mistake(groups_.back().opening, "this has no #endif");
    flush();
  }

  Tokens result() && { return std::move(result_); }

 private:
  /// From an #if to its #endif.
  struct Group {
    std::string_view opening;
    bool is_taken;
    bool is_settled;  ///< no later branch can be taken
  };

  bool is_taken() const { return groups_.empty() || groups_.back().is_taken; }

  void obey(std::string_view directive, Line rest) {
    if (is_one_of(directive, {"if", "ifdef", "ifndef"})) {
      groups_.push_back({directive, false, !is_taken()});
      return enter_branch(directive, rest);
    }
    if (is_one_of(directive, {"elif", "elifdef", "elifndef", "else", "endif"})) {
      if (groups_.empty()) throw Mistake(directive, "this has no #if before it");
      return directive == "endif" ? groups_.pop_back() : enter_branch(directive, rest);
    }
    if (!is_taken() || is_one_of(directive, {"include", "pragma", "line", "warning"})) return;
    if (directive == "error") throw Mistake(directive, "the file stops here with #error");
    if (directive != "define" && directive != "undef") {
      throw Mistake(directive, "unknown directive; a comment starts with //");
    }
    flush();
    const std::string_view name = name_after(directive, rest);
    directive == "define" ? macros_.define(rest) : macros_.undefine(name);
  }

  void enter_branch(std::string_view directive, Line rest) {
    Group& group = groups_.back();
    group.is_taken = !group.is_settled && holds(directive, rest);
    group.is_settled |= group.is_taken;
  }

  bool holds(std::string_view directive, Line rest) {
    if (directive == "else") return true;
    if (directive.ends_with("def")) {
      return macros_.has(name_after(directive, rest)) != directive.ends_with("ndef");
    }
    if (rest.empty()) throw Mistake(directive, "this needs a condition");
    const Tokens tokens = without_names(macros_.expand(without_defined(rest)));
    Program scratch;
    const Expression& condition = Parser(scratch).parse_condition(tokens, directive);
    graph::Graph graph;
    const graph::Recording recording(graph);
    return Evaluator(scratch).holds(condition);
  }

  Tokens without_defined(Line line) {
    Tokens tokens;
    for (std::size_t k = 0; k < line.size(); ++k) {
      tokens.push_back(line[k]);
      if (line[k].text != "defined") continue;
      const bool has_parentheses = k + 1 < line.size() && line[k + 1].text == "(";
      const std::string_view name =
          name_after(line[k].text, line.subspan(k + (has_parentheses ? 2 : 1)));
      tokens.back() = truth(macros_.has(name), line[k]);
      k = has_parentheses ? past_closing(line, k + 1) - 1 : k + 1;
    }
    return tokens;
  }

  /// A name that is no macro counts as 0, and so does a question like __has_include(...).
  Tokens without_names(Line line) {
    Tokens tokens;
    for (std::size_t k = 0; k < line.size(); ++k) {
      tokens.push_back(line[k].is_name() ? truth(line[k].text == "true", line[k]) : line[k]);
      if (line[k].text.starts_with("__has_") && k + 1 < line.size() && line[k + 1].text == "(") {
        k = past_closing(line, k + 1) - 1;
      }
    }
    return tokens;
  }

  Token truth(bool value, const Token& origin) {
    return {files_.add_made_up(value ? "1" : "0", origin.text), Token::Kind::number};
  }

  static std::string_view name_after(std::string_view word, Line rest) {
    if (rest.empty() || !rest.front().is_name()) throw Mistake(word, "a name must follow this");
    return rest.front().text;
  }

  void flush() {
    const Tokens expanded = macros_.expand(std::exchange(unexpanded_, {}));
    result_.insert(result_.end(), expanded.begin(), expanded.end());
  }

  Files& files_;
  Macros macros_;
  std::vector<Group> groups_;
  Tokens unexpanded_;
  Tokens result_;
};

}  // namespace

Tokens preprocess(std::span<const std::string_view> texts, Files& files) {
  Preprocessor preprocessor(files);
  for (const std::string_view text : texts) preprocessor.read(text);
  return std::move(preprocessor).result();
}

}  // namespace inlace::text::c
