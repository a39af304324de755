// Finds the tokens that are cut out of a text before it is split: leftmost, then longest.
#pragma once

#include <memory>
#include <vector>

#include "base/byte_set.hpp"
#include "base/trie.hpp"

namespace tokenry {

struct AddedToken {
  Id id;
  std::string text;
  bool special;
  bool lstrip = false, rstrip = false;  // it also takes the white space on that side
  bool single_word = false;             // it does not match next to a letter or a digit
};

class AddedTokens {
 public:
  AddedTokens() = default;
  explicit AddedTokens(std::vector<AddedToken> tokens);

  size_t longest() const { return longest_; }

  // Calls `on_text(part)` and `on_token(token, part)` for the parts of `text`, in order. As in
  // `tokenizers`, a token that stays text still hides any other token that overlaps it.
  void cut(std::string_view text, bool parse_special, auto&& on_text, auto&& on_token) const {
    cut(text, parse_special, on_text, on_token, [](std::string_view) { return false; });
  }

  // The same, but a match for which `is_literal(part)` holds is no match, and hides nothing.
  void cut(std::string_view text, bool parse_special, auto&& on_text, auto&& on_token,
           auto&& is_literal) const {
    size_t plain = 0;
    bool can_match = !tokens_.empty() && (parse_special || !all_special_);
    for (size_t at = 0; can_match && (at = next_candidate(text, at)) < text.size();) {
      const AddedToken* token = prefix_of(text.substr(at));
      while (token && is_literal(text.substr(at, token->text.size()))) {
        token = prefix_of(text.substr(at, previous_character(token->text, token->text.size())));
      }
      size_t start = std::exchange(at, at + (token ? token->text.size() : 1));
      if (!token || (token->special && !parse_special)) continue;
      if (token->single_word && touches_word(text, start, at)) continue;
      if (token->lstrip) start = skip_spaces_back(text, start, plain);
      if (token->rstrip) at = skip_spaces(text, at);
      if (start > plain) on_text(text.substr(plain, start - plain));
      on_token(*token, text.substr(start, at - start));
      plain = at;
    }
    if (plain < text.size()) on_text(text.substr(plain));
  }

  // Whether a token starts, ends or lies at `at`. It reads `longest()` bytes on both sides.
  bool occurs_at(std::string_view text, size_t at) const;
  // The same for any text in which these two characters meet. It errs towards yes.
  bool may_occur_between(char32_t before, char32_t after) const;

 private:
  const AddedToken* prefix_of(std::string_view text) const {
    Id index = trie_->longest_prefix(trie_->root(), text).id;
    return index == kNoId ? nullptr : &tokens_[index];
  }
  size_t next_candidate(std::string_view text, size_t at) const {
    return first_bytes_.find(text.data() + at, text.data() + text.size()) - text.data();
  }
  static bool touches_word(std::string_view text, size_t start, size_t end);

  std::vector<AddedToken> tokens_;
  std::shared_ptr<Trie> trie_;  // gives an index into `tokens_`
  ByteSet first_bytes_;
  std::u32string later_characters_, last_characters_;  // of any token; sorted
  size_t longest_ = 0;
  bool all_special_ = true, has_rules_ = false;
};

}  // namespace tokenry
