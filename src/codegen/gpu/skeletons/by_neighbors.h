// Short range. A thread has one row, and walks its list, which spatial/list_steps.h describes. The
// rows of a group are close, so the cache holds their columns.

// What is left of a row's list.
typedef struct {
  GLOBAL const natural* entry;
  int stride;
  unsigned tile;
  unsigned mask;
} Walk;

FUNCTION void take_entry(Walk* walk) {
  const natural entry = *walk->entry;
  walk->entry += walk->stride;
  walk->tile = (unsigned)(entry >> 32);
  walk->mask = (unsigned)entry;
}

// No entry is empty. After the last column this gives any other, which spares a branch.
FUNCTION GLOBAL const Column* take_column(const Arguments* in, Walk* walk, bool has_more) {
  if (walk->mask == 0 && has_more) take_entry(walk);
  const unsigned below = walk->mask - 1;
  const unsigned place = (unsigned)COUNT_BITS(below & ~walk->mask) & 31;
  walk->mask &= below;
  return (GLOBAL const Column*)in->column_table + (walk->tile * 32 + place);
}

// Gives the number of the split's columns, which are an equal share of the row's.
FUNCTION int start_walk(const Arguments* in, integer i, integer split, Walk* walk) {
  const natural first = in->list_starts[i / 32];
  walk->stride = (int)in->list_starts[(in->rows + 31) / 32 + 1];
  walk->entry = in->list_entries + first;
  walk->tile = walk->mask = 0;
  int entries = walk->stride == 0 ? 0 : (int)(in->list_starts[i / 32 + 1] - first);
  if (walk->stride == 32) {
    walk->entry = in->list_entries + (first + i / 32 + 1) * 32 + i % 32;
    entries = (int)walk->entry[-32];
  }
  int columns = 0;
  UNROLL(4)
  for (int k = 0; k < entries; ++k) columns += COUNT_BITS((unsigned)walk->entry[k * walk->stride]);
  if (in->splits == 1) return columns;

  const int share = columns / (int)in->splits + 1;
  const int count = min(columns - (int)split * share, share);
  int skipped = count > 0 ? (int)split * share : 0;
  while (skipped > COUNT_BITS(walk->mask)) {
    skipped -= COUNT_BITS(walk->mask);
    take_entry(walk);
  }
  for (; skipped > 0; --skipped) walk->mask &= walk->mask - 1;
  return count;
}

KERNEL void by_neighbors(PARAMETERS) {
  TAKE_ARGUMENTS(in)
  OPEN_TALLY()
  const Share share = share_of_group(&in);

  // Threads past the last row have no columns, but must reach the barriers of a tally.
  const bool has_row = share.first_row + THREAD < in.rows;
  const integer i = min(share.first_row + THREAD, in.rows - 1);
  Row row;
  load_row(&in, i, &row);
  State total = start_row(&in, &share, i);
  State block = open_block(&in, total);
  Walk walk;
  const int count = has_row ? start_walk(&in, i, share.split, &walk) : 0;

#if TILE > 1
  // A column is on its way while the one before it is added.
  Column next;
  if (count > 0) next = *take_column(&in, &walk, true);
#endif
  for (int first = 0; first < count; first += 256) {
    if (IS_BLOCKED && first > 0) {
      total = close_block(&in, total, block);
      block = open_block(&in, total);
    }
    const int end = min(first + 256, count);
    UNROLL(COLUMN_UNROLL)
    for (int k = first; k < end; ++k) {
#if TILE > 1
      const Column present = next;
      const Column* column = &present;
      next = *take_column(&in, &walk, k + 1 < count);
#else
      GLOBAL const Column* column = take_column(&in, &walk, true);
#endif
      // The index of a listed column is among its values, so add() has no use for its place.
      block = add(&in, block, i, &row, 0, column);
      TALLY(block, true)
    }
  }
  CLOSE_TALLY()
  if (count > 256) block = close_block(&in, total, block);
  if (has_row) write_back(&in, &share, i, block);
}
