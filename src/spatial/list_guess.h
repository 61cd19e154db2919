// The step that guesses how far a row's nearest neighbours lie.

// A bound that `wanted` of the values reach, and few more, by bisecting its logarithm. The count is
// a power of two from 32 on: the CPU's compiler vectorises loops of a fixed length.
FUNCTION real bound_of_least(const Arguments* in, const real* values, int count, int wanted) {
  const real share = 1 / (real)count;
  real sums[8] = {0, 0, 0, 0, 0, 0, 0, 0};
  for (const real* block = values; block < values + count; block += 8) {
    for (int k = 0; k < 8; ++k) sums[k] += block[k] < in->infinity ? block[k] * share : 0;
  }
  real trial =
      (sums[0] + sums[1] + (sums[2] + sums[3]) + (sums[4] + sums[5] + (sums[6] + sums[7]))) / 2;
  real below = 0;
  real above = in->infinity;
  real stride = 2;
  for (int turn = 0; turn < 24 && below * (real)1.05f < above; ++turn) {
    int reached = 0;
    for (const real* block = values; block < values + count; block += 32) {
      for (int k = 0; k < 32; ++k) reached += block[k] <= trial ? 1 : 0;
    }
    above = reached >= wanted ? trial : above;
    below = reached >= wanted ? below : trial;
    if (reached >= wanted && reached <= wanted + wanted / 8) break;
    // Until there are both bounds, the steps grow.
    trial = below == 0              ? above / stride
            : above == in->infinity ? below * stride
                                    : below * sqrt(above / below);
    stride *= stride;
  }
  return above;
}

// A radius around a row that holds the wanted number of columns: that of the nearest ones in a
// node near it, which has several times as many. A large node is dealt out into samples, each of
// which must give its share.
FUNCTION void guess(const Arguments* in, integer row) {
  const Point point = in->row_sorted[row];
  const int wanted = (int)in->number;
  Node node = in->nodes[0];
  const int all = node.end;
  int window = 32;
  while (window < 6 * wanted) window *= 2;
  while (node.child != 0 && node.end - node.first > window) {
    const bool is_second =
        gap2(in->boxes[node.child + 1], point) < gap2(in->boxes[node.child], point);
    node = in->nodes[node.child + (is_second ? 1 : 0)];
  }
  // The window is the node, and as many of the places around it as make a power of two.
  const int first = max(min(node.first - (window - node.end + node.first) / 2, all - window), 0);
  const int count = min(window, (int)MOST_SAMPLES);
  const int samples = window / count;
  real values[MOST_SAMPLES];
  real radius2 = 0;
  for (int sample = 0; sample < samples; ++sample) {
    if (samples == 1 && window <= all) {
      // The usual case, in a form that the CPU's compiler vectorises.
      for (int block = 0; block < count; block += 32) {
        GLOBAL const Point* near = in->sorted + first + block;
        for (int k = 0; k < 32; ++k) values[block + k] = squared_distance(near[k], point);
      }
    } else {
      for (int k = 0; k < count; ++k) {
        const int at = first + k * samples + sample;
        values[k] = at < all ? squared_distance(in->sorted[at], point) : in->infinity;
      }
    }
    radius2 = larger(radius2, bound_of_least(in, values, count, (wanted - 1) / samples + 1));
  }
  // A little more than a job will ask for, since that allows for its rounding.
  in->row_radii[row] = sqrt(radius2 + 4096 * in->tiny) * (real)1.001f;
}
