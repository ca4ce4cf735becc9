#pragma once

#include <pybind11/pybind11.h>

#include <chrono>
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

}  // namespace dynfeat::bindings
