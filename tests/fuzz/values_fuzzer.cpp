// The first byte chooses a type. Whatever is read as that type must print as a text that is read as the same value.
#include <array>

#include "columns/parse_value.hpp"
#include "columns/print_value.hpp"
#include "fuzzer.hpp"

namespace faro::test {

void fuzz(std::string_view input) {
  using namespace detail;
  static const std::vector<DataType> types = {kBooleanType,
                                              {TypeId::kInt8},
                                              kBigintType,
                                              {TypeId::kUint64},
                                              DataType::decimal(9, 2),
                                              DataType::decimal(38, 0),
                                              DataType::decimal(38, 38),
                                              {TypeId::kFloat},
                                              kDoubleType,
                                              kDateType,
                                              kTimeType,
                                              kTimestampType,
                                              DataType::timestamp(true),
                                              kIntervalType};
  if (input.empty()) return;
  const DataType& type = types[static_cast<unsigned char>(input.front()) % types.size()];
  Arena arena;
  const Column values = Column::make(type, 2, arena);
  const auto printed = [&](std::size_t row) {
    std::array<char, kMostPrintedBytes> text;
    return std::string(text.data(), print_fixed(text.data(), values, row));
  };
  if (!parse_into(input.substr(1), values, 0)) return;
  // A zone or a leap second can move a time out of the years that have four digits.
  const bool has_year = type.id == TypeId::kDate || type.id == TypeId::kTimestamp;
  if (has_year && (input.find("0000-") != input.npos || input.find("9999-") != input.npos)) return;
  require(parse_into(printed(0), values, 1) && printed(1) == printed(0));
}

}  // namespace faro::test
