#include "spatial/tree.hpp"

#include "inlace/error.hpp"
#include "spatial/host_order.hpp"
#include "spatial/steps.hpp"

namespace inlace::spatial {
namespace {

template <class Real>
class TreeOf final : public Tree {
 public:
  TreeOf(backend::Backend& backend, Halves halves)
      : backend_(backend), halves_(halves), steps_(backend) {}

  std::optional<std::int64_t> build(const Points& points, int leaf_size,
                                    std::span<const std::int64_t> offsets) override {
    if (points.first + points.size > most_points) {
      throw InputError("a search for neighbours works with fewer than 2^31 points");
    }
    const std::array<std::int64_t, 2> whole{0, points.size};
    if (offsets.empty()) offsets = whole;
    size_ = points.size;
    steps_.clear();
    steps_.read(points);
    in_.first = points.first;
    in_.roots = std::ssize(offsets) - 1;
    in_.leaf_size = leaf_size;
    steps_.reserve(in_.order, order_, size_);
    steps_.reserve(in_.sorted, sorted_, round_up(size_, 32));

    const std::optional<std::int64_t> not_finite = backend_.target().has_work_groups
                                                       ? order_on_device(offsets)
                                                       : order_on_host(points, offsets);
    if (!not_finite) find_boxes();
    return not_finite;
  }

  void refit(const Points& points) override {
    steps_.read(points);
    steps_.run(Steps::ARRANGE, size_);
    find_boxes();
  }

  std::span<const Node> nodes() const override { return nodes_; }
  std::span<const std::int32_t> levels() const override { return levels_; }
  Memory memory() const override { return {in_.order, in_.sorted, in_.nodes, in_.boxes}; }

  std::vector<std::int32_t> read_order() const override {
    return backend::read<std::int32_t>(backend_, in_.order, size_);
  }

  std::vector<Box> read_boxes() const override {
    std::vector<Box> boxes;
    boxes.reserve(nodes_.size());
    for (const auto& [low, high] :
         backend::read<typename Steps::Box>(backend_, in_.boxes, std::ssize(nodes_))) {
      boxes.push_back({{low.at[0], low.at[1], low.at[2]}, {high.at[0], high.at[1], high.at[2]}});
    }
    return boxes;
  }

 private:
  using Steps = TreeSteps<Real>;

  /// Makes the nodes. With each level, whose children are not there yet, `cut(level, nodes)` is
  /// called, and gives what tells the first place of the second child of the level's k-th node.
  template <class Cutter>
  void lay_out(std::span<const std::int64_t> offsets, const Cutter& cut) {
    leaf_size_ = 0;
    nodes_.clear();
    levels_ = {0};
    for (std::size_t g = 0; g + 1 < offsets.size(); ++g) {
      nodes_.push_back({static_cast<int>(offsets[g]), static_cast<int>(offsets[g + 1]), 0, -1});
    }
    for (int level = 0;; ++level) {
      const int first = levels_.back();
      const int end = levels_.emplace_back(std::ssize(nodes_));
      int child = end;
      for (Node& node : std::span(nodes_).subspan(first)) {
        if (node.size() > in_.leaf_size) node.child = std::exchange(child, child + 2);
      }
      if (child == end) break;
      const auto middle_of = cut(level, std::span<const Node>(nodes_).subspan(first));
      for (int number = first; number < end; ++number) {
        const Node node = nodes_[number];
        if (node.is_leaf()) continue;
        const int middle = middle_of(node, number - first);
        nodes_.push_back({node.first, middle, 0, node.child + 1});
        nodes_.push_back({middle, node.end, 0, node.next});
      }
    }
    take_nodes(nodes_, 0);
  }

  void take_nodes(std::span<const Node> nodes, std::int64_t base) {
    in_.nodes = static_cast<const typename Steps::Node*>(node_table_.assign(backend_, nodes));
    in_.base = base;
  }

  /// Those nodes depend on the sizes alone.
  void lay_out_halves(std::span<const std::int64_t> offsets) {
    in_.nodes = static_cast<const typename Steps::Node*>(node_table_.get());
    if (in_.leaf_size == leaf_size_ && std::ranges::equal(offsets, offsets_)) return;
    lay_out(offsets, [&](int, auto) {
      return [&](const Node& node, int) {
        return node.first + Steps::size_of_first(node.size(), 0, in_.leaf_size);
      };
    });
    offsets_.assign(offsets.begin(), offsets.end());
    leaf_size_ = in_.leaf_size;
  }

  std::optional<std::int64_t> order_on_host(const Points& points,
                                            std::span<const std::int64_t> offsets) {
    HostOrder found = find_order<Real>(points, offsets, in_.leaf_size, halves_, in_.order);
    if (found.not_finite) return found.not_finite;
    if (halves_ == Halves::points) {
      lay_out_halves(offsets);
    } else {
      lay_out(offsets, [&](int level, auto) {
        return [&, level](const Node& node, int) {
          std::int64_t middle = node.first + in_.leaf_size;
          while (found.levels[middle] != level) middle += in_.leaf_size;
          return middle;
        };
      });
    }
    steps_.run(Steps::ARRANGE, size_);
    return {};
  }

  std::optional<std::int64_t> order_on_device(std::span<const std::int64_t> offsets) {
    const std::int64_t bins = size_ / 2 + 1;
    steps_.reserve(in_.cuts, scratch_[0], in_.roots + size_ / in_.leaf_size * 2);
    steps_.reserve(in_.owners, scratch_[1], size_);
    steps_.reserve(in_.placed, scratch_[2], size_);
    steps_.reserve(in_.moved, scratch_[3], size_);
    steps_.reserve(in_.tickets, scratch_[4], size_);
    steps_.reserve(in_.surveys, scratch_[5], bins);
    steps_.reserve(in_.splitters, scratch_[6], bins);
    steps_.reserve(in_.starts, scratch_[7], bins);
    if (halves_ == Halves::points) {
      lay_out_halves(offsets);
    } else {
      std::vector<Node> roots;
      roots.reserve(in_.roots);
      for (std::int64_t g = 0; g < in_.roots; ++g) {
        roots.push_back({static_cast<int>(offsets[g]), static_cast<int>(offsets[g + 1])});
      }
      take_nodes(roots, 0);
    }
    steps_.watch([&] { steps_.run(Steps::TAKE, size_); });
    if (steps_.is_alarmed()) return first_not_finite();

    if (halves_ == Halves::points) {
      for (std::size_t level = 0; level + 2 < levels_.size(); ++level) cut_level(level);
    } else {
      lay_out(offsets, [&](int level, std::span<const Node> nodes) {
        take_nodes(nodes, levels_[level]);
        in_.halves_space = level < deepest_in_space;
        cut_level(level);
        return [cuts = backend::read<typename Steps::Cut>(backend_, in_.cuts, std::ssize(nodes))](
                   const Node&, int k) { return cuts[k].middle; };
      });
    }
    steps_.run(Steps::ORDER, size_);
    return {};
  }

  void cut_level(std::size_t level) {
    in_.start = levels_[level];
    for (int step = Steps::SURVEY; step <= Steps::SETTLE; ++step) steps_.run(step, size_);
  }

  std::int64_t first_not_finite() const {
    const auto placed = backend::read<typename Steps::Placed>(backend_, in_.placed, size_);
    return std::ranges::find_if_not(placed, Steps::is_finite, &Steps::Placed::point)->index;
  }

  void find_boxes() {
    steps_.reserve(in_.boxes, boxes_, std::ssize(nodes_));
    for (std::size_t level = levels_.size() - 1; level-- > 0;) {
      in_.start = levels_[level];
      steps_.run(Steps::ENCLOSE, levels_[level + 1] - levels_[level]);
    }
  }

  backend::Backend& backend_;
  Halves halves_;
  Stepper<Steps> steps_;
  typename Steps::Arguments& in_ = steps_.in;

  std::int64_t size_ = 0;
  // What the nodes were laid out for, if they halve the points.
  std::vector<std::int64_t> offsets_;
  std::int64_t leaf_size_ = 0;
  std::vector<Node> nodes_;
  std::vector<std::int32_t> levels_;

  backend::Buffer node_table_;
  backend::Buffer boxes_;
  backend::Buffer order_;
  backend::Buffer sorted_;
  std::array<backend::Buffer, 8> scratch_;
};

}  // namespace

std::unique_ptr<Tree> Tree::make(backend::Backend& backend, dynamic::Element element,
                                 Halves halves) {
  if (element == dynamic::Element::f32) return std::make_unique<TreeOf<float>>(backend, halves);
  return std::make_unique<TreeOf<double>>(backend, halves);
}

}  // namespace inlace::spatial
