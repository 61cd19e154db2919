// Short range. A thread has one row, and walks its list, which spatial/list_steps.h describes. The
// rows of a group are close, so the cache holds their columns.

// What is left of a row's list.
typedef struct {
  unsigned first_column;
  unsigned mask;
  // Nearly every step needs an entry for some thread of the warp, so the next one is read ahead.
  natural ahead;
  GLOBAL const natural* entry;
  int stride;
} Walk;

FUNCTION void take_entry(Walk* walk) {
  walk->first_column = (unsigned)(walk->ahead >> 32) * 32;
  walk->mask = (unsigned)walk->ahead;
  walk->entry += walk->stride;
  walk->ahead = *walk->entry;
}

// No entry is empty. After the last column this gives any other, which spares a branch.
FUNCTION GLOBAL const Column* take_column(const Arguments* in, Walk* walk, bool has_more) {
  if (walk->mask == 0 && has_more) take_entry(walk);
  const unsigned below = walk->mask - 1;
  const unsigned place = (unsigned)COUNT_BITS(below & ~walk->mask) & 31;
  walk->mask &= below;
  return (GLOBAL const Column*)in->column_table + (walk->first_column | place);
}

// Gives the number of the split's columns.
FUNCTION int start_walk(const Arguments* in, GLOBAL const natural* format, integer i, int split,
                        Walk* walk) {
  const natural first = in->list_starts[i / 32];
  const unsigned splits = (unsigned)in->splits;
  int count = 0;
  unsigned place = 0;
  walk->stride = (int)format[0];
  if (walk->stride == 1) {
    const unsigned entries = (unsigned)(in->list_starts[i / 32 + 1] - first);
    const int share = (int)((entries + splits - 1) / splits);
    walk->entry = in->list_entries + first + split * share;
    for (int k = 0; k < min(share, (int)entries - split * share); ++k) {
      count += COUNT_BITS((unsigned)walk->entry[k]);
    }
  } else if (walk->stride == 32) {
    const unsigned parts = (unsigned)format[1];
    GLOBAL const natural* marks = in->list_entries + (first + i / 32 * parts) * 32 + i % 32;
    const natural mark = marks[split * parts / splits * 32];
    const unsigned end = (split + 1) * parts / splits;
    count = (int)(mark >> 32) - (end < parts ? (int)(marks[end * 32] >> 32) : 0);
    walk->entry = marks + (natural)(parts + (unsigned)mark / 32) * 32;
    place = (unsigned)mark % 32;
  }
  if (count == 0) return 0;
  walk->ahead = *walk->entry;
  take_entry(walk);
  walk->mask &= ~0U << place;
  return count;
}

KERNEL void by_neighbors(PARAMETERS) {
  TAKE_ARGUMENTS(in)
  GLOBAL const natural* format = in.list_starts + (in.rows + 31) / 32 + 1;
#if !HAS_TALLY
  // The list no longer holds, and this run will be repeated. A merge must still find its states.
  if (format[0] == 0 && in.splits == 1) return;
#endif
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
  const int count = has_row ? start_walk(&in, format, i, (int)share.split, &walk) : 0;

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
