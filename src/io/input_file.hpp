#pragma once

#include <cstddef>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace inlace::io {

inline constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

struct CloseFile {
  void operator()(std::FILE* file) const { std::fclose(file); }
};
using FileHandle = std::unique_ptr<std::FILE, CloseFile>;

/// A file that is read once, front to back, so that it may be a pipe. Throws InputError.
class InputFile {
 public:
  explicit InputFile(const std::filesystem::path& path);

  const std::string& source() const { return source_; }

  /// Returns the number of bytes read, which falls short only at the end of the file.
  std::size_t read(std::span<char> bytes);

  /// The same as a string. It grows as bytes arrive, so a damaged header's count costs no memory.
  std::string read_up_to(std::size_t count);

  /// A pipe cannot.
  void seek(std::size_t offset);

 private:
  std::string source_;
  FileHandle file_;
};

/// The lines of a UTF-8 file, without their LF, CRLF or CR and without a byte-order mark.
class LineReader {
 public:
  explicit LineReader(const std::filesystem::path& path);

  const std::string& source() const { return file_.source(); }

  /// The next line, valid until the next call.
  std::optional<std::string_view> next();

  /// Of the line last returned, counted from 1.
  std::size_t line_number() const { return line_number_; }

  /// Whether the file stopped in the line last returned, without ending it.
  bool is_unfinished() const { return is_unfinished_; }

 private:
  bool read_more();

  InputFile file_;
  std::string buffer_;
  std::size_t start_ = 0;  // of the first byte not yet returned
  std::size_t line_number_ = 0;
  bool is_unfinished_ = false;
};

}  // namespace inlace::io
