#include "jobs/join_lines.hpp"

#include "sort/replay_buffer.hpp"

namespace faro::detail {

void JoinLines::print_line(std::string_view key, const auto& rest_of, LineWriter& line) const {
  const bool is_json = line.style().is_json();
  const std::size_t inputs = job_.inputs.size();
  bool is_first = true;
  if (!is_json) {
    sides_.front().key().for_each_value(key, [&](std::string_view value) {
      if (!std::exchange(is_first, false)) line.add(job_.format.separator);
      line.add_field(value.empty() ? job_.rule.fill : value);
    });
  }
  for (std::size_t input = 0; input < inputs; ++input) {
    if (is_json && inputs == 2) line.add(input == 0 ? R"({"left":)" : R"(,"right":)");
    if (is_json && inputs != 2) line.add(fmt::format(R"({}"input{}":)", input == 0 ? '{' : ',', input + 1));
    const std::string_view* const rest = rest_of(input);
    rest != nullptr ? line.add(*rest) : sides_[input].write_missing_rest(line);
  }
  if (is_json) line.add('}');
  line.end();
}

/// Holds the records of one key. An input's first is in memory unless it is long, and any others are in a buffer that
/// may go to scratch. For one task.
class JoinLines::Combiner {
 public:
  Combiner(const JoinLines& lines, TaskContext& task, LineWriter& line)
      : lines_(lines),
        task_(task),
        line_(line),
        arena_(task.memory),
        rests_(lines.sides_.size()),
        others_(rests_.size()) {}

  void add(std::string_view key, std::size_t input, std::string_view rest) {
    if (key_ != key || is_missing_) {
      finish();
      arena_.reset();
      key_ = arena_.copy(key);
      is_missing_ = lines_.job_.rule.missing_keys_are_unequal && lines_.sides_.front().key().count_missing(key) != 0;
    }
    if (!rests_[input] && others_[input] == nullptr && rest.size() < kBatchBytes) {
      rests_[input] = arena_.copy(rest);
      return;
    }
    if (others_[input] == nullptr) {
      constexpr std::size_t kShareParts = 256;
      if (used_buffers_ == buffers_.size()) buffers_.push_back(make_replay_buffer(task_, kShareParts));
      others_[input] = buffers_[used_buffers_++].get();
    }
    RecordView record{rest.data(), static_cast<std::uint32_t>(rest.size()), 0, 0, 0};
    others_[input]->write({&record, 1});
  }

  void finish() {
    bool is_matched = true;
    bool is_kept = false;
    for (std::size_t input = 0; input < rests_.size(); ++input) {
      const bool has_record = rests_[input] || others_[input] != nullptr;
      is_matched = is_matched && has_record;
      is_kept = is_kept || (has_record && lines_.job_.inputs[input].keeps_unmatched);
    }
    if (is_matched || is_kept) print_from(0);
    std::ranges::fill(rests_, std::nullopt);
    for (ReplayBuffer*& buffer : others_) {
      if (buffer != nullptr) std::exchange(buffer, nullptr)->clear();
    }
    used_buffers_ = 0;
  }

 private:
  /// Every combination of the records of the inputs from this one on.
  void print_from(std::size_t input) {
    while (input < others_.size() && others_[input] == nullptr) ++input;
    const auto rest_of = [this](std::size_t of) { return rests_[of] ? &*rests_[of] : nullptr; };
    if (input == others_.size()) return lines_.print_line(*key_, rest_of, line_);
    const Rest first = rests_[input];
    if (first) print_from(input + 1);
    others_[input]->rewind();
    for_each_record(*others_[input], [&](const RecordView& record) {
      rests_[input] = record.bytes();
      print_from(input + 1);
    });
    rests_[input] = first;
  }

  const JoinLines& lines_;
  TaskContext& task_;
  LineWriter& line_;
  Arena arena_;
  std::optional<std::string_view> key_;
  /// A missing key matches nothing, so each of its records stands alone.
  bool is_missing_ = false;
  std::vector<Rest> rests_;
  std::vector<ReplayBuffer*> others_;
  std::vector<std::unique_ptr<ReplayBuffer>> buffers_;
  std::size_t used_buffers_ = 0;
};

void JoinLines::print_rows(Task& /*task*/, const BatchSource& source, LineWriter& line) const {
  source([&](const Batch& batch) {
    for (std::size_t row = 0; row < batch.rows; ++row) {
      const auto rest_of = [&](std::size_t input) {
        const Column& column = batch.columns[1 + input];
        return column.is_valid(row) ? column.as<std::string_view>() + row : nullptr;
      };
      print_line(batch.columns[0].as<std::string_view>()[row], rest_of, line);
    }
  });
}

void JoinLines::print_combinations(Task& task, const BatchSource& source, LineWriter& line) const {
  Combiner combiner(*this, task.context, line);
  source([&](const Batch& batch) {
    for (std::size_t row = 0; row < batch.rows; ++row)
      combiner.add(batch.columns[0].as<std::string_view>()[row], batch.columns[1].as<std::uint64_t>()[row],
                   batch.columns[2].as<std::string_view>()[row]);
  });
  combiner.finish();
}

}  // namespace faro::detail
