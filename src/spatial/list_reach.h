// Which columns of a node are within reach of some rows, in any periodic image.

// NOLINTBEGIN(modernize-use-using)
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
// NOLINTEND(modernize-use-using)
