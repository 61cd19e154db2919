#include "io/psf.hpp"

#include <fmt/core.h>

#include "inlace/error.hpp"
#include "io/fields.hpp"
#include "io/text.hpp"

// A record is
//
//   serial segment residue-number residue atom type charge mass fixed [further numbers]
//
// The standard, EXT and NAMD forms differ in their widths, but all keep a blank between fields.

namespace inlace::io {
namespace {

constexpr std::size_t charge_field = 6;
constexpr std::size_t mass_field = 7;
constexpr std::size_t fixed_field = 8;

std::optional<std::string_view> next_with_text(LineReader& reader) {
  std::optional<std::string_view> line = reader.next();
  while (line && trim(*line).empty()) line = reader.next();
  return line;
}

/// The N of a line such as "N !NBOND: bonds".
std::optional<std::size_t> count_in_heading(std::string_view line, std::string_view label) {
  const std::size_t end = line.find(label);
  if (end == std::string_view::npos) return std::nullopt;
  return parse_count(trim(line.substr(0, end)));
}

std::size_t read_natom(LineReader& reader) {
  while (const auto line = reader.next()) {
    if (const auto count = count_in_heading(*line, "!NATOM")) return *count;
  }
  throw InputError(
      fmt::format("{} is not a PSF file: it has no line with a count and !NATOM", reader.source()));
}

/// The whole number after the mass is what shows a shift in a record with further numbers.
PsfAtom parse_atom(const LineReader& reader, std::string_view line) {
  const std::vector<std::string_view> fields = split_words(line);
  const bool has_shape =
      fields.size() > fixed_field &&
      fields[fixed_field].find_first_not_of("-0123456789") == std::string_view::npos;
  if (!has_shape) {
    fail_at_line(
        reader,
        fmt::format(
            "a field is missing or out of place. A record needs serial, segment, residue number, "
            "residue name, atom name, type, charge, mass and the flag for fixed atoms: {}",
            excerpt(trim(line))));
  }
  const PsfAtom atom{finite_number(reader, fields[charge_field], "the charge"),
                     finite_number(reader, fields[mass_field], "the mass")};
  if (atom.mass < 0) fail_at_line(reader, fmt::format("the mass {} is negative", atom.mass));
  return atom;
}

}  // namespace

std::vector<PsfAtom> read_psf(const std::filesystem::path& path) {
  LineReader reader(path);
  const std::size_t count = read_natom(reader);
  std::vector<PsfAtom> atoms;
  while (const auto line = next_with_text(reader)) {
    if (count_in_heading(*line, "!")) break;
    if (atoms.size() == count) {
      fail_at_line(reader, fmt::format("!NATOM announces {} atoms, but more follows: {}", count,
                                       excerpt(trim(*line))));
    }
    atoms.push_back(parse_atom(reader, *line));
  }
  if (atoms.size() < count) {
    fail_at_line(reader, fmt::format("the atoms end after {} of the {} that !NATOM announces",
                                     atoms.size(), count));
  }
  return atoms;
}

}  // namespace inlace::io
