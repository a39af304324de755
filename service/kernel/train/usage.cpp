#include "train/usage.hpp"

#include "models/bpe/merge.hpp"

namespace tokenry {

std::vector<Merge> last_merges(const Bpe& model) {
  const Lexicon& lexicon = model.lexicon();
  std::vector<Merge> merges;
  std::vector<Id> symbols;
  for (Id token = 0; token < lexicon.size(); ++token) {
    std::string_view bytes = lexicon.bytes(token);
    symbols.clear();
    for (size_t at = 0, length; at < bytes.size(); at += length) {
      length = model.alphabet() == Alphabet::bytes ? 1 : character_at(bytes, at).length;
      bool is_word_end = lexicon.is_word_end(token) && at + length == bytes.size();
      symbols.push_back(lexicon.find(bytes.substr(at, length), is_word_end));
    }
    if (symbols.size() < 2 || std::ranges::count(symbols, kNoId)) continue;
    std::vector<MergeStep> steps = merge_steps(model.rules(), symbols);
    if (steps.size() + 1 == symbols.size()) merges.push_back(steps.back().merge);
  }
  return merges;
}

}  // namespace tokenry
