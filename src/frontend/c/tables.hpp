#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "ir/graph.hpp"
#include "ir/sampled_table.hpp"

namespace inlace::frontend::c {

/// The constant arrays of a program that are indexed at run time. Each is kept once, so a kernel
/// gets one copy however often it calls the function. Threads may share it.
class Tables {
 public:
  using Table = std::shared_ptr<const ir::SampledTable>;

  Table of(std::vector<double> values) {
    // By their bits, which tell -0 from 0.
    std::vector<std::uint64_t> key;
    key.reserve(values.size());
    for (const double value : values) key.push_back(ir::Value::of(value).bits);
    const std::lock_guard lock(mutex_);
    std::weak_ptr<const ir::SampledTable>& known = known_[std::move(key)];
    if (Table table = known.lock()) return table;
    Table table = ir::SampledTable::constant(std::move(values));
    known = table;
    return table;
  }

 private:
  std::mutex mutex_;
  std::map<std::vector<std::uint64_t>, std::weak_ptr<const ir::SampledTable>> known_;
};

}  // namespace inlace::frontend::c
