// Runs docs/cookbook.md. In a `console` block, a line that starts with "$ " is a command, and the lines up to the next
// one are its output. All run in one directory, in order.
#include <gtest/gtest.h>

#include <fstream>
#include <string>
#include <vector>

#include "support/shell.hpp"

namespace faro::test {
namespace {

struct Lineage {
  std::string command;
  std::string output;
};

std::vector<Lineage> read_lineages() {
  std::ifstream page(FARO_SOURCE_DIRECTORY "/docs/cookbook.md");
  std::vector<Lineage> lineages;
  bool in_block = false;
  for (std::string line; std::getline(page, line);) {
    if (line.starts_with("```")) {
      in_block = line == "```console";
    } else if (in_block && line.starts_with("$ ")) {
      lineages.push_back({line.substr(2), ""});
    } else if (in_block) {
      lineages.at(lineages.size() - 1).output += line + '\n';
    }
  }
  return lineages;
}

TEST(Cookbook, EveryCommandPrintsWhatThePageShows) {
  const TemporaryDirectory directory;
  const std::vector<Lineage> lineages = read_lineages();
  ASSERT_FALSE(lineages.empty());
  for (const Lineage& lineage : lineages) {
    EXPECT_EQ(shell_output(directory, "exec 2>&1; " + lineage.command), lineage.output) << lineage.command;
  }
}

}  // namespace
}  // namespace faro::test
