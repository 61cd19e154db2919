#include "runtime/geometry.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "codegen/job.hpp"
#include "ir/recording.hpp"
#include "ir/simplify.hpp"
#include "runtime/images.hpp"

namespace inlace::runtime {
namespace {

using dynamic::Argument;
using dynamic::Role;
using math::Real;

std::vector<Geometry::Coordinate> coordinates_of(std::vector<std::size_t> named, Role role,
                                                 std::span<const Argument> arguments) {
  if (named.empty()) {
    named.push_back(std::ranges::find(arguments, role, &Argument::role) - arguments.begin());
  }
  std::vector<Geometry::Coordinate> coordinates;
  for (const std::size_t k : named) {
    if (k >= arguments.size() || arguments[k].role != role ||
        codegen::type_of(arguments[k].array.element) != ir::Type::real) {
      throw InputError(fmt::format("a cutoff needs the positions of the {} as an array of reals",
                                   role == Role::row ? "rows" : "columns"));
    }
    for (std::size_t c = 0; c < arguments[k].array.width; ++c) coordinates.push_back({k, c});
  }
  return coordinates;
}

/// Where the terms take the difference of the two positions, they get the offset that the cutoff
/// tests. A force then turns around exactly with its pair, and the distance is computed once.
void share_offsets(std::vector<dynamic::Values>& terms, const Position& own, const Image& image) {
  ir::Graph& graph = ir::Recording::current().graph();
  std::vector<std::array<ir::NodeId, 3>> differences;
  for (std::size_t k = 0; k < own.size(); ++k) {
    const ir::NodeId row = ir::node_of(own[k]);
    const ir::NodeId column = ir::node_of(image.position[k]);
    differences.push_back({row, column, ir::node_of(image.offset[k])});
    differences.push_back({column, row, ir::node_of(0.0 - image.offset[k])});
  }
  const auto stands_for = [&](ir::NodeId id, ir::NodeId value) {
    while (id != value && graph[id].op == ir::Op::variable) id = graph[id].slots[0];
    return id == value;
  };
  const auto rule = [&](const ir::Node& node, ir::NodeId /*original*/) {
    for (const auto [a, b, offset] : differences) {
      if (node.op == ir::Op::sub && stands_for(node.slots[0], a) && stands_for(node.slots[1], b))
        return offset;
    }
    return graph.add(node);
  };
  for (dynamic::Values& term : terms) {
    std::ranges::transform(ir::rewrite(graph, ir::nodes_of(term), rule), term.begin(), ir::traced);
  }
}

}  // namespace

Geometry::Geometry(const Cutoff& cutoff, const dynamic::Definition& definition,
                   std::span<const Argument> arguments, Precision precision)
    : cutoff_(cutoff),
      rows_(coordinates_of(definition.row_position, Role::row, arguments)),
      columns_(coordinates_of(definition.column_position, Role::column, arguments)),
      lattice_(cutoff.box, rows_.size()) {
  if (rows_.size() != columns_.size()) {
    throw InputError(
        fmt::format("the positions of the rows have {} coordinates and those of the "
                    "columns have {}",
                    rows_.size(), columns_.size()));
  }
  check_lengths();
  check_radii(arguments);

  const auto element = [&](const Coordinate& c) { return arguments[c.argument].array.element; };
  for (std::size_t k = 0; k < rows_.size(); ++k) {
    if (element(rows_[k]) != element(rows_[0]) || element(columns_[k]) != element(rows_[0]) ||
        bytes_of(element(rows_[0])) < sizeof(float)) {
      throw InputError("with a cutoff, positions must be all float or all double");
    }
  }
  is_float_ = precision == Precision::f32 || element(rows_[0]) == dynamic::Element::f32;
  check_range();
}

double Geometry::longest_length() const {
  constexpr double longest_in_f32 = 1e18;
  constexpr double longest_in_f64 = 1e150;
  return is_float_ ? longest_in_f32 : longest_in_f64;
}

void Geometry::check_range() const {
  const double longest = longest_length();
  std::vector<double> lengths = lattice_.sides();
  lengths.push_back(cutoff_.radius);
  if (lattice_.is_oblique())
    lengths.insert(lengths.end(), {lattice_.shortest(), lattice_.longest()});
  for (const double length : lengths) {
    if (std::isfinite(length) && (length > longest || length < 1 / longest)) {
      throw InputError(
          fmt::format("in {}, a cutoff or a side of the box lies between {:g} and {:g} or is inf, "
                      "and {} does not",
                      is_float_ ? "f32" : "f64", 1 / longest, longest, length));
    }
  }
}

void Geometry::check_lengths() const {
  const double radius = cutoff_.radius;
  const std::optional<double>& skin = cutoff_.skin;
  if (!(radius > 0))
    throw InputError(fmt::format("the cutoff is {}, and must be positive", radius));
  if (skin && (*skin < 0 || !std::isfinite(*skin))) {
    throw InputError(fmt::format("the skin is {}, and must be finite and not negative", *skin));
  }
  const double side = lattice_.shortest();
  // The length of an oblique vector is rounded.
  if (std::isfinite(radius) && radius > side / 2 * (lattice_.is_oblique() ? 1 + 1e-14 : 1)) {
    throw InputError(fmt::format(
        "the cutoff {} is above half the box's {} of {}, so a point could meet two images of "
        "another; use a cutoff of at most {}",
        radius, lattice_.is_oblique() ? "shortest period" : "side", side, side / 2));
  }
}

void Geometry::check_radii(std::span<const Argument> arguments) const {
  if (has_radii() && std::isfinite(cutoff_.radius)) {
    throw InputError("a cutoff has one radius for all pairs or a radius per point, and not both");
  }
  for (const std::size_t side : {0, 1}) {
    const std::optional<std::size_t> k = radii(side);
    if (k && (*k >= arguments.size() || arguments[*k].array.width != 1 ||
              arguments[*k].role != (side == 0 ? Role::row : Role::column) ||
              arguments[*k].array.element != arguments[rows_[0].argument].array.element)) {
      throw InputError(fmt::format(
          "the radii of the {0}s must be one real for each {0}, of the positions' type, which "
          "argument {1} is not",
          side == 0 ? "row" : "column", *k + 1));
    }
  }
}

std::vector<std::size_t> Geometry::arguments() const {
  std::vector<std::size_t> read;
  for (const std::size_t side : {0, 1}) {
    for (const Coordinate& c : side == 0 ? rows_ : columns_) read.push_back(c.argument);
    if (const auto k = radii(side)) read.push_back(*k);
  }
  return read;
}

std::vector<double> Geometry::scalars() const {
  std::vector<double> values = scalars_of(lattice_);
  values.insert(values.begin(), cutoff_.radius);
  return values;
}

Geometry::Pair Geometry::record(std::vector<dynamic::Values>& arguments,
                                const dynamic::Function& function) const {
  const auto scalar = [&](std::size_t k) {
    ir::Graph& graph = ir::Recording::current().graph();
    return ir::real(graph.leaf(ir::Op::scalar, ir::Type::real, arguments.size() + k));
  };
  Position own;
  Position other;
  for (std::size_t k = 0; k < rows_.size(); ++k) {
    own.emplace_back(arguments[rows_[k].argument][rows_[k].component]);
    other.emplace_back(arguments[columns_[k].argument][columns_[k].component]);
  }
  const Image image =
      nearest_image(lattice_, own, other, has_radii() ? lattice_.shortest() / 2 : cutoff_.radius,
                    [&](std::size_t k) { return scalar(1 + k); });
  for (std::size_t k = 0; k < rows_.size(); ++k) {
    arguments[columns_[k].argument][columns_[k].component] = image.position[k];
  }
  Pair pair{function ? function(arguments) : std::vector<dynamic::Values>(), true};
  if (!has_reach()) return pair;
  if (lattice_.longest() > 0) share_offsets(pair.terms, own, image);
  pair.counts =
      is_within(arguments, scalar(0), norm2(math::Vec<Real, math::dynamic_size>{image.offset}));
  return pair;
}

math::Bool Geometry::is_within(const std::vector<dynamic::Values>& arguments, Real radius,
                               Real distance2) const {
  // Only a prepared job gets here with a NaN position, which is then passed on.
  if (!has_radii()) return !(distance2 >= square(radius));
  math::Bool counts = false;
  for (const std::size_t side : {0, 1}) {
    const std::optional<std::size_t> k = radii(side);
    if (!k) continue;
    // Only a prepared job gets here with a negative radius, and nothing is closer than that.
    const Real own(arguments[*k][0]);
    counts = counts || !(distance2 >= own * fabs(own));
  }
  return counts;
}

}  // namespace inlace::runtime
