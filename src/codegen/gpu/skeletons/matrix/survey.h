// The first sweep of a search finds how bad a row's results can be at worst, so that few pairs of
// the second are candidates. The columns fall into classes, and the k-th best of their best is no
// better than the k-th best of all.

#define CLEAR_LEAST(n, bar, sign) least[r][c % CLASSES].n = endless;
#define KEEP_LEAST(n, bar, sign) least[r][c % CLASSES].n = fmin(least[r][c % CLASSES].n, bounds.n);
#define SET_BAR(n, bar, sign)                                                                \
  {                                                                                          \
    real found = -endless;                                                                   \
    UNROLL(1)                                                                                \
    for (int rank = 0; rank < RANK; ++rank) {                                                \
      real next = endless;                                                                   \
      UNROLL(CLASSES)                                                                        \
      for (const Bounds& each : least[r]) next = each.n > found ? fmin(next, each.n) : next; \
      found = over_team(next, [](real a, real b) { return fmin(a, b); });                    \
    }                                                                                        \
    bars[r].bar = sign * found;                                                              \
  }

FUNCTION void survey(const Arguments* in, Patch patch, Pipeline* pipeline, State* bars) {
  const real endless = __int_as_float(0x7f800000);
  Bounds least[THREAD_ROWS][CLASSES];
  FOR_EACH_ROW (r) FOR_EACH_COLUMN(c) {
      FOR_EACH_CONTEST(CLEAR_LEAST);
    }
  for (pipeline->begin(); !pipeline->is_at_end();) {
    patch.tile = pipeline->next_tile();
    Block block;
    multiply_tile(in, &patch, pipeline, block);
    for_each_pair(patch, *pipeline, [&](int r, int c, PAIR) {
      const Bounds bounds = bounds_of(in, i, row, j, column, block[r][c]);
      if (OWN_COLUMN(c) < patch.tile.count) {
        FOR_EACH_CONTEST(KEEP_LEAST);
      }
    });
  }
  FOR_EACH_ROW (r) {
    FOR_EACH_CONTEST(SET_BAR);
  }
}
