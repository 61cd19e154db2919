#include "inlace/entries.hpp"

#include <algorithm>

#include "inlace/detail/records.hpp"
#include "inlace/error.hpp"
#include "runtime/sparsity.hpp"

namespace inlace::dynamic {

Entries::Entries(const Definition& definition, std::span<const Argument> arguments,
                 const Domain& domain, const Options& options)
    : arguments_(arguments.begin(), arguments.end()),
      plan_(options.communicator.together([&] { return prepare(definition, domain, options); })) {}

Plan Entries::prepare(const Definition& definition, const Domain& domain, Options options) {
  using runtime::Range;
  options = runtime::resolved(options, arguments_);
  const Range range = definition.skip_self ? Range::other_columns : Range::columns;
  const runtime::Extents extents =
      runtime::Signature(range, arguments_, options.device.value()).measure(arguments_);
  if (!extents.batch.empty()) {
    throw InputError("entries() gives one matrix, so it takes no batch: use groups()");
  }
  domain.state().check(extents.rows, extents.columns);
  std::optional<runtime::Geometry> geometry;
  if (definition.cutoff) {
    geometry.emplace(*definition.cutoff, definition, arguments_, options.precision.value());
  }
  runtime::Sparsity sparsity =
      runtime::find_sparsity({arguments_, extents, domain.state(), geometry ? &*geometry : nullptr,
                              definition.skip_self, options.precision.value()});
  offsets = std::move(sparsity.offsets);
  indices = std::move(sparsity.columns);
  rows_.resize(indices.size());
  for (std::size_t i = 0; i < extents.rows; ++i) {
    std::fill(rows_.begin() + offsets[i], rows_.begin() + offsets[i + 1], i);
  }

  const std::vector<Argument> kinds = arguments_;
  arguments_ = runtime::as_lookups(kinds, geometry ? &*geometry : nullptr);
  for (Argument& argument : arguments_) {
    if (argument.role != Role::lookup || argument.array.length > 0 || !indices.empty()) continue;
    spare_record_.resize(widest_record);
    argument.array = {spare_record_.data(), argument.array.element, 1, argument.array.width};
  }
  arguments_.push_back({Role::row, detail::refer_to(rows_)});
  arguments_.push_back({Role::row, detail::refer_to(indices)});
  const auto at_pair = [&](std::span<const Values> received) {
    const std::span pair = received.last(2);
    std::vector<Values> values =
        runtime::records_of(kinds, received, math::Int(pair[0][0]), math::Int(pair[1][0]));
    return geometry ? geometry->record(values, definition.function).terms
                    : definition.function(values);
  };
  return {{.function = at_pair}, arguments_, options};
}

}  // namespace inlace::dynamic
