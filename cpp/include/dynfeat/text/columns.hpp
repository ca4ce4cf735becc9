// The storage behind a Document: one text buffer, and one array for each column.
#pragma once

#include <array>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "dynfeat/base/error.hpp"
#include "dynfeat/base/memory.hpp"
#include "dynfeat/text/task.hpp"

namespace dynfeat::detail {

inline constexpr size_t kMaxDocumentBytes = (size_t{1} << 31) - 1;

struct Span {
  u32 start = 0;
  u32 size = 0;
  [[nodiscard]] constexpr u32 end() const { return start + size; }
};

// Strings by number. Number 0 is "no label".
class LabelNames {
 public:
  u32 add(std::string_view name) {
    spans_.push_back({narrow(text_.size()), narrow(name.size())});
    text_.append(name);
    longest_ = (std::max)(longest_, name.size());
    for (const char c : name) plain_ = plain_ && c >= ' ' && c <= '~' && c != '"' && c != '\\';
    return narrow(spans_.size() - 1);
  }
  [[nodiscard]] size_t size() const { return spans_.size(); }
  [[nodiscard]] size_t longest() const { return longest_; }
  // Whether all are ASCII that JSON need not escape.
  [[nodiscard]] bool plain() const { return plain_; }

  // Small enough for a loop to keep in registers.
  struct View {
    const char* text;
    const Span* spans;
    DYNFEAT_INLINE std::string_view operator[](u32 label) const {
      return {text + spans[label].start, spans[label].size};
    }
  };
  [[nodiscard]] DYNFEAT_INLINE View view() const { return {text_.data(), spans_.data()}; }
  [[nodiscard]] DYNFEAT_INLINE std::string_view operator[](u32 label) const {
    return view()[label];
  }

 private:
  PaddedText text_;
  std::vector<Span> spans_{Span{}};
  size_t longest_ = 0;
  bool plain_ = true;
};

// A label is a number in the model's LabelNames or, with this bit, in the document's own strings.
inline constexpr u32 kOwnLabel = 1U << 31;
inline constexpr i32 kNoHead = -1;

struct SentenceRow {
  Span words;
  u32 line = 0;  // in the file that it was read from
  bool starts_paragraph = false;
  bool starts_document = false;
  bool parsed_anew = false;  // so its DEPS and empty nodes no longer hold
  Span document{};           // the id of the document that it starts, if that has one
};

// A token of several words, such as "didn't".
struct MultiwordRow {
  Span words;
  Span form;
};

struct EntityRow {
  Span words;
};

// A line of CoNLL-U that is no word, kept as it was read.
struct KeptLine {
  enum Kind : u8 { comment, range, empty_node };
  u32 sentence;
  u32 before_word;
  Span text;
  Kind kind;
};

struct Confidence {
  float lead;
  u32 templates;
};

enum class Origin : u8 { tokens, text, conllu };

// A column that nothing has filled is empty, and costs nothing.
struct Columns {
  PaddedText buffer;
  Span text;
  u32 text_room_end = 0;  // see append_apart
  Origin origin = Origin::tokens;
  std::vector<SentenceRow> sentences;
  std::vector<Span> forms;
  std::vector<Span> places;  // of each word's token in the buffer; empty where they equal the forms
  std::array<std::vector<u32>, kAllTasks.size()> labels;  // the parser's are the relations
  std::vector<i32> heads;
  std::vector<Span> deps, misc;
  std::array<std::vector<Confidence>, kAllTasks.size()> confidence;
  std::vector<MultiwordRow> multiwords;
  std::vector<EntityRow> entities;
  std::vector<KeptLine> kept_lines;
  std::vector<Span> own_labels;
  Tasks annotated;        // by a pipeline
  bool by_lines = false;  // each line of the text was to be a sentence

  // Of CoNLL-U: whether it has DEPS, and whether a pipeline has kept those trees that were whole.
  bool enhanced = false, keeps_trees = false;
  // Of CoNLL-U Plus: its `# global.columns`, and each word's line, for the columns of its own.
  std::string column_names;
  std::vector<Span> lines;
  // Shared with the model, so that a document outlives it.
  std::shared_ptr<const LabelNames> names;

  // Keeps all capacity.
  void clear() {
    buffer.clear();
    text = {};
    text_room_end = 0;
    origin = Origin::tokens;
    annotated = {};
    by_lines = enhanced = keeps_trees = false;
    const auto clear_all = [](auto&... vectors) { (vectors.clear(), ...); };
    clear_all(sentences, forms, places, heads, deps, misc, multiwords, entities, kept_lines,
              own_labels, column_names, lines);
    for (auto& column : labels) column.clear();
    for (auto& column : confidence) column.clear();
  }

  [[nodiscard]] DYNFEAT_INLINE std::string_view view(Span span) const {
    return {buffer.data() + span.start, span.size};
  }
  [[nodiscard]] Span span_of(std::string_view part) const {
    return {static_cast<u32>(part.data() - buffer.data()), narrow(part.size())};
  }

  [[nodiscard]] DYNFEAT_INLINE bool holds(std::string_view piece) const {
    return std::less_equal<>()(buffer.data(), piece.data()) &&
           std::less<>()(piece.data(), buffer.data() + buffer.size());
  }

  static void check_size(size_t bytes) {
    if (bytes > kMaxDocumentBytes)
      fail("a document holds at most 2 GiB; annotate longer text in parts");
  }

  // `piece` must not lie in the buffer, which may move.
  DYNFEAT_INLINE Span store(std::string_view piece) {
    check_size(piece.size() + buffer.size());
    const Span span{narrow(buffer.size()), narrow(piece.size())};
    buffer.append(piece);
    return span;
  }

  // Empties the document and copies in new text, which may be a view of the old.
  void start_from(std::string_view source, Origin kind) {
    const bool inside = holds(source);
    const std::string copy(inside ? source : std::string_view());
    clear();
    origin = kind;
    text = store(inside ? copy : source);
  }

  // Calls token(i) once for each, in order.
  template <class Token>
  DYNFEAT_INLINE void add_sentence(size_t count, const Token& token) {
    if (origin != Origin::tokens)
      fail("tokens cannot be added to a document of raw text or CoNLL-U; clear it first");
    if (!sentences.empty()) append_text("\n");
    const size_t first = forms.size();
    forms.resize(first + count);
    try {
      for (size_t i = write_tokens(first, count, token); i < count; ++i) {
        if (i > 0) append_text(" ");
        const Span form = append_text(token(i));
        forms[first + i] = form;
      }
    } catch (...) {
      forms.resize(first);
      throw;
    }
    sentences.push_back({{narrow(first), narrow(count)}});
  }

  // The same, with no space before a token where glued(i) holds.
  template <class Token, class Glued>
  void add_sentence(size_t count, const Token& token, const Glued& glued) {
    add_sentence(0, token);
    for (size_t i = 0; i < count; ++i, ++sentences.back().words.size) {
      if (i > 0 && !glued(i)) append_text(" ");
      forms.push_back(append_text(token(i)));
    }
  }

  // The usual case, where the text ends the buffer. Returns how many tokens it wrote.
  template <class Token>
  DYNFEAT_INLINE size_t write_tokens(size_t first, size_t count, const Token& token) {
    if (count == 0 || text.end() != buffer.size()) return 0;
    size_t at = buffer.size();
    std::span<char> room = buffer.whole_room(0);
    Span* form = &forms[first];
    for (size_t i = 0; i < count; ++i) {
      const auto& given = token(i);
      const std::string_view piece(given);
      if (at + piece.size() >= (std::min)(room.size(), kMaxDocumentBytes)) {
        check_size(at + piece.size() + 1);
        room = buffer.whole_room(at + piece.size() + 1 - buffer.size());
      }
      copy_word(piece, room.data() + at);
      form[i] = {narrow(at), narrow(piece.size())};
      at += piece.size();
      room[at++] = ' ';
    }
    buffer.end_at(room.data() + at - 1);
    text.size = narrow(at - 1) - text.start;
    return count;
  }

  // Labels have been stored after the text. It grows into spare room before them, and when that
  // runs out it moves to the end with as much room again, so that the time stays linear.
  void append_apart(std::string_view piece) {
    if (text.end() + piece.size() > text_room_end) {
      std::string moved(view(text));
      moved.resize(2 * (moved.size() + piece.size()));
      const Span room = store(moved);
      for (Span& form : forms) form.start += room.start - text.start;
      text.start = room.start;
      text_room_end = room.end();
    }
    buffer.overwrite(text.end(), piece);
  }

  DYNFEAT_INLINE Span append_text(std::string_view piece) {
    if (text.end() == buffer.size()) {
      store(piece);
    } else {
      append_apart(piece);
    }
    text.size += narrow(piece.size());
    return {text.end() - narrow(piece.size()), narrow(piece.size())};
  }

  u32 own(Span span) {
    own_labels.push_back(span);
    return narrow(own_labels.size() - 1) | kOwnLabel;
  }

  [[nodiscard]] Span place(size_t word) const {
    return places.empty() ? forms[word] : places[word];
  }
  // Within a multiword token that spells its words out, as "Anne's" does, the word's own part.
  [[nodiscard]] Span own_place(size_t word) const {
    const Span token = place(word);
    size_t before = 0;
    for (size_t i = word; i > 0 && place(i - 1).start == token.start; --i)
      before += forms[i - 1].size;
    const bool spelled =
        before <= token.size && view(token).substr(before).starts_with(view(forms[word]));
    const bool last = word + 1 == forms.size() || place(word + 1).start != token.start;
    if (!spelled || (last && before + forms[word].size != token.size)) return token;
    return {token.start + narrow(before), forms[word].size};
  }
  [[nodiscard]] i32 head(size_t word) const { return word < heads.size() ? heads[word] : kNoHead; }

  [[nodiscard]] DYNFEAT_INLINE u32 label_number(Task task, size_t word) const {
    const std::vector<u32>& column = labels[index(task)];
    return word < column.size() ? column[word] : 0;
  }
  [[nodiscard]] DYNFEAT_INLINE std::string_view label(Task task, size_t word) const {
    const u32 number = label_number(task, word);
    if (number == 0) return {};
    return (number & kOwnLabel) != 0 ? view(own_labels[number & ~kOwnLabel]) : (*names)[number];
  }

  std::vector<u32>& column(Task task) {
    labels[index(task)].resize(forms.size());
    return labels[index(task)];
  }

  // Labels from another model become the document's own.
  void use_names(const std::shared_ptr<const LabelNames>& other) {
    if (names == other) return;
    std::vector<u32> owned(names ? names->size() : 0);
    for (auto& column : labels) {
      for (u32& number : column) {
        if (number == 0 || (number & kOwnLabel) != 0) continue;
        if (owned[number] == 0) owned[number] = own(store((*names)[number]));
        number = owned[number];
      }
    }
    names = other;
  }

  // Reads the spans off the entity column, which holds IOB2.
  void find_entities() {
    entities.clear();
    for (u32 word = 0; word < labels[index(Task::ner)].size(); ++word) {
      const std::string_view tag = label(Task::ner, word);
      if (tag.size() < 3) continue;
      if (tag[0] == 'I' && !entities.empty() && entities.back().words.end() == word) {
        ++entities.back().words.size;
      } else {
        entities.push_back({{word, 1}});
      }
    }
  }
};

}  // namespace dynfeat::detail
