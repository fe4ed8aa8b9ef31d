#include <gmock/gmock.h>

#include <limits>
#include <optional>
#include <set>
#include <tuple>

#include "base/checksum.hpp"
#include "base/config.hpp"
#include "base/errors.hpp"
#include "base/hashing.hpp"
#include "base/metrics.hpp"
#include "base/sizes.hpp"
#include "faro/key.hpp"
#include "support/errors.hpp"
#include "support/rows.hpp"

namespace faro::detail {
namespace {

using namespace std::string_literals;
using test::error_of;
using testing::ElementsAre;
using testing::HasSubstr;

template <class K>
std::string encoded(const K& key) {
  StringWriter out;
  write_key<true>(out, key);
  return std::string(out.view());
}

template <class K>
std::string hex(const K& key) {
  std::string digits;
  for (const char byte : encoded(key)) digits += fmt::format("{:02x}", static_cast<unsigned char>(byte));
  return digits;
}

// Partitioned output from one release must line up with that of the next, so these values are never to be updated.
TEST(Golden, PartitionHashIsXxh3WithSeedZero) {
  EXPECT_EQ(partition_hash(""), 0x2D06800538D394C2);
  EXPECT_EQ(partition_hash("a"), 0xE6C632B61E964E1F);
  EXPECT_EQ(partition_hash("abc"), 0x78AF5F94892F3950);
  EXPECT_EQ(partition_hash(std::string(1000, 'x')), 0xC0A4877B962CBA82);
}

TEST(Golden, MixIsTheFinaliserOfSplitMix64) {
  EXPECT_EQ(mix(0x9E3779B97F4A7C15), 0xE220A8397B1DCDAF);
  EXPECT_EQ(mix(7, 11), 0xB254B416BD6EEFF0);
}

TEST(Golden, KeyEncodings) {
  EXPECT_EQ(hex(std::uint16_t{0x0102}), "0102");
  EXPECT_EQ(hex(std::int32_t{-2}), "7ffffffe");
  EXPECT_EQ(hex(std::int64_t{1}), "8000000000000001");
  EXPECT_EQ(hex('\xF0'), "f0");
  EXPECT_EQ(hex(true), "01");
  EXPECT_EQ(hex(1.0), "bff0000000000000");
  EXPECT_EQ(hex(-1.0F), "407fffff");
  EXPECT_EQ(hex(-0.0), "8000000000000000");
  EXPECT_EQ(hex(-std::numeric_limits<double>::quiet_NaN()), "ffffffffffffffff");
  EXPECT_EQ(hex("a\0"s), "6100");
  EXPECT_EQ(hex(std::pair("a\0\1"s, "b"s)), "61010101020062");
  EXPECT_EQ(hex(descending("a"s)), "9eff");
  EXPECT_EQ(hex(std::optional<std::uint8_t>()), "00");
  EXPECT_EQ(hex(std::optional<std::uint8_t>(7)), "0107");
}

TEST(KeyCodec, ByteOrderIsKeyOrderAndKeysReadBack) {
  using Mixed = std::tuple<std::string, Descending<std::string>, std::int16_t, double>;
  std::mt19937 random(1);
  const auto make = [&] {
    return Mixed(test::awkward_key(random).substr(0, 2), descending(test::awkward_key(random).substr(0, 2)),
                 static_cast<int>(random() % 3) - 1, (static_cast<double>(random() % 9) - 4) / 3);
  };
  for (int round = 0; round < 20000; ++round) {
    const Mixed left = make();
    const Mixed right = make();
    const auto fields = [](const Mixed& own, const Mixed& other) {
      return std::tie(get<0>(own), get<1>(other).key, get<2>(own), get<3>(own));
    };
    const std::string bytes = encoded(left);
    ASSERT_EQ(bytes < encoded(right), fields(left, right) < fields(right, left));

    ByteReader in(bytes);
    Mixed back;
    read_key<true>(in, back);
    ASSERT_TRUE(back == left);
  }
}

TEST(Keys, WordWiseComparisonsIgnoreThePadding) {
  std::mt19937 random(2);
  for (int round = 0; round < 50000; ++round) {
    const std::string left_bytes = test::awkward_key(random) + std::string(kRecordPadding, 'L');
    const std::string right_bytes = test::awkward_key(random) + std::string(kRecordPadding, 'R');
    const std::string_view left(left_bytes.data(), left_bytes.size() - kRecordPadding);
    const std::string_view right(right_bytes.data(), right_bytes.size() - kRecordPadding);

    ASSERT_EQ(same_key(left, right), left == right);
    ASSERT_TRUE(left != right || table_hash(left) == table_hash(right));
    ASSERT_TRUE(prefix128(left) == prefix128(right) || (prefix128(left) < prefix128(right)) == (left < right));
    const auto alike = std::mismatch(left.begin(), left.end(), right.begin(), right.end()).first - left.begin();
    ASSERT_EQ(common_prefix_size(left.data(), right.data(), std::min(left.size(), right.size())), alike);
  }
}

TEST(Keys, OnePartitionSpreadsOverTheWholeTable) {
  std::set<std::uint64_t> slots;
  for (int number = 0; number < 100000; ++number) {
    const std::string bytes = fmt::format("{:<40}", number);
    const std::string_view key(bytes.data(), 8);
    if (partition_hash(key) >> 60 == 0) slots.insert(table_hash(key) % 256);
  }
  EXPECT_EQ(slots.size(), 256);
}

TEST(Checksum, DoesNotDependOnWhereTheBytesAreCut) {
  const std::string bytes = fmt::format("{:-^3000}", "middle");
  for (const std::size_t cut : {0UL, 1UL, 240UL, 1500UL, 2999UL}) {
    EXPECT_EQ(checksum(5, bytes.substr(0, cut), bytes.substr(cut)), checksum(5, bytes));
  }
  EXPECT_NE(checksum(6, bytes), checksum(5, bytes));
}

TEST(Bytes, VarintsReadBackAndACutOneIsRefused) {
  for (const std::uint64_t number : {0UL, 127UL, 128UL, 1UL << 35, ~0UL}) {
    StringWriter out;
    out.append_varint(number);
    EXPECT_EQ(ByteReader(out.view()).take_varint(), number);
    EXPECT_THROW(ByteReader(out.view().substr(0, out.size() - 1)).take_varint(), CorruptData);
  }
}

TEST(Sizes, AreReadInPowersOf1024) {
  EXPECT_EQ(parse_size("4096"), 4096);
  EXPECT_EQ(parse_size("64k"), 64 * kKiB);
  EXPECT_EQ(parse_size("1.5G"), 1536 * kMiB);
  EXPECT_EQ(parse_size("2GiB"), 2 * kGiB);
  EXPECT_EQ(parse_size("3MB"), 3 * kMiB);
  for (const char* text : {"", "G", "-1", "1X", "1 G", "1e3", "nan", "inf", "1iB", "1KK", "99999P"}) {
    EXPECT_THAT(error_of([&] { std::ignore = parse_size(text); }), HasSubstr("'"s + text + "' is not a size"));
  }
}

TEST(Sizes, AreShownForPeople) {
  EXPECT_EQ(describe_size(1023), "1023 B");
  EXPECT_EQ(describe_size(1536 * kMiB), "1.5 GiB");
  EXPECT_EQ(memory_option(200 * kMiB + 1), "201M");
}

TEST(Settings, DefaultToSparksNumbersButForTheBypassWriter) {
  const Config config = Config::from({});
  EXPECT_EQ(config.bypass_threshold, 1024);
  EXPECT_EQ(config.detailed_status_limit, 2000);
  EXPECT_EQ(config.spill_batch_records, 10000);
  EXPECT_FALSE(config.memory_bytes || config.threads || config.writer || config.partitions || config.fetch_max_bytes);
}

TEST(Settings, TheLastValueWinsButScratchAddsUp) {
  const Config config =
      Config::from(Settings{}.set("memory=1G").set("memory", "2G").set("scratch=a=b").set("scratch", "c"));
  EXPECT_EQ(config.memory_bytes, 2 * kGiB);
  EXPECT_THAT(config.scratch_directories, ElementsAre("a=b", "c"));
}

TEST(Settings, ABadOneIsNamedAndLeavesNoTrace) {
  Settings settings;
  const auto refusal = [&](const char* assignment) { return error_of([&] { settings.set(assignment); }); };
  EXPECT_THAT(refusal("memroy=1G"), HasSubstr("no setting 'memroy'"));
  EXPECT_THAT(refusal("memory"), HasSubstr("NAME=VALUE"));
  EXPECT_THAT(refusal("memory=0"), HasSubstr("bad value for memory"));
  EXPECT_THAT(refusal("threads=2x"), HasSubstr("threads: '2x'"));
  EXPECT_THAT(refusal("shuffle.writer=fast"), HasSubstr("'fast' is none of auto, bypass, serialized, sort"));
  EXPECT_THAT(refusal("shuffle.merge.fan_in=1"), HasSubstr("from 2"));
  EXPECT_THAT(refusal("shuffle.partitions=16777217"), HasSubstr("to 16777216"));
  EXPECT_THAT(refusal("shuffle.spill.batch_records=65536"), HasSubstr("to 65535"));
  EXPECT_TRUE(settings.assignments().empty());
}

TEST(Log, KeepsAMessageOnOneLineWithItsRank) {
  const Log log(3, LogLevel::kWarning);
  testing::internal::CaptureStderr();
  log.write(LogLevel::kInfo, "too quiet");
  log.write(LogLevel::kWarning, "cannot read {}", "a\nb{}%v\x1B");
  EXPECT_EQ(testing::internal::GetCapturedStderr(), "faro[rank 3] warning: cannot read a\\x0ab{}%v\\x1b\n");
}

TEST(Metrics, AddUpButForThePeak) {
  Metrics total{.spills = 2, .peak_task_memory_bytes = 10};
  accumulate(total, {.spills = 3, .peak_task_memory_bytes = 7});
  EXPECT_EQ(total.spills, 5);
  EXPECT_EQ(total.peak_task_memory_bytes, 10);
}

}  // namespace
}  // namespace faro::detail
