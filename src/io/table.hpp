#pragma once

#include <cstddef>
#include <filesystem>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace inlace::io {

/// Named columns of numbers, all of one length.
///
/// A column that could not be read keeps its error until somebody asks for it, so that labels and
/// notes beside the numbers do no harm.
class Table {
 public:
  Table(std::string source, std::size_t rows);

  /// For readers. `values` has one number per row, and `name` is new to the table.
  void add_column(std::string name, std::vector<double> values);
  void add_unreadable_column(std::string name, std::string error);

  /// Remembers how the file spells the column `name`.
  void add_heading(std::string heading, std::string name);

  void set_labels(std::vector<std::string> labels) { labels_ = std::move(labels); }

  /// The path, for messages.
  const std::string& source() const { return source_; }
  std::size_t rows() const { return rows_; }

  /// In the file's order, as a formula spells them. Unreadable columns are among them.
  const std::vector<std::string>& names() const { return names_; }
  bool has(std::string_view name) const;
  /// The name of the column whose heading is `text`, and any other text unchanged.
  std::string respelled(const std::string& text) const;

  /// The table owns the values. Throws InputError if there is no such column, or with the file,
  /// line, column and text of the column's first bad or empty cell.
  const std::vector<double>& column(std::string_view name) const;
  bool is_readable(std::string_view name) const;

  /// The cells of the column that read_table() was asked to keep as text. Empty unless it is a
  /// column of a text file.
  const std::vector<std::string>& labels() const { return labels_; }

 private:
  struct Column {
    std::vector<double> values;
    std::string error;
  };

  std::string source_;
  std::size_t rows_;
  std::vector<std::string> names_;
  std::vector<Column> columns_;
  std::map<std::string, std::string> names_by_heading_;
  std::vector<std::string> labels_;
};

/// Reads .npy and .pqr by their extension, in any case, and everything else as text with a header.
/// docs/files.md describes the formats. Throws InputError.
Table read_table(const std::filesystem::path& path, std::string_view label_column = {});

}  // namespace inlace::io
