#include "bindings/bindings.h"
#include "sampler.h"

namespace arclight::bindings {
namespace {

void bind_sampler(py::module_& module) {
  using namespace py::literals;
  const auto make = [](float repeat, float presence, float frequency, float temperature, int top_k,
                       float top_p, float min_p, uint64_t seed) {
    return Sampler({repeat, presence, frequency, temperature, top_k, top_p, min_p, seed});
  };
  const auto sample = [](Sampler& sampler, Array<float>& logits,
                         const std::optional<Array<int32_t>>& ids) {
    if (!ids) return sampler.sample(mutable_view(logits));
    if (ids->size() != logits.size()) throw py::value_error("each logit needs an id");
    return sampler.sample(mutable_view(logits), view(*ids));
  };
  py::class_<Sampler>(module, "Sampler")
      .def(py::init(make), py::kw_only(), "repeat_penalty"_a, "presence_penalty"_a,
           "frequency_penalty"_a, "temperature"_a, "top_k"_a, "top_p"_a, "min_p"_a, "seed"_a)
      .def("sample", sample, "logits"_a.noconvert(), "ids"_a = py::none());
}

}  // namespace

PYBIND11_MODULE(_native, module) {
  bind_weights(module);
  bind_devices(module);
  bind_sampler(module);
}

}  // namespace arclight::bindings
