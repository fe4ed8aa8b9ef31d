#include "formats/probe_scanner.hpp"

#include <algorithm>

namespace faro::detail {

ProbeScanner::ProbeScanner(const TaskResources& task, const ScannedFiles& files, const Format& format, ByteRange range,
                           std::size_t count, bool can_seek)
    : scanner_(task, files, format, range),
      range_(range),
      stride_(std::max<std::uint64_t>(divide_up(range.size(), count), 1)),
      can_seek_(can_seek) {}

std::uint64_t ProbeScanner::target() const {
  return range_.begin + probe_ * stride_ + mix(range_.begin, probe_) % stride_;
}

std::span<const RawRecord> ProbeScanner::next() {
  for (std::uint64_t wanted = target(); wanted < range_.end;) {
    if (unseen_.empty() || unseen_.back().position + unseen_.back().bytes.size() < wanted) {
      if (can_seek_) scanner_.skip_towards(wanted);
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
