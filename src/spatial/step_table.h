// Follows a text of steps in a struct, and gives a Stepper what it needs of that text.

#define AS_SLOT(type, name) backend::Slot::of(in.name),
#define AS_KERNEL_NAME(STEP, function) "step_" #STEP,
#define AS_CASE(STEP, function)                                         \
  case STEP:                                                            \
    for (integer item = first; item < end; ++item) function(&in, item); \
    break;

static constexpr std::array kernel_names{FOR_EACH_STEP(AS_KERNEL_NAME)};

static auto slots(integer first, const Arguments& in) {
  return std::array { backend::Slot::of(first), FOR_EACH_ARGUMENT(AS_SLOT) };
}

// A copy of the arguments, so that the compiler knows that no store changes them.
static void run_items(const Arguments in, integer first, integer end) {
  switch (in.step) {
    FOR_EACH_HOST_STEP(AS_CASE)
    default:
      break;
  }
}

#undef AS_SLOT
#undef AS_KERNEL_NAME
#undef AS_CASE
#undef FOR_EACH_ARGUMENT
#undef FOR_EACH_STEP
#undef FOR_EACH_HOST_STEP
