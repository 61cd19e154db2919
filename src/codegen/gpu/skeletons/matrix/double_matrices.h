// NVIDIA's matrix instruction for doubles, from sm_80 on. A thread gives the elements of two rows
// and of its team's column at the depth that is its place in the team, and receives two columns of
// both rows. Which features lie at which depths does not matter, as long as both sides agree.

struct ALIGNED(16) TwoDoubles {
  double of[2];
};

// Hopper runs the older, smaller instruction at half its rate.
FUNCTION void multiply_doubles(double* sums, double* other_sums, double row, double other_row,
                               double column) {
#if __CUDA_ARCH__ >= 900
  asm volatile(
      "mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64 {%0, %1, %2, %3}, {%4, %5}, {%6}, "
      "{%0, %1, %2, %3};"
      : "+d"(sums[0]), "+d"(sums[1]), "+d"(other_sums[0]), "+d"(other_sums[1])
      : "d"(row), "d"(other_row), "d"(column));
#else
  UNROLL(2)
  for (int r = 0; r < 2; ++r) {
    double* two = r == 0 ? sums : other_sums;
    asm volatile("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {%0, %1};"
                 : "+d"(two[0]), "+d"(two[1])
                 : "d"(r == 0 ? row : other_row), "d"(column));
  }
#endif
}

// How doubles are packed. A piece is 2 features.
struct Double {
  static FUNCTION void pack_eight(const real* values, int eighth, Quad* chunk, int pitch) {
    FOR_EACH_OF_FOUR(k) {
      *(TwoDoubles*)&chunk[(4 * eighth + k) * pitch] = {{values[2 * k], values[2 * k + 1]}};
    }
  }
};

// As in split_floats.h.
FUNCTION void multiply_columns(const real (*of_pairs)[4], const Quad* stage, int from, int features,
                               double (*totals)[8]) {
  const double* own =
      (const double*)&stage[TEAM_IN_WARP / 2 * OUTER_PITCH + 2 * MEMBER] + TEAM_IN_WARP % 2;
  FOR_EACH_OF_FOUR(c) FOR_EACH_OF_FOUR(eighth) {
    if (8 * eighth >= features) continue;
    const double b = own[2 * (4 * eighth * OUTER_PITCH + (from + c) / 2 * 8 + c % 2)];
    UNROLL(2)
    for (int r = 0; r < 2; ++r) {
      multiply_doubles(&totals[r][2 * eighth], &totals[r + 2][2 * eighth], of_pairs[r][c],
                       of_pairs[r + 2][c], b);
    }
  }
}
