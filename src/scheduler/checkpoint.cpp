#include "scheduler/checkpoint.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <filesystem>

#include "net/message.hpp"
#include "scheduler/facts.hpp"
#include "storage/scratch.hpp"

namespace faro::detail {
namespace {

constexpr const char* kLock = "faro.lock";
constexpr std::string_view kJournal = "faro.journal";
constexpr const char* kJournals = "faro.journal?(.new)";
constexpr const char* kMapOutputs = "shuffle_+([0-9])_+([0-9])_0.@(data|index)";
constexpr std::string_view kTaskPrefix = "task ";
constexpr const char* kRevisionKey = "revision";
constexpr const char* kSpoiledKey = "spoiled";
/// An attribute of the directory leaves it empty. Where that cannot be set, a journal of one entry takes its place.
constexpr const char* kReceiptsAttribute = "user.faro.receipts";
constexpr const char* kReceiptsFile = "faro.receipts";
constexpr const char* kReceiptsKey = "receipts";
/// NFS renames a file that is removed while it is open.
constexpr const char* kLeftByFinishedRun = "@(faro.receipts?(.new)|.nfs*)";

/// This is stored, so it never changes. Counters are a list, to which later releases may add.
struct SavedTask {
  MapStatus status;
  std::string result;
  std::vector<std::uint64_t> counters;

  template <class Archive>
  void serialize(Archive& archive, unsigned) {
    archive& status& result& counters;
  }
};

std::string task_key(std::string_view stage, int partition) {
  return fmt::format("{}{} of {}", kTaskPrefix, partition, stage);
}

bool has_tasks(const Journal::Entries& entries) {
  const auto first = entries.lower_bound(kTaskPrefix);
  return first != entries.end() && first->first.starts_with(kTaskPrefix);
}

}  // namespace

Checkpoint::Checkpoint(FileSystem& files, std::string directory) : files_(files), directory_(std::move(directory)) {
  claim_directory();
  const std::string journal = journal_path(directory_);
  if (files.fresh_status(journal).type != FileStatus::Type::kMissing) saved_ = Journal::read(files, journal);
  // Where there is no work to lose, a run that failed at once does not bind the one that puts it right.
  if (!has_tasks(saved_) || saved_.contains(kSpoiledKey)) {
    saved_.clear();
    remove_files(kMapOutputs);
  }
  remove_files(ScratchFile::kPattern);
  make_saved_work_private();
  journal_.emplace(files, journal, saved_);
}

std::string Checkpoint::journal_path(const std::string& directory) { return fmt::format("{}/{}", directory, kJournal); }

void Checkpoint::claim_directory() {
  if (files_.fresh_status(directory_).type == FileStatus::Type::kMissing) files_.make_directory(directory_, S_IRWXU);
  const std::vector<std::string> names = files_.list(directory_);
  const auto is_left = [](const std::string& name) { return name_matches(name, kLeftByFinishedRun); };
  if (!std::ranges::all_of(names, is_left) && std::ranges::find(names, kLock) == names.end()) {
    fail(kBadUsage, "{} is not empty, and holds no checkpoint: name a new or an empty directory", directory_);
  }
  lock_ = files_.open(path_of(kLock), FileSystem::Mode::kOpenOrCreate);
  if (!lock_->try_lock()) fail(kBadUsage, "another run is using the checkpoint in {}", directory_);
}

void Checkpoint::make_saved_work_private() {
  for (const std::string& name : files_.list(directory_)) {
    const std::string path = path_of(name);
    if (!name_matches(name, kMapOutputs) || !files_.is_own(path)) continue;
    if ((files_.status(path).permissions & (S_IRWXG | S_IRWXO)) == 0) continue;
    const FileAccess access = files_.access(path);
    files_.set_access(path, {access.owner, access.group, S_IRUSR | S_IWUSR});
  }
}

void Checkpoint::require_not_own(const std::string& input) const {
  std::error_code unknown;
  if (input.ends_with(kLock) && std::filesystem::equivalent(input, path_of(kLock), unknown)) {
    fail(kBadUsage, "the checkpoint in {} is inside an input directory: put it elsewhere, or start its name with _",
         directory_);
  }
}

void Checkpoint::require_same(std::string_view what, const std::vector<std::string>& facts) {
  const auto earlier = decode<std::vector<std::string>>(fix(what, [&] { return encode(facts); }));
  // Version 1 may hold every fact whole.
  Facts folded;
  for (const std::string& fact : earlier) folded.add(fact);
  if (earlier == facts || folded.list() == facts) return;
  // What both have at either end is left out, so that one fact more does not make all after it differ.
  const auto [then, now] = std::ranges::mismatch(earlier, facts);
  const auto [then_end, now_end] = std::mismatch(earlier.rbegin(), std::make_reverse_iterator(then), facts.rbegin(),
                                                 std::make_reverse_iterator(now));
  std::string change = then != then_end.base() ? "it had " + *then : "";
  if (now != now_end.base()) change += (change.empty() ? "it now has " : ", and now has ") + *now;
  fail(kBadUsage,
       "cannot go on from the checkpoint in {}, since the {} has changed: {}. To start afresh, remove that directory",
       directory_, what, change);
}

void Checkpoint::require_action(std::string_view name) {
  // Version 1 may list this lookup among the actions.
  const std::string lookup = encode(std::vector<std::string>{"columns"});
  for (int& uses = uses_["action"];; ++uses) {
    const auto earlier = saved_.find(fmt::format("action #{}", uses));
    if (earlier == saved_.end() || earlier->second != lookup) break;
  }
  require_same("action", {std::string(name)});
}

bool Checkpoint::keeps_revision(int revision) {
  const bool is_new = !has_tasks(saved_);
  if (is_new) note(kRevisionKey, std::to_string(revision));
  return is_new || take(kRevisionKey).value_or("0") == std::to_string(revision);
}

std::string Checkpoint::fix(std::string_view what, const std::function<std::string()>& make) {
  const std::string key = next_key(what);
  if (std::optional<std::string> earlier = take(key)) return std::move(*earlier);
  std::string value = make();
  note(key, value);
  return value;
}

std::string Checkpoint::next_key(std::string_view what) {
  return fmt::format("{} #{}", what, uses_[std::string(what)]++);
}

std::optional<std::string> Checkpoint::take(const std::string& key) {
  auto entry = saved_.extract(key);
  return entry ? std::optional(std::move(entry.mapped())) : std::nullopt;
}

void Checkpoint::save_task(std::string_view stage, const TaskReport& report) {
  SavedTask task{report.output.status, report.output.result};
  for (const Counter& counter : kCounters) task.counters.push_back(report.metrics.*counter.member);
  note(task_key(stage, report.id.partition), encode(task));
}

std::optional<TaskReport> Checkpoint::take_task(std::string_view stage, int partition) {
  std::optional<std::string> saved = take(task_key(stage, partition));
  if (!saved) return std::nullopt;
  auto task = decode<SavedTask>(std::move(*saved));
  TaskReport report{.output = {std::move(task.status), std::move(task.result)}};
  task.counters.resize(kCounters.size());
  for (auto value = task.counters.begin(); const Counter& counter : kCounters)
    report.metrics.*counter.member = *value++;
  return report;
}

void Checkpoint::spoil() { note(kSpoiledKey, ""); }

void Checkpoint::forget_saved_work() {
  saved_.clear();
  spoil();
}

void Checkpoint::forget_input_identities() {
  std::erase_if(saved_, [](const auto& entry) { return entry.first.starts_with(kInputIdentity); });
}

void Checkpoint::watch_input(const std::string& path) {
  inputs_.add(path);
  PathList::walk(files_, path, [this](const std::string& file, const FileStatus& status) {
    inputs_version_ += version_of(file, status);
  });
}

std::string Checkpoint::read_receipts() {
  const std::string file = path_of(kReceiptsFile);
  if (files_.fresh_status(file).type != FileStatus::Type::kMissing) return Journal::read(files_, file)[kReceiptsKey];
  return files_.attribute(directory_, kReceiptsAttribute);
}

void Checkpoint::write_receipts(std::string_view bytes) {
  const std::string file = path_of(kReceiptsFile);
  if (files_.set_attribute(directory_, kReceiptsAttribute, bytes)) {
    files_.remove_all(file);
  } else {
    const Journal written(files_, file, {{kReceiptsKey, std::string(bytes)}});
  }
  sync_directory(files_, directory_);
}

void Checkpoint::clear() {
  journal_.reset();
  // In this order, whatever a kill leaves is taken for a checkpoint with nothing in it.
  for (const char* pattern : {kJournals, kMapOutputs, ScratchFile::kPattern, kLock}) remove_files(pattern);
  lock_.reset();
}

std::string Checkpoint::path_of(std::string_view name) const { return fmt::format("{}/{}", directory_, name); }

void Checkpoint::remove_files(const char* pattern) {
  for (const std::string& name : files_.list(directory_)) {
    if (name_matches(name, pattern)) files_.remove_all(path_of(name));
  }
}

}  // namespace faro::detail
