#include <gmock/gmock.h>

#include <cstdio>

#include "storage/frame_reader.hpp"
#include "storage/frame_writer.hpp"
#include "support/errors.hpp"
#include "support/lone_task.hpp"
#include "support/rows.hpp"

namespace faro::detail {
namespace {

using test::error_of;
using test::Rows;
using test::same_rows;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

class Frames : public testing::TestWithParam<Codec> {
 protected:
  FrameFile write(const Rows& rows, int frame_records) {
    FrameWriter writer(task.memory, task.scratch, frame_records);
    writer.begin_file(GetParam());
    test::write_rows(rows, writer);
    return writer.end_file();
  }

  Rows read(const std::string& path, std::uint64_t size_bytes) {
    FrameFileReader reader(task.memory, posix_file_system(), path, size_bytes);
    return test::read_rows(reader);
  }

  Rows read(const FrameFile& file) { return read(file.file.path(), file.size_bytes); }

  std::string bytes_of(const FrameFile& file) const {
    return task.directory.read(file.file.path().substr(task.directory.path().size() + 1));
  }

  test::LoneTask task;
};

INSTANTIATE_TEST_SUITE_P(Codecs, Frames, testing::Values(Codec::kNone, Codec::kZstd),
                         [](const auto& codec) { return codec.param == Codec::kZstd ? "zstd" : "none"; });

TEST_P(Frames, ReadBackAndCountTheirPartitions) {
  const Rows rows = test::by_route(test::random_rows(1, 30000));
  for (const int frame_records : {1, 13, 65535}) {
    const FrameFile file = write(rows, frame_records);
    EXPECT_TRUE(same_rows(read(file), rows));
    EXPECT_EQ(file.records, rows.size());
    EXPECT_EQ(file.size_bytes, bytes_of(file).size());
    EXPECT_LE(file.largest_frame_bytes, kFrameBytes);

    struct : PartitionedSink {
      void write(std::span<const std::string_view> pieces) override {
        for (const std::string_view piece : pieces) bytes += piece;
      }
      std::string bytes;
    } output;
    FrameWriter writer(task.memory, task.scratch, frame_records);
    writer.begin_output(GetParam(), output);
    test::write_rows(rows, writer);
    EXPECT_EQ(writer.end_output().records, rows.size());
    EXPECT_TRUE(output.bytes == bytes_of(file));

    const std::vector<std::uint64_t>& partition_bytes = output.partition_bytes;
    std::uint64_t offset = 0;
    const std::shared_ptr<File> opened = file.file.open(FileSystem::Mode::kRead);
    FrameReader frames(task.memory);
    for (std::uint32_t partition = 0; partition < partition_bytes.size(); offset += partition_bytes[partition++]) {
      FileRange block(opened, offset, partition_bytes[partition]);
      frames.start(block, partition_bytes[partition]);
      for_each_record(frames, [&](const RecordView& record) { ASSERT_EQ(record.route, partition); });
    }
    EXPECT_EQ(offset, file.size_bytes);
  }
}

TEST_P(Frames, HoldRecordsOfEverySize) {
  Rows rows;
  for (const std::size_t around : {8UL, 128UL, 16 * kKiB, kFrameBytes, 2 * kMiB}) {
    for (std::size_t size = around - 8; size < around + 2; ++size) {
      rows.push_back({std::string(size / 3, 'k'), std::string(size - size / 3, 'v')});
      rows.push_back({"small", ""});
    }
  }
  EXPECT_TRUE(same_rows(read(write(rows, 100)), rows));
}

TEST_P(Frames, AreCopiedIntoAFileOfEitherCodec) {
  Rows rows = test::by_route(test::random_rows(2, 20000));
  rows[100].value.resize(3 * kFrameBytes);
  const FrameFile original = write(rows, 1000);
  std::vector<std::uint64_t> sizes;
  for (const Codec codec : {Codec::kNone, Codec::kZstd}) {
    FrameFileReader reader(task.memory, posix_file_system(), original.file.path(), original.size_bytes);
    FrameWriter writer(task.memory, task.scratch, 1000);
    writer.begin_file(codec);
    while (const FrameHeader* header = reader.peek()) writer.copy_frame(*header, reader.read_stored());
    const FrameFile copy = writer.end_file();
    EXPECT_TRUE(same_rows(read(copy), rows));
    sizes.push_back(copy.size_bytes);
  }
  EXPECT_GT(sizes[0], 2 * sizes[1]);
}

TEST_P(Frames, EveryFlippedByteAndEveryCutIsDetected) {
  const std::string bytes = bytes_of(write(Rows(12, {"a key that compresses", "value", 3}), 5));
  const auto error_in = [&](const std::string& damaged) {
    const std::string path = task.directory.write("damaged", damaged);
    std::string error = error_of([&] { read(path, bytes.size()); });
    std::remove(path.c_str());
    return error;
  };
  ASSERT_EQ(error_in(bytes), "no error");
  for (std::size_t at = 0; at < bytes.size(); ++at) {
    for (const char flip : {'\x01', '\x80', '\xFF'}) {
      std::string damaged = bytes;
      damaged[at] = static_cast<char>(damaged[at] ^ flip);
      ASSERT_THAT(error_in(damaged), HasSubstr("/damaged is damaged")) << "byte " << at;
    }
    ASSERT_THAT(error_in(bytes.substr(0, at)), HasSubstr("cut short"));
  }
}

TEST_P(Frames, KeepTheirLayout) {
  // Version, codec, records, partition, stored size, raw size; the checksum; the record's three sizes and its bytes.
  const std::string bytes = bytes_of(write({{"k", "vv", 5}}, 10));
  EXPECT_EQ(bytes.substr(0, 16), std::string("\1\0\1\0\5\0\0\0\6\0\0\0\6\0\0\0", 16));
  EXPECT_EQ(load<std::uint64_t>(&bytes[16]), checksum(checksum(0, bytes.substr(0, 16)), bytes.substr(24)));
  EXPECT_EQ(bytes.substr(24), "\3\1\1kvv");
}

TEST_P(Frames, NoRecordsMakeNoFile) {
  const FrameFile file = write({}, 10);
  EXPECT_THAT(task.directory.files(), IsEmpty());
  EXPECT_THAT(read(file), IsEmpty());
}

TEST(Scratch, SpreadsFilesAndRemovesThem) {
  const test::TemporaryDirectory first;
  const test::TemporaryDirectory second;
  {
    Scratch scratch(posix_file_system(), {first.path(), second.path()}, false);
    EXPECT_EQ(posix_file_system().status(scratch.directories().front()).permissions, 0700);
    ScratchFile renamed(scratch);
    {
      const ScratchFile dropped(scratch);
      renamed.open(FileSystem::Mode::kCreate)->close();
      dropped.open(FileSystem::Mode::kCreate)->close();
      EXPECT_EQ(second.files().size(), 1);
      EXPECT_THAT(ScratchFile::beside(dropped).path(), testing::StartsWith(second.path()));
    }
    renamed.rename_to(renamed.directory() + "/kept");
    EXPECT_THAT(first.files(), ElementsAre(testing::EndsWith("/kept")));
    EXPECT_THAT(second.files(), IsEmpty());
  }
  EXPECT_THAT(posix_file_system().list(first.path()), IsEmpty());
  EXPECT_THAT(posix_file_system().list(second.path()), IsEmpty());
}

TEST(Scratch, ADirectoryThatCannotBeWrittenIsNamed) {
  const test::TemporaryDirectory good;
  const std::string bad = good.path("missing");
  EXPECT_THAT(error_of([&] {
                const Scratch scratch(posix_file_system(), {good.path(), bad}, false);
              }),
              AllOf(HasSubstr(bad), HasSubstr("No such file"), HasSubstr("--scratch")));
  EXPECT_THAT(posix_file_system().list(good.path()), IsEmpty());
}

TEST(PosixFiles, AGatheredWriteOfManyPiecesIsWhole) {
  const test::TemporaryDirectory directory;
  std::vector<std::string_view> pieces;
  std::string expected;
  for (std::size_t index = 0; index < 3000; ++index) {
    expected += pieces.emplace_back(std::string_view("abcdef").substr(index % 7));
  }
  posix_file_system().open(directory.path("file"), FileSystem::Mode::kCreate)->write(pieces);
  EXPECT_EQ(directory.read("file"), expected);
}

TEST(PosixFiles, FailuresNameTheFileAndTheCause) {
  const test::TemporaryDirectory directory;
  const std::string taken = directory.write("taken", "old");
  EXPECT_EQ(error_of([&] { std::ignore = posix_file_system().open(taken, FileSystem::Mode::kCreate); }),
            "cannot write " + taken + ": File exists");
  EXPECT_EQ(error_of([] { posix_file_system().open("/dev/full", FileSystem::Mode::kWriteInto)->write_all("x"); }),
            "cannot write /dev/full: No space left on device");
}

TEST(PosixFiles, RemovalFollowsNoLink) {
  const test::TemporaryDirectory directory;
  directory.write("precious/file", "");
  directory.write("doomed/file", "");
  ASSERT_EQ(symlink("../precious", directory.path("doomed/link").c_str()), 0);
  posix_file_system().remove_all(directory.path("doomed"));
  EXPECT_THAT(directory.files(), ElementsAre("precious/file"));
}

}  // namespace
}  // namespace faro::detail
