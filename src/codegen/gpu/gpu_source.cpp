// Writes the types and functions that the skeletons leave open, and joins them with a dialect
// header and a skeleton.

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <set>

#include "codegen/gpu/matrix_source.hpp"
#include "codegen/gpu/source_text.hpp"
#include "codegen/gpu/wide_source.hpp"
#include "codegen/shortlist.hpp"
#include "codegen/source.hpp"
#include "ir/operations.hpp"
#include "skeleton_text.hpp"

namespace inlace::codegen {
namespace {

using ir::Nodes;

std::string_view text_of(const Shape& shape) {
  using namespace skeleton_text;
  if (shape.shares_neighbors) return by_shared_neighbors;
  return std::array{
      map, by_rows, by_columns, symmetric, by_neighbors, by_tiles, by_matrices}[static_cast<int>(
      shape.skeleton)];
}

std::string_view dialect_of(Language language) {
  return language == Language::cuda ? skeleton_text::dialect_cuda : skeleton_text::dialect_opencl;
}

class SourceWriter : SourceText {
 public:
  SourceWriter(const Stages& stages, const Shape& shape, const backend::Target& target)
      : SourceText(stages, shape, target),
        stages_(stages),
        job_(stages.job),
        shape_(shape),
        target_(target) {}

  std::string write() {
    write_settings();
    add(dialect_of(style().language));
    write_math();
    write_arguments();
    if (!job_.offsets.empty()) write_offsets();
    add(skeleton_text::batch);
    write_struct("Results", job_.results);
    write_store();
    if (job_.fold) {
      write_fold(*job_.fold);
      if (job_.tally) write_tally(*job_.tally);
      if (!job_.has_shortlist()) add(skeleton_text::tally);
      add(skeleton_text::fold);
      if (job_.has_shortlist()) write_shortlist(*job_.fold);
    } else {
      write_map();
    }
    write_wide_results(*this, stages_);
    if (job_.tiling) write_tile_products(*this, stages_, shape_);
    if (job_.uses_matrices()) write_matrix_products(*this, stages_, shape_);
    if (job_.is_listed() || job_.tiling) add(skeleton_text::column_table);
    add(text_of(shape_));
    return take();
  }

 private:
  void write_settings() {
    const std::initializer_list<std::pair<std::string_view, int>> settings{
        {"GROUP_SIZE", shape_.group_size},
        {"THREAD_ROWS", shape_.unroll},
        {"COLUMN_UNROLL", shape_.column_unroll},
        {"MERGE_UNROLL", shape_.merge_unroll},
        {"TILE", shape_.tile},
        {"SKIPS_DIAGONAL", job_.skips_diagonal},
        {"HAS_UNGUARDED_LOOP", shape_.has_unguarded_loop},
        {"CAN_MERGE", shape_.can_merge},
        {"HAS_BATCH", !job_.offsets.empty()},
        {"HAS_PATTERN", job_.has_pattern},
        {"READS_AHEAD", stages_.reads_ahead},
        {"STAGES_ROWS", job_.uses_matrices() && !shape_.keeps_rows},
        {"HAS_SIEVE", stages_.sieve.has_value()},
        {"HAS_TALLY", job_.tally || job_.has_shortlist()},
        {"HAS_SHORTLIST", job_.has_shortlist()},
        {"HAS_ROUNDS", shape_.has_rounds},
        {"SHARES_RECORDS", shape_.shares_records},
        {"RESIDENT_GROUPS", shape_.resident_groups},
        {"HAS_SHUFFLE", target_.has_shuffle && shape_.group_size % 32 == 0},
        {"IS_BLOCKED", job_.fold && job_.fold->is_blocked}};
    for (const auto& [name, value] : settings) add(fmt::format("#define {} {}", name, value));
    add("");
  }

  bool uses(std::string_view operation) const {
    for (ir::NodeId id = 0; id < job_.graph.size(); ++id) {
      if (ir::operation(job_.graph[id].op).name == operation) return true;
    }
    return false;
  }

  void write_math() {
    if (target_.overflows_early) {
      add(style().precision == Precision::f32 ? skeleton_text::full_range_f32
                                              : skeleton_text::full_range_f64);
    }
    const auto is_packed = [](const ArrayType& type) { return bytes_of(type.element) == 2; };
    if (std::ranges::any_of(job_.arrays, is_packed)) add(skeleton_text::float16);
    const bool has_tables = !job_.graph.tables().empty();
    // Even unused, it adds to the time that a small kernel takes to compile.
    const bool has_ptx = target_.has_approximations && style().precision == Precision::f32 &&
                         (style().approximates || uses("normal_exp2") || uses("normal_rsqrt"));
    add(fmt::format("#define normal_exp2 {}\n", has_ptx ? "fast_exp2" : "exp2"));
    add(fmt::format("#define normal_rsqrt {}\n",
                    has_ptx || style().refines_estimates ? "fast_rsqrt" : "rsqrt"));
    if (has_ptx) add(skeleton_text::fast_ptx);
    if (style().approximates) {
      add("#define normal_log(x) (fast_log2(x) * 0.69314718f)\n");
    } else if (style().refines_estimates ||
               (target_.has_approximations && style().precision == Precision::f64 && has_tables)) {
      add(skeleton_text::fast_ptx_f64);
    } else if (has_tables) {
      add("#define normal_log log\n");
    }
  }

  void write_arguments() {
    const CWriter types = new_body();
    std::vector<std::string> names;
    std::vector<std::string> declarations;
    const auto declare = [&](std::string_view type, std::string name) {
      declarations.push_back(fmt::format("{} {}", type, name));
      names.push_back(std::move(name));
    };
    for (const auto& [name, field] : layout_fields) declare("integer", std::string(name));
    for (const std::string_view name : scratch_names) declare("GLOBAL natural*", std::string(name));
    std::set<std::uint32_t> written;
    for (const Destination& destination : job_.destinations) written.insert(destination.array);
    for (const WideResult& result : job_.wide_results) written.insert(result.first.array);
    if (job_.tally) written.insert(job_.tally->array);
    for (const std::uint32_t array : stages_.used_arrays) {
      const auto [element, width] = job_.arrays[array];
      const std::string type = fmt::format("GLOBAL {}{}*", written.contains(array) ? "" : "const ",
                                           types.type_name(element));
      declare(type, fmt::format("array{}", array));
      if (shape_.has_aligned_records && has_wide_loads(width)) {
        names.back() = fmt::format("({})__builtin_assume_aligned({}, 16)", type, names.back());
      }
    }
    for (std::size_t k = 0; !stages_.constant_arrays && k < stages_.constants.size(); ++k) {
      declare(types.type_name(job_.graph[stages_.constants[k]].type), fmt::format("scalar{}", k));
    }
    add(fmt::format("#define PARAMETERS {}", fmt::join(declarations, ", ")));
    add(fmt::format("#define ARGUMENTS {}\n", fmt::join(names, ", ")));
    add(fmt::format("typedef struct {{\n  {};\n}} Arguments;\n", fmt::join(declarations, ";\n  ")));
  }

  void write_offsets() {
    CWriter body = new_body();
    const std::vector<std::string> records = body.compute(job_.offsets);
    for (const std::uint32_t array : stages_.used_arrays) {
      if (array >= records.size()) break;
      body.line(
          fmt::format("in->array{} += {} * {};", array, records[array], job_.arrays[array].width));
    }
    add(fmt::format("FUNCTION void offset_arrays(Arguments* in, integer problem) {{\n{}}}\n",
                    body.text()));
  }

  void write_store() {
    CWriter body = new_body();
    if (job_.first_record) body.line("i += in->first_record;");
    if (job_.row_order) body.line(fmt::format("i = {};", element(*job_.row_order, "i", "0")));
    for (std::size_t k = 0; k < job_.destinations.size(); ++k) {
      const auto [array, component] = job_.destinations[k];
      body.line(
          fmt::format("{} = results->field{};", element(array, "i", std::to_string(component)), k));
    }
    write_function("void", "store", ", integer i, const Results* results", body);
  }

  void write_map() {
    const std::size_t rows = shape_.shares_records ? shape_.group_size * shape_.unroll : 1;
    CWriter fields = new_body();
    std::string list = "#define FOR_EACH_RECORD(DO)";
    for (const std::uint32_t array : stages_.record_arrays) {
      const auto [element, width] = job_.arrays[array];
      fields.line(fmt::format("{} array{}[{}];", fields.type_name(element), array,
                              rows * record_stride(width)));
      list += fmt::format(" DO(array{}, {})", array, width);
    }
    if (stages_.record_arrays.empty()) fields.line("char unused;");
    add(fmt::format("typedef struct {{\n{}}} Records;\n{}\n", fields.text(), list));
    write_struct("Row", stages_.row_values);
    write_filling("load_row", ", integer i, Row* out", new_body(), stages_.row_values);
    CWriter body = new_body();
    name_fields(body, stages_.row_values, "row->");
    write_returning("Results", "evaluate",
                    fmt::format(", integer i, const Row* row, {}const Records* records, int place",
                                shape_.shares_records ? "LOCAL " : ""),
                    body, job_.results);
  }

  void write_fold(const Fold& fold) {
    // An aligned column is read in loads of 16 bytes. One that a thread gathers must be few of
    // them.
    const bool is_gathered = shape_.skeleton == Skeleton::by_neighbors;
    const std::size_t column_bytes = stages_.bytes_of(stages_.column_values);
    write_struct("Column", stages_.column_values,
                 std::min<std::size_t>(std::bit_ceil(column_bytes), 16), is_gathered);
    write_struct("Row", stages_.row_values);
    write_struct("State", fold.state, field_bytes);
    write_field_list(fold);

    const bool is_symmetric = shape_.skeleton == Skeleton::symmetric;
    const bool is_staged = shape_.skeleton == Skeleton::by_rows || is_symmetric;
    const std::string_view space = is_staged ? "LOCAL " : "";
    write_filling("load_row", ", integer i, Row* out", new_body(), stages_.row_values);
    write_filling("load_column", fmt::format(", integer j, {}Column* out", space), new_body(),
                  stages_.column_values);
    write_returning("State", "start", "", new_body(), fold.start);

    CWriter with_state = new_body();
    name_fields(with_state, fold.state, "state.");
    write_returning("Results", "finish", ", integer i, State state", with_state, job_.results);

    CWriter merge = with_state;
    name_fields(merge, fold.other, "other.");
    write_returning("State", "merge", ", State state, State other", merge, fold.merge);
    if (job_.tiling) return;

    CWriter pair = merge;
    name_fields(pair, stages_.row_values, "row->");
    name_fields(pair, stages_.column_values, "column->");
    for (std::size_t k = 0; is_gathered && k < stages_.column_values.size(); ++k) {
      const ir::NodeId id = stages_.column_values[k];
      if (is_index(id)) pair.name(id, fmt::format("((integer)column->field{})", k));
    }
    if (is_symmetric) add("typedef struct {\n  State row;\n  State column;\n} Ends;\n");
    write_returning(
        is_symmetric ? "Ends" : "State", "add",
        fmt::format(", State state{}, integer i, const Row* row, integer j, {}const Column* column",
                    is_symmetric ? ", State other" : "",
                    shape_.shares_neighbors           ? "LOCAL "
                    : is_gathered && shape_.tile == 1 ? "GLOBAL "
                                                      : space),
        pair, fold.add);
    if (!stages_.sieve || shape_.skeleton != Skeleton::by_rows) return;
    const std::string_view parameters =
        ", State state, integer i, const Row* row, integer j, LOCAL const Column* column";
    const std::string test = compute(pair, "would_add", parameters, {*stages_.sieve}).front();
    pair.line(fmt::format("return {};", test));
    write_function("bool", "would_add", parameters, pair);
  }

  void write_tally(const Tally& tally) {
    const std::size_t counters = job_.arrays[tally.array].width;
    add(fmt::format("#define COUNTERS {}\n#define HAS_LOCAL_COUNTERS {:d}", counters,
                    counters <= most_local_counters));
    add(fmt::format("#define JOB_COUNTERS ((GLOBAL unsigned*)in.array{})\n", tally.array));
  }

  void write_shortlist(const Fold& fold) {
    CWriter body = new_body();
    add(
        fmt::format("#define TERM {}\n#define COLUMN field{:d}\n#define VALUE field{:d}\n"
                    "#define BAR field{:d}\n#define LIST field{:d}",
                    body.type_name(job_.graph[fold.state[shortlist::term]].type),
                    +shortlist::column, +shortlist::term, +shortlist::bar, +shortlist::list));
    add(fmt::format("#define LIST_LENGTH {}\n#define MOST_SORTED {}\n#define OWNS_ROWS {:d}\n",
                    fold.shortlist, std::max<std::size_t>(std::bit_ceil(2 * fold.shortlist), 512),
                    job_.is_listed()));
    if (job_.row_order) body.line(fmt::format("i = in->array{}[i];", *job_.row_order));
    body.line(fmt::format("in->array{}[i * LIST_LENGTH + n] = value;", job_.destinations[0].array));
    body.line(fmt::format("in->array{}[i * LIST_LENGTH + n] = j;", job_.destinations[1].array));
    write_function("void", "store_entry", ", integer i, int n, TERM value, integer j", body);
    add(skeleton_text::shortlist);
  }

  void write_field_list(const Fold& fold) {
    std::string list = "#define FOR_EACH_FIELD(DO)";
    for (std::size_t k = 0; k < fold.state.size(); ++k) {
      list += fmt::format(" DO({}, {}, {:d})", new_body().type_name(job_.graph[fold.state[k]].type),
                          k, fold.is_added_to(k));
    }
    add(fmt::format("#define STATE_FIELDS {}\n{}\n", fold.state.size(), list));
  }

  const Stages& stages_;
  const Job& job_;
  const Shape& shape_;
  const backend::Target& target_;
};

}  // namespace

std::string in_dialect(std::string_view text, int group_size, const backend::Target& target) {
  // Unless it is told how many groups to make room for, ptxas spares registers and overlaps few
  // loads.
  return fmt::format("#define GROUP_SIZE {}\n#define RESIDENT_GROUPS 3\n{}{}", group_size,
                     dialect_of(target.language), text);
}

std::string gpu_source(const Stages& stages, const Shape& shape, const backend::Target& target) {
  return SourceWriter(stages, shape, target).write();
}

}  // namespace inlace::codegen
