#include "faro/detail/distinct.hpp"

#include <string>

namespace faro::detail {

void for_each_key_run(const Task& task, RecordStream& sorted, bool keeps_last,
                      const std::function<void(std::string_view, std::uint64_t)>& visit) {
  // The record that stands for the open run. It is copied only when its batch ends before the run does.
  RecordView kept{};
  std::string copy;
  std::uint64_t count = 0;
  for (RecordBatch batch = sorted.next(); !batch.empty(); batch = sorted.next()) {
    for (const RecordView& record : batch) {
      if (count != 0 && record.key() != kept.key()) visit(kept.value(), std::exchange(count, 0));
      if (++count == 1 || keeps_last) kept = record;
    }
    if (kept.data == copy.data()) continue;
    reserve_copies(task, kept.size);
    replace_text(copy, kept.bytes());
    kept.data = copy.data();
  }
  if (count != 0) visit(kept.value(), count);
}

}  // namespace faro::detail
