#include "formats/input_plan.hpp"

#include <algorithm>

#include "net/message.hpp"

namespace faro::detail {
namespace {

/// Positions left out after each file, for what opening it costs. Seeded placement rests on positions, so this never
/// changes.
constexpr std::uint64_t kFileGapBytes = 4 * kKiB;

}  // namespace

InputPlan::InputPlan(Runtime& runtime, const std::vector<std::string>& paths, const Format& format)
    : decoded_(runtime), memory_(runtime.pool(), "the list of input files") {
  files_ = decode<std::vector<InputFile>>(runtime.decide("the list of inputs", [&] {
    return encode(list_input_files(runtime.files(), paths, format, runtime.is_launched()));
  }));
  std::size_t list_bytes = 0;
  for (const InputFile& file : files_) list_bytes += sizeof file + file.path.size() + 3 * sizeof(std::uint64_t);
  memory_.resize(list_bytes);
  decoded_.fill(files_, format);
  for (const InputFile& file : files_) runtime.run_metrics().add_input(file.name(), file.size_bytes);

  starts_.reserve(files_.size() + 1);
  starts_.push_back(0);
  for (const InputFile& file : files_) starts_.push_back(starts_.back() + file.size_bytes + kFileGapBytes);
  if (!files_.empty()) starts_.back() -= kFileGapBytes;

  split_bytes_ = runtime.sizing().split_bytes(starts_.back());
  const std::uint64_t splits = divide_up(starts_.back(), split_bytes_);
  if (splits > kMaxPartitions) fail("input.split_size gives {} splits, and the most is {}", splits, kMaxPartitions);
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
