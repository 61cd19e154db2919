// Small-angle scattering by spheroids of many sizes, in the style of a SasView model.
// Whoever reads this file defines a Gauss-Legendre rule on [-1, 1]: GAUSS_N, NODES and WEIGHTS.

static const double gauss_z[GAUSS_N] = {NODES};
static const double gauss_w[GAUSS_N] = {WEIGHTS};

// 3 j1(x) / x. Near 0 the closed form cancels.
static double sphere_amplitude(double x) {
  if (x < 0.05) return 1 - x * x / 10 * (1 - x * x / 28 * (1 - x * x / 54));
  return 3 * (sin(x) - x * cos(x)) / (x * x * x);
}

// The squared amplitude, averaged over the cosine u between q and the axis.
static double orientation_average(double q, double radius, double aspect) {
  double sum = 0;
  for (int i = 0; i < GAUSS_N; i++) {
    const double u = (gauss_z[i] + 1) / 2;
    const double amplitude = sphere_amplitude(q * radius * sqrt(1 + u * u * (aspect * aspect - 1)));
    sum += gauss_w[i] / 2 * amplitude * amplitude;
  }
  return sum;
}

// The logarithm of the radius is normal, and is followed to 4 standard deviations.
double Iq(double q, double scale, double median, double spread, double aspect, double background) {
  double intensity = 0, norm = 0;
  for (int j = 0; j < GAUSS_N; j++) {
    const double t = 4 * gauss_z[j];
    const double size = exp(spread * t);
    const double weight = gauss_w[j] * exp(-t * t / 2) * pow(size, 6);
    intensity += weight * orientation_average(q, median * size, aspect);
    norm += weight;
  }
  return scale * intensity / norm + background;
}
