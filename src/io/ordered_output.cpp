#include "io/ordered_output.hpp"

#include <algorithm>
#include <vector>

#include "base/checksum.hpp"
#include "formats/compression/encoder.hpp"
#include "scheduler/progress_display.hpp"

namespace faro::detail {
namespace {

/// Copies waiting partitions to the file, in order. One task at a time uses it.
class Appender {
 public:
  Appender(const ShuffleFiles& waiting, FileTarget* file) : waiting_(waiting), file_(file) {}

  /// After a failed write there is no telling what the file has.
  [[nodiscard]] bool can_go_on() const { return !is_writing_; }

  void append(TaskContext& task, std::uint64_t size_bytes) {
    // An attempt that follows a failed one passes over what that one wrote, once it has seen that it is the same.
    std::uint64_t repeated_bytes = written_bytes_;
    RunningChecksum checksum;
    read_byte_spool(task, waiting_, task.id.partition, size_bytes, [&](std::string_view bytes) {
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

 private:
  void write(std::string_view bytes, RunningChecksum& checksum) {
    is_writing_ = true;
    file_->write(bytes);
    is_writing_ = false;
    checksum.add(bytes);
    written_bytes_ += bytes.size();
    written_checksum_ = checksum.value();
  }

  const ShuffleFiles& waiting_;
  FileTarget* const file_;
  bool is_writing_ = false;
  /// Of the partition whose turn it is.
  std::uint64_t written_bytes_ = 0;
  std::uint64_t written_checksum_ = RunningChecksum().value();
};

}  // namespace

void write_in_order(const ShuffleFiles& waiting, const OutputSource& source, Compression compression, FileTarget* file,
                    const std::function<void()>& commit) {
  Runtime& runtime = waiting.runtime();
  if (file != nullptr && file->is_standard_output()) runtime.progress().yield_to_standard_output();
  const Codec codec =
      compression == Compression::kNone ? runtime.sizing().shuffle_codec(source.size_bytes) : Codec::kNone;
  // Even a result without partitions may have a header.
  const int tasks = std::max(source.partitions, 1);
  const auto spool_partition = [&](TaskContext& task) {
    const int partition = task.id.partition;
    ByteSpoolWriter spool(task, waiting, codec);
    const Stretch stretch{{partition, std::min(partition + 1, source.partitions)}, partition == 0, partition == 0};
    source.write_stretch(task, stretch, compression, [&](std::string_view bytes) { spool.write(bytes); });
    return spool.commit();
  };
  std::vector<std::uint64_t> sizes(runtime.is_driver() ? static_cast<std::size_t>(tasks) : 0);
  const auto keep_size = [&](const TaskReport& report) {
    sizes[static_cast<std::size_t>(report.id.partition)] = ByteSpoolWriter::size_in(report.output);
  };
  const Stage stage{.name = "write",
                    .tasks = tasks,
                    .run = spool_partition,
                    .shuffle = waiting.id(),
                    .place = source.partitions != 0 ? source.place : nullptr,
                    .on_report = keep_size,
                    .written_bytes = source.size_bytes};
  const Recipe recipe(runtime, stage);

  Appender appender(waiting, file);
  const auto append_partition = [&](TaskContext& task) {
    appender.append(task, sizes[static_cast<std::size_t>(task.id.partition)]);
    const BlockStore& store = runtime.shuffles().store();
    for (const auto& [map, rank] : store.tracker.locate(waiting.id(), IdRange::only(task.id.partition), {0, 1})) {
      store.client.remove(rank, {waiting.id(), map});
    }
    return TaskOutput{};
  };
  const auto can_repeat = [&](int) { return appender.can_go_on(); };
  const Stage follower{.name = "append", .tasks = tasks, .run = append_partition, .can_repeat = can_repeat};
  const auto conclude = [&] {
    if (compression != Compression::kNone) file->write(end_of_file(compression));
    commit();
    return "";
  };
  runtime.run_stage(stage, conclude, &follower);
}

}  // namespace faro::detail
