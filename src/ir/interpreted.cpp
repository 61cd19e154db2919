#include <fmt/core.h>

#include <optional>

#include "inlace/error.hpp"
#include "inlace/interpret.hpp"
#include "inlace/math/special.hpp"
#include "ir/interpreter.hpp"
#include "ir/operations.hpp"
#include "ir/recording.hpp"

namespace inlace {

struct Interpreted::State {
  std::size_t inputs = 0;
  ir::Graph graph;
  ir::Nodes roots;
  std::optional<ir::Interpreter> interpreter;
  std::vector<double> results;
};

Interpreted::Interpreted(const Function& function, std::size_t inputs)
    : state_(std::make_unique<State>()) {
  const ir::Recording recording(state_->graph);
  std::vector<math::Real> point;
  while (point.size() < inputs) {
    point.push_back(ir::real(state_->graph.leaf(ir::Op::scalar, ir::Type::real, point.size())));
  }
  state_->inputs = inputs;
  state_->roots = ir::nodes_of(function(point));
  state_->interpreter.emplace(state_->graph, state_->roots, Precision::f64);
}

Interpreted::~Interpreted() = default;

std::span<const double> Interpreted::operator()(std::span<const double> point) {
  if (point.size() != state_->inputs) {
    throw InputError(
        fmt::format("the function takes {} numbers, but got {}", state_->inputs, point.size()));
  }
  ir::Interpreter& interpreter = *state_->interpreter;
  interpreter.run([&](const ir::Node& node, std::int64_t /*index*/) {
    return ir::Value::of(point[node.payload]);
  });
  state_->results.clear();
  for (const ir::NodeId root : state_->roots) state_->results.push_back(interpreter[root].real());
  return state_->results;
}

double math::detail::evaluate(std::string_view operation, std::initializer_list<double> operands) {
  const auto call = [&](std::span<const Real> /*none*/) {
    std::vector<Traced> literals;
    for (const double operand : operands) literals.push_back(real_literal(operand));
    return std::vector{Real(apply(operation, std::span<const Traced>(literals)))};
  };
  return Interpreted(call, 0)({}).front();
}

const std::map<std::string_view, std::size_t>& math::detail::special_functions() {
  static const auto arities = [] {
    std::map<std::string_view, std::size_t> found;
    for (const ir::Operation& row : ir::operations()) {
      if (row.is_special) found[row.name] = row.arity;
    }
    return found;
  }();
  return arities;
}

}  // namespace inlace
