#include "shuffle/partitioners.hpp"

#include <utility>

#include "base/hashing.hpp"

namespace faro::detail {
namespace {

template <class Assign>
class PartitionerOf final : public Partitioner {
 public:
  explicit PartitionerOf(Assign assign) : assign_(std::move(assign)) {}
  void assign(RecordBatch batch) override { assign_(batch); }

 private:
  Assign assign_;
};

template <class Assign>
std::unique_ptr<Partitioner> partitioner_of(Assign assign) {
  return std::make_unique<PartitionerOf<Assign>>(std::move(assign));
}

}  // namespace

std::unique_ptr<Partitioner> make_hash_partitioner(int partitions) {
  return partitioner_of([partitions](RecordBatch batch) {
    for (RecordView& record : batch) record.route = scale_hash(partition_hash({record.data, record.route}), partitions);
  });
}

std::unique_ptr<Partitioner> make_uniform_range_partitioner(int partitions) {
  return partitioner_of([partitions](RecordBatch batch) {
    for (RecordView& record : batch) record.route = scale_hash(prefix64(record.key()), partitions);
  });
}

std::unique_ptr<Partitioner> make_given_partitioner() {
  return partitioner_of([](RecordBatch) {});
}

std::unique_ptr<Partitioner> make_range_partitioner(const RangeBounds& bounds, int map) {
  return partitioner_of([&bounds, next = Position{map, 0}](RecordBatch batch) mutable {
    bounds.assign(batch, next);
    next.ordinal += batch.size();
  });
}

}  // namespace faro::detail
