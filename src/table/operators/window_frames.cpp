#include "table/operators/window_frames.hpp"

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
    while (charges_.size() * kStepBytes < bytes) charges_.push_back(memory_.reserve(kStepBytes));
  }

 private:
  TaskMemory& memory_;
  std::vector<Buffer> charges_;
};

/// An aggregate of the rows that have entered the frame, and have not left it.
class FrameAggregate : public WindowComputer {
 public:
  FrameAggregate(const WindowCall& call, const ReplayBuffer& records, const RowLayout& layout, std::size_t field)
      : call_(call), values_(records, layout, field) {}

  void compute(const WindowPlace& place, const RecordView& /*current*/, ByteWriter& out) final {
    const auto [first, end] = rows_in(call_.frame, place);
    if (first >= end_) {
      clear();
      first_ = end_ = first;
    }
    for (; first_ < first; ++first_) remove(first_);
    for (; end_ < end; ++end_) add(end_, call_.argument ? values_.cell_at(end_) : std::string_view());
    finish(out);
  }

 protected:
  [[nodiscard]] const WindowCall& call() const { return call_; }
  [[nodiscard]] bool slides() const { return call_.frame.start != -Frame::kUnbounded; }

 private:
  virtual void clear() = 0;
  virtual void add(std::int64_t row, std::string_view cell) = 0;
  virtual void remove(std::int64_t row) = 0;
  virtual void finish(ByteWriter& out) = 0;

  const WindowCall& call_;
  FieldCursor values_;
  std::int64_t first_ = 0;
  std::int64_t end_ = 0;
};

/// A fold cannot take a row back. So a frame that slides keeps a state for each row, in two runs: the newer rows' own,
/// and for each older row that of all the older ones from it on. When the older are gone, the newer become them.
class FoldingFrame final : public FrameAggregate {
 public:
  FoldingFrame(const WindowCall& call, const ReplayBuffer& records, const RowLayout& layout, std::size_t field,
               TaskMemory& memory)
      : FrameAggregate(call, records, layout, field),
        fold_(*call.fold),
        size_(fold_.state_size()),
        charge_(memory),
        total_(size_) {}

 private:
  void clear() override {
    older_.clear();
    newer_.clear();
    std::ranges::fill(total_, 0);
  }

  void add(std::int64_t /*row*/, std::string_view cell) override {
    fold_.update_one(total_.data(), cell.data());
    if (!slides()) return;
    // A vector that grows holds its old storage beside the new.
    if (newer_.size() + size_ > newer_.capacity()) charge_.cover(older_.capacity() + 3 * (newer_.size() + size_));
    newer_.resize(newer_.size() + size_);
    fold_.update_one(&newer_[newer_.size() - size_], cell.data());
  }

  void remove(std::int64_t /*row*/) override {
    if (older_start_ >= older_.size()) {
      std::swap(older_, newer_);
      for (std::size_t at = older_.size() - size_; at != 0; at -= size_) fold_.merge(&older_[at - size_], &older_[at]);
      older_start_ = 0;
      newer_.clear();
      std::ranges::fill(total_, 0);
    }
    older_start_ += size_;
  }

  void finish(ByteWriter& out) override {
    if (older_start_ >= older_.size()) return fold_.finish(total_.data(), out);
    both_ = total_;
    fold_.merge(both_.data(), &older_[older_start_]);
    fold_.finish(both_.data(), out);
  }

  const Fold& fold_;
  const std::size_t size_;
  HeapCharge charge_;
  std::vector<char> older_;
  std::size_t older_start_ = 0;
  std::vector<char> newer_;
  /// Of all the newer rows.
  std::vector<char> total_;
  std::vector<char> both_;
};

/// It keeps the values that no later one beats, best first.
class ExtremeFrame final : public FrameAggregate {
 public:
  ExtremeFrame(const WindowCall& call, const ReplayBuffer& records, const RowLayout& layout, std::size_t field,
               TaskMemory& memory)
      : FrameAggregate(call, records, layout, field), charge_(memory) {}

 private:
  struct Candidate {
    std::int64_t row;
    std::string cell;
  };

  static std::size_t heap_bytes(std::string_view cell) { return 2 * sizeof(Candidate) + cell.size(); }

  void clear() override {
    candidates_.clear();
    bytes_ = 0;
  }

  void add(std::int64_t row, std::string_view cell) override {
    if (is_null_cell(cell.data())) return;
    const bool is_max = call().kind == WindowCall::Kind::kMax;
    for (; !candidates_.empty() && (cell > candidates_.back().cell) == is_max; candidates_.pop_back())
      bytes_ -= heap_bytes(candidates_.back().cell);
    if (!slides() && !candidates_.empty()) return;
    charge_.cover(bytes_ += heap_bytes(cell));
    candidates_.push_back({row, std::string(cell)});
  }

  void remove(std::int64_t row) override {
    if (candidates_.empty() || candidates_.front().row != row) return;
    bytes_ -= heap_bytes(candidates_.front().cell);
    candidates_.pop_front();
  }

  void finish(ByteWriter& out) override {
    candidates_.empty() ? append_null_cell(out, call().result->type) : out.append(candidates_.front().cell);
  }

  HeapCharge charge_;
  std::deque<Candidate> candidates_;
  std::size_t bytes_ = 0;
};

}  // namespace

std::unique_ptr<WindowComputer> make_window_computer(const WindowCall& call, const RowLayout& layout, std::size_t field,
                                                     const ReplayBuffer* records, TaskMemory& memory) {
  using enum WindowCall::Kind;
  if (call.kind == kValue) return std::make_unique<FrameValue>(call, *records, layout, field);
  if (call.kind == kFold) return std::make_unique<FoldingFrame>(call, *records, layout, field, memory);
  if (call.kind > kFold) return std::make_unique<ExtremeFrame>(call, *records, layout, field, memory);
  return std::make_unique<Ranking>(call);
}

}  // namespace faro::detail
