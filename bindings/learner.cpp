// The learner, and fitting it to examples that Python holds as arrays.
#include "common.hpp"
#include "dynfeat/train/example_log.hpp"
#include "dynfeat/train/linear_rows.hpp"
#include "dynfeat/train/rectified_rows.hpp"
#include "dynfeat/train/template_gains.hpp"

namespace dynfeat::bindings {
namespace {

using LinearLearner = LearnerOf<LinearRows>;
using RectifiedLearner = LearnerOf<RectifiedRows>;

size_t count_rows(const py::array& array, size_t columns) {
  if (array.ndim() != 2 || static_cast<size_t>(array.shape(1)) != columns)
    fail("expected an array of ", columns, " columns");
  return static_cast<size_t>(array.shape(0));
}

// One pass over the examples, in order. `legal` and `right` flag labels. Returns the scores that
// each had before it was learned from.
Array<float> fit(LinearLearner& learner, const Array<u32>& keys, const Array<u8>& legal,
                 const Array<u8>& right, const std::optional<Array<float>>& offsets) {
  const size_t labels = learner.rows.scores(), templates = learner.rows.stages(),
               count = count_rows(keys, templates);
  if (count_rows(legal, labels) != count || count_rows(right, labels) != count ||
      (offsets && count_rows(*offsets, labels) != count))
    fail("expected one row for each example");
  Array<float> before({count, labels});
  float* const out = before.mutable_data();
  const GilRelease unlocked;
  Example example{};
  std::vector<u32> candidates, rights;
  for (size_t i = 0; i < count; ++i) {
    candidates.clear();
    rights.clear();
    for (u32 label = 0; label < labels; ++label) {
      if (legal.data()[i * labels + label] != 0) candidates.push_back(label);
      if (right.data()[i * labels + label] != 0) rights.push_back(label);
    }
    std::copy_n(keys.data() + i * templates, templates, example.keys.begin());
    example.question.ask(candidates, rights);
    learner.rows.offsets = offsets ? offsets->data() + i * labels : nullptr;
    learner.learn(example);
    std::ranges::copy(learner.rows.prefix(), out + i * labels);
  }
  learner.rows.offsets = nullptr;
  return before;
}

TemplateGains make_gains(const Array<float>& scores, const Array<u8>& legal, const Array<u8>& gold,
                         const Array<u16>& values) {
  const auto lanes = static_cast<size_t>(scores.shape(1)), count = count_rows(scores, lanes);
  if (count == 0 || lanes > LinearWeights::kMostScores || count_rows(legal, lanes) != count ||
      count_rows(gold, lanes) != count)
    fail("expected one row for each example");
  const size_t size = count * lanes, attributes = count_rows(values, count);
  return {{scores.data(), size},
          {legal.data(), size},
          {gold.data(), size},
          lanes,
          {values.data(), attributes * count}};
}

// The full score of each example's labels, by the final weights.
Array<float> scores(LinearLearner& learner, const Array<u32>& keys) {
  const size_t labels = learner.rows.scores(), templates = learner.rows.stages(),
               count = count_rows(keys, templates);
  std::vector<float> found(count * labels);
  {
    const GilRelease unlocked;
    for (size_t stage = 0; stage < templates; ++stage) {
      for (size_t i = 0; i < count; ++i)
        learner.rows.add_final_weights(stage, keys.data()[i * templates + stage],
                                       &found[i * labels]);
    }
  }
  return to_array(found, labels);
}

template <class Own>
py::class_<Own, Learner> register_learner_of(py::module_& module, const char* name) {
  return py::class_<Own, Learner>(module, name)
      .def("is_full", [](const Own& self) { return self.rows.is_full(); })
      .def("restart_average", [](Own& self) { self.rows.restart_average(); })
      .def(
          "freeze", [](Own& self) { return self.rows.freeze(); }, Unlocked())
      .def(
          "write_state",
          [](Own& self, size_t stage) {
            ByteWriter out;
            out.write(self.random);
            self.rows.write_state(stage, out);
            return std::move(out).section();
          },
          Unlocked())
      .def("read_state", [](Own& self, size_t stage, SectionView state) {
        ByteReader in(state, "of the checkpoint");
        std::memcpy(&self.random, in.bytes(sizeof self.random).data(), sizeof self.random);
        self.rows.read_state(stage, in);
      });
}

}  // namespace

void register_learner(py::module_& module) {
  py::class_<LearnerSettings>(module, "LearnerSettings")
      .def(py::init<>())
      .def_readwrite("hinge", &LearnerSettings::hinge)
      .def_readwrite("dual_averaging", &LearnerSettings::dual_averaging)
      .def_readwrite("margin", &LearnerSettings::margin)
      .def_readwrite("delta", &LearnerSettings::delta)
      .def_readwrite("l2", &LearnerSettings::l2)
      .def_readwrite("group_l1", &LearnerSettings::group_l1)
      .def_readwrite("admission", &LearnerSettings::admission)
      .def_readwrite("max_bytes", &LearnerSettings::max_bytes)
      .def_readwrite("rates", &LearnerSettings::rates)
      .def_readwrite("noise", &LearnerSettings::noise)
      .def_readwrite("readout_rate", &LearnerSettings::readout_rate)
      .def_readwrite("remaining", &LearnerSettings::remaining)
      .def_readwrite("dropout", &LearnerSettings::dropout)
      .def_readwrite("prefix_weights", &LearnerSettings::prefix_weights)
      .def_readwrite("temperatures", &LearnerSettings::temperatures)
      .def_readwrite("decisiveness", &LearnerSettings::decisiveness)
      .def_readwrite("inertia", &LearnerSettings::inertia)
      .def_readwrite("frozen", &LearnerSettings::frozen)
      .def_readwrite("active", &LearnerSettings::active);
  py::class_<TemplateGains>(module, "TemplateGains")
      .def(py::init(&make_gains))
      .def("gain", &TemplateGains::gain, Unlocked());
  py::class_<Learner>(module, "Learner").def_readwrite("settings", &Learner::settings);
  register_learner_of<LinearLearner>(module, "LinearLearner")
      .def(py::init([](const LearnerSettings& settings, u64 seed, size_t labels) {
        return std::make_unique<LinearLearner>(
            settings, seed, std::vector<Probes>(settings.rates.size()), labels, nullptr);
      }))
      .def(py::init([](const LearnerSettings& settings, u64 seed, const Model& model,
                       std::string_view name, const Model* base) {
        const PartModel& part = part_of(model, name);
        return std::make_unique<LinearLearner>(
            settings, seed, part.probes, part.scores,
            base != nullptr ? part_of(*base, name).weights.value().linear() : nullptr);
      }))
      .def("fit", &fit, py::arg("keys"), py::arg("legal"), py::arg("right"),
           py::arg("offsets") = py::none())
      .def("scores", &scores)
      .def("group_share",
           [](const LinearLearner& self, size_t stage) { return self.rows.group_share(stage); });
  register_learner_of<RectifiedLearner>(module, "RectifiedLearner")
      .def(py::init([](const LearnerSettings& settings, u64 seed, const Model& model,
                       std::string_view name, const Model* base,
                       std::vector<std::vector<u32>> summands, std::vector<i32> base_scores,
                       u32 hash_bits) {
        const PartModel& part = part_of(model, name);
        if (summands.size() != part.scores)
          fail("expected the summands of ", part.scores, " scores");
        const RectifiedWeights* const old =
            base != nullptr ? part_of(*base, name).weights.value().rectified() : nullptr;
        return std::make_unique<RectifiedLearner>(
            settings, seed,
            RectifiedShape{part.probes, std::move(summands), hash_bits, old,
                           std::move(base_scores)});
      }));
  py::class_<ExampleLog, Learner>(module, "ExampleLog")
      .def(py::init([](const Model& model, std::string_view name) {
        return std::make_unique<ExampleLog>(part_of(model, name).probes,
                                            part_of(model, name).scores);
      }))
      .def("__len__", [](const ExampleLog& self) { return self.legal.size() / self.scores; })
      .def("arrays", [](const ExampleLog& self) {
        return py::make_tuple(to_array(self.keys, self.templates.size()),
                              to_array(self.legal, self.scores), to_array(self.right, self.scores));
      });
  // Of a linear part, for tests: each template's keys and their rows.
  module.def("linear_rows", [](const Model& model, std::string_view name) {
    const LinearWeights* const weights = part_of(model, name).weights.value().linear();
    std::vector<std::map<u32, std::vector<i8>>> found(weights != nullptr ? weights->stages() : 0);
    for (size_t i = 0; i < found.size(); ++i)
      weights->each_row(
          i, [&](u32 key, const i8* row) { found[i][key].assign(row, row + weights->scores()); });
    return found;
  });
}

}  // namespace dynfeat::bindings
