#pragma once

#include <span>

#include "inlace/device.hpp"
#include "ir/graph.hpp"

namespace inlace::ir {

struct Arithmetic {
  Precision precision = Precision::f64;
  bool fast = false;
};

enum class Processor { gpu, cpu, cpu_with_avx512 };

/// The passes that leave a graph in the operations that users know: simplify, approximate, regroup.
/// Regrouping can change the last bit, so without `fast` it is done only `for_pairs`, where each
/// hoisted product saves one multiplication per pair.
Nodes optimize(Graph& graph, std::span<const NodeId> roots, Arithmetic arithmetic,
               Processor processor, bool for_pairs);

/// The last passes before a graph is written out: inline the special functions, fuse, and on the
/// CPU, expand.
Nodes lower(Graph& graph, std::span<const NodeId> roots, Arithmetic arithmetic,
            Processor processor);

/// Roughly the instructions that the roots take, once `given` is known.
std::int64_t cost_of(const Graph& graph, std::span<const NodeId> roots,
                     std::span<const NodeId> given = {}, bool approximates = false);

}  // namespace inlace::ir
