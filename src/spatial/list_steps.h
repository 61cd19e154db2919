// The steps that build a neighbour list from the trees of the rows and of the columns, whose leaves
// are the tiles.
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

// NOLINTBEGIN(modernize-use-using,modernize-loop-convert)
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

// Given point k in the cell's frame: the image that is within half a side of `near` on each axis.
FUNCTION Point image(const Arguments* in, integer k, Point near) {
  const Point given = GIVEN_POINT(in, k);
  Point point;
  UNROLL(3)
  for (int axis = 0; axis < 3; ++axis) {
    const Point along = in->cell->frame[axis];
    point.at[axis] =
        along.at[0] * given.at[0] + along.at[1] * given.at[1] + along.at[2] * given.at[2];
  }
  UNROLL(3)
  for (int axis = 2; axis >= 0; --axis) {
    const real turns = (point.at[axis] - near.at[axis]) * in->cell->inverses.at[axis];
    if (fabs(turns) > (real)0.5f) point = moved(in, point, axis, -rint(turns));
  }
  return point;
}

// No point is further from the cell than a side, which bounds the images that a search must try.
FUNCTION Point confined(const Arguments* in, Point point) {
  UNROLL(3)
  for (int axis = 0; axis < 3; ++axis) {
    const real side = side_of(in, axis);
    if (side > 0 && is_finite(point)) {
      point.at[axis] = larger(smaller(point.at[axis], 2 * side), -side);
    }
  }
  return point;
}

FUNCTION void place(const Arguments* in, integer k) {
  const Point centre = point_at(side_of(in, 0) / 2, side_of(in, 1) / 2, side_of(in, 2) / 2);
  in->placed[k] = confined(in, image(in, k, centre));
}

// With `starts`, a kernel that is already queued for that list learns of it too, and does nothing.
FUNCTION void discard_list(const Arguments* in) {
  raise_alarm(in->alarm, in->stamp);
  if (in->starts != 0) in->starts[in->number + 1] = 0;
}

// Raises the alarm if one of the item's points has moved too far since it was placed, or is NaN.
// It has several, since each alarm of a GPU crosses the bus.
FUNCTION void compare(const Arguments* in, integer item) {
  bool has_left = false;
  UNROLL(4)
  for (int n = 0; n < COMPARED; ++n) {
    const integer k = min(item + n * in->items, in->size - 1);
    const Point was = in->placed[k];
    const Point now = image(in, k, was);
    // The square of a tiny step is zero.
    const bool is_same = now.at[0] == was.at[0] && now.at[1] == was.at[1] && now.at[2] == was.at[2];
    has_left |= !is_same && !(squared_distance(now, was) < in->leeway * in->leeway);
  }
  if (has_left) discard_list(in);
}

FUNCTION void stray(const Arguments* in, integer k) {
  if (squared_distance(GIVEN_POINT(in, k), point_at(0, 0, 0)) > in->leeway * in->leeway) {
    raise_alarm(in->alarm, in->stamp);
  }
}

// Places the points of a leaf anew, beside where they were. Raises the alarm if one has moved by
// half the size of the leaf, which then no longer holds neighbours.
FUNCTION void follow(const Arguments* in, integer item) {
  const integer number = item / FOLLOWERS;
  const Node node = in->nodes[number];
  if (node.child != 0) return;
  const real size2 = node.end - node.first < 32
                         ? in->infinity
                         : squared_distance(in->boxes[number].low, in->boxes[number].high) / 3;
  bool has_left = false;
  for (int at = node.first + (int)(item % FOLLOWERS); at < node.end; at += FOLLOWERS) {
    const integer k = in->order[at] - in->first;
    const Point point = image(in, k, in->sorted[at]);
    has_left |= !(4 * squared_distance(point, in->sorted[at]) <= size2 &&
                  squared_distance(point, confined(in, point)) == 0);
    in->placed[k] = point;
  }
  if (has_left) raise_alarm(in->alarm, in->stamp);
}

// Radii come as the coordinate x.
FUNCTION real given_radius(const Arguments* in, integer k) {
  return in->x[k * in->x_stride + in->x_offset];
}

FUNCTION void widen(const Arguments* in, integer item) {
  const integer number = in->number + item;
  const Node node = in->nodes[number];
  real widest = 0;
  if (node.child != 0) {
    widest = larger(in->widest[node.child], in->widest[node.child + 1]);
  } else {
    for (int at = node.first; at < node.end; ++at) widest = larger(widest, in->radii[at]);
  }
  in->widest[number] = widest;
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

// A bound that `wanted` of the values reach, and few more, by bisecting its logarithm. The count is
// a power of two from 32 on: the CPU's compiler vectorises loops of a fixed length.
FUNCTION real bound_of_least(const Arguments* in, const real* values, int count, int wanted) {
  const real share = 1 / (real)count;
  real sums[8] = {0, 0, 0, 0, 0, 0, 0, 0};
  for (const real* block = values; block < values + count; block += 8) {
    for (int k = 0; k < 8; ++k) sums[k] += block[k] < in->infinity ? block[k] * share : 0;
  }
  real trial =
      (sums[0] + sums[1] + (sums[2] + sums[3]) + (sums[4] + sums[5] + (sums[6] + sums[7]))) / 2;
  real below = 0;
  real above = in->infinity;
  real stride = 2;
  for (int turn = 0; turn < 24 && below * (real)1.05f < above; ++turn) {
    int reached = 0;
    for (const real* block = values; block < values + count; block += 32) {
      for (int k = 0; k < 32; ++k) reached += block[k] <= trial ? 1 : 0;
    }
    above = reached >= wanted ? trial : above;
    below = reached >= wanted ? below : trial;
    if (reached >= wanted && reached <= wanted + wanted / 8) break;
    // Until there are both bounds, the steps grow.
    trial = below == 0              ? above / stride
            : above == in->infinity ? below * stride
                                    : below * sqrt(above / below);
    stride *= stride;
  }
  return above;
}

// A radius around a row that holds the wanted number of columns: that of the nearest ones in a
// node near it, which has several times as many. A large node is dealt out into samples, each of
// which must give its share.
FUNCTION void guess(const Arguments* in, integer row) {
  const Point point = in->row_sorted[row];
  const int wanted = (int)in->number;
  Node node = in->nodes[0];
  const int all = node.end;
  int window = 32;
  while (window < 6 * wanted) window *= 2;
  while (node.child != 0 && node.end - node.first > window) {
    const bool is_second =
        gap2(in->boxes[node.child + 1], point) < gap2(in->boxes[node.child], point);
    node = in->nodes[node.child + (is_second ? 1 : 0)];
  }
  // The window is the node, and as many of the places around it as make a power of two.
  const int first = max(min(node.first - (window - node.end + node.first) / 2, all - window), 0);
  const int count = min(window, (int)MOST_SAMPLES);
  const int samples = window / count;
  real values[MOST_SAMPLES];
  real radius2 = 0;
  for (int sample = 0; sample < samples; ++sample) {
    if (samples == 1 && window <= all) {
      // The usual case, in a form that the CPU's compiler vectorises.
      for (int block = 0; block < count; block += 32) {
        GLOBAL const Point* near = in->sorted + first + block;
        for (int k = 0; k < 32; ++k) values[block + k] = squared_distance(near[k], point);
      }
    } else {
      for (int k = 0; k < count; ++k) {
        const int at = first + k * samples + sample;
        values[k] = at < all ? squared_distance(in->sorted[at], point) : in->infinity;
      }
    }
    radius2 = larger(radius2, bound_of_least(in, values, count, (wanted - 1) / samples + 1));
  }
  // A little more than a job will ask for, since that allows for its rounding.
  in->row_radii[row] = sqrt(radius2 + 4096 * in->tiny) * (real)1.001f;
}

// The list must not lose a pair to rounding that the kernel's own test would keep.
FUNCTION real reach_of(const Arguments* in, real radius) {
  return (radius + in->skin) * (1 + 16 * in->epsilon);
}

FUNCTION real squared(const Arguments* in, real reach) { return reach * reach + in->tiny; }

// The columns that are within reach of some row, once they are shifted. A tile fills little of its
// box, so that only tells which columns to test against every row. The inner loops have a fixed
// length and no exit, so that the CPU's compiler vectorises them.
FUNCTION unsigned sift(const Arguments* in, const Tile* rows, Box box, real reach2, Node columns,
                       Point shift) {
  UNROLL(3)
  for (int axis = 0; axis < 3; ++axis) {
    box.low.at[axis] -= shift.at[axis];
    box.high.at[axis] -= shift.at[axis];
  }
  int candidates[33];
  int count = 0;
  for (int j = columns.first; j < columns.end; ++j) {
    candidates[count] = j;
    count += gap2(box, in->sorted[j]) <= reach2 ? 1 : 0;
  }
  unsigned mask = 0;
  for (int candidate = 0; candidate < count; ++candidate) {
    const int j = candidates[candidate];
    const real x = in->sorted[j].at[0] + shift.at[0];
    const real y = in->sorted[j].at[1] + shift.at[1];
    const real z = in->sorted[j].at[2] + shift.at[2];
    const real own = in->radii != 0 ? squared(in, reach_of(in, in->radii[j])) : 0;
    int hits = 0;
    for (int k = 0; k < 32; ++k) {
      const real near = (rows->at[0][k] - x) * (rows->at[0][k] - x) +
                        (rows->at[1][k] - y) * (rows->at[1][k] - y) +
                        (rows->at[2][k] - z) * (rows->at[2][k] - z);
      hits += near <= larger(rows->reach2[k], own) ? 1 : 0;
    }
    mask |= (hits > 0 ? 1U : 0U) << (j - columns.first);
  }
  return mask;
}

#ifdef KERNEL
// The columns that are within reach of one row, once they are shifted. The threads of a warp read
// the same ones, 16 bytes at a time.
FUNCTION unsigned narrow(const Arguments* in, Point row, real reach2, Node columns, Point shift) {
  typedef struct ALIGNED(16) {
    Point points[4];
  } Four;
  const real x = row.at[0] - shift.at[0];
  const real y = row.at[1] - shift.at[1];
  const real z = row.at[2] - shift.at[2];
  const int count = columns.end - columns.first;
  unsigned mask = 0;
  UNROLL(8)
  for (int first = 0; first < 32; first += 4) {
    const Four four = *(GLOBAL const Four*)(in->sorted + columns.first + first);
    UNROLL(4)
    for (int k = 0; k < 4; ++k) {
      const Point apart =
          point_at(four.points[k].at[0] - x, four.points[k].at[1] - y, four.points[k].at[2] - z);
      const real near =
          fma(apart.at[0], apart.at[0], fma(apart.at[1], apart.at[1], apart.at[2] * apart.at[2]));
      real most = reach2;
      if (in->step == NARROW_BY_RADII) {
        const real radius = in->radii[columns.first + min(first + k, count - 1)];
        most = larger(most, squared(in, reach_of(in, radius)));
      }
      if (near <= most) mask |= 1U << (first + k);
    }
  }
  return mask & ~0U >> (32 - count);
}
#endif

// Whether a node of columns, once it is shifted, is within reach of a row itself. With radii a
// tile's box says little: one far row would bring in all that lies within its radius of any other.
FUNCTION bool touches(const Arguments* in, const Tile* rows, integer node, Point shift) {
  Box box = in->boxes[node];
  UNROLL(3)
  for (int axis = 0; axis < 3; ++axis) {
    box.low.at[axis] += shift.at[axis];
    box.high.at[axis] += shift.at[axis];
  }
  const real own = in->radii != 0 ? squared(in, reach_of(in, in->widest[node])) : 0;
  // An axis at a time, so that the CPU's compiler vectorises over the rows.
  real near[32];
  for (int k = 0; k < 32; ++k) near[k] = 0;
  UNROLL(3)
  for (int axis = 0; axis < 3; ++axis) {
    const real low = box.low.at[axis];
    const real high = box.high.at[axis];
    for (int k = 0; k < 32; ++k) {
      const real gap = rows->at[axis][k] - smaller(larger(rows->at[axis][k], low), high);
      near[k] += gap * gap;
    }
  }
  int hits = 0;
  for (int k = 0; k < 32; ++k) hits += near[k] <= larger(rows->reach2[k], own) ? 1 : 0;
  return hits > 0;
}

// How many sides fit below `distance`, which is a few sides at most.
FUNCTION int turns_below(const Arguments* in, int axis, real distance) {
  return (int)(distance * in->cell->inverses.at[axis] + (real)64.001f) - 64;
}

// What is to be known of one image of a node of columns whose box is within `reach2` of the rows'.
FUNCTION unsigned meet_image(const Arguments* in, Box box, real radius, const Tile* rows,
                             real reach2, integer node, Point shift) {
#ifdef KERNEL
  if (in->step >= NARROW) {
    return narrow(in, box.low, squared(in, reach_of(in, radius)), in->nodes[node], shift);
  }
#else
  (void)radius;
#endif
  if (in->step == SIFT) return sift(in, rows, box, reach2, in->nodes[node], shift);
  return (in->row_radii == 0 && in->radii == 0) || touches(in, rows, node, shift) ? 1 : 0;
}

// Tries each image of a node of columns whose box is within reach of some rows, which have this
// box and at most this radius. A search learns whether there is such an image, and the steps after
// it get the mask of a leaf's columns.
FUNCTION unsigned meet(const Arguments* in, Box box, real radius, const Tile* rows, integer node) {
  const real reach = reach_of(in, larger(radius, in->radii != 0 ? in->widest[node] : in->radius));
  const real reach2 = squared(in, reach);
  // Unless the boxes are large, only the image that is nearest on each axis can be within reach.
  bool has_several = false;
  Point nearest = point_at(0, 0, 0);
  Box apart;
  UNROLL(3)
  for (int axis = 2; axis >= 0; --axis) {
    const real low = apart.low.at[axis] = box.low.at[axis] - in->boxes[node].high.at[axis];
    const real high = apart.high.at[axis] = box.high.at[axis] - in->boxes[node].low.at[axis];
    const real inverse = in->cell->inverses.at[axis];
    has_several |= (high - low + 2 * reach) * inverse > (real)0.99f;
    const real turns = ((low + high) / 2 - nearest.at[axis]) * inverse;
    if (fabs(turns) > (real)0.5f) nearest = moved(in, nearest, axis, rint(turns));
  }
  if (!has_several) {
    if (gap2(apart, nearest) > reach2) return 0;
    return meet_image(in, box, radius, rows, reach2, node, nearest);
  }

  Box shifts;
  UNROLL(3)
  for (int axis = 0; axis < 3; ++axis) {
    // In a reduced cell the nearest image is less than two sides away, whatever the reach.
    const real side = side_of(in, axis);
    shifts.low.at[axis] = side > 0 ? apart.low.at[axis] - smaller(reach, 2 * side) : 0;
    shifts.high.at[axis] = side > 0 ? apart.high.at[axis] + smaller(reach, 2 * side) : 0;
  }
  unsigned mask = 0;
  const Point b = in->cell->vectors[1];
  const Point c = in->cell->vectors[2];
  const int last_c = turns_below(in, 2, shifts.high.at[2]);
  for (int n = -turns_below(in, 2, -shifts.low.at[2]); n <= last_c; ++n) {
    const int last_b = turns_below(in, 1, shifts.high.at[1] - n * c.at[1]);
    for (int m = -turns_below(in, 1, n * c.at[1] - shifts.low.at[1]); m <= last_b; ++m) {
      const real x = n * c.at[0] + m * b.at[0];
      const int last_a = turns_below(in, 0, shifts.high.at[0] - x);
      for (int l = -turns_below(in, 0, x - shifts.low.at[0]); l <= last_a; ++l) {
        const Point shift =
            point_at(x + l * side_of(in, 0), n * c.at[1] + m * b.at[1], n * c.at[2]);
        if (gap2(apart, shift) > reach2) continue;
        mask |= meet_image(in, box, radius, rows, reach2, node, shift);
        if (in->step < SIFT && mask != 0) return mask;
      }
    }
  }
  return mask;
}

FUNCTION real widest_row(const Arguments* in, integer row_node) {
  return in->row_radii != 0 ? in->row_widest[row_node] : in->radius;
}

FUNCTION void read_tile(const Arguments* in, integer row_node, Tile* rows) {
  const Node leaf = in->row_nodes[row_node];
  for (int k = 0; k < 32; ++k) {
    const int at = min(leaf.first + k, leaf.end - 1);
    UNROLL(3)
    for (int axis = 0; axis < 3; ++axis) rows->at[axis][k] = in->row_sorted[at].at[axis];
    const real radius = in->row_radii != 0 ? in->row_radii[at] : in->radius;
    rows->reach2[k] = squared(in, reach_of(in, radius));
  }
}

// Walks the columns' tree without a stack, for a leaf of the rows'. It counts the tiles within
// reach, or lists them. Until an entry is sifted, it holds the numbers of the two leaves.
FUNCTION void search(const Arguments* in, integer row_node) {
  if (in->row_nodes[row_node].child != 0) return;
  const int tile = in->row_nodes[row_node].first / 32;
  const bool has_room = in->step == FILL;
  const Box box = in->row_boxes[row_node];
  const real radius = widest_row(in, row_node);
  GLOBAL natural* entries = has_room ? in->entries + in->starts[tile] : 0;
  Tile rows;
  if (in->row_radii != 0 || in->radii != 0) read_tile(in, row_node, &rows);
  // As for the farthest points. It must not take longer to find that out than to meet every pair.
  const bool sees_all = in->row_radii != 0 && radius == in->infinity;
  integer found = 0;
  for (int number = 0; number >= 0;) {
    const Node node = in->nodes[number];
    const bool is_near = sees_all || meet(in, box, radius, &rows, number) != 0;
    if (is_near && node.child == 0) {
      if (has_room) entries[found] = (natural)number << 32 | row_node;
      if (!has_room && found < MOST_NOTED) in->noted[tile * (integer)MOST_NOTED + found] = number;
      ++found;
    }
    number = is_near && node.child != 0 ? node.child : node.next;
  }
  if (!has_room) in->starts[tile] = found;
}

// A short list needs no second search. The CPU's lanes share their columns, and with the nearest
// first, few of the rest displace one of any lane's best.
FUNCTION void fill(const Arguments* in, integer row_node) {
  if (in->row_nodes[row_node].child != 0) return;
  const integer tile = in->row_nodes[row_node].first / 32;
  const integer count = in->starts[tile + 1] - in->starts[tile];
  if (count > MOST_NOTED) {
    search(in, row_node);
    return;
  }
  GLOBAL natural* entries = in->entries + in->starts[tile];
  GLOBAL const int* noted = in->noted + tile * MOST_NOTED;
#ifndef KERNEL
  if (in->puts_nearest_first != 0) {
    const Point centre = centre_of(in->row_boxes[row_node]);
    std::array<std::pair<real, int>, MOST_NOTED> leaves;
    for (int k = 0; k < count; ++k) {
      leaves[k] = {squared_distance(centre_of(in->boxes[noted[k]]), centre), noted[k]};
    }
    std::sort(leaves.begin(), leaves.begin() + count);
    for (int k = 0; k < count; ++k) entries[k] = (natural)leaves[k].second << 32 | row_node;
    return;
  }
#endif
  UNROLL(4)
  for (int k = 0; k < count; ++k) entries[k] = (natural)noted[k] << 32 | row_node;
}

FUNCTION void sift_entry(const Arguments* in, integer entry) {
  const integer row_node = (integer)(in->entries[entry] & 0xffffffff);
  const integer node = (integer)(in->entries[entry] >> 32);
  Tile rows;
  read_tile(in, row_node, &rows);
  unsigned mask = meet(in, in->row_boxes[row_node], widest_row(in, row_node), &rows, node);
#ifdef KERNEL
  // A GPU's kernel takes a column from every entry.
  mask = max(mask, 1U);
#endif
  in->entries[entry] = (natural)(in->nodes[node].first / 32) << 32 | mask;
}

#ifdef KERNEL
FUNCTION void mark_parts(const Arguments* in, GLOBAL natural* marks, int columns) {
  GLOBAL const natural* own = marks + in->parts * 32;
  int entry = 0;
  int passed = 0;
  unsigned mask = columns > 0 ? (unsigned)own[0] : 1;
  for (int part = 0; part < in->parts; ++part) {
    const int first = (int)((integer)columns * part / in->parts);
    while (passed + COUNT_BITS(mask) <= first) {
      passed += COUNT_BITS(mask);
      mask = (unsigned)own[(integer)++entry * 32];
    }
    for (; passed < first; ++passed) mask &= mask - 1;
    marks[part * 32] =
        (natural)(columns - first) << 32 | (entry * 32 + COUNT_BITS(~mask & (mask - 1)));
  }
}

// In the place of sifting, gives a row entries of its own. A tile's hold about six times as many
// columns as any of its rows needs.
FUNCTION void narrow_row(const Arguments* in, integer row) {
  const integer first = in->starts[row / 32];
  const int count = (int)(in->starts[row / 32 + 1] - first);
  const Box box = around(in->row_sorted[row]);
  const real radius = in->row_radii != 0 ? in->row_radii[row] : in->radius;
  GLOBAL natural* marks = in->row_entries + (first + row / 32 * in->parts) * 32 + row % 32;
  GLOBAL natural* own = marks + in->parts * 32;
  int columns = 0;
  for (int entry = 0; entry < count; ++entry) {
    const integer node = (integer)(in->entries[first + entry] >> 32);
    const unsigned mask = meet(in, box, radius, 0, node);
    if (mask == 0) continue;
    *own = (natural)(in->nodes[node].first / 32) << 32 | mask;
    own += 32;
    columns += COUNT_BITS(mask);
  }
  mark_parts(in, marks, columns);
}
#endif

FUNCTION void take_radius(const Arguments* in, integer at) {
  const real radius = given_radius(in, in->order[at] - in->first);
  const real covered = in->radii[at];
  // A list for far larger radii would still be right, but slow.
  const bool is_loose = in->step == OUTGROW && covered > radius + radius / 8 + 2 * in->leeway;
  if (in->step != COVER && (radius > covered || is_loose)) discard_list(in);
  if (in->step != OUTGROW) in->radii[at] = radius + in->leeway;
}
// NOLINTEND(modernize-use-using,modernize-loop-convert)
