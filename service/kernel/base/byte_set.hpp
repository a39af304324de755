// A set of byte values, and a fast search for the next byte that is in it.
#pragma once

#include <array>

#include "base/vectors.hpp"

namespace tokenry {

class ByteSet {
 public:
  void add(u8 byte) {
    has_[byte] = true;
    rows_[byte >> 7][byte & 15] |= 1 << (byte >> 4 & 7);
  }
  bool has(u8 byte) const { return has_[byte]; }
  const ByteRows& rows() const { return rows_; }

  // Returns `end` if there is none.
  const char* find(const char* at, const char* end) const {
    return at == end || has(*at) ? at : search(at, end);
  }

 private:
  const char* search(const char* at, const char* end) const;

  std::array<bool, 256> has_{};
  ByteRows rows_ = {};
};

}  // namespace tokenry
