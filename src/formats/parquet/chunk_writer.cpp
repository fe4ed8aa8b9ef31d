#include "formats/parquet/chunk_writer.hpp"

#include <bit>

#include "formats/parquet/packed_integers.hpp"

namespace faro::detail::parquet {
namespace {

/// Encodings are chosen from so many values.
constexpr std::size_t kSampleValues = 4096;

void write_levels(GrowingBytes& levels, std::uint8_t most, GrowingBytes& page) {
  if (most == 0) return;
  const std::size_t start = page.size();
  page.append_bits(std::uint32_t{});
  write_hybrid<std::uint8_t>(levels.as<std::uint8_t>(), static_cast<unsigned>(std::bit_width(most)), page);
  store(page.data() + start, static_cast<std::uint32_t>(page.size() - start - sizeof(std::uint32_t)));
  levels.truncate(0);
}

}  // namespace

ChunkWriter::ChunkWriter(TaskMemory& memory, ChunkStore& store, const Leaf& leaf, std::size_t page_bytes)
    : memory_(memory),
      store_(store),
      leaf_(leaf),
      page_bytes_(page_bytes),
      repetitions_(memory),
      definitions_(memory),
      values_(std::make_unique<GrowingBytes>(memory)),
      bounds_(leaf) {
  if (leaf.physical != PhysicalType::kBoolean) dictionary_.emplace(memory, leaf);
}

std::size_t ChunkWriter::rows_in_step(const LeafRows& rows) const {
  const std::size_t most_bytes = page_bytes_ / 4;
  std::size_t values = std::min({rows.values, most_bytes / leaf_.width, kSampleValues});
  for (std::size_t value = 0, bytes = 0; leaf_.is_byte_array() && value < values; ++value) {
    bytes += bytes_of_raw(leaf_, rows.raw + value * leaf_.width).size();
    if (bytes > most_bytes) values = value;
  }
  if (values == rows.values) return rows.rows;
  const std::size_t entries = find_level(rows.definitions, rows.entries, leaf_.max_definition, values);
  return std::max<std::size_t>(rows.repetitions != nullptr ? count_level(rows.repetitions, entries, 0) : entries, 1);
}

void ChunkWriter::add(const LeafRows& rows) {
  const auto add_levels = [&](const std::uint8_t* levels, GrowingBytes& to) {
    if (levels != nullptr) to.append({reinterpret_cast<const char*>(levels), rows.entries});
  };
  add_levels(rows.repetitions, repetitions_);
  add_levels(rows.definitions, definitions_);
  page_entries_ += rows.entries;
  nulls_ += static_cast<std::int64_t>(rows.entries - rows.values);
  if (rows.values == 0) return;
  if (!dictionary_) bounds_.add(rows.raw, rows.values);
  if (dictionary_) {
    auto* const indices = reinterpret_cast<std::uint32_t*>(values_->extend(rows.values * sizeof(std::uint32_t)));
    const std::size_t known = dictionary_->count();
    dictionary_->look_up(rows.raw, {indices, rows.values});
    if (dictionary_->count() != known) bounds_.add(rows.raw, rows.values);
  } else if (leaf_.is_byte_array()) {
    for (std::size_t value = 0; value < rows.values; ++value)
      append_plain(leaf_, bytes_of_raw(leaf_, rows.raw + value * leaf_.width), *values_);
  } else {
    values_->append({rows.raw, rows.values * leaf_.width});
  }
}

void ChunkWriter::write(LeafRows rows) {
  while (rows.rows != 0) {
    add(rows.take_first(leaf_, rows_in_step(rows)));
    if (values_->size() >= kSampleValues * sizeof(std::uint32_t)) judge_dictionary();
    const bool is_page_full = values_->size() + definitions_.size() + repetitions_.size() >= page_bytes_;
    const bool is_dictionary_full = dictionary_ && dictionary_->memory_bytes() >= 2 * page_bytes_;
    if (!is_page_full && !is_dictionary_full) continue;
    end_page();
    if (dictionary_ && is_dictionary_full) end_dictionary();
  }
}

bool ChunkWriter::dictionary_pays() const {
  const std::span<const std::uint32_t> indices = values_->as<std::uint32_t>();
  std::vector<std::uint8_t> uses(dictionary_->count());
  std::uint64_t plain_bytes = 0;
  for (const std::uint32_t index : indices) {
    if (uses[index] < 3) ++uses[index];
    plain_bytes += dictionary_->at(index).size();
  }
  // A few long values may be all that repeats.
  if (plain_bytes > (leaf_.is_byte_array() ? 2 : 4) * dictionary_->page().size()) return true;
  // Chao's estimate of the number of different values that a longer sample would show.
  const auto once = static_cast<std::size_t>(std::ranges::count(uses, 1));
  const auto twice = static_cast<std::size_t>(std::ranges::count(uses, 2));
  const std::size_t expected = uses.size() + once * once / (2 * twice + 1);
  // Deltas or a compressor do nearly as well with numbers as a large dictionary does.
  return indices.size() >= kSampleValues && expected <= (leaf_.is_byte_array() ? 16 : 4) * kSampleValues;
}

void ChunkWriter::judge_dictionary() {
  if (!dictionary_ || std::exchange(has_judged_dictionary_, true) || dictionary_pays()) return;
  auto plain = std::make_unique<GrowingBytes>(memory_);
  for (const std::uint32_t index : values_->as<std::uint32_t>()) append_plain(leaf_, dictionary_->at(index), *plain);
  values_ = std::move(plain);
  dictionary_.reset();
}

void ChunkWriter::append_deltas(std::size_t count, GrowingBytes& out) const {
  if (leaf_.physical == PhysicalType::kInt32)
    return write_deltas<std::int32_t>(values_->as<std::int32_t>().first(count), out);
  write_deltas<std::int64_t>(values_->as<std::int64_t>().first(count), out);
}

Encoding ChunkWriter::choose_encoding() {
  constexpr std::size_t kLeastDeltas = 128;
  if (dictionary_) return Encoding::kRleDictionary;
  const std::size_t count = std::min(values_->size() / leaf_.width, kSampleValues);
  if (count < kLeastDeltas || (leaf_.physical != PhysicalType::kInt32 && leaf_.physical != PhysicalType::kInt64))
    return Encoding::kPlain;
  if (!encoding_) {
    GrowingBytes& deltas = store_.start_page();
    append_deltas(count, deltas);
    // Deltas are much the quicker to compress.
    const std::size_t plain_bytes = store_.stored_size(values_->view().substr(0, count * leaf_.width));
    const bool are_small =
        deltas.size() < count * leaf_.width && store_.stored_size(deltas.view()) < plain_bytes + plain_bytes / 16;
    encoding_ = are_small ? Encoding::kDeltaBinaryPacked : Encoding::kPlain;
  }
  return *encoding_;
}

void ChunkWriter::end_dictionary() {
  const DictionaryPageHeader header{static_cast<std::int32_t>(dictionary_->count())};
  dictionary_page_ = store_.add({.type = PageType::kDictionary, .dictionary = header}, dictionary_->page());
  dictionary_.reset();
}

void ChunkWriter::end_page() {
  if (page_entries_ == 0) return;
  judge_dictionary();
  const Encoding encoding = choose_encoding();
  GrowingBytes& page = store_.start_page();
  write_levels(repetitions_, leaf_.max_repetition, page);
  write_levels(definitions_, leaf_.max_definition, page);
  if (dictionary_) {
    const auto width = static_cast<std::uint8_t>(std::bit_width((dictionary_->count() - 1) | 1U));
    page.append_bits(width);
    write_hybrid<std::uint32_t>(values_->as<std::uint32_t>(), width, page);
  } else if (encoding == Encoding::kDeltaBinaryPacked) {
    append_deltas(values_->size() / leaf_.width, page);
  } else if (leaf_.physical == PhysicalType::kBoolean) {
    pack_bits<std::uint8_t>(values_->as<std::uint8_t>(), 1, page);
  } else {
    page.append(values_->view());
  }
  values_->clear(2 * page_bytes_);
  const DataPageHeader header{static_cast<std::int32_t>(page_entries_), encoding};
  pages_.push_back(store_.add({.data = header}, page.view()));
  entries_ += static_cast<std::int64_t>(std::exchange(page_entries_, 0));
}

ColumnMetaData ChunkWriter::finish(std::int64_t offset) {
  end_page();
  if (dictionary_) end_dictionary();
  ColumnMetaData metadata{leaf_.physical, {Encoding::kPlain, Encoding::kRle}, leaf_.path, store_.codec(), entries_};
  if (encoding_ == Encoding::kDeltaBinaryPacked) metadata.encodings.push_back(*encoding_);
  metadata.data_page_offset = offset;
  if (dictionary_page_) {
    metadata.encodings.push_back(Encoding::kRleDictionary);
    metadata.dictionary_page_offset = offset;
    metadata.data_page_offset += static_cast<std::int64_t>(dictionary_page_->size);
    pages_.insert(pages_.begin(), *dictionary_page_);
  }
  for (const ChunkStore::Piece& page : pages_) {
    metadata.total_compressed_size += static_cast<std::int64_t>(page.size);
    metadata.total_uncompressed_size += static_cast<std::int64_t>(page.uncompressed_size);
  }
  bounds_.write_to(metadata.statistics.emplace(Statistics{.null_count = nulls_}));
  return metadata;
}

void ChunkWriter::copy_to(ByteWriter& out) const {
  for (const ChunkStore::Piece& page : pages_) store_.copy(page, out);
}

}  // namespace faro::detail::parquet
