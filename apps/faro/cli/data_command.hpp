#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "cli/command.hpp"
#include "cli/input.hpp"
#include "faro/options.hpp"
#include "faro/settings.hpp"
#include "jobs/table_jobs.hpp"

namespace faro::tool {

/// A command that runs a job. It has the options that all of those share.
class DataCommand : public Command {
 public:
  Options options() final;
  int run(std::vector<std::string> operands) final;
  /// Runs it as a part of another job, whose settings apply in place of its own.
  void run_within(Context& context, const std::vector<std::string>& operands) { run_job(context, operands); }

 protected:
  [[nodiscard]] virtual Options own_options() { return {}; }
  /// Whether it has -o and the options that go with that.
  [[nodiscard]] virtual bool writes_result() const { return true; }
  /// Whether it has --where, --select, --limit and --to.
  [[nodiscard]] virtual bool takes_clauses() const { return false; }
  /// Whether it writes the comments that lead its input, so that users should hear of those that it leaves out.
  [[nodiscard]] virtual bool writes_comments() const { return false; }
  /// Whether its tasks start programs that the user names, which may not bear running twice at once.
  [[nodiscard]] virtual bool runs_user_code() const { return false; }
  /// For the setting `checkpoint.revision`. It goes up when a release changes the job's stages, or what they store.
  [[nodiscard]] virtual int plan_revision() const { return takes_clauses() ? 2 : 0; }
  /// Before the job starts. Returns any text besides the command line that a checkpoint must know the job by.
  [[nodiscard]] virtual std::string load_job(const std::vector<std::string>& /*operands*/) { return ""; }
  /// After load_job(): whether the job writes nothing but its output.
  [[nodiscard]] virtual bool has_one_write() const { return true; }
  /// On every rank.
  virtual void run_job(Context& context, const std::vector<std::string>& operands) = 0;

  [[nodiscard]] const Settings& settings() const { return settings_; }
  [[nodiscard]] const std::string& output() const { return job_options_.path; }
  [[nodiscard]] const TableWriteOptions& write_options() const { return job_options_.write; }
  [[nodiscard]] const detail::JobOptions& job_options() const { return job_options_; }
  /// `--to`, and the options that lay a directory out.
  [[nodiscard]] Options table_output_options();
  /// Whether --where or --select is given, or anything else that looks at a record's columns.
  [[nodiscard]] bool uses_columns() const { return job_options_.where || job_options_.writes_columns(); }
  [[nodiscard]] bool has_output_options() const { return has_output_options_; }

  [[nodiscard]] bool is_dry_run() const;
  /// Lines that rank 0 prints at the end of a job that has succeeded, unless it is quiet.
  void set_summary(std::vector<std::string> lines) { summary_ = std::move(lines); }
  /// Makes the exit status 1. Unless `message` is empty, it is printed once.
  void report_difference(std::string message) { difference_ = std::move(message); }

  /// From any thread. Only the first warning of a rank is printed, and none with -q.
  void warn(std::string_view message) const;
  /// warn(), for a job's functions.
  [[nodiscard]] auto warner() const {
    return [this](std::string_view message) { warn(message); };
  }
  /// For what every rank has found.
  void warn_on_one_rank(const Context& context, const std::optional<std::string>& message) const;

  /// Refuses a bad output before any input is read, and keeps other runs from it until release_output(). `records` is
  /// the kind of the input, if that is text.
  void reserve_output(const Context& context, std::optional<Format::Kind> records = {});
  void release_output() { reservation_.reset(); }

  /// Of inputs(operands).
  [[nodiscard]] Input open_input(const Context& context, const std::vector<std::string>& operands,
                                 const FormatOptions& options, FormatOptions::Plain plain,
                                 const std::vector<std::string>& fields, BadRecords bad_records);
  [[nodiscard]] Input open_input(const Context& context, const Paths& paths, std::string name,
                                 const FormatOptions& options, FormatOptions::Plain plain,
                                 std::vector<std::string> fields, BadRecords bad_records);

  /// Collective. Empty unless they are Parquet.
  [[nodiscard]] std::optional<detail::TableJobSource> parquet_input(const Context& context,
                                                                    const std::vector<std::string>& operands,
                                                                    const FormatOptions& format = {});
  /// The operands, or standard input if there are none.
  [[nodiscard]] std::vector<std::string> inputs(const std::vector<std::string>& operands) const;

 private:
  [[nodiscard]] Options output_options();
  [[nodiscard]] Options clause_options();
  [[nodiscard]] Options engine_options();
  /// Makes the options part of what a checkpoint knows the job by.
  [[nodiscard]] Options noting_job(Options options);
  void print_outcome(const Context& context) const;

  Settings settings_;
  /// The options that shape the result, a line each.
  std::string job_;
  bool has_output_ = false;
  detail::JobOptions job_options_{.write = {{.is_last_use = true}}, .before_write = [this] { release_output(); }};
  std::shared_ptr<void> reservation_;
  bool has_output_options_ = false;
  std::optional<std::string> difference_;
  std::vector<std::string> summary_;
  mutable std::atomic<bool> has_warned_ = false;
};

}  // namespace faro::tool
