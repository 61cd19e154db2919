#include "io/table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "inlace/error.hpp"
#include "io/npy.hpp"
#include "io/pqr.hpp"
#include "io/text.hpp"
#include "io/text_table.hpp"

namespace inlace::io {
namespace {

Table read_pqr_table(const std::filesystem::path& path) {
  const std::vector<PqrAtom> atoms = read_pqr(path);
  Table table(path.string(), atoms.size());
  const auto add = [&](const char* name, double PqrAtom::*field) {
    std::vector<double> values;
    values.reserve(atoms.size());
    for (const PqrAtom& atom : atoms) values.push_back(atom.*field);
    table.add_column(name, std::move(values));
  };
  add("x", &PqrAtom::x);
  add("y", &PqrAtom::y);
  add("z", &PqrAtom::z);
  add("q", &PqrAtom::q);
  add("radius", &PqrAtom::radius);
  return table;
}

}  // namespace

Table::Table(std::string source, std::size_t rows) : source_(std::move(source)), rows_(rows) {}

void Table::add_column(std::string name, std::vector<double> values) {
  names_.push_back(std::move(name));
  columns_.push_back({.values = std::move(values)});
}

void Table::add_unreadable_column(std::string name, std::string error) {
  names_.push_back(std::move(name));
  columns_.push_back({.error = std::move(error)});
}

void Table::add_heading(std::string heading, std::string name) {
  names_by_heading_.emplace(std::move(heading), std::move(name));
}

std::string Table::respelled(const std::string& text) const {
  const auto found = names_by_heading_.find(text);
  return found == names_by_heading_.end() ? text : found->second;
}

bool Table::has(std::string_view name) const {
  return std::find(names_.begin(), names_.end(), name) != names_.end();
}

bool Table::is_readable(std::string_view name) const {
  const auto found = std::find(names_.begin(), names_.end(), name);
  return found != names_.end() && columns_[found - names_.begin()].error.empty();
}

const std::vector<double>& Table::column(std::string_view name) const {
  const auto found = std::find(names_.begin(), names_.end(), name);
  if (found == names_.end()) {
    throw InputError(fmt::format("{} has no column {}. Its columns are {}", source_, excerpt(name),
                                 fmt::join(names_, ", ")));
  }
  const Column& column = columns_[found - names_.begin()];
  if (!column.error.empty()) throw InputError(column.error);
  return column.values;
}

Table read_table(const std::filesystem::path& path, std::string_view label_column) {
  const std::string extension = extension_of(path);
  if (extension == ".npy") return read_npy(path);
  if (extension == ".pqr") return read_pqr_table(path);
  if (extension == ".pdb" || extension == ".psf") {
    throw InputError(fmt::format(
        "{} is not a table. Of molecules only a .pqr file is, which PDB2PQR makes from a .pdb",
        path.string()));
  }
  return read_text_table(path, label_column);
}

}  // namespace inlace::io
