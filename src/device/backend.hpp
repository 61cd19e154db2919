#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>

#include "inlace/device.hpp"
#include "inlace/emit.hpp"

namespace inlace::backend {

/// The operations that one compute unit does in a second, counted as the graph counts costs.
struct Speed {
  /// An H100's multiprocessor, on which the costs were measured.
  static constexpr double reference = 0x1p38;

  double f32 = reference;
  double f64 = reference;

  double in(Precision precision) const { return precision == Precision::f32 ? f32 : f64; }
};

/// What a device can do. The defaults describe a CPU.
struct Target {
  /// Only what writes source asks for this.
  Language language = Language::llvm;
  bool is_gpu = false;
  /// Whether a group is threads that share local memory and barriers, and is queued. If not, it is
  /// one call that works on vector lanes, and has returned when its launch does.
  bool has_work_groups = false;
  /// Whether kernels read and write the host's memory as it is.
  bool uses_host_memory = true;
  /// Whether its memory has addresses, to which an offset can be added, and not handles.
  bool has_addresses = true;
  int compute_units = 1;
  int largest_group = 1;
  std::size_t local_bytes = 0;
  /// What a kernel can be given beyond its declarations, which is all that a compute unit has.
  std::size_t most_local_bytes = 0;
  std::size_t most_arguments = SIZE_MAX;
  /// Whether the threads of a warp can pass values to each other.
  bool has_shuffle = false;
  /// Whether it has instructions of known accuracy that approximate exp2, log2, 1/x and roots.
  bool has_approximations = false;
  /// Whether a warp can multiply small matrices of halves and of doubles in one instruction.
  bool has_matrix_units = false;
  /// On the CPU: the widest vectors, and whether they are x86's.
  int vector_bits = 0;
  bool is_x86 = false;
  /// A cautious guess from the kind of device, which holds until a job has been timed.
  Speed speed;
  /// Whether some math functions overflow before their results do, as PoCL's.
  bool overflows_early = false;
  /// The turns of all its loops together after which a thread leaves them, finished or not.
  std::int64_t most_turns = INT64_MAX;
};

/// One argument of a kernel. CPU kernels read an array of these directly.
struct Slot {
  std::uint64_t bits = 0;
  std::size_t bytes = 8;

  static Slot of(const void* memory) { return {std::bit_cast<std::uintptr_t>(memory)}; }
  static Slot of(std::int64_t integer) { return {static_cast<std::uint64_t>(integer)}; }
  static Slot of(double real) { return {std::bit_cast<std::uint64_t>(real)}; }
  static Slot of(float real) { return {std::bit_cast<std::uint32_t>(real), 4}; }
};

/// Loaded code.
class Program {
 public:
  virtual ~Program() = default;
  /// A handle for Backend::launch(), valid while the program lives.
  virtual void* kernel(const std::string& name) = 0;
  /// For a kernel that does not declare the size of its local memory.
  virtual void give_local_memory(void* /*kernel*/, std::size_t /*bytes*/) {}
};

/// One integer, at first zero, that kernels write and the host reads without waiting for the work
/// that is queued after them.
class Mailbox {
 public:
  virtual ~Mailbox() = default;
  /// For a kernel's argument.
  virtual void* address() = 0;
  virtual void request() = 0;
  /// The value once the queue has reached the request.
  virtual std::int64_t wait() = 0;
};

/// The memory that allocations can still count on: in all, and in one.
struct Room {
  std::size_t total = SIZE_MAX;
  std::size_t largest = SIZE_MAX;
};

/// A device and one in-order queue on it. It allocates, copies, compiles and launches, and knows
/// nothing of graphs or jobs. Every member may be called from any thread.
class Backend : public std::enable_shared_from_this<Backend> {
 public:
  virtual ~Backend() = default;

  virtual const DeviceInfo& info() const = 0;
  virtual const Target& target() const = 0;
  /// The same for back ends that share memory and programs, and differ only in their queue.
  virtual const void* context() const = 0;
  virtual std::shared_ptr<Backend> on_stream(void* stream) = 0;

  /// Gives a device address or a cl_mem, which keeps the context alive. `bytes` is not zero.
  virtual std::shared_ptr<void> allocate(std::size_t bytes) = 0;
  virtual Room room() const { return {}; }
  /// Host memory that kernels can write to directly, or null if the device has none.
  virtual std::shared_ptr<void> allocate_mapped(std::size_t /*bytes*/) { return nullptr; }
  /// Copies wait for earlier work and have finished when they return.
  virtual void upload(void* to, const void* from, std::size_t bytes) = 0;
  virtual void download(void* to, const void* from, std::size_t bytes) = 0;
  virtual void synchronize() = 0;
  /// The back end must outlive it.
  virtual std::unique_ptr<Mailbox> make_mailbox() = 0;

  /// Everything besides the source that decides what compile() gives.
  virtual std::string compiler_identity() const = 0;
  virtual std::string compile(const std::string& source) = 0;
  virtual std::shared_ptr<Program> load(const std::string& binary) = 0;
  /// Comes before the first launch that needs a program, or memory that allocate() did not give.
  virtual void will_need(const std::shared_ptr<void>& /*resource*/) {}

  /// Queues `groups` groups of `group_size` threads. On the CPU a group is one call of
  /// `void kernel(const Slot*, int64_t group)`, and all have returned when this does.
  virtual void launch(void* kernel, std::int64_t groups, int group_size,
                      std::span<const Slot> arguments) = 0;

  /// Whether launches are only noted, to run later, so that the host can learn nothing from them.
  virtual bool defers_launches() const { return false; }
  /// Receives a back end of the same context on which it may allocate, copy and wait, and queues
  /// kernels on this one. Returns what those need.
  using Capture = std::function<std::shared_ptr<const void>(Backend& aside)>;
  /// If the queue is being captured into a graph: calls `work`, has the graph keep what that
  /// returns, and returns true.
  virtual bool capture(const Capture& /*work*/) { return false; }
};

}  // namespace inlace::backend
