#pragma once

#include <string>
#include <vector>

#include "cli/command.hpp"
#include "faro/options.hpp"
#include "faro/settings.hpp"

namespace faro {
class Context;
}  // namespace faro

namespace faro::tool {

/// A command that runs a job and writes a result. It has the options that all of those share.
class DataCommand : public Command {
 public:
  Options options() final;
  int run(std::vector<std::string> operands) final;

 protected:
  [[nodiscard]] virtual Options own_options() { return {}; }
  /// On every rank.
  virtual void run_job(Context& context, const std::vector<std::string>& operands) = 0;

  [[nodiscard]] const std::string& output() const { return output_; }
  [[nodiscard]] const WriteOptions& write_options() const { return write_options_; }

  /// The operands, or standard input if there are none.
  [[nodiscard]] static std::vector<std::string> inputs(const std::vector<std::string>& operands);

 private:
  Settings settings_;
  std::string output_ = "-";
  WriteOptions write_options_;
};

}  // namespace faro::tool
