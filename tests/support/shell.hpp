#pragma once

#include <string>

#include "support/temporary_directory.hpp"

namespace faro::test {

struct ShellResult {
  int status = 0;
  std::string out;
  std::string err;
  /// Of the largest process. It is zero under a sanitizer, whose own memory cannot be told from faro's.
  double peak_mib = 0;
};

/// Runs a bash line inside `directory`, with LC_ALL=C and a time limit. It stops at the first command that fails, in a
/// pipe too. On its PATH are the built `faro`, and `ranks N COMMAND...`, which is mpirun.
ShellResult shell(const TemporaryDirectory& directory, const std::string& line);

/// The standard output of a line that must succeed.
std::string shell_output(const TemporaryDirectory& directory, const std::string& line);

}  // namespace faro::test
