#include "train/trainer.hpp"

#include <map>
#include <tuple>

#include "base/errors.hpp"
#include "encode/words_first.hpp"

namespace tokenry {
namespace {

// A slot, its place in a pair's list, and its share of the pairs made later.
constexpr size_t kBytesPerSlot = 12;
// On natural text the last of n merges has a count near tokens / 40n; the floor stays under that.
constexpr u64 kFloorMargin = 128, kFloorDrop = 16;
constexpr size_t kPrefetchDistance = 16, kPairsAtOnce = 64;
constexpr size_t kSeveralWords = 24;  // bytes in the average piece
constexpr size_t kBatchIds = 1 << 14;
constexpr size_t kManyTokens = 2048, kFilterCounters = 1 << 20;

// Calls `visit(ids, count)` for each piece.
void encode_each(const PieceCounts& counts, const Model& model, bool are_long, auto&& visit) {
  Buffer<Id> ids;
  auto* bpe = dynamic_cast<const Bpe*>(&model);
  auto words_first = bpe && are_long ? WordsFirst::of(*bpe, true) : nullptr;
  if (!words_first) {
    return counts.for_each([&](std::string_view piece, u64 count) {
      Id* start = ids.room(piece.size());
      visit(std::span(start, model.encode(piece, start)), count);
    });
  }
  Buffer<size_t> no_ends;
  Lookups lookups(words_first->words(), ids, no_ends);
  WordsFirst::Sink words(*words_first, lookups);
  std::vector<u64> waiting;
  auto finish_waiting = [&] {
    lookups.flush();
    Id* start = ids.items().data();
    for (u64 count : waiting) {
      Id* end = std::find(start, ids.items().data() + ids.size(), kNoId) + 1;
      visit(std::span(start, words_first->join({start, end})), count);
      start = end;
    }
    ids.clear();
    waiting.clear();
  };
  counts.for_each([&](std::string_view piece, u64 count) {
    words.readable_end = piece.data() + piece.size();
    words.take_one(piece);
    waiting.push_back(count);
    if (ids.size() > kBatchIds) finish_waiting();
  });
  finish_waiting();
}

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
    : vocabulary_(vocabulary), widths_(vocabulary.lexicon.size(), 1), min_count_(min_count) {
  lay_out(counter.take_counts(), model, counter.budget());
  if (expected_merges) floor_ = std::max(min_count, token_count_ / expected_merges / kFloorMargin);
}

void Trainer::lay_out(const PieceCounts& counts, const Model& model, size_t budget) {
  // Nearly all pieces have small counts, which are found without a search.
  std::vector<size_t> by_small_count(1024);
  std::map<u64, size_t> by_large_count;
  auto place = [&](u64 count) -> size_t& {
    return count < by_small_count.size() ? by_small_count[count] : by_large_count[count];
  };
  size_t pieces = 0;
  counts.for_each([&](std::string_view piece, u64 count) {
    ++pieces;
    place(count) += piece.size() + 2;
    u64 bytes;
    if (__builtin_mul_overflow(piece.size(), count, &bytes) ||
        __builtin_add_overflow(byte_count_, bytes, &byte_count_)) {
      throw std::overflow_error("the corpus's size needs more than 64 bits");
    }
  });

  // Each run has room for a token a byte. What it does not fill is never touched, and costs
  // nothing.
  size_t size = 0;
  auto start_run = [&](u64 count, size_t& slots) {
    if (!slots) return;
    runs_.push_back({size + 1, size + 1, count});
    size += std::exchange(slots, runs_.size());
  };
  for (u64 count = 0; count < by_small_count.size(); ++count) start_run(count, place(count));
  for (auto& [count, slots] : by_large_count) start_run(count, slots);
  if (size > ~0u) throw OverBudget();

  slots_ = Pages<Id>(size);
  size_t filled = 0;
  auto lay = [&](std::span<const Id> ids, u64 count) {
    if ((filled += ids.size() + 1) > budget / kBytesPerSlot) throw OverBudget();
    Run& run = runs_[place(count) - 1];
    slots_[run.end - 1] = kNoId;
    *std::ranges::copy(ids, &slots_[run.end]).out = kNoId;
    run.end += ids.size() + 1;
    token_count_ += ids.size() * count;
  };
  encode_each(counts, model, size > pieces * kSeveralWords, lay);
}

void Trainer::for_each_token(auto&& visit) const {
  const bool is_unmerged = std::ranges::count(widths_, 1u) == std::ssize(widths_);
  for (auto [at, end, weight] : runs_) {
    while (at < end) {
      Id token = slots_[at];
      // Before the first merge every width is 1, and not looking it up is several times faster.
      size_t next = at + (is_unmerged || token == kNoId ? 1 : widths_[token]);
      if (token != kNoId) visit(token, slots_[next], u32(at), weight);
      at = next;
    }
  }
}

std::vector<u64> Trainer::frequencies() const {
  std::vector<u64> frequencies(vocabulary_.lexicon.size());
  for_each_token([&](Id token, Id, u32, u64 weight) { frequencies[token] += weight; });
  return frequencies;
}

void Trainer::build_index() {
  pairs_.clear();
  heap_.clear();
  // A corpus that starts from many tokens has millions of distinct pairs, nearly all of them rare.
  bool is_filtered = floor_ > min_count_ && widths_.size() > kManyTokens;
  RarePairFilter filter(floor_, is_filtered ? kFilterCounters : 0);
  if (is_filtered) {
    for_each_token([&](Id left, Id right, u32, u64 weight) { filter.add(left, right, weight); });
  }
  // Pairs are visited a batch at a time, so that the processor waits for many entries at once.
  auto for_each_pair = [&](auto&& visit) {
    std::tuple<Id, Id, u32, u64> batch[kPairsAtOnce];
    size_t size = 0;
    auto visit_batch = [&] {
      for (auto [left, right, at, weight] : std::span(batch, size)) pairs_.prefetch(left, right);
      for (const auto& pair : std::span(batch, std::exchange(size, 0))) std::apply(visit, pair);
    };
    for_each_token([&](Id left, Id right, u32 at, u64 weight) {
      batch[size] = {left, right, at, weight};
      size += (right != kNoId) & !filter.is_rare(left, right);
      if (size == kPairsAtOnce) visit_batch();
    });
    visit_batch();
  };
  for_each_pair([&](Id left, Id right, u32, u64 weight) {
    PairIndex::Entry& pair = pairs_.find_or_add(left, right);
    pair.count += weight;
    ++pair.size;
  });
  pairs_.for_each([&](PairIndex::Entry& pair) {
    if (pair.count < floor_) return pair.drop();
    pair.positions = new u32[std::exchange(pair.size, 0)];
    offer({pair.count, pair.left(), pair.right()});
  });
  for_each_pair([&](Id left, Id right, u32 at, u64) {
    if (PairIndex::Entry& pair = pairs_.find(left, right); pair.count) {
      pair.positions[pair.size++] = at;
    }
  });
  is_indexed_ = true;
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
  const u32 left_width = widths_.at(left), width = left_width + widths_.at(right);
  widths_.resize(std::max<size_t>(widths_.size(), token + 1));
  widths_[token] = width;
  PairIndex::Entry& pair = pairs_.find(left, right);
  if (!pair.count) return {0, 0};

  u64 count = pair.count, replacements = 0;
  before_.clear();
  after_.clear();
  auto run = runs_.begin();
  for (size_t i = 0; i < pair.size; ++i) {
    if (i + kPrefetchDistance < pair.size) {
      prefetch(&slots_[pair.positions[i + kPrefetchDistance]]);
    }
    u32 at = pair.positions[i];
    // A slot only ever passes to longer tokens, so a stale position cannot look current.
    if (slots_[at] != left || slots_[at + left_width] != right) continue;
    if (at >= run->end) run = std::ranges::upper_bound(run, runs_.end(), at, {}, &Run::end);
    slots_[at] = slots_[at + left_width] = slots_[at + width - 1] = token;
    replacements += run->weight;

    Id previous = slots_[at - 1], next = slots_[at + width];
    if (previous == token) {
      after_.back().neighbour = token;  // the last replacement saw `left` here
    } else if (previous != kNoId) {
      before_.push_back({previous, at - widths_[previous], run->weight});
    }
    if (next != kNoId) after_.push_back({next, at, run->weight});
  }
  pair.drop();
  token_count_ -= replacements;

  tallies_.resize(widths_.size());
  update_pairs(
      before_, [&](Id previous) { return Pair(previous, left); },
      [&](Id previous) { return Pair(previous, token); });
  update_pairs(
      after_, [&](Id next) { return Pair(right, next == token ? left : next); },
      [&](Id next) { return Pair(token, next); });
  return {count, replacements};
}

// Sums by neighbour first, so that the index is touched once for each pair and not for each place.
void Trainer::update_pairs(std::span<const Sighting> sightings, auto&& old_pair, auto&& new_pair) {
  neighbours_.clear();
  for (const Sighting& sighting : sightings) {
    Tally& tally = tallies_[sighting.neighbour];
    if (!tally.size++) {
      neighbours_.push_back(sighting.neighbour);
      auto [left, right] = old_pair(sighting.neighbour);
      pairs_.prefetch(left, right);
    }
    tally.count += sighting.weight;
  }
  for (Id neighbour : neighbours_) {
    Tally& tally = tallies_[neighbour];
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
  for (const Sighting& sighting : sightings) {
    if (u32*& next = tallies_[sighting.neighbour].next) *next++ = sighting.position;
  }
  for (Id neighbour : neighbours_) tallies_[neighbour] = {};
}

}  // namespace tokenry
