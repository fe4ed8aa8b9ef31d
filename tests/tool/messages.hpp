#pragma once

#include <gmock/gmock.h>

#include <initializer_list>
#include <string>
#include <string_view>

#include "support/shell.hpp"

namespace faro::test {

/// Expects `line` to end with `status`, and to say each of `words` on one line of standard error.
inline void expect_message(const TemporaryDirectory& directory, const std::string& line, int status,
                           std::initializer_list<std::string_view> words) {
  const ShellResult result = shell(directory, line);
  EXPECT_EQ(result.status, status) << line << '\n' << result.err;
  EXPECT_EQ(result.out, "") << line;
  const std::size_t start = result.err.find("faro");
  ASSERT_NE(start, std::string::npos) << line;
  const std::string message = result.err.substr(start, result.err.find('\n', start) - start);
  for (const std::string_view word : words) EXPECT_THAT(message, testing::HasSubstr(std::string(word))) << line;
  EXPECT_EQ(result.err.find(message, start + 1), std::string::npos) << "said twice: " << result.err;
}

inline void expect_refusal(const TemporaryDirectory& directory, const std::string& line,
                           std::initializer_list<std::string_view> words) {
  expect_message(directory, line, 2, words);
}

}  // namespace faro::test
