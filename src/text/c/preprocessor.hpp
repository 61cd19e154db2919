#pragma once

#include <span>
#include <string_view>

#include "text/c/files.hpp"
#include "text/c/scanner.hpp"

namespace inlace::text::c {

/// The tokens of `texts`, one after the other, with directives obeyed and macros expanded. Throws a
/// Mistake.
Tokens preprocess(std::span<const std::string_view> texts, Files& files);

}  // namespace inlace::text::c
