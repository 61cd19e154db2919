// A thread has registers for about 30 sums of products, so the triangle is cut into tiles, which
// are the rows of a job whose columns are the points. Fused, each tile evaluates the model itself.
// A wide or costly model is evaluated once instead, into a chunk of bounded size.

#include "solvers/fit/gram.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "runtime/trace.hpp"

namespace inlace::fitting {
namespace {

using dynamic::Argument;
using dynamic::Role;
using dynamic::Values;
using math::Int;
using math::Real;

constexpr std::size_t most_tile_products = 30;
/// The kernel that reduces a chunk does not depend on the model, so a small fit compiles only a
/// map.
constexpr std::size_t fewest_fused_points = 1 << 14;
/// The instructions that all tiles together may spend on evaluating the model again, per product.
constexpr std::size_t most_repeated_cost = 24;
/// Long groups, since merging a team costs as much as ten points, in enough waves to end together.
constexpr std::size_t fused_groups_per_unit = 16;
/// It fits the second-level cache of a large GPU.
constexpr std::size_t chunk_bytes = 32 << 20;
/// The tiles of a wide chunk are squares of this many columns.
constexpr std::size_t block_width = 5;

Argument positions(Role role, std::size_t count) {
  return {role, {.element = dynamic::Element::position, .length = count}};
}

/// Among things in a ring, each one with itself and the next `reach - 1` makes every pair.
std::size_t reach_in_ring(std::size_t size) { return size / 2 + 1; }

std::size_t pieces_of(std::size_t size, std::size_t piece) { return (size + piece - 1) / piece; }

/// Each tile has `height` neighbouring columns and their reach, so that all tiles are one formula
/// of the ring, turned by a multiple of the height.
struct RingTiles {
  explicit RingTiles(std::size_t columns)
      : reach(reach_in_ring(columns)),
        count(pieces_of(columns, std::max<std::size_t>(most_tile_products / reach, 1))),
        height(pieces_of(columns, count)) {}

  std::size_t reach;
  std::size_t count;
  std::size_t height;
};

Summands ring_tile(std::vector<Real> row, std::size_t columns, Int tile) {
  const RingTiles tiles(columns);
  // A barrel shifter. The long turns come first, since the last steps need only part of the ring.
  for (std::size_t bit = std::bit_floor(tiles.count - 1); bit > 0; bit /= 2) {
    const std::vector<Real> before = row;
    for (std::size_t k = 0; k < columns; ++k) {
      row[k] = select(tile / bit % 2 == 1, before[(k + bit * tiles.height) % columns], before[k]);
    }
  }
  Summands summands;
  for (std::size_t k = 0; k < tiles.height; ++k) {
    for (std::size_t step = 0; step < tiles.reach; ++step) {
      summands.products.emplace_back(row[k], row[(k + step) % columns]);
    }
    summands.plain.push_back(fabs(row[k]));
  }
  for (std::size_t k = columns; k < row.size(); ++k) summands.plain.push_back(fabs(row[k]));
  return summands;
}

/// Its arguments are the chunk, the blocks of a point, the tile and the point.
Summands square_tile(std::span<const Values> values, dynamic::Element element) {
  const Int blocks(values[1][0]);
  const Int tile(values[2][0]);
  const Int first = Int(values[3][0]) * blocks;
  const Values left = dynamic::look_up(0, first + tile % blocks, element, block_width);
  const Values right =
      dynamic::look_up(0, first + (tile + tile / blocks) % blocks, element, block_width);
  Summands summands;
  for (const math::Traced a : left) {
    for (const math::Traced b : right) summands.products.emplace_back(Real(a), Real(b));
    summands.plain.push_back(fabs(Real(a)));
  }
  return summands;
}

/// Tiles overlap and are padded, so a product may come twice or belong to no column.
void set_product(Gram& gram, std::size_t columns, std::size_t i, std::size_t j, Wide sum) {
  if (i >= columns || j >= columns) return;
  gram.products[i * columns + j] = gram.products[j * columns + i] = sum;
}

}  // namespace

GramReducer::GramReducer(ImplicitMatrix matrix, Device device, ir::Arithmetic arithmetic)
    : matrix_(std::move(matrix)), device_(std::move(device)), arithmetic_(arithmetic) {}

Gram GramReducer::operator()(std::vector<Argument> arguments, std::size_t points) {
  if (points == 0) return empty();
  if (points >= fewest_fused_points && fusing_pays(arguments)) return fused(std::move(arguments));
  return in_chunks(std::move(arguments), points);
}

bool GramReducer::fusing_pays(std::span<const Argument> arguments) {
  if (fusing_pays_) return *fusing_pays_;
  const auto row = [&](std::span<const Values> values) {
    const std::vector<Real> elements = matrix_.row(values);
    return std::vector<Values>{{elements.begin(), elements.end()}};
  };
  const codegen::Job job = runtime::trace({row}, arguments, arithmetic_).job;
  const auto cost = static_cast<std::size_t>(ir::cost_of(job.graph, job.results, {}, false));
  const RingTiles tiles(matrix_.columns);
  return fusing_pays_.emplace(tiles.height > 1 && (tiles.count - 1) * cost <= most_repeated_cost *
                                                                                  matrix_.columns *
                                                                                  tiles.reach);
}

Gram GramReducer::empty() const {
  return {std::vector<Wide>(matrix_.columns * matrix_.columns),
          std::vector<Wide>(matrix_.columns + matrix_.extras)};
}

Gram GramReducer::fused(std::vector<Argument> arguments) {
  const std::size_t columns = matrix_.columns;
  const RingTiles tiles(columns);
  arguments.push_back(positions(Role::row, tiles.count));
  if (!fused_) {
    const backend::Target& target = device_.backend().target();
    const std::size_t groups = target.is_gpu ? fused_groups_per_unit * target.compute_units : 0;
    const auto tile = [&](std::span<const Values> values) {
      return ring_tile(matrix_.row(values), columns, Int(values.back()[0]));
    };
    fused_.emplace(tile, arguments, device_, arithmetic_,
                   Tuning{.skeleton = Tuning::Skeleton::by_columns,
                          .splits = static_cast<int>(groups / tiles.count)});
  }
  std::vector<Wide> sums;
  fused_->add_to(sums, arguments);

  return of_ring_tiles(sums);
}

Gram GramReducer::of_ring_tiles(std::span<const Wide> sums) const {
  const std::size_t columns = matrix_.columns;
  const RingTiles tiles(columns);
  Gram gram = empty();
  auto next = sums.begin();
  for (std::size_t first = 0; first < tiles.count * tiles.height; first += tiles.height) {
    for (std::size_t k = first; k < first + tiles.height; ++k) {
      for (std::size_t step = 0; step < tiles.reach; ++step) {
        set_product(gram, columns, k, (k + step) % columns, *next++);
      }
    }
    for (std::size_t k = first; k < first + tiles.height; ++k)
      gram.magnitudes[k % columns] = *next++;
    for (std::size_t k = columns; k < gram.magnitudes.size(); ++k) gram.magnitudes[k] = *next++;
  }
  return gram;
}

Gram GramReducer::of_square_tiles(std::span<const Wide> sums, std::size_t blocks) const {
  Gram gram = empty();
  auto next = sums.begin();
  for (std::size_t tile = 0; tile < blocks * reach_in_ring(blocks); ++tile) {
    const std::size_t left = tile % blocks * block_width;
    const std::size_t right = (tile + tile / blocks) % blocks * block_width;
    for (std::size_t i = left; i < left + block_width; ++i) {
      for (std::size_t j = right; j < right + block_width; ++j) {
        set_product(gram, matrix_.columns, i, j, *next++);
      }
    }
    for (std::size_t i = left; i < left + block_width; ++i, ++next) {
      if (i < gram.magnitudes.size()) gram.magnitudes[i] = *next;
    }
  }
  return gram;
}

Gram GramReducer::in_chunks(std::vector<Argument> arguments, std::size_t points) {
  // Squares would take ten times as many products as a fit of three parameters has.
  const bool is_narrow = RingTiles(matrix_.columns).count == 1;
  const std::size_t width = is_narrow ? matrix_.columns + matrix_.extras : block_width;
  const std::size_t blocks = pieces_of(matrix_.columns + matrix_.extras, width);
  const std::size_t tiles = blocks * reach_in_ring(blocks);
  const dynamic::Element element = codegen::element_of(ir::Type::real, arithmetic_.precision);
  const std::size_t point_bytes = blocks * width * dynamic::bytes_of(element);
  const std::size_t chunk_points = std::min(chunk_bytes / point_bytes, points);
  const void* chunk = chunk_.reserve(device_.backend(), chunk_points * point_bytes);

  // OpenCL's handles take no offset, so the chunk's points are looked up in the whole arrays.
  std::vector<std::size_t> arrays;
  for (std::size_t k = 0; k < arguments.size(); ++k) {
    if (arguments[k].role != Role::column) continue;
    arguments[k].role = Role::lookup;
    arrays.push_back(k);
  }
  const std::size_t own = arguments.size();
  arguments.resize(own + 2);
  const auto padded_row = [&](std::span<const Values> given) {
    std::vector<Values> values(given.begin(), given.end());
    const Int point = Int(given[own][0]) + Int(given[own + 1][0]);
    for (const std::size_t k : arrays) {
      values[k] = dynamic::look_up(k, point, arguments[k].array.element, arguments[k].array.width);
    }
    std::vector<Real> row = matrix_.row(values);
    row.resize(blocks * width);
    return std::vector<Values>{{row.begin(), row.end()}};
  };
  const auto tile = [&](std::span<const Values> values) {
    if (!is_narrow) return square_tile(values, element);
    const Values row = dynamic::look_up(0, Int(values[3][0]), element, width);
    return ring_tile({row.begin(), row.end()}, matrix_.columns, 0);
  };

  std::vector<Wide> sums;
  for (std::size_t first = 0; first < points; first += chunk_points) {
    const std::size_t count = std::min(chunk_points, points - first);
    arguments[own] = {.number = static_cast<std::int64_t>(first)};
    arguments[own + 1] = positions(Role::row, count);
    const dynamic::ArrayRef filled{chunk, element, count * blocks, width, &device_};
    const std::array tile_arguments{Argument{Role::lookup, filled},
                                    Argument{.number = static_cast<std::int64_t>(blocks)},
                                    positions(Role::row, tiles), positions(Role::column, count)};
    if (!reduce_chunk_) {
      fill_chunk_.emplace(dynamic::Definition{padded_row}, arguments,
                          Options{device_, arithmetic_.precision, arithmetic_.fast, {.unroll = 1}});
      reduce_chunk_.emplace(tile, tile_arguments, device_, arithmetic_, Tuning{});
    }
    if (fill_chunk_) fill_chunk_->run(arguments, {&filled, 1});
    reduce_chunk_->add_to(sums, tile_arguments);
  }

  return is_narrow ? of_ring_tiles(sums) : of_square_tiles(sums, blocks);
}

}  // namespace inlace::fitting
