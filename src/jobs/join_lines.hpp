#pragma once

#include <deque>

#include "jobs/jobs.hpp"
#include "jobs/join_side.hpp"
#include "table/actions.hpp"

namespace faro::detail {

/// Writes the lines of a join: the key, and then each input's rest. Threads may share it.
class JoinLines {
 public:
  /// Both must outlive it.
  JoinLines(const JoinJob& job, const std::deque<JoinedInput>& sides) : job_(job), sides_(sides) {}

  /// Each row has a key, and a rest for each input, which is null if that has no record.
  void print_rows(Task& task, const BatchSource& source, LineWriter& line) const;
  /// Each row is one record: its key, its input's number, and its rest. Those of one key are together, by their inputs.
  /// It writes every combination of them.
  void print_combinations(Task& task, const BatchSource& source, LineWriter& line) const;

 private:
  class Combiner;
  using Rest = std::optional<std::string_view>;

  /// `rest_of(input)` is null if that input has no record.
  void print_line(std::string_view key, const auto& rest_of, LineWriter& line) const;

  const JoinJob& job_;
  const std::deque<JoinedInput>& sides_;
};

}  // namespace faro::detail
