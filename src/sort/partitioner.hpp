#pragma once

#include "faro/detail/records.hpp"

namespace faro::detail {

/// Belongs to one map task, and sees that task's records in order.
class Partitioner {
 public:
  virtual ~Partitioner() = default;
  /// Sets each record's route to its partition.
  virtual void assign(RecordBatch batch) = 0;
};

}  // namespace faro::detail
