#pragma once

// What the constants, functions and operators of a formula mean.

#include <cstddef>
#include <limits>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "frontend/expression.hpp"
#include "inlace/math/traced.hpp"

namespace inlace::frontend {

struct Arity {
  static constexpr std::size_t unlimited = std::numeric_limits<std::size_t>::max();

  std::size_t least;
  std::size_t most;
};

const std::map<std::string_view, double>& builtin_constants();
const std::map<std::string_view, Arity>& builtin_functions();
/// Whether it is a built-in function that a program is unlikely to have of its own. The special
/// functions, with names such as beta and k1, yield to whatever it defines.
bool is_standard_function(std::string_view name);
/// Those that a mistyped name may stand for. Not k0 and its like, which any k2 would resemble.
std::vector<std::string> functions_to_suggest();

/// Records an operator, or a call of a built-in function with a fitting number of operands. Values
/// are reals or booleans, and each becomes the other only where that is needed.
math::Traced apply_builtin(const Step& step, std::span<const math::Traced> operands);

/// A boolean counts as 0 or 1.
math::Real as_real(math::Traced value);

}  // namespace inlace::frontend
