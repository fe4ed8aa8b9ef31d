// Runs docs/cookbook.md. In a `console` block, a line that starts with "$ " is a command, and the lines up to the next
// one are its output. All run in one directory, in order.
#include <gtest/gtest.h>

#include <fstream>
#include <string>
#include <vector>

#include "support/shell.hpp"

namespace faro::test {
namespace {

struct Recipe {
  std::string command;
  std::string output;
};

std::vector<Recipe> read_recipes() {
  std::ifstream page(FARO_SOURCE_DIRECTORY "/docs/cookbook.md");
  std::vector<Recipe> recipes;
  bool in_block = false;
  for (std::string line; std::getline(page, line);) {
    if (line.starts_with("```")) {
      in_block = line == "```console";
    } else if (in_block && line.starts_with("$ ")) {
      recipes.push_back({line.substr(2), ""});
    } else if (in_block) {
      recipes.at(recipes.size() - 1).output += line + '\n';
    }
  }
  return recipes;
}

TEST(Cookbook, EveryCommandPrintsWhatThePageShows) {
  const TemporaryDirectory directory;
  const std::vector<Recipe> recipes = read_recipes();
  ASSERT_FALSE(recipes.empty());
  for (const Recipe& recipe : recipes) {
    EXPECT_EQ(shell_output(directory, "exec 2>&1; " + recipe.command), recipe.output) << recipe.command;
  }
}

}  // namespace
}  // namespace faro::test
