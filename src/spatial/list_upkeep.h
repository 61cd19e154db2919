// The steps that bring the points and radii to a list, and find out whether it still holds.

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

FUNCTION void take_radius(const Arguments* in, integer at) {
  const real radius = given_radius(in, in->order[at] - in->first);
  const real covered = in->radii[at];
  // A list for far larger radii would still be right, but slow.
  const bool is_loose = in->step == OUTGROW && covered > radius + radius / 8 + 2 * in->leeway;
  if (in->step != COVER && (radius > covered || is_loose)) discard_list(in);
  if (in->step != OUTGROW) in->radii[at] = radius + in->leeway;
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
