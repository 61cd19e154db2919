#include "io/structures/unit_cell.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <string>
#include <vector>

#include "io/fields.hpp"
#include "io/text.hpp"

namespace inlace::io {

UnitCell cell_from_angles(math::Vec<double, 3> lengths, math::Vec<double, 3> angles) {
  // The sine gives exactly zero for a right angle.
  const auto cosine = [](double angle) { return std::sin((90 - angle) * std::numbers::pi / 180); };
  return cell_from_cosines(lengths, each(angles, cosine));
}

UnitCell cell_from_cosines(math::Vec<double, 3> lengths, math::Vec<double, 3> cosines) {
  const double sine = std::sqrt(1 - cosines[2] * cosines[2]);
  const double x = cosines[1];
  const double y = (cosines[0] - cosines[1] * cosines[2]) / sine;
  return {math::Vec{lengths[0], 0.0, 0.0}, lengths[1] * math::Vec{cosines[2], sine, 0.0},
          lengths[2] * math::Vec{x, y, std::sqrt(1 - x * x - y * y)}};
}

UnitCell aligned_with_axes(const UnitCell& cell) {
  const auto cosine = [&](int i, int j) {
    return dot(cell[i], cell[j]) / (norm(cell[i]) * norm(cell[j]));
  };
  return cell_from_cosines({norm(cell[0]), norm(cell[1]), norm(cell[2])},
                           {cosine(1, 2), cosine(0, 2), cosine(0, 1)});
}

bool are_cell_angles(math::Vec<double, 3> angles) {
  return std::ranges::all_of(angles, [](double angle) { return std::abs(angle - 90) <= 45; });
}

std::optional<UnitCell> parse_cryst1(std::string_view line) {
  std::vector<std::string_view> words = split_words(line);
  constexpr std::size_t first_angle = 4;
  constexpr std::size_t space_group = 7;
  if (words.size() < first_angle) return std::nullopt;
  words.resize(std::max(words.size(), space_group), "90");
  const auto triple = [&](std::size_t first) {
    return each(math::Vec{first, first + 1, first + 2},
                [&](std::size_t k) { return parse_number(words[k]).value_or(0); });
  };
  // The group fills columns 56-66, and the count of molecules follows it.
  std::string group;
  for (std::size_t k = space_group; k < words.size(); ++k) {
    if (words[k].data() - words[space_group].data() < 10) group += lower_case(words[k]);
  }
  const bool is_p1 = group == "p1" || group == "p11" || group.empty() || !is_letter(group.front());
  if (!is_p1) return std::nullopt;
  return cell_from_angles(triple(1), triple(first_angle));
}

}  // namespace inlace::io
