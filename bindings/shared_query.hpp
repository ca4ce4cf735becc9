#pragma once

#include <mutex>

#include "dynfeat/search.hpp"

namespace dynfeat::bindings {

// A query, with matchers for any thread to borrow. They remember what regular expressions said.
class SharedQuery : public std::enable_shared_from_this<SharedQuery> {
 public:
  explicit SharedQuery(Query own) : query(std::move(own)) {}

  std::shared_ptr<detail::Matcher> borrow() {
    std::unique_lock lock(mutex_);
    if (idle_.empty()) idle_.push_back(std::make_unique<detail::Matcher>(query.detail()));
    detail::Matcher* const taken = idle_.back().release();
    idle_.pop_back();
    lock.unlock();
    return {taken, [self = shared_from_this()](detail::Matcher* matcher) {
              const std::scoped_lock returning(self->mutex_);
              self->idle_.emplace_back(matcher);
            }};
  }

  const Query query;

 private:
  std::mutex mutex_;
  std::vector<std::unique_ptr<detail::Matcher>> idle_;
};

}  // namespace dynfeat::bindings
