#include "io/pdb.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "inlace/error.hpp"
#include "io/fields.hpp"
#include "io/text.hpp"

namespace inlace::io {
namespace {

constexpr std::size_t x_column = 30;  // counted from 0
constexpr std::size_t coordinate_width = 8;

/// The format is %8.3f, and writers give up decimals only for a number that fills its field. To
/// insist on that keeps a shifted field, or the occupancy, from being read as a coordinate.
bool is_in_place(std::string_view field) {
  if (field.size() < coordinate_width || is_blank(field.back())) return false;
  const std::size_t point = field.find('.');
  return point == coordinate_width - 4 ||
         (point > coordinate_width - 4 && !is_blank(field.front()));
}

double coordinate(const LineReader& reader, std::string_view line, std::size_t axis) {
  const std::size_t column = x_column + axis * coordinate_width;
  const std::string_view field = line.substr(std::min(column, line.size()), coordinate_width);
  const std::string name =
      fmt::format("{} (columns {}-{})", "xyz"[axis], column + 1, column + coordinate_width);
  const double value = finite_number(reader, field, name);
  if (is_in_place(field)) return value;
  fail_at_line(
      reader,
      fmt::format("a field is missing or shifted: {} is {}, and must end there with three decimals",
                  name, excerpt(field)));
}

}  // namespace

Positions read_pdb(const std::filesystem::path& path) {
  LineReader reader(path);
  Positions positions;
  while (const auto line = reader.next()) {
    const std::string kind = lower_case(trim(trim(*line).substr(0, 6)));
    // VMD separates frames with END alone.
    const bool ends_model = kind == "endmdl" || kind == "end" || kind == "model";
    if (ends_model && !positions.empty()) break;
    // A serial of six digits reaches into the name's columns.
    if (!kind.starts_with("atom") && kind != "hetatm") continue;
    positions.push_back(
        {coordinate(reader, *line, 0), coordinate(reader, *line, 1), coordinate(reader, *line, 2)});
  }
  if (positions.empty()) {
    throw InputError(
        fmt::format("{} is not a PDB file: it has no ATOM or HETATM record", reader.source()));
  }
  return positions;
}

}  // namespace inlace::io
