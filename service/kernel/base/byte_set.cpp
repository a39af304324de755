#include "base/byte_set.hpp"

namespace tokenry {
namespace {

#ifdef TOKENRY_HAS_VECTORS
// There are at least 64 bytes, so the last window may overlap the one before.
TOKENRY_VECTORS const char* search_windows(const ByteRows& set, const char* at, const char* end) {
  for (const char* last = end - 64;; at = std::min(at + 64, last)) {
    if (u64 found = VectorBytes(at).among(set)) return at + std::countr_zero(found);
    if (at == last) return end;
  }
}
#endif

}  // namespace

const char* ByteSet::search(const char* at, const char* end) const {
#ifdef TOKENRY_HAS_VECTORS
  if (end - at >= 64 && has_vectors()) return search_windows(rows_, at, end);
#endif
  while (at != end && !has(*at)) ++at;
  return at;
}

}  // namespace tokenry
