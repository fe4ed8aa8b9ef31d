#include "io/receipts.hpp"

#include <algorithm>
#include <filesystem>
#include <utility>

#include "base/checksum.hpp"
#include "base/paths.hpp"
#include "faro/detail/graph.hpp"
#include "io/directory_target.hpp"
#include "net/message.hpp"
#include "storage/scratch.hpp"

namespace faro::detail {

/// Hashes of the attributes of an output's files.
struct OutputStamp {
  /// Of their sizes and times, which a rename keeps.
  std::uint64_t content = 0;
  std::uint64_t change_times = 0;
  /// These may differ between hosts.
  std::uint64_t inodes = 0;

  friend bool operator==(const OutputStamp&, const OutputStamp&) = default;

  template <class Archive>
  void serialize(Archive& archive, unsigned) {
    archive& content& change_times& inodes;
  }
};

namespace {

OutputStamp stamp_of(FileSystem& files, const std::vector<std::string>& paths) {
  OutputStamp stamp;
  for (const std::string& path : paths) {
    const FileStatus status = files.fresh_status(path);
    stamp = {checksum(stamp.content, fmt::format("{} {}", status.size_bytes, status.modified_ns)),
             checksum(stamp.change_times, std::to_string(status.changed_ns)),
             checksum(stamp.inodes, std::to_string(status.inode))};
  }
  return stamp;
}

OutputStamp stamp_of_output(FileSystem& files, const std::string& path, bool has_parts) {
  if (!has_parts) return stamp_of(files, {path});
  if (!DirectoryTarget::is_committed(files, path)) return {};
  return stamp_of(files, DirectoryTarget::parts_in(files, path));
}

/// A job's input files, as they are now, and how they stand to one output.
struct InputSurvey {
  /// Sums of version_of(): over all of them, and over those that the output does not replace.
  std::uint64_t all = 0;
  std::uint64_t untouched = 0;
  /// Whether a later run would read the output as input.
  bool includes_output = false;
  /// Whether the list of inputs comes from a pipe, and so cannot be compared.
  bool has_stream = false;
};

InputSurvey survey_inputs(FileSystem& files, const PathList& inputs, const std::string& output, bool has_parts) {
  const std::filesystem::path target = real_path(has_parts ? output : files.follow_links(output));
  const bool is_visible = !is_hidden_name(target.filename().native());
  InputSurvey survey;
  inputs.walk(files, [&](const std::string& path, const FileStatus& status) {
    const std::filesystem::path place = real_path(path);
    if (status.type == FileStatus::Type::kDirectory) {
      survey.includes_output |= has_parts ? place == target : is_visible && place == target.parent_path();
      return;
    }
    const bool is_replaced = has_parts ? DirectoryTarget::is_part_in(target, place) : place == target;
    survey.includes_output |= is_replaced;
    survey.has_stream |= status.type == FileStatus::Type::kStream;
    survey.all += version_of(path, status);
    if (!is_replaced) survey.untouched += version_of(path, status);
  });
  return survey;
}

std::uint64_t job_of(const Runtime& runtime) { return checksum(0, runtime.config().checkpoint_version); }

}  // namespace

/// What every rank knows of a receipt: which write it stands for. This is stored, so it never changes.
struct Receipts::Claim {
  std::uint64_t seed = 0;
  std::uint64_t first_action = 0;
  std::uint64_t history = 0;
  bool is_in_place = false;

  template <class Archive>
  void serialize(Archive& archive, unsigned) {
    archive& seed& first_action& history& is_in_place;
  }
};

/// This is stored, so it never changes.
struct Receipts::Receipt {
  std::uint64_t job = 0;
  Claim claim;
  std::string path;
  std::string staging_path;
  PathList inputs;
  /// As InputSurvey::untouched.
  std::uint64_t inputs_version = 0;
  OutputStamp replaced;
  OutputStamp written;
  /// Whether `written` was taken after the commit, and not from the staged files.
  bool is_confirmed = false;

  [[nodiscard]] bool has_parts() const { return !staging_path.empty(); }

  template <class Archive>
  void serialize(Archive& archive, unsigned) {
    archive& job& claim& path& staging_path& inputs& inputs_version& replaced& written& is_confirmed;
  }
};

Receipts::Receipts(Runtime& runtime) : runtime_(runtime) {
  if (!runtime.has_checkpoint()) return;
  claims_ = decode<std::vector<Claim>>(runtime.decide("the receipts", [this] { return encode(read_on_driver()); }));
}

Receipts::~Receipts() = default;

std::vector<Receipts::Claim> Receipts::read_on_driver() {
  const std::string bytes = runtime_.checkpoint()->read_receipts();
  if (bytes.empty()) return {};
  FileSystem& files = runtime_.files();
  std::vector<Claim> claims;
  for (Receipt& receipt : decode<std::vector<Receipt>>(bytes)) {
    if (receipt.job != job_of(runtime_)) continue;
    const bool has_staging = receipt.has_parts() && files.is_own(receipt.staging_path);
    // The job may read the old parts before it claims the directory.
    if (has_staging) DirectoryTarget::undo_commit(files, receipt.path, receipt.staging_path);
    if (!holds(receipt)) {
      // A commit that was undone has moved the job's input files away and back.
      if (receipt.has_parts() && receipt.claim.is_in_place && !receipt.is_confirmed &&
          survey_inputs(files, receipt.inputs, receipt.path, true).untouched == receipt.inputs_version) {
        runtime_.checkpoint()->forget_input_identities();
      }
      continue;
    }
    if (has_staging) files.remove_all(receipt.staging_path);
    claims.push_back(receipt.claim);
    receipts_.push_back(std::move(receipt));
  }
  return claims;
}

bool Receipts::holds(const Receipt& receipt) const {
  FileSystem& files = runtime_.files();
  const OutputStamp now = stamp_of_output(files, receipt.path, receipt.has_parts());
  // Where file times are coarse, the old output may have the size and time of the new.
  if (now.content != receipt.written.content || (!receipt.is_confirmed && now == receipt.replaced)) return false;
  const InputSurvey inputs = survey_inputs(files, receipt.inputs, receipt.path, receipt.has_parts());
  if (inputs.untouched != receipt.inputs_version) return false;
  if (inputs.has_stream || (receipt.is_confirmed && now.change_times != receipt.written.change_times)) {
    fail(kBadUsage,
         "this job has written {} already, but {} may have changed. To run it again, remove the directory {}",
         receipt.path,
         inputs.has_stream ? "its list of inputs comes from a pipe, and" : "that has been touched since, and",
         runtime_.config().checkpoint_path);
  }
  return true;
}

std::uint64_t Receipts::settle_seed(std::uint64_t seed) { return seed_ = claims_.empty() ? seed : claims_.back().seed; }

void Receipts::begin_action(std::uint64_t fingerprint) {
  history_ = mix(history_, fingerprint);
  if (!first_action_) {
    first_action_ = fingerprint;
    // The fingerprint covers the paths that the action reads, which checkpoint.version need not.
    std::erase_if(claims_, [&](const Claim& claim) { return claim.first_action != fingerprint; });
    std::erase_if(receipts_, [&](const Receipt& receipt) { return receipt.claim.first_action != fingerprint; });
    if (has_one_write_ && !claims_.empty()) throw JobIsDone{};
  }
  earlier_ = Earlier::kNotCommitted;
  if (const auto same = std::ranges::find(claims_, history_, &Claim::history); same != claims_.end()) {
    earlier_ = same->is_in_place ? Earlier::kCommittedInPlace : Earlier::kCommitted;
    claims_.erase(same);
  } else if (std::ranges::any_of(claims_, &Claim::is_in_place)) {
    fail(kBadUsage,
         "this job has replaced one of its own inputs already, so it cannot repeat the steps before that. To run it on "
         "the new input, remove the directory {}",
         runtime_.config().checkpoint_path);
  }
}

void Receipts::before_commit(const Commit& commit, const std::vector<std::string>& staged) {
  is_committing_ = false;
  const Checkpoint* const checkpoint = runtime_.checkpoint();
  if (checkpoint == nullptr) return;
  FileSystem& files = runtime_.files();
  const bool has_parts = !commit.staging_path.empty();
  const InputSurvey inputs = survey_inputs(files, checkpoint->inputs(), commit.path, has_parts);
  if (!inputs.includes_output && !commit.must_be_empty) return;
  // If a file has come or gone during the job, the result is not that of the inputs as they are now.
  const std::uint64_t drift = checkpoint->inputs_version() - inputs.all;
  receipts_.push_back({.job = job_of(runtime_),
                       .claim = {seed_, first_action_.value_or(0), history_, inputs.includes_output},
                       .path = commit.path,
                       .staging_path = commit.staging_path,
                       .inputs = checkpoint->inputs(),
                       .inputs_version = inputs.untouched + drift,
                       .replaced = stamp_of_output(files, commit.path, has_parts),
                       .written = stamp_of(files, staged)});
  save();
  is_committing_ = true;
}

void Receipts::after_commit() {
  if (!std::exchange(is_committing_, false)) return;
  FileSystem& files = runtime_.files();
  Receipt& receipt = receipts_.back();
  receipt.written = stamp_of_output(files, receipt.path, receipt.has_parts());
  receipt.is_confirmed = true;
  save();
  if (receipt.claim.is_in_place) {
    runtime_.checkpoint()->set_inputs_version(
        survey_inputs(files, receipt.inputs, receipt.path, receipt.has_parts()).all);
  }
}

void Receipts::save() { runtime_.checkpoint()->write_receipts(encode(receipts_)); }

}  // namespace faro::detail
