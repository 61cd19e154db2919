#include "integrate/lattice_kernel.hpp"

#include <array>

#include "inlace/math.hpp"
#include "integrate/vegas_map.hpp"
#include "jobs/trace.hpp"

namespace inlace::integration {
namespace {

/// From scripts/lattice.py.
constexpr std::array<std::uint32_t, 16> searched_generators{
    1,          4169308741, 1382418509, 1750158019, 173992179,  3518228117, 2111125521, 1354372935,
    1398207775, 1556100799, 3234325079, 52168933,   1026255427, 4229354005, 2684100993, 1109280101};

/// Later axes take scrambled odd numbers, whose lattices are as good as random ones.
std::uint32_t generator_of(std::size_t axis) {
  if (axis < searched_generators.size()) return searched_generators[axis];
  const std::uint64_t mixed = axis * 0x9e3779b97f4a7c15;
  return static_cast<std::uint32_t>((mixed ^ mixed >> 29) * 0xbf58476d1ce4e5b9 >> 32) | 1;
}

/// After the caller's arguments. Three numbers for each axis follow.
enum LatticeArgument { block_at, point_at, bins_at, owner_at, axes_at };

}  // namespace

double block_start(std::uint64_t block, std::size_t axis) {
  // The index of the block's first point, with its 32 bits reversed.
  std::uint32_t reversed = 0;
  for (std::uint32_t bit = (1U << 31) / largest_block; block != 0; block /= 2, bit /= 2) {
    if (block % 2 == 1) reversed |= bit;
  }
  return (reversed * generator_of(axis)) * 0x1p-32;
}

LatticeKernel::LatticeKernel(const Integrand& integrand, const SharedArguments& arguments,
                             Options options)
    : integrand_(integrand),
      arguments_(arguments),
      options_(std::move(options)),
      blocks_(*options_.precision),
      bins_(*options_.precision),
      sums_(*options_.precision) {
  options_.tuning = steady_tuning(*options_.device);
}

void LatticeKernel::add_block(std::span<const double> shift, std::size_t axis,
                              std::optional<std::size_t> bin) {
  std::vector<double>& numbers = blocks_.numbers;
  numbers.insert(numbers.end(), shift.begin(), shift.end());
  numbers.push_back(bin ? static_cast<double>(axis) : -1);
  numbers.push_back(static_cast<double>(bin.value_or(0)));
}

std::vector<dynamic::Values> LatticeKernel::trace(
    std::span<const dynamic::Values> arguments) const {
  using math::Int;
  using math::Real;
  const std::size_t dimensions = integrand_.dimensions();
  const auto own = arguments.subspan(integrand_.arguments());
  const dynamic::Values& block = own[block_at];
  const Real index = Int(own[point_at].front());

  std::vector<Real> point;
  Real weight = 1;
  for (std::size_t axis = 0; axis < dimensions; ++axis) {
    const auto number = [&](std::size_t k) { return Real(own[axes_at + 3 * axis + k].front()); };
    const Real turns = index * number(0);
    const Real shifted = (turns - floor(turns)) + Real(block[axis]);
    // The tent makes the integrand periodic, as a lattice wants it.
    const Real tent = 2 * fabs(shifted - rint(shifted));
    const math::Bool is_held = Real(block[dimensions]) == axis;
    const Real rank = select(is_held, Real(block[dimensions + 1]), 0.0) +
                      select(is_held, 1.0, double{map_bins}) * tent;
    const Real bin = min(floor(rank), map_bins - 1.0);
    const math::Traced record = math::detail::apply("to_index", {bin + axis * map_bins});
    const dynamic::Values piece =
        jobs::record_at(integrand_.arguments() + bins_at, record, bins_.element(), 3);
    const Real part = rank - bin;
    const Real mean_slope = Real(piece[1]) + Real(piece[2]) * part;
    point.push_back(number(1) + number(2) * (Real(piece[0]) + mean_slope * part));
    weight *= (mean_slope + Real(piece[2]) * part) * map_bins;
  }

  dynamic::Values sums;
  Real lost = 0;
  for (const Real value : integrand_.trace(point, Int(own[owner_at].front()), arguments)) {
    const Real term = select(isfinite(value), value * weight, 0.0);
    sums.insert(sums.end(), {term, fabs(term)});
    lost += Real(!isfinite(value));
  }
  sums.push_back(lost);
  return {sums};
}

std::span<const double> LatticeKernel::run(const Probe& probe, const VegasMap& map,
                                           std::size_t points) {
  using dynamic::Role;
  bins_.numbers.clear();
  for (const Edges& edges : map.edges) {
    for (const auto& [start, slope, bend] : smoothed(edges)) {
      bins_.numbers.insert(bins_.numbers.end(), {start, slope, bend});
    }
  }
  const dynamic::ArrayRef blocks = blocks_.as_argument(integrand_.dimensions() + 2);
  std::vector<dynamic::Argument> all = arguments_.for_kernels();
  all.insert(all.end(), {{Role::row, blocks},
                         positions(Role::column, points),
                         {Role::lookup, bins_.as_argument(3)},
                         whole_number(probe.row())});
  for (std::size_t axis = 0; axis < integrand_.dimensions(); ++axis) {
    const double step =
        static_cast<double>(generator_of(axis) % points) / static_cast<double>(points);
    const Interval side = probe.box()[axis];
    all.insert(all.end(), {{.number = step}, {.number = side.low}, {.number = side.width()}});
  }

  if (!plan_) {
    plan_.emplace(
        dynamic::Definition{[this](auto values) { return trace(values); }, dynamic::Reducer::sum},
        all, options_);
  }
  const dynamic::ArrayRef result = sums_.as_result(blocks.length, sums_per_block());
  plan_->run(all, {&result, 1});
  blocks_.numbers.clear();
  sums_.receive();
  return sums_.numbers;
}

}  // namespace inlace::integration
