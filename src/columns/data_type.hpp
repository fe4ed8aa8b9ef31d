#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "base/keys.hpp"

namespace faro::detail {

__extension__ using Int128 = __int128;

/// The integers are in order of width, signed before unsigned.
enum class TypeId : std::uint8_t {
  /// Of a bare NULL, and of a text input's column that has no value.
  kNull,
  kBoolean,
  kInt8,
  kInt16,
  kInt32,
  kInt64,
  kUint8,
  kUint16,
  kUint32,
  kUint64,
  kDecimal,
  kFloat,
  kDouble,
  kText,
  kBytes,
  kDate,
  kTime,
  kTimestamp,
  kInterval,
  kList,
  kMap,
  kStruct,
};

/// How a column holds its values. Types that are narrower than 64 bits are widened, so each kernel is compiled for few.
enum class Physical : std::uint8_t { kByte, kInt64, kInt128, kDouble, kString, kList, kStruct };

/// What a file or another program says of some values, beside their type. It changes no operation, and lasts while a
/// column is passed on as it is.
enum class Annotation : std::uint8_t {
  kNone,
  // Of text. A UUID is in its usual spelling.
  kUuid,
  kJson,
  kEnum,
  /// Of bytes.
  kBson,
  /// Of a float that 16 bits hold.
  kHalfFloat,
  // Of a bigint that is a duration, in the order of Arrow's units.
  kSeconds,
  kMilliseconds,
  kMicroseconds,
  kNanoseconds,
};

struct Member;

/// The type of a column or an expression. It is a value, which threads may share.
struct DataType {
  static constexpr int kMostDigits = 38;
  /// A decimal of this many digits fits in 64 bits.
  static constexpr int kWordDigits = 18;
  static constexpr int kMilliseconds = 3;
  static constexpr int kMicroseconds = 6;
  static constexpr int kNanoseconds = 9;
  /// Functions on nested values recurse, so a deeper type is refused.
  static constexpr int kDeepest = 64;

  TypeId id = TypeId::kNull;
  /// A decimal's digits, or the size of bytes that all have one. Otherwise zero.
  int precision = 0;
  /// The digits after the point of a decimal, or of the seconds of a time or a timestamp.
  int scale = 0;
  /// Whether a time or a timestamp is in UTC, as opposed to having no zone.
  bool is_utc = false;
  /// A struct's members. A list has one, its element. A map is a list of structs of a key and a value.
  std::shared_ptr<const std::vector<Member>> children = nullptr;
  /// `==` overlooks these two. The zone is the one in which other programs show a timestamp that is in UTC.
  Annotation annotation = Annotation::kNone;
  std::string zone = {};

  [[nodiscard]] static DataType decimal(int precision, int scale) { return {TypeId::kDecimal, precision, scale}; }
  [[nodiscard]] static DataType timestamp(bool is_utc = false, int scale = kMicroseconds) {
    return {TypeId::kTimestamp, 0, scale, is_utc};
  }
  /// `unit` counts from 0 for seconds, as Arrow does.
  [[nodiscard]] static DataType duration(int unit) {
    return {.id = TypeId::kInt64, .annotation = static_cast<Annotation>(static_cast<int>(Annotation::kSeconds) + unit)};
  }
  [[nodiscard]] static DataType list_of(DataType element);
  [[nodiscard]] static DataType map_of(DataType key, DataType value);
  [[nodiscard]] static DataType struct_of(std::vector<Member> members);

  [[nodiscard]] bool is_integer() const { return id >= TypeId::kInt8 && id <= TypeId::kUint64; }
  [[nodiscard]] bool is_exact() const { return is_integer() || id == TypeId::kDecimal; }
  [[nodiscard]] bool is_floating() const { return id == TypeId::kFloat || id == TypeId::kDouble; }
  [[nodiscard]] bool is_number() const { return is_exact() || is_floating(); }
  [[nodiscard]] bool is_nested() const { return id >= TypeId::kList; }
  [[nodiscard]] bool is_duration() const { return annotation >= Annotation::kSeconds; }
  [[nodiscard]] int duration_unit() const {
    return static_cast<int>(annotation) - static_cast<int>(Annotation::kSeconds);
  }
  /// The same kind of nested type, with other members.
  [[nodiscard]] DataType with_members(std::vector<Member> others) const;
  [[nodiscard]] Physical physical() const;
  [[nodiscard]] bool has_fixed_size() const { return physical() < Physical::kString; }

  [[nodiscard]] std::span<const Member> members() const;
  /// Of a list or a map.
  [[nodiscard]] const DataType& element() const;
  /// Of an integer.
  [[nodiscard]] int bits() const { return 8 << (static_cast<int>(id) - static_cast<int>(TypeId::kInt8)) % 4; }
  /// Arrow's name for its annotation, if that is an extension type there.
  [[nodiscard]] std::string_view arrow_extension() const {
    return annotation == Annotation::kUuid ? "arrow.uuid" : annotation == Annotation::kJson ? "arrow.json" : "";
  }
  /// The least and the greatest of an exact number, without its point.
  [[nodiscard]] std::pair<Int128, Int128> range() const;
  /// How many digits an exact number may have.
  [[nodiscard]] int digits() const;
  /// As SQL spells it.
  [[nodiscard]] std::string name() const;

  friend bool operator==(const DataType& left, const DataType& right);
};

struct Member {
  std::string name;
  DataType type;

  friend bool operator==(const Member&, const Member&) = default;
};

constexpr const char* kArrowExtensionKey = "ARROW:extension:name";

inline const DataType kNullType{TypeId::kNull};
inline const DataType kBooleanType{TypeId::kBoolean};
inline const DataType kBigintType{TypeId::kInt64};
inline const DataType kDoubleType{TypeId::kDouble};
inline const DataType kTextType{TypeId::kText};
inline const DataType kBytesType{TypeId::kBytes};
inline const DataType kDateType{TypeId::kDate};
inline const DataType kTimeType{TypeId::kTime, 0, DataType::kMicroseconds};
inline const DataType kTimestampType = DataType::timestamp();
inline const DataType kIntervalType{TypeId::kInterval};

/// `power` is from 0 to DataType::kMostDigits.
[[nodiscard]] Int128 power_of_ten(int power);

}  // namespace faro::detail
