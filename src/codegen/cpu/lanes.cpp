#include "codegen/cpu/lanes.hpp"

namespace inlace::codegen::llvm_ir {

Scalar scalar_of(dynamic::Element element) {
  switch (element) {
    case dynamic::Element::f32:
      return f32;
    case dynamic::Element::f64:
      return f64;
    case dynamic::Element::i32:
      return i32;
    case dynamic::Element::f16:
      return f16;
    case dynamic::Element::bf16:
      return bf16;
    default:
      return i64;
  }
}

std::string Lanes::type(Scalar scalar) const {
  return count_ == 1 ? std::string(scalar.name) : fmt::format("<{} x {}>", count_, scalar.name);
}

std::string Lanes::mangled(Scalar scalar) const {
  return count_ == 1 ? std::string(scalar.mangled) : fmt::format("v{}{}", count_, scalar.mangled);
}

std::string Lanes::constant(Scalar scalar, std::string_view value) const {
  return count_ == 1 ? std::string(value) : fmt::format("splat ({} {})", scalar.name, value);
}

std::string Lanes::sequence(Scalar scalar, int first, int stride) const {
  std::vector<std::string> lanes(count_);
  for (int k = 0; k < count_; ++k) lanes[k] = fmt::format("{} {}", scalar.name, first + k * stride);
  return fmt::format("<{}>", fmt::join(lanes, ", "));
}

std::string Lanes::splat(Scalar scalar, std::string_view value) const {
  if (count_ == 1) return std::string(value);
  const std::string first =
      function_->value("insertelement {} poison, {} {}, i32 0", type(scalar), scalar.name, value);
  return function_->value("shufflevector {0} {1}, {0} poison, {2} zeroinitializer", type(scalar),
                          first, type(i32));
}

std::string Lanes::unpack(const std::string& vector, Scalar from) const {
  if (from == f16) {
    const std::string half = type({"half", "f16", 2});
    return function_->value("fpext {} {} to {}", half,
                            function_->value("bitcast {} {} to {}", type(from), vector, half),
                            type(f32));
  }
  const std::string low = function_->value("zext {} {} to {}", type(from), vector, type(i32));
  const std::string high = function_->value("shl {} {}, {}", type(i32), low, constant(i32, "16"));
  return function_->value("bitcast {} {} to {}", type(i32), high, type(f32));
}

std::string Lanes::convert(const std::string& vector, Scalar from, Scalar to) const {
  if (from == to) return vector;
  if (from.packed != Scalar::Packed::nothing) return convert(unpack(vector, from), f32, to);
  const std::string_view instruction = to == i64   ? "sext"
                                       : to == i32 ? "trunc"
                                       : to == f64 ? "fpext"
                                                   : "fptrunc";
  return function_->value("{} {} {} to {}", instruction, type(from), vector, type(to));
}

std::string Lanes::select(std::string_view mask, Scalar scalar, std::string_view a,
                          std::string_view b) const {
  return function_->value("select {0} {1}, {2} {3}, {2} {4}", type(i1), mask, type(scalar), a, b);
}

std::string Lanes::ramp(const Index& first, const Index& last) const {
  const std::string unbounded =
      function_->value("add {} {}, {}", type(i64), splat(i64, first.text), sequence(i64, 0, 1));
  return function_->call(type(i64), "llvm.smin." + mangled(i64),
                         {{type(i64), unbounded}, {type(i64), splat(i64, last.text)}});
}

std::string Lanes::compare_lanes(std::string_view predicate, const Index& lane) const {
  const std::string near = function_->value("trunc i64 {} to i32", max(min(lane, count_), -1).text);
  return function_->value("icmp {} {} {}, {}", predicate, type(i32), sequence(i32, 0, 1),
                          splat(i32, near));
}

std::string Lanes::below(const Index& end) const { return compare_lanes("slt", end); }
std::string Lanes::except(const Index& lane) const { return compare_lanes("ne", lane); }

std::string Lanes::negated(const std::string& mask) const {
  return function_->value("xor {} {}, {}", type(i1), mask, constant(i1, "true"));
}

std::string Lanes::any(const std::string& mask) const {
  if (count_ == 1) return mask;
  return function_->call("i1", "llvm.vector.reduce.or." + mangled(i1), {{type(i1), mask}});
}

std::string Lanes::fenced(const std::string& mask) const {
  if (count_ == 1) return mask;
  const std::string signs = select(mask, f32, constant(f32, "-1.0"), constant(f32, "1.0"));
  const std::string hidden =
      function_->call(type(f32), "llvm.arithmetic.fence." + mangled(f32), {{type(f32), signs}});
  return function_->value("fcmp olt {} {}, zeroinitializer", type(f32), hidden);
}

std::string Lanes::pick(Scalar scalar, std::string_view vector, const Lanes& from, int first,
                        int stride) const {
  if (count_ == from.count_) return std::string(vector);
  if (count_ == 1) {
    return function_->value("extractelement {} {}, i32 {}", from.type(scalar), vector, first);
  }
  return function_->value("shufflevector {0} {1}, {0} poison, {2} {3}", from.type(scalar), vector,
                          type(i32), sequence(i32, first, stride));
}

std::string Lanes::shuffle(Scalar scalar, std::string_view a, std::string_view b,
                           const std::function<int(int)>& source) const {
  std::vector<int> sources(count_);
  for (int k = 0; k < count_; ++k) sources[k] = source(k);
  return function_->value("shufflevector {0} {1}, {0} {2}, {3} <i32 {4}>", type(scalar), a, b,
                          type(i32), fmt::join(sources, ", i32 "));
}

// LLVM would carry out one shuffle of a long vector into a shorter one lane by lane.
std::string Lanes::component(Scalar scalar, const std::vector<std::string>& vectors,
                             int which) const {
  const auto width = static_cast<int>(vectors.size());
  std::string found = vectors.front();
  for (int next = 1; next < width; ++next) {
    found = shuffle(scalar, found, vectors[next], [&](int k) {
      const int place = k * width + which;
      if (place / count_ == next) return count_ + place % count_;
      return next == 1 && place < count_ ? place : k;
    });
  }
  return found;
}

std::string Lanes::sums(Scalar scalar, std::vector<std::string> vectors) const {
  // Each round adds lanes that are `gap` apart, and so has room for two vectors' sums in one.
  for (int gap = 1; gap < count_; gap *= 2) {
    for (std::size_t k = 0; k < vectors.size(); k += 2) {
      const auto take = [&](int across) {
        return shuffle(scalar, vectors[k], vectors[k + 1], [&](int lane) {
          return (lane ^ across) + ((lane & gap) != 0 ? count_ : 0);
        });
      };
      const std::string own = take(0);
      vectors[k / 2] = add(scalar, own, take(gap));
    }
    vectors.resize(vectors.size() / 2);
  }
  return vectors.front();
}

std::string Lanes::add(Scalar scalar, std::string_view a, std::string_view b) const {
  return function_->value("{} {} {}, {}", scalar.is_real() ? "fadd" : "add", type(scalar), a, b);
}

std::string Lanes::join(Scalar scalar, std::vector<std::string> pieces, Lanes piece) const {
  if (piece.count_ == 1 && count_ > 1) {
    std::string vector = "poison";
    for (int k = 0; k < count_; ++k) {
      vector = function_->value("insertelement {} {}, {} {}, i32 {}", type(scalar), vector,
                                scalar.name, pieces[k], k);
    }
    return vector;
  }
  for (; pieces.size() > 1; piece = piece.times(2)) {
    const Lanes pair = piece.times(2);
    for (std::size_t k = 0; k < pieces.size(); k += 2) {
      pieces[k / 2] =
          function_->value("shufflevector {0} {1}, {0} {2}, {3} {4}", piece.type(scalar), pieces[k],
                           pieces[k + 1], pair.type(i32), pair.sequence(i32, 0, 1));
    }
    pieces.resize(pieces.size() / 2);
  }
  return pieces.front();
}

std::string Lanes::load(Scalar scalar, std::string_view address) const {
  return function_->value("load {}, ptr {}, align {}", type(scalar), address, scalar.bytes);
}

void Lanes::store(Scalar scalar, std::string_view vector, std::string_view address) const {
  function_->line("store {} {}, ptr {}, align {}", type(scalar), vector, address, scalar.bytes);
}

/// Few processors have masked loads of 16 bits, and LLVM would branch on every lane of every load.
std::string Lanes::load_padded(Scalar scalar, const std::string& address,
                               const Index& valid) const {
  const Lanes one(*function_, 1);
  const std::string padded = function_->local(scalar.name, count_);
  const std::string is_short = function_->value("icmp slt i64 {}, {}", valid.text, count_);
  const auto pad = [&] {
    store(scalar, "zeroinitializer", padded);
    function_->loop(0, valid, 1, [&](const Index& lane) {
      const std::string value = one.load(scalar, function_->address(scalar.name, address, lane));
      one.store(scalar, value, function_->address(scalar.name, padded, lane));
    });
  };
  function_->branch(is_short, pad, [] {});
  return load(scalar, function_->value("select i1 {}, ptr {}, ptr {}", is_short, padded, address));
}

std::string Lanes::load(Scalar scalar, const std::string& address, const Index& valid) const {
  if (scalar.bytes == 2) return load_padded(scalar, address, valid);
  return function_->call(type(scalar), fmt::format("llvm.masked.load.{}.p0", mangled(scalar)),
                         {{"ptr", address},
                          {"i32", std::to_string(scalar.bytes)},
                          {type(i1), below(valid)},
                          {type(scalar), "zeroinitializer"}});
}

void Lanes::store(Scalar scalar, const std::string& vector, const std::string& address,
                  const Index& valid) const {
  function_->call("void", fmt::format("llvm.masked.store.{}.p0", mangled(scalar)),
                  {{type(scalar), vector},
                   {"ptr", address},
                   {"i32", std::to_string(scalar.bytes)},
                   {type(i1), below(valid)}});
}

std::string Lanes::gather(Scalar scalar, std::string_view base, std::string_view indices,
                          std::size_t stride) const {
  const std::string addresses = function_->value("getelementptr [{} x {}], ptr {}, {} {}", stride,
                                                 scalar.name, base, type(i64), indices);
  return function_->call(type(scalar),
                         fmt::format("llvm.masked.gather.{}.v{}p0", mangled(scalar), count_),
                         {{fmt::format("<{} x ptr>", count_), addresses},
                          {"i32", std::to_string(scalar.bytes)},
                          {type(i1), constant(i1, "true")},
                          {type(scalar), "poison"}});
}

}  // namespace inlace::codegen::llvm_ir
