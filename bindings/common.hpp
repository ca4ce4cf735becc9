#pragma once

#include <pybind11/critical_section.h>
#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <span>
#include <string>
#include <vector>

#include "dynfeat/base/section.hpp"
#include "dynfeat/io/model.hpp"
#include "dynfeat/io/writing.hpp"
#include "dynfeat/train/shard.hpp"
#include "gil.hpp"

PYBIND11_MAKE_OPAQUE(dynfeat::detail::Vocabularies)

// In Python, a section is its version and its bytes.
template <class Bytes>
struct pybind11::detail::type_caster<dynfeat::detail::BasicSection<Bytes>> {
  PYBIND11_TYPE_CASTER(dynfeat::detail::BasicSection<Bytes>, const_name("tuple[int, bytes]"));

  bool load(handle given, bool /*convert*/) {
    if (!isinstance<tuple>(given) || len(given) != 2) return false;
    const auto pair = reinterpret_borrow<tuple>(given);
    if (!isinstance<bytes>(pair[1])) return false;
    value = {pair[0].cast<std::uint32_t>(), Bytes(std::string_view(pair[1].cast<bytes>()))};
    return true;
  }

  static handle cast(const dynfeat::detail::BasicSection<Bytes>& section,
                     return_value_policy /*policy*/, handle /*parent*/) {
    return pybind11::make_tuple(section.version, bytes(section.bytes)).release();
  }
};

namespace dynfeat::bindings {

namespace py = pybind11;
using namespace detail;

DYNFEAT_COLD void register_document(py::module_& module);
DYNFEAT_COLD void register_formats(py::module_& module);
DYNFEAT_COLD void register_model(py::module_& module);
DYNFEAT_COLD void register_pipeline(py::module_& module);
DYNFEAT_COLD void register_search(py::module_& module);
DYNFEAT_COLD void register_learner(py::module_& module);
DYNFEAT_COLD void register_codecs(py::module_& module);
DYNFEAT_COLD void register_dataset(py::module_& module);
DYNFEAT_COLD void register_trainer(py::module_& module);

using Unlocked = py::call_guard<GilRelease>;

template <class T>
using Array = py::array_t<T, py::array::c_style | py::array::forcecast>;

template <class T>
Array<T> to_array(const std::vector<T>& values, size_t columns) {
  return Array<T>({values.size() / columns, columns}, values.data());
}

inline Task to_task(std::string_view name) {
  const std::optional<Task> task = task_named(name);
  if (!task) fail("no task is named ", quote(name));
  return *task;
}

inline Tasks to_tasks(const std::vector<std::string>& names) {
  Tasks tasks;
  for (const std::string& name : names) tasks.add(to_task(name));
  return tasks;
}

inline std::vector<std::string_view> task_names(Tasks tasks) {
  std::vector<std::string_view> names;
  for (const Task task : kAllTasks) {
    if (tasks.contains(task)) names.push_back(name(task));
  }
  return names;
}

inline const PartModel& part_of(const Model& model, std::string_view name) {
  const PartModel* part = model.find(part_named(name));
  if (part == nullptr) fail("the model has no part ", quote(name), " of today's format");
  return *part;
}

// A shard's column: a part's name, `form`, `context`, or such as `predicted upos`.
inline size_t column_named(std::string_view name) {
  if (name.starts_with("predicted ")) return predicted_column(to_task(name.substr(10)));
  return name == "form"      ? kFormColumn
         : name == "context" ? kContextColumn
                             : index(part_named(name));
}

inline std::vector<size_t> columns_named(const std::vector<std::string>& names) {
  std::vector<size_t> columns(names.size());
  std::ranges::transform(names, columns.begin(), column_named);
  return columns;
}

// Text from a model file or a lenient reader is not known to be UTF-8.
inline py::str to_str(std::string_view text) {
  PyObject* made =
      PyUnicode_DecodeUTF8(text.data(), static_cast<Py_ssize_t>(text.size()), "replace");
  if (made == nullptr) throw py::error_already_set();
  return py::reinterpret_steal<py::str>(made);
}

// The UTF-8 of a str. `where` names the item if it is something else.
template <class Where>
DYNFEAT_INLINE std::string_view utf8_of(PyObject* item, const Where& where) {
  if (!PyUnicode_Check(item))
    throw py::type_error(concat(where(), " is ", Py_TYPE(item)->tp_name, ", not str"));
  if (PyUnicode_IS_COMPACT_ASCII(item)) {
    return {static_cast<const char*>(PyUnicode_DATA(item)),
            static_cast<size_t>(PyUnicode_GET_LENGTH(item))};
  }
  Py_ssize_t size = 0;
  const char* bytes = PyUnicode_AsUTF8AndSize(item, &size);
  if (bytes == nullptr) {
    PyErr_Clear();
    throw py::value_error(concat(where(), " holds a lone surrogate, which is not text"));
  }
  return {bytes, static_cast<size_t>(size)};
}

// What write(text) appends, in a buffer that the thread reuses.
template <class Write>
py::bytes written(const Write& write) {
  constexpr size_t kWorthKeeping = size_t{32} << 20;
  const auto spare = of_this_thread<PaddedText>();
  PaddedText out = std::move(*spare);
  out.clear();
  write(out);
  py::bytes bytes(out.data(), out.size());
  if (out.size() <= kWorthKeeping) *spare = std::move(out);
  return bytes;
}

// Documents that follow each other, from where `options` stand.
struct DocumentStream {
  std::vector<const Document*> docs;
  WriteOptions options;
  std::vector<size_t> offsets;  // where each starts, for those that have a text of their own
  size_t passed = 0;

  // To the first, and then to each other.
  bool advance() {
    if (passed == docs.size()) return false;
    if (passed > 0) options.move_past(doc());
    if (!offsets.empty()) options.first_offset = offsets.at(passed);
    ++passed;
    return true;
  }
  [[nodiscard]] const Document& doc() const { return *docs[passed - 1]; }
};

// Adds a Python sequence of str to the document, as its sentence `number`.
void add_tokens(Document& doc, py::handle tokens, size_t number);

}  // namespace dynfeat::bindings
