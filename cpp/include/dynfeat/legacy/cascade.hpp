// One decision at a time, as the paper has it.
#pragma once

#include "dynfeat/legacy/records.hpp"
#include "dynfeat/simd/scalar.hpp"
#include "dynfeat/tasks/block.hpp"

namespace dynfeat::detail::legacy {

struct Pace {
  size_t speed;  // 0 never stops early
  std::optional<double> margin;
  double entity_bias;
};

class Cascade {
 public:
  struct Question {
    const u32* anchors;  // positions
    std::span<const u32> lanes;
    u32 favoured = ~0U;  // the lane that the entity bias goes against
  };
  struct Answer {
    u32 index;  // among the lanes
    float lead;
    size_t templates;
  };

  // With `by_question`, every key also holds the `question` of anchor 0.
  Cascade(const Part& part, const Layout& layout, Pace pace, bool by_question)
      : part_(part), weights_(part.weights) {
    for (const Template& feature : part.templates) {
      for (const Atom& atom : feature.atoms) {
        const u32 cell = layout.cell(atom.attribute, atom.source == Atom::spelling);
        probes_.push_back(
            {atom.anchor, atom.offset * static_cast<i32>(layout.width()) + static_cast<i32>(cell)});
      }
      if (by_question) probes_.push_back({0, static_cast<i32>(layout.cell("question"))});
      ends_.push_back(narrow(probes_.size()));
      margins_.push_back(margin_after(margins_.size() + 1, pace));
    }
    bias_ = static_cast<i16>(
        -std::clamp(pace.entity_bias / static_cast<double>(weights_.scale), -1e3, 1e3));
  }

  // Calls seen(scores by lane) after each template.
  template <class Seen>
  Answer decide(Records& records, Question question, Tally& tally, const Seen& seen) const {
    std::array<i16, 1024> scores;
    std::array<u64, 128> keys;
    std::array<const char*, 128> rows;
    std::fill_n(scores.begin(), round_up(weights_.lanes, 16), i16{0});
    if (question.favoured != ~0U) scores[question.favoured] = bias_;
    ++tally.decisions;
    for (size_t read = 0, fetched = 0;; ++read) {
      if (read == fetched)
        fetched = fetch(records, question.anchors, read, keys.data(), rows.data());
      weights_.add(read, keys[read], rows[read], scores.data());
      seen(scores.data());
      if (margins_[read] == kNever) continue;
      const Leaders choice = choose(scores.data(), question.lanes);
      if (choice.lead() < margins_[read]) continue;
      tally.templates += read + 1;
      return {choice.index(), log_odds(choice.lead(), read), read + 1};
    }
  }

  // Also notes the decision's confidence and its explanation, if those are wanted. subject(answer)
  // is the position that it is about, and name(index) that of a lane.
  template <class Subject, class Name>
  u32 decide(Block& block, const BlockSentence& sentence, Span positions, Records& records,
             Question question, const Subject& subject, const Name& name) const {
    Tally& tally = block.boards[part_.part == detail::Part::relations ? 1 : 0].tally;
    const Answer answer = decide(records, question, tally, [](const i16* /*scores*/) {});
    const auto word_at = [&](u32 position) {
      return position - positions.start < positions.size
                 ? static_cast<i32>(sentence.first_word() + position - positions.start)
                 : -1;
    };
    const Task task = task_of(part_.part);
    const auto word = static_cast<u32>(word_at(subject(answer.index)));
    if (block.wants_confidence)
      add_confidence(*sentence.doc, task, word, answer.lead, answer.templates);
    if (block.explanation != nullptr && block.explanation->task == task &&
        word < block.explanation->words) {
      Explanation::Decision& explained = block.explanation->decisions.emplace_back(
          Explanation::Decision{part_.part, part_.part == detail::Part::relations, word, {}});
      for (u32 i = 0; i < question.lanes.size(); ++i) explained.candidates.push_back(name(i));
      explain(records, question, word_at, explained);
    }
    return answer.index;
  }

 private:
  static constexpr i32 kNever = std::numeric_limits<i32>::max();

  struct Probe {
    u32 anchor;
    i32 cell;
  };

  [[nodiscard]] i32 margin_after(size_t read, Pace pace) const {
    if (read == part_.templates.size()) return 0;
    if (read < part_.folded ||
        (read > weights_.exact && (read - weights_.exact) % Weights::kGroup != 0))
      return kNever;
    double steps = kNever;
    if (pace.margin) {
      steps = std::ceil(*pace.margin * static_cast<double>(part_.temperatures[read - 1]) /
                        static_cast<double>(weights_.scale));
    } else if (pace.speed != 0 && !part_.margins[0].empty()) {
      steps = part_.margins[pace.speed - 1][read - 1];
    }
    return steps > Part::kLargestMargin ? kNever : static_cast<i32>(steps);
  }

  [[nodiscard]] float log_odds(i32 lead, size_t number) const {
    return static_cast<float>(lead) * weights_.scale / part_.temperatures[number];
  }

  static Leaders choose(const i16* scores, std::span<const u32> lanes) {
    return Scalar::choose_by(narrow(lanes.size()), [&](u32 i) { return scores[lanes[i]]; });
  }

  // An exact template sums whole cells, and any other sums their high halves.
  [[nodiscard]] u64 key(const u32* cells, size_t width, const u32* anchors, size_t number) const {
    static constexpr std::array<i16, 8> kShort{25033, -30211, 19477, -21739,
                                               28657, -17389, 32003, -26951};
    static constexpr std::array kLong{scramble(1) | 1, scramble(2) | 1, scramble(3) | 1,
                                      scramble(4) | 1, scramble(5) | 1, scramble(6) | 1,
                                      scramble(7) | 1, scramble(8) | 1};
    const std::span own =
        std::span(probes_).subspan(ends_[number], ends_[number + 1] - ends_[number]);
    const auto value = [&](size_t i) {
      return cells[static_cast<i64>(anchors[own[i].anchor] * width) + own[i].cell];
    };
    u64 sum = 0;
    if (number < weights_.exact) {
      for (size_t i = 0; i < own.size(); ++i) sum += value(i) * kLong[i];
    } else {
      for (size_t i = 0; i < own.size(); ++i)
        sum += static_cast<u64>(static_cast<i16>(value(i) >> 16) * kShort[i]);
    }
    return sum;
  }

  // The rows up to the next margin, so that their cache misses overlap. Returns where it stopped.
  size_t fetch(Records& records, const u32* anchors, size_t first, u64* keys,
               const char** rows) const {
    size_t end = first;
    do {
      weights_.prefetch_bucket(end, keys[end] = key(records[0], records.width, anchors, end));
    } while (margins_[end++] == kNever);
    for (size_t i = first; i < end; ++i) prefetch(rows[i] = weights_.place(i, keys[i]));
    return end;
  }

  template <class WordAt>
  void explain(Records& records, Question question, const WordAt& word_at,
               Explanation::Decision& explained) const {
    std::vector<i16> before(question.lanes.size());
    Tally unused;
    decide(records, question, unused, [&](const i16* scores) {
      const size_t number = explained.steps.size();
      const Leaders choice = choose(scores, question.lanes);
      Explanation::Step step{{}, {}, choice.index(), log_odds(choice.lead(), number)};
      for (const Atom& atom : part_.templates[number].atoms)
        step.words.push_back(
            word_at(question.anchors[atom.anchor] + static_cast<u32>(atom.offset)));
      for (size_t i = 0; i < before.size(); ++i) {
        const i16 score = scores[question.lanes[i]];
        step.added.push_back(static_cast<float>(score - std::exchange(before[i], score)) *
                             weights_.scale);
      }
      explained.steps.push_back(std::move(step));
    });
  }

  const Part& part_;
  const Weights& weights_;
  std::vector<Probe> probes_;
  std::vector<u32> ends_{0};  // of each template's probes, after a 0
  std::vector<i32> margins_;
  i16 bias_ = 0;
};

// What the parts of one plan share: their records of a block, with the tags of its documents.
class Words {
 public:
  Words(const std::vector<const Part*>& parts, const WordTables& tables, const LabelNames& names)
      : layout(parts, tables) {
    for (const Task task : kTagTasks) tags_.emplace_back(layout, name(task), names.size(), names);
  }

  const Layout layout;

  Records& records(Block& block, Tasks reads) const {
    auto& records = scratch_in<Records>(block.own_scratch);
    if (std::exchange(records.block, block.serial()) != block.serial()) {
      const Stopwatch watch(block.lookup_seconds);
      layout.start(records);
      for (const BlockSentence& from : block.sentences)
        layout.add_sentence(records, from.size(), [&](size_t i) {
          return from.doc->view(from.doc->forms[from.first_word() + i]);
        });
    }
    for (size_t column = 0; column < tags_.size(); ++column) {
      for (size_t number = 0; reads.contains(kTagTasks[column]) && number < block.sentences.size();
           ++number) {
        const BlockSentence& from = block.sentences[number];
        for (u32 i = 0; i < from.size(); ++i)
          write_tag(column, *from.doc, from.first_word() + i,
                    records[records.sentences[number].start + i]);
      }
    }
    return records;
  }

 private:
  void write_tag(size_t column, const Columns& doc, u32 word, u32* record) const {
    const u32 label = doc.label_number(kTagTasks[column], word);
    (label & kOwnLabel) != 0 ? tags_[column].write(record, doc.label(kTagTasks[column], word))
                             : tags_[column].write(record, label);
  }

  std::vector<LabelCells> tags_;
};

}  // namespace dynfeat::detail::legacy
