// Batches against single fits, which share neither their linear algebra nor their iteration.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <random>

#include "device/program_cache.hpp"
#include "inlace/inlace.hpp"
#include "runtime/signature.hpp"
#include "support/every_device.hpp"

namespace inlace {
namespace {

using detail::refer_to;
using testing::HasSubstr;
using testing::ThrowsMessage;
using Doubles = std::vector<double>;

const auto decay = [](auto t, auto height, auto time, auto floor) {
  return height * math::exp(-t / time) + floor;
};
const Doubles usual_start{150, 2, 20};

/// Noisy decays, each with its own parameters, times and sigmas.
struct Curves {
  explicit Curves(const std::vector<int>& lengths) {
    std::mt19937 random(7);
    std::uniform_real_distribution<double> spread(0.8, 1.2);
    std::normal_distribution<double> noise;
    for (const int length : lengths) {
      const std::array truth{200 * spread(random), 3 * spread(random), 10 * spread(random)};
      for (int k = 0; k < length; ++k) {
        t.push_back(12.0 * (k + spread(random)) / length);
        sigma.push_back(spread(random));
        y.push_back(decay(t.back(), truth[0], truth[1], truth[2]) + sigma.back() * noise(random));
      }
      offsets.push_back(std::ssize(t));
    }
  }

  BatchData ragged() const {
    return {.points = {{refer_to(t)}, refer_to(y), refer_to(sigma)}, .offsets = offsets};
  }

  Doubles t;
  Doubles y;
  Doubles sigma;
  std::vector<std::int64_t> offsets{0};
};

/// Fit k of the batch must be the single fit to within `share` of a standard error.
template <class T>
void expect_same(const Fits<T>& fits, std::size_t k, const Fit& single, double share = 1e-6) {
  SCOPED_TRACE(k);
  ASSERT_TRUE(single.converged());
  EXPECT_EQ(fits.reports[k].status, FitStatus::converged);
  EXPECT_EQ(fits.reports[k].points, single.points);
  EXPECT_EQ(fits.reports[k].rank, single.rank);
  EXPECT_NEAR(fits.rss[k], single.rss, share * single.rss);
  for (std::size_t j = 0; j < single.params.size(); ++j) {
    const std::size_t place = k * single.params.size() + j;
    const double sd = single.sd[j];
    EXPECT_NEAR(fits.params[place], single.params[j], std::isnan(sd) ? 0 : share * sd);
    EXPECT_THAT(double{fits.sd[place]},
                testing::NanSensitiveDoubleNear(sd, std::isnan(sd) ? 0 : share * sd));
  }
}

void expect_as_singly(const Model& model, const BatchData& data, FitOptions options,
                      const std::vector<std::int64_t>& offsets) {
  const Fits fits = BatchPlan(model, options).run(data);
  ASSERT_EQ(fits.reports.size(), offsets.size() - 1);
  options.compute = {"cpu"};
  const FitPlan single(model, data.points, options);
  for (std::size_t k = 0; k < fits.reports.size(); ++k) {
    FitData own = data.points;
    for (dynamic::ArrayRef* array : {&own.x[0], &own.y, own.sigma ? &*own.sigma : nullptr}) {
      if (array != nullptr) *array = dynamic::slice(*array, offsets[k], offsets[k + 1]);
    }
    expect_same(fits, k, single(own));
  }
}

class Batches : public EveryDevice {
 protected:
  static FitOptions usual() { return {.start = usual_start, .compute = options()}; }
};

TEST_P(Batches, RaggedFitsEqualSingleOnes) {
  std::vector<int> lengths(131);
  for (std::size_t k = 0; k < lengths.size(); ++k) lengths[k] = 8 + static_cast<int>(k * 37 % 90);
  const Curves curves(lengths);
  expect_as_singly(make_model(decay), curves.ragged(), usual(), curves.offsets);
}

TEST_P(Batches, AGlobalFitEqualsTheSingleFitOfTheJointProblem) {
  const Curves curves({20, 9, 31, 12, 17});
  constexpr std::size_t sets = 5;
  Doubles owner;
  for (std::size_t k = 0; k < sets; ++k)
    owner.resize(curves.offsets[k + 1], static_cast<double>(k));
  // The time is the last parameter, after a height and a floor for each set.
  const auto all = [](Model::Reals x, Model::Reals b, Model::Constants /*constants*/) {
    math::Real value = 0;
    for (std::size_t k = 0; k < sets; ++k) {
      value += select(x[1] == k, decay(x[0], b[2 * k], b.back(), b[2 * k + 1]), 0.0);
    }
    return value;
  };
  FitData joint = curves.ragged().points;
  joint.x.push_back(refer_to(owner));
  const Model whole{all, 2 * sets + 1};
  const Fit single =
      FitPlan(whole, joint, {.start = Doubles(whole.parameters, 2), .compute = {"cpu"}})(joint);

  FitOptions options = usual();
  options.shared = {false, true, false};
  const Array y(device(), curves.y);
  BatchData data = curves.ragged();
  data.points.y = refer_to(y);
  const Fits fits = BatchPlan(make_model(decay), options).run(data);
  for (std::size_t k = 0; k < fits.params.size(); ++k) {
    const std::size_t own = k % 3 == 1 ? 2 * sets : k / 3 * 2 + k % 3 / 2;
    EXPECT_TRUE(fits.reports[k / 3].converged());
    EXPECT_NEAR(fits.params[k], single.params[own], 1e-6 * single.sd[own]);
    EXPECT_NEAR(fits.sd[k], single.sd[own], 1e-6 * single.sd[own]);
  }
  EXPECT_EQ(fits.shared.value_or(Fit()).dof, single.dof);
}

TEST_P(Batches, ABadFitFailsAlone) {
  Curves curves({20, 20, 20, 2, 0, 20, 20, 20, 20, 20});
  curves.y[25] = NAN;
  curves.sigma[47] = 0;
  curves.t[curves.offsets[5]] = HUGE_VAL;
  curves.t[curves.offsets[6]] = -1e5;
  std::fill_n(curves.t.begin() + curves.offsets[7], 20, 1.5);
  curves.sigma[curves.offsets[8]] = HUGE_VAL;
  curves.y[curves.offsets[8]] = NAN;

  const Fits fits = BatchPlan(make_model(decay), usual()).run(curves.ragged());
  using enum FitStatus;
  const std::array expected{
      converged,           bad_data, bad_data,  too_few_points, too_few_points, bad_data,
      not_finite_at_start, singular, converged, converged};
  for (std::size_t k = 0; k < expected.size(); ++k) {
    EXPECT_EQ(fits.reports[k].status, expected[k]) << k;
    EXPECT_EQ(std::isnan(fits.params[3 * k]), expected[k] > singular) << k;
  }
  EXPECT_EQ(fits.reports[7].rank, 1);
  EXPECT_EQ(fits.sd[3 * 7], HUGE_VAL);
  EXPECT_EQ(fits.reports[8].points, 19);
}

TEST_P(Batches, UnitsChangeNothing) {
  const Curves curves({30, 31, 32});
  const auto in_units = [&](double of_t, double of_y) {
    Curves scaled = curves;
    for (double& t : scaled.t) t *= of_t;
    for (double& y : scaled.y) y *= of_y;
    FitOptions options = usual();
    options.start = {150 * of_y, 2 * of_t, 20 * of_y};
    return BatchPlan(make_model(decay), options).run(scaled.ragged());
  };
  const Fits plain = in_units(1, 1);
  for (const auto& [of_t, of_y] : {std::pair(1e12, 1e-12), std::pair(1e-12, 1e12)}) {
    const Fits fits = in_units(of_t, of_y);
    for (std::size_t j = 0; j < plain.params.size(); ++j) {
      EXPECT_TRUE(fits.reports[j / 3].converged());
      EXPECT_NEAR(fits.params[j] / (j % 3 == 1 ? of_t : of_y), plain.params[j], 1e-7 * plain.sd[j]);
    }
  }
}

TEST_P(Batches, EachFitHasItsOwnStartAndBounds) {
  constexpr std::size_t count = 37;
  const Curves curves(std::vector(count, 40));
  Doubles starts;
  Doubles uppers;
  for (std::size_t k = 0; k < count; ++k) {
    const double limit = 2.2 + 0.05 * static_cast<double>(k);
    starts.insert(starts.end(), {100 + limit, k == 5 ? 9 : limit - 1, 12});
    uppers.insert(uppers.end(), {HUGE_VAL, limit, HUGE_VAL});
  }
  const Array y(device(), curves.y);
  const BatchData data{.points = {{refer_to(curves.t)}, refer_to(y)},
                       .points_per_fit = 40,
                       .start = refer_to(starts),
                       .upper = refer_to(uppers)};
  const Fits fits = BatchPlan(make_model(decay), {.fixed = {false, false, true}}).run(data);

  EXPECT_EQ(fits.reports[5].status, FitStatus::start_outside_bounds);
  int held = 0;
  for (std::size_t k = 6; k < count; ++k) {
    const FitOptions own{.start = {&starts[3 * k], &starts[3 * k] + 3},
                         .bounds = {{}, {.upper = uppers[3 * k + 1]}, {}},
                         .fixed = {false, false, true},
                         .compute = {"cpu"}};
    expect_same(fits, k,
                fit(decay, std::span(curves.t).subspan(40 * k, 40),
                    std::span(curves.y).subspan(40 * k, 40), own));
    held += std::isnan(fits.sd[3 * k + 1]) ? 1 : 0;
  }
  EXPECT_THAT(held, testing::AllOf(testing::Gt(2), testing::Lt(25)));
}

// Every other fit is the one before it in units where the squares of x times y underflow a float.
// The short records are staged by a group, with padding, and the long ones by each thread.
TEST_P(Batches, RecordsOfAnyLengthInTinyUnits) {
  const auto peak = [](auto x, auto height, auto centre, auto width) {
    return height * math::exp(-math::square(x - centre) / (width * width));
  };
  const BatchPlan plan(make_model(peak), {.compute = {device()}});
  constexpr std::size_t count = 70;
  for (const std::size_t points : {24, 500}) {
    std::vector<float> x;
    std::vector<float> y;
    std::vector<float> start;
    for (std::size_t k = 0; k < count; ++k) {
      const float of_x = k % 2 == 0 ? 1 : 0x1p-40F;
      const float of_y = k % 2 == 0 ? 1 : 0x1p-33F;
      const auto shift = static_cast<float>(k - k % 2);
      start.insert(start.end(), {of_y, (shift + 2.1F) * of_x, 0.9F * of_x});
      for (std::size_t j = 0; j < points; ++j) {
        const float along = 4 * static_cast<float>(j) / static_cast<float>(points);
        x.push_back((shift + along) * of_x);
        y.push_back((peak(along, 1.2F, 2.0F, 1.0F) + 0.05F * std::sin(shift + 99 * along)) * of_y);
      }
    }
    const Fits fits = plan.run<float>(
        {.points = fit_data(x, y), .points_per_fit = points, .start = refer_to(start)});
    for (std::size_t k = 0; k < count; k += 2) {
      const auto part = [&](const auto& all) { return std::span(all).subspan(k * points, points); };
      const FitOptions exact{.start = {start[3 * k], start[3 * k + 1], start[3 * k + 2]},
                             .compute = {"cpu", Precision::f64}};
      // A float holds the centre to 4e-6, and its standard error is 3e-3 or more.
      expect_same(fits, k, fit(peak, part(x), part(y), exact), 1e-2);
      EXPECT_TRUE(fits.reports[k + 1].converged());
      for (std::size_t j = 3 * k; j < 3 * k + 3; ++j) {
        const float unit = start[j + 3] / start[j];
        EXPECT_NEAR(fits.params[j + 3] / unit, fits.params[j], 1e-2 * fits.sd[j]);
        EXPECT_NEAR(fits.sd[j + 3] / unit, fits.sd[j], 1e-4 * fits.sd[j]);
      }
    }
  }
}

TEST_P(Batches, SpotsOfCountsInSinglePrecision) {
  const auto spot = [](auto pixel, auto height, auto x0, auto y0, auto width, auto floor) {
    const auto r2 = math::square(pixel[0] - x0) + math::square(pixel[1] - y0);
    return height * math::exp(-r2 / (2 * width * width)) + floor;
  };
  std::vector<std::array<float, 2>> pixels;
  pixels.reserve(25);
  for (int k = 0; k < 25; ++k) pixels.push_back({float(k % 5), std::floor(float(k) / 5)});
  std::mt19937 random(3);
  std::vector<std::int32_t> counts;
  for (int k = 0; k < 130; ++k) {
    for (const auto& pixel : pixels) {
      const double mean = spot(pixel, 300.0 + k, 1.7 + 0.004 * k, 2.1, 0.9, 8.0);
      counts.push_back(std::poisson_distribution(mean)(random));
    }
  }
  const Doubles start{250, 2, 2, 1.1, 5};
  const Model model = make_model<std::array<float, 2>>(spot);
  const BatchPlan plan(model, {.start = start, .loss = Loss::poisson, .compute = {device()}});
  const BatchData data{.points = {{refer_to(pixels)}, refer_to(counts)}, .points_per_fit = 25};
  const Fits fits = plan.run<float>(data);

  // The model is rounded to 1e-7 of itself, and its noise is about a tenth of it.
  const FitOptions exact{.start = start, .loss = Loss::poisson, .compute = {"cpu", Precision::f64}};
  for (std::size_t k = 0; k < fits.reports.size(); ++k) {
    expect_same(fits, k, fit(model, pixels, std::span(counts).subspan(25 * k, 25), exact), 1e-3);
  }
}

TEST_P(Batches, KeepTheDigitsOfAnIllConditionedLinearModel) {
  // With unit columns this cubic has a condition of 1e9, which normal equations would square.
  Doubles years;
  Doubles y;
  for (int k = 0; k < 30; ++k) years.push_back(1995 + k);
  for (int k = 0; k < 3 * 30; ++k) y.push_back(std::sin(0.1 * k) + 0.01 * std::cos(k * k));
  const BatchData data{.points = {{refer_to(years)}, refer_to(y)}, .points_per_fit = 30};
  const Fits fits = BatchPlan(polynomial_model(4), {.compute = options()}).run(data);
  for (std::size_t k = 0; k < 3; ++k) {
    const Fit single =
        fit(polynomial_model(4), years, std::span(y).subspan(30 * k, 30), {.compute = {"cpu"}});
    expect_same(fits, k, single, 1e-3);
  }
}

// From a start that is nearly flat, the kernel runs off towards a straight line.
TEST_P(Batches, EveryFailureGetsASecondTry) {
  // So many that the device looks for the failures among them.
  constexpr std::size_t count = 4200;
  const auto height = [](std::size_t k) { return 50 + 1e-3 * static_cast<double>(k); };
  const Doubles t{0, 0.25, 0.5, 1, 1.5, 2, 3, 4};
  Doubles y;
  Doubles starts;
  Doubles uppers;
  for (std::size_t k = 0; k < count; ++k) {
    for (const double each : t) y.push_back(decay(each, height(k), 0.5, 10.0));
    starts.insert(starts.end(), {1, k % 14 == 7 ? 100 : 0.6, 1});
    uppers.insert(uppers.end(), {HUGE_VAL, HUGE_VAL, k == 21 ? 8 : HUGE_VAL});
  }
  const Array its_y(device(), y);
  const Array its_starts(device(), starts);
  const BatchData data{.points = {{refer_to(t)}, refer_to(its_y)},
                       .points_per_fit = t.size(),
                       .start = refer_to(its_starts),
                       .upper = refer_to(uppers)};
  const Array<double> params(device(), 3 * count);
  const Array<math::Vec<std::int32_t, 4>> reports(device(), count);
  Fits<double> rest(count, 3);
  const auto failures = [&](bool retry) {
    BatchPlan(make_model(decay), {.compute = options(), .retry = retry})
        .into({refer_to(params), refer_to(rest.sd), refer_to(rest.rss), refer_to(reports)}, data);
    return std::ranges::count_if(reports.to_host(), [](auto report) { return report[0] != 0; });
  };
  EXPECT_GT(failures(false), 256);
  EXPECT_EQ(failures(true), 0);
  const Doubles found = params.to_host();
  for (std::size_t k = 0; k < count; ++k) {
    if (k != 21) {
      EXPECT_NEAR(found[3 * k], height(k), 1e-7) << k;
    }
    EXPECT_NEAR(found[3 * k + 2], k == 21 ? 8 : 10, 1e-7) << k;
  }
}

INLACE_ON_EVERY_DEVICE(Batches);

TEST(BatchesOnCpu, RobustLossesEqualSingleFitsOfLongRuns) {
  Curves curves(std::vector(3, 600));
  for (std::size_t k = 0; k < curves.y.size(); k += 17) curves.y[k] += 80;
  BatchData data = curves.ragged();
  data.offsets = {};
  data.points_per_fit = 600;
  for (const Loss loss : {Loss::huber, Loss::cauchy}) {
    const FitOptions options{
        .start = usual_start, .loss = loss, .loss_scale = 2, .compute = {"cpu"}};
    expect_as_singly(make_model(decay), data, options, curves.offsets);
  }
}

TEST(BatchesOnCpu, ExactDataAndFlatPointsConverge) {
  const auto root = [](auto x, auto a, auto b) { return math::sqrt(a * x) + math::pow(x, b); };
  const Doubles x{0, 1, 2, 3, 4, 5};
  Doubles y;
  for (const double each : x) y.push_back(root(each, 7.0, 1.5));
  const Fits fits = fit_batch(root, x, y, Doubles{1, 1}, {.compute = {"cpu"}});
  EXPECT_TRUE(fits.reports[0].converged());
  EXPECT_NEAR(fits.params[0], 7, 1e-12);
  EXPECT_NEAR(fits.params[1], 1.5, 1e-12);
}

TEST(BatchesOnCpu, ASaddleOnABoundIsNotConvergence) {
  const auto product = [](auto x, auto a, auto b) { return a * b * x; };
  const Fits fits = fit_batch(product, Doubles{1, 2, 3}, Doubles{2, 4, 6}, Doubles{0, 0},
                              {.bounds = {{0}, {0}}, .compute = {"cpu"}, .retry = false});
  EXPECT_EQ(fits.reports[0].status, FitStatus::singular);
}

TEST(BatchesOnCpu, ASaddleOfFullRankIsNotConvergence) {
  const auto bell = [](auto x, auto a, auto c) { return a * math::exp(-math::square(x - c)); };
  Doubles x;
  Doubles y;
  for (int k = -20; k <= 20; ++k) x.push_back(0.2 * k);
  for (const double each : x) y.push_back(bell(each, 1.0, 1.5) + bell(each, 1.0, -1.5));
  for (const Precision precision : {Precision::f32, Precision::f64}) {
    const Fits fits = fit_batch(bell, x, y, Doubles{1, 0}, {.compute = {"cpu", precision}});
    EXPECT_TRUE(fits.reports[0].converged());
    EXPECT_NEAR(std::abs(fits.params[1]), 1.4632, 1e-3);  // SciPy's, from a start of 1
  }
}

TEST(BatchesOnCpu, NeitherAStallNorASpentBudgetIsConvergence) {
  const Doubles x{1, 2, 3, 4};
  const Doubles y{10, 20, 30, 40};
  const auto cliff = [](auto x, auto a) { return select(a < 2, a * x, -100.0); };
  EXPECT_EQ(fit_batch(cliff, x, y, Doubles{1}, {.compute = {"cpu"}}).reports[0].status,
            FitStatus::stalled);
  const FitReport hurried =
      fit_batch(cliff, x, y, Doubles{1}, {.max_iterations = 3, .compute = {"cpu"}}).reports[0];
  EXPECT_EQ(hurried.status, FitStatus::iteration_limit);
  EXPECT_EQ(hurried.iterations, 3);
}

TEST(BatchesOnCpu, UnderflowIsNotConvergence) {
  // y = 2 x, in three units of y, and then in a tiny unit of x.
  const std::vector<float> x{1, 2, 1, 2, 1, 2, 1e-20F, 2e-20F};
  const std::vector<float> y{2e-12F, 4e-12F, 2e-25F, 4e-25F, 0, 0, 2e-3F, 4e-3F};
  const Model line = make_model([](auto t, auto slope) { return slope * t; });
  const BatchData data{.points = fit_data(x, y), .points_per_fit = 2};
  const Fits fits = BatchPlan(line, {.compute = {"cpu"}, .retry = false}).run(data);
  EXPECT_TRUE(fits.reports[0].converged());
  EXPECT_NEAR(fits.params[0], 2e-12, 1e-17);
  EXPECT_EQ(fits.reports[1].status, FitStatus::not_finite_at_start);
  EXPECT_TRUE(fits.reports[2].converged());
  EXPECT_FALSE(fits.reports[3].converged());

  const Fits mended = BatchPlan(line, {.compute = {"cpu"}}).run(data);
  EXPECT_TRUE(std::ranges::all_of(mended.reports, &FitReport::converged));
  EXPECT_NEAR(mended.params[1], 2e-25, 1e-30);
  EXPECT_NEAR(mended.params[3], 2e17, 1e12);
}

TEST(BatchesOnCpu, MoreDataThanAChunkComeOutInOrder) {
  // Each fit has 64 bytes of results, so these take two chunks.
  constexpr std::size_t count = 5'000'000;
  std::vector<float> y(2 * count);
  std::vector<std::int64_t> offsets(count + 1);
  for (std::size_t k = 0; k < count; ++k) {
    y[2 * k] = y[2 * k + 1] = static_cast<float>(k + 1);
    offsets[k + 1] = offsets[k] + 2;
  }
  const Model constant{[](Model::Reals, Model::Reals b, Model::Constants) { return b[0]; }, 1};
  const BatchPlan plan(constant, {.compute = {"cpu"}});
  for (const BatchData& data :
       {BatchData{{{}, refer_to(y)}, 2}, BatchData{{{}, refer_to(y)}, 0, offsets}}) {
    const Fits fits = plan.run<float>(data);
    std::size_t right = 0;
    for (std::size_t k = 0; k < count; ++k) {
      right += std::abs(fits.params[k] / y[2 * k] - 1) < 1e-6 ? 1 : 0;
    }
    EXPECT_EQ(right, count);
  }
}

TEST(BatchesOnCpu, NewDataAndStartsCompileNothing) {
  const BatchPlan plan(make_model(decay), {.start = usual_start, .compute = {"cpu"}});
  plan.run(Curves({10, 20}).ragged());
  const auto before = backend::compilations();
  EXPECT_EQ(plan.run(Curves({0, 0, 0}).ragged()).reports[2].status, FitStatus::too_few_points);
  BatchPlan(make_model(decay), {.start = {1, 2, 3}, .compute = {"cpu"}}).run(Curves({9}).ragged());
  EXPECT_EQ(backend::compilations(), before);
}

TEST(BatchesOnCpu, SizesThatDisagreeAreNamed) {
  const auto refuses = [](const BatchData& data, const std::string& message) {
    EXPECT_THAT([&] { BatchPlan(make_model(decay), {.compute = {"cpu"}}).run(data); },
                ThrowsMessage<InputError>(HasSubstr(message)));
  };
  const Doubles four(4);
  const Doubles twelve(12);
  const FitData points{{refer_to(four)}, refer_to(twelve)};
  const dynamic::ArrayRef start = refer_to(usual_start);
  refuses({points, 5, {}, start}, "no whole number of fits of 5");
  refuses({points, 6, {}, start}, "x has 4 points, and y has 12 in fits of 6");
  refuses({points, 4, {}, refer_to(four)}, "start has 4 elements");
  refuses({points, 4}, "need a start");
  refuses({points, 0, std::vector<std::int64_t>{0, 8, 4, 12}, start}, "offset 2 is below");
  refuses({points, 0, std::vector<std::int64_t>{0, 8}, start}, "the length of y");
}

}  // namespace
}  // namespace inlace
