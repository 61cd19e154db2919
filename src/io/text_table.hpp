#pragma once

#include <filesystem>

#include "io/table.hpp"

namespace inlace::io {

/// Reads cells separated by commas, semicolons, tabs or spaces, under a header. It makes one pass
/// and keeps only the numbers. Throws InputError.
Table read_text_table(const std::filesystem::path& path, std::string_view label_column = {});

}  // namespace inlace::io
