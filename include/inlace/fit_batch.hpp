#pragma once

// Many small fits of one model, each iterated from start to end inside one kernel. docs/batches.md
// has the conventions.

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "inlace/detail/inputs.hpp"
#include "inlace/fit.hpp"

namespace inlace {

/// The factorisations are unrolled, and grow with the cube of their number.
inline constexpr std::size_t most_batch_parameters = 24;

/// Arrays of any element type, on the host or on a device. It owns nothing.
struct BatchData {
  /// `y` holds the points of all fits, one fit after the other. So do `sigma` and each of `x`,
  /// unless they are as long as one fit: then all fits share them.
  FitData points;
  /// Either every fit has this many points,
  std::size_t points_per_fit = 0;
  /// or fit k has those from `offsets[k]` up to `offsets[k + 1]`.
  std::span<const std::int64_t> offsets;
  /// One element per parameter, once or for each fit. They take the place of those in FitOptions.
  std::optional<dynamic::ArrayRef> start;
  std::optional<dynamic::ArrayRef> lower;
  std::optional<dynamic::ArrayRef> upper;

  /// The number of fits. Throws InputError if `y` does not divide into them.
  std::size_t size() const;
};

/// How one fit of a batch went. The fields are those of Fit.
struct FitReport {
  FitStatus status = FitStatus::converged;
  std::int32_t iterations = 0;
  std::int32_t points = 0;
  std::int32_t rank = 0;

  bool converged() const { return status == FitStatus::converged; }
};

/// Room for what Fits holds: arrays of float or double, and four int32 per report.
struct BatchResults {
  dynamic::ArrayRef params;
  dynamic::ArrayRef sd;
  dynamic::ArrayRef rss;
  dynamic::ArrayRef reports;
};

/// The numbers of a fit that could not start are NaN.
template <class T = double>
struct Fits {
  Fits(std::size_t fits, std::size_t parameters)
      : params(fits * parameters), sd(params.size()), rss(fits), reports(fits) {}

  /// One per parameter, fit after fit.
  std::vector<T> params;
  std::vector<T> sd;
  std::vector<T> rss;
  std::vector<FitReport> reports;
  /// Of a global fit: the shared parameters that are not fixed, with the rss, points, rank, dof and
  /// status of the whole.
  std::optional<Fit> shared;

  BatchResults room() {
    static_assert(sizeof(FitReport) == 4 * sizeof(std::int32_t));
    return {detail::refer_to(params),
            detail::refer_to(sd),
            detail::refer_to(rss),
            {reports.data(), dynamic::Element::i32, reports.size(), 4}};
  }
};

/// A model with its kernels and scratch memory. Threads may share one.
class BatchPlan {
 public:
  /// Throws InputError if the options do not suit the model.
  explicit BatchPlan(Model model, FitOptions options = {});

  /// Data of a new kind or a new number of points per fit compile a kernel. A fit with bad data
  /// fails alone; InputError is for arrays whose sizes do not agree. If all are in host memory,
  /// they pass through the device in chunks. It waits for the device if one is, or if
  /// FitOptions::retry has it ask whether any fit has failed. A global fit always waits, needs
  /// all its data on the device at once, and returns Fits::shared.
  std::optional<Fit> into(const BatchResults& results, const BatchData& data) const;

  template <class T = double>
  Fits<T> run(const BatchData& data) const {
    Fits<T> fits = communicator().together([&] { return Fits<T>(data.size(), parameters()); });
    fits.shared = into(fits.room(), data);
    return fits;
  }

  std::size_t parameters() const;

 private:
  const Communicator& communicator() const;

  class State;
  std::shared_ptr<State> state_;
};

/// Fits a Model, or a `function(x, parameters...)`, to each run of `x.size()` elements of `y`.
/// `start` has one element per parameter, once or for each fit.
template <class Function, detail::Contiguous X, detail::Contiguous Y, detail::Contiguous Start>
auto fit_batch(Function function, const X& x, const Y& y, const Start& start,
               const FitOptions& options = {}) {
  using T = typename detail::Call<X, Y>::Real;
  const BatchData data{.points = {{detail::refer_to(x)}, detail::refer_to(y)},
                       .points_per_fit = std::size(x),
                       .start = detail::refer_to(start)};
  return BatchPlan(detail::as_model<X>(std::move(function)), options).template run<T>(data);
}

}  // namespace inlace
