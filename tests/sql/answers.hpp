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
    // CSV marks a row of only nulls, with what could be empty text. A last column keeps any row from being one.
    const Table result = context.sql(script, options);
    (result.schema().empty() ? result : result.select(R"(*, '#' as "#")")).write(directory.path("answer.out"));
    Lines lines = context.rank() == 0 ? split_at('\n', directory.read("answer.out")) : Lines{};
    for (std::string& line : lines) {
      constexpr std::string_view kMember = R"(,"#":"#"})";
      if (line.ends_with(",#") || line.ends_with("\t#")) line.resize(line.size() - 2);
      if (line.ends_with(kMember)) line.erase(line.size() - kMember.size(), kMember.size() - 1);
    }
    return {lines, ""};
  } catch (const Error& error) {
    return {{}, error.what()};
  }
}

}  // namespace faro::test
