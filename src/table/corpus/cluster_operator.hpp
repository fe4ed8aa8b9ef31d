#pragma once

#include "table/operators/operator.hpp"
#include "text/minhash.hpp"

namespace faro::detail {

/// The rows of `signatures` are a position, which ascends, and the bytes of a Signature or null. They are read twice.
/// The result has a row for each that is linked to another: its position, and the least position of its group.
[[nodiscard]] OperatorPtr make_cluster_operator(OperatorPtr signatures, const MinHash& minhash);

}  // namespace faro::detail
