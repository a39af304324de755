// The steps from which a normalizer is made. Each behaves as its namesake in `tokenizers` 0.23.
#pragma once

#include <memory>
#include <optional>

#include "text/normalize/rewriter.hpp"

namespace tokenry {

// The characters on either side of a place in a text.
struct Neighbours {
  char32_t before, after;
};

class NormalizerStep {
 public:
  virtual ~NormalizerStep() = default;
  virtual void apply(Rewriter& out) const = 0;

  // If the two sides of a cut can be normalized separately, the characters that then meet there.
  virtual std::optional<Neighbours> across_cut(Neighbours) const { return {}; }
  // Whether it treats the start of a text specially, so that it must be told of such a cut.
  virtual bool depends_on_start() const { return false; }

  // Whether it rewrites each character by itself, apart from reordering combining marks. A run of
  // such steps becomes one table.
  virtual bool is_per_character() const { return false; }
  virtual bool may_reorder(char32_t) const { return false; }
  virtual bool changes_only_ascii() const { return false; }
};

using StepPointer = std::shared_ptr<const NormalizerStep>;

// Runs one step on a short text.
inline std::string applied(const NormalizerStep& step, std::string_view text) {
  Buffer<char> storage;
  Rewriter out(text, false, storage, nullptr);
  step.apply(out);
  return std::string(out.finish());
}

// characters.cpp
enum class CharacterMap {
  lowercase,
  strip_accents,
  bert_clean,
  bert_chinese,
  bert_accents,
  nmt,
  byte_letters
};
StepPointer map_characters(CharacterMap map);
StepPointer replace_character(char32_t code, std::string with);

// forms.cpp
enum class Form { none, nfc, nfkc, nfd, nfkd };
StepPointer normal_form(Form form);
// NFC or NFKC, then lowercase, as trained vocabularies do it. The text is the same as from separate
// steps, but offsets differ: a token spans the whole of each changed cluster that it touches.
StepPointer normalize_clusters(Form form, bool lowercase);

// edits.cpp
StepPointer replace_pattern(std::string_view pattern, std::string with);
StepPointer prepend(std::string prefix, bool unless_present);
StepPointer strip(bool left, bool right);

// charsmap.cpp
StepPointer precompiled(std::string charsmap);
bool charsmap_grows_like_nfkc(std::string_view charsmap);
// All of the `sentencepiece` library's normalizer. It leaves the `protected_tokens` unmapped.
StepPointer sentencepiece_normalizer(std::string charsmap,
                                     std::vector<std::string> protected_tokens,
                                     bool add_dummy_prefix, bool remove_extra_whitespaces);

}  // namespace tokenry
