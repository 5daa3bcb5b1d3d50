#include "core/formats/text/einsum.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "core/base/diagnostic.h"
#include "core/base/status_macros.h"
#include "core/ir/attribute_keys.h"

namespace shardc {
namespace {

constexpr std::string_view kEllipsis = "...";
// Labels for the dimensions under an ellipsis, which are matched from the right.
constexpr std::string_view kSpareLabels = "0123456789!#$%&()*+/:;<=?@[]^_{}";
constexpr size_t kMostOperands = 64;

// A value, with a label for each of its dimensions.
struct Term {
  ValueId value;
  std::string labels;
};

absl::Status BadEquation(std::string_view cause, std::string_view fix) {
  return InvalidInput("INVALID_EINSUM", cause, fix);
}

bool Has(std::string_view labels, char label) { return absl::StrContains(labels, label); }

// Spells out the ellipsis as `width` labels.
absl::StatusOr<std::string> Labels(std::string_view written, int64_t width) {
  const std::pair<std::string_view, std::string_view> parts =
      absl::StrSplit(written, absl::MaxSplits(kEllipsis, 1));
  if (!std::ranges::all_of(absl::StrCat(parts.first, parts.second), absl::ascii_isalpha)) {
    return BadEquation("the einsum has a label that is not a letter", "write it as in `ij,jk->ik`");
  }
  if (!absl::StrContains(written, kEllipsis)) width = 0;
  width = std::clamp<int64_t>(width, 0, std::ssize(kSpareLabels));
  std::string labels =
      absl::StrCat(parts.first, kSpareLabels.substr(kSpareLabels.size() - width), parts.second);
  for (size_t i = 0; i < labels.size(); ++i) {
    if (labels.find(labels[i]) == i) continue;
    return Unsupported("UNSUPPORTED_EINSUM",
                       absl::StrCat("label `", labels.substr(i, 1), "` stands twice in one term"),
                       "take the diagonal with another op");
  }
  return labels;
}

absl::StatusOr<std::vector<Term>> ReadTerms(const Builder& builder, std::string_view inputs,
                                            ValueSpan operands) {
  const std::vector<std::string_view> written = absl::StrSplit(inputs, ',');
  if (written.size() != operands.size() || operands.size() > kMostOperands) {
    return BadEquation(absl::StrCat("the einsum has ", written.size(), " terms and ",
                                    operands.size(), " operands"),
                       absl::StrCat("give one term for each operand, and at most ", kMostOperands));
  }
  std::vector<Term> terms;
  std::array<std::optional<int64_t>, 128> sizes;
  for (size_t i = 0; i < operands.size(); ++i) {
    const Type& type = builder.type(operands[i]);
    ASSIGN_OR_RETURN(std::string labels, Labels(written[i], type.rank() - std::ssize(written[i]) +
                                                                std::ssize(kEllipsis)));
    if (std::ssize(labels) != type.rank()) {
      return BadEquation(absl::StrCat("term `", written[i], "` does not fit ", FormatType(type)),
                         "give one label for each dimension");
    }
    for (int d = 0; d < type.rank(); ++d) {
      std::optional<int64_t>& size = sizes[static_cast<unsigned char>(labels[d])];
      if (size.value_or(type.dims[d]) != type.dims[d]) {
        return BadEquation(absl::StrCat("dimension ", d, " of operand ", i, " has size ",
                                        type.dims[d], ", but its label had ", size.value_or(0)),
                           "give a label the same size in every operand");
      }
      size = type.dims[d];
    }
    terms.push_back({operands[i], std::move(labels)});
  }
  return terms;
}

std::string AllLabels(absl::Span<const Term> terms) {
  std::string labels;
  for (const Term& term : terms) labels += term.labels;
  return labels;
}

// Without `->`, the result has the ellipsis and then, in order, the letters that are used once.
absl::StatusOr<std::string> ReadOutput(std::string_view equation, std::string_view used) {
  const auto width = std::ranges::count_if(kSpareLabels, [&](char c) { return Has(used, c); });
  if (const size_t arrow = equation.find("->"); arrow != std::string_view::npos) {
    ASSIGN_OR_RETURN(std::string labels, Labels(equation.substr(arrow + 2), width));
    if (std::ranges::all_of(labels, [&](char c) { return Has(used, c); })) return labels;
    return BadEquation("the einsum's result has a label that no operand has", "remove it");
  }
  std::string written(kEllipsis);
  for (char c = 'A'; c <= 'z'; ++c) {
    if (absl::ascii_isalpha(c) && std::ranges::count(used, c) == 1) written += c;
  }
  return Labels(written, width);
}

Term SumAllBut(Builder& builder, const Term& term, std::string_view kept, ElementType element) {
  Dims summed;
  std::string labels;
  for (int d = 0; d < std::ssize(term.labels); ++d) {
    if (Has(kept, term.labels[d])) {
      labels += term.labels[d];
    } else {
      summed.push_back(d);
    }
  }
  if (summed.empty()) return term;
  const ValueId value = builder.Convert(term.value, element);
  return {summed.empty() ? value : builder.Reduce(value, Combiner::kSum, summed), labels};
}

// Shared labels are batch dimensions if they are `needed` later, and are contracted if not.
Term Contract(Builder& builder, const Term& lhs, const Term& rhs, std::string_view needed,
              ElementType element, Attributes attributes) {
  Dims lhs_batch;
  Dims rhs_batch;
  Dims lhs_contracted;
  Dims rhs_contracted;
  Term result;
  Type type{.element = element};
  const auto keep = [&](const Term& term, int64_t d) {
    result.labels += term.labels[d];
    type.dims.push_back(builder.type(term.value).dims[d]);
  };
  for (int d = 0; d < std::ssize(lhs.labels); ++d) {
    if (!Has(rhs.labels, lhs.labels[d])) continue;
    const bool batch = Has(needed, lhs.labels[d]);
    (batch ? lhs_batch : lhs_contracted).push_back(d);
    (batch ? rhs_batch : rhs_contracted)
        .push_back(static_cast<int>(rhs.labels.find(lhs.labels[d])));
    if (batch) keep(lhs, d);
  }
  for (const auto& [term, other] : {std::pair(&lhs, &rhs), std::pair(&rhs, &lhs)}) {
    for (int d = 0; d < std::ssize(term->labels); ++d) {
      if (!Has(other->labels, term->labels[d])) keep(*term, d);
    }
  }
  attributes.SetInts(attr::kLhsBatchingDimensions, lhs_batch)
      .SetInts(attr::kRhsBatchingDimensions, rhs_batch)
      .SetInts(attr::kLhsContractingDimensions, lhs_contracted)
      .SetInts(attr::kRhsContractingDimensions, rhs_contracted);
  const bool alike = builder.type(lhs.value).element == builder.type(rhs.value).element;
  const ValueId left = alike ? lhs.value : builder.Convert(lhs.value, element);
  const ValueId right = alike ? rhs.value : builder.Convert(rhs.value, element);
  result.value = builder.Add(OpKind::kDotGeneral, {left, right}, type, attributes);
  return result;
}

}  // namespace

absl::StatusOr<ValueId> AddEinsum(Builder& builder, std::string_view equation, ValueSpan operands,
                                  std::optional<ElementType> element,
                                  const Attributes& dot_attributes) {
  std::string compact(equation);
  std::erase(compact, ' ');
  ASSIGN_OR_RETURN(const std::vector<Term> terms,
                   ReadTerms(builder, compact.substr(0, compact.find("->")), operands));
  ASSIGN_OR_RETURN(const std::string output, ReadOutput(compact, AllLabels(terms)));
  const ElementType result_element = element.value_or(builder.type(operands[0]).element);

  Term product = terms[0];
  for (size_t i = 1; i < terms.size(); ++i) {
    const std::string needed = output + AllLabels(absl::MakeSpan(terms).subspan(i + 1));
    const Term lhs = SumAllBut(builder, product, needed + terms[i].labels, result_element);
    const Term rhs = SumAllBut(builder, terms[i], needed + lhs.labels, result_element);
    product = Contract(builder, lhs, rhs, needed, result_element, dot_attributes);
  }
  product = SumAllBut(builder, product, output, result_element);
  Dims permutation;
  for (const char label : output) {
    permutation.push_back(static_cast<int64_t>(product.labels.find(label)));
  }
  return builder.Transpose(builder.Convert(product.value, result_element), permutation);
}

}  // namespace shardc
