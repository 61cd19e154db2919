#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "inlace/error.hpp"
#include "inlace/molecule.hpp"
#include "io/molecule/contacts.hpp"
#include "io/molecule/formats.hpp"
#include "io/molecule/unwrapper.hpp"

namespace inlace::molecule {
namespace {

class GivenFrames : public io::FrameReader {
 public:
  GivenFrames(std::string source, std::size_t count, std::function<Frame(std::size_t)> frame_at)
      : source_(std::move(source)), count_(count), frame_at_(std::move(frame_at)) {}

  const std::string& source() const override { return source_; }
  std::optional<std::size_t> atoms() const override { return std::nullopt; }
  std::optional<std::size_t> expected_frames() const override { return count_; }
  bool skip() override { return next_++ < count_; }

  const Frame* next() override {
    if (!skip()) return nullptr;
    current_ = frame_at_(next_ - 1);
    io::require_finite(current_.positions, io::frame_place(source_, next_ - 1));
    return &current_;
  }

 private:
  std::string source_;
  std::size_t count_;
  std::function<Frame(std::size_t)> frame_at_;
  std::size_t next_ = 0;
  Frame current_;
};

/// Frames have the atoms of the topology's file, or only those that are left of them.
void require_atoms_of(const Topology& topology, std::size_t atoms, std::string_view where) {
  const std::size_t left = topology.atoms.size();
  const std::size_t all = topology.origin ? topology.origin->atom_count : left;
  if (atoms == all || atoms == left) return;
  throw InputError(
      fmt::format("the topology has {} atoms, but {} has {}{}", all, where, atoms,
                  left < all ? fmt::format(". If stripped alike, it would have {}", left) : ""));
}

Frame without_stripped(const Frame& frame, const Topology& topology) {
  if (!topology.origin || frame.positions.size() == topology.atoms.size()) return frame;
  Frame kept{.cell = frame.cell};
  kept.positions.reserve(topology.atoms.size());
  for (const std::size_t atom : topology.origin->atoms)
    kept.positions.push_back(frame.positions[atom]);
  return kept;
}

/// Neither a virtual site nor a Drude particle brings most of a residue's atoms that close.
void refuse_collapsed(const io::Positions& x, const Topology& topology, std::string_view where) {
  for (std::size_t residue = 0; residue < topology.residue_starts.size(); ++residue) {
    const std::size_t first = topology.residue_starts[residue];
    const std::size_t end = topology.residue_end(residue);
    std::size_t close = 0;
    for (std::size_t atom = first + 1; atom < end; ++atom) {
      close += norm2(x[atom] - x[atom - 1]) < overlap_distance * overlap_distance ? 1 : 0;
    }
    if (close < 2 || 4 * close <= 3 * (end - first - 1)) continue;
    throw InputError(fmt::format(
        "{}: the atoms of residue {} lie on top of each other. Positions must be in Å, and not in "
        "nm; or else the frame is blank",
        where, 1 + (topology.origin ? topology.origin->residues[residue] : residue)));
  }
}

/// None unless there is just one.
std::optional<std::size_t> reading_that_solvent_fills(const io::Positions& positions,
                                                      const io::CellReadings& readings) {
  std::vector<std::size_t> filled;
  for (std::size_t k = 0; k < readings.cells.size(); ++k) {
    const auto lattice = Lattice::holding(readings.cells[k], positions.size());
    if (lattice && fill_without_overlap(positions, *lattice)) filled.push_back(k);
  }
  return filled.size() == 1 ? std::optional(filled.front()) : std::nullopt;
}

}  // namespace

struct Trajectory::State {
  State(std::unique_ptr<io::FrameReader> reader, const Topology& atoms, FrameRange frames)
      : file(std::move(reader)),
        topology(atoms),
        unwrapper(atoms),
        range(frames),
        wanted(frames.start) {
    if (range.step == 0) throw InputError("the step between frames must be 1 or more");
    if (const auto count = file->atoms()) require_atoms_of(topology, *count, file->source());
  }

  /// Goes to the next frame of the range, and has `take` read or skip it.
  template <class Take>
  bool advance(const Take& take) {
    for (; !is_at_end && wanted < range.stop; ++passed) {
      const bool is_wanted = passed == wanted;
      is_at_end = !(is_wanted ? take() : file->skip());
      if (is_at_end) break;
      if (!is_wanted) continue;
      ++passed;
      wanted += std::min(range.step, range.stop - wanted);
      return true;
    }
    if (wanted == range.start) refuse_empty();
    return false;
  }

  /// Of the frame that has just been read.
  io::Positions whole(const Frame& frame, std::string_view where) {
    Frame kept = without_stripped(frame, topology);
    refuse_collapsed(kept.positions, topology, where);
    const io::CellReadings readings = file->cell_readings();
    if (readings.cells.empty()) return unwrapper.whole(std::move(kept), where);
    if (!true_reading) true_reading = reading_that_solvent_fills(frame.positions, readings);
    if (!true_reading || *true_reading >= readings.cells.size()) {
      return unwrapper.whole(kept.positions, readings, where);
    }
    kept.cell = readings.cells[*true_reading];
    return unwrapper.whole(std::move(kept), where);
  }

  [[noreturn]] void refuse_empty() const {
    if (passed == 0 && is_at_end) {
      throw InputError(fmt::format("{} has no frames{}", file->source(),
                                   file->is_truncated() ? " but a truncated one" : ""));
    }
    if (!is_at_end) throw InputError("the range of frames is empty");
    throw InputError(fmt::format("{} has {} frames, and so no frame {} (counting from 0)",
                                 file->source(), passed, range.start));
  }

  std::unique_ptr<io::FrameReader> file;
  const Topology& topology;
  Unwrapper unwrapper;
  FrameRange range;
  std::size_t wanted;      // the next frame of the range
  std::size_t passed = 0;  // whole frames of the file
  bool is_at_end = false;
  bool omits_models = false;
  std::optional<std::size_t> true_reading;  // of a cell that is in doubt; it holds for all frames
};

Trajectory::Trajectory(std::unique_ptr<State> state) : state_(std::move(state)) {}

Trajectory::Trajectory(const std::filesystem::path& path, const Topology& topology,
                       FrameRange range)
    : Trajectory(std::make_unique<State>(open_trajectory(path), topology, range)) {}

Trajectory::Trajectory(std::size_t count, std::function<Frame(std::size_t)> frame_at,
                       const Topology& topology, FrameRange range)
    : Trajectory(std::make_unique<State>(
          std::make_unique<GivenFrames>("the trajectory", count, std::move(frame_at)), topology,
          range)) {}

Trajectory Trajectory::of_coordinates(const std::filesystem::path& path, const Topology& topology,
                                      FrameRange range) {
  const std::filesystem::path file = path.empty() ? default_coordinates(topology.path) : path;
  std::error_code ignored;
  // Whatever its name, a file that is absent is reported as that.
  if (is_trajectory(file) || !std::filesystem::exists(file, ignored))
    return {file, topology, range};
  Frame frame =
      read_positions(file, topology.origin ? topology.origin->atom_count : topology.atoms.size());
  require_atoms_of(topology, frame.positions.size(), file.string());
  auto reader = std::make_unique<GivenFrames>(
      file.string(), 1, [frame = std::move(frame)](std::size_t) { return frame; });
  auto state = std::make_unique<State>(std::move(reader), topology, range);
  state->omits_models = has_further_models(file);
  return Trajectory(std::move(state));
}

Trajectory::Trajectory(Trajectory&&) noexcept = default;
Trajectory& Trajectory::operator=(Trajectory&&) noexcept = default;
Trajectory::~Trajectory() = default;

const Topology& Trajectory::topology() const { return state_->topology; }
const std::string& Trajectory::source() const { return state_->file->source(); }
std::size_t Trajectory::position() const { return state_->wanted; }

std::optional<io::Positions> Trajectory::next() {
  const std::string where = io::frame_place(source(), position());
  const Frame* frame = nullptr;
  const auto read = [&] {
    frame = state_->file->next();
    return frame != nullptr;
  };
  if (!state_->advance(read)) return std::nullopt;
  require_atoms_of(topology(), frame->positions.size(), where);
  return state_->whole(*frame, where);
}

bool Trajectory::skip() {
  return state_->advance([&] { return state_->file->skip(); });
}

std::optional<std::size_t> Trajectory::expected_frames() const {
  const std::optional<std::size_t> all = state_->file->expected_frames();
  if (!all) return std::nullopt;
  const auto [start, stop, step] = state_->range;
  const std::size_t end = std::min(*all, stop);
  return end > start ? 1 + (end - start - 1) / step : 0;
}

std::optional<std::string> Trajectory::warning() const {
  const io::FrameReader& file = *state_->file;
  const std::size_t frames = state_->passed;
  if (state_->omits_models) {
    return fmt::format("only the first model of {} is read. For all, convert it to DCD or NetCDF",
                       source());
  }
  if (!state_->is_at_end) return std::nullopt;
  if (file.is_truncated()) {
    const std::size_t announced = file.announced_frames();
    return fmt::format(
        "{}: the last frame, {} (counting from 0), is truncated and has no energy{}", source(),
        frames,
        announced > frames + 1 ? fmt::format("; the header announces {} frames", announced) : "");
  }
  if (file.announced_frames() <= frames) return std::nullopt;
  return fmt::format("{} has {} frames, but its header announces {}", source(), frames,
                     file.announced_frames());
}

}  // namespace inlace::molecule
