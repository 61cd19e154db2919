// The instructions that a warp executes together. The layouts of the fragments are those of the PTX
// ISA, under "Matrix Fragments for mma.m16n8k16 with floating point type" and its neighbours.

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include "threads.hpp"

namespace emulator {
namespace {

template <class Lane>
Lane& of(const Operands& operands, int lane) {
  return *static_cast<Lane*>(operands[lane]);
}

double power_of_two(int exponent) {
  return std::bit_cast<double>(static_cast<std::uint64_t>(1023 + exponent) << 52);
}

/// Zero takes no part in choosing the largest exponent.
constexpr int exponent_of_zero = -500;

/// A half or a TF32. A subnormal number has the exponent of the smallest normal one.
struct Half {
  double value;
  int exponent;
};

/// Both have ten bits after the point.
Half decode(unsigned bits, int exponent_bits) {
  const int all_ones = (1 << exponent_bits) - 1;
  const int field = static_cast<int>(bits >> 10) & all_ones;
  const int fraction = bits & 1023;
  const int exponent = std::max(field, 1) - all_ones / 2;
  double value = (field == 0 ? fraction : 1024 + fraction) * power_of_two(exponent - 10);
  if (field == all_ones)
    value = fraction == 0 ? HUGE_VAL : std::numeric_limits<double>::quiet_NaN();
  const bool is_negative = (bits >> (10 + exponent_bits) & 1) != 0;
  return {is_negative ? -value : value, value == 0 ? exponent_of_zero : exponent};
}

/// c + a·b as a tensor core adds it (Xie, Wang, Yang and Yang 2025, "MMA-Sim", the fused dot-add).
/// Products are exact, and are not normalised. All terms are cut off `fraction_bits` below the
/// largest exponent and added exactly, and the sum is rounded toward zero.
float fused_dot_add(const Half* a, const Half* b, int count, float c, int fraction_bits) {
  const int field = std::bit_cast<std::uint32_t>(c) >> 23 & 255;
  int largest = std::max(field, 1) - 127;
  double plain = c;
  for (int k = 0; k < count; ++k) {
    largest = std::max(largest, a[k].exponent + b[k].exponent);
    plain += a[k].value * b[k].value;
  }
  if (!std::isfinite(plain)) return static_cast<float>(plain);

  const double scale = power_of_two(fraction_bits - largest);
  auto units = static_cast<std::int64_t>(c * scale);
  for (int k = 0; k < count; ++k)
    units += static_cast<std::int64_t>(a[k].value * b[k].value * scale);
  constexpr std::uint64_t beyond_float = (1U << 29) - 1;
  const auto sum = std::bit_cast<std::uint64_t>(static_cast<double>(units) / scale);
  return static_cast<float>(std::bit_cast<double>(sum & ~beyond_float));
}

struct HalfFragments {
  const unsigned* a;
  const unsigned* b;
  float* c;
};

/// A word holds two halves, or one TF32 in its upper bits.
template <int per_word>
void multiply_halves(const Operands& operands) {
  constexpr int depth = 8 * per_word;
  const auto element = [](unsigned word, int k) {
    return per_word == 2 ? decode(word >> 16 * k, 5) : decode(word >> 13, 8);
  };
  Half rows[16][depth];
  Half columns[8][depth];
  for (int lane = 0; lane < warp_size; ++lane) {
    const auto& own = of<HalfFragments>(operands, lane);
    const int group = lane / 4;
    for (int part = 0; part < per_word; ++part) {
      const int k = lane % 4 * per_word + part;
      for (int i = 0; i < 4; ++i)
        rows[group + i % 2 * 8][k + i / 2 * depth / 2] = element(own.a[i], part);
      for (int i = 0; i < 2; ++i) columns[group][k + i * depth / 2] = element(own.b[i], part);
    }
  }
  // Ampere and Ada add half the products at a time with one bit more than a float has, and Hopper
  // and Blackwell all with two.
  const int count = architecture() < 90 ? depth / 2 : depth;
  const int fraction_bits = architecture() < 90 ? 24 : 25;
  for (int lane = 0; lane < warp_size; ++lane) {
    for (int i = 0; i < 4; ++i) {
      const Half* row = rows[lane / 4 + i / 2 * 8];
      const Half* column = columns[lane % 4 * 2 + i % 2];
      float& c = of<HalfFragments>(operands, lane).c[i];
      for (int k = 0; k < depth; k += count)
        c = fused_dot_add(row + k, column + k, count, c, fraction_bits);
    }
  }
}

struct DoubleFragments {
  double a;
  double b;
  double* c;
};

/// Lane 4 g + k has a[g][k] and b[k][g], and c[g][2 k] and c[g][2 k + 1].
void multiply_doubles(const Operands& operands) {
  for (int lane = 0; lane < warp_size; ++lane) {
    for (int i = 0; i < 2; ++i) {
      const int row = lane / 4;
      const int column = lane % 4 * 2 + i;
      double& c = of<DoubleFragments>(operands, lane).c[i];
      for (int k = 0; k < 4; ++k) {
        c = std::fma(of<DoubleFragments>(operands, 4 * row + k).a,
                     of<DoubleFragments>(operands, 4 * column + k).b, c);
      }
    }
  }
}

struct Shuffle {
  unsigned long long value;
  int source;
  unsigned long long result;
};

void exchange(const Operands& operands) {
  for (void* lane : operands) {
    auto* own = static_cast<Shuffle*>(lane);
    if (own != nullptr) own->result = of<Shuffle>(operands, own->source).value;
  }
}

void count_votes(const Operands& operands) {
  unsigned votes = 0;
  for (int lane = 0; lane < warp_size; ++lane) {
    if (operands[lane] != nullptr) votes |= of<unsigned>(operands, lane) << lane;
  }
  for (void* lane : operands) {
    if (lane != nullptr) *static_cast<unsigned*>(lane) = votes;
  }
}

}  // namespace

unsigned long long shuffle(unsigned mask, unsigned long long value, int source_lane) {
  if ((mask >> source_lane & 1) == 0) fail("shuffles from a lane outside the mask");
  Shuffle own{value, source_lane};
  meet("a shuffle", 0, mask, exchange, &own);
  return own.result;
}

unsigned ballot(unsigned mask, bool vote) {
  unsigned votes = vote;
  meet("a vote", 0, mask, count_votes, &votes);
  return votes;
}

void mma_m16n8k16_f16(int line, const unsigned (&a)[4], const unsigned (&b)[2], float (&c)[4]) {
  HalfFragments own{a, b, c};
  meet("mma", line, all_lanes, multiply_halves<2>, &own);
}

void mma_m16n8k8_tf32(int line, const unsigned (&a)[4], const unsigned (&b)[2], float (&c)[4]) {
  HalfFragments own{a, b, c};
  meet("mma", line, all_lanes, multiply_halves<1>, &own);
}

void mma_m8n8k4_f64(int line, double a, double b, double (&c)[2]) {
  DoubleFragments own{a, b, c};
  meet("mma", line, all_lanes, multiply_doubles, &own);
}

}  // namespace emulator
