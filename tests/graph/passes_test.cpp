// Each pass against what its header promises.

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <numbers>
#include <optional>
#include <set>

#include "graph/approximate.hpp"
#include "graph/contract.hpp"
#include "graph/hoist.hpp"
#include "graph/lower.hpp"
#include "graph/oracle.hpp"
#include "graph/random_inputs.hpp"
#include "graph/recorded.hpp"
#include "graph/schedule.hpp"
#include "graph/simplify.hpp"
#include "graph/variants.hpp"
#include "inlace/map.hpp"

namespace inlace::graph {
namespace {

using math::Bool;
using math::Real;
using testing::ElementsAre;
using testing::IsEmpty;
using testing::UnorderedElementsAre;

TEST(Operations, NoRowHidesAnother) {
  for (const Operation& row : operations()) {
    EXPECT_EQ(find_operation(row.name, row.operand), &row) << row.name;
  }
}

constexpr std::uint64_t rows = 0;
constexpr std::uint64_t columns = 1;

bool identical(double a, double b) {
  return Value::of(a).bits == Value::of(b).bits || (std::isnan(a) && std::isnan(b));
}

class Simplify : public Recorded {
 protected:
  /// Small expressions over few leaves, so that every rule meets its pattern often.
  Nodes dense_expressions(unsigned seed) {
    std::mt19937_64 random(seed);
    Nodes reals{node_of(input(0)), node_of(input(1))};
    Nodes conditions{node_of(Bool(true)), node_of(Bool(false)), node_of(input(0) < input(1))};
    constexpr std::array literals{0.0, -0.0, 1.0, -1.0, 2.0, -0.5, HUGE_VAL};
    const auto pick = [&](const Nodes& from) { return from[random() % from.size()]; };
    const auto operand = [&] {
      return random() % 4 == 0 ? graph.literal(literals[random() % literals.size()]) : pick(reals);
    };
    constexpr std::array ops{Op::add, Op::sub, Op::mul, Op::div};
    for (int k = 0; k < 10; ++k) {
      reals.push_back(graph.add({ops[random() % ops.size()], Type::real, {operand(), operand()}}));
      reals.push_back(graph.add({Op::neg, Type::real, {operand()}}));
      conditions.push_back(graph.add({Op::logical_not, Type::boolean, {pick(conditions)}}));
      conditions.push_back(graph.add({k % 2 == 0 ? Op::logical_and : Op::logical_or,
                                      Type::boolean,
                                      {pick(conditions), pick(conditions)}}));
      reals.push_back(
          graph.add({Op::select, Type::real, {pick(conditions), operand(), operand()}}));
    }
    return reals;
  }

  static constexpr std::array specials{0.0, -0.0, 1.0, -3.0, 0.1, HUGE_VAL, -HUGE_VAL, double(NAN)};
};

TEST_F(Simplify, KeepsEveryBitAndIsIdempotent) {
  std::size_t changed = 0;
  for (unsigned seed = 0; seed < 100 * rounds(); ++seed) {
    const Nodes before = dense_expressions(seed);
    const Nodes after = simplify(graph, before);
    ASSERT_EQ(simplify(graph, after), after) << "seed " << seed;
    changed += before != after;

    Interpreter original(graph, before, Precision::f64);
    Interpreter simpler(graph, after, Precision::f64);
    for (const double x : specials) {
      for (const double y : specials) {
        const auto inputs = [&](const Node& node, auto) { return Value::of(node.payload ? y : x); };
        original.run(inputs);
        simpler.run(inputs);
        for (std::size_t k = 0; k < before.size(); ++k) {
          ASSERT_PRED2(identical, original[before[k]].real(), simpler[after[k]].real())
              << fmt::format("seed {}, root {}, at {} and {}", seed, k, x, y);
        }
      }
    }
  }
  EXPECT_GT(changed, 90U);
}

TEST_F(Simplify, TurnsSmallPowersIntoProductsWithTheSameSpecialValues) {
  const Real x = input(0);
  for (int halves = -34; halves <= 34; ++halves) {
    const double power = halves / 2.0;
    const bool is_small = std::abs(power) <= 16;
    EXPECT_EQ(graph[node_of(pow(x, power))].op != Op::pow, is_small && halves % 2 == 0) << power;
    EXPECT_EQ(graph[node_of(pow(x * x, power))].op != Op::pow, is_small) << power;
    for (const double at : {0.0, -0.0, -1.0, -2.0, HUGE_VAL, -HUGE_VAL, double(NAN)}) {
      EXPECT_PRED2(identical, evaluate(pow(x, power), {at}), std::pow(at, power)) << power;
      EXPECT_PRED2(identical, evaluate(pow(x * x, power), {at}), std::pow(at * at, power)) << power;
    }
  }
}

TEST_F(Simplify, UndoesOnlyTheRootOfASumOfSquares) {
  const math::Vec v{input(0), input(1)};
  EXPECT_EQ(node_of(square(norm(v))), node_of(norm2(v)));
  EXPECT_TRUE(std::isnan(evaluate(square(sqrt(v[0])), {-1})));
}

TEST_F(Simplify, KeepsTheSignOfAZeroPlusZero) {
  // -0 is not less than zero, yet it is no square.
  const Real x = input(0);
  EXPECT_PRED2(identical, evaluate(x * x * -0.0 + 0.0, {1}), 0.0);
  EXPECT_PRED2(identical, evaluate(pow(x * x * -0.0, 0.5), {1}), 0.0);
}

/// Runs all passes on a random graph, and compares the result with the graph as it was.
void compare_lowered(unsigned seed, Arithmetic arithmetic, Processor processor, Tally& tally) {
  Graph graph;
  const Nodes roots = RandomGraph(graph, seed).roots(12);
  const Nodes simpler = simplify(graph, roots);
  EXPECT_EQ(simplify(graph, simpler), simpler) << "seed " << seed;
  const Nodes lowered =
      lower(graph, optimize(graph, roots, arithmetic, processor, true), arithmetic, processor);

  constexpr int points = 8;
  const RandomInputs inputs(points, points, seed);
  Oracle oracle(graph, roots, arithmetic.precision);
  Interpreter interpreter(graph, lowered, arithmetic.precision);
  tally.begin(fmt::format("seed {}", seed));
  for (int point = 0; point < points; ++point) {
    oracle.run(inputs.at(point, point));
    interpreter.run(inputs.at(point, point));
    for (std::size_t k = 0; k < roots.size(); ++k) {
      tally.add(interpreter[lowered[k]].real(), oracle[roots[k]], k, point);
    }
  }
}

TEST(AllPasses, KeepTheValueOfRandomGraphs) {
  Tally tally;
  for (unsigned seed = 0; seed < 48 * rounds(); ++seed) {
    const Arithmetic arithmetic{seed & 1 ? Precision::f32 : Precision::f64, (seed & 2) != 0};
    compare_lowered(seed, arithmetic, seed & 4 ? Processor::cpu : Processor::gpu, tally);
  }
  EXPECT_TRUE(tally.verdict());
}

class Passes : public Recorded {
 protected:
  NodeId regrouped(Real root, Precision precision = Precision::f64) {
    return regroup_products(graph, Nodes{node_of(root)}, precision)[0];
  }
  NodeId contracted(Real root, bool fast = false) {
    return contract(graph, Nodes{node_of(root)}, fast)[0];
  }
  NodeId approximated(Real root, bool has_fast_log2 = false) {
    return approximate(graph, Nodes{node_of(root)}, has_fast_log2)[0];
  }
  Nodes hoisted(Real root, std::uint64_t axis, const Nodes& given = {}) {
    return hoistable(graph, Nodes{node_of(root)}, on_axis(axis) | on_device, given);
  }

  /// The expensive operations and the branches around them, as in "if { sin } unless { exp }".
  std::string outline(const std::vector<Real>& roots, const Nodes& given = {}) {
    std::vector<std::string_view> words;
    for (const Step& step : schedule(graph, nodes_of(roots), given)) {
      const Operation& row = operation(graph[step.node].op);
      if (step.kind == Step::Kind::compute && row.cost > 1) words.push_back(row.name);
      if (step.kind == Step::Kind::if_true) words.emplace_back("if {");
      if (step.kind == Step::Kind::if_false) words.emplace_back("unless {");
      if (step.kind == Step::Kind::end) words.emplace_back("}");
    }
    return fmt::format("{}", fmt::join(words, " "));
  }

  const Real c = input(0);
  const Real x = input(1, rows);
  const Real y = input(2, columns);
  const Real z = input(3, columns);
  const Real r = x - y;
};

TEST_F(Passes, HoistTheLargestPartsThatNeedOneAxis) {
  const Real root = select(r < 0, sin(x * c) * r, exp(y) * cos(c) + r);
  EXPECT_THAT(hoistable(graph, Nodes{node_of(root)}, 0), ElementsAre(node_of(cos(c))));
  EXPECT_THAT(hoisted(root, rows, {node_of(cos(c))}),
              UnorderedElementsAre(node_of(x), node_of(sin(x * c))));
  EXPECT_THAT(hoisted(root, columns), UnorderedElementsAre(node_of(y), node_of(exp(y) * cos(c))));
}

TEST_F(Passes, HoistNoLeafNoBooleanAndNothingGiven) {
  EXPECT_THAT(hoistable(graph, Nodes{node_of(r * c + 2)}, 0), IsEmpty());
  EXPECT_THAT(hoisted(select(sin(x) < 0, y, z), rows), ElementsAre(node_of(sin(x))));
  EXPECT_THAT(hoisted(sin(x) * y, rows, {node_of(sin(x))}), IsEmpty());
}

TEST_F(Passes, RegroupFactorsThatVaryAlike) {
  EXPECT_EQ(regrouped(c * r * y), node_of((c * y) * r));
  EXPECT_EQ(regrouped(y * r * z), node_of((y * z) * r));
  const NodeId negated = regrouped(-(r * c));
  EXPECT_EQ(graph[negated].op, Op::mul) << "the sign belongs with the constant";
  EXPECT_EQ(evaluate(negated, {3, 7, 2}), -15);
}

TEST_F(Passes, RegroupNothingThatGainsNothing) {
  const Real shared = c * r;
  for (const Real root : {r * x * y, c * y * z, shared * y + shared}) {
    EXPECT_EQ(regrouped(root), node_of(root));
  }
}

TEST_F(Passes, RegroupNoLiteralsOutOfRange) {
  const Real root = 1e30 * r * 1e30;
  EXPECT_EQ(regrouped(root, Precision::f32), node_of(root));
  EXPECT_EQ(regrouped(root, Precision::f64), node_of(1e30 * 1e30 * r));
}

TEST_F(Passes, ContractAProductIntoItsOnlyUse) {
  // (1 + e)(1 - e) rounds to 1, so that only a fused operation sees the e^2.
  constexpr double e = 0x1p-30;
  const std::vector<double> inputs{1, 1 + e, 1 - e, -1};
  EXPECT_EQ(evaluate(contracted(x * y + z), inputs), -e * e);
  EXPECT_EQ(evaluate(contracted(x * y - c), inputs), -e * e);
  EXPECT_EQ(evaluate(contracted(c - x * y), inputs), e * e);
  for (const Real root : {(x * y + z) / (x * y), y * z + x}) {
    EXPECT_EQ(contracted(root), node_of(root)) << "the product is shared, or can be hoisted";
  }
}

TEST_F(Passes, ContractProductsThatMayCancelOnlyUnderFast) {
  const Real difference = x * y - x * z;
  EXPECT_EQ(contracted(difference), node_of(difference));
  EXPECT_EQ(graph[contracted(difference, true)].op, Op::mul_add);
  EXPECT_EQ(graph[contracted(y * y + z * z)].op, Op::mul_add);
}

TEST_F(Passes, ApproximateWithBaseTwoAndReciprocals) {
  EXPECT_EQ(approximated(exp(r)), node_of(exp2(r * std::numbers::log2e)));
  EXPECT_EQ(approximated(log(r), true), node_of(log2(r) * std::numbers::ln2));
  EXPECT_EQ(approximated(log(r), false), node_of(log(r)));
  EXPECT_EQ(approximated(y / sqrt(r)), node_of(y * rsqrt(r)));
  EXPECT_EQ(approximated(y / (r * sqrt(r))), node_of(y * pow(rsqrt(r), 3)));
  EXPECT_EQ(approximated(r / y), node_of(r * (1 / y)));
  EXPECT_EQ(approximated(y / r), node_of(y / r));
}

TEST_F(Passes, BranchAroundExpensiveSidesOnly) {
  EXPECT_EQ(outline({select(r < 0, x * y, x + y)}), "");
  EXPECT_EQ(outline({select(r < 0, sin(x), y)}), "if { sin }");
  EXPECT_EQ(outline({select(r < 0, y, select(x < 0, tan(x), z))}), "unless { if { tan } }");
}

TEST_F(Passes, BranchAroundNothingThatIsNeededAnyway) {
  EXPECT_EQ(outline({select(r < 0, sin(x), y), sin(x)}), "sin");
  EXPECT_EQ(outline({select(r < 0, cos(sin(x)), sin(x) + 1)}), "sin if { cos }");
  EXPECT_EQ(outline({select(r < 0, sin(x), y)}, {node_of(sin(x))}), "");
}

TEST_F(Passes, ShareABranchUnlessOneSelectNeedsTheOther) {
  const Real first = select(r < 0, sin(x), y);
  EXPECT_EQ(outline({first, select(r < 0, cos(x), z)}), "if { sin cos }");
  EXPECT_EQ(outline({select(r < 0, cos(first), first)}), "if { sin } if { cos }");
}

/// Follows a schedule. A node is visible once computed, until a branch that it does not escape
/// ends.
testing::AssertionResult is_in_order(const Graph& graph, const Nodes& roots) {
  std::vector<std::set<NodeId>> scopes(1);
  const auto is_visible = [&](NodeId id) {
    return std::ranges::any_of(scopes, [&](const auto& scope) { return scope.contains(id); });
  };
  std::size_t computed = 0;
  for (const Step& step : schedule(graph, roots, {})) {
    const Node node = graph[step.node];
    const bool is_ready = step.kind == Step::Kind::compute
                              ? std::ranges::all_of(node.operands(), is_visible)
                              : is_visible(step.node);
    if (!is_ready) return testing::AssertionFailure() << "node " << step.node << " comes early";
    if (step.kind == Step::Kind::compute) {
      scopes.back().insert(step.node);
      ++computed;
    } else if (step.kind == Step::Kind::end) {
      for (const NodeId id : step.settled) {
        if (!is_visible(graph[id].slots[step.side]))
          return testing::AssertionFailure() << id << " lacks its side";
      }
      scopes.pop_back();
      for (const NodeId id : step.settled) {
        if (!is_visible(graph[id].slots[3 - step.side]))
          return testing::AssertionFailure() << id << " lacks its other side";
      }
      scopes.back().insert(step.settled.begin(), step.settled.end());
      computed += step.settled.size();
      scopes.back().insert(step.escaping.begin(), step.escaping.end());
    } else {
      scopes.emplace_back();
    }
  }
  if (computed != graph.reachable(roots).size() || !std::ranges::all_of(roots, is_visible)) {
    return testing::AssertionFailure() << "a node is missing or is computed twice";
  }
  return testing::AssertionSuccess();
}

TEST(Schedule, ComputesEachNodeOnceAndBeforeItsUses) {
  for (unsigned seed = 0; seed < 100 * rounds(); ++seed) {
    Graph graph;
    const Nodes roots = RandomGraph(graph, seed).roots(12);
    EXPECT_TRUE(is_in_order(graph, roots)) << "seed " << seed;
  }
}

const std::vector<double> starts{0.25, -0.5, 0.75};

TEST(LargeGraphs, MayBeAstronomicalAsTrees) {
  // Each step uses x three times, so the tree has 3^200 leaves.
  const auto orbit = [](auto x) {
    for (int k = 0; k < 200; ++k) x = math::select(x < 2, (x + x) * 0.5, -x);
    return x;
  };
  const auto with_slope = [&](Real x) { return orbit(x) + math::derivative(orbit, x); };
  EXPECT_THAT(map({.device = "cpu"}, with_slope, starts), ElementsAre(1.25, 0.5, 1.75));
}

/// 50,000 operations that need no rounding, and each of which changes the result.
template <class T>
T long_chain(T x, T step) {
  for (int k = 0; k < 10'000; ++k) x = math::fabs(-(x + step) * 2) * 0.5;
  return x;
}

TEST_F(Passes, TakeALongChainWithoutRecursion) {
  const Real chain = long_chain(x, y);
  const Real backward =
      math::gradient([](auto v) { return long_chain(v[0], v[1]); }, math::Vec{x, y})[1];
  const Real forward = math::derivative([&](Real step) { return long_chain(x, step); }, y);
  ASSERT_GE(graph.reachable(Nodes{node_of(chain)}).size(), 50'000U);

  const Arithmetic fast{.fast = true};
  const Nodes roots = lower(
      graph,
      optimize(graph, nodes_of(std::array{chain, backward, forward}), fast, Processor::cpu, true),
      fast, Processor::cpu);
  EXPECT_EQ(schedule(graph, roots, {}).size(), graph.reachable(roots).size());
  EXPECT_THAT(hoistable(graph, roots, on_axis(rows) | on_device), ElementsAre(node_of(x)));
  EXPECT_EQ(evaluate(roots[0], {0, 1, 0.5}), 5001);
  EXPECT_EQ(evaluate(roots[1], {0, 1, 0.5}), 10'000);
  EXPECT_EQ(evaluate(roots[2], {0, 1, 0.5}), 10'000);
}

TEST(LargeGraphs, RunOnTheCpu) {
  std::vector<double> expected(starts.size());
  std::ranges::transform(starts, expected.begin(), [](double x) { return long_chain(x, x); });
  EXPECT_EQ(map(
                {.device = "cpu"}, [](Real x) { return long_chain(x, x); }, starts),
            expected);
}

TEST(Recordings, RefuseAValueFromAnotherOrFromNone) {
  std::optional<Real> kept;
  const Options options{.device = "cpu"};
  map(
      options, [&](Real x) { return *(kept = x); }, starts);

  const auto says = [](const char* words) {
    return testing::ThrowsMessage<InputError>(testing::HasSubstr(words));
  };
  EXPECT_THAT([&] { return sqrt(*kept); }, says("only inside a function"));
  EXPECT_THAT(
      [&] {
        map(
            options, [&](Real x) { return x + *kept; }, starts);
      },
      says("another call"));
  EXPECT_THAT(
      [&] {
        map(
            options, [&](Real) { return *kept; }, starts);
      },
      says("another call"));
  const auto nested = [&](Real outer) {
    map(
        options, [&](Real inner) { return inner + outer; }, starts);
    return outer;
  };
  EXPECT_THAT([&] { map(options, nested, starts); }, says("another call"));
  EXPECT_EQ(map(
                options, [](Real x) { return x; }, starts),
            starts)
      << "tracing goes on afterwards";
}

}  // namespace
}  // namespace inlace::graph
