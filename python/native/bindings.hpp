#pragma once

// The module inlace._native: the type-erased C++ interface, one to one. Whatever can be decided in
// Python is decided there. inlace/_native.pyi declares it all.

#include <nanobind/nanobind.h>
#include <nanobind/stl/array.h>
#include <nanobind/stl/function.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <tuple>
#include <vector>

#include "inlace/dynamic.hpp"
#include "inlace/interrupt.hpp"

namespace inlace::python {

namespace nb = nanobind;

/// Elements without gaps, which it keeps alive.
struct Memory {
  void* data = nullptr;
  dynamic::Element element = dynamic::Element::f64;
  std::size_t size = 0;
  std::optional<Device> device;  ///< none for the host
  std::shared_ptr<void> owner;
  /// Of a borrowed array, whose owner keeps it.
  std::span<const std::int64_t> shape;

  dynamic::ArrayRef records(std::size_t width = 1) const {
    return {data, element, size / width, width, device ? &*device : nullptr};
  }
};

/// Replays a Python function's tape on the values of its arguments. It takes the GIL itself.
using Replay = std::function<std::vector<dynamic::Values>(std::vector<dynamic::Values>)>;

/// An argument's role, element and width.
using Kind = std::tuple<dynamic::Role, dynamic::Element, std::size_t>;

/// Arguments without data.
std::vector<dynamic::Argument> arguments_of(const std::vector<Kind>& kinds);
/// The same arguments with a Memory or a number each. The list must outlive the result.
std::vector<dynamic::Argument> filled(std::vector<dynamic::Argument> arguments,
                                      const nb::list& values);

/// While it lives, other Python threads run, and Ctrl-C stops a job with KeyboardInterrupt.
class Unlocked {
 private:
  static void handle_signals();

  nb::gil_scoped_release release_;
  InterruptCheck check_{handle_signals};
};

template <class Work>
auto unlocked(const Work& work) {
  const Unlocked scope;
  return work();
}

/// A plan, and the kinds of arguments that it was made for.
struct JobPlan {
  std::vector<dynamic::Argument> kinds;
  dynamic::Plan plan;
};

inline std::vector<math::Real> reals_of(const dynamic::Values& values) {
  return {values.begin(), values.end()};
}
inline dynamic::Values values_of(const std::vector<math::Real>& reals) {
  return {reals.begin(), reals.end()};
}

/// For numpy.frombuffer.
template <class Record>
nb::bytes bytes_from(const std::vector<Record>& records) {
  return nb::bytes(records.data(), records.size() * sizeof(Record));
}

void bind_memory(nb::module_& module);
void bind_tracing(nb::module_& module);
void bind_check(nb::module_& module);
void bind_ranks(nb::module_& module);
void bind_jobs(nb::module_& module);
void bind_entries(nb::module_& module);
void bind_xla(nb::module_& module);
void bind_gbis(nb::module_& module);
void bind_fit(nb::module_& module);
void bind_integration(nb::module_& module);
void bind_callables(nb::module_& module);

}  // namespace inlace::python
