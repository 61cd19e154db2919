#include "io/structures/chemfiles.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <ranges>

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

ChildProcess start_decoder(const std::filesystem::path& path, BinaryFormat format) {
  const std::filesystem::path home = backend::own_library().parent_path();
  return ChildProcess(
      {home / "inlace-decoder", find_chemfiles(home), path, name_in_chemfiles(format)});
}

class ChemfilesReader : public FrameReader {
 public:
  ChemfilesReader(const std::filesystem::path& path, BinaryFormat format)
      : source_(path.string()), decoder_(start_decoder(path, format)) {
    const bool is_xdr = format == BinaryFormat::xtc || format == BinaryFormat::trr;
    index_ = is_xdr ? index_xdr_frames(path, format) : index_netcdf_frames();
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
    const int socket = decoder_.socket();
    DecoderReply reply;
    bool is_alive = send_all(socket, &request) && receive_all(socket, &reply);
    current_.positions.resize(is_alive ? reply.atoms : 0);
    is_alive = is_alive && receive_all(socket, current_.positions.data(), reply.atoms);
    if (!is_alive) refuse(where, "chemfiles crashed on it");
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

  const Frame& read(std::size_t frame) {
    const std::string where = frame_place(source_, frame);
    const DecoderReply reply = decode(index_.frames[frame], where);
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
  ChildProcess decoder_;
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
