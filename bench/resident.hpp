#pragma once

#include <malloc.h>

#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <string>

#include "inlace/device.hpp"

namespace inlace::bench {

inline double status_mib(const std::string& field) {
  std::ifstream status("/proc/self/status");
  for (std::string word; status >> word && word != field;) continue;
  double kib = 0;
  status >> kib;
  return kib / 1024;
}

/// Of the host's memory, without what the allocator keeps for later. It starts the peak afresh.
inline double resident_mib() {
  malloc_trim(0);
  std::ofstream("/proc/self/clear_refs") << 5;
  return status_mib("VmRSS:");
}

inline double peak_resident_mib() { return status_mib("VmHWM:"); }

/// What is in use on NVIDIA's GPUs, in steps of 2 MiB, if the device is a GPU.
inline double gpu_mib(const Device& device) {
  if (!device.info().is_gpu) return 0;
  std::FILE* lines = popen("nvidia-smi --query-gpu=memory.used --format=csv,noheader,nounits", "r");
  double total = 0;
  for (char line[64]; std::fgets(line, sizeof line, lines) != nullptr;) {
    total += std::strtod(line, nullptr);
  }
  pclose(lines);
  return total;
}

}  // namespace inlace::bench
