#include "io/molecule/selection.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <optional>
#include <string>
#include <utility>

#include "inlace/error.hpp"
#include "io/fields.hpp"
#include "io/text.hpp"

namespace inlace::molecule {
namespace {

/// "7" or "1-40". A name may have digits and a hyphen too, as 1PE and Cl- do.
std::optional<std::pair<std::size_t, std::size_t>> parse_residue_range(std::string_view entry) {
  const std::size_t hyphen = entry.find('-');
  const auto first = io::parse_count(io::trim(entry.substr(0, hyphen)));
  const auto last = hyphen == std::string_view::npos
                        ? first
                        : io::parse_count(io::trim(entry.substr(hyphen + 1)));
  if (!first || !last) return std::nullopt;
  return std::pair(*first, *last);
}

/// A ligand is likely to be among them.
std::vector<std::string> rarest_residue_names(const Topology& topology) {
  std::map<std::string, std::size_t> counts;
  for (const std::string& name : topology.residue_names) ++counts[name];
  std::vector<std::string> names;
  names.reserve(counts.size());
  for (const auto& entry : counts) names.push_back(entry.first);
  std::ranges::stable_sort(names, {}, [&](const std::string& name) { return counts[name]; });
  names.resize(std::min<std::size_t>(names.size(), 6));
  return names;
}

}  // namespace

std::vector<bool> select_residues(const Topology& topology, std::string_view list,
                                  std::string_view role) {
  const std::vector<std::string>& names = topology.residue_names;
  const auto refuse = [&](std::string_view entry, std::string_view reason) {
    throw InputError(fmt::format("{} in {} selects nothing: {}", io::excerpt(entry), role, reason));
  };
  std::vector<bool> selected(names.size());
  list = io::trim(list);
  // As in Amber's masks.
  if (list.starts_with(':')) list.remove_prefix(1);
  while (!list.empty()) {
    const std::size_t comma = std::min(list.find(','), list.size());
    const std::string_view entry = io::trim(list.substr(0, comma));
    list.remove_prefix(std::min(comma + 1, list.size()));
    const bool is_name = !entry.empty() && std::ranges::count(names, entry) > 0;
    const auto range = parse_residue_range(entry);
    const bool is_range = range && range->first >= 1 && range->first <= range->second &&
                          range->second <= names.size();
    // The Protein Data Bank has ligands called 017 and 478.
    if (is_name && is_range) {
      throw InputError(fmt::format(
          "'{0}' in {1} is both a residue's name and a number. For the number write {2}-{2}; for "
          "the name, the number of that residue, {3}",
          entry, role, range->first, std::ranges::find(names, entry) - names.begin() + 1));
    }
    if (range && !is_range && !is_name) {
      refuse(entry,
             fmt::format("the residues of {} count from 1 to {}, whatever a PDB file calls them",
                         topology.path.string(), names.size()));
    }
    if (!is_range && !is_name) {
      refuse(entry,
             fmt::format("no residue of {} has that name. Its rarest names are {}",
                         topology.path.string(), fmt::join(rarest_residue_names(topology), ", ")));
    }
    for (std::size_t k = 0; k < names.size(); ++k) {
      if (is_name ? names[k] == entry : k + 1 >= range->first && k < range->second)
        selected[k] = true;
    }
  }
  return selected;
}

}  // namespace inlace::molecule
