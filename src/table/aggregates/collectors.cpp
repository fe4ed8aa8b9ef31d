#include "table/aggregates/collectors.hpp"

#include <cmath>

namespace faro::detail {
namespace {

/// Takes the value at one place in the order.
class NthValue final : public Collector {
 public:
  NthValue(DataType type, double fraction) : type_(std::move(type)), fraction_(fraction) {}

  void start(std::uint64_t count) override {
    is_empty_ = count == 0;
    left_ = std::max<std::uint64_t>(static_cast<std::uint64_t>(std::ceil(fraction_ * static_cast<double>(count))), 1);
  }

  void add(std::string_view cell, std::uint64_t repeats, ByteWriter& out) override {
    if (left_ != 0 && left_ <= repeats) out.append(cell);
    left_ -= std::min(left_, repeats);
  }

  void finish(ByteWriter& out) override {
    if (is_empty_) append_null_cell(out, type_);
  }

 private:
  const DataType type_;
  const double fraction_;
  bool is_empty_ = true;
  /// How many values there are up to and with the one that is wanted.
  std::uint64_t left_ = 0;
};

/// Between two exact values, the result is rounded down to their scale.
template <class Slot>
class Interpolation final : public Collector {
 public:
  explicit Interpolation(double fraction) : fraction_(fraction) {}

  void start(std::uint64_t count) override {
    place_ = fraction_ * (static_cast<double>(count) - 1);
    seen_ = 0;
  }

  void add(std::string_view cell, std::uint64_t repeats, ByteWriter& /*out*/) override {
    const char* at = cell.data();
    const auto first = static_cast<double>(std::exchange(seen_, seen_ + repeats));
    if (first > std::ceil(place_)) return;
    second_ = load_cell<Slot>(at);
    if (first <= place_) first_ = second_;
  }

  void finish(ByteWriter& out) override {
    if (seen_ == 0) return out.append_bits(kNullCell);
    if (first_ == second_) return append_cell(out, first_);
    const double weight = place_ - std::floor(place_);
    if constexpr (std::is_same_v<Slot, double>) {
      append_cell(out, first_ * (1 - weight) + second_ * weight);
    } else {
      // The distance may pass what a signed number holds.
      const Uint128 distance = static_cast<Uint128>(second_) - static_cast<Uint128>(first_);
      const auto step = std::min(static_cast<Uint128>(static_cast<double>(distance) * weight), distance);
      append_cell(out, static_cast<Int128>(static_cast<Uint128>(first_) + step));
    }
  }

 private:
  const double fraction_;
  /// From 0. The values at the whole places on either side of it are kept.
  double place_ = 0;
  std::uint64_t seen_ = 0;
  Slot first_{};
  Slot second_{};
};

/// Text in a key, and a list, are both a first byte, the parts, and a zero. So each part is written as it comes.
class Concatenation final : public Collector {
 public:
  /// Without a separator it makes a list.
  explicit Concatenation(std::optional<std::string> separator) : separator_(std::move(separator)) {}

  void start(std::uint64_t /*count*/) override { is_empty_ = true; }

  void add(std::string_view cell, std::uint64_t repeats, ByteWriter& out) override {
    for (; repeats != 0; --repeats) {
      if (std::exchange(is_empty_, false)) {
        out.append_bits(kPresentCell);
      } else if (separator_) {
        out.append(*separator_);
      }
      if (!separator_) out.append_bits(kNextElement);
      out.append(separator_ ? cell.substr(1, cell.size() - 2) : cell);
    }
  }

  void finish(ByteWriter& out) override { out.append_bits(is_empty_ ? kNullCell : kEndOfCell); }

 private:
  const std::optional<std::string> separator_;
  bool is_empty_ = true;
};

class DistinctFold final : public Collector {
 public:
  DistinctFold(FoldPtr fold, bool counts) : fold_(std::move(fold)), counts_(counts) {
    store_cell(true_cell_.data(), std::uint8_t{1});
  }

  void start(std::uint64_t /*count*/) override { state_.assign(fold_->state_size(), 0); }

  void add(std::string_view cell, std::uint64_t /*repeats*/, ByteWriter& /*out*/) override {
    fold_->update_one(state_.data(), counts_ ? true_cell_.data() : cell.data());
  }

  void finish(ByteWriter& out) override { fold_->finish(state_.data(), out); }

 private:
  const FoldPtr fold_;
  const bool counts_;
  std::array<char, 1> true_cell_{};
  std::vector<char> state_;
};

class OnceEach final : public Collector {
 public:
  explicit OnceEach(std::unique_ptr<Collector> inner) : inner_(std::move(inner)) {}

  void start(std::uint64_t count) override { inner_->start(count); }
  void add(std::string_view cell, std::uint64_t /*repeats*/, ByteWriter& out) override { inner_->add(cell, 1, out); }
  void finish(ByteWriter& out) override { inner_->finish(out); }

 private:
  const std::unique_ptr<Collector> inner_;
};

template <class Made, class... Arguments>
MakeCollector maker_of(Arguments... arguments) {
  return [arguments...] { return std::make_unique<Made>(arguments...); };
}

}  // namespace

MakeCollector first_collector(const DataType& type) { return maker_of<NthValue>(type, 0.0); }

MakeCollector percentile_collector(const DataType& type, double fraction, bool interpolates) {
  if (!interpolates) return maker_of<NthValue>(type, fraction);
  return type.is_floating() ? maker_of<Interpolation<double>>(fraction) : maker_of<Interpolation<Int128>>(fraction);
}

MakeCollector text_collector(std::string_view separator) {
  StringWriter escaped;
  write_ended_text(escaped, separator);
  return maker_of<Concatenation>(std::string(escaped.view().substr(0, escaped.size() - 1)));
}

MakeCollector list_collector() { return maker_of<Concatenation>(std::nullopt); }

MakeCollector fold_collector(FoldPtr fold, bool counts) { return maker_of<DistinctFold>(std::move(fold), counts); }

MakeCollector once_each(MakeCollector make) {
  return [make = std::move(make)] { return std::make_unique<OnceEach>(make()); };
}

}  // namespace faro::detail
