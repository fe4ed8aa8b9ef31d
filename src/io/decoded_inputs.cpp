#include "io/decoded_inputs.hpp"

#include <algorithm>
#include <optional>
#include <span>
#include <utility>

#include "formats/compression/compressed_frames.hpp"
#include "formats/compression/decoder.hpp"
#include "formats/text/text_rules.hpp"
#include "io/byte_spool.hpp"
#include "net/message.hpp"
#include "scheduler/dry_run.hpp"

namespace faro::detail {
namespace {

/// It decides only how work is divided, and whether the spool is compressed.
constexpr std::uint64_t kGuessedCompressionRatio = 4;
/// Opening a file costs about as much as decoding this much of it.
constexpr std::uint64_t kOpeningBytes = kKiB;

/// Whole frames of a file, or all of a stream.
struct Piece {
  InputFile* file;
  ByteRange range;

  [[nodiscard]] bool is_stream() const { return file->kind == InputFile::Kind::kStream; }
};

struct Work {
  std::vector<Piece> pieces;
  std::vector<std::span<const Piece>> tasks;

  [[nodiscard]] std::span<const Piece> of(int task) const { return tasks[static_cast<std::size_t>(task)]; }
};

/// What one task made.
struct DecodedPieces {
  int rank = 0;
  std::vector<std::uint64_t> sizes;

  template <class Archive>
  void serialize(Archive& archive, unsigned) {
    archive& rank& sizes;
  }
};

class StreamSource final : public ByteSource {
 public:
  explicit StreamSource(std::unique_ptr<File> file) : file_(std::move(file)) {}
  std::size_t read(std::span<char> into) override { return file_->read(into); }

 private:
  std::unique_ptr<File> file_;
};

/// Collective. Where each of `files` can be cut.
std::vector<std::vector<std::uint64_t>> find_cuts(Runtime& runtime, const std::vector<const InputFile*>& files,
                                                  std::uint64_t spacing) {
  std::vector<std::vector<std::uint64_t>> cuts(files.size());
  if (files.empty()) return cuts;
  const auto walk = [&](TaskContext& task) {
    const InputFile& file = *files[static_cast<std::size_t>(task.id.partition)];
    const std::unique_ptr<File> opened = runtime.files().open(file.path, FileSystem::Mode::kRead);
    return TaskOutput{{}, encode(find_frame_starts(task, *opened, spacing))};
  };
  const auto keep = [&](TaskReport& report) {
    cuts[static_cast<std::size_t>(report.id.partition)] = decode<std::vector<std::uint64_t>>(report.output.result);
  };
  const Stage stage{.name = "find frames", .tasks = static_cast<int>(files.size()), .run = walk, .on_report = keep};
  return decode<decltype(cuts)>(runtime.run_stage(stage, [&] { return encode(cuts); }));
}

/// Collective.
std::vector<Piece> cut_pieces(Runtime& runtime, std::vector<InputFile>& files, std::uint64_t task_bytes) {
  const auto is_cut = [&](const InputFile& file) {
    return file.kind == InputFile::Kind::kFramed && file.size_bytes > task_bytes;
  };
  std::vector<const InputFile*> large;
  for (const InputFile& file : files) {
    if (is_cut(file)) large.push_back(&file);
  }
  const std::vector<std::vector<std::uint64_t>> cuts = find_cuts(runtime, large, task_bytes);

  std::vector<Piece> pieces;
  auto next_cuts = cuts.begin();
  for (InputFile& file : files) {
    if (file.kind == InputFile::Kind::kPlain) continue;
    std::uint64_t begin = 0;
    if (is_cut(file)) {
      for (const std::uint64_t cut : *next_cuts++) pieces.push_back({&file, {std::exchange(begin, cut), cut}});
    }
    pieces.push_back({&file, {begin, file.size_bytes}});
  }
  return pieces;
}

/// A stream has a task to itself, since it may wait.
std::vector<std::span<const Piece>> pack(std::span<const Piece> pieces, std::uint64_t task_bytes) {
  std::vector<std::span<const Piece>> tasks;
  while (!pieces.empty()) {
    std::size_t count = 1;
    std::uint64_t bytes = pieces.front().range.size() + kOpeningBytes;
    for (; count < pieces.size() && !pieces.front().is_stream() && !pieces[count].is_stream(); ++count) {
      bytes += pieces[count].range.size() + kOpeningBytes;
      if (bytes > task_bytes) break;
    }
    tasks.push_back(pieces.first(count));
    pieces = pieces.subspan(count);
  }
  return tasks;
}

std::unique_ptr<ByteSource> open_piece(FileSystem& files, const Piece& piece) {
  std::unique_ptr<File> file = files.open(piece.file->path, FileSystem::Mode::kRead);
  if (piece.is_stream()) return std::make_unique<StreamSource>(std::move(file));
  piece.file->check_unchanged(file->status());
  return std::make_unique<FileRange>(std::move(file), piece.range.begin, piece.range.size());
}

TaskOutput decode_pieces(TaskContext& task, std::span<const Piece> pieces, const Format& format,
                         const ShuffleFiles& spool, Codec codec) {
  ByteSpoolWriter writer(task, spool, codec);
  const Buffer buffer = task.memory.allocate(256 * kKiB);
  DecodedPieces made{spool.runtime().rank()};
  for (const Piece& piece : pieces) {
    const std::unique_ptr<ByteSource> source = open_piece(spool.runtime().files(), piece);
    const auto decoded = open_decoded(task.memory, *source, piece.file->name(), piece.range.begin);
    std::uint64_t& piece_bytes = made.sizes.emplace_back();
    while (const std::size_t size = decoded->read(buffer.as<char>())) {
      task.throw_if_cancelled();
      if (piece.range.begin == 0 && piece_bytes == 0) require_text(format, {buffer.data(), size}, piece.file->name());
      writer.write({buffer.data(), size});
      piece_bytes += size;
    }
  }
  return {writer.commit().status, encode(made)};
}

}  // namespace

void DecodedInputs::fill(std::vector<InputFile>& files, const Format& format) {
  Runtime& runtime = spool_.runtime();
  std::uint64_t guessed_bytes = 0;
  for (const InputFile& file : files) {
    const bool is_plain = file.kind == InputFile::Kind::kPlain;
    const std::uint64_t guess = is_plain ? 0 : kGuessedCompressionRatio * (file.size_bytes + kOpeningBytes);
    guessed_bytes += guess;
    if (DryRun* const dry_run = runtime.dry_run()) {
      dry_run->note_input(file.size_bytes, file.kind == InputFile::Kind::kStream ? std::nullopt : std::optional(guess));
    }
  }
  if (guessed_bytes == 0) return;
  const std::uint64_t task_bytes = runtime.plan_number(
      "the size of a decoding task", divide_up(runtime.sizing().split_bytes(guessed_bytes), kGuessedCompressionRatio));
  const Codec codec = runtime.sizing().spool_codec(guessed_bytes);
  const auto work = std::make_shared<Work>(Work{cut_pieces(runtime, files, task_bytes)});
  const std::vector<Piece>& pieces = work->pieces;
  work->tasks = pack(pieces, task_bytes);
  const auto reads_stream = [work](int task) { return work->of(task).front().is_stream(); };

  std::vector<DecodedPieces> made(work->tasks.size());
  const auto keep = [&](const TaskReport& report) {
    made[static_cast<std::size_t>(report.id.partition)] = decode<DecodedPieces>(report.output.result);
  };
  const Stage stage{
      .name = "decode",
      .tasks = static_cast<int>(made.size()),
      .run = [this, work, format, codec](
                 TaskContext& task) { return decode_pieces(task, work->of(task.id.partition), format, spool_, codec); },
      .shuffle = spool_.id(),
      .place =
          [reads_stream](int task) {
            return reads_stream(task) ? Placement{kDriverRank, true} : Placement{};
          },
      .on_report = keep,
      .can_repeat = std::not_fn(reads_stream),
      .written_bytes = guessed_bytes};
  made = decode<decltype(made)>(runtime.run_stage(stage, [&] { return encode(made); }));
  recipe_.emplace(runtime, stage);

  auto piece = pieces.begin();
  std::uint64_t end = 0;
  for (const DecodedPieces& map : made) {
    for (const std::uint64_t size : map.sizes) {
      if (piece->range.begin == 0) piece->file->decoded_offset = end;
      end += size;
      piece->file->size_bytes = end - piece->file->decoded_offset;
      ++piece;
    }
    starts_.push_back(end);
    ranks_.push_back(map.rank);
  }
}

int DecodedInputs::map_at(std::uint64_t offset) const {
  return static_cast<int>(std::upper_bound(starts_.begin(), starts_.end() - 1, offset) - starts_.begin()) - 1;
}

ByteRange DecodedInputs::map_range(int map) const {
  return {starts_[static_cast<std::size_t>(map)], starts_[static_cast<std::size_t>(map) + 1]};
}

}  // namespace faro::detail
