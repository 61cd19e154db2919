#pragma once

// What single fits and batches need when ranks share them.

#include <span>
#include <string>
#include <vector>

#include "inlace/fit.hpp"
#include "runtime/ranks/fingerprint.hpp"
#include "runtime/ranks/share.hpp"
#include "runtime/staging.hpp"
#include "solvers/fit/gram.hpp"

namespace inlace::fitting {

/// For ranks to agree on. The first traces the model.
ranks::FunctionFingerprint fingerprint_of(const Model& model, const FitOptions& options,
                                          const FitData& kinds);
std::string fingerprint_of(const FitData& data);

/// One rank's share of the points.
class SharedPoints {
 public:
  /// The result is valid until the next call.
  FitData read(FitData data, const ranks::Group& group);

 private:
  std::vector<ranks::SharedArray> arrays_;
};

/// Copies what is on the host once, for all the passes.
FitData on_device(FitData data, runtime::Staging& staging);

/// Turns the Gram of one rank's points into that of all, with the same bits on every rank.
void add_other_ranks(Gram& gram, const Communicator& communicator);

/// The arrays that have a record for each point.
std::vector<dynamic::ArrayRef*> point_arrays(FitData& data);

}  // namespace inlace::fitting
