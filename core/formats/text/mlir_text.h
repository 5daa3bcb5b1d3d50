// What the readers of all MLIR dialects share.
#pragma once

#include <cstdint>
#include <functional>
#include <string_view>

#include "core/base/context.h"
#include "core/formats/text/cursor.h"
#include "core/formats/text/location_reader.h"
#include "core/formats/text/type_reader.h"
#include "core/formats/text/value_scopes.h"
#include "core/ir/program.h"

namespace shardc {

// One text on its way into one program, whose tables must have adopted or borrowed it.
struct MlirText {
  MlirText(std::string_view text, Program& into, Context& request)
      : program(into),
        context(request),
        cursor(text, request),
        types(cursor, into.tables(), request.limits()),
        values(cursor),
        locations(cursor, into.tables(), request.limits()) {}
  MlirText(const MlirText&) = delete;
  MlirText& operator=(const MlirText&) = delete;

  Program& program;
  Context& context;
  Cursor cursor;
  TypeReader types;
  ValueScopes values;
  LocationReader locations;
  // The mesh that a symbol names, or null. Whoever reads the meshes sets it.
  std::function<const Mesh*(std::string_view symbol)> find_mesh;
  int64_t listed_devices = 0;  // By groups that were written as mesh axes.
};

}  // namespace shardc
