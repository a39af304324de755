#include "encode/encoder.hpp"

#include "encode/offsets.hpp"
#include "encode/words_first.hpp"

namespace tokenry {
namespace {

Splitter with_split(const Splitter& splitter, SplitPointer split) {
  std::vector<Step> steps = splitter.steps;
  if (split) steps.push_back(split);
  return {splitter.added, splitter.normalizer, splitter.added_after, steps};
}

std::shared_ptr<const WordsFirst> words_first_for(const Splitter& splitter, const Model& model) {
  const Bpe* bpe = dynamic_cast<const Bpe*>(&model);
  return bpe && splitter.inner_steps().empty() ? WordsFirst::of(*bpe, false) : nullptr;
}

}  // namespace

Encoder::Encoder(const Splitter& given, std::shared_ptr<const Model> model_given,
                 bool adds_own_split)
    : model(std::move(model_given)),
      splitter(with_split(given, adds_own_split ? model->own_split() : nullptr)),
      words_first_(words_first_for(splitter, *model)),
      cache_(model->size()) {}

size_t Encoder::memory_bytes() const {
  size_t for_words = words_first_ ? words_first_->memory_bytes() : 0;
  return model->memory_bytes() + cache_.memory_bytes() + for_words;
}

Encoding::Encoding(const Encoder& encoder, bool parse_special, Buffer<Id>& ids,
                   Buffer<size_t>& text_ends)
    : encoder_(encoder),
      parse_special_(parse_special),
      ids_(ids),
      lookups_(encoder.words_first_ ? encoder.words_first_->words() : encoder, ids, text_ends) {}

void Encoding::add_text(Passage passage) {
  if (encoder_.splitter.needs_offsets()) {
    ids_.append(encode_spans(encoder_, passage.text, parse_special_).ids.items());
  } else if (const WordsFirst* words_first = encoder_.words_first_.get()) {
    size_t first = ids_.size();
    WordsFirst::Sink words(*words_first, lookups_);
    encoder_.splitter.split(passage, parse_special_, scratch_, words);
    lookups_.flush();
    ids_.end_at(words_first->join(ids_.items().subspan(first)));
  } else {
    encoder_.splitter.split(passage, parse_special_, scratch_, lookups_);
  }
}

}  // namespace tokenry
