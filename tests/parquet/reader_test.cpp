// Files and pages that no writer at hand makes.
#include <gmock/gmock.h>

#include <random>

#include "formats/parquet/packed_integers.hpp"
#include "formats/parquet/page_codecs.hpp"
#include "parquet/read_all.hpp"
#include "support/lone_task.hpp"
#include "support/shell.hpp"

namespace faro::detail::parquet {
namespace {

using namespace std::string_literals;

class ParquetReader : public testing::Test {
 protected:
  std::string read(const std::string& bytes) {
    task_.directory.write("file", bytes);
    return test::read_parquet(task_.resources, task_.directory.path() + "/file", 1000);
  }

  /// A file of one INT32 leaf, in one page.
  static std::string file_of(std::vector<SchemaElement> schema, std::int64_t rows, DataPageHeader header,
                             const std::string& page) {
    StringWriter out;
    out.append(kMagic);
    const auto size = static_cast<std::int32_t>(page.size());
    write_page_header({.uncompressed_page_size = size, .compressed_page_size = size, .data = header}, out);
    out.append(page);
    const std::size_t start = out.size();
    const ColumnMetaData chunk{.type = PhysicalType::kInt32, .num_values = header.num_values, .data_page_offset = 4};
    schema.insert(schema.begin(), {.name = "root", .num_children = 1});
    write_file_metadata(
        {.schema = schema}, 1,
        [&] {
          write_row_group({{{.meta_data = chunk}}, 0, rows}, out);
        },
        out);
    out.append_bits(static_cast<std::uint32_t>(out.size() - start));
    out.append(kMagic);
    return std::string(out.view());
  }

  static SchemaElement group_of_one(std::string name, Repetition repetition, std::optional<ConvertedType> kind = {}) {
    return {.repetition = repetition, .name = std::move(name), .num_children = 1, .converted_type = kind};
  }
  static SchemaElement number(Repetition repetition) { return {PhysicalType::kInt32, {}, repetition, "n"}; }

  test::LoneTask task_;
};

TEST_F(ParquetReader, ReadsOldListsAndBitPackedLevels) {
  using enum Repetition;
  // The repetition levels are 0 1 0 0, and the definition levels 1 1 0 1, each from the highest bit.
  const std::string page = "\x40\xd0\1\0\0\0\2\0\0\0\3\0\0\0"s;
  const DataPageHeader header{4, Encoding::kPlain, Encoding::kBitPacked, Encoding::kBitPacked};
  const auto rows_of = [&](std::vector<SchemaElement> schema) {
    return read(file_of(std::move(schema), 3, header, page));
  };
  const SchemaElement list = group_of_one("a", kRequired, ConvertedType::kList);
  EXPECT_EQ(rows_of({number(kRepeated)}), "[1,2]\n[]\n[3]\n");
  EXPECT_EQ(rows_of({list, number(kRepeated)}), "[1,2]\n[]\n[3]\n");
  EXPECT_EQ(rows_of({list, group_of_one("bag", kRepeated), number(kRequired)}), "[1,2]\n[]\n[3]\n");
  for (const char* name : {"array", "a_tuple"}) {
    EXPECT_EQ(rows_of({list, group_of_one(name, kRepeated), number(kRequired)}),
              "[{\"n\":1},{\"n\":2}]\n[]\n[{\"n\":3}]\n");
  }
  for (const std::int64_t rows : {2, 4}) EXPECT_THROW(read(file_of({number(kRepeated)}, rows, header, page)), Error);
}

TEST_F(ParquetReader, RefusesARowGroupThatUnderstatesItsRows) {
  const std::string page = "\1\0\0\0\2\0\0\0"s;
  EXPECT_EQ(read(file_of({number(Repetition::kRequired)}, 2, {2}, page)), "1\n2\n");
  for (const std::int64_t rows : {0, 1})
    EXPECT_THROW(read(file_of({number(Repetition::kRequired)}, rows, {2}, page)), Error);
}

TEST_F(ParquetReader, TrustsOldStatisticsOnlyForSignedNumbers) {
  const auto has_bounds = [](const DataType& type, bool is_old, bool has_type_order) {
    const FileSchema schema = FileSchema::of(std::vector<Member>{{"a", type}});
    Statistics statistics;
    (is_old ? statistics.min : statistics.min_value) = (is_old ? statistics.max : statistics.max_value) = "abcd";
    Arena arena;
    return facts_of(schema.leaves[0], {.statistics = statistics}, has_type_order, arena).bounds.has_value();
  };
  EXPECT_TRUE(has_bounds({TypeId::kInt32}, true, false));
  EXPECT_FALSE(has_bounds({TypeId::kUint32}, true, true));
  EXPECT_FALSE(has_bounds(kTextType, true, true));
  EXPECT_FALSE(has_bounds(kTextType, false, false));
  EXPECT_TRUE(has_bounds(kTextType, false, true));
  EXPECT_FALSE(has_bounds(kBigintType, false, true)) << "the bounds are not of its size";
}

TEST_F(ParquetReader, SpillsASnappyCopyFromBeforeItsHistory) {
  std::string text(700'000, '\0');
  std::ranges::generate(text, [chance = std::minstd_rand(1)]() mutable { return static_cast<char>(chance()); });
  StringWriter block;
  block.append_varint(text.size() + 64);
  block.append("\xfc");
  block.append_bits(static_cast<std::uint32_t>(text.size() - 1));
  block.append(text + "\xff");
  block.append_bits(std::uint32_t{699'990});
  const Extent stored = Extent::of(block.view());
  block.append(std::string(kRecordPadding, '\0'));
  SpillFile spill(task_.scratch);
  PageDecompressor(task_.memory, spill)
      .spill(PageCodec::kSnappy, {block.data(), nullptr, 0, stored.size}, text.size() + 64);
  std::string page(spill.size(), '\0');
  spill.since(0).read(0, page);
  EXPECT_TRUE(page == text + text.substr(10, 64));
}

TEST_F(ParquetReader, ReadsLz4WithAndWithoutHadoopsFraming) {
  SpillFile spill(task_.scratch);
  for (const std::string& stored : {"\0\0\0\2\0\0\0\3\x20no\0\0\0\1\0\0\0\2\x10w"s, "\x30now"s}) {
    std::string page(3, '\0');
    PageDecompressor(task_.memory, spill).decompress(PageCodec::kHadoopLz4, stored, page);
    EXPECT_EQ(page, "now");
  }
}

TEST_F(ParquetReader, PackedIntegersOfEveryWidthComeBack) {
  std::mt19937 chance(5);
  for (unsigned width = 1; width <= 32; ++width) {
    std::vector<std::uint32_t> values;
    while (values.size() < 5000)
      values.insert(values.end(), chance() % 50 == 0 ? chance() % 70 : 1,
                    static_cast<std::uint32_t>(chance() >> (32 - width)));
    GrowingBytes out(task_.memory);
    write_hybrid<std::uint32_t>(values, width, out);
    std::vector<std::uint32_t> decoded(values.size());
    HybridDecoder decoder(Cursor(Extent::of(out.view())), width);
    decoder.read(std::span(decoded).first(1234));
    decoder.read(std::span(decoded).subspan(1234));
    EXPECT_EQ(decoded, values) << width;
  }
}

TEST_F(ParquetReader, DamageAnywhereIsHarmlessOrNamesTheFile) {
  test::shell_output(task_.directory, R"(seq 40 | sed 's/.*/{"n":&,"t":"x","l":[[&,null],[]],"s":{"b":true}}/' >a.jsonl
      faro sql "select *, n::decimal(30, 2) as d from 'a.jsonl'" --compress none -o a.parquet)");
  const std::string whole = task_.directory.read("a.parquet");
  EXPECT_THAT(read(whole), testing::StartsWith("1 \"x\" [[1,null],[]] {\"b\":true} 1.00\n"));
  std::mt19937 chance(9);
  std::size_t refused = 0;
  for (std::size_t at = 0; at < whole.size(); ++at) {
    std::string damaged = whole;
    damaged[at] = static_cast<char>(damaged[at] ^ 1 << chance() % 8);
    try {
      const std::string rows = read(damaged);
      EXPECT_EQ(std::ranges::count(rows, '\n'), 40) << at;
    } catch (const Error& error) {
      ++refused;
      EXPECT_THAT(error.what(), testing::HasSubstr("/file")) << at;
    }
  }
  EXPECT_GT(refused, whole.size() / 2);
}

}  // namespace
}  // namespace faro::detail::parquet
