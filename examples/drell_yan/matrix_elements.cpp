// The matrix elements of physics.f90 in a Kokkos kernel. They stay in the backend's memory.

#include <Kokkos_Core.hpp>
#include <numbers>
#include <string_view>

namespace drell_yan {

KOKKOS_INLINE_FUNCTION double square(double x) { return x * x; }

KOKKOS_INLINE_FUNCTION double dot(const double* a, const double* b) {
  return a[0] * b[0] - (a[1] * b[1] + a[2] * b[2] + a[3] * b[3]);
}

/// d sigma / d cos theta, in 1 / GeV^2. `p` has (E, px, py, pz) of u, ubar, mu- and mu+.
KOKKOS_INLINE_FUNCTION double matrix_element(const double* p) {
  constexpr double alpha = 1 / 128.0;
  constexpr double z_mass = 91.1876;
  constexpr double z_width = 2.4952;
  constexpr double sin2_weak = 0.231;
  constexpr double charge = 2 / 3.0;
  constexpr double kappa = 1 / (4 * sin2_weak * (1 - sin2_weak));
  constexpr double aq = 0.5;
  constexpr double vq = aq - 2 * charge * sin2_weak;
  constexpr double al = -0.5;
  constexpr double vl = al + 2 * sin2_weak;

  const double s = 2 * dot(p, p + 4);
  const double axis[] = {p[4] - p[0], p[5] - p[1], p[6] - p[2], p[7] - p[3]};
  const double cos_theta = 2 * dot(axis, p + 8) / s;
  const double breit_wigner = 1 / (square(s - square(z_mass)) + square(z_mass * z_width));
  const double mixed = kappa * s * (s - square(z_mass)) * breit_wigner;
  const double pure_z = square(kappa * s) * breit_wigner;
  const double even = square(charge) - 2 * charge * vl * vq * mixed +
                      (square(al) + square(vl)) * (square(aq) + square(vq)) * pure_z;
  const double odd = -4 * charge * al * aq * mixed + 8 * al * vl * aq * vq * pure_z;
  return std::numbers::pi * square(alpha) / (6 * s) *
         (even * (1 + square(cos_theta)) + odd * cos_theta);
}

class Kernel {
 public:
  virtual ~Kernel() = default;

  /// Where the matrix elements of `events` are, complete, until the next call.
  virtual const double* compute(const double* momenta, int events) = 0;
};

template <class Exec>
class KernelOn final : public Kernel {
 public:
  explicit KernelOn(int slots) : elements_("elements", slots) {}

  const double* compute(const double* momenta, int events) override {
    constexpr std::size_t each = 16;
    const Kokkos::View<const double*, Kokkos::HostSpace> given(momenta, each * events);
    const double* p = momenta;
    if constexpr (!Kokkos::SpaceAccessibility<Exec, Kokkos::HostSpace>::accessible) {
      if (momenta_.size() != given.size()) Kokkos::realloc(momenta_, given.size());
      Kokkos::deep_copy(momenta_, given);
      p = momenta_.data();
    }
    double* elements = elements_.data();
    Kokkos::parallel_for(
        "drell_yan::matrix_elements", Kokkos::RangePolicy<Exec>(0, events),
        KOKKOS_LAMBDA(int event) { elements[event] = matrix_element(p + each * event); });
    Exec().fence();
    return elements;
  }

 private:
  Kokkos::View<double*, Exec> momenta_;
  Kokkos::View<double*, Exec> elements_;
};

}  // namespace drell_yan

using drell_yan::Kernel;
using drell_yan::KernelOn;

/// For vectors of up to `slots` events; null if Kokkos has no such backend. Kokkos must be running.
extern "C" Kernel* kernel_create(const char* backend, int slots) {
  const std::string_view name = backend;
#ifdef KOKKOS_ENABLE_SERIAL
  if (name == "serial") return new KernelOn<Kokkos::Serial>(slots);
#endif
#ifdef KOKKOS_ENABLE_OPENMP
  if (name == "openmp") return new KernelOn<Kokkos::OpenMP>(slots);
#endif
#ifdef KOKKOS_ENABLE_THREADS
  if (name == "threads") return new KernelOn<Kokkos::Threads>(slots);
#endif
#ifdef KOKKOS_ENABLE_CUDA
  if (name == "cuda") return new KernelOn<Kokkos::Cuda>(slots);
#endif
  return nullptr;
}

extern "C" const double* kernel_compute(Kernel* kernel, const double* momenta, int events) {
  return kernel->compute(momenta, events);
}

extern "C" void kernel_destroy(Kernel* kernel) { delete kernel; }
