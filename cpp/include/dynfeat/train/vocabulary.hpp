#pragma once

#include <array>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "dynfeat/base/hash.hpp"
#include "dynfeat/text/columns.hpp"

namespace dynfeat::detail {

// Numbers strings in the order in which they first come. Number 0 is the empty string: unknown.
class Vocabulary {
 public:
  u32 add(std::string_view text) {
    if (text.empty()) return 0;
    const auto [entry, is_new] = numbers_.try_emplace(hash_text(text), narrow(texts_.size()));
    if (is_new) texts_.add(text);
    return entry->second;
  }
  [[nodiscard]] u32 find(std::string_view text) const {
    const auto entry = numbers_.find(hash_text(text));
    return entry == numbers_.end() ? 0 : entry->second;
  }
  [[nodiscard]] size_t size() const { return texts_.size(); }
  // It lies in a PaddedText.
  [[nodiscard]] std::string_view operator[](u32 number) const {
    if (number >= size()) fail("the vocabulary has no string ", number);
    return texts_[number];
  }

 private:
  std::unordered_map<u64, u32> numbers_;
  LabelNames texts_;
};

}  // namespace dynfeat::detail
