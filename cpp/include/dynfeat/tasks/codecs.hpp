// From a task's annotation to a model's labels, and back. Each codec with more to it than this has
// a file of its own, with both directions.
#pragma once

#include <algorithm>
#include <span>
#include <string>
#include <vector>

#include "dynfeat/tasks/lemma_script.hpp"
#include "dynfeat/tasks/lifted_arcs.hpp"
#include "dynfeat/text/entity_tags.hpp"

namespace dynfeat::detail {

// Sorted without regard to case, as UD asks.
inline std::string encode_features(std::string_view features) {
  std::vector<std::string_view> items;
  while (!features.empty()) items.push_back(take_until(features, '|'));
  std::stable_sort(items.begin(), items.end(), [](std::string_view a, std::string_view b) {
    const auto lower = [](char c) { return static_cast<u8>(c >= 'A' && c <= 'Z' ? c + 32 : c); };
    return std::ranges::lexicographical_compare(a, b, {}, lower, lower);
  });
  std::string label;
  for (const std::string_view item : items) label.append(label.empty() ? "" : "|").append(item);
  return label;
}

// For one sentence, of any task that labels words. An empty label is an unknown one.
inline std::vector<std::string> encode_labels(Task task, std::span<const std::string_view> forms,
                                              std::span<const std::string_view> given) {
  const Codec codec = info(task).codec;
  if (codec == Codec::entities) return encode_entities(given);
  std::vector<std::string> labels(given.size());
  Spelling form, lemma;
  for (size_t i = 0; i < given.size(); ++i) {
    if (codec == Codec::lemmas) {
      form.read(forms[i]);
      lemma.read(given[i]);
      if (!form.clean().empty() && !lemma.clean().empty())
        labels[i] = LemmaScript::encode(form.clean(), lemma.clean());
    } else {
      labels[i] = codec == Codec::features ? encode_features(given[i]) : given[i];
    }
  }
  return labels;
}

// As a document shows it. A lemma also needs its form: see LemmaScript.
inline std::string decode_label(Task task, std::string_view label) {
  switch (info(task).codec) {
    case Codec::entities:
      return decode_entity(label);
    case Codec::trees:
      return std::string(LiftedArcs::plain(label));
    case Codec::features:
      return std::string(label == info(task).nothing ? "" : label);
    default:
      return std::string(label);
  }
}

}  // namespace dynfeat::detail
