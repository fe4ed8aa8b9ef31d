#pragma once

#include <cstdint>
#include <string_view>

namespace faro {

/// Counters summed over tasks. The names are those of the metrics file; later releases may add more at the end.
struct Metrics {
  std::uint64_t tasks = 0;
  std::uint64_t records_in = 0;
  std::uint64_t records_out = 0;
  std::uint64_t input_bytes = 0;
  std::uint64_t output_bytes = 0;
  std::uint64_t shuffle_records_written = 0;
  std::uint64_t shuffle_bytes_written = 0;
  std::uint64_t shuffle_records_read = 0;
  std::uint64_t local_bytes_read = 0;
  std::uint64_t remote_bytes_read = 0;
  std::uint64_t fetch_requests = 0;
  std::uint64_t fetch_wait_ns = 0;
  std::uint64_t spills = 0;
  std::uint64_t memory_bytes_spilled = 0;
  std::uint64_t disk_bytes_spilled = 0;
  std::uint64_t peak_task_memory_bytes = 0;  ///< The largest of any one task, not a sum.
  std::uint64_t recomputed_map_tasks = 0;
  std::uint64_t resumed_tasks = 0;
  std::uint64_t records_skipped = 0;
  std::uint64_t empty_rows_skipped = 0;  ///< Lines of only separators.
  std::uint64_t headers_skipped = 0;     ///< Lines that repeat their file's header.
  std::uint64_t comments_skipped = 0;    ///< All but those that lead the first file.
  std::uint64_t speculative_tasks = 0;   ///< Those whose second attempt overtook a slow one.
};

/// For a caller's function that leaves out a bad record: adds one to `records_skipped`. A task that fails and runs
/// again counts only once. Outside a task it does nothing.
void count_skipped_record();

/// Where the running stage stands.
struct Progress {
  std::string_view stage;  ///< For people. It lasts until the callback returns.
  std::uint64_t finished_tasks = 0;
  std::uint64_t total_tasks = 0;
};

}  // namespace faro
