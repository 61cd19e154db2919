#pragma once

#include <array>
#include <list>
#include <optional>
#include <span>
#include <vector>

#include "codegen/launch.hpp"
#include "codegen/stages.hpp"
#include "device/buffer.hpp"
#include "inlace/options.hpp"
#include "ir/interpreter.hpp"
#include "ir/sampled_table.hpp"
#include "runtime/pacer.hpp"
#include "runtime/real_buffer.hpp"
#include "runtime/shortlists.hpp"
#include "spatial/neighbor_list.hpp"

namespace inlace::runtime {

/// A job on one device, with its kernels and scratch memory. For one thread at a time.
class Runner {
 public:
  /// The back end must outlive the runner.
  Runner(codegen::Job job, backend::Backend& backend, const Tuning& tuning);
  Runner(const Runner&) = delete;
  Runner& operator=(const Runner&) = delete;

  /// Queues the job, and waits for all but the end of a long one. `arrays` holds the device memory
  /// of each of the job's arrays, and `scalars` the value of each of its scalars. A listed job
  /// needs `neighbors`. Of a batch it runs the problems from `first_problem` on.
  void run(const codegen::Extent& extent, std::span<const void* const> arrays,
           std::span<const ir::Value> scalars, const spatial::Neighbors& neighbors = {},
           std::int64_t first_problem = 0);

  /// Compiles and allocates for a run of this size, as run() otherwise does. There must be rows.
  void prepare(const codegen::Extent& extent);

  const codegen::Stages& stages() const { return stages_; }

 private:
  struct Kernels {
    codegen::Shape shape;
    std::shared_ptr<backend::Program> program;
    void* main;
    void* merge;
    void* staging;
    void* features;
    void* clear;
    void* sift;
  };

  /// One of the graph's tables, as it was last uploaded.
  struct TableCopy {
    ir::SampledTable::Contents contents;
    RealBuffer memory;
  };

  const void* run_prelude(const codegen::Extent& extent, std::span<const void* const> arrays,
                          std::span<const ir::Value> scalars, std::int64_t first_problem);
  const void* own_array(std::uint32_t array);
  const Kernels& kernels_for(const codegen::Shape& shape);
  /// Takes other kernels for arrays that do not lie as the chosen shape assumes.
  void suit_alignment(std::span<const void* const> arrays);
  backend::Slot constant(std::size_t k) const;
  void upload_constants();
  void upload_pattern(const codegen::Pattern& pattern);
  void set_scratch(codegen::Scratch which, const void* memory);
  void launch(void* kernel, codegen::Layout layout, std::int64_t end_group);
  /// Of the main kernel.
  void launch_paced(codegen::Layout layout, std::int64_t groups);
  void launch_shortlists(double density);

  backend::Backend& backend_;
  Tuning tuning_;
  codegen::Stages stages_;
  ir::Interpreter interpreter_;
  std::list<Kernels> compiled_;

  // For the size of the last run.
  codegen::Extent extent_;
  codegen::Launch launch_;
  const Kernels* kernels_ = nullptr;

  std::optional<Pacer> pacer_;
  std::optional<Shortlists> shortlists_;
  std::vector<backend::Slot> arguments_;
  backend::Buffer partials_;
  backend::Buffer column_table_;
  backend::Buffer tasks_;
  backend::Buffer merge_tasks_;
  backend::Buffer feature_tasks_;
  backend::Buffer ranges_;
  std::vector<std::int64_t> range_words_;
  std::unique_ptr<Runner> prelude_;
  backend::Buffer prelude_results_;
  std::vector<TableCopy> tables_{stages_.job.graph.tables().size()};
  std::array<backend::Buffer, 2> constant_buffers_;
  std::vector<std::byte> constant_bytes_;
};

}  // namespace inlace::runtime
