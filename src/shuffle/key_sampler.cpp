#include "shuffle/key_sampler.hpp"

#include <algorithm>
#include <utility>

#include "base/sizes.hpp"

namespace faro::detail {
namespace {

/// Keys that agree for longer than this all land in one partition, which is slow but right.
constexpr std::size_t kLongestKeyBytes = 4 * kKiB;
constexpr std::size_t kShortestCutBytes = 64;
constexpr std::size_t kFewestSamples = 4;

std::size_t bytes_of(const KeySample& sample) { return sizeof sample + sample.key.size(); }

}  // namespace

KeySampler::KeySampler(int map, Limits limits)
    : map_(map), limits_(limits), seed_(mix(0, static_cast<std::uint64_t>(map))) {}

void KeySampler::write(RecordBatch batch) {
  const std::size_t longest = std::clamp(limits_.bytes / kFewestSamples, kShortestCutBytes, kLongestKeyBytes);
  for (const RecordView& record : batch) {
    const std::uint64_t ordinal = seen_++;
    seen_bytes_ += record.size;
    if (!is_chosen(ordinal)) continue;
    bytes_ += bytes_of(samples_.emplace_back(KeySample{std::string(record.key().substr(0, longest)), {map_, ordinal}}));
    while (samples_.size() > kFewestSamples && (samples_.size() > limits_.samples || bytes_ > limits_.bytes)) thin();
  }
}

std::vector<KeySample> KeySampler::finish(std::uint64_t records, double weight) {
  for (KeySample& sample : samples_) {
    const double fraction = static_cast<double>(sample.position.ordinal) / static_cast<double>(seen_);
    if (records != seen_) sample.position.ordinal = static_cast<std::uint64_t>(fraction * static_cast<double>(records));
    sample.weight = weight / static_cast<double>(samples_.size());
  }
  return std::move(samples_);
}

bool KeySampler::is_chosen(std::uint64_t ordinal) const { return mix(seed_ + ordinal) <= threshold_; }

void KeySampler::thin() {
  threshold_ -= threshold_ / 4;
  std::erase_if(samples_, [this](const KeySample& sample) { return !is_chosen(sample.position.ordinal); });
  bytes_ = 0;
  for (const KeySample& sample : samples_) bytes_ += bytes_of(sample);
}

}  // namespace faro::detail
