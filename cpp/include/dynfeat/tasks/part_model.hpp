#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "dynfeat/features/keys.hpp"
#include "dynfeat/tasks/arc_eager.hpp"
#include "dynfeat/tasks/known_lemmas.hpp"
#include "dynfeat/tasks/label_tree.hpp"
#include "dynfeat/tasks/lemma_dictionary.hpp"

namespace dynfeat::detail {

inline constexpr size_t kCalibratedSpeeds = 3;

// All that a model stores about one part.
struct PartModel {
  Part part = Part::upos;
  std::vector<Template> templates;
  u32 exact_templates = 0;  // the others are grouped
  Weights weights;
  std::vector<std::string_view> labels;
  u32 first_label = 0;  // the number of labels[0] among the model's LabelNames
  std::array<std::vector<i16>, kCalibratedSpeeds> margins;
  // A prefix's lead divided by its temperature is about a log-odds. Early prefixes have low ones,
  // so that they can be sure with small weights, which later templates can still outweigh.
  std::vector<float> temperatures;
  std::optional<LabelTree> tree;  // the parser's parts have none

  // Folding (tasks/verdicts.hpp). For each word of the lexicon, a verdict may be stored, and
  // perhaps the summed row. Format 1's verdicts are lead << 16 | lane.
  u32 folded_templates = 0;
  enum VerdictKind : u8 { none, lanes, targets } verdicts = none;
  std::vector<std::string> assumed_tags;
  const i16* folded_rows = nullptr;

  std::vector<std::string_view> guards;  // of each lemma script, if the model has them
  std::optional<LemmaDictionary> dictionary;
  std::optional<KnownLemmas> known_lemmas;
  std::string_view lemma_texts;  // those of the verdicts

  // A parser's variant: whether later moves may repair earlier ones.
  Repairs repairs = Repairs::none;
  // For each relation, its kind, of which a head takes only one; 0 for none.
  std::vector<u32> unique_kinds;

  void add_needs(Needs& needs) const {
    needs.add(part, templates);
    if (dictionary) Needs::add_once(needs.spelling, "word");
    for (const std::string& tag : tags_besides()) Needs::add_once(needs.others, tag);
  }

  // The tags that it reads outside its templates.
  [[nodiscard]] std::vector<std::string> tags_besides() const {
    std::vector<std::string> tags;
    if (dictionary || known_lemmas) tags.emplace_back("upos");
    if (known_lemmas && known_lemmas->reads_xpos()) tags.emplace_back("xpos");
    return tags;
  }
};

}  // namespace dynfeat::detail
