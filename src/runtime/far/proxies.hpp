#pragma once

#include <bit>
#include <cmath>
#include <numbers>

#include "runtime/far/cells.hpp"
#include "runtime/far/point_set.hpp"

namespace inlace::far {

/// The records of one side on the device, and the passes between its points and its proxies.
template <class Real>
class Proxies {
 public:
  using Steps = FarSteps<Real>;

  Proxies(backend::Backend& backend, spatial::Stepper<Steps>& steps)
      : backend_(backend), steps_(steps) {}

  /// Finds the positions of all records, and makes room for `channels` values at each. The cells
  /// must outlive the passes.
  void lay_out(const PointSet<Real>& points, const Cells& cells, std::size_t dimensions,
               std::size_t channels) {
    cells_ = &cells;
    dimensions_ = static_cast<std::int64_t>(dimensions);
    channels_ = static_cast<std::int64_t>(channels);
    const std::int64_t grids = std::ssize(cells.families);
    std::vector<Real> chebyshev;
    for (const int count : cells.nodes) {
      for (int k = 0; k < count; ++k) {
        chebyshev.push_back(std::sin(std::numbers::pi * (2 * k + 1 - count) / (2 * count)));
      }
    }
    chebyshev_.assign(backend_, chebyshev);
    boxes_.assign(backend_, std::vector<Real>(cells.boxes.begin(), cells.boxes.end()));
    families_.assign(backend_, cells.families);
    tasks_.assign(backend_, cells.tasks);
    grids_.reserve(backend_, grids * (2 * chebyshev.size() + 3) * sizeof(Real));
    values_.reserve(backend_, cells.records() * channels * sizeof(Real));
    tails_.reserve(backend_, cells.records() * channels * sizeof(Real));
    positions_.reserve(backend_, cells.records() * dimensions * sizeof(Real));

    gather(steps_, points.positions(), 0, dimensions * sizeof(Real), points.order(), points.size(),
           positions_.get());
    enter().numbers = static_cast<Real*>(chebyshev_.get());
    steps_.run(Steps::SPACE, 3 * grids);
    steps_.run(Steps::PLACE, grids * cells.proxies());
  }

  const void* positions() const { return positions_.get(); }
  void* values() const { return values_.get(); }
  void* tails() const { return tails_.get(); }

  /// From the points' weights to the proxies', and their tails.
  void ascend() {
    // So many bytes of polynomials stay in a device's cache between the two steps.
    const std::int64_t usual_bytes = backend_.target().is_gpu ? 32 << 20 : 4 << 20;
    const std::span families = cells_->families;
    const std::int64_t task_bytes =
        (std::reduce(cells_->nodes.begin(), cells_->nodes.end()) + channels_) *
        Steps::TASK_RECORDS * sizeof(Real);
    auto& in = enter();
    const std::vector<int>& levels = cells_->levels;
    for (std::size_t level = levels.size() - 1; level-- > 0;) {
      for (int first = levels[level], end = first; first < levels[level + 1]; first = end) {
        const auto tasks = [&] { return families[end - 1].end_task - families[first].first_task; };
        for (++end; end < levels[level + 1] && tasks() * task_bytes < usual_bytes;) ++end;
        in.bases = bases_.reserve(backend_, std::bit_ceil<std::size_t>(tasks() * task_bytes));
        in.first = families[first].first_task;
        steps_.run(Steps::WEIGH, tasks() * blocks_per_task());
        in.first = first;
        steps_.run(Steps::ASCEND, (end - first) * cells_->proxies() * channels_);
      }
    }
    steps_.run(Steps::TAIL, cells_->records() * channels_);
  }

  /// Adds the proxies' potentials to the points'. `usual_error` is a share of a potential.
  void descend(double usual_error) {
    const std::vector<int>& levels = cells_->levels;
    const std::int64_t doubts = levels.back() * channels_;
    usual_error_ = usual_error;
    doubts_.reserve(backend_, 2 * doubts * sizeof(Real));
    auto& in = enter();
    steps_.run(Steps::DOUBT, doubts);
    steps_.run(Steps::INHERIT, doubts);
    for (std::size_t level = 0; level + 1 < levels.size(); ++level) {
      in.first = cells_->families[levels[level]].first_task;
      const std::int64_t tasks = cells_->families[levels[level + 1] - 1].end_task - in.first;
      steps_.run(Steps::DESCEND, 2 * tasks * blocks_per_task());
    }
  }

  /// Gives the steps this side, and nothing else.
  typename Steps::Arguments& enter() {
    steps_.clear();
    auto& in = steps_.in;
    in.dimensions = dimensions_;
    in.points = cells_->points;
    std::tie(in.x_nodes, in.y_nodes, in.z_nodes) = std::tuple_cat(cells_->nodes);
    in.boxes = static_cast<const Real*>(boxes_.get());
    in.grids = static_cast<Real*>(grids_.get());
    in.families = static_cast<const typename Steps::Family*>(families_.get());
    in.tasks = static_cast<const typename Steps::Task*>(tasks_.get());
    in.positions = static_cast<Real*>(positions_.get());
    in.values = static_cast<Real*>(values_.get());
    in.tails = static_cast<Real*>(tails_.get());
    in.channels = channels_;
    in.doubts = static_cast<Real*>(doubts_.get());
    in.usual_error = static_cast<Real>(usual_error_);
    return in;
  }

 private:
  std::int64_t blocks_per_task() const {
    const bool is_on_host = !backend_.target().has_work_groups;
    return Steps::TASK_RECORDS / (is_on_host ? int{Steps::HOST_BLOCK} : int{Steps::DEVICE_BLOCK});
  }

  backend::Backend& backend_;
  spatial::Stepper<Steps>& steps_;
  const Cells* cells_ = nullptr;
  std::int64_t dimensions_ = 0;
  std::int64_t channels_ = 0;
  double usual_error_ = 0;

  backend::Buffer chebyshev_;
  backend::Buffer boxes_;
  backend::Buffer families_;
  backend::Buffer tasks_;
  backend::Buffer grids_;
  backend::Buffer positions_;
  backend::Buffer values_;
  backend::Buffer tails_;
  backend::Buffer bases_;
  backend::Buffer doubts_;
};

}  // namespace inlace::far
