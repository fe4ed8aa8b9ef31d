#include "io/whole_file_splits.hpp"

#include <algorithm>
#include <limits>

#include "io/file_pieces.hpp"
#include "net/message.hpp"
#include "scheduler/broadcast.hpp"

namespace faro::detail {
namespace {

/// Each file then has 512 GiB of positions, or more.
constexpr std::size_t kMostWholeFiles = std::size_t{1} << 24;
constexpr std::size_t kMostSampledFiles = 4;
/// Several of the largest blocks that a codec writes.
constexpr std::uint64_t kSampledStoredBytes = 512 * kKiB;
constexpr std::uint64_t kMostSampledBytes = 32 * kMiB;
/// A map task needs the rest of its share for its writer and its longest record.
constexpr std::size_t kSharePerDecoder = 4;
constexpr std::size_t kSizesPerMessage = 65536;

/// Adds the piece's decoded bytes to `size_bytes`, until that is `most_bytes`.
void count_decoded(const Runtime& runtime, const TaskResources& task, const Piece& piece, const Format& format,
                   std::uint64_t& size_bytes, std::uint64_t most_bytes = std::numeric_limits<std::uint64_t>::max()) {
  const Buffer buffer = task.memory.allocate(64 * kKiB);
  const std::unique_ptr<ByteSource> decoded = open_decoded(runtime, task.memory, piece, format);
  for (std::size_t size = 1; size != 0 && size_bytes < most_bytes; size_bytes += size) {
    task.throw_if_cancelled();
    size = decoded->read(buffer.as<char>());
  }
}

bool has_enough_files(const Runtime& runtime, const FileList& files) {
  std::uint64_t total_bytes = 0;
  std::uint64_t largest_bytes = 0;
  bool has_stream = false;
  files.for_each([&](std::size_t, const InputFile& file) {
    total_bytes += file.stored_bytes;
    largest_bytes = std::max(largest_bytes, file.stored_bytes);
    has_stream = has_stream || file.kind == InputFile::Kind::kStream;
  });
  const auto threads = static_cast<std::uint64_t>(runtime.cluster().total_threads());
  return !has_stream && files.size() <= kMostWholeFiles && largest_bytes <= total_bytes / (2 * threads);
}

/// Decodes the starts of a few files.
DecodingTrial try_decoding(Runtime& runtime, const FileList& files, const Format& format) {
  std::vector<std::size_t> encoded;
  files.for_each([&](std::size_t index, const InputFile& file) {
    const bool is_due = index * kMostSampledFiles >= encoded.size() * files.size();
    if (is_due && file.kind != InputFile::Kind::kPlain) encoded.push_back(index);
  });

  using Sizes = std::pair<std::uint64_t, std::uint64_t>;
  const auto decode_start = [&](TaskContext& task) {
    const std::size_t index = encoded[static_cast<std::size_t>(task.id.partition)];
    const InputFile file = FileList::Cursor(files).at(index);
    Sizes sizes{std::min(file.stored_bytes, kSampledStoredBytes), 0};
    try {
      count_decoded(runtime, task, {file, index, {0, sizes.first}}, format, sizes.second, kMostSampledBytes);
    } catch (const Error& error) {
      // The start of a file ends in the middle of a block. Any true fault is met again by the task that reads it.
      if (error.kind() != kBadData) throw;
    }
    return TaskOutput{{}, encode(sizes)};
  };
  Sizes total{1, 0};
  std::uint64_t memory_bytes = 0;
  const auto add = [&](const TaskReport& report) {
    const auto [stored_bytes, decoded_bytes] = decode<Sizes>(report.output.result);
    total = {total.first + stored_bytes, total.second + decoded_bytes};
    memory_bytes = std::max(memory_bytes, report.metrics.peak_task_memory_bytes);
  };
  const Stage stage{.name = "estimate",
                    .tasks = static_cast<int>(encoded.size()),
                    .run = decode_start,
                    .on_report = add,
                    .runs_when_dry = true,
                    .runs_user_code = false};
  const auto [percent, most_bytes] = decode<Sizes>(
      runtime.run_stage(stage, [&] { return encode(Sizes(100 * total.second / total.first, memory_bytes)); }));
  return {std::max<std::uint64_t>(percent, 100), most_bytes <= runtime.cluster().share_bytes() / kSharePerDecoder};
}

}  // namespace

DecodingTrial try_whole_file_splits(Runtime& runtime, const FileList& files, const Format& format) {
  return has_enough_files(runtime, files) ? try_decoding(runtime, files, format) : DecodingTrial{};
}

std::vector<WholeFileSplit> find_whole_file_splits(Runtime& runtime, const FileList& files,
                                                   const DecodingTrial& trial) {
  const std::uint64_t percent = runtime.plan_number("the expansion of the inputs", trial.expansion_percent);
  const auto size_of = [percent](const InputFile& file) {
    return file.kind == InputFile::Kind::kPlain ? file.stored_bytes : file.stored_bytes * percent / 100;
  };
  // Opening a file costs something too, so that tasks share many empty ones.
  std::uint64_t work_bytes = 0;
  files.for_each([&](std::size_t, const InputFile& file) {
    runtime.observer().input_listed(file.stored_bytes, size_of(file), false);
    work_bytes += size_of(file) + kOpeningBytes;
  });
  const std::uint64_t split_bytes = runtime.plan_number("the split size", runtime.sizing().split_bytes(work_bytes));

  // A file goes to the split that its middle falls in.
  std::vector<WholeFileSplit> splits;
  std::uint64_t before = 0;
  std::uint64_t last_number = 0;
  files.for_each([&](std::size_t index, const InputFile& file) {
    const std::uint64_t number = (before + size_of(file) / 2) / split_bytes;
    if (std::exchange(last_number, number) != number || splits.empty()) splits.push_back({index});
    splits.back().size_bytes += size_of(file);
    before += size_of(file) + kOpeningBytes;
  });
  return splits;
}

std::vector<std::uint64_t> measure_files(Runtime& runtime, const FileList& files, const Format& format,
                                         const std::vector<WholeFileSplit>& splits) {
  using Sizes = std::vector<std::uint64_t>;
  const auto measure = [&](TaskContext& task) {
    const auto split = static_cast<std::size_t>(task.id.partition);
    const std::size_t end = split + 1 == splits.size() ? files.size() : splits[split + 1].first_file;
    FileList::Cursor cursor(files);
    Sizes sizes;
    for (std::size_t index = splits[split].first_file; index < end; ++index) {
      const InputFile& file = cursor.at(index);
      const bool is_plain = file.kind == InputFile::Kind::kPlain;
      sizes.push_back(is_plain ? file.stored_bytes : 0);
      if (!is_plain) count_decoded(runtime, task, {file, index, {0, file.stored_bytes}}, format, sizes.back());
    }
    return TaskOutput{{}, encode(sizes)};
  };
  Sizes sizes(files.size());
  const auto keep = [&](const TaskReport& report) {
    std::ranges::copy(decode<Sizes>(report.output.result),
                      &sizes[splits[static_cast<std::size_t>(report.id.partition)].first_file]);
  };
  runtime.run_stage({.name = "measure",
                     .tasks = static_cast<int>(splits.size()),
                     .run = measure,
                     .on_report = keep,
                     .runs_user_code = false});
  broadcast(runtime, "the sizes of the inputs", sizes, kSizesPerMessage);
  return sizes;
}

}  // namespace faro::detail
