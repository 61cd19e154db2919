#include "ranks/facts.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "backend/digest.hpp"
#include "inlace/array.hpp"
#include "kernels/job.hpp"

namespace inlace::ranks {
namespace {

constexpr std::size_t checked_bytes = 4096;

std::string checksum(const void* data, std::size_t bytes) {
  return backend::digest({static_cast<const char*>(data), bytes}).substr(0, 12);
}

}  // namespace

std::string facts_of(std::string_view name, const dynamic::ArrayRef& array) {
  const std::size_t record_bytes = array.width * kernels::bytes_of(array.element);
  const std::size_t bytes =
      array.data == nullptr ? 0 : std::min(array.length * record_bytes, checked_bytes);
  std::array<std::byte, checked_bytes> copy{};
  if (array.device != nullptr) detail::download(*array.device, copy.data(), array.data, bytes);
  return fmt::format(
      "{1} records in {0}\nrecords of {2} bytes in {0}\nvalues with the checksum {3} in {0}\n",
      name, array.length, record_bytes,
      checksum(array.device != nullptr ? copy.data() : array.data, bytes));
}

std::string facts_of(std::span<const dynamic::Argument> arguments) {
  std::string facts;
  for (std::size_t k = 0; k < arguments.size(); ++k) {
    const dynamic::Argument& argument = arguments[k];
    const std::string name = fmt::format("argument {}", k + 1);
    if (argument.role != dynamic::Role::number) {
      facts += facts_of(name, argument.array);
    } else if (argument.array.data == nullptr) {  // else the number only tells tables apart
      std::visit([&](auto number) { facts += fmt::format("{} as {}\n", number, name); },
                 argument.number);
    }
  }
  return facts;
}

std::string facts_of(const graph::Graph& graph) {
  std::vector<std::uint64_t> words;
  for (graph::NodeId id = 0; id < graph.size(); ++id) {
    const auto [op, type, slots, payload] = graph[id];
    words.insert(words.end(),
                 {static_cast<std::uint64_t>(op), slots[0], slots[1], slots[2], payload});
  }
  return fmt::format("a function with the checksum {}\n",
                     checksum(words.data(), words.size() * sizeof(words[0])));
}

}  // namespace inlace::ranks
