#include "columns/arrow_builder.hpp"

#include "base/ascii.hpp"
#include "base/errors.hpp"
#include "columns/print_value.hpp"
#include "columns/stored_forms.hpp"
#include "columns/temporal.hpp"

namespace faro::detail {
namespace {

bool has_offsets(const DataType& type) {
  const bool is_fixed = type.precision != 0 || type.annotation == Annotation::kUuid;
  return type.physical() == Physical::kList || (type.physical() == Physical::kString && !is_fixed);
}

/// Adds bits to a buffer that has `length` of them.
void append_bits(ArrowBuffer& bits, std::size_t length, std::size_t count, const auto& bit_at) {
  const std::size_t added = divide_up(length + count, 8) - bits.size();
  std::fill_n(bits.extend<char>(added), added, 0);
  for (std::size_t index = 0; index < count; ++index, ++length)
    bits.data()[length / 8] = static_cast<char>(bits.data()[length / 8] | (bit_at(index) ? 1 : 0) << length % 8);
}

/// Adds some rows of one column to a chunk.
class Appender {
 public:
  Appender(ArrowChunk& chunk, const DataType& type, const Column& column, std::size_t first, std::size_t end)
      : chunk_(chunk), type_(type), column_(column), first_(first), count_(end - first) {}

  void append() {
    if (type_.id == TypeId::kNull) {
      chunk_.null_count = chunk_.length += count_;
      return;
    }
    append_validity();
    if (type_.id == TypeId::kStruct) {
      for (std::size_t member = 0; member < chunk_.children.size(); ++member)
        chunk_.children[member].append(type_.members()[member].type, column_.children[member], first_, first_ + count_);
    } else if (type_.is_nested()) {
      append_lists();
    } else if (type_.physical() == Physical::kString) {
      has_offsets(type_) ? append_strings() : append_fixed_strings();
    } else {
      append_fixed();
    }
    chunk_.length += count_;
  }

 private:
  template <class Slot>
  [[nodiscard]] std::span<const Slot> slots() const {
    return {column_.as<Slot>() + first_, count_};
  }

  /// `slot` is the column's own.
  template <class Slot>
  [[noreturn]] void refuse(const Slot& slot, std::string_view rule) const {
    const auto row = static_cast<std::size_t>(&slot - column_.as<Slot>());
    fail(kBadData, "a column has {}, and in Arrow {}", describe_value(column_, row), rule);
  }

  void append_validity() {
    std::size_t nulls = 0;
    for (std::size_t row = first_; column_.validity != nullptr && row < first_ + count_; ++row)
      nulls += column_.is_valid(row) ? 0U : 1U;
    if (nulls + chunk_.null_count == 0) return;
    if (chunk_.null_count == 0) append_bits(chunk_.buffers[0], 0, chunk_.length, [](std::size_t) { return true; });
    append_bits(chunk_.buffers[0], chunk_.length, count_,
                [this](std::size_t row) { return column_.is_valid(first_ + row); });
    chunk_.null_count += nulls;
  }

  /// Returns the sum of the sizes.
  template <class Slot>
  std::size_t append_offsets(std::size_t start, const auto& size_of) {
    auto* offset = chunk_.buffers[1].extend<std::int32_t>(count_);
    std::size_t end = start;
    for (const Slot& slot : slots<Slot>()) *offset++ = static_cast<std::int32_t>(end += std::invoke(size_of, slot));
    if (end > std::size_t{std::numeric_limits<std::int32_t>::max()})
      fail(kOutOfMemory, "one column of a batch would be over 2 GiB");
    return end - start;
  }

  void append_lists() {
    ArrowChunk& elements = chunk_.children.front();
    append_offsets<ListSlot>(elements.length, &ListSlot::size);
    std::size_t start = 0;
    std::size_t end = 0;
    const auto flush = [&] { elements.append(type_.element(), *column_.children, start, end); };
    for (const ListSlot list : slots<ListSlot>()) {
      if (list.size == 0) continue;
      if (list.offset != end) {
        flush();
        start = list.offset;
      }
      end = list.offset + list.size;
    }
    flush();
    if (type_.id == TypeId::kMap && elements.children.front().null_count != 0)
      fail(kBadData, "a map has a null key, which Arrow cannot hold");
  }

  void append_strings() {
    const std::size_t bytes =
        append_offsets<std::string_view>(chunk_.buffers[2].size(), [](std::string_view text) { return text.size(); });
    char* const start = chunk_.buffers[2].extend<char>(bytes);
    char* at = start;
    for (const std::string_view text : slots<std::string_view>()) copy_bytes(std::exchange(at, at + text.size()), text);
    if (type_.id != TypeId::kText || is_ascii({start, bytes})) return;
    for (const std::string_view& text : slots<std::string_view>()) {
      if (!is_utf8(text)) refuse(text, "text is UTF-8: convert the input, or cast the column to bytes");
    }
  }

  void append_fixed_strings() {
    const bool is_uuid = type_.annotation == Annotation::kUuid;
    const std::size_t width = is_uuid ? sizeof(Uuid) : static_cast<std::size_t>(type_.precision);
    for (std::size_t row = first_; const std::string_view& text : slots<std::string_view>()) {
      char* const at = chunk_.buffers[1].extend<char>(width);
      const std::optional<Uuid> uuid = is_uuid ? parse_uuid(text) : std::nullopt;
      if (!column_.is_valid(row++)) {
        std::fill_n(at, width, 0);
      } else if (is_uuid ? !uuid : text.size() != width) {
        refuse(text, "it does not have the form of its type: cast it to text");
      } else {
        std::copy_n(uuid ? uuid->data() : text.data(), width, at);
      }
    }
  }

  template <class Stored, class Slot>
  void narrow() {
    convert<Slot>([](Slot value) { return static_cast<Stored>(value); });
  }

  template <class Slot>
  void convert(const auto& stored) {
    std::ranges::transform(slots<Slot>(), chunk_.buffers[1].extend<decltype(stored(Slot{}))>(count_), stored);
  }

  void append_fixed() {
    using enum TypeId;
    if (type_.id == kBoolean)
      return append_bits(chunk_.buffers[1], chunk_.length, count_,
                         [this](std::size_t row) { return slots<char>()[row]; });
    if (type_.annotation == Annotation::kHalfFloat) return convert<double>(double_to_half);
    if (type_.is_floating()) return type_.id == kFloat ? narrow<float, double>() : narrow<double, double>();
    if (type_.id == kUint64) return narrow<std::uint64_t, Int128>();
    if (type_.id == kDecimal)
      return type_.physical() == Physical::kInt128 ? narrow<Int128, Int128>() : narrow<Int128, std::int64_t>();
    if (type_.id == kInterval) {
      // Arrow's has the same three parts, but counts nanoseconds.
      return convert<Int128>([this](const Int128& slot) {
        Interval stored = Interval::from_slot(slot);
        if (__builtin_mul_overflow(stored.micros, 1000, &stored.micros))
          refuse(slot, "the time of an interval is under 292 years");
        return stored;
      });
    }
    const bool is_short_time = type_.id == kDate || (type_.id == kTime && type_.scale <= DataType::kMilliseconds);
    const int bits = type_.is_integer() ? type_.bits() : is_short_time ? 32 : 64;
    if (bits <= 16) return bits == 8 ? narrow<std::uint8_t, std::int64_t>() : narrow<std::uint16_t, std::int64_t>();
    bits == 32 ? narrow<std::uint32_t, std::int64_t>() : narrow<std::int64_t, std::int64_t>();
  }

  ArrowChunk& chunk_;
  const DataType& type_;
  const Column& column_;
  const std::size_t first_;
  const std::size_t count_;
};

/// What an exported array points to.
struct ArrayStorage {
  std::shared_ptr<const ArrowChunk> chunk;
  std::vector<const void*> buffers = {};
  std::vector<Owned<ArrowArray>> children = {};
  std::vector<ArrowArray*> pointers = {};
};

}  // namespace

void ArrowBuffer::grow(std::size_t bytes) {
  constexpr std::size_t kLeastBytes = 64;
  const std::size_t capacity = std::max({bytes, 2 * capacity_, kLeastBytes});
  void* const larger = std::realloc(data_.get(), capacity);
  if (larger == nullptr) throw std::bad_alloc();
  static_cast<void>(data_.release());
  data_.reset(static_cast<char*>(larger));
  capacity_ = capacity;
}

ArrowChunk::ArrowChunk(const DataType& type) {
  const bool has_bytes = has_offsets(type) && !type.is_nested();
  buffers.resize(type.id == TypeId::kNull ? 0 : type.id == TypeId::kStruct ? 1 : has_bytes ? 3 : 2);
  // Some libraries want an address even for an empty buffer.
  for (ArrowBuffer& buffer : buffers) buffer.extend<char>(0);
  if (has_offsets(type)) *buffers[1].extend<std::int32_t>(1) = 0;
  for (const Member& member : type.members()) children.emplace_back(member.type);
}

void ArrowChunk::append(const DataType& type, const Column& column, std::size_t first, std::size_t end) {
  if (first != end) Appender(*this, type, column, first, end).append();
}

void ArrowChunk::append(const DataType& type, const Batch& batch, std::size_t first, std::size_t end) {
  append(type, {.type = &type, .size = batch.rows, .children = const_cast<Column*>(batch.columns.data())}, first, end);
}

std::size_t ArrowChunk::size_bytes() const {
  std::size_t bytes = 0;
  for (const ArrowBuffer& buffer : buffers) bytes += buffer.size();
  for (const ArrowChunk& child : children) bytes += child.size_bytes();
  return bytes;
}

Owned<ArrowArray> to_arrow_array(const std::shared_ptr<const ArrowChunk>& chunk) {
  auto storage = std::make_unique<ArrayStorage>(ArrayStorage{chunk});
  for (const ArrowBuffer& buffer : chunk->buffers) storage->buffers.push_back(buffer.data());
  if (chunk->null_count == 0 && !chunk->buffers.empty()) storage->buffers.front() = nullptr;
  for (const ArrowChunk& child : chunk->children) storage->children.push_back(to_arrow_array({chunk, &child}));
  for (ArrowArray& child : storage->children) storage->pointers.push_back(&child);
  ArrowArray array{.length = static_cast<std::int64_t>(chunk->length),
                   .null_count = static_cast<std::int64_t>(chunk->null_count),
                   .n_buffers = std::ssize(storage->buffers),
                   .n_children = std::ssize(storage->children),
                   .buffers = storage->buffers.data(),
                   .children = storage->pointers.data(),
                   .release = [](ArrowArray* own) {
                     delete static_cast<ArrayStorage*>(own->private_data);
                     own->release = nullptr;
                   }};
  array.private_data = storage.release();
  return Owned(array);
}

}  // namespace faro::detail
