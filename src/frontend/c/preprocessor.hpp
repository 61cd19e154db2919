#pragma once

#include <span>
#include <string_view>

#include "frontend/c/files.hpp"
#include "frontend/c/scanner.hpp"

namespace inlace::frontend::c {

/// The tokens of `texts`, one after the other, with directives obeyed and macros expanded.
/// `definitions` are directives that come first. Throws a Mistake.
Tokens preprocess(std::span<const std::string_view> texts, std::string_view definitions,
                  Files& files);

}  // namespace inlace::frontend::c
