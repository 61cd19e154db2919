#pragma once

#include <nlohmann/json_fwd.hpp>
#include <span>

#include "inlace/device.hpp"
#include "output/results.hpp"
#include "output/summary.hpp"

namespace inlace::cli {

using Json = nlohmann::ordered_json;

/// The members that every job's object starts with.
Json json_heading(const DeviceInfo& device, Precision precision);
void add_named_values(Json& object, const NamedValues& entries);
Json as_json(const Summary& summary, const Results& results, const DeviceInfo& device,
             Precision precision);

// Each of these prints one object on standard output.

void print_object(const Json& object);
void print_json(const Results& results, const DeviceInfo& device, Precision precision);
void print_json(const Summary& summary, const Results& results, const DeviceInfo& device,
                Precision precision);
void print_json(std::span<const DeviceInfo> devices);

}  // namespace inlace::cli
