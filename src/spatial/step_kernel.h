// Follows a text of steps, and makes a kernel of each, which takes only the registers that it
// needs.

#define AS_PARAMETER(type, name) , type name
#define AS_VALUE(type, name) name,
#define AS_KERNEL(STEP, function)                                               \
  KERNEL void step_##STEP(integer first_item FOR_EACH_ARGUMENT(AS_PARAMETER)) { \
    const Arguments in = { STEP, FOR_EACH_ARGUMENT(AS_VALUE) };                 \
    const integer item = first_item + GROUP * GROUP_SIZE + THREAD;              \
    if (item < items) function(&in, item);                                      \
  }
FOR_EACH_STEP(AS_KERNEL)
