#include "text/split/built_in.hpp"

#include "text/split/windows.hpp"

namespace tokenry {
namespace {

using patterns::At;

constexpr size_t kChunk = Pieces::kMost - 64;  // the last window may add 64 more

template <Split split>
At piece_end(At at, At end) {
  if (split == Split::gpt2) return patterns::gpt2(at, end);
  if (split == Split::o200k) return patterns::o200k(at, end);
  if (split == Split::deepseek) return deepseek::piece_end(at, end);
  return split == Split::words ? patterns::words(at, end) : patterns::cl100k<split>(at, end);
}

template <Split split>
At* fill_portably(At at, At end, At* out) {
  for (At* full = out + kChunk; at != end && out < full;) {
    *out++ = at = piece_end<split>(at, end);
  }
  return out;
}

#ifdef TOKENRY_HAS_VECTORS
constexpr std::ptrdiff_t kAhead = 1024, kWorthAWindow = 8;  // bytes

template <Split split, class Bytes>
TOKENRY_VECTORS At* fill_by_windows(At at, At end, At* out) {
  const u8* table = split == Split::deepseek ? deepseek::own_kinds() : kinds;
  char padded[windows::kReach];
  for (At* full = out + kChunk; at != end && out < full;) {
    At resume = end;
    if (end - at >= kWorthAWindow) {
      prefetch_for_one_use(at + std::min(end - at, kAhead));
      At window = end - at >= windows::kReach ? at : padded_with_spaces({at, end}, padded);
      auto [starts, hard, plain_ends] = windows::scan<split, Bytes>(window, table);
      if (plain_ends && !hard) [[likely]] {
        // The next window does not depend on `starts`, so the processor begins it meanwhile.
        out = Bytes::write_places(at, (starts | plain_ends) & windows::up_to_last(plain_ends), out);
        at += 63 - std::countl_zero(plain_ends);
        continue;
      }
      // Where many bytes are hard, trying again after each would only waste windows.
      bool is_dense = std::popcount(hard) > 8;
      resume = at + (is_dense ? 64 - std::countl_zero(hard) : std::countr_zero(hard) % 64 + 1);
      if (starts) {
        out = Bytes::write_places(at, starts, out);
        at += 63 - std::countl_zero(starts);
        if (!hard) continue;
      }
    }
    while (at < resume && out < full) *out++ = at = piece_end<split>(at, end);
  }
  return out;
}

template <Split split>
TOKENRY_VECTORS __attribute__((flatten)) At* fill_with_vectors(At at, At end, At* out) {
  return fill_by_windows<split, VectorBytes>(at, end, out);
}
#endif

#ifdef TOKENRY_AVX512
template <Split split>
TOKENRY_AVX512 __attribute__((flatten)) At* fill_with_avx512(At at, At end, At* out) {
  return fill_by_windows<split, Avx512Bytes>(at, end, out);
}
#endif

template <Split rule>
class BuiltIn final : public SplitStep {
 public:
  explicit BuiltIn([[maybe_unused]] Vectors widest) {
    if constexpr (rule != Split::words) {
#ifdef TOKENRY_HAS_VECTORS
      if (widest >= Vectors::avx2_or_neon && has_vectors()) fill_ = fill_with_vectors<rule>;
#endif
#ifdef TOKENRY_AVX512
      if (widest >= Vectors::avx512 && has_avx512()) fill_ = fill_with_avx512<rule>;
#endif
    }
  }

  void split(std::string_view text, PieceSink& sink) const override {
    At cuts[Pieces::kMost + 1], end = text.data() + text.size();
    for (cuts[0] = text.data(); cuts[0] != end;) {
      size_t count = fill_(cuts[0], end, cuts + 1) - (cuts + 1);
      sink.take({cuts, cuts + 1, count});
      cuts[0] = cuts[count];
    }
  }

  // None of these patterns looks behind. Each ends a piece before a space that follows other text,
  // and between a word and punctuation other than an apostrophe.
  Cut cut_between(char32_t before, char32_t after) const override {
    u8 left = kinds[before], right = kinds[after];
    bool is_before_space = !(left & kSpace) && right & kSpace && !(right & kNewline);
    bool is_after_word = left & (kLetter | kNumber) && !(right & kWord) && after != '\'';
    return is_before_space || is_after_word ? Cut::between_pieces : Cut::unsafe;
  }

 private:
  At* (*fill_)(At, At, At*) = fill_portably<rule>;
};

template <Split rule>
SplitPointer make(Vectors widest) {
  return std::make_shared<BuiltIn<rule>>(widest);
}

}  // namespace

SplitPointer built_in_split(Split split, Vectors widest) {
  using enum Split;
  constexpr decltype(&make<gpt2>) kMakers[] = {make<gpt2>,  make<cl100k>, make<llama3>,
                                               make<qwen2>, make<o200k>,  make<Split::deepseek>,
                                               make<words>};
  return kMakers[int(split)](widest);
}

}  // namespace tokenry
