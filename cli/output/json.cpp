#include "output/json.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

namespace inlace::cli {
namespace {

/// It prints the digits that `Real` needs, and null for a number that is not finite.
template <class Real>
using JsonOf = nlohmann::basic_json<nlohmann::ordered_map, std::vector, std::string, bool,
                                    std::int64_t, std::uint64_t, Real>;

template <class Json>
void print(const Json& object) {
  // A driver may give a device's name in any encoding.
  fmt::print("{}\n", object.dump(-1, ' ', false, Json::error_handler_t::replace));
}

template <class Json>
Json row_as_json(const Results& results, const Results::Field& field, std::size_t row) {
  const auto cell = [&](const io::OutputColumn& column) {
    return std::visit([&](const auto& values) { return Json(values[row]); }, column.values);
  };
  const auto columns = results.columns().subspan(field.first_column, field.width);
  if (field.shape != Results::Shape::list_per_row) return cell(columns.front());
  Json list = Json::array();
  for (const io::OutputColumn& column : columns) list.push_back(cell(column));
  return list;
}

template <class Json>
Json field_as_json(const Results& results, const Results::Field& field) {
  if (field.shape == Results::Shape::number) return row_as_json<Json>(results, field, 0);
  Json list = Json::array();
  for (std::size_t row = 0; row < results.rows(); ++row) {
    list.push_back(row_as_json<Json>(results, field, row));
  }
  return list;
}

template <class Json>
Json heading(const DeviceInfo& device, Precision precision) {
  return {{"device", device.id}, {"precision", precision == Precision::f32 ? "f32" : "f64"}};
}

template <class Json>
Json with_results(Json object, const Results& results) {
  for (const Results::Field& field : results.fields()) {
    object[field.key] = field_as_json<Json>(results, field);
  }
  return object;
}

}  // namespace

Json json_heading(const DeviceInfo& device, Precision precision) {
  return heading<Json>(device, precision);
}

void add_named_values(Json& object, const NamedValues& entries) {
  for (const NamedValue& entry : entries) {
    std::visit([&](const auto& value) { object[entry.key] = value; }, entry.value);
  }
}

void print_object(const Json& object) { print(object); }

void print_json(const Results& results, const DeviceInfo& device, Precision precision) {
  if (precision == Precision::f32) {
    return print(with_results(heading<JsonOf<float>>(device, precision), results));
  }
  print(with_results(heading<JsonOf<double>>(device, precision), results));
}

Json as_json(const Summary& summary, const Results& results, const DeviceInfo& device,
             Precision precision) {
  auto object = heading<JsonOf<double>>(device, precision);
  add_named_values(object["conventions"], summary.conventions);
  object["warnings"] = summary.warnings;
  if (summary.error) object["error"] = *summary.error;
  add_named_values(object, summary.results);
  return with_results(std::move(object), results);
}

void print_json(const Summary& summary, const Results& results, const DeviceInfo& device,
                Precision precision) {
  print(as_json(summary, results, device, precision));
}

void print_json(std::span<const DeviceInfo> devices) {
  JsonOf<double> object;
  for (const DeviceInfo& device : devices) {
    object["devices"].push_back({{"id", device.id},
                                 {"name", device.name},
                                 {"gpu", device.is_gpu},
                                 {"double", device.has_double}});
  }
  print(object);
}

}  // namespace inlace::cli
