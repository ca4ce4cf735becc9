// Tests of the C++ library: library_test MODEL TEXT. It prints the text's annotation, for
// tests/test_cpp.py to compare with Python's, and names the instruction sets that it ran.
#ifdef DYNFEAT_EMULATED_X86
#define SIMDE_ENABLE_NATIVE_ALIASES
#include <simde/x86/avx512.h>
#endif

#include <atomic>
#include <fstream>
#include <iostream>
#include <random>
#include <sstream>
#include <thread>

#include "invariants.hpp"

namespace {

using namespace dynfeat;
using namespace dynfeat::detail;

std::atomic<std::size_t> allocations = 0;

std::string read_file(const char* path) {
  std::ifstream file(path, std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}

template <class Action>
bool throws(const Action& action, std::string_view wanted) {
  try {
    action();
  } catch (const Error& error) {
    return std::string_view(error.what()).find(wanted) != std::string_view::npos;
  }
  return false;
}

// Small ranges make ties, and illegal lanes make saturation.
void test_linear_primitives(Isa isa) {
  std::mt19937 random(1);
  for (size_t round = 0; round < 6000; ++round) {
    const size_t width = std::array<size_t, 6>{8, 16, 32, 64, 128, 192}[round % 6];
    std::vector<i16> from(width), scores(width);
    std::vector<i8> row(width);
    std::vector<int> expected(width);
    const size_t range = round % 5 == 0 ? 3 : 256;
    for (size_t i = 0; i < width; ++i) {
      from[i] = i > 0 && random() % 3 == 0
                    ? i16{-32768}
                    : static_cast<i16>(static_cast<int>(random() % range) - 200);
      row[i] = static_cast<i8>(random() % range);
      expected[i] = std::max(from[i] + row[i], -32768);
    }
    const auto best = std::max_element(expected.begin(), expected.end()) - expected.begin();
    std::vector<int> sorted = expected;
    std::sort(sorted.rbegin(), sorted.rend());
    const auto lead = static_cast<i16>(std::min(sorted[0] - sorted[1], 32767));
    dispatch(isa, [&]<class Simd>(Simd) {
      scores = from;
      Simd::add(scores.data(), row.data(), width);
      CHECK(std::equal(scores.begin(), scores.end(), expected.begin()));
      CHECK(Simd::best(scores.data(), width) == best);
      CHECK(Simd::leads(scores.data(), width, lead));
      CHECK(lead == 32767 || !Simd::leads(scores.data(), width, static_cast<i16>(lead + 1)));
    });
  }
}

// With the largest weights that a file can hold, and with small ones, which make ties.
void test_rectified_primitives(Isa isa) {
  constexpr size_t kWidth = kRectifiedWidth, kLabels = 40;
  std::mt19937 random(3);
  AlignedVector<i8> rows(kLabels * kWidth), readout(rows.size()), from(kWidth), prefix(kWidth);
  std::vector<i32> biases(kLabels);
  for (size_t round = 0; round < 600; ++round) {
    const auto weight = [&] {
      return static_cast<i8>(round % 3 == 0 ? random() % 2 : round % 3 == 1 ? random() : 127);
    };
    std::ranges::generate(rows, weight);
    std::ranges::generate(from, weight);
    for (i8& own : readout)
      own = std::clamp(static_cast<i8>(random() % 8 == 0 ? -weight() : weight()), i8{-63}, i8{63});
    for (i32& bias : biases)
      bias = round % 3 == 0 ? 0 : static_cast<i32>(random() % 3 << 19) - (1 << 19);
    ByTemplate starts;
    for (u32& start : starts) start = narrow(random() % kLabels * kWidth);
    const bool few = round % 4 == 0;
    std::vector<u32> labels(2 + round / 4 % (few ? 3 : 30)), stored;
    for (u32& label : labels) label = narrow(random() % (few ? 4 : kLabels));
    Candidates::append(labels, stored);
    std::vector<int> sums(from.begin(), from.end()), scores;
    for (size_t i = 0; i < kWidth; ++i) {
      for (const u32 start : starts) sums[i] = std::clamp(sums[i] + rows[start + i], -128, 127);
    }
    for (const u32 label : labels) {
      scores.push_back(biases[label]);
      for (size_t i = 0; i < kWidth; ++i)
        scores.back() += std::max(sums[i], 0) * readout[label * kWidth + i];
    }
    const auto best = std::ranges::max_element(scores) - scores.begin();
    std::ranges::sort(scores, std::greater());
    dispatch<true>(isa, [&]<class Simd>(Simd) {
      Simd::add_rows(from.data(), rows.data(), starts, prefix.data());
      const Readout own{readout.data(), biases.data()};
      const Leaders leaders =
          few ? Simd::template choose<true>(prefix.data(), own, Candidates(stored.data()))
              : Simd::template choose<false>(prefix.data(), own, Candidates(stored.data()));
      CHECK(std::ranges::equal(prefix, sums) && leaders.index() == best &&
            leaders.lead() == scores[0] - scores[1]);
    });
  }
}

std::string annotated(const Pipeline& nlp, std::string_view text) {
  Workspace scratch;
  Document doc;
  nlp.annotate(text, doc, scratch);
  return to_conllu(doc);
}

void test_threads(const Pipeline& nlp, const std::string& text, const std::string& expected) {
  std::vector<std::thread> threads;
  threads.reserve(3);
  for (int i = 0; i < 3; ++i)
    threads.emplace_back([&] { CHECK(annotated(nlp, text) == expected); });
  for (std::thread& thread : threads) thread.join();
}

void test_random_text(const Pipeline& strict) {
  const Pipeline nlp = strict.with({.allow_invalid_utf8 = true, .max_sentence_length = 9});
  const std::array<std::string_view, 20> pieces{" ",
                                                " ",
                                                "\n",
                                                "\n\n",
                                                "the",
                                                "Dog",
                                                "didn't",
                                                ".",
                                                "\"",
                                                "1",
                                                "\xC3",
                                                "\xFF",
                                                "e\xCC\x81",
                                                "\xC2\xA0",
                                                "\xE4\xB8\xAD",
                                                "\xF0\x9F\x91\x8D",
                                                "\xE2\x80\x8D",
                                                "http://a.b/c",
                                                "a@b.cd",
                                                std::string_view("\0", 1)};
  std::mt19937 random(2);
  Workspace scratch;
  Document doc;
  for (int round = 0; round < 400; ++round) {
    std::string text;
    for (size_t count = random() % 40; count > 0; --count) text += pieces[random() % pieces.size()];
    nlp.annotate(text, doc, scratch);
    CHECK(doc.text() == text);
    testing::check_offsets(doc);
    testing::check_trees(doc);
  }
  CHECK(throws([&] { strict.annotate("caf\xE9", doc, scratch); }, "byte 3"));
}

void test_no_allocation_when_warm(const Pipeline& nlp, const std::string& text) {
  Workspace scratch;
  Document doc;
  std::vector<Document> docs;
  const std::array<std::string_view, 3> texts{text, "", "Zyzzyvas didn't flummox Ånström."};
  std::size_t before = 0;
  for (int round = 0; round < 4; ++round) {
    if (round == 2) before = allocations;
    for (const std::string_view one : texts) nlp.annotate(one, doc, scratch);
    nlp.annotate(texts, docs, scratch);
  }
  CHECK(before > 0 && allocations == before);
  CHECK(docs[1].words().empty() && to_conllu(docs[2]) == to_conllu(doc));
}

void test_document_outlives_model(const char* path) {
  Workspace scratch;
  Document doc;
  std::string before;
  {
    const Pipeline nlp = Pipeline::from_bytes(read_file(path));
    doc.add_sentence({"Ana", "saw", "dogs"});
    doc.set_label(Task::upos, 2, "MINE");
    for (size_t word = 5; word < 3000; word += 3) {
      doc.add_sentence({"Ana", "saw", "dogs"});
      doc.set_label(Task::upos, word, "MINE");
    }
    CHECK(doc.detail().buffer.size() < 8 * doc.text().size() && doc.words()[2999].id() == 3);
    CHECK(doc.sentences()[500].text() == "Ana saw dogs");
    nlp.with({.keep = {Task::upos}}).annotate(doc, scratch);
    before = to_conllu(doc);
  }
  CHECK(to_conllu(doc) == before && doc.words()[2].upos() == "MINE" &&
        doc.words()[1].upos() == "VERB");
  Pipeline::load(path, {.tasks = {Task::lemma}}).annotate(doc, scratch);
  CHECK(to_conllu(doc) == before);

  Document echo;
  echo.add_sentence({"its", "own"});
  for (size_t i = 0; i < 100; ++i)
    echo.add_sentence({echo.words()[0].form(), echo.words()[1].form()});
  CHECK(echo.sentences()[100].text() == "its own");
}

void test_sentence_ids_go_on(const Pipeline& nlp) {
  Workspace scratch;
  Document doc;
  WriteOptions options{.id = "a b"};
  std::string written;
  for (const char* text : {"It works. It does.", "", "Again."}) {
    nlp.annotate(text, doc, scratch);
    written += to_conllu(doc, options);
    options.move_past(doc);
  }
  CHECK(written.rfind("# newdoc") == 0 && written.find("= a%20b-3\n") != std::string::npos);
}

// Several blocks' worth, so that paragraphs and white space lie across their ends.
void test_a_stream_gives_what_one_call_does(const Pipeline& whole, const std::string& text) {
  const Pipeline nlp = whole.with({.tasks = {task_named("tokenize").value_or(Task::ner)}});
  std::string given = " ", written;
  while (given.size() < 150000) given += text + (given.size() % 2 == 0 ? " \n\n\t" : "\n");
  Workspace scratch;
  std::istringstream in(given);
  size_t pieces = 0;
  const WriteOptions options{.spaces = true, .ranges = true};
  const auto write = [&](const Document& doc, const WriteOptions& place) {
    written += to_conllu(doc, place);
    ++pieces;
  };
  annotate_stream(nlp, in, scratch, write, options);
  Document doc;
  nlp.annotate(given, doc, scratch);
  CHECK(pieces > 1 && written == to_conllu(doc, options));
}

void test_rules_and_noun_chunks(const Pipeline& nlp) {
  Workspace scratch;
  Document doc;
  nlp.with({.rules = Rules("entity\told dog\tPET\n")}).annotate("The old dog ran.", doc, scratch);
  CHECK(doc.entities().size() == 1 && doc.entities()[0].label() == "PET");
  const auto chunks = doc.noun_chunks();
  CHECK(chunks.size() == 1 && chunks[0].text() == "The old dog" && chunks[0].root().id() == 3);
  CHECK(throws([] { return Rules("\ntokn\tx"); }, "rules:2: ") && !task_named("pos"));
}

void test_search_and_triples(const Pipeline& nlp) {
  Workspace scratch;
  Document doc;
  Searcher searcher(Query("V [lemma=/s(ee|aw)/]; V -[obj]-> O", {"O.upos"}));
  const auto found = searcher.search(nlp, "It rained. Ana saw the old city.", doc, scratch);
  CHECK(found.size() == 1 && found[0]["O"].form() == "city" && found[0].keys[0] == "NOUN");
  CHECK(doc.words()[0].head() == -1 && searcher.matches(doc).size() == 1);
  const auto facts = triples(doc);
  CHECK(facts.size() == 1 && facts[0].object.text() == "the old city" && !facts[0].negated);
  CHECK(throws([] { return Query("X [lema=a]"); }, "request:1:4: "));
  const Pipeline tagger = nlp.with({.tasks = {Task::upos}});
  CHECK(throws([&] { return searcher.search(tagger, "Hi", doc, scratch); }, "runs only"));
}

}  // namespace

// Every allocation is counted. The sanitizers still see the malloc beneath.
[[gnu::noinline]] void* operator new(std::size_t size) {
  return operator new(size, std::align_val_t{16});
}
[[gnu::noinline]] void* operator new(std::size_t size, const std::nothrow_t& /*tag*/) noexcept {
  return operator new(size);
}
[[gnu::noinline]] void* operator new(std::size_t size, std::align_val_t alignment) {
  ++allocations;
  const auto step = static_cast<std::size_t>(alignment);
  return std::aligned_alloc(step, round_up(size + 1, step));
}
[[gnu::noinline]] void operator delete(void* data) noexcept { std::free(data); }
[[gnu::noinline]] void operator delete(void* data, std::size_t /*size*/) noexcept {
  std::free(data);
}
[[gnu::noinline]] void operator delete(void* data, std::align_val_t /*alignment*/) noexcept {
  std::free(data);
}

int main(int count, char** arguments) try {
  CHECK(count == 3);
  const Pipeline nlp = Pipeline::load(arguments[1]);
  const std::string text = read_file(arguments[2]), expected = annotated(nlp, text);
  for (const Isa isa : kAllIsas) {
    const std::string name(isa_name(isa));
    if (!is_supported(isa)) {
      CHECK(throws([&] { return nlp.with({.isa = name}); }, "lacks"));
      continue;
    }
    test_linear_primitives(isa);
    test_rectified_primitives(isa);
    for (const size_t words : {1U, 100U, 100000U})
      CHECK(annotated(nlp.with({.isa = name, .batch_words = words}), text) == expected);
    std::cerr << name << '\n';
  }
  test_threads(nlp, text, expected);
  test_random_text(nlp);
  test_sentence_ids_go_on(nlp);
  test_a_stream_gives_what_one_call_does(nlp, text);
  test_rules_and_noun_chunks(nlp);
  test_search_and_triples(nlp);
  test_no_allocation_when_warm(nlp, text);
  test_document_outlives_model(arguments[1]);
  CHECK(throws([] { return Pipeline::load("missing.dyn"); }, "missing.dyn: No such file"));
  CHECK(throws([&] { return Pipeline::load(arguments[2]); }, "not a dynfeat model"));
  std::cout << expected;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
