#include "frontend/c/preprocessor.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <optional>
#include <set>
#include <utility>

#include "frontend/c/compiler.hpp"
#include "frontend/c/conditions.hpp"
#include "frontend/c/limits.hpp"
#include "frontend/c/macros.hpp"
#include "frontend/c/nesting.hpp"

namespace inlace::frontend::c {
namespace {

using Line = std::span<const Token>;

/// Whether the word makes no difference here, where all reals are one and everything is inlined.
bool is_immaterial(const Token& token) {
  return is_one_of(token.text, {"float", "double", "static", "inline", "__device__", "__host__",
                                "__forceinline__", "restrict", "__restrict__"});
}

/// The same for a line, such as `typedef float real;` or one that only prints.
bool is_immaterial(Line line) {
  const std::string_view first = line.front().text;
  if (line.size() == 4 && first == "typedef") return is_immaterial(line[1]);
  if (line.size() == 5 && first == "using") return is_immaterial(line[3]);
  if (first == "printf") return std::ranges::find(line, ";", &Token::text) == line.end() - 1;
  return std::ranges::all_of(line, [](const Token& token) { return is_immaterial(token); });
}

/// The name that the line seems to give to a type or a function.
std::optional<std::string_view> name_given_by(Line line) {
  if (line.size() > 2 && is_one_of(line.front().text, {"typedef", "using"})) {
    return line[line[2].text == "=" ? 1 : line.size() - 2].text;
  }
  const auto opening = std::ranges::find(line, "(", &Token::text);
  const bool is_function = opening != line.end() && opening - line.begin() > 1 &&
                           line.back().text != ";" && line.front().text != "return" &&
                           std::all_of(line.begin(), opening, std::mem_fn(&Token::is_name));
  if (!is_function || is_one_of(opening[-1].text, {"if", "constexpr"})) return {};
  return opening[-1].text;
}

/// Whether `#ifndef NAME` is followed by a `#define NAME` that gives it no value to speak of.
bool starts_include_guard(Line rest, Line later) {
  if (rest.size() != 1 || later.size() < 3 || later[1].text != "define") return false;
  if (later[2].text != rest.front().text) return false;
  return later.size() == 3 || later[3].starts_line || rest.front().text.ends_with("_H");
}

class Preprocessor {
 public:
  explicit Preprocessor(Files& files)
      : files_(files), macros_(files), conditions_(files, macros_) {}

  /// A file that the caller names is read once, also if another includes it.
  void read_all(std::span<const std::string_view> texts, std::string_view definitions) {
    read(files_.add_made_up(std::string(definitions), {}));
    for (const std::string_view text : texts) only_once_.insert(text.data());
    for (const std::string_view text : texts) read(text);
  }

  Tokens result() && { return std::move(result_); }

 private:
  /// From an #if to its #endif.
  struct Group {
    std::string_view opening;
    bool is_taken;
    bool is_settled;  ///< no later branch can be taken
    Doubt doubt;      ///< why the compiler may take another branch
  };

  bool is_taken() const { return groups_.empty() || groups_.back().is_taken; }
  Doubt doubt() const { return groups_.empty() ? Doubt() : groups_.back().doubt; }

  void read(std::string_view text) {
    if (!seen_.insert(text.data()).second && only_once_.contains(text.data())) return;
    const std::size_t outer_groups = groups_.size();
    const Tokens tokens = scan(text);
    for (auto start = tokens.begin(); start != tokens.end();) {
      const auto end =
          std::find_if(start + 1, tokens.end(), [](const Token& t) { return t.starts_line; });
      if (start->text != "#") {
        take({start, end});
      } else if (end - start > 1) {
        const std::string_view directive = start[1].text;
        const Line rest(start + 2, end);
        const bool is_guard =
            directive == "ifndef" && starts_include_guard(rest, {end, tokens.end()});
        if (is_guard && !macros_.knows(rest.front().text)) macros_.undefine(rest.front().text);
        if (directive == "pragma" && is_taken() && !rest.empty()) heed_pragma(rest, text);
        if (!follow_branches(directive, rest, outer_groups)) obey(directive, rest);
      }
      start = end;
    }
    if (groups_.size() > outer_groups) throw Mistake(groups_.back().opening, "this has no #endif");
    flush();
  }

  void take(Line line) {
    const bool is_doubtful = !doubt().empty() && !is_immaterial(line);
    if (is_taken()) {
      for (Token token : line) {
        if (is_doubtful) token.doubt = doubt();
        unexpanded_.push_back(token);
      }
      return;
    }
    if (!is_doubtful) return;
    doubt_next(doubt());
    if (const auto name = name_given_by(line)) macros_.doubt_uses(*name, doubt());
  }

  /// Marks that the compiler may see more text at this place.
  void doubt_next(Doubt reason) {
    Tokens& before = unexpanded_.empty() ? result_ : unexpanded_;
    if (!before.empty()) before.back().doubt = reason;
  }

  /// Returns whether the directive is #if or one of its kin.
  bool follow_branches(std::string_view directive, Line rest, std::size_t outer_groups) {
    if (is_one_of(directive, {"if", "ifdef", "ifndef"})) {
      groups_.push_back({directive, false, !is_taken(), doubt()});
    } else if (!is_one_of(directive, {"elif", "elifdef", "elifndef", "else", "endif"})) {
      return false;
    }
    if (groups_.size() == outer_groups) throw Mistake(directive, "this has no #if before it");
    if (directive == "endif") {
      groups_.pop_back();
      return true;
    }
    Group& group = groups_.back();
    const Verdict verdict = group.is_settled ? Verdict{false} : conditions_.decide(directive, rest);
    group.is_taken = verdict.holds;
    group.is_settled |= verdict.holds;
    if (group.doubt.empty()) group.doubt = verdict.doubt;
    return true;
  }

  void obey(std::string_view directive, Line rest) {
    if (!is_taken() && doubt().empty()) return;
    if (directive == "include") return include(directive, rest);
    if (directive == "define" || directive == "undef") return change_macro(directive, rest);
    if (!doubt().empty() || is_one_of(directive, {"pragma", "line", "warning"})) return;
    throw Mistake(directive, directive == "error" ? "the file stops here with #error"
                                                  : "unknown directive; a comment starts with //");
  }

  void change_macro(std::string_view directive, Line rest) {
    flush();
    const std::string_view name = name_after(directive, rest).text;
    const Doubt earlier = macros_.doubt_about_uses(name);
    if (is_taken()) directive == "define" ? macros_.define(rest) : macros_.undefine(name);
    if (doubt().empty()) return;
    macros_.doubt_definition(name, doubt());
    const bool matters =
        directive == "undef" || (rest.size() > 1 && !is_immaterial(rest.subspan(1)));
    if (matters || !earlier.empty()) macros_.doubt_uses(name, doubt());
  }

  /// Other pragmas change only the speed or the last digit.
  void heed_pragma(Line rest, std::string_view file) {
    const std::string_view word = rest.front().text;
    if (word == "once") only_once_.insert(file.data());
    const bool restores_macro = word == "pop_macro" && rest.size() > 2;
    if (!restores_macro && word != "pack") return;
    flush();
    const std::string_view name =
        restores_macro ? header_name(rest.subspan(2, 1), files_) : "sizeof";
    const std::string reason = fmt::format(
        "#pragma {} is not supported, and the code in use depends on it through '{}'", word, name);
    macros_.doubt_uses(name, files_.add_made_up(reason, word));
  }

  void include(std::string_view directive, Line rest) {
    const std::string_view name = header_name(rest, files_);
    const bool is_quoted = !rest.empty() && rest.front().kind == Token::Kind::quoted;
    const auto text = files_.header(name, is_quoted ? directive : std::string_view());
    const bool is_by_macro = !rest.empty() && rest.front().is_name();
    if (!text && !is_by_macro && is_system_header(name)) return;
    if (text && is_taken() && read_header(*text)) return;
    conditions_.miss(name);
    doubt_next(files_.add_made_up(fmt::format("the code in use includes '{}', which was not read; "
                                              "put it beside this file, or name its folder",
                                              name),
                                  directive));
  }

  /// One that cannot be read, say for an #error, counts as missing: the caller may not need it.
  bool read_header(std::string_view text) {
    constexpr std::size_t least_cost = 1024;
    included_bytes_ += std::max(text.size(), least_cost);
    if (depth_ >= deepest_include || included_bytes_ > most_included_bytes) return false;
    flush();
    const std::size_t groups = groups_.size();
    const std::size_t tokens = result_.size();
    const Nesting inside(depth_);
    try {
      read(text);
      return true;
    } catch (const Mistake&) {
      groups_.resize(groups);
      result_.resize(tokens);
      unexpanded_.clear();
      seen_.erase(text.data());
      return false;
    }
  }

  void flush() {
    const Tokens expanded = macros_.expand(std::exchange(unexpanded_, {}));
    result_.insert(result_.end(), expanded.begin(), expanded.end());
  }

  Files& files_;
  Macros macros_;
  Conditions conditions_;
  std::vector<Group> groups_;
  std::set<const char*> seen_;
  std::set<const char*> only_once_;
  int depth_ = 0;
  std::size_t included_bytes_ = 0;
  Tokens unexpanded_;
  Tokens result_;
};

}  // namespace

Tokens preprocess(std::span<const std::string_view> texts, std::string_view definitions,
                  Files& files) {
  Preprocessor preprocessor(files);
  preprocessor.read_all(texts, definitions);
  return std::move(preprocessor).result();
}

}  // namespace inlace::frontend::c
