#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace inlace::frontend::c {

/// The number of a namespace.
using Scope = std::size_t;
inline constexpr Scope global_scope = 0;
/// std, and the libraries whose mathematics is the same.
inline constexpr Scope standard_scope = 1;

/// Where the declarations lie that one use of a name can mean.
struct Lookup {
  std::set<Scope> scopes;
  /// Whether nothing hides a built-in name.
  bool sees_builtins = true;
  /// Where the use stands.
  Scope from = global_scope;

  bool is_standard() const { return scopes == std::set{standard_scope}; }
  /// A name that the rules find nowhere may lie anywhere.
  bool admits(Scope scope) const { return scopes.empty() || scopes.contains(scope); }

  /// The first entry that it admits, in a map by name of maps by scope, or null.
  template <class Map>
  const typename Map::mapped_type::mapped_type* find(const Map& map, std::string_view name) const {
    const auto found = map.find(name);
    if (found == map.end()) return nullptr;
    for (const auto& [scope, entry] : found->second) {
      if (admits(scope)) return &entry;
    }
    return nullptr;
  }
};

/// Which names a file has declared in which namespaces, and C++'s rules for finding them.
class Namespaces {
 public:
  Namespaces();

  /// Makes the namespace if it is new.
  Scope open(Scope outer, std::string_view name);
  void add_alias(Scope scope, std::string_view name, Scope target);
  /// `origin` is `scope` itself, unless this is a using-declaration.
  void add_name(Scope scope, std::string_view name, Scope origin);
  /// As `using namespace target` does.
  void add_directive(Scope scope, Scope target);

  /// Of all namespaces and aliases, wherever they lie.
  std::set<std::string_view> names() const;

  /// The namespace that a qualifier such as "a::b::" or "::" leads to. A part that names none is
  /// taken for an enum, whose values lie around it.
  Scope named(std::string_view qualifier, Scope from) const;

  /// For a name with a qualifier that leads to `scope`.
  Lookup find_in(Scope scope, std::string_view name) const;
  /// For a plain name. `directives` are those of the function that it stands in.
  Lookup find_from(Scope from, std::string_view name, std::set<Scope> directives = {}) const;

 private:
  struct Namespace {
    Scope outer = global_scope;
    std::map<std::string_view, Scope> inner;
    std::map<std::string_view, std::set<Scope>> names;
    std::set<Scope> directives;
  };

  void add_nominated(Scope scope, std::set<Scope>& nominated) const;
  void add_origins(Scope scope, std::string_view name, Lookup& lookup) const;
  std::optional<Scope> inner_of(Scope scope, std::string_view name) const;
  bool encloses(Scope outer, Scope inner) const;

  std::vector<Namespace> all_;
};

std::string ambiguity_message(std::string_view name);

}  // namespace inlace::frontend::c
