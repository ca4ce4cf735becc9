// The limit on the work that one sentence may take.
#pragma once

#include "dynfeat/base/error.hpp"
#include "dynfeat/base/types.hpp"

namespace dynfeat::detail {

class TooMuchWork : public Error {
 public:
  using Error::Error;
};

class Effort {
 public:
  static constexpr u64 kMostSteps = 10'000'000;

  void restart(u64 steps = kMostSteps) { limit_ = spent_ + steps; }
  // Since it was made.
  [[nodiscard]] u64 spent() const { return spent_; }

  DYNFEAT_INLINE void spend(u64 steps) {
    spent_ += steps;
    if (spent_ > limit_) refuse();
  }

 private:
  [[noreturn]] static void refuse() {
    throw TooMuchWork("it takes more than the limit of ten million steps a sentence");
  }

  u64 spent_ = 0, limit_ = kMostSteps;
};

}  // namespace dynfeat::detail
