#pragma once

#include <cmath>
#include <string>

#include "dynfeat/io/json.hpp"

namespace dynfeat {
namespace detail {

class JsonlWriter {
 public:
  JsonlWriter(const Document& doc, const WriteOptions& options, PaddedText& out)
      : doc_(doc), options_(options), out_(out), json_(doc.detail()), offset_(doc.text()) {}

  void write() {
    size_t entity = 0, number = options_.first_sentence;
    Outline outline = options_.outline;
    for (size_t i = 0; i < doc_.sentences().size(); ++i) {
      const Sentence sentence = doc_.sentences()[i];
      if (sentence.empty()) continue;
      text("{\"text\":", sentence.text());
      offsets(sentence[0].start(), sentence[sentence.size() - 1].end());
      outline.enter(doc_.detail(), doc_.detail().sentences[i], options_.id_at(number++));
      if (!outline.document.empty()) text(",\"document\":", outline.document);
      if (doc_.detail().by_lines)
        out_.append(concat(",\"line\":", options_.lines.before + doc_.detail().sentences[i].line));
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

  void write_word(u32 number, u32 id) {
    const Word word = doc_.words()[number];
    char* to = put_number(id, put("{\"id\":", json_.room(number, out_)));
    to = json_.put_form(number, put(",\"form\":", to));
    to = json_.put_label(Task::lemma, number, put(",\"lemma\":", to));
    to = json_.put_label(Task::upos, number, put(",\"upos\":", to));
    to = json_.put_label(Task::xpos, number, put(",\"xpos\":", to));
    to = json_.put_label<5>(Task::feats, number, put(",\"feats\":", to));
    to = json_.put_head(number, put(",\"head\":", to));
    to = json_.put_label(Task::parse, number, put(",\"deprel\":", to));
    out_.end_at(json_.put_label(Task::ner, number, put(",\"ner\":", to)));
    offsets(word.start(), word.end());
    write_confidence(number);
    out_.append('}');
  }

  // Of bytes in the document's text.
  void offsets(size_t start, size_t end) {
    out_.append(",\"start\":");
    append_number(options_.first_offset + offset_(start), out_);
    out_.append(",\"end\":");
    append_number(options_.first_offset + offset_(end), out_);
  }

 private:
  DYNFEAT_INLINE void text(std::string_view key, std::string_view value) {
    out_.append(key);
    append_json(value, out_);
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
  const WriteOptions& options_;
  PaddedText& out_;
  JsonWords json_;
  CharacterOffsets offset_;
};

}  // namespace detail

// One JSON object a sentence. Its offsets count code points, as JSON's readers do.
inline std::string to_jsonl(const Document& doc, const WriteOptions& options = {}) {
  detail::PaddedText out;
  detail::JsonlWriter(doc, options, out).write();
  return std::string(out.view());
}

}  // namespace dynfeat
