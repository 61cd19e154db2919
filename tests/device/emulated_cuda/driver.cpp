// A libcuda.so.1, and an NVRTC, that run kernels on the host. It is a tool for the tests: it shows
// what a kernel's text computes, and nothing of what NVIDIA's compiler or a GPU make of it.
//
// All work is done before its call returns, so streams and events have nothing to do.

#include <dlfcn.h>
#include <fmt/core.h>
#include <unistd.h>

#include <cstring>
#include <filesystem>
#include <fstream>
#include <mutex>

#include "command.hpp"
#include "memory.hpp"
#include "threads.hpp"

namespace emulator {
namespace {

enum Status { success, invalid_value, out_of_memory, compile_error = 6, launch_failure = 719 };

std::mutex device;
thread_local std::string last_error;

int refuse(Status status, const std::string& reason) {
  last_error = "emulated CUDA: " + reason;
  fmt::print(stderr, "{}\n", last_error);
  return status;
}

template <class T>
int answer(T* place, T value) {
  *place = value;
  return success;
}

int copy(void* to, const void* from, std::size_t bytes, const void* on_device) {
  if (bytes == 0) return success;
  const std::lock_guard lock(device);
  if (!is_allocated(on_device, bytes)) return refuse(invalid_value, "a copy is out of bounds");
  std::memcpy(to, from, bytes);
  return success;
}

/// Gives the path of a shared library, or else the compiler's messages.
Outcome build(const std::string& source) {
  const std::string path = fmt::format("{}/{}.cu", KERNEL_FOLDER, gettid());
  std::filesystem::create_directories(KERNEL_FOLDER);
  std::ofstream(path) << source;
  Outcome built = run(fmt::format("{} '{}' {}", COMPILE_COMMAND, path, architecture()));
  std::filesystem::remove(path);
  return built;
}

struct Program {
  std::string source;
  std::string log;
};

/// compile.py writes one for each kernel.
struct Kernel {
  const char* name;
  void (*run)(void**);
  unsigned most_threads;
  unsigned most_dynamic_bytes;
};

}  // namespace

extern "C" {

int cuGetErrorString(int, const char** text) { return answer(text, last_error.c_str()); }
int cuDriverGetVersion(int* version) { return answer(version, 13000); }
int cuDeviceGetCount(int* count) { return answer(count, 1); }
int cuDeviceGet(int* device, int index) { return answer(device, index); }
int cuDevicePrimaryCtxRetain(void** context) { return answer<void*>(context, &device); }
int cuEventCreate(void** event) { return answer<void*>(event, &device); }

int cuDeviceGetName(char* name, int room) {
  std::snprintf(name, room, "emulated sm_%d, no GPU", architecture());
  return success;
}

int cuDeviceGetAttribute(int* value, int attribute) {
  switch (attribute) {
    case 16:
      return answer(value, std::stoi(setting("EMULATED_CUDA_MULTIPROCESSORS", "4")));
    case 20:  // compute mode
      return answer(value, 0);
    case 75:
      return answer(value, architecture() / 10);
    case 76:
      return answer(value, architecture() % 10);
    case 97:
      return answer(value, most_shared_bytes());
    default:
      return refuse(invalid_value, fmt::format("attribute {} is not emulated", attribute));
  }
}

int cuMemAlloc_v2(void** memory, std::size_t bytes) {
  if (bytes == 0) return refuse(invalid_value, "an allocation is empty");
  const std::lock_guard lock(device);
  *memory = allocate(bytes);
  return *memory != nullptr ? success : out_of_memory;
}

int cuMemFree_v2(void* memory) {
  const std::lock_guard lock(device);
  release(memory);
  return success;
}

int cuMemGetInfo_v2(std::size_t* free, std::size_t* installed) {
  const std::lock_guard lock(device);
  return answer(free, free_bytes()) + answer(installed, installed_bytes);
}

int cuMemAllocHost_v2(void** memory, std::size_t bytes) { return cuMemAlloc_v2(memory, bytes); }
int cuMemFreeHost(void* memory) { return cuMemFree_v2(memory); }
int cuMemcpyHtoDAsync_v2(void* to, void* from, std::size_t bytes) {
  return copy(to, from, bytes, to);
}
int cuMemcpyDtoHAsync_v2(void* to, void* from, std::size_t bytes) {
  return copy(to, from, bytes, from);
}

// A "binary" is the source itself, so inlace's cache holds nothing that a change here outdates.
int cuModuleLoadData(void** module, const char* source) {
  const Outcome built = build(source);
  if (!built.succeeded) return refuse(invalid_value, built.output);
  *module = dlopen(built.output.c_str(), RTLD_NOW);
  return *module != nullptr ? success : refuse(invalid_value, dlerror());
}

int cuModuleUnload(void* module) { return dlclose(module); }

int cuModuleGetFunction(void** kernel, void* module, const char* name) {
  *kernel = dlsym(module, fmt::format("emulated_{}", name).c_str());
  return *kernel != nullptr ? success : refuse(invalid_value, dlerror());
}

int cuFuncSetAttribute(Kernel* kernel, int attribute, int bytes) {
  if (attribute != 8 || bytes > most_shared_bytes()) {
    return refuse(invalid_value, fmt::format("attribute {} cannot be {}", attribute, bytes));
  }
  return answer<unsigned>(&kernel->most_dynamic_bytes, bytes);
}

int cuLaunchKernel(const Kernel* kernel, unsigned blocks, unsigned blocks_y, unsigned blocks_z,
                   unsigned threads, unsigned threads_y, unsigned threads_z, unsigned dynamic_bytes,
                   void*, void** arguments) {
  if (blocks_y * blocks_z * threads_y * threads_z != 1) {
    return refuse(invalid_value, "only one dimension is emulated");
  }
  if (dynamic_bytes > kernel->most_dynamic_bytes) {
    return refuse(invalid_value,
                  fmt::format("{} has not asked for its shared memory", kernel->name));
  }
  if (blocks == 0 || blocks >> 31 != 0 || threads == 0 || threads > most_threads ||
      threads > kernel->most_threads) {
    return refuse(invalid_value, fmt::format("{} cannot have {} blocks of {} threads", kernel->name,
                                             blocks, threads));
  }
  const std::lock_guard lock(device);
  forget_shared_declarations(dynamic_bytes);
  const std::string failure = launch(kernel->run, arguments, blocks, static_cast<int>(threads));
  if (failure.empty()) return success;
  return refuse(launch_failure, fmt::format("{}, {}", kernel->name, failure));
}

// No real version has this number, which keeps the two apart in a cache.
int nvrtcVersion(int* major, int* minor) { return answer(major, 13) + answer(minor, 999); }
int nvrtcGetNumSupportedArchs(int* count) { return answer(count, 1); }
int nvrtcGetSupportedArchs(int* all) { return answer(all, architecture()); }

int nvrtcCreateProgram(Program** program, const char* source) {
  return answer(program, new Program{source});
}

int nvrtcDestroyProgram(Program** program) {
  delete *program;
  return success;
}

int nvrtcCompileProgram(Program* program) {
  const Outcome built = build(program->source);
  if (!built.succeeded) program->log = built.output;
  return built.succeeded ? success : compile_error;
}

// NOLINTBEGIN(bugprone-macro-parentheses): they define functions
#define GIVES(function, text)                                         \
  int function##Size(Program* program, std::size_t* bytes) {          \
    return answer(bytes, program->text.size() + 1);                   \
  }                                                                   \
  int function(Program* program, char* to) {                          \
    std::memcpy(to, program->text.c_str(), program->text.size() + 1); \
    return success;                                                   \
  }
#define SUCCEEDS(function) \
  int function() { return success; }
#define IS_ABSENT(function) \
  int function() { return refuse(invalid_value, #function " is not emulated"); }
// NOLINTEND(bugprone-macro-parentheses)
// clang-format off
GIVES(nvrtcGetProgramLog, log) GIVES(nvrtcGetCUBIN, source) GIVES(nvrtcGetPTX, source)
SUCCEEDS(cuInit) SUCCEEDS(cuCtxPushCurrent_v2) SUCCEEDS(cuCtxPopCurrent_v2)
SUCCEEDS(cuCtxSynchronize) SUCCEEDS(cuStreamCreate) SUCCEEDS(cuStreamDestroy_v2)
SUCCEEDS(cuStreamSynchronize) SUCCEEDS(cuStreamGetCaptureInfo_v2)
SUCCEEDS(cuEventDestroy_v2) SUCCEEDS(cuEventRecord) SUCCEEDS(cuEventSynchronize)
IS_ABSENT(cuThreadExchangeStreamCaptureMode) IS_ABSENT(cuUserObjectCreate)
IS_ABSENT(cuGraphRetainUserObject)
// clang-format on
}

}  // namespace emulator
