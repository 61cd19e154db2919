// One term of a wide result on matrix units, as codegen/job.hpp describes it. This text is repeated
// for each, OWN gives names their number, and RESULT that of the result. A chunk is 32 features, of
// which a thread has 8.

#define FOR_EACH_FEATURE(f) UNROLL(8) for (int f = 0; f < 8; ++f)

struct OWN(Totals) {
  TOTAL products[KEEPS_TOTALS ? CHUNKS : 1][THREAD_ROWS][8];
  // For a difference: the sums of the pairs' factors, and of their magnitudes.
  TOTAL factors[THREAD_ROWS];
  real sizes[THREAD_ROWS];
};

FUNCTION void OWN(pack_column)(const Arguments* in, integer j, const Column* column) {
  Quad* record = packed_column(in, j) +
                 (ROW_PIECES + (FIRST_CHUNK - INNER_CHUNKS) * OUTER_PIECES) * TABLE_PITCH;
  const auto value_of = [&](int feature) { return OWN(of_column)(in, j, column, feature); };
  pack<LENGTH, CHUNKS * 32>(value_of, [&](const real* values, int n) {
    PACKED::pack_eight(values, n % 4, record + n / 4 * OUTER_PIECES * TABLE_PITCH, TABLE_PITCH);
  });
}

// From the features of one chunk, which begin at `first`, to the states in global memory.
FUNCTION void OWN(deposit)(const Arguments* in, const Share* share, const Patch* patch, int first,
                           const OWN(Totals) & totals, TOTAL (*products)[8]) {
  const auto feature_of = [&](int f) { return first + f / 2 * 8 + 2 * MEMBER + f % 2; };
  const auto is_feature = [&](int f) {
    return first + f / 2 * 8 < LENGTH && feature_of(f) < LENGTH;
  };
  FOR_EACH_ROW (r) {
    const TOTAL factors = IS_DIFFERENCE ? over_team(totals.factors[r], Add()) : 0;
    const real sizes = IS_DIFFERENCE ? over_team(totals.sizes[r], Add()) : 0;
    if (OWN_ROW(r) >= patch->rows) continue;
    const integer i = patch->first_row + OWN_ROW(r);
    const Row row = patch->row_values[OWN_ROW(r)];
    RESULT(State)* states = RESULT(states)(in, share->split, i + share->to_place);
    RESULT(State) next[8];
    FOR_EACH_FEATURE(f) {
      if (!is_feature(f)) continue;
      TOTAL sum = products[r][f];
#if IS_DIFFERENCE
      const TOTAL minuend = OWN(minuend)(in, i, &row, feature_of(f));
      sum = minuend * factors - sum;
      // Nothing but roundings is left of a feature that all records share.
      if (fabs(sum) < fabs(minuend) * sizes * 0x1p-46f) sum = 0;
#endif
      RESULT(State) added = RESULT(start)(in);
      added.field0 = (real)(sum * OWN(of_row)(in, i, &row, feature_of(f)));
      next[f] = RESULT(merge)(in, states[feature_of(f)], added);
    }
    FOR_EACH_FEATURE(f) {
      if (is_feature(f)) states[feature_of(f)] = next[f];
    }
  }
  FOR_EACH_ROW (r) FOR_EACH_FEATURE(f) products[r][f] = 0;
}

FUNCTION void OWN(multiply)(const Factors (*factors)[THREAD_COLUMNS], int first, const Quad* stage,
                            TOTAL (*products)[8]) {
  UNROLL(THREAD_COLUMNS / 4)
  for (int from = 0; from < THREAD_COLUMNS; from += 4) {
    real of_pairs[THREAD_ROWS][4];
    FOR_EACH_ROW (r) FOR_EACH_OF_FOUR(c) of_pairs[r][c] = opaque(factors[r][from + c].SLOT);
    multiply_columns(of_pairs, stage, from, LENGTH - first, products);
  }
}

// Totals that fit the registers are deposited only when they are due. A tile that is done has been
// added in registers, and its chunks only pass through.
FUNCTION void OWN(add_tile)(const Arguments* in, const Share* share, const Patch* patch,
                            const Factors (*factors)[THREAD_COLUMNS], bool is_done, bool is_due,
                            Pipeline* pipeline, OWN(Totals) & totals) {
  if (IS_DIFFERENCE && !is_done) {
    FOR_EACH_ROW (r) FOR_EACH_COLUMN(c) {
        totals.factors[r] += factors[r][c].SLOT;
        totals.sizes[r] += fabs(factors[r][c].SLOT);
      }
  }
  UNROLL(KEEPS_TOTALS ? CHUNKS : 1)
  for (int chunk = 0; chunk < CHUNKS; ++chunk) {
    pipeline->take(FIRST_CHUNK + chunk);
    auto* products = totals.products[KEEPS_TOTALS ? chunk : 0];
    if (!is_done) OWN(multiply)(factors, 32 * chunk, pipeline->stage(), products);
    if (is_due || !KEEPS_TOTALS) OWN(deposit)(in, share, patch, 32 * chunk, totals, products);
  }
  if (is_due || !KEEPS_TOTALS) {
    FOR_EACH_ROW (r) totals.factors[r] = totals.sizes[r] = 0;
  }
}

#undef FOR_EACH_FEATURE
