#pragma once

#include <functional>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "graph/loop.hpp"
#include "graph/operations.hpp"
#include "kernels/cpu/lanes.hpp"
#include "kernels/cpu/relay.hpp"

namespace inlace::kernels {

/// The name in the generated code of each node that has been computed.
using Known = std::unordered_map<graph::NodeId, std::string>;
/// One vector per field of a state, or per result.
using Vectors = std::vector<std::string>;

/// Writes part of a graph as LLVM instructions on whole vectors.
class VectorWriter {
 public:
  struct Machine {
    Precision precision;
    /// Lanes in one of the machine's vectors, which is what SLEEF takes.
    int vector_lanes = 1;
    bool is_x86 = false;
    bool relays_loops = false;
  };
  /// Writes a leaf that is not known, a load from the records `indices`, or a load_at those
  /// components.
  using Input = std::function<std::string(const graph::Node& node, const std::string& indices)>;

  VectorWriter(const graph::Graph& graph, ir::Lanes lanes, Machine machine)
      : graph_(graph), lanes_(lanes), machine_(machine) {}

  /// What depends on no more than `shared` is the same in all lanes. Other values are right in the
  /// lanes of `mask`, if there is one.
  std::vector<std::string> compute(std::span<const graph::NodeId> roots, Known known,
                                   const Input& input, graph::Dependence shared = 0,
                                   const std::string& mask = {}) const;

  const ir::Lanes& lanes() const { return lanes_; }
  ir::Scalar scalar_of(graph::Type type) const;
  ir::Scalar scalar_of(graph::NodeId id) const { return scalar_of(graph_[id].type); }

 private:
  using Operands = std::vector<std::string>;

  Operands write_loop(graph::NodeId id, const Known& outer, const Input& input,
                      graph::Dependence shared, const std::string& mask) const;
  /// Without legs, unless the loop has many turns of a kind that they help.
  Relay relay_for(const graph::Loop& loop) const;
  std::string both(const std::string& mask, const std::string& other) const;
  std::string literal(const graph::Node& node) const;
  std::string operate(const graph::Node& node, const Operands& operands) const;
  std::string instruction(std::string_view text, ir::Scalar operand, ir::Scalar result,
                          Operands operands) const;
  std::string on_bits(std::string_view text, Operands operands) const;
  std::string intrinsic(const graph::Operation& row, const Operands& operands) const;
  std::string library_call(const graph::Operation& row, const Operands& operands) const;
  std::string avx512(const graph::CpuSpelling& spelling, const Operands& operands) const;
  std::string rsqrt_estimate(const std::string& x) const;
  std::string in_pieces(int piece_lanes, std::string_view callee, const Operands& operands,
                        std::span<const ir::Function::Operand> extras = {}) const;

  const graph::Graph& graph_;
  ir::Lanes lanes_;
  Machine machine_;
};

}  // namespace inlace::kernels
