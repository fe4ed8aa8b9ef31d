#include <gmock/gmock.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <fstream>
#include <string>
#include <string_view>
#include <vector>

namespace faro {
namespace {

namespace fs = std::filesystem;

/// The folders of src/. Each may include those before it.
constexpr auto kLayers =
    std::to_array<std::string_view>({"base",    "memory",  "storage", "net",       "sort",   "aggregate", "store",
                                     "shuffle", "cluster", "mpi",     "scheduler", "report", "columns",   "text",
                                     "formats", "io",      "dataset", "program",   "table",  "sql",       "jobs"});

struct Include {
  /// From the top of the project.
  std::string file;
  std::string header;

  [[nodiscard]] bool is_in(const char* folder) const {
    return fs::is_regular_file(fs::path(FARO_SOURCE_DIRECTORY) / folder / header);
  }
};

std::vector<Include> includes_under(const char* folder) {
  std::vector<Include> includes;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(fs::path(FARO_SOURCE_DIRECTORY) / folder)) {
    const fs::path& path = entry.path();
    if (path.extension() != ".cpp" && path.extension() != ".hpp") continue;
    std::ifstream source(path);
    for (std::string line; std::getline(source, line);) {
      if (!line.starts_with("#include")) continue;
      const std::size_t begin = line.find_first_of("\"<") + 1;
      includes.push_back({path.lexically_relative(FARO_SOURCE_DIRECTORY),
                          line.substr(begin, line.find_first_of("\">", begin) - begin)});
      EXPECT_THAT(includes.back().header, testing::Not(testing::HasSubstr(".."))) << path;
    }
  }
  EXPECT_FALSE(includes.empty()) << folder;
  return includes;
}

std::size_t layer_of(std::string_view path) {
  return static_cast<std::size_t>(std::ranges::find(kLayers, path.substr(0, path.find('/'))) - kLayers.begin());
}

TEST(Layers, PointOneWay) {
  for (const Include& include : includes_under("src")) {
    const std::size_t layer = layer_of(include.file.substr(include.file.find('/') + 1));
    ASSERT_LT(layer, kLayers.size()) << include.file << " is in no known layer";
    EXPECT_TRUE(!include.is_in("src") || layer_of(include.header) <= layer) << include.file << ": " << include.header;
  }
}

TEST(Layers, NoLayerBelowDatasetsKnowsOfThem) {
  for (const Include& include : includes_under("src")) {
    if (layer_of(include.file.substr(include.file.find('/') + 1)) >= layer_of("dataset")) continue;
    EXPECT_THAT(include.header, testing::Not(testing::AnyOf("faro/faro.hpp", "faro/context.hpp", "faro/dataset.hpp")))
        << include.file;
  }
}

TEST(Layers, PublicHeadersIncludeNothingFromSrc) {
  for (const Include& include : includes_under("include")) {
    EXPECT_FALSE(include.is_in("src")) << include.file << ": " << include.header;
  }
}

TEST(Layers, TheExamplesUseOnlyPublicHeaders) {
  for (const Include& include : includes_under("apps/examples"))
    EXPECT_FALSE(include.is_in("src") || include.header.starts_with("faro/detail/"))
        << include.file << ": " << include.header;
}

TEST(Layers, TheToolLeavesPlansAndStagesToTheLibrary) {
  for (const Include& include : includes_under("apps/faro")) {
    // These are about the engine's own files.
    if (include.file == "apps/faro/commands/inspect.cpp" || include.file == "apps/faro/commands/report.cpp") continue;
    EXPECT_FALSE(include.header.starts_with("faro/detail/")) << include.file << ": " << include.header;
    if (!include.is_in("src")) continue;
    EXPECT_THAT(include.header,
                testing::MatchesRegex(
                    "(base|columns|formats)/.*|jobs/(jobs|record_key|table_jobs|corpus_jobs).hpp|storage/scratch.hpp"))
        << include.file;
  }
}

}  // namespace
}  // namespace faro
