// Wide records. A tile takes several steps: the chunks of the inner products, those of the fallback
// if too many estimates were in doubt, and a last one for the function and the outer products. They
// are one flat loop, since PoCL gives wrong results for barriers in nested ones.

#define STAGE(k, first_step, steps, chunk)                   \
  if (step >= (first_step) && step < (first_step) + (steps)) \
    stage_inner##k(&in, &patch, (step - (first_step)) * (chunk), memory);
#define MULTIPLY(k, first_step, steps, chunk)                \
  if (step >= (first_step) && step < (first_step) + (steps)) \
    multiply_inner##k(&in, (step - (first_step)) * (chunk), memory, block);
#define BEGIN_OUTER(k) begin_result##k(&in, &share, &patch);
#define ADD_TO_OUTER(k) add_tile_result##k(&in, &share, &patch, (LOCAL const PairTile*)memory);

#define BIT(r, c) ((natural)1 << ((r)*THREAD_COLUMNS + (c)))

// Turns the products into estimates, and gives a bit for each pair that is in doubt.
FUNCTION natural estimate_block(const Arguments* in, const Patch* patch, const Row* row,
                                const State* total, Block block) {
  natural doubts = 0;
  UNROLL(COLUMN_UNROLL)
  for (int c = 0; c < THREAD_COLUMNS; ++c) {
    const integer j = column_of(patch, OWN_COLUMN(c));
    const Column column = column_values(in, j);
    FOR_EACH_ROW (r) {
      const bool is_in_doubt =
          estimate(in, total[r], row_of(patch, OWN_ROW(r)), &row[r], j, &column, &block[r][c]);
      if (is_in_doubt && OWN_ROW(r) < patch->rows && OWN_COLUMN(c) < patch->tile.count) {
        doubts |= BIT(r, c);
      }
    }
  }
  return doubts;
}

KERNEL void by_tiles(PARAMETERS) {
  LOCAL_STORAGE Quad memory[STAGE_BYTES / sizeof(Quad)];
  LOCAL_STORAGE Row row_values[GROUP_ROWS];
  LOCAL_STORAGE unsigned tile_doubts;
  TAKE_ARGUMENTS(in)
  OPEN_TALLY()
  Share share = share_of_group(&in);
  Patch patch = {share.first_row, (int)min(share.end_row - share.first_row, (integer)GROUP_ROWS),
                 row_values};
  if (THREAD < GROUP_ROWS) {
    Row own;
    load_row(&in, row_of(&patch, THREAD), &own);
    row_values[THREAD] = own;
  }
  if (in.round == 0) {
    FOR_EACH_OUTER_PRODUCT(BEGIN_OUTER)
  }
  GLOBAL_BARRIER();

  State total[THREAD_ROWS];
  FOR_EACH_ROW (r) total[r] = start_row(&in, &share, row_of(&patch, OWN_ROW(r)));
  Block block;
  natural doubts = 0;
  int direct_tiles = 0;
  int step = 0;
  for (integer place = share.first_place; place < share.end_place;) {
    if (step == 0) patch.tile = tile_at(&share, place, TILE);
    BARRIER();
    if (HAS_ESTIMATES && step == 0 && THREAD == 0) tile_doubts = 0;
    if (HAS_ESTIMATES && step == 0 && direct_tiles > 0) step = ESTIMATE_STEPS;
    if (HAS_ESTIMATES && step == INNER_STEPS && direct_tiles == 0) {
      if (tile_doubts > MOST_DOUBTS) direct_tiles = DIRECT_TILES;
      if (direct_tiles == 0) step = LAST_STEP;
    }
    FOR_EACH_INNER_PRODUCT(STAGE)
    Row row[THREAD_ROWS];
    if (step == LAST_STEP) {
      if (direct_tiles > 0) doubts = 0;
      State sum[THREAD_ROWS];
      FOR_EACH_ROW (r) {
        row[r] = row_values[OWN_ROW(r)];
        sum[r] = open_block(&in, total[r]);
      }
      LOCAL PairTile* pairs = (LOCAL PairTile*)memory;
      // A contest is won only by a pair in doubt, so columns still come in ascending order.
      const bool adds_block = !IS_SEARCH || direct_tiles > 0;
      UNROLL(COLUMN_UNROLL)
      for (int c = 0; c < THREAD_COLUMNS; ++c) {
        if (!adds_block || OWN_COLUMN(c) >= patch.tile.count) continue;
        const integer j = patch.tile.first + OWN_COLUMN(c);
        const Column column = column_values(&in, j);
        FOR_EACH_ROW (r) {
          Pair pair;
          const State added = add_sums(&in, sum[r], row_of(&patch, OWN_ROW(r)), &row[r], j, &column,
                                       block[r][c], &pair);
          sum[r] = either((doubts & BIT(r, c)) == 0, added, sum[r]);
          TALLY(sum[r], OWN_ROW(r) < patch.rows)
          if (HAS_OUTER) pairs->values[OWN_COLUMN(c)][OWN_ROW(r)] = pair;
        }
      }
#if HAS_ESTIMATES
      FOR_EACH_ROW (r) {
        const integer i = row_of(&patch, OWN_ROW(r));
        unsigned rest = (unsigned)(doubts >> r * THREAD_COLUMNS) & ((1U << THREAD_COLUMNS) - 1);
        UNROLL(1)
        for (; rest != 0; rest &= rest - 1) {
          const int own = OWN_COLUMN(COUNT_BITS(~rest & (rest - 1)));
          const integer j = patch.tile.first + own;
          const Column column = column_values(&in, j);
          Pair pair;
          sum[r] = add_sums(&in, sum[r], i, &row[r], j, &column,
                            evaluate_directly(&in, i, &row[r], j, &column), &pair);
          TALLY(sum[r], true)
          if (HAS_OUTER) pairs->values[own][OWN_ROW(r)] = pair;
        }
      }
#endif
      FOR_EACH_ROW (r) total[r] = close_block(&in, total[r], sum[r]);
    }
    BARRIER();

    FOR_EACH_INNER_PRODUCT(MULTIPLY)
    if (HAS_ESTIMATES && step + 1 == INNER_STEPS && direct_tiles == 0) {
      FOR_EACH_ROW (r) row[r] = row_values[OWN_ROW(r)];
      doubts = estimate_block(&in, &patch, row, total, block);
      const unsigned count = COUNT_BITS((unsigned)doubts) + COUNT_BITS((unsigned)(doubts >> 32));
      if (count != 0) ATOMIC_ADD(&tile_doubts, count);
    }
    if (step++ == LAST_STEP) {
      FOR_EACH_OUTER_PRODUCT(ADD_TO_OUTER)
      // Or the compiler would keep them in registers through the outer products.
      const Sums none = {0};
      FOR_EACH_ROW (r) FOR_EACH_COLUMN(c) block[r][c] = none;
      place += patch.tile.count;
      direct_tiles = max(direct_tiles - 1, 0);
      step = 0;
    }
  }

  CLOSE_TALLY()
  if (HAS_TALLY) return;
  BARRIER();
  merge_team(&in, total, THREAD_ROWS, 1, (LOCAL Exchange*)memory);
  FOR_EACH_ROW (r) {
    if (MEMBER == 0 && OWN_ROW(r) < patch.rows) {
      write_back(&in, &share, patch.first_row + OWN_ROW(r), total[r]);
    }
  }
}
