#include <gmock/gmock.h>

#include <random>
#include <utility>

#include "storage/read_ahead_file.hpp"
#include "support/hooked_file_system.hpp"
#include "support/temporary_directory.hpp"

namespace faro::detail {
namespace {

class ReadAhead : public testing::Test {
 protected:
  static std::string numbers() {
    std::string text;
    for (int number = 0; text.size() < 10 * Mapping::size_for(1); ++number) text += std::to_string(number);
    return text;
  }

  void expect_read(std::size_t offset, std::size_t size) {
    std::string read(size, '\0');
    read.resize(file.read_at(offset, read));
    EXPECT_EQ(read, bytes.substr(std::min(offset, bytes.size()), size)) << size << " bytes at " << offset;
  }

  const std::size_t window = Mapping::size_for(1);
  const std::string bytes = numbers();
  const test::TemporaryDirectory directory;
  int opens = 0;
  test::HookedFileSystem files{[this](const std::string&, FileSystem::Mode) { ++opens; }};
  ReadAheadFile file{files, directory.write("file", bytes), window};
};

TEST_F(ReadAhead, GivesTheFilesBytesInAnyOrderAndUpToItsEnd) {
  std::mt19937 random(1);
  for (int read = 0; read < 2000; ++read) {
    const std::size_t offset = random() % (bytes.size() + 100);
    expect_read(offset, random() % (read % 4 == 0 ? 2 * window : 100));
  }
}

TEST_F(ReadAhead, EachReadServesThreeQuartersOfAWindowInEitherDirectionThoughAReaderLags) {
  const std::size_t lag = window / 8;
  for (std::size_t offset = lag; offset < 9 * window; offset += 64) {
    expect_read(offset, 64);
    expect_read(offset - lag, 64);
  }
  EXPECT_EQ(std::exchange(opens, 0), 12);
  for (std::size_t offset = 9 * window - lag; offset != 0; offset -= 64) {
    expect_read(offset - 64, 64);
    expect_read(offset - 64 + lag, 64);
  }
  EXPECT_EQ(opens, 11);
}

}  // namespace
}  // namespace faro::detail
