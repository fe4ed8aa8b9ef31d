#include "formats/input_plan.hpp"

#include <algorithm>
#include <utility>

#include "formats/byte_spool.hpp"
#include "formats/decoder.hpp"
#include "net/message.hpp"

namespace faro::detail {
namespace {

/// Positions left out after each file, for what opening it costs. Seeded placement rests on positions, so this never
/// changes.
constexpr std::uint64_t kFileGapBytes = 4 * kKiB;
/// Only decides whether the spool is compressed.
constexpr std::uint64_t kGuessedCompressionRatio = 4;

TaskOutput spool_file(TaskContext& task, const InputFile& file, const ShuffleFiles& spool, Codec codec) {
  const auto decoded =
      open_decoded(task.memory, spool.runtime().files().open(file.path, FileSystem::Mode::kRead), file.name());
  ByteSpoolWriter writer(task, spool, codec);
  const Buffer buffer = task.memory.allocate(256 * kKiB);
  while (const std::size_t size = decoded->read(buffer.as<char>())) writer.write({buffer.data(), size});
  return writer.commit();
}

}  // namespace

InputPlan::InputPlan(Runtime& runtime, const std::vector<std::string>& paths)
    : spool_(runtime), memory_(runtime.pool(), "the list of input files") {
  files_ = decode<std::vector<InputFile>>(runtime.decide(
      "the list of inputs", [&] { return encode(list_input_files(runtime.files(), paths, runtime.is_launched())); }));
  std::size_t list_bytes = 0;
  for (const InputFile& file : files_) list_bytes += sizeof file + file.path.size() + 3 * sizeof(std::uint64_t);
  memory_.resize(list_bytes);
  spool_streams();

  starts_.reserve(files_.size() + 1);
  starts_.push_back(0);
  for (const InputFile& file : files_) starts_.push_back(starts_.back() + file.size_bytes + kFileGapBytes);
  if (!files_.empty()) starts_.back() -= kFileGapBytes;

  split_bytes_ = runtime.sizing().split_bytes(starts_.back());
  const std::uint64_t splits = divide_up(starts_.back(), split_bytes_);
  if (splits > kMaxPartitions) fail("input.split_size gives {} splits, and the most is {}", splits, kMaxPartitions);
}

void InputPlan::spool_streams() {
  std::vector<InputFile*> streams;
  std::uint64_t guessed_bytes = 0;
  for (InputFile& file : files_) {
    if (file.kind == InputFile::Kind::kPlain) continue;
    file.spool_map = static_cast<int>(streams.size());
    streams.push_back(&file);
    guessed_bytes += kGuessedCompressionRatio * file.size_bytes;
  }
  if (streams.empty()) return;

  const Codec codec = runtime().sizing().shuffle_codec(guessed_bytes);
  const auto stream = [&](int index) -> InputFile& { return *streams[static_cast<std::size_t>(index)]; };
  std::vector<int> ranks(streams.size());
  std::vector<std::uint64_t> sizes(streams.size());
  const Stage stage{
      .name = "decode",
      .tasks = static_cast<int>(streams.size()),
      .run = [&](TaskContext& task) { return spool_file(task, stream(task.id.partition), spool_, codec); },
      .shuffle = spool_.id(),
      .place =
          [&](int index) {
            return stream(index).kind == InputFile::Kind::kStream ? Placement{kDriverRank, true} : Placement{};
          },
      .on_report =
          [&](const TaskReport& report) {
            ranks[static_cast<std::size_t>(report.id.partition)] = report.rank;
            sizes[static_cast<std::size_t>(report.id.partition)] = ByteSpoolWriter::size_in(report.output);
          }};
  std::tie(ranks, sizes) = decode<std::pair<decltype(ranks), decltype(sizes)>>(
      runtime().run_stage(stage, [&] { return encode(std::pair(ranks, sizes)); }));
  for (std::size_t index = 0; index < streams.size(); ++index) {
    streams[index]->spool_rank = ranks[index];
    streams[index]->size_bytes = sizes[index];
  }
}

ByteRange InputPlan::file_range(std::size_t file) const {
  return {starts_[file], starts_[file] + files_[file].size_bytes};
}

std::size_t InputPlan::file_at(std::uint64_t position) const {
  return static_cast<std::size_t>(std::upper_bound(starts_.begin(), starts_.end() - 1, position) - starts_.begin()) - 1;
}

int InputPlan::split_count() const { return static_cast<int>(divide_up(starts_.back(), split_bytes_)); }

ByteRange InputPlan::split(int index) const {
  const std::uint64_t begin = static_cast<std::uint64_t>(index) * split_bytes_;
  return {begin, std::min(begin + split_bytes_, starts_.back())};
}

std::uint64_t InputPlan::split_data_bytes(int index) const {
  const auto data_before = [this](std::uint64_t position) {
    const std::size_t file = file_at(position);
    return std::min(position, file_range(file).end) - file * kFileGapBytes;
  };
  return data_before(split(index).end) - data_before(split(index).begin);
}

Placement InputPlan::placement(int index) const { return {files_[file_at(split(index).begin)].spool_rank, false}; }

}  // namespace faro::detail
