// The tokeniser's decisions, a passage or a sentence at a time.
#pragma once

#include "dynfeat/legacy/labeller.hpp"
#include "dynfeat/tasks/token_decider.hpp"

namespace dynfeat::detail::legacy {

class Tokens final : public TokenDecider {
 public:
  Tokens(const Part& boundaries, const Part* splits, const WordTables& tables, Pace pace)
      : layout_(splits != nullptr ? std::vector{&boundaries, splits} : std::vector{&boundaries},
                tables),
        boundaries_(boundaries, layout_, pace),
        space_(layout_.cell("space")) {
    if (splits != nullptr) splits_.emplace(*splits, layout_, pace);
    for (const std::string& name : layout_.others()) {
      if (const auto cue = SentenceCues::named(name)) {
        cue_cells_[cue->kind] = layout_.cell(name);
        if (!cue->table.empty()) class_cell_ = layout_.cell(cue->table, true);
      } else if (const auto lattice = TokenLattice::named(name, tables)) {
        known_tokens_ = lattice->first;
        lattice_cells_.emplace_back(layout_.cell(name), lattice->second);
      }
    }
  }

  void decide_boundaries(const Columns& doc, TokenizerScratch& s) const override {
    auto& records = scratch_in<Records>(s.own_scratch);
    for (size_t first = 0, end = 0; first < s.units.size(); first = end) {
      while (!s.units[end++].ends_passage) continue;
      const std::span units = std::span(s.units).subspan(first, end - first);
      for (Unit& unit : units) unit.ends_line = false;  // to these models it is a space
      const u32 start = describe(doc, units, records, s);
      for (u32 i = 0; i + 1 < units.size(); ++i)
        s.boundaries[first + i] = static_cast<Boundary>(
            label(boundaries_, records, start + i, boundary_context(units[i], units[i + 1]), s));
      s.boundaries[end - 1] = kSentenceEnd;
    }
    std::fill_n(s.rules.begin(), s.units.size(), Token::kUnsure);
  }

  void decide_splits(const Columns& doc, TokenizerScratch& s) const override {
    auto& records = scratch_in<Records>(s.own_scratch);
    for (size_t first = 0, end = 0; splits_ && first < s.tokens.size(); first = end) {
      while (!s.tokens[end++].ends_sentence) continue;
      layout_.start(records);
      const u32 start =
          layout_
              .add_sentence(records, end - first,
                            [&](size_t i) { return doc.view(s.tokens[first + i].place); })
              .start;
      for (u32 i = 0; i < end - first; ++i) {
        if (!s.tokens[first + i].whole)
          s.tokens[first + i].rule = label(*splits_, records, start + i, 0, s);
      }
    }
  }

 private:
  static u32 label(const LabelTree& tree, Records& records, u32 position, u32 context,
                   TokenizerScratch& s) {
    return tree.label(
        records, position, context, [&](Cascade::Question question, const TreeNode& /*node*/) {
          return tree.cascade.decide(records, question, s.board.tally, [](const i16* /*scores*/) {})
              .index;
        });
  }

  static u32 value_of(u32 count) { return to_value((count + u64{1}) * kOddA); }

  // Returns the first unit's position.
  u32 describe(const Columns& doc, std::span<const Unit> units, Records& records,
               TokenizerScratch& s) const {
    std::vector<std::string_view>& forms = s.records.forms;
    grow(forms, units.size());
    for (size_t i = 0; i < units.size(); ++i) forms[i] = doc.view(units[i].place);
    const auto form_at = [&](size_t i) { return forms[i]; };
    const auto touches_next = [&](size_t i) {
      return i + 1 < units.size() && units[i].place.end() == units[i + 1].place.start;
    };
    layout_.start(records);
    const u32 start = layout_.add_sentence(records, units.size(), form_at).start;
    s.lattice.clear();
    if (known_tokens_ != nullptr) s.lattice.add(*known_tokens_, units.size(), form_at);
    for (size_t i = 0; i < units.size(); ++i) {
      records[start + i][space_] = to_value(touches_next(i) ? kOddB : kOddC);
      for (const auto& [cell, kind] : lattice_cells_)
        records[start + i][cell] = value_of(s.lattice.value(i, kind));
    }
    if (cue_cells_ == decltype(cue_cells_){}) return start;
    s.cues.read(std::span(forms).first(units.size()), touches_next, [&](size_t i) {
      return class_cell_ != 0 && std::ranges::count(verbs_, records[start + i][class_cell_]) != 0;
    });
    for (u32 i = 0; i < units.size(); ++i) {
      for (size_t kind = 0; const u32 count : s.cues.at(i)) {
        if (const u32 cell = cue_cells_[kind++]; cell != 0)
          records[start + i][cell] = value_of(count);
      }
    }
    return start;
  }

  Layout layout_;
  LabelTree boundaries_;
  std::optional<LabelTree> splits_;
  u32 space_, class_cell_ = 0;
  std::array<u32, SentenceCues::kNames.size()> cue_cells_{};  // 0 for one that is not read
  std::array<u32, 8> verbs_ = SentenceCues::verb_values();
  const WordTable* known_tokens_ = nullptr;
  std::vector<std::pair<u32, size_t>> lattice_cells_;
};

}  // namespace dynfeat::detail::legacy
