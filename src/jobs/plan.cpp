#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <mutex>
#include <optional>

#include "backend/buffer.hpp"
#include "inlace/array.hpp"
#include "inlace/dynamic.hpp"
#include "inlace/error.hpp"
#include "jobs/engine.hpp"

namespace inlace::dynamic {
namespace {

constexpr std::size_t most_mapped_bytes = 1 << 20;
constexpr std::size_t most_mapped_record_bytes = 4 << 10;

const Tuning& checked(const Tuning& tuning) {
  const auto is_among = [](int value, std::initializer_list<int> allowed) {
    return std::ranges::find(allowed, value) != allowed.end();
  };
  if (!is_among(tuning.unroll, {0, 1, 2, 4, 8}) || tuning.splits < 0 ||
      !is_among(tuning.vector_bits, {0, 128, 256, 512})) {
    throw InputError(
        "in Tuning, unroll is 1, 2, 4 or 8, splits is positive, and vector_bits is 128, 256 or "
        "512");
  }
  return tuning;
}

}  // namespace

class Plan::State {
 public:
  State(jobs::Domain domain, std::span<const Argument> arguments, const Options& options,
        const jobs::MakeEngine& make_engine)
      : precision(*options.precision),
        device(*options.device),
        signature(domain, arguments, device),
        engine(make_engine({{precision, options.fast}, device.backend(), checked(options.tuning)})),
        staging_(arguments.size() + engine->results().size()),
        mapped_(engine->results().size(), backend::Buffer(&backend::Backend::allocate_mapped)),
        memory_(staging_.size()),
        scalars_(arguments.size()) {}

  void run(std::span<const Argument> arguments, std::span<const ArrayRef> results) {
    const auto [rows, columns] = signature.measure(arguments);
    signature.check_results(engine->results(), rows, results, arguments);
    if (rows == 0) return;

    const std::lock_guard lock(mutex_);
    adopt_elements(arguments, results);
    for (std::size_t k = 0; k < arguments.size(); ++k) bring_in(arguments, k);
    for (std::size_t k = 0; k < results.size(); ++k) place_result(results[k], k);
    engine->run({static_cast<std::int64_t>(rows), static_cast<std::int64_t>(columns), arguments,
                 memory_, scalars_});

    for (std::size_t k = 0; k < results.size(); ++k) bring_back(results[k], k);
    if (std::exchange(has_met_other_stream_, false)) device.synchronize();
  }

  const Precision precision;
  const Device device;
  const jobs::Signature signature;
  const std::unique_ptr<jobs::Engine> engine;

 private:
  bool needs_copy(const ArrayRef& array) const {
    return array.device == nullptr && device.backend().target().language != Language::llvm;
  }

  void adopt_elements(std::span<const Argument> arguments, std::span<const ArrayRef> results) {
    if (std::ranges::equal(results, result_elements_, {}, &ArrayRef::element)) return;
    check_double_support(arguments, results);
    result_elements_.clear();
    std::vector<Element> elements;
    for (const ArrayRef& result : results) elements.push_back(result.element);
    engine->store_as(elements);
    result_elements_ = std::move(elements);
  }

  void check_double_support(std::span<const Argument> arguments,
                            std::span<const ArrayRef> results) const {
    const auto is_double = [](const ArrayRef& array) { return array.element == Element::f64; };
    const bool needs_double = precision == Precision::f64 ||
                              std::ranges::any_of(results, is_double) ||
                              std::ranges::any_of(arguments, [&](const Argument& argument) {
                                return argument.role != Role::number && is_double(argument.array);
                              });
    if (needs_double && !device.info().has_double) {
      throw InputError(fmt::format("{} ({}) has no double precision; use f32 and arrays of float",
                                   device.info().id, device.info().name));
    }
  }

  /// Finds or makes the array's memory on the device.
  void place(const ArrayRef& array, std::size_t position) {
    memory_[position] = needs_copy(array)
                            ? staging_[position].reserve(device.backend(), jobs::bytes_of(array))
                            : array.data;
    // Nothing orders two streams, so the job waits for the other and is then waited for.
    if (array.device != nullptr && &array.device->backend() != &device.backend()) {
      array.device->synchronize();
      has_met_other_stream_ = true;
    }
  }

  /// A kernel writes a small result straight to the host, in less time than a copy takes to start.
  /// The elements of records would cross the bus one by one.
  void place_result(const ArrayRef& result, std::size_t k) {
    const std::size_t position = scalars_.size() + k;
    const std::size_t bytes = jobs::bytes_of(result);
    const bool is_small =
        bytes <= (result.width == 1 ? most_mapped_bytes : most_mapped_record_bytes);
    memory_[position] =
        needs_copy(result) && is_small ? mapped_[k].reserve(device.backend(), bytes) : nullptr;
    if (memory_[position] == nullptr) place(result, position);
  }

  void bring_back(const ArrayRef& result, std::size_t k) {
    if (!needs_copy(result)) return;
    void* host = const_cast<void*>(result.data);
    const void* written = memory_[scalars_.size() + k];
    if (written != mapped_[k].get()) {
      return detail::download(device, host, written, jobs::bytes_of(result));
    }
    device.synchronize();
    std::memcpy(host, written, jobs::bytes_of(result));
  }

  void bring_in(std::span<const Argument> arguments, std::size_t position) {
    const Argument& argument = arguments[position];
    scalars_[position] = signature.scalar_of(argument, position);
    if (argument.role == Role::number) return;
    const ArrayRef& array = argument.array;
    // An array that is both the rows and the columns must be one on the device too.
    for (std::size_t k = 0; k < position && needs_copy(array); ++k) {
      const ArrayRef& earlier = arguments[k].array;
      if (needs_copy(earlier) && earlier.data == array.data &&
          jobs::bytes_of(earlier) == jobs::bytes_of(array)) {
        memory_[position] = memory_[k];
        return;
      }
    }
    place(array, position);
    if (needs_copy(array)) {
      detail::upload(device, staging_[position].get(), array.data, jobs::bytes_of(array));
    }
  }

  std::mutex mutex_;
  std::vector<Element> result_elements_;
  // One entry for each of the job's arrays: the arguments, then the results.
  std::vector<backend::Buffer> staging_;
  /// For the results alone.
  std::vector<backend::Buffer> mapped_;
  std::vector<const void*> memory_;
  std::vector<graph::Value> scalars_;
  bool has_met_other_stream_ = false;
};

const Device& Plan::device() const { return state_->device; }
Precision Plan::precision() const { return state_->precision; }
std::span<const ResultShape> Plan::results() const { return state_->engine->results(); }

std::size_t Plan::rows(std::span<const Argument> arguments) const {
  return state_->signature.measure(arguments).rows;
}

void Plan::run(std::span<const Argument> arguments, std::span<const ArrayRef> results) const {
  state_->run(arguments, results);
}

}  // namespace inlace::dynamic

namespace inlace::jobs {

dynamic::Plan make_plan(Domain domain, std::span<const dynamic::Argument> arguments,
                        const Options& options, const MakeEngine& make_engine) {
  return dynamic::Plan(std::make_shared<dynamic::Plan::State>(
      domain, arguments, resolved(options, arguments), make_engine));
}

}  // namespace inlace::jobs
