#include "formats/split_scanner.hpp"

#include <algorithm>
#include <cstring>

namespace faro::detail {
namespace {

/// It stays in the second-level cache from the read until the records have been copied on.
constexpr std::size_t kBufferBytes = 128 * kKiB;
/// Enough for most records, where only one is wanted.
constexpr std::size_t kSmallReadBytes = 512;
/// A seek costs about as much as scanning this far.
constexpr std::uint64_t kLeastSkipBytes = 4 * kKiB;

}  // namespace

SplitScanner::SplitScanner(const TaskResources& task, const InputPlan& plan, const Format& format, ByteRange range,
                           Metrics* metrics)
    : task_(task),
      plan_(plan),
      format_(format),
      unopened_(range),
      metrics_(metrics),
      buffer_(task.memory.allocate(kBufferBytes)),
      read_bytes_(kBufferBytes) {}

std::span<const RawRecord> SplitScanner::next() {
  while (reader_ || open_next_file()) {
    const std::uint64_t first_offset = text_offset_;
    if (const std::size_t count = cut_records(); count != 0) {
      if (metrics_ != nullptr) {
        metrics_->records_in += count;
        metrics_->input_bytes += text_offset_ - first_offset;
      }
      return {batch_.data(), count};
    }
    if (text_offset_ < end_offset_) {
      read_more();
    } else {
      reader_->check_unchanged();
      reader_.reset();
    }
  }
  buffer_ = {};
  return {};
}

bool SplitScanner::open_next_file() {
  while (unopened_.size() != 0) {
    file_ = plan_.file_at(unopened_.begin);
    const ByteRange file = plan_.file_range(file_);
    const ByteRange mine{unopened_.begin, std::min(unopened_.end, file.end)};
    const bool is_last = file_ + 1 == plan_.files().size();
    unopened_.begin = is_last ? unopened_.end : std::min(unopened_.end, plan_.file_range(file_ + 1).begin);
    if (mine.begin >= mine.end) continue;

    end_offset_ = mine.end - file.begin;
    reader_.emplace(task_, plan_, file_, end_offset_);
    seek_to_record(mine.begin - file.begin);
    return true;
  }
  return false;
}

void SplitScanner::seek_to_record(std::uint64_t offset) {
  text_ = {};
  text_offset_ = offset == 0 ? 0 : reader_->find(format_.terminator, {offset - 1, end_offset_}, buffer_.as<char>()) + 1;
}

void SplitScanner::skip_towards(std::uint64_t position) {
  if (!reader_ || reader_->file().kind != InputFile::Kind::kPlain) return;
  const std::uint64_t offset = std::min(position - plan_.file_range(file_).begin, end_offset_);
  if (offset < text_offset_ + kLeastSkipBytes) return;
  seek_to_record(offset);
  read_bytes_ = kSmallReadBytes;
}

std::size_t SplitScanner::cut_records() {
  if (text_offset_ >= end_offset_) return 0;
  const char* at = text_.data();
  const char* const end = at + text_.size();
  const char* const last_start = at + std::min<std::uint64_t>(text_.size(), end_offset_ - text_offset_);
  const bool ends_file = text_offset_ + text_.size() == reader_->file().size_bytes;
  std::uint64_t position = plan_.file_range(file_).begin + text_offset_;

  std::size_t count = 0;
  for (; count < batch_.size() && at < last_start; ++count) {
    const auto* stop =
        static_cast<const char*>(std::memchr(at, format_.terminator, static_cast<std::size_t>(end - at)));
    if (stop == nullptr && !ends_file) break;
    batch_[count] = {{at, stop != nullptr ? stop : end}, position};
    position += batch_[count].bytes.size() + 1;
    at = stop != nullptr ? stop + 1 : end;
  }
  text_offset_ += static_cast<std::uint64_t>(at - text_.data());
  text_ = {at, end};
  return count;
}

void SplitScanner::read_more() {
  if (text_.size() == buffer_.size()) grow_buffer();
  if (!text_.empty()) std::memmove(buffer_.data(), text_.data(), text_.size());
  // Past the end of the range only the rest of one record is wanted.
  const std::uint64_t offset = text_offset_ + text_.size();
  const std::uint64_t in_range = end_offset_ - std::min(offset, end_offset_);
  const std::size_t wanted = std::max({std::min<std::size_t>(read_bytes_, in_range), text_.size(), kSmallReadBytes});
  const std::size_t size = std::min({wanted, buffer_.size() - text_.size(), reader_->file().size_bytes - offset});
  reader_->read_at(offset, {buffer_.data() + text_.size(), size});
  text_ = {buffer_.data(), text_.size() + size};
  read_bytes_ = std::min(2 * read_bytes_, kBufferBytes);
}

void SplitScanner::grow_buffer() {
  const std::size_t limit = plan_.runtime().cluster().longest_record_bytes() + 1;
  if (buffer_.size() >= limit) refuse_long_record();
  // The record is read again, so that the old buffer and the new are never held together.
  const std::size_t size = 4 * buffer_.size() > limit ? limit : 2 * buffer_.size();
  text_ = {};
  buffer_ = {};
  buffer_ = task_.memory.allocate_for_record(size);
}

std::string SplitScanner::describe(std::string_view record) const {
  return describe_offset(text_offset_ - static_cast<std::uint64_t>(text_.data() - record.data()));
}

std::string SplitScanner::describe_offset(std::uint64_t offset) const {
  InputReader counter(task_, plan_, file_, offset);
  const Buffer buffer = task_.memory.allocate(kBufferBytes);
  return fmt::format("{}:{}", counter.file().name(),
                     counter.count(format_.terminator, {0, offset}, buffer.as<char>()) + 1);
}

void SplitScanner::refuse_long_record() {
  const std::uint64_t searched_end =
      std::min(reader_->file().size_bytes, text_offset_ + Cluster::kLongestRecordBytes + 1);
  const std::uint64_t size =
      reader_->find(format_.terminator, {text_offset_, searched_end}, buffer_.as<char>()) - text_offset_;
  const std::string place = describe_offset(text_offset_);
  if (size > Cluster::kLongestRecordBytes) {
    fail("{}: the record is over {} long, which no --memory allows", place,
         describe_size(Cluster::kLongestRecordBytes));
  }
  fail("{}: the record is {} long, and may be only an eighth of --memory {}: try --memory {}", place,
       describe_size(size), memory_option(plan_.runtime().cluster().cap_bytes()), memory_option(8 * size));
}

ProbeScanner::ProbeScanner(const TaskResources& task, const InputPlan& plan, const Format& format, ByteRange range,
                           std::size_t count)
    : scanner_(task, plan, format, range, nullptr), range_(range), stride_(divide_up(range.size(), count)) {}

std::uint64_t ProbeScanner::target() const {
  return range_.begin + probe_ * stride_ + mix(range_.begin, probe_) % stride_;
}

std::span<const RawRecord> ProbeScanner::next() {
  for (std::uint64_t wanted = target(); wanted < range_.end;) {
    if (unseen_.empty() || unseen_.back().position + unseen_.back().bytes.size() < wanted) {
      scanner_.skip_towards(wanted);
      unseen_ = scanner_.next();
      if (unseen_.empty()) break;
      continue;
    }
    // A record is taken again for each target that it reaches, since samples weigh alike.
    while (unseen_.front().position + unseen_.front().bytes.size() < wanted) unseen_ = unseen_.subspan(1);
    ++probe_;
    return unseen_.first(1);
  }
  return {};
}

}  // namespace faro::detail
