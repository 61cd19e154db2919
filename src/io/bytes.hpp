#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <string_view>

namespace inlace::io {

/// Element `index` of an array of T, which `bytes` must be long enough to hold. `is_swapped` says
/// that it comes from a machine with the other byte order.
template <class T>
T element_at(std::string_view bytes, std::size_t index, bool is_swapped) {
  std::array<char, sizeof(T)> value{};
  // With a constant length the copy is one load.
  if ((index + 1) * sizeof(T) <= bytes.size())
    std::copy_n(&bytes[index * sizeof(T)], sizeof(T), value.begin());
  if (is_swapped) std::reverse(value.begin(), value.end());
  return std::bit_cast<T>(value);
}

}  // namespace inlace::io
