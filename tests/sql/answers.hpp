#pragma once

#include <sstream>
#include <string>
#include <vector>

#include "faro/context.hpp"
#include "faro/table.hpp"
#include "support/temporary_directory.hpp"

namespace faro::test {

using Lines = std::vector<std::string>;

inline Lines split_at(char separator, const std::string& text) {
  Lines parts;
  std::istringstream stream(text);
  for (std::string part; std::getline(stream, part, separator);) parts.push_back(part);
  return parts;
}

struct Answer {
  /// Of CSV, with the header first. Only rank 0 has them.
  Lines lines;
  /// Empty if the script ran.
  std::string error;
};

/// Runs a script, and writes its last result in `directory`. Every rank must call it.
inline Answer answer_of(Context& context, const TemporaryDirectory& directory, const std::string& script,
                        const SqlOptions& options = {}) {
  try {
    context.sql(script, options).write(directory.path("answer.out"));
    return {context.rank() == 0 ? split_at('\n', directory.read("answer.out")) : Lines{}, ""};
  } catch (const Error& error) {
    return {{}, error.what()};
  }
}

}  // namespace faro::test
