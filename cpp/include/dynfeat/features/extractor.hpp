// The one extractor, for training and for prediction: from a template's attributes to its cells.
#pragma once

#include "dynfeat/cascade/probes.hpp"
#include "dynfeat/features/featurizer.hpp"
#include "dynfeat/features/templates.hpp"

namespace dynfeat::detail {

// Of an attribute's own record: its cell, and how many values it has.
inline std::pair<u32, u32> cell_of(const Atom& atom, Part part, const Featurizer& featurizer,
                                   size_t labels) {
  if (atom.source != Atom::decoder) {
    const Featurizer::Attribute& attribute = featurizer.attribute(atom.attribute);
    return {attribute.cell, attribute.numbering.size() + 2};  // with the blank and the unknown
  }
  for (const DecoderAttribute& own : kDecoderAttributes) {
    if (own.name == atom.attribute && own.serves(part))
      return {own.cell, own.values != DecoderAttribute::kByLabel ? own.values : narrow(labels) + 1};
  }
  if (const auto cue = SentenceCues::named(atom.attribute)) return {u32{kFirstCue} + cue->kind, 8};
  const std::string_view kind =
      std::string_view(atom.attribute).substr(atom.attribute.find('.') + 1);
  const auto number = std::ranges::find(TokenLattice::kNames, kind) - TokenLattice::kNames.begin();
  return {kFirstLatticeCell + static_cast<u32>(number), 16};
}

// `labels` counts those of the part, or for the parser its relations.
inline std::vector<Probes> probes_of(const std::vector<Template>& templates, Part part,
                                     const Featurizer& featurizer, size_t labels) {
  std::vector<Probes> found;
  for (const Template& feature : templates) {
    Probes& probes = found.emplace_back();
    for (const Atom& atom : feature.atoms) {
      const auto [cell, values] = cell_of(atom, part, featurizer, labels);
      const i32 record = atom.offset * static_cast<i32>(featurizer.cells_a_record());
      if (values > 1) probes.push_back({atom.anchor, record + static_cast<i32>(cell), values});
    }
    // Left and right arcs share no weights.
    if (part == Part::relations) probes.push_back({kTop, kDirection, 2});
  }
  return found;
}

}  // namespace dynfeat::detail
