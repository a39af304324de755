// The names of vectors.hpp on a processor for which the kernel has no vector code.
#pragma once

#define TOKENRY_VECTORS

namespace tokenry {

inline bool has_vectors() { return false; }

inline u64 having(const u8* bytes, u8 bit) {
  u64 mask = 0;
  for (int i = 0; i < 64; ++i) mask |= u64(bool(bytes[i] & bit)) << i;
  return mask;
}

}  // namespace tokenry
