#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "codegen/cpu/ir_function.hpp"
#include "inlace/dynamic.hpp"

namespace inlace::codegen::llvm_ir {

/// The type of one lane.
struct Scalar {
  std::string_view name;
  std::string_view mangled;  ///< in the names of intrinsics
  int bytes;
  /// Reals of 16 bits move as integers, which every processor can do, and only convert() reads
  /// them.
  enum class Packed { nothing, f16, bf16 } packed = Packed::nothing;

  bool is_real() const { return mangled.front() == 'f'; }
  bool operator==(const Scalar&) const = default;
};
inline constexpr Scalar i1{"i1", "i1", 1};
inline constexpr Scalar i32{"i32", "i32", 4};
inline constexpr Scalar i64{"i64", "i64", 8};
inline constexpr Scalar f32{"float", "f32", 4};
inline constexpr Scalar f64{"double", "f64", 8};
inline constexpr Scalar f16{"i16", "i16", 2, Scalar::Packed::f16};
inline constexpr Scalar bf16{"i16", "i16", 2, Scalar::Packed::bf16};

Scalar scalar_of(dynamic::Element element);

/// Writes instructions on vectors of `count` lanes. That may be several of the machine's vectors:
/// LLVM cuts them up and interleaves the pieces, which hides latency. One lane is a plain scalar.
class Lanes {
 public:
  Lanes(Function& function, int count) : function_(&function), count_(count) {}

  Function& function() const { return *function_; }
  int count() const { return count_; }
  Lanes times(int factor) const { return {*function_, count_ * factor}; }

  std::string type(Scalar scalar) const;
  std::string mangled(Scalar scalar) const;
  std::string constant(Scalar scalar, std::string_view value) const;
  std::string splat(Scalar scalar, std::string_view value) const;
  std::string convert(const std::string& vector, Scalar from, Scalar to) const;
  std::string select(std::string_view mask, Scalar scalar, std::string_view a,
                     std::string_view b) const;

  /// first, first + 1, ..., with `last` in the lanes that would pass it.
  std::string ramp(const Index& first, const Index& last) const;
  /// Masks. `lane` and `end` may be out of range.
  std::string below(const Index& end) const;
  std::string except(const Index& lane) const;
  std::string negated(const std::string& mask) const;
  /// An i1.
  std::string any(const std::string& mask) const;
  /// The same mask, behind a fence. To test one, LLVM walks every path through the ands and ors
  /// that made it, and the early exits of an unrolled loop have exponentially many.
  std::string fenced(const std::string& mask) const;

  /// Lane k of the result is lane `first + k * stride` of `vector`, which has `from` lanes.
  std::string pick(Scalar scalar, std::string_view vector, const Lanes& from, int first,
                   int stride = 1) const;
  /// Lane k of the result is lane `source(k)` of `a` followed by `b`.
  std::string shuffle(Scalar scalar, std::string_view a, std::string_view b,
                      const std::function<int(int)>& source) const;
  /// The vectors hold a record per lane, one after the other. Gives one component of each.
  std::string component(Scalar scalar, const std::vector<std::string>& vectors, int which) const;
  /// Lane k of the result is the sum of the lanes of vector k. There is one vector per lane.
  std::string sums(Scalar scalar, std::vector<std::string> vectors) const;
  std::string add(Scalar scalar, std::string_view a, std::string_view b) const;
  /// Joins vectors of `piece` lanes each.
  std::string join(Scalar scalar, std::vector<std::string> pieces, Lanes piece) const;

  std::string load(Scalar scalar, std::string_view address) const;
  void store(Scalar scalar, std::string_view vector, std::string_view address) const;
  /// These touch no memory past the first `valid` lanes. The others load as zero.
  std::string load(Scalar scalar, const std::string& address, const Index& valid) const;
  void store(Scalar scalar, const std::string& vector, const std::string& address,
             const Index& valid) const;
  /// Lane k is base[indices[k] * stride].
  std::string gather(Scalar scalar, std::string_view base, std::string_view indices,
                     std::size_t stride) const;

 private:
  std::string sequence(Scalar scalar, int first, int stride) const;
  std::string compare_lanes(std::string_view predicate, const Index& lane) const;
  std::string unpack(const std::string& vector, Scalar from) const;
  std::string load_padded(Scalar scalar, const std::string& address, const Index& valid) const;

  Function* function_;
  int count_;
};

}  // namespace inlace::codegen::llvm_ir
