#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/input_file.hpp"
#include "io/structures/frame_reader.hpp"

namespace inlace::io {

/// A CHARMM, NAMD or X-PLOR trajectory in either byte order.
class DcdReader : public FrameReader {
 public:
  explicit DcdReader(const std::filesystem::path& path);

  const std::string& source() const override { return file_.source(); }
  std::optional<std::size_t> atoms() const override { return atoms_; }
  std::size_t announced_frames() const override { return announced_frames_; }
  std::optional<std::size_t> expected_frames() const override;
  const Frame* next() override;
  CellReadings cell_readings() const override { return readings_; }
  bool skip() override;
  bool is_truncated() const override { return is_truncated_; }

 private:
  std::optional<std::string> read_frame(std::size_t atoms);
  std::string where() const;
  void read_control_record();
  void skip_title();
  void read_moving_atoms();
  std::string read_header_record(std::size_t length);
  std::string read_header_bytes(std::size_t count);
  std::size_t frame_bytes(std::size_t atoms) const;
  std::string_view take_record(std::string_view& bytes, std::size_t length) const;
  std::size_t marker_at(std::string_view bytes) const;
  void parse_cell(std::string_view record);
  [[noreturn]] void fail(std::string_view complaint) const;

  InputFile file_;
  bool is_swapped_ = false;
  std::size_t marker_bytes_ = 4;
  std::size_t header_bytes_ = 0;
  std::size_t announced_frames_ = 0;
  std::size_t atoms_ = 0;
  std::size_t fixed_atoms_ = 0;
  bool has_unit_cell_ = false;
  bool is_from_charmm_ = false;
  bool is_from_cpptraj_ = false;
  bool has_lengths_first_ = false;
  std::size_t axes_ = 3;
  std::vector<std::size_t> moving_atoms_;  // empty if none is fixed

  std::optional<std::size_t> frame_;  // being read, counted from 0; none in the header
  bool is_truncated_ = false;
  Frame current_;
  CellReadings readings_;
};

}  // namespace inlace::io
