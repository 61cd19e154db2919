// Outer products of floats. A pair's factor can have any size, so its two parts are TF32, which has
// the digits of a half and the range of a float. The lower part is kept LIFT times too large, or it
// would be subnormal long before the whole is.

#define LIFT 2048.0f

struct SplitFloat {
  static FUNCTION SplitFloat of(float value) {
    const unsigned upper = (__float_as_uint(value) + 0x1000U) & ~0x1fffU;
    return {upper, __float_as_uint((value - __uint_as_float(upper)) * LIFT)};
  }

  // A chunk has the upper parts of its 32 features before the lower ones.
  static FUNCTION void pack_eight(const float* values, int eighth, Quad* chunk, int pitch) {
    UNROLL(2)
    for (int piece = 2 * eighth; piece < 2 * eighth + 2; ++piece, values += 4) {
      const SplitFloat a = of(values[0]), b = of(values[1]), c = of(values[2]), d = of(values[3]);
      chunk[piece * pitch] = {{a.upper, b.upper, c.upper, d.upper}};
      chunk[(8 + piece) * pitch] = {{a.lower, b.lower, c.lower, d.lower}};
    }
  }

  // Of a column that is `offset` after the thread's first: the feature of the thread's team.
  static FUNCTION SplitFloat load(const Quad* stage, int offset, int eighth) {
    const unsigned* own =
        stage[TEAM_IN_WARP / 4 * OUTER_PITCH + 2 * MEMBER].word + TEAM_IN_WARP % 4;
    return {own[4 * (2 * eighth * OUTER_PITCH + offset)],
            own[4 * ((8 + 2 * eighth) * OUTER_PITCH + offset)]};
  }

  unsigned upper, lower;
};

// Four of a thread's columns from `from` on, which are sixteen of the tile's, and so many features
// of a chunk. The units truncate as they add, so they start from zero.
// Four sums take turns, since an instruction waits for the last one on the same sums.
FUNCTION void multiply_columns(const float (*of_pairs)[4], const Quad* stage, int from,
                               int features, float (*totals)[8]) {
  SplitFloat a[THREAD_ROWS][4];
  FOR_EACH_ROW (r) FOR_EACH_OF_FOUR(c) a[r][c] = SplitFloat::of(of_pairs[r][c]);
  UNROLL(2)
  for (int half = 0; half < 2; ++half) {
    if (16 * half >= features) continue;
    SplitFloat b[2][4];
    UNROLL(2)
    for (int k = 0; k < 2; ++k) {
      FOR_EACH_OF_FOUR(c)
      b[k][c] = SplitFloat::load(stage, (from + c) / 2 * 8 + c % 2, 2 * half + k);
    }
    float parts[4][4] = {};
    UNROLL(6)
    for (int step = 0; step < 6; ++step) {
      const auto of_a = [&](SplitFloat x) { return step / 2 == 0 ? x.lower : x.upper; };
      const auto of_b = [&](SplitFloat x) { return step / 2 == 1 ? x.lower : x.upper; };
      FOR_EACH_OF_FOUR(n) {
        const int r = n % 2, k = n / 2, c = step % 2 * 2;
        asm volatile(
            "mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32 {%0, %1, %2, %3}, "
            "{%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
            : "+f"(parts[n][0]), "+f"(parts[n][1]), "+f"(parts[n][2]), "+f"(parts[n][3])
            : "r"(of_a(a[r][c])), "r"(of_a(a[r + 2][c])), "r"(of_a(a[r][c + 1])),
              "r"(of_a(a[r + 2][c + 1])), "r"(of_b(b[k][c])), "r"(of_b(b[k][c + 1])));
      }
      // The small products end with step 3.
      if (step != 3 && step != 5) continue;
      FOR_EACH_OF_FOUR(n) FOR_EACH_OF_FOUR(m) {
        float& total = totals[n % 2 + m / 2 * 2][4 * half + n / 2 * 2 + m % 2];
        total = fma(parts[n][m], step == 3 ? 1 / LIFT : 1.0f, total);
        parts[n][m] = 0;
      }
    }
  }
}
