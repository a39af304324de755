#include "text/patterns/stream.hpp"

#include <map>

#include "base/vectors.hpp"
#include "text/patterns/pattern.hpp"

namespace tokenry {
namespace {

using Classes = CharacterClasses;

// A symbol is an ASCII byte, or kWide plus a class.
constexpr size_t kSymbols = 256, kWide = 0x80, kMostStates = 256, kShuffled = 16;
constexpr size_t kLaneCount = 4, kLane = Stream::kWindow / kLaneCount, kLookBack = 5;
// A shuffle ignores these three bits of its index, so a state can carry them.
constexpr u8 kCut = 0x10, kMatch = 0x20, kEarlier = 0x40;
constexpr u8 kFailed = kMatch;  // without kCut

#ifdef TOKENRY_HAS_VECTORS
// A shuffle finds the next state several times sooner than a load does.
TOKENRY_VECTORS void run_shuffles(const u8* table, const u8* symbols, size_t count, u8& state,
                                  u8* flags) {
  Sixteen current = {state}, latest = current;
  for (size_t done = 0; done < count; done += 16) {
#pragma GCC unroll 16
    for (size_t i = 0; i < 16; ++i) {
      current = shuffle(load<Sixteen>(table + kShuffled * symbols[done + i]), current);
      latest = shift_in(latest, current);
    }
    std::memcpy(flags + done, &latest, sizeof latest);
  }
  state = current[0];
}
#endif

}  // namespace

class Stream::Builder {
 public:
  explicit Builder(const Pattern& pattern) : pattern_(pattern) {}

  std::optional<Stream> build() {
    if (pattern_.classes().count() > kSymbols - kWide) return {};
    number_of({pattern_.start(), Pattern::kDead});
    for (size_t number = 0; number < states_.size(); ++number) {
      auto& row = rows_.emplace_back();
      for (size_t symbol = 0; symbol < kSymbols; ++symbol) row[symbol] = move(number, symbol);
      if (states_.size() > kMostStates) return {};
    }
    return merged();
  }

 private:
  struct Move {
    u8 next, flags;
  };
  // The pattern's state, which is kDead inside a gap. If a match ended one byte ago, the second is
  // the state of a search that started there.
  using State = std::pair<Pattern::State, Pattern::State>;

  u8 number_of(State state) {
    auto [found, is_new] = numbers_.try_emplace(state, states_.size());
    if (is_new) states_.push_back(state);
    return u8(found->second);
  }

  Move move(size_t number, size_t symbol) {
    constexpr Pattern::State kDead = Pattern::kDead;
    size_t kind = symbol < kWide ? pattern_.classes().of(char32_t(symbol)) : symbol - kWide;
    if (kind == Classes::kUnfinished || kind >= pattern_.classes().count()) return {u8(number), 0};
    auto [state, fallback] = states_[number];
    Pattern::State restarted = pattern_.move(pattern_.start(), u8(kind)).next;
    auto restart = [&](u8 flags) { return Move{number_of({restarted, kDead}), flags}; };
    if (state == pattern_.start()) return restart(0);
    if (state == kDead) return restart(restarted != kDead || kind == Classes::kEnd ? kCut : 0);

    for (auto [from, flags] : {std::pair(state, u8(0)), std::pair(fallback, kEarlier)}) {
      auto [next, accepts] = pattern_.move(from, u8(kind));
      if (next == kDead && accepts) return restart(flags | kCut | kMatch);
      if (next == kDead) continue;
      bool may_fall_back = accepts && symbol < kWide && !pattern_.always_accepts(next);
      return {number_of({next, may_fall_back ? restarted : kDead}), flags};
    }
    return {0, kFailed};
  }

  // Joins the states that no text tells apart (Moore, 1956), so that more patterns fit a shuffle.
  Stream merged() const {
    std::vector<u8> groups(states_.size());
    size_t count = 0;
    for (size_t before = ~0ull; std::exchange(before, count) != count;) {
      std::map<std::array<u16, kSymbols>, u8> by_row;
      std::vector<u8> refined;
      for (const auto& row : rows_) {
        std::array<u16, kSymbols> key;
        for (size_t i = 0; i < kSymbols; ++i) key[i] = groups[row[i].next] << 8 | row[i].flags;
        refined.push_back(by_row.try_emplace(key, u8(by_row.size())).first->second);
      }
      groups = std::move(refined);
      count = by_row.size();
    }

    Stream stream;
    stream.moves_.resize(kSymbols * count);
    if (count <= kShuffled && has_vectors()) stream.shuffles_.resize(kSymbols * kShuffled);
    for (size_t number = 0; number < rows_.size(); ++number) {
      for (size_t symbol = 0; symbol < kSymbols; ++symbol) {
        auto [next, flags] = rows_[number][symbol];
        stream.moves_[groups[number] * kSymbols + symbol] = u16(groups[next] * kSymbols + flags);
        if (stream.shuffles_.empty()) continue;
        stream.shuffles_[symbol * kShuffled + groups[number]] = groups[next] | flags;
      }
    }
    return stream;
  }

  const Pattern& pattern_;
  std::vector<State> states_;
  std::map<State, size_t> numbers_;
  std::vector<std::array<Move, kSymbols>> rows_;
};

std::optional<Stream> Stream::of(const Pattern& pattern) { return Builder(pattern).build(); }

Stream::Marks Stream::read(const Classes& classes, const char* at, const char* end,
                           u8& state) const {
  size_t size = std::min<size_t>(end - at, kWindow);
  alignas(16) u8 symbols[kWindow] = {}, flags[kWindow] = {};
  size == kWindow ? std::memcpy(symbols, at, kWindow) : std::memcpy(symbols, at, size);
  if (u64 wide = having(symbols, 0x80)) {
    u64 leads = wide & having(symbols, 0x40);
    for (u8& symbol : symbols) symbol = std::min<u8>(symbol, kWide + Classes::kUnfinished);
    for (; leads; leads &= leads - 1) {
      const char* character = at + std::countr_zero(leads);
      symbols[std::countr_zero(leads)] = u8(kWide + classes.read(character, end));
    }
  }
  if (size < kWindow) symbols[size++] = kWide + Classes::kEnd;
  run(symbols, size, state, flags);

  u64 inside = ~0ull >> (kWindow - size);
  u64 cuts = having(flags, kCut) & inside, matches = having(flags, kMatch) & inside;
  return {cuts, matches & cuts, having(flags, kEarlier) & inside, matches & ~cuts};
}

void Stream::run(const u8* symbols, size_t count, u8& state, u8* flags) const {
#ifdef TOKENRY_HAS_VECTORS
  if (!shuffles_.empty()) return run_shuffles(shuffles_.data(), symbols, count, state, flags);
#endif
  const u16* moves = moves_.data();
  auto step = [&](u32 move, size_t at) -> u32 { return moves[(move & 0xFF00) | symbols[at]]; };
  auto run_from = [&](u32 move, size_t at, size_t end) {
    for (; at < end; ++at) flags[at] = u8(move = step(move, at));
    return move;
  };
  if (count <= kLane) return void(run_from(state << 8, 0, count));

  // Each load waits for the one before, so the window's quarters run side by side. A state seldom
  // depends on more than the last few bytes. Where that guess was wrong, the quarter runs again.
  u32 guesses[kLaneCount] = {u32(state) << 8}, latest[kLaneCount];
  for (size_t lane = 1; lane < kLaneCount; ++lane) {
    for (size_t back = kLookBack; back; --back)
      guesses[lane] = step(guesses[lane], lane * kLane - back);
  }
  std::ranges::copy(guesses, latest);
#pragma GCC unroll 4
  for (size_t i = 0; i < kLane; ++i) {
#pragma GCC unroll 4
    for (size_t lane = 0; lane < kLaneCount; ++lane) {
      flags[lane * kLane + i] = u8(latest[lane] = step(latest[lane], lane * kLane + i));
    }
  }
#pragma GCC unroll 4
  for (size_t lane = 1; lane < kLaneCount; ++lane) {
    if ((guesses[lane] ^ latest[lane - 1]) >> 8 && lane * kLane < count) [[unlikely]] {
      latest[lane] = run_from(latest[lane - 1], lane * kLane, (lane + 1) * kLane);
    }
  }
  state = u8(latest[kLaneCount - 1] >> 8);
}

}  // namespace tokenry
