#pragma once

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <span>
#include <string>
#include <vector>

#include "dynfeat/text/document.hpp"

namespace dynfeat::bindings {

namespace py = pybind11;
using namespace detail;

void register_document(py::module_& module);
void register_formats(py::module_& module);
void register_model(py::module_& module);
void register_pipeline(py::module_& module);
void register_learner(py::module_& module);
void register_teachers(py::module_& module);

template <class T>
using Array = py::array_t<T, py::array::c_style | py::array::forcecast>;

template <class T>
std::span<const T> as_span(const Array<T>& array) {
  return {array.data(), static_cast<size_t>(array.size())};
}

template <class T>
Array<T> to_array(const std::vector<T>& values, size_t columns) {
  return Array<T>({values.size() / columns, columns}, values.data());
}

inline Task to_task(std::string_view name) {
  const std::optional<Task> task = task_named(name);
  if (!task) fail("no task is named ", quote(name));
  return *task;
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

// Adds a Python sequence of str to the document, as its sentence `number`.
void add_tokens(Document& doc, py::handle tokens, size_t number);

}  // namespace dynfeat::bindings
