// The parts of Parquet's Thrift structures that faro uses, under the names and field numbers of the specification.
// A member that is not optional is always written, and keeps its default if a file lacks it.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "formats/parquet/extent.hpp"

namespace faro::detail::parquet {

constexpr std::string_view kMagic = "PAR1";
constexpr std::string_view kEncryptedMagic = "PARE";
/// The reader keeps one byte more than this of a longer name or statistic, so that it can be told from a whole one.
constexpr std::size_t kLongestString = 1024;
/// The only key of a file's metadata that the reader keeps.
constexpr std::string_view kArrowSchemaKey = "ARROW:schema";

enum class PhysicalType : std::int32_t { kBoolean, kInt32, kInt64, kInt96, kFloat, kDouble, kByteArray, kFixedBytes };
enum class Repetition : std::int32_t { kRequired, kOptional, kRepeated };
enum class PageType : std::int32_t { kData, kIndex, kDictionary, kDataV2 };
enum class PageCodec : std::int32_t { kNone, kSnappy, kGzip, kLzo, kBrotli, kHadoopLz4, kZstd, kLz4 };

enum class Encoding : std::int32_t {
  kPlain = 0,
  kPlainDictionary = 2,
  kRle = 3,
  kBitPacked = 4,
  kDeltaBinaryPacked = 5,
  kDeltaLengthByteArray = 6,
  kDeltaByteArray = 7,
  kRleDictionary = 8,
  kByteStreamSplit = 9,
};

/// The annotations that came before LogicalType.
enum class ConvertedType : std::int32_t {
  kUtf8,
  kMap,
  kMapKeyValue,
  kList,
  kEnum,
  kDecimal,
  kDate,
  kTimeMillis,
  kTimeMicros,
  kTimestampMillis,
  kTimestampMicros,
  kUint8,
  kUint16,
  kUint32,
  kUint64,
  kInt8,
  kInt16,
  kInt32,
  kInt64,
  kJson,
  kBson,
  kInterval,
};

/// A member of a union that has nothing to say but that it is the one.
struct Mark {
  void fields(auto&& /*visit*/) {}
};

struct TimeUnit {
  std::optional<Mark> millis, micros, nanos;
  void fields(auto&& visit) { visit(1, millis), visit(2, micros), visit(3, nanos); }
};

struct TimeType {
  bool is_adjusted_to_utc = false;
  TimeUnit unit;
  void fields(auto&& visit) { visit(1, is_adjusted_to_utc), visit(2, unit); }
};

struct DecimalType {
  std::int32_t scale = 0;
  std::int32_t precision = 0;
  void fields(auto&& visit) { visit(1, scale), visit(2, precision); }
};

struct IntType {
  std::int8_t bit_width = 0;
  bool is_signed = false;
  void fields(auto&& visit) { visit(1, bit_width), visit(2, is_signed); }
};

struct LogicalType {
  std::optional<Mark> string, map, list, enumeration, date, unknown, json, bson, uuid, float16;
  std::optional<DecimalType> decimal;
  std::optional<TimeType> time, timestamp;
  std::optional<IntType> integer;

  void fields(auto&& visit) {
    visit(1, string), visit(2, map), visit(3, list), visit(4, enumeration), visit(5, decimal), visit(6, date);
    visit(7, time), visit(8, timestamp), visit(10, integer), visit(11, unknown), visit(12, json), visit(13, bson);
    visit(14, uuid), visit(15, float16);
  }
};

struct SchemaElement {
  std::optional<PhysicalType> type;
  std::optional<std::int32_t> type_length;
  std::optional<Repetition> repetition;
  std::string name;
  std::optional<std::int32_t> num_children;
  std::optional<ConvertedType> converted_type;
  std::optional<std::int32_t> scale, precision;
  std::optional<LogicalType> logical_type;

  void fields(auto&& visit) {
    visit(1, type), visit(2, type_length), visit(3, repetition), visit(4, name), visit(5, num_children);
    visit(6, converted_type), visit(7, scale), visit(8, precision), visit(10, logical_type);
  }
};

struct Statistics {
  /// Old writers found these by signed comparison, whatever the type.
  std::optional<std::string> max, min;
  std::optional<std::int64_t> null_count;
  std::optional<std::string> max_value, min_value;

  void fields(auto&& visit) {
    visit(1, max), visit(2, min), visit(3, null_count), visit(5, max_value), visit(6, min_value);
  }
};

struct ColumnMetaData {
  PhysicalType type = {};
  std::vector<Encoding> encodings;
  std::vector<std::string> path_in_schema;
  PageCodec codec = {};
  std::int64_t num_values = 0;
  std::int64_t total_uncompressed_size = 0;
  std::int64_t total_compressed_size = 0;
  std::int64_t data_page_offset = 0;
  std::optional<std::int64_t> dictionary_page_offset;
  std::optional<Statistics> statistics;

  void fields(auto&& visit) {
    visit(1, type), visit(2, encodings), visit(3, path_in_schema), visit(4, codec), visit(5, num_values);
    visit(6, total_uncompressed_size), visit(7, total_compressed_size), visit(9, data_page_offset);
    visit(11, dictionary_page_offset), visit(12, statistics);
  }
};

struct ColumnChunk {
  std::optional<std::string> file_path;
  std::int64_t file_offset = 0;
  ColumnMetaData meta_data;
  std::optional<Mark> crypto_metadata;

  void fields(auto&& visit) {
    visit(1, file_path), visit(2, file_offset), visit(3, meta_data), visit(8, crypto_metadata);
  }
};

struct RowGroup {
  std::vector<ColumnChunk> columns;
  std::int64_t total_byte_size = 0;
  std::int64_t num_rows = 0;
  std::int64_t file_offset = 0;
  std::int64_t total_compressed_size = 0;

  void fields(auto&& visit) {
    visit(1, columns), visit(2, total_byte_size), visit(3, num_rows), visit(5, file_offset);
    visit(6, total_compressed_size);
  }
};

struct ColumnOrder {
  std::optional<Mark> type_order;
  void fields(auto&& visit) { visit(1, type_order); }
};

/// A string that may be as long as a schema. The reader leaves one that is longer than this empty.
struct LongString {
  static constexpr std::size_t kMostBytes = kMiB;

  std::string text;
};

struct KeyValue {
  std::string key;
  LongString value;

  void fields(auto&& visit) { visit(1, key), visit(2, value); }
};

/// Without its row groups, which may be too many to hold, and so are read and written one at a time.
struct FileMetaData {
  static constexpr std::int16_t kSchemaField = 2;
  static constexpr std::int16_t kRowGroupsField = 4;

  std::int32_t version = 1;
  std::vector<SchemaElement> schema;
  std::int64_t num_rows = 0;
  std::optional<std::vector<KeyValue>> key_value_metadata;
  std::string created_by;
  std::vector<ColumnOrder> column_orders;
  std::optional<Mark> encryption_algorithm;

  void fields(auto&& visit) {
    visit(1, version), visit(kSchemaField, schema), visit(3, num_rows), visit(5, key_value_metadata);
    visit(6, created_by), visit(7, column_orders), visit(8, encryption_algorithm);
  }
};

struct DataPageHeader {
  std::int32_t num_values = 0;
  Encoding encoding = Encoding::kPlain;
  Encoding definition_level_encoding = Encoding::kRle;
  Encoding repetition_level_encoding = Encoding::kRle;

  void fields(auto&& visit) {
    visit(1, num_values), visit(2, encoding), visit(3, definition_level_encoding), visit(4, repetition_level_encoding);
  }
};

struct DictionaryPageHeader {
  std::int32_t num_values = 0;
  Encoding encoding = Encoding::kPlain;
  void fields(auto&& visit) { visit(1, num_values), visit(2, encoding); }
};

struct DataPageHeaderV2 {
  std::int32_t num_values = 0;
  Encoding encoding = Encoding::kPlain;
  std::int32_t definition_levels_byte_length = 0;
  std::int32_t repetition_levels_byte_length = 0;
  bool is_compressed = true;

  void fields(auto&& visit) {
    visit(1, num_values), visit(4, encoding), visit(5, definition_levels_byte_length);
    visit(6, repetition_levels_byte_length), visit(7, is_compressed);
  }
};

struct PageHeader {
  PageType type = PageType::kData;
  std::int32_t uncompressed_page_size = 0;
  std::int32_t compressed_page_size = 0;
  std::optional<std::int32_t> crc;
  std::optional<DataPageHeader> data;
  std::optional<DictionaryPageHeader> dictionary;
  std::optional<DataPageHeaderV2> data_v2;

  void fields(auto&& visit) {
    visit(1, type), visit(2, uncompressed_page_size), visit(3, compressed_page_size), visit(4, crc), visit(5, data);
    visit(7, dictionary), visit(8, data_v2);
  }
};

// These use Thrift's compact protocol. The readers throw BadFile, and no length in a file makes them allocate.
[[nodiscard]] PageHeader read_page_header(Cursor& in);
[[nodiscard]] RowGroup read_row_group(Cursor& in);
/// Is given each row group, and the cursor's position at its start.
using VisitRowGroup = std::function<void(const RowGroup&, std::uint64_t position)>;
/// Without `visit`, it stops after the schema.
[[nodiscard]] FileMetaData read_file_metadata(Cursor& in, const VisitRowGroup& visit = nullptr);

void write_page_header(PageHeader header, ByteWriter& out);
void write_row_group(RowGroup group, ByteWriter& out);
/// `write_row_groups` appends so many `row_groups` to `out`, as write_row_group() has written them.
void write_file_metadata(FileMetaData metadata, std::uint32_t row_groups, const std::function<void()>& write_row_groups,
                         ByteWriter& out);

}  // namespace faro::detail::parquet
