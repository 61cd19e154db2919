#include "memory.hpp"

#include <dlfcn.h>
#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <map>
#include <string_view>
#include <utility>
#include <vector>

#include "command.hpp"
#include "threads.hpp"

namespace emulator {
namespace {

constexpr std::size_t global_alignment = 256;
constexpr std::size_t most_static_bytes = 48 << 10;
constexpr int dynamic_declaration = -1;
/// Between two declarations, so that an access past one does not land in the next.
constexpr std::size_t gap_bytes = 256;

/// Never destroyed: inlace frees memory at exit.
auto& allocations = *new std::map<const char*, std::size_t>;
std::size_t allocated_bytes = 0;

struct Declaration {
  int number;
  char* begin;
  char* end;
};

alignas(1024) std::array<char, (256 << 10)> shared;
std::vector<Declaration> declarations;
/// As a GPU would lay them out.
std::size_t declared_bytes = 0;

enum class Access { read, write, atomic };

/// Of a byte of shared memory. Two reads suffice: a write races with any that is not its thread's.
struct History {
  Moment write;
  Moment atomic;
  Moment read;
  Moment other_read;
};

std::array<History, shared.size()> histories;

std::size_t round_up(std::size_t bytes, std::size_t unit) {
  return (bytes + unit - 1) / unit * unit;
}

/// `caller` is a return address in the kernel's code.
[[noreturn]] void fail_at(const void* caller, std::string_view what) {
  // A failure abandons the stack, so nothing on it may own memory.
  static std::string reason;
  Dl_info module{};
  dladdr(caller, &module);
  const auto offset = static_cast<const char*>(caller) - static_cast<char*>(module.dli_fbase) - 1;
  reason =
      fmt::format("{}, at {}", what,
                  run(fmt::format("addr2line -ipe '{}' {:x}", module.dli_fname, offset)).output);
  fail(reason.c_str());
}

void check_race(History& history, Access access, const Moment& moment, const void* caller) {
  const auto follow = [&](const Moment& earlier, const char* deed) {
    if (earlier.is_before(moment)) return;
    fail_at(caller, fmt::format("{} shared memory that thread {} {} with no barrier between",
                                access == Access::read ? "reads" : "writes", earlier.thread, deed));
  };
  follow(history.write, "wrote");
  if (access != Access::atomic) follow(history.atomic, "wrote");
  if (access != Access::read) {
    follow(history.read, "read");
    follow(history.other_read, "read");
    (access == Access::write ? history.write : history.atomic) = moment;
    return;
  }
  // The read of another warp is the better one to keep, since __syncwarp does not cover it.
  const bool is_other_warp = history.read.thread / warp_size != moment.thread / warp_size;
  if (!history.read.is_before(moment) && (is_other_warp || history.other_read.is_before(moment))) {
    history.other_read = history.read;
  }
  history.read = moment;
}

void check(const void* address, std::size_t bytes, Access access, const void* caller) {
  if (is_on_own_stack(address)) return;
  const auto* first = static_cast<const char*>(address);
  for (const Declaration& declared : declarations) {
    if (first < declared.begin || first + bytes > declared.end) continue;
    const Moment moment = now();
    for (std::size_t k = 0; k < bytes; ++k) {
      check_race(histories[first - shared.data() + k], access, moment, caller);
    }
    return;
  }
  if (is_allocated(address, bytes)) return;
  // Constants lie beside the kernel's code.
  Dl_info owner{};
  Dl_info module{};
  dladdr(address, &owner);
  dladdr(caller, &module);
  if (owner.dli_fbase == module.dli_fbase) return;
  fail_at(caller, fmt::format("{} {} bytes out of bounds",
                              access == Access::read ? "reads" : "writes", bytes));
}

}  // namespace

void* allocate(std::size_t bytes) {
  if (bytes > free_bytes()) return nullptr;
  const std::size_t padded = round_up(bytes + gap_bytes, global_alignment);
  auto* memory = static_cast<char*>(std::aligned_alloc(global_alignment, padded));
  std::memset(memory, 0xff, padded);
  allocated_bytes += allocations[memory] = bytes;
  return memory;
}

void release(void* memory) {
  allocated_bytes -= allocations.extract(static_cast<char*>(memory)).mapped();
  std::free(memory);
}

std::size_t free_bytes() { return installed_bytes - allocated_bytes; }

bool is_allocated(const void* address, std::size_t bytes) {
  const auto* first = static_cast<const char*>(address);
  auto found = allocations.upper_bound(first);
  if (found == allocations.begin()) return false;
  --found;
  return first + bytes <= found->first + found->second;
}

int most_shared_bytes() {
  return (architecture() == 90   ? 227
          : architecture() == 80 ? 163
          : architecture() > 80  ? 99
                                 : 64)
         << 10;
}

void* dynamic_shared_memory() { return shared.data(); }

void forget_shared_declarations(std::size_t dynamic_bytes) {
  declarations = {{dynamic_declaration, shared.data(), shared.data() + dynamic_bytes}};
  declared_bytes = 0;
}

void clear_shared_memory() {
  for (const Declaration& declared : declarations) std::fill(declared.begin, declared.end, '\xff');
}

void* shared_memory(int declaration, unsigned long bytes, unsigned long alignment) {
  const auto found = std::ranges::find(declarations, declaration, &Declaration::number);
  if (found != declarations.end()) return found->begin;
  declared_bytes = round_up(declared_bytes, alignment) + bytes;
  if (declared_bytes > most_static_bytes) fail("declares more than 48 KB of shared memory");
  const auto given = declarations.front().end - declarations.front().begin;
  if (std::cmp_greater(declared_bytes + given, most_shared_bytes()))
    fail("has too much shared memory");
  // It gets the alignment that it asks for and no more.
  const std::size_t used = declarations.back().end - shared.data();
  char* begin = &shared.at(round_up(used + gap_bytes, 2 * alignment) + alignment);
  std::fill_n(begin, bytes, '\xff');
  declarations.push_back({declaration, begin, begin + bytes});
  return begin;
}

void note_atomic(const volatile void* address, unsigned long bytes) {
  check(const_cast<const void*>(address), bytes, Access::atomic, __builtin_return_address(0));
}

// Kernels are compiled as for the sanitizers, and get these in place of their libraries.
// NOLINTBEGIN(bugprone-macro-parentheses): they define functions
#define CHECK(address, bytes, access) \
  check(address, bytes, Access::access, __builtin_return_address(0))
#define HOOKS(kind, bytes)                                                        \
  void __tsan_##kind##read##bytes(void* address) { CHECK(address, bytes, read); } \
  void __tsan_##kind##write##bytes(void* address) { CHECK(address, bytes, write); }
// NOLINTEND(bugprone-macro-parentheses)

extern "C" {

// clang-format off
HOOKS(, 1) HOOKS(, 2) HOOKS(, 4) HOOKS(, 8) HOOKS(, 16)
HOOKS(unaligned_, 2) HOOKS(unaligned_, 4) HOOKS(unaligned_, 8) HOOKS(unaligned_, 16)
void __tsan_init() {}
void __tsan_func_entry() {}
void __tsan_func_exit() {}
void __tsan_read_range(void* address, std::size_t bytes) { CHECK(address, bytes, read); }
void __tsan_write_range(void* address, std::size_t bytes) { CHECK(address, bytes, write); }
// clang-format on

void* __tsan_memset(void* to, int value, std::size_t bytes) {
  CHECK(to, bytes, write);
  return std::memset(to, value, bytes);
}

void* __tsan_memcpy(void* to, const void* from, std::size_t bytes) {
  CHECK(from, bytes, read);
  CHECK(to, bytes, write);
  return std::memmove(to, from, bytes);
}

void __ubsan_handle_type_mismatch_v1() {
  fail_at(__builtin_return_address(0), "uses a misaligned address");
}

void __ubsan_handle_out_of_bounds() {
  fail_at(__builtin_return_address(0), "indexes an array out of bounds");
}
}

}  // namespace emulator
