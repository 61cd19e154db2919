#include "io/structures/inpcrd.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "inlace/error.hpp"
#include "io/fields.hpp"
#include "io/text.hpp"

// A title; the atom count and perhaps a time; then coordinates, perhaps velocities and perhaps a
// box, each starting a line, in the format 6F12.7.

namespace inlace::io {
namespace {

constexpr std::size_t atoms_per_line = 2;
constexpr std::size_t width = 12;

std::size_t read_atom_count(LineReader& reader) {
  const bool is_title_starred = reader.next().value_or("").starts_with('*');
  const std::string_view line = reader.next().value_or("");
  if (is_title_starred && line.starts_with('*')) {
    throw InputError(fmt::format(
        "{} has CHARMM's coordinates, and a .crd file is read as Amber's. Save them as .pdb",
        reader.source()));
  }
  const std::vector<std::string_view> words = split_words(line);
  if (const auto count = parse_count(words.empty() ? "" : words.front())) return *count;
  throw InputError(fmt::format("{}: Amber coordinates have the atom count here, not {}{}",
                               place(reader.source(), 2), excerpt(line),
                               words.size() > 6
                                   ? ". If this is a trajectory in text (mdcrd), convert it: "
                                     "cpptraj -p TOPOLOGY -y FILE -x frames.nc"
                                   : ""));
}

void read_atoms_of_line(LineReader& reader, std::size_t count, Positions& positions) {
  const auto line = reader.next();
  if (!line) {
    fail_at_line(reader,
                 fmt::format("the file ends after {} of its {} atoms", positions.size(), count));
  }
  const std::size_t expected = 3 * std::min(atoms_per_line, count - positions.size());
  std::vector<double> numbers;
  if (append_fixed_width(reader, *line, width, numbers) != expected) {
    fail_at_line(reader, fmt::format("with {} atoms, this line needs {} numbers and has {}", count,
                                     expected, numbers.size()));
  }
  for (std::size_t k = 0; k < expected; k += 3) {
    positions.push_back({numbers[k], numbers[k + 1], numbers[k + 2]});
  }
}

/// Old files have only the lengths. One or two atoms' velocities take one line too.
std::optional<UnitCell> parse_amber_box(const LineReader& reader, std::string_view line,
                                        bool may_be_velocities) {
  std::vector<double> numbers;
  const std::size_t count = append_fixed_width(reader, line, width, numbers);
  if (count != 3 && count != 6) {
    fail_at_line(reader, fmt::format("a box needs 3 or 6 numbers, and this has {}", count));
  }
  numbers.resize(6, 90);
  const math::Vec angles{numbers[3], numbers[4], numbers[5]};
  if (may_be_velocities && (count == 3 || !are_cell_angles(angles))) return std::nullopt;
  return cell_from_angles({numbers[0], numbers[1], numbers[2]}, angles);
}

/// Lines that are left over, or too few for velocities, show a wrong count or a lost line.
std::optional<UnitCell> read_box_after_velocities(LineReader& reader, std::size_t count) {
  std::size_t lines = 0;
  std::string last;
  while (const auto line = reader.next()) {
    if (trim(*line).empty()) continue;
    ++lines;
    last = *line;
  }
  const std::size_t velocity_lines = (count + atoms_per_line - 1) / atoms_per_line;
  if (lines == 1 || lines == velocity_lines + 1) {
    return parse_amber_box(reader, last, lines == velocity_lines);
  }
  if (lines == 0 || lines == velocity_lines) return std::nullopt;
  fail_at_line(
      reader,
      fmt::format(
          "{} lines follow the coordinates of {} atoms, but velocities take {} and a box takes 1",
          lines, count, velocity_lines));
}

}  // namespace

Frame read_inpcrd(const std::filesystem::path& path) {
  LineReader reader(path);
  const std::size_t count = read_atom_count(reader);
  Frame frame;
  while (frame.positions.size() < count) read_atoms_of_line(reader, count, frame.positions);
  frame.cell = read_box_after_velocities(reader, count);
  return frame;
}

}  // namespace inlace::io
