#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "scheduler/runtime.hpp"

namespace faro::detail {

/// Lets a job with a checkpoint know the commits that it has made already, even after the checkpoint was emptied. The
/// engine owns it, on every rank. Without a checkpoint it does nothing.
///
/// Most commits can simply be made again. Two cannot: one that changes the job's own input, and one to a directory that
/// must be empty. Before such a commit, the driver saves a receipt that describes the staged files. The receipt holds
/// while the output matches that description and the other inputs are unchanged, so the commit itself makes it true.
class Receipts {
 public:
  /// How a write stands to what an earlier run of the same job did.
  enum class Earlier {
    kNotCommitted,
    kCommitted,
    kCommittedInPlace,  ///< The input that it was made from is gone, so it cannot even be planned again.
  };

  /// What is about to be committed.
  struct Commit {
    std::string path;
    /// Empty for one file.
    std::string staging_path;
    bool must_be_empty = false;
  };

  /// Thrown on every rank by the first action of a job that has nothing left to do.
  struct JobIsDone {};

  /// Collective. Reads the receipts, and tidies up after a commit that a kill cut short.
  explicit Receipts(Runtime& runtime);
  Receipts(const Receipts&) = delete;
  Receipts& operator=(const Receipts&) = delete;
  ~Receipts();

  /// The seed of the job: that of the run that made the receipts, if any hold, or else `seed`.
  [[nodiscard]] std::uint64_t settle_seed(std::uint64_t seed);
  /// Promises that the job ends with its only write. If that is committed, the first action throws JobIsDone.
  void expect_one_write() { has_one_write_ = true; }
  /// On every rank, before each action. Throws Error if the action would read an input that the job has replaced.
  void begin_action(std::uint64_t fingerprint);

  /// On every rank, in the action of a write.
  [[nodiscard]] Earlier earlier() const { return earlier_; }
  /// On the driver, on either side of that write's commit. `staged` has the files that it moves into place.
  void before_commit(const Commit& commit, const std::vector<std::string>& staged);
  void after_commit();

 private:
  struct Receipt;
  struct Claim;

  [[nodiscard]] std::vector<Claim> read_on_driver();
  [[nodiscard]] bool holds(const Receipt& receipt) const;
  void save();

  Runtime& runtime_;
  /// Those of the receipts that held when the run began, and whose write is still to come.
  std::vector<Claim> claims_;
  std::uint64_t seed_ = 0;
  /// The fingerprint of the first action, and one of all actions so far.
  std::optional<std::uint64_t> first_action_;
  std::uint64_t history_ = 0;
  Earlier earlier_ = Earlier::kNotCommitted;
  bool has_one_write_ = false;

  // On the driver.
  std::vector<Receipt> receipts_;
  bool is_committing_ = false;
};

}  // namespace faro::detail
