#include "train/trainer.hpp"

#include <tuple>

#include "base/parallel.hpp"

namespace tokenry {
namespace {

// On natural text the last of n merges has a count near tokens / 40n; the floor stays under that.
constexpr u64 kFloorMargin = 128, kFloorDrop = 16;
constexpr size_t kPositionsAtOnce = 32, kPairsAtOnce = 64;
constexpr size_t kManyTokens = 2048, kFilterCounters = 1 << 20;
constexpr size_t kIndexesOfManyTokens = 4;  // each may hold nearly all of millions of pairs
constexpr size_t kRoomyIndex = 60'000;      // slots; they fill a huge page
constexpr size_t kPositionsPerThread = 1 << 13;

// Tells most of the pairs that are rarer than a floor, in far less memory than their counts take.
// Pairs share counters, so it can only let too many through.
class RarePairFilter {
 public:
  RarePairFilter(u64 floor, size_t counters)
      : step_(std::max<u64>(floor / kSteps, 1)), needed_(floor / step_), counters_(counters) {}

  void add(Id left, Id right, u64 weight) {
    if (weight != weight_) steps_ = ((weight_ = weight) - 1) / step_ + 1;
    u8& counter = counter_of(left, right);
    counter = u8(std::min<u64>(counter + steps_, 255));
  }
  bool is_rare(Id left, Id right) const {
    return counters_.size() && counter_of(left, right) < needed_;
  }

 private:
  static constexpr u64 kSteps = 128;

  u8& counter_of(Id left, Id right) const {
    u64 hash = (u64(left) << kIdBits | right) * 0x9E3779B97F4A7C15;
    return counters_[hash >> 32 & (counters_.size() - 1)];
  }

  u64 step_, needed_, weight_ = 0, steps_ = 0;
  Pages<u8> counters_;
};

}  // namespace

bool GrowingVocabulary::allows(Id left, Id right) const {
  if (!lexicon.has(left) || !lexicon.has(right)) return false;  // <unk>, or a fallback byte
  size_t prefixes = prefix.size() * (1 + lexicon.bytes(left).starts_with(prefix));
  size_t size = lexicon.bytes(left).size() + lexicon.bytes(right).size() - prefixes;
  if (size > rules.max_bytes) return false;
  std::string bytes = joined(left, right);
  return lexicon.find(bytes, lexicon.is_word_end(right)) == kNoId && !reserved.contains(bytes) &&
         rules.allow(bytes);
}

Trainer::Trainer(Counter& counter, const Model& model, const GrowingVocabulary& vocabulary,
                 u64 min_count, size_t expected_merges)
    : vocabulary_(vocabulary),
      pieces_(counter, model),
      widths_(vocabulary.lexicon.size(), 1),
      token_count_(pieces_.token_count()),
      min_count_(min_count),
      shares_(pieces_.sections()) {
  if (expected_merges) floor_ = std::max(min_count, token_count_ / expected_merges / kFloorMargin);
}

void Trainer::for_each_token(size_t section, auto&& visit) const {
  const bool is_unmerged = token_count_ == pieces_.token_count();
  const Id* slots = pieces_.slots();
  for (auto [at, end, weight] : pieces_.runs(section)) {
    while (at < end) {
      Id token = slots[at];
      // Before the first merge every width is 1, and not looking it up is several times faster.
      size_t next = at + (is_unmerged || token == kNoId ? 1 : widths_[token]);
      visit(token, next < end ? slots[next] : kNoId, u32(at), weight);
      at = next;
    }
  }
}

std::vector<u64> Trainer::frequencies() const {
  std::vector<std::vector<u64>> by_section(pieces_.sections());
  for_each_task(by_section.size(), by_section.size(), [&](size_t section, size_t) {
    std::vector<u64>& frequencies = by_section[section];
    frequencies.resize(vocabulary_.lexicon.size());
    for_each_token(section, [&](Id token, Id, u32, u64 weight) {
      if (token != kNoId) frequencies[token] += weight;
    });
  });
  for (const std::vector<u64>& other : std::span(by_section).subspan(1)) {
    std::ranges::transform(by_section[0], other, by_section[0].begin(), std::plus());
  }
  return by_section[0];
}

// Each thread counts the pairs of its sections in an index of its own. That index then points to
// the thread's stretch of each pair's list, so the threads fill the lists side by side, in order.
void Trainer::build_index() {
  pairs_.drop_all();
  heap_.clear();
  // A corpus that starts from many tokens has millions of distinct pairs, nearly all of them rare.
  const bool has_many_tokens = widths_.size() > kManyTokens;
  const bool is_filtered = floor_ > min_count_ && has_many_tokens;
  const size_t sections = pieces_.sections();
  RarePairFilter filter(floor_, is_filtered ? kFilterCounters : 0);
  for (size_t section = 0; is_filtered && section < sections; ++section) {
    for_each_token(section, [&](Id left, Id right, u32, u64 weight) {
      if (left != kNoId && right != kNoId) filter.add(left, right, weight);
    });
  }

  std::vector<PairIndex> own(has_many_tokens ? std::min(sections, kIndexesOfManyTokens) : sections);
  for (PairIndex& index : own) index.make_room(std::min(pieces_.start_of(1) / 16, kRoomyIndex));
  // Pairs are visited a batch at a time, so that the processor waits for many entries at once.
  auto for_each_pair = [&](auto&& visit) {
    for_each_task(own.size(), own.size(), [&](size_t task, size_t) {
      PairIndex& index = own[task];
      std::tuple<Id, Id, u32, u64> batch[kPairsAtOnce];
      size_t size = 0;
      auto visit_batch = [&] {
        std::span pairs(batch, std::exchange(size, 0));
        if (has_many_tokens) {
          for (auto [left, right, at, weight] : pairs) index.prefetch(left, right);
        }
        for (auto [left, right, at, weight] : pairs) visit(index, left, right, at, weight);
      };
      const size_t end = (task + 1) * sections / own.size();
      for (size_t section = task * sections / own.size(); section < end; ++section) {
        for_each_token(section, [&](Id left, Id right, u32 at, u64 weight) {
          batch[size] = {left, right, at, weight};
          size += (left != kNoId) & (right != kNoId) & !filter.is_rare(left, right);
          if (size == kPairsAtOnce) visit_batch();
        });
      }
      visit_batch();
    });
  };
  for_each_pair([](PairIndex& index, Id left, Id right, u32, u64 weight) {
    PairIndex::Entry& pair = index.find_or_add(left, right);
    pair.count += weight;
    ++pair.size;
  });
  start_lists(own);
  for_each_pair([](PairIndex& index, Id left, Id right, u32 at, u64) {
    if (u32*& next = index.find(left, right).positions) *next++ = at;
  });
  is_indexed_ = true;
}

// Adds the threads' counts up, and points each thread's entry to its stretch of the pair's list.
void Trainer::start_lists(std::span<PairIndex> by_thread) {
  for (PairIndex& index : by_thread) {
    index.for_each([&](const PairIndex::Entry& part) {
      PairIndex::Entry& pair = pairs_.find_or_add(part.left(), part.right());
      pair.count += part.count;
      pair.size += part.size;
    });
  }
  pairs_.for_each([&](PairIndex::Entry& pair) {
    if (pair.count < floor_) return pair.drop();
    pair.positions = new u32[std::exchange(pair.size, 0)];
    offer({pair.count, pair.left(), pair.right()});
  });
  for (PairIndex& index : by_thread) {
    index.for_each([&](PairIndex::Entry& part) {
      if (PairIndex::Entry& pair = pairs_.find(part.left(), part.right()); pair.count) {
        part.positions = pair.positions + std::exchange(pair.size, pair.size + part.size);
      }
    });
  }
}

bool Trainer::is_worse(const Candidate& a, const Candidate& b) const {
  if (a.count != b.count) return a.count < b.count;
  auto spelling = [&](Id id) {
    return std::pair(vocabulary_.lexicon.bytes(id), vocabulary_.lexicon.is_word_end(id));
  };
  return a.left != b.left ? spelling(a.left) > spelling(b.left)
                          : spelling(a.right) > spelling(b.right);
}

void Trainer::offer(Candidate candidate) {
  if (candidate.count < min_count_) return;
  heap_.push_back(candidate);
  std::ranges::push_heap(heap_, [&](auto& a, auto& b) { return is_worse(a, b); });
}

std::optional<Pair> Trainer::best() {
  if (!is_indexed_) build_index();
  for (;;) {
    while (!heap_.empty()) {
      auto [offered, left, right] = heap_.front();
      u64 count = pairs_.find(left, right).count;
      if (count == offered && vocabulary_.allows(left, right)) return Pair(left, right);
      std::ranges::pop_heap(heap_, [&](auto& a, auto& b) { return is_worse(a, b); });
      heap_.pop_back();
      if (count && count != offered) offer({count, left, right});
    }
    if (floor_ <= min_count_) return std::nullopt;
    floor_ = std::max(min_count_, floor_ / kFloorDrop);
    build_index();
  }
}

std::pair<u64, u64> Trainer::replace(Id left, Id right, Id token) {
  if (!is_indexed_) build_index();
  const u32 width = widths_.at(left) + widths_.at(right);
  widths_.resize(std::max<size_t>(widths_.size(), token + 1));
  widths_[token] = width;
  PairIndex::Entry& pair = pairs_.find(left, right);
  if (!pair.count) return {0, 0};

  const std::vector<std::span<const u32>> positions = divide({pair.positions, pair.size});
  const std::span shares = std::span(shares_).first(positions.size());
  for_each_task(shares.size(), shares.size(), [&](size_t task, size_t) {
    replace_at(positions[task], left, right, token, shares[task]);
  });
  const u64 count = pair.count;
  pair.drop();

  Share& all = shares[0];
  for (Share& other : shares.subspan(1)) {
    all.before.add_up(other.before);
    all.after.add_up(other.after);
    all.replacements += other.replacements;
  }
  token_count_ -= all.replacements;
  update_pairs(
      all.before, [&](Id previous) { return Pair(previous, left); },
      [&](Id previous) { return Pair(previous, token); });
  update_pairs(
      all.after, [&](Id next) { return Pair(right, next == token ? left : next); },
      [&](Id next) { return Pair(token, next); });
  for (Share& other : shares.subspan(1)) {
    other.before.follow(all.before);
    other.after.follow(all.after);
  }
  for_each_task(shares.size(), shares.size(), [&](size_t task, size_t) {
    shares[task].before.write_positions();
    shares[task].after.write_positions();
  });
  return {count, all.replacements};
}

// A share for each thread that is worth starting. Shares end where sections do, so no two have
// places in one piece.
std::vector<std::span<const u32>> Trainer::divide(std::span<const u32> positions) const {
  const size_t sections = pieces_.sections();
  std::vector<std::span<const u32>> shares;
  const size_t count = std::clamp<size_t>(positions.size() / kPositionsPerThread, 1, sections);
  for (size_t share = 1; share < count; ++share) {
    auto end = std::ranges::lower_bound(positions, pieces_.start_of(share * sections / count));
    shares.emplace_back(positions.begin(), end);
    positions = {end, positions.end()};
  }
  shares.push_back(positions);
  return shares;
}

// A group of positions at a time: the next group is prefetched, and this one's stale positions are
// dropped without a branch, since half of them may be.
void Trainer::replace_at(std::span<const u32> positions, Id left, Id right, Id token,
                         Share& share) {
  Id* const slots = pieces_.slots();
  const u32* const widths = widths_.data();
  const u32 left_width = widths[left], width = widths[token];
  share.before.start(widths_.size(), positions.size());
  share.after.start(widths_.size(), positions.size());
  auto next_group = [&] { return positions.first(std::min(positions.size(), kPositionsAtOnce)); };
  auto prefetch_group = [&] {
    for (u32 at : next_group()) prefetch(&slots[at - 1]), prefetch(&slots[at + width]);
  };

  PieceArray::Run run{};
  u64 replacements = 0;
  for (prefetch_group(); !positions.empty();) {
    std::span group = next_group();
    positions = positions.subspan(group.size());
    prefetch_group();
    u32 current[kPositionsAtOnce];
    size_t count = 0;
    for (u32 at : group) {
      current[count] = at;
      // A slot only ever passes to longer tokens, so a stale position cannot look current.
      count += (slots[at] == left) & (slots[at + left_width] == right);
    }
    for (u32 at : std::span(current, count)) {
      if (slots[at] != left) continue;  // it overlaps the last replacement
      if (at >= run.end) run = pieces_.run_at(at);
      slots[at] = slots[at + left_width] = slots[at + width - 1] = token;
      replacements += run.weight;

      // Of two replacements in a row, the first reports the pair that they make.
      Id previous = slots[at - 1], next = slots[at + width];
      if (next == left && slots[at + width + left_width] == right) next = token;
      share.after.add(next, at, run.weight);
      if (previous == token) continue;
      share.before.add(previous, at - widths[std::min(previous, token)], run.weight);
    }
  }
  share.replacements = replacements;
}

void Trainer::update_pairs(NeighbourCounts& neighbours, auto&& old_pair, auto&& new_pair) {
  for (Id neighbour : neighbours.ids()) {
    auto [left, right] = old_pair(neighbour);
    pairs_.prefetch(left, right);
  }
  for (Id neighbour : neighbours.ids()) {
    NeighbourCounts::Tally& tally = neighbours.tally(neighbour);
    auto [old_left, old_right] = old_pair(neighbour);
    if (PairIndex::Entry& old = pairs_.find(old_left, old_right); old.count) {
      if ((old.count -= tally.count) < floor_) old.drop();
    }
    if (tally.count < floor_) continue;
    auto [left, right] = new_pair(neighbour);
    PairIndex::Entry& added = pairs_.find_or_add(left, right);
    added = {added.key, tally.count, tally.next = new u32[tally.size], tally.size};
    offer({tally.count, left, right});
  }
}

}  // namespace tokenry
