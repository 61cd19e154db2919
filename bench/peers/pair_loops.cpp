// Pair sums as one would write them by hand. The benchmark compiles them for the machine at hand
// with g++ -Ofast, under which the inner loops are vectorised and call libmvec.
//
// `table` holds, one after the other, the rows' x y z and the columns' x y z and weights.

#include <cmath>

namespace {

template <class Kernel>
void radial_sum(long size, const float* __restrict table, float* __restrict sums, Kernel kernel) {
  const auto field = [&](long k) { return table + k * size; };
  const float* x = field(3);
  const float* y = field(4);
  const float* z = field(5);
  const float* weight = field(6);
#pragma omp parallel for
  for (long i = 0; i < size; ++i) {
    const float xi = field(0)[i];
    const float yi = field(1)[i];
    const float zi = field(2)[i];
    float sum = 0;
    for (long j = 0; j < size; ++j) {
      const float dx = xi - x[j];
      const float dy = yi - y[j];
      const float dz = zi - z[j];
      sum += weight[j] * kernel(dx * dx + dy * dy + dz * dz);
    }
    sums[i] = sum;
  }
}

}  // namespace

extern "C" void gaussian(long size, const float* table, float sharpness, float* sums) {
  radial_sum(size, table, sums, [=](float r2) { return std::exp(-sharpness * r2); });
}

extern "C" void matern(long size, const float* table, float sharpness, float* sums) {
  radial_sum(size, table, sums, [=](float r2) {
    const float s = sharpness * std::sqrt(r2);
    return (1 + s + s * s / 3) * std::exp(-s);
  });
}

extern "C" void stokeslet(long size, const float* __restrict table, float /*sharpness*/,
                          float* __restrict sums) {
  const auto at = [=](long field, long k) { return table[field * size + k]; };
#pragma omp parallel for
  for (long i = 0; i < size; ++i) {
    float ux = 0;
    float uy = 0;
    float uz = 0;
    for (long j = 0; j < size; ++j) {
      const float dx = at(0, i) - at(3, j);
      const float dy = at(1, i) - at(4, j);
      const float dz = at(2, i) - at(5, j);
      const float inverse = 1 / std::sqrt(dx * dx + dy * dy + dz * dz);
      const float along = (at(6, j) * dx + at(7, j) * dy + at(8, j) * dz) * inverse * inverse;
      ux += (at(6, j) + along * dx) * inverse;
      uy += (at(7, j) + along * dy) * inverse;
      uz += (at(8, j) + along * dz) * inverse;
    }
    sums[3 * i] = ux;
    sums[3 * i + 1] = uy;
    sums[3 * i + 2] = uz;
  }
}
