// The pieces that every reducing skeleton is built from.

#define FOR_EACH_ROW(r) UNROLL(THREAD_ROWS) for (int r = 0; r < THREAD_ROWS; ++r)

// The records of a pattern, as pattern.hpp describes them.
typedef struct {
  integer first_row, end_row, place, first_range, end_range, columns;
} Task;
typedef struct {
  integer first_column, place, end_place;
} Range;

// A group's part of the job. Neighbouring groups have the same columns, which keeps those cached.
// Without a pattern, the place of a row or a column is its index.
typedef struct {
  integer first_row;
  // No row from here on is the group's.
  integer end_row;
  // From a row to its place.
  integer to_place;
  integer split;
  integer first_place;
  integer end_place;
  GLOBAL const Range* range;
} Share;

FUNCTION Share share_of_block(const Arguments* in, integer block, integer split) {
  Share share;
  share.split = split;
  share.first_place = ((HAS_ROUNDS ? in->round * in->splits : 0) + split) * in->split_columns;
#if HAS_PATTERN
  const Task task = ((GLOBAL const Task*)in->list_starts)[block];
  share.first_row = task.first_row;
  share.end_row = task.end_row;
  share.to_place = task.place - task.first_row;
  share.end_place = min(share.first_place + in->split_columns, task.columns);
  share.range = (GLOBAL const Range*)in->list_entries + task.first_range;
#else
  share.first_row = block * in->group_rows;
  share.end_row = in->rows;
  share.to_place = 0;
  share.end_place = min(share.first_place + in->split_columns, in->columns);
#endif
  return share;
}

FUNCTION Share share_of_group(const Arguments* in) {
  const integer group = in->first_group + GROUP;
  // Long rows pass through the cache for every tile, so then neighbouring groups share those.
  if (STAGES_ROWS && !HAS_SHORTLIST)
    return share_of_block(in, group / in->splits, group % in->splits);
  const integer split = in->splits == 1 ? 0 : group / in->row_blocks;
  return share_of_block(in, group - split * in->row_blocks + (HAS_SHORTLIST ? in->first_block : 0),
                        split);
}

#if !HAS_SHORTLIST
#define start_row(in, share, i) start(in)
#endif

// Columns without a gap.
typedef struct {
  integer first;
  int count;
} Tile;

// Up to `most` of the group's columns from a place on. Places must ascend from call to call.
FUNCTION Tile tile_at(Share* share, integer place, int most) {
  integer first = place;
  integer end = share->end_place;
#if HAS_PATTERN
  while (share->range->end_place <= place) ++share->range;
  first += share->range->first_column - share->range->place;
  end = min(end, share->range->end_place);
#endif
  const Tile tile = {first, (int)min(end - place, (integer)most)};
  return tile;
}

// For a pair that may not count. Unlike a branch, it lets a thread's rows overlap.
#define CHOOSE_FIELD(type, k, is_added_to) a.field##k = condition ? a.field##k : b.field##k;
FUNCTION State either(bool condition, State a, State b) {
  FOR_EACH_FIELD(CHOOSE_FIELD)
  return a;
}

// A block of columns is folded between these two.
FUNCTION State open_block(const Arguments* in, State total) {
  if (IS_BLOCKED) return start(in);
  return total;
}

FUNCTION State close_block(const Arguments* in, State total, State block) {
  if (IS_BLOCKED) return merge(in, total, block);
  return block;
}

// States pass between threads a few words at a time, so that one of any size fits local memory.
#define EXCHANGE_WORDS 4
typedef natural Exchange[EXCHANGE_WORDS][GROUP_SIZE];

// Merges `count` states of each team into its first member's. Members are `spacing` threads apart.
// The whole group must call it.
FUNCTION void merge_team(const Arguments* in, State* states, int count, int spacing,
                         LOCAL Exchange* exchange) {
  const int words = count * sizeof(State) / sizeof(natural);
  for (int distance = spacing * (int)in->team / 2; distance >= spacing; distance /= 2) {
    union {
      State states[THREAD_ROWS];
      natural words[THREAD_ROWS * sizeof(State) / sizeof(natural)];
    } passed;
    FOR_EACH_ROW (r)
      if (r < count) passed.states[r] = states[r];
    for (int first = 0; first < words; first += EXCHANGE_WORDS) {
      for (int k = 0; k < EXCHANGE_WORDS; ++k) {
        if (first + k < words) (*exchange)[k][THREAD] = passed.words[first + k];
      }
      BARRIER();
      for (int k = 0; k < EXCHANGE_WORDS; ++k) {
        if (first + k < words) passed.words[first + k] = (*exchange)[k][THREAD ^ distance];
      }
      BARRIER();
    }
    FOR_EACH_ROW (r)
      if (r < count) states[r] = merge(in, states[r], passed.states[r]);
  }
}

// Partial states lie split by split and field by field, so that a warp's accesses are contiguous.
// A field that only merging changes holds a rounding error. It is worth its memory traffic only if
// partial states are added to in later rounds.
#define PARTIAL(type, k) ((GLOBAL type*)(in->partials + (split * STATE_FIELDS + k) * in->rows))[i]
#define WRITE_FIELD(type, k, is_added_to) \
  if (is_added_to || in->rounds > 1) PARTIAL(type, k) = state.field##k;
#define READ_FIELD(type, k, is_added_to) \
  if (is_added_to || in->rounds > 1) state.field##k = PARTIAL(type, k);

FUNCTION void write_partial(const Arguments* in, integer split, integer i, State state) {
  FOR_EACH_FIELD(WRITE_FIELD)
}

FUNCTION State read_partial(const Arguments* in, integer split, integer i) {
  State state = start(in);
  FOR_EACH_FIELD(READ_FIELD)
  return state;
}

// Later rounds add to the partial states of the first, which bounds their memory.
FUNCTION void deposit(const Arguments* in, integer split, integer i, State state) {
  if (in->round > 0) state = merge(in, read_partial(in, split, i), state);
  write_partial(in, split, i, state);
}

FUNCTION void finish_row(const Arguments* in, integer i, State state) {
  const Results results = finish(in, i, state);
  store(in, i, &results);
}

FUNCTION void write_back(const Arguments* in, const Share* share, integer i, State state) {
#if HAS_TALLY
  return;
#elif HAS_ROUNDS
  deposit(in, share->split, i + share->to_place, state);
#else
  if (in->splits == 1) {
    finish_row(in, i, state);
  } else {
    write_partial(in, share->split, i + share->to_place, state);
  }
#endif
}

#if CAN_MERGE && !HAS_TALLY
// The second pass. Its order is fixed, where atomics would give other bits on every run.
KERNEL void merge_splits(PARAMETERS) {
  LOCAL_STORAGE Exchange exchange;
  TAKE_ARGUMENTS(in)
  const int member = THREAD / (int)in.group_rows;
  const Share share = share_of_block(&in, in.first_group + GROUP, 0);
  const integer i = share.first_row + THREAD % (int)in.group_rows;

  // An array, since Mesa's compiler crashes where a lone variable is indexed.
  State total[1] = {start(&in)};
  if (i < share.end_row) {
    UNROLL(MERGE_UNROLL)
    for (integer split = member; split < in.splits; split += in.team) {
      total[0] = merge(&in, total[0], read_partial(&in, split, i + share.to_place));
    }
  }
  merge_team(&in, total, 1, (int)in.group_rows, &exchange);
  if (member == 0 && i < share.end_row) finish_row(&in, i, total[0]);
}
#endif
