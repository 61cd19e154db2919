#pragma once

#include <optional>
#include <string>

#include "graph/interpreter.hpp"
#include "graph/recording.hpp"

namespace inlace {

inline std::string repeated(const std::string& text, int times) {
  std::string result;
  for (int k = 0; k < times; ++k) result += text;
  return result;
}

/// A function of x and y that is traced once with both unknown, and then run on the host.
class Interpreted {
 public:
  template <class Function>
  explicit Interpreted(Function function) {
    const graph::Recording recording(graph_);
    const auto scalar = [&](int k) {
      return graph::real(graph_.leaf(graph::Op::scalar, graph::Type::real, k));
    };
    root_ = graph::node_of(function(scalar(0), scalar(1)));
    interpreter_.emplace(graph_, std::span(&root_, 1), Precision::f64);
  }

  double operator()(double x, double y) {
    interpreter_->run([&](const graph::Node& node, std::int64_t /*index*/) {
      return graph::Value::of(node.payload == 0 ? x : y);
    });
    return (*interpreter_)[root_].real();
  }

 private:
  graph::Graph graph_;
  graph::NodeId root_;
  std::optional<graph::Interpreter> interpreter_;
};

}  // namespace inlace
