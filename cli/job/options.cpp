#include "job/options.hpp"

#include <fmt/core.h>

#include <map>

#include "inlace/error.hpp"
#include "inlace/table.hpp"
#include "mpi/world.hpp"

namespace inlace::cli {
namespace {

using dynamic::Reducer;

const std::map<std::string, Reducer> reducers{
    {"sum", Reducer::sum},        {"min", Reducer::min},       {"max", Reducer::max},
    {"argmin", Reducer::argmin},  {"argmax", Reducer::argmax}, {"logsumexp", Reducer::logsumexp},
    {"kmin", Reducer::k_smallest}};

}  // namespace

OptionList CodeOptions::describe() {
  return {
      {"--set NAME=VALUE,...", &settings, "Named constants; may be repeated"},
      {"--table NAME=FILE", &table_files,
       "Two columns that formulas call as NAME(x), a cubic spline; with FILE:hold, constant "
       "beyond its ends; may be repeated"},
      {"--source FILE", &source_files,
       "C or C++ functions that a formula may call; may be repeated"},
      {"--include DIR", &include_folders,
       "Where a source's headers lie, as with -I; may be repeated"},
      {"--define NAME[=VALUE]", &macros, "A macro for the sources, as with -D; may be repeated"},
      {"--precision P", &precision_name, "The type of every real", {"f64", "f32"}},
      {"--fast", &fast, "Allow hardware approximations of exp, log, rsqrt and division"}};
}

const Source& CodeOptions::source() const {
  if (source_files.empty()) throw InputError("a function of your own needs --source FILE");
  if (!read_source) {
    const std::vector<std::filesystem::path> paths(source_files.begin(), source_files.end());
    read_source = Source::read(paths, {{include_folders.begin(), include_folders.end()}, macros});
  }
  return *read_source;
}

std::vector<NamedFunction> CodeOptions::functions() const {
  while (tables.size() < table_files.size()) {
    tables.emplace_back(table_files[tables.size()], precision());
  }
  std::vector<NamedFunction> all;
  if (!source_files.empty()) all = source().functions();
  for (const TableFunction& table : tables) all.push_back(table.named());
  return all;
}

Constants CodeOptions::constants() const { return {settings, precision(), functions(), tables}; }

OptionList JobOptions::describe() {
  OptionList options = code.describe();
  options.insert(options.end(),
                 {{"--device ID", &device,
                   "cpu, cuda[:N] or opencl[:N]; default: INLACE_DEVICE, else a GPU, else cpu"},
                  {"-o FILE", &output, "Write the results as .csv or .npy", {}, true},
                  {"--json", &json, "Print one JSON object"},
                  {"--quiet", &quiet, "Leave out the line with the device and the time"}});
  return options;
}

Device JobOptions::open_device() const {
  if (output) io::check_output_path(*output);
  if (device && device->empty()) throw InputError("--device needs a name, such as cpu or cuda");
  return world().device(device.value_or(""), code.precision());
}

Options JobOptions::on(const Device& opened) const {
  return {
      .device = opened, .precision = code.precision(), .fast = code.fast, .communicator = world()};
}

void JobOptions::print_timing(std::string_view what, const DeviceInfo& used,
                              std::chrono::duration<double, std::milli> elapsed) const {
  if (quiet) return;
  const std::string others =
      world().size() > 1 ? fmt::format(" as the first of {} ranks", world().size()) : "";
  fmt::print(stderr, "{} on {} ({}){}, {}{}: {:.1f} ms to compile and run\n", what, used.id,
             used.name, others, code.precision_name, code.fast ? " fast" : "", elapsed.count());
}

OptionList ReducerOptions::describe() {
  std::vector<std::string> names;
  names.reserve(reducers.size());
  for (const auto& reducer : reducers) names.push_back(reducer.first);
  return {{"--op OP", &name, "How the values are combined", names},
          {"-k N", &k, "How many of the smallest values --op kmin keeps"}};
}

dynamic::Definition ReducerOptions::definition() const {
  const Reducer reducer = reducers.at(name);
  if (reducer != Reducer::k_smallest) {
    if (k) throw InputError("-k goes with --op kmin only");
    return {.reducer = reducer};
  }
  if (!k || *k < 1) throw InputError("--op kmin needs -k with a count of 1 or more, as in -k 3");
  return {.reducer = reducer, .k = static_cast<std::size_t>(*k)};
}

}  // namespace inlace::cli
