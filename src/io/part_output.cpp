#include "io/part_output.hpp"

#include "base/checksum.hpp"
#include "net/message.hpp"

namespace faro::detail {
namespace {

/// What the lists of a commit take on the heap for each part, besides a few copies of its name.
constexpr std::size_t kBytesPerListedPart = 400;
constexpr std::size_t kCopiesOfName = 4;

/// What one task has staged. A checkpoint stores this.
struct StagedParts {
  /// As DirectoryTarget::commit() takes them, with a NUL between two.
  std::string names;
  std::uint64_t records = 0;
  /// Of all of them in turn. Taken only under a checkpoint.
  std::uint64_t checksum = 0;

  [[nodiscard]] std::vector<std::string> list() const {
    std::vector<std::string> all;
    for (std::size_t start = 0; start < names.size(); start += all.back().size() + 1) all.emplace_back(&names[start]);
    return all;
  }

  template <class Archive>
  void serialize(Archive& archive, unsigned) {
    archive& names& records& checksum;
  }
};

std::string staged_path(const PartOutput& output, const std::string& name) {
  return output.staging_path + '/' + name.substr(0, name.find('/'));
}

/// Whether the parts that an earlier run staged are still there, whole.
bool adopt(TaskContext& task, FileSystem& files, const PartOutput& output, const StagedParts& parts) {
  const Buffer buffer = task.memory.allocate(256 * kKiB);
  RunningChecksum checksum;
  std::uint64_t size_bytes = 0;
  for (const std::string& name : parts.list()) {
    if (files.fresh_status(staged_path(output, name)).type != FileStatus::Type::kRegular) return false;
    const std::unique_ptr<File> file = files.open(staged_path(output, name), FileSystem::Mode::kRead);
    while (const std::size_t size = file->read(buffer.as<char>())) {
      task.throw_if_cancelled();
      checksum.add({buffer.data(), size});
      size_bytes += size;
    }
  }
  if (checksum.value() != parts.checksum) return false;
  task.metrics.resumed_tasks = 1;
  task.metrics.records_out = parts.records;
  task.metrics.output_bytes = size_bytes;
  return true;
}

/// Writes the parts of one attempt, with one file open at a time.
class PartStager {
 public:
  PartStager(TaskContext& task, FileSystem& files, const OutputSource& source, const PartOutput& output)
      : task_(task), files_(files), source_(source), output_(output) {}

  [[nodiscard]] StagedParts stage(const OutputRange& range) {
    try {
      source_.write_range(
          task_, range, output_.compression, [this](std::string_view bytes) { envelope_->write(bytes); },
          [this](std::string_view directory) { open(directory); });
      close();
    } catch (...) {
      for (const std::string& name : staged_.list()) files_.remove_all(staged_path(output_, name));
      throw;
    }
    return {staged_.names, task_.metrics.records_out, checksum_.value()};
  }

 private:
  void open(std::string_view directory) {
    close();
    const std::string name = fmt::format("part-{}-attempt-{}", task_.id.partition, unique_name());
    if (!staged_.names.empty()) staged_.names += '\0';
    staged_.names += directory.empty() ? name : fmt::format("{}/{}", name, directory);
    if (staged_.names.capacity() > charged_bytes_) {
      charged_bytes_ = staged_.names.capacity();
      charge_ = task_.memory.reserve(kCopiesOfName * charged_bytes_);
    }
    file_ = files_.open(staged_path(output_, name),
                        output_.is_private ? FileSystem::Mode::kCreatePrivate : FileSystem::Mode::kCreate);
    if (output_.syncs) file_->write_behind();
    envelope_ = source_.open_envelope(task_.scratch, output_.compression, [this](std::string_view bytes) {
      if (!output_.saved_as.empty()) checksum_.add(bytes);
      file_->write_all(bytes);
    });
  }

  void close() {
    if (!file_) return;
    envelope_->finish();
    if (output_.syncs) file_->sync();
    std::exchange(file_, nullptr)->close();
  }

  TaskContext& task_;
  FileSystem& files_;
  const OutputSource& source_;
  const PartOutput& output_;
  StagedParts staged_;
  /// For the names, once they are many.
  std::size_t charged_bytes_ = 16 * kKiB;
  Buffer charge_;
  RunningChecksum checksum_;
  std::unique_ptr<File> file_;
  std::unique_ptr<Envelope> envelope_;
};

}  // namespace

void write_parts(Runtime& runtime, const OutputSource& source, const PartOutput& output,
                 const std::function<void(const std::vector<std::string>&)>& commit) {
  const auto partitions_of = [&](int part) { return IdRange::part_of(source.partitions, part, output.parts); };
  const auto write_part = [&](TaskContext& task) {
    std::string saved(task.saved_result);
    if (!saved.empty() && adopt(task, runtime.files(), output, decode<StagedParts>(saved)))
      return TaskOutput{{}, saved};
    const int part = task.id.partition;
    const OutputRange range{partitions_of(part), part == 0, true};
    return TaskOutput{{}, encode(PartStager(task, runtime.files(), source, output).stage(range))};
  };
  std::vector<StagedParts> staged(runtime.is_driver() ? static_cast<std::size_t>(output.parts) : 0);
  MemoryPool::SetAside listed(runtime.pool(), "the list of output files");
  const auto keep_names = [&](const TaskReport& report) {
    StagedParts& parts = staged[static_cast<std::size_t>(report.id.partition)];
    parts = decode<StagedParts>(report.output.result);
    if (!source.starts_own_parts) return;
    const auto count = static_cast<std::size_t>(std::ranges::count(parts.names, '\0')) + 1;
    listed.resize(listed.size() + count * kBytesPerListedPart + kCopiesOfName * parts.names.size());
  };
  Stage stage{
      .name = source.stage_name,
      .tasks = output.parts,
      .run = write_part,
      .place = [&](int part) { return source.partitions == 0 ? Placement{} : source.place(partitions_of(part).first); },
      .on_report = keep_names,
      .written_bytes = source.size_bytes,
      .saved_as = output.saved_as};
  if (source.release_before) stage.release_before = [&](int part) { source.release_before(partitions_of(part).first); };
  runtime.run_stage(stage, [&] {
    std::vector<std::string> names;
    for (StagedParts& parts : staged) std::ranges::move(std::exchange(parts, {}).list(), std::back_inserter(names));
    commit(names);
    return "";
  });
}

}  // namespace faro::detail
