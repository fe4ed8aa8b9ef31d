#include "shuffle/map_output_tracker.hpp"

#include <algorithm>
#include <iterator>
#include <numeric>
#include <utility>

#include "base/sizes.hpp"
#include "net/message.hpp"
#include "shuffle/fetch_failed.hpp"

namespace faro::detail {
namespace {

constexpr std::string_view kStatusesPurpose = "the list of map outputs, a byte for each block,";
constexpr std::size_t kStatusPageBytes = 128 * kKiB;

std::size_t bytes_of(const MapStatus& status) { return status.exists() ? sizeof status + status.heap_bytes() : 0; }

std::size_t bytes_of(const std::vector<MapStatus>& statuses) {
  std::size_t bytes = 0;
  for (const MapStatus& status : statuses) bytes += bytes_of(status);
  return bytes;
}

}  // namespace

MapOutputTracker::MapOutputTracker(Endpoint& endpoint, MemoryPool& pool)
    : endpoint_(endpoint),
      pool_(pool),
      copies_(endpoint.rank() == kDriverRank && endpoint.size() > 1 ? 2 : 1),
      memory_(pool, kStatusesPurpose) {
  endpoint.answer(MessageType::kGetMapStatuses,
                  [this](std::string body) { return encoded_page(decode<GetMapStatuses>(std::move(body))); });
}

std::string MapOutputTracker::encoded_page(const GetMapStatuses& request) {
  const std::lock_guard lock(mutex_);
  const auto found = shuffles_.find(request.shuffle);
  if (found == shuffles_.end()) return encode(MapStatusPage{});
  std::string& encoded = encoded_pages_[{request.shuffle, request.first_map}];
  if (!encoded.empty()) return encoded;

  MapStatusPage page;
  std::size_t next = request.first_map;
  for (std::size_t bytes = 0; bytes < kStatusPageBytes && next < found->second.size(); ++next)
    bytes += bytes_of(page.statuses.emplace_back(found->second[next]));
  page.is_last = next >= found->second.size();
  encoded = encode(page);
  encoded.shrink_to_fit();
  return encoded;
}

void MapOutputTracker::register_map_output(ShuffleId shuffle, int map, MapStatus status) {
  const std::lock_guard lock(mutex_);
  Statuses& statuses = shuffles_[shuffle];
  const auto index = static_cast<std::size_t>(map);
  if (index >= statuses.size()) statuses.resize(index + 1);
  if (statuses[index].is_lost()) ++epoch_;
  replace(statuses[index], std::move(status));
}

void MapOutputTracker::unregister_map_output(ShuffleId shuffle, int map) {
  const std::lock_guard lock(mutex_);
  Statuses& statuses = shuffles_[shuffle];
  const auto index = static_cast<std::size_t>(map);
  if (index < statuses.size()) replace(statuses[index], statuses[index].lost());
  ++epoch_;
}

bool MapOutputTracker::is_as_before(ShuffleId shuffle, int map, const MapStatus& status) const {
  const std::lock_guard lock(mutex_);
  const std::uint64_t before = shuffles_.at(shuffle).at(static_cast<std::size_t>(map)).digest();
  return before == status.digest() || before == MapStatus::kAnyDigest || status.digest() == MapStatus::kAnyDigest;
}

void MapOutputTracker::replace(MapStatus& status, MapStatus with) {
  memory_.resize(memory_.size() - copies_ * bytes_of(status) + copies_ * bytes_of(with));
  status = std::move(with);
  encoded_pages_.clear();
}

int MapOutputTracker::rank_to_ask(const MapStatus& status) const {
  return status.rank() == MapStatus::kShared ? endpoint_.rank() : status.rank();
}

std::vector<MapLocation> MapOutputTracker::stored_outputs(ShuffleId shuffle) const {
  std::vector<MapLocation> locations;
  const std::lock_guard lock(mutex_);
  const auto found = shuffles_.find(shuffle);
  if (found == shuffles_.end()) return locations;
  for (int map = 0; const MapStatus& status : found->second) {
    if (!status.is_empty({0, kMaxPartitions})) locations.push_back({map, rank_to_ask(status)});
    ++map;
  }
  return locations;
}

std::vector<std::uint64_t> MapOutputTracker::partition_bytes(ShuffleId shuffle, int partitions) const {
  std::vector<std::uint64_t> bytes(static_cast<std::size_t>(partitions));
  const std::lock_guard lock(mutex_);
  const auto found = shuffles_.find(shuffle);
  if (found == shuffles_.end()) return bytes;
  bytes.push_back(0);
  for (const MapStatus& status : found->second) status.add_block_steps(bytes);
  bytes.pop_back();
  std::partial_sum(bytes.begin(), bytes.end(), bytes.begin());
  return bytes;
}

std::uint64_t MapOutputTracker::bytes_besides(std::optional<ShuffleId> shuffle) const {
  std::uint64_t bytes = 0;
  const std::lock_guard lock(mutex_);
  for (const auto& [id, statuses] : shuffles_) {
    if (id == shuffle) continue;
    for (const MapStatus& status : statuses) bytes += status.size_bytes();
  }
  return bytes;
}

std::vector<IdRange> MapOutputTracker::split_by_maps(ShuffleId shuffle, int partition,
                                                     std::uint64_t piece_bytes) const {
  const std::lock_guard lock(mutex_);
  std::vector<IdRange> pieces(1);
  std::uint64_t filled = 0;
  for (const MapStatus& status : shuffles_.at(shuffle)) {
    const std::uint64_t bytes = status.block_bytes(partition);
    if (filled != 0 && filled + bytes / 2 > piece_bytes) {
      pieces.push_back({pieces.back().end, pieces.back().end});
      filled = 0;
    }
    ++pieces.back().end;
    filled += bytes;
  }
  return pieces;
}

std::uint64_t MapOutputTracker::epoch() const {
  const std::lock_guard lock(mutex_);
  return epoch_;
}

bool MapOutputTracker::update_epoch(std::uint64_t epoch) {
  const std::lock_guard lock(mutex_);
  if (epoch <= epoch_) return false;
  epoch_ = epoch;
  while (!shuffles_.empty()) forget(shuffles_.begin());
  return true;
}

void MapOutputTracker::unregister_shuffle(ShuffleId shuffle) {
  const std::lock_guard lock(mutex_);
  if (const auto found = shuffles_.find(shuffle); found != shuffles_.end()) forget(found);
}

void MapOutputTracker::forget(std::map<ShuffleId, Statuses>::iterator shuffle) {
  memory_.resize(memory_.size() - copies_ * bytes_of(shuffle->second));
  shuffles_.erase(shuffle);
  encoded_pages_.clear();
}

MapOutputTracker::Statuses MapOutputTracker::ask_driver(ShuffleId shuffle) {
  Statuses statuses;
  MemoryPool::SetAside arrived(pool_, kStatusesPurpose);
  for (bool is_whole = false; !is_whole;) {
    const GetMapStatuses request{shuffle, statuses.size()};
    auto page = decode<MapStatusPage>(endpoint_.ask(kDriverRank, MessageType::kGetMapStatuses, encode(request)).get());
    arrived.resize(arrived.size() + bytes_of(page.statuses));
    std::ranges::move(page.statuses, std::back_inserter(statuses));
    is_whole = page.is_last;
  }
  return statuses;
}

std::unique_lock<std::mutex> MapOutputTracker::lock_with_statuses(ShuffleId shuffle) {
  const std::lock_guard asking(asking_mutex_);
  std::unique_lock lock(mutex_);
  while (endpoint_.rank() != kDriverRank && !shuffles_.contains(shuffle)) {
    const std::uint64_t asked_in_epoch = epoch_;
    lock.unlock();
    Statuses statuses = ask_driver(shuffle);
    lock.lock();
    if (epoch_ != asked_in_epoch) continue;
    memory_.resize(memory_.size() + bytes_of(statuses));
    shuffles_[shuffle] = std::move(statuses);
  }
  return lock;
}

template <class Visit>
void MapOutputTracker::for_each_status(ShuffleId shuffle, IdRange maps, const Visit& visit) {
  const std::unique_lock lock = lock_with_statuses(shuffle);
  const Statuses& statuses = shuffles_[shuffle];
  for (int map = maps.first; map < maps.end; ++map) {
    const auto index = static_cast<std::size_t>(map);
    if (index >= statuses.size() || !statuses[index].exists()) throw FetchFailed(shuffle, map, "it is not registered");
    visit(map, statuses[index]);
  }
}

std::vector<MapLocation> MapOutputTracker::locate(ShuffleId shuffle, IdRange maps, IdRange partitions) {
  std::vector<MapLocation> locations;
  for_each_status(shuffle, maps, [&](int map, const MapStatus& status) {
    if (!status.is_empty(partitions)) locations.push_back({map, rank_to_ask(status)});
  });
  return locations;
}

std::vector<RankBytes> MapOutputTracker::bytes_by_rank(ShuffleId shuffle, IdRange maps, IdRange partitions) {
  std::vector<RankBytes> ranks(static_cast<std::size_t>(endpoint_.size()));
  for_each_status(shuffle, maps, [&](int, const MapStatus& status) {
    RankBytes& holder = ranks[static_cast<std::size_t>(rank_to_ask(status))];
    holder.rank = rank_to_ask(status);
    for (int partition = partitions.first; partition < partitions.end; ++partition)
      holder.bytes += status.block_bytes(partition);
  });
  std::erase_if(ranks, [](const RankBytes& holder) { return holder.bytes == 0; });
  return ranks;
}

}  // namespace faro::detail
