// The Python module `engine_ext._native`. `_native.pyi` documents it.
#pragma once

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <span>

#include "fused_ops.h"

namespace arclight::bindings {

namespace py = pybind11;

// Take these with `noconvert`, so that writes never go to a temporary copy.
template <class T>
using Array = py::array_t<T, py::array::c_style>;

template <class T>
std::span<const T> view(const Array<T>& array) {
  return {array.data(), static_cast<size_t>(array.size())};
}

template <class T>
std::span<T> mutable_view(Array<T>& array) {
  return {array.mutable_data(), static_cast<size_t>(array.size())};
}

// The op called `name`, from its fields in order: addresses as integers, structs as tuples.
Op make_op(const std::string& name, const py::tuple& fields);

void bind_weights(py::module_& module);
void bind_devices(py::module_& module);

}  // namespace arclight::bindings
