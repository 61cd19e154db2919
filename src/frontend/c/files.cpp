#include "frontend/c/files.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <utility>

#include "frontend/c/headers.hpp"
#include "frontend/c/limits.hpp"
#include "frontend/message.hpp"
#include "inlace/error.hpp"
#include "io/input_file.hpp"

namespace inlace::frontend::c {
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

std::string_view Files::read(const std::filesystem::path& path) {
  for (const File& file : files_) {
    std::error_code unlike;
    if (file.is_on_disk && std::filesystem::equivalent(file.name, path, unlike)) return file.text;
  }
  const std::string_view text =
      add(path.string(), io::InputFile(path).read_up_to(largest_file_bytes + 1));
  files_.back().is_on_disk = true;
  return text;
}

std::optional<std::string_view> Files::header(std::string_view name, std::string_view includer) {
  if (name.starts_with("DiFfRG/")) {
    if (diffrg_.empty()) diffrg_ = add("<DiFfRG>", diffrg_text);
    return diffrg_;
  }
  std::vector<std::filesystem::path> places = folders;
  if (const File* file = holder_of(includer); file != nullptr && file->is_on_disk) {
    places.insert(places.begin(), std::filesystem::path(file->name).parent_path());
  }
  for (const std::filesystem::path& folder : places) {
    const std::filesystem::path path = folder / name;
    try {
      if (std::error_code absent; std::filesystem::is_regular_file(path, absent)) return read(path);
    } catch (const InputError&) {
      return std::nullopt;
    }
  }
  for (const File& file : files_) {
    const bool has_name = fmt::format("/{}", file.name).ends_with(fmt::format("/{}", name));
    if (has_name && !lies_in(includer, file.text)) return file.text;
  }
  return std::nullopt;
}

const Files::File* Files::holder_of(std::string_view part) const {
  const auto found =
      std::ranges::find_if(files_, [&](const File& file) { return lies_in(part, file.text); });
  return found == files_.end() ? nullptr : &*found;
}

std::filesystem::path Files::path_of(std::string_view part) const { return holder_of(part)->name; }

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
  if (const File* file = holder_of(where))
    fail_in_file(file->name, file->text, where, mistake.what());
  throw InputError(fmt::format("{}: {}", names(), mistake.what()));
}

}  // namespace inlace::frontend::c
