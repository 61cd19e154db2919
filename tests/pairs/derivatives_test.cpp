#include "inlace/derivatives.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <numeric>

#include "inlace/inlace.hpp"

namespace inlace::dynamic {
namespace {

using Reals = std::vector<double>;
using Positions = std::vector<std::size_t>;

Argument array_of(Role role, const Reals& reals) {
  return {role, {reals.data(), Element::f64, reals.size()}};
}

Reals result_of(const Definition& job, std::span<const Argument> arguments, const Domain& domain) {
  const Plan plan = Plan(job, arguments, {.device = "cpu"}).over(domain);
  Reals result(plan.rows(arguments));
  plan.run(arguments, std::array{array_of(Role::row, result).array});
  return result;
}

class DerivedJob : public testing::Test {
 protected:
  Reals x{0.1, 0.7, 1.9};
  Reals y{0.3, 1.1, 1.4, 2.0};
  std::vector<Argument> arguments{array_of(Role::row, x), array_of(Role::column, y),
                                  Argument{.number = 0.8}};
  Domain domain =
      Domain().groups(std::vector<std::int64_t>{0, 2, 3}, std::vector<std::int64_t>{0, 1, 4});
  Definition job{[](std::span<const Values> values) {
                   const math::Real xi(values[0][0]), yj(values[1][0]), a(values[2][0]);
                   return std::vector<Values>{{sin(a * xi * yj) + yj * yj}};
                 },
                 Reducer::logsumexp};

  Reals run(const Derivative& derived, const Argument& vector) {
    Reals rests(x.size());
    Reals shifts(x.size());
    const std::array clues{array_of(Role::row, rests), array_of(Role::row, shifts)};
    if (derived.clues != Reducer::none) {
      Plan({job.function, derived.clues}, arguments, {.device = "cpu"})
          .over(domain)
          .run(arguments, std::array{clues[0].array, clues[1].array});
    }
    return result_of(derived.definition, derived.arguments(arguments, {&vector, 1}, clues),
                     derived.is_transposed ? domain.transposed() : domain);
  }

  /// Of the results, by central differences, which are good to 1e-9 here.
  Reals slopes_by(double& number) {
    constexpr double step = 1e-5;
    number += step;
    Reals slopes = result_of(job, arguments, domain);
    number -= 2 * step;
    const Reals below = result_of(job, arguments, domain);
    number += step;
    for (std::size_t i = 0; i < x.size(); ++i) slopes[i] = (slopes[i] - below[i]) / (2 * step);
    return slopes;
  }
};

TEST_F(DerivedJob, BackwardByTwinsAddsBothPartsInOneJob) {
  const Reals seed{2, -3, 5};
  const Reals weights{0.5, 4, -1};
  const Reals scales{3, 0.25, 7};
  arguments = {arguments[0], array_of(Role::column, x), arguments[2],
               array_of(Role::column, weights), array_of(Role::row, scales)};
  job = {[inner = job.function](std::span<const Values> values) {
           const math::Real term(inner(values)[0][0]);
           return std::vector<Values>{{term * math::Real(values[3][0]) / math::Real(values[4][0])}};
         },
         Reducer::sum};
  EXPECT_FALSE(domain.is_symmetric());
  domain = Domain().exclude(std::vector<std::array<std::int64_t, 2>>{{0, 2}, {2, 0}});
  EXPECT_TRUE(domain.is_symmetric());

  const std::vector<Twin> twins{{0, 1}};
  const Reals gradient =
      run(backward_by_twins(job, arguments, twins, twins, Positions{0}), array_of(Role::row, seed));
  for (std::size_t k = 0; k < x.size(); ++k) {
    const Reals slopes = slopes_by(x[k]);
    EXPECT_NEAR(gradient[k], std::inner_product(seed.begin(), seed.end(), slopes.begin(), 0.0),
                1e-7);
  }
  const std::vector<Twin> two_rows{{0, 4}};
  EXPECT_THROW(backward_by_twins(job, arguments, two_rows, two_rows, Positions{0}), InputError);
}

TEST_F(DerivedJob, BackwardAgreesWithDifferences) {
  const Reals seed{2, -3, 5};
  for (const Reducer reducer : {Reducer::sum, Reducer::logsumexp}) {
    job.reducer = reducer;
    for (const std::size_t by : {0, 1}) {
      const Reals gradient =
          run(backward(job, arguments, Positions{by}, Positions{0}), array_of(Role::row, seed));
      Reals& points = by == 0 ? x : y;
      ASSERT_EQ(gradient.size(), points.size());
      for (std::size_t k = 0; k < points.size(); ++k) {
        const Reals slopes = slopes_by(points[k]);
        EXPECT_NEAR(gradient[k], std::inner_product(seed.begin(), seed.end(), slopes.begin(), 0.0),
                    1e-8);
      }
    }
  }
}

TEST_F(DerivedJob, ForwardAndBackwardByANumberAgreeWithDifferences) {
  const Reals slopes = slopes_by(std::get<double>(arguments[2].number));
  const Reals tangent = run(forward(job, arguments, Positions{2}), Argument{.number = 2.0});
  const Reals shares =
      run(backward(job, arguments, Positions{2}, Positions{0}), array_of(Role::row, x));
  for (std::size_t i = 0; i < x.size(); ++i) {
    EXPECT_NEAR(tangent[i], 2 * slopes[i], 1e-8);
    EXPECT_NEAR(shares[i], x[i] * slopes[i], 1e-8);
  }
}

TEST_F(DerivedJob, ByColumnsRunsOverTheTransposedDomain) {
  job.reducer = Reducer::sum;
  const Reals ones(x.size(), 1);
  const std::array seeds{array_of(Role::row, ones)};
  Reals gradient(y.size());
  const std::array results{array_of(Role::row, gradient).array};

  const Derivative by_columns = backward(job, arguments, Positions{1}, Positions{0});
  const std::vector<Argument> all = by_columns.arguments(arguments, seeds);
  Plan(by_columns.definition, all, {.device = "cpu"}).over(domain.transposed()).run(all, results);
  EXPECT_NEAR(gradient[3], 0.8 * x[2] * std::cos(0.8 * x[2] * y[3]) + 2 * y[3], 1e-14);
}

TEST_F(DerivedJob, RefusesWhatHasNoDerivative) {
  EXPECT_THROW(backward(job, arguments, Positions{0, 1}, Positions{0}), InputError);
  EXPECT_THROW(backward(job, arguments, Positions{3}, Positions{0}), InputError);
  EXPECT_THROW(backward(job, arguments, Positions{0}, Positions{1}), InputError);
  EXPECT_THROW(forward(job, arguments, Positions{0}).arguments(arguments, {}), InputError);
  job.reducer = Reducer::argmin;
  EXPECT_THROW(forward(job, arguments, Positions{0}), InputError);

  const Definition second_record{[](std::span<const Values> /*values*/) {
    return std::vector<Values>{look_up(1, 1, Element::f64, 1)};
  }};
  const std::array with_table{array_of(Role::row, x), array_of(Role::lookup, y)};
  const Derivative derived = backward(second_record, with_table, Positions{1}, Positions{0});
  EXPECT_THROW(result_of(derived.definition, derived.arguments(with_table, with_table), {}),
               InputError);
}

}  // namespace
}  // namespace inlace::dynamic
