// INLACE_TEST_MEMBERS=100 draws that many members of each family, and --gtest_random_seed others.

#include "families.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <random>
#include <tuple>

#include "inlace/inlace.hpp"
#include "support/every_device.hpp"

namespace inlace::test {
namespace {

/// Members of a family as one batch, whose one argument has a record of parameters for each.
class Members {
 public:
  Members(const Family& family, std::size_t count, Precision precision)
      : family_(family), count_(count) {
    const char* asked = std::getenv("INLACE_TEST_MEMBERS");
    if (asked != nullptr) count_ = std::stoul(asked);
    std::mt19937_64 random(GTEST_FLAG_GET(random_seed));
    for (const Draw& draw : family.draws) names_.push_back(draw.name);
    for (std::size_t k = 0; k < count_ * names_.size(); ++k) {
      const auto& [name, low, high, is_logarithmic] = family.draws[k % names_.size()];
      const double part = static_cast<double>(random() >> 11) * 0x1p-53;
      const double value =
          is_logarithmic ? low * std::pow(high / low, part) : std::lerp(low, high, part);
      parameters_.push_back(precision == Precision::f32 && value < 1e38 ? static_cast<float>(value)
                                                                        : value);
    }
    const dynamic::Limit integrand = bind(family.integrand);
    dynamic::IntegralDefinition& definition = definition_;
    definition.integrand = [=](auto point, auto arguments) {
      return std::vector<dynamic::Values>{{integrand(point, arguments)}};
    };
    for (std::size_t k = 0; k < family.limits.size(); k += 2) {
      definition.ranges.push_back({bind(family.limits[k]), bind(family.limits[k + 1])});
    }
  }

  /// With `must_converge` false, only a false claim fails.
  void check(const IntegrationOptions& options, bool must_converge) {
    const dynamic::Argument rows{
        dynamic::Role::row, {parameters_.data(), dynamic::Element::f64, count_, names_.size()}};
    if (!plan_) plan_.emplace(definition_, std::span(&rows, 1), options.compute);
    const std::vector<Integration> results = plan_->run({&rows, 1}, options);
    const double rtol = options.rtol.values.front();
    for (std::size_t row = 0; row < count_; ++row) {
      const auto values = std::span(parameters_).subspan(row * names_.size(), names_.size());
      const double exact = Formula(family_.exact, names_).evaluate(values);
      const Integration& result = results[row];
      const double miss = std::abs(result.value / exact - 1);
      if (result.converged ? miss <= rtol : !must_converge) continue;
      ADD_FAILURE() << fmt::format(
          "{} {} with {} = {} at rtol {:g} by {}: off by {:.1e}, claimed {:.1e}; {}",
          result.converged ? "FALSE" : "failed", family_.name, fmt::join(names_, ","),
          fmt::join(values, ","), rtol, name_of(result.method), miss,
          std::abs(result.error / exact), result.reason());
    }
  }

 private:
  dynamic::Limit bind(const std::string& text) const {
    std::vector<std::string> names{"x", "y", "z", "u", "v", "w"};
    const std::size_t variables = names.size();
    names.insert(names.end(), names_.begin(), names_.end());
    return [formula = Formula(text, names), variables](auto point, auto arguments) {
      std::vector<math::Real> values(point.begin(), point.end());
      values.resize(variables);
      for (const math::Traced parameter : arguments.front()) values.emplace_back(parameter);
      return formula(values);
    };
  }

  const Family& family_;
  std::size_t count_;
  std::vector<std::string> names_;
  std::vector<double> parameters_;
  dynamic::IntegralDefinition definition_;
  std::optional<dynamic::IntegrationPlan> plan_;
};

class Families : public EveryDevice {
 protected:
  void SetUp() override {
    EveryDevice::SetUp();
    if (!IsSkipped() && GetParam() == "opencl" && !device().info().is_gpu) {
      GTEST_SKIP() << "a kernel for each family takes too long to compile here";
    }
  }

  /// Each costs a kernel, and what they try is mostly the host's work, so a GPU gets every sixth.
  static std::vector<Family> chosen(const std::vector<Family>& families) {
    std::vector<Family> some;
    const std::size_t step = GetParam() == "cpu" ? 1 : 6;
    for (std::size_t k = 0; k < families.size(); k += step) some.push_back(families[k]);
    return some;
  }

  static IntegrationOptions asking(double rtol, Precision precision = Precision::f64) {
    return {.rtol = rtol, .max_evaluations = 100'000'000, .compute = options(precision)};
  }
  /// For runs that may fail, which they should do soon.
  static IntegrationOptions briefly(IntegrationOptions options) {
    options.max_evaluations = 3'000'000;
    options.max_regions = 5000;
    return options;
  }
};

TEST_P(Families, OnALineConvergeAndAreRight) {
  for (const Family& family : chosen(families_on_a_line)) {
    Members members(family, 12, Precision::f64);
    // A loose tolerance is the harder test of honesty, since so few samples satisfy it.
    for (const double rtol : {1e-3, 1e-6, 1e-8, 1e-9, 1e-11}) {
      members.check(rtol >= family.rtol ? asking(rtol) : briefly(asking(rtol)),
                    rtol >= family.rtol);
    }
  }
}

TEST_P(Families, OfWavingTailsConvergeAndAreRight) {
  for (const Family& family : chosen(families_of_waving_tails)) {
    Members members(family, 4, Precision::f64);
    const bool is_promised = family.rtol != unpromised;
    members.check(briefly(asking(1e-3)), is_promised);
    members.check(is_promised ? asking(family.rtol) : briefly(asking(1e-8)), is_promised);
  }
}

TEST_P(Families, InSpaceConvergeAndAreRight) {
  for (const Family& family : chosen(families_in_space)) {
    Members members(family, 2, Precision::f64);
    const bool is_promised = family.rtol != unpromised;
    members.check(is_promised ? asking(1e-2) : briefly(asking(1e-2)), is_promised);
    if (is_promised) members.check(asking(family.rtol), true);
  }
}

TEST_P(Families, WithoutAValueNeverConverge) {
  for (const Family& family : chosen(families_without_a_value)) {
    Members members(family, family.limits.size() == 2 ? 8 : 2, Precision::f64);
    for (const double rtol : {1e-2, 1e-6}) members.check(briefly(asking(rtol)), false);
  }
}

TEST_P(Families, InFloatClaimNothingFalse) {
  for (const Family& family : chosen(families_on_a_line)) {
    Members members(family, 12, Precision::f32);
    for (const double rtol : {1e-2, 1e-4, 1e-6})
      members.check(briefly(asking(rtol, Precision::f32)), false);
  }
}

/// Float moves each node by up to 1e-5 of the first two peaks' widths, and 1e-3 of the third's.
TEST_P(Families, InFloatCountTheRoundingOfNodes) {
  for (auto [name, centre, width, rtol] :
       {std::tuple{"bump", 0.5240351557731628, 0.0035893411841243505, 1e-6},
        {"bump", 0.7571000456809998, 0.0036707185208797455, 1e-6},
        {"lorentzian", 0.9733859300613403, 2.830013727361802e-05, 1e-4}}) {
    Family family = *std::ranges::find_if(
        families_on_a_line,
        [wanted = std::string(name)](const Family& each) { return each.name == wanted; });
    family.draws = {{"c", centre, centre}, {"s", width, width}};
    Members(family, 1, Precision::f32).check(briefly(asking(rtol, Precision::f32)), false);
  }
}

TEST_P(Families, InFloatCountTheRoundingOfNodesInAPlane) {
  const Family ridge{"ridge",
                     "exp(-((x-c)/s)^2)*(y + 0.5)",
                     {"0", "1", "0", "1"},
                     "s*sqrt(pi)",
                     {{"c", 0.1, 0.9}, decades("s", 1e-3, 0.02)}};
  Members members(ridge, 100, Precision::f32);
  members.check(asking(1e-4, Precision::f32), true);
  members.check(briefly(asking(1e-6, Precision::f32)), false);
}

/// At this scale one of the points that lead to 0 has exp(x/s) just short of an overflow.
TEST_P(Families, FindAPeakBeyondADivisorThatNearlyOverflows) {
  const Family planck{
      "planck", "x^3/(exp(x/s) - 1)", {"0", "inf"}, "pi^4/15*s^4", {{"s", 2.16e-25, 2.16e-25}}};
  Members(planck, 1, Precision::f64).check(asking(1e-8), true);
}

TEST_P(Families, SampledClaimNothingFalse) {
  for (const auto* families :
       {&families_on_a_line, &families_in_space, &families_without_a_value}) {
    for (const Family& family : chosen(*families)) {
      Members members(family, 1, Precision::f64);
      for (const IntegrationMethod method : {IntegrationMethod::qmc, IntegrationMethod::vegas}) {
        IntegrationOptions sampling = asking(1e-3);
        sampling.method = method;
        sampling.max_evaluations = 1'000'000;
        members.check(sampling, false);
      }
    }
  }
}

INLACE_ON_EVERY_DEVICE(Families);

}  // namespace
}  // namespace inlace::test
