#include "backend/opencl/devices.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "backend/platforms.hpp"

namespace inlace::backend::opencl {
namespace {

constexpr cl_uint nvidia_vendor_id = 0x10de;

bool is_gpu(cl_device_id device) {
  return (property<cl_device_type>(device, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_GPU) != 0;
}

/// Having no platform or no device is reported as an error, so here an error means none.
template <class Id, class List, class... Subject>
std::vector<Id> list_ids(const List& list, Subject... subject) {
  cl_uint count = 0;
  if (list.unchecked(subject..., 0, nullptr, &count) != CL_SUCCESS || count == 0) return {};
  std::vector<Id> ids(count);
  list(subject..., count, ids.data(), nullptr);
  return ids;
}

}  // namespace

const std::vector<cl_device_id>& all_devices() {
  static const std::vector<cl_device_id> devices = [] {
    std::vector<cl_device_id> found;
    for (cl_platform_id platform : list_ids<cl_platform_id>(api().clGetPlatformIDs)) {
      const auto ids = list_ids<cl_device_id>(api().clGetDeviceIDs, platform, CL_DEVICE_TYPE_ALL);
      found.insert(found.end(), ids.begin(), ids.end());
    }
    std::stable_partition(found.begin(), found.end(), is_gpu);
    return found;
  }();
  return devices;
}

DeviceInfo describe(std::size_t index) {
  cl_device_id device = all_devices()[index];
  return {fmt::format("opencl:{}", index), property<std::string>(device, CL_DEVICE_NAME),
          is_gpu(device), property<cl_device_fp_config>(device, CL_DEVICE_DOUBLE_FP_CONFIG) != 0};
}

Target target_of(cl_device_id device) {
  return {.language = Language::opencl,
          .is_gpu = is_gpu(device),
          .compute_units = static_cast<int>(property<cl_uint>(device, CL_DEVICE_MAX_COMPUTE_UNITS)),
          .largest_group =
              static_cast<int>(property<std::size_t>(device, CL_DEVICE_MAX_WORK_GROUP_SIZE)),
          .local_bytes = property<cl_ulong>(device, CL_DEVICE_LOCAL_MEM_SIZE),
          .most_arguments = property<std::size_t>(device, CL_DEVICE_MAX_PARAMETER_SIZE) / 8,
          .has_ptx =
              is_gpu(device) &&
              property<cl_uint>(device, CL_DEVICE_VENDOR_ID) == nvidia_vendor_id &&
              property<std::string>(device, CL_DEVICE_VERSION).find("CUDA") != std::string::npos};
}

std::string build_options(cl_device_id device) {
  const bool can_round_correctly =
      (property<cl_device_fp_config>(device, CL_DEVICE_SINGLE_FP_CONFIG) &
       CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT) != 0;
  // Without -w some drivers print their warnings on the user's standard error.
  return can_round_correctly ? "-w -cl-fp32-correctly-rounded-divide-sqrt" : "-w";
}

}  // namespace inlace::backend::opencl

namespace inlace::backend {

std::vector<DeviceInfo> opencl_devices() {
  if (opencl::all_devices().empty())
    throw Unavailable("no OpenCL driver is installed, or none has a device");
  // Kept, so that a forked child can list devices and go on to use another.
  static const std::vector<DeviceInfo> devices = [] {
    std::vector<DeviceInfo> described(opencl::all_devices().size());
    for (std::size_t k = 0; k < described.size(); ++k) described[k] = opencl::describe(k);
    return described;
  }();
  return devices;
}

}  // namespace inlace::backend
