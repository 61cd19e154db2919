#include "runtime/nearest.hpp"

#include <algorithm>
#include <cfloat>

#include "ir/recording.hpp"
#include "ir/simplify.hpp"
#include "runtime/horizon.hpp"
#include "runtime/reducers.hpp"

namespace inlace::runtime {
namespace {

using dynamic::Element;

math::Int index_along(ir::Graph& graph, std::uint64_t axis) {
  return ir::integer(graph.leaf(ir::Op::axis, ir::Type::integer, axis));
}

/// The coordinates as a function receives them under a periodic box.
std::vector<AxisNodes> images_in(codegen::Job& job, const Geometry& geometry,
                                 std::size_t arguments) {
  std::vector<dynamic::Values> values(arguments);
  const std::array sides{geometry.row_coordinates(), geometry.column_coordinates()};
  for (const std::uint64_t axis : {codegen::row_axis, codegen::column_axis}) {
    for (const auto [argument, component] : sides[axis]) {
      const auto [element, width] = job.arrays[argument];
      values[argument] = record_at(argument, index_along(job.graph, axis), element, width);
    }
  }
  geometry.record(values);
  std::vector<AxisNodes> images(sides[0].size());
  for (std::size_t k = 0; k < images.size(); ++k) {
    for (const std::size_t side : {0, 1}) {
      const ir::NodeId id = ir::node_of(values[sides[side][k].argument][sides[side][k].component]);
      images[k][side] = ir::simplify(job.graph, {&id, 1}).front();
    }
  }
  return images;
}

}  // namespace

NearestSearch::NearestSearch(const TracedJob& traced, dynamic::Definition definition,
                             std::size_t arguments, const Engine::Setting& setting)
    : traced_(traced),
      definition_(std::move(definition)),
      arguments_(arguments),
      setting_(setting) {}

bool NearestSearch::pays(std::int64_t rows, std::int64_t columns) const {
  // Costs are in pairs of a plain minimum.
  const auto n = static_cast<double>(rows);
  const auto m = static_cast<double>(columns);
  const backend::Target& target = setting_.backend.target();
  // As measured on an H100, where some 200 short launches take over a millisecond.
  if (target.is_gpu) {
    return std::clamp(static_cast<double>(definition_.k) / 4, 1.0, 3.0) * n * m >
           8192 * (n + m) + 0x1p31;
  }

  // As measured on one core with AVX2. The others idle while one cuts the top of a tree.
  using enum dynamic::Reducer;
  const bool is_plain = definition_.reducer == min || definition_.reducer == max;
  const double per_pair = is_plain ? 1 : std::clamp<double>(2 * definition_.k, 2, 8);
  const double waiting = (target.compute_units - 1) * (128 * (n + m) + 0x1p22);
  return per_pair * n * m > 4096 * n + 1536 * m + 0x1p20 + waiting;
}

bool NearestSearch::applies() {
  if (!std::exchange(is_examined_, true)) make_job();
  return variants_.has_value();
}

/// Also finds the coordinates.
std::optional<ir::NodeId> NearestSearch::find_distance(codegen::Job& job) {
  ir::Graph& graph = job.graph;
  const auto is_own_load = [&](ir::NodeId id, std::uint64_t axis) {
    return graph[id].op == ir::Op::load &&
           graph[id].slots[0] == ir::node_of(index_along(graph, axis));
  };
  const std::optional<Geometry>& box = traced_.geometry;
  const auto images = box ? images_in(job, *box, arguments_) : std::vector<AxisNodes>();
  const auto horizon = find_horizon(job, job.fold.value().contests[0], [&](AxisNodes axis) {
    if (box) return std::ranges::count(images, axis) > 0;
    return is_own_load(axis[0], codegen::row_axis) && is_own_load(axis[1], codegen::column_axis);
  });
  if (!horizon || (box && horizon->axes.size() != images.size())) return {};

  if (box) {
    coordinates_[0].assign(box->row_coordinates().begin(), box->row_coordinates().end());
    coordinates_[1].assign(box->column_coordinates().begin(), box->column_coordinates().end());
  }
  math::Real size = 0;
  for (const AxisNodes& axis : horizon->axes) {
    size += fabs(ir::real(axis[0]));
    for (std::size_t side = 0; side < 2 && !box; ++side) {
      const auto [array, component] = graph[axis[side]].load();
      coordinates_[side].push_back({array, component});
    }
  }
  element_ = job.arrays[coordinates_[0][0].argument].element;
  for (const auto& side : coordinates_) {
    for (const auto [argument, component] : side) {
      if (job.arrays[argument].element != element_) return {};
    }
  }
  if (element_ != Element::f32 && element_ != Element::f64) return {};
  if (element_ == Element::f32 || job.arithmetic.precision == Precision::f64) {
    return horizon->distance;
  }
  // The kernel rounds the positions, and the trees do not.
  return ir::node_of(ir::real(horizon->distance) + 2 * FLT_EPSILON * size);
}

void NearestSearch::make_job() {
  if (!traced_.job.fold || traced_.job.fold->contests.size() != 1) return;
  codegen::Job job = traced_.job;
  {
    const ir::Recording recording(job.graph);
    const std::optional<ir::NodeId> distance = find_distance(job);
    if (!distance) return;
    job.results.push_back(*distance);
    job.destinations.push_back({static_cast<std::uint32_t>(job.arrays.size()), 0});
    job.arrays.push_back({element_, 1});

    // As under a cutoff, columns come in any order, and no skeleton can tell where the diagonal is.
    // The fields are the same, so the results stay.
    definition_.cutoff.emplace();
    job.skips_diagonal = false;
    math::Bool counts = true;
    if (definition_.skip_self) {
      counts =
          index_along(job.graph, codegen::row_axis) != index_along(job.graph, codegen::column_axis);
    }
    std::vector<dynamic::Values> terms(traced_.terms.size());
    for (std::size_t k = 0; k < terms.size(); ++k) {
      for (const ir::NodeId id : traced_.terms[k]) terms[k].push_back(ir::traced(id));
    }
    job.fold = reduce(definition_, terms, counts).fold;
  }
  variants_.emplace(std::move(job), arguments_,
                    traced_.geometry ? traced_.geometry->scalars() : std::vector<double>(),
                    setting_.backend, setting_.tuning);
}

bool NearestSearch::run(Engine::Run run, const Cloud& cloud, std::size_t number) {
  if (std::max(cloud.rows.end, cloud.columns.end) > spatial::Tree::most_points) return false;
  std::vector<const void*> memory(run.memory.begin(), run.memory.end());
  memory.push_back(needed_.reserve(
      setting_.backend, run.extent.problems * run.extent.rows * dynamic::bytes_of(element_)));
  run.memory = memory;
  Variants& variants = variants_.value();
  Variant variant = variants.begin(run);
  variant.walk = Variant::Walk::list;

  // Only a guess, since the job tells whether it has seen enough.
  std::size_t wanted = std::max<std::size_t>(definition_.k, 1) + (definition_.skip_self ? 1 : 0);
  if (const auto& excluded = run.domain.exclusions) {
    wanted += std::min<std::size_t>(1 + 2 * excluded->pairs.size() / run.extent.rows, 256);
  }
  const spatial::Lattice lattice =
      traced_.geometry ? traced_.geometry->lattice() : spatial::Lattice({}, coordinates_[0].size());
  // The kernel and the trees round an image differently.
  const bool has_floats =
      element_ == Element::f32 || setting_.arithmetic.precision == Precision::f32;
  const double skin = 16 * spatial::NeighborList::furthest_cells * lattice.longest() *
                      (has_floats ? FLT_EPSILON : DBL_EPSILON);
  bool is_done = false;
  const auto walk = [&](const spatial::Neighbors* neighbors) {
    variants.take_orders(*neighbors);
    variants.runner(variant).run({cloud.rows.size(), cloud.columns.size()}, variants.arrays(),
                                 variants.scalars(), *neighbors, cloud.problem);
  };
  run.domain.lists.with_list(
      {setting_.backend, element_, lattice, skin, number, true}, [&](spatial::NeighborList& list) {
        is_done = list.use_nearest(
            static_cast<int>(wanted), cloud.points_of(run, coordinates_[0]),
            cloud.points_of(run, coordinates_[1]),
            {memory.back(), cloud.problem * run.extent.rows + cloud.rows.first, 1}, walk);
      });
  return is_done;
}

}  // namespace inlace::runtime
