// The steps that walk the columns' tree and write a list's entries.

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
