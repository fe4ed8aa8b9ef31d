#include "io/decoded_inputs.hpp"

#include <algorithm>
#include <functional>
#include <numeric>
#include <utility>

#include "io/byte_spool.hpp"
#include "io/file_pieces.hpp"
#include "scheduler/broadcast.hpp"

namespace faro::detail {
namespace {

/// It decides only how work is divided, and whether the spool is compressed.
constexpr std::uint64_t kGuessedCompressionRatio = 4;
constexpr std::size_t kOffsetsPerMessage = 65536;

/// What one task made. A checkpoint stores this.
struct DecodedPieces {
  int rank = 0;
  std::vector<std::uint64_t> sizes;

  template <class Archive>
  void serialize(Archive& archive, unsigned) {
    archive& rank& sizes;
  }
};

/// About how many bytes the file makes in scratch.
std::uint64_t guess_spooled_bytes(const InputFile& file) {
  return file.kind == InputFile::Kind::kPlain ? 0 : kGuessedCompressionRatio * (file.stored_bytes + kOpeningBytes);
}

std::uint64_t guess_spooled_bytes(const FileList& files) {
  std::uint64_t total = 0;
  files.for_each([&](std::size_t, const InputFile& file) { total += guess_spooled_bytes(file); });
  return total;
}

void announce_inputs(Observer& observer, const FileList& files) {
  files.for_each([&](std::size_t, const InputFile& file) {
    const bool is_plain = file.kind == InputFile::Kind::kPlain;
    const std::uint64_t decoded_bytes = is_plain ? file.stored_bytes : guess_spooled_bytes(file);
    observer.input_listed(file.stored_bytes,
                          file.kind == InputFile::Kind::kStream ? std::nullopt : std::optional(decoded_bytes),
                          !is_plain);
    if (file.path == FileSystem::kStandardStream) observer.standard_input_used();
  });
}

TaskOutput decode_pieces(TaskContext& task, const DecodingTasks& tasks, const Format& format, const ShuffleFiles& spool,
                         Codec codec) {
  ByteSpoolWriter writer(task, spool, codec);
  const Buffer buffer = task.memory.allocate(256 * kKiB);
  DecodedPieces made{spool.runtime().rank()};
  tasks.for_each_piece(task.id.partition, [&](const Piece& piece) {
    const std::unique_ptr<ByteSource> decoded = open_decoded(spool.runtime(), task.memory, piece, format);
    std::uint64_t& piece_bytes = made.sizes.emplace_back();
    while (const std::size_t size = decoded->read(buffer.as<char>())) {
      task.throw_if_cancelled();
      writer.write({buffer.data(), size});
      piece_bytes += size;
    }
  });
  return {writer.commit().status, encode(made)};
}

}  // namespace

std::uint64_t DecodedInputs::task_bytes() const {
  const std::uint64_t guessed_bytes = guess_spooled_bytes(files_);
  return guessed_bytes == 0 ? 0
                            : divide_up(spool_.runtime().sizing().split_bytes(guessed_bytes), kGuessedCompressionRatio);
}

void DecodedInputs::fill(const Format& format, std::uint64_t task_bytes) {
  Runtime& runtime = spool_.runtime();
  announce_inputs(runtime.observer(), files_);
  const std::uint64_t guessed_bytes = guess_spooled_bytes(files_);
  if (guessed_bytes == 0) return;

  const Codec codec = runtime.sizing().spool_codec(guessed_bytes);
  const auto tasks =
      std::make_shared<const DecodingTasks>(files_, find_frame_cuts(runtime, files_, format, task_bytes), task_bytes);
  const auto reads_stream = [tasks](int task) { return tasks->reads_stream(task); };

  // Sizes are noted one place on, so that their running sums are the starts.
  memory_.resize(files_.size() * sizeof(std::uint64_t));
  file_starts_.resize(files_.size() + 1);
  starts_.resize(static_cast<std::size_t>(tasks->count()) + 1);
  ranks_.resize(starts_.size() - 1);
  const auto keep = [&](const TaskReport& report) {
    const auto made = decode<DecodedPieces>(report.output.result);
    const auto map = static_cast<std::size_t>(report.id.partition);
    auto size = made.sizes.begin();
    tasks->for_each_piece(report.id.partition,
                          [&](const Piece& piece) { file_starts_[piece.file_index + 1] += *size++; });
    starts_[map + 1] = std::reduce(made.sizes.begin(), made.sizes.end());
    ranks_[map] = made.rank;
  };
  const Stage stage{.name = "decode",
                    .tasks = tasks->count(),
                    .run = [this, tasks, format,
                            codec](TaskContext& task) { return decode_pieces(task, *tasks, format, spool_, codec); },
                    .shuffle = spool_.id(),
                    .place =
                        [reads_stream](int task) {
                          return reads_stream(task) ? Placement{kDriverRank, true} : Placement{};
                        },
                    .on_report = keep,
                    .can_repeat = std::not_fn(reads_stream),
                    .written_bytes = guessed_bytes,
                    .runs_user_code = false};
  runtime.run_stage(stage);
  lineage_.emplace(runtime, stage);
  broadcast(runtime, "the ranks of the decoded inputs", ranks_, kOffsetsPerMessage);
  for (std::vector<std::uint64_t>* starts : {&file_starts_, &starts_}) {
    std::partial_sum(starts->begin(), starts->end(), starts->begin());
    broadcast(runtime, "the sizes of the decoded inputs", *starts, kOffsetsPerMessage);
  }
}

int DecodedInputs::map_at(std::uint64_t offset) const {
  return static_cast<int>(std::upper_bound(starts_.begin(), starts_.end() - 1, offset) - starts_.begin()) - 1;
}

ByteRange DecodedInputs::map_range(int map) const {
  return {starts_[static_cast<std::size_t>(map)], starts_[static_cast<std::size_t>(map) + 1]};
}

}  // namespace faro::detail
