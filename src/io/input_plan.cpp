#include "io/input_plan.hpp"

#include <algorithm>

#include "base/errors.hpp"
#include "base/host.hpp"
#include "net/message.hpp"
#include "scheduler/progress_display.hpp"
#include "scheduler/visibility.hpp"

namespace faro::detail {
namespace {

/// Positions left out after each file, for what opening it costs. Seeded placement rests on positions, so this never
/// changes.
constexpr std::uint64_t kFileGapBytes = 4 * kKiB;
/// A look at every file from every host would swamp a file server, and the files of a job are seldom in many places.
constexpr std::size_t kMostCheckedFiles = 32;

/// Collective.
std::vector<InputFile> list_on_driver(Runtime& runtime, const std::vector<std::string>& paths, const Format& format) {
  return decode<std::vector<InputFile>>(runtime.decide("the list of inputs", [&] {
    try {
      if (runtime.checkpoint() != nullptr) runtime.checkpoint()->watch_inputs(paths);
      const std::vector<InputFile> files = list_input_files(runtime.files(), paths, format, runtime.is_launched());
      for (const InputFile& file : files) {
        runtime.config().require_no_run_file(file.path, "input");
        if (runtime.checkpoint() != nullptr) runtime.checkpoint()->require_not_own(file.path);
      }
      return encode(files);
    } catch (const IoError& error) {
      if (runtime.cluster().hosts == 1) throw;
      fail(kIo, "{} (on {})", error.what(), host_name());
    }
  }));
}

/// Evenly spaced, and ending with the last. Streams are for the driver alone.
std::vector<SharedPath> files_to_check(const std::vector<InputFile>& files) {
  std::vector<SharedPath> checked;
  const std::size_t step = divide_up(files.size(), kMostCheckedFiles);
  for (std::size_t index = 0; index < files.size(); ++index) {
    const InputFile& file = files[index];
    if (file.kind == InputFile::Kind::kStream || (index % step != 0 && index + 1 != files.size())) continue;
    checked.push_back({file.path, "the input " + file.path});
  }
  return checked;
}

/// Running out of this kind of room gives no error that faro could report: the kernel ends the job.
void warn_if_memory_may_fill(const Runtime& runtime, std::uint64_t input_bytes) {
  const Cluster& cluster = runtime.cluster();
  if (!runtime.is_driver() || !cluster.memory_bounds_scratch || input_bytes <= cluster.scratch_free_bytes) return;
  runtime.log().write(LogLevel::kWarning,
                      "scratch is in memory, of which the job has {} to spare, and the input is {}: if the job is "
                      "killed, ask for more memory, or name a disk with --scratch",
                      describe_size(cluster.scratch_free_bytes), describe_size(input_bytes));
}

std::vector<std::string> facts_of(const std::vector<InputFile>& files) {
  constexpr std::int64_t kNanosecondsInSecond = 1'000'000'000;
  std::vector<std::string> facts;
  for (const InputFile& file : files) {
    if (file.kind == InputFile::Kind::kStream) {
      fail(kBadUsage, "{} cannot be read twice, so a checkpoint is of no use: save it as a file first", file.name());
    }
    facts.push_back(fmt::format("{} ({} bytes, modified at {}.{:09})", file.path, file.size_bytes,
                                file.modified_ns / kNanosecondsInSecond, file.modified_ns % kNanosecondsInSecond));
  }
  return facts;
}

}  // namespace

InputPlan::InputPlan(Runtime& runtime, const std::vector<std::string>& paths, const Format& format)
    : decoded_(runtime),
      memory_(runtime.pool(), "the list of input files"),
      files_(list_on_driver(runtime, paths, format)) {
  if (runtime.checkpoint() != nullptr) runtime.checkpoint()->require_same("input", facts_of(files_));
  require_on_every_host(runtime, files_to_check(files_));
  if (std::ranges::count(files_, FileSystem::kStandardStream, &InputFile::path) != 0) {
    runtime.progress().yield_to_standard_input();
  }
  std::size_t list_bytes = 0;
  for (const InputFile& file : files_) list_bytes += sizeof file + file.path.size() + 3 * sizeof(std::uint64_t);
  memory_.resize(list_bytes);
  decoded_.fill(files_, format);
  for (const InputFile& file : files_) runtime.run_metrics().add_input(file.name(), file.size_bytes);

  starts_.reserve(files_.size() + 1);
  starts_.push_back(0);
  for (const InputFile& file : files_) starts_.push_back(starts_.back() + file.size_bytes + kFileGapBytes);
  if (!files_.empty()) starts_.back() -= kFileGapBytes;
  warn_if_memory_may_fill(runtime, starts_.back());

  split_bytes_ = runtime.plan_number("the split size", runtime.sizing().split_bytes(starts_.back()));
  const std::uint64_t splits = divide_up(starts_.back(), split_bytes_);
  if (splits > kMaxPartitions)
    fail(kBadUsage, "input.split_size gives {} splits, and the most is {}", splits, kMaxPartitions);
}

void InputPlan::check_unchanged() const {
  for (const InputFile& file : files_) {
    if (file.kind != InputFile::Kind::kStream) file.check_unchanged(runtime().files().status(file.path));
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

std::string InputPlan::describe_split(int index) const {
  const ByteRange range = split(index);
  if (files_.empty() || range.size() == 0) return "an empty input";
  std::size_t first = file_at(range.begin);
  const std::size_t last = file_at(range.end - 1);
  if (first != last && range.begin >= file_range(first).end) ++first;
  std::string text = files_[first].name();
  if (range.begin > file_range(first).begin)
    text += fmt::format(" from byte {}", range.begin - file_range(first).begin);
  return first == last ? text : fmt::format("{} up to {}", text, files_[last].name());
}

Placement InputPlan::placement_at(std::uint64_t position) const {
  const std::size_t file = file_at(position);
  if (files_[file].kind == InputFile::Kind::kPlain) return {};
  return {decoded_.map_rank(decoded_.map_at(files_[file].decoded_offset + position - starts_[file])), false};
}

}  // namespace faro::detail
