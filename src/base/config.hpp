#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/log.hpp"
#include "faro/settings.hpp"

namespace faro::detail {

enum class WriterKind { kBypass, kSerialized, kSort };

[[nodiscard]] constexpr const char* name_of(WriterKind writer) {
  if (writer == WriterKind::kBypass) return "bypass";
  return writer == WriterKind::kSerialized ? "serialized" : "sort";
}

/// Which slow tasks may get a second attempt.
enum class Speculation { kOff, kWithoutUserCode, kAll };

enum class Codec : std::uint8_t { kNone = 0, kZstd = 1 };

/// These may differ between ranks. Each rank plans for itself, so any other that differed could give a wrong result.
constexpr std::array<std::string_view, 5> kSettingsOfOneRank = {"memory", "threads", "scratch", "scratch.keep",
                                                                "log.level"};

/// Settings, parsed. An empty optional is `auto`. The defaults and meanings are in settings.cpp.
struct Config {
  std::optional<std::uint64_t> memory_bytes;
  std::optional<int> threads;
  std::vector<std::string> scratch_directories;
  bool keep_scratch = false;
  std::string metrics_path;
  std::string report_path;
  std::string trace_path;
  bool dry_run = false;
  LogLevel log_level = LogLevel::kWarning;

  std::string checkpoint_path;
  std::string checkpoint_version;
  int checkpoint_revision = 0;
  int task_attempts = 0;
  Speculation speculation = Speculation::kOff;
  int stage_attempts = 0;
  int lineage_depth = 0;
  bool sync_output = false;

  std::optional<std::uint64_t> split_bytes;

  std::optional<int> partitions;
  std::uint64_t partition_bytes = 0;
  std::optional<int> samples_per_partition;
  std::optional<std::uint64_t> broadcast_bytes;
  std::optional<WriterKind> writer;
  int bypass_threshold = 0;
  std::optional<Codec> shuffle_codec;
  int detailed_status_limit = 0;

  std::optional<Codec> spill_codec;
  int spill_batch_records = 0;
  std::optional<int> force_spill_records;
  int merge_fan_in = 0;

  std::optional<std::uint64_t> store_memory_bytes;
  std::uint64_t store_file_bytes = 0;
  std::optional<std::uint64_t> store_read_bytes;

  std::optional<std::uint64_t> fetch_max_bytes;
  int fetch_max_requests = 0;
  int fetch_max_blocks = 0;

  /// The text of every setting that the ranks must share, by name.
  std::map<std::string, std::string> shared_settings;

  /// No setting has it. See RuntimeOptions::records_run.
  bool always_records_run = false;

  [[nodiscard]] bool records_run() const {
    return always_records_run || !metrics_path.empty() || !report_path.empty() || !trace_path.empty();
  }

  /// Throws Error if the metrics, the report or the trace would replace `path`, which is the job's `role`. It may be
  /// one of those three members.
  void require_no_run_file(const std::string& path, const char* role) const;

  [[nodiscard]] static Config from(const Settings& settings);
};

}  // namespace faro::detail
