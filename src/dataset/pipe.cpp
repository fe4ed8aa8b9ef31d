#include <algorithm>
#include <cstring>
#include <utility>

#include "base/checksum.hpp"
#include "base/child_process.hpp"
#include "dataset/engine.hpp"
#include "faro/detail/narrow_steps.hpp"

namespace faro::detail {
namespace {

constexpr std::size_t kPumpBytes = 64 * kKiB;

/// One task's run of a command. Its output is passed on while its input is written, so neither side waits for good.
class Pump {
 public:
  Pump(const TaskResources& task, const std::string& command, std::size_t longest_line_bytes, Sink<std::string> sink)
      : task_(task),
        command_(command),
        longest_line_bytes_(longest_line_bytes),
        sink_(sink),
        input_(task.memory.allocate(kPumpBytes)),
        output_(task.memory.allocate(kPumpBytes)),
        child_(command) {}

  void write_line(std::string_view line) {
    if (line.size() >= input_.size() - input_bytes_) flush();
    if (line.size() >= input_.size()) send(std::exchange(line, {}));
    input_bytes_ += line.copy(input_.data() + input_bytes_, line.size());
    input_.data()[input_bytes_++] = '\n';
  }

  const ChildProcess& finish() {
    flush();
    child_.close_input();
    while (!child_.is_finished()) exchange({});
    if (output_bytes_ != 0 && child_.failure().empty()) sink_({output_.data(), output_bytes_});
    return child_;
  }

 private:
  void flush() { send({input_.data(), std::exchange(input_bytes_, 0)}); }

  void send(std::string_view bytes) {
    while (!bytes.empty() && !child_.is_finished()) bytes.remove_prefix(exchange(bytes));
  }

  /// Returns how much of `input` the command took.
  std::size_t exchange(std::string_view input) {
    task_.throw_if_cancelled();
    if (output_bytes_ == output_.size()) grow_output();
    const ChildProcess::Moved moved = child_.exchange(input, output_.as<char>().subspan(output_bytes_));
    if (moved.output_bytes != 0) pass_lines(moved.output_bytes);
    return moved.input_bytes;
  }

  void pass_lines(std::size_t new_bytes) {
    const std::string_view text(output_.data(), output_bytes_ + new_bytes);
    std::size_t start = 0;
    for (std::size_t end = text.find('\n', output_bytes_); end != std::string_view::npos;
         end = text.find('\n', start)) {
      sink_(text.substr(start, end - start));
      start = end + 1;
    }
    output_bytes_ = text.size() - start;
    if (start != 0) std::memmove(output_.data(), output_.data() + start, output_bytes_);
  }

  void grow_output() {
    if (output_bytes_ > longest_line_bytes_) {
      fail(kOutOfMemory, "`{}` wrote a line of over {}, and a record may be only an eighth of --memory", command_,
           describe_size(longest_line_bytes_));
    }
    Buffer larger = task_.memory.allocate_for_record(std::min(2 * output_bytes_, longest_line_bytes_ + 1));
    std::memcpy(larger.data(), output_.data(), output_bytes_);
    output_ = std::move(larger);
  }

  const TaskResources& task_;
  const std::string& command_;
  const std::size_t longest_line_bytes_;
  const Sink<std::string> sink_;
  Buffer input_;
  std::size_t input_bytes_ = 0;
  /// It starts with the part of a line that has come so far.
  Buffer output_;
  std::size_t output_bytes_ = 0;
  ChildProcess child_;
};

class PipeNode final : public Producer<std::string> {
 public:
  PipeNode(ProducerPtr<std::string> lines, std::string command)
      : Producer({lines}, {.arguments = checksum(0, command)}),
        lines_(std::move(lines)),
        command_(std::move(command)) {}

  void compute(Task& task, int partition, Sink<std::string> sink) const override {
    Pump pump(task.context, command_, runtime_->cluster().longest_record_bytes(), sink);
    lines_->compute(task, partition, [&](std::string_view line) { pump.write_line(line); });
    const ChildProcess& child = pump.finish();

    const std::string_view tail = child.error_tail();
    const std::string_view errors = tail.substr(0, tail.find_last_not_of('\n') + 1);
    if (const std::string failure = child.failure(); !failure.empty()) {
      throw TransientError(fmt::format("`{}` {} on {}{}{}", command_, failure, describe_input(partition),
                                       errors.empty() ? "" : ", and said: ", errors));
    }
    if (!errors.empty()) runtime_->log().write(LogLevel::kWarning, "`{}` said: {}", command_, errors);
  }

  void release_before(int end) override { lines_->release_before(end); }

 private:
  Layout materialize(Engine& engine, int multiple) override {
    runtime_ = &engine.runtime();
    Layout layout = lines_->prepare(engine, multiple);
    layout.hashed = false;
    return layout;
  }

  const ProducerPtr<std::string> lines_;
  const std::string command_;
  Runtime* runtime_ = nullptr;
};

}  // namespace

ProducerPtr<std::string> pipe(ProducerPtr<std::string> lines, std::string command) {
  require_argument(command.find('\0') == std::string::npos, "a command has no NUL");
  return std::make_shared<PipeNode>(std::move(lines), std::move(command));
}

}  // namespace faro::detail
