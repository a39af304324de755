#include "models/bpe/pair_split.hpp"

#include "base/vectors.hpp"
#include "unicode/unicode.hpp"

namespace tokenry {
namespace {

// A character's bytes as one number, which is quicker to get than its code point.
u32 packed(std::string_view character) {
  u32 bytes = 0;
  std::memcpy(&bytes, character.data(), std::min(character.size(), sizeof bytes));
  return bytes;
}

u32 packed(char32_t code) {
  char bytes[4];
  return packed({bytes, write_utf8(code, bytes)});
}

class PairSplit final : public SplitStep {
 public:
  PairSplit(const Lexicon& lexicon, std::span<const Merge> merges, std::string_view only_before)
      : wanted_(packed(only_before)), wanted_mask_(only_before.empty() ? 0 : ~0u) {
    // Each token's first and last character.
    std::vector<std::pair<u32, u32>> edges(lexicon.size());
    for (Id id = 0; id < lexicon.size(); ++id) {
      std::string_view text = lexicon.bytes(id);
      if (text.empty()) continue;
      edges[id] = {packed(text.substr(0, character_at(text, 0).length)),
                   packed(text.substr(previous_character(text, text.size())))};
    }
    for (const Merge& merge : merges) {
      u32 bit = bit_of(edges[merge.left].second, edges[merge.right].first);
      is_joined_[bit / 64] |= 1ull << bit % 64;
    }
  }

  void split(std::string_view text, PieceSink& sink) const override {
    has_vectors() ? scan_with_vectors(text, sink) : scan(text, sink);
  }

  Cut cut_between(char32_t before, char32_t after) const override {
    return is_apart(packed(before), packed(after)) ? Cut::between_pieces : Cut::unsafe;
  }

 private:
  static constexpr int kBits = 22;
  static constexpr size_t kWindow = 64, kMargin = 4;

  TOKENRY_VECTORS __attribute__((flatten)) void scan_with_vectors(std::string_view text,
                                                                  PieceSink& sink) const {
    scan(text, sink);
  }

  void scan(std::string_view text, PieceSink& sink) const {
    const char *cuts[Pieces::kMost + 1], *end = text.data() + text.size();
    cuts[0] = text.data();
    size_t count = 0;
    for (const char* at = text.data() + 1; at < end; at += std::min<size_t>(end - at, kWindow)) {
      // The window is read with a character on each side, so near an end it is copied.
      char padded[kWindow + 2 * kMargin];
      const char* window = at;
      size_t before = std::min<size_t>(at - text.data(), kMargin), size = end - at;
      if (before < kMargin || size < kWindow + kMargin) {
        std::ranges::fill(padded, '\x80');
        std::memcpy(padded + kMargin - before, at - before,
                    before + std::min(size, kWindow + kMargin));
        window = padded + kMargin;
      }
      for (u64 places = candidates(window); places; places &= places - 1) {
        int offset = std::countr_zero(places);
        cuts[count + 1] = at + offset;
        count += is_apart(ending_at(window + offset), starting_at(window + offset));
      }
      if (count + kWindow + 1 > Pieces::kMost) {
        sink.take({cuts, cuts + 1, count});
        cuts[0] = cuts[std::exchange(count, 0)];
      }
    }
    cuts[++count] = end;
    sink.take({cuts, cuts + 1, count});
  }

  // Where characters start, except inside a run of ASCII letters, which could seldom be cut.
  static u64 candidates(const char* window) {
    auto is_letter = [](char byte) { return u8((byte | 0x20) - 'a') < 26; };
    u8 flags[kWindow];
    for (size_t i = 0; i < kWindow; ++i) {
      bool at_letter = is_letter(window[i]), after_letter = is_letter((window - 1)[i]);
      flags[i] = (is_continuation(window[i]) | (at_letter & after_letter)) ? 0 : 0xFF;
    }
    return having(flags, 0x80);
  }

  static u32 starting_at(const char* at) {
    // By the top four bits of the first byte.
    static constexpr u32 kMasks[] = {0xFF, 0xFF, 0xFF, 0xFF, 0xFF,   0xFF,   0xFF,     0xFF,
                                     0,    0,    0,    0,    0xFFFF, 0xFFFF, 0xFFFFFF, ~0u};
    return load<u32>(at) & kMasks[u8(*at) >> 4];
  }

  static u32 ending_at(const char* at) {
    u32 bytes = load<u32>(at - 4), leads = (~bytes | bytes << 1) & 0x80808080;
    return bytes >> (24 - std::countl_zero(leads | 0x80));
  }

  // Pairs share bits. A collision only loses a cut.
  static u32 bit_of(u32 before, u32 after) {
    return u32((u64(before) << 32 | after) * 0x9E3779B97F4A7C15 >> (64 - kBits));
  }

  bool is_apart(u32 before, u32 after) const {
    u32 bit = bit_of(before, after);
    return !(is_joined_[bit / 64] >> bit % 64 & 1) & ((after & wanted_mask_) == wanted_);
  }

  u32 wanted_, wanted_mask_;
  std::vector<u64> is_joined_ = std::vector<u64>((1 << kBits) / 64);
};

}  // namespace

SplitPointer pair_split(const Lexicon& lexicon, std::span<const Merge> merges,
                        std::string_view only_before) {
  return std::make_shared<PairSplit>(lexicon, merges, only_before);
}

}  // namespace tokenry
