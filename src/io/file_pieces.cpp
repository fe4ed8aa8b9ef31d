#include "io/file_pieces.hpp"

#include <algorithm>
#include <limits>
#include <utility>

#include "formats/compression/compressed_frames.hpp"
#include "formats/compression/decoder.hpp"
#include "formats/text/text_decoder.hpp"
#include "io/unchanged.hpp"
#include "net/message.hpp"

namespace faro::detail {
namespace {

class StreamSource final : public ByteSource {
 public:
  explicit StreamSource(std::unique_ptr<File> file) : file_(std::move(file)) {}
  std::size_t read(std::span<char> into) override { return file_->read(into); }

 private:
  std::unique_ptr<File> file_;
};

std::unique_ptr<ByteSource> open_stored(const Runtime& runtime, const Piece& piece) {
  if (piece.is_stream())
    return std::make_unique<StreamSource>(runtime.files().open(piece.file.path, FileSystem::Mode::kRead));
  return std::make_unique<FileRange>(open_unchanged(runtime, piece.file), piece.range.begin, piece.range.size());
}

std::unique_ptr<DecoderInput> open_decompressed(const Runtime& runtime, TaskMemory& memory, const Piece& piece,
                                                const Format& format) {
  auto stored =
      std::make_unique<DecoderInput>(memory, open_stored(runtime, piece), piece.file.name(), piece.range.begin);
  const InputCodec codec = codec_of(format, piece.file.path, stored->unread());
  if (codec == InputCodec::kNone) return stored;
  const bool ends_file = piece.range.end == piece.file.stored_bytes;
  return std::make_unique<DecoderInput>(memory,
                                        codec == InputCodec::kGzip
                                            ? make_gzip_decoder(memory, std::move(stored), ends_file)
                                            : make_frame_decoder(memory, std::move(stored), codec),
                                        piece.file.name());
}

}  // namespace

std::unique_ptr<ByteSource> open_decoded(const Runtime& runtime, TaskMemory& memory, const Piece& piece,
                                         const Format& format) {
  std::unique_ptr<DecoderInput> input = open_decompressed(runtime, memory, piece, format);
  if (piece.range.begin != 0) return input;
  require_readable(format, input->unread(), input->name());
  return decode_text(memory, std::move(input), format);
}

DecodingTasks::DecodingTasks(const FileList& files, FrameCuts cuts, std::uint64_t task_bytes)
    : files_(files), cuts_(std::move(cuts)) {
  std::uint64_t bytes = 0;
  walk({.pieces = std::numeric_limits<std::size_t>::max()}, [&](const Piece& piece) {
    bytes += piece.range.size() + kOpeningBytes;
    if (tasks_.empty() || tasks_.back().is_stream || piece.is_stream() || bytes > task_bytes) {
      tasks_.push_back({piece.file_index, piece.range.begin, 0, piece.is_stream()});
      bytes = piece.range.size() + kOpeningBytes;
    }
    ++tasks_.back().pieces;
  });
}

FrameCuts find_frame_cuts(Runtime& runtime, const FileList& files, const Format& format, std::uint64_t spacing) {
  using Cuts = std::vector<std::uint64_t>;
  std::vector<std::size_t> large;
  files.for_each([&](std::size_t index, const InputFile& file) {
    if (file.kind == InputFile::Kind::kFramed && file.stored_bytes > spacing) large.push_back(index);
  });
  if (large.empty()) return {};
  const auto find = [&](TaskContext& task) {
    const std::size_t index = large[static_cast<std::size_t>(task.id.partition)];
    const InputFile file = FileList::Cursor(files).at(index);
    // Only its start shows that text must be converted, so one task decodes all of that.
    const bool is_whole =
        format.require_text &&
        needs_text_decoding(
            format, open_decompressed(runtime, task.memory, {file, index, {0, file.stored_bytes}}, format)->unread());
    return TaskOutput{{}, encode(is_whole ? Cuts() : find_frame_starts(task, *open_unchanged(runtime, file), spacing))};
  };
  std::vector<Cuts> cuts(large.size());
  const auto keep = [&](TaskReport& report) {
    cuts[static_cast<std::size_t>(report.id.partition)] = decode<Cuts>(report.output.result);
  };
  const Stage stage{.name = "find frames",
                    .tasks = static_cast<int>(large.size()),
                    .run = find,
                    .on_report = keep,
                    .runs_user_code = false};
  cuts = decode<std::vector<Cuts>>(runtime.run_stage(stage, [&] { return encode(cuts); }));
  FrameCuts by_file;
  for (std::size_t index = 0; index < large.size(); ++index) {
    if (!cuts[index].empty()) by_file[large[index]] = std::move(cuts[index]);
  }
  return by_file;
}

void DecodingTasks::for_each_piece(int task, const std::function<void(const Piece&)>& visit) const {
  walk(tasks_[static_cast<std::size_t>(task)], visit);
}

void DecodingTasks::walk(const Run& run, const std::function<void(const Piece&)>& visit) const {
  FileList::Cursor cursor(files_);
  std::size_t index = run.first_file;
  std::uint64_t begin = run.first_offset;
  for (std::size_t left = run.pieces; left != 0 && index < files_.size();) {
    const InputFile& file = cursor.at(index);
    std::uint64_t end = file.stored_bytes;
    if (const auto cuts = cuts_.find(index); cuts != cuts_.end() && begin < cuts->second.back()) {
      end = *std::ranges::upper_bound(cuts->second, begin);
    }
    if (file.kind != InputFile::Kind::kPlain) {
      visit({file, index, {begin, end}});
      --left;
    }
    begin = end == file.stored_bytes ? 0 : end;
    if (begin == 0) ++index;
  }
}

}  // namespace faro::detail
