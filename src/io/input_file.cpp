#include "io/input_file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "inlace/error.hpp"

namespace inlace::io {
namespace {

constexpr std::size_t chunk_bytes = std::size_t{1} << 16;

[[noreturn]] void fail_to_read(const std::string& source) {
  throw InputError(fmt::format("cannot read {}: {}", source, std::strerror(errno)));
}

}  // namespace

InputFile::InputFile(const std::filesystem::path& path)
    : source_(path.string()), file_(std::fopen(path.c_str(), "rbe")) {
  if (!file_) fail_to_read(source_);
}

std::size_t InputFile::read(std::span<char> bytes) {
  const std::size_t count = std::fread(bytes.data(), 1, bytes.size(), file_.get());
  if (std::ferror(file_.get()) != 0) fail_to_read(source_);
  return count;
}

std::string InputFile::read_up_to(std::size_t count) {
  std::string bytes;
  while (bytes.size() < count && std::feof(file_.get()) == 0) {
    const std::size_t kept = bytes.size();
    bytes.resize(kept + std::min(chunk_bytes, count - kept));
    bytes.resize(kept + read(std::span(bytes).subspan(kept)));
  }
  return bytes;
}

void InputFile::seek(std::size_t offset) {
  if (std::fseek(file_.get(), static_cast<long>(offset), SEEK_SET) != 0) fail_to_read(source_);
}

LineReader::LineReader(const std::filesystem::path& path) : file_(path) {
  read_more();
  if (buffer_.starts_with(byte_order_mark)) start_ = byte_order_mark.size();
}

std::optional<std::string_view> LineReader::next() {
  const auto ends_line = [](char c) { return c == '\n' || c == '\r'; };
  std::string_view rest;
  std::size_t length = 0;
  // Ask for one byte beyond the line's end, since a CR may be half of a CRLF.
  for (bool more = true;; more = read_more()) {
    rest = std::string_view(buffer_).substr(start_);
    length = std::find_if(rest.begin() + length, rest.end(), ends_line) - rest.begin();
    if (length + 1 < rest.size() || !more) break;
  }
  if (rest.empty()) return std::nullopt;

  const std::size_t ending = rest.substr(length).starts_with("\r\n") ? 2 : 1;
  start_ += std::min(length + ending, rest.size());
  ++line_number_;
  is_unfinished_ = length == rest.size();
  return rest.substr(0, length);
}

bool LineReader::read_more() {
  buffer_.erase(0, start_);
  start_ = 0;
  const std::size_t kept = buffer_.size();
  buffer_.resize(kept + chunk_bytes);
  buffer_.resize(kept + file_.read(std::span(buffer_).subspan(kept)));
  if (buffer_.find('\0', kept) != std::string::npos) {
    throw InputError(
        fmt::format("{} is not UTF-8 text: it holds zero bytes, as UTF-16, spreadsheet and "
                    "compressed files do. Save it as plain UTF-8 text",
                    source()));
  }
  return buffer_.size() > kept;
}

}  // namespace inlace::io
