#include "train/counter.hpp"

#include <unordered_map>

#include "base/errors.hpp"
#include "base/parallel.hpp"

namespace tokenry {
namespace {

constexpr size_t kTaskBytes = 1 << 16;
constexpr size_t kMostThreads = 8;  // more would only repeat the common pieces in more tables

void write_number(u64 number, std::string& out) {
  for (; number >= 0x80; number >>= 7) out += char(number | 0x80);
  out += char(number);
}

u64 read_number(std::string_view& data) {
  u64 number = 0;
  for (int shift = 0; shift < 64 && !data.empty(); shift += 7) {
    u8 byte = data[0];
    data.remove_prefix(1);
    number |= u64(byte & 0x7F) << shift;
    if (byte < 0x80) return number;
  }
  throw std::invalid_argument("the piece counts are damaged");
}

class CountingSink final : public TextSink {
 public:
  CountingSink(const Splitter& splitter, PieceCounts& counts, u64 weight)
      : splitter_(splitter), counts_(counts), weight_(weight) {}

  void take(Pieces pieces) override {
    if (splitter_.inner_steps().empty()) return counts_.add_pieces(pieces, readable_end, weight_);
    EachPiece count([&](std::string_view piece) { counts_.add(piece, weight_); });
    for (size_t i = 0; i < pieces.count; ++i) splitter_.split_inner(pieces[i], count);
  }
  void take_token(Id) override {}

 private:
  const Splitter& splitter_;
  PieceCounts& counts_;
  u64 weight_;
};

}  // namespace

std::string_view PieceCounts::piece(const Slot& slot) const {
  if (!slot.key.is_long()) return {reinterpret_cast<const char*>(&slot.key), slot.key.tail >> 56};
  const char* stored = &long_pieces_.items()[slot.key.tail ^ PieceKey::kLong];
  return {stored + sizeof(size_t), load<size_t>(stored)};
}

size_t PieceCounts::home(PieceKey key) const {
  return (key.is_long() ? key.head : hasher_(key)) & (slots_.size() - 1);
}

inline void PieceCounts::add_at(size_t at, PieceKey key, std::string_view text, u64 count) {
  for (; slots_[at].count; at = (at + 1) & (slots_.size() - 1)) {
    Slot& slot = slots_[at];
    if (slot.key.head == key.head &&
        (key.is_long() ? piece(slot) == text : slot.key.tail == key.tail)) {
      if (__builtin_add_overflow(slot.count, count, &slot.count)) {
        throw std::overflow_error("a piece's count needs more than 64 bits");
      }
      return;
    }
  }
  if (key.is_long()) {
    size_t length = text.size();
    key.tail = PieceKey::kLong | long_pieces_.size();
    long_pieces_.append({reinterpret_cast<const char*>(&length), sizeof length});
    long_pieces_.append(text);
  }
  slots_[at] = {key, count};
  ++size_;
}

void PieceCounts::make_room(size_t pieces) {
  if (4 * (size_ + pieces) <= 3 * slots_.size()) return;
  Pages<Slot> old = std::move(slots_);
  slots_ = Pages<Slot>(std::bit_ceil(4 * (size_ + pieces) / 3 + 1));
  for (const Slot& slot : old) {
    if (!slot.count) continue;
    size_t at = home(slot.key);
    while (slots_[at].count) at = (at + 1) & (slots_.size() - 1);
    slots_[at] = slot;
  }
}

void PieceCounts::add(std::string_view piece, u64 count) {
  make_room(1);
  PieceKey key = hasher_.key(piece);
  add_at(home(key), key, piece, count);
}

void PieceCounts::add_pieces(Pieces pieces, const char* readable_end, u64 weight) {
  PieceKey keys[Pieces::kMost];
  size_t homes[Pieces::kMost];
  make_room(pieces.count);
  for (size_t i = 0, padded = pieces.padded_within(readable_end); i < pieces.count; ++i) {
    bool is_quick = i < padded && pieces[i].size() <= PieceKey::kInline;
    keys[i] = is_quick ? Hasher::padded_key(pieces[i]) : hasher_.key(pieces[i]);
    homes[i] = home(keys[i]);
    prefetch(&slots_[homes[i]].key);
    prefetch(&slots_[homes[i]].count);
  }
  for (size_t i = 0; i < pieces.count; ++i) add_at(homes[i], keys[i], pieces[i], weight);
}

Counter::Counter(Splitter splitter, size_t memory_bytes, size_t threads)
    : splitter_(std::move(splitter)),
      budget_(memory_bytes),
      by_thread_(std::clamp<size_t>(threads, 1, kMostThreads)) {
  if (splitter_.needs_offsets()) throw Unsupported("a prefix that depends on offsets");
}

void Counter::add_documents(std::string_view documents, u64 weight, bool continues,
                            PieceCounts& counts) const {
  CountingSink sink(splitter_, counts, weight);
  Splitter::Scratch scratch;
  for (size_t at = 0, end; at < documents.size(); at = end + 1) {
    end = std::min(documents.find(kDocumentEnd, at), documents.size());
    splitter_.split({documents.substr(at, end - at), continues && !at}, true, scratch, sink);
  }
}

void Counter::add(std::string_view block, u64 weight, bool continues) {
  if (!weight) return;
  std::vector<size_t> cuts{0};
  for (size_t at = kTaskBytes; at < block.size(); at += kTaskBytes) {
    if (auto cut = splitter_.find_safe_cut(block.substr(at, kTaskBytes / 16), true)) {
      cuts.push_back(at += *cut);
    }
  }
  cuts.push_back(block.size());
  for_each_task(cuts.size() - 1, by_thread_.size(), [&](size_t task, size_t worker) {
    bool is_inside = cuts[task] ? block[cuts[task] - 1] != kDocumentEnd : continues;
    add_documents(block.substr(cuts[task], cuts[task + 1] - cuts[task]), weight, is_inside,
                  by_thread_[worker]);
    if (by_thread_[worker].memory_bytes() > budget_) throw OverBudget();
  });
  keep_budget();
}

void Counter::keep_budget() {
  size_t used = 0;
  for (const PieceCounts& counts : by_thread_) used += counts.memory_bytes();
  if (used > budget_ && counts().memory_bytes() > budget_) throw OverBudget();
}

const PieceCounts& Counter::counts() {
  for (PieceCounts& other : std::span(by_thread_).subspan(1)) {
    PieceCounts folded = std::exchange(other, {});
    folded.for_each([&](std::string_view piece, u64 count) { by_thread_[0].add(piece, count); });
  }
  return by_thread_[0];
}

PieceCounts Counter::take_counts() {
  counts();
  return std::exchange(by_thread_[0], {});
}

std::string Counter::dump() {
  std::string dumped;
  counts().for_each([&](std::string_view piece, u64 count) {
    write_number(piece.size(), dumped);
    write_number(count, dumped);
    dumped += piece;
  });
  return dumped;
}

void Counter::absorb(std::string_view dumped, u64 weight) {
  while (!dumped.empty()) {
    u64 length = read_number(dumped), count = read_number(dumped);
    if (!length || !count || length > dumped.size()) {
      throw std::invalid_argument("the piece counts are damaged");
    }
    if (__builtin_mul_overflow(count, weight, &count)) {
      throw std::overflow_error("a piece's count needs more than 64 bits");
    }
    by_thread_[0].add(dumped.substr(0, length), count);
    if (by_thread_[0].memory_bytes() > budget_) throw OverBudget();
    dumped.remove_prefix(length);
  }
}

std::vector<std::pair<u32, u64>> Counter::characters() {
  std::unordered_map<u32, u64> beyond_ascii;
  u64 ascii[0x80] = {};
  counts().for_each([&](std::string_view piece, u64 count) {
    for (size_t at = 0; at < piece.size();) {
      auto [code, length] = character_at(piece, at);
      (code < 0x80 ? ascii[code] : beyond_ascii[code]) += count;
      at += length;
    }
  });
  std::vector<std::pair<u32, u64>> seen(beyond_ascii.begin(), beyond_ascii.end());
  for (u32 code = 0; code < 0x80; ++code) {
    if (ascii[code]) seen.emplace_back(code, ascii[code]);
  }
  return seen;
}

std::vector<std::string> Counter::most_common(size_t limit) {
  std::vector<std::pair<u64, std::string_view>> pieces;
  counts().for_each([&](std::string_view piece, u64 count) { pieces.emplace_back(~count, piece); });
  auto end = pieces.begin() + std::min(limit, pieces.size());
  std::ranges::partial_sort(pieces, end);
  std::vector<std::string> common;
  for (auto piece = pieces.begin(); piece != end; ++piece) common.emplace_back(piece->second);
  return common;
}

}  // namespace tokenry
