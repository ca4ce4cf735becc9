#pragma once

#include <string>

#include "dynfeat/base/strings.hpp"
#include "dynfeat/io/writing.hpp"
#include "dynfeat/text/entity_tags.hpp"

namespace dynfeat {
namespace detail {

class ConlluWriter {
 public:
  ConlluWriter(const Columns& doc, const WriteOptions& options, PaddedText& out)
      : doc_(doc), options_(options), out_(out), number_(options.first_sentence) {}

  void write() {
    for (u32 i = 0; i < doc_.sentences.size(); ++i) {
      const SentenceRow& sentence = doc_.sentences[i];
      if (sentence.words.size == 0) continue;
      if (number_ == 1 && !options_.id.empty()) write_document_id();
      if (doc_.origin != Origin::conllu) write_comments(sentence);
      for (u32 word = sentence.words.start; word < sentence.words.end(); ++word) {
        word = write_plain_words(sentence, word);
        if (word == sentence.words.end()) break;
        write_kept_lines(i, word, sentence.parsed_anew);
        write_word(sentence, word);
      }
      write_kept_lines(i, sentence.words.end(), sentence.parsed_anew);
      out_.append('\n');
      ++number_;
    }
    write_kept_lines(~0U, ~0U, false);
  }

 private:
  void write_document_id() {
    for (const KeptLine& line : doc_.kept_lines) {
      if (line.sentence > 0) break;
      if (doc_.view(line.text).starts_with("# newdoc")) return;
    }
    out_.append("# newdoc id = ");
    append_field(options_.id, out_);
    out_.append('\n');
  }

  void write_comments(const SentenceRow& sentence) {
    if (sentence.starts_document && (number_ > 1 || options_.id.empty())) out_.append("# newdoc\n");
    if (sentence.starts_paragraph) out_.append("# newpar\n");
    out_.append("# sent_id = ");
    if (!options_.id.empty()) {
      // UD allows no white space in an id, and keeps the slash for parallel treebanks.
      for (const char c : options_.id) out_.append(c == '/' || static_cast<u8>(c) <= ' ' ? '_' : c);
      out_.append('-');
    }
    append_number(number_, out_);
    out_.append("\n# text = ");
    const u32 start = doc_.place(sentence.words.start).start;
    const std::string_view text =
        doc_.view({start, doc_.place(sentence.words.end() - 1).end() - start});
    if (is_single_spaced(text)) {
      out_.append(text);
    } else {
      append_field(text, out_);
    }
    out_.append('\n');
  }

  // A quick test that most sentences pass. The text must be padded.
  static bool is_single_spaced(std::string_view text) {
    const auto* bytes = reinterpret_cast<const i8*>(text.data());
    u8 odd = 0;
    for (size_t i = 0; i < text.size(); ++i) {
      odd |= static_cast<u8>((bytes[i] < ' ') | ((bytes[i] == ' ') & (bytes[i + 1] == ' ')));
    }
    return odd == 0 && !text.empty() && text.front() != ' ' && text.back() != ' ';
  }

  DYNFEAT_INLINE void write_kept_lines(u32 sentence, u32 word, bool parsed_anew) {
    for (; kept_ < doc_.kept_lines.size(); ++kept_) {
      const KeptLine& line = doc_.kept_lines[kept_];
      if (line.sentence > sentence || line.before_word > word) break;
      if (line.kind == KeptLine::empty_node && parsed_anew) continue;
      std::string_view text = doc_.view(line.text);
      if (line.kind != KeptLine::comment && text.find('\t') == std::string_view::npos) {
        while (text.find(' ') != std::string_view::npos) {
          out_.append(take_until(text, ' '));
          out_.append('\t');
          text = trim(text);
        }
      }
      out_.append(text);
      out_.append('\n');
    }
  }

  // Whether the token that ends with this word touches the next.
  [[nodiscard]] bool touches_next(u32 word) const {
    if (doc_.origin != Origin::text) return false;
    const u32 end = doc_.places[word].end();
    return word + 1 < doc_.places.size() ? end == doc_.places[word + 1].start
                                         : options_.continues && end == doc_.text.end();
  }

  // Writes the range line if a multiword token starts here. Returns whether the word is in one.
  DYNFEAT_INLINE bool write_range(u32 word, u32 id) {
    if (doc_.origin != Origin::text || multiword_ == doc_.multiwords.size()) return false;
    const MultiwordRow& token = doc_.multiwords[multiword_];
    if (word < token.words.start) return false;
    if (word + 1 == token.words.end()) ++multiword_;
    if (word > token.words.start) return true;
    append_number(id, out_);
    out_.append('-');
    append_number(id + token.words.size - 1, out_);
    out_.append('\t');
    out_.append(doc_.view(token.form));
    out_.append("\t_\t_\t_\t_\t_\t_\t_\t");
    out_.append(touches_next(token.words.end() - 1) ? "SpaceAfter=No\n" : "_\n");
    return true;
  }

  // A tab, then the field or an underscore.
  template <size_t Blocks = 1>
  DYNFEAT_INLINE static char* put_padded(std::string_view text, char* at) {
    *at = '\t';
    char* end = copy_padded<Blocks>(text, at + 1);
    *end = '_';
    return end + (text.empty() ? 1 : 0);
  }
  DYNFEAT_INLINE static char* put_field(std::string_view text, char* at) {
    return put_padded(text.data() != nullptr ? text : std::string_view(kSpaceAfter).substr(0, 0),
                      at);
  }

  // write_word, with nothing asked for each word that can be asked once: for annotated raw text,
  // up to a multiword token, an entity or a label of the caller's. Returns where it stopped.
  u32 write_plain_words(const SentenceRow& sentence, u32 word) {
    if (!complete_) return word;
    // The document's last word is left out, since it has no next one to touch.
    u32 end = (std::min)(sentence.words.end(), narrow(doc_.forms.size() - 1));
    if (multiword_ < doc_.multiwords.size())
      end = (std::min)(end, doc_.multiwords[multiword_].words.start);
    const auto column = [this](Task task) { return doc_.labels[index(task)].data(); };
    const u32 *lemmas = column(Task::lemma), *upos = column(Task::upos), *xpos = column(Task::xpos),
              *feats = column(Task::feats), *relations = column(Task::parse);
    const Span *forms = doc_.forms.data(), *places = doc_.places.data(),
               *own = doc_.own_labels.data();
    const i32* heads = doc_.heads.data();
    const char* text = doc_.buffer.data();
    const LabelNames::View names = doc_.names->view();
    const size_t labels_size = 64 + 4 * doc_.names->longest();
    const bool has_entities = !doc_.labels[index(Task::ner)].empty();
    for (u32 id = word - sentence.words.start + 1; word < end; ++word, ++id) {
      if (((upos[word] | xpos[word] | feats[word] | relations[word] | ~lemmas[word]) & kOwnLabel) !=
              0 ||
          heads[word] < 0 || (has_entities && doc_.label(Task::ner, word).size() > 2)) {
        break;
      }
      const Span form = forms[word], lemma = own[lemmas[word] & ~kOwnLabel];
      char* at = put_number(id, out_.room(labels_size + form.size + lemma.size));
      at = put_padded({text + lemma.start, lemma.size},
                      put_padded({text + form.start, form.size}, at));
      at = put_padded(names[xpos[word]], put_padded(names[upos[word]], at));
      at = put_padded<5>(names[feats[word]], at);
      *at++ = '\t';
      at = put_padded(names[relations[word]], put_number(static_cast<size_t>(heads[word]), at));
      const size_t touches = opaque(places[word].end() == places[word + 1].start);
      std::memcpy(at, kEndings[touches], sizeof kEndings[0]);
      out_.end_at(at + 5 + 12 * touches);
    }
    return word;
  }

  [[nodiscard]] bool has_every_column() const {
    const size_t words = doc_.forms.size();
    const auto full = [&](Task task) { return doc_.labels[index(task)].size() == words; };
    return doc_.origin == Origin::text && doc_.names && doc_.heads.size() == words &&
           full(Task::lemma) && full(Task::upos) && full(Task::xpos) && full(Task::feats) &&
           full(Task::parse);
  }

  DYNFEAT_INLINE void write_word(const SentenceRow& sentence, u32 word) {
    const u32 id = word - sentence.words.start + 1;
    const bool in_range = write_range(word, id);
    std::array<std::string_view, 5> fields{
        doc_.view(doc_.forms[word]), doc_.label(Task::lemma, word), doc_.label(Task::upos, word),
        doc_.label(Task::xpos, word), doc_.label(Task::feats, word)};
    if (doc_.origin == Origin::tokens) clean(fields);
    const std::string_view relation = doc_.label(Task::parse, word);
    const bool has_source = doc_.origin == Origin::conllu;
    const std::string_view deps =
        has_source && !sentence.parsed_anew ? doc_.view(doc_.deps[word]) : std::string_view();
    std::string_view misc{kSpaceAfter, !in_range && touches_next(word) ? size_t{13} : 0};
    if (has_source) misc = doc_.view(doc_.misc[word]);
    const std::string_view entity = doc_.label(Task::ner, word);
    if (has_source ? doc_.entities_predicted : entity.size() > 2) misc = with_entity(misc, entity);

    size_t size = 64 + relation.size() + deps.size() + misc.size();
    for (const std::string_view field : fields) size += field.size();
    char* at = put_number(id, out_.room(size));
    for (const std::string_view field : fields) at = put_field(field, at);
    *at++ = '\t';
    *at = '_';
    at = doc_.head(word) == kNoHead ? at + 1 : put_number(static_cast<size_t>(doc_.head(word)), at);
    at = put_field(misc, put_field(deps, put_field(relation, at)));
    *at++ = '\n';
    out_.end_at(at);
  }

  // A caller's own tokens and labels may hold tabs and line breaks.
  void clean(std::array<std::string_view, 5>& fields) {
    for (size_t i = 0; i < fields.size(); ++i) {
      if (fields[i].empty() || is_single_spaced(fields[i])) continue;
      cleaned_[i].clear();
      append_single_spaced(fields[i], cleaned_[i]);
      fields[i] = cleaned_[i].view();
    }
  }

  // MISC with its NER item replaced.
  std::string_view with_entity(std::string_view misc, std::string_view entity) {
    misc_.clear();
    if (entity.size() > 2) {
      misc_.append("NER=");
      for (const char c : entity) misc_.append(c == '|' ? '_' : c);
    } else if (misc.find("NER=") == std::string_view::npos) {
      return misc;
    }
    while (!misc.empty() && misc != "_") {
      const std::string_view item = take_until(misc, '|');
      if (item.starts_with("NER=") && is_entity_tag(item.substr(4))) continue;
      if (misc_.size() > 0) misc_.append('|');
      misc_.append(item);
    }
    return misc_.view();
  }

  static constexpr char kSpaceAfter[PaddedText::kSlack] = "SpaceAfter=No";
  static constexpr char kEndings[2][32] = {"\t_\t_\n", "\t_\tSpaceAfter=No\n"};
  const Columns& doc_;
  bool complete_ = has_every_column();
  const WriteOptions& options_;
  PaddedText& out_;
  size_t number_;
  size_t kept_ = 0, multiword_ = 0;
  PaddedText misc_;
  std::array<PaddedText, 5> cleaned_;
};

}  // namespace detail

// A document that was read from CoNLL-U comes back as it was, but for the columns annotated since.
inline std::string to_conllu(const Document& doc, const WriteOptions& options = {}) {
  detail::PaddedText out;
  detail::ConlluWriter(doc.detail(), options, out).write();
  return std::string(out.view());
}

}  // namespace dynfeat
