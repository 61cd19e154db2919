#include "io/text_table.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>
#include <utility>

#include "inlace/error.hpp"
#include "io/cell_splitter.hpp"
#include "io/number_column.hpp"
#include "io/text.hpp"
#include "io/text_layout.hpp"

namespace inlace::io {
namespace {

using Cells = std::span<const std::string_view>;

// "Mass (kg)" becomes Mass_kg. Only spaces and brackets vanish from the ends, so that x' and -x
// cannot pass for x.
std::string formula_name(std::string_view heading, std::size_t position) {
  constexpr std::string_view padding = " \t\n()[]";
  const auto is_kept = [](char c) { return is_letter(c) || is_digit(c) || c == '_'; };
  if (std::none_of(heading.begin(), heading.end(), is_kept)) return fmt::format("c{}", position);

  heading.remove_prefix(heading.find_first_not_of(padding));
  heading.remove_suffix(heading.size() - 1 - heading.find_last_not_of(padding));
  std::string name = is_digit(heading.front()) ? "_" : "";
  for (const char c : heading) {
    if (is_kept(c)) {
      name += c;
    } else if (!name.ends_with('_')) {
      name += '_';
    }
  }
  return name;
}

bool is_total_label(std::string_view cell) {
  if (cell.ends_with(':')) cell.remove_suffix(1);
  const std::string label = lower_case(cell);
  constexpr std::array summaries{"total", "totals", "grand total", "sum", "mean", "average"};
  return std::ranges::count(summaries, label) > 0;
}

std::string_view plural_name(char separator) {
  if (separator == ',') return "commas";
  if (separator == ';') return "semicolons";
  return separator == '\t' ? "tabs" : "spaces";
}

/// Takes a table's lines, from the header on.
class TableBuilder {
 public:
  TableBuilder(std::string source, const TextLayout& layout, std::string_view label_column)
      : source_(std::move(source)),
        label_column_(label_column),
        separator_(layout.separator),
        header_line_(layout.header_line),
        line_(layout.header_line - 1),
        splitter_(layout.separator, CellSplitter::Quotes::strict) {}

  void add_line(std::string_view text) {
    ++line_;
    if (!inside_quotes_) {
      row_line_ = line_;
      if (row_line_ != header_line_ && is_comment(text)) return check_comment(trim(text));
    }
    const CellSplitter::Outcome outcome = splitter_.feed(text);
    if (outcome == CellSplitter::Outcome::stray_quote) {
      fail(R"(a quote (") is out of place. Put the whole cell in quotes and double those inside)");
    }
    inside_quotes_ = outcome == CellSplitter::Outcome::inside_quotes;
    if (inside_quotes_ || splitter_.cells().empty()) return;
    if (row_line_ == header_line_) return add_header(splitter_.cells());
    add_row(splitter_.cells());
  }

  Table finish() {
    if (inside_quotes_) fail(R"(a quote (") is never closed)");
    check_last_row();
    const DecimalMarks marks = assumed_marks();
    Table table(source_, rows_);
    for (Column& column : columns_) {
      table.add_heading(column.heading, column.name);
      if (const auto bad = first_bad_cell(column, marks)) {
        table.add_unreadable_column(
            column.name, fmt::format("{}, column '{}': {}", place(source_, bad->line), column.name,
                                     bad->complaint));
      } else {
        table.add_column(column.name, column.numbers.take_values());
      }
    }
    table.set_labels(std::move(labels_));
    return table;
  }

 private:
  struct Column {
    std::string heading;
    std::string name;
    std::size_t position;
    std::optional<std::size_t> namesake;  // the position of a later column with this name
    NumberColumn numbers;
  };

  [[noreturn]] void fail(std::string_view complaint) const {
    throw InputError(fmt::format("{}: {}", place(source_, row_line_), complaint));
  }

  // Columns without a heading, such as pandas' index or a spreadsheet's margin, are passed over.
  void add_header(Cells headings) {
    most_cells_ = headings.size();
    std::map<std::string, std::size_t> index_by_name;
    for (std::size_t position = 0; position < headings.size(); ++position) {
      if (headings[position].empty()) continue;
      least_cells_ = position + 1;
      const auto [entry, is_new] =
          index_by_name.emplace(formula_name(headings[position], position), columns_.size());
      if (is_new) {
        columns_.push_back({.heading = std::string(headings[position]),
                            .name = entry->first,
                            .position = position});
      } else {
        columns_[entry->second].namesake = position;
      }
    }
  }

  bool fits_header(Cells cells) const {
    while (cells.size() > most_cells_ && cells.back().empty())
      cells = cells.first(cells.size() - 1);
    return cells.size() >= least_cells_ && cells.size() <= most_cells_;
  }

  void add_row(Cells cells) {
    if (!fits_header(cells)) {
      fail(fmt::format(
          "this row has {} cell{}, but the header on line {} has {}. Cells are separated by {}; "
          "put quotes around a cell that contains one",
          cells.size(), cells.size() == 1 ? "" : "s", header_line_, most_cells_,
          plural_name(separator_)));
    }
    for (Column& column : columns_) {
      column.numbers.add(cells[column.position], row_line_);
      const bool is_label = column.name == label_column_ || column.heading == label_column_;
      if (is_label && !column.namesake) {
        labels_.emplace_back(cells[column.position]);
      }
    }
    ++rows_;
    last_label_ = cells.front();
    last_row_line_ = row_line_;
  }

  // "#12,0.5" may be a row that is switched off, or one with a label like #12, #ff0000 or #N/A.
  void check_comment(std::string_view text) const {
    if (text.size() == 1 || is_blank(text[1])) return;
    CellSplitter splitter(separator_, CellSplitter::Quotes::lenient);
    if (splitter.feed(text) != CellSplitter::Outcome::row || !fits_header(splitter.cells())) return;
    fail(
        fmt::format("{} may be a comment or a row. Put a space after the # of a comment, or "
                    "quotes around the first cell of a row",
                    excerpt(text)));
  }

  // A spreadsheet's totals are good numbers, and would double every sum without a word.
  void check_last_row() const {
    if (rows_ < 2 || !is_total_label(last_label_)) return;
    throw InputError(
        fmt::format("{}: the last row is labelled {}. Remove it if it sums up the others, or else "
                    "give it another label",
                    place(source_, last_row_line_), excerpt(last_label_)));
  }

  // A column of nothing but 1,234 or 1.234 follows the other columns. Where they prove nothing,
  // a point is a decimal point, except beside semicolons, which come from lands where it is not.
  DecimalMarks assumed_marks() const {
    DecimalMarks proven;
    for (const Column& column : columns_) {
      proven.point |= column.numbers.proven_marks().point;
      proven.comma |= column.numbers.proven_marks().comma;
    }
    return {.point = !proven.comma && (proven.point || separator_ != ';'),
            .comma = proven.comma && !proven.point};
  }

  std::optional<BadCell> first_bad_cell(const Column& column, DecimalMarks marks) const {
    if (!column.namesake) return column.numbers.first_bad_cell(marks);
    return BadCell{header_line_,
                   fmt::format("columns {} and {} both have this name. Rename the duplicate",
                               column.position + 1, *column.namesake + 1)};
  }

  std::string source_;
  std::string label_column_;
  char separator_;
  std::size_t header_line_;
  std::size_t line_;
  std::size_t row_line_ = 0;  // where the current row starts
  bool inside_quotes_ = false;
  CellSplitter splitter_;
  std::vector<Column> columns_;
  std::vector<std::string> labels_;
  std::size_t least_cells_ = 0;
  std::size_t most_cells_ = 0;
  std::size_t rows_ = 0;
  std::string last_label_;
  std::size_t last_row_line_ = 0;
};

}  // namespace

Table read_text_table(const std::filesystem::path& path, std::string_view label_column) {
  LineReader reader(path);
  const TextLayout layout = find_layout(reader);
  TableBuilder builder(reader.source(), layout, label_column);
  for (const std::string& line : layout.lines) builder.add_line(line);
  while (const auto line = reader.next()) builder.add_line(*line);
  return builder.finish();
}

}  // namespace inlace::io
