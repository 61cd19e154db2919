// All the inner products of a tile. Those in registers are staged where the packed operands were.

#define MULTIPLY(name) multiply_##name(pipeline, block);
#define RUN_IN_REGISTERS(k, first_step, steps, chunk)                  \
  if (((first_step) >= INNER_STEPS) == is_fallback) {                  \
    UNROLL(1)                                                          \
    for (int first = 0; first < (steps) * (chunk); first += (chunk)) { \
      BARRIER();                                                       \
      stage_inner##k(in, patch, first, work);                          \
      BARRIER();                                                       \
      multiply_inner##k(in, first, work, block);                       \
    }                                                                  \
  }

FUNCTION void multiply_in_registers(const Arguments* in, const Patch* patch, bool is_fallback,
                                    Quad* work, Block block) {
  FOR_EACH_INNER_PRODUCT(RUN_IN_REGISTERS);
}

FUNCTION void multiply_tile(const Arguments* in, const Patch* patch, Pipeline* pipeline,
                            Block block) {
  if (PIECES == 0) pipeline->take(0);
  FOR_EACH_MATRIX_PRODUCT(MULTIPLY);
  multiply_in_registers(in, patch, false, pipeline->stage(), block);
}

#define PAIR integer i, const Row *row, integer j, const Column *column

// Gives `visit` each of a thread's pairs: its place in the block, its indices and its values.
template <class Visit>
FUNCTION void for_each_pair(const Patch& patch, const Pipeline& pipeline, const Visit& visit) {
  Row rows[THREAD_ROWS];
  FOR_EACH_ROW (r) rows[r] = patch.row_values[OWN_ROW(r)];
  UNROLL(COLUMN_UNROLL)
  for (int c = 0; c < THREAD_COLUMNS; ++c) {
    const Column column = pipeline.columns()[OWN_COLUMN(c)];
    FOR_EACH_ROW (r) {
      visit(r, c, row_of(&patch, OWN_ROW(r)), &rows[r], column_of(&patch, OWN_COLUMN(c)), &column);
    }
  }
}
