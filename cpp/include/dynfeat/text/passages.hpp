// Cuts text into passages, which are annotated independently. The cuts depend on the text alone, so
// a stream that is divided at them gives the same output however it arrives.
#pragma once

#include <string_view>

#include "dynfeat/base/strings.hpp"
#include "dynfeat/text/columns.hpp"
#include "dynfeat/text/unicode.hpp"

namespace dynfeat::detail {

// A paragraph longer than this is cut at the last likely end of a sentence.
inline constexpr size_t kMaxPassageBytes = size_t{1} << 18;

struct Gap {
  size_t end;
  u32 line_breaks;  // a paragraph separator counts as two
};

inline Gap measure_gap(std::string_view text, size_t start) {
  Gap gap{skip_blank(text, start), 0};
  for (size_t at = start; at < gap.end && gap.line_breaks < 2;) {
    const Decoded next = decode(text, at);
    at += next.bytes;
    if (next.point == '\r' && at < text.size() && text[at] == '\n') continue;
    if (next.point == '\n' || next.point == '\r') gap.line_breaks += 1;
    if (next.point == 0x2029) gap.line_breaks += 2;
  }
  // Text from a PDF has a blank line at the end of each page, even inside a sentence.
  if (gap.line_breaks >= 2 && gap.end < text.size() &&
      text.substr(start, gap.end - start).find('\f') != std::string_view::npos &&
      CharProperties(decode(text, gap.end).point).kind() == CharKind::lower)
    gap.line_breaks = 1;
  return gap;
}

// Where to cut a window that holds no break. In falling order of merit: between "word." and a
// capital; after any sentence-final mark; at white space; between graphemes.
inline size_t forced_cut(std::string_view window) {
  size_t best = 0, best_merit = 0, letters = 0;
  for (size_t at = 0, end = 0; (end = grapheme_end(window, at)) + 8 < window.size(); at = end) {
    const CharProperties here(decode(window, at).point), next(decode(window, end).point);
    size_t merit = here.space() ? 0 : next.space() ? 2 : 1;
    if (here.ends_sentences() && (next.space() || next.unspaced())) {
      const bool capital = window[end] == ' ' &&
                           CharProperties(decode(window, end + 1).point).kind() == CharKind::upper;
      merit = capital && letters >= 5 ? 4 : 3;
    }
    // A cut in the first half would make the next window's work mostly a repeat.
    if (end < window.size() / 2) merit = (std::min)(merit, size_t{1});
    if (merit >= best_merit && merit > 0) {
      best = end;
      best_merit = merit;
    }
    letters = here.kind() == CharKind::lower ? letters + 1 : 0;
  }
  if (best > window.size() / 4) return best;
  return window.size() - last_points(window.substr(window.size() - 8), 1).size();
}

inline size_t count_line_ends(std::string_view text) {
  size_t count = 0;
  // A byte's worth at a time, which compilers turn into vector code.
  for (std::string_view rest = text; !rest.empty();
       rest.remove_prefix((std::min)(rest.size(), size_t{240}))) {
    u8 some = 0;
    for (const char c : rest.substr(0, 240)) some = static_cast<u8>(some + (c == '\n' ? 1 : 0));
    count += some;
  }
  for (size_t at = text.find('\r'); at < text.size(); at = text.find('\r', at + 1))
    count += text.substr(at + 1, 1) != "\n" ? 1U : 0U;
  return count;
}

// For text with a sentence on each line.
inline void number_lines(Columns& doc) {
  doc.by_lines = true;
  for (u32 line = 1, at = doc.text.start; SentenceRow & sentence : doc.sentences) {
    const u32 start = doc.place(sentence.words.start).start;
    sentence.line = line += narrow(count_line_ends(doc.view({at, start - at})));
    at = start;
  }
}

inline bool starts_with_blank_line(std::string_view text) {
  return measure_gap(text, 0).line_breaks >= 2;
}

// For a document that goes on from an earlier piece of its text.
inline void continue_paragraph(Columns& doc) {
  if (!doc.sentences.empty() && !starts_with_blank_line(doc.view(doc.text)))
    doc.sentences[0].starts_paragraph = false;
}

struct Passage {
  size_t start, end;  // `start` is after the leading white space
  bool complete;      // more text could not change `end`
  bool forced = false;
};

// The first passage of the text. It ends where a gap of `breaks` line breaks begins.
inline Passage next_passage(std::string_view text, u32 breaks) {
  const Gap lead = measure_gap(text, 0);
  Passage passage{lead.end, text.size(), false};
  const std::string_view window = text.substr(lead.end, kMaxPassageBytes);
  for (size_t at = 0; at < window.size(); ++at) {
    // Eight bytes at a time, while none is a control character or beyond ASCII.
    constexpr u64 kOnes = 0x0101010101010101;
    for (; at + 8 < window.size(); at += 8) {
      const u64 bytes = load<u64>(&window[at]);
      if (((bytes | (bytes - kOnes * ' ')) & kOnes * 0x80) != 0) break;
    }
    const char c = window[at];
    if (static_cast<u8>(c) > '\r' && c != '\xE2') continue;
    if (c != '\n' && c != '\r' && window.substr(at, 3) != "\xE2\x80\xA9") continue;
    const Gap gap = measure_gap(window, at);
    if (gap.line_breaks >= breaks) return {lead.end, lead.end + at, true};
    at = gap.end - 1;
  }
  if (text.size() - lead.end > kMaxPassageBytes) {
    passage.end = lead.end + forced_cut(window);
    passage.complete = passage.forced = true;
  }
  return passage;
}

// The length of the complete passages at the start of a stream: at least `wanted` bytes of them
// if there are that many. A forced cut depends on the text after it, so it ends them: read again
// alone, the passage before it is then the last, and ends there too.
inline size_t complete_passages(std::string_view text, u32 breaks, size_t wanted) {
  size_t length = 0;
  while (length < wanted) {
    const Passage passage = next_passage(text.substr(length), breaks);
    if (!passage.complete) break;
    length += passage.end;
    if (passage.forced) break;
  }
  return length;
}

}  // namespace dynfeat::detail
