#pragma once

#include <cstdlib>
#include <string>

namespace inlace {

/// A switch for measuring variants on a GPU.
inline double experiment(const char* name, double usual) {
  const char* value = std::getenv((std::string("INLACE_X_") + name).c_str());
  return value != nullptr ? std::atof(value) : usual;
}

}  // namespace inlace
