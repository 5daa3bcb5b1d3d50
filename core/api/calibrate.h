// The Calibrate method.
#pragma once

#include "absl/status/status.h"
#include "core/base/context.h"
#include "shardc/v1/calibration.pb.h"

namespace shardc::api {

absl::Status RunCalibrate(const v1::CalibrateRequest& request, Context& context,
                          v1::CalibrateResponse& response);

}  // namespace shardc::api
