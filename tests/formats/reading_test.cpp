#include <fmt/format.h>
#include <gmock/gmock.h>
#include <sys/stat.h>

#include <algorithm>
#include <random>
#include <thread>

#include "csv_model.hpp"
#include "faro/context.hpp"
#include "support/errors.hpp"
#include "support/ranks.hpp"
#include "support/shell.hpp"

namespace faro::test {
namespace {

using namespace std::string_literals;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using Texts = std::vector<std::string>;

std::string bytes_of(const Record& record) { return std::string(record.bytes()); }

std::string fields_of(const Record& record) {
  std::string all;
  for (std::size_t index = 0; index < record.field_count(); ++index) (all += record.field(index)) += '|';
  return all;
}

Format with_comments(Format format) {
  format.comment = "#";
  return format;
}

Settings splits_of(std::size_t bytes) { return Settings{}.set("input.split_size", std::to_string(bytes)); }

std::string numbered_lines(int count) {
  std::string text;
  for (int number = 0; number < count; ++number) text += fmt::format("{}\t{}\n", number, number * 7919 % 10007);
  return text;
}

class Reading : public testing::Test {
 protected:
  /// Every file of the directory, through `show`.
  Texts read(const Format& format, const Settings& settings = {}, std::string (*show)(const Record&) = bytes_of,
             int ranks = 1) {
    Texts records;
    run_ranks(ranks, settings, [&](Context& context) {
      Texts all = context.read_records(directory.path(), format).map(show).collect();
      if (context.rank() == 0) records = std::move(all);
    });
    return records;
  }

  std::string refusal(const Format& format, const Settings& settings = {},
                      std::string (*show)(const Record&) = fields_of) {
    std::string message;
    run_ranks(1, settings, [&](Context& context) {
      message = error_of([&] { static_cast<void>(context.read_records(directory.path(), format).map(show).count()); });
    });
    return message;
  }

  /// Reads the lines on two ranks, and returns how many tasks the stage of that name had.
  std::uint64_t expect_lines(const std::string& text, const Settings& settings, std::string_view stage) {
    std::uint64_t tasks = 0;
    run_ranks(2, settings, [&](Context& context) {
      context.on_progress([&](const Progress& progress) { tasks += progress.stage == stage ? 1U : 0U; });
      std::string joined;
      for (const std::string& line : context.read_lines(directory.path()).collect()) (joined += line) += '\n';
      EXPECT_TRUE(joined == text);
    });
    return tasks;
  }

  void expect_at_every_split(const Format& format, std::size_t most_bytes, const Texts& expected) {
    for (std::size_t bytes = 1; bytes <= most_bytes; ++bytes)
      ASSERT_EQ(read(format, splits_of(bytes)), expected) << bytes;
  }

  TemporaryDirectory directory;
};

TEST_F(Reading, PlainLinesKeepEveryByteAtEverySplit) {
  directory.write("in", "\xef\xbb\xbfx\r\n\n\nlonger line\n\0\nlast"s);
  expect_at_every_split(Format::lines(), 27, {"\xef\xbb\xbfx\r", "", "", "longer line", "\0"s, "last"});
  EXPECT_THAT(read({.terminator = '\0'}), ElementsAre("\xef\xbb\xbfx\r\n\n\nlonger line\n", "\nlast"));
}

TEST_F(Reading, ASavedTableLosesOnlyItsClutterAtEverySplit) {
  directory.write("in", "\xef\xbb\xbfTitle\r\n#c\r\n\r\nk\tv\r\na\t1\r\n \r\n#d\r\n\t\r\nb\t2");
  Format format = with_comments(Format::table());
  format.header = true;
  format.skip_lines = 1;
  expect_at_every_split(format, 43, {"a\t1\r", "b\t2\r"});
}

TEST_F(Reading, CsvIsCutAtEverySplit) {
  directory.write("in", "\"i\nd\",n\n1,\"a\n2,b\n\"\"\n\"\n3,5\" x\n#\"\n\"\n#\n\n\",y\n");
  expect_at_every_split(with_comments(Format::csv()), 42, {"1,\"a\n2,b\n\"\"\n\"", "3,5\" x", "\"\n#\n\n\",y"});
}

TEST_F(Reading, RandomCsvFilesMatchTheModel) {
  const std::array<std::string_view, 10> pieces{"a", "bc", ",", ",", "\"", "\"", "\"\"", "\n", "\r\n", "#"};
  std::mt19937 random(7);
  Format format = with_comments(Format::csv());
  format.header = false;
  for (int round = 0; round < 40; ++round) {
    Texts expected;
    for (const char* name : {"a", "b", "c"}) {
      std::string text;
      for (auto count = random() % 2000; count != 0; --count) text += pieces[random() % pieces.size()];
      text += '\n';
      const std::vector<CsvRow> rows = model_csv(text);
      if (!rows.empty() && rows.back().is_unclosed) text += "\"\n";
      for (const CsvRow& row : model_csv(text)) expected.push_back(row.bytes);
      directory.write(name, text);
    }
    const std::size_t split_bytes = round % 2 == 0 ? 40 + random() % 200 : 3000 + random() % 9000;
    ASSERT_EQ(read(format, splits_of(split_bytes), bytes_of, 1 + round % 3), expected) << round;
  }
}

TEST_F(Reading, ASortProbesOnlyTrueCsvRecords) {
  std::string text = "id,note\n";
  for (int id = 2999; id >= 0; --id) {
    text += fmt::format("{},\"", id);
    for (int line = 0; line < (id % 1500 == 7 ? 40'000 : 0); ++line) text += "x,y\n";
    text += std::string(400, 'z') + "\"\n";
  }
  directory.write("in", text);
  run_ranks(2, splits_of(300'000).set("shuffle.partitions", "4"), [&](Context& context) {
    const auto id_of = [](const Record& row) { return std::stoi(std::string(row.field("id"))); };
    const std::vector<int> ids =
        context.read_records(directory.path(), Format::csv()).sort_by(id_of).map(id_of).collect();
    EXPECT_EQ(ids.size(), 3000U);
    EXPECT_TRUE(std::is_sorted(ids.begin(), ids.end()));
  });
}

TEST_F(Reading, FixedRecordsAreCutAtEverySplitAndPlacedByByte) {
  directory.write("in", "\xff\xfe\na\r\n\0\0\0"s);
  expect_at_every_split(Format::fixed(3), 10, {"\xff\xfe\n", "a\r\n", "\0\0\0"s});
  EXPECT_THAT(read(Format::fixed(3), {}, [](const Record& record) { return record.origin(); }).back(),
              testing::EndsWith("in, byte 6"));
  EXPECT_THAT(refusal(Format::fixed(4)), HasSubstr("in, byte 8: the last record has only 1 of its 4 bytes"));
}

TEST_F(Reading, ASeededShuffleIgnoresSplits) {
  directory.write("a", "k\n" + numbered_lines(500));
  directory.write("b", "k\n\"x\ny\"\n" + numbered_lines(300));
  std::vector<Texts> orders;
  for (const std::size_t bytes : {100U, 1234U, 100'000U}) {
    run_ranks(1, splits_of(bytes), [&](Context& context) {
      orders.push_back(context.read_records(directory.path(), Format::csv()).shuffle(3).map(&bytes_of).collect());
    });
  }
  EXPECT_THAT(orders, testing::Each(AllOf(testing::SizeIs(801), orders.front())));
}

TEST_F(Reading, HeadersMustAgreeButEmptyFilesPass) {
  directory.write("a", "");
  directory.write("b", "\xef\xbb\xbfk,v\r\n1,2\r\n");
  directory.write("c", "\n");
  directory.write("d", "\"k\",v\n3,4");
  EXPECT_THAT(read(Format::csv(), {}, fields_of), ElementsAre("1|2|", "3|4|"));
  directory.write("e", "k,w\n");
  EXPECT_THAT(refusal(Format::csv()), AllOf(HasSubstr("column 2 is 'v' in " + directory.path("b")),
                                            HasSubstr("'w' in " + directory.path("e"))));
}

TEST_F(Reading, AFifoIsReadOnceForColumnsAndRecords) {
  ASSERT_EQ(mkfifo(directory.path("in").c_str(), S_IRWXU), 0);
  const std::jthread writer([&] { directory.write("in", "k,v\r\na,1\r\n"); });
  run_ranks(2, {}, [&](Context& context) {
    const Dataset<Record> rows = context.read_records(directory.path("in"), Format::csv());
    EXPECT_THAT(rows.columns().names(), ElementsAre("k", "v"));
    EXPECT_TRUE(rows.columns().has_crlf());
    EXPECT_THAT(rows.map(&fields_of).collect(), ElementsAre("a|1|"));
  });
}

TEST_F(Reading, AFifoInADirectoryIsRefusedAndNotWaitedFor) {
  ASSERT_EQ(mkfifo(directory.path("stray").c_str(), S_IRWXU), 0);
  EXPECT_THAT(refusal(Format::lines()), HasSubstr("stray is a FIFO"));
}

TEST_F(Reading, ColumnsOfHeadlessAndEmptyInputs) {
  run_ranks(1, {}, [&](Context& context) {
    EXPECT_EQ(context.read_records(directory.write("a", "\nx\ty\tz\n1\n"), Format::table()).columns().count(), 3U);
    const Columns none = context.read_records(directory.write("b", ""), Format::csv()).columns();
    EXPECT_THAT(none.names(), IsEmpty());
    EXPECT_EQ(none.resolve("any").index(), std::nullopt);
    EXPECT_THAT(error_of([&] { static_cast<void>(context.read_records("b", Format::fixed(0))); }),
                HasSubstr("one byte"));
  });
}

TEST_F(Reading, ABadRecordIsPlacedByPhysicalLine) {
  directory.write("in", "k,v\n\"a\nb\",1\n\n\"c\"d,2\n");
  EXPECT_THAT(refusal(Format::csv(), splits_of(5)), HasSubstr("in:5: text follows"));
  directory.write("in", "k,v\na,1\nb,\"2\nc,3\n");
  EXPECT_THAT(refusal(Format::csv(), splits_of(5), bytes_of),
              HasSubstr("in:3: a quote in this record is never closed"));
  directory.write("in", "k,v\nb,\"2\n");
  EXPECT_THAT(refusal(Format::csv()), HasSubstr("in:2: the quote that opens"));
  directory.write("in", "{}\n\n{\"a\": }\n");
  EXPECT_THAT(refusal(Format::jsonl()), HasSubstr("in:3: the line is not JSON"));
}

TEST_F(Reading, WhatIsNotTextIsRefusedByName) {
  const std::vector<std::pair<std::string, std::string>> files{
      {"\xff\xfek\0\n"s, "UTF-16 data is cut short"},
      {"\xff\xfek\0\0\xdck\0"s, "UTF-16 data is not valid at byte 4"},
      {"k\0,\0v\0\n\0"s, "UTF-16LE"},
      {"PK\x03\x04", "zip"},
      {std::string(70'000, 'k') + "\ra\r", "CR alone"}};
  for (const auto& [bytes, name] : files) {
    directory.write("in", bytes);
    EXPECT_THAT(refusal(Format::csv()), HasSubstr(name));
    EXPECT_THAT(read(Format::lines()), testing::Not(IsEmpty()));
  }
  shell_output(directory, "echo k | xz | gzip > in");
  EXPECT_THAT(refusal(Format::table()), HasSubstr("compressed twice"));
}

TEST_F(Reading, AFileThatIsOneJsonArrayIsToldHowToSplitIt) {
  directory.write("in", R"([{"a": 1}, {"a": 2}])");
  EXPECT_THAT(refusal(Format::jsonl()), HasSubstr("jq -c"));
}

TEST_F(Reading, AWindowThatDoesNotFitIsRefused) {
  shell_output(directory, "echo k | xz --lzma2=preset=0,dict=64MiB > in");
  EXPECT_THAT(refusal(Format::lines()), AllOf(HasSubstr("xz window"), HasSubstr("try --memory")));
}

TEST_F(Reading, AFileOfTheSameSizeAndTimeIsNotTakenForTheOneThatWasListed) {
  for (const char* replace :
       {"echo b >_new; touch -r in _new; mv _new in", "touch -r in _old; sleep 0.05; echo b >in; touch -r _old in"}) {
    run_ranks(1, {}, [&](Context& context) {
      const Dataset<std::string> lines = context.read_lines(directory.write("in", "a\n"));
      EXPECT_EQ(lines.count(), 1U);
      shell_output(directory, replace);
      EXPECT_THAT(error_of([&] { static_cast<void>(lines.count()); }), HasSubstr("has changed")) << replace;
    });
  }
}

TEST_F(Reading, ARecordMayBeAnEighthOfMemory) {
  const std::string half(std::size_t{4} << 20, 'x');
  directory.write("in", "a\n" + half + half + "\n");
  EXPECT_EQ(read(Format::lines()).back().size(), 2 * half.size());
  directory.write("in", "a\n" + half + half + half + "\n");
  EXPECT_THAT(refusal(Format::lines()), AllOf(HasSubstr("in:2"), HasSubstr("try --memory 96M")));
  directory.write("in", "a\n\"" + half + "\n" + half + "\n" + half.substr(4) + "\"\n");
  EXPECT_THAT(refusal(Format::csv()), AllOf(HasSubstr("in:2"), HasSubstr("try --memory 96M")));
}

TEST_F(Reading, AFileThatChangesIsRefused) {
  run_ranks(1, {}, [&](Context& context) {
    const Dataset<std::string> lines = context.read_lines(directory.write("in", "a\n"));
    EXPECT_EQ(lines.count(), 1U);
    directory.write("in", "a\nb\n");
    EXPECT_THAT(error_of([&] { static_cast<void>(lines.count()); }), HasSubstr("has changed"));
  });
}

TEST_F(Reading, EveryMemberAndFrameIsReadAndADirectoryIsInNameOrder) {
  directory.write("_skipped", "x\n");
  directory.write("c/.skipped", "x\n");
  directory.write("c/plain", "5\n");
  shell_output(directory, R"((printf '1\n2' | gzip; gzip </dev/null; echo 2 | gzip; head -c 9 /dev/zero) > a
                             (echo 3 | zstd; echo 4 | zstd) > b)");
  expect_lines("1\n22\n3\n4\n5\n", {}, "");
}

TEST_F(Reading, AGzipMemberMayMeetTheEndOfABufferAnywhere) {
  const std::string plain = shell_output(directory, "seq 20 | gzip");
  // With an extra field, a name, a comment and a header checksum. Its length is odd, so it comes at every alignment.
  std::string member = "\x1f\x8b\x08\x1e\0\0\0\0\0\x03\x02\0xyname\0note"s;
  member += "\0\0\0"s + plain.substr(10) + shell_output(directory, "gzip </dev/null");
  member.insert(14, member.size() % 2 == 0 ? "a" : "");
  constexpr std::size_t kMembers = 128 * 1024;
  std::string members;
  for (std::size_t count = 0; count < kMembers; ++count) members += member;
  directory.write("in", members);
  run_ranks(1, {}, [&](Context& context) { EXPECT_EQ(context.read_lines(directory.path()).count(), 20 * kMembers); });
}

TEST_F(Reading, CutOrDamagedCompressionIsAnError) {
  const std::string source = directory.write("_source", numbered_lines(30));
  for (const std::string tool : {"gzip", "zstd", "xz", "bzip2", "lz4"}) {
    std::string whole = shell_output(directory, tool + " < _source");
    for (std::size_t size = tool == "xz" || tool == "bzip2" ? 10 : 4; size < whole.size();
         size += size + 12 < whole.size() ? 7U : 1U) {
      directory.write("in", whole.substr(0, size));
      ASSERT_THAT(refusal(Format::lines()), HasSubstr("in: the " + tool + " data is cut short")) << size;
    }
    directory.write("in", whole + "some garbage after the end");
    EXPECT_THAT(refusal(Format::lines()), HasSubstr("damaged"));
    whole[whole.size() - (tool == "lz4" ? 2 : 6)] ^= 1;
    directory.write("in", whole);
    EXPECT_THAT(refusal(Format::lines()), HasSubstr("damaged"));
  }
}

TEST_F(Reading, FramesAreDecodedByManyTasks) {
  const std::string text = numbered_lines(150'000);
  const std::string source = directory.write("_source", text);
  for (const Compression compression : {Compression::kGzip, Compression::kZstd}) {
    run_ranks(1, splits_of(100'000), [&](Context& context) {
      context.read_lines(source).write_lines(directory.path("in"), {.compression = compression});
    });
    EXPECT_GT(expect_lines(text, splits_of(50'000), "decode"), 10U);
    const std::string whole = directory.read("in");
    directory.write("in", whole.substr(0, whole.size() - 100));
    EXPECT_THAT(refusal(Format::lines(), splits_of(50'000)), HasSubstr("cut short"));
  }
  shell_output(directory, "split -b 300001 --filter 'zstd -1' _source > in");
  EXPECT_GT(expect_lines(text, splits_of(50'000), "decode"), 4U);
}

/// Enough compressed files for each to be decoded by its map task, unless one more file is made far larger.
class Shards : public Reading {
 protected:
  void write_shards(const std::string& head, const std::string& body) {
    constexpr std::array kPackers = {"gzip", "zstd -1", "xz -0", "cat"};
    for (std::size_t shard = 0; shard < 32; ++shard) {
      directory.write("_text", shard == 0 ? "" : head + body);
      shell_output(directory, fmt::format("{} <_text >{}", kPackers[body.size() > 100 ? 0 : shard % 4], 100 + shard));
    }
  }

  static Settings spooled() { return Settings{}.set("threads=20").set("memory=512M"); }
};

TEST_F(Shards, AreDecodedByTheirMapTasks) {
  const std::string body = numbered_lines(30'000) + std::string(300'000, 'x') + '\n';
  write_shards("", body);
  std::string text;
  for (int shard = 1; shard < 32; ++shard) text += body;
  EXPECT_EQ(expect_lines(text, {}, "decode"), 0U);
  EXPECT_GT(expect_lines(text, spooled(), "decode"), 0U);
}

TEST_F(Shards, GiveWhatASpoolGives) {
  for (const char* body : {"1,\"a\r\nb\"\r\n2,c\r\n", "1,a\r\n2,b", ""}) {
    write_shards("#note\r\nk,v\r\n", body);
    directory.write("200", "#note\r\nv,k\r\nd,3\r\n");
    const Texts records = read(with_comments(Format::csv()), splits_of(100));
    EXPECT_EQ(records, read(with_comments(Format::csv()), spooled()));
    EXPECT_EQ(records.size(), *body == 0 ? 1 : 63);
  }
}

TEST_F(Shards, AreSortedEvenlyAndShuffledAsASpoolIs) {
  write_shards("", numbered_lines(2000));
  std::vector<Texts> orders;
  for (const Settings& settings : {Settings{}, spooled()}) {
    run_ranks(2, settings, [&](Context& context) {
      const Dataset<std::string> lines = context.read_lines(directory.path());
      EXPECT_NEAR(static_cast<double>(lines.sort_by(std::identity{}).to_local().size()), 31000, 5000);
      Texts order = lines.sample(0.5, 1).shuffle(2).collect();
      if (context.rank() == 0) orders.push_back(std::move(order));
    });
  }
  EXPECT_TRUE(orders.front() == orders.back());
}

TEST_F(Shards, WithLargeWindowsAndLongRecordsStillFit) {
  shell_output(directory,
               "for i in `seq 8`; do { seq 2000; head -c 7000000 /dev/zero | tr '\\0' x; } | zstd --long=24 >$i; done");
  run_ranks(1, {}, [&](Context& context) {
    EXPECT_EQ(context.read_lines(directory.path()).sort_by(std::identity{}).count(), 8 * 2001);
  });
}

TEST_F(Shards, AFaultIsPlacedInItsFile) {
  write_shards("k\tv\n", numbered_lines(2000));
  const std::string whole = directory.read("110");
  directory.write("110", whole.substr(0, whole.size() - 100));
  EXPECT_THAT(refusal(Format::lines()), AllOf(HasSubstr("110"), HasSubstr("cut short")));
  shell_output(directory, "(cat _text; echo '\"open') | gzip >110");
  EXPECT_THAT(refusal(Format::csv()), AllOf(HasSubstr("110:2002"), HasSubstr("never closed")));
}

TEST_F(Reading, SmallFilesShareTasks) {
  const std::string packed = shell_output(directory, "printf 'k\\nz\\n' | gzip");
  std::string text;
  for (int number = 1000; number < 2200; ++number) {
    const std::string lines = number % 2 == 0 ? "k\nz\n" : fmt::format("k\n{}\n", number);
    directory.write(std::to_string(number), number % 2 == 0 ? packed : lines);
    text += lines;
  }
  EXPECT_LT(expect_lines(text, {}, "spool"), 20U);
  EXPECT_EQ(read(Format::csv()).size(), 1200U);
  for (int number = 2024; number < 2200; ++number) directory.write(std::to_string(number), "other\n");
  EXPECT_THAT(refusal(Format::csv()), AllOf(HasSubstr("headers differ"), HasSubstr("2024")));
}

}  // namespace
}  // namespace faro::test
