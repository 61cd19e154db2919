#include "fit/plot.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "inlace/text.hpp"
#include "output/svg_chart.hpp"

namespace inlace::cli {
namespace {

/// After Okabe and Ito, whose colours stay apart for colour-blind readers.
constexpr std::array plot_colors{"#0072b2", "#d55e00", "#009e73", "#cc79a7",
                                 "#e69f00", "#56b4e9", "#000000", "#999999"};
constexpr int curve_steps = 670;

/// The rows from `first` up to `end`, and their fit.
struct Stretch {
  std::size_t first;
  std::size_t end;
  const Fit& fit;
};

class FitPainter {
 public:
  FitPainter(const BoundModel& bound, const FitPoints& points, const FitOptions& options)
      : points_(points),
        options_(options),
        has_curve_(points.names().predictors.size() == 1),
        plan_(bound.model, points.data(), {.compute = {.device = "cpu"}}),
        curve_plan_(plan_) {
    const bool is_weighted = points.names().sigma || options.loss == Loss::poisson;
    panels_ = {{{points.names().y, 340}, {is_weighted ? "residual / sigma" : "residual", 130}}};
    if (has_curve_) curve_plan_ = {bound.model, at({}), {.compute = {.device = "cpu"}}};
  }

  void add(const Stretch& rows, Series data, Series curve) {
    const std::vector<double> fitted = plan_.fitted_values(points_.data(), rows.fit.params);
    const std::vector<double>& x = has_curve_ ? points_.values(x_label()) : fitted;
    const std::vector<double>& y = points_.values(points_.names().y);
    Series residuals{.color = data.color};
    for (std::size_t k = rows.first; k < rows.end; ++k) {
      const double sigma = sigma_of(k, fitted[k]);
      if (sigma == 0 || std::isinf(sigma) || !std::isfinite(x[k])) continue;
      data.x.push_back(x[k]);
      data.y.push_back(y[k]);
      if (points_.names().sigma) data.error.push_back(sigma);
      residuals.y.push_back((y[k] - fitted[k]) / sigma);
    }
    if (data.x.empty()) return;
    residuals.x = data.x;

    const auto [low, high] = std::ranges::minmax(data.x);
    for (double step = 0; curve.x.size() <= curve_steps; ++step) {
      curve.x.push_back(std::lerp(low, high, step / curve_steps));
    }
    curve.y = has_curve_ ? curve_plan_.fitted_values(at(curve.x), rows.fit.params) : curve.x;
    panels_[0].series.insert(panels_[0].series.end(), {data, curve});
    panels_[1].series.insert(panels_[1].series.end(),
                             {residuals, {"", "#444", true, {low, high}, {0, 0}}});
  }

  std::string svg(const std::string& title) const { return svg_chart(title, x_label(), panels_); }

 private:
  std::string x_label() const {
    return has_curve_ ? points_.names().predictors[0] : "fitted value";
  }

  FitData at(const std::vector<double>& x) const {
    return {.x = {detail::refer_to(x)}, .constants = points_.data().constants};
  }

  double sigma_of(std::size_t row, double fitted) const {
    if (options_.loss == Loss::poisson) return std::sqrt(fitted);
    const std::optional<std::string>& name = points_.names().sigma;
    const double sigma = name ? points_.values(*name)[row] : 1;
    return sigma == 0 && options_.zero_sigma == ZeroSigma::one ? 1 : sigma;
  }

  const FitPoints& points_;
  const FitOptions& options_;
  bool has_curve_;
  FitPlan plan_;
  /// The points of the curve are in f64 even if the data are not.
  FitPlan curve_plan_;
  std::array<Panel, 2> panels_;
};

}  // namespace

void check_plot(const std::string& path, std::size_t fits) {
  if (fits > plot_colors.size()) {
    throw InputError(
        fmt::format("--plot draws up to {} groups, and there are {}", plot_colors.size(), fits));
  }
  check_svg_path(path);
}

void plot_fits(const std::string& path, const BoundModel& bound, const FitPoints& points,
               const FitOptions& options, const FitResults& results) {
  FitPainter painter(bound, points, options);
  if (const std::optional<Groups>& groups = results.groups) {
    for (std::size_t k = 0; k < groups->size(); ++k) {
      painter.add({static_cast<std::size_t>(groups->offsets[k]),
                   static_cast<std::size_t>(groups->offsets[k + 1]), results.fits[k]},
                  {groups->label(k), plot_colors.at(k)}, {"", plot_colors.at(k), true});
    }
  } else {
    painter.add({0, points.data().y.length, results.fits.front()}, {"data", plot_colors[0]},
                {"model", plot_colors[1], true});
  }
  const std::string text = painter.svg(fmt::format(
      "{}{} = {}", results.failures() > 0 ? "NOT CONVERGED: " : "", points.names().y, bound.title));
  io::write_text(path, text);
}

}  // namespace inlace::cli
