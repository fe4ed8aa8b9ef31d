#include "formats/parquet/leaf_reader.hpp"

#include <bit>

namespace faro::detail::parquet {
namespace {

constexpr std::size_t kNoLimit = std::numeric_limits<std::size_t>::max();

std::size_t entries_of(const PageHeader& header) {
  const std::int32_t entries = header.type == PageType::kData
                                   ? header.data.value_or(DataPageHeader{-1}).num_values
                                   : header.data_v2.value_or(DataPageHeaderV2{-1}).num_values;
  require_sound(entries >= 0, "a page does not say how many values it has");
  return static_cast<std::size_t>(entries);
}

void decode_levels(HybridDecoder& decoder, std::span<std::uint8_t> levels, std::uint8_t most) {
  if (most == 0) return;
  decoder.read(levels);
  std::uint8_t greatest = 0;
  for (const std::uint8_t level : levels) greatest = std::max(greatest, level);
  require_sound(greatest <= most, "a level is deeper than its column");
}

}  // namespace

LeafReader::LeafReader(PageStore& store, const Leaf& leaf, const ColumnChunk& chunk, Extent file, std::size_t run_bytes)
    : store_(store),
      leaf_(leaf),
      codec_(chunk.meta_data.codec),
      run_bytes_(run_bytes),
      chunk_entries_(static_cast<std::uint64_t>(chunk.meta_data.num_values)),
      run_arena_(store.task().memory, run_bytes) {
  if (!leaf.obstacle.empty()) throw BadFile(leaf.obstacle);
  if (!chunk.file_path.value_or("").empty()) throw BadFile("its values are in another file: read that one");
  const ColumnMetaData& metadata = chunk.meta_data;
  require_sound(metadata.type == leaf.physical && metadata.num_values >= 0, "a chunk does not fit the schema");
  // Some writers say that a dictionary which is not there is at zero.
  const std::int64_t dictionary = metadata.dictionary_page_offset.value_or(0);
  const bool starts_with_dictionary = dictionary > 0 && dictionary < metadata.data_page_offset;
  unread_ = file.after(static_cast<std::uint64_t>(starts_with_dictionary ? dictionary : metadata.data_page_offset));
}

std::pair<PageHeader, Extent> LeafReader::next_page() {
  for (;;) {
    Cursor in(unread_, {&store_.task().memory});
    const PageHeader header = read_page_header(in);
    const Extent stored = in.rest().slice(0, static_cast<std::uint64_t>(header.compressed_page_size));
    unread_ = in.rest().after(stored.size);
    if (header.type == PageType::kData || header.type == PageType::kDataV2) {
      require_sound(entries_of(header) <= chunk_entries_, "a page has more values than its chunk");
      chunk_entries_ -= entries_of(header);
      return {header, stored};
    }
    if (header.type != PageType::kDictionary) continue;
    const DictionaryPageHeader given = header.dictionary.value_or(DictionaryPageHeader{-1});
    const bool is_plain = given.encoding == Encoding::kPlain || given.encoding == Encoding::kPlainDictionary;
    require_sound(!dictionary_ && given.num_values >= 0 && is_plain, "a dictionary is bad, or is the second");
    dictionary_.emplace(store_, leaf_, store_.load(header, codec_, stored), given.num_values);
  }
}

void LeafReader::open_page(const PageHeader& header, Extent stored) {
  value_decoder_.reset();
  page_ = {};
  page_ = store_.load(header, codec_, stored);
  page_entries_ = entries_of(header);
  Extent rest = page_.bytes;
  const bool is_v2 = header.type == PageType::kDataV2;
  const DataPageHeader v1 = is_v2 ? DataPageHeader{} : header.data.value_or(DataPageHeader{});
  const DataPageHeaderV2 v2 = is_v2 ? header.data_v2.value_or(DataPageHeaderV2{}) : DataPageHeaderV2{};
  const auto take_levels = [&](std::uint8_t most, Encoding encoding, std::int32_t v2_bytes) {
    const auto width = static_cast<unsigned>(std::bit_width(most));
    const bool is_bit_packed = most != 0 && encoding == Encoding::kBitPacked;
    std::uint64_t size = is_bit_packed ? divide_up(page_entries_ * width, 8) : static_cast<std::uint32_t>(v2_bytes);
    if (!is_v2 && most != 0 && !is_bit_packed) {
      require_sound(encoding == Encoding::kRle, "levels have an unknown encoding");
      rest.read(0, {reinterpret_cast<char*>(&size), sizeof(std::uint32_t)});
      rest = rest.after(sizeof(std::uint32_t));
    }
    Cursor in(rest.slice(0, size), store_.windows());
    rest = rest.after(size);
    return is_bit_packed ? HybridDecoder::of_one_packed_run(std::move(in), width, true)
                         : HybridDecoder(std::move(in), width);
  };
  repetition_decoder_ =
      take_levels(leaf_.max_repetition, v1.repetition_level_encoding, v2.repetition_levels_byte_length);
  definition_decoder_ =
      take_levels(leaf_.max_definition, v1.definition_level_encoding, v2.definition_levels_byte_length);
  encoding_ = is_v2 ? v2.encoding : v1.encoding;
  encoded_values_ = rest;
}

bool LeafReader::read_levels() {
  while (page_entries_ == 0) {
    if (chunk_entries_ == 0) return false;
    const auto [header, stored] = next_page();
    open_page(header, stored);
  }
  next_level_ = 0;
  end_level_ = std::min(page_entries_, kBatchRows);
  page_entries_ -= end_level_;
  decode_levels(repetition_decoder_, {repetitions_.data(), end_level_}, leaf_.max_repetition);
  decode_levels(definition_decoder_, {definitions_.data(), end_level_}, leaf_.max_definition);
  return true;
}

std::size_t LeafReader::entries_before_row(std::size_t rows) const {
  const std::size_t held = std::min(end_level_ - next_level_, std::max<std::size_t>(kBatchBytes / leaf_.width, 1));
  return leaf_.max_repetition == 0 ? std::min(held, rows) : find_level(&repetitions_[next_level_], held, 0, rows);
}

void LeafReader::reserve(LeafRows& run, std::size_t& capacity, std::size_t entries, Arena& arena) const {
  if (entries <= capacity) return;
  capacity = std::max(entries, 2 * capacity);
  const auto grow = [&]<class Byte>(Byte*& array, std::size_t used, std::size_t width) {
    auto* const larger = reinterpret_cast<Byte*>(arena.allocate<Int128>(divide_up(capacity * width, sizeof(Int128))));
    std::copy_n(std::exchange(array, larger), used * width, larger);
  };
  if (leaf_.max_definition != 0) grow(run.definitions, run.entries, 1);
  if (leaf_.max_repetition != 0) grow(run.repetitions, run.entries, 1);
  grow(run.raw, run.values, leaf_.width);
}

std::size_t LeafReader::add_entries(LeafRows& run, std::size_t entries, TextRoom& room) {
  const std::uint8_t* const definitions = &definitions_[next_level_];
  const std::uint8_t* const repetitions = &repetitions_[next_level_];
  if (const std::size_t values = count_level(definitions, entries, leaf_.max_definition); values != 0) {
    if (!value_decoder_) {
      value_decoder_ = make_value_decoder(encoding_, leaf_, encoded_values_, dictionary_ ? &*dictionary_ : nullptr,
                                          store_.windows());
    }
    const std::size_t given = value_decoder_->read(run.raw + run.values * leaf_.width, values, room);
    if (given != values) entries = find_level(definitions, entries, leaf_.max_definition, given);
    run.values += given;
  }
  if (run.definitions != nullptr) std::copy_n(definitions, entries, run.definitions + run.entries);
  if (run.repetitions != nullptr) std::copy_n(repetitions, entries, run.repetitions + run.entries);
  run.rows += run.repetitions != nullptr ? count_level(repetitions, entries, 0) : entries;
  run.entries += entries;
  next_level_ += entries;
  return entries;
}

LeafRows LeafReader::decode(std::size_t rows, std::size_t allowance, Arena& arena) {
  LeafRows run;
  std::size_t capacity = 0;
  if (leaf_.width <= sizeof(Int128)) reserve(run, capacity, rows, arena);
  TextRoom room{arena, allowance};
  while ((run.rows != rows || leaf_.max_repetition != 0) && (next_level_ != end_level_ || read_levels())) {
    require_sound(run.entries != 0 || repetitions_[next_level_] == 0, "a list goes on before it has started");
    const std::size_t entries = entries_before_row(rows - run.rows);
    if (entries == 0) break;
    reserve(run, capacity, run.entries + entries, arena);
    if (room.spend(add_entries(run, entries, room) * leaf_.width)) continue;
    // The row that has been started is finished, whatever its size.
    rows = run.rows;
    room.allowance = kNoLimit;
  }
  require_sound(run.rows != 0 && (run.rows == rows || decodes_ahead(leaf_)), "it has fewer rows than its row group");
  return run;
}

std::size_t LeafReader::prepare(std::size_t rows) {
  if (!decodes_ahead(leaf_)) return rows;
  if (run_.rows == 0) {
    run_arena_.reset();
    run_ = decode(rows, run_bytes_, run_arena_);
  }
  return std::min(rows, run_.rows);
}

LeafRows LeafReader::take(std::size_t rows, Arena& arena) {
  return decodes_ahead(leaf_) ? run_.take_first(leaf_, rows) : decode(rows, kNoLimit, arena);
}

void LeafReader::skip(std::uint64_t rows, Arena& arena) {
  // Only a column without lists has a row for each entry, so that a page's header says whether it is needed.
  while (leaf_.max_repetition == 0 && rows != 0 && chunk_entries_ != 0 && page_entries_ == 0) {
    const auto [header, stored] = next_page();
    if (entries_of(header) > rows) {
      open_page(header, stored);
    } else {
      rows -= entries_of(header);
    }
  }
  while (rows != 0) {
    store_.task().throw_if_cancelled();
    arena.reset();
    rows -= take(prepare(std::min<std::uint64_t>(rows, kBatchRows)), arena).rows;
  }
}

void LeafReader::require_end() {
  require_sound(run_.rows == 0 && next_level_ == end_level_ && page_entries_ == 0 && chunk_entries_ == 0,
                "it has more rows than its row group");
}

}  // namespace faro::detail::parquet
