#include <fmt/core.h>

#include <array>
#include <map>
#include <mutex>

#include "device/cuda/bounce_buffers.hpp"
#include "device/cuda/capture.hpp"
#include "device/cuda/driver.hpp"
#include "device/cuda/nvrtc.hpp"
#include "device/failures.hpp"
#include "device/platforms.hpp"
#include "device/speeds.hpp"

namespace inlace::backend {
namespace {

using cuda::ContextScope;
using cuda::driver;
using cuda::Handle;
using cuda::own;

/// Parameters may take 4 KB.
constexpr std::size_t most_arguments = 512;

int device_at(int index) {
  int device = 0;
  driver().device_at(&device, index);
  return device;
}

std::string name_of_card(int device) {
  std::array<char, 256> name{};
  driver().device_name(name.data(), static_cast<int>(name.size()), device);
  return name.data();
}

/// A GPU that can run kernels. Making one for any other throws Unavailable.
struct Gpu {
  explicit Gpu(int index) : device(device_at(index)), nvrtc(architecture(), driver_major()) {
    if (attribute(cuda::compute_mode) == cuda::compute_prohibited) {
      throw Unavailable("its compute mode is Prohibited, which nvidia-smi can change");
    }
    info = {fmt::format("cuda:{}", index), name_of_card(device), true, true};
    target = {.language = Language::cuda,
              .is_gpu = true,
              .has_work_groups = true,
              .uses_host_memory = false,
              .compute_units = attribute(cuda::multiprocessors),
              .largest_group = 1024,
              .local_bytes = 48 << 10,
              .most_local_bytes = static_cast<std::size_t>(attribute(cuda::most_shared_memory)),
              .most_arguments = most_arguments,
              .has_shuffle = true,
              .has_approximations = true,
              .has_matrix_units = architecture() >= 80,
              .speed = nvidia_speed(architecture())};
  }

  static int driver_major() {
    int version = 0;
    driver().version(&version);
    return version / 1000;
  }
  int attribute(cuda::Attribute which) const {
    int value = 0;
    driver().device_attribute(&value, which, device);
    return value;
  }
  int architecture() const {
    return 10 * attribute(cuda::capability_major) + attribute(cuda::capability_minor);
  }

  int device;
  cuda::Nvrtc nvrtc;
  DeviceInfo info;
  Target target;
};

struct Kernel {
  Handle function = nullptr;
  std::size_t shared_bytes = 0;
};

class Module final : public Program {
 public:
  Module(Handle context, const std::string& binary) : context_(context) {
    const ContextScope cuda(context);
    Handle module = nullptr;
    cuda->load_module(&module, binary.c_str());
    module_ = own(context, module, cuda->unload_module);
  }

  void* kernel(const std::string& name) override {
    const std::lock_guard lock(mutex_);
    Kernel& found = kernels_[name];
    if (found.function == nullptr) {
      ContextScope { context_ } -> module_function(&found.function, module_.get(), name.c_str());
    }
    return &found;
  }

  void give_local_memory(void* kernel, std::size_t bytes) override {
    const std::lock_guard lock(mutex_);
    Kernel& given = *static_cast<Kernel*>(kernel);
    // Plans share a program, and another may be launching this kernel.
    if (given.shared_bytes == bytes) return;
    ContextScope {
      context_
      } -> set_function_attribute(given.function, cuda::dynamic_shared_memory,
                                  static_cast<int>(bytes));
    given.shared_bytes = bytes;
  }

 private:
  Handle context_;
  std::shared_ptr<void> module_;
  std::mutex mutex_;
  std::map<std::string, Kernel> kernels_;
};

/// Kernels write straight to pinned host memory: a copy would stall the stream for longer than a
/// small kernel takes.
class PinnedMailbox final : public Mailbox {
 public:
  PinnedMailbox(Handle context, Handle stream) : context_(context), stream_(stream) {
    *static_cast<std::int64_t*>(value_.get()) = 0;
  }

  void* address() override { return value_.get(); }
  void request() override {
    ContextScope { context_ } -> record_event(event_.get(), stream_);
  }

  std::int64_t wait() override {
    ContextScope { context_ } -> wait_for_event(event_.get());
    return *static_cast<const std::int64_t*>(value_.get());
  }

 private:
  Handle context_;
  Handle stream_;
  std::shared_ptr<void> value_ = cuda::make_pinned(context_, sizeof(std::int64_t));
  std::shared_ptr<void> event_ = cuda::make_event(context_);
};

class CudaBackend final : public Backend {
 public:
  /// The primary context is the one that the CUDA runtime uses, so the caller's pointers and
  /// streams are valid in it. It is kept until the process ends.
  explicit CudaBackend(int index) : gpu_(index) {
    driver().retain_primary_context(&context_, gpu_.device);
    bounce_buffers_ = std::make_shared<cuda::BounceBuffers>(context_);
    anchors_ = {allocate(1), allocate_mapped(1)};
    const ContextScope cuda(context_);
    Handle stream = nullptr;
    cuda->create_stream(&stream, cuda::stream_without_blocking);
    aside_ = own(context_, stream, cuda->destroy_stream);
  }

  const DeviceInfo& info() const override { return gpu_.info; }
  const Target& target() const override { return gpu_.target; }
  const void* context() const override { return context_; }

  std::shared_ptr<Backend> on_stream(void* stream) override {
    auto sibling = std::make_shared<CudaBackend>(*this);
    sibling->stream_ = stream;
    return sibling;
  }

  std::shared_ptr<void> allocate(std::size_t bytes) override {
    const ContextScope cuda(context_);
    void* memory = nullptr;
    const int status = cuda->allocate.unchecked(&memory, bytes);
    if (status == cuda::out_of_memory) throw_device_full(info(), bytes);
    cuda->allocate.check(status);
    return own(context_, memory, cuda->free);
  }

  Room room() const override {
    Room room;
    std::size_t installed = 0;
    ContextScope { context_ } -> memory_info(&room.total, &installed);
    return room;
  }

  std::shared_ptr<void> allocate_mapped(std::size_t bytes) override {
    return cuda::make_pinned(context_, bytes);
  }

  void upload(void* to, const void* from, std::size_t bytes) override {
    if (bytes < cuda::BounceBuffers::fewest_bytes) {
      ContextScope { context_ } -> upload(to, from, bytes, stream_);
    } else {
      bounce_buffers_->upload(to, from, bytes, stream_);
    }
    synchronize();
  }

  void download(void* to, const void* from, std::size_t bytes) override {
    if (bytes >= cuda::BounceBuffers::fewest_bytes)
      return bounce_buffers_->download(to, from, bytes, stream_);
    ContextScope { context_ } -> download(to, from, bytes, stream_);
    synchronize();
  }

  void synchronize() override {
    ContextScope { context_ } -> synchronize(stream_);
  }

  std::unique_ptr<Mailbox> make_mailbox() override {
    return std::make_unique<PinnedMailbox>(context_, stream_);
  }

  std::string compiler_identity() const override { return gpu_.nvrtc.identity(); }
  std::string compile(const std::string& source) override { return gpu_.nvrtc.compile(source); }
  std::shared_ptr<Program> load(const std::string& binary) override {
    return std::make_shared<Module>(context_, binary);
  }

  void launch(void* kernel, std::int64_t groups, int group_size,
              std::span<const Slot> arguments) override {
    std::array<void*, most_arguments> addresses;
    for (std::size_t k = 0; k < arguments.size(); ++k) {
      addresses.at(k) = const_cast<std::uint64_t*>(&arguments[k].bits);
    }
    const ContextScope cuda(context_);
    const auto [function, shared_bytes] = *static_cast<const Kernel*>(kernel);
    const int status = cuda->launch.unchecked(function, groups, 1, 1, group_size, 1, 1,
                                              shared_bytes, stream_, addresses.data(), nullptr);
    // A kernel that spills needs memory of its own.
    if (status == cuda::out_of_memory) throw_device_full(info(), 0);
    cuda->launch.check(status);
  }

  bool capture(const Capture& work) override {
    Handle graph = cuda::graph_capturing(context_, stream_);
    if (graph == nullptr) return false;
    const cuda::RelaxedCapture relaxed;
    cuda::keep_with(context_, graph, work(*on_stream(aside_.get())));
    return true;
  }

 private:
  Gpu gpu_;
  Handle context_ = nullptr;
  /// Null is the legacy default stream, which is ordered with the caller's blocking streams.
  Handle stream_ = nullptr;
  /// A stream that is ordered with no other, for copies during a capture.
  std::shared_ptr<void> aside_;
  std::shared_ptr<cuda::BounceBuffers> bounce_buffers_;
  /// The driver cuts small allocations from a page, and unmaps a page that is empty. These keep one
  /// of each kind, so that a call without a plan does not map and unmap them every time.
  std::array<std::shared_ptr<void>, 2> anchors_;
};

}  // namespace

std::vector<ListedDevice> cuda_devices() {
  int count = 0;
  driver().device_count(&count);
  std::vector<ListedDevice> devices(count);
  for (int index = 0; index < count; ++index) {
    auto& [info, obstacle] = devices[index];
    info = {.id = fmt::format("cuda:{}", index), .is_gpu = true};
    try {
      info.name = name_of_card(device_at(index));
      info = Gpu(index).info;
    } catch (const Error& reason) {
      obstacle = reason.what();
    }
  }
  return devices;
}

std::shared_ptr<Backend> open_cuda(std::size_t index) {
  return std::make_shared<CudaBackend>(static_cast<int>(index));
}

}  // namespace inlace::backend
