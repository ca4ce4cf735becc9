#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "dynfeat/text/rules.hpp"
#include "dynfeat/text/task.hpp"

namespace dynfeat {

// `full` never stops early. Training calibrates the others' margins on dev data.
enum class Speed : std::uint8_t { full, conservative, aggressive, very_aggressive };

struct Options {
  // Empty for all that the model has. A task's prerequisites run too, where their labels are
  // missing.
  Tasks tasks{};
  // Of these, labels that the document already has are kept, and only the missing ones are filled.
  Tasks keep{};
  Speed speed = Speed::conservative;
  // The paper's m for every prefix, in place of `speed`.
  std::optional<double> margin{};
  // Annotate text that is not UTF-8, with its offsets intact, rather than throw.
  bool allow_invalid_utf8 = false;
  // Each line of raw text is one sentence.
  bool sentence_per_line = false;
  // In raw text, a sentence is ended after this many tokens.
  std::size_t max_sentence_length = 1000;
  // Record each word's lead and the templates that it read. Slower.
  bool confidence = false;
  // These two change the speed and never the output. By default, the instruction set is the one in
  // DYNFEAT_ISA or else the widest that the processor has.
  std::string isa{};
  std::size_t batch_words = 16384;
  // In raw text, a line break always ends a sentence, as in headings and lists.
  bool newline_ends_sentence = false;
  // Above zero, more entities are found and more of them are wrong. It is added to their log-odds.
  double entity_bias = 0;
  Rules rules{};
};

namespace detail {

// Calls visit(name, option). Python sets them by these names.
template <class Visit>
void each_option(Options& options, const Visit& visit) {
  visit("tasks", options.tasks);
  visit("keep", options.keep);
  visit("speed", options.speed);
  visit("margin", options.margin);
  visit("lines", options.sentence_per_line);
  visit("max_sentence_length", options.max_sentence_length);
  visit("confidence", options.confidence);
  visit("isa", options.isa);
  visit("batch_words", options.batch_words);
  visit("newline", options.newline_ends_sentence);
  visit("entity_bias", options.entity_bias);
  visit("rules", options.rules);
}

}  // namespace detail
}  // namespace dynfeat
