// Nearly every change of a byte spoils a text's grammar, and never gets past the parser to what
// runs it. So half the mutations swap in a phrase from another input, which stood between the same
// marks.

#include <cstdint>
#include <random>
#include <string>
#include <string_view>

namespace {

constexpr std::string_view marks = "()[]{};,=+-*/<>?:&\n";
constexpr std::size_t nowhere = std::string_view::npos;

/// From after the first `left` at or past `from`, up to a `right` outside any further brackets.
std::string_view phrase(std::string_view text, std::size_t from, char left, char right) {
  const std::size_t start = text.find(left, from);
  int depth = 0;
  for (std::size_t k = start + 1; start != nowhere && k < text.size() && depth >= 0; ++k) {
    if (text[k] == right && depth == 0) return text.substr(start + 1, k - start - 1);
    if (std::string_view("([{").find(text[k]) != nowhere) ++depth;
    if (std::string_view(")]}").find(text[k]) != nowhere) --depth;
  }
  return {};
}

std::string spliced(std::string_view text, std::string_view donor, unsigned seed) {
  constexpr int tries = 32;
  std::minstd_rand random(seed);
  for (int k = 0; k < tries && !text.empty() && !donor.empty(); ++k) {
    const std::size_t left = text.find_first_of(marks, random() % text.size());
    const std::size_t right = text.find_first_of(marks, left + 1 + random() % 16);
    if (left == nowhere || right == nowhere) continue;
    const std::string_view old = phrase(text, left, text[left], text[right]);
    const std::string_view fresh = phrase(donor, random() % donor.size(), text[left], text[right]);
    if (old.empty() || fresh.empty() || old == fresh) continue;
    return std::string(text).replace(left + 1, old.size(), fresh);
  }
  return {};
}

}  // namespace

extern "C" {

std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t room);

// With both of these defined, libFuzzer picks each half the time.
std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size, std::size_t room,
                                    unsigned /*seed*/) {
  return LLVMFuzzerMutate(data, size, room);
}

std::size_t LLVMFuzzerCustomCrossOver(const std::uint8_t* text, std::size_t size,
                                      const std::uint8_t* donor, std::size_t donor_size,
                                      std::uint8_t* out, std::size_t room, unsigned seed) {
  const std::string result = spliced({reinterpret_cast<const char*>(text), size},
                                     {reinterpret_cast<const char*>(donor), donor_size}, seed);
  return result.copy(reinterpret_cast<char*>(out), room);
}
}
