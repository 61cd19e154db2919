// Every math function against long double, on every device. --gtest_output=json lists the largest
// error that each one reached.

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <map>

#include "inlace/dynamic.hpp"
#include "ir/interpreter.hpp"
#include "ir/lower.hpp"
#include "ir/operations.hpp"
#include "ir/recording.hpp"
#include "ir/variants.hpp"
#include "math/bounds.hpp"
#include "math/points.hpp"
#include "support/every_device.hpp"

namespace inlace {
namespace {

using dynamic::Element;
using dynamic::Values;
using math::Real;

/// long double has 11 bits more than double, and its functions are a few of its own ulp off.
constexpr double reference_error = 0x1p-9;

/// One kernel gives all the results, a record per point, because compiling is the slow part. In f32
/// the points are given as floats, since extremes in an array of double move the run to f64.
template <class Results>
std::vector<double> evaluate(Results results, const std::vector<Point>& points, double parameter,
                             const Options& options) {
  dynamic::ArrayRef given{points.data(), Element::f64, points.size(), 3};
  std::vector<float> floats;
  if (options.precision == Precision::f32) {
    for (const auto& [x, y, z] : points)
      floats.insert(floats.end(), {float(x), float(y), float(z)});
    given = {floats.data(), Element::f32, points.size(), 3};
  }
  const std::vector<dynamic::Argument> arguments{{dynamic::Role::row, given},
                                                 {.number = parameter}};
  const auto function = [&](std::span<const Values> in) {
    return std::vector<Values>{
        results(Real(in[0][0]), Real(in[0][1]), Real(in[0][2]), Real(in[1][0]))};
  };
  const dynamic::Plan plan({function}, arguments, options);
  const std::size_t width = plan.results()[0].width;
  std::vector<double> found(points.size() * width);
  const dynamic::ArrayRef holder{found.data(), Element::f64, points.size(), width};
  plan.run(arguments, {&holder, 1});
  if (options.precision == Precision::f32) {
    const auto is_float = [](double x) { return std::isnan(x) || static_cast<float>(x) == x; };
    EXPECT_TRUE(std::ranges::all_of(found, is_float)) << "the run was computed in f64";
  }
  return found;
}

double bound_on(const Options& options, const Function& function) {
  const Bounds& bounds = function.bounds;
  const backend::Target& target = options.device->backend().target();
  const bool is_as_in_cuda =
      target.language == Language::cuda ||
      (target.has_approximations &&
       !differs_in_nvidias_opencl(function.name, options.precision.value_or(Precision::f64)));
  const Bound& bound = target.language == Language::llvm ? bounds.cpu
                       : is_as_in_cuda                   ? bounds.nvidia
                                                         : bounds.opencl;
  return options.precision == Precision::f32 ? bound.f32 : bound.f64;
}

/// The errors of one function under one set of options.
class Errors {
 public:
  Errors(const Function& function, const Options& options)
      : function_(&function),
        format_(Format::of(*options.precision)),
        bound_(bound_on(options, function)),
        precision_(*options.precision),
        is_pocl_(options.device->backend().compiler_identity().find("PoCL") != std::string::npos),
        title_(fmt::format("{} on {}", function.name, describe(options))) {
    format_.may_flush = options.device->backend().target().has_approximations;
  }

  void add(const Point& point, double found, Wide exact) {
    if (is_pocl_ && is_fault_of_pocl(function_->name, precision_, point.x, found)) return;
    const double error = error_at(point, found, exact);
    largest_ = std::max(largest_, error);
    if (error <= bound_ + (bound_ == 0 ? 0 : reference_error)) return;
    ++failures_;
    lowest_x_ = std::min(lowest_x_, point.x);
    highest_x_ = std::max(highest_x_, point.x);
    worst_.emplace(error, fmt::format("\n  x = {}, y = {}, z = {} gives {} for {}: {:.4g} ulp",
                                      point.x, point.y, point.z, found, double(exact), error));
    if (worst_.size() > 4) worst_.erase(std::prev(worst_.end()));
  }

  void report() const {
    testing::Test::RecordProperty(title_, fmt::format("{:.3f}", largest_));
    if (failures_ == 0) return;
    std::string message = fmt::format("{} exceeds {} ulp at {} points, with x from {} to {}",
                                      title_, bound_, failures_, lowest_x_, highest_x_);
    for (const auto& [error, line] : worst_) message += line;
    ADD_FAILURE() << message;
  }

 private:
  /// Less the part of the bound that grows with x.
  double error_at(const Point& point, double found, Wide exact) const {
    const auto at_point = [&](AtPoint f) { return f(point.x, point.y, point.z, format_); };
    const Wide scale = function_->scale == nullptr ? 0 : at_point(function_->scale);
    double error = ulps_off(found, exact, format_, scale);
    if (function_->beyond_range != nullptr) {
      error = std::min(error, ulps_off(found, at_point(function_->beyond_range), format_, scale));
    }
    // Beyond |x| = highest, exp is exactly 0 or inf.
    return error - function_->growth * std::fmin(std::abs(point.x), format_.highest);
  }

  const Function* function_;
  Format format_;
  double bound_;
  Precision precision_;
  bool is_pocl_;
  std::string title_;
  double largest_ = 0;
  std::size_t failures_ = 0;
  double lowest_x_ = HUGE_VAL;
  double highest_x_ = -HUGE_VAL;
  std::multimap<double, std::string, std::greater<>> worst_;
};

std::vector<Wide> exact_values(const std::vector<Function>& functions,
                               const std::vector<Point>& points, Format format) {
  std::vector<Wide> values;
  for (const auto& [x, y, z] : points) {
    for (const Function& function : functions) values.push_back(function.exact(x, y, z, format));
  }
  return values;
}

void check_bounds(const std::vector<Function>& functions, const Options& options) {
  const auto all = [&](Real x, Real y, Real z, Real /*parameter*/) {
    Values values;
    for (const Function& function : functions) values.push_back(function.traced(x, y, z));
    return values;
  };
  const std::vector<Options> variants = at_every_width(options);
  std::vector<Errors> errors;
  for (const Options& variant : variants) {
    for (const Function& function : functions) errors.emplace_back(function, variant);
  }
  const std::size_t width = functions.size();
  for (unsigned seed = 0; seed < rounds(); ++seed) {
    const std::vector<Point> points = options.precision == Precision::f32
                                          ? Points<float>(seed).take()
                                          : Points<double>(seed).take();
    const std::vector<Wide> exact = exact_values(functions, points, Format::of(*options.precision));
    for (std::size_t variant = 0; variant < variants.size(); ++variant) {
      const std::vector<double> found = evaluate(all, points, 0, variants[variant]);
      for (std::size_t k = 0; k < found.size(); ++k) {
        errors[variant * width + k % width].add(points[k / width], found[k], exact[k]);
      }
    }
  }
  for (const Errors& each : errors) each.report();
}

Options fast(Options options) {
  options.fast = true;
  return options;
}

TEST(Bounds, ExistForEveryFunction) {
  const std::vector<Function> functions = plain_functions();
  for (const ir::Operation& row : ir::operations()) {
    const bool has_entry = std::ranges::count(functions, row.name, &Function::name) == 1;
    // Those of the special functions are in python/tests/special_cases.py.
    EXPECT_TRUE(has_entry || !row.is_function || row.is_special)
        << row.name << " needs an entry in bounds.hpp";
  }
}

/// The expansions for AVX-512 in the interpreter, since few machines that run the tests have it.
void check_expansions(const std::vector<Function>& functions, const Options& options) {
  const ir::Arithmetic arithmetic{*options.precision, options.fast};
  constexpr auto processor = ir::Processor::cpu_with_avx512;
  const std::vector<Point> points =
      options.precision == Precision::f32 ? Points<float>(0).take() : Points<double>(0).take();
  for (const Function& function : functions) {
    const ir::Operation* row = ir::find_operation(function.name);
    if (row == nullptr || row->arity != 1 || row->cpu.expand == nullptr) continue;
    ir::Graph graph;
    const ir::Recording recording(graph);
    const Real x = ir::real(graph.leaf(ir::Op::scalar, ir::Type::real, 0));
    ir::Nodes result{ir::node_of(function.traced(x, 0, 0))};
    result = ir::optimize(graph, result, arithmetic, processor, false);
    result = ir::lower(graph, result, arithmetic, processor);
    // These call SLEEF, which the interpreter does not.
    const auto is_call = [&](ir::NodeId id) {
      return ir::operation(graph[id].op).cpu.kind == ir::CpuSpelling::Kind::sleef;
    };
    if (std::ranges::any_of(graph.reachable(result), is_call)) continue;

    ir::Interpreter interpreter(graph, result, arithmetic.precision);
    Errors errors(function, options);
    for (const Point& point : points) {
      interpreter.run([&](const ir::Node&, std::int64_t) { return ir::Value::of(point.x); });
      errors.add(point, interpreter[result[0]].real(),
                 function.exact(point.x, 0, 0, Format::of(arithmetic.precision)));
    }
    errors.report();
  }
}

TEST(Bounds, HoldForTheExpansionsOfAvx512) {
  for (const Precision precision : {Precision::f32, Precision::f64}) {
    const Options options{.device = "cpu", .precision = precision};
    check_expansions(plain_functions(), options);
    check_expansions(fast_functions(), fast(options));
  }
}

using Accuracy = EveryDevice;
INLACE_ON_EVERY_DEVICE(Accuracy);

TEST_P(Accuracy, InF32) { check_bounds(plain_functions(), options(Precision::f32)); }
TEST_P(Accuracy, InF64) { check_bounds(plain_functions(), options(Precision::f64)); }
TEST_P(Accuracy, FastInF32) { check_bounds(fast_functions(), fast(options(Precision::f32))); }
TEST_P(Accuracy, FastInF64) { check_bounds(fast_functions(), fast(options(Precision::f64))); }

/// Up to 16 they become products, and beyond that they stay calls of pow.
constexpr std::array literal_powers{-17.0, -16.0, -3.0, -2.0, -1.0, 0.0, 1.0, 2.0, 3.0, 16.0, 17.0};

void check_whole_powers(const Options& options) {
  std::vector<Point> points;
  for (const double base : {-0.0, -0.375, -1.0, -1.1F + 0.0, -2.0, -7.25, -HUGE_VAL}) {
    for (int power = -18; power <= 18; ++power) points.push_back({base, double(power), 0});
  }
  const auto powers = [](Real x, Real y, Real /*z*/, Real parameter) {
    Values values{pow(x, y), pow(x, parameter)};
    for (const double power : literal_powers) values.push_back(pow(x, power));
    return values;
  };
  for (const double parameter : {-3.0, 4.0, 5.0}) {
    const std::vector<double> found = evaluate(powers, points, parameter, options);
    auto next = found.begin();
    for (const Point& point : points) {
      std::vector<double> exponents{point.y, parameter};
      exponents.insert(exponents.end(), literal_powers.begin(), literal_powers.end());
      for (const double exponent : exponents) {
        const double value = *next++;
        const Wide exact = std::pow(Wide(point.x), Wide(exponent));
        // 15 products and a division are about as far off as the 16 ulp of OpenCL's pow.
        EXPECT_LE(ulps_off(value, exact, Format::of(*options.precision)), 16)
            << fmt::format("pow({}, {}) is {} on {}", point.x, exponent, value, describe(options));
      }
    }
  }
}

TEST_P(Accuracy, OfNegativeBasesToWholePowers) {
  for (const Precision precision : {Precision::f32, Precision::f64}) {
    check_whole_powers(options(precision));
    check_whole_powers(fast(options(precision)));
  }
}

}  // namespace
}  // namespace inlace
