#include "report/task_log.hpp"

#include "base/sizes.hpp"
#include "faro/detail/bytes.hpp"
#include "faro/error.hpp"

namespace faro::detail {
namespace {

constexpr std::size_t kPageBytes = 32 * kKiB;

}  // namespace

bool TaskLog::add(const TaskRow& row) {
  std::array<char, kTaskColumns.size() * kMaxVarintBytes> packed{};
  char* end = packed.data();
  for (const TaskColumn& column : kTaskColumns) end = store_varint(end, row.*column.member);
  const std::string_view bytes(packed.data(), end);
  if ((pages_.empty() || pages_.back().size() + bytes.size() > kPageBytes) && !add_page()) return false;
  pages_.back() += bytes;
  return true;
}

bool TaskLog::add_page() {
  if (memory_.size() + kPageBytes > most_bytes_) return false;
  try {
    memory_.resize(memory_.size() + kPageBytes);
  } catch (const Error&) {
    // The job's own plan needs the room, and a report is no reason to fail it.
    most_bytes_ = 0;
    return false;
  }
  pages_.emplace_back().reserve(kPageBytes);
  return true;
}

void TaskLog::for_each(const TaskVisitor& visit) const {
  for (const std::string& page : pages_) {
    for (ByteReader bytes(page); !bytes.rest().empty();) {
      TaskRow row;
      for (const TaskColumn& column : kTaskColumns) row.*column.member = bytes.take_varint();
      visit(row);
    }
  }
}

}  // namespace faro::detail
