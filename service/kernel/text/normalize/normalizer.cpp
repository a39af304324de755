#include "text/normalize/normalizer.hpp"

#include <array>
#include <atomic>

#include "base/byte_set.hpp"

namespace tokenry {
namespace {

// The result of a run of per-character steps on each character, found when it is first seen.
class Table final : public NormalizerStep {
 public:
  explicit Table(std::span<const StepPointer> steps) : steps_(steps.begin(), steps.end()) {
    is_bytewise_ = std::ranges::all_of(steps_, &NormalizerStep::changes_only_ascii);
    for (char32_t byte = 0; byte < 256; ++byte) {
      by_byte_[byte] = byte < 0x80 ? entry_of(byte) : kKnown | 1ull << 56 | byte;
      is_bytewise_ &= !(by_byte_[byte] & kSlow);
      if (byte < 0x80) by_ascii_[byte] = u8(by_byte_[byte]);
      if (byte >= 0x80 || by_byte_[byte] >> 56 != (kKnown >> 56 | 1)) irregular_.add(u8(byte));
    }
  }

  void apply(Rewriter& rewriter) const override {
    std::string_view text = rewriter.text;
    Buffer<char>& out = rewriter.take_over();
    for (size_t at = 0; at < text.size();) {
      size_t block = kBlock;
#ifdef TOKENRY_HAS_VECTORS
      if (!irregular_.has(' ') && has_vectors()) at = map_ascii(text, at, out), block = 64;
#endif
      size_t stop = std::min(at + block, text.size());
      at = is_bytewise_ ? map_bytes(text, at, stop, out) : map_characters(text, at, stop, out);
      if (at < stop) at = map_slowly(text, at, out);
    }
  }

 private:
  static constexpr size_t kBlock = 4096;
  // An entry holds up to seven bytes, and their number in its top byte.
  static constexpr u64 kKnown = 1ull << 63, kLong = 1ull << 62, kReorders = 1ull << 61;
  static constexpr u64 kSlow = kLong | kReorders;

  static char* write(u64 entry, char* out) {
    std::memcpy(out, &entry, sizeof entry);
    return out + (entry >> 56 & 7);
  }

#ifdef TOKENRY_HAS_VECTORS
  // Stops early at an irregular byte.
  TOKENRY_VECTORS size_t map_ascii(std::string_view text, size_t at, Buffer<char>& buffer) const {
    char padded[64], *out = buffer.room(text.size() - at + 64);
    for (size_t mapped = 64; mapped == 64; at += mapped, out += mapped) {
      std::string_view rest = text.substr(at);
      VectorBytes bytes(rest.size() >= 64 ? rest.data() : padded_with_spaces(rest, padded));
      bytes.translate(by_ascii_, out);
      u64 irregular = bytes.among(irregular_.rows());
      if (irregular || rest.size() < 64) [[unlikely]] {
        mapped = std::min<size_t>(std::countr_zero(irregular), rest.size());
      }
    }
    buffer.end_at(out);
    return at;
  }
#endif

  size_t map_bytes(std::string_view text, size_t at, size_t stop, Buffer<char>& buffer) const {
    char* out = buffer.room(8 * (stop - at));
#pragma GCC unroll 4
    for (; at < stop; ++at) out = write(by_byte_[u8(text[at])], out);
    buffer.end_at(out);
    return at;
  }

  // Stops early at a character that the table cannot answer.
  size_t map_characters(std::string_view text, size_t at, size_t stop, Buffer<char>& buffer) const {
    char* out = buffer.room(8 * (stop - at));
    while (at < stop) {
      auto [code, length] = character_at(text, at);
      u64 entry = code < 0x80 ? by_byte_[code] : entry_of(code);
      if (entry & kSlow) [[unlikely]]
        break;
      out = write(entry, out);
      at += length;
    }
    buffer.end_at(out);
    return at;
  }

  // Runs the steps themselves: on one character, or on all those whose marks may change places.
  size_t map_slowly(std::string_view text, size_t start, Buffer<char>& out) const {
    Character first = character_at(text, start);
    size_t end = start + first.length;
    for (bool may_reorder = entry_of(first.code) & kReorders; may_reorder && end < text.size();) {
      auto [code, length] = character_at(text, end);
      u64 entry = entry_of(code);
      may_reorder = entry & kReorders || entry == kKnown;  // a removed character separates nothing
      end += may_reorder ? length : 0;
    }
    out.append(run_from(0, std::string(text.substr(start, end - start))));
    return end;
  }

  std::string run_from(size_t first, std::string text) const {
    for (size_t i = first; i < steps_.size(); ++i) text = applied(*steps_[i], text);
    return text;
  }

  u64 entry_of(char32_t code) const {
    u64 entry = entries_[code].load(std::memory_order_relaxed);
    return entry ? entry : fill(code);
  }

  [[gnu::noinline]] u64 fill(char32_t code) const {
    std::string text;
    append_utf8(code, text);
    u64 entry = kKnown;
    for (size_t i = 0; i < steps_.size(); ++i) {
      text = applied(*steps_[i], text);
      // The order of marks matters only if the later steps keep them.
      for (size_t at = 0; at < text.size();) {
        auto [part, length] = character_at(text, at);
        if (steps_[i]->may_reorder(part) && !run_from(i + 1, text.substr(at, length)).empty()) {
          entry |= kReorders;
        }
        at += length;
      }
    }
    if (text.size() > 7) entry |= kLong;
    if (!(entry & kSlow)) {
      std::memcpy(&entry, text.data(), text.size());
      entry |= u64(text.size()) << 56;
    }
    entries_[code].store(entry, std::memory_order_relaxed);
    return entry;
  }

  std::vector<StepPointer> steps_;
  Pages<std::atomic<u64>> entries_{kCodePoints, PageSize::small};
  std::array<u64, 256> by_byte_;
  u8 by_ascii_[128];
  ByteSet irregular_;  // all but the ASCII characters that become one byte
  bool is_bytewise_;
};

}  // namespace

Normalizer::Normalizer(std::vector<StepPointer> steps) : steps_(std::move(steps)) {
  for (auto at = steps_.begin(); at != steps_.end();) {
    auto end = std::ranges::find_if_not(at, steps_.end(), &NormalizerStep::is_per_character);
    quick_steps_.push_back(at == end ? *at : std::make_shared<Table>(std::span(at, end)));
    at = at == end ? at + 1 : end;
  }
}

std::string_view Normalizer::apply(std::string_view text, bool continues, Storage& storage) const {
  size_t spare = 0;
  for (const StepPointer& step : quick_steps_) {
    if (text.empty()) break;
    Rewriter out(text, continues, storage.buffers[spare], nullptr);
    step->apply(out);
    text = out.finish();
    spare ^= text.data() != out.text.data();
  }
  return text;
}

std::optional<Neighbours> Normalizer::across_cut(Neighbours around) const {
  std::optional<Neighbours> result = around;
  for (size_t i = 0; result && i < steps_.size(); ++i) result = steps_[i]->across_cut(*result);
  return result;
}

bool Normalizer::depends_on_start() const {
  return std::ranges::any_of(steps_, &NormalizerStep::depends_on_start);
}

}  // namespace tokenry
