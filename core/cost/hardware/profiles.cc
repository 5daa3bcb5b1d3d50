// The built-in profiles. docs/hardware.md gives the source of each figure. Links are one-way.
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "core/cost/hardware/hardware.h"

namespace shardc::hardware {
namespace {

constexpr double kTera = 1e12;
constexpr double kGiga = 1e9;
constexpr double kMicro = 1e-6;
constexpr int64_t kMiB = int64_t{1} << 20;
constexpr int64_t kGiB = int64_t{1} << 30;

// A data sheet's figures, with rates in TFLOP/s and GB/s.
struct Sheet {
  const char* name;
  double flops;
  double flops_8bit;
  std::vector<std::pair<std::string, double>> other_flops;
  int64_t memory_bytes;
  double memory;
  double fast_link;
  int64_t domain_size;
  double network;
  double host_link;
};

// `family` has what such chips achieve, and their latencies.
Hardware Chip(Hardware family, const Sheet& sheet) {
  Hardware chip = std::move(family);
  chip.name = sheet.name;
  chip.flops_per_second = sheet.flops * kTera;
  chip.flops_per_second_8bit = sheet.flops_8bit * kTera;
  chip.product_efficiency_8bit = chip.product_efficiency;
  for (const auto& [type, flops] : sheet.other_flops) {
    chip.rates.push_back({type, flops * kTera, chip.product_efficiency});
  }
  chip.memory_bytes = sheet.memory_bytes;
  chip.memory_bytes_per_second = sheet.memory * kGiga;
  chip.fast_link.bytes_per_second = sheet.fast_link * kGiga;
  chip.domain_size = sheet.domain_size;
  chip.network.bytes_per_second = sheet.network * kGiga;
  chip.host_link = {sheet.host_link * kGiga, 5 * kMicro};
  chip.dispatch_seconds = 38 * kMicro;
  chip.unfused_share = 0.3;
  return chip;
}

Hardware Hopper() {
  Hardware gpu;
  gpu.reserved_memory_bytes = 3 * kGiB;
  gpu.product_efficiency = 0.74;
  gpu.attention_efficiency = 0.5;
  gpu.eager_attention_efficiency = 0.3;
  gpu.memory_efficiency = 0.88;
  gpu.kernel_seconds = 2.75 * kMicro;
  gpu.ramp_seconds = 0.5 * kMicro;
  gpu.overlap_slowdown = 0.15;
  gpu.launch_seconds = 4.8 * kMicro;
  gpu.fast_link = {.latency_seconds = 0.8 * kMicro,
                   .efficiency = 0.8,
                   .ramp_seconds = 20 * kMicro,
                   .reduction_efficiency = 0.69};
  gpu.network = {.latency_seconds = 2.7 * kMicro,
                 .efficiency = 0.95,
                 .ramp_seconds = 2000 * kMicro,
                 .relay_seconds = 1.9 * kMicro};
  return gpu;
}

Hardware Ampere() {
  Hardware gpu = Hopper();
  gpu.product_efficiency = 0.89;
  gpu.attention_efficiency = gpu.eager_attention_efficiency = 0.55;
  gpu.memory_efficiency = 0.95;
  gpu.kernel_seconds = 2.35 * kMicro;
  gpu.ramp_seconds = 9.5 * kMicro;
  gpu.launch_seconds = 11.5 * kMicro;
  gpu.fast_link = {
      .latency_seconds = 0.53 * kMicro, .efficiency = 0.78, .ramp_seconds = 24 * kMicro};
  return gpu;
}

Hardware Blackwell() {
  Hardware gpu = Hopper();
  gpu.product_efficiency = 0.78;
  gpu.memory_efficiency = 0.92;
  gpu.kernel_seconds = 2 * kMicro;
  gpu.ramp_seconds = 3.5 * kMicro;
  gpu.launch_seconds = 10 * kMicro;
  gpu.fast_link = {.latency_seconds = 0.97 * kMicro,
                   .efficiency = 0.85,
                   .ramp_seconds = 27 * kMicro,
                   .reduction_efficiency = 0.6};
  return gpu;
}

// Nothing was measured on it, so it has Hopper's figures, but for its lack of a switch.
Hardware Instinct() {
  Hardware gpu = Hopper();
  gpu.full_mesh = true;
  gpu.fast_link.reduction_efficiency = 0;
  return gpu;
}

Hardware Tpu(const Torus& torus) {
  Hardware tpu;
  tpu.torus = torus;
  tpu.product_efficiency = 0.85;
  tpu.attention_efficiency = tpu.eager_attention_efficiency = 0.4;
  tpu.memory_efficiency = 0.88;
  tpu.kernel_seconds = 1 * kMicro;
  tpu.launch_seconds = 3 * kMicro;
  tpu.fast_link = {.latency_seconds = 1 * kMicro, .efficiency = 0.9};
  tpu.network = {.latency_seconds = 10 * kMicro, .efficiency = 0.9};
  return tpu;
}

}  // namespace

std::vector<Hardware> Profiles() {
  const Hardware cubes = Tpu({.dimensions = 3, .wrap_multiple = 4, .wrap_together = true});
  const Hardware square = Tpu({.dimensions = 2, .wrap_multiple = 16});
  // clang-format off
  return {
      // The name; TFLOP/s of 16 bits, of 8 and of others; the size and rate of memory; the fast
      // link and its domain; the network; the link to the host.
      Chip(Ampere(),    {"a100",        312,    624,    {{"f64", 19.5}, {"f8", 312}},       81'920 * kMiB,  2000, 300, 8,     25,    32}),
      Chip(Hopper(),    {"h100",        990,    1979,   {{"f64", 67}},                      81'559 * kMiB,  3350, 450, 8,     50,    64}),
      Chip(Hopper(),    {"h200",        990,    1979,   {{"f64", 67}},                      143'771 * kMiB, 4800, 450, 8,     50,    64}),
      Chip(Blackwell(), {"b200",        2250,   4500,   {{"f64", 37}, {"f4E2M1FN", 9000}},  183'359 * kMiB, 8000, 900, 8,     50,    64}),
      Chip(Blackwell(), {"gb200-nvl72", 2500,   5000,   {{"f64", 40}, {"f4E2M1FN", 10000}}, 189'471 * kMiB, 8000, 900, 72,    50,    225}),
      Chip(Instinct(),  {"mi300x",      1307.4, 2614.9, {{"f64", 163.4}},                   192 * kGiB,     5300, 448, 8,     50,    64}),
      Chip(cubes,       {"tpu-v4",      275,    275,    {},                                 32 * kGiB,      1200, 45,  4096,  6.25,  16}),
      Chip(square,      {"tpu-v5e",     197,    393,    {{"f8", 197}, {"i4", 788}},         16 * kGiB,      819,  45,  256,   3.125, 16}),
      Chip(cubes,       {"tpu-v5p",     459,    918,    {{"f8", 459}, {"i4", 1836}},        95 * kGiB,      2765, 90,  8960,  6.25,  16}),
      Chip(square,      {"tpu-v6e",     918,    1836,   {{"f8", 918}, {"i4", 3672}},        32 * kGiB,      1600, 90,  256,   12.5,  32}),
      Chip(cubes,       {"tpu7x",       2307,   2307,   {{"f8", 4614}},                     192 * kGiB,     7380, 90,  9216,  12.5,  32}),
      // JAX shows each of that chip's two cores as a device.
      Chip(cubes,       {"tpu7x-core",  1153.5, 1153.5, {{"f8", 2307}},                     96 * kGiB,      3690, 45,  18432, 6.25,  16}),
  };
  // clang-format on
}

}  // namespace shardc::hardware
