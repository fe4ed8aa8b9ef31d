#include <gmock/gmock.h>

#include "library/model.hpp"
#include "library/stored_types.hpp"
#include "support/shell.hpp"
#include "support/temporary_directory.hpp"

namespace faro::test {
namespace {

using namespace std::string_literals;
using testing::AllOf;
using testing::HasSubstr;
using testing::ThrowsMessage;

class Objects : public ModelTest {};

TEST_P(Objects, ComeBackInOrderFromAFileOrADirectory) {
  const TemporaryDirectory directory;
  run([&](Context& context) {
    spread(context, rows).write_objects(directory.path("file"));
    spread(context, rows).write_objects(directory.path("parts/"));
    spread(context, rows).write_objects(directory.path("three/"), {.parts = 3});
  });
  Rows twice = rows;
  twice.insert(twice.end(), rows.begin(), rows.end());
  run_ranks(3, tight_settings(), [&](Context& context) {
    const Dataset<Row> from_file = context.read_objects<Row>(directory.path("file"));
    EXPECT_EQ(from_file.collect(), rows);
    EXPECT_EQ(context.read_objects<Row>({directory.path("parts"), directory.path("three")}).collect(), twice);
    EXPECT_EQ(from_file.sample(0.5, seed).collect(), spread(context, rows).sample(0.5, seed).collect());
  });
}

INSTANTIATE_TEST_SUITE_P(Shapes, Objects, shapes(), shape_name);

TEST(ObjectFiles, ALargeOneIsReadByManyTasks) {
  const TemporaryDirectory directory;
  Rows rows(6000);
  for (std::int64_t index = 0; Row & row : rows) row = {std::string(3000, 'x'), index++};
  rows[77].first.assign(200'000, 'y');
  run_ranks(1, Settings{}.set("threads", "1").set("input.split_size", "1G"),
            [&](Context& context) { context.from_local(rows).write_objects(directory.path("large")); });
  run_ranks(2, {}, [&](Context& context) {
    const Dataset<Row> read = context.read_objects<Row>(directory.path("large"));
    EXPECT_EQ(read.count(), rows.size());
    EXPECT_GE(context.metrics().tasks, 5U);
    EXPECT_EQ(context.metrics().records_in, rows.size());
    EXPECT_TRUE(read.collect() == rows);
  });
}

void expect_as_in_fixture(const StoredRecord& record, int number) {
  const auto& [series, folder, shared, address, halves] = record;
  const auto count = static_cast<std::size_t>(number);
  EXPECT_TRUE(series == std::vector<int>(count % 3, number));
  EXPECT_TRUE(folder.series == std::vector<int>(number < 4 || number == 128 ? count : 0, -number));
  EXPECT_EQ(folder.note != nullptr ? folder.note->text : "", number % 2 == 1 ? "owned " + std::to_string(number) : "");
  EXPECT_EQ(shared->text, std::to_string(number));
  EXPECT_EQ(address.faro_key(), std::tuple("Faro"s, number));
  EXPECT_TRUE((halves == decltype(halves){{"none", std::nullopt}, {"half", number / 2.0}}));
}

/// faro 0.1.0 wrote the fixture. It has each Series as its elements alone.
TEST(ObjectFiles, OfVersion1AreReadWhole) {
  run_ranks(2, {}, [](Context& context) {
    const auto records =
        context.read_objects<StoredRecord>(FARO_SOURCE_DIRECTORY "/tests/library/objects-v1.bin").collect();
    ASSERT_EQ(records.size(), 200U);
    for (int number = 0; const StoredRecord& record : records) expect_as_in_fixture(record, number++);
  });
}

class SmallObjectFile : public testing::Test {
 protected:
  SmallObjectFile() {
    run_ranks(1, Settings{}.set("threads", "1"),
              [this](Context& context) { context.from_local(rows).write_objects(path); });
  }

  const TemporaryDirectory directory;
  const std::string path = directory.path("objects");
  const Rows rows = {{"ab", 1}, {"", -2}};
};

TEST_F(SmallObjectFile, HasTheDocumentedLayout) {
  const std::string bytes = directory.read("objects");
  EXPECT_EQ(bytes.substr(0, 24), "FAROOBJ\1\x12\0\0\0\2\0\0\0\x32\0\0\0\0\0\0\0"s);
  EXPECT_EQ(bytes.substr(32, 18), "pair<string,int64>");
  EXPECT_EQ(bytes.substr(74), "\x0b\0\0\2ab\1\0\0\0\0\0\0\0"s + "\x09\0\0\0\xfe\xff\xff\xff\xff\xff\xff\xff"s);
}

TEST_F(SmallObjectFile, MayBeConcatenatedAndCompressed) {
  shell_output(directory, "cat objects objects | gzip >twice.gz");
  run_ranks(2, {}, [&](Context& context) {
    EXPECT_EQ(context.read_objects<Row>(directory.path("twice.gz")).collect(),
              (Rows{rows[0], rows[1], rows[0], rows[1]}));
  });
}

TEST_F(SmallObjectFile, AnotherTypeKindOrVersionIsRefusedByName) {
  const std::string text = directory.write("text", "a line\n");
  const std::string newer = directory.write("newer", directory.read("objects").replace(7, 1, "\2"));
  run_ranks(2, {}, [&](Context& context) {
    const auto reading = [&](const std::string& file) {
      return [&context, file] { return context.read_objects<double>(file).count(); };
    };
    EXPECT_THAT(reading(path),
                ThrowsMessage<Error>(HasSubstr(path + " holds objects of type pair<string,int64>, not float64")));
    EXPECT_THAT(reading(text), ThrowsMessage<Error>(HasSubstr(text + " is not a file that write_objects made")));
    EXPECT_THAT(reading(newer), ThrowsMessage<Error>(AllOf(HasSubstr(newer), HasSubstr("version 2"))));
  });
}

TEST_F(SmallObjectFile, TakesNoHeaderLine) {
  run_ranks(1, {}, [&](Context& context) {
    EXPECT_THAT([&] { context.from_local(rows).write_objects(path, {.header = "names"}); },
                ThrowsMessage<Error>(HasSubstr("no header line")));
  });
}

TEST_F(SmallObjectFile, EveryFlippedByteAndEveryCutIsFound) {
  const std::string bytes = directory.read("objects");
  run_ranks(1, {}, [&](Context& context) {
    const auto expect_refused = [&](const std::string& damaged) {
      const std::string file = directory.write("damaged", damaged);
      EXPECT_THAT([&] { return context.read_objects<Row>(file).count(); }, ThrowsMessage<Error>(HasSubstr(file)));
    };
    for (std::size_t offset = 0; offset < bytes.size(); ++offset) {
      SCOPED_TRACE(offset);
      std::string flipped = bytes;
      flipped[offset] ^= 0x10;
      expect_refused(flipped);
      if (offset != 0) expect_refused(bytes.substr(0, offset));
    }
  });
}

}  // namespace
}  // namespace faro::test
