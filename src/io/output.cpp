#include "io/output.hpp"

#include <algorithm>

#include "formats/compression/encoder.hpp"
#include "io/ordered_output.hpp"
#include "io/part_output.hpp"
#include "net/message.hpp"
#include "scheduler/visibility.hpp"

namespace faro::detail {
namespace {

// What a checkpoint knows of an output.
constexpr const char* kStagingNote = " is staged in";
constexpr const char* kStateNote = " is";
constexpr std::string_view kCommitting = "committing";
constexpr std::string_view kCommitted = "committed";

}  // namespace

Output::Output(Runtime& runtime, const std::string& path, const WriteOptions& options)
    : runtime_(runtime), options_(options), compression_(options.compression) {
  claim_ = decode<Claim>(runtime.decide("the output", [&] { return encode(claim(path)); }));
  if (!claim_.staging_path.empty())
    require_on_every_host(runtime, {{claim_.staging_path, "the output directory " + path}});
  if (compression_ == Compression::kByName) {
    compression_ = claim_.staging_path.empty() ? compression_named_by(path) : Compression::kNone;
  }
}

Output::Claim Output::claim(const std::string& path) {
  if (path.empty()) fail(kBadUsage, "the output has no name");
  if (options_.parts < 0 || options_.parts > kMaxPartitions) {
    fail(kBadUsage, "the number of parts must be from 1 to {}", kMaxPartitions);
  }
  runtime_.config().require_no_run_file(path, "output");
  if (options_.compression == Compression::kByName && name_matches(path, "*.@(xz|bz2|lz4|zip)")) {
    fail(kBadUsage, "{} is named for a compression that faro does not write: use .gz or .zst, or --compress none",
         path);
  }
  FileSystem& files = runtime_.files();
  using Type = FileStatus::Type;
  const Type type = path == FileSystem::kStandardStream ? Type::kStream : files.status(path).type;
  const bool has_parts = path.ends_with('/') || type == Type::kDirectory;
  if (!has_parts && options_.parts > 1)
    fail(kBadUsage, "{} parts need a directory: end the output's name with /", options_.parts);

  Claim claim{.syncs = runtime_.config().sync_output || runtime_.has_checkpoint()};
  DirectoryTarget::Options directory{.overwrite = options_.overwrite, .is_dry = runtime_.config().dry_run};
  Checkpoint* const checkpoint = runtime_.checkpoint();
  if (checkpoint != nullptr) {
    checkpoint->require_same("output", {path});
    claim.saved_as = checkpoint->next_key("the output");
    const std::optional<std::string> state = checkpoint->take(claim.saved_as + kStateNote);
    // To write it again would change a file that a later action may have read.
    claim.is_committed =
        state == kCommitted && (has_parts ? DirectoryTarget::is_committed(files, path) : type == Type::kRegular);
    if (claim.is_committed) return claim;
    directory = {options_.overwrite || state.has_value(), true,
                 checkpoint->take(claim.saved_as + kStagingNote).value_or("")};
  }

  if (has_parts) {
    claim.staging_path = directory_.emplace(files, path, directory).staging_path();
    claim.syncs = claim.syncs || directory_->has_content();
    if (checkpoint != nullptr) checkpoint->note(claim.saved_as + kStagingNote, claim.staging_path);
  } else {
    file_.emplace(files, path);
  }
  return claim;
}

void Output::write_and_commit(const OutputSource& source) {
  // Made in every case, so that later shuffles have the numbers that a checkpoint knows them by.
  const ShuffleFiles waiting(runtime_);
  if (claim_.is_committed) return;
  if (claim_.staging_path.empty()) {
    write_in_order(waiting, source, compression_, file_ ? &*file_ : nullptr,
                   [&] { commit(source, [this] { file_->commit(claim_.syncs); }); });
    return;
  }
  const int parts = options_.parts != 0 ? options_.parts : std::max(source.partitions, 1);
  write_parts(runtime_, source, {claim_.staging_path, parts, compression_, claim_.syncs, claim_.saved_as},
              [&](const std::vector<std::string>& names) {
                commit(source, [&] { directory_->commit(names, suffix_of(compression_), claim_.syncs); });
              });
}

void Output::commit(const OutputSource& source, const std::function<void()>& commit_target) {
  if (source.check_inputs) source.check_inputs();
  Checkpoint* const checkpoint = runtime_.checkpoint();
  if (checkpoint != nullptr) checkpoint->note(claim_.saved_as + kStateNote, kCommitting);
  commit_target();
  if (checkpoint != nullptr) checkpoint->note(claim_.saved_as + kStateNote, kCommitted);
}

}  // namespace faro::detail
