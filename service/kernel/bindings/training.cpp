// Python bindings for counting and training.
#include "bindings/common.hpp"
#include "train/trainer.hpp"
#include "train/unigram_trainer.hpp"
#include "train/usage.hpp"

namespace tokenry {
namespace {

const Bpe& bpe_in(const ModelHandle& handle) { return dynamic_cast<const Bpe&>(*handle.model); }

nb::bytes dump_joined(Counter& counter) {
  std::vector<Buffer<char>> parts = run(~0u, [&] { return counter.dump(); });
  size_t size = 0;
  for (const Buffer<char>& part : parts) size += part.size();
  nb::bytes joined = unwritten_bytes(size);
  char* out = PyBytes_AS_STRING(joined.ptr());
  for (Buffer<char>& part : parts)
    out = std::ranges::copy(std::exchange(part, {}).items(), out).out;
  return joined;
}

void bind_splitting(nb::module_& module) {
  module.def("split_further", [](const Splitter& splitter, const std::string& pattern) {
    std::vector<Step> steps = splitter.steps;
    steps.push_back(pattern_split(pattern, Behavior::Isolated, false));
    return Splitter(splitter.added, splitter.normalizer, splitter.added_after, steps);
  });
  module.def("find_counting_cut", [](const Splitter& splitter, nb::bytes data) {
    return splitter.find_safe_cut(view(data), true);
  });
  module.def(
      "find_unmatched_text",
      [](const std::string& pattern) { return find_unmatched_text(Pattern(pattern)); },
      WithoutGil());
}

void bind_usage(nb::module_& module) {
  nb::class_<PieceList>(module, "PieceList")
      .def(nb::init<Counter&, size_t>(), WithoutGil())
      .def(
          "frequencies",
          [](const PieceList& self, const ModelHandle& model) {
            return self.frequencies(*model.model);
          },
          WithoutGil());
  module.def(
      "last_merges",
      [](const ModelHandle& model) {
        std::vector<std::tuple<Id, Id, Id>> merges;
        for (auto [left, right, id] : last_merges(bpe_in(model)))
          merges.emplace_back(left, right, id);
        return merges;
      },
      WithoutGil());
  module.def("encode_bytes", [](const ModelHandle& model, nb::bytes piece) {
    std::vector<Id> ids(piece.size() + 1);
    ids.resize(model.model->encode(view(piece), ids.data()) - ids.data());
    return ids;
  });
}

void bind_unigram_trainer(nb::module_& module) {
  nb::class_<UnigramTrainer>(module, "UnigramTrainer")
      .def(
          "__init__",
          [](UnigramTrainer* self, const PieceList& pieces, nb::iterable tokens, size_t required,
             const std::vector<double>& fixed_scores, std::vector<u64> frequencies, u64 unit) {
            Lexicon lexicon = lexicon_of(tokens, {});
            nb::gil_scoped_release released;
            new (self) UnigramTrainer(pieces, std::move(lexicon), required, fixed_scores,
                                      std::move(frequencies), unit);
          },
          nb::arg("pieces"), nb::arg("tokens"), nb::kw_only(), nb::arg("required"),
          nb::arg("fixed_scores"), nb::arg("frequencies"), nb::arg("unit"), nb::keep_alive<1, 2>())
      .def("estimate", &UnigramTrainer::estimate, WithoutGil())
      .def("prune", &UnigramTrainer::prune, WithoutGil())
      .def("ids", &UnigramTrainer::ids)
      .def("scores", &UnigramTrainer::scores);
}

}  // namespace

void bind_training(nb::module_& module) {
  bind_splitting(module);
  bind_usage(module);
  bind_unigram_trainer(module);
  nb::class_<Counter>(module, "Counter")
      .def(nb::init<Splitter, size_t, size_t>())
      .def("add",
           [](Counter& self, nb::bytes block, u64 weight, bool continues) {
             run(block.size(), [&, data = view(block)] { self.add(data, weight, continues); });
           })
      .def("flush", &Counter::flush, WithoutGil())
      .def("dump", &dump_joined)
      .def("absorb",
           [](Counter& self, nb::bytes dumped, u64 weight) {
             run(dumped.size(), [&, data = view(dumped)] { self.absorb(data, weight); });
           })
      .def("characters", &Counter::characters, WithoutGil())
      .def("most_common", &Counter::most_common, WithoutGil());

  nb::class_<TokenRules>(module, "TokenRules")
      .def("__init__", [](TokenRules* self, size_t max_bytes, size_t max_words, std::string mark,
                          bool whole_characters, const std::string& shape) {
        new (self) TokenRules{max_bytes, max_words, mark, whole_characters,
                              shape.empty() ? std::nullopt : std::optional(Pattern(shape))};
      });

  nb::class_<GrowingVocabulary>(module, "GrowingVocabulary")
      .def("__init__",
           [](GrowingVocabulary* self, nb::iterable tokens, const std::vector<Id>& word_ends,
              const std::vector<nb::bytes>& reserved, const TokenRules& rules, std::string prefix) {
             new (self) GrowingVocabulary{lexicon_of(tokens, word_ends), {}, rules, prefix};
             for (const nb::bytes& token : reserved) self->reserved.emplace(view(token));
           })
      .def("add", &GrowingVocabulary::add);

  nb::class_<Trainer>(module, "Trainer")
      .def(
          "__init__",
          [](Trainer* self, Counter& counter, const ModelHandle& start,
             const GrowingVocabulary& vocabulary, u64 min_count, size_t expected_merges) {
            nb::gil_scoped_release released;
            new (self) Trainer(counter, *start.model, vocabulary, min_count, expected_merges);
          },
          nb::keep_alive<1, 4>())
      .def("best", &Trainer::best, WithoutGil())
      .def("replace", &Trainer::replace, WithoutGil())
      .def("frequencies", &Trainer::frequencies, WithoutGil())
      .def_prop_ro("byte_count", &Trainer::byte_count)
      .def_prop_ro("token_count", &Trainer::token_count);
}

}  // namespace tokenry
