#pragma once

#include <span>
#include <string>
#include <vector>

#include "dynfeat/features/label_cells.hpp"
#include "dynfeat/train/learner.hpp"

namespace dynfeat::detail {

// Sentences as records, with their right answers. Lessons copy a sentence out, so that learners on
// several threads can share one set.
class Examples {
 public:
  explicit Examples(Needs needs) : needs_(std::move(needs)) {}

  // The document's labels stand for what earlier tasks predicted. `answers` has two numbers for
  // each word. Each part of a corpus may bring its own tables, counted without it.
  void add(const Columns& doc, const WordTables& tables, std::span<const u32> answers) {
    if (answers.size() != 2 * doc.forms.size()) fail("expected two answers for each word");
    const Featurizer featurizer(needs_, tables, Lexicon());
    if (records_.size() == 0) featurizer.start(records_);
    const size_t first = records_.sentences().size();
    for (const SentenceRow& sentence : doc.sentences) {
      const u32 start = records_.add_sentence(sentence.words.size);
      answers_.resize(2 * size_t{records_.size()});
      for (u32 i = 0; i < sentence.words.size; ++i)
        records_.forms[start + i] = doc.view(doc.forms[sentence.words.start + i]);
      std::copy_n(answers.data() + 2 * size_t{sentence.words.start},
                  2 * size_t{sentence.words.size}, &answers_[2 * size_t{start}]);
    }
    Spelling spelling;
    featurizer.describe(records_, spelling, first);
    for (const Part part : {Part::upos, Part::xpos, Part::feats}) {
      const LabelCells cells(featurizer, part, {});
      for (size_t i = 0; i < doc.sentences.size(); ++i) {
        const Span words = doc.sentences[i].words;
        for (u32 j = 0; j < words.size; ++j) {
          cells.write(records_[records_.sentences()[first + i].start + j],
                      doc.label(task_of(part), words.start + j));
        }
      }
    }
  }

  [[nodiscard]] size_t size() const { return records_.sentences().size(); }

  // Makes sentence `number` the only one in `to`, and returns its answers.
  std::span<const u32> copy(size_t number, Records& to) {
    if (number >= size()) fail("there is no example ", number);
    const Span from = records_.sentences()[number];
    to.start(records_.width(), needs_.padding);
    const u32 start = to.add_sentence(from.size);
    std::copy_n(records_[from.start], size_t{from.size} * records_.width(), to[start]);
    return {answers_.data() + 2 * size_t{from.start}, 2 * size_t{from.size}};
  }

 private:
  Needs needs_;
  Records records_;
  std::vector<u32> answers_;
};

// Takes a Learner's place to write lessons down, for searches that fit many models to them.
struct LessonLog {
  size_t templates, lanes;
  std::vector<u64> keys{};
  std::vector<u8> legal{}, gold{};

  Answer learn(const Lesson& lesson) {
    if (lesson.gold.empty()) return {0, 0};
    keys.insert(keys.end(), lesson.keys, lesson.keys + templates);
    for (size_t i = 0; i < lanes; ++i) legal.push_back(lesson.legal[i] == 0 ? 1 : 0);
    gold.resize(legal.size());
    for (const u32 lane : lesson.gold) gold[gold.size() - lanes + lane] = 1;
    return {lesson.gold[0], lesson.gold[0]};
  }
};

}  // namespace dynfeat::detail
