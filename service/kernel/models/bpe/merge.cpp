#include "models/bpe/merge.hpp"

#include <numeric>
#include <queue>
#include <stdexcept>

namespace tokenry {
namespace {

constexpr size_t kSmallWindow = 64, kWideWindow = 4096;

// Up to 64 symbols, with no allocation. Each pair is its rank above its position, so the next merge
// is a plain minimum. Returns a bit for each position where a token is left.
u64 merge_small(const MergeRules& rules, Id* ids, size_t size) {
  constexpr u32 kNone = kNoRank << 8;
  u32 pairs[kSmallWindow];
  auto pair = [&](u32 left, u32 right) { return rules.rank(ids[left], ids[right]) << 8 | left; };
  for (u32 at = 0; at + 1 < size; ++at) pairs[at] = pair(at, at + 1);
  pairs[size - 1] = kNone;

  u64 alive = ~0ull >> (64 - size);
  for (;;) {
    u32 best = kNone;
    for (size_t at = 0; at + 1 < size; ++at) best = std::min(best, pairs[at]);
    if (best >= kNone) return alive;
    u32 at = best & 0xFF;
    u64 after = alive & ~1ull << at, before = alive & ((1ull << at) - 1);
    ids[at] = rules.token(best >> 8, ids[at], ids[std::countr_zero(after)]);
    pairs[std::countr_zero(after)] = kNone;
    after &= after - 1;
    alive = before | 1ull << at | after;
    pairs[at] = after ? pair(at, std::countr_zero(after)) : kNone;
    if (before) {
      u32 previous = 63 - std::countl_zero(before);
      pairs[previous] = pair(previous, at);
    }
  }
}

// Any number of symbols, as a linked list and a heap. Leaves kNoId where no token starts.
void merge_by_heap(const MergeRules& rules, std::span<Id> ids,
                   std::vector<MergeStep>* steps = nullptr) {
  u32 size = u32(ids.size());
  std::vector<u32> next(size), previous(size);
  std::iota(next.begin(), next.end(), 1u);
  std::iota(previous.begin(), previous.end(), ~0u);
  auto rank_at = [&](u32 at) {
    return at < size && ids[at] != kNoId && next[at] < size ? rules.rank(ids[at], ids[next[at]])
                                                            : kNoRank;
  };
  std::priority_queue<u64, std::vector<u64>, std::greater<>> heap;
  auto offer = [&](u32 at) {
    if (Rank rank = rank_at(at); rank != kNoRank) heap.push(u64(rank) << 32 | at);
  };
  for (u32 at = 0; at < size; ++at) offer(at);

  while (!heap.empty()) {
    Rank rank = Rank(heap.top() >> 32);
    u32 at = u32(heap.top());
    heap.pop();
    if (rank_at(at) != rank) continue;
    Id token = rules.token(rank, ids[at], ids[next[at]]);
    if (steps) steps->push_back({rank, at, {ids[at], ids[next[at]], token}});
    ids[at] = token;
    ids[next[at]] = kNoId;
    next[at] = next[next[at]];
    if (next[at] < size) previous[next[at]] = at;
    offer(previous[at]);
    offer(at);
  }
}

// Merges stretches of one width. It remembers the last, since a run of one character repeats it.
class Window {
 public:
  explicit Window(size_t width) : width_(width) {}

  // The start of `symbols`, merged, with kNoId where no token starts.
  std::span<const Id> over(const MergeRules& rules, std::span<const Id> symbols) {
    symbols = symbols.first(std::min(width_, symbols.size()));
    if (std::ranges::equal(symbols, last_)) return merged_;
    last_ = symbols;
    merged_.assign(symbols.begin(), symbols.end());
    if (merged_.size() > kSmallWindow) {
      merge_by_heap(rules, merged_);
    } else {
      u64 alive = merge_small(rules, merged_.data(), merged_.size());
      for (Id& id : merged_) id = std::exchange(alive, alive >> 1) & 1 ? id : kNoId;
    }
    return merged_;
  }

 private:
  size_t width_;
  std::span<const Id> last_;
  std::vector<Id> merged_;
};

struct Placed {
  Id token;
  u32 start;
};

// Tokens are a text's encoding exactly when each two neighbours are the encoding of their own bytes
// (van Antwerpen and Neubeck). So a long piece is merged a window at a time: each window starts at
// the last token kept, and must produce it again. Where a small window does not, a wide one starts
// further back. Gives no tokens if that fails too.
std::vector<Placed> merge_by_windows(const MergeRules& rules, std::span<const Id> symbols) {
  std::vector<Placed> placed{{kNoId, 0}};
  Window small(kSmallWindow), wide(kWideWindow);
  for (Window* window = &small;;) {
    auto [expected, start] = placed.back();
    std::span<const Id> merged = window->over(rules, symbols.subspan(start));
    // Tokens near the window's end may change once more is seen, so they are not kept.
    bool is_last = start + merged.size() == symbols.size();
    size_t last = merged.size() - 1 - (is_last ? 0 : merged.size() / 8);
    while (merged[last] == kNoId) --last;
    while (!is_last && last && merged[--last] == kNoId) continue;

    if ((!start || merged[0] == expected) && (is_last || last >= merged.size() / 4)) {
      placed.pop_back();
      for (u32 at = 0; at <= last; ++at) {
        if (merged[at] != kNoId) placed.push_back({merged[at], start + at});
      }
      if (is_last) return placed;
      window = &small;
    } else if (std::exchange(window, &wide) == &wide) {
      return {};
    } else {
      // Less than a wide window gains, so the whole is linear.
      while (placed.size() > 1 && start - placed.end()[-2].start < kWideWindow / 8) {
        placed.pop_back();
      }
    }
  }
}

size_t merge_long(const MergeRules& rules, std::span<Id> symbols) {
  if (symbols.size() >= ~0u) throw std::length_error("a piece is too long");
  if (std::vector<Placed> placed = merge_by_windows(rules, symbols); !placed.empty()) {
    std::ranges::transform(placed, symbols.begin(), &Placed::token);
    return placed.size();
  }
  merge_by_heap(rules, symbols);
  return std::remove(symbols.begin(), symbols.end(), kNoId) - symbols.begin();
}

}  // namespace

size_t merge(const MergeRules& rules, std::span<Id> symbols) {
  if (symbols.size() < 2 || rules.empty()) return symbols.size();
  if (symbols.size() > kSmallWindow) return merge_long(rules, symbols);
  size_t count = 0;
  for (u64 alive = merge_small(rules, symbols.data(), symbols.size()); alive; alive &= alive - 1) {
    symbols[count++] = symbols[std::countr_zero(alive)];
  }
  return count;
}

void merge_in_place(const MergeRules& rules, std::span<Id> symbols) {
  merge_by_heap(rules, symbols);
}

std::vector<MergeStep> merge_steps(const MergeRules& rules, std::span<const Id> symbols) {
  std::vector<Id> ids(symbols.begin(), symbols.end());
  std::vector<MergeStep> steps;
  merge_by_heap(rules, ids, &steps);
  return steps;
}

std::vector<Merge> recover_merges(const Lexicon& lexicon) {
  Id byte_ids[256];
  for (int byte = 0; byte < 256; ++byte) byte_ids[byte] = lexicon.find(std::string(1, char(byte)));
  // A token's parts are shorter than it, whatever their ranks.
  std::vector<Id> shortest_first(lexicon.size());
  std::iota(shortest_first.begin(), shortest_first.end(), 0);
  std::ranges::stable_sort(shortest_first, {}, [&](Id id) { return lexicon.bytes(id).size(); });

  MergeRules rules(lexicon.size());
  std::vector<Merge> merges;
  std::vector<Id> symbols;
  for (Id token : shortest_first) {
    symbols.clear();
    for (u8 byte : lexicon.bytes(token)) symbols.push_back(byte_ids[byte]);
    if (std::ranges::count(symbols, kNoId) || merge(rules, symbols) != 2) continue;
    merges.push_back({symbols[0], symbols[1], token});
    rules.add(token, merges.back());
  }
  std::ranges::sort(merges, {}, &Merge::token);
  return merges;
}

}  // namespace tokenry
