// From faro's types to a file's schema. Each element has its old annotation too, which Spark and Hive still read.
#include "base/errors.hpp"
#include "formats/parquet/arrow_schema.hpp"
#include "formats/parquet/schema.hpp"

namespace faro::detail::parquet {
namespace {

void annotate_integer(const DataType& type, SchemaElement& element) {
  const bool is_signed = type.id < TypeId::kUint8;
  const int step = (static_cast<int>(type.id) - static_cast<int>(TypeId::kInt8)) % 4;
  element.type = step == 3 ? PhysicalType::kInt64 : PhysicalType::kInt32;
  if (is_signed && step >= 2) return;
  element.logical_type.emplace().integer = {static_cast<std::int8_t>(8 << step), is_signed};
  element.converted_type =
      static_cast<ConvertedType>(static_cast<int>(is_signed ? ConvertedType::kInt8 : ConvertedType::kUint8) + step);
}

void annotate_decimal(const DataType& type, SchemaElement& element) {
  constexpr int kShortDigits = 9;
  element.type = type.precision <= kShortDigits            ? PhysicalType::kInt32
                 : type.precision <= DataType::kWordDigits ? PhysicalType::kInt64
                                                           : PhysicalType::kFixedBytes;
  if (element.type == PhysicalType::kFixedBytes) element.type_length = sizeof(Int128);
  element.logical_type.emplace().decimal = {type.scale, type.precision};
  element.converted_type = ConvertedType::kDecimal;
  element.scale = type.scale;
  element.precision = type.precision;
}

void annotate_time(const DataType& type, SchemaElement& element) {
  using enum ConvertedType;
  const bool is_time = type.id == TypeId::kTime;
  const bool is_millis = type.scale <= DataType::kMilliseconds;
  const bool is_nanos = type.scale > DataType::kMicroseconds;
  element.type = is_time && is_millis ? PhysicalType::kInt32 : PhysicalType::kInt64;
  LogicalType& logical = element.logical_type.emplace();
  TimeUnit& unit = (is_time ? logical.time : logical.timestamp).emplace(TimeType{type.is_utc}).unit;
  (is_millis ? unit.millis : is_nanos ? unit.nanos : unit.micros).emplace();
  if (is_nanos) return;
  element.converted_type =
      is_time ? (is_millis ? kTimeMillis : kTimeMicros) : (is_millis ? kTimestampMillis : kTimestampMicros);
}

void annotate_leaf(const DataType& type, SchemaElement& element) {
  using enum TypeId;
  const auto as_bytes = [&](int length) {
    element.type = length == 0 ? PhysicalType::kByteArray : PhysicalType::kFixedBytes;
    if (length != 0) element.type_length = length;
  };
  switch (type.id) {
    case kNull:
      element.type = PhysicalType::kInt32;
      element.logical_type.emplace().unknown.emplace();
      return;
    case kBoolean:
      element.type = PhysicalType::kBoolean;
      return;
    case kFloat:
    case kDouble:
      element.type = type.id == kFloat ? PhysicalType::kFloat : PhysicalType::kDouble;
      return;
    case kDecimal:
      return annotate_decimal(type, element);
    case kText:
      element.logical_type.emplace().string.emplace();
      element.converted_type = ConvertedType::kUtf8;
      return as_bytes(0);
    case kBytes:
      return as_bytes(type.precision);
    case kDate:
      element.type = PhysicalType::kInt32;
      element.logical_type.emplace().date.emplace();
      element.converted_type = ConvertedType::kDate;
      return;
    case kTime:
    case kTimestamp:
      return annotate_time(type, element);
    case kInterval:
      element.converted_type = ConvertedType::kInterval;
      return as_bytes(12);
    default:
      return annotate_integer(type, element);
  }
}

/// Replaces what annotate_leaf() has said of the type under the annotation.
void apply_annotation(Annotation annotation, SchemaElement& element) {
  const auto mark = [&](std::optional<Mark> LogicalType::*member, std::optional<ConvertedType> old, int length = 0) {
    (element.logical_type.emplace().*member).emplace();
    element.converted_type = old;
    if (length != 0) std::tie(element.type, element.type_length) = std::pair(PhysicalType::kFixedBytes, length);
  };
  if (annotation == Annotation::kUuid) mark(&LogicalType::uuid, {}, 16);
  if (annotation == Annotation::kHalfFloat) mark(&LogicalType::float16, {}, 2);
  if (annotation == Annotation::kJson) mark(&LogicalType::json, ConvertedType::kJson);
  if (annotation == Annotation::kEnum) mark(&LogicalType::enumeration, ConvertedType::kEnum);
  if (annotation == Annotation::kBson) mark(&LogicalType::bson, ConvertedType::kBson);
}

void add_elements(const Member& member, Repetition repetition, std::vector<SchemaElement>& elements) {
  const DataType& type = member.type;
  SchemaElement& element = elements.emplace_back(SchemaElement{.repetition = repetition, .name = member.name});
  if (!type.is_nested()) {
    annotate_leaf(type, element);
    return apply_annotation(type.annotation, element);
  }
  if (type.members().empty())
    fail(kBadUsage, "{} is a struct with no members, which Parquet cannot hold: cast it to text", member.name);
  element.num_children = static_cast<std::int32_t>(type.members().size());
  if (type.id == TypeId::kStruct) {
    for (const Member& inner : type.members()) add_elements(inner, Repetition::kOptional, elements);
    return;
  }
  const bool is_map = type.id == TypeId::kMap;
  LogicalType& logical = element.logical_type.emplace();
  (is_map ? logical.map : logical.list).emplace();
  element.converted_type = is_map ? ConvertedType::kMap : ConvertedType::kList;
  elements.push_back(
      {.repetition = Repetition::kRepeated, .name = is_map ? "key_value" : "list", .num_children = is_map ? 2 : 1});
  if (!is_map) return add_elements({"element", type.element()}, Repetition::kOptional, elements);
  add_elements(type.element().members()[0], Repetition::kRequired, elements);
  add_elements(type.element().members()[1], Repetition::kOptional, elements);
}

}  // namespace

FileSchema FileSchema::of(const std::vector<Member>& columns) {
  if (columns.empty()) fail(kBadUsage, "the result has no columns, and a Parquet file needs one");
  std::vector<SchemaElement> elements{{.name = "schema", .num_children = static_cast<std::int32_t>(columns.size())}};
  for (const Member& column : columns) add_elements(column, Repetition::kOptional, elements);
  try {
    FileSchema schema = of(std::move(elements));
    schema.metadata = arrow_metadata_for(columns);
    return schema;
  } catch (const BadFile& fault) {
    fail(kBadUsage, "the result cannot be written as Parquet: {}", fault.what());
  }
}

}  // namespace faro::detail::parquet
