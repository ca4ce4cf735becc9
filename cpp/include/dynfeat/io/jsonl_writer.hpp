#pragma once

#include <cmath>
#include <string>

#include "dynfeat/io/writing.hpp"

namespace dynfeat {
namespace detail {

// A view with no data is null. Characters that some readers take for line breaks are escaped.
inline void append_json(std::string_view text, PaddedText& out) {
  if (text.data() == nullptr) return out.append("null");
  char* to = out.room(text.size() * 6 + 2);
  *to++ = '"';
  for (size_t at = 0; at < text.size();) {
    const auto [point, bytes] = decode(text, at);
    if (point < ' ' || point == 0x85 || point == 0x2028 || point == 0x2029 ||
        point == kReplacement) {
      *to++ = '\\';
      *to++ = 'u';
      for (const u32 shift : {12U, 8U, 4U, 0U}) *to++ = "0123456789abcdef"[(point >> shift) & 15U];
    } else {
      if (point == '"' || point == '\\') *to++ = '\\';
      for (u32 i = 0; i < bytes; ++i) *to++ = text[at + i];
    }
    at += bytes;
  }
  *to++ = '"';
  out.end_at(to);
}

class JsonlWriter {
 public:
  JsonlWriter(const Document& doc, const WriteOptions& options, PaddedText& out)
      : doc_(doc), first_offset_(options.first_offset), out_(out), cursor_(doc.text()) {}

  void write() {
    size_t entity = 0;
    for (size_t i = 0; i < doc_.sentences().size(); ++i) {
      const Sentence sentence = doc_.sentences()[i];
      if (sentence.empty()) continue;
      text("{\"text\":", sentence.text());
      offsets(sentence[0].start(), sentence[sentence.size() - 1].end());
      out_.append(",\"words\":[");
      const Span words = doc_.detail().sentences[i].words;
      for (u32 word = words.start; word < words.end(); ++word) {
        if (word > words.start) out_.append(',');
        write_word(word, word - words.start + 1);
      }
      out_.append("],\"entities\":[");
      const std::vector<EntityRow>& rows = doc_.detail().entities;
      for (const size_t first = entity;
           entity < rows.size() && rows[entity].words.start < words.end(); ++entity) {
        const Entity found = doc_.entities()[entity];
        text(entity > first ? ",{\"label\":" : "{\"label\":", found.label());
        text(",\"text\":", found.text());
        offsets(found.start(), found.end());
        out_.append('}');
      }
      out_.append("]}\n");
    }
  }

 private:
  DYNFEAT_INLINE void text(std::string_view key, std::string_view value) {
    out_.append(key);
    append_json(value, out_);
  }

  void offsets(size_t start, size_t end) {
    out_.append(",\"start\":");
    append_number(first_offset_ + cursor_(start), out_);
    out_.append(",\"end\":");
    append_number(first_offset_ + cursor_(end), out_);
  }

  void write_word(u32 number, u32 id) {
    const Word word = doc_.words()[number];
    out_.append("{\"id\":");
    append_number(id, out_);
    text(",\"form\":", word.form());
    text(",\"lemma\":", word.lemma());
    text(",\"upos\":", word.upos());
    text(",\"xpos\":", word.xpos());
    text(",\"feats\":", word.feats());
    out_.append(word.head() < 0 ? ",\"head\":null" : ",\"head\":");
    if (word.head() >= 0) append_number(static_cast<size_t>(word.head()), out_);
    text(",\"deprel\":", word.deprel());
    text(",\"ner\":", word.ner());
    offsets(word.start(), word.end());
    write_confidence(number);
    out_.append('}');
  }

  void write_confidence(u32 word) {
    bool any = false;
    for (const Task task : kAllTasks) {
      const std::vector<Confidence>& column = doc_.detail().confidence[index(task)];
      if (word >= column.size()) continue;
      text(any ? "," : ",\"confidence\":{", name(task));
      any = true;
      out_.append(":{\"lead\":");
      if (column[word].lead < 1e12F) {
        // By hand, since printf's decimal point depends on the locale.
        const auto hundredths = static_cast<size_t>(std::llround(column[word].lead * 100));
        append_number(hundredths / 100, out_);
        out_.append(hundredths % 100 < 10 ? ".0" : ".");
        append_number(hundredths % 100, out_);
      } else {
        out_.append("null");
      }
      out_.append(",\"templates\":");
      append_number(column[word].templates, out_);
      out_.append('}');
    }
    if (any) out_.append('}');
  }

  const Document& doc_;
  size_t first_offset_;
  PaddedText& out_;
  CodePointCursor cursor_;
};

}  // namespace detail

// One JSON object a sentence. Its offsets count code points, as JSON's readers do.
inline std::string to_jsonl(const Document& doc, const WriteOptions& options = {}) {
  detail::PaddedText out;
  detail::JsonlWriter(doc, options, out).write();
  return std::string(out.view());
}

}  // namespace dynfeat
