#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "runtime/engine.hpp"
#include "runtime/part.hpp"
#include "runtime/ranks/share.hpp"
#include "runtime/staging.hpp"

namespace inlace::runtime {

/// One run of a plan, whose arguments have been checked.
struct Call {
  std::span<const dynamic::Argument> arguments;
  std::span<const dynamic::ArrayRef> results;
  const Extents& extents;
  const spatial::DomainState& domain;
  std::optional<codegen::Origin> origin;
};

/// Takes calls to an engine: whole where it can, and else in parts, for ranks to share or for the
/// device to hold. For one thread at a time.
class Executor {
 public:
  /// The options have a device and a precision. The signature must outlive it.
  Executor(const Options& options, const Signature& signature, const MakeEngine& make_engine);

  const Engine& engine() const { return *engine_; }

  /// The records of each result.
  std::size_t records_for(const Extents& extents) const;

  void run(const Call& call);
  std::optional<Approximation> take_approximation() { return engine_->take_approximation(); }

  /// The launches of a run, for which `helper` allocates and copies. Throws InputError.
  Sequence prepare(const Call& call, backend::Backend& helper);

 private:
  Engine::Setting setting_for(backend::Backend& backend) const;
  Part whole_of(const Call& call);

  void share(ranks::Group& group, const Part& part);
  void run_in_chunks(const Part& part);
  void fold_in_chunks(const Part& part, Engine::States& states);
  backend::Room demand_of(std::span<const dynamic::Argument> arguments,
                          std::span<const dynamic::ArrayRef> results) const;
  backend::Room demand_of(const Part& part) const {
    return demand_of(part.arguments, part.results);
  }
  bool has_to_be_cut(const Part& part) const;

  /// With `states`, the call's columns are folded into them, and its results are left alone.
  void run_here(const Call& call, Engine::States* states = nullptr);
  void queue(const Call& call, Engine::States* states);
  Engine::Run run_of(const Call& call);
  Call call_of(const Part& part) const;

  const Options options_;
  const Device device_;
  const Signature& signature_;
  const std::unique_ptr<Engine> engine_;
  std::vector<dynamic::Element> result_elements_;
  Staging staging_;
  /// In the order of their staging.
  std::vector<dynamic::ArrayRef> arrays_;
  // One entry for each argument, then one for each result.
  std::vector<const void*> memory_;
  std::vector<ranks::SharedArray> shared_;
  std::vector<ir::Value> scalars_;

  // Of the present call.
  const spatial::DomainState* domain_ = nullptr;
  backend::Room room_;
};

}  // namespace inlace::runtime
