#pragma once

#include "inlace/array.hpp"
#include "inlace/device.hpp"
#include "inlace/emit.hpp"
#include "inlace/error.hpp"
#include "inlace/formula.hpp"
#include "inlace/integrate.hpp"
#include "inlace/map.hpp"
#include "inlace/math.hpp"
#include "inlace/momentum.hpp"
#include "inlace/pairs.hpp"
#include "inlace/quadrature.hpp"
#include "inlace/reduce.hpp"
