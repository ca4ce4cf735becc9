// The C++ interface of release 1.0. This must compile for ever: add to it, and never change it.
// It is also the second translation unit of the tests' program.
#include <dynfeat/dynfeat.hpp>
#include <type_traits>

std::size_t use_interface_1_0(const std::filesystem::path& path, std::string_view bytes) {
  using namespace dynfeat;
  static_assert(std::is_base_of_v<std::runtime_error, Error>);
  const Options options{.tasks = {Task::tokenize, Task::upos, Task::xpos, Task::feats, Task::lemma,
                                  Task::parse, Task::ner},
                        .keep = {},
                        .speed = Speed::very_aggressive,
                        .margin = 4.0,
                        .allow_invalid_utf8 = true,
                        .sentence_per_line = true,
                        .max_sentence_length = 10,
                        .confidence = true,
                        .isa = "scalar",
                        .batch_words = 10};
  const Pipeline nlp = Pipeline::load(path, options).with({.speed = Speed::full});
  const Pipeline other = Pipeline::from_bytes(bytes, {.speed = Speed::aggressive});
  Tasks tasks = other.model_tasks();
  tasks.add(Task::ner);
  std::size_t sum = nlp.isa().size() + nlp.info().size() + name(Task::ner).size();
  if (tasks.contains(Task::upos) && !tasks.empty() && nlp.options().speed == Speed::conservative)
    ++sum;

  Workspace scratch;
  Document doc;
  std::vector<Document> docs;
  nlp.annotate("text", doc, scratch);
  nlp.tokenize("text", doc, scratch);
  nlp.annotate(std::vector<std::string>{"a", "b"}, docs, scratch);
  nlp.annotate(docs, scratch);
  doc.clear();
  doc.add_sentence({"a", "b"});
  doc.add_sentence(std::vector<std::string>{"a"});
  doc.set_label(Task::upos, 0, "X");
  nlp.annotate(doc, scratch);
  for (const Sentence& sentence : doc.sentences())
    sum += sentence.text().size() + sentence.words().size() + sentence[0].end();
  for (const Entity& entity : doc.entities()) {
    sum += entity.label().size() + entity.text().size() + entity.start() + entity.end() +
           entity.words().size();
  }
  for (const Word& word : doc.words()) {
    for (const std::string_view text : {word.form(), word.lemma(), word.upos(), word.xpos(),
                                        word.feats(), word.deprel(), word.ner(), doc.text()}) {
      sum += text.size();
    }
    if (word.head() == word.id() && word.lead(Task::upos) > 1)
      sum += word.start() + word.end() + word.templates(Task::upos);
  }

  const ReadOptions reading{
      .source = "a", .first_line = 1, .skip_bad_sentences = true, .check_trees = true};
  const WriteOptions writing{.first_sentence = 1, .first_offset = 0, .continues = false, .id = "a"};
  sum += read_conllu(bytes, doc, reading) +
         read_columns(bytes, doc, find_columns(bytes, 0, 1), reading);
  sum += read_columns(bytes, doc,
                      ColumnLayout{.columns = 2, .token = 0, .label = 1, .task = Task::ner});
  read_tokens(bytes, doc, 10);
  return sum +
         (to_conllu(doc, writing) + to_jsonl(doc, writing) + to_columns(doc, Task::upos)).size();
}
