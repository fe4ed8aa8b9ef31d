#include "cli/data_command.hpp"

#include <algorithm>
#include <filesystem>
#include <limits>

#include "base/ascii.hpp"
#include "cli/command_line.hpp"
#include "faro/context.hpp"
#include "faro/run.hpp"
#include "storage/scratch.hpp"

namespace faro::tool {
namespace {

Compression parse_compression(std::string_view name) {
  if (name == "gzip") return Compression::kGzip;
  if (name == "zstd") return Compression::kZstd;
  if (name == "snappy") return Compression::kSnappy;
  if (name != "none") refuse("'{}' is none of gzip, zstd, snappy and none", name);
  return Compression::kNone;
}

TableFormat parse_table_format(std::string_view name) {
  if (name == "csv") return TableFormat::kCsv;
  if (name == "tsv") return TableFormat::kTsv;
  if (name == "parquet") return TableFormat::kParquet;
  if (name != "jsonl") refuse("'{}' is none of csv, tsv, jsonl and parquet", name);
  return TableFormat::kJsonl;
}

/// Empty if it was not set.
std::string_view value_in(const Settings& settings, std::string_view wanted) {
  std::string_view last;
  for (const auto& [name, value] : settings.assignments()) {
    if (name == wanted) last = value;
  }
  return last;
}

/// Whether `output` is a finished result that a listing of `directory` would meet beside other inputs. An output that
/// is the whole input is a job in place.
bool is_earlier_result_in(const std::string& output, const std::string& directory) {
  namespace fs = std::filesystem;
  std::error_code unknown;
  const bool is_finished = fs::is_regular_file(output, unknown) || fs::exists(fs::path(output) / "_SUCCESS", unknown);
  if (!is_finished || !fs::is_directory(directory, unknown)) return false;
  // This leaves out `.` and `..` too.
  const auto is_hidden = [](const fs::path& name) { return detail::is_hidden_name(name.native()); };
  const fs::path inner = fs::relative(output, directory, unknown);
  if (inner.empty() || std::any_of(inner.begin(), inner.end(), is_hidden)) return false;
  const auto is_other_input = [&](const fs::path& entry) {
    return !is_hidden(entry.filename()) && entry.filename() != inner;
  };
  return std::any_of(fs::directory_iterator(directory, unknown), {}, is_other_input);
}

}  // namespace

Options DataCommand::options() {
  Options common = (writes_result() ? noting_job(output_options()) : Options{}) + engine_options();
  for (Option& option : common) {
    if (option.listing == Option::Listing::kOwn) option.listing = Option::Listing::kCommon;
  }
  return noting_job(own_options() + (takes_clauses() ? clause_options() : Options{})) + common;
}

Options DataCommand::noting_job(Options options) {
  for (Option& option : options) {
    if (option.name == "overwrite") continue;
    const std::string spelling =
        option.name.empty() ? fmt::format("-{}", option.letter) : fmt::format("--{}", option.name);
    option.apply = [this, spelling, apply = std::move(option.apply)](std::string_view value) {
      apply(value);
      job_ += fmt::format("\n{}{}{}", spelling, value.empty() ? "" : " ", value);
    };
  }
  return options;
}

Options DataCommand::output_options() {
  const auto noted = [this](auto apply) {
    return [this, apply](std::string_view value) {
      has_output_options_ = true;
      apply(value);
    };
  };
  return {{'o', "output", "PATH", "one file, or with a trailing / a directory of parts (default: standard output)",
           noted([this](std::string_view path) {
             if (std::exchange(has_output_, true) && output() != path) refuse("two different outputs are given");
             job_options_.path = path;
           })},
          {0, "parts", "N", "the number of part files (default: by size)", noted([this](std::string_view count) {
             job_options_.write.parts = static_cast<int>(parse_number(count, 1, std::numeric_limits<int>::max()));
           })},
          {0, "overwrite", "", "replace the parts of a directory that has content",
           noted([this](std::string_view) { job_options_.write.overwrite = true; })},
          {0, "compress", "CODEC", "gzip, zstd, none, or for Parquet snappy (default: by the file's name)",
           noted([this](std::string_view name) { job_options_.write.compression = parse_compression(name); })}};
}

Options DataCommand::clause_options() {
  const auto sets_once = [](std::optional<std::string>& clause) {
    return [&clause](std::string_view text) {
      if (clause || detail::trimmed(text).empty()) refuse("it must be given once, and not be empty");
      clause = text;
    };
  };
  return Options{{0, "where", "CONDITION", "read only the records that meet this condition, in SQL",
                  sets_once(job_options_.where)},
                 {0, "select", "LIST", "write these columns of the result, in SQL", sets_once(job_options_.select)},
                 {0, "limit", "N", "write only the first N of the result",
                  [this](std::string_view count) {
                    job_options_.limit = parse_number(count, 0, std::numeric_limits<std::int64_t>::max());
                  }}} +
         table_output_options();
}

Options DataCommand::table_output_options() {
  TableWriteOptions& write = job_options_.write;
  return {{0, "to", "FORMAT", "write the result as csv, tsv, jsonl or parquet",
           [&write](std::string_view name) { write.format = parse_table_format(name); }},
          {0, "partition-by", "C[,C]", "write a directory C=VALUE for each value of these columns",
           [&write](std::string_view list) {
             for (std::size_t start = 0; start <= list.size(); start += write.partition_by.back().size() + 1)
               write.partition_by.emplace_back(list.substr(start, list.find(',', start) - start));
           }},
          {0, "part-rows", "N", "cut the result into parts of N records",
           [&write](std::string_view count) {
             write.part_rows = parse_number(count, 1, std::numeric_limits<std::int64_t>::max());
           }},
          {0, "part-size", "SIZE", "cut it into even parts of about this size, such as 256M",
           [&write](std::string_view size) {
             write.part_bytes = parse_size(size);
             if (write.part_bytes == 0) refuse("'{}' is not a size, such as 256M", size);
           }}};
}

Options DataCommand::engine_options() {
  const auto sets = [this](std::string_view name) {
    return [this, name](std::string_view value) { settings_.set(name, value); };
  };
  const auto assigns = [this](std::string_view assignment) {
    return [this, assignment](std::string_view) { settings_.set(assignment); };
  };
  return {
      {0, "memory", "SIZE", "cap on each rank's peak RSS, such as 512M or 4G", sets("memory")},
      {'S', "buffer-size", "SIZE", "as --memory, in GNU sort's spelling: 50% is of RAM, and a bare number is KiB",
       [this](std::string_view size) {
         settings_.set("memory", std::to_string(std::max<std::uint64_t>(parse_buffer_size(size), 1)));
       }},
      {'T', "scratch", "DIR", "where shuffle files go; repeatable (default: $SLURM_TMPDIR, $TMPDIR, /tmp)",
       sets("scratch")},
      {0, "temporary-directory", "DIR", "the same as --scratch", sets("scratch")},
      {0, "threads", "N", "task threads in each rank (default: its share of the cores)", sets("threads")},
      {0, "parallel", "N", "the same as --threads", sets("threads")},
      {0, "set", "NAME=VALUE", "an engine setting; `faro settings` lists them",
       [this](std::string_view assignment) { settings_.set(assignment); }},
      {0, "keep-scratch", "", "leave the shuffle files, for `faro inspect`", assigns("scratch.keep=true")},
      {0, "metrics", "FILE", "write the run's metrics as JSON", sets("metrics")},
      {0, "report", "FILE", "write a page about the run, as HTML", sets("report")},
      {0, "trace", "FILE", "write a trace of the tasks, for Perfetto", sets("trace")},
      {0, "checkpoint", "DIR", "keep finished work in DIR; the same command goes on from there", sets("checkpoint")},
      {0, "dry-run", "", "print the plan, and do none of the work", assigns("dry_run=true")},
      {'q', "quiet", "", "print only errors", assigns("log.level=error")},
      {0, "verbose", "", "print the plan and each stage's time", assigns("log.level=info")}};
}

int DataCommand::run(std::vector<std::string> operands) {
  std::string job = name() + job_;
  for (const std::string& operand : operands) job += '\n' + operand;
  settings_.set("checkpoint.version", job + load_job(operands));
  if (plan_revision() != 0) settings_.set("checkpoint.revision", std::to_string(plan_revision()));
  // The library takes every function for the user's, and a command's are faro's own.
  const std::string_view speculation = value_in(settings_, "task.speculation");
  if (!runs_user_code() && (speculation.empty() || speculation == "auto")) settings_.set("task.speculation=all");
  const auto run_and_tell = [&](Context& context) {
    try {
      run_job(context, operands);
    } catch (...) {
      release_output();
      throw;
    }
    if (context.rank() == 0) print_outcome(context);
    return difference_ ? kDifferenceStatus : 0;
  };
  return has_one_write() ? faro::run_single_write(settings_, output(), run_and_tell)
                         : faro::run(settings_, run_and_tell);
}

bool DataCommand::is_dry_run() const { return value_in(settings_, "dry_run") == "true"; }

void DataCommand::print_outcome(const Context& context) const {
  if (difference_ && !difference_->empty()) fmt::print(stderr, "faro: {}\n", *difference_);
  if (difference_ || value_in(settings_, "log.level") == "error") return;
  const auto say = [](std::string_view verb, std::uint64_t count, std::string_view noun, std::string_view rest = "") {
    if (count != 0) fmt::print(stderr, "faro: {} {} {}{}{}\n", verb, count, noun, count == 1 ? "" : "s", rest);
  };
  for (const std::string& line : summary_) fmt::print(stderr, "faro: {}\n", line);
  const Metrics metrics = context.metrics();
  say("skipped", metrics.records_skipped, "bad record");
  say("skipped", metrics.empty_rows_skipped, "empty row");
  say("skipped", metrics.headers_skipped, "repeat", " of the header");
  if (writes_comments())
    say("left out", metrics.comments_skipped, "later comment", "; only those that lead the first file are written");
}

void DataCommand::warn(std::string_view message) const {
  if (!has_warned_.exchange(true) && value_in(settings_, "log.level") != "error")
    fmt::print(stderr, "faro: warning: {}\n", message);
}

void DataCommand::warn_on_one_rank(const Context& context, const std::optional<std::string>& message) const {
  if (message && context.rank() == 0) warn(*message);
}

Input DataCommand::open_input(const Context& context, const std::vector<std::string>& operands,
                              const FormatOptions& options, FormatOptions::Plain plain,
                              const std::vector<std::string>& fields, BadRecords bad_records) {
  return open_input(context, inputs(operands), name_of_inputs(operands), options, plain, fields, bad_records);
}

Input DataCommand::open_input(const Context& context, const Paths& paths, std::string name,
                              const FormatOptions& options, FormatOptions::Plain plain, std::vector<std::string> fields,
                              BadRecords bad_records) {
  // SQL asks for fields by name, so the files' names give the format.
  if (uses_columns()) fields.emplace_back("any name");
  Input input(context, paths, std::move(name), options,
              job_options_.numbers_columns() ? FormatOptions::Plain::kTable : plain, fields, bad_records);
  if (takes_clauses()) reserve_output(context, input.kind());
  return input;
}

void DataCommand::reserve_output(const Context& context, std::optional<Format::Kind> records) {
  release_output();
  reservation_ = detail::reserve_output(context, job_options_, records);
}

std::optional<detail::TableJobSource> DataCommand::parquet_input(const Context& context,
                                                                 const std::vector<std::string>& operands,
                                                                 const FormatOptions& format) {
  detail::TableJobSource source{context, inputs(operands)};
  if (!source.is_parquet()) return std::nullopt;
  if (!format.value_rules().nulls.empty())
    refuse("--null is for text, and the input is Parquet: use nullif() in faro sql");
  reserve_output(context);
  return source;
}

std::vector<std::string> DataCommand::inputs(const std::vector<std::string>& operands) const {
  // A checkpoint's receipt knows that the same command has written the output, and then the job does nothing.
  const bool has_checkpoint = !value_in(settings_, "checkpoint").empty();
  for (const std::string& operand : operands) {
    if (!has_output_ || has_checkpoint || !is_earlier_result_in(output(), operand)) continue;
    refuse(
        "the output {} is inside the input directory {}, so what it holds now would be read as input: remove it, put "
        "it elsewhere, or start its name with _",
        output(), operand);
  }
  return operands.empty() ? std::vector<std::string>{"-"} : operands;
}

}  // namespace faro::tool
