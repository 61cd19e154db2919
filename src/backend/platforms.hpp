#pragma once

// Each kind of back end lists its devices and opens one by its place in that list. Listing throws
// Unavailable, with the reason, where there would be none.

#include <cstddef>
#include <memory>
#include <vector>

#include "backend/backend.hpp"

namespace inlace::backend {

std::vector<DeviceInfo> cpu_devices();
std::shared_ptr<Backend> open_cpu(std::size_t index);

std::vector<DeviceInfo> cuda_devices();
std::shared_ptr<Backend> open_cuda(std::size_t index);

/// GPUs come first.
std::vector<DeviceInfo> opencl_devices();
std::shared_ptr<Backend> open_opencl(std::size_t index);

/// As Device(id), or as Device::preferred() if `id` is empty. Where that leaves the number open,
/// the processes of a host take the devices in turn.
Device device_in_turn(std::string_view id, Precision precision, std::size_t turn);

}  // namespace inlace::backend
