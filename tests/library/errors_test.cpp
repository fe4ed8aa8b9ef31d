// Each kind of error reaches every rank, and names only the places that help.
#include <gmock/gmock.h>

#include <atomic>
#include <cerrno>
#include <mutex>
#include <new>

#include "base/errors.hpp"
#include "library/model.hpp"
#include "support/temporary_directory.hpp"

namespace faro::test {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

class ErrorKinds : public testing::TestWithParam<int> {
 protected:
  /// The message with which `action` fails. Every rank must get the same one, and the same `kind`.
  static std::string message_of(ErrorKind kind, const std::function<void(Context&)>& action) {
    std::mutex mutex;
    std::vector<std::string> messages;
    run_ranks(GetParam(), {}, [&](Context& context) {
      try {
        action(context);
      } catch (const Error& error) {
        EXPECT_EQ(error.kind(), kind) << error.what();
        const std::lock_guard lock(mutex);
        messages.emplace_back(error.what());
      }
    });
    EXPECT_EQ(std::ssize(messages), GetParam());
    if (messages.empty()) return "no error";
    EXPECT_THAT(messages, testing::Each(messages.front()));
    return messages.front();
  }

  /// The same, for an exception that one task throws.
  static std::string message_from_task(ErrorKind kind, const std::function<void()>& raise) {
    const std::function<void(std::int64_t)> visit = [&](std::int64_t number) {
      if (number == 777) raise();
    };
    return message_of(kind, [&](Context& context) { context.range(1000).for_each(visit); });
  }

  /// A pattern for the rank's place, which is named only if there are several.
  static std::string rank_pattern(const std::string& before, const std::string& after = "") {
    return GetParam() == 1 ? "" : before + "rank [0-9] on [^ ]+" + after;
  }

  static testing::Matcher<std::string> names_no_place() {
    return Not(ContainsRegex("stage [0-9]|task [0-9]|rank [0-9] on "));
  }

  const TemporaryDirectory directory;
};

INSTANTIATE_TEST_SUITE_P(Ranks, ErrorKinds, testing::Values(1, 3), testing::PrintToStringParamName());

TEST_P(ErrorKinds, BadUsage) {
  const std::string path = directory.write("in", "a\n");
  const auto write = [&](Context& context) {
    context.read_lines(path).write_lines(directory.path("out"), {.parts = 2});
  };
  EXPECT_THAT(message_of(ErrorKind::kBadUsage, write), AllOf(HasSubstr("need a directory"), names_no_place()));
  EXPECT_THAT(message_of(ErrorKind::kBadUsage, [](Context& context) { std::ignore = context.range(-1); }),
              names_no_place());
  EXPECT_EQ(message_from_task(ErrorKind::kBadUsage, [] { throw Error("misused", ErrorKind::kBadUsage); }), "misused");
}

TEST_P(ErrorKinds, BadData) {
  const std::string path = directory.write("cut.gz", std::string("\x1f\x8b\x08") + std::string(8, '\0'));
  const auto read = [&](Context& context) { std::ignore = context.read_lines(path).count(); };
  EXPECT_THAT(message_of(ErrorKind::kBadData, read), AllOf(HasSubstr(path), names_no_place()));
  EXPECT_EQ(message_from_task(ErrorKind::kBadData, [] { throw Error("bad cell", ErrorKind::kBadData); }), "bad cell");
}

TEST_P(ErrorKinds, Io) {
  const auto read = [&](Context& context) { std::ignore = context.read_lines(directory.path("absent")).count(); };
  EXPECT_THAT(message_of(ErrorKind::kIo, read), AllOf(HasSubstr("No such file"), names_no_place()));
  EXPECT_THAT(message_from_task(ErrorKind::kIo, [] { throw detail::IoError("read", "disk", EIO); }),
              ContainsRegex("^cannot read disk: [^(]*times" + rank_pattern(" \\(", "\\)") + '$'));
}

TEST_P(ErrorKinds, OutOfMemory) {
  EXPECT_THAT(message_from_task(ErrorKind::kOutOfMemory, [] { throw std::bad_alloc(); }),
              ContainsRegex("^[^(]*no more memory[^(]*" + rank_pattern(" \\(", "\\)") + '$'));
}

TEST_P(ErrorKinds, Cancelled) {
  const auto cancel = [](Context& context) {
    std::atomic<bool> asked = context.rank() != 0;
    const std::function<void(std::int64_t)> visit = [&](std::int64_t) {
      if (!asked.exchange(true)) context.cancel();
    };
    context.range(std::int64_t{1} << 40).for_each(visit);
  };
  EXPECT_EQ(message_of(ErrorKind::kCancelled, cancel), "rank 0 cancelled the job");
}

TEST_P(ErrorKinds, UserCodeAndInternal) {
  const std::string place = " \\(stage 0, for_each; task [0-9]+" + rank_pattern("; ") + "\\)$";
  EXPECT_THAT(message_from_task(ErrorKind::kUserCode, [] { throw std::out_of_range("bad cell"); }),
              ContainsRegex("^bad cell" + place));
  EXPECT_THAT(message_from_task(ErrorKind::kUserCode, [] { throw Error("mine"); }), ContainsRegex("^mine" + place));
  EXPECT_THAT(message_from_task(ErrorKind::kInternal, [] { detail::ensure(false, "all is well"); }),
              ContainsRegex("all is well" + place));
}

}  // namespace
}  // namespace faro::test
