#pragma once

#include <pybind11/pybind11.h>

#include <chrono>
#include <memory>
#include <thread>

namespace dynfeat::bindings {

// pybind11's gil_scoped_release, but safe in a daemon thread while Python exits.
class GilRelease {
 public:
  GilRelease() : state_(PyEval_SaveThread()) {}
  GilRelease(const GilRelease&) = delete;
  GilRelease& operator=(const GilRelease&) = delete;
  ~GilRelease() { acquire(); }

  template <class Work>
  void with_gil(const Work& work) {
    acquire();
    try {
      work();
    } catch (const pybind11::error_already_set&) {
      PyEval_SaveThread();
      throw;
    }
    PyEval_SaveThread();
  }

 private:
  // Before 3.14, an exiting Python ends such a thread by unwinding its stack, which in a
  // destructor aborts the process. So the thread waits for the exit, as it does from 3.14 on.
  void acquire() const {
    try {
      PyEval_RestoreThread(state_);
    } catch (...) {
      for (;;) std::this_thread::sleep_for(std::chrono::hours(1));
    }
  }

  PyThreadState* state_;
};

// The calling thread's own T. It needs the GIL. Python holds it, since MinGW frees a thread_local
// before it runs the destructor. It is shared, since an exiting Python drops a daemon thread's.
template <class T>
std::shared_ptr<T> of_this_thread() {
  using Shared = std::shared_ptr<T>;
  static char identity = 0;
  PyObject* const state = PyThreadState_GetDict();
  const pybind11::int_ key(reinterpret_cast<std::uintptr_t>(&identity));
  if (PyObject* const found = PyDict_GetItem(state, key.ptr()))
    return *pybind11::reinterpret_borrow<pybind11::capsule>(found).get_pointer<Shared>();
  auto made = std::make_shared<T>();
  pybind11::handle{state}[key] =
      pybind11::capsule(new Shared(made), [](void* own) { delete static_cast<Shared*>(own); });
  return made;
}

}  // namespace dynfeat::bindings
