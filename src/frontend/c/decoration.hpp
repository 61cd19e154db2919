#pragma once

#include <span>

#include "frontend/c/scanner.hpp"
#include "frontend/c/syntax.hpp"

namespace inlace::frontend::c {

/// Drops attributes, makes the `std::` or `ours::` before a name its qualifier, and splits `>>`,
/// which may close two templates.
Tokens without_decoration(std::span<const Token> tokens, Program& program);

}  // namespace inlace::frontend::c
