// A word's label is found by a walk down a tree of decisions.
#pragma once

#include "dynfeat/legacy/cascade.hpp"

namespace dynfeat::detail::legacy {

class LabelTree {
 public:
  LabelTree(const Part& part, const Layout& layout, Pace pace)
      : cascade(part, layout, pace, part.is_deep),
        cells(layout, part_name(part.part), part.labels.size(), part.labels),
        part_(part),
        question_(layout.cell("question")),
        path_(layout.cell("path")),
        outside_(part.part == detail::Part::ner
                     ? static_cast<u32>(std::ranges::find(part.labels, "O") - part.labels.begin())
                     : ~0U) {}

  const Cascade cascade;
  const LabelCells cells;

  // decide(question, node) returns the index of a lane.
  template <class Decide>
  u32 label(Records& records, u32 position, u32 context, const Decide& decide) const {
    const std::array<u32, kAnchorsALabel> anchors{position, records.reach, records.reach};
    u32 target = part_.start(context);
    while (target >= part_.labels.size()) {
      const size_t number = target - part_.labels.size();
      const TreeNode& node = part_.nodes[number];
      records[position][question_] = node.question;
      records[position][path_] = to_value((number + 1) * kOddA);
      const u32 favoured = node.targets[0] == outside_ ? node.lanes[0] : ~0U;
      target = node.targets[decide(Cascade::Question{anchors.data(), node.lanes, favoured}, node)];
    }
    cells.write(records[position], target);
    return target;
  }

  // A label, or the first of those that a node leads to.
  [[nodiscard]] std::string name_of(u32 target) const {
    if (target < part_.labels.size()) return std::string(part_.labels[target]);
    while (target >= part_.labels.size())
      target = part_.nodes[target - part_.labels.size()].targets[0];
    return concat(part_.labels[target], "\n");
  }

 private:
  const Part& part_;
  u32 question_, path_, outside_;
};

class Labeller final : public Step {
 public:
  Labeller(const Part& part, std::shared_ptr<const Words> words, Pace pace, Scope scope)
      : part_(part),
        task_(task_of(part.part)),
        words_(std::move(words)),
        tree_(part, words_->layout, pace),
        keeps_(scope.kept.contains(task_)),
        upos_cell_(words_->layout.cell("upos")),
        xpos_cell_(words_->layout.cell("xpos")) {}

  void run(Block& block) const override {
    Records& records = words_->records(block, part_.reads);
    for (size_t number = 0; number < block.sentences.size(); ++number)
      label(block, block.sentences[number], records, records.sentences[number]);
    if (is_tagger(part_.part)) block.tags_have_changed();
  }

 private:
  void label(Block& block, const BlockSentence& sentence, Records& records, Span positions) const {
    Columns& doc = *sentence.doc;
    const bool whole = keeps_ && sentence.is_given_whole(task_);
    u32* const column = doc.column(task_).data();
    for (u32 at = positions.start, word = sentence.first_word(), after = 0; at < positions.end();
         ++at, ++word) {
      if (whole || (keeps_ && column[word] != 0)) {
        tree_.cells.write(records[at], doc.label(task_, word));
        continue;
      }
      u32 context = part_.follows.empty() ? 0 : 2 * after + (at + 1 == positions.end() ? 1 : 0);
      if (!part_.contexts.empty())
        context = static_cast<u32>(std::ranges::find(part_.contexts, records[at][upos_cell_]) -
                                   part_.contexts.begin());
      const u32 label =
          tree_.label(records, at, context, [&](Cascade::Question question, const TreeNode& node) {
            return tree_.cascade.decide(
                block, sentence, positions, records, question, [at](u32 /*index*/) { return at; },
                [&](u32 index) { return tree_.name_of(node.targets[index]); });
          });
      after = part_.follows.empty() ? 0 : part_.follows[label];
      column[word] = part_.lemmas
                         ? doc.own(lemma(*part_.lemmas, doc, doc.forms[word], label, records, at))
                         : part_.names[index(task_)][label];
    }
  }

  // A short one is kept in the cache, after its size.
  Span lemma(const Lemmas& lemmas, Columns& doc, Span form, u32 script, Records& records,
             u32 position) const {
    const u32 upos = lemmas.reads_upos() ? records[position][upos_cell_] : 0;
    const u32 xpos = lemmas.reads_xpos() ? records[position][xpos_cell_] : 0;
    records.lemmas.reserve(32);
    const u64 key = scramble(hash_padded(doc.view(form)) ^ words_->layout.identity() ^ script);
    const auto [entry, known] = records.lemmas.find(scramble(key + (u64{upos} << 32 | xpos)));
    if (known && entry[4] != 0) return doc.store({entry + 5, static_cast<u8>(entry[4])});
    const std::string_view made =
        lemmas.lemma(doc.view(form), script, upos, xpos, records.spelling);
    entry[4] = static_cast<char>(made.copy(entry + 5, made.size() <= 27 ? made.size() : 0));
    return made.empty() ? form : doc.store(made);
  }

  const Part& part_;
  Task task_;
  std::shared_ptr<const Words> words_;
  LabelTree tree_;
  bool keeps_;
  u32 upos_cell_, xpos_cell_;
};

}  // namespace dynfeat::detail::legacy
