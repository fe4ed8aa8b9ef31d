#include "io/directory_target.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <filesystem>
#include <functional>
#include <utility>

#include "base/errors.hpp"
#include "io/output_target.hpp"
#include "storage/leftovers.hpp"

namespace faro::detail {
namespace {

constexpr std::string_view kSuccess = "_SUCCESS";
constexpr std::string_view kPartPrefix = "part-";
constexpr const char* kPartPattern = "part-+([0-9])?(.gz|.zst)";
constexpr std::string_view kStagingPrefix = "_temporary-";
constexpr std::string_view kSparkStaging = "_temporary";
constexpr std::size_t kLeastPartDigits = 5;

// In the staging directory, `_SUCCESS` shows that a commit is under way, and these how far it has come.
constexpr std::string_view kOldPrefix = "old-";
constexpr std::string_view kMovingOld = "moving-old";
constexpr std::string_view kMovingNew = "moving-new";

std::string inside(const std::string& directory, std::string_view name) {
  return std::filesystem::path(directory) / name;
}

bool has_file(FileSystem& files, const std::string& directory, std::string_view name) {
  return files.status(inside(directory, name)).type == FileStatus::Type::kRegular;
}

}  // namespace

DirectoryTarget::DirectoryTarget(FileSystem& files, std::string path, const Options& options)
    : files_(files), path_(std::move(path)), overwrite_(options.overwrite) {
  if (!path_.ends_with('/')) path_ += '/';
  if (files.status(path_).type == FileStatus::Type::kMissing) {
    files.make_directory(path_, ACCESSPERMS);
    created_.emplace(files, path_, TemporaryPath::Removal::kIfEmpty);
  }
  staging_path_ = path_ + owned_name(kStagingPrefix);
  if (!options.keeps_staging) staging_.emplace(files, staging_path_);
  under_name(path_, [&] {
    if (!options.earlier_staging.empty() && files.is_own(options.earlier_staging)) {
      undo_commit(options.earlier_staging);
      files.rename(options.earlier_staging, staging_path_);
    } else {
      files.make_directory(staging_path_, ACCESSPERMS);
    }
  });
  if (!options.is_dry)
    remove_leftovers(files, path_, kStagingPrefix, std::bind_front(&DirectoryTarget::undo_commit, this));
  try {
    check_content();
  } catch (const Error&) {
    files.remove_if_empty(staging_path_);
    throw;
  }
}

bool DirectoryTarget::is_committed(FileSystem& files, const std::string& path) {
  return has_file(files, path, kSuccess);
}

void DirectoryTarget::require_finished(FileSystem& files, const std::string& directory, std::string_view entry_name,
                                       bool has_visible_entries) {
  const bool is_faros = entry_name.starts_with(kStagingPrefix);
  if (!is_faros && entry_name != kSparkStaging) return;
  const std::string entry = inside(directory, entry_name);
  if (is_faros && has_file(files, entry, kSuccess)) {
    fail(kBadData,
         "a run is replacing the parts in {}, or was killed as it did. The old ones that have left are in {}, as {}*",
         directory, entry, kOldPrefix);
  }
  if (has_visible_entries || TemporaryPath::is_in_use(entry_name) || has_file(files, directory, kSuccess)) return;
  fail(kBadData,
       "{} is an unfinished output: it has {} and no {}. Wait for the run that writes it or, if that was killed, run "
       "it again",
       directory, entry_name, kSuccess);
}

void DirectoryTarget::check_content() {
  for (const std::string& name : files_.list(path_)) {
    // What another run has staged is not content.
    if (name.starts_with(kStagingPrefix)) continue;
    has_content_ = true;
    if (!overwrite_) {
      fail(kBadUsage, "the output directory {} is not empty: give --overwrite to replace its parts, or name another",
           path_);
    }
    if (name.starts_with(kPartPrefix) && !name_matches(name, kPartPattern)) {
      fail(kBadUsage, "{}{} would pass for a part of the result, and faro did not write it: move it away", path_, name);
    }
  }
}

std::vector<std::string> DirectoryTarget::result_files() const {
  std::vector<std::string> names = files_.list(path_);
  std::erase_if(names, [](const std::string& name) { return name != kSuccess && !name_matches(name, kPartPattern); });
  return names;
}

void DirectoryTarget::undo_commit(const std::string& staging_path) {
  if (!has_file(files_, staging_path, kSuccess)) return;
  // Another run has committed since, so the old parts were replaced after all.
  const bool is_overtaken = has_file(files_, path_, kSuccess);
  if (!is_overtaken && has_file(files_, staging_path, kMovingNew)) {
    for (const std::string& name : result_files()) files_.remove_all(path_ + name);
    files_.rename(inside(staging_path, kMovingNew), inside(staging_path, kMovingOld));
  }
  std::vector<std::string> names = is_overtaken ? std::vector<std::string>() : files_.list(staging_path);
  for (std::reverse(names.begin(), names.end()); const std::string& name : names) {
    if (name.starts_with(kOldPrefix)) files_.rename(inside(staging_path, name), path_ + name.substr(kOldPrefix.size()));
  }
  files_.remove_all(inside(staging_path, kSuccess));
}

void DirectoryTarget::commit(const std::vector<std::string>& staged, std::string_view suffix, bool syncs) {
  // Another run may have written here meanwhile.
  if (!result_files().empty()) check_content();
  TemporaryPath::without_interruption([&] {
    // Until it is known to be otherwise, the staging directory may have the only copy of the old parts.
    if (staging_) staging_->set_removal(TemporaryPath::Removal::kNever);
    try {
      swap_parts(staged, suffix, syncs);
    } catch (const Error&) {
      undo_commit(staging_path_);
      if (staging_) staging_->set_removal(TemporaryPath::Removal::kAlways);
      throw;
    }
    files_.remove_all(staging_path_);
  });
}

void DirectoryTarget::swap_parts(const std::vector<std::string>& staged, std::string_view suffix, bool syncs) {
  files_.remove_all(inside(staging_path_, kMovingNew));
  for (const std::string_view mark : {kMovingOld, kSuccess}) {
    files_.open(inside(staging_path_, mark), FileSystem::Mode::kOpenOrCreate)->close();
  }
  // `_SUCCESS` leaves first and comes last, so it never stands beside a mixture of parts.
  for (const std::string& name : result_files()) {
    files_.rename(path_ + name, inside(staging_path_, std::string(kOldPrefix) + name));
  }
  files_.rename(inside(staging_path_, kMovingOld), inside(staging_path_, kMovingNew));
  const std::size_t digits = std::max(kLeastPartDigits, std::to_string(staged.size() - 1).size());
  for (int part = 0; const std::string& name : staged) {
    files_.rename(inside(staging_path_, name), fmt::format("{}{}{:0{}}{}", path_, kPartPrefix, part++, digits, suffix));
  }
  if (syncs) sync_directory(files_, path_);
  files_.rename(inside(staging_path_, kSuccess), inside(path_, kSuccess));
  try {
    if (syncs) sync_directory(files_, path_);
  } catch (const Error&) {
    files_.rename(inside(path_, kSuccess), inside(staging_path_, kSuccess));
    throw;
  }
}

}  // namespace faro::detail
