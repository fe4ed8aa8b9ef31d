#pragma once

#include <string>
#include <string_view>

#include "tool/messages.hpp"

namespace faro::test {

/// Many tasks on both sides of the shuffle.
constexpr std::string_view kScattered = "--set input.split_size=2K --set shuffle.partitions=5";

/// Runs the tool in a directory of its own.
class ToolFixture : public testing::Test {
 protected:
  std::string run(const std::string& line) const { return shell_output(directory_, line); }

  /// Of `faro ARGUMENTS in`.
  std::string result(const std::string& arguments, const std::string& input) const {
    directory_.write("in", input);
    return run("faro " + arguments + " in");
  }

  /// What a line that succeeds says on standard error.
  std::string warning(const std::string& line) const { return run(line + " 2>&1 >/dev/null"); }

  void expect_same(const std::string& line, const std::string& model) const {
    const std::string expected = run(model);
    EXPECT_NE(expected, "") << model;
    EXPECT_EQ(run(line), expected) << line;
  }

  const TemporaryDirectory directory_;
};

}  // namespace faro::test
