// An input may be read without error and yet not as its owner meant. A column's name would fail to match then, but the
// number 1 finds a field in any file.
#pragma once

#include <array>
#include <optional>
#include <string>

#include "cli/input.hpp"
#include "jobs/record_key.hpp"

namespace faro::tool {

/// A warning, if the input looks as if it had another separator, or a title in place of its header.
[[nodiscard]] std::optional<std::string> input_warning(Input& input, const RecordKey& key);

/// Throws Error if the inputs of a join seem to be split by blanks or commas, and no option says how they are. Whole
/// lines would then be keys, and match nothing.
void require_join_separator(std::vector<Input>& inputs, const std::vector<std::string>& keys);

}  // namespace faro::tool
