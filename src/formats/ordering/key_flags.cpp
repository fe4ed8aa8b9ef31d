#include "formats/ordering/key_flags.hpp"

#include <array>
#include <string>

#include "base/errors.hpp"

namespace faro::detail {
namespace {

/// In the order of KeyFlags::kLetters.
constexpr std::array kMembers = {&KeyFlags::skips_blanks_at_start,
                                 &KeyFlags::dictionary,
                                 &KeyFlags::folds_case,
                                 &KeyFlags::general_numeric,
                                 &KeyFlags::human_numeric,
                                 &KeyFlags::printable_only,
                                 &KeyFlags::month,
                                 &KeyFlags::numeric,
                                 &KeyFlags::reverse,
                                 &KeyFlags::version};
static_assert(kMembers.size() == KeyFlags::kLetters.size());

}  // namespace

bool KeyFlags::set(char letter) {
  const std::size_t index = kLetters.find(letter);
  if (index == std::string_view::npos) return false;
  this->*kMembers.at(index) = true;
  if (letter == 'b') skips_blanks_at_end = true;
  return true;
}

void KeyFlags::check_compatible() const {
  if (numeric + general_numeric + human_numeric + month + (version || dictionary || printable_only) <= 1) return;
  std::string letters;
  for (const char letter : std::string_view("dghiMnV")) {
    if (this->*kMembers.at(kLetters.find(letter))) letters += letter;
  }
  fail(kBadUsage, "the options -{} are incompatible", letters);
}

}  // namespace faro::detail
