#pragma once

#include <memory>

#include "faro/detail/records.hpp"
#include "sort/task_resources.hpp"

namespace faro::detail {

/// The routes of its records are not kept.
[[nodiscard]] std::unique_ptr<ReplayBuffer> make_replay_buffer(const TaskResources& task);

}  // namespace faro::detail
