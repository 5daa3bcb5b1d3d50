#include "core/cost/calibration/fit.h"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <map>
#include <tuple>
#include <utility>

#include "absl/strings/str_cat.h"
#include "core/base/status_macros.h"
#include "core/cost/calibration/readers.h"
#include "core/cost/hardware/machine.h"

namespace shardc::calibration {
namespace {

using hardware::Hardware;
using hardware::Machine;
using hardware::TransferCost;

// No host has more chips. A larger domain spans hosts, so a count of nodes says nothing about it.
constexpr int64_t kLargestNode = 16;
// Errors below this share are noise, and count as squares.
constexpr double kNoise = 0.03;
// What it costs to change a figure by a factor of e, in errors of that factor on one measurement.
constexpr double kInertia = 0.1;
// The share of a measurement's time that a change must gain on average, to be kept.
constexpr double kLeastGain = 0.001;
// A median error that deserves a warning.
constexpr double kPoorFit = 0.25;
// A factor between a timing and the profile's estimate that a wrong unit explains best.
constexpr double kUnlikelyFactor = 20;

absl::StatusOr<TransferCost> CostOf(Hardware hardware, const Measurement& m) {
  const int64_t nodes = hardware.domain_size > kLargestNode ? 1 : std::max<int64_t>(m.nodes, 1);
  const int64_t chips = m.devices / nodes;
  if (m.nodes > 0 && hardware.domain_size <= kLargestNode && chips > hardware.domain_size) {
    return BadMeasurements(
        absl::StrCat("a node has ", chips, " devices, but the profile's domain has ",
                     hardware.domain_size),
        "give a profile with that domain_size");
  }
  const std::vector<Mesh> meshes = {{.axes = {{"node", nodes}, {"chip", chips}}}};
  hardware.axes.clear();
  if (nodes > 1) hardware.axes.push_back({"node", hardware::LinkKind::kNetwork, {}});
  ASSIGN_OR_RETURN(const Machine machine, Machine::Create(hardware, meshes));
  if (m.kind.collective != CollectiveKind::kPermute) {
    return machine.Of({.kind = m.kind.collective, .axes = AllAxes(meshes, 0)});
  }
  // Each device sends to the next, which for the last of a node is in another.
  Dims pairs = {0, 1};
  if (nodes > 1) pairs.insert(pairs.end(), {chips - 1, chips});
  return machine.Between(pairs);
}

absl::StatusOr<std::vector<double>> Estimates(const Hardware& hardware,
                                              absl::Span<const Measurement> measurements,
                                              Context& context) {
  std::map<std::tuple<CollectiveKind, int64_t, int64_t>, TransferCost> costs;
  std::vector<double> seconds;
  for (const Measurement& m : measurements) {
    if (m.kind.subject != Subject::kCollective) {
      seconds.push_back(KernelSeconds(hardware, m.work));
      continue;
    }
    const auto [cost, is_new] = costs.try_emplace({m.kind.collective, m.devices, m.nodes});
    if (is_new) {
      const absl::StatusOr<TransferCost> found = CostOf(hardware, m);
      RETURN_IF_ERROR(At(m.place, found.status()));
      cost->second = *found;
    }
    const bool gathers = m.kind.collective == CollectiveKind::kAllGather;
    seconds.push_back(cost->second.Seconds(m.bytes / static_cast<double>(gathers ? m.devices : 1)));
  }
  RETURN_IF_ERROR(context.Poll(std::ssize(measurements) + 10 * std::ssize(costs)));
  return seconds;
}

// A figure that may change, in the profile that is being fitted.
struct Unknown {
  std::string field;
  double* value;
  double least;  // It also stands for 0.
  double most;
};

void AddLink(const std::string& name, hardware::Link& link, std::vector<Unknown>& unknowns) {
  // A link may be faster than the profile's: see RaisePeak().
  unknowns.push_back({name + ".efficiency", &link.efficiency, 1e-4, 100});
  unknowns.push_back({name + ".latency_seconds", &link.latency_seconds, 1e-8, 1e-2});
  unknowns.push_back({name + ".ramp_seconds", &link.ramp_seconds, 1e-7, 1e-1});
}

std::vector<Unknown> UnknownsOfLinks(Hardware& h) {
  std::vector<Unknown> unknowns;
  AddLink("fast_link", h.fast_link, unknowns);
  if (double& reduction = h.fast_link.reduction_efficiency; reduction > 0) {
    unknowns.push_back({"fast_link.reduction_efficiency", &reduction, 1e-4, 1});
  }
  if (h.network.bytes_per_second > 0) AddLink("network", h.network, unknowns);
  if (double& relay = h.network.relay_seconds; relay > 0) {
    unknowns.push_back({"network.relay_seconds", &relay, 1e-8, 1e-2});
  }
  unknowns.push_back({"launch_seconds", &h.launch_seconds, 1e-7, 1e-1});
  return unknowns;
}

// Gives each type of product that is not of 16 bits a rate of its own.
std::vector<Unknown> UnknownsOfKernels(Hardware& h, absl::Span<const Measurement> measurements) {
  std::vector<hardware::ElementRate> own;
  for (const Measurement& m : measurements) {
    const ElementType type = m.work.flop_type;
    const std::string name(ElementName(type));
    const auto lists = [&](const std::vector<hardware::ElementRate>& rates) {
      return std::ranges::count(rates, name, &hardware::ElementRate::element_type) > 0;
    };
    if (m.kind.subject != Subject::kProduct || lists(own)) continue;
    if (BitWidth(type) == 16 && !lists(h.rates)) continue;
    own.push_back({name, h.FlopsPerSecond(type), h.ProductEfficiency(type)});
  }
  for (const hardware::ElementRate& rate : own) {
    std::erase_if(h.rates, [&](const auto& old) { return old.element_type == rate.element_type; });
  }
  h.rates.insert(h.rates.begin(), own.begin(), own.end());
  std::vector<Unknown> unknowns = {
      {"product_efficiency", &h.product_efficiency, 1e-4, 1},
      {"attention_efficiency", &h.attention_efficiency, 1e-4, 1},
      {"memory_efficiency", &h.memory_efficiency, 1e-4, 1},
      {"kernel_seconds", &h.kernel_seconds, 1e-7, 1e-2},
      {"ramp_seconds", &h.ramp_seconds, 1e-7, 1e-2},
  };
  for (size_t i = 0; i < own.size(); ++i) {
    const std::string field = absl::StrCat("rates[", own[i].element_type, "].efficiency");
    unknowns.push_back({field, &h.rates[i].efficiency, 1e-4, 1});
  }
  return unknowns;
}

// The pattern search of Hooke and Jeeves, over the logarithms of the unknowns.
class Search {
 public:
  Search(Hardware& hardware, std::vector<Unknown> unknowns, std::vector<Measurement> measurements,
         Context& context)
      : hardware_(hardware),
        unknowns_(std::move(unknowns)),
        measurements_(std::move(measurements)),
        context_(context) {
    for (const Unknown& unknown : unknowns_) {
      moving_.push_back(given_.size());
      given_.push_back(*unknown.value);
      start_.push_back(std::log(std::clamp(*unknown.value, unknown.least, unknown.most)));
    }
  }

  // Leaves the best values in the profile, and adds those that changed to `figures`.
  absl::Status Run(std::vector<FittedFigure>& figures) {
    if (measurements_.empty()) return absl::OkStatus();
    // Inertia keeps the figures that change few. Those are then fitted with little of it.
    const Point sparse = DropIdleChanges(Descend(At(start_), /*step=*/4));
    std::erase_if(moving_, [&](size_t i) { return sparse.logs[i] == start_[i]; });
    inertia_ /= 10;
    Set(Descend(At(sparse.logs), /*step=*/1).logs);
    for (size_t i = 0; i < unknowns_.size(); ++i) {
      const Unknown& unknown = unknowns_[i];
      if (*unknown.value == given_[i]) continue;
      // More digits would claim too much.
      const double scale = std::pow(10, 2 - std::floor(std::log10(*unknown.value)));
      *unknown.value = std::round(*unknown.value * scale) / scale;
      figures.push_back({unknown.field, given_[i], *unknown.value});
    }
    return status_;
  }

 private:
  struct Point {
    std::vector<double> logs;
    double loss = 0;
  };

  void Set(const std::vector<double>& logs) {
    for (size_t i = 0; i < logs.size(); ++i) {
      *unknowns_[i].value = logs[i] == start_[i] ? given_[i] : std::exp(logs[i]);
    }
  }

  Point At(std::vector<double> logs) {
    Point point = {std::move(logs)};
    for (size_t i = 0; i < unknowns_.size(); ++i) {
      double& log = point.logs[i];
      log = std::clamp(log, std::log(unknowns_[i].least), std::log(unknowns_[i].most));
      if (given_[i] > 0) point.loss += inertia_ * std::abs(log - start_[i]);
    }
    if (!status_.ok()) return point;
    Set(point.logs);
    const absl::StatusOr<std::vector<double>> seconds =
        Estimates(hardware_, measurements_, context_);
    status_.Update(seconds.status());
    for (size_t i = 0; seconds.ok() && i < measurements_.size(); ++i) {
      const double ratio = std::max((*seconds)[i], 1e-12) / measurements_[i].seconds;
      point.loss += std::hypot(std::log(ratio), kNoise);
    }
    return point;
  }

  Point Descend(Point best, double step) {
    constexpr int kMostRounds = 400;
    constexpr double kFinestStep = 0.002;
    for (int round = 0; round < kMostRounds && step > kFinestStep && status_.ok(); ++round) {
      Point next = Explore(best, step);
      if (next.loss >= best.loss) step /= 2;
      for (; next.loss < best.loss && round < kMostRounds; ++round) {
        std::vector<double> further = next.logs;
        for (const size_t i : moving_) further[i] += next.logs[i] - best.logs[i];
        best = std::move(next);
        next = Explore(At(further), step);
      }
    }
    return best;
  }

  Point Explore(Point point, double step) {
    for (const size_t i : moving_) {
      for (const double change : {step, -step}) {
        std::vector<double> logs = point.logs;
        logs[i] += change;
        Point moved = At(std::move(logs));
        if (moved.loss >= point.loss) continue;
        point = std::move(moved);
        break;
      }
    }
    return point;
  }

  Point DropIdleChanges(Point point) {
    for (size_t i = 0; i < unknowns_.size(); ++i) {
      std::vector<double> logs = point.logs;
      logs[i] = start_[i];
      Point back = At(std::move(logs));
      const double gain = (back.loss - point.loss) / static_cast<double>(measurements_.size());
      if (gain < kLeastGain) point = std::move(back);
    }
    return point;
  }

  Hardware& hardware_;
  const std::vector<Unknown> unknowns_;
  const std::vector<Measurement> measurements_;
  Context& context_;
  std::vector<double> given_;
  std::vector<double> start_;   // Their logarithms.
  std::vector<size_t> moving_;  // The unknowns that may still change.
  double inertia_ = kInertia;
  absl::Status status_;
};

// A link that achieves more than the profile's peak is a faster one.
void RaisePeak(const std::string& name, hardware::Link& link, std::vector<FittedFigure>& figures) {
  if (link.efficiency <= 1) return;
  const double peak = link.bytes_per_second;
  link.bytes_per_second *= link.efficiency;
  link.reduction_efficiency /= link.efficiency;
  link.efficiency = 1;
  for (FittedFigure& figure : figures) {
    if (figure.field == name + ".efficiency") figure.after = 1;
    if (figure.field == name + ".reduction_efficiency") figure.after = link.reduction_efficiency;
  }
  figures.push_back({name + ".bytes_per_second", peak, link.bytes_per_second});
}

std::vector<Measurement> Only(bool collectives, absl::Span<const Measurement> all) {
  std::vector<Measurement> chosen;
  for (const Measurement& m : all) {
    if ((m.kind.subject == Subject::kCollective) == collectives) chosen.push_back(m);
  }
  return chosen;
}

// A fit follows timings in the wrong unit as closely as any others, so its error does not tell.
void WarnOfUnlikely(absl::Span<const double> estimates, absl::Span<const Measurement> measurements,
                    Context& context) {
  for (size_t i = 0; i < measurements.size(); ++i) {
    const double ratio = measurements[i].seconds / std::max(estimates[i], 1e-12);
    if (std::max(ratio, 1 / ratio) <= kUnlikelyFactor) continue;
    context.Warn(
        {.code = "UNLIKELY_TIMING",
         .cause = absl::StrCat("the ", measurements[i].Describe(), " is over ", kUnlikelyFactor,
                               " times as ", ratio > 1 ? "slow" : "fast", " as the profile has it"),
         .fix = "check the units of its time and size",
         .place = measurements[i].place});
    return;
  }
}

}  // namespace

absl::StatusOr<Fit> FitHardware(const Hardware& start, absl::Span<const Measurement> measurements,
                                Context& context) {
  Fit fit = {.hardware = start};
  Hardware& h = fit.hardware;
  ASSIGN_OR_RETURN(fit.seconds_before, Estimates(start, measurements, context));
  WarnOfUnlikely(fit.seconds_before, measurements, context);
  Search kernels(h, UnknownsOfKernels(h, measurements), Only(false, measurements), context);
  RETURN_IF_ERROR(kernels.Run(fit.figures));
  Search links(h, UnknownsOfLinks(h), Only(true, measurements), context);
  RETURN_IF_ERROR(links.Run(fit.figures));
  RaisePeak("fast_link", h.fast_link, fit.figures);
  RaisePeak("network", h.network, fit.figures);
  ASSIGN_OR_RETURN(fit.seconds, Estimates(h, measurements, context));
  if (const double error = MedianError(fit.seconds, measurements); error > kPoorFit) {
    context.Warn(
        {.code = "POOR_FIT",
         .cause = absl::StrCat("the fitted profile is still off by a median ",
                               std::round(100 * error), "%"),
         .fix = "check the units of the timings, and the profile's peak rates and domain"});
  }
  return fit;
}

double MedianError(absl::Span<const double> seconds, absl::Span<const Measurement> measurements) {
  std::vector<double> errors;
  for (size_t i = 0; i < seconds.size(); ++i) {
    errors.push_back(std::abs(seconds[i] / measurements[i].seconds - 1));
  }
  std::ranges::sort(errors);
  return (errors[(errors.size() - 1) / 2] + errors[errors.size() / 2]) / 2;
}

}  // namespace shardc::calibration
