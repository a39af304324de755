#include "encode/words_first.hpp"

#include "base/allowance.hpp"
#include "models/bpe/merge.hpp"

namespace tokenry {
namespace {

constexpr size_t kFewestEarlyMerges = 32;  // with fewer, the first pass saves nothing

// Cuts before an ASCII character that no merge joins to the byte before it.
class WordSplit final : public SplitStep {
 public:
  WordSplit(const Lexicon& lexicon, std::span<const Merge> merges) {
    for (int after = 0; after < 0x80; ++after) {
      // Unknown characters may fuse into one token, so the character must be known.
      bool is_known = lexicon.find(std::string(1, char(after))) != kNoId;
      for (auto& row : is_apart_) row[after] = is_known;
    }
    for (Merge merge : merges) {
      is_apart_[u8(lexicon.bytes(merge.left).back())][u8(lexicon.bytes(merge.right)[0])] = false;
    }
  }

  void split(std::string_view text, PieceSink& sink) const override {
    const char *cuts[Pieces::kMost + 1], *at = text.data() + 1, *end = text.data() + text.size();
    cuts[0] = text.data();
    size_t count = 0;
    while (at != end) {
      // A byte adds at most one piece.
      const char* stop = at + std::min<size_t>(end - at, Pieces::kMost - 1 - count);
      for (; at != stop; ++at) {
        cuts[count + 1] = at;
        count += is_apart_[u8(at[-1])][u8(at[0])];
      }
      if (count >= Pieces::kMost / 2 && at != end) {
        sink.take({cuts, cuts + 1, count});
        cuts[0] = cuts[std::exchange(count, 0)];
      }
    }
    cuts[++count] = end;
    sink.take({cuts, cuts + 1, count});
  }

 private:
  bool is_apart_[256][256] = {};
};

Splitter word_splitter(const Bpe& model, size_t early_merges) {
  SplitPointer split =
      std::make_shared<WordSplit>(model.lexicon(), model.merges().first(early_merges));
  AddedTokens none(std::vector<AddedToken>{});
  return {none, Normalizer(std::vector<StepPointer>{}), none, {split}};
}

// Whether each merge makes a token of its own, which no earlier merge uses.
bool is_in_training_order(const Bpe& model) {
  std::vector<bool> is_seen(model.size());
  for (auto [left, right, token] : model.merges()) {
    if (is_seen[token]) return false;
    is_seen[left] = is_seen[right] = is_seen[token] = true;
  }
  return true;
}

}  // namespace

std::shared_ptr<const WordsFirst> WordsFirst::of(const Bpe& model, bool is_wanted) {
  if (!model.only_merges_spelled_text()) return nullptr;
  auto joins_words = [&](Merge merge) {
    const Lexicon& lexicon = model.lexicon();
    return lexicon.bytes(merge.right)[0] == ' ' && u8(lexicon.bytes(merge.left).back()) > ' ';
  };
  std::span<const Merge> merges = model.merges();
  size_t early = std::ranges::find_if(merges, joins_words) - merges.begin();
  // Ordinary vocabularies join spaces to other white space, whose last byte may be above ' '.
  auto joins_letter = [&](Merge merge) {
    return joins_words(merge) && u8((model.lexicon().bytes(merge.left).back() | 0x20) - 'a') < 26;
  };
  bool has_superwords = std::ranges::any_of(merges.subspan(early), joins_letter);
  if (early < kFewestEarlyMerges || !(has_superwords || is_wanted)) return nullptr;
  return is_in_training_order(model) ? std::make_shared<WordsFirst>(model, early) : nullptr;
}

WordsFirst::WordsFirst(const Bpe& model, size_t early_merges)
    : rules_(model.rules()),
      words_(word_splitter(model, early_merges), model.with_first_merges(early_merges), false) {
  std::vector<Pair> ends(model.size());  // each token's first and last token of the first pass
  for (Id id = 0; id < ends.size(); ++id) ends[id] = {id, id};
  for (auto [left, right, token] : model.merges().subspan(early_merges)) {
    ends[token] = {ends[left].first, ends[right].second};
    u32 bit = bit_of(ends[left].second, ends[right].first);
    edges_[bit / 64] |= 1ull << bit % 64;
  }
}

void WordsFirst::Sink::take(Pieces pieces) {
  const SplitStep& split = *std::get<SplitPointer>(owner_.words_.splitter.steps[0]);
  words_.readable_end = readable_end;
  for (size_t i = 0; i < pieces.count; ++i) {
    split.split(pieces[i], words_);
    words_.take_token(kNoId);
  }
}

void WordsFirst::Sink::take_token(Id id) {
  words_.take_token(id);
  words_.take_token(kNoId);
}

Id* WordsFirst::join(std::span<Id> tokens) const {
  constexpr std::ptrdiff_t kLongRun = 32;
  Id* out = tokens.data();
  for (Id *at = out, *end = at + tokens.size(); at != end;) {
    Id* start = out;
    if ((*out = *at++) == kNoId) continue;
    // A piece ends with kNoId, so `at` stays inside the tokens.
    while (may_join(*out++, *at) && *at != kNoId) *out = *at++;
    if (out - start > kLongRun) [[unlikely]]
      spend_work((out - start) * kWorkPerUnseenByte);
    if (out - start > 1) out = start + merge(rules_, {start, out});
  }
  return out;
}

}  // namespace tokenry
