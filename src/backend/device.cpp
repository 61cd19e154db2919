#include "inlace/device.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdlib>
#include <map>
#include <mutex>

#include "backend/platforms.hpp"
#include "backend/shared_library.hpp"

namespace inlace {
namespace {

struct Platform {
  std::string_view name;
  std::vector<DeviceInfo> (*list)();
  std::shared_ptr<backend::Backend> (*open)(std::size_t);
};

/// In order of preference.
constexpr std::array platforms{
    Platform{"cuda", backend::cuda_devices, backend::open_cuda},
    Platform{"opencl", backend::opencl_devices, backend::open_opencl},
    Platform{"cpu", backend::cpu_devices, backend::open_cpu},
};

std::vector<DeviceInfo> devices_of(const Platform& platform) {
  try {
    return platform.list();
  } catch (const backend::Unavailable&) {
    return {};
  }
}

[[noreturn]] void throw_missing(std::string_view id, std::string_view reason) {
  std::vector<std::string> ids;
  for (const DeviceInfo& device : devices()) ids.push_back(device.id);
  throw InputError(
      fmt::format("no device '{}': {}. This machine has: {}", id, reason, fmt::join(ids, ", ")));
}

std::pair<const Platform*, std::size_t> parse(std::string_view id) {
  const std::string_view name = id.substr(0, id.find(':'));
  const std::string_view number = name == id ? "0" : id.substr(name.size() + 1);
  const auto* platform = std::ranges::find(platforms, name, &Platform::name);
  std::size_t index = 0;
  const auto [end, error] = std::from_chars(number.begin(), number.end(), index);
  if (platform == platforms.end() || error != std::errc() || end != number.end()) {
    throw_missing(id, "write cpu, cuda, cuda:N, opencl or opencl:N");
  }
  return {platform, index};
}

std::shared_ptr<backend::Backend> open(std::string_view id) {
  // A device stays open, so that arrays and cached kernels from any two calls fit together. The
  // map is never destroyed: at exit the drivers may be gone before it.
  static auto& opened =
      *new std::map<std::pair<const Platform*, std::size_t>, std::shared_ptr<backend::Backend>>;
  static std::mutex mutex;

  const auto [platform, index] = parse(id);
  const std::lock_guard lock(mutex);
  std::shared_ptr<backend::Backend>& device = opened[{platform, index}];
  if (device != nullptr) return device;
  try {
    if (index >= platform->list().size()) throw_missing(id, "the number is too high");
    return device = platform->open(index);
  } catch (const backend::Unavailable& reason) {
    throw_missing(id, reason.what());
  }
}

std::string best_device(Precision precision) {
  for (const Platform& platform : platforms) {
    for (const DeviceInfo& device : devices_of(platform)) {
      if (device.is_gpu && (device.has_double || precision == Precision::f32)) return device.id;
    }
  }
  return "cpu";
}

/// Goes round the platform's devices that are of the same sort as `first`, starting with that.
std::string in_turn(std::string_view first, Precision precision, std::size_t turn) {
  if (turn == 0) return std::string(first);
  const auto [platform, index] = parse(first);
  const std::vector<DeviceInfo> all = devices_of(*platform);
  std::vector<std::string> ids{std::string(first)};
  for (std::size_t k = index + 1; k < all.size(); ++k) {
    if (all[k].is_gpu == all[index].is_gpu && (all[k].has_double || precision == Precision::f32)) {
      ids.push_back(all[k].id);
    }
  }
  return ids[turn % ids.size()];
}

}  // namespace

std::vector<DeviceInfo> devices() {
  std::vector<DeviceInfo> all;
  for (const Platform& platform : platforms) {
    for (const DeviceInfo& device : devices_of(platform)) all.push_back(device);
  }
  return all;
}

Device::Device(std::string_view id) : backend_(open(id)) {}

Device Device::preferred(Precision precision) { return backend::device_in_turn({}, precision, 0); }

Device backend::device_in_turn(std::string_view id, Precision precision, std::size_t turn) {
  if (!id.empty())
    return {in_turn(id, precision, id.find(':') == std::string_view::npos ? turn : 0)};
  const char* named = std::getenv("INLACE_DEVICE");
  if (named != nullptr && *named != '\0') {
    try {
      return device_in_turn(named, precision, turn);
    } catch (const InputError& error) {
      throw InputError(fmt::format("INLACE_DEVICE: {}", error.what()));
    }
  }
  static const std::string for_f32 = best_device(Precision::f32);
  static const std::string for_f64 = best_device(Precision::f64);
  return {in_turn(precision == Precision::f32 ? for_f32 : for_f64, precision, turn)};
}

Device Device::on_stream(void* stream) const { return Device(backend_->on_stream(stream)); }

const DeviceInfo& Device::info() const { return backend_->info(); }

void Device::synchronize() const { backend_->synchronize(); }

}  // namespace inlace
