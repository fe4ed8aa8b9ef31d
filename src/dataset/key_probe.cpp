#include "dataset/key_probe.hpp"

#include <algorithm>
#include <iterator>

#include "dataset/estimates.hpp"
#include "faro/detail/actions.hpp"
#include "net/message.hpp"
#include "shuffle/key_sampler.hpp"

namespace faro::detail {
namespace {

using PartitionProbe = std::pair<std::vector<KeySample>, std::uint64_t>;

PartitionProbe probe_partition(Task& task, const Feed& feed, int map, KeySampler::Limits limits) {
  KeySampler sampler(map, limits);
  Probe probe{std::max<std::size_t>(limits.samples, 1)};
  task.probe = &probe;
  const Uncounted uncounted(task);
  feed.write(task, map, sampler);

  // A filter may have dropped some of the source's records.
  const std::uint64_t given = std::max<std::uint64_t>(probe.given_records, 1);
  const std::uint64_t kept = sampler.records_seen();
  const auto scaled = [&](std::uint64_t whole, std::uint64_t part) {
    return static_cast<std::uint64_t>(Uint128{whole} * part / given);
  };
  const std::uint64_t weight = scaled(feed.node()->layout().at(map).size_bytes, kept);
  return {sampler.finish(scaled(probe.all_records, kept), static_cast<double>(weight)),
          scaled(probe.all_records, sampler.bytes_seen() + kept * kBytesPerRecord)};
}

}  // namespace

KeyProbe probe_keys(Engine& engine, const Feed& feed, int partitions) {
  const Layout& input = feed.node()->layout();
  const std::uint64_t input_bytes = std::max<std::uint64_t>(input.size_bytes(), 1);
  const Sizing sizing = engine.runtime().sizing();
  const auto run = [&](TaskContext& context) {
    const int map = context.id.partition;
    const double fraction = static_cast<double>(input.at(map).size_bytes) / static_cast<double>(input_bytes);
    Task task{context, &engine.schemas()};
    return TaskOutput{{},
                      encode(probe_partition(task, feed, map, sizing.probe_limits(input_bytes, partitions, fraction)))};
  };

  KeyProbe all;
  const auto take_report = [&](TaskReport& report) {
    auto [samples, size_bytes] = decode<PartitionProbe>(std::move(report.output.result));
    std::ranges::move(samples, std::back_inserter(all.samples));
    all.size_bytes += size_bytes;
  };
  all.size_bytes = decode<std::uint64_t>(engine.runtime().run_stage(
      {"sample", input.count(), run, {}, placements_of(input), take_report}, [&] { return encode(all.size_bytes); }));
  return all;
}

}  // namespace faro::detail
