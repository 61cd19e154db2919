#pragma once

#include "cli/program_fixture.hpp"

namespace inlace {

/// A few roundings of numbers near 1.
inline auto close_to(const std::vector<double>& expected, double tolerance = 1e-14) {
  return testing::Pointwise(testing::DoubleNear(tolerance), expected);
}

/// The program, beside three small tables.
class Program : public ProgramFixture {
 protected:
  Program() {
    folder.write("t.csv", "x,y,label\n1,6,a\n2,4,b\n3,5,c\n");
    // The sides of this triangle are 3, 4 and 5.
    folder.write("p.csv", "x,y,q\n0,0,1\n3,0,2\n0,4,4\n");
    folder.write("empty.csv", "x,y,q\n");
  }
};

}  // namespace inlace
