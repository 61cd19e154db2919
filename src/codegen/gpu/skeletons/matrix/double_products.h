// As half_products.h, for doubles.

FUNCTION void pack_eight(const double* values, int eighth, Quad* chunk, int pitch) {
  Double::pack_eight(values, eighth, chunk, pitch);
}

FUNCTION void multiply_chunk(const Quad* rows, const Quad* columns, bool adds, Products sums) {
  if (!adds) {
    FOR_EACH_ROW (r) FOR_EACH_COLUMN(c) sums[r][c] = 0;
  }
  UNROLL(PIECES / 4)
  for (int first = 0; first < PIECES; first += 4) {
    TwoDoubles a[THREAD_ROWS];
    FOR_EACH_ROW (r) a[r] = ((const TwoDoubles*)rows)[(first + MEMBER) * ROW_PITCH + OWN_ROW(r)];
    UNROLL(THREAD_COLUMNS / 2)
    for (int c = 0; c < THREAD_COLUMNS; c += 2) {
      const TwoDoubles b =
          ((const TwoDoubles*)columns)[(first + MEMBER) * COLUMN_PITCH + 4 * c + TEAM_IN_WARP];
      UNROLL(4)
      for (int k = 0; k < 4; ++k) {
        const int r = k % 2;
        multiply_doubles(&sums[r][c], &sums[r + 2][c], a[r].of[k / 2], a[r + 2].of[k / 2],
                         b.of[k / 2]);
      }
    }
  }
}
