// Finds the centres of ten thousand spots of light, each in an image of 7 x 7 photon counts.

#include <cstdio>
#include <inlace/inlace.hpp>
#include <random>
#include <vector>

int main() {
  using namespace inlace;
  const auto spot = [](auto pixel, auto height, auto x, auto y, auto width, auto floor) {
    const auto r2 = math::square(pixel[0] - x) + math::square(pixel[1] - y);
    return height * math::exp(-r2 / (2 * width * width)) + floor;
  };
  std::vector<math::Vec<float, 2>> pixels;
  for (int y = 0; y < 7; ++y) {
    for (int x = 0; x < 7; ++x) pixels.push_back({float(x), float(y)});
  }

  std::mt19937 random;
  std::vector<double> true_x(10'000);
  std::vector<int> images;
  for (double& x : true_x) {
    x = std::uniform_real_distribution(2.5, 3.5)(random);
    for (const auto& pixel : pixels) {
      images.push_back(std::poisson_distribution(spot(pixel, 200.0, x, 3.0, 1.2, 10.0))(random));
    }
  }

  const std::vector<float> start{150, 3, 3, 1, 5};
  const Fits<float> fits = fit_batch(spot, pixels, images, start, {.loss = Loss::poisson});

  // If the standard errors are right, this is 1 to within about a hundredth.
  double mean_square = 0;
  for (std::size_t k = 0; k < true_x.size(); ++k) {
    if (!fits.reports[k].converged()) return 1;
    mean_square += math::square((fits.params[5 * k + 1] - true_x[k]) / fits.sd[5 * k + 1]) / 1e4;
  }
  std::printf("errors of x, in their standard errors: %.3f\n", math::sqrt(mean_square));
  return math::abs(mean_square - 1) < 0.06 ? 0 : 1;
}
