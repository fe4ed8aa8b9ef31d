#pragma once

#include <deque>
#include <functional>

#include "shuffle/partitioners.hpp"
#include "support/rows.hpp"
#include "support/shuffle_ranks.hpp"

namespace faro::detail {

constexpr ShuffleId kShuffle = 5;

inline ShuffleDependency hashed(int maps, int partitions, Reduction reduction = {}) {
  return {kShuffle, maps, partitions, [=](int) { return make_hash_partitioner(partitions); }, std::move(reduction)};
}

/// Three ranks. Map `m` runs on rank `m % 3`.
class Trio {
 public:
  explicit Trio(const test::ShuffleSetup& setup = {}) : ranks_(test::make_shuffle_ranks(3, setup)) {}

  test::ShuffleRank& rank(int number) { return ranks_[static_cast<std::size_t>(number % 3)]; }

  /// Runs the maps, and returns their rows in map order, each with its partition as its route.
  test::Rows write(const ShuffleDependency& dependency, const std::function<test::Rows(unsigned map)>& input) {
    handle_ = rank(0).manager.register_shuffle(dependency);
    test::Rows all;
    for (int map = 0; map < dependency.maps; ++map) {
      const test::Rows rows = input(static_cast<unsigned>(map));
      const TaskResources& task = rank(map).task.resources;
      const std::unique_ptr<ShuffleWriter> writer = make_shuffle_writer(task, rank(map).store, handle_, map);
      test::write_rows(rows, *writer);
      rank(0).tracker.register_map_output(kShuffle, map, rank(map).manager.commit(task, *writer));
      test::for_each_batch(rows, [&](RecordBatch batch) {
        dependency.make_partitioner(map)->assign(batch);
        test::append_rows(batch, all);
      });
    }
    return all;
  }

  test::Rows write(const ShuffleDependency& dependency, std::size_t rows_per_map) {
    return write(dependency, [=](unsigned map) { return test::random_rows(map, rows_per_map); });
  }

  std::unique_ptr<RecordStream> open(int reader, IdRange partitions, std::optional<IdRange> maps = {}) {
    return rank(reader).manager.get_reader(rank(reader).task.resources, handle_, partitions, maps);
  }

  /// Each partition is read by another rank than the one before.
  test::Rows read_all() {
    test::Rows all;
    for (int partition = 0; partition < handle_.dependency.partitions; ++partition) {
      for (test::Row& row : test::read_rows(*open(partition, IdRange::only(partition)))) {
        row.route = static_cast<std::uint32_t>(partition);
        all.push_back(std::move(row));
      }
    }
    return all;
  }

  std::uint64_t total(std::uint64_t Metrics::*counter) {
    return rank(0).task.metrics.*counter + rank(1).task.metrics.*counter + rank(2).task.metrics.*counter;
  }

  std::string path(int map, const char* suffix) {
    return fmt::format("{}/shuffle_{}_{}_0.{}", rank(map).task.scratch.directories().front(), kShuffle, map, suffix);
  }

 private:
  std::deque<test::ShuffleRank> ranks_;
  ShuffleHandle handle_;
};

}  // namespace faro::detail
