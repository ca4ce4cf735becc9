// A sentence's document, sent_id and text: those that its CoNLL-U has, or would be written with.
#pragma once

#include "dynfeat/io/treebank_text.hpp"
#include "dynfeat/io/writing.hpp"

namespace dynfeat::detail {

// The document and the options must outlive it. Views last until the next sentence is entered.
class SentenceNames {
 public:
  SentenceNames(const Columns& doc, const WriteOptions& options)
      : doc_(doc), options_(options), outline_(options.outline), lines_(options.lines) {}

  // For each sentence that has words, in order.
  void enter(u32 sentence) {
    sentence_ = sentence;
    starts_document_ = outline_.enter(doc_, row(), options_.id_at(++number_));
    lines_.enter(row());
  }

  [[nodiscard]] const Columns& doc() const { return doc_; }
  [[nodiscard]] u32 sentence() const { return sentence_; }
  [[nodiscard]] const SentenceRow& row() const { return doc_.sentences[sentence_]; }
  [[nodiscard]] Span words() const { return row().words; }
  // In its stream, from 1.
  [[nodiscard]] size_t number() const { return number_; }
  [[nodiscard]] bool starts_document() const { return starts_document_; }

  // Here and below, a view has no data where there is no such thing.
  [[nodiscard]] std::string_view document() const {
    return outline_.document.empty() ? std::string_view() : outline_.document;
  }

  std::string_view comment(std::string_view key) {
    if (const std::string_view own = stored(key); own.data() != nullptr) return own;
    if (key == "document") return document();
    if (key != "sent_id" && key != "text") return {};
    PaddedText& out = key == "text" ? text_ : id_;
    out.clear();
    key == "text" ? append_text(out) : append_id(out);
    return out.view();
  }

  // With the white space that it was typed with.
  [[nodiscard]] std::string_view typed_text() const {
    const std::string_view own = stored("text");
    return own.data() != nullptr ? own : covered();
  }

  // For an error about it.
  std::string place() {
    return concat("sentence ", comment("sent_id"), " (", quote(typed_text()), ")");
  }

  // UD allows no white space in an id, and keeps the slash for parallel treebanks. Those are
  // written as in a URL, so that different names stay different.
  void append_id(PaddedText& out) const {
    const std::string_view id = options_.id;
    for (size_t at = 0; at < id.size();) {
      const auto [point, bytes] = decode(id, at);
      const bool plain = point > ' ' && point != '/' && point != '%' && point != kReplacement &&
                         !CharProperties(point).space();
      for (const char c : id.substr(at, bytes)) {
        const auto digit = [c](u32 shift) {
          return "0123456789ABCDEF"[(static_cast<u8>(c) >> shift) & 15U];
        };
        const std::array escaped{'%', digit(4), digit(0)};
        out.append(plain ? std::string_view(&c, 1) : std::string_view(escaped.data(), 3));
      }
      at += bytes;
    }
    if (!id.empty()) out.append('-');
    append_number(doc_.by_lines ? lines_.line : number_, out);
    if (doc_.by_lines && lines_.part > 1) out.append(concat(".", lines_.part));
  }

  // On one line. UD wants it to agree with the tokens, which lack a broken word's hyphen.
  void append_text(PaddedText& out) const {
    if (is_single_spaced(covered())) return out.append(covered());
    if (doc_.origin != Origin::text) return append_field(covered(), out);
    auto multiword = std::ranges::partition_point(
        doc_.multiwords, [this](const MultiwordRow& x) { return x.words.start < words().start; });
    for (u32 word = words().start; word < words().end();) {
      const bool several = multiword != doc_.multiwords.end() && multiword->words.start == word;
      out.append(doc_.view(several ? multiword->form : doc_.forms[word]));
      word += several ? multiword++->words.size : 1;
      if (word < words().end() && doc_.place(word - 1).end() != doc_.place(word).start)
        out.append(' ');
    }
  }

 private:
  [[nodiscard]] std::string_view covered() const {
    const u32 start = doc_.place(words().start).start;
    return doc_.view({start, doc_.place(words().end() - 1).end() - start});
  }

  [[nodiscard]] std::string_view stored(std::string_view wanted) const {
    std::string_view found;
    each_comment(doc_, sentence_, [&](std::string_view key, std::string_view value) {
      if (key == wanted) found = value;
    });
    return found;
  }

  const Columns& doc_;
  const WriteOptions& options_;
  Outline outline_;
  LinePlace lines_;
  size_t number_ = options_.first_sentence - 1;
  u32 sentence_ = 0;
  bool starts_document_ = false;
  PaddedText id_, text_;
};

}  // namespace dynfeat::detail
