#include "dataset/run_files.hpp"

#include <filesystem>
#include <fstream>
#include <sstream>
#include <string>
#include <utility>
#include <vector>

#include "base/sizes.hpp"
#include "io/output_target.hpp"
#include "report/metrics_json.hpp"
#include "report/page.hpp"
#include "report/trace.hpp"

namespace faro::detail {
namespace {

constexpr std::size_t kPieceBytes = 64 * kKiB;
/// A shell's pattern may have put any number of files on the line.
constexpr std::size_t kMostCommandBytes = 4 * kKiB;

std::vector<std::string> command_line() {
  std::string line(kMostCommandBytes, '\0');
  std::ifstream file("/proc/self/cmdline", std::ios::binary);
  line.resize(static_cast<std::size_t>(file.read(line.data(), kMostCommandBytes).gcount()));
  if (line.size() == kMostCommandBytes) line += "...";
  std::vector<std::string> words;
  std::istringstream text(line);
  for (std::string word; std::getline(text, word, '\0');)
    words.push_back(words.empty() ? std::filesystem::path(word).filename().string() : word);
  return words;
}

}  // namespace

struct RunFiles::Claim {
  using Writer = void (*)(const RunDocument&, const TextSink&);

  Claim(FileSystem& files, const std::string& path, Writer writer) : file(files, path), writer(writer) {}

  FileTarget file;
  Writer writer;
};

RunFiles::RunFiles(Runtime& runtime, const RunMetrics& metrics, Settings settings, bool owns_process)
    : runtime_(runtime), metrics_(metrics), settings_(std::move(settings)), owns_process_(owns_process) {
  runtime.config().require_no_run_file(runtime.config().metrics_path, "metrics");
  runtime.config().require_no_run_file(runtime.config().trace_path, "trace");
  const auto claim = [this](const std::string& path, Claim::Writer writer) {
    if (!path.empty()) claims_.emplace_back(runtime_.files(), path, writer);
  };
  claim(runtime.config().metrics_path, write_metrics_json);
  claim(runtime.config().trace_path, write_trace);
  claim(runtime.config().report_path, [](const RunDocument& run, const TextSink& out) { write_page({run}, {}, out); });
}

RunFiles::~RunFiles() = default;

std::string RunFiles::page() const {
  std::string page;
  write_page({describe_run(metrics_, runtime_.cluster(), settings_, {})}, {},
             [&](std::string_view text) { page += text; });
  return page;
}

void RunFiles::write_and_commit() {
  const RunDocument run = describe_run(metrics_, runtime_.cluster(), settings_,
                                       owns_process_ ? command_line() : std::vector<std::string>{});
  for (Claim& claim : claims_) {
    std::string piece;
    claim.writer(run, [&](std::string_view text) {
      piece += text;
      if (piece.size() >= kPieceBytes) claim.file.write(std::exchange(piece, {}));
    });
    claim.file.write(piece);
    claim.file.commit();
  }
}

}  // namespace faro::detail
