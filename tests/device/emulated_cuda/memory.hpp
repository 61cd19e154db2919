#pragma once

// Global and shared memory, and the checks on a kernel's accesses. New memory is filled with ones,
// which are NaN as reals of every size and -1 as integers.

#include <cstddef>

namespace emulator {

inline constexpr std::size_t installed_bytes = std::size_t{4} << 30;

/// Null if the device is full.
void* allocate(std::size_t bytes);
void release(void* memory);
std::size_t free_bytes();
bool is_allocated(const void* address, std::size_t bytes);

/// Of a block, with what it is given at its launch.
int most_shared_bytes();
/// Before a launch.
void forget_shared_declarations(std::size_t dynamic_bytes);
/// Before a block.
void clear_shared_memory();

}  // namespace emulator
