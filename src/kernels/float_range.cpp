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

void warn_once(double value, std::string_view place) {
  static std::atomic<bool> has_warned = false;
  if (has_warned.exchange(true)) return;
  fmt::print(stderr,
             "inlace: warning: the number {:.6g} {} is beyond the range of f32 and becomes {:.6g}; "
             "use f64, or other units\n",
             value, place, static_cast<float>(value));
}

}  // namespace

bool overflows_float(double value) {
  return std::isfinite(value) && std::isinf(static_cast<float>(value));
}

void warn_of_float_overflow(double value, std::string_view place) {
  if (overflows_float(value)) warn_once(value, place);
}

void warn_of_float_range(const graph::Graph& graph, std::span<const graph::NodeId> roots) {
  const auto check = [&](graph::NodeId id) {
    if (!graph.is_literal(id) || graph[id].type != graph::Type::real) return;
    const double value = graph[id].value().real();
    if (is_beyond_float(value)) warn_once(value, "in the function");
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
