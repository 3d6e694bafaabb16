// Makes a compiled call a built-in function of Python. Through ctypes, it would cost the host more than torch.sum does.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <new>
#include <vector>

#include "arguments.hpp"
#include "failures.hpp"
#include "interface.hpp"

// These are of CPython's stable ABI, as of 3.10. So one library serves every later release, and users need not have
// Python's own headers.
extern "C" {
struct PyObject;
struct PyThreadState;
struct PyMethodDef {
  const char* name;
  PyObject* (*function)(PyObject* self, PyObject* const* arguments, std::ptrdiff_t count);
  int flags;
  const char* documentation;
};
PyObject* PyCFunction_NewEx(PyMethodDef* method, PyObject* self, PyObject* module);
PyObject* PyObject_CallNoArgs(PyObject* function);
PyObject* PyObject_CallFunction(PyObject* function, const char* format, ...);
PyObject* PyTuple_GetItem(PyObject* tuple, std::ptrdiff_t position);
char* PyBytes_AsString(PyObject* bytes);
void* PyLong_AsVoidPtr(PyObject* integer);
PyObject* PyLong_FromLongLong(long long integer);
int PyObject_IsTrue(PyObject* object);
void Py_DecRef(PyObject* object);
PyObject* PyErr_Occurred();
PyObject* PyErr_NoMemory();
PyThreadState* PyEval_SaveThread();
void PyEval_RestoreThread(PyThreadState* thread);
}

namespace warpfold::python {

/// The places in the tuple that `Library.launch` makes.
enum launch_part : std::uint8_t { packed_setting, packed_layout, current_stream, raise_fault, raise_failure };

/// Python's `launch(validate, *addresses)`. As CPython asks, it returns null if an exception has been raised.
template <run_function& Run>
PyObject* launch(PyObject* parts, PyObject* const* arguments, std::ptrdiff_t count) try {
  const auto part = [&](launch_part which) { return PyTuple_GetItem(parts, which); };
  setting how;
  std::memcpy(&how, PyBytes_AsString(part(packed_setting)), sizeof how);
  if (how.fault_record != nullptr) {
    if (*static_cast<const volatile std::uint32_t*>(how.fault_record) != 0) {
      PyObject* none = PyObject_CallNoArgs(part(raise_fault));
      if (none == nullptr) return nullptr;
      Py_DecRef(none);
    }
    PyObject* stream = PyObject_CallNoArgs(part(current_stream));
    if (stream == nullptr) return nullptr;
    how.stream = PyLong_AsVoidPtr(stream);
    Py_DecRef(stream);
  }
  std::vector<void*> addresses(static_cast<std::size_t>(count - 1));
  for (std::size_t i = 0; i < addresses.size(); ++i) addresses[i] = PyLong_AsVoidPtr(arguments[1 + i]);
  how.validate = PyObject_IsTrue(arguments[0]);
  if (PyErr_Occurred() != nullptr) return nullptr;
  const auto* layout = reinterpret_cast<const std::int64_t*>(PyBytes_AsString(part(packed_layout)));
  for (std::size_t i = 0; i < addresses.size(); ++i) {
    const python::arguments given{layout, addresses.data()};
    if (addresses[i] == nullptr && given.input(static_cast<std::int64_t>(i)).size() > 0) {
      last_message = "warpfold: an array has items but no memory, as when its storage has been freed";
      return PyObject_CallFunction(part(raise_failure), "L", static_cast<long long>(bad_argument));
    }
  }

  // Other threads may run Python meanwhile, since a call can wait for the GPU.
  PyThreadState* thread = PyEval_SaveThread();
  const long long code = Run(layout, addresses.data(), &how);
  PyEval_RestoreThread(thread);
  return code >= 0 ? PyLong_FromLongLong(code) : PyObject_CallFunction(part(raise_failure), "L", code);
} catch (const std::bad_alloc&) {
  return PyErr_NoMemory();
}

template <run_function& Run>
PyObject* make_launch(PyObject* parts) {
  constexpr int takes_an_array_of_arguments = 0x80;  // METH_FASTCALL
  static PyMethodDef method{"launch", launch<Run>, takes_an_array_of_arguments, nullptr};
  return PyCFunction_NewEx(&method, parts, nullptr);
}

}  // namespace warpfold::python
