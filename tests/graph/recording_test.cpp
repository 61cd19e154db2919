#include <gmock/gmock.h>

#include <optional>

#include "inlace/map.hpp"

namespace inlace::graph {
namespace {

using math::Real;

TEST(Recordings, RefuseAValueFromAnotherOrFromNone) {
  const std::vector<double> numbers{0.25, -0.5, 0.75};
  std::optional<Real> kept;
  const Options options{.device = "cpu"};
  map(
      options, [&](Real x) { return *(kept = x); }, numbers);

  const auto says = [](const char* words) {
    return testing::ThrowsMessage<InputError>(testing::HasSubstr(words));
  };
  EXPECT_THAT([&] { return sqrt(*kept); }, says("only inside a function"));
  EXPECT_THAT(
      [&] {
        map(
            options, [&](Real x) { return x + *kept; }, numbers);
      },
      says("another call"));
  EXPECT_THAT(
      [&] {
        map(
            options, [&](Real) { return *kept; }, numbers);
      },
      says("another call"));
  const auto nested = [&](Real outer) {
    map(
        options, [&](Real inner) { return inner + outer; }, numbers);
    return outer;
  };
  EXPECT_THAT([&] { map(options, nested, numbers); }, says("another call"));
  EXPECT_EQ(map(
                options, [](Real x) { return x; }, numbers),
            numbers)
      << "tracing goes on afterwards";
}

}  // namespace
}  // namespace inlace::graph
