#pragma once

#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "dynfeat/engine/batch.hpp"
#include "dynfeat/text/document.hpp"

namespace dynfeat {

// Scratch memory: one for each thread, for any number of pipelines. Once it has seen text as long
// as the next, annotating allocates nothing.
class Workspace {
 public:
  // For the library's own use. It is on the heap, so that a workspace suits any stack.
  detail::Scratch& detail() {
    if (!scratch_) scratch_ = std::make_unique<detail::Scratch>();
    return *scratch_;
  }

  Workspace() = default;
  // A copy starts empty.
  Workspace(const Workspace& /*other*/) {}
  Workspace(Workspace&&) = default;
  Workspace& operator=(Workspace other) {
    scratch_.swap(other.scratch_);
    return *this;
  }
  ~Workspace() = default;

 private:
  std::unique_ptr<detail::Scratch> scratch_;
};

// A model and a choice of options. Immutable: threads share one, and copies are cheap.
// Every failure throws dynfeat::Error.
class Pipeline {
 public:
  static Pipeline load(const std::filesystem::path& path, Options options = {}) {
    return {detail::Model::open(path), std::move(options)};
  }

  // Copies the bytes.
  static Pipeline from_bytes(std::string_view bytes, Options options = {}) {
    return {detail::Model::open(detail::MappedBytes::copy_of(bytes), "model"), std::move(options)};
  }

  // The same model, shared, with other options.
  [[nodiscard]] Pipeline with(Options options) const { return {plan_->model, std::move(options)}; }

  [[nodiscard]] const Options& options() const { return plan_->options; }
  [[nodiscard]] Tasks model_tasks() const { return plan_->model->tasks(); }
  // JSON: the model's licence and credit, and each task's data, settings and dev scores.
  [[nodiscard]] std::string_view info() const {
    const detail::ModelFile& file = plan_->model->file();
    return file.has("info") ? file.section("info").bytes : "{}";
  }
  [[nodiscard]] std::string_view isa() const { return detail::isa_name(plan_->isa); }

  // Raw text. Replaces what the document held.
  void annotate(std::string_view text, Document& doc, Workspace& scratch) const {
    tokenize(text, doc, scratch);
    annotate(doc, scratch);
  }

  // Many texts, one document for each. Their sentences share batches, which makes this the fast
  // path for short texts.
  template <class Texts>
  void annotate(const Texts& texts, std::vector<Document>& docs, Workspace& scratch) const {
    docs.resize(std::size(texts));
    auto doc = docs.begin();
    for (const auto& text : texts) {
      try {
        tokenize(text, *doc, scratch);
      } catch (const Error& error) {
        if (docs.size() == 1) throw;
        detail::fail("text ", doc - docs.begin(), ": ", error.what());
      }
      ++doc;
    }
    annotate(std::span(docs), scratch);
  }

  // A document that has its words already: from add_sentence, read_conllu or tokenize.
  void annotate(Document& doc, Workspace& scratch) const { annotate(std::span(&doc, 1), scratch); }

  void annotate(std::span<Document> docs, Workspace& scratch) const {
    detail::Batch batch(*plan_, scratch.detail());
    for (Document& doc : docs) {
      if (doc.detail().origin == detail::Origin::tokens) check_utf8(doc.text());
      batch.add(doc.detail());
    }
    batch.finish();
    Tasks running = plan_->running;
    if (plan_->entity_rules) running.add(Task::ner);
    for (Document& doc : docs) {
      detail::Columns& columns = doc.detail();
      if (const detail::RuleSet* rules = plan_->options.rules.detail()) {
        detail::WordRules& apply = scratch.detail().word_rules;
        if (plan_->has_rules_for(Task::lemma)) apply.set_lemmas(*rules, columns);
        if (plan_->has_rules_for(Task::ner)) apply.set_entities(*rules, columns);
      }
      columns.annotated.add(running);
      if (running.contains(Task::parse)) columns.keeps_trees = !plan_->overwrites(Task::parse);
      if (running.contains(Task::ner)) columns.find_entities();
    }
  }

  // Sentences and words only.
  void tokenize(std::string_view text, Document& doc, Workspace& scratch) const {
    detail::Scratch& s = scratch.detail();
    const detail::Stopwatch watch(s.clock(Task::tokenize));
    check_utf8(text);
    doc.detail().start_from(text, detail::Origin::text);
    plan_->tokenizer->run(doc.detail(), s.tokenizer, s.checkpoint);
    s.collect(Task::tokenize, s.tokenizer.board);
  }

  // For the library's own use; not covered by the compatibility promise.
  Pipeline(std::shared_ptr<const detail::Model> model, Options options,
           const detail::MarginOverrides& margins = {})
      : plan_(std::make_shared<const detail::Plan>(std::move(model), std::move(options), margins)) {
  }
  [[nodiscard]] const detail::Plan& detail() const { return *plan_; }

 private:
  void check_utf8(std::string_view text) const {
    if (plan_->options.allow_invalid_utf8) return;
    if (const size_t at = detail::find_invalid_utf8(text); at != std::string_view::npos) {
      detail::fail("byte ", at, " of the text is not UTF-8; convert it, or set allow_invalid_utf8");
    }
  }

  std::shared_ptr<const detail::Plan> plan_;
};

}  // namespace dynfeat
