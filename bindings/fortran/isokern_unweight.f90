!> Streaming unweighting. Events count from 1, in a vector and in the stream.
module isokern_unweight
  use isokern_core
  use isokern_unweight_c
  implicit none
  private
  public :: isokern_create, isokern_destroy, isokern_push, isokern_finish, isokern_statistics
  public :: isokern_skip_to, isokern_merge, isokern_on_host, isokern_on_device
  public :: isokern_weight_statistics

  !> A handle: copies refer to one stream, and only one of them is destroyed.
  type, public :: isokern_unweighter
    private
    type(c_ptr) :: handle = c_null_ptr
  end type

  !> One factor of the weights. It does not own the values.
  type, public :: isokern_factor
    private
    type(c_factor) :: c
    integer :: size = 0
  end type

  !> The events of a vector that are worth writing, in order.
  type, public :: isokern_survivors
    integer :: count = 0
    integer, allocatable :: slot(:)              !< In the vector.
    integer(c_int64_t), allocatable :: index(:)  !< In the stream, as the sample lists them.
    real(c_double), allocatable :: weight(:)     !< To be written: sign(w) max(|w|, threshold).
    real(c_double) :: largest = 0                !< The vector's largest |w|.
    real(c_double) :: threshold = 0
    integer :: invalid_slot = 0                  !< With isokern_invalid_weight, the first such.
    real(c_double), allocatable :: own_weight(:) !< As they were pushed; with `fudge`, as `weight`.
  end type

  !> The kept events in order. Their weights, summed, over the trials estimate the cross section.
  type, public :: isokern_sample
    integer(c_int64_t) :: count = 0
    integer(c_int64_t), allocatable :: index(:)
    real(c_double), allocatable :: weight(:)
    real(c_double) :: threshold = 0
    integer(c_int64_t) :: overweights = 0
    real(c_double) :: excess = 0
  end type

  ! All names are generic, so that other families can add meanings to them.
  interface isokern_create
    module procedure create
  end interface
  interface isokern_destroy
    module procedure destroy
  end interface
  !> Adds the first `events` of a vector. The weight is matrix element x Jacobian x `constant`, or
  !> the product of any list of factors and `constant`.
  interface isokern_push
    module procedure push_factors, push_factor_pair, push_double_pair, push_single_pair
  end interface
  interface isokern_finish
    module procedure finish
  end interface
  interface isokern_statistics
    module procedure get_statistics
  end interface
  interface isokern_skip_to
    module procedure skip_to
  end interface
  interface isokern_merge
    module procedure merge_other
  end interface
  !> A factor over a contiguous array, which must have the TARGET attribute.
  interface isokern_on_host
    module procedure doubles_on_host, singles_on_host
  end interface

contains

  !> The threshold is the largest weight, unless one of these is given: exactly `events` are kept;
  !> the overweights stay within `budget`; at most the fraction `max_overweight` of all |w| lies
  !> above it; it is `threshold`; or each vector is cut at `fudge` times its own maximum.
  !> `backend` is 'serial', 'openmp' or 'cuda', by default the fastest.
  !> `seed` must be given: streams whose samples are added or averaged need different seeds, or else
  !> different indices.
  subroutine create(unweighter, backend, seed, events, budget, threshold, fudge, keep_sample, &
                    status, max_overweight)
    type(isokern_unweighter), intent(inout) :: unweighter
    character(len=*), intent(in), optional :: backend
    integer(c_int64_t), intent(in), optional :: seed, events
    real(c_double), intent(in), optional :: budget, threshold, fudge, max_overweight
    logical, intent(in), optional :: keep_sample
    integer, intent(out), optional :: status
    type(c_options) :: options

    if (c_associated(unweighter%handle)) then
      call fail(isokern_invalid_argument, 'the unweighter exists; destroy it first', status)
      return
    end if
    if (count([present(events), present(budget), present(threshold), present(fudge), &
               present(max_overweight)]) > 1) then
      call fail(isokern_invalid_argument, &
                'give at most one of events, budget, max_overweight, threshold and fudge', status)
      return
    end if
    if (.not. present(seed)) then
      call fail(isokern_invalid_argument, 'a stream has no default seed; pass seed=, with '// &
                'another value for each independent stream', status)
      return
    end if
    if (present(events)) options = c_options(rule=isokern_exact_count, events=events)
    if (present(budget)) options = c_options(rule=isokern_overweight_budget, value=budget)
    if (present(threshold)) options = c_options(rule=isokern_fixed_threshold, value=threshold)
    if (present(fudge)) options = c_options(rule=isokern_early_cut, value=fudge)
    if (present(max_overweight)) then
      options = c_options(rule=isokern_overweight_fraction, value=max_overweight)
    end if
    options%seed = seed
    if (present(keep_sample)) options%discard_sample = merge(0, 1, keep_sample)
    call conclude(c_create(c_name(backend), options, unweighter%handle), status)
  end subroutine

  subroutine destroy(unweighter, status)
    type(isokern_unweighter), intent(inout) :: unweighter
    integer, intent(out), optional :: status
    integer(c_int) :: code

    code = c_destroy(unweighter%handle)
    if (code == isokern_ok) unweighter%handle = c_null_ptr
    call conclude(code, status)
  end subroutine

  type(isokern_factor) function doubles_on_host(values) result(factor)
    real(c_double), pointer, contiguous, intent(in) :: values(:)

    factor = isokern_factor(c_factor(c_null_ptr, isokern_float64, isokern_host), size(values))
    if (size(values) > 0) factor%c%data = c_loc(values)
  end function

  type(isokern_factor) function singles_on_host(values) result(factor)
    real(c_float), pointer, contiguous, intent(in) :: values(:)

    factor = isokern_factor(c_factor(c_null_ptr, isokern_float32, isokern_host), size(values))
    if (size(values) > 0) factor%c%data = c_loc(values)
  end function

  !> A factor of `size` values at `address` in the backend's memory: doubles, unless `single`.
  !> Whatever writes them must have finished before they are pushed.
  type(isokern_factor) function isokern_on_device(address, size, single) result(factor)
    type(c_ptr), intent(in) :: address
    integer, intent(in) :: size
    logical, intent(in), optional :: single

    factor = isokern_factor(c_factor(address, isokern_float64, isokern_device), size)
    if (present(single)) factor%c%precision = merge(isokern_float32, isokern_float64, single)
  end function

  subroutine push_factors(unweighter, events, factors, survivors, constant, status)
    type(isokern_unweighter), intent(in) :: unweighter
    integer, intent(in) :: events
    type(isokern_factor), intent(in) :: factors(:)
    type(isokern_survivors), intent(inout) :: survivors
    real(c_double), intent(in), optional :: constant
    integer, intent(out), optional :: status
    type(c_factor) :: given(size(factors))

    given = factors%c
    call push(unweighter, events, size(factors), given, factors%size, survivors, constant, status)
  end subroutine

  !> A short vector takes less time than a few allocations, so this makes none that it can avoid.
  subroutine push(unweighter, events, count, factors, sizes, survivors, constant, status)
    type(isokern_unweighter), intent(in) :: unweighter
    integer, intent(in) :: events, count, sizes(count)
    type(c_factor), intent(in) :: factors(count)
    type(isokern_survivors), intent(inout) :: survivors
    real(c_double), intent(in), optional :: constant
    integer, intent(out), optional :: status
    type(c_survivors) :: found
    real(c_double) :: scale
    integer(c_int) :: code
    character(len=160) :: message

    if (any(sizes < events)) then
      survivors = isokern_survivors()
      write (message, '(3(a,i0))') 'factor ', minloc(sizes, 1), ' has ', minval(sizes), &
        ' entries, expected at least ', events
      call fail(isokern_invalid_argument, message, status)
      return
    end if
    scale = 1
    if (present(constant)) scale = constant
    code = c_push(unweighter%handle, int(events, c_int64_t), factors, int(count, c_int), scale, found)
    call copy_survivors(found, survivors)
    survivors%largest = found%largest
    survivors%threshold = found%threshold
    survivors%invalid_slot = 0
    if (code == isokern_invalid_weight) then
      survivors%invalid_slot = int(found%invalid_index - found%first_index) + 1
      write (message, '(2(a,i0),a)') 'the weight of event ', found%invalid_index + 1, ' (slot ', &
        survivors%invalid_slot, ') is NaN, infinite or beyond 1e140'
      call fail(isokern_invalid_weight, message, status)
    else
      call conclude(code, status)
    end if
  end subroutine

  subroutine push_factor_pair(unweighter, events, elements, jacobians, survivors, constant, status)
    type(isokern_unweighter), intent(in) :: unweighter
    integer, intent(in) :: events
    type(isokern_factor), intent(in) :: elements
    real(c_double), intent(in), contiguous, target :: jacobians(:)
    type(isokern_survivors), intent(inout) :: survivors
    real(c_double), intent(in), optional :: constant
    integer, intent(out), optional :: status
    type(isokern_factor) :: second

    second = doubles_on_host(jacobians)
    call push(unweighter, events, 2, [elements%c, second%c], [elements%size, second%size], &
              survivors, constant, status)
  end subroutine

  subroutine push_double_pair(unweighter, events, elements, jacobians, survivors, constant, status)
    type(isokern_unweighter), intent(in) :: unweighter
    integer, intent(in) :: events
    real(c_double), intent(in), contiguous, target :: elements(:), jacobians(:)
    type(isokern_survivors), intent(inout) :: survivors
    real(c_double), intent(in), optional :: constant
    integer, intent(out), optional :: status
    type(c_factor) :: given(2)

    if (size(elements) > 0) given(1)%data = c_loc(elements)
    if (size(jacobians) > 0) given(2)%data = c_loc(jacobians)
    call push(unweighter, events, 2, given, [size(elements), size(jacobians)], survivors, &
              constant, status)
  end subroutine

  subroutine push_single_pair(unweighter, events, elements, jacobians, survivors, constant, status)
    type(isokern_unweighter), intent(in) :: unweighter
    integer, intent(in) :: events
    real(c_float), intent(in), contiguous, target :: elements(:)
    real(c_double), intent(in), contiguous, target :: jacobians(:)
    type(isokern_survivors), intent(inout) :: survivors
    real(c_double), intent(in), optional :: constant
    integer, intent(out), optional :: status

    call push_factor_pair(unweighter, events, singles_on_host(elements), jacobians, survivors, &
                          constant, status)
  end subroutine

  !> The sample of all events so far; more may be pushed afterwards.
  subroutine finish(unweighter, sample, status)
    type(isokern_unweighter), intent(in) :: unweighter
    type(isokern_sample), intent(out) :: sample
    integer, intent(out), optional :: status
    type(c_sample) :: kept

    call conclude(c_finish(unweighter%handle, kept), status)
    call copy_indices(kept%count, kept%index, sample%index)
    call copy_weights(kept%count, kept%weight, sample%weight)
    sample%count = kept%count
    sample%threshold = kept%threshold
    sample%overweights = kept%overweights
    sample%excess = kept%excess
  end subroutine

  subroutine get_statistics(unweighter, statistics, status)
    type(isokern_unweighter), intent(in) :: unweighter
    type(isokern_weight_statistics), intent(out) :: statistics
    integer, intent(out), optional :: status

    call conclude(c_statistics(unweighter%handle, statistics), status)
  end subroutine

  !> Makes `index` that of the next event, and leaves those before it to other unweighters.
  subroutine skip_to(unweighter, index, status)
    type(isokern_unweighter), intent(in) :: unweighter
    integer(c_int64_t), intent(in) :: index
    integer, intent(out), optional :: status

    call conclude(c_skip_to(unweighter%handle, index - 1), status)
  end subroutine

  !> Adds the events of `other`, which has the same options and other indices.
  subroutine merge_other(unweighter, other, status)
    type(isokern_unweighter), intent(in) :: unweighter, other
    integer, intent(out), optional :: status

    call conclude(c_merge(unweighter%handle, other%handle), status)
  end subroutine

  subroutine copy_survivors(found, survivors)
    type(c_survivors), intent(in) :: found
    type(isokern_survivors), intent(inout) :: survivors
    integer(c_int64_t), pointer :: index(:)
    real(c_double), pointer :: weight(:), own_weight(:)
    integer :: k

    if (.not. has_size(survivors, int(found%count))) then
      survivors = isokern_survivors()
      allocate (survivors%slot(found%count), survivors%index(found%count), &
                survivors%weight(found%count), survivors%own_weight(found%count))
    end if
    survivors%count = int(found%count)
    if (found%count == 0) return
    call c_f_pointer(found%index, index, [found%count])
    call c_f_pointer(found%weight, weight, [found%count])
    call c_f_pointer(found%own_weight, own_weight, [found%count])
    do k = 1, survivors%count
      survivors%index(k) = index(k) + 1
      survivors%slot(k) = int(survivors%index(k) - found%first_index)
      survivors%weight(k) = weight(k)
      survivors%own_weight(k) = own_weight(k)
    end do
  end subroutine

  !> Whether all four arrays have `count` entries, whatever the caller has done with them.
  logical function has_size(survivors, count)
    type(isokern_survivors), intent(in) :: survivors
    integer, intent(in) :: count

    has_size = allocated(survivors%slot) .and. allocated(survivors%index) .and. &
               allocated(survivors%weight) .and. allocated(survivors%own_weight)
    if (.not. has_size) return
    has_size = size(survivors%slot) == count .and. size(survivors%index) == count .and. &
               size(survivors%weight) == count .and. size(survivors%own_weight) == count
  end function

  subroutine copy_indices(count, c_index, index)
    integer(c_int64_t), intent(in) :: count
    type(c_ptr), intent(in) :: c_index
    integer(c_int64_t), allocatable, intent(out) :: index(:)
    integer(c_int64_t), pointer :: its_index(:)

    allocate (index(count))
    if (count == 0) return
    call c_f_pointer(c_index, its_index, [count])
    index(:) = its_index + 1
  end subroutine

  subroutine copy_weights(count, c_weight, weight)
    integer(c_int64_t), intent(in) :: count
    type(c_ptr), intent(in) :: c_weight
    real(c_double), allocatable, intent(out) :: weight(:)
    real(c_double), pointer :: its_weight(:)

    allocate (weight(count))
    if (count == 0) return
    call c_f_pointer(c_weight, its_weight, [count])
    weight(:) = its_weight
  end subroutine

end module isokern_unweight
