// bench_batch_fits DEVICE host|device SIDE default|loose SPOTS.npy RESULT.npy [MODEL [PSF.npy]]
//
// MODEL is round, which is the default, elliptic, cauchy or spline. For the last, PSF has a
// column for each depth and a line for each place in a square. Each line of SPOTS holds a start of
// its parameters and an image of SIDE x SIDE pixels. Prints the seconds that fitting them all
// takes, with the arrays in host memory or on the device. `loose` stops where chi-square could fall
// by another 1e-4 of itself, or after 10 iterations.

#include <fmt/core.h>

#include <cmath>
#include <inlace/inlace.hpp>
#include <string>
#include <vector>

#include "inlace/table.hpp"
#include "timing.hpp"

namespace {

using inlace::detail::refer_to;
using Pixel = inlace::math::Vec<float, 2>;

const auto round_spot = [](auto pixel, auto height, auto x0, auto y0, auto width, auto floor) {
  const auto dx = pixel[0] - x0;
  const auto dy = pixel[1] - y0;
  return height * exp(-(dx * dx + dy * dy) / (2 * width * width)) + floor;
};
const auto elliptic_spot = [](auto pixel, auto height, auto x0, auto y0, auto x_width, auto y_width,
                              auto floor) {
  const auto u = (pixel[0] - x0) / x_width;
  const auto v = (pixel[1] - y0) / y_width;
  return height * exp(-(u * u + v * v) / 2) + floor;
};
const auto cauchy_spot = [](auto pixel, auto height, auto x0, auto y0, auto x_width, auto y_width,
                            auto floor) {
  const auto u = (pixel[0] - x0) / x_width;
  const auto v = (pixel[1] - y0) / y_width;
  return height / ((1 + u * u) * (1 + v * v)) + floor;
};

/// Knots are one apart and start at 0, and the parameters shift them, as in Gpufit.
inlace::Model spline_spot(const inlace::io::Table& stack) {
  std::vector<double> values;
  for (std::size_t place = 0; place < stack.rows(); ++place) {
    for (const std::string& depth : stack.names()) values.push_back(stack.column(depth)[place]);
  }
  const auto knots = [](std::size_t n) {
    return inlace::Grid::linear(n, 0, static_cast<double>(n - 1));
  };
  const inlace::Grid across = knots(std::lround(std::sqrt(stack.rows())));
  const auto psf =
      inlace::Interpolator::spline({across, across, knots(stack.names().size())}, values);
  return inlace::make_model<Pixel>(
      [psf](auto pixel, auto height, auto x0, auto y0, auto z0, auto floor) {
        return height * psf(pixel[0] - x0, pixel[1] - y0, -z0) + floor;
      });
}

inlace::Model model_of(const std::vector<std::string>& words) {
  const std::string name = words.size() > 6 ? words[6] : "round";
  if (name == "spline") return spline_spot(inlace::io::read_table(words.at(7)));
  if (name == "round") return inlace::make_model<Pixel>(round_spot);
  if (name == "elliptic") return inlace::make_model<Pixel>(elliptic_spot);
  if (name == "cauchy") return inlace::make_model<Pixel>(cauchy_spot);
  throw inlace::InputError("there is no model " + name);
}

std::vector<float> records_of(const inlace::io::Table& table, std::size_t first,
                              std::size_t width) {
  std::vector<const double*> columns;
  columns.reserve(width);
  for (std::size_t k = 0; k < width; ++k) {
    columns.push_back(table.column(table.names().at(first + k)).data());
  }
  std::vector<float> records;
  records.reserve(table.rows() * width);
  for (std::size_t row = 0; row < table.rows(); ++row) {
    for (const double* column : columns) records.push_back(static_cast<float>(column[row]));
  }
  return records;
}

template <class Pixels, class Floats>
inlace::BatchData batch_of(const Pixels& pixels, const Floats& images, const Floats& starts) {
  return {.points = {{refer_to(pixels)}, refer_to(images)},
          .points_per_fit = pixels.size(),
          .start = refer_to(starts)};
}

void time_fits(const std::vector<std::string>& words) {
  const inlace::Device device(words[0]);
  const inlace::Model model = model_of(words);
  const std::size_t parameters = model.parameters;
  const int side = std::stoi(words[2]);
  std::vector<Pixel> pixels;
  for (int y = 0; y < side; ++y) {
    for (int x = 0; x < side; ++x) pixels.push_back({static_cast<float>(x), static_cast<float>(y)});
  }
  const inlace::io::Table table = inlace::io::read_table(words[4]);
  const std::vector<float> starts = records_of(table, 0, parameters);
  const std::vector<float> images = records_of(table, parameters, pixels.size());

  const inlace::FitOptions loose{.tolerance = 1e-2, .max_iterations = 10, .compute = {device}};
  const inlace::BatchPlan plan(
      model, words[3] == "loose" ? loose : inlace::FitOptions{.compute = {device}});
  inlace::Fits<float> fits(table.rows(), parameters);
  const auto on_host = [&] { plan.into(fits.room(), batch_of(pixels, images, starts)); };
  double seconds = 0;
  if (words[1] == "host") {
    seconds = inlace::bench::median_seconds(on_host);
  } else {
    const inlace::Array its_pixels(device, pixels);
    const inlace::Array its_images(device, images);
    const inlace::Array its_starts(device, starts);
    const inlace::Array<float> params(device, starts.size());
    const inlace::Array<float> sd(device, starts.size());
    const inlace::Array<float> rss(device, table.rows());
    inlace::Array<inlace::math::Vec<std::int32_t, 4>> reports(device, table.rows());
    seconds = inlace::bench::median_seconds([&] {
      plan.into({refer_to(params), refer_to(sd), refer_to(rss), refer_to(reports)},
                batch_of(its_pixels, its_images, its_starts));
      device.synchronize();
    });
    fits.params = params.to_host();
    fits.rss = rss.to_host();
    inlace::detail::download(device, fits.reports.data(), reports.data(),
                             fits.reports.size() * sizeof(inlace::FitReport));
  }

  std::vector<float> x0;
  std::vector<float> converged;
  std::vector<float> iterations;
  for (std::size_t k = 0; k < table.rows(); ++k) {
    x0.push_back(fits.params[k * parameters + 1]);
    converged.push_back(fits.reports[k].converged() ? 1 : 0);
    iterations.push_back(static_cast<float>(fits.reports[k].iterations));
  }
  const std::vector<inlace::io::OutputColumn> result{
      {"x0", x0}, {"rss", fits.rss}, {"converged", converged}, {"iterations", iterations}};
  inlace::io::write_table(words[5], result);
  fmt::print("{}\n", seconds);
}

}  // namespace

int main(int count, char** arguments) try {
  const std::vector<std::string> words(arguments + 1, arguments + count);
  if (words.size() < 6 || words.size() > 8)
    throw inlace::InputError("run this through bench/run.py");
  time_fits(words);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
