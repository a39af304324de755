// The loaders, each model, and decoding.
#include "common.hpp"
#include "decode/decoder.hpp"
#include "encode/batch.hpp"
#include "json/vocabulary.hpp"
#include "models/bpe/merge.hpp"
#include "models/loading.hpp"

namespace tokenry {
namespace {

std::vector<Id> merged_plainly(const Bpe& model, std::string_view piece) {
  if (Id token = model.whole(piece); token != kNoId) return {token};
  std::vector<Id> ids(piece.size());
  model.spell(piece, ids.data());
  for (auto rank = [&](size_t at) { return model.rules().rank(ids[at], ids[at + 1]); };;) {
    size_t best = 0;
    for (size_t at = 1; at + 1 < ids.size(); ++at) best = rank(at) < rank(best) ? at : best;
    if (ids.size() < 2 || rank(best) == kNoRank) return ids;
    ids[best] = model.rules().token(rank(best), ids[best], ids[best + 1]);
    ids.erase(ids.begin() + best + 1);
  }
}

// Its merges may repeat a pair or a token, come in any order, or name a token that is missing.
std::shared_ptr<Bpe> any_byte_bpe(Input& input) {
  Lexicon lexicon;
  for (int byte = 0; byte < 256; ++byte) lexicon.add(std::string(1, char(byte)));
  std::vector<Pair> pairs;
  for (int count = input.ConsumeIntegralInRange(0, 60); count--;) {
    auto any_id = [&] { return input.ConsumeIntegralInRange<Id>(0, lexicon.size()); };
    Id left = any_id(), right = any_id();
    if (lexicon.has(left) && lexicon.has(right)) {
      std::string joined = lexicon.joined(left, right);
      if (joined.size() < 300 && lexicon.find(joined) == kNoId) lexicon.add(joined);
    }
    pairs.insert(input.ConsumeBool() ? pairs.begin() : pairs.end(), {left, right});
  }
  recover_merges(lexicon);
  RankedMerges merges{merges_of_pairs(lexicon, pairs)};
  return std::make_shared<Bpe>(Alphabet::bytes, std::move(lexicon), std::move(merges),
                               input.ConsumeBool(), Unknowns{});
}

// Either damaged JSON, or a list in which later tokens join earlier ones.
TokenList any_tokens(Input& input, std::string& merges_json) {
  if (input.ConsumeBool()) {
    merges_json = short_text(input, 100);
    std::string json = short_text(input, 200);
    find_value(json, std::vector<std::string>{"a", "b"});
    if (input.ConsumeBool()) load_byte_table(read_hex_tokens(json), merges_json, false);
    return read_tokens(json);
  }
  TokenList tokens;
  for (auto token : {"<unk>", "<0x0A>", "##", "a", "b", "▁", "é"}) tokens.set(tokens.size(), token);
  for (int count = input.ConsumeIntegralInRange(0, 20); count--;) {
    auto any = [&] {
      return std::string(tokens[input.ConsumeIntegralInRange(0u, tokens.size() - 1)]);
    };
    std::string left = any(), right = any();
    if (left.size() + right.size() > 100) continue;
    tokens.set(tokens.size(), left + right);
    merges_json += (merges_json.empty() ? "[\"" : ",[\"") + left + "\",\"" + right + "\"]";
  }
  merges_json = "[" + merges_json + "]";
  while (tokens.scores.size() < tokens.size())
    tokens.scores.push_back(-input.ConsumeIntegral<u8>());
  return tokens;
}

std::shared_ptr<Model> any_model(Input& input, const TokenList& tokens, std::string_view merges) {
  Id unknown = input.PickValueInArray<Id>({0, 0, 30, kNoId});
  bool falls_back = input.ConsumeBool();
  switch (input.ConsumeIntegralInRange(0, 3)) {
    case 0:
      return load_bpe(tokens, merges,
                      {any_up_to(input, Alphabet::words), unknown, input.ConsumeBool(), falls_back,
                       input.ConsumeBool()});
    case 1:
      return load_unigram(tokens, unknown, falls_back);
    case 2:
      return wordpiece_model(tokens, std::min<Id>(unknown, 30), "##", 20);
  }
  std::string types = "\2" + input.ConsumeRandomLengthString(8);
  types.resize(tokens.size(), 1);
  return load_sentencepiece(tokens, types, input.ConsumeBool(), falls_back);
}

std::string decoded(const Decoder& decoder, std::span<const Id> ids) {
  Decoder::Plan plan = decoder.plan(ids, false);
  std::vector<char> text(plan.size);  // no spare byte hides an overrun
  decoder.write(plan, text.data());
  return {text.begin(), text.end()};
}

}  // namespace

void check_merging(Input& input) {
  SplitPointer split = built_in_split(any_up_to(input, Split::words));
  std::shared_ptr<Bpe> model = any_byte_bpe(input);
  Encoder encoder({{}, {}, {}, {split}}, model, false);
  std::string text = as_text(input.ConsumeRemainingBytesAsString());
  std::vector<Id> expected;
  for (const std::string& piece : pieces_of(*split, text)) {
    for (Id id : merged_plainly(*model, piece)) expected.push_back(id);
  }
  for (int pass = 0; pass < 2; ++pass) {  // the second finds every piece in the cache
    require(std::ranges::equal(encode_spans(encoder, text, false).ids.items(), expected));
  }
  auto tokens = std::make_shared<TokenList>();
  for (Id id = 0; id < model->size(); ++id) tokens->set(id, model->lexicon().bytes(id));
  require(decoded(Decoder(tokens, {}, {}), expected) == text);
}

// The cache, the model's own split and the quick normalizers change no id.
void check_loading(Input& input) {
  std::string merges;
  auto tokens = std::make_shared<TokenList>(any_tokens(input, merges));
  std::shared_ptr<Model> model = any_model(input, *tokens, merges);
  Splitter splitter = any_splitter(input);
  std::vector<DecodeStep> steps{{any_up_to(input, DecodeStep::drop_affix), "▁", " "}};
  Decoder decoder(tokens, {}, {steps, {{}}, input.ConsumeBool(), " ", 1});
  std::string text = as_text(input.ConsumeRemainingBytesAsString());

  std::vector<Id> expected;
  for (const LocatedPiece& piece : locate_pieces(splitter, text, true)) {
    if (piece.added) expected.push_back(*piece.added);
    if (piece.added) continue;
    for (PlacedToken token : model->place(piece.text)) expected.push_back(token.id);
  }
  Encoder encoder(splitter, model, true);
  Texts one{1, [&](size_t) { return Text{text.data(), text.size(), 1, true}; }};
  Buffer<Id> ids = encode_batch(encoder, one, {.parse_special = true}, 1).ids;
  Spans spans = encode_spans(encoder, text, true);
  close_gaps(encoder.splitter, text, spans);
  require(std::ranges::equal(ids.items(), expected));
  require(std::ranges::equal(spans.ids.items(), expected));
  decoded(decoder, expected);
}

}  // namespace tokenry
