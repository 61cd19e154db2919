#include <bit>

#include "bindings.hpp"
#include "inlace/error.hpp"
#include "inlace/fit_model.hpp"

namespace inlace::python {
namespace {

void set_error(const char* type, const Error& error, std::optional<FitStatus> status = {}) {
  // A message may quote a file that is not UTF-8.
  const nb::object message = nb::bytes(error.what()).attr("decode")("utf-8", "replace");
  const nb::object raised = nb::module_::import_("inlace._errors").attr(type)(message);
  if (status) raised.attr("fit_status") = static_cast<int>(*status);
  PyErr_SetObject(raised.type().ptr(), raised.ptr());
}

void translate(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const FitError& error) {
    set_error("InputError", error, error.status());
  } catch (const InputError& error) {
    set_error("InputError", error);
  } catch (const DeviceError& error) {
    set_error("DeviceError", error);
  } catch (const InternalError& error) {
    set_error("InternalError", error);
  } catch (const Error& error) {
    set_error("Error", error);
  }
}

void bind_devices(nb::module_& module) {
  nb::enum_<Precision>(module, "Precision")
      .value("f32", Precision::f32)
      .value("f64", Precision::f64);

  module.def("devices", [] {
    std::vector<std::tuple<std::string, std::string, bool, bool>> all;
    for (const DeviceInfo& each : devices()) {
      all.emplace_back(each.id, each.name, each.is_gpu, each.has_double);
    }
    return all;
  });
  module.def("preferred_device", [](bool is_f32) {
    return Device::preferred(is_f32 ? Precision::f32 : Precision::f64).info().id;
  });

  nb::class_<Device>(module, "Device")
      .def(nb::init<std::string>(), nb::call_guard<Unlocked>())
      .def_prop_ro("id", [](const Device& device) { return device.info().id; })
      .def("on_stream",
           [](const Device& device, std::uintptr_t stream) {
             return device.on_stream(std::bit_cast<void*>(stream));
           })
      .def("synchronize", &Device::synchronize, nb::call_guard<Unlocked>());

  nb::class_<Options>(module, "Options")
      .def("__init__",
           [](Options* self, const Device& device, Precision precision, bool fast) {
             new (self) Options{.device = device, .precision = precision, .fast = fast};
           })
      .def_rw("communicator", &Options::communicator);
}

}  // namespace

void Unlocked::handle_signals() {
  const nb::gil_scoped_acquire acquire;
  if (PyErr_CheckSignals() != 0) throw nb::python_error();
}

}  // namespace inlace::python

NB_MODULE(_native, module) {  // NOLINT(performance-unnecessary-value-param)
  using namespace inlace::python;
  // Cached plans live until the process ends.
  nb::set_leak_warnings(false);
  nb::register_exception_translator(translate);
  module.attr("version") = INLACE_VERSION;
  bind_ranks(module);
  bind_devices(module);
  bind_memory(module);
  bind_tracing(module);
  bind_check(module);
  bind_jobs(module);
  bind_entries(module);
  bind_xla(module);
  bind_gbis(module);
  bind_fit(module);
  bind_integration(module);
  bind_callables(module);
}
