#pragma once

#include <algorithm>
#include <limits>

#include "dynfeat/engine/scratch.hpp"

namespace dynfeat::detail {

// Gathers sentences, from any number of documents, and runs a plan's tasks over them.
class Batch {
 public:
  Batch(const Plan& plan, Scratch& scratch) : plan_(plan), s_(scratch) { start(); }

  void add(Columns& doc) {
    doc.use_names(plan_.model->names());
    for (SentenceRow& sentence : doc.sentences) {
      if (sentence.words.size == 0) continue;
      s_.records.add_sentence(sentence.words.size);
      s_.sentences.push_back({&doc, &sentence, sentence.words.start,
                              doc.origin == Origin::conllu &&
                                  doc.label_number(Task::upos, sentence.words.start) != 0});
      if (s_.records.words() >= plan_.options.batch_words) run();
    }
  }

  void run() {
    if (s_.sentences.empty()) return;
    if (s_.checkpoint) s_.checkpoint();
    describe();
    for (const Part part : {Part::upos, Part::xpos, Part::feats, Part::lemma}) label(part);
    if (plan_.parser) parse();
    label(Part::ner);
    start();
  }

 private:
  void start() {
    plan_.word_features.start(s_.records);
    s_.sentences.clear();
  }

  // Calls visit(where the sentence came from, its positions).
  template <class Visit>
  void each_sentence(const Visit& visit) {
    for (size_t i = 0; i < s_.sentences.size(); ++i)
      visit(s_.sentences[i], s_.records.sentences()[i]);
  }

  void describe() {
    const Stopwatch watch(s_.statistics.timed ? &s_.statistics.lookup_seconds : nullptr);
    each_sentence([&](const BatchSentence& from, Span positions) {
      const char* text = from.doc->buffer.data();
      const Span* forms = &from.doc->forms[from.first_word];
      std::string_view* views = &s_.records.forms[positions.start];
      for (u32 i = 0; i < positions.size; ++i) views[i] = {text + forms[i].start, forms[i].size};
    });
    plan_.word_features.describe(s_.records, s_.lemma.spelling);
  }

  void label(Part part) {
    const Labeller* labeller = plan_.labeller(part);
    if (labeller == nullptr) return;
    const Task task = task_of(part);
    const Stopwatch watch(s_.clock(task));
    Trace* trace = start_trace(0);
    labeller->run(s_.records, contexts(*labeller), s_.labeller, trace);
    s_.collect(part, s_.labeller.board);
    each_sentence([&](const BatchSentence& from, Span positions) {
      // In tagged input, no features may be the right answer: a mere prerequisite leaves it so.
      if (part == Part::feats && from.had_upos && !plan_.options.tasks.contains(task)) return;
      store_labels(labeller->model(), from, positions);
    });
    if (part == Part::upos && plan_.labeller(Part::feats) != nullptr)
      s_.upos_labels.swap(s_.labeller.labels);
    start_confidence(task);
    report(labeller->model(), trace);
  }

  // Null in the usual case: nothing is given, and every word starts at the same node.
  const u32* contexts(const Labeller& labeller) {
    const Task task = task_of(labeller.model().part);
    const bool by_upos = task == Task::feats && plan_.labeller(Part::upos) != nullptr;
    const bool keeps =
        !plan_.overwrites(task) &&
        std::any_of(s_.sentences.begin(), s_.sentences.end(), [task](const BatchSentence& from) {
          return !from.doc->labels[index(task)].empty();
        });
    if (!by_upos && !keeps) return nullptr;
    grow(s_.contexts, s_.records.size());
    each_sentence([&](const BatchSentence& from, Span positions) {
      for (u32 i = 0; i < positions.size; ++i) {
        const u32 upos = by_upos ? s_.upos_labels[positions.start + i] : 0;
        s_.contexts[positions.start + i] =
            upos != kGiven ? upos : upos_number(*from.doc, from.first_word + i);
      }
      if (keeps) mark_given(labeller, from, positions);
    });
    return s_.contexts.data();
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
      labeller.label_cells().write(s_.records[positions.start + i],
                                   from.doc->label(task, from.first_word + i));
    }
  }

  void store_labels(const PartModel& model, const BatchSentence& from, Span positions) {
    Columns& doc = *from.doc;
    const u32* labels = &s_.labeller.labels[positions.start];
    u32* column = &doc.column(task_of(model.part))[from.first_word];
    if (model.part != Part::lemma) {
      const u32 first_label = model.first_label;
      for (u32 i = 0; i < positions.size; ++i)
        column[i] = labels[i] == kGiven ? column[i] : first_label + labels[i];
      return;
    }
    for (u32 i = 0; i < positions.size; ++i) {
      if (labels[i] == kGiven) continue;
      column[i] = doc.own(
          plan_.lemma_scripts[labels[i]].apply(doc, doc.forms[from.first_word + i], s_.lemma));
    }
  }

  [[nodiscard]] bool keeps_tree(const BatchSentence& from, u32 words) const {
    if (plan_.overwrites(Task::parse)) return false;
    for (u32 i = 0; i < words; ++i) {
      if (from.doc->head(from.first_word + i) == kNoHead) return false;
    }
    return true;
  }

  void parse() {
    const Stopwatch watch(s_.clock(Task::parse));
    ParserScratch& result = s_.parser;
    result.order.clear();
    for (u32 i = 0; i < s_.sentences.size(); ++i) {
      if (!keeps_tree(s_.sentences[i], s_.records.sentences()[i].size)) result.order.push_back(i);
    }
    Trace* moves = start_trace(0);
    Trace* relations = start_trace(1);
    plan_.parser->run(s_.records, result, moves, relations);
    s_.collect(Part::moves, result.moves);
    s_.collect(Part::relations, result.relations);
    const u32 first_label = plan_.model->find(Part::relations)->first_label,
              root = plan_.model->root_label();
    for (const u32 number : result.order) {
      const Span positions = s_.records.sentences()[number];
      Columns& doc = *s_.sentences[number].doc;
      const u32 first = s_.sentences[number].first_word;
      doc.heads.resize(doc.forms.size(), kNoHead);
      u32* column = &doc.column(Task::parse)[first];
      for (u32 i = 0; i < positions.size; ++i) {
        const i32 head = result.heads[positions.start + i];
        doc.heads[first + i] = head;
        column[i] = head == 0 ? root : first_label + result.labels[positions.start + i];
      }
      s_.sentences[number].row->parsed_anew = true;
    }
    start_confidence(Task::parse);
    report(*plan_.model->find(Part::moves), moves);
    report(*plan_.model->find(Part::relations), relations);
  }

  Trace* start_trace(size_t number) {
    if (!plan_.options.confidence && !s_.observer) return nullptr;
    s_.traces[number].clear();
    s_.traces[number].detailed = static_cast<bool>(s_.observer);
    return &s_.traces[number];
  }

  void start_confidence(Task task) {
    if (!plan_.options.confidence) return;
    each_sentence([task](const BatchSentence& from, Span positions) {
      std::vector<Confidence>& column = from.doc->confidence[index(task)];
      column.resize(from.doc->forms.size());
      std::fill_n(&column[from.first_word], positions.size,
                  Confidence{std::numeric_limits<float>::infinity(), 0});
    });
  }

  void report(const PartModel& model, const Trace* trace) {
    if (trace == nullptr) return;
    if (s_.observer) s_.observer(model, *trace, s_);
    if (!plan_.options.confidence) return;
    for (const Trace::Step& step : trace->steps) {
      const auto [sentence, word] = s_.locate(step.position);
      Confidence& confidence = sentence->doc->confidence[index(task_of(model.part))][word];
      confidence.lead =
          (std::min)(confidence.lead, static_cast<float>(step.lead) * model.weights.unit);
      confidence.templates += step.templates_read;
    }
  }

  const Plan& plan_;
  Scratch& s_;
};

}  // namespace dynfeat::detail
