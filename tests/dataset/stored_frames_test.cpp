#include <fmt/format.h>
#include <gtest/gtest.h>

#include <filesystem>
#include <string>
#include <vector>

#include "storage/frame_reader.hpp"
#include "support/lone_task.hpp"
#include "support/rows.hpp"

namespace faro::test {
namespace {

/// The fixture is the map output that faro 0.1.0 made as it sorted 1,000 lines, plain and then again with zstd.
TEST(StoredFrames, OfVersion1AreReadWhole) {
  const std::string path = FARO_SOURCE_DIRECTORY "/tests/dataset/frames-v1.bin";
  LoneTask task;
  detail::FrameFileReader reader(task.memory, detail::posix_file_system(), path, std::filesystem::file_size(path));
  const Rows rows = read_rows(reader);
  ASSERT_EQ(rows.size(), 2000U);
  for (std::size_t index = 0; index < rows.size(); ++index) {
    ASSERT_EQ(rows[index].value.substr(0, 9), fmt::format("line {:04}", index % 1000 + 1));
    ASSERT_EQ(rows[index].key, rows[index].value.substr(0, 9));
  }
}

}  // namespace
}  // namespace faro::test
