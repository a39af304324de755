// A bound on what one thread may spend on slow work, for an event loop. Text that has been seen
// before takes nanoseconds a byte, but a new piece or a failing search can take a hundred times
// that.
#pragma once

#include <limits>

#include "base/errors.hpp"

namespace tokenry {

// A unit is about the time that a search takes over one byte.
constexpr std::size_t kWorkPerUnseenByte = 64;
constexpr std::size_t kUnlimitedWork = std::numeric_limits<std::size_t>::max();

inline thread_local std::size_t work_left = kUnlimitedWork;

inline bool is_work_limited() { return work_left != kUnlimitedWork; }

inline void spend_work(std::size_t units) {
  if (!is_work_limited()) return;
  if (units > work_left) throw OutOfWork();
  work_left -= units;
}

}  // namespace tokenry
