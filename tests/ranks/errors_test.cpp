#include <stdexcept>

#include "inlace/gbis.hpp"
#include "ranks/each_rank.hpp"

namespace inlace {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

double shared_sum(const Communicator& ranks, const std::vector<double>& x, double literal = 1) {
  return reduce(
             shared_by(ranks), [&](auto value) { return value * literal; }, x)
      .sum();
}

/// `job` is told whether it is on rank 1. Afterwards the ranks must still be in step.
template <class Thrown, class Elsewhere = Thrown>
void expect_on_all(const std::string& message,
                   const std::function<void(const Communicator&, bool)>& job) {
  each_rank([&](const Communicator& ranks) {
    const auto call = [&] { job(ranks, ranks.rank() == 1); };
    if (ranks.rank() == 1) {
      EXPECT_THAT(call, ThrowsMessage<Thrown>(HasSubstr(message)));
    } else {
      EXPECT_THAT(call, ThrowsMessage<Elsewhere>(HasSubstr(message)));
    }
    EXPECT_EQ(shared_sum(ranks, {1, 2, 4, 8}), 15);
  });
}

TEST(SharedErrors, FromTheUsersFunction) {
  expect_on_all<std::runtime_error, Error>(
      "no such kernel", [](const Communicator& ranks, bool is_odd) {
        const auto function = [&](auto x) {
          return is_odd ? throw std::runtime_error("no such kernel") : x;
        };
        map(shared_by(ranks), function, scattered(9));
      });
}

TEST(SharedErrors, ArgumentsThatOneRankRefuses) {
  expect_on_all<InputError>("mismatched lengths", [](const Communicator& ranks, bool is_odd) {
    map(shared_by(ranks), std::plus(), scattered(9), scattered(is_odd ? 8 : 9));
  });
  expect_on_all<InputError>("does not divide", [](const Communicator& ranks, bool is_odd) {
    map(
        shared_by(ranks), [](auto x) { return x[0]; }, features(scattered(is_odd ? 8 : 9), 3));
  });
}

TEST(SharedErrors, AFullOrMissingDeviceKeepsItsType) {
  expect_on_all<DeviceError>("cpu", [](const Communicator& ranks, bool is_odd) {
    ranks.together([&] {
      const Array<double> room("cpu", is_odd ? std::size_t{1} << 58 : 1);
      shared_sum(ranks, {1, 2});
    });
  });
  expect_on_all<InputError>("no device 'cuda:99'", [](const Communicator& ranks, bool is_odd) {
    ranks.together([&] { return ranks.device(is_odd ? "cuda:99" : "cpu"); });
  });
}

TEST(SharedErrors, RanksThatDisagree) {
  expect_on_all<InputError>(
      "on rank 1: it has 0 records in argument 1, where rank 0 has 9 records",
      [](const Communicator& ranks, bool is_odd) { shared_sum(ranks, scattered(is_odd ? 0 : 9)); });
  expect_on_all<InputError>("values with the checksum", [](const Communicator& ranks, bool is_odd) {
    shared_sum(ranks, scattered(9, is_odd ? 1 : 0));
  });
  expect_on_all<InputError>("a function with the checksum",
                            [](const Communicator& ranks, bool is_odd) {
                              shared_sum(ranks, scattered(9), is_odd ? 2 : 3);
                            });
  expect_on_all<InputError>("8 records in y", [](const Communicator& ranks, bool is_odd) {
    const std::vector<double> x = scattered(is_odd ? 8 : 9);
    fit(polynomial_model(2), x, x, {.compute = shared_by(ranks)});
  });
  expect_on_all<InputError>("6 records in y", [](const Communicator& ranks, bool is_odd) {
    fit_batch(polynomial_model(1), scattered(3), scattered(is_odd ? 6 : 9), scattered(1),
              {.compute = shared_by(ranks)});
  });
}

TEST(SharedErrors, RanksThatDisagreeOnlyInTheLastElement) {
  const auto data = [](bool is_odd) {
    std::vector<double> x = scattered(300'000);
    x.back() = is_odd ? 1 : 0;
    return x;
  };
  expect_on_all<InputError>(
      "values with the checksum",
      [&](const Communicator& ranks, bool is_odd) { shared_sum(ranks, data(is_odd)); });
  expect_on_all<InputError>(" in y, where", [&](const Communicator& ranks, bool is_odd) {
    fit(polynomial_model(2), data(false), data(is_odd), {.compute = shared_by(ranks)});
  });
}

TEST(SharedErrors, ARankThatLeavesEarlyOrStaysLate) {
  for (const int jobs : {0, 2}) {
    expect_on_all<InputError>("has not made the call", [&](const Communicator& ranks, bool is_odd) {
      ranks.together([&] {
        for (int k = 0; k < (is_odd ? jobs : 1); ++k) shared_sum(ranks, {1, 2});
      });
    });
  }
}

TEST(SharedErrors, OthersThatCatchItAndGoOn) {
  expect_on_all<InputError>("gone", [](const Communicator& ranks, bool is_odd) {
    ranks.together([&] {
      if (is_odd) throw InputError("gone");
      for (int k = 0; k < 3; ++k) {
        EXPECT_THAT([&] { shared_sum(ranks, {1}); },
                    ThrowsMessage<InputError>(testing::StrEq("on rank 1: gone")));
      }
    });
  });
}

TEST(SharedErrors, BadDataAreNamedByTheirRowInTheWhole) {
  std::vector<double> x = scattered(200);
  x[150] = NAN;
  expect_on_all<InputError>(
      " 150 (counting from 0) is not finite", [&](const Communicator& ranks, bool) {
        pairs(shared_by(ranks), std::multiplies(), rows(x), cols(scattered(9))).cutoff(0.1).sum();
      });
  expect_on_all<FitError>("y is NaN in row 150", [&](const Communicator& ranks, bool) {
    fit(polynomial_model(2), scattered(200), x, {.compute = shared_by(ranks)});
  });
}

TEST(SharedErrors, ASmallMoleculeIsNotSharedAndStillStopsAll) {
  const std::vector<gbis::Atom> atoms{{1, 1.5, 0.8}, {-1, 1.7, 0.8}};
  const auto energy = [&](const Options& options, double x) {
    gbis::Plan<double> plan(atoms, {}, options);
    plan.evaluate(std::vector<math::Vec<double, 3>>{{0, 0, 0}, {x, 0, 0}});
    return plan.energy().total();
  };
  const double alone = energy({"cpu"}, 3);
  expect_on_all<InputError>("atom 2", [&](const Communicator& ranks, bool is_odd) {
    EXPECT_EQ(energy(shared_by(ranks), 3), alone);
    energy(shared_by(ranks), is_odd ? NAN : 3);
  });
}

}  // namespace
}  // namespace inlace
