// Python bindings for decoding.
#include "decode/decoder.hpp"

#include "bindings/common.hpp"

namespace tokenry {
namespace {

using StepTuples = std::vector<std::tuple<DecodeStep::Kind, std::string, std::string, size_t>>;
using AddedTokenTuples = std::vector<std::tuple<Id, std::string, bool>>;

std::vector<DecodeStep> steps_of(const StepTuples& tuples) {
  std::vector<DecodeStep> steps;
  for (auto& [kind, from, to, count] : tuples) steps.push_back({kind, from, to, count});
  return steps;
}

// Anything but an integer in range becomes kNoId, which the decoder then reports in its turn.
std::vector<Id> ids_of(const nb::list& items) {
  std::vector<Id> ids;
  ids.reserve(items.size());
  for (nb::handle item : items) {
    int overflow;
    long id = PyLong_CheckExact(item.ptr()) ? PyLong_AsLongAndOverflow(item.ptr(), &overflow) : -1;
    ids.push_back(id < 0 || id > kNoId ? kNoId : Id(id));
  }
  return ids;
}

}  // namespace

void bind_decoder(nb::module_& module) {
  nb::enum_<DecodeStep::Kind>(module, "DecodeStep")
      .value("replace", DecodeStep::replace)
      .value("byte_letters", DecodeStep::byte_letters)
      .value("byte_fallback", DecodeStep::byte_fallback)
      .value("join_words", DecodeStep::join_words)
      .value("drop_prefix", DecodeStep::drop_prefix)
      .value("drop_affix", DecodeStep::drop_affix);

  nb::class_<Decoder>(module, "Decoder")
      .def(
          "__init__",
          [](Decoder* self, const TokensHandle& tokens, const AddedTokenTuples& tuples,
             const StepTuples& steps, const std::optional<StepTuples>& first_steps,
             bool first_until_text, std::string stripped, size_t stripped_count,
             bool added_verbatim) {
            nb::gil_scoped_release released;
            std::vector<Decoder::Added> added;
            for (auto& [id, text, special] : tuples) added.push_back({id, text, special});
            DecodeRules rules{steps_of(steps), {}, first_until_text, stripped, stripped_count,
                              added_verbatim};
            if (first_steps) rules.first_steps = steps_of(*first_steps);
            new (self) Decoder(tokens.tokens, added, rules);
          },
          nb::arg(), nb::arg(), nb::arg(), nb::arg().none(), nb::arg(), nb::arg(), nb::arg(),
          nb::arg())
      .def("decode",
           [](const Decoder& self, nb::list items, bool skip_special, bool continues) {
             std::vector<Id> ids = ids_of(items);
             Decoder::Plan plan = self.plan(ids, skip_special, continues);
             nb::bytes bytes = unwritten_bytes(plan.size);
             char* out = PyBytes_AS_STRING(bytes.ptr());
             run(ids.size(), [&] { self.write(plan, out); });
             return bytes;
           })
      .def("token_bytes",
           [](const Decoder& self, size_t id) -> nb::object {
             return self.has(id) ? nb::object(to_bytes(self.bytes(Id(id)))) : nb::none();
           })
      .def("memory_bytes", &Decoder::memory_bytes);
}

}  // namespace tokenry
