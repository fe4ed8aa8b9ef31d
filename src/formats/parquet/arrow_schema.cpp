// The value is an Arrow IPC message in base64. The numbers here are those of Arrow's Message.fbs and Schema.fbs.
#include "formats/parquet/arrow_schema.hpp"

#include <flatbuffers/flatbuffers.h>

#include <boost/archive/iterators/base64_from_binary.hpp>
#include <boost/archive/iterators/binary_from_base64.hpp>
#include <boost/archive/iterators/transform_width.hpp>

namespace faro::detail::parquet {
namespace {

namespace iterators = boost::archive::iterators;
using Object = flatbuffers::Offset<flatbuffers::Table>;
using Objects = flatbuffers::Vector<Object>;

enum class ArrowType : std::uint8_t {
  kNull = 1,
  kInt,
  kFloatingPoint,
  kBinary,
  kUtf8,
  kBool,
  kDecimal,
  kDate,
  kTime,
  kTimestamp,
  kList = 12,
  kStruct,
  kFixedSizeBinary = 15,
  kMap = 17,
  kDuration,
};

/// Where a table keeps the field of this number.
constexpr flatbuffers::voffset_t slot(int field) { return static_cast<flatbuffers::voffset_t>(4 + 2 * field); }

constexpr auto kMessageVersion = slot(0), kMessageKind = slot(1), kMessageHeader = slot(2);
constexpr auto kSchemaFields = slot(1);
constexpr auto kFieldName = slot(0), kFieldNullable = slot(1), kFieldKind = slot(2), kFieldType = slot(3);
constexpr auto kFieldChildren = slot(5), kFieldMetadata = slot(6);
constexpr std::uint32_t kContinuation = 0xFFFFFFFF;

bool needs_arrow_schema(const Member& member) {
  return member.type.is_duration() || !member.type.zone.empty() ||
         std::ranges::any_of(member.type.members(), needs_arrow_schema);
}

class ArrowSchemaWriter {
 public:
  [[nodiscard]] std::string message(std::span<const Member> columns) {
    constexpr std::int16_t kVersion5 = 4;
    constexpr std::uint8_t kSchema = 1;
    const auto fields = fields_of(columns, TypeId::kStruct);
    const Object schema = table([&] { out_.AddOffset(kSchemaFields, fields); });
    out_.Finish(table([&] {
      out_.AddElement(kMessageVersion, kVersion5);
      out_.AddElement(kMessageKind, kSchema);
      out_.AddOffset(kMessageHeader, schema);
    }));
    const auto size = static_cast<std::uint32_t>(round_up(out_.GetSize(), 8));
    StringWriter bytes;
    bytes.append_bits(std::array{kContinuation, size});
    bytes.append({reinterpret_cast<const char*>(out_.GetBufferPointer()), out_.GetSize()});
    bytes.append(std::string(size - out_.GetSize(), '\0'));
    return std::string(bytes.view());
  }

 private:
  using Typed = std::pair<ArrowType, Object>;

  Object table(const std::function<void()>& add_fields) {
    const flatbuffers::uoffset_t start = out_.StartTable();
    add_fields();
    return out_.EndTable(start);
  }

  /// A type whose fields are these numbers.
  template <class... Number>
  Typed typed(ArrowType kind, Number... numbers) {
    return {kind, table([&] {
              [[maybe_unused]] int field = 0;
              (out_.AddElement(slot(field++), numbers), ...);
            })};
  }

  /// The type that Arrow's libraries give to the column that faro writes.
  Typed type_of(const DataType& type) {
    using enum TypeId;
    const auto unit = static_cast<std::int16_t>(type.scale / 3);
    if (type.is_duration()) return typed(ArrowType::kDuration, static_cast<std::int16_t>(type.duration_unit()));
    if (type.annotation == Annotation::kUuid) return typed(ArrowType::kFixedSizeBinary, 16);
    if (type.is_integer()) return typed(ArrowType::kInt, type.bits(), static_cast<std::uint8_t>(type.id < kUint8));
    switch (type.id) {
      case kFloat:
        return typed(ArrowType::kFloatingPoint, static_cast<std::int16_t>(type.annotation != Annotation::kHalfFloat));
      case kDouble:
        return typed(ArrowType::kFloatingPoint, std::int16_t{2});
      case kDecimal:
        return typed(ArrowType::kDecimal, type.precision, type.scale);
      case kBytes:
        return type.precision == 0 ? typed(ArrowType::kBinary) : typed(ArrowType::kFixedSizeBinary, type.precision);
      case kInterval:
        return typed(ArrowType::kFixedSizeBinary, 12);
      case kDate:
        return typed(ArrowType::kDate, std::int16_t{0});
      case kTime:
        return typed(ArrowType::kTime, unit, type.scale <= DataType::kMilliseconds ? 32 : 64);
      case kTimestamp: {
        const auto zone = out_.CreateString(type.zone.empty() ? "UTC" : type.zone);
        return {ArrowType::kTimestamp, table([&] {
                  out_.AddElement(slot(0), unit);
                  if (type.is_utc) out_.AddOffset(slot(1), zone);
                })};
      }
      default:
        static const std::map<TypeId, ArrowType> plain = {{kNull, ArrowType::kNull}, {kBoolean, ArrowType::kBool},
                                                          {kText, ArrowType::kUtf8}, {kList, ArrowType::kList},
                                                          {kMap, ArrowType::kMap},   {kStruct, ArrowType::kStruct}};
        return typed(plain.at(type.id));
    }
  }

  flatbuffers::Offset<Objects> metadata_of(const DataType& type) {
    if (type.arrow_extension().empty()) return {};
    const auto key = out_.CreateString(kArrowExtensionKey);
    const auto name = out_.CreateString(std::string(type.arrow_extension()));
    return out_.CreateVector(std::vector{table([&] { out_.AddOffset(slot(0), key), out_.AddOffset(slot(1), name); })});
  }

  /// A map's entries and their keys are never null.
  flatbuffers::Offset<Objects> fields_of(std::span<const Member> members, TypeId parent, bool are_entries = false) {
    std::vector<Object> fields;
    for (const Member& member : members) {
      const auto name = out_.CreateString(member.name);
      const Typed type = type_of(member.type);
      const auto children = fields_of(member.type.members(), member.type.id, parent == TypeId::kMap);
      const auto metadata = metadata_of(member.type);
      const bool is_nullable = parent != TypeId::kMap && !(are_entries && fields.empty());
      fields.push_back(table([&] {
        out_.AddOffset(kFieldName, name);
        out_.AddElement(kFieldNullable, static_cast<std::uint8_t>(is_nullable));
        out_.AddElement(kFieldKind, static_cast<std::uint8_t>(type.first));
        out_.AddOffset(kFieldType, type.second);
        out_.AddOffset(kFieldChildren, children);
        out_.AddOffset(kFieldMetadata, metadata);
      }));
    }
    return out_.CreateVector(fields);
  }

  flatbuffers::FlatBufferBuilder out_;
};

/// Checks each part of a message before it reads it. One that is absent or damaged is null.
class ArrowSchemaReader {
 public:
  explicit ArrowSchemaReader(std::string_view message)
      : start_(reinterpret_cast<const std::uint8_t*>(message.data())), checks_(start_, message.size()) {}

  void annotate(std::vector<Member>& columns) {
    const flatbuffers::Table* const message =
        checks_.VerifyOffset(0) != 0 ? checked(flatbuffers::GetRoot<flatbuffers::Table>(start_)) : nullptr;
    annotate(columns, pointer<Objects>(checked(pointer<flatbuffers::Table>(message, kMessageHeader)), kSchemaFields));
  }

 private:
  const flatbuffers::Table* checked(const flatbuffers::Table* table) {
    return table != nullptr && table->VerifyTableStart(checks_) && checks_.EndTable() ? table : nullptr;
  }

  template <class T>
  const T* pointer(const flatbuffers::Table* table, flatbuffers::voffset_t field) const {
    return table != nullptr && table->VerifyOffset(checks_, field) ? table->GetPointer<const T*>(field) : nullptr;
  }

  template <class T>
  T number(const flatbuffers::Table& table, flatbuffers::voffset_t field, T usual) const {
    const std::uint8_t* const at = table.GetAddressOf(field);
    const bool is_inside = at != nullptr && checks_.Verify(static_cast<std::size_t>(at - start_), sizeof(T));
    return is_inside ? load<T>(reinterpret_cast<const char*>(at)) : usual;
  }

  void annotate(std::vector<Member>& members, const Objects* fields) {
    if (fields == nullptr || !checks_.VerifyVector(fields) || fields->size() != members.size()) return;
    for (flatbuffers::uoffset_t index = 0; index < fields->size(); ++index) {
      if (const flatbuffers::Table* const field = checked(fields->Get(index))) annotate(members[index].type, *field);
    }
  }

  void annotate(DataType& type, const flatbuffers::Table& field) {
    if (type.is_nested()) {
      std::vector<Member> members(type.members().begin(), type.members().end());
      annotate(members, pointer<Objects>(&field, kFieldChildren));
      type = type.with_members(std::move(members));
      return;
    }
    const auto kind = static_cast<ArrowType>(number<std::uint8_t>(field, kFieldKind, 0));
    const flatbuffers::Table* const details = checked(pointer<flatbuffers::Table>(&field, kFieldType));
    if (details == nullptr) return;
    if (kind == ArrowType::kDuration && type == kBigintType)
      type = DataType::duration(number<std::int16_t>(*details, slot(0), 1) & 3);
    if (kind != ArrowType::kTimestamp || type.id != TypeId::kTimestamp || !type.is_utc) return;
    const auto* const zone = pointer<flatbuffers::String>(details, slot(1));
    if (zone != nullptr && checks_.VerifyString(zone) && zone->size() <= kLongestString && zone->str() != "UTC")
      type.zone = zone->str();
  }

  const std::uint8_t* const start_;
  flatbuffers::Verifier checks_;
};

}  // namespace

std::optional<std::vector<KeyValue>> arrow_metadata_for(const std::vector<Member>& columns) {
  using Base64 = iterators::base64_from_binary<iterators::transform_width<const char*, 6, 8>>;
  if (std::ranges::none_of(columns, needs_arrow_schema)) return std::nullopt;
  std::string message = ArrowSchemaWriter().message(columns);
  // So it needs no padding.
  message.resize(round_up(message.size(), 3));
  return {{{std::string(kArrowSchemaKey), {{Base64(message.data()), Base64(message.data() + message.size())}}}}};
}

std::vector<Member> with_arrow_annotations(std::vector<Member> columns, const FileMetaData& file) {
  using Bytes = iterators::transform_width<iterators::binary_from_base64<const char*>, 8, 6>;
  if (!file.key_value_metadata || file.key_value_metadata->empty()) return columns;
  const std::string& text = file.key_value_metadata->front().value.text;
  try {
    const std::string message(Bytes(text.data()), Bytes(text.data() + text.size() / 4 * 4));
    if (message.size() > 8)
      ArrowSchemaReader(message.substr(load<std::uint32_t>(message.data()) == kContinuation ? 8 : 4)).annotate(columns);
  } catch (const iterators::dataflow_exception&) {
    return columns;
  }
  return columns;
}

}  // namespace faro::detail::parquet
