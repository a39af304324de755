#include "text/patterns/classes.hpp"

#include <map>
#include <string>
#include <unordered_map>

#include "base/errors.hpp"

namespace tokenry {
namespace {

constexpr size_t kMostClasses = 250;
constexpr u32 kContinuations = 64, kFirstContinuation = 0x80;

// Builds the table as a tree with a level for each byte. Equal subtrees are stored once.
class TableBuilder {
 public:
  using Entry = CharacterClasses::Entry;

  // The code points from `starts[i]` up to the next start have the class `kinds[i]`.
  TableBuilder(std::span<const char32_t> starts, std::span<const u8> kinds)
      : starts_(starts), kinds_(kinds), table_(256) {}

  std::vector<Entry> build() {
    for (u32 byte = 0; byte < 256; ++byte) {
      int following = byte < 0xC0 ? 0 : byte < 0xE0 ? 1 : byte < 0xF0 ? 2 : 3;
      char32_t bits = following ? byte & (0x3F >> following) : byte;
      next_start_ = std::ranges::upper_bound(starts_, bits << 6 * following) - starts_.begin();
      Entry entry = subtree(bits, following);
      table_[byte] = entry;
    }
    table_.resize(table_.size() + kContinuations);  // bytes that are not UTF-8 index this far
    return std::move(table_);
  }

 private:
  Entry subtree(char32_t bits, int following) {
    char32_t first = bits << 6 * following, end = (bits + 1) << 6 * following;
    while (next_start_ < starts_.size() && starts_[next_start_] <= first) ++next_start_;
    if (!following) return {0, kinds_[next_start_ - 1]};
    bool is_uniform = next_start_ == starts_.size() || starts_[next_start_] >= end;
    std::u32string children;  // a uniform subtree lists only its first
    for (u32 low = 0; low < (is_uniform ? 1 : kContinuations); ++low) {
      Entry child = subtree(bits << 6 | low, following - 1);
      children.push_back(child.next << 8 | child.kind);
    }
    auto [found, is_new] = offsets_.try_emplace(children, table_.size() - kFirstContinuation);
    if (found->second > 0xFFFF) throw Unsupported("so many character classes");
    for (size_t low = 0; is_new && low < kContinuations; ++low) {
      char32_t child = children[is_uniform ? 0 : low];
      table_.push_back({u16(child >> 8), u8(child)});
    }
    return {u16(found->second), CharacterClasses::kUnfinished};
  }

  std::span<const char32_t> starts_;
  std::span<const u8> kinds_;
  std::vector<Entry> table_;
  size_t next_start_ = 0;  // the first of `starts_` after the current subtree's first code point
  std::unordered_map<std::u32string, size_t> offsets_;
};

}  // namespace

CharacterClasses::CharacterClasses(std::span<const CodeSet> sets) : examples_(kFirst) {
  std::vector<char32_t> bounds{0, kCodePoints};
  for (const CodeSet& set : sets) bounds.insert(bounds.end(), set.bounds.begin(), set.bounds.end());
  std::ranges::sort(bounds);
  bounds.erase(std::unique(bounds.begin(), bounds.end()), bounds.end());
  bounds.pop_back();

  std::vector<u8> kinds;
  std::map<std::vector<bool>, u8> by_membership;
  for (size_t i = 0; i < bounds.size(); ++i) {
    std::vector<bool> membership;
    for (const CodeSet& set : sets) membership.push_back(set.has(bounds[i]));
    auto [found, is_new] = by_membership.try_emplace(std::move(membership), u8(count()));
    if (is_new) examples_.push_back(bounds[i]);
    if (count() > kMostClasses) throw Unsupported("so many character classes");
    kinds.push_back(found->second);
  }
  table_ = TableBuilder(bounds, kinds).build();
}

u8 CharacterClasses::of(char32_t code) const {
  char bytes[4];
  const char *at = bytes, *end = write_utf8(code, bytes);
  return read(at, end);
}

bool CharacterClasses::may_start(u8 byte, const std::vector<bool>& wanted) const {
  auto reaches = [&](auto& self, Entry entry) -> bool {
    for (u32 low = 0; entry.next && low < kContinuations; ++low) {
      const Entry* child = &table_[entry.next + kFirstContinuation + low];
      bool repeats = low && child->next && child->next == child[-1].next;
      if (!repeats && self(self, *child)) return true;
    }
    return !entry.next && wanted[entry.kind];
  };
  bool can_lead = byte < 0x80 || (byte >= 0xC2 && byte <= 0xF4);
  return can_lead && reaches(reaches, table_[byte]);
}

}  // namespace tokenry
