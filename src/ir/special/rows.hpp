#pragma once

// The special functions' rows of the operation table, and the notation in which they are written.
// docs/special.md lists them with their error bounds. DLMF is https://dlmf.nist.gov.

#include <numbers>

#include "inlace/math/special.hpp"
#include "ir/bounds/shapes.hpp"
#include "ir/operation_row.hpp"
#include "ir/special/numerics.hpp"

namespace inlace::ir::special {

std::vector<Operation> bessel_functions_of_orders_0_and_1();
std::vector<Operation> bessel_functions();
std::vector<Operation> airy_functions();
std::vector<Operation> error_functions();
std::vector<Operation> gamma_functions();
std::vector<Operation> exponential_integrals();
std::vector<Operation> elliptic_lambert_and_zeta();
std::vector<Operation> orthogonal_polynomials();

using Ranges = const bounds::Operands&;
using Slopes = std::vector<Real>;
using bounds::infinity;
using std::numbers::pi;

/// The cost of a body with loops. One without takes about a tenth of it.
inline constexpr int with_loops = 1000;

/// Body takes the operands, and then the precision.
template <auto Body>
Row computed(std::string_view name) {
  return Row::with_body<Body>(name).cost(with_loops / 10).function().special();
}

/// A derivative without a closed form, or with one that cancels, which slopes can call().
template <auto Body, std::size_t Operand>
Row slope_of(std::string_view name) {
  return Row::with_derivative_of<Body, Operand>(name).cost(with_loops);
}

template <class Define>
Row defined(std::string_view name, Define define) {
  return Row::shorthand<Real>(name, define).function().special();
}

template <class... Operands>
Real call(std::string_view name, Operands... operands) {
  return Real(math::detail::apply(name, {Real(operands)...}));
}

}  // namespace inlace::ir::special
