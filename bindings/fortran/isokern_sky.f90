!> Pair counts on the sphere, and the angular correlation.
module isokern_sky
  use, intrinsic :: iso_c_binding
  use, intrinsic :: iso_fortran_env, only: error_unit
  use isokern_core
  implicit none
  private
  public :: isokern_correlate

  integer, parameter, public :: isokern_landy_szalay = 0, isokern_natural = 1, &
                                isokern_davis_peebles = 2, isokern_hamilton = 3
  !> What a pair that crosses into the patch left out still weighs; the names are TreeCorr's.
  integer, parameter, public :: isokern_cross_patch_match = 0, isokern_cross_patch_simple = 1, &
                                isokern_cross_patch_mean = 2

  !> An entry a bin. All but dd and dd_w need randoms, and the errors a jackknife too.
  type, public :: isokern_correlation
    integer(c_int64_t), allocatable :: dd(:), dr(:), rr(:)
    real(c_double), allocatable :: dd_w(:), dr_w(:), rr_w(:), omega(:), omega_err(:)
    !> A line for each doubt about the catalogues. A call without `status` also prints them.
    character(len=:), allocatable :: warnings
  end type

  type, bind(c) :: c_points
    integer(c_int64_t) :: count = 0
    type(c_ptr) :: ra = c_null_ptr, dec = c_null_ptr, weight = c_null_ptr, patch = c_null_ptr
  end type

  type, bind(c) :: c_options
    integer(c_int32_t) :: estimator = 0, self_pairs = 0
    integer(c_int64_t) :: jackknife = 0
    integer(c_int32_t) :: cross_patch_weight = 0
  end type

  type, bind(c) :: c_results
    type(c_ptr) :: dd = c_null_ptr, dr = c_null_ptr, rr = c_null_ptr
    type(c_ptr) :: dd_w = c_null_ptr, dr_w = c_null_ptr, rr_w = c_null_ptr
    type(c_ptr) :: omega = c_null_ptr, omega_err = c_null_ptr, covariance = c_null_ptr
  end type

  interface
    integer(c_int) function c_correlate(backend, data, randoms, bins, edges, options, results) &
      bind(c, name='isokern_correlate')
      import
      character(kind=c_char), intent(in) :: backend(*)
      type(c_points), intent(in) :: data
      type(c_points), intent(in), optional :: randoms
      integer(c_int64_t), value :: bins
      real(c_double), intent(in) :: edges(*)
      type(c_options), intent(in) :: options
      type(c_results), intent(in) :: results
    end function

    type(c_ptr) function c_warnings() bind(c, name='isokern_correlate_warnings')
      import
    end function
  end interface

  interface isokern_correlate
    module procedure correlate
  end interface

contains

  !> Positions and edges are in degrees. `jackknife` cuts the randoms into that many patches.
  subroutine correlate(ra, dec, edges, result, random_ra, random_dec, weight, random_weight, &
                       estimator, self_pairs, jackknife, backend, status, cross_patch_weight)
    real(c_double), intent(in), contiguous, target :: ra(:), dec(:), edges(:)
    type(isokern_correlation), intent(out), target :: result
    real(c_double), intent(in), contiguous, target, optional :: random_ra(:), random_dec(:), &
                                                                weight(:), random_weight(:)
    integer, intent(in), optional :: estimator, jackknife, cross_patch_weight
    logical, intent(in), optional :: self_pairs
    character(len=*), intent(in), optional :: backend
    integer, intent(out), optional :: status
    type(c_points) :: data
    type(c_points), allocatable :: randoms
    type(c_options) :: options
    type(c_results) :: results
    character(kind=c_char), pointer :: letters(:)
    integer :: bins
    logical :: valid

    result%warnings = ''
    if (present(random_weight) .and. .not. present(random_ra)) then
      call fail(isokern_invalid_argument, 'random_weight needs random_ra and random_dec', status)
      return
    end if
    valid = size(edges) > 1 .and. (present(random_ra) .eqv. present(random_dec))
    call describe(data, valid, ra, dec, weight)
    if (valid .and. present(random_ra)) then
      allocate (randoms)
      call describe(randoms, valid, random_ra, random_dec, random_weight)
    end if
    if (.not. valid) then
      call fail(isokern_invalid_argument, &
                'a catalogue needs columns of one length, and a bin two edges', status)
      return
    end if
    if (present(estimator)) options%estimator = estimator
    if (present(self_pairs)) options%self_pairs = merge(1, 0, self_pairs)
    if (present(jackknife)) options%jackknife = jackknife
    if (present(cross_patch_weight)) options%cross_patch_weight = cross_patch_weight

    bins = size(edges) - 1
    allocate (result%dd(bins), result%dd_w(bins))
    results = c_results(dd=c_loc(result%dd), dd_w=c_loc(result%dd_w))
    if (allocated(randoms)) then
      allocate (result%dr(bins), result%rr(bins), result%dr_w(bins), result%rr_w(bins))
      allocate (result%omega(bins))
      results = c_results(results%dd, c_loc(result%dr), c_loc(result%rr), results%dd_w, &
                          c_loc(result%dr_w), c_loc(result%rr_w), c_loc(result%omega))
    end if
    if (options%jackknife /= 0) then
      allocate (result%omega_err(bins))
      results%omega_err = c_loc(result%omega_err)
    end if
    call conclude(c_correlate(c_name(backend), data, randoms, int(bins, c_int64_t), edges, &
                              options, results), status)
    call c_f_pointer(c_warnings(), letters, [strlen(c_warnings())])
    result%warnings = repeat(' ', size(letters))
    if (size(letters) > 0) result%warnings(:) = transfer(letters, result%warnings)
    if (len(result%warnings) > 0 .and. .not. present(status)) then
      write (error_unit, '(2a)', advance='no') 'isokern: warning: ', result%warnings
    end if
  end subroutine

  subroutine describe(points, valid, ra, dec, weight)
    type(c_points), intent(out) :: points
    logical, intent(inout) :: valid
    real(c_double), intent(in), contiguous, target :: ra(:), dec(:)
    real(c_double), intent(in), contiguous, target, optional :: weight(:)

    points%count = size(ra, kind=c_int64_t)
    valid = valid .and. size(dec, kind=c_int64_t) == points%count
    if (present(weight)) valid = valid .and. size(weight, kind=c_int64_t) == points%count
    if (.not. valid .or. points%count == 0) return
    points%ra = c_loc(ra)
    points%dec = c_loc(dec)
    if (present(weight)) points%weight = c_loc(weight)
  end subroutine

end module isokern_sky
