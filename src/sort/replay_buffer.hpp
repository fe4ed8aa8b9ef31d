#pragma once

#include <memory>

#include "faro/detail/records.hpp"
#include "sort/task_resources.hpp"

namespace faro::detail {

/// The routes of its records are not kept. It holds them in memory up to `1 / share_parts` of the task's share.
[[nodiscard]] std::unique_ptr<ReplayBuffer> make_replay_buffer(const TaskResources& task, std::size_t share_parts = 64);

}  // namespace faro::detail
