// Adds a tile to the states of one wide result. This text is repeated for each. Sixteen threads lie
// along the features, so that their loads are contiguous, and each keeps a block of states.

FUNCTION void OWN(begin)(const Arguments* in, const Share* share, const Patch* patch) {
  GLOBAL OWN(State)* states = OWN(states)(in, share->split, patch->first_row + share->to_place);
  UNROLL(1)
  for (int k = THREAD; k < patch->rows * LENGTH; k += GROUP_SIZE) states[k] = OWN(start)(in);
}

FUNCTION void OWN(add_tile)(const Arguments* in, const Share* share, const Patch* patch,
                            LOCAL const PairTile* pairs) {
  GLOBAL OWN(State)* states = OWN(states)(in, share->split, patch->first_row + share->to_place);
  const int row_blocks = (patch->rows + BLOCK_ROWS - 1) / BLOCK_ROWS;
  const int feature_blocks = (LENGTH + 16 * BLOCK_FEATURES - 1) / (16 * BLOCK_FEATURES);
  UNROLL(1)
  for (int task = THREAD / 16; task < row_blocks * feature_blocks; task += GROUP_SIZE / 16) {
    const int first_row = task % row_blocks * BLOCK_ROWS;
    const int first_feature = task / row_blocks * 16 * BLOCK_FEATURES + THREAD % 16;
    OWN(State) block[BLOCK_ROWS][BLOCK_FEATURES];
    OWN(RowOperands) of_rows[BLOCK_ROWS][BLOCK_FEATURES];
    FOR_EACH_IN_BLOCK(r, f) {
      block[r][f] = OWN(start)(in);
      OPERANDS_OF_ROW(of_rows[r][f], first_row + r, min(first_feature + 16 * f, LENGTH - 1))
    }
    UNROLL(2)
    for (int place = 0; place < patch->tile.count; ++place) {
      OWN(ColumnOperands) of_column[BLOCK_FEATURES];
      FOR_EACH_IN_BLOCK(r, f) {
        if (r == 0) OPERANDS_OF_COLUMN(of_column[f], place, min(first_feature + 16 * f, LENGTH - 1))
        block[r][f] = OWN(add)(in, block[r][f], pairs->values[place][first_row + r], of_rows[r][f],
                               of_column[f]);
      }
    }
    FOR_EACH_IN_BLOCK(r, f) {
      const int feature = first_feature + 16 * f;
      if (first_row + r >= patch->rows || feature >= LENGTH) continue;
      GLOBAL OWN(State)* state = &states[(first_row + r) * LENGTH + feature];
      *state = OWN(merge)(in, *state, block[r][f]);
    }
  }
}

// One pair, by one thread. It loads several states before it stores any, so that the loads overlap.
FUNCTION void OWN(add_pair)(const Arguments* in, const Share* share, integer i, const Row* row,
                            integer j, const Column* column, Pair pair) {
  GLOBAL OWN(State)* states = OWN(states)(in, share->split, i + share->to_place);
  UNROLL(1)
  for (int first = 0; first < LENGTH; first += 8) {
    OWN(State) next[8];
    UNROLL(8)
    for (int f = 0; f < 8; ++f) {
      const int feature = LENGTH % 8 == 0 ? first + f : min(first + f, LENGTH - 1);
      OWN(RowOperands) of_row;
      OWN(ColumnOperands) of_column;
      OWN(row_operands)(in, i, row, feature, &of_row);
      OWN(column_operands)(in, j, column, feature, &of_column);
      next[f] =
          OWN(merge)(in, states[feature], OWN(add)(in, OWN(start)(in), pair, of_row, of_column));
    }
    UNROLL(8)
    for (int f = 0; f < 8; ++f) {
      if (first + f < LENGTH) states[first + f] = next[f];
    }
  }
}
