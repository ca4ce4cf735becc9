// The learner, and fitting it to examples that Python holds as arrays.
#include "common.hpp"
#include "dynfeat/train/freeze.hpp"
#include "dynfeat/train/template_gains.hpp"

namespace dynfeat::bindings {
namespace {

size_t count_rows(const py::array& array, size_t columns) {
  if (array.ndim() != 2 || static_cast<size_t>(array.shape(1)) != columns)
    fail("expected an array of ", columns, " columns");
  return static_cast<size_t>(array.shape(0));
}

// One pass over the examples, in order. `legal` and `gold` flag lanes. Returns the scores that each
// had before it was learned from.
Array<float> fit(Learner& learner, const Array<u64>& keys, const Array<u8>& legal,
                 const Array<u8>& gold, const std::optional<Array<float>>& offsets) {
  const size_t lanes = learner.lanes(), count = count_rows(keys, learner.templates());
  if (count_rows(legal, lanes) != count || count_rows(gold, lanes) != count ||
      (offsets && count_rows(*offsets, lanes) != count)) {
    fail("expected one row for each example");
  }
  Array<float> before({count, lanes});
  float* const out = before.mutable_data();
  {
    const GilRelease unlocked;
    std::vector<i16> start(lanes);
    std::vector<u32> right;
    for (size_t i = 0; i < count; ++i) {
      right.clear();
      for (u32 lane = 0; lane < lanes; ++lane) {
        start[lane] = legal.data()[i * lanes + lane] != 0 ? 0 : kIllegal;
        if (gold.data()[i * lanes + lane] != 0) right.push_back(lane);
      }
      learner.learn({keys.data() + i * learner.templates(), start.data(), right, 1,
                     offsets ? offsets->data() + i * lanes : nullptr});
      std::ranges::copy(learner.scores(), out + i * lanes);
    }
  }
  return before;
}

TemplateGains make_gains(const Array<float>& scores, const Array<u8>& legal, const Array<u8>& gold,
                         const Array<u16>& values) {
  const auto lanes = static_cast<size_t>(scores.shape(1)), count = count_rows(scores, lanes);
  if (count == 0 || lanes > kMaxLanes || count_rows(legal, lanes) != count ||
      count_rows(gold, lanes) != count)
    fail("expected one row for each example");
  const size_t size = count * lanes, attributes = count_rows(values, count);
  return {{scores.data(), size},
          {legal.data(), size},
          {gold.data(), size},
          lanes,
          {values.data(), attributes * count}};
}

// The full score of each example's lanes, by the final weights.
Array<float> scores(Learner& learner, const Array<u64>& keys) {
  const size_t lanes = learner.lanes(), count = count_rows(keys, learner.templates());
  std::vector<float> found(count * lanes);
  {
    const GilRelease unlocked;
    for (size_t stage = 0; stage < learner.active(); ++stage) {
      GrowingBlock& block = learner.block(stage);
      for (size_t i = 0; i < count; ++i) {
        const GrowingBlock::Entry& entry = block.find(keys.data()[i * learner.templates() + stage]);
        if (entry.row != 0) learner.add_final_weights(stage, block.row(entry), &found[i * lanes]);
      }
    }
  }
  return to_array(found, lanes);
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
      .def_readwrite("exact", &LearnerSettings::exact)
      .def_readwrite("room", &LearnerSettings::room)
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
  py::class_<Learner>(module, "Learner")
      .def(py::init(
               [](size_t lanes, const LearnerSettings& settings, u64 seed, const PartModel* base) {
                 return std::make_unique<Learner>(lanes, settings, seed,
                                                  base != nullptr ? &base->weights : nullptr);
               }),
           py::arg("lanes"), py::arg("settings"), py::arg("seed"), py::arg("base") = nullptr,
           py::keep_alive<1, 5>())
      .def_readwrite("settings", &Learner::settings)
      .def("is_full", &Learner::is_full)
      .def("write_state", &Learner::write_state, Unlocked())
      .def("read_state",
           [](Learner& self, size_t stage, SectionView state) {
             self.read_state(stage, {state, "of the checkpoint"});
           })
      .def("fit", &fit, py::arg("keys"), py::arg("legal"), py::arg("gold"),
           py::arg("offsets") = py::none())
      .def("scores", &scores)
      .def("make_direct", &Learner::make_direct, Unlocked())
      .def("restart_average", &Learner::restart_average)
      .def("group_shares",
           [](const Learner& learner) {
             std::vector<float> shares(learner.templates());
             for (size_t stage = 0; stage < shares.size(); ++stage)
               shares[stage] = learner.group_share(stage);
             return shares;
           })
      .def(
          "freeze",
          [](Learner& learner, std::string_view part, int steps, int prune) {
            return freeze(learner, part_named(part), steps, prune);
          },
          Unlocked());
}

}  // namespace dynfeat::bindings
