// Wide records on matrix units. A team shares four rows, and each member owns one of them: it
// queues that row's pairs whose estimates are in doubt, and evaluates them later, when its
// neighbours have some too. In a search only those pairs count, so the owner alone has the row's
// state.

#define BEGIN_OUTER(k) begin_result##k(&in, &share, &patch);
#define ADD_TILE_TO_OUTER(k) add_tile_result##k(&in, &share, &patch, pairs());
#define ADD_PAIR_TO_OUTER(k) add_pair_result##k(&in, &share, i, &row, j, &column, pair);
#define DECLARE_TOTALS(name, slot) Totals_##name totals_##name;
#define ADD_TERM(name, slot)                                                                   \
  add_tile_##name(&in, &share, &patch, factors, is_direct, is_due(DEPOSIT_COLUMNS), &pipeline, \
                  totals_##name);
#define CHECK_FACTOR(name, slot) is_sure = is_sure && fabs(own.slot) < LARGEST_FACTOR;
#define RAISE_BAR(n, bar, sign) \
  sum[r].bar = sign * fmin(sign * sum[r].bar, sign * from_member(own_state.bar, r));

// A pair on its own costs about as much as 32 in a tile that is evaluated directly. With more of a
// thread's columns in doubt for one row, the share of all pairs is likely to be above that.
#define MOST_DOUBTS 3
// So many columns are 256 roundings in a thread's sum, and in a total of an outer product.
#define BLOCK_COLUMNS 1024
#define DEPOSIT_COLUMNS 2048

// One thread's way through its group's columns.
struct Sweep {
  const Arguments& in;
  const Share& share;
  Patch patch;
  Pipeline& pipeline;
  unsigned* counters;
  // Of the present block of tiles. A search has only its bars here.
  State sum[THREAD_ROWS];
  State own_state;
  Doubts* queue;
  int queued;
  FOR_EACH_TERM(DECLARE_TOTALS);

  FUNCTION bool has_own_row() const { return OWN_ROW(MEMBER) < patch.rows; }
  FUNCTION PairTile* pairs() const { return (PairTile*)pipeline.stage(); }
  FUNCTION bool is_due(int columns) const {
    return pipeline.tiles() % (columns / TILE) == 0 || pipeline.is_at_end();
  }

  // A bit for each of the thread's columns that the tile has.
  FUNCTION unsigned present() const {
    const int count = patch.tile.count;
    return (1U << (count / 8 * 2 + min(max(count % 8 - 2 * MEMBER, 0), 2))) - 1;
  }

  static FUNCTION bool any_in_warp(const unsigned* doubts) {
    return __any_sync(~0U, (doubts[0] | doubts[1] | doubts[2] | doubts[3]) != 0);
  }

  // The pairs that are not in doubt. Those with too large a factor come into doubt here.
  template <bool is_guarded>
  FUNCTION void add_block(Block block, unsigned* doubts, Factors (*factors)[THREAD_COLUMNS]) {
    const unsigned absent = ~present();
    for_each_pair(patch, pipeline, [&](int r, int c, PAIR) {
      bool is_sure = !is_guarded || ((doubts[r] | absent) & 1U << c) == 0;
      const Factors own = factors_of(&in, i, row, j, column, block[r][c]);
      FOR_EACH_TERM(CHECK_FACTOR);
      if (HAS_TERMS && !is_sure) doubts[r] |= 1U << c;
      factors[r][c] = is_sure ? own : Factors{};
      Pair values;
      sum[r] =
          either(is_sure, add_sums(&in, sum[r], i, row, j, column, block[r][c], &values), sum[r]);
      TALLY(sum[r], OWN_ROW(r) < patch.rows);
      if (HAS_OUTER && !HAS_TERMS && is_sure) pairs()->values[OWN_COLUMN(c)][OWN_ROW(r)] = values;
    });
  }

  FUNCTION void enqueue(unsigned* doubts) {
    FOR_EACH_ROW (r) doubts[r] &= present();
    const Doubts own = of_own_row(doubts, patch.tile.first);
    if ((own.words[0] | own.words[1]) != 0 && has_own_row()) queue[queued++] = own;
  }

  // Without `sums` it is evaluated here, and may be of an earlier tile.
  FUNCTION State add_own_pair(State state, integer j, const Sums* sums) {
    const integer i = row_of(&patch, OWN_ROW(MEMBER));
    const Row row = patch.row_values[OWN_ROW(MEMBER)];
    const Column column = column_values(&in, j);
    Pair pair;
    state = add_sums(&in, state, i, &row, j, &column,
                     sums ? *sums : evaluate_directly(&in, i, &row, j, &column), &pair);
    TALLY(state, has_own_row());
    if (HAS_TERMS && !sums) {
      FOR_EACH_OUTER_PRODUCT(ADD_PAIR_TO_OUTER);
    } else if (HAS_OUTER) {
      pairs()->values[j - patch.tile.first][OWN_ROW(MEMBER)] = pair;
    }
    return state;
  }

  // Evaluates the whole tile in registers, and hands each pair to its owner.
  FUNCTION State add_directly(State state, Block block) {
    multiply_in_registers(&in, &patch, true, pipeline.stage(), block);
    if (HAS_OUTER) BARRIER();
    // An index that is not constant sends an array to memory, so it is a copy.
    Block copy;
    FOR_EACH_ROW (r) FOR_EACH_COLUMN(c) copy[r][c] = block[r][c];
    UNROLL(1)
    for (int place = 0; place < patch.tile.count; ++place) {
      Sums own;
      FOR_EACH_ROW (r) {
        const Sums passed = from_member(copy[r][place / 8 * 2 + place % 2], place / 2 % 4);
        if (r == MEMBER) own = passed;
      }
      state = add_own_pair(state, patch.tile.first + place, &own);
    }
    return state;
  }

  FUNCTION void settle(bool is_direct, Block block) {
    State added = open_block(&in, own_state);
    for_each_column(queue, queued, [&](integer j) { added = add_own_pair(added, j, nullptr); });
    queued = 0;
    if (is_direct) added = add_directly(added, block);
    own_state = close_block(&in, own_state, added);
    if (HAS_OUTER && (is_direct || !HAS_TERMS)) {
      BARRIER();
      FOR_EACH_OUTER_PRODUCT(ADD_TILE_TO_OUTER);
    }
    FOR_EACH_ROW (r) {
      FOR_EACH_CONTEST(RAISE_BAR);
    }
  }

  FUNCTION void hand_sums_to_owners() {
    FOR_EACH_ROW (r) {
      const State of_team = over_team(sum[r], [&](State a, State b) { return merge(&in, a, b); });
      if (r == MEMBER) own_state = merge(&in, own_state, of_team);
      sum[r] = start(&in);
    }
  }

  FUNCTION void add_next_tile() {
    patch.tile = pipeline.next_tile();
    Block block;
    multiply_tile(&in, &patch, &pipeline, block);
    unsigned doubts[THREAD_ROWS] = {};
    for_each_pair(patch, pipeline, [&](int r, int c, PAIR) {
      if (estimate(&in, sum[r], i, row, j, column, &block[r][c])) doubts[r] |= 1U << c;
    });
    bool has_many = false;
    FOR_EACH_ROW (r) has_many = has_many || __popc(doubts[r] & present()) > MOST_DOUBTS;
    const bool settles = __syncthreads_or(has_many || queued >= LONGEST_WAIT);
    const bool is_direct = settles && __syncthreads_or(has_many);

    Factors factors[THREAD_ROWS][THREAD_COLUMNS];
    if (!is_direct && !IS_SEARCH) {
      if (HAS_UNGUARDED_LOOP && patch.tile.count == TILE && !any_in_warp(doubts)) {
        add_block<false>(block, doubts, factors);
      } else {
        add_block<true>(block, doubts, factors);
      }
    }
    if (!is_direct && any_in_warp(doubts)) enqueue(doubts);
    // An outer product in registers needs all of its tile at once.
    if (settles || pipeline.is_at_end() || (HAS_OUTER && !HAS_TERMS)) settle(is_direct, block);
    if (is_due(BLOCK_COLUMNS) && !IS_SEARCH && !HAS_TALLY) hand_sums_to_owners();
    FOR_EACH_TERM(ADD_TERM);
  }
};

FUNCTION void take_row(const Arguments& in, integer i, Memory* memory) {
  Row row;
  if (KEEPS_ROWS) {
    load_row(&in, i, &row);
    Quad* record = memory->rows + THREAD;
    FOR_EACH_MATRIX_PRODUCT(PACK_ROW);
  }
  memory->row_values[THREAD] = KEEPS_ROWS ? row : staged_rows(&in)[i];
}

KERNEL void by_matrices(PARAMETERS) {
  extern __shared__ ALIGNED(128) Quad all_memory[];
  Memory* memory = (Memory*)all_memory;
  TAKE_ARGUMENTS(in)
  OPEN_TALLY()
  const Share share = share_of_group(&in);
  Patch patch = {share.first_row, (int)min(share.end_row - share.first_row, (integer)GROUP_ROWS),
                 memory->row_values};
  take_row(in, row_of(&patch, THREAD), memory);
  if (in.round == 0) {
    FOR_EACH_OUTER_PRODUCT(BEGIN_OUTER);
  }
  BARRIER();

  Pipeline pipeline(&in, memory, share, row_of(&patch, THREAD));
  Doubts queue[LONGEST_WAIT + 1];
  Sweep sweep = {in, share, patch, pipeline};
#if HAS_TALLY && !HAS_SHORTLIST
  sweep.counters = counters;
#endif
  sweep.queue = queue;
  FOR_EACH_ROW (r) sweep.sum[r] = start_row(&in, &share, row_of(&patch, OWN_ROW(r)));
#if CLASSES > 0
  survey(&in, patch, &pipeline, sweep.sum);
#endif
  const integer own_row = row_of(&patch, OWN_ROW(MEMBER));
  sweep.own_state = start_row(&in, &share, own_row);
  for (pipeline.begin(); !pipeline.is_at_end();) sweep.add_next_tile();
  CLOSE_TALLY();
  if (sweep.has_own_row()) write_back(&in, &share, own_row, sweep.own_state);
}
