#pragma once

#include <algorithm>
#include <cstddef>
#include <iterator>
#include <string_view>
#include <utility>
#include <vector>

#include "net/message.hpp"
#include "scheduler/runtime.hpp"

namespace faro::detail {

/// Collective, inside an action. Gives every rank the driver's `items`. A message is copied several times on its way,
/// so they go a few at a time.
template <class T>
void broadcast(Runtime& runtime, std::string_view what, std::vector<T>& items, std::size_t items_per_message) {
  using Piece = std::pair<std::size_t, std::vector<T>>;
  if (!runtime.is_driver()) items.clear();
  for (std::size_t done = 0, total = 1; done < total; done += items_per_message) {
    Piece piece = decode<Piece>(runtime.decide(what, [&] {
      const T* const first = items.data() + done;
      return encode(Piece(items.size(), {first, first + std::min(items_per_message, items.size() - done)}));
    }));
    total = piece.first;
    if (runtime.is_driver()) continue;
    items.reserve(total);
    std::ranges::move(piece.second, std::back_inserter(items));
  }
}

}  // namespace faro::detail
