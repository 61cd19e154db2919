#include "gbis/binding_report.hpp"

#include <fmt/format.h>

#include <array>
#include <cmath>
#include <nlohmann/json.hpp>

#include "gbis/results.hpp"
#include "inlace/text.hpp"
#include "output/svg_chart.hpp"

namespace inlace::cli {
namespace {

using gbis::Average;
using gbis::Terms;

struct BindingTerm {
  const char* name;
  double Terms<double>::*value;
  Average Terms<Average>::*average;
  const char* color;
};

constexpr std::array<BindingTerm, 5> binding_terms{{
    {"total", &Terms<double>::total, &Terms<Average>::total, "#0072b2"},
    {"coulomb", &Terms<double>::coulomb, &Terms<Average>::coulomb, "#d55e00"},
    {"vdw", &Terms<double>::vdw, &Terms<Average>::vdw, "#009e73"},
    {"polar", &Terms<double>::polar, &Terms<Average>::polar, "#cc79a7"},
    {"surface", &Terms<double>::surface, &Terms<Average>::surface, "#e69f00"},
}};

std::vector<double> series_of(const gbis::Binding& binding, const BindingTerm& term) {
  std::vector<double> values;
  values.reserve(binding.terms.size());
  for (const Terms<double>& frame : binding.terms) values.push_back(frame.*term.value);
  return values;
}

std::string describe_part(const molecule::Complex& complex, bool is_ligand) {
  std::vector<std::string> residues;
  std::size_t atoms = 0;
  double charge = 0;
  for (std::size_t k = 0; k < complex.is_ligand.size(); ++k) {
    if (complex.is_ligand[k] != is_ligand) continue;
    residues.push_back(
        fmt::format("{} {}", complex.residue_names[k], complex.origin->residues[k] + 1));
    for (std::size_t atom = complex.residue_starts[k]; atom < complex.residue_end(k); ++atom) {
      ++atoms;
      charge += complex.atoms[atom].charge;
    }
  }
  const std::string which = residues.size() <= 3 ? fmt::to_string(fmt::join(residues, ", "))
                                                 : fmt::format("{} residues", residues.size());
  // Adding zero turns -0 into 0.
  return fmt::format("{}; {} atoms, charge {}", which, atoms, std::round(100 * charge) / 100 + 0.0);
}

}  // namespace

NamedValues describe_parts(const molecule::Complex& complex) {
  std::vector<std::string> stripped;
  stripped.reserve(complex.stripped.size());
  for (const auto& [name, count] : complex.stripped)
    stripped.push_back(fmt::format("{} {}", count, name));
  return {{"receptor", describe_part(complex, false)},
          {"ligand", describe_part(complex, true)},
          {"stripped", stripped.empty() ? "nothing" : fmt::to_string(fmt::join(stripped, ", "))}};
}

Results terms_by_frame(const gbis::Binding& binding, Summary& summary) {
  summary.results.push_back({"frames", binding.frames.size()});
  Results results;
  results.add("frame", Results::Shape::list, account_for_frames(binding, summary));
  for (const BindingTerm& term : binding_terms) {
    results.add(term.name, Results::Shape::list, {term.name, series_of(binding, term)});
  }
  const Average& total = binding.average.total;
  if (std::isfinite(total.standard_error) && !total.is_error_reliable) {
    summary.warn(
        fmt::format("{} frames are too few to tell how long they stay correlated, so the "
                    "standard errors may be too small",
                    binding.frames.size()));
  }
  return results;
}

void print_averages(const gbis::Binding& binding) {
  const bool has_spread = binding.frames.size() > 1;
  fmt::print("\n{:<10}{:>12}{}\n", "kcal/mol", has_spread ? "mean" : "value",
             has_spread ? "  standard error  standard deviation" : "");
  // The total comes last here.
  for (std::size_t k = 1; k <= binding_terms.size(); ++k) {
    const BindingTerm& term = binding_terms[k % binding_terms.size()];
    const Average& average = binding.average.*term.average;
    fmt::print("{:<10}{:12.4f}", term.name, average.mean);
    if (has_spread)
      fmt::print("{:16.4f}{:20.4f}", average.standard_error, average.standard_deviation);
    fmt::print("\n");
  }
}

void add_averages(const gbis::Binding& binding, Json& object) {
  for (const BindingTerm& term : binding_terms) {
    const Average& average = binding.average.*term.average;
    object["mean"][term.name] = average.mean;
    object["standard_error"][term.name] = average.standard_error;
    object["standard_deviation"][term.name] = average.standard_deviation;
  }
}

void write_residues(const std::string& path, const molecule::Complex& complex,
                    const gbis::Binding& binding) {
  std::vector<std::int64_t> numbers;
  std::vector<std::string> parts;
  for (std::size_t k = 0; k < binding.residues.size(); ++k) {
    numbers.push_back(static_cast<std::int64_t>(complex.origin->residues[k]) + 1);
    parts.emplace_back(complex.is_ligand[k] ? "ligand" : "receptor");
  }
  std::vector<io::OutputColumn> columns{{"residue", std::move(numbers)}};
  const auto add_columns = [&](double Average::*statistic, const char* suffix) {
    for (const BindingTerm& term : binding_terms) {
      std::vector<double> values;
      values.reserve(binding.residues.size());
      for (const Terms<Average>& residue : binding.residues)
        values.push_back(residue.*term.average.*statistic);
      columns.push_back({std::string(term.name) + suffix, std::move(values)});
    }
  };
  add_columns(&Average::mean, "");
  if (binding.frames.size() > 1) add_columns(&Average::standard_error, "_error");
  const std::array<io::TextColumn, 2> texts{
      {{"part", std::move(parts)}, {"name", complex.residue_names}}};
  io::write_table(path, columns, texts);
}

void plot_binding(const std::string& path, const std::string& ligand,
                  const gbis::Binding& binding) {
  const std::vector<double> frames(binding.frames.begin(), binding.frames.end());
  std::array<Panel, 2> panels{{{"total, kcal/mol", 260}, {"terms, kcal/mol", 260}}};
  for (const BindingTerm& term : binding_terms) {
    panels[&term == binding_terms.data() ? 0 : 1].series.push_back(
        {term.name, term.color, false, frames, series_of(binding, term)});
  }
  Series running{"mean so far", "#000000", true, frames};
  double sum = 0;
  for (const Terms<double>& frame : binding.terms) {
    sum += frame.total;
    running.y.push_back(sum / static_cast<double>(running.y.size() + 1));
  }
  panels[0].series.push_back(std::move(running));

  const Average& total = binding.average.total;
  const std::string error = frames.size() > 1 ? fmt::format(" ± {:.2f}", total.standard_error) : "";
  io::write_text(
      path, svg_chart(fmt::format("Binding of {}: {:.2f}{} kcal/mol", ligand, total.mean, error),
                      "frame", panels));
}

}  // namespace inlace::cli
