!> Pair counts on the sphere, and the angular correlation.
module isokern_sky
  use, intrinsic :: iso_c_binding
  use, intrinsic :: iso_fortran_env, only: error_unit
  use isokern_core
  implicit none
  private
  public :: isokern_correlate

  include 'sky.inc'

  !> An entry a bin. All but dd and dd_w need randoms, rd and rd_w a cross sample too, and the
  !> errors patches.
  type, public :: isokern_correlation
    integer(c_int64_t), allocatable :: dd(:), dr(:), rd(:), rr(:)
    real(c_double), allocatable :: dd_w(:), dr_w(:), rd_w(:), rr_w(:), omega(:), omega_err(:)
    real(c_double), allocatable :: covariance(:, :) !< Only if it is asked for.
    !> The patches that `jackknife` gave the rows, from 1.
    integer(c_int32_t), allocatable :: patch(:), random_patch(:)
    !> A line for each doubt about the catalogues. A call without `status` also prints them.
    character(len=:), allocatable :: warnings
  end type

  !> The second sample of a cross-correlation, or its randoms. Patches count from 1.
  type, public :: isokern_points
    real(c_double), allocatable :: ra(:), dec(:), weight(:)
    integer(c_int32_t), allocatable :: patch(:)
  end type

  type, bind(c) :: c_points
    integer(c_int64_t) :: count = 0
    type(c_ptr) :: ra = c_null_ptr, dec = c_null_ptr, weight = c_null_ptr, patch = c_null_ptr
  end type

  type :: catalogue
    type(c_points), allocatable :: points
    integer(c_int32_t), allocatable :: patch_from_0(:)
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
    type(c_ptr) :: rd = c_null_ptr, rd_w = c_null_ptr
    type(c_ptr) :: patch = c_null_ptr, random_patch = c_null_ptr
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

    integer(c_int) function c_cross_correlate(backend, data, randoms, cross, cross_randoms, bins, &
                                              edges, options, results) &
      bind(c, name='isokern_cross_correlate')
      import
      character(kind=c_char), intent(in) :: backend(*)
      type(c_points), intent(in) :: data
      type(c_points), intent(in), optional :: randoms, cross, cross_randoms
      integer(c_int64_t), value :: bins
      real(c_double), intent(in) :: edges(*)
      type(c_options), intent(in) :: options
      type(c_results), intent(in) :: results
    end function

    type(c_ptr) function c_warnings() bind(c, name='isokern_correlate_warnings')
      import
    end function
  end interface

  !> gfortran 12's own constructor garbles array sections with a stride.
  interface isokern_points
    module procedure points_of
  end interface

  interface isokern_correlate
    module procedure correlate
  end interface

contains

  !> Positions and edges are in degrees. Errors come from `jackknife` patches of the randoms, or
  !> from a patch, from 1, for each row of every catalogue. Without `cross_randoms`, both samples
  !> of a cross-correlation use the randoms.
  subroutine correlate(ra, dec, edges, result, random_ra, random_dec, weight, random_weight, &
                       estimator, self_pairs, jackknife, backend, status, cross_patch_weight, &
                       patch, random_patch, covariance, cross, cross_randoms)
    real(c_double), intent(in), contiguous, target :: ra(:), dec(:), edges(:)
    type(isokern_correlation), intent(out), target :: result
    real(c_double), intent(in), contiguous, target, optional :: random_ra(:), random_dec(:), &
                                                                weight(:), random_weight(:)
    integer, intent(in), optional :: estimator, jackknife, cross_patch_weight
    logical, intent(in), optional :: self_pairs, covariance
    character(len=*), intent(in), optional :: backend
    integer, intent(out), optional :: status
    integer(c_int32_t), intent(in), optional :: patch(:), random_patch(:)
    type(isokern_points), intent(in), target, optional :: cross, cross_randoms
    type(catalogue), target :: data, randoms, second, second_randoms
    type(c_options) :: options
    type(c_results) :: results
    integer(c_int64_t) :: bins
    integer(c_int) :: code
    logical :: valid

    result%warnings = ''
    if ((present(random_weight) .or. present(random_patch)) .and. .not. present(random_ra)) then
      call fail(isokern_invalid_argument, &
                'random_weight needs random_ra and random_dec, and so does random_patch', status)
      return
    else if (present(cross_randoms) .and. .not. present(cross)) then
      call fail(isokern_invalid_argument, 'cross_randoms needs cross', status)
      return
    end if
    valid = size(edges) > 1
    call describe(data, valid, ra, dec, weight, patch)
    call describe(randoms, valid, random_ra, random_dec, random_weight, random_patch)
    call describe_points(second, valid, cross)
    call describe_points(second_randoms, valid, cross_randoms)
    if (.not. valid) then
      call fail(isokern_invalid_argument, 'a catalogue needs columns of one length and patches '// &
                'from 1, and a bin two edges', status)
      return
    end if
    if (present(estimator)) options%estimator = estimator
    if (present(self_pairs)) options%self_pairs = merge(1, 0, self_pairs)
    if (present(jackknife)) options%jackknife = jackknife
    if (present(cross_patch_weight)) options%cross_patch_weight = cross_patch_weight

    bins = size(edges) - 1
    call provide(result%dd, result%dd_w, bins, results%dd, results%dd_w)
    if (present(random_ra)) then
      call provide(result%dr, result%dr_w, bins, results%dr, results%dr_w)
      call provide(result%rr, result%rr_w, bins, results%rr, results%rr_w)
      if (present(cross)) call provide(result%rd, result%rd_w, bins, results%rd, results%rd_w)
      allocate (result%omega(bins))
      results%omega = c_loc(result%omega)
    end if
    if (options%jackknife /= 0 .or. present(patch)) then
      allocate (result%omega_err(bins))
      results%omega_err = c_loc(result%omega_err)
    end if
    if (options%jackknife /= 0 .and. present(random_ra)) then
      allocate (result%patch(size(ra)), result%random_patch(size(random_ra)), source=0)
      if (size(ra) > 0) results%patch = c_loc(result%patch)
      if (size(random_ra) > 0) results%random_patch = c_loc(result%random_patch)
    end if
    if (present(covariance)) then
      if (covariance) allocate (result%covariance(bins, bins))
      if (covariance) results%covariance = c_loc(result%covariance)
    end if

    if (present(cross)) then
      code = c_cross_correlate(c_name(backend), data%points, randoms%points, second%points, &
                               second_randoms%points, bins, edges, options, results)
    else
      code = c_correlate(c_name(backend), data%points, randoms%points, bins, edges, options, results)
    end if
    call conclude(code, status)
    if (allocated(result%patch)) result%patch(:) = result%patch + 1
    if (allocated(result%patch)) result%random_patch(:) = result%random_patch + 1
    call take_warnings(result%warnings, .not. present(status))
  end subroutine

  type(isokern_points) function points_of(ra, dec, weight, patch) result(points)
    real(c_double), intent(in) :: ra(:), dec(:)
    real(c_double), intent(in), optional :: weight(:)
    integer(c_int32_t), intent(in), optional :: patch(:)

    allocate (points%ra, source=ra)
    allocate (points%dec, source=dec)
    if (present(weight)) allocate (points%weight, source=weight)
    if (present(patch)) allocate (points%patch, source=patch)
  end function

  subroutine provide(counts, weights, bins, counts_address, weights_address)
    integer(c_int64_t), allocatable, target, intent(out) :: counts(:)
    real(c_double), allocatable, target, intent(out) :: weights(:)
    integer(c_int64_t), intent(in) :: bins
    type(c_ptr), intent(out) :: counts_address, weights_address

    allocate (counts(bins), weights(bins))
    counts_address = c_loc(counts)
    weights_address = c_loc(weights)
  end subroutine

  subroutine take_warnings(warnings, shown)
    character(len=:), allocatable, intent(inout) :: warnings
    logical, intent(in) :: shown
    character(kind=c_char), pointer :: letters(:)

    call c_f_pointer(c_warnings(), letters, [strlen(c_warnings())])
    if (size(letters) == 0) return
    warnings = repeat(' ', size(letters))
    warnings(:) = transfer(letters, warnings)
    if (shown) write (error_unit, '(2a)', advance='no') 'isokern: warning: ', warnings
  end subroutine

  subroutine describe_points(rows, valid, given)
    type(catalogue), intent(out), target :: rows
    logical, intent(inout) :: valid
    type(isokern_points), intent(in), target, optional :: given

    if (.not. present(given)) return
    valid = valid .and. allocated(given%ra)
    call describe(rows, valid, given%ra, given%dec, given%weight, given%patch)
  end subroutine

  !> Without `ra`, the points stay unallocated, which C sees as NULL.
  subroutine describe(rows, valid, ra, dec, weight, patch)
    type(catalogue), intent(out), target :: rows
    logical, intent(inout) :: valid
    real(c_double), intent(in), contiguous, target, optional :: ra(:), dec(:), weight(:)
    integer(c_int32_t), intent(in), optional :: patch(:)
    integer(c_int64_t) :: count

    valid = valid .and. (present(ra) .eqv. present(dec))
    if (.not. valid .or. .not. present(ra)) return
    count = size(ra, kind=c_int64_t)
    rows%points = c_points(count)
    valid = size(dec, kind=c_int64_t) == count
    if (present(weight)) valid = valid .and. size(weight, kind=c_int64_t) == count
    if (present(patch)) valid = valid .and. size(patch, kind=c_int64_t) == count .and. all(patch > 0)
    if (.not. valid .or. count == 0) return
    rows%points%ra = c_loc(ra)
    rows%points%dec = c_loc(dec)
    if (present(weight)) rows%points%weight = c_loc(weight)
    if (present(patch)) rows%patch_from_0 = patch - 1
    if (present(patch)) rows%points%patch = c_loc(rows%patch_from_0)
  end subroutine

end module isokern_sky
