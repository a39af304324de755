// The pre-tokenizers that drop white space, and cut what is left where words meet signs. Their
// patterns define them. With vector instructions, masks give the same pieces several times sooner.
#include "base/byte_set.hpp"
#include "text/split/step.hpp"
#include "unicode/code_set.hpp"

namespace tokenry {
namespace {

SplitPointer pattern_of(SpaceSplit split) {
  constexpr std::string_view kKept[] = {R"([^\s\p{_Punctuation}]+|\p{_Punctuation})",
                                        R"(\p{_Word}+|[^\s\p{_Word}]+)", R"(\S+)"};
  return pattern_split(kKept[int(split)], Behavior::Removed, /*invert=*/true);
}

#ifdef TOKENRY_HAS_VECTORS
// Characters are white space, members of one set, or the rest. A piece is a run of either of the
// last two, or for BERT a single member.
class SpaceScanner final : public SplitStep {
 public:
  SpaceScanner(SpaceSplit split, [[maybe_unused]] Vectors widest)
      : pattern_(pattern_of(split)), isolates_members_(split == SpaceSplit::BertPreTokenizer) {
    if (split != SpaceSplit::WhitespaceSplit) {
      classify(property(isolates_members_ ? "_Punctuation" : "_Word"), kMember, ascii_members_);
    }
    classify(property("_Space"), kWhite, ascii_spaces_);
#ifdef TOKENRY_AVX512
    if (widest >= Vectors::avx512 && has_avx512()) scan_ = &SpaceScanner::scan_with_avx512;
#endif
  }

  void split(std::string_view text, PieceSink& sink) const override { (this->*scan_)(text, sink); }

  Cut cut_between(char32_t before, char32_t after) const override {
    return pattern_->cut_between(before, after);
  }

 private:
  static constexpr u8 kWhite = 1, kMember = 2;

  // Follows one class of characters from window to window.
  class Follower {
   public:
    // From the first bytes of characters to those of the next ones. `inner` are all other bytes.
    u64 after(u64 firsts, u64 inner) {
      u64 sum = inner + (firsts << 1 | carry_);
      carry_ = firsts >> 63 | (sum < inner);
      return sum & ~inner;
    }

   private:
    u64 carry_ = 0;
  };

  void classify(const CodeSet& codes, u8 kind, ByteSet& ascii) {
    codes.for_each([&](char32_t code) {
      if (code < 0x80) ascii.add(u8(code));
      classes_[code] = kind;
    });
  }

  template <class Bytes>
  TOKENRY_VECTORS void scan(std::string_view text, PieceSink& sink) const {
    const char *starts[Pieces::kMost], *ends[Pieces::kMost];
    const char **next_start = starts, **next_end = ends;
    Follower members, others;
    char padded[64];
    // The last window reaches past the text, where a space ends the last piece.
    for (size_t offset = 0; offset <= text.size(); offset += 64) {
      std::string_view rest = text.substr(offset);
      Bytes bytes(rest.size() >= 64 ? rest.data() : padded_with_spaces(rest, padded));
      u64 white = bytes.among(ascii_spaces_.rows()), member = bytes.among(ascii_members_.rows());
      u64 inner = bytes.between('\x80', '\xBF');
      for (u64 leads = bytes.between('\xC0', '\xFF'); leads; leads &= leads - 1) {
        int at = std::countr_zero(leads);
        u8 kind = classes_[character_at(rest, at).code];
        white |= u64(kind == kWhite) << at;
        member |= u64(kind == kMember) << at;
      }
      u64 other = ~(white | member | inner);
      u64 after_member = members.after(member, inner), after_other = others.after(other, inner);
      u64 goes_on = (other & after_other) | (isolates_members_ ? 0 : member & after_member);
      next_start = Bytes::write_places(rest.data(), (member | other) & ~goes_on, next_start);
      next_end = Bytes::write_places(rest.data(), (after_member | after_other) & ~goes_on, next_end);

      size_t count = next_end - ends;
      if (count + 1 + 64 > Pieces::kMost || (count && rest.size() < 64)) {
        sink.take({starts, ends, count});
        next_start = std::copy(starts + count, next_start, starts);  // of an unfinished piece
        next_end = ends;
      }
    }
  }

  TOKENRY_VECTORS __attribute__((flatten)) void scan_with_vectors(std::string_view text,
                                                                  PieceSink& sink) const {
    scan<VectorBytes>(text, sink);
  }
#ifdef TOKENRY_AVX512
  TOKENRY_AVX512 __attribute__((flatten)) void scan_with_avx512(std::string_view text,
                                                                PieceSink& sink) const {
    scan<Avx512Bytes>(text, sink);
  }
#endif

  SplitPointer pattern_;
  bool isolates_members_;
  Pages<u8> classes_{kCodePoints, PageSize::small};
  ByteSet ascii_spaces_, ascii_members_;
  decltype(&SpaceScanner::split) scan_ = &SpaceScanner::scan_with_vectors;
};
#endif

}  // namespace

SplitPointer space_split(SpaceSplit split, [[maybe_unused]] Vectors widest) {
#ifdef TOKENRY_HAS_VECTORS
  if (widest != Vectors::none && has_vectors()) return std::make_shared<SpaceScanner>(split, widest);
#endif
  return pattern_of(split);
}

}  // namespace tokenry
