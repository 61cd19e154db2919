#include "io/structures/dcd.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>

#include "inlace/error.hpp"
#include "io/bytes.hpp"

// The file is a series of Fortran records, each between two markers that hold its length:
//
//   header: "CORD" and 20 control words; the title; the atom count; [the atoms that move]
//   frame:  [the unit cell]; all x; all y; all z; [a fourth axis]
//
// Fixed atoms are in the first frame only.

namespace inlace::io {
namespace {

constexpr std::size_t word_bytes = 4;
constexpr std::size_t control_bytes = 21 * word_bytes;
constexpr std::size_t title_line_bytes = 80;
constexpr std::size_t unit_cell_bytes = 6 * sizeof(double);

/// Counted with "CORD" as word 0, which is how CHARMM numbers its ICNTRL array.
enum ControlWord {
  frame_count = 1,
  fixed_count = 9,
  unit_cell_flag = 11,
  fourth_axis_flag = 12,
  charges_flag = 13,
  charmm_version = 20,
};

/// Of a brick, a truncated octahedron, a dodecahedron or a hexagonal prism.
bool is_usual_cosine(double x) {
  return std::ranges::any_of(std::array{0.0, 1.0 / 3, 0.5},
                             [&](double usual) { return std::abs(std::abs(x) - usual) < 1e-3; });
}

}  // namespace

DcdReader::DcdReader(const std::filesystem::path& path) : file_(path) {
  read_control_record();
  skip_title();
  atoms_ = element_at<std::uint32_t>(read_header_record(word_bytes), 0, is_swapped_);
  if (fixed_atoms_ > 0) read_moving_atoms();
}

void DcdReader::read_control_record() {
  // CHARMM built with 64-bit integers writes markers of 8 bytes.
  std::string bytes = file_.read_up_to(control_bytes + 2 * word_bytes);
  marker_bytes_ = bytes.find("CORD");
  if (marker_bytes_ != 4 && marker_bytes_ != 8) {
    fail(
        "this is not a DCD file of coordinates: it does not start with CORD. Amber's NetCDF, XTC "
        "and TRR are read too, though not from a pipe; cpptraj converts other trajectories");
  }
  header_bytes_ = bytes.size();
  bytes += read_header_bytes(control_bytes + 2 * marker_bytes_ - bytes.size());
  is_swapped_ = marker_at(bytes) != control_bytes;

  std::string_view rest = bytes;
  const std::string_view control = take_record(rest, control_bytes);
  const auto word = [&](ControlWord k) {
    return element_at<std::uint32_t>(control, k, is_swapped_);
  };
  announced_frames_ = word(frame_count);
  fixed_atoms_ = word(fixed_count);
  // X-PLOR has no flags, and its time step is a double that reaches into the first of them.
  if (word(charmm_version) == 0) return;
  has_unit_cell_ = word(unit_cell_flag) != 0;
  // NAMD, VMD and OpenMM all call themselves version 24.
  is_from_charmm_ = word(charmm_version) > 24;
  has_lengths_first_ = word(charmm_version) < 22;
  axes_ = word(fourth_axis_flag) == 1 ? 4 : 3;
  if (word(charges_flag) == 1) fail("fluctuating charges are not supported");
}

/// The count of lines decides, as in VMD: some files from MDAnalysis mark three lines as two.
void DcdReader::skip_title() {
  const std::string start = read_header_bytes(marker_bytes_ + word_bytes);
  const auto lines = element_at<std::uint32_t>(start.substr(marker_bytes_), 0, is_swapped_);
  const std::string title = read_header_bytes(lines * title_line_bytes + marker_bytes_);
  // It borrows one of CHARMM's versions for NAMD's cosines and for matrices alike.
  is_from_cpptraj_ = is_from_charmm_ && title.starts_with("Cpptraj");
}

void DcdReader::read_moving_atoms() {
  if (fixed_atoms_ > atoms_)
    fail(fmt::format("the header fixes {} of {} atoms", fixed_atoms_, atoms_));
  const std::string serials = read_header_record((atoms_ - fixed_atoms_) * word_bytes);
  for (std::size_t k = 0; k < atoms_ - fixed_atoms_; ++k) {
    const std::size_t serial = element_at<std::uint32_t>(serials, k, is_swapped_);
    if (serial < 1 || serial > atoms_)
      fail(fmt::format("the header lists atom {} of {} as moving", serial, atoms_));
    moving_atoms_.push_back(serial - 1);
  }
}

std::string DcdReader::read_header_record(std::size_t length) {
  const std::string bytes = read_header_bytes(length + 2 * marker_bytes_);
  std::string_view rest = bytes;
  return std::string(take_record(rest, length));
}

std::string DcdReader::read_header_bytes(std::size_t count) {
  std::string bytes = file_.read_up_to(count);
  if (bytes.size() < count) fail("the header is truncated");
  header_bytes_ += count;
  return bytes;
}

std::optional<std::size_t> DcdReader::expected_frames() const {
  std::error_code error;
  const std::size_t size = std::filesystem::file_size(file_.source(), error);
  if (error) return std::nullopt;
  const std::size_t end_of_first = header_bytes_ + frame_bytes(atoms_);
  if (size < end_of_first) return 0;
  return 1 + (size - end_of_first) / frame_bytes(atoms_ - fixed_atoms_);
}

std::optional<std::string> DcdReader::read_frame(std::size_t atoms) {
  frame_ = frame_ ? *frame_ + 1 : 0;
  std::string bytes = file_.read_up_to(frame_bytes(atoms));
  if (bytes.size() == frame_bytes(atoms)) return bytes;
  is_truncated_ |= !bytes.empty();
  return std::nullopt;
}

bool DcdReader::skip() {
  // Later frames take their fixed atoms from the first.
  return frame_ ? read_frame(atoms_ - fixed_atoms_).has_value() : next() != nullptr;
}

const Frame* DcdReader::next() {
  const bool has_all_atoms = !frame_ || fixed_atoms_ == 0;
  const std::size_t count = has_all_atoms ? atoms_ : moving_atoms_.size();
  const std::optional<std::string> bytes = read_frame(count);
  if (!bytes) return nullptr;

  std::string_view rest = *bytes;
  if (has_unit_cell_) parse_cell(take_record(rest, unit_cell_bytes));
  current_.positions.resize(atoms_);
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const std::string_view values = take_record(rest, count * sizeof(float));
    for (std::size_t k = 0; k < count; ++k) {
      current_.positions[has_all_atoms ? k : moving_atoms_[k]][axis] =
          element_at<float>(values, k, is_swapped_);
    }
  }
  require_finite(current_.positions, where());
  return &current_;
}

/// The six numbers are the lower triangle of a matrix whose diagonal has the lengths. The rest are
/// cosines, or degrees in older files. In CHARMM's own files the rows are the edges themselves.
/// cpptraj by default writes three lengths and three angles, under a version below 22.
///
/// cpptraj's option `shape` writes a matrix but does not turn the coordinates, which are CHARMM's
/// or have the first edge along x. Of the second kind, version 6 keeps only the diagonal.
void DcdReader::parse_cell(std::string_view record) {
  const auto numbers = [&](int i, int j, int k) {
    return each(math::Vec{i, j, k},
                [&](int n) { return element_at<double>(record, n, is_swapped_); });
  };
  const math::Vec diagonal = numbers(0, 2, 5);
  const math::Vec rest = numbers(4, 3, 1);
  const UnitCell matrix{numbers(0, 1, 3), numbers(1, 2, 4), numbers(3, 4, 5)};
  const bool may_be_cosines = std::ranges::all_of(rest, [](double x) { return std::abs(x) <= 1; });
  current_.cell.reset();
  readings_ = {};
  if (has_lengths_first_ && are_cell_angles(numbers(3, 4, 5))) {
    current_.cell = cell_from_angles(numbers(0, 1, 2), numbers(3, 4, 5));
  } else if (are_cell_angles(rest)) {
    current_.cell = cell_from_angles(diagonal, rest);
  } else if (!is_from_cpptraj_) {
    current_.cell = may_be_cosines && !is_from_charmm_ ? cell_from_cosines(diagonal, rest) : matrix;
  } else if (norm2(rest) == 0) {
    readings_ = {.cells = {matrix}, .is_complete = false};
    // The one oblique cell that tleap builds is a truncated octahedron.
    const UnitCell usual = cell_from_cosines(diagonal[0] * math::Vec{1.0, 1.0, 1.0},
                                             math::Vec{-1.0, -1.0, -1.0} / 3.0);
    if (std::hypot(usual[1][1] - diagonal[1], usual[2][2] - diagonal[2]) < 1e-4) {
      readings_.cells.push_back(usual);
    }
  } else if (std::ranges::all_of(rest, is_usual_cosine)) {
    current_.cell = cell_from_cosines(diagonal, rest);
  } else {
    readings_ = {.cells = {matrix, aligned_with_axes(matrix)}};
    if (may_be_cosines) readings_.cells.push_back(cell_from_cosines(diagonal, rest));
  }
}

std::size_t DcdReader::frame_bytes(std::size_t atoms) const {
  const std::size_t markers = 2 * marker_bytes_;
  return (has_unit_cell_ ? unit_cell_bytes + markers : 0) +
         axes_ * (atoms * sizeof(float) + markers);
}

/// Removes a record of `length` and its markers from the start of `bytes`, which has room for them.
std::string_view DcdReader::take_record(std::string_view& bytes, std::size_t length) const {
  const std::string_view record = bytes.substr(marker_bytes_, length);
  for (const std::size_t offset : {std::size_t{0}, marker_bytes_ + length}) {
    const std::size_t marker = marker_at(bytes.substr(offset));
    if (marker == length) continue;
    fail(fmt::format("the file is damaged: a record of {} bytes is marked as {}", length, marker));
  }
  bytes.remove_prefix(length + 2 * marker_bytes_);
  return record;
}

std::size_t DcdReader::marker_at(std::string_view bytes) const {
  return marker_bytes_ == 4 ? element_at<std::uint32_t>(bytes, 0, is_swapped_)
                            : element_at<std::uint64_t>(bytes, 0, is_swapped_);
}

std::string DcdReader::where() const { return frame_ ? frame_place(source(), *frame_) : source(); }

void DcdReader::fail(std::string_view complaint) const {
  throw InputError(fmt::format("{}: {}", where(), complaint));
}

}  // namespace inlace::io
