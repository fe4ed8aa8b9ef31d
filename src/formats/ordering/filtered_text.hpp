#pragma once

#include <string_view>

#include "base/ascii.hpp"
#include "formats/ordering/key_flags.hpp"

namespace faro::detail {

/// Walks a key as -d, -i and -f leave it, without making a copy.
class FilteredText {
 public:
  static constexpr int kEnd = -1;

  FilteredText(std::string_view text, const KeyFlags& flags) : at_(text.begin()), end_(text.end()), flags_(&flags) {
    skip_ignored();
  }

  [[nodiscard]] bool empty() const { return at_ == end_; }

  /// The next byte, or kEnd.
  [[nodiscard]] int peek() const {
    if (empty()) return kEnd;
    const int byte = static_cast<unsigned char>(*at_);
    return flags_->folds_case ? to_upper(byte) : byte;
  }

  /// There must be a next byte.
  int take() {
    const int byte = peek();
    ++at_;
    skip_ignored();
    return byte;
  }

  bool take_if(int expected) { return peek() == expected && take() == expected; }

  /// What lies before `later`, which has walked further through the same text.
  [[nodiscard]] FilteredText up_to(const FilteredText& later) const { return {{at_, later.at_}, *flags_}; }

 private:
  [[nodiscard]] bool is_ignored(char byte) const {
    if (flags_->dictionary) return !(is_letter(byte) || is_digit(byte) || is_blank(byte));
    return flags_->printable_only && !is_printable(byte);
  }

  void skip_ignored() {
    while (at_ != end_ && is_ignored(*at_)) ++at_;
  }

  const char* at_;
  const char* end_;
  const KeyFlags* flags_;
};

}  // namespace faro::detail
