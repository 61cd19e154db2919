// PTX's instructions. compile.py turns each into a call of the function of its name, with
// underscores for dots and without the braces around vectors. So an unknown one does not compile.

namespace ptx {

// As in PTX, a register has a size and the instruction gives its bits their type.
union B16 {
  unsigned short u;
  _Float16 f;
};

union B32 {
  B32(int value = -1) : u(value) {}
  B32(unsigned value) : u(value) {}
  B32(double value) : f(value) {}
  unsigned u;
  float f;
};

union B64 {
  B64(int value = -1) : u(value) {}
  B64(double value) : f(value) {}
  unsigned long long u;
  double f;
};

/// Fails to compile if the sizes differ, as NVRTC does.
template <class Register, class T>
Register read(T value) {
  Register result;
  result.u = __builtin_bit_cast(decltype(result.u), value);
  return result;
}

template <class T, class Register>
void write(T& variable, Register value) {
  variable = __builtin_bit_cast(T, value.u);
}

inline void mov_b32(B32& d, B32 a) { d = a; }
inline void mov_b32(B32& d, B16 low, B16 high) { d.u = low.u | (unsigned)high.u << 16; }
inline void mov_b32(B16& low, B16& high, B32 a) { low.u = a.u, high.u = a.u >> 16; }
inline void mov_b64(B64& d, B32 low, B32 high) { d.u = low.u | (unsigned long long)high.u << 32; }
inline void mov_b64(B32& low, B32& high, B64 a) { low.u = a.u, high.u = a.u >> 32; }

inline float flushed(float x) { return fabs(x) < 0x1p-126f ? copysign(0.0f, x) : x; }
inline double flushed(double x) { return fabs(x) < 0x1p-1022 ? copysign(0.0, x) : x; }

// A GPU is up to two units in the last place from these.
inline void ex2_approx_ftz_f32(B32& d, B32 a) { d.f = flushed(exp2(flushed(a.f))); }
inline void lg2_approx_ftz_f32(B32& d, B32 a) { d.f = log2(flushed(a.f)); }
inline void sqrt_approx_ftz_f32(B32& d, B32 a) { d.f = sqrt(flushed(a.f)); }
inline void rsqrt_approx_ftz_f32(B32& d, B32 a) { d.f = rsqrt(flushed(a.f)); }
inline void rcp_approx_ftz_f32(B32& d, B32 a) { d.f = flushed(1 / flushed(a.f)); }

/// The estimates in f64 read and write only the upper word.
inline double upper_word(B64 x) {
  if (!isnan(x.f)) x.u &= ~0ULL << 32;
  return flushed(x.f);
}
inline void rcp_approx_ftz_f64(B64& d, B64 a) { d.f = upper_word(1 / upper_word(a)); }
inline void rsqrt_approx_ftz_f64(B64& d, B64 a) { d.f = upper_word(rsqrt(upper_word(a))); }

inline void cvt_rn_f16_f32(B16& d, B32 a) { d.f = (_Float16)a.f; }
inline void cvt_f32_f16(B32& d, B16 a) { d.f = a.f; }

/// `c` holds the last lane, or for `up` the first, and from bit 8 on the mask of a segment.
inline void shuffle(B32& d, B32 a, int source, B32 c, B32 mask, bool is_up = false) {
  const int own = emulator::lane();
  const int segment = c.u >> 8 & 31;
  const int limit = (own & segment) | (c.u & 31 & ~segment);
  d.u = emulator::shuffle(mask.u, a.u, (is_up ? source >= limit : source <= limit) ? source : own);
}
inline void shfl_sync_idx_b32(B32& d, B32 a, B32 b, B32 c, B32 mask) {
  const int segment = c.u >> 8 & 31;
  shuffle(d, a, (emulator::lane() & segment) | (b.u & 31 & ~segment), c, mask);
}
inline void shfl_sync_bfly_b32(B32& d, B32 a, B32 b, B32 c, B32 mask) {
  shuffle(d, a, emulator::lane() ^ (b.u & 31), c, mask);
}
inline void shfl_sync_down_b32(B32& d, B32 a, B32 b, B32 c, B32 mask) {
  shuffle(d, a, emulator::lane() + (b.u & 31), c, mask);
}
inline void shfl_sync_up_b32(B32& d, B32 a, B32 b, B32 c, B32 mask) {
  shuffle(d, a, emulator::lane() - (b.u & 31), c, mask, true);
}

#if __CUDA_ARCH__ >= 800
/// The first operand goes to the upper half.
inline void cvt_rn_f16x2_f32(B32& d, B32 a, B32 b) {
  B16 high, low;
  cvt_rn_f16_f32(high, a);
  cvt_rn_f16_f32(low, b);
  mov_b32(d, low, high);
}

inline void mma_sync_aligned_m16n8k16_row_col_f32_f16_f16_f32(B32& d0, B32& d1, B32& d2, B32& d3,
                                                              B32 a0, B32 a1, B32 a2, B32 a3,
                                                              B32 b0, B32 b1, B32 c0, B32 c1,
                                                              B32 c2, B32 c3,
                                                              int line = __builtin_LINE()) {
  float c[] = {c0.f, c1.f, c2.f, c3.f};
  emulator::mma_m16n8k16_f16(line, {a0.u, a1.u, a2.u, a3.u}, {b0.u, b1.u}, c);
  d0.f = c[0], d1.f = c[1], d2.f = c[2], d3.f = c[3];
}

inline void mma_sync_aligned_m16n8k8_row_col_f32_tf32_tf32_f32(B32& d0, B32& d1, B32& d2, B32& d3,
                                                               B32 a0, B32 a1, B32 a2, B32 a3,
                                                               B32 b0, B32 b1, B32 c0, B32 c1,
                                                               B32 c2, B32 c3,
                                                               int line = __builtin_LINE()) {
  float c[] = {c0.f, c1.f, c2.f, c3.f};
  emulator::mma_m16n8k8_tf32(line, {a0.u, a1.u, a2.u, a3.u}, {b0.u, b1.u}, c);
  d0.f = c[0], d1.f = c[1], d2.f = c[2], d3.f = c[3];
}

/// The copy is made at once, so only a missing barrier shows, and not a missing wait.
inline void cp_async_ca_shared_global(B32 to, B64 from, int bytes) {
  if ((to.u | from.u) % bytes != 0) emulator::fail("copies at a misaligned address");
  auto* words = (unsigned*)((char*)emulator::dynamic_shared_memory() + to.u);
  for (int k = 0; k < bytes / 4; ++k) words[k] = ((const unsigned*)from.u)[k];
}
inline constexpr auto& cp_async_cg_shared_global = cp_async_ca_shared_global;
inline void cp_async_wait_all() {}

inline void mma_sync_aligned_m8n8k4_row_col_f64_f64_f64_f64(B64& d0, B64& d1, B64 a, B64 b, B64 c0,
                                                            B64 c1, int line = __builtin_LINE()) {
  double c[] = {c0.f, c1.f};
  emulator::mma_m8n8k4_f64(line, a.f, b.f, c);
  d0.f = c[0], d1.f = c[1];
}
#endif

#if __CUDA_ARCH__ >= 900
// Its fragments are those of two m8n8k4, for rows 0 to 7 and for rows 8 to 15.
inline void mma_sync_aligned_m16n8k4_row_col_f64_f64_f64_f64(B64& d0, B64& d1, B64& d2, B64& d3,
                                                             B64 a0, B64 a1, B64 b, B64 c0, B64 c1,
                                                             B64 c2, B64 c3,
                                                             int line = __builtin_LINE()) {
  mma_sync_aligned_m8n8k4_row_col_f64_f64_f64_f64(d0, d1, a0, b, c0, c1, line);
  mma_sync_aligned_m8n8k4_row_col_f64_f64_f64_f64(d2, d3, a1, b, c2, c3, line);
}
#endif

}  // namespace ptx
