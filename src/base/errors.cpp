#include "base/errors.hpp"

#include <cerrno>
#include <new>
#include <system_error>

namespace faro::detail {

IoError::IoError(std::string_view action, std::string_view path, int error_number)
    : Error(fmt::format("cannot {} {}: {}{}", action, path, std::generic_category().message(error_number),
                        error_number == EFBIG ? " (for `ulimit -f`, or for the file system)" : ""),
            kIo),
      path_(path),
      error_number_(error_number) {}

bool IoError::is_lack_of_room() const { return error_number_ == ENOSPC || error_number_ == EDQUOT; }

void report_bug(std::string_view broken_rule) { fail(kInternal, "a bug in faro broke the rule that {}", broken_rule); }

Failure current_failure() {
  try {
    throw;
  } catch (const Error& error) {
    return {error.kind(), error.what()};
  } catch (const std::bad_alloc&) {
    return {kOutOfMemory, "the system has no more memory to give: lower --memory, or run fewer ranks on each host"};
  } catch (const std::exception& error) {
    return {kUserCode, error.what()};
  } catch (const TaskCancelled&) {
    return {kCancelled, "the job was cancelled"};
  } catch (...) {
    return {kUserCode, "an exception that is no std::exception"};
  }
}

}  // namespace faro::detail
