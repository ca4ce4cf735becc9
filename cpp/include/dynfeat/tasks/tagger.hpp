// UPOS, XPOS and features, or some of them, as one label. Only a word's candidates are scored, so a
// word that has one costs only its lookup.
#pragma once

#include <unordered_map>

#include "dynfeat/tasks/block.hpp"
#include "dynfeat/tasks/codecs.hpp"
#include "dynfeat/tasks/labeller.hpp"
#include "dynfeat/tasks/part_model.hpp"

namespace dynfeat::detail {

class Tagger final : public Step {
 public:
  Tagger(const PartModel& model, Scope scope, const Decider& decider)
      : model_(model),
        featurizer_(*model.featurizer),
        scope_{scope.written.among(model.tasks), scope.kept.among(model.tasks)},
        decider_(decider),
        every_label_(every_label(model.labels.size())) {
    std::tie(table_, answer_cell_) = featurizer_.candidates(model.part);
    for (size_t label = 0; label < model.labels.size(); ++label) add_label(label);
    own_cells_.resize(featurizer_.tag_cells(),
                      model.tasks.contains_all(featurizer_.tags()) ? 0xFFFF : 0);
    for (const Featurizer::Attribute& attribute : featurizer_.attributes()) {
      if (!attribute.of_spelling && model.tasks.contains_all(tags_read_by(attribute.name)))
        own_cells_[attribute.cell - kDecoderCells] = 0xFFFF;
    }
    for (const Probes& probes : model.probes)
      looks_ahead_ = looks_ahead_ ||
                     std::ranges::any_of(probes, [this](Probe probe) { return is_ahead(probe); });
    for (size_t set = 0; looks_ahead_ && table_ != nullptr && set < table_->sets(); ++set)
      set_verbs_.push_back(verbs_among(table_->set(set)));
  }

  void run(Block& block) const override {
    Records& records = block.records(featurizer_, !model_.reads.empty());
    const Given given = find_given(block, records);
    if (given == Given::all) return;
    block.spans.clear();
    for (const u32 number : block.order) block.spans.push_back(records.sentences()[number]);
    for (size_t i = 0; looks_ahead_ && i < block.spans.size(); ++i)
      look_ahead(records, block.spans[i]);
    const Rules rules{*this,
                      records[0],
                      records.cells_a_record(),
                      records.labels.data(),
                      records.nobody(),
                      given == Given::some ? &block : nullptr};
    label_runs(block.spans, records, rules, decider_, block.boards[0]);
    for (size_t column = 0; column < kTagTasks.size(); ++column) {
      if (scope_.written.contains(kTagTasks[column])) store(block, records, column, given);
    }
    const bool has_all = given == Given::none && scope_.written.contains_all(featurizer_.tags());
    block.tags_have_changed(has_all ? &featurizer_ : nullptr);
  }

 private:
  enum class Given : u8 { none, some, all };
  enum Role : u8 { kNoRole, kVerb, kClauseMarker, kMaybeComma };
  // A given tag that the model does not know.
  static constexpr u32 kStrange = ~0U;

  struct Rules {
    const Tagger& tagger;
    u16* cells;
    size_t cells_a_record;
    u32* labels;
    u32 nobody;
    Block* with_given;

    [[nodiscard]] DYNFEAT_INLINE Candidates open(const Cursor& cursor) const {
      const CandidateTable* const table = tagger.table_;
      while (cursor.position() < cursor.end) {
        const u16 answer = cells[cursor.position() * cells_a_record + tagger.answer_cell_];
        if (with_given != nullptr) [[unlikely]] {
          const Candidates found = tagger.narrowed(answer, *with_given, cursor);
          if (found.size() > 1) return found;
          assign(cursor, found[0]);
        } else if (table == nullptr) {
          return Candidates(tagger.every_label_.data());
        } else if (table->is_sure(answer)) {
          assign(cursor, table->sure_label(answer));
        } else {
          return table->set(answer);
        }
      }
      return {};
    }

    DYNFEAT_INLINE void assign(const Cursor& cursor, u32 label) const {
      using Eight = std::array<u64, 2>;
      const u32 position = cursor.position()++;
      u16* const record = cells + position * cells_a_record;
      const size_t count = tagger.own_cells_.size();
      for (size_t at = 0; at < count; at += 8) {
        auto merged = load<Eight>(record + kDecoderCells + at);
        const auto own = load<Eight>(&tagger.own_cells_[at]),
                   values = load<Eight>(&tagger.cells_[label * count + at]);
        for (size_t i = 0; i < 2; ++i) merged[i] = (merged[i] & ~own[i]) | (values[i] & own[i]);
        std::memcpy(record + kDecoderCells + at, &merged, sizeof merged);
      }
      labels[position] = label;
      // Stores that a word with no role does not need go to its own anchor, which is then put back.
      const u32 role = tagger.roles_[label];
      const size_t anchor =
          role - opaque(role == kMaybeComma) *
                     (1 + 2 * opaque(record[tagger.featurizer_.mark_cell()] != kCommaMark));
      cursor.anchors[2 * opaque(role == kVerb)] = nobody;
      cursor.anchors[anchor] = position;
      cursor.position() = position + 1;
    }
  };

  void add_label(size_t label) {
    WordTags tags;
    for (size_t column = 0; column < tags.size(); ++column) {
      const Task task = kTagTasks[column];
      tags[column] = model_.field(label, task);
      if (scope_.kept.contains(task))
        numbers_[column].emplace(hash_text(decode_label(task, tags[column])),
                                 model_.names[index(task)][label]);
    }
    cells_.resize(cells_.size() + featurizer_.tag_cells());
    featurizer_.describe_tags(tags, &cells_[label * featurizer_.tag_cells()]);
    const Category category(tags);
    roles_.push_back(category.is_verb()                                  ? kVerb
                     : category.coordinates() || category.subordinates() ? kClauseMarker
                     : category.is_punctuation()                         ? kMaybeComma
                                                                         : kNoRole);
    label_verbs_.push_back(category.is_finite_verb() ? kSurelyFinite : 0);
  }

  // `ahead` says how many of the later words may be finite verbs, and how many must be, up to three
  // of each.
  static constexpr u8 kMaybeFinite = 1, kSurelyFinite = 4;

  [[nodiscard]] bool is_ahead(Probe probe) const {
    return (probe.cell - kAhead) % static_cast<i32>(featurizer_.cells_a_record()) == 0;
  }

  [[nodiscard]] u8 verbs_among(Candidates set) const {
    const auto finite =
        std::ranges::count_if(set, [this](u32 label) { return label_verbs_[label] != 0; });
    return finite == 0 ? 0 : finite == set.size() ? kSurelyFinite : kMaybeFinite;
  }

  void look_ahead(Records& records, Span sentence) const {
    u32 maybe = 0, surely = 0;
    for (u32 position = sentence.end(); position-- > sentence.start;) {
      u16* const record = records[position];
      record[kAhead] = static_cast<u16>((std::min)(maybe, 3U) + 4 * (std::min)(surely, 3U));
      if (table_ == nullptr) continue;
      const u16 answer = record[answer_cell_];
      const u8* const kinds[2]{set_verbs_.data() + (std::min)(size_t{answer}, set_verbs_.size()),
                               &label_verbs_[table_->sure_label(answer)]};
      const u32 kind = *kinds[opaque(table_->is_sure(answer))];
      maybe += kind % kSurelyFinite;
      surely += kind / kSurelyFinite;
    }
  }

  // Notes each word's given tags, as numbers among the model's names.
  Given find_given(Block& block, const Records& records) const {
    const auto has_any = [this](const BlockSentence& from) {
      return std::ranges::any_of(
          kTagTasks, [&](Task task) { return scope_.kept.contains(task) && from.has_any(task); });
    };
    if (scope_.kept.empty() || std::ranges::none_of(block.sentences, has_any)) return Given::none;
    block.given_tags.assign(records.size(), {});
    bool all = true;
    for (size_t column = 0; column < kTagTasks.size(); ++column) {
      const Task task = kTagTasks[column];
      block.each_sentence(records, [&](const BlockSentence& from, Span positions) {
        const bool whole = from.is_given_whole(task);
        for (u32 i = 0, word = from.first_word(); i < positions.size; ++i, ++word) {
          u32& number = block.given_tags[positions.start + i][column];
          if (scope_.kept.contains(task) && (whole || from.doc->label_number(task, word) != 0)) {
            const auto found = numbers_[column].find(hash_text(from.doc->label(task, word)));
            number =
                found != numbers_[column].end() && found->second != 0 ? found->second : kStrange;
          }
          all = all && (number != 0 || !scope_.written.contains(task));
        }
      });
    }
    return all ? Given::all : Given::some;
  }

  // The word's candidates that agree with its given tags; or any label that does; or else the same
  // for fewer of those tags.
  DYNFEAT_NOINLINE Candidates narrowed(u16 answer, Block& block, const Cursor& cursor) const {
    std::vector<u32>& found = block.boards[0].start_candidates(cursor.slot);
    std::array given = block.given_tags[cursor.position()];
    std::ranges::replace(given, kStrange, 0U);
    const auto add_if_it_agrees = [&](u32 label) {
      for (size_t column = 0; column < given.size(); ++column) {
        if (given[column] != 0 && given[column] != model_.names[index(kTagTasks[column])][label])
          return;
      }
      found.push_back(label);
    };
    for (size_t column = given.size();; given[--column] = 0) {
      if (table_ != nullptr) table_->each_label(answer, add_if_it_agrees);
      for (u32 label = 0, labels = found.size() == 1 ? narrow(model_.labels.size()) : 0;
           label < labels; ++label)
        add_if_it_agrees(label);
      if (found.size() > 1) break;
    }
    Candidates::finish(found);
    return Candidates(found.data());
  }

  void store(Block& block, const Records& records, size_t column, Given given) const {
    const u32* const names = model_.names[index(kTagTasks[column])].data();
    block.each_sentence(records, [&](const BlockSentence& from, Span positions) {
      const u32* const labels = &records.labels[positions.start];
      u32* const to = &from.doc->column(kTagTasks[column])[from.first_word()];
      for (u32 i = 0; i < positions.size; ++i) {
        if (given == Given::none || block.given_tags[positions.start + i][column] == 0)
          to[i] = names[labels[i]];
      }
    });
  }

  const PartModel& model_;
  const Featurizer& featurizer_;
  Scope scope_;
  const Decider& decider_;
  const CandidateTable* table_ = nullptr;
  u32 answer_cell_ = 0;
  std::vector<u32> every_label_;
  // The tags' cells for each label, and ones in those that follow from its own tasks alone.
  std::vector<u16> cells_, own_cells_;
  std::vector<Role> roles_;
  bool looks_ahead_ = false;
  std::vector<u8> label_verbs_, set_verbs_;
  // From the hash of a tag's text to its number among the model's names.
  std::array<std::unordered_map<u64, u32>, kTagTasks.size()> numbers_;
};

}  // namespace dynfeat::detail
