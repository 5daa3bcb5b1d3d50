// The words for parts of a response that all outputs of the command share. None is escaped.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "shardc/v1/plan.pb.h"

namespace shardc::client {

// "COLLECTIVE_KIND_ALL_GATHER" gives "all_gather".
std::string EnumWord(std::string_view name, std::string_view prefix);
// "stablehlo.add" gives "add".
std::string_view WithoutDialect(std::string_view op);
// "layers[12].w1" gives "layers[*].w1", and "%arg7" gives "%arg*".
std::string NamePattern(std::string_view name);
// The user's own line if the program gives it, or else the place in the request.
std::string LineOf(const v1::Location& location);
// "layers_3/mlp (backward)". May be empty.
std::string ScopeOf(const v1::Location& location);
// Both: "model.py:40 in layers_3/mlp (backward)".
std::string Where(const v1::Location& location);
// "Mlp.__call__ (/src/model.py:40)".
std::string FormatFrame(const v1::Frame& frame);
struct MeshAxes {
  std::vector<std::string> shown;  // Such as "x=2".
  std::string left_out;            // Such as "3 axes of size 1 left out", or empty.
};
// Unless `all` is set, axes of size 1 are left out where there is a larger one.
MeshAxes AxesOf(const v1::Mesh& mesh, bool all);
// Of a type such as "8x16xf32". A dynamic size counts as 1.
double ElementCount(std::string_view type);
// "partial result of dot_general".
std::string Why(const v1::Collective& collective);
// "all_gather", "all_reduce max".
std::string KindOf(const v1::Collective& collective);
// "x,y", or "groups of 3".
std::string AxesOf(const v1::Collective& collective, int64_t group_size);
std::string AxesOf(const v1::Collective& collective, const v1::Schedule& schedule);
// "2x8xf32 -> 8x8xf32".
std::string TilesOf(const v1::Collective& collective);
// Whether its bytes are inexact because of its kind, and are an estimate all the same.
bool IsEstimated(const v1::Collective& collective);
// "1.00 KiB", "~1.00 KiB" for an estimate, or "?". `bytes` are those of one or more of its runs.
std::string Received(const v1::Collective& collective, int64_t bytes);
// "12.3 ms", "450 us".
std::string FormatSeconds(double seconds);

}  // namespace shardc::client
