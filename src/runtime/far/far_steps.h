// The steps of a far field, which is all of it that does not call the user's function. `real` is
// the job's precision.
//
// A cell's proxies are a grid of Chebyshev points in its box. The records of one side are its
// points in the tree's order, and then the proxies of each cell. To its parent, a cell's proxies
// are points like any others, so one step serves every level on the way up, and one on the way
// down.

// NOLINTBEGIN(modernize-use-using,modernize-loop-convert,modernize-macro-to-enum)
#define FOR_EACH_STEP(DO) \
  DO(TAKE, take)          \
  DO(GATHER, gather)      \
  DO(SPACE, space)        \
  DO(PLACE, place)        \
  DO(WEIGH, weigh)        \
  DO(ASCEND, ascend)      \
  DO(TAIL, tail)          \
  DO(DOUBT, doubt)        \
  DO(INHERIT, inherit)    \
  DO(DESCEND, descend)    \
  DO(COMBINE, combine)    \
  DO(MEASURE, measure)    \
  DO(PICK, pick)          \
  DO(SCATTER, scatter)
#define FOR_EACH_HOST_STEP FOR_EACH_STEP
enum { FOR_EACH_STEP(AS_ENUMERATOR) };
/// What COMBINE notes for each row and result.
enum { SIZE_MARK, FACTOR_MARK, ROW_RISK_MARK, COLUMN_RISK_MARK, MARK_COUNT };
/// The most records of a task, and those that share a norm.
enum { TASK_RECORDS = 64, CHUNK_RECORDS = 256 };
/// Of the three axes together.
enum { MOST_NODES = 50 };
/// Records that are interpolated together: one load of a GPU, or a processor's vectors.
enum { DEVICE_BLOCK = 4, HOST_BLOCK = 16 };
#ifdef KERNEL
enum { BLOCK = DEVICE_BLOCK };
#else
enum { BLOCK = HOST_BLOCK };
#endif
enum { TASK_BLOCKS = (int)TASK_RECORDS / BLOCK };

typedef struct ALIGNED(16) {
  real of[BLOCK];
} Block;

/// Records that one cell is interpolated to or from.
typedef struct {
  int cell;
  int first;
  int count;
} Task;

typedef struct {
  int parent;
  int first_task;
  int end_task;
} Family;

#define FOR_EACH_ARGUMENT(DO)                                          \
  FOR_EACH_COMMON_ARGUMENT(DO)                                         \
  /* The cell, the task or the row that item 0 is about. */            \
  DO(integer, first)                                                   \
  DO(integer, end)                                                     \
  /* An array of the caller's, or any other that is copied. */         \
  DO(GLOBAL void*, array)                                              \
  DO(integer, is_double)                                               \
  DO(integer, offset)                                                  \
  DO(integer, width)                                                   \
  DO(GLOBAL void*, copy)                                               \
  DO(integer, component)                                               \
  DO(GLOBAL int*, order)                                               \
  /* One side. An axis that is flat or absent has one node. */         \
  DO(integer, dimensions)                                              \
  DO(integer, points)                                                  \
  DO(integer, x_nodes)                                                 \
  DO(integer, y_nodes)                                                 \
  DO(integer, z_nodes)                                                 \
  DO(GLOBAL const real*, boxes)                                        \
  DO(GLOBAL real*, grids)                                              \
  DO(GLOBAL const Family*, families)                                   \
  DO(GLOBAL const Task*, tasks)                                        \
  DO(GLOBAL real*, positions)                                          \
  /* For each record, the columns' weights or the rows' potentials. */ \
  DO(GLOBAL real*, values)                                             \
  /* Likewise the tails of the weights, or the potentials of those. */ \
  DO(GLOBAL real*, tails)                                              \
  DO(integer, channels)                                                \
  DO(integer, parts)                                                   \
  DO(GLOBAL void*, bases)                                              \
  DO(GLOBAL real*, doubts)                                             \
  DO(real, usual_error)                                                \
  DO(GLOBAL const real*, factors)                                      \
  DO(integer, factor_count)                                            \
  /* Indices or reals from the host, as each step says. */             \
  DO(GLOBAL const int*, table)                                         \
  DO(GLOBAL real*, numbers)                                            \
  DO(GLOBAL real*, marks)                                              \
  DO(integer, mark_count)

typedef struct {
  integer step;
  FOR_EACH_ARGUMENT(AS_FIELD)
} Arguments;

FUNCTION real greater_of(real a, real b) { return a > b || a != a ? a : b; }

FUNCTION int nodes_along(const Arguments* in, int axis) {
  return (int)(axis == 0 ? in->x_nodes : axis == 1 ? in->y_nodes : in->z_nodes);
}

FUNCTION int nodes_before(const Arguments* in, int axis) {
  return (int)((axis > 0 ? in->x_nodes : 0) + (axis > 1 ? in->y_nodes : 0) +
               (axis > 2 ? in->z_nodes : 0));
}

FUNCTION integer proxy_count(const Arguments* in) {
  return in->x_nodes * in->y_nodes * in->z_nodes;
}

FUNCTION integer first_proxy(const Arguments* in, integer cell) {
  return in->points + cell * proxy_count(in);
}

/// The nodes, the barycentric weight of each, and one over half the side.
FUNCTION GLOBAL real* grid_of(const Arguments* in, integer cell, int axis) {
  return in->grids + cell * (2 * nodes_before(in, 3) + 3) + (2 * nodes_before(in, axis) + axis);
}

/// Raises the alarm if a coordinate differs from that in `positions`, which it replaces unless
/// `parts` is set.
FUNCTION void take(const Arguments* in, integer point) {
  const integer from = in->offset + point * in->width;
#if defined(cl_khr_fp64) || !defined(__OPENCL_VERSION__)
  const real x = in->is_double ? (real)((GLOBAL const double*)in->array)[from]
                               : (real)((GLOBAL const float*)in->array)[from];
#else
  const real x = ((GLOBAL const float*)in->array)[from];
#endif
  GLOBAL real* kept = in->positions + point * in->dimensions + in->component;
  if (!(*kept == x)) raise_alarm(in->alarm, in->stamp);
  if (in->parts == 0) *kept = x;
}

/// A record is `width` words of 16 bits.
FUNCTION void gather(const Arguments* in, integer record) {
  GLOBAL const unsigned short* from =
      (GLOBAL const unsigned short*)in->array + in->offset + in->order[record] * in->width;
  GLOBAL unsigned short* to = (GLOBAL unsigned short*)in->copy + record * in->width;
  for (integer k = 0; k < in->width; ++k) to[k] = from[k];
}

FUNCTION void scatter(const Arguments* in, integer row) {
  GLOBAL const real* from = (GLOBAL const real*)in->copy + row * in->width;
  const integer to = in->offset + in->order[row] * in->width;
  for (integer k = 0; k < in->width; ++k) {
#if defined(cl_khr_fp64) || !defined(__OPENCL_VERSION__)
    if (in->is_double) ((GLOBAL double*)in->array)[to + k] = from[k];
#endif
    if (!in->is_double) ((GLOBAL float*)in->array)[to + k] = (float)from[k];
  }
}

/// `numbers` has the Chebyshev points of each axis. The weights are those of the nodes as they have
/// been rounded, so a small box far from the origin loses nothing.
FUNCTION void space(const Arguments* in, integer item) {
  const int axis = (int)(item % 3);
  const int count = nodes_along(in, axis);
  GLOBAL real* grid = grid_of(in, item / 3, axis);
  const real half_side = in->boxes[2 * item + 1];
  const real scale = count > 1 ? 1 / half_side : 0;
  for (int k = 0; k < count; ++k) {
    grid[k] = in->boxes[2 * item] + half_side * in->numbers[nodes_before(in, axis) + k];
  }
  for (int k = 0; k < count; ++k) {
    real product = 1;
    for (int m = 0; m < count; ++m) product *= m == k ? 1 : (grid[k] - grid[m]) * scale;
    grid[count + k] = 1 / product;
  }
  grid[count + count] = scale;
}

FUNCTION void place(const Arguments* in, integer proxy) {
  int rest = (int)(proxy % proxy_count(in));
  for (int axis = 0; axis < in->dimensions; ++axis) {
    in->positions[(in->points + proxy) * in->dimensions + axis] =
        grid_of(in, proxy / proxy_count(in), axis)[rest % nodes_along(in, axis)];
    rest /= nodes_along(in, axis);
  }
}

typedef struct {
  Block at[MOST_NODES];
} Basis;

/// The Lagrange polynomials of a cell at `count` records, as products that divide by nothing.
FUNCTION void evaluate(const Arguments* in, integer cell, integer first, int count, Basis* basis) {
  for (int axis = 0; axis < 3; ++axis) {
    const int nodes = nodes_along(in, axis);
    const int before = nodes_before(in, axis);
    GLOBAL const real* grid = grid_of(in, cell, axis);
    const real scale = grid[nodes + nodes];
    real x[BLOCK];
    real left[BLOCK];
    real right[BLOCK];
    for (int b = 0; b < BLOCK; ++b) {
      x[b] = nodes > 1 && b < count ? in->positions[(first + b) * in->dimensions + axis] : grid[0];
      left[b] = right[b] = 1;
    }
    for (int k = 0; k < nodes; ++k) {
      const real node = grid[k];
      const real weight = grid[nodes + k];
      for (int b = 0; b < BLOCK; ++b) {
        basis->at[before + k].of[b] = left[b] * weight;
        left[b] *= (x[b] - node) * scale;
      }
    }
    for (int k = nodes - 1; k >= 0; --k) {
      const real node = grid[k];
      for (int b = 0; b < BLOCK; ++b) {
        basis->at[before + k].of[b] *= right[b];
        right[b] *= (x[b] - node) * scale;
      }
    }
  }
}

/// For a block of a task's records, `bases` gets the polynomials, and then each channel's weights.
FUNCTION void weigh(const Arguments* in, integer item) {
  const Task task = in->tasks[in->first + item / TASK_BLOCKS];
  const int start = (int)(item % TASK_BLOCKS) * BLOCK;
  if (start >= task.count) return;
  Basis basis;
  evaluate(in, task.cell, task.first + start, task.count - start, &basis);
  const int nodes = nodes_before(in, 3);
  GLOBAL Block* own = (GLOBAL Block*)in->bases + item * (nodes + in->channels);
  for (int k = 0; k < nodes; ++k) own[k] = basis.at[k];
  for (integer channel = 0; channel < in->channels; ++channel) {
    GLOBAL const real* values = in->values + (task.first + start) * in->channels + channel;
    Block weights;
    for (int b = 0; b < BLOCK; ++b) {
      weights.of[b] = start + b < task.count ? values[b * in->channels] : 0;
    }
    own[nodes + channel] = weights;
  }
}

/// One weight of a proxy, from `bases`, which begin with the first task of cell `first`.
FUNCTION void ascend(const Arguments* in, integer item) {
  const int proxies = (int)proxy_count(in);
  const integer cell = in->first + item / (proxies * in->channels);
  const int value = (int)(item % (proxies * in->channels));
  const int proxy = value / (int)in->channels;
  const int x_nodes = (int)in->x_nodes;
  const int y_nodes = (int)in->y_nodes;
  const int x = proxy % x_nodes;
  const int y = x_nodes + proxy / x_nodes % y_nodes;
  const int z = x_nodes + y_nodes + proxy / x_nodes / y_nodes;
  const int channel = nodes_before(in, 3) + value % (int)in->channels;
  const int stride = nodes_before(in, 3) + (int)in->channels;
  Block sums;
  for (int b = 0; b < BLOCK; ++b) sums.of[b] = 0;
  for (int t = in->families[cell].first_task; t < in->families[cell].end_task; ++t) {
    const integer place = t - in->families[in->first].first_task;
    GLOBAL const Block* own = (GLOBAL const Block*)in->bases + place * TASK_BLOCKS * stride;
    const int blocks = (in->tasks[t].count + BLOCK - 1) / BLOCK;
    UNROLL(4)
    for (int n = 0; n < blocks; ++n, own += stride) {
      for (int b = 0; b < BLOCK; ++b) {
        sums.of[b] += own[x].of[b] * own[y].of[b] * (own[z].of[b] * own[channel].of[b]);
      }
    }
  }
  real sum = 0;
  for (int b = 0; b < BLOCK; ++b) sum += sums.of[b];
  in->values[first_proxy(in, cell) * in->channels + value] = sum;
}

/// The potential of the weights' tails is about what one node fewer would change, so it shows each
/// row how well its columns are interpolated. Along each axis, the tail is the highest Chebyshev
/// polynomial, which the barycentric weights give, times the weights' moment of that degree. Half
/// of the next moment is added, since symmetry often makes one of the two vanish.
FUNCTION void tail(const Arguments* in, integer item) {
  const integer proxy = item / in->channels - in->points;
  real sum = 0;
  for (int axis = 0, stride = 1; proxy >= 0 && axis < 3; stride *= nodes_along(in, axis++)) {
    const int nodes = nodes_along(in, axis);
    if (nodes == 1) continue;
    const integer cell = proxy / proxy_count(in);
    const int own = (int)(proxy / stride % nodes);
    GLOBAL const real* grid = grid_of(in, cell, axis);
    real moment = 0;
    real total = 0;
    for (int k = 0; k < nodes; ++k) {
      const real weight = grid[nodes + k];
      const real t = (grid[k] - in->boxes[2 * (3 * cell + axis)]) * grid[nodes + nodes];
      moment += weight * (1 + t) * in->values[item + in->channels * (k - own) * stride];
      total += weight * weight;
    }
    sum += grid[nodes + own] / total * moment;
  }
  in->tails[item] = sum;
}

/// Adds a cell's potentials to those of a block of records. Odd items do the same for the tails.
FUNCTION void descend(const Arguments* in, integer item) {
  const Task task = in->tasks[in->first + item / (2 * TASK_BLOCKS)];
  const int start = (int)(item / 2 % TASK_BLOCKS) * BLOCK;
  if (start >= task.count) return;
  GLOBAL real* potentials = item % 2 == 0 ? in->values : in->tails;
  Basis basis;
  evaluate(in, task.cell, task.first + start, task.count - start, &basis);
  const int x_nodes = (int)in->x_nodes;
  const int y_nodes = (int)in->y_nodes;
  for (integer channel = 0; channel < in->channels; ++channel) {
    GLOBAL const real* value = potentials + first_proxy(in, task.cell) * in->channels + channel;
    real sums[BLOCK];
    for (int b = 0; b < BLOCK; ++b) sums[b] = 0;
    for (int z = x_nodes + y_nodes; z < nodes_before(in, 3); ++z) {
      for (int y = x_nodes; y < x_nodes + y_nodes; ++y) {
        real line[BLOCK];
        for (int b = 0; b < BLOCK; ++b) line[b] = 0;
        for (int k = 0; k < x_nodes; ++k, value += in->channels) {
          const real potential = *value;
          for (int b = 0; b < BLOCK; ++b) line[b] += potential * basis.at[k].of[b];
        }
        for (int b = 0; b < BLOCK; ++b) sums[b] += line[b] * basis.at[y].of[b] * basis.at[z].of[b];
      }
    }
    for (int b = 0; b < BLOCK; ++b) {
      if (start + b < task.count)
        potentials[(task.first + start + b) * in->channels + channel] += sums[b];
    }
  }
}

/// How far to distrust one potential of a cell: by its highest Chebyshev coefficient along any
/// line, which the barycentric weights give, and by the usual error for its size.
FUNCTION void doubt(const Arguments* in, integer item) {
  const integer cell = item / in->channels;
  GLOBAL const real* values =
      in->values + first_proxy(in, cell) * in->channels + item % in->channels;
  const int proxies = (int)proxy_count(in);
  real most = 0;
  for (int k = 0; k < proxies; ++k) {
    most = greater_of(most, in->usual_error * fabs(values[k * in->channels]));
  }
  int stride = 1;
  for (int axis = 0; axis < 3; ++axis) {
    const int nodes = nodes_along(in, axis);
    GLOBAL const real* weights = grid_of(in, cell, axis) + nodes;
    real total = 0;
    for (int k = 0; k < nodes; ++k) total += fabs(weights[k]);
    const real scale = 1 / total;
    for (int line = 0; nodes > 1 && line < proxies / nodes; ++line) {
      const int start = line % stride + line / stride * stride * nodes;
      real highest = 0;
      for (int k = 0; k < nodes; ++k) {
        highest += weights[k] * scale * values[(start + k * stride) * in->channels];
      }
      most = greater_of(most, fabs(highest));
    }
    stride *= nodes;
  }
  in->doubts[2 * item] = most;
}

FUNCTION void inherit(const Arguments* in, integer item) {
  real sum = 0;
  for (integer cell = item / in->channels; cell >= 0; cell = in->families[cell].parent) {
    sum += in->doubts[2 * (cell * in->channels + item % in->channels)];
  }
  in->doubts[2 * item + 1] = sum;
}

/// Adds the far field to the near field of one result, which is `array`, and marks the row. For
/// each number from `offset` on, `table` has where its potentials begin, and after `parts` entries
/// it has the row factor of each potential. A near field that is not finite raises the alarm.
FUNCTION void combine(const Arguments* in, integer item) {
  const Task task = in->tasks[item / TASK_RECORDS];
  if (task.first >= in->points || item % TASK_RECORDS >= task.count) return;
  const integer row = task.first + item % TASK_RECORDS;
  real size = 0;
  real largest_factor = 0;
  real row_risk = 0;
  real column_risk = 0;
  for (integer k = 0; k < in->width; ++k) {
    GLOBAL real* sum = (GLOBAL real*)in->array + row * in->width + k;
    // No far field can mend it, so this is the direct result too.
    const bool is_lost = !isfinite(*sum);
    if (is_lost) raise_alarm(in->alarm, in->stamp);
    for (int p = in->table[in->offset + k]; !is_lost && p < in->table[in->offset + k + 1]; ++p) {
      const real factor = in->factors[row * in->factor_count + in->table[in->parts + p]];
      const real potential = in->values[row * in->channels + p];
      *sum += factor * potential;
      largest_factor = greater_of(largest_factor, fabs(factor));
      column_risk += fabs(factor * in->tails[row * in->channels + p]);
      row_risk += fabs(factor) * (in->doubts[2 * (task.cell * in->channels + p) + 1] +
                                  in->usual_error * fabs(potential));
    }
    if (!is_lost) size = k == 0 ? fabs(*sum) : hypot(size, *sum);
  }
  GLOBAL real* marks = in->marks + row * in->mark_count + in->component * MARK_COUNT;
  marks[SIZE_MARK] = size;
  marks[FACTOR_MARK] = largest_factor;
  marks[ROW_RISK_MARK] = row_risk;
  marks[COLUMN_RISK_MARK] = column_risk;
}

/// The 2-norm of one channel over a chunk of records. It is scaled, so that no square leaves the
/// range.
FUNCTION void measure(const Arguments* in, integer item) {
  const integer first = in->first + item / in->channels * CHUNK_RECORDS;
  const integer count = min(in->end - first, (integer)CHUNK_RECORDS);
  GLOBAL const real* values = in->values + first * in->channels + item % in->channels;
  real largest = 0;
  for (integer k = 0; k < count; ++k) largest = greater_of(largest, fabs(values[k * in->channels]));
  real sum = 0;
  for (integer k = 0; k < count && largest != 0; ++k) {
    const real scaled = values[k * in->channels] / largest;
    sum += scaled * scaled;
  }
  in->numbers[item] = largest * sqrt(sum);
}

/// `numbers` starts with the divisor of each mark, and then the weight that all rows have.
FUNCTION real weight_of(const Arguments* in, integer row) {
  real weight = in->numbers[in->mark_count];
  for (integer k = 0; k < in->mark_count; ++k) {
    const real share =
        in->numbers[k] > 0 ? in->marks[row * in->mark_count + k] / in->numbers[k] : 0;
    weight += share * share;
  }
  return weight;
}

/// Draws a row of chunk `table[item]` by its weight. It replaces its own entry of `numbers`, which
/// is from 0 to 1, by that weight.
FUNCTION void pick(const Arguments* in, integer item) {
  const integer first = in->first + (integer)in->table[item] * CHUNK_RECORDS;
  const integer end = min(in->end, first + CHUNK_RECORDS);
  GLOBAL real* own = in->numbers + in->mark_count + 1 + item;
  real rest = 0;
  for (integer row = first; row < end; ++row) rest += weight_of(in, row);
  rest *= *own;
  integer row = first;
  for (; row + 1 < end && rest > weight_of(in, row); ++row) rest -= weight_of(in, row);
  in->order[item] = (int)row;
  *own = weight_of(in, row);
}
// NOLINTEND(modernize-use-using,modernize-loop-convert,modernize-macro-to-enum)
