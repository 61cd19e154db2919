#include <nanobind/ndarray.h>
#include <nanobind/stl/pair.h>

#include "bindings.hpp"
#include "inlace/interpolator.hpp"
#include "inlace/momentum.hpp"
#include "inlace/source.hpp"

namespace inlace::python {

void bind_callables(nb::module_& module) {
  using dynamic::Values;
  using Numbers = const std::vector<double>&;
  using Points = nb::ndarray<const double, nb::ndim<2>, nb::c_contig, nb::device::cpu>;

  using Names = const std::vector<std::string>&;
  const auto options = [](Names include, Names define) {
    return SourceOptions{{include.begin(), include.end()}, define};
  };
  /// Each table comes with its position among all the arguments, in ascending order.
  using Tables = const std::vector<std::pair<std::size_t, Interpolator>>&;
  const auto joined = [](const Values& numbers, Tables tables) {
    std::vector<Source::Argument> all(numbers.begin(), numbers.end());
    for (const auto& [position, table] : tables) {
      all.emplace(all.begin() + std::min(position, all.size()), Source::Callback(table));
    }
    return all;
  };

  nb::class_<Source>(module, "Source")
      .def_static("of_text",
                  [=](const std::string& text, std::string name, Names include, Names define) {
                    return Source(text, std::move(name), options(include, define));
                  })
      .def_static("read",
                  [=](Names files, Names include, Names define) {
                    return Source::read(
                        std::vector<std::filesystem::path>(files.begin(), files.end()),
                        options(include, define));
                  })
      .def("find", [](const Source& source, const std::string& name) { return source[name]; });
  nb::class_<FlowKernel>(module, "FlowKernel")
      .def(nb::init<const Source&, std::string>())
      .def("scales", &FlowKernel::scales);
  nb::class_<Source::Function>(module, "SourceFunction")
      .def("parameters", &Source::Function::parameters)
      .def("results",
           [=](const Source::Function& function, const Values& numbers, Tables tables) {
             return values_of(function.results(joined(numbers, tables)));
           })
      .def("value", [=](const Source::Function& function, const Values& numbers,
                        Tables tables) { return Values{function(joined(numbers, tables))}; })
      .def("basis", [](const Source::Function& function, math::Traced x, std::size_t terms) {
        return values_of(function.basis(math::Real(x), terms).elements);
      });

  nb::class_<Grid>(module, "Grid")
      .def(nb::init<std::vector<double>>())
      .def_static("linear", &Grid::linear)
      .def_static("logarithmic", &Grid::logarithmic)
      .def_static("periodic", &Grid::periodic)
      .def("points", [](const Grid& grid) {
        return std::vector(grid.points().begin(), grid.points().end());
      });
  nb::enum_<Outside>(module, "Outside").value("hold", Outside::hold).value("nan", Outside::nan);
  nb::class_<Interpolator>(module, "Interpolator")
      .def_static("spline",
                  [](std::vector<Grid> grids, Numbers values, Outside outside) {
                    return Interpolator::spline(std::move(grids), values, outside);
                  })
      .def_static("linear",
                  [](std::vector<Grid> grids, Numbers values, Outside outside) {
                    return Interpolator::linear(std::move(grids), values, outside);
                  })
      .def("assign", [](Interpolator& table, Numbers values) { table.assign(values); })
      .def("evaluate",
           [](const Interpolator& table, const Points& points) {
             std::vector<double> values(points.shape(0));
             for (std::size_t k = 0; k < values.size(); ++k) {
               values[k] = table(std::span(points.data() + k * points.shape(1), points.shape(1)));
             }
             return bytes_from(values);
           })
      .def("__call__", [](const Interpolator& table, const Values& point) {
        const std::vector<math::Real> reals = reals_of(point);
        return Values{table(std::span(reals))};
      });
}

}  // namespace inlace::python
