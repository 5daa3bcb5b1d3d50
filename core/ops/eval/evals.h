// The evaluation functions that the op table names, by family. They follow the StableHLO and CHLO
// specifications, and XLA where those leave a choice. They share no code with the rules.
#pragma once

#include <cstdint>

#include "absl/status/status.h"

namespace shardc {

class Evaluation;
struct Element;
class Scalar;
class OpView;
using TermsFunction = int64_t(const OpView& op);
using EvalFunction = absl::Status(Evaluation& op);
using ElementFunction = Scalar(const Element& op);

// arithmetic.cc
ElementFunction EvalAbs, EvalAdd, EvalSubtract, EvalMultiply, EvalDivide, EvalRemainder, EvalPower,
    EvalNegate, EvalSign, EvalSquare, EvalMulhi, EvalMaximum, EvalMinimum, EvalClamp, EvalCompare,
    EvalSelect, EvalConvert, EvalReducePrecision, EvalNextAfter;
ElementFunction EvalAnd, EvalOr, EvalXor, EvalNot, EvalPopcnt, EvalCountLeadingZeros, EvalShiftLeft,
    EvalShiftRightArithmetic, EvalShiftRightLogical;

// functions.cc
ElementFunction EvalComplex, EvalReal, EvalImag, EvalConj, EvalCeil, EvalFloor, EvalRoundNearestAfz,
    EvalRoundNearestEven, EvalIsFinite, EvalIsInf, EvalIsNegInf, EvalIsPosInf;
ElementFunction EvalSqrt, EvalRsqrt, EvalCbrt, EvalExp2, EvalLog2, EvalFma, EvalExponential,
    EvalExponentialMinusOne, EvalLog, EvalLogPlusOne, EvalLogistic, EvalSine, EvalCosine, EvalTan,
    EvalSinh, EvalCosh, EvalTanh, EvalAsin, EvalAcos, EvalAtan, EvalAtan2, EvalAsinh, EvalAcosh,
    EvalAtanh;
ElementFunction EvalErf, EvalErfc, EvalErfInv, EvalLgamma, EvalDigamma, EvalPolygamma, EvalZeta,
    EvalBesselI1e;

// rearrange.cc
EvalFunction EvalZeros, EvalConstant, EvalIota, EvalGetDimensionSize, EvalBitcastConvert,
    EvalBroadcastInDim, EvalConcatenate, EvalPad, EvalReshape, EvalReverse, EvalSlice,
    EvalTranspose, EvalSplice, EvalDynamicSlice, EvalDynamicUpdateSlice, EvalGather, EvalScatter;

// contract.cc
EvalFunction EvalDotGeneral, EvalRaggedDot, EvalConvolution, EvalReduce, EvalReduceWindow,
    EvalSelectAndScatter, EvalMap, EvalSort, EvalTopK, EvalLinalgGeneric;
// Only for a call that IsExactTopK().
EvalFunction EvalExactTopK;
TermsFunction DotTerms, ConvolutionTerms, WindowTerms;

// routines.cc and fft.cc
EvalFunction EvalBatchNormGrad, EvalBatchNormInference, EvalBatchNormTraining, EvalCholesky,
    EvalFft, EvalTriangularSolve, EvalRngBitGenerator, EvalUnknownTarget, EvalIdentityTarget,
    EvalPotrfTarget;

}  // namespace shardc
