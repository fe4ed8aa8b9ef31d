#include "cli/data_command.hpp"

#include <limits>

#include "cli/command_line.hpp"
#include "faro/run.hpp"

namespace faro::tool {

Options DataCommand::options() {
  const auto sets = [this](std::string_view name) {
    return [this, name](std::string_view value) { settings_.set(name, value); };
  };
  const auto assigns = [this](std::string_view assignment) {
    return [this, assignment](std::string_view) { settings_.set(assignment); };
  };
  Options all = own_options();
  all.insert(all.end(),
             {{'o', "output", "PATH", "one file, or with a trailing / a directory of parts (default: standard output)",
               [this](std::string_view path) { output_ = path; }},
              {0, "parts", "N", "the number of part files (default: by size)",
               [this](std::string_view count) {
                 write_options_.parts = static_cast<int>(parse_number(count, 1, std::numeric_limits<int>::max()));
               }},
              {0, "overwrite", "", "replace the parts of a directory that has content",
               [this](std::string_view) { write_options_.overwrite = true; }},
              {'S', "memory", "SIZE", "cap on each rank's peak RSS, such as 512M or 4G", sets("memory")},
              {'T', "scratch", "DIR", "where shuffle files go; repeatable (default: $SLURM_TMPDIR, $TMPDIR, /tmp)",
               sets("scratch")},
              {0, "threads", "N", "task threads in each rank (default: its share of the cores)", sets("threads")},
              {0, "parallel", "N", "the same as --threads", sets("threads")},
              {0, "set", "NAME=VALUE", "an engine setting; `faro settings` lists them",
               [this](std::string_view assignment) { settings_.set(assignment); }},
              {0, "keep-scratch", "", "leave the shuffle files, for `faro inspect`", assigns("scratch.keep=true")},
              {0, "metrics", "FILE", "write the run's metrics as JSON", sets("metrics")},
              {'q', "quiet", "", "print only errors", assigns("log.level=error")},
              {0, "verbose", "", "print the plan and each stage's time", assigns("log.level=info")}});
  return all;
}

int DataCommand::run(std::vector<std::string> operands) {
  return faro::run(settings_, [&](Context& context) {
    run_job(context, operands);
    return 0;
  });
}

std::vector<std::string> DataCommand::inputs(const std::vector<std::string>& operands) {
  return operands.empty() ? std::vector<std::string>{"-"} : operands;
}

}  // namespace faro::tool
