#include <set>

#include "jobs/job_input.hpp"
#include "jobs/join_header.hpp"
#include "jobs/join_lines.hpp"
#include "jobs/typed_plans.hpp"
#include "table/expressions/functions.hpp"

namespace faro::detail {
namespace {

using JoinKind = step::Join::Kind;

/// Plans one job. For the thread that runs it.
class JoinPlanner {
 public:
  JoinPlanner(const JoinJob& job, const JobOptions& options) : job_(job), options_(options) {
    for (const JoinJob::Input& given : job.inputs) {
      columns_.push_back(inputs_.emplace_back(given.source, options).columns());
      sides_.emplace_back(given.key, columns_.back(), job.format, job.rule.fill, job.warn);
    }
    std::vector<TableInput*> all;
    for (JobInput& input : inputs_) all.push_back(&input);
    TableInput::filter(all, options);
  }

  void run() {
    if (job_.rule.kind != JoinRule::Kind::kPairs) return write_own_records();
    if (options_.writes_columns()) return write_typed_columns();
    const JoinLines lines(job_, sides_);
    inputs_.front().write_lines(
        is_one_shuffle() ? gathered_records() : limited(joined_rests(), options_), {job_.format},
        joined_header(job_.format, sides_, columns_), options_,
        std::bind_front(is_one_shuffle() ? &JoinLines::print_combinations : &JoinLines::print_rows, &lines));
  }

 private:
  /// Whether the records of all the inputs are shuffled together, which also puts them in order.
  [[nodiscard]] bool is_one_shuffle() const {
    return (inputs_.size() > 2 || job_.rule.is_sorted) && !options_.needs_row_for_line();
  }

  /// The last key is the bytes. Any before it is null where those match nothing. The rest is the plan's last column.
  [[nodiscard]] KeyedRows read(std::size_t input, bool has_rest) const {
    // A raw column has no null, and an outer join makes nulls of the rests that it hands to the next.
    const bool may_be_null = inputs_.size() > 2 && !is_one_shuffle();
    const Exprs columns = {new_raw_column("key"), new_column("has_key", kBooleanType),
                           may_be_null ? new_column("rest", kBytesType) : new_raw_column("rest")};
    const Plan plan =
        inputs_[input].read(inputs_[input].plan(), columns,
                            [&side = sides_[input], has_rest, checks = job_.rule.missing_keys_are_unequal](
                                const Record& record, DerivedRow& row) {
                              const std::string_view key = side.key().add_to(row, record);
                              checks&& side.key().count_missing(key) != 0 ? row.add_null() : row.add_boolean(true);
                              has_rest ? side.add_rest(record, row) : static_cast<void>(row.add_view({}));
                            });
    return {plan, job_.rule.missing_keys_are_unequal ? Exprs{columns[1], columns[0]} : Exprs{columns[0]},
            job_.inputs[input].keeps_unmatched};
  }

  [[nodiscard]] Plan joined_rests() const {
    std::vector<KeyedRows> sides;
    Exprs rests;
    Exprs positions;
    for (std::size_t input = 0; input < inputs_.size(); ++input) {
      rests.push_back(sides.emplace_back(read(input, true)).plan->columns.back());
      positions.push_back(inputs_[input].position());
    }
    const KeyedRows joined = join_all(sides, "=");
    // A rest may now be null, so it is raw no more.
    Exprs columns = {new_column("key", kBytesType)};
    for (std::size_t input = 0; input < inputs_.size(); ++input) columns.push_back(new_column("rest", kBytesType));
    Plan rows = make_project(joined.plan, columns + positions, Exprs{joined.keys.back()} + rests + positions);
    if (job_.rule.is_sorted)
      rows = make_plan(step::Sort{ascending(Exprs{order_of(sides_.front().key(), columns.front())} + positions),
                                  step::Sort::Ties::kTogether},
                       {rows});
    return make_project(rows, columns);
  }

  /// All the records in one shuffle, in the order of their keys.
  [[nodiscard]] Plan gathered_records() const {
    std::vector<Plan> parts;
    for (std::size_t input = 0; input < inputs_.size(); ++input) {
      const KeyedRows rows = read(input, true);
      parts.push_back(make_project(rows.plan, {rows.keys.back(), integer_constant(input), rows.plan->columns.back()}));
    }
    const Plan all = make_union(std::move(parts), "join");
    return make_plan(step::Sort{{{order_of(sides_.front().key(), all->columns.front())}}, step::Sort::Ties::kTogether},
                     {all});
  }

  /// Only keys and positions are shuffled.
  [[nodiscard]] Plan own_records(std::size_t input, bool is_second_read) const {
    KeyedRows own = read(input, false);
    KeyedRows other = read(1 - input, false);
    for (KeyedRows* side : {&own, &other})
      side->plan = is_second_read ? make_plan(step::Reread{}, {side->plan}) : side->plan;
    const JoinKind kind = job_.rule.kind == JoinRule::Kind::kMatched ? JoinKind::kSemi : JoinKind::kAnti;
    const Plan chosen =
        make_project(make_join(kind, own.plan, other.plan, equalities(own, other)), {inputs_[input].position()});
    return inputs_[input].pick(chosen, chosen->columns.front());
  }

  void write_own_records() const {
    const bool has_both = job_.inputs[0].keeps_unmatched && job_.inputs[1].keeps_unmatched;
    if (!has_both) {
      const std::size_t input = job_.inputs[1].keeps_unmatched ? 1 : 0;
      const Plan rows = own_records(input, false);
      return inputs_[input].write_records(
          job_.rule.is_sorted ? inputs_[input].sorted_by(rows, sides_[input].key()) : rows, options_);
    }
    if (options_.writes_columns())
      fail(kBadUsage, "-v 1 and -v 2 together give two kinds of row, which have no columns in common");
    std::vector<Plan> parts;
    for (std::size_t input = 0; input < 2; ++input) {
      const Plan rows = inputs_[input].with_key(own_records(input, input == 1), sides_[input].key());
      parts.push_back(make_project(rows, {inputs_[input].record(), rows->columns.back()}));
    }
    Plan all = make_union(std::move(parts), "join");
    if (job_.rule.is_sorted)
      all = make_plan(step::Sort{{{order_of(sides_.front().key(), all->columns.back())}}}, {all});
    inputs_.front().write_records(make_project(all, {inputs_.front().record()}, {all->columns.front()}), options_);
  }

  void write_typed_columns() const {
    std::vector<TypedJoinInput> sides;
    for (const JoinJob::Input& given : job_.inputs) {
      const JobInput& input = inputs_[sides.size()];
      const bool is_empty = sides_[sides.size()].is_empty() && job_.format.kind != Format::Kind::kJsonl;
      TypedJoinInput& side = sides.emplace_back(TypedJoinInput{input, {}, given.keeps_unmatched, is_empty});
      for (const Field& field : given.key.fields()) side.keys.push_back(input.column_of(field));
    }
    inputs_.front().write_columns(join_columns(sides, job_.rule), options_);
  }

  const JoinJob& job_;
  const JobOptions& options_;
  std::vector<JobInput> inputs_;
  std::vector<Columns> columns_;
  std::deque<JoinedInput> sides_;
};

}  // namespace

void run_join(const JoinJob& job, const JobOptions& options) { JoinPlanner(job, options).run(); }

}  // namespace faro::detail
