// The scalar functors in plain loops, on all threads. The benchmark compiles this itself.

#include <list>
#include <memory>

#include "flow_peer.hpp"

int main() {
  std::list<std::shared_ptr<void>> kept;
  const auto place = [&](auto host) {
    const auto copy = std::make_shared<decltype(host)>(std::move(host));
    kept.push_back(copy);
    return copy->data();
  };
  const auto time = [](const char* name, const auto& functor, const std::vector<double>& points) {
    std::vector<double> sums(points.size());
    const double seconds = inlace::bench::median_seconds([&] {
#pragma omp parallel for schedule(guided)
      for (std::size_t i = 0; i < points.size(); ++i) {
        double sum = 0;
        for (int node = 0; node < functor.nodes; ++node) sum += functor(points[i], node);
        sums[i] = sum;
      }
    });
    inlace::bench::print_sums(name, "loop", seconds, sums);
  };
  inlace::peer::for_each_workload(place, time);
}
