// Everything that has vector instructions, beside plain code that does the same.
#include "common.hpp"

namespace tokenry {
namespace {

struct Alike {
  SplitPointer quick, plain;
};

std::vector<Alike> every_scanner() {
  std::vector<Alike> all;
  for (Vectors widest : {Vectors::avx2_or_neon, Vectors::avx512}) {
    for (Split split : {Split::gpt2, Split::cl100k, Split::llama3, Split::qwen2, Split::o200k,
                        Split::deepseek}) {
      all.push_back({built_in_split(split, widest), built_in_split(split, Vectors::none)});
    }
    for (SpaceSplit split :
         {SpaceSplit::BertPreTokenizer, SpaceSplit::Whitespace, SpaceSplit::WhitespaceSplit}) {
      all.push_back({space_split(split, widest), space_split(split, Vectors::none)});
    }
  }
  // This pattern's automaton is small enough to run by shuffles.
  all.push_back({pattern_split(R"([\p{L}\p{M}\p{N}]+|[\s\S])", Behavior::Isolated, false),
                 built_in_split(Split::words)});
  return all;
}

void check_byte_search(std::string_view members, std::string_view text) {
  ByteSet set;
  for (u8 byte : members) set.add(byte);
  const char* found = set.find(text.data(), text.data() + text.size());
  require(size_t(found - text.data()) == std::min(text.find_first_of(members), text.size()));
}

void check_character_table(const std::string& text) {
  static const Normalizer normalizer(
      {map_characters(CharacterMap::bert_clean), map_characters(CharacterMap::lowercase)});
  std::string expected = text;
  for (const StepPointer& step : normalizer.steps()) expected = applied(*step, expected);
  Normalizer::Storage storage;
  require(normalizer.apply(text, false, storage) == expected);
}

}  // namespace

void check_scanners(Input& input) {
  static const std::vector<Alike> scanners = every_scanner();
  std::vector<char> raw = input.ConsumeRemainingBytes<char>();  // no spare byte hides an overrun
  std::string_view bytes(raw.data(), raw.size());
  std::string text = as_text(bytes);
  for (const auto& [quick, plain] : scanners) {
    require(pieces_of(*quick, text) == pieces_of(*plain, text));
    pieces_of(*quick, bytes);
  }
  size_t members = std::min<size_t>(bytes.size(), 2);
  check_byte_search(bytes.substr(0, members), bytes.substr(members));
  check_character_table(text);
}

}  // namespace tokenry
