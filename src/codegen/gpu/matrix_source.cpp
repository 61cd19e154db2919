#include "codegen/gpu/matrix_source.hpp"

#include <algorithm>
#include <bit>

#include "codegen/gpu/matrix_shape.hpp"
#include "codegen/wide/outer_terms.hpp"
#include "skeleton_text.hpp"

namespace inlace::codegen {
namespace {

class MatrixWriter {
 public:
  MatrixWriter(SourceText& text, const Stages& stages, const Shape& shape)
      : text_(text), stages_(stages), shape_(shape) {}

  void write() {
    write_multipliers();
    std::string products;
    for (const InnerProduct& product : stages_.tiles.inner) {
      if (!product.is_estimate) continue;
      write_inner(product);
      products += fmt::format(" DO(matrix{})", product.slot);
    }
    text_.define("FOR_EACH_MATRIX_PRODUCT(DO)", products);

    next_chunk_ = packing_.inner_chunks;
    ir::Nodes factors;
    for (const OuterTerm& term : tiling_.terms) factors.push_back(term.pair.front());
    write_pair_function("Factors", "factors_of", tiling_.direct, factors);
    std::string terms;
    for (std::size_t k = 0; k < tiling_.terms.size(); ++k) {
      write_term(k);
      terms += fmt::format(" DO(term{0}, field{0})", k);
      products += fmt::format(" DO(term{})", k);
    }
    text_.define("FOR_EACH_TERM(DO)", terms);
    text_.define("FOR_EACH_PACKED(DO)", products);
    text_.define("HAS_TERMS", terms.empty() ? 0 : 1);
    text_.define("LARGEST_FACTOR",
                 fmt::format("{}{}", largest_factor(job_.arithmetic.precision),
                             tiling_.multiplier == Multiplier::doubles ? "" : "f"));
    text_.add(skeleton_text::tile_products);
    write_contests();
  }

 private:
  void write_multipliers() {
    text_.add(fmt::format("typedef {} real;", text_.new_body().type_name(ir::Type::real)));
    const std::initializer_list<std::pair<std::string_view, std::int64_t>> settings{
        {"PIECES", packing_.pieces},
        {"INNER_CHUNKS", packing_.inner_chunks},
        {"OUTER_CHUNKS", packing_.outer_chunks},
        {"ROW_PITCH", shape_.group_size + packing_.padding},
        {"COLUMN_PITCH", shape_.tile + packing_.padding},
        {"SPLITS", tiling_.multiplier == Multiplier::split_halves},
        {"KEEPS_ROWS", shape_.keeps_rows},
        {"KEEPS_TOTALS", shape_.keeps_totals},
        {"STAGE_BYTES", matrix_stage_bytes(stages_, shape_)},
        {"LOCAL_BYTES", shape_.local_bytes},
        {"CHUNK", packing_.chunk}};
    for (const auto& [name, value] : settings) text_.define(name, value);
    text_.add(skeleton_text::teams);
    text_.add(skeleton_text::doubts);
    text_.add(skeleton_text::pipeline);
    const bool has_doubles = tiling_.multiplier == Multiplier::doubles;
    if (has_doubles || std::ranges::any_of(tiling_.terms, &OuterTerm::takes_doubles)) {
      text_.add(skeleton_text::double_matrices);
    }
    if (!std::ranges::all_of(tiling_.terms, &OuterTerm::takes_doubles))
      text_.add(skeleton_text::split_floats);
    if (packing_.pieces == 0) return;
    text_.add(has_doubles ? skeleton_text::double_products : skeleton_text::half_products);
  }

  /// `sums` are what the fields of a Sums stand for.
  void write_pair_function(std::string_view type, std::string_view name, const ir::Nodes& sums,
                           const ir::Nodes& fields) {
    text_.write_struct(type, fields);
    CWriter body = text_.new_body();
    name_fields(body, stages_.row_values, "row->");
    name_fields(body, stages_.column_values, "column->");
    name_fields(body, sums, "sums.");
    text_.write_returning(type, name,
                          ", integer i, const Row* row, integer j, const Column* column, Sums sums",
                          body, fields);
  }

  void write_of_row(std::string_view name, ir::NodeId id) {
    CWriter body = text_.new_body();
    name_fields(body, stages_.row_values, "row->");
    text_.write_scalar(name, ", integer i, const Row* row, int feature", body, id);
  }

  void write_operands(Instance& own, std::int64_t length, std::int64_t chunk, ir::NodeId of_row,
                      ir::NodeId of_column) {
    own.define("LENGTH", length);
    own.define("FIRST_CHUNK", next_chunk_);
    own.define("CHUNKS", ceil_div(length, chunk));
    next_chunk_ += ceil_div(length, chunk);
    write_of_row("OWN(of_row)", of_row);
    CWriter body = text_.new_body();
    name_fields(body, stages_.column_values, "column->");
    text_.write_scalar("OWN(of_column)", ", integer j, const Column* column, int feature", body,
                       of_column);
  }

  void write_inner(const InnerProduct& product) {
    Instance own(text_, "matrix", product.slot);
    own.define("SLOT", fmt::format("field{}", product.slot));
    write_operands(own, product.sum.length, packing_.chunk, product.operands.of_row.at(0),
                   product.operands.of_column.at(0));
    text_.add(skeleton_text::matrix_inner);
  }

  void write_term(std::size_t number) {
    const OuterTerm& term = tiling_.terms[number];
    Instance own(text_, "term", number);
    own.define("SLOT", fmt::format("field{}", number));
    own.define("RESULT(name)", fmt::format("name##_result{}", term.result));
    own.define("IS_DIFFERENCE", term.minuend.size());
    own.define("PACKED", term.takes_doubles ? "Double" : "SplitFloat");
    own.define("TOTAL", term.takes_doubles ? "double" : "float");
    write_operands(own, job_.wide_results[term.result].length, Packing::outer_chunk,
                   term.row.front(), term.column.front());
    if (!term.minuend.empty()) write_of_row("OWN(minuend)", term.minuend.front());
    text_.add(skeleton_text::matrix_outer);
  }

  void write_contests() {
    const std::vector<Contest>& contests = job_.fold->contests;
    std::string list;
    for (std::size_t k = 0; k < contests.size(); ++k) {
      list += fmt::format(" DO(field{}, field{}, {})", k, contests[k].bar,
                          contests[k].seeks_largest ? -1 : 1);
    }
    text_.define("FOR_EACH_CONTEST(DO)", list);
    if (tiling_.bounds.empty()) return text_.define("CLASSES", 0);
    // With twice as many classes in a team as places, few of the best share one.
    const std::size_t rank = contests.front().rank;
    text_.define("RANK", rank);
    text_.define("CLASSES", std::min<std::size_t>(std::bit_ceil((rank + 1) / 2), shape_.tile / 4));
    write_pair_function("Bounds", "bounds_of", tiling_.products, tiling_.bounds);
    text_.add(skeleton_text::survey);
  }

  SourceText& text_;
  const Stages& stages_;
  const Shape& shape_;
  const Job& job_ = stages_.job;
  const Tiling& tiling_ = job_.tiling.value();
  Packing packing_{stages_};
  std::int64_t next_chunk_ = 0;
};

}  // namespace

void write_matrix_products(SourceText& text, const Stages& stages, const Shape& shape) {
  MatrixWriter(text, stages, shape).write();
}

}  // namespace inlace::codegen
