#include "frontend/c/literals.hpp"

#include <charconv>
#include <string>

#include "frontend/c/files.hpp"
#include "frontend/c/scanner.hpp"
#include "io/text.hpp"

namespace inlace::frontend::c {
namespace {

/// The first of int, unsigned, long and unsigned long that holds the value and suits the spelling.
const Type* whole_literal_type(std::uint64_t value, std::string_view suffix, bool is_decimal) {
  const bool is_unsigned = suffix.find('u') != std::string_view::npos;
  if (suffix.find('l') == std::string_view::npos) {
    if (!is_unsigned && value >> 31 == 0) return types::integer();
    if ((is_unsigned || !is_decimal) && value >> 32 == 0) return types::integer(4, true);
  }
  const bool needs_sign_bit = is_unsigned || value >> 63 != 0;
  return suffix.find("ll") != std::string_view::npos ? types::long_long(needs_sign_bit)
                                                     : types::integer(8, needs_sign_bit);
}

}  // namespace

Literal read_literal(std::string_view text) {
  std::string digits = io::lower_case(text);
  std::erase(digits, '\'');
  const int marked_base = digits.starts_with("0x") ? 16 : digits.starts_with("0b") ? 2 : 0;
  const char* first = digits.data() + (marked_base == 0 ? 0 : 2);
  const char* last = digits.data() + digits.size();
  const auto suffix_after = [&](std::from_chars_result read,
                                std::initializer_list<std::string_view> allowed) {
    if (read.ec == std::errc::result_out_of_range) {
      throw Mistake(text, "this number is beyond the range of its type");
    }
    const std::string_view suffix(read.ptr, last);
    if (read.ec != std::errc() || !is_one_of(suffix, allowed)) {
      throw Mistake(text, "this is not a number");
    }
    return suffix;
  };

  if (digits.find_first_of(marked_base == 16 ? ".p" : ".e") != std::string::npos) {
    const auto format = marked_base == 16 ? std::chars_format::hex : std::chars_format::general;
    double value = 0;
    const std::string_view suffix =
        suffix_after(std::from_chars(first, last, value, format), {"", "f", "l"});
    if (suffix == "l") return {types::real(16), ir::Value::of(value)};
    return {types::real(suffix == "f" ? 4 : 8), ir::Value::of(value)};
  }
  const int base = marked_base != 0 ? marked_base : digits.starts_with('0') ? 8 : 10;
  std::uint64_t value = 0;
  const std::string_view suffix = suffix_after(std::from_chars(first, last, value, base),
                                               {"", "u", "l", "ul", "lu", "ll", "ull", "llu"});
  return {whole_literal_type(value, suffix, base == 10), {value}};
}

}  // namespace inlace::frontend::c
