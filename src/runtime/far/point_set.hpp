#pragma once

#include <memory>
#include <numeric>
#include <span>
#include <vector>

#include "runtime/far/steps.hpp"

namespace inlace::far {

/// One coordinate of some points, in a caller's array on the device.
struct Axis {
  spatial::Points::Axis elements;
  bool is_double;

  bool operator==(const Axis&) const = default;
};

/// A copy of the positions of rows or columns, which shows whether they have moved, and their tree.
template <class Real>
class PointSet {
 public:
  using Steps = FarSteps<Real>;

  /// The same on every device, so that ranks agree on the order.
  static constexpr int leaf_size = 64;

  PointSet(backend::Backend& backend, spatial::Stepper<Steps>& steps)
      : backend_(backend), steps_(steps) {}

  /// Builds a tree unless the points are where they were, and returns whether it had to. Points
  /// that are not finite stay in their order, and have no boxes.
  bool update(std::span<const Axis> axes, std::int64_t size) {
    const bool is_new = std::exchange(size_, 0) != size;
    positions_.reserve(backend_, size * axes.size() * sizeof(Real));
    const bool has_moved = differ(axes, size, true) || is_new;
    if (has_moved) build(axes.size(), size);
    size_ = size;
    return has_moved;
  }

  bool holds(std::span<const Axis> axes, std::int64_t size) {
    return size == size_ && !differ(axes, size, false);
  }

  std::int64_t size() const { return size_; }
  const void* positions() const { return positions_.get(); }
  const spatial::Tree& tree() const { return *tree_; }
  std::span<const spatial::Tree::Box> boxes() const { return boxes_; }
  /// Of int32: the point at each place.
  const void* order() const { return boxes_.empty() ? plain_order_.get() : tree_->memory().order; }

 private:
  bool differ(std::span<const Axis> axes, std::int64_t size, bool replaces) {
    steps_.clear();
    auto& in = steps_.in;
    in.positions = static_cast<Real*>(positions_.get());
    in.dimensions = std::ssize(axes);
    in.parts = replaces ? 0 : 1;
    steps_.watch([&] {
      for (in.component = 0; in.component < in.dimensions; ++in.component) {
        const auto& [elements, is_double] = axes[in.component];
        in.array = const_cast<void*>(elements.memory);
        in.is_double = is_double;
        in.offset = elements.offset;
        in.width = elements.stride;
        steps_.run(Steps::TAKE, size);
      }
    });
    return steps_.is_alarmed();
  }

  void build(std::size_t dimensions, std::int64_t size) {
    spatial::Points points{.size = size};
    for (std::size_t a = 0; a < dimensions; ++a) {
      points.axes[a] = {positions_.get(), static_cast<std::int64_t>(a),
                        static_cast<std::int64_t>(dimensions)};
    }
    if (!tree_->build(points, leaf_size)) {
      boxes_ = tree_->read_boxes();
      return;
    }
    boxes_.clear();
    std::vector<std::int32_t> order(size);
    std::iota(order.begin(), order.end(), 0);
    plain_order_.assign(backend_, order);
  }

  backend::Backend& backend_;
  spatial::Stepper<Steps>& steps_;
  std::unique_ptr<spatial::Tree> tree_ = spatial::Tree::make(
      backend_, sizeof(Real) == 4 ? dynamic::Element::f32 : dynamic::Element::f64,
      spatial::Tree::Halves::space);
  /// Zero while the rest is not valid.
  std::int64_t size_ = 0;
  backend::Buffer positions_;
  backend::Buffer plain_order_;
  std::vector<spatial::Tree::Box> boxes_;
};

/// Copies the records that `order` names, counted from record `first`.
template <class Real>
void gather(spatial::Stepper<FarSteps<Real>>& steps, const void* from, std::int64_t first,
            std::size_t record_bytes, const void* order, std::int64_t count, void* to) {
  steps.clear();
  steps.in.array = const_cast<void*>(from);
  steps.in.width = static_cast<std::int64_t>(record_bytes / sizeof(unsigned short));
  steps.in.offset = first * steps.in.width;
  steps.in.order = static_cast<int*>(const_cast<void*>(order));
  steps.in.copy = to;
  steps.run(FarSteps<Real>::GATHER, count);
}

}  // namespace inlace::far
