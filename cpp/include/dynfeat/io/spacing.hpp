// The items of MISC with which UDPipe records a text's exact spacing and each token's place.
#pragma once

#include <string>
#include <string_view>

#include "dynfeat/io/writing.hpp"

namespace dynfeat::detail {

inline constexpr std::string_view kEscapedSpaces = " \t\r\n|\\", kSpaceEscapes = "strnp\\";

inline void append_escaped_spaces(std::string_view text, PaddedText& out) {
  for (const char c : text) {
    const size_t at = kEscapedSpaces.find(c);
    if (at != std::string_view::npos) out.append('\\');
    out.append(at != std::string_view::npos ? kSpaceEscapes[at] : c);
  }
}

inline void append_unescaped_spaces(std::string_view text, PaddedText& out) {
  for (size_t i = 0; i < text.size(); ++i) {
    const size_t at = text[i] == '\\' && i + 1 < text.size() ? kSpaceEscapes.find(text[i + 1])
                                                             : std::string_view::npos;
    i += at != std::string_view::npos ? 1 : 0;
    out.append(at != std::string_view::npos ? kEscapedSpaces[at] : text[i]);
  }
}

// For the tokens of raw text, in order.
class SpacingItems {
 public:
  SpacingItems(const Columns& doc, const WriteOptions& options)
      : doc_(doc), options_(options), cursor_(doc.view(doc.text)) {}

  [[nodiscard]] bool wanted() const {
    return doc_.origin == Origin::text && (options_.spaces || options_.ranges);
  }

  // `touches` says whether the next token follows with no space.
  std::string_view of(Span words, Span form, bool touches) {
    const Span token = doc_.place(words.start);
    items_.clear();
    if (options_.spaces) {
      add_spaces(words, token);
      if (doc_.view(token) != doc_.view(form)) add("SpacesInToken=", doc_.view(token));
    } else if (touches) {
      start("SpaceAfter=No");
    }
    if (options_.ranges) {
      start("TokenRange=");
      append_number(options_.first_offset + cursor_(token.start - doc_.text.start), items_);
      items_.append(':');
      append_number(options_.first_offset + cursor_(token.end() - doc_.text.start), items_);
    }
    return items_.view();
  }

 private:
  void start(std::string_view key) {
    if (items_.size() > 0) items_.append('|');
    items_.append(key);
  }

  void add(std::string_view key, std::string_view spaces) {
    start(key);
    append_escaped_spaces(spaces, items_);
  }

  void add_spaces(Span words, Span token) {
    const bool last = words.end() == doc_.forms.size();
    const u32 next = last ? doc_.text.end() : doc_.place(words.end()).start;
    after_.assign(doc_.view({token.end(), next - token.end()}))
        .append(last ? options_.following : "");
    if (after_.empty()) start("SpaceAfter=No");
    if (!after_.empty() && after_ != " ") add("SpacesAfter=", after_);
    if (words.start == 0 && options_.first_offset == 0 && token.start > doc_.text.start)
      add("SpacesBefore=", doc_.view({doc_.text.start, token.start - doc_.text.start}));
  }

  const Columns& doc_;
  const WriteOptions& options_;
  CodePointCursor cursor_;
  PaddedText items_;
  std::string after_;
};

}  // namespace dynfeat::detail
