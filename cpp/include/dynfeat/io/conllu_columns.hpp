// The columns of CoNLL-U, and those that a CoNLL-U Plus file names in `# global.columns`.
#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <vector>

#include "dynfeat/base/strings.hpp"
#include "dynfeat/text/entity_tags.hpp"

namespace dynfeat::detail {

struct Field {
  enum : u8 { id, form, lemma, upos, xpos, feats, head, relation, deps, misc, count, own = count };
};

inline constexpr std::array<std::string_view, Field::count> kFieldNames{
    "ID", "FORM", "LEMMA", "UPOS", "XPOS", "FEATS", "HEAD", "DEPREL", "DEPS", "MISC"};
// The task that fills each. Task::tokenize stands for none.
inline constexpr std::array<Task, Field::count> kFieldTasks{
    Task::tokenize, Task::tokenize, Task::lemma, Task::upos,     Task::xpos,
    Task::feats,    Task::parse,    Task::parse, Task::tokenize, Task::ner};
inline constexpr size_t kMaxFields = 64;

// The Field in each column, for names that are parted by white space.
inline std::vector<u8> fields_named(std::string_view names) {
  std::vector<u8> fields;
  while (!(names = trim(names)).empty()) {
    const std::string_view name = names.substr(0, names.find_first_of(" \t"));
    names.remove_prefix(name.size());
    fields.push_back(static_cast<u8>(std::ranges::find(kFieldNames, name) - kFieldNames.begin()));
  }
  return fields;
}

inline bool are_standard(const std::vector<u8>& fields) {
  return std::ranges::equal(fields, kFieldNames, {}, [](u8 field) {
    return field == Field::own ? std::string_view() : kFieldNames[field];
  });
}

// The value of `key` in a MISC field, where the key ends in "=".
inline std::string_view misc_item(std::string_view misc, std::string_view key) {
  while (misc.size() > key.size()) {
    const std::string_view item = take_until(misc, '|');
    if (item.starts_with(key)) return item.substr(key.size());
  }
  return {};
}

// Ours, Stanza's, and the two that spaCy's converter reads.
inline constexpr std::array<std::string_view, 4> kEntityKeys{"NER", "ner", "NE", "name"};

// The entity tag in one item of MISC; empty if it holds something else.
inline std::string_view entity_in(std::string_view item) {
  const std::string_view key = take_until(item, '=');
  const bool holds = is_entity_tag(item) && std::ranges::count(kEntityKeys, key) != 0;
  return holds ? item : std::string_view();
}

}  // namespace dynfeat::detail
