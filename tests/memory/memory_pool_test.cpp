#include "memory/memory_pool.hpp"

#include <gmock/gmock.h>

#include <atomic>
#include <cstring>
#include <latch>
#include <random>
#include <thread>

#include "base/sizes.hpp"
#include "faro/detail/records.hpp"
#include "memory/page_list.hpp"
#include "support/errors.hpp"

namespace faro::detail {
namespace {

using test::error_of;
using testing::AllOf;
using testing::HasSubstr;

constexpr std::size_t kPoolBytes = 16 * kMiB;

/// Grows as a sorter does, and spills by forgetting.
class Hoarder final : public Spillable {
 public:
  explicit Hoarder(TaskMemory& memory) : Spillable(memory), memory_(memory) {}

  bool grow(std::size_t bytes) {
    Buffer buffer = memory_.try_allocate(bytes, *this);
    if (!buffer) return false;
    buffers_.push_back(std::move(buffer));
    bytes_ += bytes;
    return true;
  }

  void fill() {
    while (grow(256 * kKiB)) {
    }
  }

  [[nodiscard]] std::size_t spillable_bytes() const override { return bytes_; }

  void spill() override {
    buffers_.clear();
    bytes_ = 0;
  }

 private:
  TaskMemory& memory_;
  std::vector<Buffer> buffers_;
  std::size_t bytes_ = 0;
};

class Pool : public testing::Test {
 protected:
  ~Pool() override { EXPECT_EQ(pool.used_bytes(), 0); }

  MemoryPool pool{kPoolBytes, 2, 64 * kMiB};
};

TEST_F(Pool, ChargesForWhatIsMappedAndReusesIt) {
  TaskMemory task(pool);
  Buffer buffer = task.allocate(kMiB);
  const char* const first = buffer.data();
  EXPECT_EQ(pool.used_bytes(), Mapping::size_for(kMiB));
  std::memset(buffer.data(), 1, buffer.size() + kRecordPadding);

  buffer = {};
  EXPECT_EQ(pool.used_bytes(), 0);
  EXPECT_EQ(task.peak_bytes(), Mapping::size_for(kMiB));
  EXPECT_TRUE(task.allocate(kMiB).data() == first);
}

TEST_F(Pool, ATaskGrowsOnlyToItsShare) {
  TaskMemory task(pool);
  Hoarder hoarder(task);
  {
    const TaskMemory other(pool);
    hoarder.fill();
    EXPECT_THAT(pool.used_bytes(), AllOf(testing::Gt(7 * kMiB), testing::Le(8 * kMiB)));
  }
  hoarder.fill();
  EXPECT_THAT(pool.used_bytes(), AllOf(testing::Gt(15 * kMiB), testing::Le(16 * kMiB)));
}

TEST_F(Pool, TheLargestConsumerOfATaskSpills) {
  TaskMemory task(pool);
  Hoarder small(task);
  Hoarder large(task);
  ASSERT_TRUE(small.grow(kMiB));
  large.fill();
  EXPECT_EQ(small.spillable_bytes(), kMiB);

  EXPECT_TRUE(small.grow(kMiB));
  EXPECT_EQ(large.spillable_bytes(), 0);

  large.fill();
  const Buffer needed = task.reserve(4 * kMiB);
  EXPECT_EQ(large.spillable_bytes(), 0);
  EXPECT_EQ(small.spillable_bytes(), 2 * kMiB);
}

TEST_F(Pool, RefusesWhatCannotFitAndNamesACap) {
  TaskMemory task(pool);
  EXPECT_THAT(error_of([&] { std::ignore = task.allocate(20 * kMiB); }),
              AllOf(HasSubstr("needs 20.0 MiB"), HasSubstr("--memory 64M"), HasSubstr("try --memory 1")));
  EXPECT_TRUE(task.allocate(kMiB));
}

TEST_F(Pool, SetsAsideAtMostHalf) {
  const TaskMemory task(pool);
  {
    MemoryPool::SetAside plan(pool, "the plan");
    plan.resize(6 * kMiB);
    EXPECT_THAT(error_of([&] { plan.resize(9 * kMiB); }), HasSubstr("the plan needs 9.0 MiB"));
    EXPECT_EQ(task.share_bytes(), 10 * kMiB);
  }
  EXPECT_EQ(task.share_bytes(), kPoolBytes);
}

TEST_F(Pool, ALateTaskWaitsUntilAnEarlyOneSpills) {
  TaskMemory early(pool);
  Hoarder hoarder(early);
  hoarder.fill();
  std::latch started(1);
  std::latch spilling(1);
  std::latch spilled(1);
  std::thread late([&] {
    TaskMemory task(pool);
    started.count_down();
    const Buffer buffer = task.allocate(4 * kMiB);
    EXPECT_TRUE(spilling.try_wait());
    EXPECT_LE(pool.used_bytes(), kPoolBytes);
    // It may have been woken by the first of the spill's buffers.
    spilled.wait();
    EXPECT_LT(pool.used_bytes(), 5 * kMiB);
  });
  started.wait();
  EXPECT_FALSE(hoarder.grow(256 * kKiB));
  spilling.count_down();
  hoarder.spill();
  spilled.count_down();
  late.join();
}

TEST_F(Pool, TasksWithOutsizedRecordsTakeTurns) {
  constexpr int kTasks = 4;
  std::latch all_hold_memory(kTasks);
  std::atomic<int> inside = 0;
  std::vector<std::jthread> threads(kTasks);
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] {
      TaskMemory task(pool);
      Hoarder hoarder(task);
      EXPECT_TRUE(hoarder.grow(3 * kMiB));
      all_hold_memory.arrive_and_wait();

      const Buffer record = task.allocate_for_record(7 * kMiB);
      EXPECT_EQ(++inside, 1);
      const Buffer copy = task.allocate(7 * kMiB);
      EXPECT_EQ(task.share_bytes(), kPoolBytes);
      --inside;
    });
  }
}

TEST(PoolCeiling, CountsTheHeapsCopiesOfALargeRecord) {
  MemoryPool pool(kPoolBytes, 1, 64 * kMiB, 20 * kMiB);
  TaskMemory task(pool);
  const Buffer record = task.allocate_for_record(5 * kMiB);
  EXPECT_TRUE(task.allocate(3 * kMiB));
  EXPECT_THAT(error_of([&] { std::ignore = task.allocate(6 * kMiB); }), HasSubstr("leaves it 10.0 MiB"));
}

void run_random_task(MemoryPool& pool, std::mt19937& random) {
  TaskMemory task(pool);
  Hoarder hoarder(task);
  const Buffer fixed = task.allocate(64 * kKiB);
  Buffer record;
  for (std::size_t steps = random() % 30; steps > 0; --steps) {
    const std::size_t choice = random() % 20;
    record = {};
    if (choice == 0) {
      record = task.allocate_for_record(1 + random() % (12 * kMiB));
    } else if (choice == 1) {
      record = task.allocate(1 + random() % (12 * kMiB));
    } else if (choice == 2) {
      EXPECT_THROW(std::ignore = task.reserve(kPoolBytes), Error);
    } else if (!hoarder.grow(1 + random() % (2 * kMiB))) {
      hoarder.spill();
    }
    EXPECT_LE(pool.used_bytes(), kPoolBytes);
  }
}

TEST_F(Pool, RandomTasksNeitherDeadlockNorPassTheCapacity) {
  std::vector<std::jthread> threads;
  for (unsigned seed = 0; seed < 6; ++seed) {
    threads.emplace_back([this, seed] {
      std::mt19937 random(seed);
      for (int task = 0; task < 100; ++task) run_random_task(pool, random);
    });
  }
}

TEST_F(Pool, PagesKeepTheirBytesInPlaceAndInOrder) {
  TaskMemory task(pool);
  const Hoarder asker(task);
  PageList pages;
  std::mt19937 random(1);
  std::string expected;
  while (true) {
    const std::size_t size = 1 + random() % (random() % 100 == 0 ? kMiB : kKiB);
    char* const taken = pages.take(size, Growth(task, asker, false));
    if (taken == nullptr) break;
    expected.append(size, static_cast<char>(random()));
    std::memset(taken, expected.back(), size + kRecordPadding);
  }
  std::string actual;
  for (std::size_t page = 0; page < pages.page_count(); ++page) actual += pages.page(page);
  EXPECT_GT(actual.size(), kPoolBytes / 2);
  EXPECT_TRUE(actual == expected);
}

}  // namespace
}  // namespace faro::detail
