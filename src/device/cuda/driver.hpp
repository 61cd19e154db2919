#pragma once

// The part of CUDA's driver API that inlace uses, declared here so that building needs no toolkit.

#include <cstddef>
#include <cstdint>
#include <memory>

#include "device/shared_library.hpp"
#include "inlace/error.hpp"

namespace inlace::backend::cuda {

using Handle = void*;

inline constexpr int out_of_memory = 2;
inline constexpr unsigned event_without_timing = 2;
inline constexpr unsigned stream_without_blocking = 1;
inline constexpr int compute_prohibited = 2;
/// An attribute of a function.
inline constexpr int dynamic_shared_memory = 8;

enum Attribute {
  multiprocessors = 16,
  compute_mode = 20,
  capability_major = 75,
  capability_minor = 76,
  most_shared_memory = 97
};

/// Throws DeviceError.
void fail(const char* name, int status);

struct Driver {
  template <class... Parameters>
  using Call = Checked<int(Parameters...), fail>;

  SharedLibrary library{"libcuda.so.1"};
  // The plain names of the _v2 functions exist too, as an older interface with 32-bit sizes.
  Call<unsigned> init{library, "cuInit"};
  Call<int, const char**> error_string{library, "cuGetErrorString"};
  Call<int*> version{library, "cuDriverGetVersion"};
  Call<int*> device_count{library, "cuDeviceGetCount"};
  Call<int*, int> device_at{library, "cuDeviceGet"};
  Call<char*, int, int> device_name{library, "cuDeviceGetName"};
  Call<int*, Attribute, int> device_attribute{library, "cuDeviceGetAttribute"};
  Call<Handle*, int> retain_primary_context{library, "cuDevicePrimaryCtxRetain"};
  Call<Handle> push_context{library, "cuCtxPushCurrent_v2"};
  Call<Handle*> pop_context{library, "cuCtxPopCurrent_v2"};
  Call<> synchronize_context{library, "cuCtxSynchronize"};
  Call<void**, std::size_t> allocate{library, "cuMemAlloc_v2"};
  Call<void*> free{library, "cuMemFree_v2"};
  Call<std::size_t*, std::size_t*> memory_info{library, "cuMemGetInfo_v2"};
  Call<void*, const void*, std::size_t, Handle> upload{library, "cuMemcpyHtoDAsync_v2"};
  Call<void*, const void*, std::size_t, Handle> download{library, "cuMemcpyDtoHAsync_v2"};
  Call<Handle> synchronize{library, "cuStreamSynchronize"};
  Call<void**, std::size_t> allocate_pinned{library, "cuMemAllocHost_v2"};
  Call<void*> free_pinned{library, "cuMemFreeHost"};
  Call<Handle*, unsigned> create_event{library, "cuEventCreate"};
  Call<Handle> destroy_event{library, "cuEventDestroy_v2"};
  Call<Handle, Handle> record_event{library, "cuEventRecord"};
  Call<Handle> wait_for_event{library, "cuEventSynchronize"};
  Call<Handle*, unsigned> create_stream{library, "cuStreamCreate"};
  Call<Handle> destroy_stream{library, "cuStreamDestroy_v2"};
  Call<Handle, int*, std::uint64_t*, Handle*, const Handle**, std::size_t*> capture_info{
      library, "cuStreamGetCaptureInfo_v2"};
  Call<int*> exchange_capture_mode{library, "cuThreadExchangeStreamCaptureMode"};
  Call<Handle*, void*, void (*)(void*), unsigned, unsigned> create_user_object{
      library, "cuUserObjectCreate"};
  Call<Handle, Handle, unsigned, unsigned> retain_user_object{library, "cuGraphRetainUserObject"};
  Call<Handle*, const void*> load_module{library, "cuModuleLoadData"};
  Call<Handle> unload_module{library, "cuModuleUnload"};
  Call<Handle*, Handle, const char*> module_function{library, "cuModuleGetFunction"};
  Call<Handle, int, int> set_function_attribute{library, "cuFuncSetAttribute"};
  Call<Handle, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, Handle, void**,
       void**>
      launch{library, "cuLaunchKernel"};
};

/// Loads and starts the driver on first use. Throws Unavailable if there is none or it has no
/// device, and DeviceError in a forked child, where CUDA cannot work.
const Driver& driver();

/// Makes a context current on this thread, which may have none or another, until the scope ends.
class ContextScope {
 public:
  explicit ContextScope(Handle context) : driver_(driver()) { driver_.push_context(context); }
  ~ContextScope() {
    Handle popped = nullptr;
    driver_.pop_context.unchecked(&popped);
  }
  ContextScope(const ContextScope&) = delete;
  ContextScope& operator=(const ContextScope&) = delete;

  const Driver* operator->() const { return &driver_; }

 private:
  const Driver& driver_;
};

/// Releases a resource once queued work is done with it. A failure here cannot be reported, and
/// means that the context or the process is ending anyway.
template <class Call>
std::shared_ptr<void> own(Handle context, void* resource, const Call& release) {
  return {resource, [context, &release](void* released) {
            try {
              const ContextScope cuda(context);
              cuda->synchronize_context.unchecked();
              release.unchecked(released);
            } catch (const DeviceError&) {
              return;
            }
          }};
}

std::shared_ptr<void> make_pinned(Handle context, std::size_t bytes);
std::shared_ptr<void> make_event(Handle context);

}  // namespace inlace::backend::cuda
