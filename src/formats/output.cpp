#include "formats/output.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include "formats/buffered_writer.hpp"
#include "formats/encoder.hpp"
#include "scheduler/progress_display.hpp"
#include "scheduler/visibility.hpp"

namespace faro::detail {
namespace {

/// What one task writes: a run of partitions, and whatever stands above them.
struct Stretch {
  IdRange partitions;
  bool has_comments = false;
  bool has_header = false;
};

void write_stretch(TaskContext& task, const OutputSource& source, const Stretch& stretch, Compression compression,
                   const BufferedWriter::Drain& drain) {
  const std::unique_ptr<Encoder> encoder = make_encoder(task.memory, compression);
  BufferedWriter out(task, encoder->piece_bytes(), [&](std::string_view piece) {
    const std::string_view encoded = encoder->encode(piece);
    task.metrics.output_bytes += encoded.size();
    drain(encoded);
  });
  if (stretch.has_comments && source.comments != nullptr) {
    read_byte_spool(task, source.comments->spool, 0, source.comments->size_bytes,
                    [&](std::string_view bytes) { out.append(bytes); });
  }
  if (stretch.has_header) out.append(source.header);
  for (int partition = stretch.partitions.first; partition < stretch.partitions.end; ++partition) {
    source.write(task, partition, out);
  }
  out.flush();
}

}  // namespace

Output::Output(Runtime& runtime, const std::string& path, const WriteOptions& options)
    : runtime_(runtime), options_(options), compression_(options.compression) {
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
  if (!staging_path_.empty()) require_on_every_host(runtime, {{staging_path_, "the output directory " + path}});
  if (compression_ == Compression::kByName) {
    compression_ = staging_path_.empty() ? compression_named_by(path) : Compression::kNone;
  }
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
    write_stretch(task, source, {{first_partition(part), first_partition(part + 1)}, part == 0, true}, compression_,
                  [&](std::string_view bytes) { file->write_all(bytes); });
    if (compression_ != Compression::kNone) file->write_all(end_of_file(compression_));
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
    directory_->commit(attempts, suffix_of(compression_));
    return "";
  });
}

void Output::write_in_order(const OutputSource& source) {
  if (file_ && file_->is_standard_output()) runtime_.progress().yield_to_standard_output();
  const ShuffleFiles waiting(runtime_);
  const Codec codec =
      compression_ == Compression::kNone ? runtime_.sizing().shuffle_codec(source.size_bytes) : Codec::kNone;
  // Even a result without partitions may have a header.
  const int tasks = std::max(source.partitions, 1);
  const auto spool_partition = [&](TaskContext& task) {
    const int partition = task.id.partition;
    ByteSpoolWriter spool(task, waiting, codec);
    write_stretch(task, source,
                  {{partition, std::min(partition + 1, source.partitions)}, partition == 0, partition == 0},
                  compression_, [&](std::string_view bytes) { spool.write(bytes); });
    return spool.commit();
  };

  struct Waiting {
    int rank = 0;
    std::uint64_t size_bytes = 0;
  };
  std::vector<Waiting> parts(runtime_.is_driver() ? static_cast<std::size_t>(tasks) : 0);
  const auto append_partition = [&](TaskContext& task) {
    const Waiting part = parts[static_cast<std::size_t>(task.id.partition)];
    read_byte_spool(task, waiting, task.id.partition, part.size_bytes,
                    [&](std::string_view bytes) { file_->write(bytes); });
    if (part.size_bytes != 0) runtime_.shuffles().store().client.remove(part.rank, {waiting.id(), task.id.partition});
    return TaskOutput{};
  };

  const Stage stage{
      .name = "write",
      .tasks = tasks,
      .run = spool_partition,
      .shuffle = waiting.id(),
      .place = source.partitions != 0 ? source.place : nullptr,
      .on_report = [&](const TaskReport& report) {
        parts[static_cast<std::size_t>(report.id.partition)] = {report.rank, ByteSpoolWriter::size_in(report.output)};
      }};
  const Stage follower{.name = "append", .tasks = tasks, .run = append_partition};
  const auto commit = [this] {
    if (compression_ != Compression::kNone) file_->write(end_of_file(compression_));
    file_->commit();
    return "";
  };
  runtime_.run_stage(stage, commit, &follower);
}

}  // namespace faro::detail
