#include "io/structures/prmtop.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <span>
#include <utility>

#include "inlace/error.hpp"
#include "io/fields.hpp"
#include "io/text.hpp"

namespace inlace::io {
namespace {

constexpr std::array number_flags{"POINTERS",
                                  "CHARGE",
                                  "MASS",
                                  "RADII",
                                  "SCREEN",
                                  "ATOMIC_NUMBER",
                                  "RESIDUE_POINTER",
                                  "BONDS_INC_HYDROGEN",
                                  "BONDS_WITHOUT_HYDROGEN",
                                  "ATOM_TYPE_INDEX",
                                  "NONBONDED_PARM_INDEX",
                                  "LENNARD_JONES_ACOEF",
                                  "LENNARD_JONES_BCOEF",
                                  "LENNARD_JONES_CCOEF",
                                  "HBOND_ACOEF",
                                  "HBOND_BCOEF"};
constexpr std::array name_flags{"ATOM_NAME", "AMBER_ATOM_TYPE", "RESIDUE_LABEL"};

struct Format {
  std::size_t per_line;
  std::size_t width;
};

/// From the "(5E16.8)" or "(20a4)" that follows %FORMAT.
Format parse_format(const LineReader& reader, std::string_view text, bool is_for_names) {
  const std::string_view marks = is_for_names ? "()a" : "()efgi.";
  std::string spaced = lower_case(text);
  std::ranges::replace_if(
      spaced, [&](char c) { return marks.find(c) != std::string_view::npos; }, ' ');
  const std::vector<std::string_view> words = split_words(spaced);
  if (words.size() >= 2) {
    const Format format{parse_count(words[0]).value_or(0), parse_count(words[1]).value_or(0)};
    if (format.per_line > 0 && format.width > 0) return format;
  }
  fail_at_line(reader,
               fmt::format("{} is not a format for {}", excerpt(trim(text)),
                           is_for_names ? "names, such as (20a4)" : "numbers, such as (5E16.8)"));
}

/// The numbers or names under one %FLAG.
class Section {
 public:
  Section(const LineReader& reader, std::string flag)
      : reader_(reader), flag_(std::move(flag)), last_line_(reader.line_number()) {}

  void add(std::string_view line) {
    constexpr std::string_view keyword = "%FORMAT";
    const bool has_names = std::ranges::count(name_flags, flag_) > 0;
    if (line.starts_with(keyword)) {
      format_ = parse_format(reader_, line.substr(keyword.size()), has_names);
    }
    if (line.starts_with('%') || trim(line).empty()) return;
    if (!format_) fail_at_line(reader_, fmt::format("%FLAG {} has no %FORMAT", flag_));
    if (has_names) {
      add_names(line);
    } else {
      add_numbers(line);
    }
  }

  /// Empty if it is blank, which at the end of a line may mean absent.
  std::string name(std::size_t index) const {
    const std::size_t line = lines_.empty() ? 0 : index / format_->per_line;
    if (line >= lines_.size()) return {};
    const std::size_t field = index % format_->per_line;
    return field < lines_[line].size() ? lines_[line][field] : std::string();
  }

  const std::vector<double>& numbers() const { return numbers_; }

  double first() const {
    if (numbers_.empty()) fail(fmt::format("{} is empty", flag_));
    return numbers_.front();
  }

  std::vector<double> take_per_atom(double atoms) {
    if (static_cast<double>(numbers_.size()) == atoms) return std::move(numbers_);
    fail(fmt::format("{} ends with {} numbers, but POINTERS announces {} atoms", flag_,
                     numbers_.size(), atoms));
  }

  [[noreturn]] void fail(std::string_view complaint) const {
    throw InputError(fmt::format("{}: {}", place(reader_.source(), last_line_), complaint));
  }

 private:
  void add_names(std::string_view line) {
    std::vector<std::string>& names = lines_.emplace_back();
    for (; !line.empty(); line.remove_prefix(std::min(format_->width, line.size()))) {
      names.emplace_back(trim(line.substr(0, format_->width)));
    }
  }

  void add_numbers(std::string_view line) {
    if (numbers_.size() % format_->per_line != 0) {
      fail(fmt::format("a line of {} needs {} numbers, unless it is the last", flag_,
                       format_->per_line));
    }
    const std::size_t count = append_fixed_width(reader_, line, format_->width, numbers_);
    last_line_ = reader_.line_number();
    const bool is_signed = flag_ == "CHARGE" || flag_ == "SCREEN" || flag_ == "ATOMIC_NUMBER" ||
                           flag_ == "NONBONDED_PARM_INDEX" || flag_.ends_with("COEF");
    if (!is_signed && *std::min_element(numbers_.end() - count, numbers_.end()) < 0) {
      fail(fmt::format("a number in {} is negative", flag_));
    }
  }

  const LineReader& reader_;
  std::string flag_;
  std::size_t last_line_;
  std::optional<Format> format_;
  std::vector<double> numbers_;
  std::vector<std::vector<std::string>> lines_;  // of names
};

struct Sections {
  std::map<std::string, Section> by_flag;
  bool is_chamber = false;

  Section* find(const std::string& flag) {
    const auto found = by_flag.find(flag);
    return found == by_flag.end() ? nullptr : &found->second;
  }
};

Sections read_sections(LineReader& reader) {
  constexpr std::string_view keyword = "%FLAG";
  Sections sections;
  std::string flag;
  Section* current = nullptr;
  while (const auto line = reader.next()) {
    if (!line->starts_with(keyword)) {
      if (current != nullptr) current->add(*line);
      sections.is_chamber |=
          flag == "FORCE_FIELD_TYPE" && line->find("CHARMM") != std::string_view::npos;
      continue;
    }
    flag = trim(line->substr(keyword.size()));
    sections.is_chamber |= flag == "CTITLE";
    if (flag.starts_with("AMOEBA_")) {
      fail_at_line(
          reader,
          "this is a topology for AMOEBA, which has multipoles in place of the point "
          "charges that Generalized Born needs. Build one with a fixed-charge force field");
    }
    current = nullptr;
    if (std::ranges::count(number_flags, flag) + std::ranges::count(name_flags, flag) == 0)
      continue;
    const auto [entry, is_new] = sections.by_flag.try_emplace(flag, reader, flag);
    if (!is_new) fail_at_line(reader, fmt::format("this is the second %FLAG {}", flag));
    current = &entry->second;
  }
  return sections;
}

void add_atom_names(Sections& sections, std::span<AtomRecord> atoms) {
  const auto name = [&](const char* flag, std::size_t index) {
    const Section* section = sections.find(flag);
    return section == nullptr ? std::string() : section->name(index);
  };
  std::span<const double> first_serials;
  if (const Section* section = sections.find("RESIDUE_POINTER")) first_serials = section->numbers();
  std::size_t residue = 0;
  for (std::size_t k = 0; k < atoms.size(); ++k) {
    while (residue + 1 < first_serials.size() && first_serials[residue + 1] <= k + 1) ++residue;
    atoms[k].name = name("ATOM_NAME", k);
    atoms[k].type = name("AMBER_ATOM_TYPE", k);
    atoms[k].residue_name = name("RESIDUE_LABEL", residue);
    atoms[k].residue_id = std::to_string(residue);
  }
}

/// A bond is three numbers: where each atom starts in an array of coordinates, and the bond's type.
void add_prmtop_bonds(const Section& section, Structure& structure) {
  const std::vector<double>& numbers = section.numbers();
  if (numbers.size() % 3 != 0) section.fail("the bonds end inside one");
  const auto atom = [&](double offset) {
    if (std::fmod(offset, 3) != 0 || offset / 3 >= structure.atoms.size()) {
      section.fail(fmt::format("a bond up to here has {}, which stands for no atom", offset));
    }
    return static_cast<std::size_t>(offset / 3);
  };
  for (std::size_t k = 0; k < numbers.size(); k += 3) {
    structure.bonds.push_back({atom(numbers[k]), atom(numbers[k + 1])});
  }
}

/// NONBONDED_PARM_INDEX has an entry for each two types: a place in the coefficients, counted from
/// 1, or if negative in those of the 10-12 terms.
std::optional<molecule::LennardJones> read_lennard_jones(Sections& sections, double atoms) {
  Section* types = sections.find("ATOM_TYPE_INDEX");
  const Section* places = sections.find("NONBONDED_PARM_INDEX");
  const Section* a = sections.find("LENNARD_JONES_ACOEF");
  const Section* b = sections.find("LENNARD_JONES_BCOEF");
  if (types == nullptr || places == nullptr || a == nullptr || b == nullptr) return std::nullopt;
  const auto is_used = [&](const char* flag) {
    const Section* section = sections.find(flag);
    return section != nullptr &&
           std::ranges::any_of(section->numbers(), [](double x) { return x != 0; });
  };
  if (!is_used("LENNARD_JONES_ACOEF")) return std::nullopt;

  const std::size_t count = std::lround(std::sqrt(places->numbers().size()));
  if (count * count != places->numbers().size()) {
    places->fail("NONBONDED_PARM_INDEX needs a number for each two atom types");
  }
  molecule::LennardJones table{.type_count = count, .has_r4_terms = is_used("LENNARD_JONES_CCOEF")};
  for (const double type : types->take_per_atom(atoms)) {
    if (std::isnan(type) || type < 1 || type > count) {
      types->fail(fmt::format("ATOM_TYPE_INDEX has {}, but there are {} types", type, count));
    }
    table.types.push_back(static_cast<std::size_t>(type) - 1);
  }
  // Water's hydrogens often point at 10-12 terms that are zero.
  const double other_form = is_used("HBOND_ACOEF") || is_used("HBOND_BCOEF") ? std::nan("") : 0;
  for (const double place : places->numbers()) {
    if (place < 0) {
      table.coefficients.push_back({other_form, other_form});
    } else if (place >= 1 && place <= std::min(a->numbers().size(), b->numbers().size())) {
      const std::size_t k = static_cast<std::size_t>(place) - 1;
      table.coefficients.push_back({a->numbers()[k], b->numbers()[k]});
    } else {
      places->fail(
          fmt::format("NONBONDED_PARM_INDEX has {}, which stands for no coefficient", place));
    }
  }
  return table;
}

}  // namespace

Prmtop read_prmtop(const std::filesystem::path& path) {
  LineReader reader(path);
  Sections sections = read_sections(reader);
  for (const char* flag : {"POINTERS", "CHARGE", "MASS"}) {
    if (sections.find(flag) != nullptr) continue;
    throw InputError(
        fmt::format("{} has no %FLAG {}: it is incomplete, or not a topology of Amber 7 or later",
                    reader.source(), flag));
  }
  const double count = sections.find("POINTERS")->first();
  const auto take = [&](const char* flag) {
    Section* section = sections.find(flag);
    return section == nullptr ? std::vector<double>() : section->take_per_atom(count);
  };
  const std::vector<double> charges = take("CHARGE");
  const std::vector<double> masses = take("MASS");
  const std::vector<double> atomic_numbers = take("ATOMIC_NUMBER");
  Prmtop prmtop{{}, take("RADII"), take("SCREEN"), read_lennard_jones(sections, count)};
  prmtop.has_unique_residue_ids = sections.find("RESIDUE_POINTER") != nullptr;

  // Charges are stored times the root of the force field's Coulomb constant.
  const double charge_unit = sections.is_chamber ? std::sqrt(332.0716) : 18.2223;
  for (std::size_t k = 0; k < charges.size(); ++k) {
    const double number = atomic_numbers.empty() ? 0 : std::clamp(atomic_numbers[k], 0.0, 999.0);
    prmtop.atoms.push_back({.charge = charges[k] / charge_unit,
                            .mass = masses[k],
                            .atomic_number = static_cast<int>(number)});
  }
  add_atom_names(sections, prmtop.atoms);
  for (const char* flag : {"BONDS_INC_HYDROGEN", "BONDS_WITHOUT_HYDROGEN"}) {
    if (const Section* section = sections.find(flag)) add_prmtop_bonds(*section, prmtop);
  }
  return prmtop;
}

}  // namespace inlace::io
