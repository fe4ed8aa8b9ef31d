// Checks of the benchmarks' results, by other means than the commands that made them. Each sums hashes over the input
// and over the result, in such a way that the sums agree if the result is right. All are collective.
#pragma once

#include <string>

#include "faro/context.hpp"

namespace faro::tool {

[[nodiscard]] bool is_sort_of(const Context& context, const std::string& input, const std::string& result);

/// `input` has words between single spaces.
[[nodiscard]] bool is_word_count_of(const Context& context, const std::string& input, const std::string& result);

/// `input` has a key and a whole number on each line, and `result` each key with its count and sum.
[[nodiscard]] bool is_grouping_of(const Context& context, const std::string& input, const std::string& result);

/// `groups` is the grouping of `pairs`, so each pair has one match.
[[nodiscard]] bool is_join_of(const Context& context, const std::string& pairs, const std::string& groups,
                              const std::string& result);

}  // namespace faro::tool
