#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

namespace inlace::frontend::c {

/// A message that says why the compiler may see other text than we do, or empty. It is made-up text
/// whose origin is the place to show.
using Doubt = std::string_view;

struct Token {
  enum class Kind { number, name, symbol, quoted, end };

  std::string_view text;  ///< a view into the file, so it also tells the place
  Kind kind = Kind::end;
  bool starts_line = false;
  /// A macro's name within its own expansion, which stays as it is.
  bool is_spent = false;
  /// Whether an attribute that aligns or packs came after it.
  bool changes_layout = false;
  /// For a name: what came before it, such as "std::" or "::".
  std::string_view qualifier;
  /// About this token, or about what lies between it and the next.
  Doubt doubt;

  bool is_name() const { return kind == Kind::name; }
  /// The b of "a::b::".
  std::string_view last_qualifier() const {
    const std::string_view parts = qualifier.substr(0, qualifier.rfind("::"));
    return parts.substr(parts.rfind(':') + 1);
  }
  bool is_doubtful() const { return !doubt.empty(); }
};

using Tokens = std::vector<Token>;

/// Drops comments. Since kernels and host code may hold anything, the only Mistake is a comment
/// that is never closed.
Tokens scan(std::string_view text);

/// The position after the bracket that closes the one at `opening`. Throws a Mistake without one.
std::size_t past_closing(std::span<const Token> tokens, std::size_t opening);

/// The same for the '<' of a template, or nothing if no '>' closes it within the statement.
std::optional<std::size_t> past_angles(std::span<const Token> tokens, std::size_t opening);
/// The position after the token at `k`, or after the brackets that it opens.
std::size_t past_group(std::span<const Token> tokens, std::size_t k);
/// Empty past the end.
std::string_view text_at(std::span<const Token> tokens, std::size_t k);

bool is_one_of(std::string_view text, std::initializer_list<std::string_view> choices);

}  // namespace inlace::frontend::c
