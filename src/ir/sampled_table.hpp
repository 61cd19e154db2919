#pragma once

#include <cstddef>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

namespace inlace::ir {

/// Records of reals that a function reads without being given them as an argument. A graph keeps
/// its tables alive, and whatever runs the graph reads their present contents. Threads may share
/// one.
class SampledTable {
 public:
  using Contents = std::shared_ptr<const std::vector<double>>;

  explicit SampledTable(std::size_t width) : width_(width) {}
  /// The constants of a source, one to a record, which nobody assigns to.
  static std::shared_ptr<const SampledTable> constant(std::vector<double> elements) {
    const auto table = std::make_shared<SampledTable>(1);
    table->assign(std::move(elements));
    table->is_constant_ = true;
    return table;
  }

  std::size_t width() const { return width_; }
  bool is_constant() const { return is_constant_; }

  /// They never change: other contents are another pointer.
  Contents contents() const {
    const std::lock_guard lock(mutex_);
    return contents_;
  }

  void assign(std::vector<double> elements) {
    Contents fresh = std::make_shared<const std::vector<double>>(std::move(elements));
    const std::lock_guard lock(mutex_);
    contents_.swap(fresh);
  }

 private:
  std::size_t width_;
  bool is_constant_ = false;
  mutable std::mutex mutex_;
  Contents contents_;
};

}  // namespace inlace::ir
