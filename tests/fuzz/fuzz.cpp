// libFuzzer targets for the project's parsers. DYNFEAT_FUZZ names one; see tests/fuzz/run.
#include <cstdlib>
#include <dynfeat/dynfeat.hpp>

#include "../cpp/invariants.hpp"

namespace {

using namespace dynfeat;
using namespace dynfeat::detail;

std::string_view setting(const char* name) {
  const char* value = std::getenv(name);
  if (value == nullptr) std::abort();
  return value;
}

const Pipeline& toy() {
  static const Pipeline nlp =
      Pipeline::load(setting("DYNFEAT_FUZZ_MODEL"), {.allow_invalid_utf8 = true});
  return nlp;
}

Workspace scratch;
Document doc;

void write_all() {
  to_conllu(doc);
  to_jsonl(doc);
  to_columns(doc);
}

// The input is a list of edits to one section of a good model, which then gets a valid checksum.
// Random bytes would never get past that.
void fuzz_model(std::string_view data) {
  try {
    Pipeline::from_bytes(data);
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch)
  }
  if (data.size() < 2) return;
  SectionViews sections = toy().detail().model->file().sections();
  const auto chosen = std::next(sections.begin(), static_cast<u8>(data[0]) % std::ssize(sections));
  std::string bytes(chosen->second.bytes);
  const u8 mode = static_cast<u8>(data[1]);
  for (data.remove_prefix(2); data.size() >= 3 && !bytes.empty(); data.remove_prefix(3)) {
    const size_t at = load<u16>(data.data()) % bytes.size();
    bytes[(mode & 1U) != 0 ? at : at % 64] = data[2];
  }
  if (mode >= 240) bytes.resize(bytes.size() * (mode - 240U) / 16);
  chosen->second.bytes = bytes;
  if (mode == 239) sections.erase(chosen);
  std::string file = ModelFile::write(sections);
  if (mode == 238 && !data.empty()) {  // the table of sections itself
    file[sizeof(ModelHeader) + static_cast<u8>(data[0])] = data.back();
    const u64 sum = model_checksum(file);
    std::memcpy(&file[offsetof(ModelHeader, checksum)], &sum, sizeof sum);
  }
  Pipeline::from_bytes(file, {.confidence = (mode & 2U) != 0})
      .annotate("Ana didn't see the old dogs in Oslo. Zoë left.", doc, scratch);
  testing::check_trees(doc);
  write_all();
}

void fuzz_templates(std::string_view data) {
  const WordTables& tables = toy().detail().model->tables();
  for (const Part part : kAllParts) {
    try {
      TemplateReader(part, {task_of(part)}, tables, "fuzz").read(data);
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch)
    }
  }
}

void fuzz_request(std::string_view data) {
  const std::string request(take_until(data, '\0'));
  const Query query(request, data.empty() ? std::vector<std::string>() : std::vector{concat(data)});
  Searcher(query).search(toy(), "Ana didn't see the old dogs in Oslo. Zoë left.", doc, scratch);
}

void fuzz_conllu(std::string_view data) {
  read_conllu(data, doc,
              {.skip_bad_sentences = data.size() % 2 == 0, .check_trees = data.size() % 4 < 2});
  const std::string once = to_conllu(doc);
  toy().annotate(doc, scratch);
  testing::check_trees(doc);
  write_all();
  read_conllu(once, doc);
  triples(doc);
  Searcher(Query("X ->> Y; Y -> Z global { is_projective }")).matches(doc);
}

void fuzz_columns(std::string_view data) {
  read_columns(data, doc, find_columns(data), {.skip_bad_sentences = data.size() % 2 == 0});
  write_all();
  toy().annotate(doc, scratch);
  write_all();
}

void fuzz_text(std::string_view data) {
  toy().annotate(data, doc, scratch);
  testing::check_offsets(doc);
  testing::check_trees(doc);
  write_all();
  read_tokens(data, doc);
  toy().annotate(doc, scratch);
  write_all();
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const auto target =
      std::map<std::string_view, void (*)(std::string_view)>{
          {"model", fuzz_model},   {"templates", fuzz_templates}, {"request", fuzz_request},
          {"conllu", fuzz_conllu}, {"columns", fuzz_columns},     {"text", fuzz_text}}
          .at(setting("DYNFEAT_FUZZ"));
  try {
    target({reinterpret_cast<const char*>(data), size});
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): a clear refusal is a right answer
  }
  return 0;
}
