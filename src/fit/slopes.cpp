#include "fit/slopes.hpp"

#include <algorithm>
#include <utility>

#include "graph/differentiate.hpp"
#include "graph/operations.hpp"
#include "graph/recording.hpp"
#include "jobs/trace.hpp"

namespace inlace::fitting {
namespace {

/// Whether a node is linear in whatever `varies`, given that its operands are.
bool stays_linear(const graph::Node& node, const std::function<bool(graph::NodeId)>& varies) {
  using graph::Op;
  const auto [a, b, c] = node.slots;
  if (node.op == Op::mul || node.op == graph::find_operation("fma")->op) {
    return !varies(a) || !varies(b);
  }
  if (node.op == Op::div) return !varies(b);
  if (node.op == Op::select) return !varies(a);
  return node.op == Op::add || node.op == Op::sub || node.op == Op::neg || node.op == Op::variable;
}

/// The model's value, and the variables that stand in it for the parameters at positions `by`.
std::pair<math::Real, std::vector<math::Real>> varied(const Model& model, Model::Reals predictors,
                                                      Model::Reals parameters,
                                                      Model::Constants constants,
                                                      std::span<const std::size_t> by) {
  std::vector<math::Real> arguments(parameters.begin(), parameters.end());
  std::vector<math::Real> variables;
  for (const std::size_t k : by) {
    arguments[k] = variables.emplace_back(math::detail::variable(parameters[k]));
  }
  return {model.function(predictors, arguments, constants), variables};
}

}  // namespace

Tangent tangent_of(const Model& model, Model::Reals predictors, Model::Reals parameters,
                   Model::Constants constants, std::span<const std::size_t> by) {
  const auto [value, variables] = varied(model, predictors, parameters, constants, by);
  return {value, math::detail::differentiate_reverse(value, variables)};
}

Tangent mended_tangent_of(const Model& model, Model::Reals predictors, Model::Reals parameters,
                          Model::Constants constants, std::span<const std::size_t> by) {
  const auto [value, variables] = varied(model, predictors, parameters, constants, by);
  std::vector<math::Real> slopes = math::detail::differentiate_reverse(value, variables);
  const std::vector<math::Real> mended = graph::differentiate_past_infinities(value, variables);
  math::Bool has_nan = false;
  for (const math::Real slope : slopes) has_nan = has_nan || isnan(slope);
  for (std::size_t k = 0; k < slopes.size(); ++k) slopes[k] = select(has_nan, mended[k], slopes[k]);
  return {value, slopes};
}

kernels::Job trace_model(const Model& model, std::span<const std::size_t> in,
                         std::size_t predictors, std::span<const dynamic::Argument> constants) {
  std::vector<dynamic::Argument> arguments(constants.begin(), constants.end());
  arguments.resize(constants.size() + model.parameters + predictors);
  for (const std::size_t k : in) arguments[constants.size() + k].role = dynamic::Role::row;
  const auto function = [&](std::span<const dynamic::Values> values) {
    std::vector<math::Real> reals;
    for (const dynamic::Values& each : values.subspan(constants.size()))
      reals.emplace_back(each[0]);
    const Model::Reals all = reals;
    return std::vector<dynamic::Values>{{model.function(
        all.last(predictors), all.first(model.parameters), values.first(constants.size()))}};
  };
  return jobs::trace({function}, arguments, {}).job;
}

bool is_linear_in(const Model& model, std::span<const std::size_t> in, std::size_t predictors,
                  std::span<const dynamic::Argument> constants) {
  const kernels::Job job = trace_model(model, in, predictors, constants);
  const auto varies = [&](graph::NodeId id) {
    return (job.graph.dependence(id) & graph::on_axis(kernels::row_axis)) != 0;
  };
  return std::ranges::all_of(job.graph.reachable(job.results), [&](graph::NodeId id) {
    const graph::Node node = job.graph[id];
    const bool is_parameter = node.op == graph::Op::axis ||
                              (node.op == graph::Op::load && node.load().array >= constants.size());
    return !varies(id) || is_parameter || stays_linear(node, varies);
  });
}

}  // namespace inlace::fitting
