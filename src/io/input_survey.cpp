#include "io/input_survey.hpp"

#include "base/errors.hpp"
#include "base/host.hpp"
#include "io/input_files.hpp"
#include "scheduler/facts.hpp"
#include "scheduler/visibility.hpp"

namespace faro::detail {
namespace {

/// A look at every file from every host would swamp a file server, and the files of a job are seldom in many places.
constexpr std::size_t kMostCheckedFiles = 32;

/// Collective.
void list_on_driver(Runtime& runtime, const InputPaths& inputs, const Format& format, FileList& files) {
  runtime.decide("the inputs", [&] {
    try {
      list_input_files(runtime, inputs, format, files);
      return "";
    } catch (const IoError& error) {
      if (runtime.cluster().hosts == 1) throw;
      fail(kIo, "{} (on {})", error.what(), host_name());
    }
  });
  files.share(runtime);
}

/// Evenly spaced, and ending with the last. Streams are for the driver alone.
std::vector<SharedPath> files_to_check(const FileList& files) {
  std::vector<SharedPath> checked;
  const std::size_t step = divide_up(files.size(), kMostCheckedFiles);
  files.for_each([&](std::size_t index, const InputFile& file) {
    if (file.kind == InputFile::Kind::kStream || (index % step != 0 && index + 1 != files.size())) return;
    checked.push_back({file.path, "the input " + file.path});
  });
  return checked;
}

void require_same_inputs(Checkpoint& checkpoint, const FileList& files) {
  constexpr std::int64_t kNanosecondsInSecond = 1'000'000'000;
  Facts sizes;
  Facts identities;
  files.for_each([&](std::size_t, const InputFile& file) {
    if (file.kind == InputFile::Kind::kStream) {
      fail(kBadUsage, "{} cannot be read twice, so a checkpoint is of no use: save it as a file first", file.name());
    }
    sizes.add(fmt::format("{} ({} bytes, modified at {}.{:09})", file.path, file.stored_bytes,
                          file.modified_ns / kNanosecondsInSecond, file.modified_ns % kNanosecondsInSecond));
    identities.add(fmt::format("{} (whose inode and change time hash to {:016x})", file.path, file.identity));
  });
  checkpoint.require_same("input", sizes.list());
  checkpoint.require_same(Checkpoint::kInputIdentity, identities.list());
}

}  // namespace

void survey_input_files(Runtime& runtime, const InputPaths& inputs, const Format& format, FileList& files) {
  list_on_driver(runtime, inputs, format, files);
  if (runtime.checkpoint() != nullptr) require_same_inputs(*runtime.checkpoint(), files);
  require_on_every_host(runtime, files_to_check(files));
}

}  // namespace faro::detail
