#pragma once

#include <map>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "jobs/geometry.hpp"
#include "kernels/neighbors/neighbor_list.hpp"
#include "kernels/pairing.hpp"
#include "kernels/runner.hpp"

namespace inlace::jobs {

/// Decides, run by run, how a job's pairs are visited: all or through a neighbour list, and once
/// or from both ends. Each way is compiled when it is first taken. For one thread at a time.
class Dispatcher {
 public:
  /// The back end and the geometry, if there is one, must outlive it.
  Dispatcher(kernels::Job job, const Geometry* geometry, bool is_sum, backend::Backend& backend,
             const Tuning& tuning);

  /// As Runner::run().
  void run(std::int64_t rows, std::int64_t columns, std::span<const void* const> arrays,
           std::span<const graph::Value> scalars, kernels::Origin origin);

 private:
  struct Call {
    std::int64_t rows;
    std::int64_t columns;
    std::span<const void* const> arrays;
    std::span<const graph::Value> scalars;
    kernels::Origin origin;
  };

  /// Whether the tuning leaves the choice open.
  bool is_free() const;
  void use_list(const Call& call);
  void run_listed(const Call& call, const kernels::Neighbors& neighbors);
  void run_unlisted(const Call& call);
  // Here a pairing is `every` or `listed`.
  kernels::Job job_for(kernels::Pairing pairing) const;
  kernels::Runner& one_end(kernels::Pairing pairing);
  /// Null unless it pays.
  kernels::Runner* both_ends(const Call& call, std::span<const void* const> arrays,
                             kernels::Pairing pairing);

  kernels::Job job_;
  const Geometry* geometry_;
  bool has_radius_;
  bool is_sum_;
  backend::Backend& backend_;
  Tuning tuning_;

  std::optional<kernels::Runner> every_pair_;

  std::optional<kernels::Runner> listed_;
  std::shared_ptr<ListSlot> list_;
  std::vector<const void*> arrays_and_orders_;

  /// By which arrays hold the same memory.
  std::map<std::vector<std::uint32_t>, kernels::Runner> mirrored_;
  std::vector<std::uint32_t> twins_;
};

}  // namespace inlace::jobs
