#include "kernels/float_range.hpp"

#include <fmt/core.h>

#include <atomic>
#include <cmath>

namespace inlace::kernels {
namespace {

bool is_beyond_float(double value) {
  const auto narrowed = static_cast<float>(value);
  return std::isfinite(value) && !std::isnormal(narrowed) && narrowed != value;
}

}  // namespace

void warn_of_float_range(const graph::Graph& graph, std::span<const graph::NodeId> roots) {
  static std::atomic<bool> has_warned = false;
  const auto check = [&](graph::NodeId id) {
    if (!graph.is_literal(id) || graph[id].type != graph::Type::real) return;
    const double value = graph[id].value().real();
    if (!is_beyond_float(value) || has_warned.exchange(true)) return;
    fmt::print(stderr,
               "inlace: warning: the number {:.6g} in the function is beyond the range of f32 and "
               "becomes {:.6g}; use f64, or other units\n",
               value, static_cast<float>(value));
  };
  for (const graph::NodeId id : roots) check(id);
  for (const graph::NodeId id : graph.reachable(roots)) {
    const graph::Node node = graph[id];
    // As a threshold or a sentinel, such a number keeps its meaning.
    if (node.type != graph::Type::real || node.op == graph::Op::select) continue;
    for (const graph::NodeId operand : node.operands()) check(operand);
  }
}

}  // namespace inlace::kernels
