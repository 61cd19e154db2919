// Inner products of floats, as halves on NVIDIA's matrix units. With SPLITS each float is the sum
// of two halves, and three of their four products give the accuracy of one of floats. A piece is
// 8 features, and a chunk has the upper halves of its features before the lower ones.

#define UPPER_PIECES (CHUNK / 8)

FUNCTION unsigned as_halves(float a, float b) {
  unsigned both;
  asm("cvt.rn.f16x2.f32 %0, %1, %2;" : "=r"(both) : "f"(b), "f"(a));
  return both;
}

FUNCTION float from_half(unsigned bits) {
  float value;
  asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"((unsigned short)bits));
  return value;
}

// The features from 8 * `eighth` on of a chunk whose pieces are `pitch` apart.
FUNCTION void pack_eight(const float* values, int eighth, Quad* chunk, int pitch) {
  Quad upper, lower;
  UNROLL(4)
  for (int k = 0; k < 4; ++k) {
    const unsigned both = upper.word[k] = as_halves(values[2 * k], values[2 * k + 1]);
    lower.word[k] =
        as_halves(values[2 * k] - from_half(both), values[2 * k + 1] - from_half(both >> 16));
  }
  chunk[eighth * pitch] = upper;
  if (SPLITS) chunk[(UPPER_PIECES + eighth) * pitch] = lower;
}

// A step is 16 features deep, and gives a thread's rows `r` and `r + 2`.
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
// Four warps multiply 64 rows by columns in shared memory. A descriptor has, in units of 16 bytes,
// the address, the way to the next piece, and the way to the next 8 records. The shuffle tells the
// compiler that it is the same in all of a warp.
FUNCTION natural describe(const Quad* first, natural pitch, natural next_eight) {
  return __shfl_sync(~0U, shared_address(first) / 16, 0) + (pitch << 16 | next_eight << 32);
}

#define TWO_COLUMNS(c) \
  "+f"(sums[r][c]), "+f"(sums[r][c + 1]), "+f"(sums[r + 2][c]), "+f"(sums[r + 2][c + 1])
#define EIGHT_COLUMNS(c) TWO_COLUMNS(c), TWO_COLUMNS(c + 2), TWO_COLUMNS(c + 4), TWO_COLUMNS(c + 6)
#define FIRST_SUMS "%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15"

// Rows from registers were slower, since those then spill.
class Steps {
 public:
  FUNCTION Steps(const Quad* rows, const Quad* columns, Products sums)
      : rows_(describe(rows, ROW_PITCH, 16)), columns_(describe(columns, COLUMN_PITCH, 8)) {
    pin(sums);
    asm volatile("wgmma.fence.sync.aligned;" : : : "memory");
  }

  FUNCTION void multiply(int row_piece, int column_piece, int r, bool adds, Products sums) const {
    const natural a = rows_ + row_piece * ROW_PITCH + 8 * r;
    const natural b = columns_ + column_piece * COLUMN_PITCH;
#if TILE == 32
    asm volatile(
        "{ .reg .pred adds; setp.ne.b32 adds, %18, 0;"
        "wgmma.mma_async.sync.aligned.m64n32k16.f32.f16.f16 {" FIRST_SUMS
        "}, %16, %17, adds, 1, 1, 0, 0; }"
        : EIGHT_COLUMNS(0)
        : "l"(a), "l"(b), "r"((int)adds));
#else
    asm volatile(
        "{ .reg .pred adds; setp.ne.b32 adds, %34, 0;"
        "wgmma.mma_async.sync.aligned.m64n64k16.f32.f16.f16 {" FIRST_SUMS
        ", %16, %17, %18, %19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31"
        "}, %32, %33, adds, 1, 1, 0, 0; }"
        : EIGHT_COLUMNS(0), EIGHT_COLUMNS(8)
        : "l"(a), "l"(b), "r"((int)adds));
#endif
  }

  FUNCTION void wait(Products sums) const {
    asm volatile("wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;"
                 :
                 :
                 : "memory");
    pin(sums);
  }

 private:
  // The compiler does not know that the steps go on writing after their statements.
  static FUNCTION void pin(Products sums) {
    FOR_EACH_ROW (r) FOR_EACH_COLUMN(c) asm volatile("" : "+f"(sums[r][c]) : : "memory");
  }

  natural rows_, columns_;
};
#else
class Steps {
 public:
  FUNCTION Steps(const Quad* rows, const Quad* columns, Products)
      : rows_(rows + OWN_ROW(0)), columns_(columns + TEAM_IN_WARP) {}

  FUNCTION void multiply(int row_piece, int column_piece, int r, bool adds, Products sums) const {
    const Quad* a = rows_ + row_piece * ROW_PITCH + 8 * r;
    UNROLL(THREAD_COLUMNS / 2)
    for (int c = 0; c < THREAD_COLUMNS; c += 2) {
      const Quad* b = columns_ + column_piece * COLUMN_PITCH + 4 * c;
      if (!adds) sums[r][c] = sums[r][c + 1] = sums[r + 2][c] = sums[r + 2][c + 1] = 0;
      asm volatile(
          "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, "
          "{%8, %9}, {%0, %1, %2, %3};"
          : "+f"(sums[r][c]), "+f"(sums[r][c + 1]), "+f"(sums[r + 2][c]), "+f"(sums[r + 2][c + 1])
          : "r"(a[0].word[MEMBER]), "r"(a[16].word[MEMBER]), "r"(a[ROW_PITCH].word[MEMBER]),
            "r"(a[ROW_PITCH + 16].word[MEMBER]), "r"(b[0].word[MEMBER]),
            "r"(b[COLUMN_PITCH].word[MEMBER]));
    }
  }

  FUNCTION void wait(Products) const {}

 private:
  const Quad* rows_;
  const Quad* columns_;
};
#endif

// The units truncate as they add, so the small products come first, while the sum is small too.
FUNCTION void multiply_chunk(const Quad* rows, const Quad* columns, bool adds, Products sums) {
  const Steps steps(rows, columns, sums);
  UNROLL(3)
  for (int pass = SPLITS ? 0 : 2; pass < 3; ++pass) {
    UNROLL(UPPER_PIECES / 2)
    for (int piece = 0; piece < UPPER_PIECES; piece += 2) {
      UNROLL(2)
      for (int r = 0; r < 2; ++r) {
        steps.multiply(piece + (pass == 0 ? UPPER_PIECES : 0),
                       piece + (pass == 1 ? UPPER_PIECES : 0), r, adds, sums);
      }
      adds = true;
    }
  }
  steps.wait(sums);
}
