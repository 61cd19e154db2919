#pragma once

#include <span>
#include <string>
#include <vector>

namespace inlace::cli {

/// Points that are not finite are left out, and break a line.
struct Series {
  std::string label;  ///< for the legend, unless it is empty
  std::string color;
  bool is_line = false;
  std::vector<double> x;
  std::vector<double> y;
  std::vector<double> error;  ///< half the height of each marker's bar; may be empty
};

struct Panel {
  std::string y_label;
  double height = 0;  ///< in pixels
  std::vector<Series> series;
};

/// The text of an SVG file: panels one above the other, which share their x axis. Markers decide
/// the ranges, and a line may stretch them only a little. The size of the text is bounded.
std::string svg_chart(const std::string& title, const std::string& x_label,
                      std::span<const Panel> panels);

/// Throws InputError unless `path` ends in .svg and can be written.
void check_svg_path(const std::string& path);

}  // namespace inlace::cli
