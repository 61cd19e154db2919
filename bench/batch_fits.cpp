// bench_batch_fits DEVICE host|device SIDE TOLERANCE SPOTS.npy RESULT.npy
//
// Each line of SPOTS holds a start of five parameters and an image of SIDE x SIDE pixels. Prints
// the seconds that fitting them all takes, with the arrays in host memory or on the device.

#include <fmt/core.h>

#include <inlace/inlace.hpp>
#include <string>
#include <vector>

#include "io/output.hpp"
#include "io/table.hpp"
#include "timing.hpp"

namespace {

using inlace::detail::refer_to;
using Pixel = inlace::math::Vec<float, 2>;

const auto spot = [](auto pixel, auto height, auto x0, auto y0, auto width, auto floor) {
  const auto dx = pixel[0] - x0;
  const auto dy = pixel[1] - y0;
  return height * exp(-(dx * dx + dy * dy) / (2 * width * width)) + floor;
};
constexpr std::size_t parameters = 5;

std::vector<float> records_of(const inlace::io::Table& table, std::size_t first,
                              std::size_t width) {
  std::vector<float> records(table.rows() * width);
  for (std::size_t k = 0; k < width; ++k) {
    const std::vector<double>& column = table.column(table.names()[first + k]);
    for (std::size_t row = 0; row < column.size(); ++row) {
      records[row * width + k] = static_cast<float>(column[row]);
    }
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
  const int side = std::stoi(words[2]);
  std::vector<Pixel> pixels;
  for (int y = 0; y < side; ++y) {
    for (int x = 0; x < side; ++x) pixels.push_back({static_cast<float>(x), static_cast<float>(y)});
  }
  const inlace::io::Table table = inlace::io::read_table(words[4]);
  const std::vector<float> starts = records_of(table, 0, parameters);
  const std::vector<float> images = records_of(table, parameters, pixels.size());

  const inlace::BatchPlan plan(
      inlace::make_model<Pixel>(spot),
      {.tolerance = std::stod(words[3]), .max_iterations = 10, .compute = {device}});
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
  if (words.size() != 6) throw inlace::InputError("run this through bench/run.py");
  time_fits(words);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
