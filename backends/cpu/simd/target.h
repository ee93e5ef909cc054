#pragma once

#include <hwy/highway.h>

#include "tulle/backends/cpu/target.h"

// This folder is compiled once for each instruction set, into that set's own namespace.
namespace tulle::internal::cpu::HWY_NAMESPACE {

// Each registers one file's kernels.
void register_aggregate();
void register_attention();
void register_cross_entropy();
void register_maps();
void register_masks();
void register_optimizers();
void register_random();
void register_reductions();
void register_sddmm();
void register_softmax();
void register_spmm();
void register_standardize();
void register_top_k();

Converter converter(DType from, DType to);
bool thin_f32(const GemmBlock<float>& block);
bool thin_f64(const GemmBlock<double>& block);

}  // namespace tulle::internal::cpu::HWY_NAMESPACE
