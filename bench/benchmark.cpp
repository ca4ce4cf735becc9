// dynfeat_bench MODEL CORPUS [--margin=M] [--benchmark_filter=REGEX ...]
// The corpus is raw text, or CoNLL-U if its name says so. Each benchmark reads it once, so it
// should be much larger than the cache.
#include <benchmark/benchmark.h>

#include <algorithm>
#include <chrono>
#include <dynfeat/dynfeat.hpp>
#include <iostream>
#include <numeric>

namespace {

using namespace dynfeat;
using namespace dynfeat::detail;
using benchmark::Counter;
using Clock = std::chrono::steady_clock;

struct Corpus {
  std::string text;
  Document whole;
  std::vector<std::vector<std::string_view>> sentences;

  Corpus(const Pipeline& nlp, const std::string& path) : text(MappedBytes::open(path).view()) {
    Workspace scratch;
    if (path.ends_with(".conllu")) {
      read_conllu(text, whole, {.source = path});
      text = whole.text();
    } else if (nlp.model_tasks().contains(Task::tokenize)) {
      nlp.tokenize(text, whole, scratch);
    } else {
      read_tokens(text, whole);
    }
    if (whole.words().empty()) fail(path, ": there are no words");
    for (const Sentence sentence : whole.sentences()) {
      sentences.emplace_back();
      for (const Word word : sentence) sentences.back().push_back(word.form());
    }
  }

  [[nodiscard]] double words() const { return static_cast<double>(whole.words().size()); }
};

void report_rate(benchmark::State& state, const Corpus& corpus) {
  state.counters["words/s"] = Counter(corpus.words(), Counter::kIsRate);
}

// A tagger's work counts under its first task.
void report_work(benchmark::State& state, const Corpus& corpus, const Pipeline& nlp, Task task,
                 const Statistics& statistics) {
  task = task_of(nlp.detail().model->labeller_of(task)->part);
  const Tally& tally = statistics.tallies[index(task)];
  const bool by_decision = task == Task::tokenize || task == Task::parse;
  state.counters["templates"] =
      static_cast<double>(tally.templates) /
      (by_decision ? std::max(static_cast<double>(tally.decisions), 1.0) : corpus.words());
  state.counters["cascade_words/s"] = corpus.words() / statistics.seconds[index(task)];
  report_rate(state, corpus);
}

// Calls use(piece) for pieces of about the size that the command reads.
template <class Use>
void each_piece(std::string_view text, const Use& use) {
  while (!text.empty()) {
    const size_t size = complete_passages(text, 2, size_t{1} << 16);
    use(text.substr(0, size != 0 ? size : text.size()));
    text.remove_prefix(size != 0 ? size : text.size());
  }
}

// The task and its prerequisites, from token strings; the tokeniser, from text.
void time_task(benchmark::State& state, const Corpus& corpus, const Pipeline& nlp, Task task) {
  Workspace scratch;
  Document doc;
  scratch.detail().statistics.timed = true;
  while (state.KeepRunning()) {
    if (task == Task::tokenize) {
      each_piece(corpus.text, [&](std::string_view piece) { nlp.tokenize(piece, doc, scratch); });
      continue;
    }
    for (const auto& tokens : corpus.sentences) {
      doc.add_sentence(tokens);
      if (doc.words().size() < nlp.options().batch_words && &tokens != &corpus.sentences.back())
        continue;
      nlp.annotate(doc, scratch);
      doc.clear();
    }
  }
  report_work(state, corpus, nlp, task, scratch.detail().statistics);
}

// Nanoseconds a word for each stage, from raw text to CoNLL-U.
void time_stages(benchmark::State& state, const Corpus& corpus, const Pipeline& nlp) {
  Workspace scratch;
  Document doc;
  PaddedText out;
  double writing = 0;
  Statistics& statistics = scratch.detail().statistics;
  statistics.timed = true;
  while (state.KeepRunning()) {
    each_piece(corpus.text, [&](std::string_view piece) {
      nlp.annotate(piece, doc, scratch);
      const Stopwatch watch(&writing);
      out.clear();
      ConlluWriter(doc.detail(), {}, out).write();
    });
  }
  report_rate(state, corpus);
  const double scale = 1e9 / corpus.words();
  for (const Task task : kAllTasks)
    state.counters[concat(name(task), "_ns")] = statistics.seconds[index(task)] * scale;
  state.counters["lookup_ns"] = statistics.lookup_seconds * scale;
  state.counters["write_ns"] = writing * scale;
}

// As a service sees them: each sentence's raw text in a call of its own. With `together`, the same
// texts go a hundred to a call.
void time_sentences(benchmark::State& state, const Corpus& corpus, const Pipeline& nlp,
                    size_t together) {
  Workspace scratch;
  std::vector<Document> docs;
  std::vector<std::string_view> texts;
  std::vector<double> microseconds;
  while (state.KeepRunning()) {
    for (const Sentence sentence : corpus.whole.sentences()) {
      texts.push_back(sentence.text());
      if (texts.size() < together && sentence.end() != corpus.whole.words().end()) continue;
      const Clock::time_point start = Clock::now();
      nlp.annotate(texts, docs, scratch);
      microseconds.push_back(
          std::chrono::duration<double, std::micro>(Clock::now() - start).count());
      texts.clear();
    }
  }
  report_rate(state, corpus);
  std::sort(microseconds.begin(), microseconds.end());
  state.counters["median_us"] = microseconds[microseconds.size() / 2];
  state.counters["p99_us"] = microseconds[microseconds.size() * 99 / 100];
}

// What no tagger can beat: hashing each word once.
void time_hashing(benchmark::State& state, const Corpus& corpus) {
  u64 sum = 0;
  while (state.KeepRunning()) {
    for (const Word word : corpus.whole.words()) sum += hash_padded(word.form());
    benchmark::DoNotOptimize(sum);
  }
  report_rate(state, corpus);
}

// One prefetched read of a random row of the model for each word.
void time_random_rows(benchmark::State& state, const Corpus& corpus, std::string_view model) {
  const auto row = [&](u64 i) {
    return model.data() + (((i * kOddA) >> 32) * (model.size() / kCacheLine) >> 32) * kCacheLine;
  };
  u64 sum = 0;
  while (state.KeepRunning()) {
    for (u64 i = 0; i < corpus.whole.words().size(); ++i) {
      prefetch(row(scramble(i + 32)));
      sum += load<u64>(row(scramble(i)));
    }
    benchmark::DoNotOptimize(sum);
  }
  report_rate(state, corpus);
}

template <class Run>
void add(const std::string& name, const Run& run) {
  benchmark::RegisterBenchmark(name.c_str(), run)
      ->Iterations(1)
      ->UseRealTime()
      ->Unit(benchmark::kMillisecond);
}

void add_all(const Pipeline& nlp, const Corpus& corpus, std::optional<double> margin) {
  std::vector<std::pair<std::string, Options>> paces{
      {"full", {.speed = Speed::full}},
      {"conservative", {}},
      {"aggressive", {.speed = Speed::aggressive}},
      {"very-aggressive", {.speed = Speed::very_aggressive}}};
  if (margin) paces.push_back({"margin", {.margin = margin}});
  for (const Task task : kAllTasks) {
    for (auto [pace, options] : paces) {
      for (const Isa isa : kAllIsas) {
        if (!nlp.model_tasks().contains(task) || !is_supported(isa)) continue;
        options.tasks = {task};
        options.isa = isa_name(isa);
        add(concat(name(task), "/", pace, "/", options.isa),
            [&corpus, tuned = nlp.with(options), task](benchmark::State& state) {
              time_task(state, corpus, tuned, task);
            });
      }
    }
  }
  if (nlp.model_tasks().contains(Task::tokenize)) {
    add("all/stages", [&](benchmark::State& state) { time_stages(state, corpus, nlp); });
    add("all/sentences/100",
        [&](benchmark::State& state) { time_sentences(state, corpus, nlp, 100); });
    add("all/sentences/1", [&](benchmark::State& state) { time_sentences(state, corpus, nlp, 1); });
  }
  add("floor/hash", [&](benchmark::State& state) { time_hashing(state, corpus); });
  add("floor/row", [&](benchmark::State& state) {
    time_random_rows(state, corpus, nlp.detail().model->file().bytes());
  });
}

}  // namespace

int main(int argc, char** argv) try {
  benchmark::Initialize(&argc, argv);
  std::optional<double> margin;
  if (argc == 4 && std::string_view(argv[3]).starts_with("--margin="))
    margin = std::stod(argv[--argc] + 9);
  if (argc != 3)
    fail("usage: dynfeat_bench MODEL CORPUS [--margin=M] [--benchmark_filter=REGEX ...]");
  const Pipeline nlp = Pipeline::load(argv[1]);
  const Corpus corpus(nlp, argv[2]);
  add_all(nlp, corpus, margin);
  benchmark::RunSpecifiedBenchmarks();
} catch (const std::exception& error) {
  std::cerr << "dynfeat_bench: " << error.what() << '\n';
  return 1;
}
