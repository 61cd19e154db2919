// Operands for matrix units are packed once, in pieces of 16 bytes, and travel to shared memory a
// chunk at a time while the chunk before is in use. A column has the chunks of the inner products
// and then those of the outer ones. Short rows stay in shared memory, and long ones travel too.

#define OUTER_PIECES 16
#define OUTER_PITCH (TILE + 1)
#define ALL_CHUNKS (INNER_CHUNKS + OUTER_CHUNKS)
#define ROW_PIECES (INNER_CHUNKS * PIECES)
#define COLUMN_PIECES (ROW_PIECES + OUTER_CHUNKS * OUTER_PIECES)
// In global memory, so many records lie side by side in each piece.
#define TABLE_PITCH 8

#define PACK_ROW(name) pack_row_##name(&in, i, &row, record);

typedef real Products[THREAD_ROWS][THREAD_COLUMNS];

struct Memory {
  Quad stages[2][STAGE_BYTES / sizeof(Quad)];
  Quad rows[KEEPS_ROWS * ROW_PIECES * ROW_PITCH + 1];
  Column columns[2][TILE];
  Row row_values[GROUP_ROWS];
};
static_assert(sizeof(Memory) <= LOCAL_BYTES);

// No device has room for 2^32 wide records.
FUNCTION Quad* packed(natural* table, int pieces, unsigned record) {
  return (Quad*)table + (natural)(record / TABLE_PITCH) * (TABLE_PITCH * pieces) +
         record % TABLE_PITCH;
}
FUNCTION Quad* packed_row(const Arguments* in, integer i) {
  return packed(in->column_table + in->packed_rows, ROW_PIECES, i);
}
FUNCTION Row* staged_rows(const Arguments* in) { return (Row*)(in->column_table + in->row_table); }
FUNCTION Quad* packed_column(const Arguments* in, integer j) {
  return packed(in->column_table + in->packed_columns, COLUMN_PIECES, j);
}

// Gives `store` the values of eight features at a time, with zeros from LENGTH to PADDED.
template <int LENGTH, int PADDED, class Value, class Store>
FUNCTION void pack(const Value& value_of, const Store& store) {
  const auto eight = [&](int n, bool is_whole) {
    real values[8];
    UNROLL(8)
    for (int k = 0; k < 8; ++k)
      values[k] = is_whole || 8 * n + k < LENGTH ? value_of(8 * n + k) : 0;
    store(values, n);
  };
  UNROLL(4)
  for (int n = 0; n < LENGTH / 8; ++n) eight(n, true);
  UNROLL(PADDED / 8 - LENGTH / 8 + 1)
  for (int n = LENGTH / 8; n < PADDED / 8; ++n) eight(n, false);
}

FUNCTION unsigned shared_address(const void* place) {
  return (unsigned)__cvta_generic_to_shared(place);
}

// Each thread gives the record that is its own modulo RECORDS.
template <int COUNT, int RECORDS, int PITCH>
FUNCTION void copy_pieces(Quad* stage, const Quad* record) {
  const int first = THREAD / RECORDS;
  const unsigned to = shared_address(stage + first * PITCH + THREAD % RECORDS);
  const Quad* from = record + first * TABLE_PITCH;
  UNROLL(16)
  for (int piece = 0; piece < COUNT; piece += GROUP_SIZE / RECORDS) {
    if (COUNT % (GROUP_SIZE / RECORDS) != 0 && first + piece >= COUNT) continue;
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16;"
                 :
                 : "r"(to + 16 * piece * PITCH), "l"(from + piece * TABLE_PITCH)
                 : "memory");
  }
}

class Pipeline {
 public:
  FUNCTION Pipeline(const Arguments* in, Memory* memory, const Share& share, integer own_row)
      : in_(in), memory_(memory), own_row_(packed_row(in, own_row)), whole_(share) {}

  // It may sweep over the columns more than once.
  FUNCTION void begin() {
    share_ = whole_;
    done_ = 0;
    if (!is_at_end()) fetch_next_tile();
  }

  FUNCTION bool is_at_end() const { return done_ >= (int)(whole_.end_place - whole_.first_place); }
  FUNCTION int tiles() const { return tiles_; }

  FUNCTION Tile next_tile() {
    tile_ = tile_at(&share_, whole_.first_place + done_, TILE);
    done_ += tile_.count;
    ++tiles_;
    return tile_;
  }

  // The whole group must take all of a tile's chunks, in order. It has a barrier.
  FUNCTION void take(int chunk) {
    asm volatile("cp.async.wait_all;" : : : "memory");
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
    asm volatile("fence.proxy.async.shared::cta;" : : : "memory");
#endif
    BARRIER();
    chunk_ = chunk;
    if (chunk + 1 < ALL_CHUNKS) {
      fetch(tile_, chunk + 1, stage_of(tiles_, chunk + 1));
    } else if (!is_at_end()) {
      fetch_next_tile();
    }
  }

  // It begins with the columns' pieces. Once those are used it is free for other work.
  FUNCTION Quad* stage() const { return stage_of(tiles_, chunk_); }
  FUNCTION const Quad* rows() const {
    return KEEPS_ROWS ? memory_->rows + chunk_ * PIECES * ROW_PITCH
                      : stage() + PIECES * COLUMN_PITCH;
  }
  FUNCTION const Column* columns() const { return memory_->columns[tiles_ % 2]; }

 private:
  FUNCTION Quad* stage_of(unsigned tile, int chunk) const {
    return memory_->stages[(tile * ALL_CHUNKS + chunk) % 2];
  }

  FUNCTION void fetch_next_tile() {
    const Tile tile = tile_at(&share_, whole_.first_place + done_, TILE);
    fetch(tile, 0, stage_of(tiles_ + 1, 0));
    if (THREAD < TILE) fetch_values(tile.first + min(THREAD, tile.count - 1));
  }

  FUNCTION void fetch(Tile tile, int chunk, Quad* to) const {
    const Quad* column = packed_column(in_, tile.first + min(THREAD % TILE, tile.count - 1));
    if (OUTER_CHUNKS > 0 && chunk >= INNER_CHUNKS) {
      const int piece = ROW_PIECES + (chunk - INNER_CHUNKS) * OUTER_PIECES;
      return copy_pieces<OUTER_PIECES, TILE, OUTER_PITCH>(to, column + piece * TABLE_PITCH);
    }
    const int offset = chunk * PIECES * TABLE_PITCH;
    copy_pieces<PIECES, TILE, COLUMN_PITCH>(to, column + offset);
    if (!KEEPS_ROWS) {
      copy_pieces<PIECES, GROUP_ROWS, ROW_PITCH>(to + PIECES * COLUMN_PITCH, own_row_ + offset);
    }
  }

  FUNCTION void fetch_values(integer j) const {
    constexpr int bytes = alignof(Column);
    if constexpr (bytes >= 4) {
      const unsigned to = shared_address(&memory_->columns[(tiles_ + 1) % 2][THREAD]);
      const char* from = (const char*)((const Column*)in_->column_table + j);
      UNROLL(4)
      for (int k = 0; k < (int)sizeof(Column); k += bytes) {
        asm volatile("cp.async.ca.shared.global [%0], [%1], %2;"
                     :
                     : "r"(to + k), "l"(from + k), "n"(bytes)
                     : "memory");
      }
    }
  }

  const Arguments* in_;
  Memory* memory_;
  const Quad* own_row_;
  const Share& whole_;
  // Only its range moves on.
  Share share_;
  Tile tile_;
  int done_;
  int chunk_;
  unsigned tiles_ = 0;
};
