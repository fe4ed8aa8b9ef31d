// Between the values that a leaf stores and the slots of a column.

#include <cmath>

#include "base/errors.hpp"
#include "columns/print_value.hpp"
#include "columns/stored_forms.hpp"
#include "columns/temporal.hpp"
#include "formats/parquet/schema.hpp"

namespace faro::detail::parquet {
namespace {

template <class Slot>
void fill(const Column& column, const auto& value_at) {
  Slot* const slots = column.as<Slot>();
  for (std::size_t row = 0; row < column.size; ++row) slots[row] = value_at(row);
}

void fill_integers(const Column& column, const auto& value_at) {
  if (column.type->physical() == Physical::kInt128) return fill<Int128>(column, value_at);
  fill<std::int64_t>(column, [&](std::size_t row) { return static_cast<std::int64_t>(value_at(row)); });
}

template <class Stored>
void widen(const Column& column, const char* raw) {
  fill_integers(column, [raw](std::size_t row) { return load<Stored>(raw + row * sizeof(Stored)); });
}

/// Nanoseconds of the day, and then the Julian day. Spark's dates pass what nanoseconds from 1970 can reach.
std::int64_t int96_ticks(const char* at, int scale) {
  constexpr std::int64_t kJulian1970 = 2'440'588;
  const Int128 unit = power_of_ten(DataType::kNanoseconds - scale);
  const Int128 nanos = Int128{load<std::int32_t>(at + 8) - kJulian1970} * kMicrosInDay * 1000 + load<std::int64_t>(at);
  if (nanos % unit != 0)
    throw BadFile("its INT96 times have nanoseconds: faro sql --type COLUMN='timestamp(9)' keeps them");
  const auto ticks = static_cast<std::int64_t>(nanos / unit);
  if (ticks != nanos / unit) throw BadFile("an INT96 time is beyond the range of its type");
  return ticks;
}

Int128 big_endian_integer(std::string_view bytes, Int128 limit) {
  Int128 value = !bytes.empty() && (bytes.front() & 0x80) != 0 ? -1 : 0;
  for (const char byte : bytes) {
    require_sound(!__builtin_mul_overflow(value, 256, &value), "a decimal has more digits than its type");
    value |= static_cast<std::uint8_t>(byte);
  }
  require_sound(-limit < value && value < limit, "a decimal has more digits than its type");
  return value;
}

void fill_from_bytes(const Leaf& leaf, const Column& column, const char* raw, Arena& arena) {
  const auto bytes_at = [&](std::size_t row) {
    const char* const at = raw + row * leaf.width;
    return leaf.is_byte_array() ? load<std::string_view>(at) : std::string_view(at, leaf.width);
  };
  const DataType& type = *column.type;
  if (type.id == TypeId::kDecimal) {
    const Int128 limit = power_of_ten(type.precision);
    fill_integers(column, [&](std::size_t row) { return big_endian_integer(bytes_at(row), limit); });
  } else if (type.id == TypeId::kFloat) {
    fill<double>(column, [&](std::size_t row) { return half_to_double(load<std::uint16_t>(bytes_at(row).data())); });
  } else if (type.id == TypeId::kInterval) {
    fill<Int128>(column, [&](std::size_t row) {
      const auto [months, days, millis] = load<std::array<std::uint32_t, 3>>(bytes_at(row).data());
      return Interval::checked(months, days, Int128{millis} * 1000).slot();
    });
  } else if (leaf.type.annotation == Annotation::kUuid) {
    fill<std::string_view>(column, [&](std::size_t row) { return print_uuid(bytes_at(row), arena); });
  } else {
    fill<std::string_view>(column, bytes_at);
  }
}

/// Makes the raw values of some rows, one after another.
class RawWriter {
 public:
  RawWriter(const Leaf& leaf, const Column& column, Rows rows, char* raw)
      : leaf_(leaf), column_(column), rows_(rows), raw_(raw) {}

  void write() const {
    const DataType& type = *column_.type;
    if (leaf_.physical == PhysicalType::kInt32) return write_integers<std::uint32_t>();
    if (leaf_.physical == PhysicalType::kInt64) return write_integers<std::uint64_t>();
    if (type.id == TypeId::kBoolean) return each<std::uint8_t>([](std::uint8_t value, std::size_t) { return value; });
    if (type.id == TypeId::kDouble) return each<double>([](double value, std::size_t) { return value; });
    if (leaf_.type.annotation == Annotation::kHalfFloat)
      return each<double>([](double value, std::size_t) { return double_to_half(value); });
    if (leaf_.type.annotation == Annotation::kUuid) return write_uuids();
    if (type.id == TypeId::kFloat)
      return each<double>([](double value, std::size_t) { return static_cast<float>(value); });
    if (type.id == TypeId::kInterval) return write_intervals();
    if (type.id != TypeId::kDecimal) return write_strings();
    each<Int128>([](Int128 value, std::size_t) {
      return std::array{swap_bytes(static_cast<std::uint64_t>(value >> 64)),
                        swap_bytes(static_cast<std::uint64_t>(value))};
    });
  }

 private:
  template <class Slot>
  void each(const auto& convert) const {
    const Slot* const slots = column_.as<Slot>();
    for (char* at = raw_; const std::uint32_t row : rows_) {
      const auto value = convert(slots[row], row);
      store(std::exchange(at, at + sizeof value), value);
    }
  }

  [[noreturn]] void refuse(std::size_t row, std::string_view rule) const {
    fail(kBadData, "the column {} has {}, and in Parquet {}", leaf_.name(), describe_value(column_, row), rule);
  }

  template <class Stored>
  void write_integers() const {
    if (column_.type->physical() == Physical::kInt128)
      return each<Int128>([](Int128 value, std::size_t) { return static_cast<Stored>(value); });
    if (column_.type->scale == leaf_.type.scale)
      return each<std::int64_t>([](std::int64_t value, std::size_t) { return static_cast<Stored>(value); });
    const auto unit = static_cast<std::int64_t>(power_of_ten(leaf_.type.scale - column_.type->scale));
    each<std::int64_t>([&](std::int64_t value, std::size_t row) {
      if (__builtin_mul_overflow(value, unit, &value)) refuse(row, "a time of that precision cannot be so far");
      return static_cast<Stored>(value);
    });
  }

  void write_intervals() const {
    each<Int128>([&](Int128 slot, std::size_t row) {
      const Interval interval = Interval::from_slot(slot);
      const auto millis = static_cast<std::uint32_t>(interval.micros / 1000);
      if (interval.months < 0 || interval.days < 0 || std::int64_t{millis} * 1000 != interval.micros)
        refuse(row, "an interval has whole milliseconds and no negative part: cast it to text");
      return std::array{static_cast<std::uint32_t>(interval.months), static_cast<std::uint32_t>(interval.days), millis};
    });
  }

  void write_uuids() const {
    each<std::string_view>([&](std::string_view text, std::size_t row) {
      const std::optional<Uuid> uuid = parse_uuid(text);
      if (!uuid) refuse(row, "it is a UUID: cast it to text");
      return *uuid;
    });
  }

  void write_strings() const {
    if (leaf_.is_byte_array()) {
      const bool is_text = column_.type->id == TypeId::kText;
      return each<std::string_view>([&](std::string_view value, std::size_t row) {
        if (is_text && !is_utf8(value)) refuse(row, "text is UTF-8: convert the input, or cast the column to bytes");
        return value;
      });
    }
    for (char* at = raw_; const std::uint32_t row : rows_) {
      const std::string_view value = column_.as<std::string_view>()[row];
      if (value.size() != leaf_.width) refuse(row, fmt::format("its type has {} bytes", leaf_.width));
      at += value.copy(at, value.size());
    }
  }

  const Leaf& leaf_;
  const Column& column_;
  const Rows rows_;
  char* const raw_;
};

}  // namespace

Column column_of_raw(const Leaf& leaf, const DataType& type, char* raw, std::size_t count, Arena& arena) {
  using enum PhysicalType;
  if (type.id == TypeId::kNull) return Column::nulls(type, count, arena);
  const Physical slots = type.physical();
  if (leaf.physical == kBoolean || leaf.physical == kDouble || (leaf.physical == kInt64 && slots == Physical::kInt64) ||
      (leaf.is_byte_array() && slots == Physical::kString)) {
    return {&type, count, raw};
  }
  const Column column = Column::make(type, count, arena);
  const bool is_unsigned = type.id >= TypeId::kUint8 && type.id <= TypeId::kUint64;
  if (leaf.physical == kInt32) {
    is_unsigned ? widen<std::uint32_t>(column, raw) : widen<std::int32_t>(column, raw);
  } else if (leaf.physical == kInt64) {
    is_unsigned ? widen<std::uint64_t>(column, raw) : widen<std::int64_t>(column, raw);
  } else if (leaf.physical == kInt96) {
    fill<std::int64_t>(column, [&](std::size_t row) { return int96_ticks(raw + row * leaf.width, type.scale); });
  } else if (leaf.physical == kFloat) {
    fill<double>(column, [raw](std::size_t row) { return double{load<float>(raw + row * sizeof(float))}; });
  } else {
    fill_from_bytes(leaf, column, raw, arena);
  }
  return column;
}

char* raw_of_column(const Leaf& leaf, const Column& column, Rows rows, Arena& arena) {
  auto* const raw =
      reinterpret_cast<char*>(arena.allocate<Int128>(divide_up(rows.size() * leaf.width, sizeof(Int128))));
  if (!rows.empty()) RawWriter(leaf, column, rows, raw).write();
  return raw;
}

}  // namespace faro::detail::parquet
