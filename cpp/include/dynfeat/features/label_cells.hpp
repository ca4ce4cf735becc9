#pragma once

#include <string>
#include <utility>
#include <vector>

#include "dynfeat/features/featurizer.hpp"

namespace dynfeat::detail {

// Writes one part's labels where later templates read them.
class LabelCells {
 public:
  LabelCells(const Featurizer& featurizer, Part part, const std::vector<std::string_view>& labels) {
    const std::vector<std::string>& columns = featurizer.columns();
    for (u32 cell = 0; cell < columns.size(); ++cell) {
      if (label_source(columns[cell]) != part) continue;
      std::string_view feature = columns[cell];
      take_until(feature, '.');
      cells_.push_back(cell);
      features_.emplace_back(feature);
    }
    for (const std::string_view label : labels) {
      for (const std::string& feature : features_) values_.push_back(value(label, feature));
    }
  }

  DYNFEAT_INLINE void write(u32* record, u32 label) const {
    const size_t count = cells_.size();
    if (count == 1) {
      record[cells_[0]] = values_[label];
      return;
    }
    for (size_t i = 0; i < count; ++i) record[cells_[i]] = values_[label * count + i];
  }

  // For a loop that writes many: cell number `i`, and its value for each label, `cells()` apart.
  [[nodiscard]] size_t cells() const { return cells_.size(); }
  [[nodiscard]] std::pair<size_t, const u32*> cell(size_t i) const {
    return {cells_[i], &values_[i]};
  }

  // For a label that came with the input, which the model may never have seen.
  void write(u32* record, std::string_view label) const {
    for (size_t i = 0; i < cells_.size(); ++i) record[cells_[i]] = value(label, features_[i]);
  }

 private:
  // Of the whole label, or of one item in `Case=Nom|Number=Sing`.
  static u32 value(std::string_view label, std::string_view feature) {
    if (feature.empty()) return text_value(label.empty() ? "_" : label);
    while (!label.empty()) {
      std::string_view item = take_until(label, '|');
      if (take_until(item, '=') == feature) return text_value(item);
    }
    return 0;
  }

  std::vector<u32> cells_;
  std::vector<std::string> features_;
  std::vector<u32> values_;
};

}  // namespace dynfeat::detail
