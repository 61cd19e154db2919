#pragma once

#include <array>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "inlace/device.hpp"
#include "inlace/math/traced.hpp"
#include "ir/graph.hpp"

namespace inlace::ir {

namespace expansions {
struct Setting;
}
namespace bounds {
struct Bound;
struct Operands;
}  // namespace bounds

/// How the CPU back end computes an operation.
struct CpuSpelling {
  enum class Kind {
    special,      ///< the emitter knows how
    instruction,  ///< LLVM text, where {t} is the operands' type and {0}, {1} are the operands
    on_bits,      ///< the same on the operands' bits, where {mantissa} is the mantissa's width
    intrinsic,    ///< llvm.TEXT
    sleef,        ///< a vector function of SLEEF, where TEXT is its accuracy suffix
    libm,         ///< one call of the C library per lane, of TEXT if there is one
    estimate,     ///< the hardware's estimate of rsqrt
    avx512,       ///< llvm.x86.avx512.TEXT, with `immediate` after the operands if there is one
    expansion,    ///< other operations, from `expand`
  };
  Kind kind = Kind::special;
  std::string_view text;
  std::optional<int> immediate;
  /// For any other kind than an expansion, it wraps the call in order to mend a library's fault.
  math::Real (*expand)(std::span<const math::Real> operands, const expansions::Setting&) = nullptr;
};

/// One row of the operation table.
struct Operation {
  Op op = Op::first_unnamed;
  std::string_view name;
  std::size_t arity = 0;
  Type operand = Type::real;
  Type result = Type::real;
  /// Roughly the number of instructions. It decides what is worth a branch or unrolling.
  int cost = 1;
  /// Whether a formula can call it.
  bool is_function = false;
  /// Whether it is one of src/ir/special. Programs use many of their short names for other things.
  bool is_special = false;
  /// False where the result depends on the precision by more than rounding. Literals are kept in
  /// double until a kernel is written, so such operations are not folded.
  bool folds = true;

  Value (*evaluate)(const std::array<Value, 3>& operands, Precision precision) = nullptr;
  /// The derivative by each operand, given the operands and the result. Null means zero.
  std::vector<math::Real> (*slopes)(std::span<const math::Real> operands,
                                    math::Real result) = nullptr;
  /// Its image of intervals. Null means that nothing is known of it.
  bounds::Bound (*bound)(const bounds::Operands&) = nullptr;
  /// In C for CUDA and OpenCL, where {real} and {integer} are those types. Empty means a call of
  /// the function `name`.
  std::string_view gpu;
  /// The dialect's function that stands in for it under `fast` in f32, if there is one.
  std::string_view gpu_fast;
  CpuSpelling cpu;

  using Body = math::Real (*)(std::span<const math::Real> operands, Precision precision);
  /// If set, every back end computes it so, and it needs no spelling: see special/body.hpp.
  Body body = nullptr;

  /// If set, the operation is shorthand for this and never becomes a node.
  math::Traced (*define)(std::span<const math::Traced> operands) = nullptr;
};

std::span<const Operation> operations();
inline const Operation& operation(Op op) { return operations()[static_cast<std::size_t>(op)]; }

/// With `approximates`, what has a gpu_fast spelling is a single instruction, if a slow one.
inline int cost_of(Op op, bool approximates) {
  return approximates && !operation(op).gpu_fast.empty() ? 2 : operation(op).cost;
}

/// Null if there is none. `operand` is the type of the last operand.
const Operation* find_operation(std::string_view name, Type operand = Type::real);

}  // namespace inlace::ir
