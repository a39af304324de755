// Python bindings for token lists and models.
#include "bindings/common.hpp"
#include "json/vocabulary.hpp"
#include "models/loading.hpp"

namespace tokenry {
namespace {

std::optional<Id> if_found(Id id) { return id == kNoId ? std::nullopt : std::optional(id); }

const Bpe& bpe_of(const ModelHandle& handle) { return dynamic_cast<const Bpe&>(*handle.model); }

template <class Handle>
Handle without_gil(auto&& make) {
  nb::gil_scoped_release released;
  return Handle{make()};
}

TokensHandle listed_tokens(nb::iterable spellings, std::vector<double> scores) {
  auto tokens = std::make_shared<TokenList>();
  size_t id = 0;
  for (nb::handle spelling : spellings) {
    if (nb::isinstance<nb::bytes>(spelling)) {
      tokens->set(id, view(nb::borrow<nb::bytes>(spelling)));
    } else if (!spelling.is_none()) {
      Buffer<char> storage;
      tokens->set(id, text_of(spelling).utf8(storage));
    }
    ++id;
  }
  tokens->scores = std::move(scores);
  return {tokens};
}

void bind_tokens(nb::module_& module) {
  nb::class_<TokensHandle>(module, "TokenList")
      .def_prop_ro("size", [](const TokensHandle& self) { return self.tokens->size(); })
      .def_prop_ro("count", [](const TokensHandle& self) { return self.tokens->count(); })
      .def("spelling",
           [](const TokensHandle& self, size_t id) {
             return self.tokens->has(id) ? std::optional(std::string((*self.tokens)[id]))
                                         : std::nullopt;
           })
      .def("score",
           [](const TokensHandle& self, size_t id) {
             const std::vector<double>& scores = self.tokens->scores;
             return id < scores.size() ? std::optional(scores[id]) : std::nullopt;
           })
      .def(
          "find_all",
          [](const TokensHandle& self, const std::vector<std::string>& spellings) {
            std::unordered_map<std::string_view, std::optional<Id>> found;
            for (const std::string& spelling : spellings) found[spelling];
            for (Id id = 0; id < self.tokens->size(); ++id) {
              auto wanted = found.find((*self.tokens)[id]);
              if (wanted != found.end() && self.tokens->has(id)) wanted->second = id;
            }
            std::vector<std::optional<Id>> ids;
            for (const std::string& spelling : spellings) ids.push_back(found[spelling]);
            return ids;
          },
          WithoutGil())
      .def("memory_bytes", [](const TokensHandle& self) { return self.tokens->memory_bytes(); });

  module.def("listed_tokens", listed_tokens);
  module.def("read_tokens", [](const nb::bytes& json) {
    return without_gil<TokensHandle>(
        [bytes = view(json)] { return std::make_shared<TokenList>(read_tokens(bytes)); });
  });
  module.def("read_hex_tokens", [](const nb::bytes& json) {
    return without_gil<TokensHandle>(
        [bytes = view(json)] { return std::make_shared<TokenList>(read_hex_tokens(bytes)); });
  });
  module.def("find_json_value", [](const nb::bytes& json, const std::vector<std::string>& path) {
    std::string_view whole = view(json);
    auto found = run(whole.size(), [&] { return find_value(whole, path); });
    size_t start = found ? found->data() - whole.data() : 0;
    return found ? std::optional(std::pair(start, start + found->size())) : std::nullopt;
  });
}

void bind_loaders(nb::module_& module) {
  using namespace nb::literals;
  module.def(
      "table_model",
      [](nb::iterable tokens, const std::vector<Pair>& pairs, Alphabet alphabet, Id unknown,
         const std::vector<Id>& byte_ids, const std::vector<Id>& word_ends, bool ignore_merges) {
        Lexicon lexicon = lexicon_of(tokens, word_ends);
        Unknowns unknowns{unknown};
        for (size_t byte = 0; byte < byte_ids.size(); ++byte) {
          unknowns.byte_ids.at(byte) = byte_ids[byte];
        }
        return run(pairs.size(), [&] {
          RankedMerges merges{merges_of_pairs(lexicon, pairs)};
          return ModelHandle{std::make_shared<Bpe>(alphabet, std::move(lexicon), std::move(merges),
                                                   ignore_merges, unknowns)};
        });
      },
      "tokens"_a, "merges"_a, nb::kw_only(), "alphabet"_a, "unknown_id"_a,
      "byte_ids"_a = nb::tuple(), "word_ends"_a = nb::tuple(), "ignore_merges"_a = false);
  module.def(
      "bpe_model",
      [](const TokensHandle& list, const nb::bytes& merges, Alphabet alphabet, Id unknown,
         bool fuses, bool byte_fallback, bool ignore_merges) {
        BpeOptions options{alphabet, unknown, fuses, byte_fallback, ignore_merges};
        return without_gil<ModelHandle>(
            [&, json = view(merges)] { return load_bpe(*list.tokens, json, options); });
      },
      "tokens"_a, "merges_json"_a, nb::kw_only(), "alphabet"_a, "unknown_id"_a,
      "fuse_unknowns"_a = false, "byte_fallback"_a = false, "ignore_merges"_a = false);
  module.def(
      "byte_table_model", [](const TokensHandle& list, const nb::bytes& pairs, bool ignore_merges) {
        return without_gil<ModelHandle>(
            [&, json = view(pairs)] { return load_byte_table(*list.tokens, json, ignore_merges); });
      });
  module.def("unigram_model", [](const TokensHandle& list, Id unknown, bool byte_fallback) {
    return without_gil<ModelHandle>(
        [&] { return load_unigram(*list.tokens, unknown, byte_fallback); });
  });
  module.def("wordpiece_model",
             [](const TokensHandle& list, Id unknown, const std::string& prefix, size_t most) {
               return without_gil<ModelHandle>(
                   [&] { return wordpiece_model(*list.tokens, unknown, prefix, most); });
             });
  module.def("sentencepiece_model",
             [](const TokensHandle& list, const nb::bytes& types, bool is_bpe, bool byte_fallback) {
               return without_gil<ModelHandle>([&, bytes = view(types)] {
                 return load_sentencepiece(*list.tokens, bytes, is_bpe, byte_fallback);
               });
             });
}

}  // namespace

void bind_models(nb::module_& module) {
  module.attr("NO_ID") = kNoId;
  nb::enum_<Alphabet>(module, "Alphabet")
      .value("bytes", Alphabet::bytes)
      .value("characters", Alphabet::characters)
      .value("words", Alphabet::words);
  bind_tokens(module);

  nb::class_<ModelHandle>(module, "Model")
      .def("encode",
           [](const ModelHandle& self, const std::string& piece) {
             std::vector<Id> ids(piece.size() + 1);
             ids.resize(self.model->encode(piece, ids.data()) - ids.data());
             return ids;
           })
      .def(
          "withhold",
          [](ModelHandle& self, std::vector<Id> ids) {
            std::ranges::sort(ids);
            self.model->withhold(ids);
          },
          WithoutGil())
      .def_prop_ro("lookahead", [](const ModelHandle& self) { return self.model->lookahead(); })
      .def("merges",
           [](const ModelHandle& self) {
             std::vector<std::tuple<Id, Id, Id>> merges;
             for (auto [left, right, token] : bpe_of(self).merges())
               merges.emplace_back(left, right, token);
             return merges;
           })
      .def("whole", [](const ModelHandle& self,
                       const std::string& piece) { return if_found(bpe_of(self).whole(piece)); })
      .def("spell",
           [](const ModelHandle& self, const std::string& piece) {
             std::vector<Id> symbols(piece.size() + 1);
             symbols.resize(bpe_of(self).spell(piece, symbols.data()) - symbols.data());
             return symbols;
           })
      .def("steps",
           [](const ModelHandle& self, const std::vector<Id>& symbols) {
             const Bpe& bpe = bpe_of(self);
             std::vector<std::tuple<size_t, u32, Id>> steps;
             for (MergeStep step : merge_steps(bpe.rules(), symbols)) {
               steps.emplace_back(bpe.index_of(step), step.symbol, step.merge.token);
             }
             return steps;
           })
      .def(
          "unreachable_ids", [](const ModelHandle& self) { return bpe_of(self).unreachable_ids(); },
          WithoutGil());
  bind_loaders(module);

  module.def("recover_merges", [](nb::iterable tokens) {
    Lexicon lexicon = lexicon_of(tokens, {});
    nb::gil_scoped_release released;
    std::vector<Pair> pairs;
    for (const Merge& merge : recover_merges(lexicon)) pairs.emplace_back(merge.left, merge.right);
    return pairs;
  });
}

}  // namespace tokenry
