#include "io/split_scanner.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "faro/record.hpp"
#include "formats/csv/csv_syntax.hpp"
#include "formats/text/text_rules.hpp"

namespace faro::detail {
namespace {

/// It stays in the second-level cache from the read until the records have been copied on.
constexpr std::size_t kBufferBytes = 128 * kKiB;
/// Enough for most records, where only one is wanted.
constexpr std::size_t kSmallReadBytes = 512;
/// A seek costs about as much as scanning this far.
constexpr std::uint64_t kLeastSkipBytes = 4 * kKiB;

}  // namespace

SplitScanner::SplitScanner(const TaskResources& task, const ScannedFiles& files, Format format, ByteRange range,
                           Metrics* metrics)
    : task_(task),
      plan_(files.plan),
      bodies_(files.bodies),
      headers_(format.header ? files.headers : std::span<const FileHeader>()),
      format_(std::move(format)),
      unopened_(range),
      metrics_(metrics),
      buffer_(task.memory.allocate(kBufferBytes)),
      read_bytes_(kBufferBytes),
      reader_(task, files.plan) {}

std::span<const RawRecord> SplitScanner::next() {
  while (reader_.is_open() || open_next_file()) {
    end_offset_ = std::min(end_offset_, reader_.size_bytes());
    if (text_offset_ >= end_offset_) {
      reader_.close();
      continue;
    }
    const Cut cut = cut_text();
    if (metrics_ != nullptr) {
      metrics_->records_in += cut.records;
      metrics_->input_bytes += cut.used_bytes;
      metrics_->comments_skipped += cut.comments;
      metrics_->empty_rows_skipped += cut.empty_rows;
      metrics_->headers_skipped += cut.headers;
    }
    if (cut.records != 0) return {batch_.data(), cut.records};
    if (cut.used_bytes == 0) read_more();
  }
  buffer_ = {};
  moved_ = {};
  return {};
}

bool SplitScanner::open_next_file() {
  while (unopened_.size() != 0) {
    file_ = plan_.file_at(unopened_.begin);
    body_ = bodies_.empty() ? FileBody{} : bodies_[file_];
    const ByteRange file = plan_.file_range(file_);
    const ByteRange mine{std::max(unopened_.begin, file.begin + body_.offset), std::min(unopened_.end, file.end)};
    const bool is_last = file_ + 1 == plan_.files().size();
    unopened_.begin = is_last ? unopened_.end : std::min(unopened_.end, plan_.file_range(file_ + 1).begin);
    if (mine.begin >= mine.end) continue;

    end_offset_ = mine.end - file.begin;
    reader_.open(file_, unopened_.end - file.begin);
    seek_to_record(mine.begin - file.begin);
    return true;
  }
  return false;
}

void SplitScanner::seek_to_record(std::uint64_t offset) {
  text_ = {};
  if (format_.kind == Format::Kind::kFixed) {
    text_offset_ = round_up(offset, format_.record_bytes);
  } else if (offset == body_.offset) {
    text_offset_ = offset;
  } else {
    text_offset_ = reader_.find(format_.terminator, {offset - 1, end_offset_}, buffer_.as<char>()) + 1;
  }
}

void SplitScanner::skip_towards(std::uint64_t position) {
  if (!reader_.is_open() || reader_.file().kind != InputFile::Kind::kPlain) return;
  const std::uint64_t offset = std::min(position - plan_.file_range(file_).begin, end_offset_);
  if (offset < text_offset_ + kLeastSkipBytes) return;
  read_bytes_ = kSmallReadBytes;
  if (format_.kind == Format::Kind::kFixed || offset == end_offset_) return seek_to_record(offset);
  // Back to the start of the record that holds it. To take the next would choose long records as seldom as short ones.
  text_ = {};
  text_offset_ = reader_.find_after_last(format_.terminator, {text_offset_, offset}, buffer_.as<char>());
}

void SplitScanner::move_to(ByteRange range) {
  if (reader_.is_open()) reader_.close();
  if (!buffer_) buffer_ = task_.memory.allocate(kBufferBytes);
  unopened_ = range;
  read_bytes_ = kSmallReadBytes;
}

Cut SplitScanner::cut_text() {
  const bool ends_file = text_offset_ + text_.size() == reader_.size_bytes();
  const FileHeader* const header = headers_.empty() ? nullptr : &headers_[body_.header];
  const Cut cut = cut_records(format_,
                              {text_, plan_.file_range(file_).begin + text_offset_,
                               std::min<std::size_t>(text_.size(), end_offset_ - text_offset_), ends_file,
                               header != nullptr ? header->text : std::string_view()},
                              batch_);
  if (ends_file && cut.used_bytes == 0) refuse_record();
  text_offset_ += cut.used_bytes;
  text_.remove_prefix(cut.used_bytes);

  if (ends_file && body_.has_crlf && cut.records != 0) {
    std::string_view& last = batch_[cut.records - 1].bytes;
    if (last.data() + last.size() == text_.data() && !last.ends_with('\r')) {
      // The buffer's padding has room for it.
      buffer_.data()[text_.data() - buffer_.data()] = '\r';
      last = {last.data(), last.size() + 1};
    }
  }
  batch_size_ = cut.records;
  if (header != nullptr && !header->order.empty()) move_columns({batch_.data(), cut.records}, header->order);
  return cut;
}

void SplitScanner::move_columns(std::span<RawRecord> records, std::span<const std::uint32_t> order) {
  std::size_t bytes = 0;
  for (const RawRecord& record : records) bytes += record.bytes.size() + order.size();
  if (bytes > moved_.size()) {
    moved_ = {};
    moved_ =
        bytes > 2 * kBufferBytes ? task_.memory.allocate_for_record(bytes) : task_.memory.allocate(2 * kBufferBytes);
  }
  if (!mover_) mover_.emplace(format_);
  char* into = moved_.data();
  for (RawRecord& record : records) {
    try {
      char* const end = mover_->move(record.bytes, order, into);
      record.bytes = {std::exchange(into, end), end};
    } catch (const BadRecord& error) {
      fail(kBadData, "{}: {}", describe(record.bytes), error.what());
    }
  }
}

void SplitScanner::read_more() {
  if (text_.size() == buffer_.size()) grow_buffer();
  if (!text_.empty()) std::memmove(buffer_.data(), text_.data(), text_.size());
  // Past the end of the range only the rest of one record is wanted.
  const std::uint64_t offset = text_offset_ + text_.size();
  const std::uint64_t in_range = end_offset_ - std::min(offset, end_offset_);
  const std::size_t wanted = std::max({std::min<std::size_t>(read_bytes_, in_range), text_.size(), kSmallReadBytes});
  const std::size_t size = std::min({wanted, buffer_.size() - text_.size(), reader_.size_bytes() - offset});
  text_ = {buffer_.data(), text_.size() + reader_.read_at(offset, {buffer_.data() + text_.size(), size})};
  read_bytes_ = std::min(2 * read_bytes_, kBufferBytes);
}

void SplitScanner::grow_buffer() {
  const std::size_t limit = plan_.runtime().cluster().longest_record_bytes() + 1;
  if (buffer_.size() >= limit) refuse_record();
  // The record is read again, so that the old buffer and the new are never held together.
  const std::size_t size = 4 * buffer_.size() > limit ? limit : 2 * buffer_.size();
  text_ = {};
  buffer_ = {};
  buffer_ = task_.memory.allocate_for_record(size);
}

std::string SplitScanner::describe(std::string_view record) const {
  const std::span batch(batch_.data(), batch_size_);
  const auto found = std::ranges::find(batch, record.data(), [](const RawRecord& raw) { return raw.bytes.data(); });
  ensure(found != batch.end(), "a record that is described is of the latest batch");
  return describe_offset(found->position - plan_.file_range(file_).begin);
}

std::string SplitScanner::describe_offset(std::uint64_t offset) const {
  const std::string name = plan_.name_of(file_);
  if (format_.kind == Format::Kind::kFixed) return fmt::format("{}, byte {}", name, offset);
  const Buffer buffer = task_.memory.allocate(kBufferBytes);
  return fmt::format("{}:{}", name, reader_.count(format_.terminator, {0, offset}, buffer.as<char>()) + 1);
}

/// The next record has no end that the buffer can reach.
void SplitScanner::refuse_record() {
  const std::string place = describe_offset(text_offset_);
  if (format_.kind == Format::Kind::kCsv) {
    const std::string_view hint = escape_hint(format_, text_);
    buffer_ = {};
    reader_.close();
    refuse_long_record(plan_, place, measure_csv_record(place, hint), hint);
  }
  const bool may_be_array = text_.starts_with("[{") || text_.starts_with("[ {");
  const std::uint64_t searched_end = std::min(reader_.size_bytes(), text_offset_ + Cluster::kLongestRecordBytes + 1);
  refuse_long_record(plan_, place,
                     reader_.find(format_.terminator, {text_offset_, searched_end}, buffer_.as<char>()) - text_offset_,
                     may_be_array ? "; if the file is one JSON array, pipe it through jq -c '.[]'" : "");
}

std::uint64_t SplitScanner::measure_csv_record(const std::string& place, std::string_view hint) const {
  const ByteRange rest{plan_.file_range(file_).begin + text_offset_, plan_.file_range(file_).end};
  SplitScanner scanner(task_, {plan_, bodies_}, lines_of(format_), rest);
  bool is_open = false;
  for (std::span<const RawRecord> lines = scanner.next(); !lines.empty(); lines = scanner.next()) {
    for (const RawRecord& line : lines) {
      is_open = ends_in_quotes(format_, line.bytes, is_open);
      const std::uint64_t size = line.position + line.bytes.size() - rest.begin;
      if (!is_open || size > Cluster::kLongestRecordBytes) return size;
    }
  }
  // This is no BadRecord, since to skip it would be to lose the rest of the file.
  fail(kBadData, "{}: a quote in this record is never closed{}", place, hint);
}

void refuse_long_record(const InputPlan& plan, std::string_view place, std::uint64_t size, std::string_view hint) {
  if (size > Cluster::kLongestRecordBytes) {
    fail(kBadData, "{}: the record is over {} long, which no --memory allows{}", place,
         describe_size(Cluster::kLongestRecordBytes), hint);
  }
  fail(kOutOfMemory, "{}: the record is {} long, and may be only an eighth of --memory {}: try --memory {}{}", place,
       describe_size(size), memory_option(plan.runtime().cluster().cap_bytes()), memory_option(8 * size), hint);
}

}  // namespace faro::detail
