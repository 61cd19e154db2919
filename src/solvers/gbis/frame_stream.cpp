#include "solvers/gbis/frame_stream.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <string>
#include <utility>
#include <vector>

#include "inlace/error.hpp"
#include "inlace/interrupt.hpp"
#include "runtime/ranks/group.hpp"

namespace inlace::gbis {
namespace {

/// Reads this rank's batch of each round into a job, and passes over those of the others.
class BatchReader {
 public:
  BatchReader(molecule::Trajectory& trajectory, FrameJob& job, const Communicator& ranks)
      : trajectory_(trajectory), job_(job), rank_(ranks.rank()), ranks_(ranks.size()) {}

  /// The numbers of the frames that it has staged. A batch that is not full is the last.
  std::vector<std::size_t> read_round() {
    std::vector<std::size_t> frames;
    try {
      for (std::size_t k = 0; k < ranks_ * job_.capacity() && has_more_; ++k) {
        InterruptCheck::poll();
        has_more_ = k / job_.capacity() == rank_ ? stage_next(frames) : trajectory_.skip();
      }
    } catch (const InputError& error) {
      has_more_ = false;
      error_ = error.what();
    }
    return frames;
  }

  /// Cuts the batch that has just been collected off at a frame which the job finds fault with.
  void end_at_fault(std::vector<std::size_t>& frames, std::span<const double> rows) {
    for (std::size_t k = 0; k < frames.size(); ++k) {
      const auto row = rows.subspan(k * job_.width(), job_.width());
      if (std::ranges::all_of(row, [](double x) { return std::isfinite(x); })) continue;
      if (const auto fault = job_.fault(k)) {
        error_ = about_frame(frames[k], *fault);
        frames.resize(k);
      }
    }
  }

  /// Empty unless reading has ended at a bad frame.
  const std::string& error() const { return error_; }

 private:
  std::string about_frame(std::size_t number, std::string_view complaint) const {
    return fmt::format("{}, frame {} (counting from 0): {}", trajectory_.source(), number,
                       complaint);
  }

  bool stage_next(std::vector<std::size_t>& frames) {
    const std::size_t number = trajectory_.position();
    const auto positions = trajectory_.next();
    if (!positions) return false;
    // A launch takes the whole batch, so the first frame stands in for any that never come.
    const std::size_t end = std::exchange(is_first_, false) ? job_.capacity() : frames.size() + 1;
    try {
      for (std::size_t k = frames.size(); k < end; ++k) job_.stage(k, *positions);
    } catch (const InputError& error) {
      throw InputError(about_frame(number, error.what()));
    }
    frames.push_back(number);
    return true;
  }

  molecule::Trajectory& trajectory_;
  FrameJob& job_;
  std::size_t rank_;
  std::size_t ranks_;
  bool is_first_ = true;
  bool has_more_ = true;
  std::string error_;
};

/// Every rank's elements, one after the other.
template <class Elements>
Elements of_all_ranks(const Communicator& ranks, Elements own) {
  if (ranks.group() == nullptr) return own;
  const std::vector<std::byte> bytes = ranks.group()->join(std::as_bytes(std::span(own)));
  Elements all(bytes.size() / sizeof(typename Elements::value_type), {});
  std::ranges::copy(bytes, std::as_writable_bytes(std::span(all)).begin());
  return all;
}

}  // namespace

FrameReport stream_frames(molecule::Trajectory& trajectory, FrameJob& job,
                          const Communicator& ranks,
                          const std::function<void(std::span<const double>)>& take,
                          const OnProgress& on_progress) {
  const std::size_t width = job.width();
  BatchReader reader(trajectory, job, ranks);
  FrameReport report;
  for (std::vector<std::size_t> staged = reader.read_round();;) {
    std::vector<std::size_t> frames = std::move(staged);
    std::vector<double> rows(frames.size() * width);
    if (!frames.empty()) job.launch();
    staged = reader.read_round();
    if (!frames.empty()) job.collect(rows);
    reader.end_at_fault(frames, rows);

    // The results end with the first batch that is short, whatever later ranks have found.
    const std::vector<std::size_t> counts = of_all_ranks(ranks, std::vector{frames.size()});
    const auto last =
        std::ranges::find_if(counts, [&](std::size_t n) { return n < job.capacity(); });
    const auto last_rank = last - counts.begin();
    if (ranks.rank() > last_rank) frames.clear();
    rows.resize(frames.size() * width);

    frames = of_all_ranks(ranks, std::move(frames));
    rows = of_all_ranks(ranks, std::move(rows));
    report.frames.insert(report.frames.end(), frames.begin(), frames.end());
    for (std::size_t k = 0; k < frames.size(); ++k) take(std::span(rows).subspan(k * width, width));
    if (on_progress && !frames.empty()) on_progress(report.frames.size());
    if (last == counts.end()) continue;

    const auto of_last_rank = [&](const std::string& text) {
      const std::string shared =
          of_all_ranks(ranks, ranks.rank() == last_rank ? text : std::string());
      return shared.empty() ? std::nullopt : std::optional(shared);
    };
    report.error = of_last_rank(reader.error());
    report.warning = of_last_rank(trajectory.warning().value_or(""));
    if (report.frames.empty()) {
      throw InputError(
          report.error.value_or(trajectory.source() + " has been read to its end already"));
    }
    return report;
  }
}

}  // namespace inlace::gbis
