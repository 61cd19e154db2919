// As half_products.h, for doubles.

FUNCTION void pack_eight(const double* values, int eighth, Quad* chunk, int pitch) {
  Double::pack_eight(values, eighth, chunk, pitch);
}

FUNCTION void multiply_chunk(const Quad* rows, const Quad* columns, bool adds, Products sums) {
  if (!adds) {
    FOR_EACH_ROW (r) FOR_EACH_COLUMN(c) sums[r][c] = 0;
  }
  const double* own_rows = (const double*)&rows[MEMBER / 2 * ROW_PITCH + OWN_ROW(0)] + MEMBER % 2;
  const double* own_columns =
      (const double*)&columns[MEMBER / 2 * COLUMN_PITCH + TEAM_IN_WARP] + MEMBER % 2;
  UNROLL(PIECES / 2)
  for (int piece = 0; piece < PIECES; piece += 2) {
    double a[THREAD_ROWS];
    FOR_EACH_ROW (r) a[r] = own_rows[2 * (piece * ROW_PITCH + 8 * r)];
    UNROLL(THREAD_COLUMNS / 2)
    for (int c = 0; c < THREAD_COLUMNS; c += 2) {
      const double b = own_columns[2 * (piece * COLUMN_PITCH + 4 * c)];
      multiply_doubles(&sums[0][c], &sums[2][c], a[0], a[2], b);
      multiply_doubles(&sums[1][c], &sums[3][c], a[1], a[3], b);
    }
  }
}
