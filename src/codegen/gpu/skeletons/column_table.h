// Each column is met by many tiles, so its values are computed once, in a list's order if there
// is one, and its operands for matrix units are packed. To this kernel the columns are its rows,
// and any rows that are packed ahead too are its columns.

#define PACK_COLUMN(name) pack_column_##name(&in, j, &column);

KERNEL void stage_columns(PARAMETERS) {
  TAKE_ARGUMENTS(in)
  const integer j = (in.first_group + GROUP) * GROUP_SIZE + THREAD;
  if (j < in.rows) {
    Column column;
    load_column(&in, j, &column);
    ((GLOBAL Column*)in.column_table)[j] = column;
#ifdef FOR_EACH_PACKED
    FOR_EACH_PACKED(PACK_COLUMN)
#endif
  }
#if STAGES_ROWS
  if (j < in.columns) {
    const integer i = j;
    Row row;
    load_row(&in, i, &row);
    staged_rows(&in)[i] = row;
    Quad* record = packed_row(&in, i);
    FOR_EACH_MATRIX_PRODUCT(PACK_ROW)
  }
#endif
}
