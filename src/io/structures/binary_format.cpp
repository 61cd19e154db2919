#include "io/structures/binary_format.hpp"

#include <fmt/core.h>

#include <string>

#include "inlace/error.hpp"
#include "io/input_file.hpp"
#include "io/structures/xdr_frames.hpp"

namespace inlace::io {

BinaryFormat binary_format(const std::filesystem::path& path) {
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(path, ignored)) return BinaryFormat::unknown;
  // Enough for the attributes of a NetCDF file, which name its convention.
  const std::string start = InputFile(path).read_up_to(4096);
  if (start.starts_with("CDF\x02")) {
    const bool is_restart = start.find("AMBERRESTART") != std::string::npos;
    return is_restart ? BinaryFormat::netcdf_restart : BinaryFormat::netcdf;
  }
  if (start.starts_with("CDF\x01") || start.starts_with("CDF\x05") ||
      start.starts_with("\x89HDF")) {
    throw InputError(
        fmt::format("{0} is a NetCDF file or HDF5, but not with the 64-bit offsets that Amber "
                    "writes. Convert it: nccopy -k nc6 {0} converted.nc",
                    path.string()));
  }
  if (start.find("CORD") == 4 || start.find("CORD") == 8) {
    // A record's marker has zero bytes, which the title of a text file has not.
    if (start.find('\0') < 4) return BinaryFormat::dcd;
  }
  return xdr_format(start);
}

}  // namespace inlace::io
