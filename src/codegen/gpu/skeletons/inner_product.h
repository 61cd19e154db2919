// One inner product, of LENGTH features, which is staged and multiplied CHUNK features at a time.
// This text is repeated for each, and OWN gives names their number.

// It keeps rows in different banks, and aligned for loads of 16 bytes.
#define STRIDE (CHUNK + 4)
#define FOR_EACH_IN_PART(r, c) \
  UNROLL(THREAD_COLUMNS / 2) for (int c = 0; c < THREAD_COLUMNS / 2; ++c) FOR_EACH_ROW (r)

typedef struct ALIGNED(16) {
  OWN(RowOperands) rows[GROUP_ROWS][STRIDE];
  OWN(ColumnOperands) columns[TILE][STRIDE];
} OWN(Stage);

FUNCTION void OWN(stage)(const Arguments* in, const Patch* patch, int first, LOCAL Quad* memory) {
  LOCAL OWN(Stage)* stage = (LOCAL OWN(Stage)*)memory;
  const int depth = THREAD % CHUNK;
  const bool is_padding = first + depth >= LENGTH;
  UNROLL(4)
  for (int place = THREAD / CHUNK; place < GROUP_ROWS; place += GROUP_SIZE / CHUNK) {
    OWN(RowOperands) operands = {0};
    if (!is_padding) OPERANDS_OF_ROW(operands, place, first + depth)
    stage->rows[place][depth] = operands;
  }
  UNROLL(4)
  for (int place = THREAD / CHUNK; place < TILE; place += GROUP_SIZE / CHUNK) {
    OWN(ColumnOperands) operands = {0};
    if (!is_padding) OPERANDS_OF_COLUMN(operands, place, first + depth)
    stage->columns[place][depth] = operands;
  }
}

FUNCTION void OWN(multiply)(const Arguments* in, int first, LOCAL const Quad* memory, Block block) {
  LOCAL const OWN(Stage)* stage = (LOCAL const OWN(Stage)*)memory;
  if (first == 0) {
    FOR_EACH_ROW (r) FOR_EACH_COLUMN(c) block[r][c].SLOT = OWN(start)(in);
  }
  // A sum begins each chunk afresh, as in a pair's own loop, so that the two give the same bits.
  // Half the columns at a time leave it the registers for that.
  const int depths = LENGTH % CHUNK == 0 ? CHUNK : min(LENGTH - first, CHUNK);
  UNROLL(2)
  for (int from = 0; from < THREAD_COLUMNS; from += THREAD_COLUMNS / 2) {
    VALUE_TYPE part[THREAD_ROWS][THREAD_COLUMNS / 2];
    FOR_EACH_IN_PART(r, c) part[r][c] = IS_SUM ? OWN(start)(in) : block[r][from + c].SLOT;
    UNROLL(DEPTH_UNROLL)
    for (int depth = 0; depth < depths; ++depth) {
      FOR_EACH_IN_PART(r, c) {
        part[r][c] = OWN(step)(in, part[r][c], stage->rows[OWN_ROW(r)][depth],
                               stage->columns[OWN_COLUMN(from + c)][depth]);
      }
    }
    FOR_EACH_IN_PART(r, c) {
      block[r][from + c].SLOT = IS_SUM ? block[r][from + c].SLOT + part[r][c] : part[r][c];
    }
  }
}

#undef FOR_EACH_IN_PART
#undef STRIDE
