#include "io/ordered_output.hpp"

#include <unistd.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "base/checksum.hpp"
#include "base/sizes.hpp"
#include "cluster/launcher_task.hpp"

namespace faro::detail {
namespace {

/// A launcher buffers standard output without bound, and drops the errors that it meets as it writes it.
constexpr std::uint64_t kMostRelayedBytes = 64 * kMiB;

void require_relayable(std::uint64_t bytes) {
  if (bytes <= kMostRelayedBytes) return;
  fail(kBadUsage,
       "the result is over {} MiB, which is too much for standard output under mpirun or srun, because they hide a "
       "full disk and buffer without bound: name a file or a directory with -o",
       kMostRelayedBytes / kMiB);
}

/// Collective.
bool is_relayed(Runtime& runtime, const FileTarget* file) {
  const auto on_driver = [&] { return file->is_standard_output() && launcher_relays(STDOUT_FILENO) ? "yes" : ""; };
  return !runtime.decide("the route of the output", on_driver).empty();
}

/// Copies waiting partitions to the file, in order, and removes them. One task at a time uses it.
class Appender {
 public:
  /// `sizes` has each partition's, by the time that it is appended.
  Appender(const ShuffleFiles& waiting, const std::vector<std::uint64_t>& sizes,
           std::function<std::unique_ptr<Envelope>(Scratch&)> open)
      : waiting_(waiting), sizes_(sizes), open_(std::move(open)) {}

  /// After the last partition.
  void finish() { file_->finish(); }

  /// After a failed write there is no telling what the file has.
  [[nodiscard]] bool can_go_on() const { return !is_writing_; }

  /// Appends the partitions that the file lacks, up to the task's own.
  void catch_up(TaskContext& task) {
    const BlockAccess& access = waiting_.runtime().shuffles().access();
    if (!file_) file_ = open_(task.scratch);
    while (next_ <= task.id.partition) {
      append(task);
      for (const auto& [map, rank] : access.tracker.locate(waiting_.id(), IdRange::only(next_++), {0, 1})) {
        access.client.remove(rank, {waiting_.id(), map});
      }
    }
  }

 private:
  void append(TaskContext& task) {
    // An attempt that follows a failed one passes over what that one wrote, once it has seen that it is the same.
    std::uint64_t repeated_bytes = written_bytes_;
    RunningChecksum checksum;
    read_byte_spool(task, waiting_, next_, sizes_[static_cast<std::size_t>(next_)], [&](std::string_view bytes) {
      const std::size_t repeated = std::min<std::uint64_t>(repeated_bytes, bytes.size());
      checksum.add(bytes.substr(0, repeated));
      repeated_bytes -= repeated;
      if (repeated_bytes != 0) return;
      if (checksum.value() != written_checksum_) {
        fail(kUserCode, "a task gave other output when it ran again, and some of its first has been written");
      }
      write(bytes.substr(repeated), checksum);
    });
    written_bytes_ = 0;
    written_checksum_ = RunningChecksum().value();
  }

  void write(std::string_view bytes, RunningChecksum& checksum) {
    is_writing_ = true;
    file_->write(bytes);
    is_writing_ = false;
    checksum.add(bytes);
    written_bytes_ += bytes.size();
    written_checksum_ = checksum.value();
  }

  const ShuffleFiles& waiting_;
  const std::vector<std::uint64_t>& sizes_;
  const std::function<std::unique_ptr<Envelope>(Scratch&)> open_;
  std::unique_ptr<Envelope> file_;
  int next_ = 0;
  bool is_writing_ = false;
  /// Of the partition whose turn it is.
  std::uint64_t written_bytes_ = 0;
  std::uint64_t written_checksum_ = RunningChecksum().value();
};

}  // namespace

void require_room_in_stream(Runtime& runtime, const FileTarget* file, std::uint64_t size_bytes) {
  if (is_relayed(runtime, file)) require_relayable(size_bytes);
}

void write_in_order(const ShuffleFiles& waiting, const OutputSource& source, Compression compression, FileTarget* file,
                    const std::function<void()>& commit) {
  Runtime& runtime = waiting.runtime();
  if (file != nullptr && file->is_standard_output()) runtime.observer().standard_output_used();
  const bool is_limited = is_relayed(runtime, file);
  const bool is_plain = compression == Compression::kNone && !source.make_envelope;
  const Codec codec = is_plain ? runtime.sizing().shuffle_codec(source.size_bytes) : Codec::kNone;
  // Even a result without partitions may have a header.
  const int tasks = std::max(source.partitions, 1);
  const auto spool_partition = [&](TaskContext& task) {
    const int partition = task.id.partition;
    ByteSpoolWriter spool(task, waiting, codec);
    const OutputRange range{{partition, std::min(partition + 1, source.partitions)}, partition == 0, partition == 0};
    std::uint64_t spooled_bytes = 0;
    source.write_range(task, range, compression, [&](std::string_view bytes) {
      if (is_limited) require_relayable(spooled_bytes += bytes.size());
      spool.write(bytes);
    });
    return spool.commit();
  };
  std::vector<std::uint64_t> sizes(runtime.is_driver() ? static_cast<std::size_t>(tasks) : 0);
  std::uint64_t total_bytes = 0;
  const auto keep_size = [&](const TaskReport& report) {
    std::uint64_t& size = sizes[static_cast<std::size_t>(report.id.partition)];
    total_bytes -= std::exchange(size, ByteSpoolWriter::size_in(report.output));
    total_bytes += size;
    if (is_limited) require_relayable(total_bytes);
  };
  Stage stage{.name = source.stage_name,
              .tasks = tasks,
              .run = spool_partition,
              .shuffle = waiting.id(),
              .place = source.partitions != 0 ? source.place : nullptr,
              .on_report = keep_size,
              .written_bytes = source.size_bytes};
  const Lineage lineage(runtime, stage);
  // A result that waits whole may have to be made again until its end.
  if (!is_limited) stage.release_before = source.release_before;

  Appender appender(waiting, sizes, [&](Scratch& scratch) {
    return source.open_envelope(scratch, compression, [file](std::string_view bytes) { file->write(bytes); });
  });
  const auto append_partition = [&](TaskContext& task) {
    // A result that may yet be refused waits whole, so that no part of it goes out.
    if (!is_limited || task.id.partition == tasks - 1) appender.catch_up(task);
    return TaskOutput{};
  };
  const auto can_repeat = [&](int) { return appender.can_go_on(); };
  const Stage follower{.name = "append", .tasks = tasks, .run = append_partition, .can_repeat = can_repeat};
  const auto conclude = [&] {
    appender.finish();
    commit();
    return "";
  };
  runtime.run_stage(stage, conclude, &follower);
}

}  // namespace faro::detail
