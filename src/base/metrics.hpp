#pragma once

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdint>
#include <string_view>

#include "faro/metrics.hpp"

namespace faro::detail {

using Clock = std::chrono::steady_clock;

[[nodiscard]] inline std::uint64_t nanoseconds_since(Clock::time_point start) {
  return static_cast<std::uint64_t>(std::chrono::nanoseconds(Clock::now() - start).count());
}

struct Counter {
  std::string_view name;
  std::uint64_t Metrics::*member;
};

inline constexpr std::array kCounters = {
    Counter{"tasks", &Metrics::tasks},
    Counter{"records_in", &Metrics::records_in},
    Counter{"records_out", &Metrics::records_out},
    Counter{"input_bytes", &Metrics::input_bytes},
    Counter{"output_bytes", &Metrics::output_bytes},
    Counter{"shuffle_records_written", &Metrics::shuffle_records_written},
    Counter{"shuffle_bytes_written", &Metrics::shuffle_bytes_written},
    Counter{"shuffle_records_read", &Metrics::shuffle_records_read},
    Counter{"local_bytes_read", &Metrics::local_bytes_read},
    Counter{"remote_bytes_read", &Metrics::remote_bytes_read},
    Counter{"fetch_requests", &Metrics::fetch_requests},
    Counter{"fetch_wait_ns", &Metrics::fetch_wait_ns},
    Counter{"spills", &Metrics::spills},
    Counter{"memory_bytes_spilled", &Metrics::memory_bytes_spilled},
    Counter{"disk_bytes_spilled", &Metrics::disk_bytes_spilled},
    Counter{"peak_task_memory_bytes", &Metrics::peak_task_memory_bytes},
    Counter{"recomputed_map_tasks", &Metrics::recomputed_map_tasks},
    Counter{"resumed_tasks", &Metrics::resumed_tasks},
    Counter{"records_skipped", &Metrics::records_skipped},
    Counter{"empty_rows_skipped", &Metrics::empty_rows_skipped},
    Counter{"headers_skipped", &Metrics::headers_skipped},
    Counter{"comments_skipped", &Metrics::comments_skipped},
    Counter{"speculative_tasks", &Metrics::speculative_tasks},
};
static_assert(sizeof(Metrics) == kCounters.size() * sizeof(std::uint64_t), "every counter is listed");

/// What goes to one output file is counted both as output and as blocks.
[[nodiscard]] inline std::uint64_t bytes_written(const Metrics& metrics) {
  return std::max(metrics.output_bytes, metrics.shuffle_bytes_written);
}

inline void accumulate(Metrics& total, const Metrics& part) {
  const std::uint64_t peak = std::max(total.peak_task_memory_bytes, part.peak_task_memory_bytes);
  for (const Counter& counter : kCounters) total.*counter.member += part.*counter.member;
  total.peak_task_memory_bytes = peak;
}

}  // namespace faro::detail

namespace faro {

template <class Archive>
void serialize(Archive& archive, Metrics& metrics, unsigned) {
  for (const detail::Counter& counter : detail::kCounters) archive&(metrics.*counter.member);
}

}  // namespace faro
