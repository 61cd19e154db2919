#include "io/structures/chemfiles.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <ranges>
#include <thread>
#include <utility>

#include "device/shared_library.hpp"
#include "inlace/error.hpp"
#include "io/child_process.hpp"
#include "io/decoder/protocol.hpp"
#include "io/structures/xdr_frames.hpp"

namespace inlace::io {
namespace {

std::string find_chemfiles(const std::filesystem::path& home) {
  if (const char* named = std::getenv("INLACE_CHEMFILES")) return named;
  // Where `make demo` puts it, and where it lies in a Python environment.
  for (const auto& folder : {home / "inlace", home.parent_path() / "chemfiles"}) {
    const std::filesystem::path candidate = folder / "libchemfiles.so";
    std::error_code ignored;
    if (std::filesystem::exists(candidate, ignored)) return candidate;
  }
  return "libchemfiles.so";
}

const char* name_in_chemfiles(BinaryFormat format) {
  if (format == BinaryFormat::xtc) return "XTC";
  if (format == BinaryFormat::trr) return "TRR";
  return format == BinaryFormat::netcdf ? "Amber NetCDF" : "Amber Restart";
}

/// A decoder's process, which may work on a frame before that is needed.
class DecoderProcess {
 public:
  DecoderProcess(const std::filesystem::path& path, BinaryFormat format) {
    const std::filesystem::path home = backend::own_library().parent_path();
    std::error_code ignored;
    // To the child, /dev/stdin is another file, and it may start in another folder.
    command_ = {home / "inlace-decoder", find_chemfiles(home),
                std::filesystem::canonical(path, ignored), name_in_chemfiles(format)};
  }

  void start(const DecoderRequest& request) {
    if (!child_) child_ = std::make_unique<ChildProcess>(command_);
    send_all(child_->socket(), &request);
    started_ = request;
  }

  /// Nothing if it has crashed.
  std::optional<DecoderReply> decode(const DecoderRequest& request, Positions& positions) {
    if (started_ && *started_ != request) finish(positions);
    if (!started_) start(request);
    return finish(positions);
  }

 private:
  std::optional<DecoderReply> finish(Positions& positions) {
    started_.reset();
    if (DecoderReply reply; receive_all(child_->socket(), &reply)) {
      positions.resize(reply.atoms);
      if (receive_all(child_->socket(), positions.data(), reply.atoms)) return reply;
    }
    child_.reset();
    return std::nullopt;
  }

  std::vector<std::string> command_;
  std::unique_ptr<ChildProcess> child_;
  std::optional<DecoderRequest> started_;
};

/// chemfiles takes 0.1 µs for each atom, water included, which is more than a GPU needs for the
/// energies. So several take turns.
std::size_t decoders_for(std::size_t frames) {
  return std::clamp<std::size_t>(
      std::min<std::size_t>(frames / 16, std::thread::hardware_concurrency()), 1, 8);
}

class ChemfilesReader : public FrameReader {
 public:
  ChemfilesReader(const std::filesystem::path& path, BinaryFormat format) : source_(path.string()) {
    decoders_.emplace_back(path, format);
    const bool is_xdr = format == BinaryFormat::xtc || format == BinaryFormat::trr;
    index_ = is_xdr ? index_xdr_frames(path, format) : index_netcdf_frames();
    while (decoders_.size() < decoders_for(index_.frames.size()))
      decoders_.emplace_back(path, format);
    if (!index_.frames.empty()) atoms_ = read(0).positions.size();
  }

  const std::string& source() const override { return source_; }
  std::optional<std::size_t> atoms() const override { return atoms_; }
  std::size_t announced_frames() const override { return announced_frames_; }
  std::optional<std::size_t> expected_frames() const override { return index_.frames.size(); }
  bool is_truncated() const override { return index_.ending == FrameIndex::Ending::truncated; }

  const Frame* next() override { return skip() ? &read(next_ - 1) : nullptr; }

  bool skip() override {
    const bool has_more = next_ < index_.frames.size();
    if (!has_more && index_.ending == FrameIndex::Ending::damaged) {
      throw InputError(frame_place(source_, next_) + ": the file is damaged: no frame starts here");
    }
    if (has_more) ++next_;
    return has_more;
  }

 private:
  using Fault = DecoderReply::Fault;

  [[noreturn]] static void refuse(std::string_view where, std::string_view cause) {
    throw InputError(
        fmt::format("{}: the file is damaged, or of an unknown kind: {}", where, cause));
  }

  /// Leaves the positions in the current frame. Of the faults, it returns only that of a record.
  DecoderReply decode(const DecoderRequest& request, std::string_view where) {
    const auto answer = decoders_[turn_].decode(request, current_.positions);
    if (!answer) refuse(where, "chemfiles crashed on it");
    const DecoderReply& reply = *answer;
    if (reply.fault == Fault::file) refuse(where, reply.message.data());
    if (reply.fault != Fault::library) return reply;
    throw InputError(fmt::format(
        "reading {} needs the library chemfiles 0.10 ({}). `make chemfiles` fetches it, or for the "
        "Python package `pip install chemfiles`; INLACE_CHEMFILES may name a libchemfiles.so",
        source_, reply.message.data()));
  }

  /// Records have one size, so those that the file is too short for come last.
  FrameIndex index_netcdf_frames() {
    const std::string where = source_ + ", in its header";
    announced_frames_ = decode({}, where).steps;
    const auto is_whole = [&](std::size_t step) {
      return decode({.step = step}, where).fault == Fault::none;
    };
    // A damaged header may announce any number.
    const std::size_t most = std::filesystem::file_size(source_) / (3 * sizeof(float));
    const auto steps = std::views::iota(std::size_t{0}, std::min(announced_frames_, most));
    FrameIndex index;
    index.frames.resize(std::ranges::partition_point(steps, is_whole) - steps.begin());
    for (std::size_t k = 0; k < index.frames.size(); ++k) index.frames[k].step = k;
    if (index.frames.size() < announced_frames_) index.ending = FrameIndex::Ending::truncated;
    return index;
  }

  /// The guess is that the step between frames stays as it is.
  void read_ahead(std::size_t frame) {
    const std::size_t step = frame - std::exchange(last_read_, frame);
    const std::size_t ahead = frame + step * decoders_.size();
    if (step > 0 && ahead < index_.frames.size()) decoders_[turn_].start(index_.frames[ahead]);
    turn_ = (turn_ + 1) % decoders_.size();
  }

  const Frame& read(std::size_t frame) {
    const std::string where = frame_place(source_, frame);
    const DecoderReply reply = decode(index_.frames[frame], where);
    read_ahead(frame);
    if (reply.fault != Fault::none) refuse(where, reply.message.data());
    require_finite(current_.positions, where);
    if (reply.atoms > 1 &&
        std::ranges::all_of(current_.positions, [](auto x) { return norm2(x) == 0; })) {
      throw InputError(where + ": it has no coordinates, as in a file of velocities or forces");
    }
    current_.cell.emplace();
    for (std::size_t k = 0; k < 3; ++k) {
      (*current_.cell)[k] = {reply.cell[k], reply.cell[3 + k], reply.cell[6 + k]};
    }
    return current_;
  }

  std::string source_;
  std::vector<DecoderProcess> decoders_;
  std::size_t turn_ = 0;
  std::size_t last_read_ = 0;
  FrameIndex index_;
  std::size_t announced_frames_ = 0;
  std::optional<std::size_t> atoms_;
  std::size_t next_ = 0;
  Frame current_;
};

}  // namespace

std::unique_ptr<FrameReader> open_with_chemfiles(const std::filesystem::path& path,
                                                 BinaryFormat format) {
  return std::make_unique<ChemfilesReader>(path, format);
}

}  // namespace inlace::io
