#include "io/output.hpp"

#include <algorithm>
#include <utility>

#include "base/paths.hpp"
#include "formats/compression/encoder.hpp"
#include "io/ordered_output.hpp"
#include "io/output_names.hpp"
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

using Type = FileStatus::Type;

/// Refuses a bad name or bad options. Returns what is there now, and whether the output has parts.
std::pair<Type, bool> examine(Runtime& runtime, const std::string& path, const WriteOptions& options) {
  if (path.empty()) fail(kBadUsage, "the output has no name");
  if (options.parts < 0 || options.parts > kMaxPartitions) {
    fail(kBadUsage, "the number of parts must be from 1 to {}", kMaxPartitions);
  }
  runtime.config().require_no_run_file(path, "output");
  require_writable_name(path, options);
  const Type type = descriptor_named_by(path) ? Type::kStream : runtime.files().fresh_status(path).type;
  const bool has_parts = path.ends_with('/') || type == Type::kDirectory;
  if (!has_parts && options.parts > 1)
    fail(kBadUsage, "{} parts need a directory: end the output's name with /", options.parts);
  return {type, has_parts};
}

}  // namespace

std::shared_ptr<DirectoryTarget> reserve_output(Runtime& runtime, const std::string& path,
                                                const WriteOptions& options) {
  const auto [type, has_parts] = examine(runtime, path, options);
  // Only the write can tell what a checkpoint knows of its output.
  if (runtime.has_checkpoint()) return nullptr;
  if (has_parts) {
    const DirectoryTarget::Options directory{
        .overwrite = options.overwrite, .is_dry = runtime.config().dry_run, .extension = options.extension};
    return std::make_shared<DirectoryTarget>(runtime.files(), path, directory);
  }
  // A pipe is left alone, since its reader would take the closing for the end.
  if (path != FileSystem::kStandardStream && (type == Type::kMissing || type == Type::kRegular))
    static_cast<void>(FileTarget(runtime.files(), path));
  return nullptr;
}

Output::Output(Runtime& runtime, Receipts& receipts, std::string path, WriteOptions options)
    : runtime_(runtime),
      receipts_(receipts),
      path_(std::move(path)),
      options_(std::move(options)),
      compression_(options_.compression) {
  if (has_replaced_input()) {
    if (runtime.checkpoint() != nullptr) runtime.checkpoint()->forget_saved_work();
    return;
  }
  claim_ = decode<Claim>(runtime.decide("the output", [&] { return encode(claim()); }));
  if (!claim_.staging_path.empty())
    require_on_every_host(runtime, {{claim_.staging_path, "the output directory " + path_}});
  if (compression_ == Compression::kByName) {
    compression_ = claim_.staging_path.empty() ? compression_for_name(path_) : Compression::kNone;
  }
}

Output::Claim Output::claim() {
  const auto [type, has_parts] = examine(runtime_, path_, options_);
  FileSystem& files = runtime_.files();
  Claim claim{.syncs = runtime_.config().sync_output || runtime_.has_checkpoint()};
  DirectoryTarget::Options directory{
      .overwrite = options_.overwrite, .is_dry = runtime_.config().dry_run, .extension = options_.extension};
  Checkpoint* const checkpoint = runtime_.checkpoint();
  if (checkpoint != nullptr) {
    checkpoint->require_same("output", {path_});
    claim.saved_as = checkpoint->next_key("the output");
    const std::optional<std::string> state = checkpoint->take(claim.saved_as + kStateNote);
    const bool is_there = has_parts ? DirectoryTarget::is_committed(files, path_) : type == Type::kRegular;
    // To write it again would change a file that a later action may have read.
    claim.is_committed = receipts_.earlier() == Receipts::Earlier::kCommitted || (state == kCommitted && is_there);
    if (claim.is_committed) return claim;
    directory.overwrite = options_.overwrite || state.has_value();
    directory.keeps_staging = true;
    directory.earlier_staging = checkpoint->take(claim.saved_as + kStagingNote).value_or("");
  }

  if (has_parts) {
    claim.staging_path = directory_.emplace(files, path_, directory).staging_path();
    claim.syncs = claim.syncs || directory_->has_content();
    claim.replaces_parts = directory_->replaces_parts();
    if (checkpoint != nullptr) checkpoint->note(claim.saved_as + kStagingNote, claim.staging_path);
  } else {
    file_.emplace(files, path_, claim.syncs);
  }
  return claim;
}

void Output::expect_bytes(std::uint64_t size_bytes) {
  const bool is_plain_file = claim_.staging_path.empty() && !claim_.is_committed && compression_ == Compression::kNone;
  if (is_plain_file) require_room_in_stream(runtime_, file_ ? &*file_ : nullptr, size_bytes);
}

void Output::write_and_commit(const OutputSource& source, const std::string& extension) {
  // Made in every case, so that later shuffles have the numbers that a checkpoint knows them by.
  const ShuffleFiles waiting(runtime_);
  if (claim_.is_committed) return;
  if (claim_.staging_path.empty()) {
    write_in_order(waiting, source, compression_, file_ ? &*file_ : nullptr,
                   [&] { commit(source, [this](const BeforeCommit& before) { file_->commit(before); }); });
    return;
  }
  const int parts = options_.parts != 0 ? options_.parts : std::max(source.partitions, 1);
  const std::string suffix = fmt::format("{}{}", extension, suffix_of(compression_));
  const PartOutput output{claim_.staging_path,   parts,          compression_, claim_.syncs,
                          claim_.replaces_parts, claim_.saved_as};
  write_parts(runtime_, source, output, [&](const std::vector<std::string>& names) {
    commit(source, [&](const BeforeCommit& before) { directory_->commit(names, suffix, claim_.syncs, before); });
  });
}

void Output::commit(const OutputSource& source, const std::function<void(const BeforeCommit&)>& commit_target) {
  if (source.check_inputs) source.check_inputs();
  Checkpoint* const checkpoint = runtime_.checkpoint();
  if (checkpoint != nullptr) checkpoint->note(claim_.saved_as + kStateNote, kCommitting);
  bool is_staged = false;
  commit_target([&](const std::vector<std::string>& staged) {
    is_staged = true;
    receipts_.before_commit({path_, claim_.staging_path, directory_ && !options_.overwrite}, staged);
  });
  if (is_staged) receipts_.after_commit();
  if (checkpoint != nullptr) checkpoint->note(claim_.saved_as + kStateNote, kCommitted);
}

}  // namespace faro::detail
