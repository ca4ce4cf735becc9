// How often each value of an attribute of the spelling occurs, so that the values can be numbered.
#pragma once

#include "dynfeat/features/word_attribute.hpp"
#include "dynfeat/train/counts.hpp"

namespace dynfeat::detail {

// For each attribute, its values and their weights. `forms` are counts of that column, and there
// are tables for each fold and then for the whole. Half of a word's weight goes to its value in
// each.
inline std::vector<std::map<u32, u64>> count_values(const Counts& forms, const Vocabulary& texts,
                                                    const std::vector<WordTables>& tables,
                                                    const std::vector<std::string>& names) {
  std::vector<std::map<u32, u64>> found(names.size());
  const auto items = forms.items();
  Spelling spelling;
  for (size_t fold = 0; fold < tables.size(); ++fold) {
    std::vector<WordAttribute> attributes;
    for (const std::string& name : names) {
      const std::optional<WordAttribute> attribute = WordAttribute::named(name, tables[fold]);
      if (!attribute) fail("unknown attribute ", quote(name));
      attributes.push_back(*attribute);
    }
    for (const auto& [form, count] : items) {
      const u32 weight = fold < kFolds ? count.weights[fold] : count.without(kFolds);
      if (weight > 0) spelling.read(texts[form[0]]);
      for (size_t i = 0; i < names.size() && weight > 0; ++i)
        found[i][attributes[i].value(spelling)] += weight;
    }
  }
  return found;
}

}  // namespace dynfeat::detail
