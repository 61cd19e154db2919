#include <numeric>

#include "inlace/derivatives.hpp"
#include "ranks/each_rank.hpp"
#include "runtime/ranks/group.hpp"

namespace inlace {
namespace {

using dynamic::Reducer;
using dynamic::Role;
using math::Int;
using math::Real;
using testing::DoubleNear;
using testing::NanSensitiveDoubleNear;
using testing::Pointwise;

/// As each_rank(), on ranks that do not notice that their data differ. So a test can spoil, on each
/// rank, what it should not read, or mark data with the rank, to see who has done what.
void each_trusting_rank(const std::function<void(const Communicator&)>& body) {
  each_rank([&](const Communicator& ranks) {
    // A handshake takes this much from each rank, and ends with a hash of what it has.
    constexpr int header_bytes = 24;
    constexpr int hash_bytes = 8;
    Communicator::Link link = ranks.group()->link();
    link.all_gather = [&, inner = link.all_gather](auto bytes, auto counts, auto offsets) {
      inner(bytes, counts, offsets);
      if (std::ranges::count(counts, header_bytes) != std::ssize(counts)) return;
      const auto hash_at = [&](int offset) { return &bytes[offset + header_bytes - hash_bytes]; };
      for (const int offset : offsets) {
        std::memmove(hash_at(offset), hash_at(offsets[ranks.rank()]), hash_bytes);
      }
    };
    body(Communicator(link));
  });
}

/// NaN, except in this rank's share of `records` records.
std::vector<double> only_own(std::vector<double> all, std::size_t records,
                             const Communicator& ranks) {
  const auto [first, end] = ranks.group()->share_of(records);
  for (std::size_t k = 0; k < all.size(); ++k) {
    const std::size_t record = k / (all.size() / records);
    if (record < first || record >= end) all[k] = NAN;
  }
  return all;
}

/// All results of a job over points in a plane, in a row. The term has many ties, and reads both
/// indices, so a share that counted from its own start would show.
std::vector<double> pair_results(dynamic::Definition definition, std::size_t rows,
                                 std::size_t columns, const Options& options) {
  const std::vector<double> points = scattered(2 * std::max(rows, columns));
  const auto side = [&](Role role, std::size_t length) {
    return dynamic::Argument{role, {points.data(), dynamic::Element::f64, length, 2}};
  };
  const auto index = [](Role role, std::size_t length) {
    return dynamic::Argument{role, {.element = dynamic::Element::position, .length = length}};
  };
  const std::array arguments{side(Role::row, rows), side(Role::column, columns),
                             index(Role::row, rows), index(Role::column, columns)};
  const bool has_ties = definition.gradient_by.empty();
  definition.function = [&](std::span<const dynamic::Values> v) {
    const Real product = Real(v[0][0]) * Real(v[1][1]) - Real(v[0][1]) * Real(v[1][0]);
    const Real term =
        (has_ties ? floor(4 * product) : product) + Real((Int(v[2][0]) + 2 * Int(v[3][0])) % 7);
    return std::vector<dynamic::Values>{{term}};
  };
  const dynamic::Plan plan(definition, arguments, options);
  std::vector<std::vector<double>> reals;
  std::vector<std::int64_t> integers;
  std::vector<dynamic::ArrayRef> room;
  for (const auto [is_integer, width] : plan.results()) {
    if (is_integer) integers.resize(rows * width);
    room.push_back(is_integer ? detail::refer_to(integers)
                              : detail::refer_to(reals.emplace_back(rows * width)));
  }
  plan.run(arguments, room);
  std::vector<double> all(integers.begin(), integers.end());
  for (const std::vector<double>& result : reals)
    all.insert(all.end(), result.begin(), result.end());
  return all;
}

class SharedPairs : public EveryDevice {
 protected:
  /// Sums of a few hundred terms below 10, in two orders.
  static void expect_as_alone(const dynamic::Definition& definition, std::size_t rows,
                              std::size_t columns) {
    const Tuning one_shape{
        .skeleton = definition.cutoff ? Tuning::Skeleton::automatic : Tuning::Skeleton::by_columns,
        .unroll = 1};
    const std::vector<double> alone =
        pair_results(definition, rows, columns, {"cpu", {}, false, one_shape});
    each_rank([&](const Communicator& ranks) {
      EXPECT_THAT(pair_results(definition, rows, columns, {device(), {}, false, one_shape, ranks}),
                  Pointwise(NanSensitiveDoubleNear(1e-11), alone))
          << "reducer " << static_cast<int>(definition.reducer) << ", " << rows << " x " << columns;
    });
  }
};
// PoCL takes a second for each of these kernels. SharedArrays runs there.
INLACE_ON_DEVICES(SharedPairs, "cpu", "cuda");

TEST_P(SharedPairs, EveryReducerByRowsAndByColumns) {
  for (const Reducer reducer : {Reducer::sum, Reducer::min, Reducer::max, Reducer::argmin,
                                Reducer::argmax, Reducer::logsumexp, Reducer::k_smallest}) {
    for (const auto& [rows, columns] :
         {std::pair(101, 211), {5, 211}, {1, 2}, {2, 1}, {3, 0}, {0, 4}}) {
      expect_as_alone({.reducer = reducer, .k = 3}, rows, columns);
    }
  }
}

TEST_P(SharedPairs, Shortlists) {
  for (const auto& [rows, columns] : {std::pair(101, 211), {5, 611}, {1, 50}, {3, 0}}) {
    expect_as_alone({.reducer = Reducer::k_smallest, .k = 40}, rows, columns);
  }
  expect_as_alone({.reducer = Reducer::k_smallest, .k = 40, .cutoff = Cutoff{0.2, {1, 1}}}, 5, 401);
}

/// A rank that has some of the rows or of the columns must find its own among the partners.
TEST_P(SharedPairs, GradientsOfTheSmallest) {
  constexpr std::size_t k = 40;
  const auto product = [](std::span<const dynamic::Values> v) {
    return std::vector<dynamic::Values>{{Real(v[0][0]) * Real(v[1][0])}};
  };
  const dynamic::Definition job{.function = product, .reducer = Reducer::k_smallest, .k = k};
  const auto argument = [](Role role, const auto& array, std::size_t width) {
    return dynamic::Argument{role, detail::with_width(detail::refer_to(array), width)};
  };
  for (const auto& [rows, columns] : {std::pair(101, 50), {5, 211}, {70, 30}}) {
    const std::array points{scattered(rows), scattered(columns)};
    const std::array arguments{argument(Role::row, points[0], 1),
                               argument(Role::column, points[1], 1)};
    const std::vector<double> seeds = scattered(rows * k);
    std::vector<double> values(rows * k);
    std::vector<std::int64_t> chosen(rows * k);
    const std::array clues{argument(Role::row, values, k), argument(Role::row, chosen, k)};
    dynamic::Plan(job, arguments, {"cpu"})
        .run(arguments, std::array{clues[0].array, clues[1].array});
    std::array expected{std::vector<double>(rows), std::vector<double>(columns)};
    for (std::size_t place = 0; place < chosen.size(); ++place) {
      if (chosen[place] < 0) continue;
      expected[0][place / k] += seeds[place] * points[1][chosen[place]];
      expected[1][chosen[place]] += seeds[place] * points[0][place / k];
    }

    for (const std::size_t by : {0, 1}) {
      const auto derived = backward(job, arguments, {&by, 1}, std::array<std::size_t, 1>{0});
      const auto all =
          derived.arguments(arguments, std::array{argument(Role::row, seeds, k)}, clues);
      const std::vector<double>& exact = expected.at(by);
      each_rank([&](const Communicator& ranks) {
        std::vector<double> gradient(exact.size());
        dynamic::Plan(derived.definition, all, {device(), {}, false, {}, ranks})
            .run(all, std::array{detail::refer_to(gradient)});
        EXPECT_THAT(gradient, Pointwise(DoubleNear(1e-11), exact)) << "by " << by;
      });
    }
  }
}

TEST_P(SharedPairs, Gradients) {
  for (const Reducer reducer : {Reducer::sum, Reducer::max, Reducer::logsumexp}) {
    for (const int rows : {101, 5})
      expect_as_alone({.reducer = reducer, .gradient_by = {0}}, rows, 211);
  }
}

TEST_P(SharedPairs, SkipSelf) {
  for (const int size : {1, 2, 101})
    expect_as_alone({.reducer = Reducer::sum, .skip_self = true}, size, size);
}

TEST_P(SharedPairs, PeriodicCutoff) {
  const Cutoff cutoff{0.2, {1, 1}};
  expect_as_alone(
      {.reducer = Reducer::sum, .skip_self = true, .gradient_by = {0}, .cutoff = cutoff}, 401, 401);
  for (const int rows : {101, 5})
    expect_as_alone({.reducer = Reducer::argmin, .cutoff = cutoff}, rows, 401);
}

class SharedArrays : public EveryDevice {};
INLACE_ON_EVERY_DEVICE(SharedArrays);

TEST_P(SharedArrays, ARankReadsOnlyItsRowsOrItsColumns) {
  const std::vector<double> many = scattered(3001);
  const std::vector<double> few{2, 3};
  const double total = std::accumulate(many.begin(), many.end(), 0.0);
  std::vector<double> fivefold;
  std::ranges::transform(many, std::back_inserter(fivefold), [](double x) { return 5 * x; });
  each_trusting_rank([&](const Communicator& ranks) {
    const Array<double> large(device(), only_own(many, many.size(), ranks));
    const Array<double> small(device(), few);
    const auto plan =
        pairs(shared_by(ranks, device()), std::multiplies(), rows(large), cols(small)).plan(Sum());
    EXPECT_THAT(plan(rows(large), cols(small)).to_host(), Pointwise(DoubleNear(1e-14), fivefold));
    EXPECT_THAT(plan(rows(small), cols(large)).to_host(),
                Pointwise(DoubleNear(1e-10), {2 * total, 3 * total}));
  });
}

TEST(Shared, AMapInPlaceShowsWhoTookEachRow) {
  each_trusting_rank([](const Communicator& ranks) {
    std::vector<double> marks(1, ranks.rank());
    std::vector<double> x(1000, 10);
    const auto mark = [](auto value, auto table) { return value + table[table.size() - 1]; };
    map_plan(shared_by(ranks), mark, x, lookup(marks)).into(x, x, lookup(marks));
    EXPECT_TRUE(std::ranges::is_sorted(x));
    for (int rank = 0; rank < ranks.size(); ++rank) {
      EXPECT_NEAR(std::ranges::count(x, 10 + rank), 1000.0 / ranks.size(), 1);
    }
  });
}

TEST(Shared, FloatSumsKeepTheirCompensationAcrossRanks) {
  // Each rank's sum rounds in float, and the large terms cancel only once all are merged.
  const std::vector<float> terms{1e8, 1, 1, 1, 1, -1e8};
  each_rank([&](const Communicator& ranks) {
    Options options = shared_by(ranks);
    options.tuning = {.skeleton = Tuning::Skeleton::by_rows, .splits = 3};
    EXPECT_EQ(reduce(options, std::identity(), terms).sum(), 4);
  });
}

TEST(Shared, SweepOfAProductRule) {
  const std::vector<double> powers = scattered(1201);
  std::vector<double> expected(powers.size());
  for (std::size_t k = 0; k < powers.size(); ++k)
    expected[k] = std::expm1(powers[k]) / powers[k] + k / 2.0;
  each_trusting_rank([&](const Communicator& ranks) {
    const auto f = [](auto x, auto a, auto k) { return exp(a * x) + x * k; };
    const auto [values, errors] =
        quadrature(shared_by(ranks), f, axes(over(Rule::legendre(16))),
                   only_own(powers, powers.size(), ranks), indices(powers.size()))
            .with_error();
    EXPECT_THAT(values, Pointwise(DoubleNear(1e-11), expected));
    EXPECT_THAT(errors, testing::Each(testing::Lt(1e-9)));
  });
}

class SharedIntegrals : public EveryDevice {
 protected:
  static void expect_same(const Integration& shared, const Integration& alone) {
    EXPECT_EQ(shared.status, alone.status);
    EXPECT_EQ(shared.evaluations, alone.evaluations);
    EXPECT_THAT(shared.values, Pointwise(NanSensitiveDoubleNear(1e-13), alone.values));
    EXPECT_THAT(shared.errors, Pointwise(DoubleNear(1e-13), alone.errors));
    EXPECT_EQ(shared.location, alone.location);
    EXPECT_EQ(shared.map.edges.size(), alone.map.edges.size());
  }
};
INLACE_ON_DEVICES(SharedIntegrals, "cpu", "cuda");

TEST_P(SharedIntegrals, ASweepIsDealtOutAndOneIntegralSharesItsCells) {
  const auto f = [](auto x, auto a) { return sqrt(x + a); };
  for (const std::vector<double>& shifts : {std::vector<double>{0, 1, 2, 3, -0.5, 5, 6}, {0}, {}}) {
    const std::vector<Integration> alone = integrate({.compute = {device()}}, f, {0, 1}, shifts);
    each_rank([&](const Communicator& ranks) {
      std::size_t own = 0;
      const auto progress = [&](const IntegrationProgress& now) {
        return (own = now.integrals) > 0;
      };
      const std::vector<Integration> shared = integrate(
          {.progress = progress, .compute = shared_by(ranks, device())}, f, {0, 1}, shifts);
      EXPECT_NEAR(own, static_cast<double>(shifts.size()) / ranks.size(), 0.9);
      ASSERT_EQ(shared.size(), alone.size());
      for (std::size_t k = 0; k < alone.size(); ++k) expect_same(shared[k], alone[k]);
    });
  }
}

TEST_P(SharedIntegrals, MonteCarloSamples) {
  const auto f = [](auto x, auto y, auto z) { return exp(-x * y * z); };
  for (const auto method : {IntegrationMethod::qmc, IntegrationMethod::vegas}) {
    IntegrationOptions options{.rtol = 1e-6, .method = method, .compute = {device()}};
    const Integration alone = integrate(options, f, {{0, 1}, {0, 1}, {0, 1}});
    each_rank([&](const Communicator& ranks) {
      // The bytes that this rank has contributed, beyond what handshakes take.
      std::size_t sent = 0;
      Communicator::Link link = ranks.group()->link();
      link.all_gather = [&, inner = link.all_gather](auto bytes, auto counts, auto offsets) {
        if (counts[ranks.rank()] > 100) sent += counts[ranks.rank()];
        inner(bytes, counts, offsets);
      };
      IntegrationOptions shared = options;
      shared.compute.communicator = Communicator(link);
      expect_same(integrate(shared, f, {{0, 1}, {0, 1}, {0, 1}}), alone);
      EXPECT_GT(sent, 0);

      shared.rtol = 1e-15;
      shared.progress = [&](const IntegrationProgress&) { return ranks.rank() != 1; };
      EXPECT_EQ(integrate(shared, f, {{0, 1}, {0, 1}, {0, 1}}).status,
                IntegrationStatus::cancelled);
    });
  }
}

class SharedFits : public EveryDevice {};
INLACE_ON_DEVICES(SharedFits, "cpu", "cuda");

TEST_P(SharedFits, OneLinearFit) {
  // Two points leave a rank without any, and 60,001 take the kernel for large fits.
  for (const std::size_t points : {2, 3001, 60001}) {
    const std::vector<double> y = scattered(points, 1e6);
    const std::vector<double> x = scattered(points);
    const Fit alone = fit(polynomial_model(2), x, y, {.compute = {.device = "cpu"}});
    each_trusting_rank([&](const Communicator& ranks) {
      const Fit shared = fit(polynomial_model(2), Array<double>(device(), x),
                             only_own(y, points, ranks), {.compute = shared_by(ranks, device())});
      EXPECT_THAT(shared.params, Pointwise(DoubleNear(1e-14), alone.params));
      EXPECT_THAT(shared.sd, Pointwise(NanSensitiveDoubleNear(1e-14), alone.sd));
      EXPECT_EQ(shared.points, points);
    });
  }
}

TEST_P(SharedFits, ABatchAndOneNonlinearFit) {
  constexpr std::size_t fits = 301;
  const std::vector<double> t{0, 1, 2, 3, 4, 5};
  const std::vector<double> noise = scattered(fits * t.size());
  std::vector<double> times;
  std::vector<double> y(noise.size());
  for (std::size_t k = 0; k < noise.size(); ++k) {
    y[k] = std::exp(-times.emplace_back(t[k % t.size()]) / 2) + noise[k] / 100;
  }
  const auto decay = [](auto time, auto tau) { return exp(-time / tau); };
  const std::vector<double> start{1};
  const Fits alone = fit_batch(decay, t, y, start, {.compute = {.device = device()}});
  const Fit whole = fit(decay, times, y, {.start = start, .compute = {.device = device()}});
  each_trusting_rank([&](const Communicator& ranks) {
    const FitOptions options{.start = start, .compute = shared_by(ranks, device())};
    const Fits shared =
        fit_batch(decay, t, Array<double>(device(), only_own(y, fits, ranks)), start, options);
    EXPECT_THAT(shared.params, Pointwise(DoubleNear(1e-12), alone.params));
    EXPECT_THAT(shared.rss, Pointwise(DoubleNear(1e-15), alone.rss));
    EXPECT_TRUE(std::ranges::all_of(shared.reports, &FitReport::converged));
    EXPECT_THAT(fit_batch(decay, t, std::span(y).first(t.size()), start, options).params,
                Pointwise(DoubleNear(1e-12), {alone.params[0]}));
    EXPECT_NEAR(fit(decay, times, only_own(y, y.size(), ranks), options).params[0], whole.params[0],
                1e-12);
  });
}

TEST_P(SharedFits, AGlobalFit) {
  const std::vector<double> t{0, 1, 2, 3, 4, 5};
  std::vector<double> y = scattered(23 * t.size());
  for (std::size_t k = 0; k < y.size(); ++k) y[k] = std::exp(-t[k % t.size()] / 2) + y[k] / 100;
  const auto decay = [](auto time, auto a, auto tau) { return a * exp(-time / tau); };
  const std::vector<double> start{2, 1};
  // Two data sets leave some ranks without any.
  for (const std::span<const double> some : {std::span(y), std::span(y).first(2 * t.size())}) {
    const FitOptions options{.compute = {.device = device()}, .shared = {false, true}};
    const Fits alone = fit_batch(decay, t, some, start, options);
    each_trusting_rank([&](const Communicator& ranks) {
      const Fits fits = fit_batch(
          decay, t, some, start, {.compute = shared_by(ranks, device()), .shared = options.shared});
      EXPECT_THAT(fits.params, Pointwise(DoubleNear(1e-10), alone.params));
      EXPECT_THAT(fits.sd, Pointwise(DoubleNear(1e-12), alone.sd));
      EXPECT_EQ(fits.shared.value_or(Fit()).dof, some.size() / t.size() * (t.size() - 1) - 1);
    });
  }
}

}  // namespace
}  // namespace inlace
