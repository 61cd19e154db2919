// One inner product on matrix units, of LENGTH features in CHUNKS chunks from FIRST_CHUNK on. This
// text is repeated for each, and OWN gives names their number.

// Of a row or a column, whose pieces are `pitch` apart.
template <class Value>
FUNCTION void OWN(pack)(const Value& value_of, Quad* record, int pitch) {
  pack<LENGTH, CHUNKS * CHUNK>(value_of, [&](const real* values, int n) {
    pack_eight(values, n % (CHUNK / 8), record + (FIRST_CHUNK + n / (CHUNK / 8)) * PIECES * pitch,
               pitch);
  });
}

FUNCTION void OWN(pack_row)(const Arguments* in, integer i, const Row* row, Quad* record) {
  OWN(pack)
  ([&](int feature) { return OWN(of_row)(in, i, row, feature); }, record,
   KEEPS_ROWS ? ROW_PITCH : TABLE_PITCH);
}

FUNCTION void OWN(pack_column)(const Arguments* in, integer j, const Column* column) {
  OWN(pack)
  ([&](int feature) { return OWN(of_column)(in, j, column, feature); }, packed_column(in, j),
   TABLE_PITCH);
}

// Truncation over a whole record would cost split floats digits, so their chunks are added here.
// Whether the units add is never a condition at run time: ptxas 13.0 folds that into the
// instruction for doubles, and then gives it the wrong sums.
FUNCTION void OWN(multiply)(Pipeline* pipeline, Block block) {
  constexpr bool is_unrolled = CHUNKS <= 2;
  Products sums;
  if (SPLITS || !is_unrolled) {
    FOR_EACH_ROW (r) FOR_EACH_COLUMN(c) sums[r][c] = -(real)0;
  }
  UNROLL(is_unrolled ? CHUNKS : 1)
  for (int chunk = FIRST_CHUNK; chunk < FIRST_CHUNK + CHUNKS; ++chunk) {
    pipeline->take(chunk);
    Products part;
    multiply_chunk(pipeline->rows(), pipeline->stage(),
                   !SPLITS && (!is_unrolled || chunk > FIRST_CHUNK), SPLITS ? part : sums);
    if (SPLITS) {
      FOR_EACH_ROW (r) FOR_EACH_COLUMN(c) sums[r][c] += part[r][c];
    }
  }
  FOR_EACH_ROW (r) FOR_EACH_COLUMN(c) block[r][c].SLOT = sums[r][c];
}
