#include <fstream>
#include <sstream>

#include "base/ascii.hpp"
#include "base/checksum.hpp"
#include "base/terminal.hpp"
#include "cli/command_line.hpp"
#include "cli/data_command.hpp"
#include "commands/commands.hpp"
#include "faro/context.hpp"

namespace faro::tool {
namespace {

constexpr std::size_t kMostRowsOnTerminal = 1000;

std::pair<std::string, std::string> parse_assignment(std::string_view text, std::string_view form) {
  const std::size_t sign = text.find('=');
  if (sign == 0 || sign == std::string_view::npos || sign + 1 == text.size()) refuse("'{}' is not {}", text, form);
  return {std::string(text.substr(0, sign)), std::string(text.substr(sign + 1))};
}

std::string read_script(const std::string& path) {
  std::ifstream file(path == "-" ? "/dev/stdin" : path);
  // One byte more than a query may have is enough for it to be refused.
  std::string script((1 << 20) + 4, '\0');
  if (file) file.read(script.data(), std::ssize(script));
  if (file.bad() || !file.is_open()) refuse("cannot read {}: {}", path, std::strerror(errno));
  script.resize(static_cast<std::size_t>(file.gcount()));
  return script.starts_with("\xef\xbb\xbf") ? script.substr(3) : script;
}

class SqlCommand final : public DataCommand {
  Options own_options() override {
    return Options{
               {'f', "file", "FILE", "read the query from FILE", [this](std::string_view path) { file_ = path; }},
               {0, "table", "NAME=PATH", "name a file, a directory or a glob; repeatable",
                [this](std::string_view text) { options_.tables.emplace_back(parse_assignment(text, "NAME=PATH")); }},
               {0, "param", "VALUE", "the value of $1, then of $2, and so on",
                [this](std::string_view value) { options_.parameters.emplace_back(std::string(value)); }},
               {0, "type", "COLUMN=TYPE", "read an input's column as this type; repeatable",
                [this](std::string_view text) { types_.push_back(parse_assignment(text, "COLUMN=TYPE")); }},
               {0, "explain", "", "print the plan, and do not run it",
                [this](std::string_view) { options_.returns_copies = true; }}} +
           table_output_options() + Options{format_.null_option(), format_.decimal_comma_option()} + format_.options() +
           Options{skip_bad_option(bad_records_)};
  }

  [[nodiscard]] std::string load_job(const std::vector<std::string>& operands) override {
    if (operands.size() != (file_ ? 0U : 1U))
      refuse("sql takes one query, in quotes, or else -f FILE; the query names its inputs");
    script_ = file_ ? read_script(*file_) : operands.front();
    return file_ ? fmt::format("\nwhose checksum is {:x}", detail::checksum(0, script_)) : "";
  }

  /// The word may be in a name or a string. That only costs a finished job the shortcut to its end.
  [[nodiscard]] bool has_one_write() const override {
    return detail::in_lower_case(script_).find("copy") == std::string::npos;
  }

  void run_job(Context& context, const std::vector<std::string>& /*operands*/) override {
    options_.read = format_.read_options();
    options_.read.types = types_;
    options_.read.skips_bad_records = bad_records_.are_skipped;
    options_.copy = write_options();
    options_.allows_one_result = output() != "-" && !options_.returns_copies;
    if (!options_.returns_copies) reserve_output(context);
    // A COPY may have the same output.
    if (!has_one_write()) release_output();
    context.sql(script_, options_, [&](const Table& result) {
      release_output();
      const bool is_seen = output() == "-" && write_options().format == TableFormat::kAuto && context.size() == 1 &&
                           detail::is_output_seen();
      if (!options_.returns_copies && !is_seen) return result.write(output(), write_options());
      const std::string text = options_.returns_copies ? result.explain() : result.preview(kMostRowsOnTerminal);
      if (context.rank() == 0) fmt::print("{}", text);
    });
  }

  std::optional<std::string> file_;
  std::string script_;
  SqlOptions options_;
  std::vector<std::pair<std::string, std::string>> types_;
  FormatOptions format_;
  BadRecords bad_records_;
};

}  // namespace

CommandSpec sql_command() {
  return {
      "sql",
      "[QUERY]",
      "run a query over files",
      {{"faro sql \"select city, sum(amount) from 'sales/*.csv' group by 1 order by 2 desc limit 10\"",
        "the top cities"},
       {"mpirun -np 64 faro sql -f job.sql --table docs=corpus/ --param 0.5 -o clean/", "a whole job, on a cluster"},
       {"faro sql \"describe 'events.jsonl.gz'\"", "a file's columns and their types"}},
      "The syntax is PostgreSQL's. In FROM, a path in single quotes is a file, a directory, a glob, or '-' for\n"
      "standard input. Its name gives its format; --csv, --jsonl and -t are for names that say nothing. A column\n"
      "has the narrowest type that holds all its values. Nulls sort last, and / does not truncate.",
      make_command<SqlCommand>};
}

}  // namespace faro::tool
