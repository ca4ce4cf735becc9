#pragma once

#include <algorithm>
#include <limits>

#include "dynfeat/engine/scratch.hpp"

namespace dynfeat::detail {

// Gathers sentences, from any number of documents, and runs a plan's tasks over them. The labellers
// take a block at a time, whose wide records stay in the cache. The parser needs many sentences to
// fill each step, so it collects several blocks, in narrow records of its own.
class Batch {
 public:
  static constexpr size_t kBlockWords = 2048;
  Batch(const Plan& plan, Scratch& scratch) : plan_(plan), s_(scratch) {
    start(plan_.word_features, s_.words);
    s_.trees.sentences.clear();
    if (plan_.parser) start(plan_.parser->layout(), s_.trees);
  }

  void add(Columns& doc) {
    doc.use_names(plan_.model->names());
    const size_t block = (std::min)(plan_.options.batch_words, kBlockWords);
    for (SentenceRow& sentence : doc.sentences) {
      if (sentence.words.size == 0) continue;
      s_.words.add({&doc, &sentence, sentence.words.start,
                    doc.origin == Origin::conllu &&
                        doc.label_number(Task::upos, sentence.words.start) != 0});
      if (s_.words.records.words() >= block) label_block();
      if (s_.trees.records.words() >= plan_.options.batch_words) parse();
    }
  }

  void finish() {
    label_block();
    parse();
  }

 private:
  template <class Layout>
  static void start(const Layout& layout, BatchRecords& batch) {
    layout.start(batch.records);
    batch.sentences.clear();
  }

  void label_block() {
    if (s_.words.sentences.empty()) return;
    if (s_.checkpoint) s_.checkpoint();
    describe();
    for (const Part part : kAllParts) {
      if (task_of(part) != Task::tokenize) label(part);
    }
    if (plan_.parser) hand_to_parser();
    start(plan_.word_features, s_.words);
  }

  void describe() {
    const Stopwatch watch(s_.statistics.timed ? &s_.statistics.lookup_seconds : nullptr);
    s_.words.each_sentence([&](const BatchSentence& from, Span positions) {
      const char* text = from.doc->buffer.data();
      const Span* forms = &from.doc->forms[from.first_word];
      std::string_view* views = &s_.words.records.forms[positions.start];
      for (u32 i = 0; i < positions.size; ++i) views[i] = {text + forms[i].start, forms[i].size};
    });
    plan_.word_features.describe(s_.words.records, s_.lemma.spelling);
  }

  void label(Part part) {
    const Labeller* labeller = plan_.labeller(part);
    if (labeller == nullptr) return;
    const Task task = task_of(part);
    const Stopwatch watch(s_.clock(task));
    Trace* trace = start_trace(0);
    const Contexts starts = contexts(*labeller);
    if (part == Part::upos) kept_upos_ = starts.has_given;
    labeller->run(s_.words.records, starts, s_.labeller, trace);
    s_.collect(part, s_.labeller.board);
    s_.words.each_sentence([&](const BatchSentence& from, Span positions) {
      // In tagged input, no features may be the right answer: a mere prerequisite leaves it so.
      if (part == Part::feats && from.had_upos && !plan_.options.tasks.contains(task)) return;
      store_labels(*labeller, from, positions);
    });
    if (part == Part::upos && plan_.labeller(Part::feats) != nullptr)
      s_.upos_labels.swap(s_.labeller.labels);
    start_confidence(task);
    report(labeller->model(), trace, s_.words);
  }

  Contexts contexts(const Labeller& labeller) {
    const Task task = task_of(labeller.model().part);
    const bool by_upos = task == Task::feats && plan_.labeller(Part::upos) != nullptr;
    const bool keeps =
        !plan_.overwrites(task) && std::any_of(s_.words.sentences.begin(), s_.words.sentences.end(),
                                               [task](const BatchSentence& from) {
                                                 return !from.doc->labels[index(task)].empty();
                                               });
    if (!keeps && !(by_upos && kept_upos_)) return {by_upos ? s_.upos_labels.data() : nullptr};
    grow(s_.contexts, s_.words.records.size());
    s_.words.each_sentence([&](const BatchSentence& from, Span positions) {
      for (u32 i = 0; i < positions.size; ++i) {
        const u32 upos = by_upos ? s_.upos_labels[positions.start + i] : 0;
        s_.contexts[positions.start + i] =
            upos != kGiven ? upos : upos_number(*from.doc, from.first_word + i);
      }
      if (keeps) mark_given(labeller, from, positions);
    });
    return {s_.contexts.data(), keeps};
  }

  [[nodiscard]] u32 upos_number(const Columns& doc, u32 word) const {
    const std::vector<std::string_view>& labels = plan_.labeller(Part::upos)->model().labels;
    return static_cast<u32>(std::find(labels.begin(), labels.end(), doc.label(Task::upos, word)) -
                            labels.begin());
  }

  // CoNLL-U cannot tell "none" from "unknown", so there features and entities are given for a whole
  // sentence or not at all.
  void mark_given(const Labeller& labeller, const BatchSentence& from, Span positions) {
    const Task task = task_of(labeller.model().part);
    const bool by_sentence =
        task == Task::ner || (task == Task::feats && from.doc->origin == Origin::conllu);
    bool whole = false;
    for (u32 i = 0; i < positions.size && by_sentence; ++i) {
      whole = whole || from.doc->label_number(task, from.first_word + i) != 0;
    }
    for (u32 i = 0; i < positions.size; ++i) {
      if (!whole && from.doc->label_number(task, from.first_word + i) == 0) continue;
      s_.contexts[positions.start + i] = kGiven;
      labeller.label_cells().write(s_.words.records[positions.start + i],
                                   from.doc->label(task, from.first_word + i));
    }
  }

  void store_labels(const Labeller& labeller, const BatchSentence& from, Span positions) {
    const PartModel& model = labeller.model();
    const u32* labels = &s_.labeller.labels[positions.start];
    u32* column = &from.doc->column(task_of(model.part))[from.first_word];
    if (model.part == Part::lemma) return store_lemmas(labeller, from, positions, column);
    const u32 first_label = model.first_label;
    for (u32 i = 0; i < positions.size; ++i)
      column[i] = labels[i] == kGiven ? column[i] : first_label + labels[i];
  }

  void store_lemmas(const Labeller& labeller, const BatchSentence& from, Span positions,
                    u32* column) {
    Columns& doc = *from.doc;
    const Lemmatizer& lemmatizer = *plan_.lemmatizer;
    const std::optional<Verdicts> verdicts =
        lemmatizer.stores_lemmas() ? labeller.verdicts() : std::nullopt;
    const u32* scripts = &s_.labeller.labels[positions.start];
    const u32* record = s_.words.records[positions.start];
    const u64* hashes = &s_.words.records.hashes[positions.start];
    const size_t width = s_.words.records.width();
    for (u32 i = 0; i < positions.size; ++i, record += width) {
      if (scripts[i] == kGiven) continue;
      const bool foreseen = verdicts && verdicts->leads_to(record, scripts[i]);
      const std::string_view stored = foreseen ? lemmatizer.stored(record) : "";
      column[i] = doc.own(!stored.empty()
                              ? doc.store_padded(stored)
                              : lemmatizer.recall(doc, doc.forms[from.first_word + i], hashes[i],
                                                  scripts[i], record, s_.lemma, s_.recent_lemmas));
    }
  }

  [[nodiscard]] bool keeps_tree(const BatchSentence& from, u32 words) const {
    if (plan_.overwrites(Task::parse)) return false;
    for (u32 i = 0; i < words; ++i) {
      if (from.doc->head(from.first_word + i) == kNoHead) return false;
    }
    return true;
  }

  void hand_to_parser() {
    const Stopwatch watch(s_.clock(Task::parse));
    start_confidence(Task::parse);
    s_.words.each_sentence([&](const BatchSentence& from, Span positions) {
      if (keeps_tree(from, positions.size)) return;
      const u32 first = s_.trees.add(from);
      plan_.parser->layout().copy(s_.words.records, positions, s_.trees.records[first]);
    });
  }

  void parse() {
    if (s_.trees.sentences.empty()) return;
    const Stopwatch watch(s_.clock(Task::parse));
    ParserScratch& result = s_.parser;
    Trace* moves = start_trace(0);
    Trace* relations = start_trace(1);
    plan_.parser->run(s_.trees.records, result, moves, relations);
    s_.collect(Part::moves, result.moves);
    s_.collect(Part::relations, result.relations);
    const u32 first_label = plan_.model->find(Part::relations)->first_label,
              root = plan_.model->root_label();
    s_.trees.each_sentence([&](const BatchSentence& from, Span positions) {
      Columns& doc = *from.doc;
      doc.heads.resize(doc.forms.size(), kNoHead);
      u32* column = &doc.column(Task::parse)[from.first_word];
      for (u32 i = 0; i < positions.size; ++i) {
        const i32 head = result.heads[positions.start + i];
        doc.heads[from.first_word + i] = head;
        column[i] = head == 0 ? root : first_label + result.labels[positions.start + i];
      }
      from.row->parsed_anew = true;
    });
    report(*plan_.model->find(Part::moves), moves, s_.trees);
    report(*plan_.model->find(Part::relations), relations, s_.trees);
    start(plan_.parser->layout(), s_.trees);
  }

  Trace* start_trace(size_t number) {
    if (!plan_.options.confidence && !s_.observer) return nullptr;
    s_.traces[number].clear();
    s_.traces[number].detailed = static_cast<bool>(s_.observer);
    return &s_.traces[number];
  }

  void start_confidence(Task task) {
    if (!plan_.options.confidence) return;
    s_.words.each_sentence([task](const BatchSentence& from, Span positions) {
      std::vector<Confidence>& column = from.doc->confidence[index(task)];
      column.resize(from.doc->forms.size());
      std::fill_n(&column[from.first_word], positions.size,
                  Confidence{std::numeric_limits<float>::infinity(), 0});
    });
  }

  void report(const PartModel& model, const Trace* trace, const BatchRecords& batch) {
    if (trace == nullptr) return;
    if (s_.observer) s_.observer(model, *trace, batch);
    if (!plan_.options.confidence) return;
    for (const Trace::Step& step : trace->steps) {
      const auto [sentence, word] = batch.locate(step.position);
      Confidence& confidence = sentence->doc->confidence[index(task_of(model.part))][word];
      const float lead = static_cast<float>(step.lead) * model.weights.scale;
      confidence.lead =
          (std::min)(confidence.lead, lead / model.temperatures[step.templates_read - 1]);
      confidence.templates += step.templates_read;
    }
  }

  const Plan& plan_;
  Scratch& s_;
  bool kept_upos_ = false;  // in the present block
};

}  // namespace dynfeat::detail
