#include "frontend/c/namespaces.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

namespace inlace::frontend::c {
namespace {

constexpr std::array<std::string_view, 4> standard_namespaces{"std", "cuda", "thrust", "Kokkos"};

}  // namespace

std::string ambiguity_message(std::string_view name) {
  return fmt::format(
      "'{0}' is defined in more than one namespace; in the source, write ns::{0} or ::{0}", name);
}

Namespaces::Namespaces() : all_(standard_scope + 1) {
  for (const std::string_view name : standard_namespaces) {
    add_alias(global_scope, name, standard_scope);
  }
  add_alias(standard_scope, "numbers", standard_scope);
}

Scope Namespaces::open(Scope outer, std::string_view name) {
  const auto [entry, is_new] = all_[outer].inner.emplace(name, all_.size());
  const Scope scope = entry->second;
  if (is_new) all_.push_back({outer});
  return scope;
}

void Namespaces::add_alias(Scope scope, std::string_view name, Scope target) {
  all_[scope].inner[name] = target;
}

void Namespaces::add_name(Scope scope, std::string_view name, Scope origin) {
  all_[scope].names[name].insert(origin);
}

void Namespaces::add_directive(Scope scope, Scope target) { all_[scope].directives.insert(target); }

std::set<std::string_view> Namespaces::names() const {
  std::set<std::string_view> found;
  for (const Namespace& each : all_) {
    for (const auto& entry : each.inner) found.insert(entry.first);
  }
  return found;
}

Scope Namespaces::named(std::string_view qualifier, Scope from) const {
  Scope scope = qualifier.starts_with("::") ? global_scope : from;
  for (bool is_first = true; !qualifier.empty(); is_first = false) {
    const std::string_view part = qualifier.substr(0, qualifier.find("::"));
    qualifier.remove_prefix(std::min(part.size() + 2, qualifier.size()));
    Scope around = scope;
    while (is_first && around != global_scope && !inner_of(around, part)) {
      around = all_[around].outer;
    }
    scope = inner_of(around, part).value_or(scope);
  }
  return scope;
}

Lookup Namespaces::find_in(Scope scope, std::string_view name) const {
  Lookup lookup{.from = scope};
  add_origins(scope, name, lookup);
  std::set<Scope> nominated;
  if (lookup.scopes.empty()) add_nominated(scope, nominated);
  for (const Scope other : nominated) add_origins(other, name, lookup);
  if (lookup.scopes.empty()) {
    lookup.scopes = {nominated.contains(standard_scope) ? standard_scope : scope};
  }
  lookup.sees_builtins = scope == global_scope || lookup.scopes.contains(standard_scope);
  return lookup;
}

// The names of a used namespace count as if they stood in the nearest one that encloses both it
// and the directive ([namespace.udir]).
Lookup Namespaces::find_from(Scope from, std::string_view name, std::set<Scope> directives) const {
  Lookup lookup{.from = from};
  for (const Scope used : std::set(directives)) add_nominated(used, directives);
  for (Scope scope = from;; scope = all_[scope].outer) {
    add_nominated(scope, directives);
    add_origins(scope, name, lookup);
    for (const Scope used : directives) {
      if (encloses(scope, used)) add_origins(used, name, lookup);
    }
    if (scope == global_scope) return lookup;
    if (lookup.scopes.empty()) continue;
    lookup.sees_builtins = lookup.scopes.contains(standard_scope);
    return lookup;
  }
}

void Namespaces::add_nominated(Scope scope, std::set<Scope>& nominated) const {
  for (std::vector<Scope> open{scope}; !open.empty();) {
    const Namespace& next = all_[open.back()];
    open.pop_back();
    for (const Scope used : next.directives) {
      if (nominated.insert(used).second) open.push_back(used);
    }
  }
}

void Namespaces::add_origins(Scope scope, std::string_view name, Lookup& lookup) const {
  const auto found = all_[scope].names.find(name);
  if (found == all_[scope].names.end()) return;
  lookup.scopes.insert(found->second.begin(), found->second.end());
}

std::optional<Scope> Namespaces::inner_of(Scope scope, std::string_view name) const {
  std::set<Scope> nominated;
  add_nominated(scope, nominated);
  if (all_[scope].inner.contains(name)) return all_[scope].inner.at(name);
  for (const Scope other : nominated) {
    if (all_[other].inner.contains(name)) return all_[other].inner.at(name);
  }
  return std::nullopt;
}

bool Namespaces::encloses(Scope outer, Scope inner) const {
  while (inner != outer && inner != global_scope) inner = all_[inner].outer;
  return inner == outer;
}

}  // namespace inlace::frontend::c
