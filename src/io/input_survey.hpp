#pragma once

#include "faro/detail/input_paths.hpp"
#include "faro/format.hpp"
#include "io/file_list.hpp"

namespace faro::detail {

/// Collective, inside an action. Gives every rank the list of a job's files. Throws Error unless every host sees them,
/// and they are those that a checkpoint was made from.
void survey_input_files(Runtime& runtime, const InputPaths& inputs, const Format& format, FileList& files);

}  // namespace faro::detail
