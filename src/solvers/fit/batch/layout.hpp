#pragma once

// How the arrays of a batch reach the thread that runs one fit.

#include <vector>

#include "inlace/fit_batch.hpp"
#include "solvers/fit/batch/iteration.hpp"

namespace inlace::fitting::batch {

struct Input {
  enum class Meaning { x, y, sigma, start, lower, upper };
  enum class Sharing {
    shared,  ///< all fits read the same
    record,  ///< a fit has a short record of its own
    run,     ///< a fit has a run of points, of any length
  };
  Meaning meaning;
  Sharing sharing;
  dynamic::Element element;
  /// Of one point, or the number of parameters.
  std::size_t width;

  bool operator==(const Input&) const = default;
};

/// All that a kernel depends on in the data.
struct Kind {
  std::vector<Input> inputs;
  std::size_t constants = 0;
  /// Zero if it is known only at run time.
  std::size_t points = 0;
  bool is_ragged = false;

  bool operator==(const Kind&) const = default;
};

/// A batch's data as the arguments of a map: the constants, the inputs, and then three that place a
/// fit's run of points.
class Layout {
 public:
  /// `data` has a start, and both bounds or none. Throws InputError if its sizes do not agree.
  Layout(const BatchData& data, std::size_t parameters);

  const Kind& kind() const { return kind_; }
  std::size_t fits() const { return fits_; }

  /// The end of the chunk of about `bytes` that starts with fit `first`.
  std::size_t chunk_end(std::size_t first, std::size_t bytes) const;
  /// Whether everything that differs from fit to fit is in host memory.
  bool can_be_cut() const;
  std::vector<dynamic::Argument> arguments(std::size_t first, std::size_t end) const;

  /// A map of solve() over the fits, for arguments like these. `compute` has a precision. With
  /// shared parameters, the tolerance follows as one more argument.
  dynamic::Plan plan(const Model& model, const FitOptions& options, const Options& compute,
                     std::span<const dynamic::Argument> arguments,
                     Accuracy accuracy = Accuracy::full) const;

 private:
  /// While tracing: fills in the data of `problem`, which then refers to `values`.
  void receive(std::span<const dynamic::Values> values, Problem& problem) const;
  void add_points(Input::Meaning meaning, const dynamic::ArrayRef& array);
  void add_parameters(Input::Meaning meaning, const dynamic::ArrayRef& array, std::size_t count);
  std::size_t first_point(std::size_t fit) const;
  Reals read(std::span<const dynamic::Values> values, std::size_t input, math::Int k) const;

  const BatchData& data_;
  std::size_t fits_;
  Kind kind_;
  std::vector<dynamic::ArrayRef> arrays_;
  /// Stands in for the points of a chunk that has none.
  std::vector<double> zeros_;
};

}  // namespace inlace::fitting::batch
