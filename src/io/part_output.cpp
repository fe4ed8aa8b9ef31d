#include "io/part_output.hpp"

#include "base/checksum.hpp"
#include "formats/compression/encoder.hpp"
#include "net/message.hpp"

namespace faro::detail {
namespace {

/// A checkpoint stores this.
struct StagedPart {
  std::string name;
  std::uint64_t records = 0;
  /// Taken only under a checkpoint.
  std::uint64_t checksum = 0;

  template <class Archive>
  void serialize(Archive& archive, unsigned) {
    archive& name& records& checksum;
  }
};

/// Whether the part that an earlier run staged is still there, whole.
bool adopt(TaskContext& task, FileSystem& files, const PartOutput& output, const StagedPart& part) {
  const std::string path = output.staging_path + '/' + part.name;
  if (files.fresh_status(path).type != FileStatus::Type::kRegular) return false;
  const std::unique_ptr<File> file = files.open(path, FileSystem::Mode::kRead);
  const Buffer buffer = task.memory.allocate(256 * kKiB);
  RunningChecksum checksum;
  while (const std::size_t size = file->read(buffer.as<char>())) {
    task.throw_if_cancelled();
    checksum.add({buffer.data(), size});
  }
  if (checksum.value() != part.checksum) return false;
  task.metrics.resumed_tasks = 1;
  task.metrics.records_out = part.records;
  task.metrics.output_bytes = file->status().size_bytes;
  return true;
}

StagedPart stage_part(TaskContext& task, FileSystem& files, const OutputSource& source, const PartOutput& output,
                      const OutputRange& range) {
  const std::string name = fmt::format("part-{}-attempt-{}", task.id.partition, unique_name());
  const std::string path = output.staging_path + '/' + name;
  try {
    const std::unique_ptr<File> file =
        files.open(path, output.is_private ? FileSystem::Mode::kCreatePrivate : FileSystem::Mode::kCreate);
    RunningChecksum checksum;
    const auto write = [&](std::string_view bytes) {
      if (!output.saved_as.empty()) checksum.add(bytes);
      file->write_all(bytes);
    };
    source.write_range(task, range, output.compression, write);
    if (output.compression != Compression::kNone) write(end_of_file(output.compression));
    if (output.syncs) file->sync();
    file->close();
    return {name, task.metrics.records_out, checksum.value()};
  } catch (...) {
    files.remove_all(path);
    throw;
  }
}

}  // namespace

void write_parts(Runtime& runtime, const OutputSource& source, const PartOutput& output,
                 const std::function<void(const std::vector<std::string>&)>& commit) {
  const auto first_partition = [&](int part) {
    return static_cast<int>(std::int64_t{part} * source.partitions / output.parts);
  };
  const auto write_part = [&](TaskContext& task) {
    std::string saved(task.saved_result);
    if (!saved.empty() && adopt(task, runtime.files(), output, decode<StagedPart>(saved))) return TaskOutput{{}, saved};
    const int part = task.id.partition;
    const OutputRange range{{first_partition(part), first_partition(part + 1)}, part == 0, true};
    return TaskOutput{{}, encode(stage_part(task, runtime.files(), source, output, range))};
  };

  std::vector<std::string> names(runtime.is_driver() ? static_cast<std::size_t>(output.parts) : 0);
  const auto keep_name = [&](const TaskReport& report) {
    names[static_cast<std::size_t>(report.id.partition)] = decode<StagedPart>(report.output.result).name;
  };
  Stage stage{
      .name = source.stage_name,
      .tasks = output.parts,
      .run = write_part,
      .place = [&](int part) { return source.partitions == 0 ? Placement{} : source.place(first_partition(part)); },
      .on_report = keep_name,
      .written_bytes = source.size_bytes,
      .saved_as = output.saved_as};
  if (source.release_before) stage.release_before = [&](int part) { source.release_before(first_partition(part)); };
  runtime.run_stage(stage, [&] {
    commit(names);
    return "";
  });
}

}  // namespace faro::detail
