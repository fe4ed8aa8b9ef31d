#include <string>
#include <string_view>
#include <vector>

#include "base/paths.hpp"
#include "commands/commands.hpp"
#include "faro/context.hpp"
#include "faro/run.hpp"
#include "io/output_target.hpp"
#include "report/page.hpp"
#include "report/saved_results.hpp"

namespace faro::tool {
namespace {

class ReportCommand final : public Command {
 public:
  Options options() override {
    return {{'o', "output", "FILE", "the page (default: standard output)",
             [this](std::string_view path) { output_ = path; }}};
  }

  int run(std::vector<std::string> operands) override {
    if (operands.empty()) refuse("report needs a file from --metrics or from `faro bench`");
    // Inside a job, so that one rank writes the page and a signal leaves no part of it.
    return faro::run(Settings{}, [&](Context& context) {
      if (context.rank() == 0) write_report(operands);
      return 0;
    });
  }

 private:
  void write_report(const std::vector<std::string>& paths) const {
    detail::SavedResults saved;
    for (const std::string& path : paths) {
      if (detail::would_replace(output_, path)) refuse("the page would replace {}, which it is made from", path);
      saved.read(detail::posix_file_system(), path);
    }
    std::string page;
    detail::write_page(saved.runs, saved.benches, [&](std::string_view text) { page += text; });
    detail::FileTarget file(detail::posix_file_system(), output_);
    file.write(page);
    file.commit();
  }

  std::string output_ = "-";
};

}  // namespace

CommandSpec report_command() {
  return {"report",
          "METRICS...",
          "make a page from saved metrics or benchmark results",
          {{"faro report metrics.json -o run.html", "the page that --report would have made"},
           {"faro report study/*.json -o scaling.html", "speed-up and efficiency, from runs of `faro bench`"}},
          "The page is one file that works offline. It has a tab for each run, and one for all benchmark results.",
          make_command<ReportCommand>};
}

}  // namespace faro::tool
