#include "codegen/gpu/wide_source.hpp"

#include <fmt/format.h>

#include "codegen/division.hpp"
#include "codegen/gpu/tile_shape.hpp"
#include "skeleton_text.hpp"

namespace inlace::codegen {
namespace {

using ir::Nodes;

/// A thread that evaluates a pair on its own reads two records that no other thread needs. That
/// costs about this many pairs of a tile.
constexpr int pairs_per_lone_pair = 128;

class TileWriter {
 public:
  TileWriter(SourceText& text, const Stages& stages, const Shape& shape)
      : text_(text), stages_(stages), tiling_(stages.job.tiling.value()), shape_(shape) {}

  void write() {
    const TileStages& tiles = stages_.tiles;
    text_.write_struct("Sums", tiling_.direct);
    text_.write_struct("Pair", tiles.pair_values);
    text_.add(skeleton_text::tiles);
    write_pair_functions();

    for (const InnerProduct& product : tiles.inner) {
      if (product.is_estimate && !stages_.job.uses_matrices()) write_inner(product);
    }
    text_.define("ESTIMATE_STEPS", steps_);
    for (const InnerProduct& product : tiles.inner) {
      if (!product.is_estimate) write_inner(product);
    }
    text_.define("INNER_STEPS", steps_);
    for (const InnerProduct& product : tiles.fallback) write_inner(product);
    text_.define("LAST_STEP", steps_);
    text_.define("FOR_EACH_INNER_PRODUCT(DO)", fmt::to_string(fmt::join(inner_, " ")));

    std::vector<std::string> outer;
    for (const OuterProduct& product : tiles.outer) {
      write_outer(product);
      outer.push_back(fmt::format("DO({})", product.result));
    }
    text_.define("FOR_EACH_OUTER_PRODUCT(DO)", fmt::to_string(fmt::join(outer, " ")));
    text_.define("HAS_OUTER", outer.empty() ? 0 : 1);
    text_.define("IS_SEARCH", tiling_.doubt.empty() || stages_.job.fold->contests.empty() ? 0 : 1);
    if (stages_.job.uses_matrices()) return;
    text_.define("HAS_ESTIMATES", tiling_.doubt.size());
    text_.define("MOST_DOUBTS", fmt::format("(GROUP_ROWS * TILE / {})", pairs_per_lone_pair));
    text_.define("DIRECT_TILES", direct_tiles);
    text_.define("STAGE_BYTES", stage_bytes(stages_, shape_));
  }

 private:
  void write_pair_functions() {
    const std::string pair = "integer i, const Row* row, integer j, const Column* column";
    const Fold& fold = stages_.job.fold.value();
    CWriter body = text_.new_body();
    name_fields(body, stages_.row_values, "row->");
    name_fields(body, stages_.column_values, "column->");
    if (!tiling_.doubt.empty()) {
      text_.write_returning("Sums", "evaluate_directly", ", " + pair, body, tiling_.direct);
    }
    name_fields(body, fold.state, "state.");

    CWriter estimate = body;
    estimate.line("const Sums products = *out;");
    name_fields(estimate, tiling_.products, "products.");
    Nodes roots = tiling_.estimates;
    roots.insert(roots.end(), tiling_.doubt.begin(), tiling_.doubt.end());
    const std::vector<std::string> values = estimate.compute(roots);
    for (std::size_t k = 0; k < tiling_.estimates.size(); ++k) {
      estimate.line(fmt::format("out->field{} = {};", k, values[k]));
    }
    estimate.line(fmt::format("return {};", tiling_.doubt.empty() ? "false" : values.back()));
    text_.write_function("bool", "estimate", fmt::format(", State state, {}, Sums* out", pair),
                         estimate);

    name_fields(body, tiling_.direct, "sums.");
    roots = stages_.tiles.pair_values;
    roots.insert(roots.end(), fold.add.begin(), fold.add.end());
    const std::string parameters = fmt::format(", State state, {}, Sums sums, Pair* out", pair);
    const std::vector<std::string> added = text_.compute(body, "add_sums", parameters, roots);
    const std::size_t kept = stages_.tiles.pair_values.size();
    for (std::size_t k = 0; k < kept; ++k)
      body.line(fmt::format("out->field{} = {};", k, added[k]));
    body.line(fmt::format("const State result = {{{}}};",
                          fmt::join(std::span(added).subspan(kept), ", ")));
    body.line("return result;");
    text_.write_function("State", "add_sums", parameters, body);
  }

  /// Gives a body in which they are known.
  CWriter write_operands(const Operands& operands) {
    text_.write_struct("OWN(RowOperands)", operands.of_row);
    text_.write_struct("OWN(ColumnOperands)", operands.of_column);
    CWriter of_row = text_.new_body();
    name_fields(of_row, stages_.row_values, "row->");
    text_.write_filling("OWN(row_operands)",
                        ", integer i, const Row* row, int feature, OWN(RowOperands)* out", of_row,
                        operands.of_row);
    CWriter of_column = text_.new_body();
    name_fields(of_column, stages_.column_values, "column->");
    text_.write_filling("OWN(column_operands)",
                        ", integer j, const Column* column, int feature, OWN(ColumnOperands)* out",
                        of_column, operands.of_column);
    CWriter step = text_.new_body();
    name_fields(step, operands.of_row, "row.");
    name_fields(step, operands.of_column, "column.");
    return step;
  }

  void write_inner(const InnerProduct& product) {
    const ir::FeatureReduction& sum = product.sum;
    const int chunk = shape_.chunk;
    const std::int64_t steps = ceil_div(sum.length, chunk);
    Instance own(text_, "inner", inner_.size());
    inner_.push_back(fmt::format("DO({}, {}, {}, {})", inner_.size(), steps_, steps, chunk));
    steps_ += steps;
    own.define("LENGTH", sum.length);
    own.define("CHUNK", chunk);
    own.define("SLOT", fmt::format("field{}", product.slot));
    CWriter step = write_operands(product.operands);
    own.define("IS_SUM", sum.combine == ir::Op::add ? 1 : 0);
    own.define("VALUE_TYPE", step.type_name(stages_.job.graph[sum.field].type));
    own.define("DEPTH_UNROLL", product.is_plain ? 4 : 1);
    text_.write_scalar("OWN(start)", "", text_.new_body(), sum.start);
    step.name(sum.carried, "sum");
    text_.write_scalar("OWN(step)",
                       fmt::format(", {} sum, OWN(RowOperands) row, OWN(ColumnOperands) column",
                                   step.type_name(stages_.job.graph[sum.field].type)),
                       step, sum.next);
    text_.add(skeleton_text::inner_product);
  }

  void write_outer(const OuterProduct& product) {
    const WideResult& result = stages_.job.wide_results[product.result];
    const Nodes& state = result.fold.value().state;
    Instance own(text_, "result", product.result);
    own.define("LENGTH", result.length);
    const std::int64_t bytes =
        stages_.bytes_of(state) / 2 + stages_.bytes_of(product.operands.of_row);
    own.define("BLOCK_ROWS", power_of_two(64 / std::max<std::int64_t>(bytes, 1), 8));
    own.define("BLOCK_FEATURES", std::min<std::int64_t>(ceil_div(result.length, 16), 4));
    CWriter step = write_operands(product.operands);
    name_fields(step, state, "state.");
    name_fields(step, stages_.tiles.pair_values, "pair.");
    text_.write_returning(
        "OWN(State)", "OWN(add)",
        ", OWN(State) state, Pair pair, OWN(RowOperands) row, OWN(ColumnOperands) column", step,
        product.add);
    text_.add(skeleton_text::outer_product);
  }

  SourceText& text_;
  const Stages& stages_;
  const Tiling& tiling_;
  const Shape& shape_;
  std::vector<std::string> inner_;
  std::int64_t steps_ = 0;
};

void write_wide_result(SourceText& text, const Stages& stages, std::size_t number) {
  const WideResult& result = stages.job.wide_results[number];
  const Fold fold = result.fold.value_or(Fold{});
  Instance own(text, "result", number);
  own.define("LENGTH", result.length);
  own.define("HAS_STATE", result.fold ? 1 : 0);
  own.define("WORDS_BEFORE", stages.state_words(number));
  text.write_struct("OWN(State)", fold.state, field_bytes);
  text.write_returning("OWN(State)", "OWN(start)", "", text.new_body(), fold.start);
  CWriter merge = text.new_body();
  name_fields(merge, fold.state, "state.");
  name_fields(merge, fold.other, "other.");
  text.write_returning("OWN(State)", "OWN(merge)", ", OWN(State) state, OWN(State) other", merge,
                       fold.merge);

  const Nodes& per_row = stages.wide_row_values[number];
  text.write_struct("OWN(RowValues)", per_row);
  text.write_filling("OWN(load_row)", ", integer i, OWN(RowValues)* out", text.new_body(), per_row);
  CWriter store = text.new_body();
  name_fields(store, per_row, "row->");
  name_fields(store, fold.state, "state.");
  const std::string value = store.compute(result.value).front();
  store.line(fmt::format(
      "{} = {};",
      text.element(result.first.array, "i", fmt::format("{} + feature", result.first.component)),
      value));
  text.write_function("void", "OWN(store)",
                      ", integer i, const OWN(RowValues)* row, int feature, OWN(State) state",
                      store);
  text.add(skeleton_text::wide_result);
}

}  // namespace

void write_wide_results(SourceText& text, const Stages& stages) {
  if (stages.job.wide_results.empty()) return;
  std::string list = "#define FOR_EACH_WIDE_RESULT(DO)";
  for (std::size_t k = 0; k < stages.job.wide_results.size(); ++k) {
    write_wide_result(text, stages, k);
    list += fmt::format(" DO({})", k);
  }
  text.add(list);
  text.add(skeleton_text::store_features);
}

void write_tile_products(SourceText& text, const Stages& stages, const Shape& shape) {
  TileWriter(text, stages, shape).write();
}

}  // namespace inlace::codegen
