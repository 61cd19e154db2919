// The plans of map(), reduce() and pairs().

#include <algorithm>
#include <optional>

#include "jobs/dispatcher.hpp"
#include "jobs/engine.hpp"
#include "jobs/literal_watch.hpp"
#include "jobs/trace.hpp"

namespace inlace::jobs {
namespace {

class ReductionEngine final : public Engine {
 public:
  ReductionEngine(const dynamic::Definition& definition,
                  std::span<const dynamic::Argument> arguments, const Setting& setting)
      : setting_(setting),
        traced_(trace(definition, arguments, setting.arithmetic)),
        is_sum_(definition.reducer == dynamic::Reducer::sum),
        scalars_(arguments.size()) {
    if (traced_.geometry) {
      for (const double scalar : traced_.geometry->scalars()) {
        scalars_.push_back(graph::Value::of(scalar));
      }
    }
    watch_literals(traced_.job);
  }

  std::span<const dynamic::ResultShape> results() const override { return traced_.results; }

  void store_as(std::span<const dynamic::Element> elements) override {
    kernels::Job job = traced_.job;
    const std::size_t first = job.arrays.size() - elements.size();
    for (std::size_t k = 0; k < elements.size(); ++k) job.arrays[first + k].element = elements[k];
    const Geometry* geometry = traced_.geometry ? &*traced_.geometry : nullptr;
    dispatcher_ = std::make_unique<Dispatcher>(std::move(job), geometry, is_sum_, setting_.backend,
                                               setting_.tuning);
  }

  void run(const Run& run) override {
    std::ranges::copy(run.scalars, scalars_.begin());
    dispatcher_->run(run.rows, run.columns, run.memory, scalars_);
  }

 private:
  Setting setting_;
  TracedJob traced_;
  bool is_sum_;
  std::vector<graph::Value> scalars_;
  std::unique_ptr<Dispatcher> dispatcher_;
};

Domain domain_of(const dynamic::Definition& definition) {
  if (definition.reducer == dynamic::Reducer::none) return Domain::row;
  return definition.skip_self ? Domain::other_columns : Domain::columns;
}

}  // namespace
}  // namespace inlace::jobs

namespace inlace::dynamic {

Plan::Plan(const Definition& definition, std::span<const Argument> arguments,
           const Options& options)
    : Plan(jobs::make_plan(jobs::domain_of(definition), arguments, options,
                           [&](const jobs::Engine::Setting& setting) {
                             return std::make_unique<jobs::ReductionEngine>(definition, arguments,
                                                                            setting);
                           })) {}

}  // namespace inlace::dynamic
