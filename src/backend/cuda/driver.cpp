#include "backend/cuda/driver.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <string>

namespace inlace::backend::cuda {
namespace {

std::string describe(const Driver& api, int status) {
  const char* text = nullptr;
  api.error_string.unchecked(status, &text);
  return fmt::format("{} (CUDA error {})", text != nullptr ? text : "unknown", status);
}

Driver start() {
  Driver api;
  const int status = api.init.unchecked(0);
  if (status != 0) throw Unavailable("the CUDA driver did not start: " + describe(api, status));
  return api;
}

}  // namespace

const Driver& driver() {
  static const Driver api = start();
  static const pid_t owner = getpid();
  if (getpid() != owner) {
    throw DeviceError(
        "CUDA cannot be used in a process that was forked after CUDA had started; create workers "
        "with spawn instead of fork");
  }
  return api;
}

void fail(const char* name, int status) {
  throw DeviceError(fmt::format("{} failed: {}", name, describe(driver(), status)));
}

std::shared_ptr<void> make_pinned(Handle context, std::size_t bytes) {
  const ContextScope cuda(context);
  void* memory = nullptr;
  cuda->allocate_pinned(&memory, bytes);
  return own(context, memory, cuda->free_pinned);
}

std::shared_ptr<void> make_event(Handle context) {
  const ContextScope cuda(context);
  Handle event = nullptr;
  cuda->create_event(&event, event_without_timing);
  return own(context, event, cuda->destroy_event);
}

}  // namespace inlace::backend::cuda
