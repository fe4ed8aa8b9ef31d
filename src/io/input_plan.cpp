#include "io/input_plan.hpp"

#include <algorithm>

#include "base/errors.hpp"
#include "io/input_survey.hpp"
#include "io/unchanged.hpp"

namespace faro::detail {
namespace {

/// Positions left out after each file, for what opening it costs. Seeded placement rests on positions, so this never
/// changes.
constexpr std::uint64_t kFileGapBytes = 4 * kKiB;

/// Running out of this kind of room gives no error that faro could report: the kernel ends the job.
void warn_if_memory_may_fill(const Runtime& runtime, std::uint64_t input_bytes) {
  const Cluster& cluster = runtime.cluster();
  if (!runtime.is_driver() || !cluster.memory_bounds_scratch || input_bytes <= cluster.scratch_free_bytes) return;
  runtime.log().write(LogLevel::kWarning,
                      "scratch is in memory, of which the job has {} to spare, and the input is {}: if the job is "
                      "killed, ask for more memory, or name a disk with --scratch",
                      describe_size(cluster.scratch_free_bytes), describe_size(input_bytes));
}

}  // namespace

InputPlan::InputPlan(Runtime& runtime, Format format)
    : format_(std::move(format)),
      files_(runtime.pool()),
      decoded_(runtime, files_),
      memory_(runtime.pool(), "the list of input files") {}

void InputPlan::survey(const InputPaths& inputs, Access access) {
  survey_input_files(runtime(), inputs, format_, files_);
  memory_.resize(files_.size() * sizeof(std::uint64_t));
  starts_.reserve(files_.size() + 1);

  // A checkpoint keeps this choice. Zero says that no tasks decode to scratch.
  std::uint64_t task_bytes = decoded_.task_bytes();
  const bool has_encoded_files = task_bytes != 0;
  DecodingTrial trial;
  if (has_encoded_files) {
    if (access == Access::kSequential) trial = try_whole_file_splits(runtime(), files_, format_);
    task_bytes = runtime().plan_number("the size of a decoding task", trial.suits_map_tasks ? 0 : task_bytes);
  }
  if (has_encoded_files && task_bytes == 0) {
    lay_out_whole_files(trial);
  } else {
    decoded_.fill(format_, task_bytes);
    lay_out_by_size();
  }
}

void InputPlan::lay_out_by_size() {
  starts_.push_back(0);
  files_.for_each([&](std::size_t index, const InputFile& file) {
    const std::uint64_t size =
        file.kind == InputFile::Kind::kPlain ? file.stored_bytes : decoded_.file_range(index).size();
    runtime().observer().input_measured(file.name(), size);
    starts_.push_back(starts_.back() + size + (index + 1 == files_.size() ? 0 : kFileGapBytes));
  });
  warn_if_memory_may_fill(runtime(), starts_.back());

  split_bytes_ = runtime().plan_number("the split size", runtime().sizing().split_bytes(starts_.back()));
  const std::uint64_t splits = divide_up(starts_.back(), split_bytes_);
  if (splits > kMaxPartitions)
    fail(kBadUsage, "input.split_size gives {} splits, and the most is {}", splits, kMaxPartitions);
}

void InputPlan::lay_out_whole_files(const DecodingTrial& trial) {
  whole_file_splits_ = find_whole_file_splits(runtime(), files_, trial);
  const std::uint64_t spacing = (std::uint64_t{1} << 63) / files_.size();
  for (std::size_t file = 0; file <= files_.size(); ++file) starts_.push_back(file * spacing);
  files_.for_each(
      [&](std::size_t, const InputFile& file) { runtime().observer().input_measured(file.name(), file.stored_bytes); });

  std::uint64_t size_bytes = 0;
  for (const WholeFileSplit& split : whole_file_splits_) size_bytes += split.size_bytes;
  warn_if_memory_may_fill(runtime(), size_bytes);
}

void InputPlan::measure() {
  if (!has_whole_file_splits() || !stable_starts_.empty()) return;
  memory_.resize(2 * files_.size() * sizeof(std::uint64_t));
  stable_starts_ = measure_files(runtime(), files_, format_, whole_file_splits_);
  for (std::uint64_t start = 0; std::uint64_t & size : stable_starts_)
    size = std::exchange(start, start + size + kFileGapBytes);
}

std::uint64_t InputPlan::stable_position(std::uint64_t position) const {
  if (!has_whole_file_splits()) return position;
  const std::size_t file = file_at(position);
  return stable_starts_.at(file) + position - starts_[file];
}

void InputPlan::check_unchanged() const {
  files_.for_each([&](std::size_t, const InputFile& file) {
    if (file.kind != InputFile::Kind::kStream) static_cast<void>(open_unchanged(runtime(), file));
  });
}

ByteRange InputPlan::file_range(std::size_t file) const {
  return {starts_[file], starts_[file + 1] - (file + 1 == files_.size() ? 0 : kFileGapBytes)};
}

std::size_t InputPlan::file_at(std::uint64_t position) const {
  return static_cast<std::size_t>(std::upper_bound(starts_.begin(), starts_.end() - 1, position) - starts_.begin()) - 1;
}

int InputPlan::split_count() const {
  return static_cast<int>(has_whole_file_splits() ? whole_file_splits_.size()
                                                  : divide_up(starts_.back(), split_bytes_));
}

ByteRange InputPlan::split(int index) const {
  if (has_whole_file_splits()) {
    const auto next = whole_file_splits_.begin() + index + 1;
    return {starts_[next[-1].first_file],
            next == whole_file_splits_.end() ? starts_.back() : starts_[next->first_file]};
  }
  const std::uint64_t begin = static_cast<std::uint64_t>(index) * split_bytes_;
  return {begin, std::min(begin + split_bytes_, starts_.back())};
}

std::uint64_t InputPlan::split_data_bytes(int index) const {
  if (has_whole_file_splits()) return whole_file_splits_[static_cast<std::size_t>(index)].size_bytes;
  const auto data_before = [this](std::uint64_t position) {
    const std::size_t file = file_at(position);
    return std::min(position, file_range(file).end) - file * kFileGapBytes;
  };
  return data_before(split(index).end) - data_before(split(index).begin);
}

std::string InputPlan::describe_split(int index) const {
  const ByteRange range = split(index);
  if (files_.size() == 0 || range.size() == 0) return "an empty input";
  std::size_t first = file_at(range.begin);
  const std::size_t last = file_at(range.end - 1);
  if (first != last && range.begin >= file_range(first).end) ++first;
  std::string text = name_of(first);
  if (range.begin > file_range(first).begin)
    text += fmt::format(" from byte {}", range.begin - file_range(first).begin);
  return first == last ? text : fmt::format("{} up to {}", text, name_of(last));
}

Placement InputPlan::placement_at(std::uint64_t position) const {
  const std::size_t file = file_at(position);
  const ByteRange decoded = decoded_.file_range(file);
  if (decoded.size() == 0) return {};
  return {decoded_.map_rank(decoded_.map_at(decoded.begin + position - starts_[file])), false};
}

}  // namespace faro::detail
