# One plug-in for each back end, from the same kernels. Each finds its own layer.h.
set(host_sources gpu_device.cpp queue.cpp transfers.cpp)
set(product_kernels kernels/decode_product.cpp kernels/prefill_product.cpp kernels/blas_product.cpp)
set(other_kernels
  kernels/rowwise.cpp kernels/choosing.cpp kernels/delta_net.cpp
  kernels/delta_prefill.cpp kernels/misses.cpp kernels/streaming.cpp
  kernels/mamba2.cpp kernels/head_product.cpp kernels/encoder.cpp)
set(attention_kernels kernels/attention.cpp)
set(kernel_sources ${product_kernels} ${attention_kernels} ${other_kernels})

if(ARCLIGHT_SYCL_COMPILER)
  include(sycl/plugin.cmake)
endif()
if(ARCLIGHT_CUDA)
  include(cuda/plugin.cmake)
endif()
