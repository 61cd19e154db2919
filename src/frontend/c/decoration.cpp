#include "frontend/c/decoration.hpp"

#include <fmt/core.h>

#include <set>
#include <string>
#include <utility>

namespace inlace::frontend::c {
namespace {

using TokenSpan = std::span<const Token>;

/// Makes the `Axis::x` of an `enum class` one name, also where it is declared, so that it is
/// distinct from any other x.
void join_scoped_enumerators(Tokens& tokens, Program& program) {
  const auto join = [&](std::string_view owner, Token& name) {
    name.text = program.files.add_made_up(fmt::format("{}::{}", owner, name.text), name.text);
  };
  std::string_view open;
  std::set<std::string_view> enumerators;
  for (std::size_t k = 0; k < tokens.size(); ++k) {
    Token& token = tokens[k];
    if (token.text == "enum") {
      const bool is_scoped = is_one_of(text_at(tokens, k + 1), {"class", "struct"});
      const std::string_view name = text_at(tokens, k + (is_scoped ? 2 : 1));
      if (is_one_of(text_at(tokens, k + (is_scoped ? 3 : 2)), {"{", ":"}))
        program.enums[name] = is_scoped;
      open = is_scoped ? name : "";
      enumerators.clear();
      continue;
    }
    if (token.text == "}" || token.text == ";") open = {};
    if (!token.is_name()) continue;
    if (const std::string_view owner = token.last_qualifier(); program.enums.contains(owner)) {
      if (!program.enums.at(owner)) continue;
      token.qualifier.remove_suffix(owner.size() + 2);
      join(owner, token);
    } else if (!open.empty() && token.qualifier.empty()) {
      if (k > 0 && is_one_of(tokens[k - 1].text, {"{", ","})) enumerators.insert(token.text);
      if (enumerators.contains(token.text)) join(open, token);
    }
  }
}

struct Attribute {
  bool changes_layout = false;
  Doubt doubt;  ///< if it changes what a declaration means
};

Attribute effect_of(TokenSpan attribute, Files& files) {
  Attribute effect;
  for (std::size_t k = 0; k < attribute.size(); ++k) {
    const Token& token = attribute[k];
    std::string_view word = token.text;
    if (word.size() > 4 && word.starts_with("__") && word.ends_with("__"))
      word = word.substr(2, word.size() - 4);
    effect.changes_layout |= is_one_of(word, {"align", "alignas", "aligned", "packed"});
    const bool has_arguments = text_at(attribute, k + 1) == "(";
    if (has_arguments &&
        is_one_of(word, {"ext_vector_type", "vector_size", "matrix_type", "mode", "cleanup"})) {
      effect.doubt =
          files.add_made_up(fmt::format("the attribute '{}' is not supported", word), token.text);
    }
  }
  return effect;
}

}  // namespace

Tokens without_decoration(TokenSpan tokens, Program& program) {
  std::set<std::string_view> spaces = program.namespaces.names();
  for (const auto& entry : program.enums) spaces.insert(entry.first);
  Tokens plain;
  std::string qualifier;
  Doubt doubt;
  const auto skip_attribute = [&](std::size_t first, std::size_t opening) {
    const std::size_t end = past_closing(tokens, opening);
    const Attribute attribute = effect_of(tokens.subspan(first, end - first), program.files);
    if (!attribute.doubt.empty()) doubt = attribute.doubt;
    if (!plain.empty()) plain.back().changes_layout |= attribute.changes_layout;
    if (!plain.empty() && !doubt.empty()) plain.back().doubt = doubt;
    return end - 1;
  };
  for (std::size_t k = 0; k < tokens.size(); ++k) {
    const std::string_view text = tokens[k].text;
    const std::string_view next = text_at(tokens, k + 1);
    const bool follows_owner = !plain.empty() && qualifier.empty() &&
                               (plain.back().is_name() || plain.back().text == ">") &&
                               plain.back().text.end() == text.begin();
    const bool opens_space = !plain.empty() && plain.back().text == "namespace" &&
                             (plain.size() < 2 || plain.end()[-2].text != "using");
    if (opens_space) spaces.insert(text);
    if (text == "enum")
      spaces.insert(is_one_of(next, {"class", "struct"}) ? text_at(tokens, k + 2) : next);
    if (next == "(" && is_one_of(text, {"__attribute__", "__launch_bounds__", "__align__",
                                        "alignas", "__declspec", "_Pragma"})) {
      k = skip_attribute(k, k + 1);
    } else if (text == "[" && next == "[") {
      k = skip_attribute(k, k);
    } else if ((text == "::" && !follows_owner) ||
               (next == "::" && tokens[k].is_name() && spaces.contains(text))) {
      qualifier += text;
    } else if (text == ">>") {
      plain.insert(plain.end(), 2, tokens[k]);
      plain.end()[-2].text.remove_suffix(1);
      plain.back().text.remove_prefix(1);
    } else {
      plain.push_back(tokens[k]);
      if (!qualifier.empty()) plain.back().qualifier = program.files.add_made_up(qualifier, text);
      if (!doubt.empty()) plain.back().doubt = std::exchange(doubt, {});
      qualifier.clear();
    }
  }
  join_scoped_enumerators(plain, program);
  return plain;
}

}  // namespace inlace::frontend::c
