// What all texts of steps have in common. `real` is the positions' type.

// NOLINTBEGIN(modernize-use-using,modernize-loop-convert)
typedef struct {
  real at[3];
} Point;

typedef struct {
  Point low;
  Point high;
} Box;

// As Tree::Node.
typedef struct {
  int first;
  int end;
  int child;
  int next;
} Node;

// Every text's arguments begin with the number of the step, and then these.
#define FOR_EACH_COMMON_ARGUMENT(DO)                                                 \
  DO(integer, items)                                                                 \
  /* The caller's coordinates. A stride of zero means that there is no such axis. */ \
  DO(GLOBAL const real*, x)                                                          \
  DO(integer, x_offset)                                                              \
  DO(integer, x_stride)                                                              \
  DO(GLOBAL const real*, y)                                                          \
  DO(integer, y_offset)                                                              \
  DO(integer, y_stride)                                                              \
  DO(GLOBAL const real*, z)                                                          \
  DO(integer, z_offset)                                                              \
  DO(integer, z_stride)                                                              \
  DO(real, infinity)                                                                 \
  /* An item raises the alarm by writing the stamp, so it never needs clearing. */   \
  DO(GLOBAL integer*, alarm)                                                         \
  DO(integer, stamp)

#define AS_FIELD(type, name) type name;
#define AS_ENUMERATOR(STEP, function) STEP,

#define GIVEN_POINT(in, k)                                                           \
  point_at((in)->x[(k) * (in)->x_stride + (in)->x_offset],                           \
           (in)->y_stride == 0 ? 0 : (in)->y[(k) * (in)->y_stride + (in)->y_offset], \
           (in)->z_stride == 0 ? 0 : (in)->z[(k) * (in)->z_stride + (in)->z_offset])

// Many items may store the same stamp at once. Only C++ needs an atomic store for that.
FUNCTION void raise_alarm(GLOBAL integer* alarm, integer stamp) {
#ifdef KERNEL
  *alarm = stamp;
#else
  std::atomic_ref(*alarm).store(stamp, std::memory_order_relaxed);
#endif
}

FUNCTION real larger(real a, real b) { return a > b ? a : b; }
FUNCTION real smaller(real a, real b) { return a < b ? a : b; }

FUNCTION Point point_at(real x, real y, real z) {
  const Point point = {{x, y, z}};
  return point;
}

FUNCTION bool is_finite(Point point) {
  return isfinite(point.at[0]) && isfinite(point.at[1]) && isfinite(point.at[2]);
}

FUNCTION Box around(Point point) {
  const Box box = {point, point};
  return box;
}

FUNCTION Point centre_of(Box box) {
  return point_at(box.low.at[0] / 2 + box.high.at[0] / 2, box.low.at[1] / 2 + box.high.at[1] / 2,
                  box.low.at[2] / 2 + box.high.at[2] / 2);
}

FUNCTION Box joined(Box a, Box b) {
  UNROLL(3)
  for (int axis = 0; axis < 3; ++axis) {
    // Each form takes one instruction only where it stands.
#ifdef KERNEL
    a.low.at[axis] = fmin(a.low.at[axis], b.low.at[axis]);
    a.high.at[axis] = fmax(a.high.at[axis], b.high.at[axis]);
#else
    a.low.at[axis] = smaller(a.low.at[axis], b.low.at[axis]);
    a.high.at[axis] = larger(a.high.at[axis], b.high.at[axis]);
#endif
  }
  return a;
}
// NOLINTEND(modernize-use-using,modernize-loop-convert)
