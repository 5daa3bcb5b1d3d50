#include "core/formats/export/digest.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "core/base/key_table.h"
#include "core/base/pace.h"
#include "core/base/sha256.h"
#include "core/base/status_macros.h"
#include "core/ir/attribute_keys.h"
#include "core/ir/literal.h"
#include "core/ir/scalar.h"
#include "core/ops/table.h"

namespace shardc {
namespace {

// Change it whenever the canonical form changes.
constexpr std::string_view kVersion = "shardc plan 1";
constexpr int64_t kStepsPerOp = 32;

absl::StatusOr<std::string> HashOf(std::string_view bytes, Pace& pace) {
  Sha256 hash;
  pace.InPieces(bytes, [&](std::string_view piece) { hash.Add(piece); });
  RETURN_IF_ERROR(pace.status());
  return hash.Finish();
}

// Bytes from which what was written could be read back: every list and text has its length first.
// Enums are written by name, so that their order is free to change.
struct Form {
  Form& Number(int64_t number) {
    auto rest = static_cast<uint64_t>(number);
    for (; rest >= 0x80; rest >>= 7) bytes.push_back(static_cast<char>(rest | 0x80));
    bytes.push_back(static_cast<char>(rest));
    return *this;
  }
  Form& Text(std::string_view text) {
    Number(std::ssize(text)).bytes.append(text);
    return *this;
  }
  Form& Numbers(DimSpan numbers) {
    Number(std::ssize(numbers));
    for (const int64_t number : numbers) Number(number);
    return *this;
  }
  Form& Axes(AxisSpan axes) {
    Number(std::ssize(axes));
    for (const AxisRef axis : axes) Numbers({axis.mesh, axis.axis, axis.pre_size, axis.size});
    return *this;
  }
  Form& AxisLists(absl::Span<const AxisList> lists) {
    Number(std::ssize(lists));
    for (const AxisList& axes : lists) Axes(axes);
    return *this;
  }

  std::string bytes;
};

// The little-endian bytes of the elements, or of just one if all are equal.
absl::StatusOr<std::string> LiteralBytes(std::string_view text, const Type& type, Pace& pace) {
  const std::optional<std::string> splat = SplatLiteral(text, type);
  const ElementType part = PartType(type.element);
  std::string bytes;
  // The largest constants are written this way, and need not be decoded.
  if (!splat.has_value() && text.starts_with("\"0x") && BitWidth(part) % 8 == 0) {
    bool is_hex = true;
    std::string decoded;
    bytes.reserve(text.size() / 2);
    pace.InPieces(text.substr(3, text.size() - 4), [&](std::string_view digits) {
      is_hex = is_hex && absl::HexStringToBytes(digits, &decoded);
      bytes += decoded;
    });
    if (is_hex) return bytes;
    bytes.clear();
  }
  ASSIGN_OR_RETURN(const std::vector<Scalar> elements,
                   splat.has_value() ? DecodeLiteral(*splat, type.WithDims({}))
                                     : DecodeLiteral(text, type, pace));
  const auto add = [&](Scalar value) {
    const uint64_t bits = ToBits(value, part);
    for (int shift = 0; shift < BitWidth(part); shift += 8)
      bytes.push_back(static_cast<char>(bits >> shift));
  };
  for (const int64_t i : pace.Upto(std::ssize(elements))) {
    const Scalar element = elements[i];
    add(element);
    if (part != type.element) add(Scalar::Real(element.imag()));
  }
  return bytes;
}

absl::StatusOr<Form> FormOfAttributes(const OpView& op, Pace& pace) {
  Form form;
  form.Text(OpName(op));
  if (op.kind() == OpKind::kCollective) {
    const Collective& c = op.collective();
    form.Text(CollectiveName(c.kind)).Axes(c.axes).AxisLists(c.joins).AxisLists(c.splits);
    form.Text(CombinerName(c.combiner)).Axes(c.source_axes);
    return form.Numbers(Dims(c.sources.begin(), c.sources.end()));
  }
  for (const Attribute& attribute : op.attributes()) {
    // It is the address of a Python object, which differs between the processes of one job.
    if (attribute.name == attr::kBackendConfig && Has(op, Trait::kPartitionedByCallback)) continue;
    form.Text(attribute.name).Numbers(attribute.ints);
    if (attribute.kind == AttributeKind::kLiteral && op.result_count() > 0) {
      ASSIGN_OR_RETURN(const std::string bytes,
                       LiteralBytes(attribute.text, op.result_type(), pace));
      ASSIGN_OR_RETURN(const std::string digest, HashOf(bytes, pace));
      form.Text(digest);
    } else {
      form.Text(attribute.text);
    }
  }
  return form;
}

// Values are numbered in the order in which they are defined. A type, and an op's name with its
// attributes, are written out where they first appear, and by their number after that.
class Writer {
 public:
  Writer(const DeviceProgram& device, Pace& pace)
      : device_(device),
        program_(device.program),
        pace_(pace),
        numbers_(program_.value_ids().size()) {}

  absl::StatusOr<std::string> Write() {
    form_.Text(kVersion).Number(std::ssize(program_.meshes()));
    for (const Mesh& mesh : program_.meshes()) {
      form_.Numbers(mesh.device_ids).Number(std::ssize(mesh.axes));
      for (const MeshAxis& axis : mesh.axes) form_.Text(axis.name).Number(axis.size);
    }
    WriteBoundary(device_.arguments);
    WriteBoundary(device_.results);
    RETURN_IF_ERROR(WriteRegion(program_.main()));
    return std::move(form_.bytes);
  }

 private:
  // Writes the number of this text, and the text too if it is new.
  int32_t WriteShared(const std::string& text) {
    const auto [entry, is_new] = shared_.try_emplace(text, static_cast<int32_t>(shared_.size()));
    form_.Number(entry->second);
    if (is_new) form_.Text(text);
    return entry->second;
  }

  void WriteType(TypeId type) {
    if (type.index() >= types_.size()) types_.resize(type.index() + 1, -1);
    if (types_[type] >= 0) {
      form_.Number(types_[type]);
    } else {
      types_[type] = WriteShared(FormatType(program_.tables()[type]));
    }
  }

  void WriteBoundary(const std::vector<TileId>& tiles) {
    form_.Number(std::ssize(tiles));
    for (const TileId tile : tiles) {
      const Sharding& sharding = program_.tables()[device_.tiles[tile].sharding];
      WriteType(device_.source->value(device_.tiles[tile].global).type);
      form_.AxisLists(sharding.dims()).Axes(sharding.unreduced());
      form_.Text(CombinerName(sharding.combiner()));
    }
  }

  void Define(ValueId value) {
    numbers_[value] = next_number_++;
    WriteType(program_.value(value).type);
  }

  void WriteUses(ValueSpan values) {
    form_.Number(std::ssize(values));
    for (const ValueId value : values) form_.Number(next_number_ - numbers_[value]);
  }

  absl::Status WriteHead(const OpView& op) {
    // One literal means different bytes under different types.
    const int32_t type =
        op.kind() == OpKind::kConstant ? program_.value(op.result()).type.index() : 0;
    const auto [key, is_new] =
        head_keys_.Insert({static_cast<int32_t>(op.kind()), op.attributes_id().index(), type});
    if (!is_new) {
      form_.Number(heads_[key]);
      return absl::OkStatus();
    }
    ASSIGN_OR_RETURN(const Form head, FormOfAttributes(op, pace_));
    heads_.push_back(WriteShared(head.bytes));
    return absl::OkStatus();
  }

  absl::Status WriteRegion(const Region& region) {
    form_.Number(std::ssize(region.arguments)).Number(std::ssize(region.ops));
    for (const ValueId argument : region.arguments) Define(argument);
    for (const OpId id : region.ops) {
      const OpView op = program_.op(id);
      if (!pace_.Go(kStepsPerOp + op.operand_count() + op.result_count())) return pace_.status();
      RETURN_IF_ERROR(WriteHead(op));
      WriteUses(op.operands());
      form_.Number(std::ssize(op.regions())).Number(op.result_count());
      for (const RegionId inner : op.regions())
        RETURN_IF_ERROR(WriteRegion(program_.region(inner)));
      for (const ValueId result : op.results()) Define(result);
    }
    WriteUses(region.results);
    return absl::OkStatus();
  }

  const DeviceProgram& device_;
  const Program& program_;
  Pace& pace_;
  Form form_;
  IdVector<ValueId, int32_t> numbers_;
  int32_t next_number_ = 0;
  absl::flat_hash_map<std::string, int32_t> shared_;
  IdVector<TypeId, int32_t> types_;
  KeyTable head_keys_;
  std::vector<int32_t> heads_;
};

}  // namespace

absl::StatusOr<std::string> PlanDigest(const DeviceProgram& device, Context& context) {
  Pace pace(context);
  ASSIGN_OR_RETURN(const std::string form, Writer(device, pace).Write());
  ASSIGN_OR_RETURN(const std::string digest, HashOf(form, pace));
  return absl::BytesToHexString(digest);
}

}  // namespace shardc
