#include "solvers/fit/product_sums.hpp"

#include "ir/recording.hpp"
#include "runtime/trace.hpp"

namespace inlace::fitting {
namespace {

using TracedSum = runtime::Compensated<math::Real>;

/// Knuth's two-sum of the rounded product, in which one fma recovers both what the product and
/// what the sum lost of it. The product is an fma too, since no pass fuses or regroups those.
TracedSum plus_product(const TracedSum& sum, math::Real a, math::Real b) {
  const math::Real high = sum.high + fma(a, b, -0.0);
  const math::Real from_product = high - sum.high;
  const math::Real lost = (sum.high - (high - from_product)) + fma(a, b, -from_product);
  return {high, sum.low + lost};
}

/// Adds the two fields of a sum to the fold.
void add_sum(codegen::Fold& fold, const std::function<TracedSum(const TracedSum&)>& step) {
  ir::Graph& graph = ir::Recording::current().graph();
  const auto leaf = [&, first = 2 * fold.state.size()](std::size_t offset) {
    return ir::real(graph.leaf(ir::Op::state, ir::Type::real, first + offset));
  };
  const auto append = [](ir::Nodes& nodes, const TracedSum& sum) {
    nodes.insert(nodes.end(), {ir::node_of(sum.high), ir::node_of(sum.low)});
  };
  const TracedSum state{leaf(0), leaf(2)};
  const TracedSum other{leaf(1), leaf(3)};
  append(fold.state, state);
  append(fold.other, other);
  append(fold.start, {});
  append(fold.add, step(state));
  append(fold.merge, state + other);
}

codegen::Job trace_sums(const ProductSums::Function& function,
                        std::span<const dynamic::Argument> arguments, ir::Arithmetic arithmetic,
                        const backend::Target& target) {
  // The low parts round too, which blocks keep from adding up. On a GPU they would double the
  // registers, and a thread there has few columns anyway.
  codegen::Fold fold{.is_blocked = !target.has_work_groups};
  const auto final_state = [&](std::span<const dynamic::Values> values) {
    const Summands summands = function(values);
    for (const auto& factors : summands.products) {
      add_sum(fold, [&](const TracedSum& sum) {
        return plus_product(sum, factors.first, factors.second);
      });
    }
    for (const math::Real term : summands.plain) {
      add_sum(fold, [&](const TracedSum& sum) { return TracedSum{sum.high + term, sum.low}; });
    }
    std::vector<dynamic::Values> results(1);
    for (const ir::NodeId field : fold.state) results[0].push_back(ir::traced(field));
    return results;
  };
  codegen::Job job = runtime::trace({final_state}, arguments, arithmetic).job;
  job.fold = std::move(fold);
  return job;
}

}  // namespace

ProductSums::ProductSums(const Function& function, std::span<const dynamic::Argument> arguments,
                         const Device& device, ir::Arithmetic arithmetic, const Tuning& tuning)
    : device_(device),
      signature_(runtime::Range::columns, arguments, device),
      runner_(trace_sums(function, arguments, arithmetic, device.backend().target()),
              device_.backend(), tuning) {}

void ProductSums::add_to(std::vector<Wide>& totals, std::span<const dynamic::Argument> arguments) {
  const runtime::Extents extents = signature_.measure(arguments);
  std::vector<const void*> arrays;
  std::vector<ir::Value> scalars;
  arrays.reserve(arguments.size() + 1);
  scalars.reserve(arguments.size());
  for (std::size_t k = 0; k < arguments.size(); ++k) {
    arrays.push_back(arguments[k].array.data);
    scalars.push_back(signature_.scalar_of(arguments[k], k));
  }
  const codegen::Job& job = runner_.stages().job;
  totals.resize(extents.rows * job.results.size() / 2);
  arrays.push_back(results_.reserve(device_.backend(), totals.size() * sizeof(Wide)));
  runner_.run(extents.for_kernels(), arrays, scalars);
  if (job.arithmetic.precision == Precision::f32) return download_into<float>(totals);
  download_into<double>(totals);
}

template <class T>
void ProductSums::download_into(std::vector<Wide>& totals) const {
  std::vector<runtime::Compensated<T>> sums(totals.size());
  device_.backend().download(sums.data(), results_.get(), sums.size() * sizeof(sums[0]));
  for (std::size_t k = 0; k < sums.size(); ++k) {
    totals[k] = totals[k] + (Wide{sums[k].high} + Wide{sums[k].low});
  }
}

}  // namespace inlace::fitting
