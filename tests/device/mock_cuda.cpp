// A libcuda.so.1 that is also an NVRTC 13. MOCK_CARDS lists the cards' architectures, as "61 90",
// and MOCK_START is the status of cuInit. It computes nothing.

#include <cstdio>
#include <cstdlib>
#include <iterator>
#include <sstream>
#include <vector>

namespace {

std::vector<int> cards() {
  const char* listed = std::getenv("MOCK_CARDS");
  std::istringstream text(listed != nullptr ? listed : "");
  return {std::istream_iterator<int>(text), {}};
}

template <class T>
int answer(T* place, T value) {
  *place = value;
  return 0;
}

}  // namespace

extern "C" {

int cuInit() {
  constexpr int no_device = 100;
  const char* status = std::getenv("MOCK_START");
  if (status != nullptr) return static_cast<int>(std::strtol(status, nullptr, 10));
  return cards().empty() ? no_device : 0;
}

int cuDriverGetVersion(int* version) { return answer(version, 13000); }
int cuDeviceGetCount(int* count) { return answer(count, static_cast<int>(cards().size())); }
int cuDeviceGet(int* device, int index) { return answer(device, index); }

int cuDeviceGetName(char* name, int room, int device) {
  std::snprintf(name, room, "card %d", cards().at(device));
  return 0;
}

int cuDeviceGetAttribute(int* value, int attribute, int device) {
  switch (attribute) {
    case 16:  // multiprocessors
      return answer(value, 10);
    case 75:
      return answer(value, cards().at(device) / 10);
    case 76:
      return answer(value, cards().at(device) % 10);
    default:
      return answer(value, 0);
  }
}

int cuMemAlloc_v2(void** memory, std::size_t bytes) {
  return answer(memory, std::calloc(bytes, 1));
}
int cuMemAllocHost_v2(void** memory, std::size_t bytes) { return cuMemAlloc_v2(memory, bytes); }

int nvrtcVersion(int* major, int* minor) { return answer(major, 13) + answer(minor, 0); }
int nvrtcGetNumSupportedArchs(int* count) { return answer(count, 3); }
int nvrtcGetSupportedArchs(int* all) {
  return answer(all, 75) + answer(all + 1, 86) + answer(all + 2, 90);
}

// NOLINTBEGIN(bugprone-macro-parentheses): it defines a function
#define SUCCEEDS(function) \
  int function() { return 0; }
// NOLINTEND(bugprone-macro-parentheses)
// clang-format off
SUCCEEDS(cuGetErrorString) SUCCEEDS(cuDevicePrimaryCtxRetain) SUCCEEDS(cuCtxPushCurrent_v2)
SUCCEEDS(cuCtxPopCurrent_v2) SUCCEEDS(cuCtxSynchronize) SUCCEEDS(cuMemFree_v2)
SUCCEEDS(cuMemcpyHtoDAsync_v2) SUCCEEDS(cuMemcpyDtoHAsync_v2) SUCCEEDS(cuStreamSynchronize)
SUCCEEDS(cuMemFreeHost) SUCCEEDS(cuEventCreate) SUCCEEDS(cuEventDestroy_v2) SUCCEEDS(cuEventRecord)
SUCCEEDS(cuEventSynchronize) SUCCEEDS(cuModuleLoadData) SUCCEEDS(cuModuleUnload)
SUCCEEDS(cuModuleGetFunction) SUCCEEDS(cuLaunchKernel) SUCCEEDS(cuMemGetInfo_v2)
SUCCEEDS(cuStreamCreate) SUCCEEDS(cuStreamDestroy_v2) SUCCEEDS(cuStreamGetCaptureInfo_v2)
SUCCEEDS(cuThreadExchangeStreamCaptureMode) SUCCEEDS(cuUserObjectCreate)
SUCCEEDS(cuGraphRetainUserObject) SUCCEEDS(cuFuncSetAttribute)
SUCCEEDS(nvrtcCreateProgram) SUCCEEDS(nvrtcDestroyProgram) SUCCEEDS(nvrtcCompileProgram)
SUCCEEDS(nvrtcGetProgramLogSize) SUCCEEDS(nvrtcGetProgramLog) SUCCEEDS(nvrtcGetCUBINSize)
SUCCEEDS(nvrtcGetCUBIN) SUCCEEDS(nvrtcGetPTXSize) SUCCEEDS(nvrtcGetPTX)
// clang-format on
}
