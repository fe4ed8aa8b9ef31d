#include "formats/output.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include "formats/byte_spool.hpp"

namespace faro::detail {
namespace {

/// Passes bytes on in pieces of one size, which the page cache takes fastest.
class BufferedWriter final : public ByteWriter {
 public:
  using Drain = std::function<void(std::string_view)>;

  BufferedWriter(const TaskResources& task, Drain drain)
      : task_(task), drain_(std::move(drain)), buffer_(task.memory.allocate(256 * kKiB)) {
    use_buffer(buffer_.data(), 0, buffer_.size());
  }

  void flush() {
    task_.throw_if_cancelled();
    if (size() != 0) drain_({data(), size()});
    task_.metrics.output_bytes += size();
    use_buffer(buffer_.data(), 0, buffer_.size());
  }

 private:
  void make_room(std::size_t bytes) override {
    if (room() == 0 || bytes <= kMaxVarintBytes) flush();
  }

  const TaskResources& task_;
  const Drain drain_;
  const Buffer buffer_;
};

}  // namespace

Output::Output(Runtime& runtime, const std::string& path, const WriteOptions& options)
    : runtime_(runtime), options_(options) {
  staging_path_ = runtime.decide("the output", [&] {
    if (path.empty()) fail("the output has no name");
    if (options.parts < 0 || options.parts > kMaxPartitions)
      fail("the number of parts must be from 1 to {}", kMaxPartitions);
    FileSystem& files = runtime.files();
    if (path.ends_with('/') ||
        (path != FileSystem::kStandardStream && files.status(path).type == FileStatus::Type::kDirectory)) {
      return directory_.emplace(files, path, options.overwrite).staging_path();
    }
    if (options.parts > 1) fail("{} parts need a directory: end the output's name with /", options.parts);
    file_.emplace(files, path);
    return std::string();
  });
}

void Output::write_and_commit(const OutputSource& source) {
  if (staging_path_.empty()) {
    write_in_order(source);
  } else {
    write_parts(source);
  }
}

void Output::write_parts(const OutputSource& source) {
  const int parts = options_.parts != 0 ? options_.parts : std::max(source.partitions, 1);
  const auto first_partition = [&](int part) {
    return static_cast<int>(std::int64_t{part} * source.partitions / parts);
  };
  const auto write_part = [&](TaskContext& task) {
    const int part = task.id.partition;
    const std::unique_ptr<File> file = runtime_.files().open(
        DirectoryTarget::staged_part(staging_path_, part, task.id.attempt), FileSystem::Mode::kCreate);
    BufferedWriter out(task, [&](std::string_view bytes) { file->write_all(bytes); });
    for (int partition = first_partition(part); partition < first_partition(part + 1); ++partition) {
      source.write(task, partition, out);
    }
    out.flush();
    file->close();
    return TaskOutput{};
  };

  std::vector<int> attempts(static_cast<std::size_t>(parts));
  const Stage stage{
      .name = "write",
      .tasks = parts,
      .run = write_part,
      .place = [&](int part) { return source.partitions == 0 ? Placement{} : source.place(first_partition(part)); },
      .on_report =
          [&](const TaskReport& report) {
            attempts[static_cast<std::size_t>(report.id.partition)] = report.id.attempt;
          }};
  runtime_.run_stage(stage, [&] {
    directory_->commit(attempts);
    return "";
  });
}

void Output::write_in_order(const OutputSource& source) {
  const ShuffleFiles waiting(runtime_);
  const Codec codec = runtime_.sizing().shuffle_codec(source.size_bytes);
  const auto spool_partition = [&](TaskContext& task) {
    ByteSpoolWriter spool(task, waiting, codec);
    BufferedWriter out(task, [&](std::string_view bytes) { spool.write(bytes); });
    source.write(task, task.id.partition, out);
    out.flush();
    return spool.commit();
  };

  struct Waiting {
    int rank = 0;
    std::uint64_t size_bytes = 0;
  };
  std::vector<Waiting> parts(runtime_.is_driver() ? static_cast<std::size_t>(source.partitions) : 0);
  const auto append_partition = [&](TaskContext& task) {
    const Waiting part = parts[static_cast<std::size_t>(task.id.partition)];
    ByteSpoolReader spool(task, waiting, task.id.partition, part.size_bytes);
    for (std::uint64_t offset = 0; offset < part.size_bytes;) {
      const std::string_view bytes = spool.bytes_at(offset);
      file_->write(bytes);
      offset += bytes.size();
    }
    if (part.size_bytes != 0) runtime_.shuffles().store().client.remove(part.rank, {waiting.id(), task.id.partition});
    return TaskOutput{};
  };

  const Stage stage{
      .name = "write",
      .tasks = source.partitions,
      .run = spool_partition,
      .shuffle = waiting.id(),
      .place = source.place,
      .on_report = [&](const TaskReport& report) {
        parts[static_cast<std::size_t>(report.id.partition)] = {report.rank, ByteSpoolWriter::size_in(report.output)};
      }};
  const Stage follower{.name = "append", .tasks = source.partitions, .run = append_partition};
  const auto commit = [this] {
    file_->commit();
    return "";
  };
  runtime_.run_stage(stage, commit, &follower);
}

}  // namespace faro::detail
