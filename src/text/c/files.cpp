#include "text/c/files.hpp"

#include <fmt/core.h>

#include <functional>
#include <utility>

#include "inlace/error.hpp"
#include "io/input_file.hpp"
#include "text/c/limits.hpp"
#include "text/message.hpp"

namespace inlace::text::c {
namespace {

bool lies_in(std::string_view part, std::string_view text) {
  const std::less_equal<> not_after;
  return not_after(text.data(), part.data()) && not_after(part.data(), text.data() + text.size());
}

}  // namespace

std::string_view Files::add(std::string name, std::string_view text) {
  if (text.size() > largest_file_bytes) {
    throw InputError(fmt::format("{} is larger than {} MiB", name, largest_file_bytes >> 20));
  }
  if (text.find('\0') != std::string_view::npos) {
    throw InputError(fmt::format("{} holds zero bytes; save it as UTF-8 text", name));
  }
  if (text.starts_with(io::byte_order_mark)) text.remove_prefix(io::byte_order_mark.size());
  std::string lines;
  for (std::size_t k = 0; k < text.size(); ++k) {
    if (text.substr(k, 2) != "\r\n") lines += text[k] == '\r' ? '\n' : text[k];
  }
  return files_.emplace_back(File{std::move(name), std::move(lines)}).text;
}

std::string_view Files::add_made_up(std::string text, std::string_view origin) {
  return made_up_.emplace_front(MadeUp{std::move(text), origin}).text;
}

std::string Files::names() const {
  std::string list;
  for (const File& file : files_) list += (list.empty() ? "" : ", ") + file.name;
  return list;
}

void Files::report(const Mistake& mistake) const {
  std::string_view where = mistake.where;
  for (const MadeUp& piece : made_up_) {
    if (lies_in(where, piece.text)) where = piece.origin;
  }
  for (const File& file : files_) {
    if (lies_in(where, file.text)) fail_in_file(file.name, file.text, where, mistake.what());
  }
  throw InputError(fmt::format("{}: {}", names(), mistake.what()));
}

}  // namespace inlace::text::c
