// The matches or triples of some documents, a piece at a time, since they may be far larger.
#pragma once

#include "common.hpp"
#include "dynfeat/io/conllu_writer.hpp"
#include "dynfeat/query/concordance.hpp"
#include "dynfeat/query/row_writer.hpp"
#include "shared_query.hpp"

namespace dynfeat::bindings {

class Findings {
 public:
  // `numbers` is for Python's own objects, and `sentences` adds the CoNLL-U that they are in.
  enum class Output : u8 { kwic, csv, jsonl, conllu, counts, numbers, sentences };
  static constexpr std::array<std::string_view, 7> kOutputs{
      "kwic", "csv", "jsonl", "conllu", "counts", "numbers", "sentences"};

  struct Settings {
    Output output;
    size_t width;
    bool has_colour, skips_errors;
  };

  // With no query, it finds triples. The documents must outlive it.
  Findings(const std::shared_ptr<SharedQuery>& query, DocumentStream docs, Settings settings)
      : matcher_(query ? query->borrow() : nullptr),
        docs_(std::move(docs)),
        settings_(settings),
        concordance_(settings.width, settings.has_colour) {}

  // Makes the next piece. An error waits until all that came before it is delivered.
  void advance() {
    constexpr size_t kBytes = 4 << 20;
    if (!failure_.empty()) throw Error(failure_);
    text.clear();
    ends.clear();
    counts.clear();
    sentences.clear();
    found = skipped = 0;
    const u64 start = spent();
    while (text.size() < kBytes && spent() - start < Effort::kMostSteps) {
      if (item_ < items_) {
        write_item();
      } else if (!next_sentence()) {
        break;
      }
    }
    steps = spent() - start;
  }

  [[nodiscard]] bool is_finished() const { return is_past_end_ && failure_.empty(); }

  // A match's ids; or a triple's, and its predicate's text and lemma.
  using Row = std::tuple<std::vector<u32>, std::string, std::string>;
  // Its number, document and sent_id, and its rows.
  using FoundIn = std::tuple<u32, std::string, std::string, std::vector<Row>>;

  // Of the present piece.
  PaddedText text;
  std::vector<size_t> ends;                        // of each item in the text
  std::unordered_map<std::string, size_t> counts;  // by the keys' values, each after its size
  std::vector<FoundIn> sentences;
  size_t found = 0, skipped = 0;
  u64 steps = 0;

 private:
  [[nodiscard]] u64 spent() const { return matcher_ ? matcher_->steps() : finder_.steps(); }

  bool next_sentence() {
    while (!names_ || next_ == names_->doc().sentences.size()) {
      rows_.reset();
      if (!docs_.advance()) return !(is_past_end_ = true);
      next_ = 0;
      names_.emplace(docs_.doc().detail(), docs_.options);
      conllu_.emplace(docs_.doc().detail(), docs_.options, text);
      if (settings_.output == Output::conllu) conllu_->write_header();
    }
    if (names_->doc().sentences[next_++].words.size == 0) return true;
    names_->enter(next_ - 1);
    item_ = items_ = 0;
    try {
      find();
    } catch (const Error& error) {
      items_ = 0;
      if (settings_.skips_errors) return ++skipped != 0;
      failure_ = concat(names_->place(), ": ", error.what());
      return false;
    }
    return true;
  }

  void find() {
    if (!matcher_) triples_ = finder_.find(names_->doc(), names_->words());
    const size_t count = matcher_ ? matcher_->find(*names_) : triples_.size();
    const Output output = settings_.output;
    if (count == 0) return;
    if (output == Output::counts) count_keys(count);
    if (output == Output::conllu) name_document();
    if (output == Output::conllu || output == Output::sentences) conllu_->write_sentence(*names_);
    if (output == Output::conllu) ends.resize(ends.size() + count, text.size());
    if (output >= Output::numbers) list_rows(count);
    if (output == Output::kwic) concordance_.start(*names_);
    if (output == Output::csv || output == Output::jsonl) {
      if (!rows_) rows_.emplace(docs_.doc(), docs_.options, output == Output::jsonl, text);
      rows_->start(*names_);
    }
    (output < Output::conllu ? items_ : found) += count;
  }

  // Its first sentence may have been left out.
  void name_document() {
    const std::string_view id = names_->document();
    if (std::exchange(document_, std::string(id)) == id || names_->starts_document()) return;
    text.append(id.empty() ? "# newdoc" : "# newdoc id = ");
    append_field(document_, text);
    text.append('\n');
  }

  void write_item() {
    if (!matcher_) {
      rows_->write(triples_[item_]);
    } else if (settings_.output == Output::kwic) {
      concordance_.write(matcher_->match(item_), matcher_->request().names, text);
    } else {
      rows_->write(matcher_->match(item_), matcher_->request().names);
    }
    ends.push_back(text.size());
    ++item_;
    ++found;
  }

  // A key may meet the limit, so none is counted until all are known.
  void count_keys(size_t count) {
    keys_.bytes.clear();
    key_ends_.clear();
    for (size_t i = 0; i < count; ++i) {
      for (const Key& key : matcher_->request().keys) keys_.text(matcher_->value_of(key, i));
      key_ends_.push_back(keys_.bytes.size());
    }
    for (size_t start = 0; const size_t end : key_ends_) {
      ++counts[keys_.bytes.substr(start, end - start)];
      start = end;
    }
  }

  void list_rows(size_t count) {
    std::vector<Row> rows(count);
    for (size_t i = 0; i < count; ++i) {
      auto& [ids, predicate, lemma] = rows[i];
      if (matcher_) {
        ids.assign(matcher_->match(i).begin(), matcher_->match(i).end());
        continue;
      }
      const TripleRow& triple = triples_[i];
      for (const ChunkRow row : {triple.subject, triple.object})
        ids.insert(ids.end(), {row.root, row.words.start, row.words.end() - 1});
      ids.insert(ids.end(), triple.predicate.begin(), triple.predicate.begin() + triple.words);
      for (u32& id : ids) id -= names_->words().start - 1;
      ids.push_back(triple.is_negated ? 1 : 0);
      predicate = triple.predicate_text(names_->doc(), false, scratch_);
      lemma = triple.predicate_text(names_->doc(), true, scratch_);
    }
    sentences.emplace_back(names_->sentence(), names_->document(), names_->comment("sent_id"),
                           std::move(rows));
  }

  std::shared_ptr<Matcher> matcher_;
  TripleFinder finder_;
  DocumentStream docs_;
  Settings settings_;
  std::string failure_, document_;
  bool is_past_end_ = false;

  // Of the present document and sentence.
  std::optional<SentenceNames> names_;
  std::optional<ConlluWriter> conllu_;
  std::optional<RowWriter> rows_;
  Concordance concordance_;
  u32 next_ = 0;
  size_t item_ = 0, items_ = 0;
  std::span<const TripleRow> triples_;
  ByteWriter keys_;
  std::vector<size_t> key_ends_;
  PaddedText scratch_;
};

}  // namespace dynfeat::bindings
