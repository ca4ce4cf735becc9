// Some sentences, from any number of documents, on their way through the tasks. They are few enough
// for their records to stay in the cache. Its memory only grows.
#pragma once

#include <any>

#include "dynfeat/base/stopwatch.hpp"
#include "dynfeat/cascade/board.hpp"
#include "dynfeat/features/featurizer.hpp"
#include "dynfeat/tasks/explanation.hpp"

namespace dynfeat::detail {

struct BlockSentence {
  Columns* doc;
  SentenceRow* row;
  bool is_dropped = false;  // so the remaining steps need not label it

  [[nodiscard]] u32 first_word() const { return row->words.start; }
  [[nodiscard]] u32 size() const { return row->words.size; }

  [[nodiscard]] bool has_any(Task task) const {
    for (u32 i = 0; i < size() && !doc->labels[index(task)].empty(); ++i) {
      if (doc->label_number(task, first_word() + i) != 0) return true;
    }
    return false;
  }

  [[nodiscard]] bool has_tree() const {
    for (u32 i = 0; i < size(); ++i) {
      if (doc->head(first_word() + i) == kNoHead) return false;
    }
    return true;
  }

  // CoNLL-U cannot tell "none" from "unknown", so there features and entities are given for a whole
  // sentence or not at all.
  [[nodiscard]] bool is_given_whole(Task task) const {
    return (task == Task::ner || (task == Task::feats && doc->origin == Origin::conllu)) &&
           has_any(task);
  }
};

class Block {
 public:
  void clear() {
    sentences.clear();
    order.clear();
    described_ = words_ = 0;
    ++serial_;
  }

  void add(Columns& doc, SentenceRow& row) {
    order.push_back(narrow(sentences.size()));
    sentences.push_back({&doc, &row});
    words_ += row.words.size;
  }

  template <class Keeps>
  void drop_unless(const Keeps& keeps) {
    for (BlockSentence& from : sentences) from.is_dropped = from.is_dropped || !keeps(from);
    std::erase_if(order, [this](u32 number) { return sentences[number].is_dropped; });
  }

  [[nodiscard]] size_t words() const { return words_; }
  // Changes whenever it is cleared.
  [[nodiscard]] u64 serial() const { return serial_; }

  // With the cells of each word's spelling, and of its tags if they are wanted.
  Records& records(const Featurizer& featurizer, bool with_tags) {
    size_t at = 0;
    while (at < described_ && views_[at].featurizer != &featurizer) ++at;
    if (at == described_) describe(featurizer);
    if (with_tags && !std::exchange(views_[at].has_tags, true)) describe_tags(views_[at]);
    current_ = at;
    return views_[at].records;
  }

  // Those that were last asked for.
  [[nodiscard]] Records& records() { return views_[current_].records; }

  // After tags were stored in the documents. One featurizer's records may have them already.
  void tags_have_changed(const Featurizer* known_to = nullptr) {
    for (size_t at = 0; at < described_; ++at)
      views_[at].has_tags = views_[at].featurizer == known_to;
  }

  // The sentence and the number in its document of the word at a position; null for a blank.
  [[nodiscard]] std::pair<const BlockSentence*, u32> word_at(u32 position) {
    const size_t number = records().sentence_at(position);
    if (number == sentences.size()) return {nullptr, 0};
    return {&sentences[number],
            sentences[number].first_word() + position - records().sentences()[number].start};
  }

  // Calls visit(sentence, its positions).
  template <class Visit>
  DYNFEAT_INLINE void each_sentence(const Records& records, const Visit& visit) const {
    for (size_t i = 0; i < sentences.size(); ++i) {
      if (!sentences[i].is_dropped) visit(sentences[i], records.sentences()[i]);
    }
  }

  // So that a text that is timed twice is no quicker the second time.
  void forget_words() {
    for (View& view : views_) view.records.words.forget();
    lemmas.forget();
    own_scratch.reset();
  }

  std::vector<BlockSentence> sentences;
  std::vector<u32> order;  // in which decoders take them
  u32 reach = 1;           // of all the templates that will read it
  size_t cached_words = 16384;

  // What is wanted besides labels.
  double* lookup_seconds = nullptr;
  bool wants_confidence = false;
  Explanation* explanation = nullptr;

  // The tasks' scratch.
  std::array<Board, 2> boards;
  std::vector<Span> spans;
  std::vector<u32> numbers;
  std::vector<std::array<u32, kTagTasks.size()>> given_tags;
  Spelling spelling;
  PaddedText text, other_text, third_text;
  WordCache lemmas{65536};
  std::any own_scratch, parser_scratch;

 private:
  struct View {
    const Featurizer* featurizer = nullptr;
    Records records;
    bool has_tags = false;
  };

  void describe(const Featurizer& featurizer) {
    const Stopwatch watch(lookup_seconds);
    if (described_ == views_.size()) views_.emplace_back().records.words = WordCache(cached_words);
    View& view = views_[described_++];
    view.featurizer = &featurizer;
    view.has_tags = false;
    view.records.start(featurizer.cells_a_record(), reach);
    for (const BlockSentence& from : sentences) {
      const u32 first = view.records.add_sentence(from.size());
      const char* const buffer = from.doc->buffer.data();
      const Span* const forms = &from.doc->forms[from.first_word()];
      std::string_view* const to = &view.records.forms[first];
      for (u32 i = 0, size = from.size(); i < size; ++i)
        to[i] = {buffer + forms[i].start, forms[i].size};
    }
    featurizer.describe(view.records, spelling);
  }

  void describe_tags(View& view) const {
    const Stopwatch watch(lookup_seconds);
    each_sentence(view.records, [&](const BlockSentence& from, Span positions) {
      for (u32 i = 0, word = from.first_word(); i < positions.size; ++i, ++word) {
        const WordTags tags{from.doc->label(Task::upos, word), from.doc->label(Task::xpos, word),
                            from.doc->label(Task::feats, word)};
        view.featurizer->describe_tags(tags, view.records, positions.start + i);
      }
    });
  }

  std::vector<View> views_;
  size_t described_ = 0, current_ = 0, words_ = 0;
  u64 serial_ = 0;
};

// What the steps of one plan are to do.
struct Scope {
  Tasks written;  // those that were asked for, and their prerequisites
  Tasks kept;     // whose labels in the document stay
};

// Runs one part, or the parser's two, on a block.
class Step {
 public:
  Step() = default;
  Step(const Step&) = delete;
  Step& operator=(const Step&) = delete;
  virtual ~Step() = default;

  virtual void run(Block& block) const = 0;
};

template <class Scratch>
Scratch& scratch_in(std::any& holder) {
  auto* found = std::any_cast<Scratch>(&holder);
  return found != nullptr ? *found : holder.emplace<Scratch>();
}

inline void add_confidence(Columns& doc, Task task, u32 word, float lead, size_t templates) {
  Confidence& confidence = doc.confidence[index(task)][word];
  confidence = {(std::min)(confidence.lead, lead), confidence.templates + narrow(templates)};
}

}  // namespace dynfeat::detail
