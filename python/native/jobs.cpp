#include "bindings.hpp"
#include "inlace/derivatives.hpp"

namespace inlace::python {
namespace {

using dynamic::Argument;
using dynamic::Reducer;
using dynamic::Role;

JobPlan plan_job(const dynamic::Definition& definition, const std::vector<Kind>& kinds,
                 const Options& options) {
  const std::vector<Argument> arguments = arguments_of(kinds);
  return {arguments, {definition, arguments, options}};
}

/// Every array but a 0-d one starts with `batch` batch axes.
void run_job(const JobPlan& job, const nb::list& values, const std::vector<const Memory*>& holders,
             std::size_t batch, const Domain* domain) {
  std::vector<Argument> arguments = filled(job.kinds, values);
  for (std::size_t k = 0; batch > 0 && k < arguments.size(); ++k) {
    if (arguments[k].role == Role::number) continue;
    const std::span shape = nb::cast<const Memory&>(values[k]).shape;
    if (!shape.empty()) arguments[k].batch.assign(shape.begin(), shape.first(batch).end());
  }
  std::vector<dynamic::ArrayRef> results;
  results.reserve(holders.size());
  for (const Memory* holder : holders) results.push_back(holder->records());
  unlocked(
      [&] { (domain != nullptr ? job.plan.over(*domain) : job.plan).run(arguments, results); });
}

void set_fold(dynamic::Definition& definition, const nb::list& start, const Replay& merge,
              const Replay& finish) {
  for (const nb::handle number : start) {
    auto& field = definition.fold.start.emplace_back(nb::cast<double>(number));
    if (nb::isinstance<nb::int_>(number)) field = nb::cast<std::int64_t>(number);
  }
  definition.fold.merge = [merge](const dynamic::Values& a, const dynamic::Values& b) {
    dynamic::Values merged;
    for (const auto& part : merge({a, b})) merged.insert(merged.end(), part.begin(), part.end());
    return merged;
  };
  definition.fold.finish = [finish](const dynamic::Values& state) { return finish({state}); };
}

template <class Record>
std::span<const Record> records_in(const nb::bytes& bytes) {
  return {static_cast<const Record*>(bytes.data()), bytes.size() / sizeof(Record)};
}

/// From arrays of int64. Without `kept` the offsets, if there are any, make groups.
void make_domain(Domain* self, const std::vector<nb::bytes>& offsets,
                 const std::optional<nb::bytes>& kept, const nb::bytes& excluded) {
  using IndexPair = Domain::IndexPairs::value_type;
  Domain domain = Domain().exclude(records_in<IndexPair>(excluded));
  if (!offsets.empty()) {
    const auto rows = records_in<std::int64_t>(offsets.at(0));
    const auto columns = records_in<std::int64_t>(offsets.at(1));
    domain = kept ? domain.blocks(rows, columns, records_in<IndexPair>(*kept))
                  : domain.groups(rows, columns);
  }
  new (self) Domain(domain);
}

void bind_derivatives(nb::module_& module) {
  using dynamic::Derivative;
  nb::class_<Derivative>(module, "Derivative")
      .def_ro("definition", &Derivative::definition)
      .def_ro("clues", &Derivative::clues)
      .def_ro("is_transposed", &Derivative::is_transposed)
      .def_prop_ro("extras", [](const Derivative& self) {
        constexpr std::array sources{"vector", "clue", "argument", "columns"};
        std::vector<std::tuple<std::string, std::size_t, Role>> extras;
        extras.reserve(self.extras.size());
        for (const Derivative::Extra& extra : self.extras) {
          extras.emplace_back(sources.at(static_cast<int>(extra.source)), extra.index, extra.role);
        }
        return extras;
      });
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
      .value("split_logsumexp", Reducer::split_logsumexp)
      .value("k_smallest", Reducer::k_smallest)
      .value("histogram", Reducer::histogram)
      .value("fold", Reducer::fold);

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
             std::size_t row_position, std::size_t column_position,
             std::optional<std::size_t> row_radius, std::optional<std::size_t> column_radius) {
            self.cutoff = Cutoff{radius, std::move(box), skin, row_radius, column_radius};
            self.row_position = {row_position};
            self.column_position = {column_position};
          },
          nb::arg(), nb::arg(), nb::arg().none(), nb::arg(), nb::arg(), nb::arg().none(),
          nb::arg().none())
      .def("set_function",
           [](Definition& self, const Replay& replay) {
             self.function = [replay](auto x) { return replay({x.begin(), x.end()}); };
           })
      .def_rw("edges", &Definition::edges)
      .def_rw("tolerance", &Definition::tolerance, nb::arg().none())
      .def("set_fold", set_fold)
      .def("plan", plan_job)
      .def("backward",
           [](const Definition& self, const std::vector<Kind>& kinds, const Positions& by,
              const Positions& of) { return backward(self, arguments_of(kinds), by, of); })
      .def("backward_by_twins",
           [](const Definition& self, const std::vector<Kind>& kinds,
              const std::vector<dynamic::Twin>& twins, const std::vector<dynamic::Twin>& by,
              const Positions& of) {
             return backward_by_twins(self, arguments_of(kinds), twins, by, of);
           })
      .def("forward", [](const Definition& self, const std::vector<Kind>& kinds,
                         const Positions& by) { return forward(self, arguments_of(kinds), by); });
  bind_derivatives(module);

  nb::class_<Domain>(module, "Domain")
      .def("__init__", make_domain, nb::arg(), nb::arg().none(), nb::arg())
      .def("transposed", &Domain::transposed)
      .def("is_symmetric", &Domain::is_symmetric);
  nb::class_<JobPlan>(module, "Plan")
      .def("approximation",
           [](const JobPlan& self) {
             Approximation last;
             unlocked([&] { last = self.plan.approximation(); });
             return std::tuple(last.order, last.error, last.checked_rows, last.work, last.attempts,
                               last.kept_tree, last.reason);
           })
      .def("run", run_job, nb::arg(), nb::arg(), nb::arg("batch") = 0,
           nb::arg("domain").none() = nb::none());
}

}  // namespace inlace::python
