#include "solvers/fit/slopes.hpp"

#include <algorithm>
#include <utility>

#include "inlace/math/loop.hpp"
#include "ir/differentiate.hpp"
#include "ir/growth.hpp"
#include "ir/operations.hpp"
#include "ir/recording.hpp"
#include "runtime/trace.hpp"

namespace inlace::fitting {
namespace {

using Varies = std::function<bool(ir::NodeId)>;

/// Whether a node is linear in whatever `varies`, given that its operands are.
bool stays_linear(const ir::Node& node, const Varies& varies) {
  using ir::Op;
  const auto [a, b, c] = node.slots;
  if (node.op == Op::mul || node.op == ir::find_operation("fma")->op) {
    return !varies(a) || !varies(b);
  }
  if (node.op == Op::div) return !varies(b);
  if (node.op == Op::select) return !varies(a);
  return node.op == Op::add || node.op == Op::sub || node.op == Op::neg || node.op == Op::variable;
}

bool stays_smooth(const ir::Node& node, const Varies& /*varies*/) {
  return node.type == ir::Type::real &&
         !ir::is_one_of(node.op, {"min", "max", "fabs", "copysign", "floor", "ceil", "trunc",
                                  "round", "rint", "logb", "fmod", "remainder"});
}

/// Whether every operation on the parameters that are the rows of the job passes the test.
/// Those inside the calls that are `exempt` need not.
bool holds_throughout(const codegen::Job& job, std::size_t constants,
                      bool (*test)(const ir::Node&, const Varies&),
                      std::span<const ir::SplineCall> exempt = {}) {
  const Varies varies = [&](ir::NodeId id) {
    return (job.graph.dependence(id) & ir::on_axis(codegen::row_axis)) != 0;
  };
  ir::Nodes roots = job.results;
  ir::Nodes given;
  for (const auto& [value, coordinates] : exempt) {
    given.push_back(value);
    roots.insert(roots.end(), coordinates.begin(), coordinates.end());
  }
  return std::ranges::all_of(job.graph.reachable(roots, given), [&](ir::NodeId id) {
    const ir::Node node = job.graph[id];
    const bool is_parameter =
        node.op == ir::Op::axis || (node.op == ir::Op::load && node.load().array >= constants);
    return !varies(id) || is_parameter || test(node, varies) || std::ranges::count(given, id) > 0;
  });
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
  return {value, ir::pull_back(value, variables, ir::Guards::none)};
}

Tangent mended_tangent_of(const Model& model, Model::Reals predictors, Model::Reals parameters,
                          Model::Constants constants, std::span<const std::size_t> by) {
  const auto [value, variables] = varied(model, predictors, parameters, constants, by);
  std::vector<math::Real> slopes = ir::pull_back(value, variables, ir::Guards::none);
  const std::vector<math::Real> mended = ir::pull_back(value, variables, ir::Guards::zero_wins);
  math::Bool has_nan = false;
  for (const math::Real slope : slopes) has_nan = has_nan || isnan(slope);
  for (std::size_t k = 0; k < slopes.size(); ++k) slopes[k] = select(has_nan, mended[k], slopes[k]);
  return {value, slopes};
}

Tangent secant_of(const Model& model, Model::Reals predictors, Model::Reals parameters,
                  Model::Constants constants, std::span<const std::size_t> by, Model::Reals ends) {
  using math::Real;
  // A loop, so that the kernel holds the model three times however many parameters it has.
  const auto difference = [&](math::Int turn, math::detail::State slopes) {
    std::vector<Real> below(parameters.begin(), parameters.end());
    std::vector<Real> above = below;
    Real width = 0;
    for (std::size_t k = 0; k < by.size(); ++k) {
      below[by[k]] = select(turn == k, ends[2 * k], parameters[by[k]]);
      above[by[k]] = select(turn == k, ends[2 * k + 1], parameters[by[k]]);
      width += above[by[k]] - below[by[k]];
    }
    const Real rise =
        model.function(predictors, above, constants) - model.function(predictors, below, constants);
    for (std::size_t k = 0; k < by.size(); ++k)
      slopes[k] = select(turn == k && width > 0, rise / width, Real(slopes[k]));
    return slopes;
  };
  const math::detail::State slopes =
      math::detail::repeat(by.size(), math::detail::State(by.size(), Real(0)), difference);
  Tangent tangent{model.function(predictors, parameters, constants)};
  for (const math::Traced slope : slopes) tangent.slopes.emplace_back(slope);
  return tangent;
}

codegen::Job trace_model(const Model& model, std::span<const std::size_t> in,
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
  return runtime::trace({function}, arguments, {}).job;
}

bool is_linear_in(const Model& model, std::span<const std::size_t> in, std::size_t predictors,
                  std::span<const dynamic::Argument> constants) {
  return holds_throughout(trace_model(model, in, predictors, constants), constants.size(),
                          stays_linear);
}

bool is_smooth_in(const Model& model, std::span<const std::size_t> in, std::size_t predictors,
                  std::span<const dynamic::Argument> constants) {
  return holds_throughout(trace_model(model, in, predictors, constants), constants.size(),
                          stays_smooth);
}

bool is_smooth_but_for_splines(const Model& model, std::span<const std::size_t> in,
                               std::size_t predictors,
                               std::span<const dynamic::Argument> constants) {
  std::vector<ir::SplineCall> calls;
  const auto noting = [&](Model::Reals x, Model::Reals parameters, Model::Constants given) {
    const math::Real value = model.function(x, parameters, given);
    calls = ir::Recording::current().spline_calls;
    return value;
  };
  const codegen::Job job = trace_model({noting, model.parameters}, in, predictors, constants);
  return holds_throughout(job, constants.size(), stays_smooth, calls);
}

}  // namespace inlace::fitting
