!> u ubar -> photon or Z -> mu- mu+ at leading order, in 13 TeV proton collisions.
module physics
  use, intrinsic :: iso_fortran_env, only: real64
  implicit none
  private
  public :: seed_generator, fill_vector, fill_phase_space, invariant_mass

  integer, parameter, public :: dp = real64
  real(dp), parameter, public :: beam_energy = 6500, alpha = 1/128.0_dp
  real(dp), parameter, public :: picobarns = 0.3893794e9_dp  !< In 1 / GeV^2.

  real(dp), parameter :: pi = acos(-1.0_dp)
  real(dp), parameter :: z_mass = 91.1876_dp, z_width = 2.4952_dp, sin2_weak = 0.231_dp
  real(dp), parameter :: lowest_mass = 60, highest_mass = 120, lowest_pt = 25

  !> The weight of an event is element x jacobian x picobarns.
  type, public :: event_vector
    real(dp), allocatable :: momenta(:, :, :)  !< (E, px, py, pz) of u, ubar, mu-, mu+.
    real(dp), allocatable :: elements(:)
    real(dp), allocatable :: jacobians(:)      !< With the parton densities; 0 outside the cuts.
  end type

contains

  subroutine seed_generator()
    integer :: words, k

    call random_seed(size=words)
    call random_seed(put=[(104729*k, k=1, words)])
  end subroutine

  !> Generates the next `events` into the first slots.
  subroutine fill_vector(vector, events)
    type(event_vector), intent(inout) :: vector
    integer, intent(in) :: events
    integer :: slot

    call fill_phase_space(vector, events)
    do slot = 1, events
      vector%elements(slot) = matrix_element(vector%momenta(:, :, slot))
    end do
  end subroutine

  !> The same without the matrix elements.
  subroutine fill_phase_space(vector, events)
    type(event_vector), intent(inout) :: vector
    integer, intent(in) :: events
    real(dp) :: r(5)
    integer :: slot

    do slot = 1, events
      call random_number(r)
      call phase_space(r, vector%momenta(:, :, slot), vector%jacobians(slot))
    end do
  end subroutine

  !> Flat in log mass, rapidity and solid angle; the quark comes from either beam.
  pure subroutine phase_space(r, p, jacobian)
    real(dp), intent(in) :: r(5)
    real(dp), intent(out) :: p(0:3, 4), jacobian
    real(dp) :: mass, y_max, boost, x(2), side, cos_theta, pt, plus, minus

    mass = lowest_mass*(highest_mass/lowest_mass)**r(1)
    y_max = log(2*beam_energy/mass)
    boost = exp(y_max*(2*r(2) - 1))
    x = mass/(2*beam_energy)*[boost, 1/boost]
    cos_theta = 2*r(3) - 1
    pt = mass/2*sqrt(1 - cos_theta**2)
    side = sign(1.0_dp, r(5) - 0.5_dp)
    ! The muon's E + pz and E - pz, with z along the quark.
    plus = mass/2*(1 + cos_theta)*boost
    minus = mass/2*(1 - cos_theta)/boost

    p(:, 1) = x(1)*beam_energy*[1.0_dp, 0.0_dp, 0.0_dp, side]
    p(:, 2) = x(2)*beam_energy*[1.0_dp, 0.0_dp, 0.0_dp, -side]
    p(:, 3) = [(plus + minus)/2, pt*cos(2*pi*r(4)), pt*sin(2*pi*r(4)), side*(plus - minus)/2]
    p(:, 4) = p(:, 1) + p(:, 2) - p(:, 3)

    jacobian = 0
    if (pt < lowest_pt) return
    ! The ranges of log(x1 x2), rapidity and cos theta, and the two beams.
    jacobian = 2*log(highest_mass/lowest_mass)*(2*y_max)*2*2*(valence(x(1)) + sea(x(1)))*sea(x(2))
  end subroutine

  !> x times the density of valence u quarks, of which there are two.
  elemental real(dp) function valence(x)
    real(dp), intent(in) :: x

    valence = 2.1875_dp*sqrt(x)*(1 - x)**3
  end function

  elemental real(dp) function sea(x)
    real(dp), intent(in) :: x

    sea = 0.15_dp*x**(-0.2_dp)*(1 - x)**7
  end function

  !> d sigma / d cos theta of the partons, in 1 / GeV^2.
  pure real(dp) function matrix_element(p)
    real(dp), intent(in) :: p(0:3, 4)
    real(dp), parameter :: charge = 2/3.0_dp, kappa = 1/(4*sin2_weak*(1 - sin2_weak))
    real(dp), parameter :: aq = 0.5_dp, vq = aq - 2*charge*sin2_weak
    real(dp), parameter :: al = -0.5_dp, vl = al + 2*sin2_weak
    real(dp) :: s, cos_theta, breit_wigner, mixed, pure_z, even, odd

    s = 2*dot(p(:, 1), p(:, 2))
    cos_theta = 2*dot(p(:, 2) - p(:, 1), p(:, 3))/s
    breit_wigner = 1/((s - z_mass**2)**2 + (z_mass*z_width)**2)
    mixed = kappa*s*(s - z_mass**2)*breit_wigner
    pure_z = (kappa*s)**2*breit_wigner
    even = charge**2 - 2*charge*vl*vq*mixed + (al**2 + vl**2)*(aq**2 + vq**2)*pure_z
    odd = -4*charge*al*aq*mixed + 8*al*vl*aq*vq*pure_z
    matrix_element = pi*alpha**2/(6*s)*(even*(1 + cos_theta**2) + odd*cos_theta)
  end function

  pure real(dp) function invariant_mass(p)
    real(dp), intent(in) :: p(0:3, 4)

    invariant_mass = sqrt(2*dot(p(:, 1), p(:, 2)))
  end function

  pure real(dp) function dot(a, b)
    real(dp), intent(in) :: a(0:3), b(0:3)

    dot = a(0)*b(0) - sum(a(1:)*b(1:))
  end function

end module physics
