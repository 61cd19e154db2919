#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "inlace/dynamic.hpp"
#include "ir/graph.hpp"
#include "ir/lower.hpp"

namespace inlace::codegen {

inline constexpr std::uint64_t row_axis = 0;
inline constexpr std::uint64_t column_axis = 1;
/// Counts the problems of a batch. Only a job's offsets vary along it.
inline constexpr std::uint64_t problem_axis = 2;

/// Where a term competes for a place in a state: one that is strictly worse than the field `bar`
/// changes nothing.
struct Contest {
  ir::NodeId term;
  std::size_t bar;
  bool seeks_largest = false;
  /// The bar is the term of this rank among those so far, and this field has the best.
  std::size_t rank = 1;
  std::size_t best = bar;
};

/// A reduction over columns, as functions of a state. Each list has one node per field.
struct Fold {
  ir::Nodes state;  ///< the leaves that stand for the state so far
  ir::Nodes other;  ///< the leaves that stand for a second state, in `merge`
  ir::Nodes start;
  /// The state after one more column. Without a cutoff, sums aside, columns come in ascending
  /// order.
  ir::Nodes add;
  /// It serves threads, groups and splits alike, so it may assume nothing about order.
  ir::Nodes merge;
  /// `add` rounds and `merge` hardly does, so every few hundred columns get a fresh state.
  bool is_blocked = false;
  /// A column that would leave one state as it is would leave all later ones too, and most do.
  bool is_selective = false;
  /// Empty unless no column changes the state without winning one of them.
  std::vector<Contest> contests;
  /// Where a term is compared with the state, either outcome gives nearly the same result.
  bool is_continuous = false;
  /// Unless it is zero, each row keeps so many smallest terms in memory: see shortlist.hpp.
  std::size_t shortlist = 0;

  /// False for a field that only `merge` changes, such as a rounding error.
  bool is_added_to(std::size_t field) const { return add[field] != state[field]; }

  /// Where a field's `add` is a select that leaves the state as it is for some pairs: the slot of
  /// its other side.
  std::optional<std::size_t> side_that_adds(const ir::Graph& graph, std::size_t field) const {
    const ir::Node node = graph[add[field]];
    for (const std::size_t side : {1, 2}) {
      if (node.op == ir::Op::select && node.slots[3 - side] == state[field]) return side;
    }
    return {};
  }
};

inline constexpr std::size_t interleaved_records = 32;

struct ArrayType {
  dynamic::Element element = dynamic::Element::f64;
  std::size_t width = 1;

  bool operator==(const ArrayType&) const = default;
};

/// Element `component` of the row's record in `array`.
struct Destination {
  std::uint32_t array;
  std::uint32_t component;
};

/// A fold whose state is never more than one pair's: the number of a counter, or -1 for none, and
/// what to add to it and to those after it. The skeleton adds that, and starts the state afresh.
/// Integers add up alike in any order, so atomics keep the result the same from run to run.
struct Tally {
  /// Of int64. Its one record is the counters.
  std::uint32_t array;
};

/// `length` components of a result, from `first` on, as one function of the feature index.
struct WideResult {
  std::int64_t length;
  Destination first;
  /// One node. It may depend on the final state of `fold`, and not on that of the job's.
  ir::Nodes value;
  /// Each feature has a state of its own, which lives in scratch memory.
  std::optional<Fold> fold;
};

/// What computes the products that estimates need. Split halves have the accuracy of floats, and
/// plain ones are enough to rule a pair out of a search.
enum class Multiplier { registers, halves, split_halves, doubles };

/// Part of what a wide result adds for a pair and a feature: `pair * row * column`, or with a
/// minuend `pair * row * (minuend - column)`. Its sum over the columns is a matrix product. Each is
/// one node, and `pair` alone varies by row and column both, and not by feature.
struct OuterTerm {
  std::size_t result;
  ir::Nodes pair;
  ir::Nodes row;
  ir::Nodes column;
  ir::Nodes minuend;
  bool takes_doubles;
};

/// The reductions over features that are computed for a whole tile of pairs at a time.
struct Tiling {
  /// As the job's functions know them.
  ir::Nodes direct;
  /// For each, what a tile computes first: that same reduction, or a plain product.
  ir::Nodes products;
  /// For each, its value given that. An estimate is good enough unless the doubt holds.
  ir::Nodes estimates;
  /// One node if any is estimated, and else none. It may depend on the state.
  ir::Nodes doubt;
  /// Any other means the skeleton `by_matrices`, to which the rest belongs. It has a doubt always.
  Multiplier multiplier = Multiplier::registers;
  /// For each contest: the worst that the term can be, negated if the largest is sought. It is
  /// infinite or NaN for a pair that may not count.
  ir::Nodes bounds;
  /// Of all the wide results, or of none.
  std::vector<OuterTerm> terms;

  bool is_estimated(std::size_t k) const { return products[k] != direct[k]; }
};

/// out[i] = results(i, fold over j). Everything that a skeleton computes is described this way.
struct Job {
  ir::Graph graph;
  ir::Arithmetic arithmetic;
  /// What loads and destinations refer to.
  std::vector<ArrayType> arrays;
  /// For a GPU: the arrays in which each `interleaved_records` lie element by element, so that a
  /// warp reads one element of theirs at once.
  std::vector<std::uint32_t> interleaved;
  /// A map has none.
  std::optional<Fold> fold;
  /// A job with one has no results.
  std::optional<Tally> tally;
  /// Whether row i leaves out column i.
  bool skips_diagonal = false;
  /// Each pair is visited once, for both its ends. Once staged, the fold's `add` is twice as long:
  /// the row's next state, and then the column's as a function of `other`.
  bool is_mirrored = false;
  /// The kernels walk a Pattern.
  bool has_pattern = false;
  /// Set if they walk a neighbour list: the array that gives the record of each row's results.
  std::optional<std::uint32_t> row_order;
  /// In a batch: for each of the first arrays, the record at which a problem's own begin.
  ir::Nodes offsets;
  /// Functions of the row and of the fold's final state.
  ir::Nodes results;
  std::vector<Destination> destinations;
  std::vector<WideResult> wide_results;
  /// Set for the skeletons of tiles, which alone run the folds of wide results.
  std::optional<Tiling> tiling;
  /// A map of one row that runs first. It has the same arrays, and fills the last of them, which
  /// is scratch memory.
  std::shared_ptr<const Job> prelude;
  /// For a fold that runs in pieces: the scalar that holds the record of row 0's results.
  std::optional<std::size_t> first_record;

  bool is_listed() const { return row_order.has_value(); }
  bool uses_matrices() const { return tiling && tiling->multiplier != Multiplier::registers; }
  bool has_shortlist() const { return fold && fold->shortlist != 0; }

  /// Its own fold, if it has one, and those of its wide results.
  std::vector<Fold*> folds() {
    std::vector<Fold*> all;
    if (fold) all.push_back(&*fold);
    for (WideResult& result : wide_results) {
      if (result.fold) all.push_back(&*result.fold);
    }
    return all;
  }
};

constexpr ir::Type type_of(dynamic::Element element) {
  return fits_float(element) || element == dynamic::Element::f64 ? ir::Type::real
                                                                 : ir::Type::integer;
}

/// How a real or an integer is held inside a kernel.
constexpr dynamic::Element element_of(ir::Type type, Precision precision) {
  using dynamic::Element;
  if (type != ir::Type::real) return Element::i64;
  return precision == Precision::f32 ? Element::f32 : Element::f64;
}

}  // namespace inlace::codegen
