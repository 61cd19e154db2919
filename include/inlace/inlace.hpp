#pragma once

#if __cplusplus < 202002L
#error "inlace needs C++20: compile with -std=c++20"
#endif

#include "inlace/array.hpp"
#include "inlace/device.hpp"
#include "inlace/emit.hpp"
#include "inlace/error.hpp"
#include "inlace/fit.hpp"
#include "inlace/fit_batch.hpp"
#include "inlace/formula.hpp"
#include "inlace/integrate.hpp"
#include "inlace/interrupt.hpp"
#include "inlace/map.hpp"
#include "inlace/math.hpp"
#include "inlace/momentum.hpp"
#include "inlace/pairs.hpp"
#include "inlace/quadrature.hpp"
#include "inlace/reduce.hpp"
#include "inlace/source.hpp"
