#include "base/errors.hpp"

#include <cerrno>
#include <new>
#include <system_error>

namespace faro::detail {

IoError::IoError(std::string_view action, std::string_view path, int error_number)
    : Error(fmt::format("cannot {} {}: {}", action, path, std::generic_category().message(error_number))),
      path_(path),
      error_number_(error_number) {}

bool IoError::is_lack_of_room() const { return error_number_ == ENOSPC || error_number_ == EDQUOT; }

void report_bug(std::string_view broken_rule) { fail("a bug in faro broke the rule that {}", broken_rule); }

std::string current_error_message() {
  try {
    throw;
  } catch (const std::bad_alloc&) {
    return "the system has no more memory to give: lower --memory, or run fewer ranks on each host";
  } catch (const std::exception& error) {
    return error.what();
  } catch (const TaskCancelled&) {
    return "the job was cancelled";
  } catch (...) {
    return "an exception that is no std::exception";
  }
}

}  // namespace faro::detail
