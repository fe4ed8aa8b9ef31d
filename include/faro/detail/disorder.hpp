#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <string>

#include "faro/detail/ordering.hpp"
#include "faro/detail/results.hpp"

namespace faro::detail {

/// Compares each record's key with that of the one before.
template <class T, class KeyOf>
class OrderWatch {
 public:
  OrderWatch(const KeyOf& key_of, bool strict) : call_(key_of), strict_(strict) {}

  [[nodiscard]] bool has_seen_any() const { return seen_ != 0; }

  [[nodiscard]] bool is_in_order(Ref<T> record) {
    StringWriter& key = keys_[seen_++ % 2];
    key.clear();
    write_sort_key(call_, record, key);
    const int order = key.view().compare(keys_[seen_ % 2].view());
    return seen_ == 1 || order > 0 || (order == 0 && !strict_);
  }

 private:
  Caller<T, KeyOf> call_;
  const bool strict_;
  std::array<StringWriter, 2> keys_;
  std::size_t seen_ = 0;
};

/// A task reads on to the first record after its partition, so no key has to be sent or kept.
template <class T, class KeyOf, class Describe>
std::optional<std::string> find_disorder(Engine& engine, ProducerPtr<T> node, const KeyOf& key_of,
                                         const Describe& describe, bool strict) {
  struct Verdict {
    bool found;
  };
  return search(engine, movable<T>(node), [&](Task& task, int partition, std::string* description) {
    OrderWatch<T, KeyOf> watch(key_of, strict);
    const auto look_at = [&](Ref<T> record) {
      if (watch.is_in_order(record)) return;
      if (description != nullptr) *description = Caller<T, Describe>(describe)(record);
      throw Verdict{true};
    };
    try {
      node->compute(task, partition, look_at);
      for (int next = partition + 1; watch.has_seen_any() && next < node->layout().count(); ++next) {
        const Uncounted uncounted(task);
        node->compute(task, next, [&](Ref<T> record) {
          look_at(record);
          throw Verdict{false};
        });
      }
    } catch (const Verdict& verdict) {
      return verdict.found;
    }
    return false;
  });
}

}  // namespace faro::detail
