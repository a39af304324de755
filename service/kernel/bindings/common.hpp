// What the bindings share: Python's strings and bytes as the kernel's, and when to release the GIL.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <unordered_set>

#include "base/python_string.hpp"
#include "encode/encoder.hpp"

namespace nb = nanobind;

namespace tokenry {

using WithoutGil = nb::call_guard<nb::gil_scoped_release>;

// Short work keeps the GIL: getting it back from a busy thread would take longer than the work.
constexpr size_t kWorthTheGil = 1 << 14;

auto run(size_t size, auto&& work) {
  std::optional<nb::gil_scoped_release> released;
  if (size >= kWorthTheGil) released.emplace();
  return work();
}

inline std::string_view view(const nb::bytes& bytes) { return {bytes.c_str(), bytes.size()}; }

// Takes ownership of the result of a Python C API call, or raises that call's error.
template <class Object = nb::object>
Object made(PyObject* object) {
  if (!object) throw nb::python_error();
  return nb::steal<Object>(object);
}

inline nb::bytes unwritten_bytes(size_t size) {
  return made<nb::bytes>(PyBytes_FromStringAndSize(nullptr, size));
}

nb::bytes to_bytes(const auto& items) {
  std::span<const std::byte> source = std::as_bytes(std::span(items));
  nb::bytes bytes = unwritten_bytes(source.size());
  auto* out = reinterpret_cast<std::byte*>(PyBytes_AS_STRING(bytes.ptr()));
  run(source.size() / 64, [&] { std::ranges::copy(source, out); });
  return bytes;
}

inline Text text_of(nb::handle text) {
  if (!PyUnicode_Check(text.ptr())) throw nb::type_error("a text must be a str");
  return {PyUnicode_DATA(text.ptr()), size_t(PyUnicode_GET_LENGTH(text.ptr())),
          int(PyUnicode_KIND(text.ptr())), bool(PyUnicode_IS_ASCII(text.ptr()))};
}

inline Lexicon lexicon_of(nb::iterable tokens, const std::vector<Id>& word_ends) {
  std::unordered_set<Id> is_word_end(word_ends.begin(), word_ends.end());
  Lexicon lexicon(nb::len_hint(tokens));
  for (nb::handle token : tokens) {
    lexicon.add(token.is_none() ? "" : view(nb::cast<nb::bytes>(token)),
                is_word_end.contains(lexicon.size()));
  }
  return lexicon;
}

// Python holds these by value, so the kernel never owns a reference that needs the GIL to drop.
struct ModelHandle {
  std::shared_ptr<Model> model;
};
struct TokensHandle {
  std::shared_ptr<const TokenList> tokens;
};

struct Tokenizer {
  Encoder encoder;
  std::vector<Id> prefix, suffix;
  size_t threads;
  bool closes_gaps;
};

void bind_conversions(nb::module_& module);
void bind_decoder(nb::module_& module);
void bind_models(nb::module_& module);
void bind_splitter(nb::module_& module);
void bind_tokenizer(nb::module_& module);
void bind_training(nb::module_& module);

}  // namespace tokenry
