#include "solvers/fit/sharing.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "runtime/ranks/fingerprint.hpp"
#include "solvers/fit/problem.hpp"
#include "solvers/fit/slopes.hpp"

namespace inlace::fitting {

ranks::FunctionFingerprint fingerprint_of(const Model& model, const FitOptions& options,
                                          const FitData& kinds) {
  const ir::Graph graph = trace_model(model, {}, predictors_of(kinds), kinds.constants).graph;
  std::string fingerprint = ranks::fingerprint_of(graph);
  fingerprint += fmt::format("loss {} at the scale {}\nthe rule {} for a sigma of 0\n",
                             static_cast<int>(options.loss), options.loss_scale,
                             static_cast<int>(options.zero_sigma));
  fingerprint +=
      fmt::format("the tolerance {} and {} iterations\n{} sigma\n", options.tolerance,
                  options.max_iterations, options.absolute_sigma ? "absolute" : "relative");
  for (const auto [lower, upper] : options.bounds) {
    fingerprint += fmt::format("the bounds {} to {}\n", lower, upper);
  }
  for (const bool is_fixed : options.fixed) {
    fingerprint += is_fixed ? "a fixed parameter\n" : "a free parameter\n";
  }
  for (const std::size_t k : FreeParameters(model, options).shared) {
    fingerprint += fmt::format("parameter {} shared\n", k);
  }
  return {fingerprint, graph.tables()};
}

std::string fingerprint_of(const FitData& data) {
  std::string fingerprint =
      ranks::fingerprint_of("y", data.y) + ranks::fingerprint_of(data.constants);
  for (const dynamic::ArrayRef& x : data.x) fingerprint += ranks::fingerprint_of("x", x);
  return data.sigma ? fingerprint + ranks::fingerprint_of("sigma", *data.sigma) : fingerprint;
}

FitData SharedPoints::read(FitData data, const ranks::Group& group) {
  const ranks::Share share = group.share_of(data.y.length);
  const std::vector<dynamic::ArrayRef*> whole = point_arrays(data);
  arrays_.resize(whole.size());
  for (std::size_t k = 0; k < whole.size(); ++k)
    *whole[k] = arrays_[k].read_stored(*whole[k], share);
  return data;
}

FitData on_device(FitData data, runtime::Staging& staging) {
  staging.begin();
  for (dynamic::ArrayRef* array : point_arrays(data)) *array = staging.read(*array);
  for (dynamic::Argument& constant : data.constants) {
    if (constant.role != dynamic::Role::number) constant.array = staging.read(constant.array);
  }
  return data;
}

void add_other_ranks(Gram& gram, const Communicator& communicator) {
  ranks::Group* group = communicator.group();
  if (group == nullptr) return;
  std::vector<Wide> own = gram.products;
  own.insert(own.end(), gram.magnitudes.begin(), gram.magnitudes.end());
  std::vector<Wide> all(group->size() * own.size());
  std::ranges::copy(own, &all[group->rank() * own.size()]);
  group->gather(std::as_writable_bytes(std::span(all)), group->size());

  for (std::size_t k = own.size(); k < all.size(); ++k)
    all[k % own.size()] = all[k % own.size()] + all[k];
  std::copy_n(all.begin(), gram.products.size(), gram.products.begin());
  std::copy_n(&all[gram.products.size()], gram.magnitudes.size(), gram.magnitudes.begin());
}

std::vector<dynamic::ArrayRef*> point_arrays(FitData& data) {
  std::vector<dynamic::ArrayRef*> arrays{&data.y};
  if (data.sigma) arrays.push_back(&*data.sigma);
  for (dynamic::ArrayRef& x : data.x) arrays.push_back(&x);
  return arrays;
}

}  // namespace inlace::fitting
