#include "bindings.hpp"

namespace inlace::python {
namespace {

using dynamic::Argument;
using dynamic::Reducer;
using dynamic::Role;

JobPlan plan_job(dynamic::Definition definition, const Replay& replay,
                 const std::vector<Kind>& kinds, const Options& options) {
  definition.function = [&](auto values) { return replay({values.begin(), values.end()}); };
  const std::vector<Argument> arguments = arguments_of(kinds);
  return {arguments, {definition, arguments, options}};
}

void run_job(const JobPlan& job, const nb::list& values,
             const std::vector<const Memory*>& holders) {
  const std::vector<Argument> arguments = filled(job.kinds, values);
  std::vector<dynamic::ArrayRef> results;
  results.reserve(holders.size());
  for (const Memory* holder : holders) results.push_back(holder->records());
  unlocked([&] { job.plan.run(arguments, results); });
}

}  // namespace

std::vector<Argument> arguments_of(const std::vector<Kind>& kinds) {
  std::vector<Argument> arguments;
  for (const auto& [role, element, width] : kinds) {
    Argument& argument = arguments.emplace_back(Argument{role});
    if (role != Role::number) {
      argument.array = {.element = element, .width = width};
    } else if (element == dynamic::Element::i64) {
      argument.number = std::int64_t{0};
    }
  }
  return arguments;
}

std::vector<Argument> filled(std::vector<Argument> arguments, const nb::list& values) {
  for (std::size_t k = 0; k < arguments.size(); ++k) {
    Argument& argument = arguments[k];
    if (argument.role != Role::number) {
      argument.array = nb::cast<const Memory&>(values[k]).records(argument.array.width);
    } else if (std::holds_alternative<double>(argument.number)) {
      argument.number = nb::cast<double>(values[k]);
    } else {
      argument.number = nb::cast<std::int64_t>(values[k]);
    }
  }
  return arguments;
}

void bind_jobs(nb::module_& module) {
  nb::enum_<Role>(module, "Role")
      .value("row", Role::row)
      .value("column", Role::column)
      .value("lookup", Role::lookup)
      .value("number", Role::number);
  nb::enum_<Reducer>(module, "Reducer")
      .value("none", Reducer::none)
      .value("sum", Reducer::sum)
      .value("min", Reducer::min)
      .value("max", Reducer::max)
      .value("argmin", Reducer::argmin)
      .value("argmax", Reducer::argmax)
      .value("logsumexp", Reducer::logsumexp)
      .value("k_smallest", Reducer::k_smallest);

  using dynamic::Definition;
  using Positions = std::vector<std::size_t>;
  nb::class_<Definition>(module, "Definition")
      .def("__init__",
           [](Definition* self, Reducer reducer, std::size_t k, bool skip_self, Positions by) {
             new (self) Definition{
                 .reducer = reducer, .k = k, .skip_self = skip_self, .gradient_by = std::move(by)};
           })
      .def(
          "cut_off",
          [](Definition& self, double radius, std::vector<double> box, std::optional<double> skin,
             std::size_t row_position, std::size_t column_position) {
            self.cutoff = Cutoff{radius, std::move(box), skin};
            self.row_position = {row_position};
            self.column_position = {column_position};
          },
          nb::arg(), nb::arg(), nb::arg().none(), nb::arg(), nb::arg())
      .def("plan", plan_job);

  nb::class_<JobPlan>(module, "Plan").def("run", run_job);
}

}  // namespace inlace::python
