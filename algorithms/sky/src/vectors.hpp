#pragma once

#include <isokern/core/detail/bits.hpp>
#include <isokern/core/detail/math.hpp>
#include <isokern/sky/detail/tree.hpp>

namespace isokern::sky::detail {

namespace core = isokern::detail;
using core::fma;

template <class Real>
ISOKERN_INLINE Vector<Real> operator+(const Vector<Real>& a, const Vector<Real>& b) {
  return {a.x + b.x, a.y + b.y, a.z + b.z};
}

template <class Real>
ISOKERN_INLINE Vector<Real> operator-(const Vector<Real>& a, const Vector<Real>& b) {
  return {a.x - b.x, a.y - b.y, a.z - b.z};
}

template <class Real>
ISOKERN_INLINE Real dot(const Vector<Real>& a, const Vector<Real>& b) {
  return fma(a.x, b.x, fma(a.y, b.y, a.z * b.z));
}

template <class Real>
ISOKERN_INLINE Real squared(const Vector<Real>& a) {
  return dot(a, a);
}

ISOKERN_INLINE Vector<float> to_float(const Vector<double>& a) {
  return {static_cast<float>(a.x), static_cast<float>(a.y), static_cast<float>(a.z)};
}

/// Extends the box from `low` to `high` to hold `p`.
ISOKERN_INLINE void widen(Vector<double>& low, Vector<double>& high, const Vector<double>& p) {
  low = {core::min(low.x, p.x), core::min(low.y, p.y), core::min(low.z, p.z)};
  high = {core::max(high.x, p.x), core::max(high.y, p.y), core::max(high.z, p.z)};
}

ISOKERN_INLINE Vector<double> to_double(const Vector<float>& a) { return {a.x, a.y, a.z}; }

ISOKERN_INLINE double norm(const Vector<double>& a) { return core::sqrt(squared(a)); }

ISOKERN_INLINE Vector<double> operator*(double factor, const Vector<double>& a) {
  return {factor * a.x, factor * a.y, factor * a.z};
}

ISOKERN_INLINE Vector<double> cross(const Vector<double>& a, const Vector<double>& b) {
  return {fma(a.y, b.z, -(a.z * b.y)), fma(a.z, b.x, -(a.x * b.z)), fma(a.x, b.y, -(a.y * b.x))};
}

/// Of each component.
ISOKERN_INLINE Vector<double> sizes(const Vector<double>& a) {
  return {core::abs(a.x), core::abs(a.y), core::abs(a.z)};
}

ISOKERN_INLINE Vector<double> larger(const Vector<double>& a, const Vector<double>& b) {
  return {core::max(a.x, b.x), core::max(a.y, b.y), core::max(a.z, b.z)};
}

}  // namespace isokern::sky::detail
