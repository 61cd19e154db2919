#pragma once

#include <algorithm>
#include <cmath>
#include <random>
#include <string_view>
#include <vector>

#include "ir/graph.hpp"
#include "ir/operations.hpp"

namespace inlace::ir {

/// The inputs of a random graph, by their position among a plan's arguments.
enum Input : std::uint32_t {
  row_reals,
  row_integer,
  column_reals,
  column_integer,
  real_parameter,
  integer_parameter,
  lookup_table,
};
/// Of every array of reals.
inline constexpr std::uint32_t record_width = 2;

/// Whether a user's function can hold the operation. The others serve expansions and indices, or
/// are special functions, which have tests of their own.
inline bool is_traceable(const Operation& row) {
  return row.evaluate != nullptr && row.body == nullptr &&
         row.cpu.kind != CpuSpelling::Kind::on_bits &&
         row.cpu.kind != CpuSpelling::Kind::estimate && row.cpu.kind != CpuSpelling::Kind::avx512 &&
         row.name != "libm_pow" && row.name != "shift_right" && !row.name.starts_with("normal_") &&
         row.op != Op::to_index;
}

/// Builds expressions with Graph::add alone, so that no pass has seen them, not even the
/// simplifier that tracing applies. It avoids <random>'s distributions, which differ by library.
class RandomGraph {
 public:
  RandomGraph(Graph& graph, unsigned seed) : graph_(graph), random_(seed) {}

  /// Expressions that together have drawn every operation, at least `fewest` of them.
  Nodes roots(std::size_t fewest) {
    for (const Operation& row : operations()) {
      if (is_traceable(row)) unused_.push_back(&row);
    }
    Nodes roots;
    while (roots.size() < fewest || !unused_.empty()) {
      roots.push_back(roots.size() % 2 == 0 ? choice(Type::real, 4) : any(Type::real, 4));
    }
    return roots;
  }

 private:
  std::size_t below(std::size_t end) { return random_() % end; }
  bool one_in(std::size_t count) { return below(count) == 0; }

  NodeId make(std::string_view name, std::array<NodeId, 3> operands) {
    const Operation& row = *find_operation(name, graph_[operands[0]].type);
    return graph_.add({row.op, row.result, operands});
  }
  NodeId whole(std::int64_t value) {
    return graph_.leaf(Op::literal, Type::integer, Value::of(value).bits);
  }
  NodeId load(Type type, Input input, NodeId index) {
    const Load load{input,
                    static_cast<std::uint32_t>(below(type == Type::real ? record_width : 1))};
    return graph_.add({Op::load, type, {index}, std::bit_cast<std::uint64_t>(load)});
  }

  NodeId literal(Type type) {
    // Among them, those for which the simplifier has rules.
    constexpr std::array reals{1.0, -1.0, 2.0, 0.5, -3.0, 0.1, 1.7, -0.3};
    return type == Type::real ? graph_.literal(reals[below(reals.size())])
                              : whole(static_cast<std::int64_t>(below(9)) - 3);
  }

  NodeId leaf(Type type) {
    if (type == Type::boolean) return make("less", {leaf(Type::real), leaf(Type::real)});
    const bool is_real = type == Type::real;
    if (one_in(8)) return literal(type);
    if (one_in(7)) {
      return graph_.leaf(Op::scalar, type, is_real ? real_parameter : integer_parameter);
    }
    const std::uint64_t axis = below(2);
    const NodeId index = graph_.leaf(Op::axis, Type::integer, axis);
    if (axis == 0) return load(type, is_real ? row_reals : row_integer, index);
    return load(type, is_real ? column_reals : column_integer, index);
  }

  /// Reuse makes shared conditions, and values that more than one branch needs.
  NodeId any(Type type, int depth) {
    Nodes& earlier = earlier_[static_cast<std::size_t>(type)];
    if (!earlier.empty() && one_in(type == Type::boolean ? 3 : 10)) {
      return earlier[earlier.size() - 1 - below(std::min<std::size_t>(earlier.size(), 4))];
    }
    if (depth <= 0) return leaf(type);
    const NodeId id = fresh(type, depth);
    earlier.push_back(id);
    return id;
  }

  NodeId fresh(Type type, int depth) {
    if (type != Type::boolean && one_in(5)) return choice(type, depth);
    if (type == Type::real && one_in(16)) return load(type, lookup_table, any(Type::integer, 1));
    if (type == Type::real && one_in(4)) {
      constexpr std::array names{"mul", "mul", "add", "sub"};
      return make(names[below(names.size())], {any(type, depth - 1), any(type, depth - 2)});
    }
    const Operation& row = draw(type);
    Node node{row.op, type};
    for (std::size_t k = 0; k < row.arity; ++k) {
      node.slots[k] = any(row.operand, depth - 1 - static_cast<int>(k));
    }
    return graph_.add(within_domain(node, row.name));
  }

  NodeId choice(Type type, int depth) {
    return graph_.add(
        {Op::select, type, {any(Type::boolean, 2), any(type, depth - 1), any(type, depth - 1)}});
  }

  /// An operation that gives `type`, and one not drawn before if there is any.
  const Operation& draw(Type type) {
    std::vector<const Operation*> fitting = unused_;
    std::erase_if(fitting, [&](const Operation* row) { return row->result != type; });
    if (fitting.empty()) {
      for (const Operation& row : operations()) {
        if (is_traceable(row) && row.result == type) fitting.push_back(&row);
      }
    }
    const Operation* drawn = fitting[below(fitting.size())];
    std::erase(unused_, drawn);
    return *drawn;
  }

  NodeId at_least(double least, NodeId x) {
    return make("add", {make("mul", {x, x}), graph_.literal(least)});
  }

  /// Keeps most values finite, since a NaN would agree with almost any mistake.
  Node within_domain(Node node, std::string_view name) {
    const auto is_among = [&](std::initializer_list<std::string_view> names) {
      return std::ranges::find(names, name) != names.end();
    };
    NodeId& x = node.slots[0];
    NodeId& y = node.slots[1];
    if (name == "quotient") {
      y = make("add", {make("mul", {y, y}), whole(2)});  // no square is -2 or -3, even modulo 2^64
    } else if (name.starts_with("shift_")) {
      y = make("bit_and", {y, whole(63)});
    } else if (name == "pow" && one_in(2)) {
      y = graph_.literal(static_cast<double>(below(7)) - 2);
    } else if (is_among({"tgamma", "lgamma", "acosh"})) {
      x = at_least(1.25, x);
    } else if (one_in(20)) {
      return node;
    } else if (is_among({"sqrt", "rsqrt", "log", "log2", "log10", "log1p", "pow"})) {
      x = at_least(0.25, x);
    } else if (is_among({"asin", "acos", "atanh"})) {
      x = make("div", {x, at_least(0.5, x)});
    }
    return node;
  }

  Graph& graph_;
  std::mt19937_64 random_;
  std::vector<const Operation*> unused_;
  std::array<Nodes, 3> earlier_;
};

}  // namespace inlace::ir
