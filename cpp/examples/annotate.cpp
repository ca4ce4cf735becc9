// annotate MODEL TEXT
#include <dynfeat/dynfeat.hpp>
#include <iostream>

int main(int argc, char** argv) try {
  if (argc != 3) return 2;
  const auto nlp = dynfeat::Pipeline::load(argv[1]);
  dynfeat::Workspace scratch;  // one for each thread
  dynfeat::Document doc;
  nlp.annotate(argv[2], doc, scratch);
  for (const auto& word : doc.words()) std::cout << word.form() << ' ' << word.upos() << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
