#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "memory/memory_pool.hpp"

namespace faro::detail {

/// One attempt at a task. docs/reports.md explains the columns.
struct TaskRow {
  std::uint64_t stage = 0;
  std::uint64_t partition = 0;
  std::uint64_t attempt = 0;
  std::uint64_t failed = 0;
  std::uint64_t rank = 0;
  std::uint64_t thread = 0;
  std::uint64_t start_ns = 0;
  std::uint64_t run_ns = 0;
  std::uint64_t cpu_ns = 0;
  std::uint64_t fetch_wait_ns = 0;
  std::uint64_t read_bytes = 0;
  std::uint64_t written_bytes = 0;
  std::uint64_t spills = 0;
};

struct TaskColumn {
  std::string_view name;
  std::uint64_t TaskRow::*member;
};

inline constexpr std::array kTaskColumns = {
    TaskColumn{"stage", &TaskRow::stage},
    TaskColumn{"partition", &TaskRow::partition},
    TaskColumn{"attempt", &TaskRow::attempt},
    TaskColumn{"failed", &TaskRow::failed},
    TaskColumn{"rank", &TaskRow::rank},
    TaskColumn{"thread", &TaskRow::thread},
    TaskColumn{"start_ns", &TaskRow::start_ns},
    TaskColumn{"run_ns", &TaskRow::run_ns},
    TaskColumn{"cpu_ns", &TaskRow::cpu_ns},
    TaskColumn{"fetch_wait_ns", &TaskRow::fetch_wait_ns},
    TaskColumn{"read_bytes", &TaskRow::read_bytes},
    TaskColumn{"written_bytes", &TaskRow::written_bytes},
    TaskColumn{"spills", &TaskRow::spills},
};
static_assert(sizeof(TaskRow) == kTaskColumns.size() * sizeof(std::uint64_t), "every column is listed");

using TaskVisitor = std::function<void(const TaskRow&)>;

/// Rows packed as varints, about 35 bytes each, in memory that is taken from the pool as they come.
class TaskLog {
 public:
  TaskLog(MemoryPool& pool, std::size_t most_bytes) : memory_(pool, "the log of tasks"), most_bytes_(most_bytes) {}

  /// False if there is no room for it.
  [[nodiscard]] bool add(const TaskRow& row);
  void for_each(const TaskVisitor& visit) const;

 private:
  [[nodiscard]] bool add_page();

  MemoryPool::SetAside memory_;
  std::size_t most_bytes_;
  std::vector<std::string> pages_;
};

}  // namespace faro::detail
