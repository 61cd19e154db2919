// The steps that look for a coordinate or a radius that makes no sense. Both come as the axis x.

// NOLINTBEGIN(modernize-use-using)
#define FOR_EACH_STEP(DO) \
  DO(COORDINATES, check)  \
  DO(RADII, check)
#define FOR_EACH_HOST_STEP FOR_EACH_STEP
enum { FOR_EACH_STEP(AS_ENUMERATOR) };

#define FOR_EACH_ARGUMENT(DO)                                                     \
  FOR_EACH_COMMON_ARGUMENT(DO)                                                    \
  /* The least radius whose square does not vanish, and the largest that fits. */ \
  DO(real, smallest)                                                              \
  DO(real, largest)

typedef struct {
  integer step;
  FOR_EACH_ARGUMENT(AS_FIELD)
} Arguments;

FUNCTION bool is_sensible(const Arguments* in, real given) {
  if (in->step == COORDINATES) return isfinite(given);
  const bool has_square = given >= in->smallest && given <= 1 / in->smallest;
  return given <= in->largest && (has_square || given == 0 || given == in->infinity);
}

FUNCTION void check(const Arguments* in, integer item) {
  if (!is_sensible(in, in->x[item])) raise_alarm(in->alarm, in->stamp);
}
// NOLINTEND(modernize-use-using)
