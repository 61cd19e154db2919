// One set that meets itself. Each pair is visited once, and adds to its row and to its column.
//
// A group has a block of rows and one tile of columns from a block up to half way round the set.
// The threads of a ring each work on another column of the tile, and pass the columns' states on
// after every step, so no state has two writers at a time and no atomics are needed.

#if HAS_SHUFFLE
#define RING 32

#define SHUFFLE_FIELD(type, k, is_added_to)                \
  if (is_added_to) {                                       \
    union {                                                \
      type value;                                          \
      unsigned words[sizeof(type) / 4];                    \
    } passed;                                              \
    passed.value = state.field##k;                         \
    for (int word = 0; word < sizeof(type) / 4; ++word) {  \
      asm volatile("shfl.sync.idx.b32 %0, %0, %1, 31, -1;" \
                   : "+r"(passed.words[word])              \
                   : "r"((THREAD + 1) % RING));            \
    }                                                      \
    state.field##k = passed.value;                         \
  }

// Gives the state of the next thread in the ring.
FUNCTION State pass_on(State state, int step, LOCAL State* slots) {
  FOR_EACH_FIELD(SHUFFLE_FIELD)
  return state;
}
#else
#define RING GROUP_SIZE

// The states stay in place and the threads move on, so one barrier per step is enough.
FUNCTION State pass_on(State state, int step, LOCAL State* slots) {
  slots[(THREAD + step) % RING] = state;
  BARRIER();
  return slots[(THREAD + step + 1) % RING];
}
#endif

// Neighbouring threads read neighbouring columns, 16 bytes at a time. An odd number of those keeps
// them in different banks of local memory.
typedef union {
  Column column;
  char padded[sizeof(Column) % 32 == 0 ? sizeof(Column) + 16 : 1];
} Staged;

KERNEL void symmetric(PARAMETERS) {
  // A ring's part of the tile is stored twice over, so that going round it takes no arithmetic.
  LOCAL_STORAGE Staged tile[2 * GROUP_SIZE];
  LOCAL_STORAGE State column_total[GROUP_SIZE];
  LOCAL_STORAGE State slots[HAS_SHUFFLE ? 1 : RING];
  TAKE_ARGUMENTS(in)
  const Share share = share_of_group(&in);

  const integer block = share.first_row / (GROUP_SIZE * THREAD_ROWS);
  const integer distance = (in.round * in.splits + share.split) / THREAD_ROWS;
  const integer ahead = block + distance - (block + distance < in.row_blocks ? 0 : in.row_blocks);
  const integer first = ahead * in.group_rows + share.split % THREAD_ROWS * GROUP_SIZE;
  // Two blocks that lie exactly opposite each other must meet only once.
  const bool has_pairs = first < in.rows && (2 * distance < in.row_blocks ||
                                             (2 * distance == in.row_blocks && block < distance));

  // Places within the block and the tile. A row meets the columns after its own place.
  const int row_count = (int)min(in.rows - share.first_row, in.group_rows);
  const int column_count = (int)min(in.rows - first, (integer)GROUP_SIZE);
  const int offset = (int)(distance == 0 ? first - share.first_row : in.group_rows);
  const bool is_guarded = distance == 0 || row_count < in.group_rows || column_count < GROUP_SIZE;

  Row row[THREAD_ROWS];
  State total[THREAD_ROWS];
  const integer own = share.first_row + THREAD;
  FOR_EACH_ROW (r) {
    load_row(&in, min(own + r * GROUP_SIZE, in.rows - 1), &row[r]);
    total[r] = start(&in);
  }
  LOCAL Staged* staged = &tile[2 * THREAD - THREAD % RING];
  load_column(&in, min(first + THREAD, in.rows - 1), &staged->column);
  staged[RING].column = staged->column;
  column_total[THREAD] = start(&in);
  BARRIER();

  // Each ring starts at its own part of the tile, and all move on together.
  UNROLL(1)
  for (int turn = 0; turn < (has_pairs ? GROUP_SIZE / RING : 0); ++turn) {
    const int part = (turn * RING + THREAD - THREAD % RING) % GROUP_SIZE;
    LOCAL const Staged* lap = &tile[2 * part + THREAD % RING];
    State passing = start(&in);
    if (is_guarded || !HAS_UNGUARDED_LOOP) {
      UNROLL(1)
      for (int step = 0; step < RING; ++step) {
        const int k = part | ((THREAD + step) & (RING - 1));
        const int end = k < column_count ? min(row_count, offset + k) : 0;
        const int own_end =
            k < column_count && !SKIPS_DIAGONAL ? min(row_count, offset + k + 1) : end;
        FOR_EACH_ROW (r) {
          // The tile can end before these rows begin.
          if (r * GROUP_SIZE > offset) continue;
          const int place = THREAD + r * GROUP_SIZE;
          const Ends ends = add(&in, total[r], passing, min(own + r * GROUP_SIZE, in.rows - 1),
                                &row[r], min(first + k, in.rows - 1), &lap[step].column);
          total[r] = either(place < own_end, ends.row, total[r]);
          passing = either(place < end, ends.column, passing);
        }
        passing = pass_on(passing, step, slots);
      }
    } else {
      UNROLL(COLUMN_UNROLL)
      for (int step = 0; step < RING; ++step) {
        const int k = part | ((THREAD + step) & (RING - 1));
        FOR_EACH_ROW (r) {
          const Ends ends = add(&in, total[r], passing, own + r * GROUP_SIZE, &row[r], first + k,
                                &lap[step].column);
          total[r] = ends.row;
          passing = ends.column;
        }
        passing = pass_on(passing, step, slots);
      }
    }
    LOCAL State* home = &column_total[part + THREAD % RING];
    *home = merge(&in, *home, passing);
    BARRIER();
  }

  FOR_EACH_ROW (r) {
    if (THREAD + r * GROUP_SIZE < row_count)
      deposit(&in, share.split, own + r * GROUP_SIZE, total[r]);
  }
  if (THREAD < column_count) {
    deposit(&in, in.splits + share.split / THREAD_ROWS, first + THREAD, column_total[THREAD]);
  }
}
