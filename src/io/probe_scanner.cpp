#include "io/probe_scanner.hpp"

#include <algorithm>
#include <utility>

namespace faro::detail {
namespace {

/// Each costs as much as mapping the record. One that is long enough for more is given too little weight.
constexpr int kMostTakes = 4;

}  // namespace

ProbeScanner::ProbeScanner(const TaskResources& task, const ScannedFiles& files, const Format& format, ByteRange range,
                           std::uint64_t stride, bool can_seek)
    : scanner_(task, files, format, range),
      range_(range),
      stride_(std::max<std::uint64_t>(stride, 1)),
      can_seek_(can_seek),
      has_gaps_(files.plan.has_whole_file_splits()),
      seen_end_(range.begin) {}

std::uint64_t ProbeScanner::target() const {
  return range_.begin + gap_bytes_ + probe_ * stride_ + mix(range_.begin, probe_) % stride_;
}

std::span<const RawRecord> ProbeScanner::next() {
  for (std::uint64_t wanted = target(); wanted < range_.end;) {
    if (unseen_.empty() || unseen_.back().position + unseen_.back().bytes.size() < wanted) {
      if (can_seek_) scanner_.skip_towards(wanted);
      unseen_ = scanner_.next();
      if (unseen_.empty()) break;
      if (has_gaps_) {
        gap_bytes_ += unseen_.front().position -
                      std::exchange(seen_end_, unseen_.back().position + unseen_.back().bytes.size() + 1);
        wanted = target();
      }
      continue;
    }
    // A record is taken again for each target that it reaches, since samples weigh alike.
    while (unseen_.front().position + unseen_.front().bytes.size() < wanted) unseen_ = unseen_.subspan(1);
    ++probe_;
    const std::uint64_t position = unseen_.front().position;
    takes_ = std::exchange(taken_position_, position) == position ? takes_ + 1 : 1;
    if (takes_ <= kMostTakes) return unseen_.first(1);
    wanted = target();
  }
  return {};
}

}  // namespace faro::detail
