#include "formats/parquet/value_decoders.hpp"

#include "formats/parquet/packed_integers.hpp"

namespace faro::detail::parquet {
namespace {

/// Stores what `next` gives, until `count` are stored or the room is used up.
std::size_t store_byte_arrays(char* raw, std::size_t count, TextRoom& room, const auto& next) {
  for (std::size_t done = 0; done < count;) {
    const std::string_view value = next(done);
    store(raw + done++ * sizeof(std::string_view), value);
    if (!room.spend(value.size())) return done;
  }
  return count;
}

std::string_view copy_out(Cursor& in, std::size_t size, Arena& arena) {
  require_sound(size <= in.left(), "a value reaches past the end of its page");
  char* const to = arena.allocate<char>(size);
  in.read({to, size});
  return {to, size};
}

class PlainDecoder final : public ValueDecoder {
 public:
  PlainDecoder(const Leaf& leaf, Cursor in) : leaf_(leaf), in_(std::move(in)) {}

  std::size_t read(char* raw, std::size_t count, TextRoom& room) override {
    if (leaf_.is_byte_array()) return read_byte_arrays({reinterpret_cast<std::string_view*>(raw), count}, room);
    in_.read({raw, count * leaf_.width});
    return count;
  }

 private:
  /// Those that the cursor holds whole are copied at once, with the lengths between them.
  std::size_t read_byte_arrays(std::span<std::string_view> values, TextRoom& room) {
    const std::string_view held = in_.peek();
    std::size_t count = 0;
    std::size_t end = 0;
    while (count < values.size() && end < room.allowance && held.size() - end >= sizeof(std::uint32_t)) {
      const std::size_t start = end + sizeof(std::uint32_t);
      const auto size = load<std::uint32_t>(held.data() + end);
      if (size > held.size() - start) break;
      values[count++] = {held.data() + start, size};
      end = start + size;
    }
    if (count == 0) {
      values.front() = copy_out(in_, in_.take_bits<std::uint32_t>(), room.arena);
      static_cast<void>(room.spend(values.front().size()));
      return 1;
    }
    const char* const copy = copy_out(in_, end, room.arena).data();
    for (std::string_view& value : values.first(count)) value = {copy + (value.data() - held.data()), value.size()};
    static_cast<void>(room.spend(end));
    return count;
  }

  const Leaf& leaf_;
  Cursor in_;
};

class BooleanDecoder final : public ValueDecoder {
 public:
  explicit BooleanDecoder(HybridDecoder bits) : bits_(std::move(bits)) {}

  std::size_t read(char* raw, std::size_t count, TextRoom& /*room*/) override {
    const std::span values(reinterpret_cast<std::uint8_t*>(raw), count);
    bits_.read(values);
    for (std::uint8_t& value : values) value &= 1U;
    return count;
  }

 private:
  HybridDecoder bits_;
};

class IndexDecoder final : public ValueDecoder {
 public:
  IndexDecoder(const Dictionary& dictionary, Cursor in) : dictionary_(dictionary) {
    const auto width = in.take_bits<std::uint8_t>();
    decoder_ = HybridDecoder(std::move(in), width);
  }

  std::size_t read(char* raw, std::size_t count, TextRoom& room) override {
    if (unused_.empty()) {
      unused_ = std::span(indices_).first(std::min(count, indices_.size()));
      decoder_.read(unused_);
    }
    count = dictionary_.look_up(unused_.first(std::min(count, unused_.size())), raw, room);
    unused_ = unused_.subspan(count);
    return count;
  }

 private:
  const Dictionary& dictionary_;
  HybridDecoder decoder_;
  std::array<std::uint32_t, kBatchRows> indices_{};
  std::span<std::uint32_t> unused_;
};

class DeltaIntegerDecoder final : public ValueDecoder {
 public:
  DeltaIntegerDecoder(const Leaf& leaf, Cursor in) : width_(leaf.width), deltas_(std::move(in)) {}

  std::size_t read(char* raw, std::size_t count, TextRoom& /*room*/) override {
    for (const char* const end = raw + count * width_; raw != end; raw += width_) {
      const std::uint64_t value = deltas_.next();
      width_ == sizeof value ? store(raw, value) : store(raw, static_cast<std::uint32_t>(value));
    }
    return count;
  }

 private:
  const std::size_t width_;
  DeltaDecoder deltas_;
};

/// Reads DELTA_LENGTH_BYTE_ARRAY, and DELTA_BYTE_ARRAY, which first says how much each value shares with the last.
class DeltaBytesDecoder final : public ValueDecoder {
 public:
  DeltaBytesDecoder(const Leaf& leaf, Extent rest, Windows windows, bool has_prefixes)
      : leaf_(leaf), last_(*windows.memory) {
    const auto take_integers = [&](std::optional<DeltaDecoder>& decoder) {
      decoder.emplace(Cursor(rest, windows));
      rest = DeltaDecoder(Cursor(rest, windows)).skip_all();
    };
    if (has_prefixes) take_integers(prefixes_);
    take_integers(lengths_);
    bytes_ = Cursor(rest, windows);
  }

  std::size_t read(char* raw, std::size_t count, TextRoom& room) override {
    if (leaf_.is_byte_array())
      return store_byte_arrays(raw, count, room, [&](std::size_t) { return next(room.arena); });
    for (std::size_t done = 0; done < count; ++done) {
      const std::string_view value = next(room.arena);
      require_sound(value.size() == leaf_.width, "a value is not of its column's size");
      copy_bytes(raw + done * leaf_.width, value);
    }
    return count;
  }

 private:
  std::string_view next(Arena& arena) {
    const auto size = static_cast<std::uint32_t>(lengths_->next());
    if (!prefixes_) return copy_out(bytes_, size, arena);
    const auto shared = static_cast<std::uint32_t>(prefixes_->next());
    require_sound(shared <= last_.size() && size <= bytes_.left(), "a value reaches past the end of its page");
    last_.truncate(shared);
    bytes_.read({last_.extend(size), size});
    return arena.copy(last_.view());
  }

  const Leaf& leaf_;
  std::optional<DeltaDecoder> prefixes_;
  std::optional<DeltaDecoder> lengths_;
  Cursor bytes_;
  GrowingBytes last_;
};

/// Reads BYTE_STREAM_SPLIT, which has all the first bytes, then all the second, and so on.
class SplitDecoder final : public ValueDecoder {
 public:
  SplitDecoder(const Leaf& leaf, Extent values) : width_(leaf.width), values_(values) {
    require_sound(values.size % width_ == 0, "a page has a part of a value");
  }

  std::size_t read(char* raw, std::size_t count, TextRoom& /*room*/) override {
    const std::uint64_t stream_bytes = values_.size / width_;
    std::array<char, kBatchRows> bytes;
    for (std::size_t stream = 0; stream < width_; ++stream) {
      values_.slice(stream * stream_bytes, stream_bytes).read(next_, {bytes.data(), count});
      for (std::size_t value = 0; value < count; ++value) raw[value * width_ + stream] = bytes[value];
    }
    next_ += count;
    return count;
  }

 private:
  const std::size_t width_;
  const Extent values_;
  std::uint64_t next_ = 0;
};

template <class Word>
void gather_words(const char* words, std::span<const std::uint32_t> indices, char* raw) {
  for (const std::uint32_t index : indices)
    store(std::exchange(raw, raw + sizeof(Word)), load<Word>(words + index * sizeof(Word)));
}

}  // namespace

Dictionary::Dictionary(PageStore& store, const Leaf& leaf, PageStore::Page page, std::size_t count)
    : leaf_(leaf), page_(std::move(page)), count_(count) {
  require_sound(leaf.physical != PhysicalType::kBoolean, "booleans have a dictionary");
  require_sound(count <= page_.bytes.size / (leaf.is_byte_array() ? sizeof(std::uint32_t) : leaf.width),
                "a dictionary has fewer values than it says");
  if (leaf.is_byte_array()) index_byte_arrays(store);
}

void Dictionary::index_byte_arrays(PageStore& store) {
  const std::size_t size = (count_ + 1) * sizeof(std::uint32_t);
  starts_.memory = store.try_hold(size);
  const Buffer piece = starts_.memory ? Buffer() : store.task().memory.allocate(Windows::kMostBytes);
  const std::span<std::uint32_t> starts = (starts_.memory ? *starts_.memory : piece).as<std::uint32_t>();
  const std::uint64_t spilled_before = store.spill().size();
  Cursor in(page_.bytes, store.windows());
  for (std::size_t index = 0, held = 0; index <= count_; ++index) {
    starts[held++] = static_cast<std::uint32_t>(in.position());
    if (index != count_) in.skip(in.take_bits<std::uint32_t>());
    if (piece && (held == starts.size() || index == count_))
      store.spill().append({piece.data(), std::exchange(held, 0) * sizeof(std::uint32_t)});
  }
  starts_.bytes = piece ? store.spill().since(spilled_before) : Extent::of({starts_.memory->data(), size});
}

std::string_view Dictionary::byte_array_at(std::uint32_t index, Arena& arena) const {
  std::array<std::uint32_t, 2> range{};
  const std::size_t place = index * sizeof(std::uint32_t);
  if (starts_.memory) {
    range = load<decltype(range)>(starts_.memory->data() + place);
  } else {
    starts_.bytes.read(place, {reinterpret_cast<char*>(range.data()), sizeof range});
  }
  const std::size_t begin = range[0] + sizeof(std::uint32_t);
  const std::size_t size = range[1] - begin;
  if (page_.memory) return {page_.memory->data() + begin, size};
  char* const to = arena.allocate<char>(size);
  page_.bytes.read(begin, {to, size});
  return {to, size};
}

std::size_t Dictionary::look_up(std::span<const std::uint32_t> indices, char* raw, TextRoom& room) const {
  // Every x86-64 processor can do this for several at once, which is not so for a maximum.
  unsigned outside = 0;
  for (const std::uint32_t index : indices)
    outside |= static_cast<unsigned>(index >= static_cast<std::uint32_t>(count_));
  require_sound(outside == 0, "an index is outside its dictionary");
  if (leaf_.is_byte_array() && page_.memory && starts_.memory) {
    const auto view_at = [indices, page = page_.memory->data(),
                          starts = starts_.memory->as<std::uint32_t>()](std::size_t at) {
      return std::string_view(page + starts[indices[at]] + sizeof(std::uint32_t), page + starts[indices[at] + 1]);
    };
    return store_byte_arrays(raw, indices.size(), room, view_at);
  }
  if (leaf_.is_byte_array()) {
    return store_byte_arrays(raw, indices.size(), room,
                             [&](std::size_t at) { return byte_array_at(indices[at], room.arena); });
  }
  if (page_.memory && leaf_.width == sizeof(std::uint64_t)) {
    gather_words<std::uint64_t>(page_.memory->data(), indices, raw);
  } else if (page_.memory && leaf_.width == sizeof(std::uint32_t)) {
    gather_words<std::uint32_t>(page_.memory->data(), indices, raw);
  } else {
    for (const std::uint32_t index : indices)
      page_.bytes.read(index * leaf_.width, {std::exchange(raw, raw + leaf_.width), leaf_.width});
  }
  return indices.size();
}

std::unique_ptr<ValueDecoder> make_value_decoder(Encoding encoding, const Leaf& leaf, Extent values,
                                                 const Dictionary* dictionary, Windows windows) {
  using enum Encoding;
  const bool is_boolean = leaf.physical == PhysicalType::kBoolean;
  if (encoding == kPlain && is_boolean)
    return std::make_unique<BooleanDecoder>(HybridDecoder::of_one_packed_run(Cursor(values, windows), 1, false));
  if (encoding == kRle && is_boolean)
    return std::make_unique<BooleanDecoder>(HybridDecoder(Cursor(values.after(sizeof(std::uint32_t)), windows), 1));
  if (encoding == kPlain) return std::make_unique<PlainDecoder>(leaf, Cursor(values, windows));
  if (encoding == kPlainDictionary || encoding == kRleDictionary) {
    require_sound(dictionary != nullptr, "a page refers to a dictionary that is not there");
    return std::make_unique<IndexDecoder>(*dictionary, Cursor(values, windows));
  }
  if (encoding == kDeltaBinaryPacked &&
      (leaf.physical == PhysicalType::kInt32 || leaf.physical == PhysicalType::kInt64))
    return std::make_unique<DeltaIntegerDecoder>(leaf, Cursor(values, windows));
  if ((encoding == kDeltaLengthByteArray || encoding == kDeltaByteArray) && leaf.physical >= PhysicalType::kByteArray)
    return std::make_unique<DeltaBytesDecoder>(leaf, values, windows, encoding == kDeltaByteArray);
  if (encoding == kByteStreamSplit && !is_boolean && !leaf.is_byte_array())
    return std::make_unique<SplitDecoder>(leaf, values);
  throw BadFile(
      fmt::format("it has the encoding {}, which faro does not know for its type", static_cast<int>(encoding)));
}

}  // namespace faro::detail::parquet
