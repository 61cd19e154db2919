#include <nanobind/ndarray.h>

#include <cstring>

#include "bindings.hpp"
#include "inlace/fit_batch.hpp"
#include "inlace/fit_on_host.hpp"

namespace inlace::python {
namespace {

/// The program's arguments are the predictors, the parameters, and then each constant.
Model model_of(const Replay& replay, const std::vector<std::string>& names) {
  const auto function = [replay](Model::Reals x, Model::Reals parameters, Model::Constants given) {
    std::vector<dynamic::Values> arguments{{x.begin(), x.end()},
                                           {parameters.begin(), parameters.end()}};
    arguments.insert(arguments.end(), given.begin(), given.end());
    return math::Real(replay(std::move(arguments)).at(0).at(0));
  };
  return {function, names.size(), names};
}

std::optional<dynamic::ArrayRef> if_given(const Memory* memory, std::size_t width = 1) {
  return memory != nullptr ? std::optional(memory->records(width)) : std::nullopt;
}

/// In the order of Python's Fit, with numbers for the states.
nb::tuple fields_of(const Fit& fit) {
  nb::list states;
  for (const ParameterState state : fit.states) states.append(static_cast<int>(state));
  return nb::make_tuple(fit.params, fit.sd, states, fit.covariance, fit.rss, fit.points, fit.rank,
                        fit.dof, fit.condition, fit.iterations, fit.status);
}

using HostReals = nb::ndarray<const double, nb::ndim<1>, nb::c_contig, nb::device::cpu>;

/// `rows_at` takes a list of parameters, and gives the bytes of a HostModel's rows.
nb::tuple fit_callable(const nb::callable& rows_at, const std::vector<std::string>& names,
                       const HostReals& y, const HostReals& sigma, const FitOptions& options) {
  const auto model = [&](std::span<const double> params, std::span<double> rows) {
    const nb::gil_scoped_acquire lock;
    const auto found = nb::cast<nb::bytes>(rows_at(std::vector(params.begin(), params.end())));
    if (found.size() != rows.size_bytes()) throw InternalError("a model's rows have another size");
    std::memcpy(rows.data(), found.data(), found.size());
  };
  return fields_of(unlocked([&] {
    return fit_on_host(model, names, {y.data(), y.size()}, {sigma.data(), sigma.size()}, options);
  }));
}

void bind_fit_options(nb::module_& module) {
  nb::enum_<Loss>(module, "Loss")
      .value("squares", Loss::squares)
      .value("poisson", Loss::poisson)
      .value("huber", Loss::huber)
      .value("soft_l1", Loss::soft_l1)
      .value("cauchy", Loss::cauchy)
      .value("arctan", Loss::arctan);
  nb::enum_<ZeroSigma>(module, "ZeroSigma")
      .value("error", ZeroSigma::error)
      .value("skip", ZeroSigma::skip)
      .value("one", ZeroSigma::one);
  nb::enum_<FitStatus>(module, "FitStatus")
      .value("converged", FitStatus::converged)
      .value("iteration_limit", FitStatus::iteration_limit)
      .value("stalled", FitStatus::stalled)
      .value("singular", FitStatus::singular)
      .value("bad_data", FitStatus::bad_data)
      .value("too_few_points", FitStatus::too_few_points)
      .value("start_outside_bounds", FitStatus::start_outside_bounds)
      .value("not_finite_at_start", FitStatus::not_finite_at_start);
  module.def("describe", [](FitStatus status) { return std::string(describe(status)); });

  nb::class_<FitOptions>(module, "FitOptions")
      .def(nb::init<>())
      .def("bound",
           [](FitOptions& self, double lower, double upper) {
             self.bounds.push_back({lower, upper});
           })
      .def_rw("start", &FitOptions::start)
      .def_rw("fixed", &FitOptions::fixed)
      .def_rw("shared", &FitOptions::shared)
      .def_rw("loss", &FitOptions::loss)
      .def_rw("loss_scale", &FitOptions::loss_scale)
      .def_rw("zero_sigma", &FitOptions::zero_sigma)
      .def_rw("absolute_sigma", &FitOptions::absolute_sigma)
      .def_rw("rank_cutoff", &FitOptions::rank_cutoff)
      .def_rw("tolerance", &FitOptions::tolerance)
      .def_rw("max_iterations", &FitOptions::max_iterations)
      .def_rw("retry", &FitOptions::retry)
      .def_rw("compute", &FitOptions::compute);
}

}  // namespace

void bind_fit(nb::module_& module) {
  using Names = const std::vector<std::string>&;
  using Reals = const std::vector<double>&;
  bind_fit_options(module);
  module.def("fit_on_host", fit_callable);

  // It owns nothing: the caller keeps each Memory.
  nb::class_<FitData>(module, "FitData")
      .def(
          "__init__",
          [](FitData* self, const std::vector<std::tuple<const Memory*, std::size_t>>& x,
             const Memory& y, const Memory* sigma, const std::vector<Kind>& kinds,
             const nb::list& constants) {
            FitData data{{}, y.records(), if_given(sigma), filled(arguments_of(kinds), constants)};
            for (const auto& [memory, width] : x) data.x.push_back(memory->records(width));
            new (self) FitData(std::move(data));
          },
          nb::arg(), nb::arg(), nb::arg().none(), nb::arg(), nb::arg());

  nb::class_<FitPlan>(module, "FitPlan")
      .def("__init__",
           [](FitPlan* self, const Replay& replay, Names names, const FitData& data,
              const FitOptions& options) {
             new (self)
                 FitPlan(unlocked([&] { return FitPlan(model_of(replay, names), data, options); }));
           })
      .def("run",
           [](const FitPlan& plan, const FitData& data, Reals start) {
             return fields_of(unlocked([&] { return plan(data, start); }));
           })
      .def("fitted_values",
           [](const FitPlan& plan, const FitData& data, Reals params) {
             return bytes_from(unlocked([&] { return plan.fitted_values(data, params); }));
           })
      .def("design_matrix", [](const FitPlan& plan, const FitData& data, Reals params) {
        return bytes_from(unlocked([&] { return plan.design_matrix(data, params); }));
      });

  nb::class_<BatchPlan>(module, "BatchPlan")
      .def("__init__",
           [](BatchPlan* self, const Replay& replay, Names names, const FitOptions& options) {
             new (self) BatchPlan(model_of(replay, names), options);
           })
      .def(
          "run",
          [](const BatchPlan& plan, const FitData& points, std::size_t points_per_fit,
             const Memory* offsets, const std::vector<const Memory*>& start_and_bounds,
             const std::vector<const Memory*>& results) {
            BatchData data{points, points_per_fit};
            if (offsets != nullptr) {
              data.offsets = {static_cast<const std::int64_t*>(offsets->data), offsets->size};
            }
            const std::array per_parameter{&data.start, &data.lower, &data.upper};
            for (std::size_t k = 0; k < start_and_bounds.size(); ++k) {
              *per_parameter.at(k) = start_and_bounds[k]->records();
            }
            const BatchResults room{results.at(0)->records(), results.at(1)->records(),
                                    results.at(2)->records(), results.at(3)->records()};
            const std::optional<Fit> shared = unlocked([&] { return plan.into(room, data); });
            return shared ? nb::object(fields_of(*shared)) : nb::none();
          },
          nb::arg(), nb::arg(), nb::arg().none(), nb::arg(), nb::arg());
}

}  // namespace inlace::python
