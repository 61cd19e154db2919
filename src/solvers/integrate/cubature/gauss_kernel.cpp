#include "solvers/integrate/cubature/gauss_kernel.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>

#include "device/parallel.hpp"
#include "inlace/math.hpp"
#include "inlace/rule.hpp"
#include "solvers/integrate/black_box.hpp"

namespace inlace::integration {
namespace {

/// A node on [-1, 1], and its weight in each of the Moments.
struct RuleNode {
  double position;
  double weight;
  std::array<double, Moments::per_axis> in_coefficient;
  std::array<double, 2> in_end;
};
constexpr std::size_t rule_node_width = sizeof(RuleNode) / sizeof(double);

/// The rules lie one after another, from order 1 up.
template <class Whole>
Whole first_node_of(Whole order) {
  return order * (order - 1) / 2;
}

const std::vector<RuleNode>& rule_nodes() {
  static const std::vector<RuleNode> all = [] {
    std::vector<RuleNode> nodes;
    for (unsigned order = 1; order <= highest_order; ++order) {
      const Rule rule = Rule::legendre(order);
      for (unsigned k = 0; k < order; ++k) {
        RuleNode& node = nodes.emplace_back(RuleNode{2 * rule.nodes()[k] - 1, rule.weights()[k]});
        for (unsigned degree = 0; degree < order; ++degree) {
          const auto term =
              static_cast<double>(node.weight * std::legendrel(degree, node.position));
          const unsigned below = order - 1 - degree;
          if (below < Moments::per_axis)
            node.in_coefficient[below] = std::sqrt(2 * degree + 1) * term;
          node.in_end[0] += (2 * degree + 1) * (degree % 2 == 0 ? term : -term);
          node.in_end[1] += (2 * degree + 1) * term;
        }
      }
    }
    return nodes;
  }();
  return all;
}

/// Of the highest order, which is that of every rule on a line.
using PerNode = std::array<double, highest_order>;

/// Row i has each sample's weight in the slope at node i of the polynomial through them all.
/// Berrut and Trefethen, SIAM Review 46, 501 (2004), (9.4) and (9.5).
const std::array<PerNode, highest_order>& differentiation_matrix() {
  static const auto matrix = [] {
    const RuleNode* nodes = &rule_nodes()[first_node_of(highest_order)];
    const auto barycentric = [&](int k) {
      return std::pow(-1, k) * std::sqrt((1 - std::pow(nodes[k].position, 2)) * nodes[k].weight);
    };
    std::array<PerNode, highest_order> slopes{};
    for (int i = 0; i < highest_order; ++i) {
      for (int j = 0; j < highest_order; ++j) {
        if (j == i) continue;
        slopes[i][j] = barycentric(j) / barycentric(i) / (nodes[i].position - nodes[j].position);
        slopes[i][i] -= slopes[i][j];
      }
    }
    return slopes;
  }();
  return matrix;
}

/// Each sample's weight in Moments::from_rounded_nodes(), which sums each node's shift times the
/// slope there.
PerNode gains_by_rounded_nodes(const Interval& side) {
  const RuleNode* nodes = &rule_nodes()[first_node_of(highest_order)];
  const double half = side.width() / 2;
  const auto rounded = [](double x) -> double { return static_cast<float>(x); };
  PerNode gains{};
  for (int i = 0; i < highest_order; ++i) {
    const double used =
        rounded(rounded(side.middle()) + rounded(half) * rounded(nodes[i].position));
    const double shift = (used - side.middle()) / half - nodes[i].position;
    if (!std::isfinite(shift)) continue;
    const PerNode& slope = differentiation_matrix()[i];
    for (int j = 0; j < highest_order; ++j) gains[j] += nodes[i].weight * shift * slope[j];
  }
  return gains;
}

/// After the caller's arguments. The order of each axis follows.
enum GaussArgument { rules_at, boxes_at, owners_at, row_at, column_at, rows_each_at, orders_at };

/// It bounds the memory of a launch.
constexpr std::size_t most_sums_at_once = 1 << 21;
constexpr std::size_t sums_worth_a_thread = 1 << 15;

}  // namespace

std::uint64_t nodes_in(const Orders& orders) {
  return std::accumulate(orders.begin(), orders.end(), std::uint64_t{1}, std::multiplies());
}

GaussKernel::GaussKernel(const Integrand& integrand, const SharedArguments& arguments,
                         Options options)
    : integrand_(integrand),
      arguments_(arguments),
      options_(std::move(options)),
      inner_(integrand.dimensions() == 1 ? 0 : (integrand.dimensions() + 1) / 2),
      outer_(integrand.dimensions() - inner_),
      rules_(*options_.precision),
      boxes_(*options_.precision),
      sums_(*options_.precision) {
  for (const RuleNode& node : rule_nodes()) {
    std::ranges::copy(std::bit_cast<std::array<double, rule_node_width>>(node),
                      std::back_inserter(rules_.numbers));
  }
  rules_argument_ = resident_rules_.holding(rules_.as_argument(rule_node_width), *options_.device);
  options_.tuning = steady_tuning(*options_.device);
}

std::vector<dynamic::Values> GaussKernel::trace(std::span<const dynamic::Values> arguments) const {
  using math::Int;
  using math::Real;
  const std::size_t first = integrand_.arguments();
  const auto whole = [&](std::size_t at) { return Int(arguments[first + at].front()); };
  const dynamic::Element real = rules_.element();
  const Int patch = whole(row_at) / whole(rows_each_at);
  const dynamic::Values box =
      dynamic::look_up(first + boxes_at, patch, real, 2 * integrand_.dimensions());

  std::vector<Real> point;
  std::vector<dynamic::Values> inner_nodes;
  Int digits = whole(row_at) - patch * whole(rows_each_at);
  for (std::size_t axis = 0; axis < integrand_.dimensions(); ++axis) {
    if (axis == outer_) digits = whole(column_at);
    const Int order = whole(orders_at + axis);
    const bool is_last = axis + 1 == outer_ || axis + 1 == integrand_.dimensions();
    const Int digit = is_last ? digits : digits % order;
    digits /= order;
    const dynamic::Values node =
        dynamic::look_up(first + rules_at, first_node_of(order) + digit, real, rule_node_width);
    point.push_back(Real(box[2 * axis]) + Real(box[2 * axis + 1]) * Real(node[0]));
    if (axis >= outer_) inner_nodes.push_back(node);
  }

  // The product of the inner weights, with one axis's replaced by another of its node's numbers.
  const auto weight = [&](std::size_t axis, std::size_t field) {
    Real product = 1;
    for (std::size_t k = 0; k < inner_; ++k) product *= Real(inner_nodes[k][k == axis ? field : 1]);
    return product;
  };
  const Int owner(dynamic::look_up(first + owners_at, patch, dynamic::Element::i64, 1).front());
  dynamic::Values sums;
  for (const Real value : integrand_.trace(point, owner, arguments)) {
    sums.push_back(value * weight(0, 1));
    if (inner_ > 0) sums.push_back(fabs(value) * weight(0, 1));
    for (std::size_t k = 0; k < inner_ * Moments::per_axis; ++k) {
      sums.push_back(value * weight(k / Moments::per_axis, 2 + k % Moments::per_axis));
    }
  }
  return {sums};
}

void GaussKernel::run(const Orders& orders, std::span<const Patch> patches) {
  const std::size_t rows_each = nodes_in({orders.begin(), orders.begin() + outer_});
  const std::size_t sums_each = rows_each * sums_per_row() * integrand_.components();
  const std::size_t at_once = std::max<std::size_t>(most_sums_at_once / sums_each, 1);
  for (std::size_t first = 0; first < patches.size(); first += at_once) {
    const auto some = patches.subspan(first, std::min(at_once, patches.size() - first));
    arguments_.black_box != nullptr ? call(orders.front(), some) : launch(orders, some, rows_each);
    const auto gather_range = [&](std::size_t begin, std::size_t end) {
      for (std::size_t k = begin; k < end; ++k) {
        gather(orders, &sums_.numbers[k * sums_each], rows_each, some[k]);
      }
    };
    backend::parallel_ranges(std::ssize(some),
                             static_cast<std::int64_t>(sums_worth_a_thread / sums_each) + 1,
                             gather_range);
  }
}

void GaussKernel::call(int order, std::span<const Patch> patches) {
  sums_.numbers.clear();
  for (const Patch& patch : patches) {
    const Interval side = patch.box->front();
    for (const RuleNode& node : std::span(rule_nodes()).subspan(first_node_of(order), order)) {
      std::ranges::copy(arguments_.black_box->at(side.middle() + side.width() / 2 * node.position),
                        std::back_inserter(sums_.numbers));
    }
  }
}

void GaussKernel::launch(const Orders& orders, std::span<const Patch> patches,
                         std::size_t rows_each) {
  using dynamic::Role;
  boxes_.numbers.clear();
  owners_.clear();
  for (const Patch& patch : patches) {
    for (const Interval& side : *patch.box) {
      boxes_.numbers.insert(boxes_.numbers.end(), {side.middle(), side.width() / 2});
    }
    owners_.push_back(static_cast<std::int64_t>(patch.row));
  }
  const std::size_t rows = patches.size() * rows_each;
  std::vector<dynamic::Argument> all = arguments_.for_kernels();
  all.insert(all.end(),
             {rules_argument_,
              resident_boxes_.holding(boxes_.as_argument(2 * orders.size()), *options_.device),
              resident_owners_.holding({owners_.data(), dynamic::Element::i64, owners_.size()},
                                       *options_.device),
              positions(Role::row, rows),
              inner_ > 0 ? positions(Role::column, nodes_in(orders) / rows_each) : whole_number(0),
              whole_number(rows_each)});
  for (const int order : orders) all.push_back(whole_number(order));

  if (!plan_) {
    plan_.emplace(dynamic::Definition{[this](auto values) { return trace(values); },
                                      inner_ > 0 ? dynamic::Reducer::sum : dynamic::Reducer::none},
                  all, options_);
  }
  const dynamic::ArrayRef result = sums_.as_result(rows, sums_per_row() * integrand_.components());
  plan_->run(all, {&result, 1});
  sums_.receive();
}

void GaussKernel::gather(const Orders& orders, const double* sums, std::size_t rows,
                         const Patch& patch) const {
  double* const moments = patch.moments;
  const std::size_t size = Moments::size(orders.size());
  std::fill_n(moments, size * integrand_.components(), 0.0);
  std::array<const RuleNode*, most_cubature_dimensions> firsts{};
  for (std::size_t axis = 0; axis < outer_; ++axis) {
    firsts[axis] = &rule_nodes()[first_node_of(orders[axis])];
  }
  const bool has_gains = options_.precision == Precision::f32 && orders.size() == 1 &&
                         orders.front() == highest_order && arguments_.black_box == nullptr;
  const PerNode gains = has_gains ? gains_by_rounded_nodes(patch.box->front()) : PerNode{};
  auto nodes = firsts;
  for (std::size_t row = 0; row < rows; ++row) {
    double weight = 1;
    for (std::size_t axis = 0; axis < outer_; ++axis) weight *= nodes[axis]->weight;
    for (std::size_t k = 0; k < integrand_.components(); ++k, sums += sums_per_row()) {
      double* next = moments + k * size;
      *next++ += weight * sums[0];
      *next++ += weight * (inner_ > 0 ? sums[1] : std::abs(sums[0]));
      for (const double share : nodes[0]->in_end) *next++ += share * sums[0];
      *next++ += gains[row % highest_order] * sums[0];
      for (std::size_t axis = 0; axis < outer_; ++axis) {
        const double term = weight / nodes[axis]->weight * sums[0];
        for (const double share : nodes[axis]->in_coefficient) *next++ += share * term;
      }
      for (std::size_t sum = 2; sum < sums_per_row(); ++sum) *next++ += weight * sums[sum];
    }
    for (std::size_t axis = 0; axis < outer_ && ++nodes[axis] == firsts[axis] + orders[axis];
         ++axis) {
      nodes[axis] = firsts[axis];
    }
  }
}

}  // namespace inlace::integration
