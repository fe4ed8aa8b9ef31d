// Turns the paths that a caller gave into files. For the driver.
#pragma once

#include <optional>
#include <string>

#include "faro/detail/input_paths.hpp"
#include "faro/format.hpp"
#include "io/file_list.hpp"
#include "scheduler/runtime.hpp"

namespace faro::detail {

/// Expands directories, at any depth, to their files in name order, without those named `_*` or `.*` and without any
/// run's scratch. Throws Error for a path that cannot be read, or not in `format`, so that a job fails before it
/// starts.
void list_input_files(Runtime& runtime, const InputPaths& inputs, const Format& format, FileList& list);

/// The path itself, unless it is a directory that has files.
[[nodiscard]] std::string first_file_at(FileSystem& files, const std::string& path);

/// Visits the path itself, or else the files that list_input_files() would find under it, whatever their formats.
void for_each_file_at(Runtime& runtime, const std::string& path, const std::function<void(const std::string&)>& visit);

/// The first of the paths whose name stands for a format, where a directory goes by its first file. Empty if none does.
/// Throws Error if two names stand for different formats.
[[nodiscard]] std::string path_that_names_format(FileSystem& files, const InputPaths& inputs);

}  // namespace faro::detail
