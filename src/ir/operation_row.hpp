#pragma once

// The notation in which operations.cpp writes its rows. An operation's arity and result type are
// read off the lambda that evaluates it.

#include <cstdint>
#include <type_traits>
#include <utility>

#include "ir/operations.hpp"
#include "ir/special/body.hpp"

namespace inlace::ir {

class Row {
 public:
  /// An operation on operands of type Operand: double, std::int64_t or bool.
  template <class Operand, class Evaluate>
  static Row on(std::string_view name, Evaluate /*evaluate*/) {
    Row row = start<Operand, Evaluate>(name);
    row.operation_.evaluate = [](const std::array<Value, 3>& operands, Precision precision) {
      if constexpr (std::is_same_v<Operand, double>) {
        if (precision == Precision::f32) return evaluate_as<float, Evaluate>(operands);
      }
      return evaluate_as<Operand, Evaluate>(operands);
    };
    return row;
  }

  /// Shorthand for other operations on operands of type Operand: math::Real or math::Int.
  template <class Operand, class Define>
  static Row shorthand(std::string_view name, Define /*define*/) {
    Row row = start<Operand, Define>(name);
    row.operation_.define = [](std::span<const math::Traced> operands) -> math::Traced {
      return spread<arity_of<Define, Operand>>(Define(),
                                               [&](std::size_t k) { return Operand(operands[k]); });
    };
    return row;
  }

  /// An operation that Function writes in simpler ones. It takes the operands and the precision.
  template <auto Function>
  static Row with_body(std::string_view name) {
    return of_body<body_of<Function>, operands_of(Function)>(name);
  }

  /// The derivative of such a function by one operand.
  template <auto Function, std::size_t Operand>
  static Row with_derivative_of(std::string_view name) {
    Row row = of_body<derivative_of<Function, Operand>, operands_of(Function)>(name);
    row.operation_.slopes = [](std::span<const math::Real> operands, math::Real /*result*/) {
      return special::slopes_through(derivative_of<Function, Operand>, operands);
    };
    return row;
  }

  /// A node that the passes and emitters handle themselves.
  static Row structural(Op op, std::string_view name, std::size_t arity) {
    return Row({.op = op, .name = name, .arity = arity});
  }

  /// The lambda takes the operands and then the result, and returns the slope or one per operand.
  template <class Slopes>
  Row slopes(Slopes /*slopes*/) {
    operation_.slopes = [](std::span<const math::Real> operands, math::Real result) {
      return std::vector<math::Real>{spread<arity_of<Slopes, math::Real>>(
          Slopes(), [&](std::size_t k) { return k < operands.size() ? operands[k] : result; })};
    };
    return *this;
  }

  Row bound(decltype(Operation::bound) rule) { return with(&Operation::bound, rule); }
  Row is(Op op) { return with(&Operation::op, op); }
  Row function() { return with(&Operation::is_function, true); }
  Row special() { return with(&Operation::is_special, true); }
  Row cost(int cost) { return with(&Operation::cost, cost); }
  Row never_folded() { return with(&Operation::folds, false); }
  Row gpu(std::string_view text) { return with(&Operation::gpu, text); }
  Row gpu_fast(std::string_view name) { return with(&Operation::gpu_fast, name); }

  Row instruction(std::string_view text) { return cpu(CpuSpelling::Kind::instruction, text); }
  Row on_bits(std::string_view text) { return cpu(CpuSpelling::Kind::on_bits, text); }
  Row intrinsic(std::string_view name) { return cpu(CpuSpelling::Kind::intrinsic, name); }
  Row sleef(std::string_view accuracy) { return cpu(CpuSpelling::Kind::sleef, accuracy); }
  Row libm(std::string_view name = {}) { return cpu(CpuSpelling::Kind::libm, name); }
  Row estimate() { return cpu(CpuSpelling::Kind::estimate, {}); }
  Row avx512(std::string_view name, std::optional<int> immediate = {}) {
    return with(&Operation::cpu, {CpuSpelling::Kind::avx512, name, immediate});
  }
  /// Expand takes the operands, and then the setting if it needs it.
  template <auto Expand>
  Row expansion() {
    return cpu(CpuSpelling::Kind::expansion, {}).template mended<Expand>();
  }
  /// Likewise, but Expand may use the operation itself, which keeps the spelling that it has.
  template <auto Expand>
  Row mended() {
    operation_.cpu.expand = [](std::span<const math::Real> x,
                               [[maybe_unused]] const expansions::Setting& setting) {
      if constexpr (std::is_invocable_v<decltype(Expand), math::Real, decltype(setting)>) {
        return Expand(x[0], setting);
      } else if constexpr (std::is_invocable_v<decltype(Expand), math::Real, math::Real>) {
        return Expand(x[0], x[1]);
      } else {
        return Expand(x[0], x[1], setting);
      }
    };
    return *this;
  }

  operator Operation() const { return operation_; }

 private:
  explicit Row(const Operation& operation) : operation_(operation) {}

  template <class F, class T>
  static constexpr std::size_t arity_of = std::is_invocable_v<F, T>         ? 1
                                          : std::is_invocable_v<F, T, T>    ? 2
                                          : std::is_invocable_v<F, T, T, T> ? 3
                                                                            : 4;
  template <class T>
  static constexpr Type type_of =
      std::is_same_v<T, bool> || std::is_same_v<T, math::Bool> ? Type::boolean
      : math::Whole<T>                                         ? Type::integer
                                                               : Type::real;

  /// function(argument(0), ..., argument(Arity - 1))
  template <std::size_t Arity, class Function, class Argument>
  static auto spread(Function function, Argument argument) {
    return [&]<std::size_t... K>(std::index_sequence<K...>) { return function(argument(K)...); }
    (std::make_index_sequence<Arity>());
  }

  template <class Operand, class Function>
  static Row start(std::string_view name) {
    constexpr std::size_t arity = arity_of<Function, Operand>;
    using Result = decltype(spread<arity>(Function(), std::declval<Operand (*)(std::size_t)>()));
    return Row(
        {.name = name, .arity = arity, .operand = type_of<Operand>, .result = type_of<Result>});
  }

  template <class... Parameters>
  static constexpr std::size_t operands_of(math::Real (* /*function*/)(Parameters...)) {
    return sizeof...(Parameters) - 1;
  }

  template <auto Function>
  static math::Real body_of(std::span<const math::Real> operands, Precision precision) {
    return spread<operands_of(Function)>([&](auto... x) { return Function(x..., precision); },
                                         [&](std::size_t k) { return operands[k]; });
  }

  template <auto Function, std::size_t Operand>
  static math::Real derivative_of(std::span<const math::Real> operands, Precision precision) {
    return special::differentiated(body_of<Function>, Operand, operands, precision);
  }

  template <Operation::Body Body, std::size_t Arity>
  static Row of_body(std::string_view name) {
    Row row({.name = name, .arity = Arity, .body = Body});
    row.operation_.evaluate = [](const std::array<Value, 3>& operands, Precision precision) {
      return special::interpret(Body, Arity, operands, precision);
    };
    return row;
  }

  template <class T, class Evaluate>
  static Value evaluate_as(const std::array<Value, 3>& operands) {
    const auto result = spread<arity_of<Evaluate, T>>(Evaluate(), [&](std::size_t k) {
      return std::is_integral_v<T> ? T(operands[k].integer()) : T(operands[k].real());
    });
    if constexpr (std::is_floating_point_v<decltype(result)>) {
      return Value::of(static_cast<double>(result));
    } else {
      return Value::of(result);
    }
  }

  template <class Field>
  Row with(Field Operation::*field, Field value) {
    operation_.*field = value;
    return *this;
  }
  Row cpu(CpuSpelling::Kind kind, std::string_view text) {
    return with(&Operation::cpu, {kind, text});
  }

  Operation operation_;
};

}  // namespace inlace::ir
