// The parser's own records, which hold little more than what its templates read.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "dynfeat/base/groups.hpp"
#include "dynfeat/features/featurizer.hpp"

namespace dynfeat::detail {

// A record is the links of ParserCell, and then the attributes, those of ParserAttribute first.
// They have 32 bits for exact tables, and 16 for grouped ones.
class ParserLayout {
 public:
  // `words` describes the records that sentences are copied from.
  ParserLayout(const std::vector<Template>& moves, const std::vector<Template>& relations,
               bool grouped, const Featurizer& words)
      : names_(kParserAttributes.begin(), kParserAttributes.end()),
        grouped_(grouped),
        word_(words.column("word")) {
    // In the order of their first use, so that a stage finds its attributes side by side.
    for (size_t i = 0; i < (std::max)(moves.size(), relations.size()); ++i) {
      if (i < moves.size()) add(moves[i], words);
      if (i >= kGroup && i - kGroup < relations.size()) add(relations[i - kGroup], words);
    }
    for (const Template& feature : relations) add(feature, words);
    const size_t cells = kParserCells + round_up(names_.size(), 2) / (grouped ? 2 : 1);
    width_ = narrow(round_up(cells, kGroup));
  }

  [[nodiscard]] bool grouped() const { return grouped_; }
  [[nodiscard]] u32 width() const { return width_; }
  [[nodiscard]] u32 half(std::string_view name) const {
    const auto number = static_cast<u32>(std::ranges::find(names_, name) - names_.begin());
    return 2 * kParserCells + (grouped_ ? number : 2 * number + 1);
  }

  void start(Records& records) const {
    constexpr u32 kBothHalves = (Records::kBlank >> 16) * 0x10001;
    records.start(width_, padding_, grouped_ ? kBothHalves : Records::kBlank);
  }

  void copy(Records& words, Span sentence, u32* to) const {
    const std::span<const u32> sources(sources_);
    const size_t width = width_, their_width = words.width(), word = word_;
    const u32* from = words[sentence.start];
    for (u32 left = sentence.size; left > 0; --left, to += width, from += their_width) {
      to[kWord] = from[word];
      if (grouped_) {
        char* halves = reinterpret_cast<char*>(to + kParserCells) + 2 * kOwnAttributes;
        for (size_t i = 0; i < sources.size(); ++i)
          std::memcpy(halves + 2 * i, reinterpret_cast<const char*>(from + sources[i]) + 2, 2);
      } else {
        for (size_t i = 0; i < sources.size(); ++i)
          to[i + kParserCells + kOwnAttributes] = from[sources[i]];
      }
    }
  }

 private:
  void add(const Template& feature, const Featurizer& words) {
    for (const Atom& atom : feature.atoms) {
      padding_ = (std::max)(padding_, static_cast<u32>(std::abs(atom.offset)));
      if (std::ranges::count(names_, atom.attribute) != 0) continue;
      names_.push_back(atom.attribute);
      sources_.push_back(words.column(atom.attribute));
    }
  }

  std::vector<std::string> names_;
  std::vector<u32> sources_;  // the cells that the attributes after the parser's own come from
  bool grouped_;
  u32 word_, width_ = 0, padding_ = 1;
};

}  // namespace dynfeat::detail
