#pragma once

#include <cstddef>
#include <span>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "text/c/files.hpp"
#include "text/c/scanner.hpp"

namespace inlace::text::c {

/// What #define has defined so far. Members throw a Mistake.
class Macros {
 public:
  explicit Macros(Files& files) : files_(files) {}

  /// `line` starts with the macro's name.
  void define(std::span<const Token> line);
  void undefine(std::string_view name) { macros_.erase(name); }
  bool has(std::string_view name) const { return macros_.contains(name); }

  Tokens expand(std::span<const Token> tokens, int depth = 0);

 private:
  struct Macro {
    bool takes_arguments = false;
    std::vector<std::string_view> parameters;
    Tokens body;
    bool is_expanding = false;
  };

  /// `pending` holds what is still to be read, last token first. An `end` token there marks where
  /// the expansion of the macro that it names ends.
  void leave_finished(Tokens& pending);
  std::vector<Tokens> take_arguments(const Token& name, const Macro& macro, Tokens& pending);
  Tokens substitute(const Token& name, const Macro& macro, std::span<const Tokens> arguments,
                    int depth);
  Token paste(const Token& left, const Token& right, std::string_view where);
  void charge(std::size_t tokens, std::string_view where);

  Files& files_;
  std::unordered_map<std::string_view, Macro> macros_;
  std::size_t tokens_made_ = 0;
};

}  // namespace inlace::text::c
