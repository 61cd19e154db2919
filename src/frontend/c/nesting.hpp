#pragma once

namespace inlace::frontend::c {

/// Counts a level of recursion while it lives.
class Nesting {
 public:
  explicit Nesting(int& depth) : depth_(++depth) {}
  ~Nesting() { --depth_; }
  Nesting(const Nesting&) = delete;

 private:
  int& depth_;
};

/// Sets such a count to 0 while it lives.
class Suspension {
 public:
  explicit Suspension(int& depth) : depth_(depth), before_(depth) { depth_ = 0; }
  ~Suspension() { depth_ = before_; }
  Suspension(const Suspension&) = delete;

 private:
  int& depth_;
  int before_;
};

}  // namespace inlace::frontend::c
