// What release 2.0 added to the C++ interface. This must compile for ever: never change it.
#include <dynfeat/dynfeat.hpp>
#include <istream>

std::size_t use_interface_2_0(const dynfeat::Pipeline& loaded, std::istream& in) {
  using namespace dynfeat;
  const Pipeline nlp = loaded.with({.tasks = {task_named("ner").value_or(Task::upos)},
                                    .newline_ends_sentence = true,
                                    .entity_bias = 0.5,
                                    .rules = Rules("token\tc++\n", "rules.tsv")});
  std::size_t sum = 0;
  const auto use = [&sum](const Document& doc, const WriteOptions& place) {
    sum += to_conllu(doc, place).size() + to_horizontal(doc).size() + to_vertical(doc).size() +
           to_plaintext(doc).size();
    for (const NounChunk& chunk : doc.noun_chunks()) {
      sum += chunk.root().form().size() + chunk.text().size() + chunk.start() + chunk.end() +
             chunk.words().size();
    }
  };
  Workspace scratch;
  annotate_stream(nlp, in, scratch, use);
  annotate_stream(nlp, in, scratch, use, {.spaces = true, .ranges = true, .following = " "});
  return sum;
}
