// The long conversions on either side of encoding: JSON to its parts, ids to JSON or a list, and
// offsets to other units.
#include "bindings/common.hpp"
#include "encode/offsets.hpp"
#include "json/ids.hpp"
#include "json/rows.hpp"
#include "json/skeleton.hpp"

namespace tokenry {
namespace {

template <class Number>
std::span<const Number> numbers_in(nb::handle view) {
  const Py_buffer* buffer =
      PyMemoryView_Check(view.ptr()) ? PyMemoryView_GET_BUFFER(view.ptr()) : nullptr;
  if (!buffer || buffer->itemsize != sizeof(Number) || !PyBuffer_IsContiguous(buffer, 'C')) {
    throw nb::type_error(sizeof(Number) == 4 ? "ids must be a memoryview of 32-bit integers"
                                             : "offsets must be a memoryview of 64-bit integers");
  }
  return {static_cast<const Number*>(buffer->buf), buffer->len / sizeof(Number)};
}

std::span<const Id> ids_in(nb::handle view) { return numbers_in<Id>(view); }

nb::bytes ids_as_json(nb::handle view) {
  std::span<const Id> ids = ids_in(view);
  Buffer<char> json;
  run(ids.size() / 16, [&] { write_json(ids, json); });
  return to_bytes(json.items());
}

// Making and freeing an integer costs more than finding its token did, so each id's is made once
// for the process and kept. The GIL guards them.
nb::list list_of(std::span<const Id> ids) {
  static PyObject* integers[kNoId];
  auto list = made<nb::list>(PyList_New(ids.size()));
  PyObject** out = PySequence_Fast_ITEMS(list.ptr());
  auto integer = [](Id id) { return made(PyLong_FromUnsignedLong(id)).release().ptr(); };
  for (Id id : ids) {
    if (id < kNoId && !integers[id]) [[unlikely]]
      integers[id] = integer(id);
    *out++ = id < kNoId ? Py_NewRef(integers[id]) : integer(id);
  }
  return list;
}

// A list of what `convert` makes of the ids from each offset to the next.
nb::list for_each_text(nb::handle ids_view, nb::handle offsets_view, auto&& convert) {
  std::span<const Id> ids = ids_in(ids_view);
  std::span<const size_t> offsets = numbers_in<size_t>(offsets_view);
  if (offsets.empty() || !std::ranges::is_sorted(offsets) || offsets.back() > ids.size()) {
    throw nb::value_error("offsets must rise, and lie within the ids");
  }
  nb::list converted;
  for (size_t i = 1; i < offsets.size(); ++i) {
    converted.append(convert(ids.subspan(offsets[i - 1], offsets[i] - offsets[i - 1])));
  }
  return converted;
}

nb::list flat_as_json(nb::handle ids, nb::handle offsets) {
  Buffer<char> json;
  return for_each_text(ids, offsets, [&](std::span<const Id> own) {
    json.clear();
    write_json(own, json);
    return nb::bytes(json.items().data(), json.size());
  });
}

// `known[id]` for each id, or `make(id)` where that is None.
nb::list look_up(nb::list known, nb::handle view, nb::callable make) {
  std::span<const Id> ids = ids_in(view);
  auto found = made<nb::list>(PyList_New(ids.size()));
  PyObject** out = PySequence_Fast_ITEMS(found.ptr());
  for (Id id : ids) {
    PyObject* value = id < known.size() ? PyList_GET_ITEM(known.ptr(), id) : Py_None;
    *out++ = value == Py_None ? make(id).release().ptr() : Py_NewRef(value);
  }
  return found;
}

std::string_view bytes_in(nb::handle bytes) {
  if (!PyBytes_Check(bytes.ptr())) throw nb::type_error("a cell must be bytes");
  return {PyBytes_AS_STRING(bytes.ptr()), size_t(PyBytes_GET_SIZE(bytes.ptr()))};
}

Column column_of(nb::handle column, size_t count) {
  auto whole = [count](auto cells) {
    if (cells.size() != count) throw nb::value_error("a column must have a cell for each row");
    return cells;
  };
  if (PyBytes_Check(column.ptr())) return bytes_in(column);
  if (nb::tuple parts; nb::try_cast(column, parts) && parts.size() == 3) {
    return Excerpts{bytes_in(parts[0]), whole(ids_in(parts[1])), whole(ids_in(parts[2]))};
  }
  if (!PyList_Check(column.ptr())) return whole(ids_in(column));
  std::vector<std::string_view> cells;
  cells.reserve(count);
  for (nb::handle cell : nb::borrow<nb::list>(column)) cells.push_back(bytes_in(cell));
  return whole(std::move(cells));
}

// This keeps the GIL, since the lists could change. Callers give it a block of rows at a time.
nb::bytes json_rows(size_t count, nb::args given) {
  std::vector<Column> columns;
  for (nb::handle column : given) columns.push_back(column_of(column, count));
  Buffer<char> json;
  write_rows(columns, count, json);
  return nb::bytes(json.items().data(), json.size());
}

nb::bytes convert_offsets(nb::handle string, nb::handle view, bool to_utf16) {
  Text text = text_of(string);
  std::span<const u32> offsets = ids_in(view);
  Buffer<u32> converted = run(text.length, [&] { return in_units(text, offsets, to_utf16); });
  return to_bytes(converted.items());
}

// Only allocating the strings needs the GIL, and that touches none of their memory.
nb::object read_skeleton(const nb::bytes& bytes, size_t limit) {
  std::string_view json = view(bytes);
  std::optional<JsonSkeleton> found = run(json.size(), [&] { return json_skeleton(json, limit); });
  if (!found) return nb::none();
  nb::list strings;
  std::vector<PyObject*> unwritten;
  for (const JsonString& string : found->strings) {
    char32_t widest = std::min<char32_t>(string.bits, kCodePoints - 1);
    nb::object text = made(PyUnicode_New(string.length, widest));
    strings.append(text);
    unwritten.push_back(text.ptr());
  }
  run(json.size(), [&] {
    for (size_t i = 0; i < unwritten.size(); ++i) {
      found->strings[i].decode(PyUnicode_DATA(unwritten[i]), PyUnicode_KIND(unwritten[i]));
    }
  });
  return nb::make_tuple(to_bytes(found->text), strings, to_bytes(found->ids.items()));
}

}  // namespace

void bind_conversions(nb::module_& module) {
  module.def("ids_as_json", ids_as_json);
  module.def("ids_as_list", [](nb::handle ids) { return list_of(ids_in(ids)); });
  module.def("flat_as_json", flat_as_json);
  module.def("flat_as_lists", [](nb::handle ids, nb::handle offsets) {
    return for_each_text(ids, offsets, list_of);
  });
  module.def("look_up", look_up);
  module.def("json_rows", json_rows);
  module.def("convert_offsets", convert_offsets);
  module.def("json_skeleton", read_skeleton);
}

}  // namespace tokenry
