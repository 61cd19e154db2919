#include "threads.hpp"

#include <fmt/core.h>
#include <sys/mman.h>
#include <ucontext.h>

#include <algorithm>
#include <csetjmp>
#include <cstdlib>
#include <numeric>
#include <random>
#include <string_view>

#include "memory.hpp"

namespace emulator {
namespace {

/// Twice the local memory that CUDA gives a thread. The odd part spreads the stacks over the cache.
constexpr std::size_t stack_bytes = (1 << 20) + 4096;
constexpr std::size_t guard_bytes = 64 << 10;

enum class State { ready, at_barrier, at_instruction, done };

/// swapcontext makes a system call, so it only starts a fiber, which then lives for good.
struct Thread {
  char* stack = nullptr;
  std::jmp_buf start;
  std::jmp_buf pause;
  std::jmp_buf* next = nullptr;

  State state = State::done;
  const char* waits_at = nullptr;
  int line = 0;
  unsigned mask = 0;
  void (*instruction)(const Operands&) = nullptr;
  void* operands = nullptr;
};

struct Launch {
  void (*kernel)(void**);
  void** arguments;
  unsigned blocks;
  int size;
  std::string_view order;
  unsigned block = 0;
  int thread = 0;
  std::string failure;
};

Launch running;
std::array<Thread, most_threads> threads;
std::jmp_buf scheduler;
/// These never start again, so a moment of an earlier block is before any of a later one.
std::uint64_t block_barriers = 0;
std::array<std::uint64_t, most_threads / warp_size> warp_barriers;

// NOLINTBEGIN(modernize-avoid-setjmp-longjmp)
void pause(Thread& thread) {
  thread.next = &thread.pause;
  if (_setjmp(thread.pause) == 0) _longjmp(scheduler, 1);
}

void fiber() {
  if (_setjmp(threads[running.thread].start) != 0) running.kernel(running.arguments);
  threads[running.thread].state = State::done;
  _longjmp(scheduler, 1);
}

void create(int index) {
  Thread& thread = threads[running.thread = index];
  thread.stack = static_cast<char*>(mmap(nullptr, stack_bytes, PROT_READ | PROT_WRITE,
                                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0));
  mprotect(thread.stack, guard_bytes, PROT_NONE);
  ucontext_t context;
  getcontext(&context);
  context.uc_stack = {.ss_sp = thread.stack, .ss_size = stack_bytes};
  makecontext(&context, fiber, 0);
  if (_setjmp(scheduler) == 0) setcontext(&context);
}

void resume(int index) {
  running.thread = index;
  if (_setjmp(scheduler) == 0) _longjmp(*threads[index].next, 1);
}
// NOLINTEND(modernize-avoid-setjmp-longjmp)

/// Of a warp's lanes or a block's warps. Like a real driver it leaves operator new alone, whose
/// calls a test counts.
class Order {
 public:
  explicit Order(int count) : count_(count) {
    static std::minstd_rand random;
    std::iota(begin(), end(), 0);
    if (running.order == "reverse") std::reverse(begin(), end());
    if (running.order == "random") std::shuffle(begin(), end(), random);
  }
  int* begin() { return all_.data(); }
  int* end() { return all_.data() + count_; }

 private:
  std::array<int, warp_size> all_{};
  int count_;
};

unsigned block_at(std::uint64_t turn) {
  // It is above any count of blocks, so its multiples meet each once.
  constexpr std::uint64_t prime = 2654435761;
  if (running.order == "random") return (turn + 1) * prime % running.blocks;
  return running.order == "reverse" ? running.blocks - 1 - turn : turn;
}

std::string describe(int index) {
  const Thread& thread = threads[index];
  if (index >= running.size) return fmt::format("thread {} does not exist", index);
  if (thread.state == State::done) return fmt::format("thread {} has returned", index);
  return fmt::format("thread {} waits at {}{}", index, thread.waits_at,
                     thread.line == 0 ? "" : fmt::format(" in line {}", thread.line));
}

void fail_to_meet(int one, int other) {
  running.failure = fmt::format("{}, but {}", describe(one), describe(other));
}

/// The first thread that the instruction of this one still waits for, or else -1.
int awaited_by(int index) {
  const Thread& own = threads[index];
  for (int lane = 0; lane < warp_size; ++lane) {
    const int other = index - index % warp_size + lane;
    const Thread& thread = threads[other];
    const bool is_there = other < running.size && thread.state == State::at_instruction &&
                          thread.instruction == own.instruction && thread.line == own.line &&
                          thread.mask == own.mask;
    if ((own.mask >> lane & 1) != 0 && !is_there) return other;
  }
  return -1;
}

void execute_for(int index) {
  Operands operands{};
  for (int lane = 0; lane < warp_size; ++lane) {
    if ((threads[index].mask >> lane & 1) == 0) continue;
    Thread& thread = threads[index - index % warp_size + lane];
    operands[lane] = thread.operands;
    thread.state = State::ready;
  }
  running.thread = index;
  threads[index].instruction(operands);
}

/// A warp runs all the way to the next barrier before another starts, and a lane all the way to the
/// next instruction of its warp. That is the order in which a missing barrier does most harm.
void run_warp(int first) {
  const int end = std::min(first + warp_size, running.size);
  Order lanes(end - first);
  for (bool has_moved = true; has_moved;) {
    for (const int lane : lanes) {
      if (threads[first + lane].state == State::ready) resume(first + lane);
      if (!running.failure.empty()) return;
    }
    has_moved = false;
    for (int index = first; index < end; ++index) {
      if (threads[index].state != State::at_instruction || awaited_by(index) >= 0) continue;
      execute_for(index);
      has_moved = true;
    }
  }
  for (int index = first; index < end; ++index) {
    if (threads[index].state == State::at_instruction)
      return fail_to_meet(index, awaited_by(index));
  }
}

void run_block() {
  clear_shared_memory();
  for (int index = 0; index < running.size; ++index) threads[index].next = &threads[index].start;
  do {
    ++block_barriers;
    for (int index = 0; index < running.size; ++index) threads[index].state = State::ready;
    for (const int warp : Order((running.size + warp_size - 1) / warp_size)) {
      run_warp(warp * warp_size);
      if (!running.failure.empty()) return;
    }
    for (int index = 1; index < running.size; ++index) {
      const bool is_alike =
          threads[index].state == threads[0].state &&
          (threads[0].state == State::done || threads[index].line == threads[0].line);
      if (!is_alike) return fail_to_meet(0, index);
    }
  } while (threads[0].state != State::done);
}

}  // namespace

const char* setting(const char* variable, const char* otherwise) {
  const char* value = std::getenv(variable);
  return value != nullptr ? value : otherwise;
}

int architecture() {
  static const int number = std::stoi(setting("EMULATED_CUDA_ARCH", "90"));
  return number;
}

std::string launch(void (*kernel)(void**), void** arguments, unsigned blocks, int size) {
  running = {kernel, arguments, blocks, size, setting("EMULATED_CUDA_ORDER", "forward")};
  if (running.order != "forward" && running.order != "reverse" && running.order != "random") {
    return "EMULATED_CUDA_ORDER must be forward, reverse or random";
  }
  for (int index = 0; index < size; ++index) {
    if (threads[index].stack == nullptr) create(index);
  }
  for (unsigned turn = 0; turn < blocks; ++turn) {
    running.block = block_at(turn);
    run_block();
    if (!running.failure.empty())
      return fmt::format("block {}: {}", running.block, running.failure);
  }
  return {};
}

Index thread_index() { return {static_cast<unsigned>(running.thread), 0, 0}; }
Index block_index() { return {running.block, 0, 0}; }
Index block_size() { return {static_cast<unsigned>(running.size), 1, 1}; }
Index grid_size() { return {running.blocks, 1, 1}; }

void fail(const char* reason) {
  running.failure = fmt::format("thread {} {}", running.thread, reason);
  _longjmp(scheduler, 1);  // NOLINT(modernize-avoid-setjmp-longjmp)
}

void sync_threads(int line) {
  Thread& thread = threads[running.thread];
  thread.state = State::at_barrier;
  thread.waits_at = "__syncthreads";
  thread.line = line;
  pause(thread);
}

void meet(const char* name, int line, unsigned mask, void (*instruction)(const Operands&),
          void* operands) {
  if ((mask >> running.thread % warp_size & 1) == 0) fail("is not in its own mask");
  Thread& thread = threads[running.thread];
  thread.state = State::at_instruction;
  thread.waits_at = name;
  thread.line = line;
  thread.mask = mask;
  thread.instruction = instruction;
  thread.operands = operands;
  pause(thread);
}

void sync_warp(unsigned mask) {
  const auto count = [](const Operands&) { ++warp_barriers[running.thread / warp_size]; };
  meet("__syncwarp", 0, mask, count, nullptr);
}

Moment now() { return {running.thread, block_barriers, warp_barriers[running.thread / warp_size]}; }

bool is_on_own_stack(const void* address) {
  const char* stack = threads[running.thread].stack;
  return address >= stack && address < stack + stack_bytes;
}

}  // namespace emulator
