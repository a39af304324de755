// SentencePiece's table of replacements, and the two different ways in which it is applied: by
// grapheme in `tokenizers`, and by longest prefix in `sentencepiece`.
#include <atomic>

#include "base/trie.hpp"
#include "text/normalize/steps.hpp"
#include "unicode/code_set.hpp"
#include "unicode/graphemes.hpp"

namespace tokenry {
namespace {

// A double-array trie in darts-clone's layout, followed by replacements that each end with a NUL.
class Charsmap {
 public:
  struct Found {
    size_t length = 0;  // of the key; 0 if there is none
    std::string_view replacement;
  };

  explicit Charsmap(std::string_view blob) {
    if (blob.empty()) return;
    size_t trie_bytes = blob.size() >= 4 ? load<u32>(blob.data()) : 0;
    if (!trie_bytes || trie_bytes % 4 || trie_bytes > blob.size() - 4) {
      throw Unsupported("a damaged precompiled_charsmap");
    }
    units_.resize(trie_bytes / 4);
    std::memcpy(units_.data(), blob.data() + 4, trie_bytes);
    replacements_ = blob.substr(4 + trie_bytes);
    if (!is_utf8(replacements_)) throw Unsupported("a damaged precompiled_charsmap");
  }

  Found shortest(std::string_view text) const { return find(text, true); }
  Found longest(std::string_view text) const { return find(text, false); }

  bool starts_a_key(char32_t code) const {
    std::string text;
    append_utf8(code, text);
    size_t node = children(0);
    return std::ranges::all_of(text, [&](u8 byte) { return descend(node, byte).has_value(); });
  }

  // Whether no ASCII text grows, and no replacement is longer than NFKC's longest, which it has.
  bool grows_like_nfkc() const {
    constexpr size_t kLongestInNfkc = 33;
    if (shortest("\uFDFA").replacement.size() != kLongestInNfkc) return false;
    for (size_t at = 0, length; at < replacements_.size(); at += length + 1) {
      if ((length = std::strlen(&replacements_[at])) > kLongestInNfkc) return false;
    }
    for (u8 first = 1; first < 0x80; ++first) {
      if (shortest(std::string(1, char(first))).replacement.size() > 1) return false;
      size_t node = children(0);
      if (!descend(node, first).has_value()) continue;
      for (u8 second = 1; second < 0x80; ++second) {
        if (size_t next = node; descend(next, second).has_value()) return false;
      }
    }
    return true;
  }

 private:
  static constexpr size_t kLongestKey = 64;  // bytes; a crafted trie can even loop

  u32 unit(size_t at) const { return at < units_.size() ? units_[at] : 0; }
  size_t children(size_t at) const { return at ^ (unit(at) >> 10 << (unit(at) & 0x200 ? 8 : 0)); }

  // Returns whether a key ends at the new node, or nothing if there is no such node.
  std::optional<bool> descend(size_t& node, u8 byte) const {
    u32 found = unit(node ^= byte);
    if (!byte || (found & 0x800000FF) != byte) return {};
    node = children(node);
    return found & 0x100;
  }

  Found find(std::string_view text, bool stops_at_first) const {
    Found found;
    for (size_t node = children(0), length = 1; length <= text.size(); ++length) {
      std::optional<bool> is_key = descend(node, text[length - 1]);
      if (!is_key) break;
      if (length > kLongestKey) throw SearchTooLong();
      if (!*is_key || (length < text.size() && is_continuation(text[length]))) continue;
      size_t value = unit(node) & 0x7FFFFFFF;
      if (value >= replacements_.size() || is_continuation(replacements_[value])) break;
      found = {length, replacements_.c_str() + value};
      if (stops_at_first) break;
    }
    return found;
  }

  std::vector<u32> units_;
  std::string replacements_;
};

class Precompiled final : public NormalizerStep {
 public:
  explicit Precompiled(std::string_view blob) : map_(blob) {
    for (char byte = ' '; byte < 0x7F; ++byte) keeps_ascii_ &= !map_.shortest({&byte, 1}).length;
    property("_GraphemePrepend").for_each([&](char32_t code) {
      can_cut_ &= !map_.starts_a_key(code);
    });
  }

  void apply(Rewriter& out) const override { out.is_recording() ? align(out) : rewrite(out); }

  std::optional<Neighbours> across_cut(Neighbours around) const override {
    bool is_safe = can_cut_ && flags(around.before) & kStartsCluster &&
                   !(flags(around.before) & kMapped) && flags(around.after) & kStartsCluster &&
                   !map_.starts_a_key(around.after) && around.before >= ' ';
    return is_safe ? std::optional(around) : std::nullopt;
  }

 private:
  // Only a cluster of fewer bytes than this is looked up whole.
  static constexpr size_t kLongCluster = 6;
  enum Flag : u8 { kKnown = 1, kMapped = 2, kStartsCluster = 4, kJoins = 8 };

  // kStartsCluster: a cluster ends between any two such characters. kJoins: it may join a neighbour
  // of any class.
  u8 flags(char32_t code) const {
    u8 known = flags_[code].load(std::memory_order_relaxed);
    return known ? known : find_flags(code);
  }

  [[gnu::noinline]] u8 find_flags(char32_t code) const {
    using enum GraphemeClass;
    GraphemeClass kind = grapheme_classes()[code];
    std::string text;
    append_utf8(code, text);
    u8 found = kKnown | (map_.shortest(text).length ? kMapped : 0);
    bool is_plain =
        kind == other || kind == consonant || kind == open_syllable || kind == closed_syllable;
    if (code == '\r' || (kind >= extend && kind <= prefix_mark)) {
      found |= kJoins;
    } else if (is_plain || kind == control) {
      found |= kStartsCluster;
    }
    flags_[code].store(found, std::memory_order_relaxed);
    return found;
  }

  // Calls `visit(range, replacement)` for the cluster, or else for each of its characters.
  void map_cluster(std::string_view text, Range cluster, auto&& visit) const {
    auto look_up = [&](Range range) {
      return map_.shortest(text.substr(range.begin, range.end - range.begin));
    };
    if (cluster.end - cluster.begin < kLongCluster) {
      if (Charsmap::Found found = look_up(cluster); found.length) return visit(cluster, found);
    }
    for (Range one{0, cluster.begin}; one.end < cluster.end;) {
      one = {one.end, one.end + character_at(text, one.end).length};
      visit(one, look_up(one));
    }
  }

  // Skips to the characters that may change, and finds clusters only around those.
  void rewrite(Rewriter& out) const {
    std::string_view text = out.text;
    size_t boundary = 0, previous_length = kLongCluster;
    u8 previous = 0;
    for (size_t at = 0; at < text.size();) {
      if (previous & kStartsCluster && keeps_ascii_ && at + 8 <= text.size()) {
        if (size_t printable = printable_bytes(&text[at])) {
          boundary = (at += printable) - 1;
          previous_length = 1;
          continue;
        }
        // A line feed or a tab is a cluster by itself.
        if (text[at] == '\n' || text[at] == '\t') {
          const Charsmap::Found& found = text[at] == '\n' ? line_feed_ : tab_;
          if (found.length) out.replace({at, at + 1}, found.replacement);
          boundary = ++at;
          previous_length = 1;
          continue;
        }
      }
      auto [code, length] = character_at(text, at);
      u8 current = flags(code);
      if (previous & current & kStartsCluster) boundary = at;
      bool may_be_short_cluster =
          (previous | current) & kJoins && previous_length + length < kLongCluster;
      previous = current, previous_length = length;
      at += length;
      if (!(current & kMapped) && !may_be_short_cluster) continue;
      while (boundary < at) {
        Range cluster{boundary, grapheme_end(text, boundary)};
        map_cluster(text, cluster, [&](Range range, Charsmap::Found found) {
          if (found.length) out.replace(range, found.replacement);
        });
        boundary = cluster.end;
      }
      at = boundary;
      previous = 0, previous_length = kLongCluster;
    }
  }

  // How many of eight bytes are printable ASCII, before the first that is not.
  static size_t printable_bytes(const char* at) {
    constexpr u64 kEach = 0x0101010101010101;
    u64 word = load<u64>(at);
    return std::countr_zero((word | (word - kEach * ' ') | (word + kEach)) & kEach * 0x80) / 8;
  }

  // A replacement that is shorter or longer is counted on the last character written so far. So if
  // a text starts with a character that is removed, all its offsets are early, as in `tokenizers`.
  void align(Rewriter& out) const {
    EditWriter writer(out);
    std::optional<Edit> last;
    auto write = [&](Range range, Charsmap::Found found) {
      std::string_view original = out.text.substr(range.begin, range.end - range.begin);
      std::string_view text = found.length ? found.replacement : original;
      int unreplaced = int(count_characters(original));
      for (size_t at = 0; at < text.size(); --unreplaced) {
        auto [code, length] = character_at(text, at);
        if (last) writer.put(*last);
        last = Edit{code, unreplaced <= 0};
        at += length;
      }
      if (last && unreplaced > 0) last->growth -= unreplaced;
    };
    for (Range cluster{0, 0}; cluster.end < out.text.size();) {
      cluster = {cluster.end, grapheme_end(out.text, cluster.end)};
      map_cluster(out.text, cluster, write);
    }
    if (last) writer.put(*last);
    writer.finish();
  }

  Charsmap map_;
  Charsmap::Found line_feed_ = map_.shortest("\n"), tab_ = map_.shortest("\t");
  Pages<std::atomic<u8>> flags_{kCodePoints};  // filled in as characters are first seen
  bool keeps_ascii_ = true, can_cut_ = true;
};

class SentencePieceNormalizer final : public NormalizerStep {
 public:
  SentencePieceNormalizer(std::string_view blob, std::span<const std::string> tokens,
                          size_t characters, bool adds_prefix, bool removes_extra)
      : map_(blob),
        protected_(characters),
        adds_prefix_(adds_prefix),
        removes_extra_(removes_extra) {
    for (const std::string& token : tokens) protected_.add(protected_.root(), token, 0);
  }

  void apply(Rewriter& out) const override {
    // Trailing space marks are dropped, so parts are held back until other text follows them.
    std::vector<std::pair<Range, std::string>> held;
    auto write_held = [&] {
      for (auto& [range, text] : held) {
        if (text != out.text.substr(range.begin, range.end - range.begin)) out.replace(range, text);
      }
      held.clear();
    };

    bool follows_space = removes_extra_, needs_prefix = adds_prefix_;
    for (size_t at = 0; at < out.text.size();) {
      auto [length, part] = next_part(out.text.substr(at));
      while (follows_space && part.starts_with(' ')) part.remove_prefix(1);
      if (!part.empty()) follows_space = removes_extra_ && part.ends_with(' ');
      bool takes_prefix = needs_prefix && (!part.empty() || !removes_extra_);
      std::string text(takes_prefix ? kSpaceMark : "");
      needs_prefix &= !takes_prefix;
      for (char byte : part) byte == ' ' ? text += kSpaceMark : text += byte;
      if (!without_final_marks(text).empty()) write_held();
      held.emplace_back(Range{at, at + length}, std::move(text));
      at += length;
    }
    for (auto& [range, text] : held) {
      if (removes_extra_) text.resize(without_final_marks(text).size());
    }
    write_held();
  }

 private:
  static std::string_view without_final_marks(std::string_view text) {
    while (text.ends_with(kSpaceMark)) text.remove_suffix(kSpaceMark.size());
    return text;
  }

  Charsmap::Found next_part(std::string_view text) const {
    size_t length = protected_.longest_prefix(protected_.root(), text).length;
    if (!length) {
      if (Charsmap::Found found = map_.longest(text); found.length) return found;
      length = character_at(text, 0).length;
    }
    return {length, text.substr(0, length)};
  }

  Charsmap map_;
  Trie protected_;
  bool adds_prefix_, removes_extra_;
};

}  // namespace

StepPointer precompiled(std::string charsmap) { return std::make_shared<Precompiled>(charsmap); }

bool charsmap_grows_like_nfkc(std::string_view charsmap) {
  return Charsmap(charsmap).grows_like_nfkc();
}

StepPointer sentencepiece_normalizer(std::string charsmap,
                                     std::vector<std::string> protected_tokens,
                                     bool add_dummy_prefix, bool remove_extra_whitespaces) {
  size_t characters = 0;
  for (const std::string& token : protected_tokens) characters += token.size();
  return std::make_shared<SentencePieceNormalizer>(charsmap, protected_tokens, characters,
                                                   add_dummy_prefix, remove_extra_whitespaces);
}

}  // namespace tokenry
