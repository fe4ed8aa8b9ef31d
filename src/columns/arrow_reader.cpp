#include "columns/arrow_reader.hpp"

#include "base/errors.hpp"
#include "base/wording.hpp"
#include "columns/stored_forms.hpp"
#include "columns/temporal.hpp"

namespace faro::detail {
namespace {

/// Some rows of an array, counted from its offset: a run, or else those that are listed.
struct ArrowRows {
  static constexpr std::int64_t kNull = -1;

  std::size_t size = 0;
  std::int64_t first = 0;
  const std::int64_t* listed = nullptr;

  [[nodiscard]] std::int64_t at(std::size_t row) const {
    return listed != nullptr ? listed[row] : first + static_cast<std::int64_t>(row);
  }
};

/// Unwinds the reading of rows that have more elements or text than a batch should.
struct BatchTooLarge {};

template <class T>
T item(const ArrowArray& array, int buffer, std::int64_t index) {
  return load<T>(static_cast<const char*>(array.buffers[buffer]) + index * static_cast<std::int64_t>(sizeof(T)));
}

bool bit(const ArrowArray& array, int buffer, std::int64_t index) {
  return (item<std::uint8_t>(array, buffer, index / 8) >> index % 8 & 1) != 0;
}

/// Calls `visit` with a value of the integer type that a format names.
decltype(auto) visit_integer(char format, const auto& visit) {
  switch (format) {
    case 'c':
      return visit(std::int8_t{});
    case 'C':
      return visit(std::uint8_t{});
    case 's':
      return visit(std::int16_t{});
    case 'S':
      return visit(std::uint16_t{});
    case 'i':
      return visit(std::int32_t{});
    case 'I':
      return visit(std::uint32_t{});
    default:
      return visit(std::int64_t{});
  }
}

/// An entry of a buffer of offsets or sizes.
std::int64_t offset_at(const ArrowArray& array, int buffer, std::int64_t index, bool is_large) {
  return is_large ? item<std::int64_t>(array, buffer, index) : item<std::int32_t>(array, buffer, index);
}

/// Makes one column of some rows of one array.
class ArrayReader {
 public:
  ArrayReader(const ArrowField& field, const DataType& type, const ArrowArray& array, Arena& arena, bool may_be_cut)
      : field_(field), type_(type), array_(array), arena_(arena), may_be_cut_(may_be_cut) {}

  [[nodiscard]] Column read(ArrowRows rows) {
    if (field_.format == "n") return Column::nulls(type_, rows.size, arena_);
    column_ = Column::make(type_, rows.size, arena_);
    locate(rows);
    if (field_.has_dictionary) return read_dictionary();
    if (type_.id == TypeId::kStruct) {
      for (std::size_t member = 0; member < field_.children.size(); ++member)
        column_.children[member] = child(member, *array_.children[member], type_.members()[member].type, places_);
    } else if (type_.is_nested()) {
      read_lists();
    } else if (type_.physical() == Physical::kString) {
      read_strings();
      std::size_t bytes = 0;
      for (const std::string_view text : std::span(column_.as<std::string_view>(), rows.size)) bytes += text.size();
      if (bytes > kBatchBytes && may_be_cut_) throw BatchTooLarge{};
    } else {
      read_fixed();
    }
    return column_;
  }

 private:
  /// Finds each row's place in the buffers, or that it is null.
  void locate(ArrowRows rows) {
    const bool has_nulls = array_.null_count != 0 && array_.buffers[0] != nullptr;
    places_ = {rows.size, rows.first + array_.offset};
    if (!has_nulls && rows.listed == nullptr) return;
    auto* const places = arena_.allocate<std::int64_t>(rows.size);
    for (std::size_t row = 0; row < rows.size; ++row) {
      const std::int64_t place = rows.at(row) + array_.offset;
      const bool is_null = rows.at(row) == ArrowRows::kNull || (has_nulls && !bit(array_, 0, place));
      places[row] = is_null ? ArrowRows::kNull : place;
      if (is_null) column_.set_null(row, arena_);
    }
    places_.listed = places;
  }

  [[nodiscard]] Column child(std::size_t index, const ArrowArray& array, const DataType& type, ArrowRows rows) const {
    return ArrayReader(field_.children[index], type, array, arena_, may_be_cut_).read(rows);
  }

  template <class Slot>
  void fill(Slot* slots, const auto& value_at, Slot null = {}) const {
    for (std::size_t row = 0; row < places_.size; ++row) {
      const std::int64_t place = places_.at(row);
      slots[row] = place == ArrowRows::kNull ? null : static_cast<Slot>(value_at(place));
    }
  }

  /// For values that are stored as the slots are.
  template <class Slot>
  void share_or_copy() {
    const auto* const values = static_cast<const char*>(array_.buffers[1]);
    if (places_.listed != nullptr || reinterpret_cast<std::uintptr_t>(values) % alignof(Slot) != 0)
      return fill(column_.as<Slot>(), [this](std::int64_t place) { return item<Slot>(array_, 1, place); });
    column_.slots = const_cast<Slot*>(reinterpret_cast<const Slot*>(values) + places_.first);
  }

  [[noreturn]] void refuse(std::string_view fault) const {
    fail(kBadData, "the column {} has {}", excerpt(field_.name), fault);
  }

  [[nodiscard]] Column read_dictionary() const {
    auto* const entries = arena_.allocate<std::int64_t>(places_.size);
    visit_integer(field_.format.front(), [&]<class Index>(Index) {
      const auto entry_at = [this](std::int64_t place) {
        const auto entry = item<Index>(array_, 1, place);
        if (std::cmp_less(entry, 0) || std::cmp_greater_equal(entry, array_.dictionary->length))
          refuse("an index beyond its dictionary");
        return entry;
      };
      fill(entries, entry_at, ArrowRows::kNull);
    });
    return child(0, *array_.dictionary, type_, {places_.size, 0, entries});
  }

  /// Where a list's elements start, and how many they are.
  [[nodiscard]] std::pair<std::int64_t, std::int64_t> list_at(std::int64_t place, std::int64_t fixed_size) const {
    if (field_.format[1] == 'w') return {place * fixed_size, fixed_size};
    const bool is_large = field_.format.back() == 'L';
    const std::int64_t start = offset_at(array_, 1, place, is_large);
    return {start, field_.format[1] == 'v' ? offset_at(array_, 2, place, is_large)
                                           : offset_at(array_, 1, place + 1, is_large) - start};
  }

  void read_lists() {
    constexpr std::int64_t kUsualElements = 64 * 1024;
    const std::int64_t fixed_size = field_.parameter(0);
    auto* const starts = arena_.allocate<std::int64_t>(places_.size);
    std::int64_t count = 0;
    std::optional<std::int64_t> shift;
    bool is_run = true;
    for (std::size_t row = 0; row < places_.size; ++row) {
      std::int64_t size = 0;
      if (places_.at(row) != ArrowRows::kNull) std::tie(starts[row], size) = list_at(places_.at(row), fixed_size);
      column_.as<ListSlot>()[row] = {static_cast<std::uint32_t>(size != 0 ? count : 0),
                                     static_cast<std::uint32_t>(size)};
      if (size != 0 && !shift) shift = starts[row];
      is_run = is_run && (size == 0 || starts[row] - count == shift);
      if ((count += size) > kUsualElements && may_be_cut_) throw BatchTooLarge{};
    }
    if (count > std::numeric_limits<std::int32_t>::max()) refuse("a list of over two billion elements");
    ArrowRows elements{static_cast<std::size_t>(count), shift.value_or(0)};
    if (!is_run) {
      auto* next = arena_.allocate<std::int64_t>(elements.size);
      elements.listed = next;
      for (std::size_t row = 0; row < places_.size; ++row) {
        for (std::uint32_t element = 0; element < column_.as<ListSlot>()[row].size; ++element)
          *next++ = starts[row] + element;
      }
    }
    *column_.children = child(0, *array_.children[0], type_.element(), elements);
  }

  /// Readers of text may load some bytes past its end, so what ends near the end of a buffer is copied.
  [[nodiscard]] std::string_view bytes_in(std::int64_t buffer, std::int64_t start, std::int64_t size,
                                          std::int64_t buffer_bytes) const {
    const std::string_view bytes(size != 0 ? static_cast<const char*>(array_.buffers[buffer]) + start : "",
                                 static_cast<std::size_t>(size));
    return size != 0 && start + size + std::int64_t{kRecordPadding} <= buffer_bytes ? bytes : arena_.copy(bytes);
  }

  void read_strings() {
    auto* const slots = column_.as<std::string_view>();
    const std::int64_t end = array_.offset + array_.length;
    if (field_.format.front() == 'w') {
      return fill(slots, [this, end, width = field_.parameter(0)](std::int64_t place) {
        const std::string_view bytes = bytes_in(1, place * width, width, end * width);
        return type_.annotation == Annotation::kUuid ? print_uuid(bytes, arena_) : bytes;
      });
    }
    if (field_.format.front() == 'v') {
      return fill(slots, [this, end](std::int64_t place) {
        constexpr std::int64_t kViewBytes = 16;
        constexpr std::int32_t kMostInlineBytes = 12;
        const auto [size, prefix, buffer, start] = item<std::array<std::int32_t, 4>>(array_, 1, place);
        if (size <= kMostInlineBytes) return bytes_in(1, place * kViewBytes + 4, size, end * kViewBytes);
        return bytes_in(2 + buffer, start, size,
                        item<std::int64_t>(array_, static_cast<int>(array_.n_buffers - 1), buffer));
      });
    }
    const bool is_large = field_.format == "U" || field_.format == "Z";
    fill(slots, [this, end, is_large](std::int64_t place) {
      const std::int64_t start = offset_at(array_, 1, place, is_large);
      return bytes_in(2, start, offset_at(array_, 1, place + 1, is_large) - start, offset_at(array_, 1, end, is_large));
    });
  }

  template <class Stored>
  void widen(const auto& convert) {
    const auto value_at = [&](std::int64_t place) { return convert(item<Stored>(array_, 1, place)); };
    if constexpr (std::is_floating_point_v<decltype(value_at(0))>) {
      fill(column_.as<double>(), value_at);
    } else {
      type_.physical() == Physical::kInt128 ? fill(column_.as<Int128>(), value_at)
                                            : fill(column_.as<std::int64_t>(), value_at);
    }
  }

  void read_decimals() {
    const int bits = field_.parameter(2, 128);
    if (bits <= 64) return bits == 32 ? widen<std::int32_t>(std::identity{}) : widen<std::int64_t>(std::identity{});
    // Of 256 bits, the lower half holds all the digits that the type has.
    bits == 128 ? widen<Int128>(std::identity{}) : widen<std::array<Int128, 2>>([](auto halves) { return halves[0]; });
  }

  void read_fixed() {
    const std::string& format = field_.format;
    const auto to_millis = [this](std::int64_t seconds) {
      if (__builtin_mul_overflow(seconds, 1000, &seconds)) refuse("a time that is too far away");
      return seconds;
    };
    if (format == "b")
      return fill(column_.as<std::uint8_t>(), [this](std::int64_t place) { return bit(array_, 1, place); });
    if (format == "g") return share_or_copy<double>();
    if (format == "f") return widen<float>([](float value) { return double{value}; });
    if (format == "e") return widen<std::uint16_t>(half_to_double);
    if (format == "L") return widen<std::uint64_t>(std::identity{});
    if (format.front() == 'd') return read_decimals();
    if (format == "tdD" || format == "ttm") return widen<std::int32_t>(std::identity{});
    if (format == "tdm")
      return widen<std::int64_t>([](auto millis) { return floor_divide(millis, 1000 * kSecondsInDay); });
    if (format == "tts") return widen<std::int32_t>(to_millis);
    if (format.starts_with("tss")) return widen<std::int64_t>(to_millis);
    if (format == "tin") {
      // Arrow's has the same three parts, but counts nanoseconds.
      return widen<Interval>([this](Interval stored) {
        if (stored.micros % 1000 != 0) refuse("an interval that is finer than a microsecond");
        return Interval::checked(stored.months, stored.days, stored.micros / 1000).slot();
      });
    }
    if (format == "l" || format.front() == 't') return share_or_copy<std::int64_t>();
    visit_integer(format.front(), [this]<class Stored>(Stored) { widen<Stored>(std::identity{}); });
  }

  const ArrowField& field_;
  const DataType& type_;
  const ArrowArray& array_;
  Arena& arena_;
  /// Whether the batch has more than one row.
  const bool may_be_cut_;
  Column column_;
  /// With the array's offset.
  ArrowRows places_;
};

std::size_t count_fields(const ArrowField& field) {
  std::size_t count = 1;
  for (const ArrowField& child : field.children) count += count_fields(child);
  return count;
}

}  // namespace

void read_arrow_batch(const ArrowField& schema, std::span<const Member> columns, std::span<const std::size_t> wanted,
                      const ArrowArray& batch, std::size_t first, std::size_t end, Arena& arena,
                      const BatchSink& sink) {
  std::size_t fields = 0;
  for (const std::size_t index : wanted) fields += count_fields(schema.children[index]);
  const std::size_t most_rows = batch_rows_for(fields);
  for (std::size_t tried_rows = most_rows; first < end;) {
    const ArrowRows rows{std::min(tried_rows, end - first), batch.offset + static_cast<std::int64_t>(first)};
    arena.reset();
    const std::span read(arena.allocate<Column>(wanted.size()), wanted.size());
    try {
      std::ranges::transform(wanted, read.begin(), [&](std::size_t index) {
        return ArrayReader(schema.children[index], columns[index].type, *batch.children[index], arena, rows.size > 1)
            .read(rows);
      });
    } catch (const BatchTooLarge&) {
      tried_rows = rows.size / 2;
      continue;
    }
    sink({read, rows.size});
    first += rows.size;
    tried_rows = std::min(tried_rows + tried_rows / 16 + 1, most_rows);
  }
}

std::uint64_t estimate_arrow_bytes(const ArrowField& field, const ArrowArray& array) {
  const auto rows = static_cast<std::uint64_t>(array.length);
  if (rows == 0) return 0;
  if (field.has_dictionary)
    return rows * (estimate_arrow_bytes(field.children.front(), *array.dictionary) /
                   static_cast<std::uint64_t>(std::max<std::int64_t>(array.dictionary->length, 1)));
  std::int64_t bytes = array.length * std::max(8, field.format.front() == 'w' ? field.parameter(0) : 0);
  if (field.format.find_first_of("uUzZ") == 0) {
    const bool is_large = field.format == "U" || field.format == "Z";
    bytes += offset_at(array, 1, array.offset + array.length, is_large) - offset_at(array, 1, array.offset, is_large);
  }
  for (std::int64_t buffer = 0; field.format.front() == 'v' && buffer < array.n_buffers - 3; ++buffer)
    bytes += item<std::int64_t>(array, static_cast<int>(array.n_buffers - 1), buffer);
  auto total = static_cast<std::uint64_t>(bytes);
  for (std::size_t child = 0; child < field.children.size(); ++child)
    total += estimate_arrow_bytes(field.children[child], *array.children[child]);
  return total;
}

}  // namespace faro::detail
