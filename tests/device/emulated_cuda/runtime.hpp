#pragma once

// What a compiled kernel asks of the emulator. Kernels include this, so it includes nothing.

namespace emulator {

struct Index {
  unsigned x, y, z;
};

[[gnu::const]] Index thread_index();
[[gnu::const]] Index block_index();
[[gnu::const]] Index block_size();
[[gnu::const]] Index grid_size();

/// Ends the launch with an error.
[[noreturn]] void fail(const char* reason);

/// The block's memory for the `__shared__` declaration of this number.
void* shared_memory(int declaration, unsigned long bytes, unsigned long alignment);
/// The other shared memory lies after it.
[[gnu::const]] void* dynamic_shared_memory();
void note_atomic(const volatile void* address, unsigned long bytes);

// `line` is the place in the source, which must be the same for all threads.
void sync_threads(int line);
void sync_warp(unsigned mask);
unsigned long long shuffle(unsigned mask, unsigned long long value, int source_lane);
unsigned ballot(unsigned mask, bool vote);
/// Each word holds two f16, the first in its lower half. The sum replaces `c`.
void mma_m16n8k16_f16(int line, const unsigned (&a)[4], const unsigned (&b)[2], float (&c)[4]);
void mma_m16n8k8_tf32(int line, const unsigned (&a)[4], const unsigned (&b)[2], float (&c)[4]);
void mma_m8n8k4_f64(int line, double a, double b, double (&c)[2]);

}  // namespace emulator
