// What the four threads of a team pass to each other, by shuffles. The whole warp must take part.

#define FOR_EACH_OF_FOUR(k) UNROLL(4) for (int k = 0; k < 4; ++k)

template <class T>
FUNCTION T from_member(T value, int member) {
  constexpr int count = (sizeof(T) + 3) / 4;
  unsigned words[count] = {};
  memcpy(words, &value, sizeof(T));
  UNROLL(count)
  for (int k = 0; k < count; ++k) words[k] = __shfl_sync(~0U, words[k], member, 4);
  memcpy(&value, words, sizeof(T));
  return value;
}

template <class T, class Combine>
FUNCTION T over_team(T value, const Combine& combine) {
  value = combine(value, from_member(value, MEMBER ^ 1));
  return combine(value, from_member(value, MEMBER ^ 2));
}

struct Add {
  template <class T>
  FUNCTION T operator()(T a, T b) const {
    return a + b;
  }
};

// Keeps the compiler from holding what is derived from a value in registers for a later use.
template <class T>
FUNCTION T opaque(T value) {
  if constexpr (sizeof(T) == 4) asm volatile("" : "+f"(value));
  return value;
}
