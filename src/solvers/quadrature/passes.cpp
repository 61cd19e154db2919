#include "solvers/quadrature/passes.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "device/parallel.hpp"
#include "ir/recording.hpp"
#include "ir/simplify.hpp"

namespace inlace::product_rule {
namespace {

using ir::Dependence;
using ir::NodeId;
using ir::Nodes;
using ir::Op;
using math::Int;

/// Narrower records stay in the cache from the read of one element to that of the next.
constexpr std::size_t narrowest_interleaved = 32;

/// Writes the kernels' jobs, in which the row and the column stand for all the axes.
class JobWriter {
 public:
  JobWriter(const Traced& traced, const Tabulation& tabulation, const backend::Target& target)
      : job_(traced.job), places_(traced.places), tabulation_(tabulation) {
    for (const auto& [subset, table] : tabulation.tables) {
      array_of_[subset] = job_.arrays.size();
      job_.arrays.push_back({element_, table.values.size()});
      if (target.has_work_groups && table.values.size() >= narrowest_interleaved) {
        job_.interleaved.push_back(array_of_[subset]);
      }
      runs_in_pieces_ = runs_in_pieces_ || (subset & on_row) != 0;
    }
  }

  codegen::Job table(Dependence subset) && {
    const Stage& stage = tabulation_.tables.at(subset);
    take_apart(leaf(Op::axis, codegen::row_axis), subset);
    job_.fold.reset();
    job_.results = placed(stage.values, stage);
    job_.destinations.clear();
    for (std::uint32_t k = 0; k < stage.values.size(); ++k) {
      job_.destinations.push_back({array_of_.at(subset), k});
    }
    return std::move(job_);
  }

  codegen::Job sum() && {
    take_apart(leaf(Op::axis, codegen::column_axis), on_rule_axis(places_.axes) - on_rule_axis(0));
    index_of_[on_row] = ir::node_of(leaf(Op::axis, codegen::row_axis));
    job_.fold->add = placed(tabulation_.sum.values, tabulation_.sum);
    job_.results = placed(job_.results, {});
    if (runs_in_pieces_) job_.first_record = places_.first_row();
    return std::move(job_);
  }

 private:
  Int leaf(Op op, std::uint64_t payload) {
    return ir::integer(job_.graph.leaf(op, ir::Type::integer, payload));
  }

  /// Finds the index along each axis of a subset, and within each leading part of it. A GPU has no
  /// integer division, so the host has turned each size into a multiplier and a shift.
  void take_apart(Int index, Dependence subset) {
    for (std::size_t axis = places_.axes; axis-- > 0;) {
      const Dependence own = on_rule_axis(axis);
      if ((subset & own) == 0) continue;
      index_of_[subset] = ir::node_of(index);
      subset &= ~own;
      if (subset == 0) return;
      const Int scaled = index * leaf(Op::scalar, places_.multiplier(axis));
      const Int outer(
          math::detail::apply("shift_right", {scaled, leaf(Op::scalar, places_.shift(axis))}));
      index_of_[own] = ir::node_of(index - outer * leaf(Op::scalar, places_.size(axis)));
      index = outer;
    }
    index_of_[on_row] = ir::node_of(index);
  }

  /// The reverse, for any subset.
  Int index_in(Dependence subset) {
    if (index_of_.contains(subset)) return ir::integer(index_of_.at(subset));
    if ((subset & on_row) != 0) {
      // In this form the skeleton hoists both terms.
      Int points = 1;
      for (std::size_t axis = 0; axis < places_.axes; ++axis) {
        if ((subset & on_rule_axis(axis)) != 0) points *= leaf(Op::scalar, places_.size(axis));
      }
      return index_in(on_row) * points + index_in(subset & ~on_row);
    }
    const std::size_t last = std::bit_width(subset) - 1 - first_axis;
    return index_in(subset & ~on_rule_axis(last)) * leaf(Op::scalar, places_.size(last)) +
           index_in(on_rule_axis(last));
  }

  /// Tables hold the rows of one piece, and the arguments all of them.
  NodeId position(std::uint64_t axis) {
    const Int index = index_in(ir::on_axis(axis));
    const bool is_offset = axis == codegen::row_axis && runs_in_pieces_;
    return ir::node_of(is_offset ? index + leaf(Op::scalar, places_.first_row()) : index);
  }

  Nodes placed(const Nodes& roots, const Stage& stage) {
    Nodes given;
    for (const auto& [id, place] : stage.reads) given.push_back(id);
    std::vector<bool> is_computed(job_.graph.size());
    for (const NodeId id : job_.graph.reachable(roots, given)) is_computed[id] = true;

    return ir::rewrite(job_.graph, roots, [&](const ir::Node& node, NodeId original) {
      if (const auto read = stage.reads.find(original); read != stage.reads.end()) {
        const auto [subset, component] = read->second;
        const ir::Load load{array_of_.at(subset), component};
        return job_.graph.add({Op::load,
                               ir::Type::real,
                               {ir::node_of(index_in(subset))},
                               std::bit_cast<std::uint64_t>(load)});
      }
      if (!is_computed[original]) return original;
      return node.op == Op::axis ? position(node.payload) : job_.graph.add(node);
    });
  }

  codegen::Job job_;
  ir::Recording recording_{job_.graph};
  const Places& places_;
  const Tabulation& tabulation_;
  dynamic::Element element_ = codegen::element_of(ir::Type::real, job_.arithmetic.precision);
  std::map<Dependence, std::uint32_t> array_of_;
  std::map<Dependence, NodeId> index_of_;
  bool runs_in_pieces_ = false;
};

}  // namespace

Passes::Passes(const Traced& traced, const Extent& typical, const runtime::Engine::Setting& setting)
    : places_(traced.places), backend_(setting.backend) {
  const codegen::Job& job = traced.job;
  const Tabulation tabulation = tabulate(job.graph, job.fold->add, typical, backend_.target());
  const std::size_t real_bytes = job.arithmetic.precision == Precision::f32 ? 4 : 8;
  for (const auto& [subset, table] : tabulation.tables) {
    codegen::Job filling = JobWriter(traced, tabulation, backend_.target()).table(subset);
    tables_.emplace_back(subset, table.values.size() * real_bytes, std::move(filling), setting);
  }
  codegen::Job summing = JobWriter(traced, tabulation, backend_.target()).sum();
  sum_.emplace(std::move(summing), backend_, setting.tuning);
}

std::int64_t Passes::rows_at_once(const Extent& extent) const {
  double row_bytes = 0;
  for (const Tabulated& table : tables_) {
    if ((table.subset & on_row) == 0) continue;
    row_bytes += extent.points(table.subset & ~on_row) * static_cast<double>(table.record_bytes);
  }
  const double pieces = std::max(1.0, std::ceil(extent.rows * row_bytes / most_table_bytes));
  return static_cast<std::int64_t>(std::ceil(extent.rows / pieces));
}

void Passes::run(const Extent& extent, std::vector<const void*>& arrays,
                 std::span<ir::Value> scalars) {
  const auto rows = static_cast<std::int64_t>(extent.rows);
  const std::int64_t piece = rows_at_once(extent);
  const auto records = [&](Dependence subset) {
    return static_cast<std::int64_t>(extent.points(subset & ~on_row)) *
           ((subset & on_row) != 0 ? piece : 1);
  };
  arrays.resize(places_.table(0));
  for (Tabulated& table : tables_) {
    arrays.push_back(table.memory.reserve(
        backend_, codegen::round_up(records(table.subset), codegen::interleaved_records) *
                      table.record_bytes));
  }
  if (rows > 0 && !std::exchange(has_run_, true)) {
    // The kernels compile side by side.
    backend::parallel_for(std::ssize(tables_) + 1, [&](std::int64_t k) {
      if (k == 0) return sum_->prepare({piece, records(on_nodes)});
      Tabulated& table = *std::next(tables_.begin(), k - 1);
      table.runner.prepare({records(table.subset)});
    });
  }
  for (std::int64_t first = 0; first < rows; first += piece) {
    // The last piece overlaps the one before, since another size might need another kernel.
    scalars[places_.first_row()] = ir::Value::of(std::min(first, rows - piece));
    for (Tabulated& table : tables_) {
      if (first > 0 && (table.subset & on_row) == 0) continue;
      table.runner.run({records(table.subset)}, arrays, scalars);
    }
    sum_->run({piece, records(on_nodes)}, arrays, scalars);
  }
}

}  // namespace inlace::product_rule
