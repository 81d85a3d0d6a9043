#include <pybind11/stl/filesystem.h>

#include "bindings/bindings.h"
#include "file.h"
#include "formats/layout.h"
#include "formats/pack.h"

namespace arclight::bindings {
namespace {

py::list describe_formats() {
  py::list all;
  for (const formats::Description& each : formats::descriptions()) {
    all.append(py::make_tuple(each.id, each.name, each.file_values, each.file_bytes,
                              each.packed_values, each.packed_bytes));
  }
  return all;
}

void pack(int format, int columns, const Array<uint8_t>& rows, Array<uint8_t>& panels) {
  const auto from = view(rows);
  const auto to = mutable_view(panels);
  const py::gil_scoped_release unlocked;
  formats::pack(format, columns, from, to);
}

void dequantize(int format, const Array<uint8_t>& blocks, Array<float>& values) {
  const auto from = view(blocks);
  const auto to = mutable_view(values);
  const py::gil_scoped_release unlocked;
  formats::dequantize(format, from, to);
}

void read_pieces(const File& file, const Array<uint64_t>& offsets, Array<uint8_t>& out) {
  const auto starts = view(offsets);
  const auto to = mutable_view(out);
  if (starts.empty() || to.size() % starts.size() != 0) {
    throw py::value_error("the pieces do not fill the array evenly");
  }
  const py::gil_scoped_release unlocked;
  file.read(starts, to);
  file.check_unchanged();
}

}  // namespace

void bind_weights(py::module_& module) {
  module.attr("PANEL_ROWS") = formats::kPanelRows;
  module.def("formats", &describe_formats);
  module.def("pack", &pack, py::arg("format"), py::arg("columns"), py::arg("rows"),
             py::arg("panels").noconvert());
  module.def("dequantize", &dequantize, py::arg("format"), py::arg("blocks"),
             py::arg("values").noconvert());

  py::register_exception<FileError>(module, "FileError");
  py::class_<File>(module, "File")
      .def(py::init<std::filesystem::path, bool>(), py::arg("path"), py::arg("scattered"))
      .def("read", &read_pieces, py::arg("offsets"), py::arg("out").noconvert());
}

}  // namespace arclight::bindings
