#include "output/svg_chart.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>
#include <string_view>
#include <utility>

#include "inlace/error.hpp"
#include "inlace/text.hpp"

namespace inlace::cli {
namespace {

// In pixels.
constexpr double chart_width = 800;
constexpr double left_edge = 100;
constexpr double right_edge = 770;
constexpr double top_edge = 64;
constexpr double panel_gap = 14;
constexpr double bottom_margin = 52;
/// With more markers than this, one stands for all in a small square, and none has a bar.
constexpr std::size_t most_plain_markers = 1000;
constexpr double crowded_square = 2;

/// Control characters and broken UTF-8 would make the whole file unreadable.
std::string xml_text(std::string_view text, std::size_t longest) {
  std::string escaped;
  for (std::size_t count = 0; !text.empty(); ++count) {
    if (count == longest) return escaped + "...";
    const auto first = static_cast<unsigned char>(text[0]);
    const std::size_t bytes = first >= 0xF0 ? 4 : first >= 0xE0 ? 3 : first >= 0xC2 ? 2 : 1;
    char32_t code = first & (bytes == 1 ? 0xFF : 0xFF >> (bytes + 1));
    std::size_t used = 1;
    for (; used < std::min(bytes, text.size()) && (text[used] & 0xC0) == 0x80; ++used) {
      code = code << 6 | (text[used] & 0x3F);
    }
    text.remove_prefix(used);
    const bool is_allowed = used == bytes && code >= ' ' && code <= 0x10FFFF &&
                            (code < 0xD800 || code > 0xDFFF) && code / 2 != 0x7FFF;
    const bool is_plain = code < 0x7F && code != '<' && code != '>' && code != '&';
    escaped += !is_allowed ? " "
               : is_plain  ? std::string(1, static_cast<char>(code))
                           : fmt::format("&#{};", static_cast<unsigned>(code));
  }
  return escaped;
}

struct Span {
  double low = HUGE_VAL;
  double high = -HUGE_VAL;

  void include(double value) {
    if (!std::isfinite(value)) return;
    low = std::min(low, value);
    high = std::max(high, value);
  }
};

/// Maps a span of values, with a margin, to the pixels from `first` to `last`.
class ChartAxis {
 public:
  ChartAxis(Span span, double first, double last) : first_(first), last_(last) {
    if (span.low > span.high) span = {0, 0};
    const double size = std::max(std::abs(span.low), std::abs(span.high));
    const double margin = std::max(0.04 * span.high - 0.04 * span.low, 1e-12 * size);
    low_ = span.low - (margin > 0 ? margin : 1);
    high_ = span.high + (margin > 0 ? margin : 1);
  }

  /// Far-off values stay near enough for any renderer.
  double pixel(double value) const {
    return first_ + (last_ - first_) * std::clamp((value - low_) / (high_ - low_), -20.0, 20.0);
  }

  /// Multiples of 1, 2 or 5 times a power of ten, about `spacing` pixels apart, with their labels.
  std::vector<std::pair<double, std::string>> ticks(double spacing) const {
    const double rough = (high_ - low_) * spacing / std::abs(last_ - first_);
    const double power = std::pow(10, std::floor(std::log10(rough)));
    const double step = power * (rough > 5 * power ? 10 : rough > 2 * power ? 5 : 2);
    if (!std::isnormal(step)) return {};
    const double size = std::max(std::abs(low_), std::abs(high_));
    const int digits = std::max(static_cast<int>(std::log10(size / power)) + 1, 7);
    std::vector<std::pair<double, std::string>> ticks;
    for (auto k = std::llround(std::ceil(low_ / step)); static_cast<double>(k) * step <= high_;
         ++k) {
      const double value = static_cast<double>(k) * step;
      ticks.emplace_back(pixel(value), fmt::format("{:.{}g}", value, digits));
    }
    return ticks;
  }

 private:
  double first_;
  double last_;
  double low_;
  double high_;
};

bool has_bars(const Series& series) {
  return !series.error.empty() && series.x.size() <= most_plain_markers;
}

Span vertical_span(const Panel& panel) {
  Span markers;
  Span lines;
  for (const Series& series : panel.series) {
    for (std::size_t k = 0; k < series.y.size(); ++k) {
      const double bar = has_bars(series) ? series.error[k] : 0;
      for (const double y : {series.y[k] - bar, series.y[k] + bar}) {
        (series.is_line ? lines : markers).include(y);
      }
    }
  }
  // A pole between two points must not flatten the data.
  const double reach = markers.high > markers.low ? (markers.high - markers.low) / 2 : HUGE_VAL;
  return {std::min(markers.low, std::fmax(lines.low, markers.low - reach)),
          std::max(markers.high, std::fmin(lines.high, markers.high + reach))};
}

std::string label_at(double x, double y, std::string_view anchor, std::string_view text,
                     std::string_view style = "", std::size_t longest = 80) {
  return fmt::format("<text x=\"{:.1f}\" y=\"{:.1f}\" text-anchor=\"{}\"{}>{}</text>\n", x, y,
                     anchor, style, xml_text(text, longest));
}

std::string stroke_of(std::string_view path, std::string_view color, double width,
                      double opacity = 1) {
  if (path.empty()) return "";
  return fmt::format("<path d=\"{}\" stroke=\"{}\" stroke-width=\"{}\" stroke-opacity=\"{}\"/>\n",
                     path, color, width, opacity);
}

std::string draw_series(const Series& series, const ChartAxis& across, const ChartAxis& up) {
  const bool is_crowded = series.x.size() > most_plain_markers;
  std::set<std::pair<long, long>> taken;
  std::string path;
  std::string bars;
  bool is_joined = false;
  for (std::size_t k = 0; k < series.x.size(); ++k) {
    const bool is_finite = std::isfinite(series.x[k]) && std::isfinite(series.y[k]);
    const bool continues = std::exchange(is_joined, is_finite);
    if (!is_finite) continue;
    const double x = across.pixel(series.x[k]);
    const double y = up.pixel(series.y[k]);
    if (series.is_line) {
      path += fmt::format("{}{:.1f} {:.1f}", continues ? 'L' : 'M', x, y);
    } else if (!is_crowded ||
               taken.emplace(std::lround(x / crowded_square), std::lround(y / crowded_square))
                   .second) {
      path += fmt::format("M{:.1f} {:.1f}h.01", x, y);  // its round ends make it a dot
    }
    if (has_bars(series)) {
      bars += fmt::format("M{:.1f} {:.1f}V{:.1f}", x, up.pixel(series.y[k] - series.error[k]),
                          up.pixel(series.y[k] + series.error[k]));
    }
  }
  if (series.is_line) return stroke_of(path, series.color, 1.8);
  return stroke_of(bars, series.color, 1, 0.5) +
         stroke_of(path, series.color, is_crowded ? 3 : 5.5, 0.75);
}

std::string draw_panel(const Panel& panel, const ChartAxis& across, double top) {
  const double bottom = top + panel.height;
  const ChartAxis up(vertical_span(panel), bottom, top);
  std::string text;
  std::string grid;
  for (const auto& [x, label] : across.ticks(70))
    grid += fmt::format("M{:.1f} {}V{}", x, top, bottom);
  for (const auto& [y, label] : up.ticks(30)) {
    grid += fmt::format("M{} {:.1f}H{}", left_edge, y, right_edge);
    text += label_at(left_edge - 6, y + 4, "end", label);
  }
  text +=
      label_at(-(top + bottom) / 2, 22, "middle", panel.y_label, " transform=\"rotate(-90)\"", 40);
  // An inner <svg> clips what it holds.
  text += fmt::format(
      "<svg x=\"{0}\" y=\"{1}\" width=\"{2}\" height=\"{3}\" viewBox=\"{0} {1} {2} {3}\" "
      "fill=\"none\" stroke-linecap=\"round\" stroke-linejoin=\"round\">\n",
      left_edge, top, right_edge - left_edge, panel.height);
  text += stroke_of(grid, "#e4e4e4", 1);
  for (const Series& series : panel.series) text += draw_series(series, across, up);
  const std::string frame =
      fmt::format("M{0} {1}H{2}V{3}H{0}Z", left_edge, top, right_edge, bottom);
  return text + stroke_of(frame, "#444", 2) + "</svg>\n";
}

std::string draw_legend(const Panel& panel) {
  const auto is_listed = [](const Series& series) { return !series.label.empty(); };
  const auto count = static_cast<double>(std::ranges::count_if(panel.series, is_listed));
  const double room = std::min((right_edge - left_edge) / std::max(count, 1.0), 130.0);
  std::string text;
  double x = left_edge;
  for (const Series& series : panel.series) {
    if (!is_listed(series)) continue;
    text += stroke_of(fmt::format("M{:.1f} {}h10", x, top_edge - 14), series.color,
                      series.is_line ? 2 : 8);
    text += label_at(x + 14, top_edge - 10, "start", series.label, "",
                     static_cast<std::size_t>(room / 7) - 3);
    x += room;
  }
  return text;
}

}  // namespace

std::string svg_chart(const std::string& title, const std::string& x_label,
                      std::span<const Panel> panels) {
  Span span;
  for (const Series& series : panels.front().series) {
    for (const double x : series.x) span.include(x);
  }
  const ChartAxis across(span, left_edge, right_edge);

  std::string body = label_at(left_edge, 26, "start", title, " font-size=\"15\"");
  body += draw_legend(panels.front());
  double bottom = top_edge - panel_gap;
  for (const Panel& panel : panels) {
    body += draw_panel(panel, across, bottom + panel_gap);
    bottom += panel_gap + panel.height;
  }
  for (const auto& [x, label] : across.ticks(70)) body += label_at(x, bottom + 18, "middle", label);
  body += label_at((left_edge + right_edge) / 2, bottom + 40, "middle", x_label);
  return fmt::format(
      "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{0}\" height=\"{1}\" viewBox=\"0 0 {0} "
      "{1}\" "
      "font-family=\"sans-serif\" font-size=\"12\">\n"
      "<rect width=\"{0}\" height=\"{1}\" fill=\"white\"/>\n{2}</svg>\n",
      chart_width, bottom + bottom_margin, body);
}

void check_svg_path(const std::string& path) {
  if (io::extension_of(path) != ".svg") {
    throw InputError(fmt::format("cannot write {}: the name of a plot must end in .svg", path));
  }
  io::check_writable(path);
}

}  // namespace inlace::cli
