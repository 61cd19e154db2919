#include "codegen/wide/term_factors.hpp"

#include <cmath>

#include "codegen/job.hpp"
#include "ir/features.hpp"
#include "ir/recording.hpp"

namespace inlace::codegen {
namespace {

using ir::NodeId;
using ir::Op;
using math::Real;

bool varies(NodeId id, ir::Dependence along) {
  return (ir::Recording::current().graph().dependence(id) & along) != 0;
}
bool varies_by_row(NodeId id) { return varies(id, ir::on_axis(row_axis)); }
bool varies_by_column(NodeId id) { return varies(id, ir::on_axis(column_axis)); }

Powers& kind_of(NodeId id, TermFactors& factors) {
  if (!varies(id, ir::on_feature)) return factors.outer;
  if (varies_by_row(id)) return varies_by_column(id) ? factors.pair : factors.row;
  return varies_by_column(id) ? factors.column : factors.weights;
}

}  // namespace

Real times(Real product, const Powers& powers) {
  for (const auto& [id, power] : powers) {
    for (int k = 0; k < std::abs(power); ++k) {
      product = power > 0 ? product * ir::real(id) : product / ir::real(id);
    }
  }
  return product;
}

Real sum_over_features(Real term, std::int64_t length) {
  ir::Graph& graph = ir::Recording::current().graph();
  return ir::real(ir::reduce_features(graph, Op::add, ir::node_of(term), length));
}

TermFactors TermFactors::with(NodeId term) const {
  const ir::Graph& graph = ir::Recording::current().graph();
  TermFactors factors = *this;
  std::vector<std::pair<NodeId, int>> pending{{term, 1}};
  while (!pending.empty()) {
    const auto [id, power] = pending.back();
    pending.pop_back();
    const auto [a, b, unused] = graph[id].slots;
    const Op op = graph[id].op;
    Powers& kind = kind_of(id, factors);
    if (&kind != &factors.pair || (op != Op::mul && op != Op::div && op != Op::neg)) {
      kind[id] += power;
    } else if (op == Op::neg) {
      factors.sign *= std::pow(-1, power);
      pending.emplace_back(a, power);
    } else {
      if (op == Op::div || a != b) pending.emplace_back(b, op == Op::div ? -power : power);
      pending.emplace_back(a, op == Op::mul && a == b ? 2 * power : power);
    }
  }
  return factors;
}

std::optional<Difference> as_difference(NodeId id) {
  const ir::Node node = ir::Recording::current().graph()[id];
  if (node.op != Op::sub && node.op != Op::add) return {};
  const bool is_reversed = varies_by_column(node.slots[0]);
  const NodeId row = node.slots[is_reversed ? 1 : 0];
  const NodeId column = node.slots[is_reversed ? 0 : 1];
  if (varies_by_column(row) || varies_by_row(column)) return {};
  if (node.op == Op::add) return Difference{1, row, ir::node_of(-ir::real(column))};
  return Difference{is_reversed ? -1.0 : 1.0, row, column};
}

}  // namespace inlace::codegen
