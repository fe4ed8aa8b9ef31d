#pragma once

#include "faro/detail/graph.hpp"
#include "faro/format.hpp"
#include "io/record_plan.hpp"

namespace faro::detail {

/// A source whose format is known before it is planned, so that an output of another format is refused before the work.
class FormattedSource {
 public:
  virtual ~FormattedSource() = default;
  [[nodiscard]] virtual Format::Kind format_kind() const = 0;
  /// Once it is prepared: how many bytes its records have for certain, with their terminators.
  [[nodiscard]] virtual std::uint64_t least_bytes() const = 0;
  /// Once it is prepared.
  [[nodiscard]] virtual const RecordPlan& record_plan() const = 0;
};

/// A FormattedSource, as read_records() makes one, whose files need not have the same columns.
[[nodiscard]] NodePtr read_records_of_any_columns(InputPaths paths, const Format& format);

}  // namespace faro::detail
