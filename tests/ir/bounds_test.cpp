#include <gtest/gtest.h>

#include <random>

#include "ir/bounds/bound.hpp"

namespace inlace::ir::bounds {
namespace {

TEST(IntervalRules, HoldEveryValueOfTheirOperation) {
  std::mt19937_64 random(1);
  const auto uniform = [&] { return static_cast<double>(random() >> 11) * 0x1p-53; };
  const auto any_size = [&] { return std::pow(10, 3.5 * uniform() - 2); };
  const std::array orders{8, 8, 8};
  for (const Operation& operation : operations()) {
    if (operation.bound == nullptr || operation.evaluate == nullptr ||
        operation.operand != Type::real) {
      continue;
    }
    for (int box = 0; box < 300; ++box) {
      std::array<Bound, 3> operands;
      for (int axis = 0; axis < 3; ++axis) {
        const double low = std::copysign(any_size(), uniform() - 0.4);
        operands[axis] = variable_bound({low, low + any_size()}, axis);
      }
      // A special function's rule knows its shape along one operand, while the others are fixed.
      for (std::size_t k = 0; k < operation.arity && operation.is_special; ++k) {
        const double parameter = box % 3 == 0 ? std::floor(any_size()) : any_size();
        if (k != box % operation.arity) operands[k] = constant_bound(parameter);
      }
      const auto& [a, b, c] = operands;
      const Bound bound = operation.bound({operation, a, b, c, false, orders});
      for (int point = 0; point < 10; ++point) {
        std::array<Value, 3> x;
        for (std::size_t k = 0; k < x.size(); ++k) {
          x[k] = Value::of(std::lerp(operands[k].range.low, operands[k].range.high, uniform()));
        }
        const double y =
            constant_bound(operation.result, operation.evaluate(x, Precision::f64)).range.middle();
        // Nothing is rounded outward, and a power by way of exp and log loses hundreds of ulps.
        ASSERT_TRUE(std::isnan(y) ? bound.may_be_nan || bound.is_opaque
                                  : bound.range.widened(1e3).holds(y))
            << operation.name << " of " << x[0].real() << ", " << x[1].real() << " is " << y
            << ", outside " << bound.range.low << " to " << bound.range.high;
      }
    }
  }
}

}  // namespace
}  // namespace inlace::ir::bounds
