#pragma once

#include <string>

#include "dynfeat/base/strings.hpp"
#include "dynfeat/io/conllu_columns.hpp"
#include "dynfeat/io/reading.hpp"
#include "dynfeat/io/sentence_names.hpp"
#include "dynfeat/io/spacing.hpp"
#include "dynfeat/text/entity_tags.hpp"

namespace dynfeat {
namespace detail {

// A CoNLL-U Plus document's own columns, and then any that it lacks for what was annotated.
inline std::string written_columns(const Columns& doc) {
  std::string names = doc.column_names;
  const std::vector<u8> fields = fields_named(names);
  for (u8 field = 0; field < Field::count && !fields.empty(); ++field) {
    const Task task = field == Field::id ? Task::parse : kFieldTasks[field];
    if (task != Task::tokenize && doc.annotated.contains(task) &&
        std::ranges::count(fields, field) == 0)
      names += concat(" ", kFieldNames[field]);
  }
  return names;
}

class ConlluWriter {
 public:
  ConlluWriter(const Columns& doc, const WriteOptions& options, PaddedText& out)
      : doc_(doc), options_(options), out_(out) {
    if (std::ranges::count(kEntityKeys, options.entity_key) == 0)
      fail("the key for entities must be NER, ner, NE or name, not ", quote(options.entity_key));
  }

  void write() {
    write_header();
    SentenceNames names(doc_, options_);
    for (u32 i = 0; i < doc_.sentences.size(); ++i) {
      if (doc_.sentences[i].words.size == 0) continue;
      names.enter(i);
      write_sentence(names);
    }
    write_kept_lines(~0U, ~0U, false);
  }

  void write_header() {
    if (doc_.column_names.empty()) return;
    const std::string names = written_columns(doc_);
    columns_ = fields_named(names);
    added_columns_ = columns_.size() - fields_named(doc_.column_names).size();
    if (doc_.lines.empty()) columns_.clear();
    if (!options_.wrote_header) out_.append(concat("# global.columns = ", names, "\n"));
  }

  // Earlier sentences may have been left out.
  void write_sentence(const SentenceNames& names) {
    const SentenceRow& sentence = names.row();
    const u32 number = names.sentence();
    while (kept_ < doc_.kept_lines.size() && doc_.kept_lines[kept_].sentence < number) ++kept_;
    while (multiword_ < doc_.multiwords.size() &&
           doc_.multiwords[multiword_].words.start < sentence.words.start)
      ++multiword_;
    write_document_id(names);
    if (doc_.origin != Origin::conllu) write_comments(names);
    fills_deps_ =
        doc_.enhanced && doc_.keeps_trees && (sentence.parsed_anew || lacks_deps(sentence));
    for (u32 word = sentence.words.start; word < sentence.words.end(); ++word) {
      word = write_plain_words(sentence, word);
      if (word == sentence.words.end()) break;
      write_kept_lines(number, word, sentence.parsed_anew);
      const size_t start = out_.size();
      write_word(sentence, word);
      if (!columns_.empty()) rearrange(start, doc_.view(doc_.lines[word]));
    }
    write_kept_lines(number, sentence.words.end(), sentence.parsed_anew);
    out_.append('\n');
  }

 private:
  // Puts the line that was just written into the document's own order of columns.
  void rearrange(size_t start, std::string_view source) {
    line_ = out_.view().substr(start, out_.size() - start - 1);
    out_.end_at(out_.data() + start);
    std::array<std::string_view, Field::count> fields;
    std::array<std::string_view, kMaxFields> own;
    split_fields(line_, fields);
    split_fields(source, own);
    for (size_t i = 0; i < columns_.size(); ++i) {
      out_.append(columns_[i] == Field::own ? own[i] : fields[columns_[i]]);
      out_.append(i + 1 < columns_.size() ? '\t' : '\n');
    }
  }

  [[nodiscard]] bool lacks_deps(const SentenceRow& sentence) const {
    return doc_.deps[sentence.words.start].size < 2;
  }

  // A tree is an enhanced graph too.
  std::string_view basic_arc(u32 word) {
    deps_.clear();
    append_number(static_cast<size_t>(doc_.head(word)), deps_);
    deps_.append(':');
    const std::string_view relation = doc_.label(Task::parse, word);
    deps_.append(relation.empty() ? "dep" : relation);
    return deps_.view();
  }

  void write_document_id(const SentenceNames& names) {
    // CoNLL-U keeps its own comment.
    if (!names.starts_document() || (doc_.origin == Origin::conllu && names.row().starts_document))
      return;
    out_.append(names.document().empty() ? "# newdoc" : "# newdoc id = ");
    if (!names.document().empty()) append_field(names.document(), out_);
    out_.append('\n');
  }

  void write_comments(const SentenceNames& names) {
    if (names.row().starts_paragraph) out_.append("# newpar\n");
    out_.append("# sent_id = ");
    names.append_id(out_);
    out_.append("\n# text = ");
    names.append_text(out_);
    out_.append('\n');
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
      for (size_t i = 0; line.kind != KeptLine::comment && i < added_columns_; ++i)
        out_.append("\t_");
      out_.append('\n');
    }
  }

  // Whether the token that ends with this word touches the next.
  [[nodiscard]] bool touches_next(u32 word) const {
    const u32 end = doc_.place(word).end();
    return word + 1 < doc_.forms.size() ? end == doc_.place(word + 1).start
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
    const bool touches = touches_next(token.words.end() - 1);
    const std::string_view misc = spacing_.wanted() ? spacing_.of(token.words, token.form, touches)
                                  : touches         ? "SpaceAfter=No"
                                                    : "";
    out_.append(misc.empty() ? "_" : misc);
    out_.append('\n');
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
    if (!complete_ || spacing_.wanted()) return word;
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
    std::string_view deps;
    if (has_source && !sentence.parsed_anew) deps = doc_.view(doc_.deps[word]);
    if (fills_deps_) deps = basic_arc(word);
    std::string_view misc{kSpaceAfter, !in_range && touches_next(word) ? size_t{13} : 0};
    if (!in_range && spacing_.wanted())
      misc = spacing_.of({word, 1}, doc_.forms[word], touches_next(word));
    if (has_source) misc = doc_.view(doc_.misc[word]);
    const std::string_view entity = doc_.label(Task::ner, word);
    if (has_source ? rewrites_entities_ : entity.size() > 2) misc = with_entity(misc, entity);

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

  // MISC with its entity tag replaced.
  std::string_view with_entity(std::string_view misc, std::string_view entity) {
    misc_.clear();
    if (entity.size() > 2) {
      misc_.append(options_.entity_key);
      misc_.append('=');
      for (const char c : entity) misc_.append(c == '|' ? '_' : c);
    }
    bool changed = misc_.size() > 0;
    for (std::string_view rest = misc; !rest.empty() && rest != "_";) {
      const std::string_view item = take_until(rest, '|');
      changed = changed || !entity_in(item).empty();
      if (!entity_in(item).empty()) continue;
      if (misc_.size() > 0) misc_.append('|');
      misc_.append(item);
    }
    return changed ? misc_.view() : misc;
  }

  static constexpr char kSpaceAfter[PaddedText::kSlack] = "SpaceAfter=No";
  static constexpr char kEndings[2][32] = {"\t_\t_\n", "\t_\tSpaceAfter=No\n"};
  const Columns& doc_;
  bool complete_ = has_every_column();
  const WriteOptions& options_;
  PaddedText& out_;
  SpacingItems spacing_{doc_, options_};
  size_t kept_ = 0, multiword_ = 0;
  bool rewrites_entities_ = doc_.annotated.contains(Task::ner) || options_.entity_key != "NER";
  bool fills_deps_ = false;  // for the present sentence
  std::vector<u8> columns_;  // the Field in each; empty for plain CoNLL-U
  size_t added_columns_ = 0;
  PaddedText misc_, deps_;
  std::string line_;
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
