#include <gtest/gtest.h>

#include <chrono>
#include <complex>
#include <optional>

#include "faro/faro.hpp"

namespace faro::test {

union VouchedUnion {
  double real;
  std::int64_t whole;
};

}  // namespace faro::test

template <>
inline constexpr bool faro::kHasNoPointers<faro::test::VouchedUnion> = true;

namespace faro::test {
namespace {

template <class Member>
class Hiding {
 public:
  [[nodiscard]] const Member& member() const { return member_; }

 private:
  std::array<int, 100> cells_{};
  Member member_{};
};

union UnknownUnion {
  double real;
  int* address;
};

template <class Member>
struct Showing {
  std::optional<std::int64_t> count;
  Member member;
};

TEST(Pointers, AreFoundInPrivateFields) {
  EXPECT_FALSE(Value<Hiding<int*>>);
  EXPECT_FALSE(Value<Hiding<std::string_view>>);
  EXPECT_FALSE(Value<Showing<Hiding<int*>>>);
  EXPECT_FALSE((Value<Hiding<std::array<int*, 2>>>));
  EXPECT_FALSE((Value<Showing<std::array<std::string_view, 2>>>));
  EXPECT_TRUE(Value<Hiding<float>>);
  EXPECT_TRUE(Value<Showing<Hiding<float>>>);
  EXPECT_EQ(Value<Hiding<double>>, detail::kCastSeesIntoArrays);
  EXPECT_TRUE(Value<Showing<std::complex<double>>>);
  EXPECT_TRUE(Value<std::chrono::nanoseconds>);
}

TEST(Pointers, AUnionMustBeDeclaredToHaveNone) {
  EXPECT_FALSE(Value<UnknownUnion>);
  EXPECT_FALSE(Value<Showing<UnknownUnion>>);
  EXPECT_TRUE(Value<VouchedUnion>);
  EXPECT_TRUE(Value<Showing<VouchedUnion>>);
}

}  // namespace
}  // namespace faro::test
