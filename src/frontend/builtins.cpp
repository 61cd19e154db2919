#include "frontend/builtins.hpp"

#include <algorithm>
#include <numbers>
#include <vector>

#include "inlace/math/special.hpp"
#include "ir/operations.hpp"
#include "ir/recording.hpp"

namespace inlace::frontend {
namespace {

using math::Bool;
using math::Real;
using math::Traced;
using Operands = std::span<const Traced>;

bool is_boolean(Traced value) {
  return ir::Recording::current().graph()[ir::node_of(value)].type == ir::Type::boolean;
}

Bool as_condition(Traced value) { return is_boolean(value) ? Bool(value) : Real(value) != 0; }

Traced apply_to_reals(std::string_view operation, Operands operands) {
  std::vector<Traced> reals(operands.size());
  std::transform(operands.begin(), operands.end(), reals.begin(), as_real);
  return math::detail::apply(operation, reals);
}

Traced conditional(Operands operands) {
  const Bool condition = as_condition(operands[0]);
  const Real if_true = as_real(operands[1]);
  return select(condition, if_true, as_real(operands[2]));
}

Traced prefix(std::string_view symbol, Traced operand) {
  if (symbol == "!") return !as_condition(operand);
  return symbol == "-" ? -as_real(operand) : operand;
}

Traced infix(std::string_view symbol, Traced a, Traced b) {
  static const std::map<std::string_view, std::string_view> operations{
      {"+", "add"},  {"-", "sub"},  {"*", "mul"},    {"/", "div"},         {"^", "pow"},
      {"**", "pow"}, {"<", "less"}, {"==", "equal"}, {"<=", "less_equal"}, {"!=", "not_equal"}};
  if (symbol == ">") return infix("<", b, a);
  if (symbol == ">=") return infix("<=", b, a);
  if (symbol == "&&" || symbol == "||") {
    return math::detail::apply(symbol == "&&" ? "and" : "or", {as_condition(a), as_condition(b)});
  }
  return math::detail::apply(operations.at(symbol), {as_real(a), as_real(b)});
}

Traced call(std::string_view function, Operands operands) {
  if (function == "select") return conditional(operands);
  const std::size_t arity = ir::find_operation(function)->arity;
  Traced result = apply_to_reals(function, operands.first(arity));
  // min(a, b, c) is min(min(a, b), c).
  for (const Traced further : operands.subspan(arity)) {
    result = math::detail::apply(function, {result, as_real(further)});
  }
  return result;
}

}  // namespace

const std::map<std::string_view, double>& builtin_constants() {
  static const std::map<std::string_view, double> constants{
      {"pi", std::numbers::pi},
      {"inf", std::numeric_limits<double>::infinity()},
      {"nan", std::numeric_limits<double>::quiet_NaN()}};
  return constants;
}

const std::map<std::string_view, Arity>& builtin_functions() {
  static const auto functions = [] {
    std::map<std::string_view, Arity> arities{{"min", {2, Arity::unlimited}},
                                              {"max", {2, Arity::unlimited}},
                                              {"hypot", {2, 3}},
                                              {"select", {3, 3}}};
    for (const ir::Operation& row : ir::operations()) {
      if (row.is_function) arities.try_emplace(row.name, Arity{row.arity, row.arity});
    }
    return arities;
  }();
  return functions;
}

bool is_standard_function(std::string_view name) {
  return builtin_functions().contains(name) && !math::detail::special_functions().contains(name);
}

std::vector<std::string> functions_to_suggest() {
  std::vector<std::string> names;
  for (const auto& [name, arity] : builtin_functions()) {
    if (name.size() > 2) names.emplace_back(name);
  }
  return names;
}

Traced apply_builtin(const Step& step, Operands operands) {
  switch (step.kind) {
    case Step::Kind::prefix:
      return prefix(step.token.text, operands[0]);
    case Step::Kind::infix:
      return infix(step.token.text, operands[0], operands[1]);
    case Step::Kind::conditional:
      return conditional(operands);
    default:
      return call(step.token.text, operands);
  }
}

Real as_real(Traced value) { return is_boolean(value) ? Real(Bool(value)) : Real(value); }

}  // namespace inlace::frontend
