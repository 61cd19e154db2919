#pragma once

// A special function is one node while a job is analysed, so that it has exact derivatives and a
// rule on intervals. Its *body* says how to compute it in simpler operations. The body replaces the
// node just before a kernel is written, when the precision is known, and the host interprets it.

#include <span>

#include "ir/operations.hpp"

namespace inlace::ir::special {

/// Replaces every operation that has a body.
Nodes inline_bodies(Graph& graph, std::span<const NodeId> roots, Precision precision);

Value interpret(Operation::Body body, std::size_t arity, const std::array<Value, 3>& operands,
                Precision precision);

/// The derivative of a body by one operand, in simpler operations.
math::Real differentiated(Operation::Body body, std::size_t operand,
                          std::span<const math::Real> operands, Precision precision);

/// Its derivative by each operand, while the precision is still open: that of f64 serves both.
std::vector<math::Real> slopes_through(Operation::Body body, std::span<const math::Real> operands);

}  // namespace inlace::ir::special
