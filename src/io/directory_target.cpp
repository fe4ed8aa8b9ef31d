#include "io/directory_target.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <map>
#include <set>
#include <utility>

#include "base/errors.hpp"
#include "io/partition_names.hpp"
#include "storage/leftovers.hpp"

namespace faro::detail {
namespace {

constexpr std::string_view kSuccess = "_SUCCESS";
constexpr std::string_view kPartPrefix = "part-";
constexpr std::string_view kStagingPrefix = DirectoryLock::kStagingPrefix;
constexpr std::string_view kSparkStaging = "_temporary";
constexpr std::size_t kLeastPartDigits = 5;

// In the staging directory, `_SUCCESS` shows that a commit is under way, and these how far it has come.
constexpr std::string_view kOldPrefix = "old-";
constexpr std::string_view kMovingOld = "moving-old";
constexpr std::string_view kMovingNew = "moving-new";
/// Where the parts of a partitioned result are put into their directories.
constexpr std::string_view kTree = "tree";

std::string inside(const std::string& directory, std::string_view name) {
  return std::filesystem::path(directory) / name;
}

bool has_file(FileSystem& files, const std::string& directory, std::string_view name) {
  return files.fresh_status(inside(directory, name)).type == FileStatus::Type::kRegular;
}

/// Whether faro could have written a part of this name, in one of its own formats or with `extension`.
bool has_known_ending(const std::string& name, std::string_view extension) {
  if (!DirectoryTarget::is_part(name)) return false;
  std::string_view ending = std::string_view(name).substr(std::min(name.find('.'), name.size()));
  if (ending.starts_with(extension) && !extension.empty()) ending.remove_prefix(extension.size());
  return name_matches(std::string(ending), "?(.csv|.tsv|.jsonl|.parquet)?(.gz|.zst)");
}

bool is_partition(FileSystem& files, const std::string& directory, const std::string& name) {
  return PartitionName::parse(name) && files.fresh_status(inside(directory, name)).type == FileStatus::Type::kDirectory;
}

/// `_SUCCESS`, if it is there, and the parts and the directories of parts, in order.
std::vector<std::string> result_files(FileSystem& files, const std::string& directory) {
  files.refresh(directory);
  std::vector<std::string> names = files.list(directory);
  std::erase_if(names, [&](const std::string& name) {
    return name != kSuccess && !DirectoryTarget::is_part(name) && !is_partition(files, directory, name);
  });
  return names;
}

}  // namespace

DirectoryTarget::DirectoryTarget(FileSystem& files, std::string path, const Options& options)
    : files_(files), path_(path.ends_with('/') ? std::move(path) : path + '/'), options_(options) {
  create_if_missing();
  staging_.emplace(files, path_ + owned_name(kStagingPrefix),
                   options.keeps_staging ? TemporaryPath::Removal::kIfEmpty : TemporaryPath::Removal::kAlways);
  under_name(path_, [&] {
    lock_.emplace(files, path_, staging_path(), options.earlier_staging);
    if (!options.is_dry) take_over_from_dead_runs();
  });
  check_content();
  under_name(path_, [&] { lock_->hold(); });
}

void DirectoryTarget::create_if_missing() {
  if (files_.fresh_status(path_).type != FileStatus::Type::kMissing) return;
  try {
    files_.make_directory(path_, ACCESSPERMS);
    created_.emplace(files_, path_, TemporaryPath::Removal::kIfEmpty);
  } catch (const IoError& error) {
    // Another run may have made it meanwhile.
    if (error.error_number() != EEXIST) throw;
  }
}

void DirectoryTarget::take_over_from_dead_runs() {
  if (const std::string& earlier = options_.earlier_staging; !earlier.empty() && files_.is_own(earlier)) {
    undo_commit(files_, path_, earlier);
    files_.rename(earlier, staging_path());
  }
  for (std::string abandoned : lock_->abandoned()) {
    const bool is_own = files_.is_own(abandoned);
    if (owner_of(std::filesystem::path(abandoned).filename().native(), kStagingPrefix) != NameOwner::kDead) {
      // Its run may only have stalled. Without its staging directory, it cannot commit.
      const std::string fenced = path_ + owned_name(kStagingPrefix);
      try {
        files_.rename(abandoned, fenced);
        abandoned = fenced;
      } catch (const IoError&) {
        // The sticky bit protects another user's.
        if (is_own) throw;
      }
    }
    if (!is_own) continue;
    undo_commit(files_, path_, abandoned);
    files_.remove_all(abandoned);
  }
}

bool DirectoryTarget::is_committed(FileSystem& files, const std::string& path) {
  return has_file(files, path, kSuccess);
}

bool DirectoryTarget::is_part(const std::string& name) { return name_matches(name, "part-+([0-9])?(.*)"); }

bool DirectoryTarget::is_part_in(const std::filesystem::path& directory, const std::filesystem::path& path) {
  std::filesystem::path parent = path.parent_path();
  while (parent != directory && PartitionName::parse(parent.filename().native())) parent = parent.parent_path();
  return parent == directory && is_part(path.filename());
}

std::vector<std::string> DirectoryTarget::parts_in(FileSystem& files, const std::string& path) {
  std::vector<std::string> parts;
  for (const std::string& name : result_files(files, path)) {
    if (is_part(name)) {
      parts.push_back(inside(path, name));
    } else if (name != kSuccess) {
      std::ranges::move(parts_in(files, inside(path, name)), std::back_inserter(parts));
    }
  }
  return parts;
}

std::list<TemporaryPath> DirectoryTarget::adopt_staging_names(FileSystem& files, const std::string& path) {
  std::list<TemporaryPath> adopted;
  try {
    files.for_each_name(path, [&](std::string_view name) {
      if (!name.starts_with(kStagingPrefix)) return;
      adopted.emplace_back(files, inside(path, name), TemporaryPath::Removal::kNever);
    });
  } catch (const IoError&) {
    // It is no directory, or the claim will say what is wrong with it.
    adopted.clear();
  }
  return adopted;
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
  std::optional<FileAccess> common;
  for (const std::string& name : files_.list(path_)) {
    // What another run has staged is not content.
    if (name.starts_with(kStagingPrefix)) continue;
    has_content_ = true;
    if (!options_.overwrite) {
      fail(kBadUsage, "the output directory {} is not empty: give --overwrite to replace its parts, or name another",
           path_);
    }
    if (name.starts_with(kPartPrefix) || is_partition(files_, path_, name)) check_old_entry(path_, name, common);
  }
  if (common) old_access_ = common;
}

void DirectoryTarget::check_old_entry(const std::string& directory, const std::string& name,
                                      std::optional<FileAccess>& common) {
  const std::string path = inside(directory, name);
  if (is_partition(files_, directory, name)) {
    for (const std::string& inner : files_.list(path)) check_old_entry(path, inner, common);
    // The directory may be all that has kept others out.
    if (common) common->narrow_to(files_.access(path));
    return;
  }
  if (!has_known_ending(name, options_.extension))
    fail(kBadUsage, "{} would pass for a part of the result, and faro did not write it: move it away", path);
  if (!has_file(files_, directory, name)) return;
  // A record may move from any old part to any new one.
  const FileAccess access = files_.access(path);
  if (!common) common = access;
  common->narrow_to(access);
}

void DirectoryTarget::undo_commit(FileSystem& files, const std::string& path, const std::string& staging_path) {
  if (!has_file(files, staging_path, kSuccess)) return;
  // Another run has committed since, so the old parts were replaced after all.
  const bool is_overtaken = has_file(files, path, kSuccess);
  if (!is_overtaken && has_file(files, staging_path, kMovingNew)) {
    for (const std::string& name : result_files(files, path)) files.remove_all(inside(path, name));
    files.rename(inside(staging_path, kMovingNew), inside(staging_path, kMovingOld));
  }
  std::vector<std::string> names = is_overtaken ? std::vector<std::string>() : files.list(staging_path);
  for (std::reverse(names.begin(), names.end()); const std::string& name : names) {
    if (name.starts_with(kOldPrefix)) {
      files.rename(inside(staging_path, name), inside(path, name.substr(kOldPrefix.size())));
    }
  }
  files.remove_all(inside(staging_path, kSuccess));
}

void DirectoryTarget::commit(const std::vector<std::string>& staged, std::string_view suffix, bool syncs,
                             const BeforeCommit& before) {
  if (files_.fresh_status(staging_path()).type == FileStatus::Type::kMissing) {
    fail(kIo, "the unfinished parts in {} have been removed, by a user or by a run that took this one for dead", path_);
  }
  // Another program may have written here meanwhile.
  if (!result_files(files_, path_).empty()) check_content();
  std::vector<Move> moves = name_parts(staged, suffix);
  std::vector<std::string> paths;
  for (const Move& move : moves) {
    paths.push_back(move.from);
    if (old_access_) files_.set_access(move.from, *old_access_);
  }
  if (!moves.empty() && moves.front().to.find('/') != std::string::npos) {
    moves = build_tree(moves, syncs);
    paths = parts_in(files_, inside(staging_path(), kTree));
  }
  if (before) before(paths);
  TemporaryPath::without_interruption([&] {
    // Until it is known to be otherwise, the staging directory may have the only copy of the old parts.
    staging_->set_removal(TemporaryPath::Removal::kNever);
    try {
      swap_parts(moves, syncs);
    } catch (const Error&) {
      undo_commit(files_, path_, staging_path());
      if (!options_.keeps_staging) staging_->set_removal(TemporaryPath::Removal::kAlways);
      throw;
    }
    // NFS cannot remove a directory that has an open file.
    lock_.reset();
    files_.remove_all(staging_path());
  });
}

std::vector<DirectoryTarget::Move> DirectoryTarget::name_parts(const std::vector<std::string>& staged,
                                                               std::string_view suffix) const {
  const std::size_t digits = std::max(kLeastPartDigits, std::to_string(staged.size() - 1).size());
  std::map<std::string_view, int> counts;
  std::vector<Move> moves;
  for (const std::string_view name : staged) {
    const std::size_t end = std::min(name.find('/'), name.size());
    const std::string_view directory = name.substr(std::min(end + 1, name.size()));
    moves.push_back({inside(staging_path(), name.substr(0, end)),
                     fmt::format("{}{}{}{:0{}}{}", directory, directory.empty() ? "" : "/", kPartPrefix,
                                 counts[directory]++, digits, suffix)});
  }
  return moves;
}

std::vector<DirectoryTarget::Move> DirectoryTarget::build_tree(const std::vector<Move>& parts, bool syncs) {
  const std::string tree = inside(staging_path(), kTree);
  files_.remove_all(tree);
  files_.make_directory(tree, ACCESSPERMS);
  std::set<std::string> directories;
  for (const auto& [from, to] : parts) {
    for (std::size_t end = 0; (end = to.find('/', end + 1)) != std::string::npos;) {
      if (directories.insert(to.substr(0, end)).second)
        files_.make_directory(inside(tree, to.substr(0, end)), ACCESSPERMS);
    }
    files_.rename(from, inside(tree, to));
  }
  std::vector<Move> moves;
  for (const std::string& directory : directories) {
    if (syncs) sync_directory(files_, inside(tree, directory));
    if (directory.find('/') == std::string::npos) moves.push_back({inside(tree, directory), directory});
  }
  return moves;
}

void DirectoryTarget::swap_parts(const std::vector<Move>& moves, bool syncs) {
  files_.remove_all(inside(staging_path(), kMovingNew));
  for (const std::string_view mark : {kMovingOld, kSuccess}) {
    files_.open(inside(staging_path(), mark), FileSystem::Mode::kOpenOrCreate)->close();
  }
  if (is_committed(files_, path_)) {
    files_.set_access(inside(staging_path(), kSuccess), files_.access(inside(path_, kSuccess)));
  }
  // `_SUCCESS` leaves first and comes last, so it never stands beside a mixture of parts.
  for (const std::string& name : result_files(files_, path_)) {
    files_.rename(path_ + name, inside(staging_path(), std::string(kOldPrefix) + name));
  }
  files_.rename(inside(staging_path(), kMovingOld), inside(staging_path(), kMovingNew));
  for (const Move& move : moves) files_.rename(move.from, path_ + move.to);
  if (syncs) sync_directory(files_, path_);
  files_.rename(inside(staging_path(), kSuccess), inside(path_, kSuccess));
  try {
    if (syncs) sync_directory(files_, path_);
  } catch (const Error&) {
    files_.rename(inside(path_, kSuccess), inside(staging_path(), kSuccess));
    throw;
  }
}

}  // namespace faro::detail
