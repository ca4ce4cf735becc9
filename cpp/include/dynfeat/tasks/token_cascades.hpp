// The tokeniser's two labellers. One decides the boundary after each unit, where its context leaves
// a doubt, and one decides whether a token is several words.
#pragma once

#include "dynfeat/tasks/labeller.hpp"
#include "dynfeat/tasks/part_model.hpp"
#include "dynfeat/tasks/token_decider.hpp"

namespace dynfeat::detail {

class TokenCascades final : public TokenDecider {
 public:
  // `splits` is null for a language without multiword tokens.
  TokenCascades(const PartModel& boundaries, const PartModel* splits, const WordTables& tables,
                const Decider* boundary_decider, const Decider* split_decider)
      : featurizer_(*boundaries.featurizer),
        contexts_(boundaries.candidates.value()),
        boundary_decider_(boundary_decider),
        split_decider_(split_decider),
        reach_(reach_of(boundaries.templates)) {
    for (u32 context = 0; context < contexts_.sets(); ++context) {
      const Candidates set = contexts_.set(context);
      sure_boundaries_[context] = static_cast<u8>(set.size() == 1 ? set[0] : kDoubt);
    }
    sure_boundaries_[kBoundaryContexts] = kSentenceEnd;
    for (const Template& feature : boundaries.templates) {
      for (const Atom& atom : feature.atoms) {
        if (atom.source == Atom::decoder) note(atom, tables);
      }
      if (history_ == 0 && !has_cues_) ++local_templates_;
    }
    if (boundaries.weights && boundaries.weights->linear() != nullptr)
      local_decider_ = boundary_decider->ending_at(local_templates_);
    if (splits == nullptr) return;
    split_reach_ = reach_of(splits->templates);
    std::tie(split_rules_, split_cell_) = featurizer_.candidates(Part::splits);
    if (split_rules_ == nullptr) fail("damaged model: the splits have no candidates");
  }

  void decide_boundaries(const Columns& doc, TokenizerScratch& s) const override {
    s.lattice.clear();
    for (size_t first = 0, end = 0; known_tokens_ != nullptr && first < s.units.size();
         first = end) {
      while (!s.units[end++].ends_passage) continue;
      s.lattice.add(*known_tokens_, end - first,
                    [&](size_t i) { return doc.view(s.units[first + i].place); });
    }
    for (size_t first = 0; first < s.units.size(); first += kWindow)
      decide_boundaries(doc, first, s);
  }

  void decide_splits(const Columns& doc, TokenizerScratch& s) const override {
    for (size_t first = 0; first < s.tokens.size(); first += kWindow) decide_splits(doc, first, s);
  }

 private:
  // Units or tokens at a time: few enough for their records to stay in the cache.
  static constexpr size_t kWindow = 2048;
  static constexpr u32 kDoubt = 4;

  // A position's label is its boundary or, while that is in doubt, kDoubt more than its context.
  struct Rules {
    const CandidateTable& contexts;
    Records& records;

    [[nodiscard]] Candidates open(const Cursor& cursor) const {
      for (u32& at = cursor.position(); at < cursor.end; ++at) {
        if (records.labels[at] >= kDoubt) return contexts.set(records.labels[at] - kDoubt);
      }
      return {};
    }

    void assign(const Cursor& cursor, u32 label) const { settle(cursor.position()++, label); }

    void settle(u32 position, u32 label) const {
      records[position][kDecided] = static_cast<u16>(label + 1);
      records.labels[position] = label;
    }
  };

  void note(const Atom& atom, const WordTables& tables) {
    if (atom.attribute == "boundaries")
      history_ = (std::max)(history_, static_cast<u32>(-atom.offset));
    if (const auto lattice = TokenLattice::named(atom.attribute, tables))
      known_tokens_ = lattice->first;
    const auto cue = SentenceCues::named(atom.attribute);
    has_cues_ = has_cues_ || cue;
    if (cue) cue_reach_ = (std::max)(cue_reach_, static_cast<u32>(std::abs(atom.offset)));
    if (!cue || cue->table.empty()) return;
    const Featurizer::Attribute& classes = featurizer_.attribute(cue->table);
    if (class_cell_ != kSpace && class_cell_ != classes.cell)
      fail("the templates look for verbs in two tables");
    class_cell_ = classes.cell;
    is_verb_.assign(classes.numbering.size() + 2, 0);
    for (const u32 value : SentenceCues::verb_values()) {
      if (const u16 number = classes.numbering[value]; number <= classes.numbering.size())
        is_verb_[number] = 1;
    }
  }

  // The window's neighbours are present but not decided, so that its edges change no answer.
  void decide_boundaries(const Columns& doc, size_t first, TokenizerScratch& s) const {
    const size_t last = (std::min)(first + kWindow, s.units.size());
    const size_t reach = reach_ + (has_cues_ ? SentenceCues::kReach + 1 : 0);
    const size_t from = first - (std::min)(first, reach);
    describe(doc, from, (std::min)(last + reach, s.units.size()), s);
    const std::span<const u32> doubtful = settle_plain_boundaries(from, first, last, s);
    const std::span<const u32> hard = local_decider_ ? settle_locally(doubtful, s) : doubtful;
    if (has_cues_) add_cues(hard, s);
    s.runs.clear();
    for (const u32 position : hard) {
      if (s.runs.empty() || position >= s.runs.back().end() + history_)
        s.runs.push_back({position, 0});
      s.runs.back().size = position + 1 - s.runs.back().start;
    }
    label_runs(s.runs, s.records, Rules{contexts_, s.records}, *boundary_decider_, s.board);
    for (const u32 position : doubtful)
      s.boundaries[s.item_at[position]] = static_cast<Boundary>(s.records.labels[position]);
  }

  // Nearly every space is in doubt, and decisions that wait for one another leave the board empty.
  // But the first templates read neither earlier boundaries nor cues, and they settle most. So they
  // go first, for all at once, which changes no answer. This lists the rest, which start again.
  // It fills the board itself, since label_runs' cursors would make tokenising a tenth slower.
  std::span<const u32> settle_locally(std::span<const u32> doubtful, TokenizerScratch& s) const {
    Records& records = s.records;
    Board& board = s.board;
    board.start(records[0], records.cells_a_record(), 1);
    auto next = doubtful.begin();
    const auto open = [&](u32 slot) DYNFEAT_INLINE_LAMBDA {
      if (next == doubtful.end()) return;
      board.anchors(slot)[kOwnWord] = *next;
      board.decisions[slot].candidates = contexts_.set(records.labels[*next++] - kDoubt);
      board.open(slot);
    };
    for (u32 slot = 0; slot < Board::kSlots; ++slot) open(slot);
    s.hard.clear();
    while (!board.open().empty()) {
      local_decider_->decide(board);
      for (const u32 slot : board.settled()) {
        const u32 position = board.anchors(slot)[kOwnWord];
        if (const Decision& decision = board.decisions[slot]; decision.stage < local_templates_) {
          Rules{contexts_, records}.settle(position, decision.label);
        } else {
          s.hard.push_back(position);
        }
        open(slot);
      }
    }
    std::ranges::sort(s.hard);
    board.tally.decisions -= s.hard.size();
    return s.hard;
  }

  void describe(const Columns& doc, size_t from, size_t to, TokenizerScratch& s) const {
    Records& records = s.records;
    records.start(featurizer_.cells_a_record(), reach_);
    for (size_t i = from, end = from; i < to; i = end) {
      for (++end; end < to && !s.units[end - 1].ends_passage;) ++end;
      const u32 position = records.add_sentence(narrow(end - i));
      std::string_view* form = &records.forms[position];
      const char* const text = doc.buffer.data();
      for (const Unit& unit : std::span(s.units).subspan(i, end - i))
        *form++ = {text + unit.place.start, unit.place.size};
    }
    featurizer_.describe(records, s.split.spelling);
    for (size_t unit = from; const Span passage : records.sentences()) {
      const Unit* const units = &s.units[unit];
      u16* const cells = records[passage.start];
      const size_t step = records.cells_a_record();
      const auto touches_next = [units](size_t i) DYNFEAT_INLINE_LAMBDA {
        return !units[i].ends_passage && units[i].place.end() == units[i + 1].place.start;
      };
      for (size_t i = 0; i < passage.size; ++i)
        cells[i * step + kSpace] =
            static_cast<u16>(1 + opaque(touches_next(i)) + 2 * u32{units[i].ends_line});
      for (size_t i = 0; known_tokens_ != nullptr && i < passage.size; ++i) {
        for (size_t kind = 0; kind < TokenLattice::kNames.size(); ++kind)
          cells[i * step + kFirstLatticeCell + kind] =
              static_cast<u16>(s.lattice.value(unit + i, kind) + 1);
      }
      unit += passage.size;
    }
  }

  // Only where they will be read.
  void add_cues(std::span<const u32> doubtful, TokenizerScratch& s) const {
    Records& records = s.records;
    const size_t step = records.cells_a_record();
    for (auto next = doubtful.begin(); const Span passage : records.sentences()) {
      if (next == doubtful.end() || *next >= passage.end()) continue;
      u16* const cells = records[passage.start];
      s.cues.read(
          std::span(records.forms).subspan(passage.start, passage.size),
          [=](size_t i) { return cells[i * step + kSpace] == 2; },
          [&](size_t i) {
            return is_verb_[(std::min)(size_t{cells[i * step + class_cell_]},
                                       is_verb_.size() - 1)] != 0;
          });
      for (; next != doubtful.end() && *next < passage.end(); ++next) {
        const u32 own = *next - passage.start;
        for (u32 i = own - (std::min)(own, cue_reach_); i <= own + cue_reach_ && i < passage.size;
             ++i)
          std::ranges::copy(s.cues.at(i), cells + i * step + kFirstCue);
      }
    }
  }

  // Most boundaries follow from the kinds of their two units. This lists the others.
  std::span<const u32> settle_plain_boundaries(size_t from, size_t first, size_t last,
                                               TokenizerScratch& s) const {
    grow(s.doubtful, kWindow + 1);
    grow(s.item_at, s.records.size());
    const Unit* const units = s.units.data();
    size_t i = from, doubtful = 0;
    for (const Span passage : s.records.sentences()) {
      u32 position = passage.start;
      for (; i < first && position < passage.end(); ++i, ++position)
        s.records[position][kDecided] = static_cast<u16>(s.boundaries[i] + 1);
      for (const size_t end = (std::min)(last, i + passage.end() - position); i < end;
           ++i, ++position) {
        u16* const record = s.records[position];
        const u32 context =
            units[i].ends_passage ? kBoundaryContexts : boundary_context(units[i], units[i + 1]);
        const u32 sure = sure_boundaries_[context];
        s.boundaries[i] = static_cast<Boundary>(sure % kDoubt);
        record[kDecided] = static_cast<u16>(sure + 1);
        s.records.labels[position] = sure + sure / kDoubt * context;
        s.item_at[position] = narrow(i);
        s.doubtful[doubtful] = position;
        doubtful += sure / kDoubt;
        s.rules[i] = split_rules_ != nullptr ? sure_rule(record) : 0;
      }
    }
    return std::span(s.doubtful).first(doubtful);
  }

  [[nodiscard]] DYNFEAT_INLINE u32 sure_rule(const u16* record) const {
    const u16 answer = record[split_cell_];
    return split_rules_->sure_label(answer) | (0 - narrow(opaque(!split_rules_->is_sure(answer))));
  }

  // Few tokens are in doubt, so only they and the neighbours that their templates read get records.
  void decide_splits(const Columns& doc, size_t first, TokenizerScratch& s) const {
    const size_t last = (std::min)(first + kWindow, s.tokens.size());
    const auto in_doubt = [&](size_t i) {
      return s.tokens[i].rule == Token::kUnsure && !s.tokens[i].whole;
    };
    s.stretches.clear();
    for (size_t i = first; i < last; ++i) {
      if (!in_doubt(i)) continue;
      size_t from = i, to = i + 1;
      while (from > 0 && i - from < split_reach_ && !s.tokens[from - 1].ends_sentence) --from;
      while (to - i <= split_reach_ && !s.tokens[to - 1].ends_sentence) ++to;
      if (s.stretches.empty() || s.stretches.back().end() <= from)
        s.stretches.push_back({narrow(from), 0});
      s.stretches.back().size = narrow(to) - s.stretches.back().start;
    }
    if (s.stretches.empty()) return;
    Records& records = s.records;
    records.start(featurizer_.cells_a_record(), split_reach_);
    s.doubtful.clear();
    for (const Span stretch : s.stretches) {
      u32 position = records.add_sentence(stretch.size);
      grow(s.item_at, records.size());
      for (u32 i = stretch.start; i < stretch.end(); ++i, ++position) {
        records.forms[position] = doc.view(s.tokens[i].place);
        s.item_at[position] = i;
        if (in_doubt(i) && first <= i && i < last) s.doubtful.push_back(position);
      }
    }
    featurizer_.describe(records, s.split.spelling);
    s.runs.clear();
    for (const u32 position : s.doubtful) {
      records.labels[position] = sure_rule(records[position]);
      if (records.labels[position] == Token::kUnsure) s.runs.push_back({position, 1});
    }
    const auto candidates_at = [&](u32 position) {
      return split_rules_->set(records[position][split_cell_]);
    };
    label_words(s.runs, records, candidates_at, *split_decider_, s.board);
    for (const u32 position : s.doubtful)
      s.tokens[s.item_at[position]].rule = records.labels[position];
  }

  const Featurizer& featurizer_;
  const CandidateTable& contexts_;
  const Decider *boundary_decider_, *split_decider_;
  // How many of the first templates read no boundary and no cue; and the cascade as far as that.
  u32 local_templates_ = 0;
  std::unique_ptr<const Decider> local_decider_;
  // By context, and last for a passage's end: the boundary, or kDoubt.
  std::array<u8, kBoundaryContexts + 1> sure_boundaries_{};
  // How many units away the templates read, and how many back they read boundaries.
  u32 reach_, history_ = 0, cue_reach_ = 0;
  const WordTable* known_tokens_ = nullptr;
  bool has_cues_ = false;
  u32 class_cell_ = kSpace;
  std::vector<u8> is_verb_{0};  // by the value of that cell
  const CandidateTable* split_rules_ = nullptr;
  u32 split_cell_ = 0, split_reach_ = 0;
};

}  // namespace dynfeat::detail
