// Short range, for a costly function and a long list. A group is one tile of 32 rows, and walks the
// list that they share. It has more pairs than their own lists would. But all threads work on one
// column, which they read from local memory, and being close they mostly branch the same way.

KERNEL void by_neighbors(PARAMETERS) {
  LOCAL_STORAGE Column tile[32];
  TAKE_ARGUMENTS(in)
  const Share share = share_of_group(&in);

  // Threads past the last row repeat it, since they must reach the barriers.
  const integer i = min(share.first_row + THREAD, in.rows - 1);
  Row row;
  load_row(&in, i, &row);
  State total = start(&in);
  State block = open_block(&in, total);

  GLOBAL const natural* starts = in.list_starts + share.first_row / 32;
  const bool holds = in.list_starts[(in.rows + 31) / 32 + 1] != 0;
  const int entries = holds ? (int)(starts[1] - starts[0]) : 0;
  // The splits deal out the entries, since the nearest tiles lie together and cost the most.
  int turn = 0;
  UNROLL(1)
  for (int next = (int)share.split; next < entries; next += (int)in.splits) {
    const natural entry = in.list_entries[starts[0] + next];
    const unsigned mask = (unsigned)entry;
    BARRIER();
    if ((mask >> THREAD & 1) != 0) {
      tile[COUNT_BITS(mask & ((1U << THREAD) - 1))] =
          ((GLOBAL const Column*)in.column_table)[(entry >> 32) * 32 + THREAD];
    }
    BARRIER();

    const int count = COUNT_BITS(mask);
    UNROLL(COLUMN_UNROLL)
    for (int k = 0; k < count; ++k) block = add(&in, block, i, &row, 0, &tile[k]);
    if (IS_BLOCKED && ++turn % 8 == 0) {
      total = close_block(&in, total, block);
      block = open_block(&in, total);
    }
  }
  if (turn >= 8) block = close_block(&in, total, block);
  if (share.first_row + THREAD < in.rows) write_back(&in, &share, i, block);
}
