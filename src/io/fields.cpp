#include "io/fields.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "inlace/error.hpp"
#include "io/text.hpp"

namespace inlace::io {

void fail_at_line(const LineReader& reader, std::string_view complaint) {
  throw InputError(fmt::format("{}: {}", place(reader.source(), reader.line_number()), complaint));
}

std::vector<std::string_view> split_words(std::string_view line) {
  std::vector<std::string_view> words;
  for (line = trim(line); !line.empty(); line = trim(line.substr(words.back().size()))) {
    words.push_back(line.substr(0, std::ranges::find_if(line, is_blank) - line.begin()));
  }
  return words;
}

std::optional<std::size_t> parse_count(std::string_view text) {
  const char* const end = text.data() + text.size();
  std::size_t count = 0;
  const auto [stop, error] = std::from_chars(text.data(), end, count);
  if (error != std::errc{} || stop != end) return std::nullopt;
  return count;
}

double finite_number(const LineReader& reader, std::string_view field, std::string_view name) {
  field = trim(field);
  if (field.empty()) fail_at_line(reader, fmt::format("{} is missing", name));
  const std::optional<double> value = parse_number(field);
  if (value && std::isfinite(*value)) return *value;
  fail_at_line(reader, fmt::format("{} is {}, not a finite number", name, excerpt(field)));
}

std::size_t append_fixed_width(const LineReader& reader, std::string_view line, std::size_t width,
                               std::vector<double>& numbers) {
  std::size_t count = 0;
  const std::size_t end = line.find_last_not_of(" \t") + 1;
  for (std::size_t start = 0; start < end; start += width) {
    const std::string_view field = line.substr(start, width);
    numbers.push_back(finite_number(reader, field, fmt::format("field {}", ++count)));
    if (field.size() < width || is_blank(field.back())) {
      fail_at_line(reader,
                   fmt::format("field {} is cut short or shifted; it must end in column {}: {}",
                               count, count * width, excerpt(line)));
    }
  }
  return count;
}

}  // namespace inlace::io
