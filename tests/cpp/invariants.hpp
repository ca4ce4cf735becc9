// What must hold of every annotated document.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <dynfeat/dynfeat.hpp>

#define CHECK(condition) \
  ((condition)           \
       ? void()          \
       : (std::fprintf(stderr, "%s:%d: %s\n", __FILE__, __LINE__, #condition), std::abort()))

namespace testing {

inline void check_trees(const dynfeat::Document& doc) {
  for (const dynfeat::Sentence sentence : doc.sentences()) {
    if (sentence.empty() || sentence[0].head() < 0) continue;
    std::size_t roots = 0;
    for (const dynfeat::Word word : sentence) {
      roots += word.head() == 0 ? 1U : 0U;
      std::size_t steps = 0;
      for (int head = word.head(); head != 0;
           head = sentence[static_cast<std::size_t>(head - 1)].head()) {
        CHECK(head > 0 && static_cast<std::size_t>(head) <= sentence.size() &&
              ++steps < sentence.size());
      }
    }
    CHECK(roots == 1);
  }
}

// The tokens are in order, and only what is blank lies between them.
inline void check_offsets(const dynfeat::Document& doc) {
  std::size_t start = 0, end = 0;
  for (const dynfeat::Word word : doc.words()) {
    CHECK(!word.form().empty() && word.start() < word.end());
    if (word.start() == start && word.end() == end) continue;  // of the same token
    CHECK(dynfeat::detail::skip_blank(doc.text(), end) == word.start());
    start = word.start();
    end = word.end();
  }
  CHECK(dynfeat::detail::skip_blank(doc.text(), end) == doc.text().size());
}

}  // namespace testing
