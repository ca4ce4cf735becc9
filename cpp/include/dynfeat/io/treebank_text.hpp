// What a treebank says about a sentence besides its words: its text as it was typed.
#pragma once

#include <algorithm>
#include <optional>
#include <string_view>
#include <vector>

#include "dynfeat/base/strings.hpp"
#include "dynfeat/text/columns.hpp"
#include "dynfeat/text/unicode.hpp"

namespace dynfeat::detail {

// Calls visit(key, value) for each of a sentence's comments, as in `# key = value`.
template <class Visit>
void each_comment(const Columns& doc, u32 sentence, const Visit& visit) {
  auto line = std::ranges::lower_bound(doc.kept_lines, sentence, {}, &KeptLine::sentence);
  for (; line != doc.kept_lines.end() && line->sentence == sentence; ++line) {
    if (line->kind != KeptLine::comment) continue;
    const auto [key, value] = comment_parts(doc.view(line->text));
    visit(key, value);
  }
}

struct TypedSentence {
  struct Token {
    Span place;  // in the text
    u32 words;
  };

  std::string_view text;
  std::vector<Token> tokens;
  bool starts_paragraph = false;

  TypedSentence(const Columns& doc, u32 number) {
    const Span words = doc.sentences[number].words;
    if (words.size == 0) return;
    starts_paragraph = doc.origin == Origin::conllu && (doc.sentences[number].starts_paragraph ||
                                                        doc.sentences[number].starts_document);
    const u32 start = doc.place(words.start).start;
    text = doc.view({start, doc.place(words.end() - 1).end() - start});
    for (u32 word = words.start; word < words.end(); ++word) {
      const Span place{doc.place(word).start - start, doc.place(word).size};
      if (tokens.empty() || tokens.back().place.start != place.start) tokens.push_back({place, 0});
      ++tokens.back().words;
    }
    each_comment(doc, number, [this](std::string_view key, std::string_view value) {
      if (key == "text") prefer(value);
    });
  }

  // Whether its text is more than its words with a space between each.
  [[nodiscard]] bool shows_spacing() const {
    size_t words = 0;
    for (const Token& token : tokens) words += token.words;
    PaddedText single;
    append_single_spaced(text, single);
    return static_cast<size_t>(std::ranges::count(single.view(), ' ')) + 1 != words;
  }

 private:
  // Takes the `# text` line in place of the text that SpaceAfter gives, if the tokens fit it.
  void prefer(std::string_view typed) {
    std::vector<Token> placed;
    size_t at = 0;
    for (const Token& token : tokens) {
      const std::string_view form = text.substr(token.place.start, token.place.size);
      if (!typed.substr(at).starts_with(form)) at = skip_space(typed, at);
      if (!typed.substr(at).starts_with(form)) return;
      placed.push_back({{narrow(at), token.place.size}, token.words});
      at += form.size();
    }
    if (skip_space(typed, at) != typed.size()) return;
    text = typed.substr(0, at);
    tokens = std::move(placed);
  }
};

}  // namespace dynfeat::detail
