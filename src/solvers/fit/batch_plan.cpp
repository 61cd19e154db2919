#include <fmt/core.h>

#include <algorithm>
#include <list>
#include <mutex>

#include "inlace/fit_batch.hpp"
#include "runtime/ranks/fingerprint.hpp"
#include "runtime/signature.hpp"
#include "solvers/fit/batch/layout.hpp"
#include "solvers/fit/batch/retry.hpp"
#include "solvers/fit/global/plan.hpp"
#include "solvers/fit/problem.hpp"
#include "solvers/fit/sharing.hpp"

namespace inlace {

namespace batch = fitting::batch;

class BatchPlan::State {
 public:
  State(Model fitted, FitOptions options) : model(std::move(fitted)), options_(std::move(options)) {
    if (model.parameters < 1 || model.parameters > most_batch_parameters) {
      throw InputError(fmt::format(
          "the fits of a batch have 1 to {} parameters, and this model has {}; fit them one by one",
          most_batch_parameters, model.parameters));
    }
    fitting::check_fit_options(model, options_, false);
    for (std::size_t k = 0; k < model.parameters; ++k) {
      const Bounds bounds = options_.bounds.empty() ? Bounds() : options_.bounds[k];
      lower_.push_back(bounds.lower);
      upper_.push_back(bounds.upper);
      if (options_.start.empty()) start_.push_back(std::clamp(0.0, bounds.lower, bounds.upper));
    }
    for (const double start : options_.start) start_.push_back(start);
    if (!fitting::FreeParameters(model, options_).shared.empty()) global_.emplace(model, options_);
  }

  std::optional<Fit> run(const BatchResults& results, const BatchData& given) {
    const BatchData data = completed(given);
    const batch::Layout layout(data, model.parameters);
    const Outputs whole{room(results.params, "params", model.parameters, layout.fits()),
                        room(results.sd, "sd", model.parameters, layout.fits()),
                        room(results.rss, "rss", 1, layout.fits()),
                        room(results.reports, "reports", 4, layout.fits())};
    if (ranks::Group* group = communicator().group()) return share(*group, whole, data);
    return run_here(layout, data, whole, {0, layout.fits()},
                    {options_.compute.device, precision_of(data.points)});
  }

  const Communicator& communicator() const { return options_.compute.communicator; }

  const Model model;

 private:
  using Outputs = std::array<dynamic::ArrayRef, 4>;
  struct Place {
    std::optional<Device> device;
    Precision precision;
  };

  /// For data of one kind.
  struct Kernels {
    Kernels(batch::Kind of, dynamic::Plan batched, const Model& model, const FitOptions& options)
        : kind(std::move(of)), plan(std::move(batched)), retry(model, options) {}

    batch::Kind kind;
    dynamic::Plan plan;
    batch::Retry retry;
  };

  /// Kept in both precisions, since a device without double takes no array of them.
  struct PerParameter {
    void push_back(double value) {
      doubles.push_back(value);
      floats.push_back(static_cast<float>(value));
    }
    dynamic::ArrayRef in(Precision precision) const {
      return precision == Precision::f32 ? detail::refer_to(floats) : detail::refer_to(doubles);
    }

    std::vector<double> doubles;
    std::vector<float> floats;
  };

  static constexpr std::size_t chunk_bytes = 256 << 20;

  Options options_at(const Place& place) const {
    return {place.device, place.precision, options_.compute.fast, options_.compute.tuning};
  }

  std::optional<Fit> run_here(const batch::Layout& layout, const BatchData& data,
                              const Outputs& whole, ranks::Share fits, const Place& place) {
    const BatchResults results{whole[0], whole[1], whole[2], whole[3]};
    if (global_) return global_->run(results, data, fits, options_at(place));
    const bool is_cut =
        layout.can_be_cut() && std::ranges::none_of(whole, &dynamic::ArrayRef::device);
    Kernels* kernels = nullptr;
    for (std::size_t first = fits.first, end = 0; first < fits.end; first = end) {
      end = is_cut ? std::min(layout.chunk_end(first, chunk_bytes), fits.end) : fits.end;
      const std::vector<dynamic::Argument> arguments = layout.arguments(first, end);
      Outputs chunk = whole;
      for (dynamic::ArrayRef& result : chunk) result = dynamic::slice(result, first, end);
      kernels = &kernels_for(layout, arguments, place);
      kernels->plan.run(arguments, chunk);
    }
    if (kernels != nullptr && options_.retry) kernels->retry.run(results, data, fits);
    return {};
  }

  /// Each rank takes a run of fits, so that only their data go to its device.
  std::optional<Fit> share(ranks::Group& group, const Outputs& whole, BatchData data) {
    if (fingerprint_.fixed.empty())
      fingerprint_ = fitting::fingerprint_of(model, options_, data.points);
    std::string fingerprint = fingerprint_.current() + fitting::fingerprint_of(data.points) +
                              ranks::fingerprint_of("the offsets", detail::refer_to(data.offsets));
    std::vector<dynamic::ArrayRef*> inputs = fitting::point_arrays(data.points);
    for (std::optional<dynamic::ArrayRef>* array : {&data.start, &data.lower, &data.upper}) {
      if (*array)
        fingerprint +=
            ranks::fingerprint_of("the starts or bounds", *inputs.emplace_back(&**array));
    }
    group.agree(fingerprint);

    Place place{options_.compute.device, precision_of(data.points)};
    std::vector<ranks::SharedArray> sliceable(inputs.size());
    for (std::size_t k = 0; k < inputs.size(); ++k) {
      if (!place.device && inputs[k]->device != nullptr) place.device = *inputs[k]->device;
      *inputs[k] = sliceable[k].read(*inputs[k], {0, inputs[k]->length});
    }
    if (!place.device) place.device = communicator().device({}, place.precision);

    std::array<ranks::SharedArray, 4> outputs;
    Outputs on_host;
    for (std::size_t k = 0; k < outputs.size(); ++k) on_host[k] = outputs[k].open(whole[k]);
    const batch::Layout layout(data, model.parameters);
    std::optional<Fit> shared =
        run_here(layout, data, on_host, group.share_of(layout.fits()), place);
    for (ranks::SharedArray& output : outputs) {
      output.gather(group);
      output.close();
    }
    return shared;
  }

  bool needs_start(const FitData& data) const {
    const std::vector<std::size_t> free = fitting::FreeParameters(model, options_).all();
    return options_.loss != Loss::squares || free.size() < model.parameters ||
           !fitting::is_linear_in(model, free, fitting::predictors_of(data), data.constants);
  }

  BatchData completed(BatchData data) const {
    fitting::check_fit_options(model, options_, data.points.sigma.has_value());
    if (!data.start && options_.start.empty() && needs_start(data.points)) {
      throw InputError(
          "these fits need a start: only linear least squares without fixed parameters does not");
    }
    const Precision precision = precision_of(data.points);
    data.start = data.start.value_or(start_.in(precision));
    if (data.lower || data.upper || !options_.bounds.empty()) {
      data.lower = data.lower.value_or(lower_.in(precision));
      data.upper = data.upper.value_or(upper_.in(precision));
    }
    return data;
  }

  static dynamic::ArrayRef room(const dynamic::ArrayRef& array, std::string_view name,
                                std::size_t width, std::size_t fits) {
    if (array.length * array.width == width * fits) return detail::with_width(array, width);
    throw InputError(fmt::format("the {} of {} fits have {} elements, and were given room for {}",
                                 name, fits, width * fits, array.length * array.width));
  }

  /// The library's usual rule, which starts and bounds have no say in.
  Precision precision_of(const FitData& data) const {
    if (options_.compute.precision) return *options_.compute.precision;
    const std::vector<dynamic::ArrayRef> arrays = fitting::arrays_of(data);
    // Nothing gives a global fit a second try in f64.
    if (global_ && runtime::implied_device(options_.compute, arrays).info().has_double) {
      return Precision::f64;
    }
    return runtime::implied_precision(arrays);
  }

  Kernels& kernels_for(const batch::Layout& layout, std::span<const dynamic::Argument> arguments,
                       const Place& place) {
    const std::lock_guard lock(mutex_);
    for (Kernels& kernels : kernels_) {
      if (kernels.kind == layout.kind()) return kernels;
    }
    dynamic::Plan plan = layout.plan(model, options_, options_at(place), arguments);
    return kernels_.emplace_back(layout.kind(), std::move(plan), model, options_);
  }

  FitOptions options_;
  PerParameter lower_;
  PerParameter upper_;
  /// Unless told otherwise, a linear model starts as near to zero as its bounds allow.
  PerParameter start_;
  ranks::FunctionFingerprint fingerprint_;
  std::mutex mutex_;
  std::list<Kernels> kernels_;
  std::optional<fitting::global::Plan> global_;
};

BatchPlan::BatchPlan(Model model, FitOptions options)
    : state_(ranks::prepare(options.compute.communicator,
                            [&] { return std::make_shared<State>(std::move(model), options); })) {}

std::optional<Fit> BatchPlan::into(const BatchResults& results, const BatchData& data) const {
  return communicator().together([&] { return state_->run(results, data); });
}

const Communicator& BatchPlan::communicator() const { return state_->communicator(); }
std::size_t BatchPlan::parameters() const { return state_->model.parameters; }

}  // namespace inlace
