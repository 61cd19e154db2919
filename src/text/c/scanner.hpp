#pragma once

#include <cstddef>
#include <span>
#include <string_view>
#include <vector>

namespace inlace::text::c {

struct Token {
  enum class Kind { number, name, symbol, quoted, end };

  std::string_view text;  ///< a view into the file, so it also tells the place
  Kind kind = Kind::end;
  bool starts_line = false;
  /// A macro's name within its own expansion, which stays as it is.
  bool is_spent = false;
  /// For a name: whether `something::` came before it, and whether that was `std::`.
  bool is_qualified = false;
  bool is_standard = false;

  bool is_name() const { return kind == Kind::name; }
};

using Tokens = std::vector<Token>;

/// Drops comments. Since kernels and host code may hold anything, the only Mistake is a comment
/// that is never closed.
Tokens scan(std::string_view text);

/// The position after the bracket that closes the one at `opening`. Throws a Mistake without one.
std::size_t past_closing(std::span<const Token> tokens, std::size_t opening);

bool is_one_of(std::string_view text, std::initializer_list<std::string_view> choices);

}  // namespace inlace::text::c
