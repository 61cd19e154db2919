// The steps that build a tree, a level at a time.
//
// A node of n points is cut as in a sample sort. About √n of them are sorted, and part the rest
// into bins. Only the bin that holds the cut is then sorted too. Both sorts count, for each point,
// those that precede it, which takes about n steps. Atomics leave the order within a node to
// chance, but not which points it has, and the leaves are sorted in the end. The host cuts nodes by
// selection instead, and runs only the last steps.

// NOLINTBEGIN(modernize-use-using,modernize-loop-convert)
typedef struct ALIGNED(16) {
  Point point;
  int index;
} Placed;

typedef struct ALIGNED(8) {
  real along;
  int index;
} Key;

typedef struct {
  int axis;
  int bins;
  // The first place of the second child, and the places of the bin that holds it.
  int middle;
  int first;
  int end;
} Cut;

// Bin b of a node is number `node.first / 2 + b`. Each also surveys a share of the node's points.
typedef struct {
  Box box;
  // The points in the bin. Atomics on an array of these alone would queue for few lines of cache.
  int count;
  // The surveyed points in the lower half of the node's box.
  int low;
  Placed sample;
} Survey;

typedef struct ALIGNED(8) {
  int bin;
  int place;
} Ticket;

#define FOR_EACH_HOST_STEP(DO) \
  DO(ARRANGE, arrange)         \
  DO(ENCLOSE, enclose)
#define FOR_EACH_STEP(DO) \
  FOR_EACH_HOST_STEP(DO)  \
  DO(TAKE, take)          \
  DO(SURVEY, survey)      \
  DO(SPLIT, sort_samples) \
  DO(BIN, find_bin)       \
  DO(PREFIX, sum_bins)    \
  DO(MOVE, move_to_bin)   \
  DO(SETTLE, settle)      \
  DO(ORDER, order_leaf)
enum { FOR_EACH_STEP(AS_ENUMERATOR) };

#define FOR_EACH_ARGUMENT(DO)                                              \
  FOR_EACH_COMMON_ARGUMENT(DO)                                             \
  DO(integer, first)                                                       \
  DO(integer, roots)                                                       \
  DO(integer, leaf_size)                                                   \
  DO(integer, halves_space)                                                \
  /* The first node of the level, and the one that `nodes` begins with. */ \
  DO(integer, start)                                                       \
  DO(integer, base)                                                        \
  DO(GLOBAL const Node*, nodes)                                            \
  DO(GLOBAL Box*, boxes)                                                   \
  DO(GLOBAL int*, order)                                                   \
  DO(GLOBAL Point*, sorted)                                                \
  /* For each node of the level. */                                        \
  DO(GLOBAL Cut*, cuts)                                                    \
  /* For each place. */                                                    \
  DO(GLOBAL int*, owners)                                                  \
  DO(GLOBAL Placed*, placed)                                               \
  DO(GLOBAL Placed*, moved)                                                \
  DO(GLOBAL Ticket*, tickets)                                              \
  /* For each bin. */                                                      \
  DO(GLOBAL Survey*, surveys)                                              \
  DO(GLOBAL Key*, splitters)                                               \
  DO(GLOBAL int*, starts)

typedef struct {
  integer step;
  FOR_EACH_ARGUMENT(AS_FIELD)
} Arguments;

FUNCTION real along(Point point, int axis) {
  return axis == 0 ? point.at[0] : axis == 1 ? point.at[1] : point.at[2];
}

FUNCTION int longest_axis(Box box) {
  const real x = box.high.at[0] - box.low.at[0];
  const real y = box.high.at[1] - box.low.at[1];
  const real z = box.high.at[2] - box.low.at[2];
  return z > larger(x, y) ? 2 : y > x ? 1 : 0;
}

// How many of a node's points go to its first child: whole leaves, and about the `low` ones if it
// has any, or else about half. A cut that took only a few outliers would not be worth its level.
FUNCTION int size_of_first(integer size, integer low, integer leaf_size) {
  const integer most = (size - 1) / leaf_size;
  const integer wanted = max(min(low, size - size / 16), size / 16);
  const integer leaves = low == 0 ? most / 2 + 1 : (wanted + leaf_size / 2) / leaf_size;
  return (int)(max(min(leaves, most), (integer)1) * leaf_size);
}

#ifdef KERNEL
// Raises the alarm if the point is not finite.
FUNCTION void take(const Arguments* in, integer k) {
  const Placed placed = {GIVEN_POINT(in, k), (int)k};
  if (!is_finite(placed.point)) raise_alarm(in->alarm, in->stamp);
  int root = 0;
  for (int last = (int)in->roots - 1; root < last;) {
    const int middle = root + (last - root) / 2;
    if (in->nodes[middle].end <= k) {
      root = middle + 1;
    } else {
      last = middle;
    }
  }
  in->owners[k] = root;
  in->placed[k] = placed;
}

FUNCTION Key key_of(GLOBAL const Placed* placed, int axis) {
  const Placed own = *placed;
  const Key key = {along(own.point, axis), own.index};
  return key;
}

FUNCTION int precedes(Key a, Key b) {
  return (int)(a.along < b.along) | ((int)(a.along == b.along) & (int)(a.index < b.index));
}

// The node that holds a place. If that is in an earlier level, some other leaf.
FUNCTION Node node_at(const Arguments* in, integer k) {
  Node node = {0, 0, 0, 0};
  if (in->owners[k] >= in->start) node = in->nodes[in->owners[k] - in->base];
  return node;
}

FUNCTION GLOBAL Cut* cut_at(const Arguments* in, integer k) {
  return in->cuts + (in->owners[k] - in->start);
}

// The first places of a node stand for its bins. This gives their number, or 0 at any other place.
FUNCTION int bins_if_one_is_at(Node node, integer k) {
  const int size = node.end - node.first;
  if (node.child == 0 || (k - node.first) * (k - node.first) > 2 * (integer)size) return 0;
  int bins = 1;
  while (2 * bins <= size / max(bins, 2)) bins *= 2;
  return k - node.first < bins ? bins : 0;
}

FUNCTION void survey(const Arguments* in, integer k) {
  const Node node = node_at(in, k);
  const int bins = bins_if_one_is_at(node, k);
  if (bins == 0) return;
  const int bin = (int)k - node.first;
  // One from anywhere in each of as many runs, so that no regular order of the points misleads.
  const int run = (node.end - node.first) / bins;
  const unsigned scrambled = (unsigned)k * (unsigned)(k + in->start) * 2654435761U >> 12;
  Survey found;
  found.sample = in->placed[node.first + bin * run + (int)(scrambled % (unsigned)run)];
  found.box = around(found.sample.point);
  const int turns = (node.end - 1 - (int)k) / bins + 1;
  UNROLL(16)
  for (int turn = 0; turn < turns; ++turn) {
    const Placed other = in->placed[k + turn * bins];
    found.box = joined(found.box, around(other.point));
  }
  found.count = found.low = 0;
  in->surveys[node.first / 2 + bin] = found;
}

FUNCTION void sort_samples(const Arguments* in, integer k) {
  const Node node = node_at(in, k);
  const int bins = bins_if_one_is_at(node, k);
  if (bins == 0) return;
  const int bin = (int)k - node.first;
  GLOBAL const Survey* surveys = in->surveys + node.first / 2;
  Box box = surveys[bin].box;
  UNROLL(4)
  for (int other = 0; other < bins; ++other) box = joined(box, surveys[other].box);
  const int axis = longest_axis(box);
  const Key key = key_of(&surveys[bin].sample, axis);
  int rank = 0;
  UNROLL(8)
  for (int other = 0; other < bins; ++other) {
    rank += precedes(key_of(&surveys[other].sample, axis), key);
  }
  in->splitters[node.first / 2 + rank] = key;

  const int turns = in->halves_space != 0 ? (node.end - 1 - (int)k) / bins + 1 : 0;
  const real centre = along(centre_of(box), axis);
  int low = 0;
  UNROLL(16)
  for (int turn = 0; turn < turns; ++turn) {
    low += in->placed[k + turn * bins].point.at[axis] < centre ? 1 : 0;
  }
  in->surveys[node.first / 2 + bin].low = low;
  if (bin > 0) return;
  cut_at(in, k)->axis = axis;
  cut_at(in, k)->bins = bins;
}

FUNCTION void find_bin(const Arguments* in, integer k) {
  const Node node = node_at(in, k);
  if (node.child == 0) return;
  const Key key = key_of(in->placed + k, cut_at(in, k)->axis);
  Ticket ticket = {node.first / 2, 0};
  for (int step = cut_at(in, k)->bins / 2; step > 0; step /= 2) {
    if (precedes(key, in->splitters[ticket.bin + step]) == 0) ticket.bin += step;
  }
  ticket.place = ATOMIC_ADD(&in->surveys[ticket.bin].count, 1);
  in->tickets[k] = ticket;
}

FUNCTION void sum_bins(const Arguments* in, integer k) {
  const Node node = node_at(in, k);
  const int bins = bins_if_one_is_at(node, k);
  if (bins == 0) return;
  const int bin = (int)k - node.first;
  GLOBAL const Survey* surveys = in->surveys + node.first / 2;
  int first = node.first;
  int low = 0;
  UNROLL(8)
  for (int other = 0; other < bins; ++other) {
    const int count = surveys[other].count;
    first += other < bin ? count : 0;
    low += surveys[other].low;
  }
  in->starts[node.first / 2 + bin] = first;
  const int middle = node.first + size_of_first(node.end - node.first, low, in->leaf_size);
  if (middle < first || middle >= first + surveys[bin].count) return;
  GLOBAL Cut* cut = cut_at(in, k);
  cut->middle = middle;
  cut->first = first;
  cut->end = first + surveys[bin].count;
}

FUNCTION void move_to_bin(const Arguments* in, integer k) {
  if (node_at(in, k).child == 0) return;
  const Ticket ticket = in->tickets[k];
  in->moved[in->starts[ticket.bin] + ticket.place] = in->placed[k];
}

// Also hands the place down to a child.
FUNCTION void settle(const Arguments* in, integer k) {
  const Node node = node_at(in, k);
  if (node.child == 0) return;
  const Cut cut = *cut_at(in, k);
  int place = (int)k;
  if (k >= cut.first && k < cut.end) {
    const Key key = key_of(in->moved + k, cut.axis);
    place = cut.first;
    UNROLL(8)
    for (int other = cut.first; other < cut.end; ++other) {
      place += precedes(key_of(in->moved + other, cut.axis), key);
    }
  }
  in->placed[place] = in->moved[k];
  in->owners[k] = node.child + (k < cut.middle ? 0 : 1);
}

FUNCTION void order_leaf(const Arguments* in, integer k) {
  const Node leaf = in->nodes[in->owners[k]];
  const Placed own = in->placed[k];
  int place = leaf.first;
  UNROLL(8)
  for (int other = leaf.first; other < leaf.end; ++other) {
    place += in->placed[other].index < own.index ? 1 : 0;
  }
  in->order[place] = (int)in->first + own.index;
  in->sorted[place] = own.point;
}
#endif

FUNCTION void arrange(const Arguments* in, integer place) {
  const integer k = in->order[place] - in->first;
  in->sorted[place] = GIVEN_POINT(in, k);
}

FUNCTION void enclose(const Arguments* in, integer item) {
  const Node node = in->nodes[in->start + item];
  const real infinity = in->infinity;
  Box box = {{{infinity, infinity, infinity}}, {{-infinity, -infinity, -infinity}}};
  if (node.child != 0) {
    box = joined(in->boxes[node.child], in->boxes[node.child + 1]);
  } else {
    for (int k = node.first; k < node.end; ++k) box = joined(box, around(in->sorted[k]));
  }
  in->boxes[in->start + item] = box;
}
// NOLINTEND(modernize-use-using,modernize-loop-convert)
