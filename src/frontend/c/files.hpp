#pragma once

#include <deque>
#include <filesystem>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace inlace::frontend::c {

/// Something wrong at a place in a file. It is cheap to throw and to keep, as most concern
/// functions that nobody calls. Files::report() makes it an InputError.
struct Mistake : std::runtime_error {
  Mistake(std::string_view place, const std::string& message)
      : std::runtime_error(message), where(place) {}

  std::string_view where;
};

/// Owns the text that tokens, syntax and mistakes point into.
class Files {
 public:
  /// Returns the text without a byte-order mark and with LF line ends. Throws InputError if it is
  /// too large or is not text.
  std::string_view add(std::string name, std::string_view text);

  /// The same for a file on disk, which is read once.
  std::string_view read(const std::filesystem::path& path);

  /// The text of the header `name`: the file beside the one that holds `includer`, or in one of the
  /// folders, or else one of that name that has been read. Those of DiFfRG are built in.
  std::optional<std::string_view> header(std::string_view name, std::string_view includer);

  /// The name of the file that holds `part`.
  std::filesystem::path path_of(std::string_view part) const;

  /// Text that the preprocessor made up. A mistake in it is shown at `origin`.
  std::string_view add_made_up(std::string text, std::string_view origin);

  /// Such as "a.cu, b.cu".
  std::string names() const;

  [[noreturn]] void report(const Mistake& mistake) const;

  /// Where else headers lie.
  std::vector<std::filesystem::path> folders;

 private:
  struct File {
    std::string name;
    std::string text;
    bool is_on_disk = false;
  };
  struct MadeUp {
    std::string text;
    std::string_view origin;
  };

  const File* holder_of(std::string_view part) const;

  std::deque<File> files_;
  std::string_view diffrg_;
  std::deque<MadeUp> made_up_;  ///< the newest first, as its origin may be an older one
};

}  // namespace inlace::frontend::c
