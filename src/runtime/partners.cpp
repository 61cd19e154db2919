// A sum over listed pairs is an ordinary sum whose columns count through each row's partners, and
// which looks up the records of the true columns. Where the columns list their rows, the host first
// turns the lists round, so that each row adds its terms in a fixed order and needs no atomics.

#include "runtime/partners.hpp"

#include <algorithm>
#include <numeric>

#include "device/buffer.hpp"
#include "inlace/error.hpp"
#include "ir/recording.hpp"
#include "runtime/elements.hpp"
#include "runtime/geometry.hpp"
#include "runtime/reducers.hpp"

namespace inlace::runtime {
namespace {

using dynamic::Argument;
using dynamic::Element;
using dynamic::Role;
using dynamic::Values;
using math::Int;

/// The arguments of the sum over partners: the job's own, the scalars of its box, and these.
class PartnerArguments {
 public:
  enum Extra : std::size_t { row, turn, first_row, first_column, columns, starts, places };

  PartnerArguments(dynamic::Partners partners, std::span<const Argument> kinds,
                   std::vector<double> box)
      : k(kinds[partners.indices].array.width),
        is_turned(kinds[partners.indices].role == Role::column),
        partners(std::move(partners)),
        box_(std::move(box)),
        first_extra_(kinds.size() + box_.size()) {}

  std::size_t position_of(Extra extra) const { return first_extra_ + extra; }
  bool is_by_place(std::size_t position) const {
    return position == partners.indices || std::ranges::count(partners.by_place, position) > 0;
  }

  /// The extras are only of the right kinds.
  std::vector<Argument> from(std::span<const Argument> own) const {
    std::vector<Argument> all(own.begin(), own.end());
    for (std::size_t n = 0; n < all.size(); ++n) {
      dynamic::ArrayRef& array = all[n].array;
      if (is_by_place(n)) array.length *= std::exchange(array.width, 1);
      if (is_by_place(n) || all[n].role == Role::column) all[n].role = Role::lookup;
    }
    for (const double scalar : box_) all.push_back({.number = scalar});
    all.push_back({Role::row, {.element = Element::position}});
    all.push_back({Role::column, {.element = Element::position}});
    all.insert(all.end(), 3, {.number = std::int64_t{0}});
    all.insert(all.end(), 2, {Role::lookup, {.element = Element::i64}});
    return all;
  }

  std::size_t k;
  /// Whether the columns list their rows.
  bool is_turned;
  dynamic::Partners partners;

 private:
  std::vector<double> box_;
  std::size_t first_extra_;
};

math::Traced zero_like(math::Traced x) {
  const bool is_real = ir::Recording::current().graph()[ir::node_of(x)].type == ir::Type::real;
  return is_real ? math::Traced(math::Real(0)) : Int(0);
}

void check_partners(const dynamic::Definition& definition, std::span<const Argument> arguments) {
  const auto& [indices, by_place] = definition.partners.value();
  const auto is_alike = [&](std::size_t n) {
    return n < arguments.size() && arguments[n].role == arguments[indices].role &&
           arguments[n].array.width == arguments[indices].array.width;
  };
  if (definition.reducer != dynamic::Reducer::sum || !definition.gradient_by.empty() ||
      !is_alike(indices) || !std::ranges::all_of(by_place, is_alike) ||
      (arguments[indices].role != Role::row && arguments[indices].role != Role::column) ||
      (arguments[indices].array.element != Element::i32 &&
       arguments[indices].array.element != Element::i64)) {
    throw InputError(
        "partners are for a plain sum, and are rows or columns of integers, as wide as the "
        "arguments that go with them");
  }
}

std::vector<Values> term_of_partner(const dynamic::Definition& definition,
                                    std::span<const Argument> kinds, const PartnerArguments& layout,
                                    const std::optional<Geometry>& geometry,
                                    std::span<const Values> received) {
  using enum PartnerArguments::Extra;
  const auto extra = [&](auto which) { return Int(received[layout.position_of(which)][0]); };
  const auto entry = [&](std::size_t position, Int index) {
    return Int(dynamic::look_up(position, index, Element::i64, 1)[0]);
  };
  const Int k = layout.k;
  Int place = extra(row) * k + extra(turn);
  Int column = entry(layout.partners.indices, place) - extra(first_column);
  math::Bool counts = column >= 0 && column < extra(columns);
  if (layout.is_turned) {
    const Int own = entry(layout.position_of(starts), extra(row)) + extra(turn);
    counts = own < entry(layout.position_of(starts), extra(row) + 1);
    place = entry(layout.position_of(places), own);
    column = place / k;
  }

  std::vector<Values> values(received.begin(), received.begin() + std::ssize(kinds));
  for (std::size_t n = 0; n < kinds.size(); ++n) {
    const dynamic::ArrayRef& array = kinds[n].array;
    const bool is_column = kinds[n].role == Role::column;
    if (layout.is_by_place(n)) {
      values[n] = dynamic::look_up(n, place, array.element, 1);
    } else if (array.element == Element::position && kinds[n].role != Role::lookup) {
      values[n] = {is_column ? column + extra(first_column) : extra(row) + extra(first_row)};
    } else if (is_column) {
      values[n] = dynamic::look_up(n, column, array.element, array.width);
    }
  }
  std::vector<Values> terms =
      geometry ? geometry->record(values, definition.function).terms : definition.function(values);
  for (Values& term : terms) {
    for (math::Traced& x : term) x = math::detail::apply("select", {counts, x, zero_like(x)});
  }
  return terms;
}

class PartnerEngine final : public Engine {
 public:
  PartnerEngine(std::unique_ptr<Engine> every_pair, std::unique_ptr<Engine> listed,
                PartnerArguments layout, backend::Backend& backend)
      : every_pair_(std::move(every_pair)),
        listed_(std::move(listed)),
        layout_(std::move(layout)),
        backend_(backend) {}

  std::span<const dynamic::ResultShape> results() const override { return every_pair_->results(); }
  std::string fingerprint() const override { return every_pair_->fingerprint(); }
  const codegen::Job& job() const override { return every_pair_->job(); }
  std::unique_ptr<Engine> remade_for(const Setting& setting) const override {
    return std::make_unique<PartnerEngine>(every_pair_->remade_for(setting),
                                           listed_->remade_for(setting), layout_, setting.backend);
  }
  void read_as(std::span<const Argument> arguments) override {
    every_pair_->read_as(arguments);
    listed_->read_as(layout_.from(arguments));
  }
  void store_as(std::span<const Element> elements) override {
    every_pair_->store_as(elements);
    listed_->store_as(elements);
  }

  void run(const Run& run) override {
    pays(run.extent) ? listed_->run(over_partners(run)) : every_pair_->run(run);
  }
  // All parts must give states of one kind, whatever their sizes.
  void fold(const Run& run, States& states) override { listed_->fold(over_partners(run), states); }
  void finish(States& states, std::span<const dynamic::ArrayRef> results) override {
    listed_->finish(states, results);
  }

 private:
  bool pays(const codegen::Extent& extent) const {
    if (layout_.is_turned && backend_.defers_launches()) return false;
    if (layout_.k > largest_unrolled_k) return true;
    // A looked-up pair costs some dozens of staged ones, and a GPU would wait for the host.
    constexpr std::int64_t fewest_per_partner = 64;
    const double fewest_pairs = backend_.target().is_gpu ? 0x1p30 : 0x1p22;
    const std::int64_t candidates = layout_.is_turned ? extent.rows : extent.columns;
    return candidates >= fewest_per_partner * static_cast<std::int64_t>(layout_.k) &&
           static_cast<double>(extent.rows * extent.problems) * extent.columns >= fewest_pairs;
  }

  Run over_partners(const Run& run) {
    using enum PartnerArguments::Extra;
    const codegen::Origin origin = run.origin.value_or(codegen::Origin{});
    arguments_ = layout_.from(run.arguments);
    const auto own = [&](auto extra) -> Argument& {
      return arguments_[layout_.position_of(extra)];
    };
    own(first_row).number = origin.row;
    own(first_column).number = origin.column;
    own(columns).number = run.extent.columns;
    memory_.assign(run.memory.begin(), run.memory.end());
    memory_.insert(memory_.begin() + std::ssize(run.arguments),
                   arguments_.size() - run.arguments.size(), nullptr);

    codegen::Extent extent = run.extent;
    if (extent.columns > 0) {
      extent.columns = layout_.is_turned ? turn_round(run, origin.row) : std::int64_t(layout_.k);
    }
    own(row).array.length = extent.rows;
    own(turn).array.length = extent.columns;
    scalars_.assign(run.scalars.begin(), run.scalars.end());
    scalars_.resize(arguments_.size());
    for (std::size_t n = 0; n < arguments_.size(); ++n) {
      if (arguments_[n].role != Role::number) {
        scalars_[n] = ir::Value::of(static_cast<std::int64_t>(length_of(arguments_[n])));
      } else if (n >= run.arguments.size()) {
        scalars_[n] = std::visit([](auto x) { return ir::Value::of(x); }, arguments_[n].number);
      }
    }
    return {extent, run.batch, arguments_, memory_, scalars_, std::nullopt, everywhere_};
  }

  /// Sorts the places of the indices by the row that they name. Gives the most that a row has.
  std::int64_t turn_round(const Run& run, std::int64_t first_row) {
    const Argument& lists = arguments_[layout_.partners.indices];
    dynamic::ArrayRef indices = lists.array;
    std::vector<std::byte> downloaded(bytes_of(indices));
    backend_.download(downloaded.data(), run.memory[layout_.partners.indices], downloaded.size());
    indices.data = downloaded.data();

    const auto rows = static_cast<std::size_t>(run.extent.rows);
    const std::size_t length = length_of(lists);
    std::vector<std::int64_t> starts(indices.length / length * (rows + 1));
    std::vector<std::int64_t> places(indices.length);
    std::int64_t most = 0;
    for (std::size_t first = 0; first < indices.length; first += length) {
      const std::span ends = std::span(starts).subspan(first / length * (rows + 1), rows + 1);
      const auto for_each_partner = [&](const auto& use) {
        for (std::size_t place = length; place-- > 0;) {
          const std::size_t row = element_at<std::size_t>(indices, first + place) - first_row;
          if (row < rows) use(row, place);
        }
      };
      for_each_partner([&](std::size_t row, auto) { most = std::max(most, ++ends[row]); });
      std::partial_sum(ends.begin(), ends.end(), ends.begin());
      for_each_partner([&](std::size_t row, auto place) { places[first + --ends[row]] = place; });
    }
    hand_over(PartnerArguments::starts, starts, starts_);
    hand_over(PartnerArguments::places, places, places_);
    return most;
  }

  void hand_over(PartnerArguments::Extra extra, const std::vector<std::int64_t>& table,
                 backend::Buffer& buffer) {
    const std::size_t position = layout_.position_of(extra);
    arguments_[position].array.length = table.size();
    arguments_[position].batch = arguments_[layout_.partners.indices].batch;
    memory_[position] = buffer.assign(backend_, table);
  }

  std::unique_ptr<Engine> every_pair_;
  std::unique_ptr<Engine> listed_;
  PartnerArguments layout_;
  backend::Backend& backend_;
  /// The lists hold only pairs of the job's own Domain.
  spatial::DomainState everywhere_;

  // Of the present run.
  std::vector<Argument> arguments_;
  std::vector<const void*> memory_;
  std::vector<ir::Value> scalars_;
  backend::Buffer starts_;
  backend::Buffer places_;
};

}  // namespace

std::unique_ptr<Engine> visiting_partners(const dynamic::Definition& definition,
                                          std::span<const Argument> arguments,
                                          const Engine::Setting& setting,
                                          const MakeReduction& make) {
  std::unique_ptr<Engine> every_pair = make(definition, arguments);
  check_partners(definition, arguments);
  std::optional<Geometry> geometry;
  if (definition.cutoff) {
    geometry.emplace(*definition.cutoff, definition, arguments, setting.arithmetic.precision);
  }
  const PartnerArguments layout(definition.partners.value(), arguments,
                                geometry ? geometry->scalars() : std::vector<double>());
  const dynamic::Definition listed{[&](auto received) {
                                     return term_of_partner(definition, arguments, layout, geometry,
                                                            received);
                                   },
                                   dynamic::Reducer::sum};
  return std::make_unique<PartnerEngine>(
      std::move(every_pair), make(listed, layout.from(arguments)), layout, setting.backend);
}

}  // namespace inlace::runtime
