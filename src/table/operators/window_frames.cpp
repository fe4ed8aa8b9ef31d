#include "table/operators/window_frames.hpp"

#include <cmath>
#include <deque>

namespace faro::detail {
namespace {

/// Reads one field of the records, by their numbers.
class FieldCursor {
 public:
  FieldCursor(const ReplayBuffer& records, const RowLayout& layout, std::size_t field)
      : stream_(records.open()), cursor_(*stream_), layout_(layout), field_(field) {}

  /// `row` is no lower than the last. The cell lasts until the next call.
  [[nodiscard]] std::string_view cell_at(std::int64_t row) {
    for (; row_ < row; ++row_) cursor_.advance();
    return cell_in(cursor_.record(), 0);
  }

  [[nodiscard]] std::string_view cell_in(const RecordView& record, std::size_t later) const {
    const char* const start = layout_.skip(layout_.first_value_field, field_ + later, record.value().data());
    return {start, layout_.skip(field_ + later, field_ + later + 1, start)};
  }

 private:
  const std::unique_ptr<RecordStream> stream_;
  RecordCursor cursor_;
  const RowLayout& layout_;
  const std::size_t field_;
  std::int64_t row_ = 0;
};

/// The rows of a frame, from the first up to the end. Neither falls from one row to the next.
std::pair<std::int64_t, std::int64_t> rows_in(const Frame& frame, const WindowPlace& place) {
  const std::int64_t first = frame.includes_peers && frame.start == 0 ? place.peers_begin : place.row + frame.start;
  const std::int64_t end = frame.includes_peers && frame.end == 0 ? place.peers_end : place.row + frame.end + 1;
  const std::int64_t first_inside = std::clamp(first, place.partition_begin, place.partition_end);
  return {first_inside, std::clamp(end, first_inside, place.partition_end)};
}

class Ranking final : public WindowComputer {
 public:
  explicit Ranking(const WindowCall& call) : call_(call) {}

  void compute(const WindowPlace& place, const RecordView& /*current*/, ByteWriter& out) override {
    using enum WindowCall::Kind;
    const std::int64_t size = place.partition_end - place.partition_begin;
    const auto fraction = [](std::int64_t part, std::int64_t whole) {
      return whole == 0 ? 0 : static_cast<double>(part) / static_cast<double>(whole);
    };
    switch (call_.kind) {
      case kRowNumber:
        return append_cell(out, place.row - place.partition_begin + 1);
      case kRank:
        return append_cell(out, place.peers_begin - place.partition_begin + 1);
      case kDenseRank:
        return append_cell(out, place.dense_rank);
      case kPercentRank:
        return append_cell(out, fraction(place.peers_begin - place.partition_begin, size - 1));
      case kCumeDist:
        return append_cell(out, fraction(place.peers_end - place.partition_begin, size));
      default:
        return append_cell(out, tile_of(place.row - place.partition_begin, size));
    }
  }

 private:
  /// The first tiles have one row more than the others.
  [[nodiscard]] std::int64_t tile_of(std::int64_t row, std::int64_t size) const {
    const std::int64_t small = size / call_.number;
    const std::int64_t large_tiles = size % call_.number;
    return 1 + (row < large_tiles * (small + 1) ? row / (small + 1) : (row - large_tiles) / small);
  }

  const WindowCall& call_;
};

class FrameValue final : public WindowComputer {
 public:
  FrameValue(const WindowCall& call, const ReplayBuffer& records, const RowLayout& layout, std::size_t field)
      : call_(call), values_(records, layout, field) {}

  void compute(const WindowPlace& place, const RecordView& current, ByteWriter& out) override {
    const auto [first, end] = rows_in(call_.frame, place);
    const std::int64_t row = (call_.number < 0 ? end : first) + call_.number;
    out.append(row >= first && row < end ? values_.cell_at(row) : values_.cell_in(current, 1));
  }

 private:
  const WindowCall& call_;
  FieldCursor values_;
};

/// Charges a task for what a sliding frame holds on the heap.
class HeapCharge {
 public:
  explicit HeapCharge(TaskMemory& memory) : memory_(memory) {}

  void cover(std::size_t bytes) {
    constexpr std::size_t kStepBytes = 64 * kKiB;
    // What a narrow frame holds is too little to count.
    while ((charges_.size() + 1) * kStepBytes < bytes) charges_.push_back(memory_.reserve(kStepBytes));
  }

 private:
  TaskMemory& memory_;
  std::vector<Buffer> charges_;
};

/// The aggregate of some rows is a fold's state, or for min and max the best cell, which is empty while there is none.
class Summarizer {
 public:
  explicit Summarizer(const WindowCall& call)
      : call_(call), fold_(call.fold.get()), state_bytes_(fold_ != nullptr ? fold_->state_size() : 0) {}

  [[nodiscard]] bool is_fold() const { return fold_ != nullptr; }
  void clear(std::string& summary) const { summary.assign(state_bytes_, '\0'); }

  /// For min and max: whether `summary` adds nothing to `other`.
  [[nodiscard]] bool is_beaten(std::string_view summary, std::string_view other) const {
    return summary.empty() || (!other.empty() && (other > summary) == (call_.kind == WindowCall::Kind::kMax));
  }

  void add(std::string& summary, std::string_view cell) const {
    if (is_fold()) return fold_->update_one(summary.data(), cell.data());
    if (!is_null_cell(cell.data())) merge(summary, cell);
  }

  void merge(std::string& summary, std::string_view other) const {
    if (is_fold()) return fold_->merge(summary.data(), other.data());
    if (is_beaten(summary, other)) summary = other;
  }

  void finish(const std::string& summary, ByteWriter& out) const {
    if (is_fold()) return fold_->finish(summary.data(), out);
    summary.empty() ? append_null_cell(out, call_.result->type) : out.append(summary);
  }

 private:
  const WindowCall& call_;
  const Fold* const fold_;
  const std::size_t state_bytes_;
};

/// An aggregate of the rows in a frame. A summary cannot take a row back, so a frame that slides is cut into a head,
/// whole blocks, and a tail that new rows join. The tail and each block have one summary. The head has one for each
/// row, of the head's rows from that one on. When those have all left the frame, the oldest block is read again as the
/// head. A block has the square root of the partition's rows, so that is about how many summaries are held.
class FrameAggregate final : public WindowComputer {
 public:
  FrameAggregate(const WindowCall& call, const ReplayBuffer& records, const RowLayout& layout, std::size_t field,
                 TaskMemory& memory)
      : call_(call), summarizer_(call), entering_(records, layout, field), charge_(memory) {
    if (call.frame.start != -Frame::kUnbounded) leaving_.emplace(records, layout, field);
  }

  void compute(const WindowPlace& place, const RecordView& /*current*/, ByteWriter& out) override {
    const auto [first, end] = rows_in(call_.frame, place);
    if (first >= end_) start_at(first, place.partition_end - place.partition_begin);
    while (head_end_ < first) read_head(first);
    while (head_first_ < head_size_ && head_[head_first_].row < first) ++head_first_;
    while (end_ < end) extend();

    if (head_first_ == head_size_ && blocks_.empty()) return summarizer_.finish(tail_, out);
    whole_ = tail_;
    if (!blocks_.empty()) summarizer_.merge(whole_, all_blocks_);
    if (head_first_ < head_size_) summarizer_.merge(whole_, head_[head_first_].summary);
    summarizer_.finish(whole_, out);
  }

 private:
  struct Suffix {
    std::int64_t row = 0;
    std::string summary;
  };

  void start_at(std::int64_t row, std::int64_t partition_rows) {
    block_rows_ = 1 + static_cast<std::int64_t>(std::sqrt(static_cast<double>(partition_rows)));
    head_end_ = end_ = row;
    head_first_ = head_size_ = 0;
    while (!blocks_.empty()) drop_block();
    summarizer_.clear(all_blocks_);
    summarizer_.clear(tail_);
  }

  void add_row(std::string& summary, FieldCursor& cursor, std::int64_t row) {
    const std::string_view cell = call_.argument ? cursor.cell_at(row) : std::string_view();
    // The tail, the blocks' total and the result may each hold a copy, beside the one that it replaces.
    longest_cell_ = std::max(longest_cell_, cell.size());
    charge_.cover(held_bytes_ + 6 * longest_cell_);
    summarizer_.add(summary, cell);
  }

  void extend() {
    add_row(tail_, entering_, end_++);
    if (!leaving_ || end_ - head_end_ != (std::ssize(blocks_) + 1) * block_rows_) return;
    summarizer_.merge(all_blocks_, tail_);
    held_bytes_ += 2 * sizeof(Suffix) + blocks_.emplace_back(tail_).capacity();
    summarizer_.clear(tail_);
  }

  void drop_block() {
    held_bytes_ -= 2 * sizeof(Suffix) + blocks_.front().capacity();
    blocks_.pop_front();
  }

  /// Makes a head of the oldest block, or else of the tail, without the rows before `first`.
  void read_head(std::int64_t first) {
    head_end_ = std::min(head_end_ + block_rows_, end_);
    blocks_.empty() ? summarizer_.clear(tail_) : drop_block();
    summarizer_.clear(all_blocks_);
    for (const std::string& block : blocks_) summarizer_.merge(all_blocks_, block);

    head_first_ = head_size_ = 0;
    for (std::int64_t row = first; row < head_end_; ++row) {
      summarizer_.clear(whole_);
      add_row(whole_, *leaving_, row);
      // Min and max keep only the rows that no later one beats, each of which is then the best from there on.
      while (!summarizer_.is_fold() && head_size_ != 0 && summarizer_.is_beaten(head_[head_size_ - 1].summary, whole_))
        --head_size_;
      if (head_size_ == head_.size()) held_bytes_ += 3 * sizeof(Suffix) + head_.emplace_back().summary.capacity();
      Suffix& suffix = head_[head_size_++];
      held_bytes_ -= suffix.summary.capacity();
      suffix.row = row;
      suffix.summary = whole_;
      held_bytes_ += suffix.summary.capacity();
    }
    for (std::size_t later = head_size_; summarizer_.is_fold() && later > 1; --later)
      summarizer_.merge(head_[later - 2].summary, head_[later - 1].summary);
  }

  const WindowCall& call_;
  const Summarizer summarizer_;
  FieldCursor entering_;
  /// Only a frame that slides has it.
  std::optional<FieldCursor> leaving_;
  HeapCharge charge_;
  /// Of `head_` and `blocks_`.
  std::size_t held_bytes_ = 0;
  std::size_t longest_cell_ = 0;

  std::int64_t block_rows_ = 1;
  /// The rows at which the blocks start, and the tail ends.
  std::int64_t head_end_ = 0;
  std::int64_t end_ = 0;
  /// Those from `head_first_` up to `head_size_` are in the frame. The others are kept for their storage.
  std::vector<Suffix> head_;
  std::size_t head_first_ = 0;
  std::size_t head_size_ = 0;
  std::deque<std::string> blocks_;
  std::string all_blocks_;
  std::string tail_;
  std::string whole_;
};

}  // namespace

std::unique_ptr<WindowComputer> make_window_computer(const WindowCall& call, const RowLayout& layout, std::size_t field,
                                                     const ReplayBuffer* records, TaskMemory& memory) {
  using enum WindowCall::Kind;
  if (call.kind == kValue) return std::make_unique<FrameValue>(call, *records, layout, field);
  if (call.kind >= kFold) return std::make_unique<FrameAggregate>(call, *records, layout, field, memory);
  return std::make_unique<Ranking>(call);
}

}  // namespace faro::detail
