// Matches and triples as JSON Lines or CSV.
#pragma once

#include "dynfeat/io/csv.hpp"
#include "dynfeat/io/jsonl_writer.hpp"
#include "dynfeat/query/triple_finder.hpp"

namespace dynfeat::detail {

// For one document.
class RowWriter {
 public:
  RowWriter(const Document& doc, const WriteOptions& options, bool is_json, PaddedText& out)
      : doc_(doc.detail()), out_(out), is_json_(is_json), json_(doc, options, out) {}

  static std::string header(std::span<const std::string> nodes) {
    std::string header = "document,sent_id,text,left,right";
    for (const std::string& node : nodes) {
      for (const std::string_view name : kWordCells) header += concat(",", node, ".", name);
    }
    return header + "\n";
  }

  static constexpr std::string_view kTriplesHeader =
      "document,sent_id,text,subject,predicate,object,negated,subject_lemma,predicate_lemma,"
      "object_lemma,subject_entity,object_entity\n";

  void start(SentenceNames& names) {
    words_ = names.words();
    start_.clear();
    if (!is_json_) {
      append_place_cells(names, start_);
      return append_cells({names.typed_text()}, start_);
    }
    start_.append("{\"document\":");
    append_json(names.document(), start_);
    start_.append(",\"sent_id\":");
    append_json(names.comment("sent_id"), start_);
    start_.append(",\"text\":");
    append_json(names.typed_text(), start_);
  }

  void write(std::span<const u32> match, std::span<const std::string> nodes) {
    out_.append(start_.view());
    is_json_ ? out_.append(",\"nodes\":{") : write_context(match);
    for (size_t node = 0; node < match.size(); ++node) {
      const u32 id = match[node], word = words_.start + id - 1;
      if (!is_json_) {
        id > 0 ? append_word_cells(doc_, word, id, out_) : out_.append(",0,__0__,,,,,,,");
        continue;
      }
      if (node > 0) out_.append(',');
      append_json(nodes[node], out_);
      out_.append(':');
      id > 0 ? json_.write_word(word, id) : out_.append(kAnchor);
    }
    out_.append(is_json_ ? "}}\n" : "\n");
  }

  void write(const TripleRow& triple) {
    out_.append(start_.view());
    const std::string_view predicate = triple.predicate_text(doc_, false, predicate_);
    const std::string_view lemma = triple.predicate_text(doc_, true, lemma_);
    const std::string_view negated = triple.is_negated ? "true" : "false";
    if (!is_json_) {
      append_cells({text_of(triple.subject), predicate, text_of(triple.object), negated,
                    lemma_of(triple.subject), lemma, lemma_of(triple.object),
                    entity_of(triple.subject), entity_of(triple.object)},
                   out_);
      return out_.append('\n');
    }
    write_argument(",\"subject\":{\"text\":", triple.subject);
    write_json(",\"predicate\":{\"text\":", predicate);
    write_json(",\"lemma\":", lemma);
    write_argument("},\"object\":{\"text\":", triple.object);
    out_.append(",\"negated\":");
    out_.append(negated);
    out_.append("}\n");
  }

 private:
  static constexpr std::string_view kAnchor =
      R"({"id":0,"form":"__0__","lemma":null,"upos":null,"xpos":null,"feats":null,"head":null,)"
      R"("deprel":null,"ner":null,"start":null,"end":null})";

  // The text on each side of the first node that is a word.
  void write_context(std::span<const u32> match) {
    const auto id = std::ranges::find_if(match, std::identity());
    if (id == match.end()) return out_.append(",,");
    const Span own = doc_.own_place(words_.start + *id - 1);
    const u32 start = doc_.place(words_.start).start, end = doc_.place(words_.end() - 1).end();
    append_cells({trim(doc_.view({start, own.start - start})),
                  trim(doc_.view({own.end(), end - own.end()}))},
                 out_);
  }

  [[nodiscard]] std::string_view text_of(ChunkRow row) const {
    return WordSpan(doc_, row.words).text();
  }
  [[nodiscard]] std::string_view lemma_of(ChunkRow row) const {
    return doc_.label(Task::lemma, row.root);
  }
  [[nodiscard]] std::string_view entity_of(ChunkRow row) const {
    const std::string_view tag = doc_.label(Task::ner, row.root);
    return tag.size() > 2 ? tag.substr(2) : std::string_view();
  }

  // The text must be padded.
  DYNFEAT_INLINE void write_json(std::string_view key, std::string_view text) {
    out_.append(key);
    if (text.data() == nullptr) return out_.append("null");
    out_.end_at(put_json(text, out_.room(6 * text.size() + 2)));
  }

  void write_argument(std::string_view key, ChunkRow row) {
    const WordSpan span(doc_, row.words);
    const size_t start = span.start(), end = span.end();
    write_json(key, doc_.view(doc_.text).substr(start, end - start));
    write_json(",\"lemma\":", lemma_of(row));
    json_.offsets(start, end);
    write_json(",\"entity\":", entity_of(row));
    out_.append('}');
  }

  const Columns& doc_;
  PaddedText& out_;
  bool is_json_;
  JsonlWriter json_;
  Span words_;
  PaddedText start_;  // of each of the sentence's rows
  PaddedText predicate_, lemma_;
};

}  // namespace dynfeat::detail
