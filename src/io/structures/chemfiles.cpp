#include "io/structures/chemfiles.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <numeric>
#include <ranges>
#include <type_traits>

#include "device/shared_library.hpp"
#include "inlace/error.hpp"
#include "io/structures/xdr_frames.hpp"

namespace inlace::io {
namespace {

using backend::SharedLibrary;

SharedLibrary find_chemfiles() {
  if (const char* named = std::getenv("INLACE_CHEMFILES")) return SharedLibrary(named);
  // Where `make demo` puts it, and where it lies in a Python environment.
  const std::filesystem::path home = backend::own_library().parent_path();
  for (const auto& folder : {home / "inlace", home.parent_path() / "chemfiles"}) {
    const std::filesystem::path candidate = folder / "libchemfiles.so";
    std::error_code ignored;
    if (std::filesystem::exists(candidate, ignored)) return SharedLibrary(candidate);
  }
  return SharedLibrary("libchemfiles.so");
}

/// The C interface of chemfiles 0.10. A call that fails returns null or a status other than zero.
struct Chemfiles {
  using Vector = math::Vec<double, 3>;

  /// Failures come back as statuses, and would be printed as warnings too.
  Chemfiles() {
    set_warning_callback([](const char* /*message*/) {});
  }

  SharedLibrary library = find_chemfiles();
#define ENTRY(name, ...) \
  std::add_pointer_t<__VA_ARGS__> name = library.function<__VA_ARGS__>("chfl_" #name)
  ENTRY(set_warning_callback, int(void (*)(const char*)));
  ENTRY(last_error, const char*());
  ENTRY(free, void(const void*));
  ENTRY(trajectory_with_format, void*(const char*, char, const char*));
  ENTRY(trajectory_nsteps, int(void*, std::uint64_t*));
  ENTRY(trajectory_read_step, int(void*, std::uint64_t, void*));
  ENTRY(frame, void*());
  ENTRY(frame_positions, int(void*, Vector**, std::uint64_t*));
  ENTRY(cell_from_frame, void*(void*));
  ENTRY(cell_matrix, int(const void*, Vector*));
#undef ENTRY
};

const Chemfiles& chemfiles_for(const std::filesystem::path& path) {
  try {
    static const Chemfiles loaded;
    return loaded;
  } catch (const backend::Unavailable& error) {
    throw InputError(fmt::format(
        "reading {} needs the library chemfiles 0.10 ({}). `make chemfiles` fetches it, or for the "
        "Python package `pip install chemfiles`; INLACE_CHEMFILES may name a libchemfiles.so",
        path.string(), error.what()));
  }
}

const char* name_in_chemfiles(BinaryFormat format) {
  if (format == BinaryFormat::xtc) return "XTC";
  if (format == BinaryFormat::trr) return "TRR";
  return format == BinaryFormat::netcdf ? "Amber NetCDF" : "Amber Restart";
}

class ChemfilesReader : public FrameReader {
 public:
  ChemfilesReader(const std::filesystem::path& path, BinaryFormat format)
      : api_(chemfiles_for(path)), source_(path.string()), format_(format) {
    const bool is_xdr = format == BinaryFormat::xtc || format == BinaryFormat::trr;
    if (is_xdr) index_ = index_xdr_frames(path, format);
    if (is_xdr && index_.steps.empty()) return;
    open();
    frame_ = owned(api_.frame());
    if (!is_xdr) index_netcdf_frames();
    if (!index_.steps.empty()) atoms_ = read(0).positions.size();
  }

  const std::string& source() const override { return source_; }
  std::optional<std::size_t> atoms() const override { return atoms_; }
  std::size_t announced_frames() const override { return announced_frames_; }
  std::optional<std::size_t> expected_frames() const override { return index_.steps.size(); }
  bool is_truncated() const override { return index_.ending == FrameIndex::Ending::truncated; }

  const Frame* next() override { return skip() ? &read(next_ - 1) : nullptr; }

  bool skip() override {
    const bool has_more = next_ < index_.steps.size();
    if (!has_more && index_.ending == FrameIndex::Ending::damaged) {
      throw InputError(frame_place(source_, next_) + ": the file is damaged: no frame starts here");
    }
    if (has_more) ++next_;
    return has_more;
  }

 private:
  using Handle = std::unique_ptr<void, void (*)(const void*)>;

  Handle owned(void* pointer) const {
    check(pointer == nullptr ? 1 : 0, source_);
    return {pointer, api_.free};
  }

  void check(int status, std::string_view where) const {
    if (status == 0) return;
    throw InputError(fmt::format("{}: the file is damaged, or of an unknown kind: {}", where,
                                 api_.last_error()));
  }

  void open() {
    file_ = owned(api_.trajectory_with_format(source_.c_str(), 'r', name_in_chemfiles(format_)));
    atoms_since_opening_ = 0;
  }

  /// Records have one size, so those that the file is too short for come last.
  void index_netcdf_frames() {
    std::uint64_t announced = 0;
    check(api_.trajectory_nsteps(file_.get(), &announced), source_);
    announced_frames_ = announced;
    const auto is_whole = [&](std::size_t step) {
      return api_.trajectory_read_step(file_.get(), step, frame_.get()) == 0;
    };
    const auto steps = std::views::iota(std::size_t{0}, announced_frames_);
    index_.steps.resize(std::ranges::partition_point(steps, is_whole) - steps.begin());
    std::iota(index_.steps.begin(), index_.steps.end(), 0);
    if (index_.steps.size() < announced_frames_) index_.ending = FrameIndex::Ending::truncated;
  }

  const Frame& read(std::size_t frame) {
    // chemfiles maps the file, and what it has read counts as our memory until it closes that.
    // Opening XTC or TRR again would visit every frame.
    if (format_ == BinaryFormat::netcdf && atoms_since_opening_ > 1 << 19) open();
    const std::string where = frame_place(source_, frame);
    check(api_.trajectory_read_step(file_.get(), index_.steps[frame], frame_.get()), where);
    Chemfiles::Vector* positions = nullptr;
    std::uint64_t atoms = 0;
    check(api_.frame_positions(frame_.get(), &positions, &atoms), where);
    atoms_since_opening_ += atoms;
    current_.positions.assign(positions, positions + atoms);
    require_finite(current_.positions, where);
    if (atoms > 1 &&
        std::ranges::all_of(current_.positions, [](auto x) { return norm2(x) == 0; })) {
      throw InputError(where + ": it has no coordinates, as in a file of velocities or forces");
    }

    // The edges are the columns.
    UnitCell rows{};
    check(api_.cell_matrix(owned(api_.cell_from_frame(frame_.get())).get(), rows.data()), where);
    current_.cell.emplace();
    for (std::size_t k = 0; k < 3; ++k) (*current_.cell)[k] = {rows[0][k], rows[1][k], rows[2][k]};
    return current_;
  }

  const Chemfiles& api_;
  std::string source_;
  BinaryFormat format_;
  Handle file_{nullptr, api_.free};
  Handle frame_{nullptr, api_.free};
  FrameIndex index_;
  std::size_t announced_frames_ = 0;
  std::optional<std::size_t> atoms_;
  std::size_t next_ = 0;
  std::size_t atoms_since_opening_ = 0;
  Frame current_;
};

}  // namespace

std::unique_ptr<FrameReader> open_with_chemfiles(const std::filesystem::path& path,
                                                 BinaryFormat format) {
  return std::make_unique<ChemfilesReader>(path, format);
}

}  // namespace inlace::io
