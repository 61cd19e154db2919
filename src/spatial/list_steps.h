// The format of a neighbour list, and what the steps share that build it from the trees of the rows
// and of the columns, whose leaves are the tiles. The other list_*.h follow this text.
//
// An entry of a row tile's list is a column tile, in the upper 32 bits, and a mask of its columns
// that are within reach. `starts` has where each tile's entries begin, then their number, and then
// for how many rows of a tile there are entries of their own: 32, or 1 if all share the tile's, or
// 0 if the list no longer holds. Last comes the number of parts.
//
// The rows' own entries lie side by side, with room for as many as their tile has. Before them are
// marks that cut them into parts with equally many columns, for as many threads. A mark has the
// number of columns from there on in its upper half, and in the lower the bit where it stands.

// A search keeps a tile of rows in registers, and is three times as slow within a limit.
#ifdef KERNEL
#undef RESIDENT_GROUPS
#define RESIDENT_GROUPS 0
#endif

// NOLINTBEGIN(modernize-use-using)
// A periodic box, as in Lattice. The trees hold the points in its frame.
typedef struct {
  Point frame[3];
  Point vectors[3];
  // One over each vector's length along its own axis, or zero if that axis is open.
  Point inverses;
} Cell;

typedef struct {
  real at[3][32];
  real reach2[32];
} Tile;

#define FOR_EACH_HOST_STEP(DO) \
  DO(PLACE, place)             \
  DO(COMPARE, compare)         \
  DO(FOLLOW, follow)           \
  DO(STRAY, stray)             \
  DO(COVER, take_radius)       \
  DO(OUTGROW, take_radius)     \
  DO(VERIFY, take_radius)      \
  DO(WIDEN, widen)             \
  DO(GUESS, guess)             \
  DO(COUNT, search)            \
  DO(FILL, fill)               \
  DO(SIFT, sift_entry)
#define FOR_EACH_STEP(DO)                       \
  FOR_EACH_HOST_STEP(DO) DO(NARROW, narrow_row) \
  DO(NARROW_BY_RADII, narrow_row)
enum { FOR_EACH_STEP(AS_ENUMERATOR) };
enum { MOST_SAMPLES = 128, MOST_NOTED = 256 };
// The points that one item compares, and the items that follow one leaf.
enum { COMPARED = 4, FOLLOWERS = 8 };

#define FOR_EACH_ARGUMENT(DO)                                                           \
  FOR_EACH_COMMON_ARGUMENT(DO)                                                          \
  DO(GLOBAL const Cell*, cell)                                                          \
  /* How far a point may move or lie, or a radius grow. */                              \
  DO(real, leeway)                                                                      \
  /* The radius of a side without radii, and what a search adds to any. */              \
  DO(real, radius)                                                                      \
  DO(real, skin)                                                                        \
  DO(real, epsilon)                                                                     \
  DO(real, tiny)                                                                        \
  /* One set of points; for a step that reads both, the columns. */                     \
  DO(integer, size)                                                                     \
  DO(integer, first)                                                                    \
  DO(GLOBAL Point*, placed)                                                             \
  DO(GLOBAL const int*, order)                                                          \
  DO(GLOBAL const Point*, sorted)                                                       \
  DO(GLOBAL const Node*, nodes)                                                         \
  DO(GLOBAL const Box*, boxes)                                                          \
  /* Null, or the radius that the list covers at each place and the largest by node. */ \
  DO(GLOBAL real*, radii)                                                               \
  DO(GLOBAL real*, widest)                                                              \
  DO(GLOBAL const Point*, row_sorted)                                                   \
  DO(GLOBAL const Node*, row_nodes)                                                     \
  DO(GLOBAL const Box*, row_boxes)                                                      \
  DO(GLOBAL real*, row_radii)                                                           \
  DO(GLOBAL const real*, row_widest)                                                    \
  DO(GLOBAL integer*, starts)                                                           \
  /* For each tile, the first leaves that counting has found. */                        \
  DO(GLOBAL int*, noted)                                                                \
  DO(integer, puts_nearest_first)                                                       \
  DO(integer, parts)                                                                    \
  DO(GLOBAL natural*, row_entries)                                                      \
  DO(GLOBAL natural*, entries)                                                          \
  /* The first node of a level, how many neighbours are wanted, or the rows' tiles. */  \
  DO(integer, number)

typedef struct {
  integer step;
  FOR_EACH_ARGUMENT(AS_FIELD)
} Arguments;

FUNCTION real squared_distance(Point a, Point b) {
  const real x = a.at[0] - b.at[0];
  const real y = a.at[1] - b.at[1];
  const real z = a.at[2] - b.at[2];
  return x * x + y * y + z * z;
}

FUNCTION real side_of(const Arguments* in, int axis) { return in->cell->vectors[axis].at[axis]; }

FUNCTION Point moved(const Arguments* in, Point point, int axis, real turns) {
  for (int each = 0; each <= axis; ++each) {
    point.at[each] += turns * in->cell->vectors[axis].at[each];
  }
  return point;
}

FUNCTION real gap2(Box box, Point point) {
  real sum = 0;
  UNROLL(3)
  for (int axis = 0; axis < 3; ++axis) {
    const real at = point.at[axis];
    const real gap = at - smaller(larger(at, box.low.at[axis]), box.high.at[axis]);
    sum += gap * gap;
  }
  return sum;
}
// NOLINTEND(modernize-use-using)
